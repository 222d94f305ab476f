//! The table of hosts by surfaces.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{BOLD, CYAN, DIM, GREEN, RED, Screen, Style, YELLOW};
use crate::report::{Action, Change, Surface};

pub struct Mark {
    action: Action,
    sign: char,
    pub style: Style,
    meaning: &'static str,
}

/// In the order of a cell.
const MARKS: [Mark; 6] = [
    Mark { action: Action::Create, sign: '+', style: GREEN, meaning: "added" },
    Mark { action: Action::Update, sign: '~', style: CYAN, meaning: "updated" },
    Mark { action: Action::Remove, sign: '-', style: RED, meaning: "removed" },
    Mark { action: Action::Skip, sign: '=', style: DIM, meaning: "unchanged" },
    Mark { action: Action::Warn, sign: '!', style: YELLOW, meaning: "warning" },
    Mark { action: Action::Error, sign: 'x', style: RED, meaning: "error" },
];

pub fn mark(action: Action) -> &'static Mark {
    MARKS.iter().find(|mark| mark.action == action).expect("each action has a mark")
}

/// Text in parts of one style each, so that its width is known whether or not it is painted.
type Parts = Vec<(Option<Style>, String)>;

impl Screen {
    pub(super) fn grid(&self, changes: &[Change]) -> Vec<String> {
        let mut cells: BTreeMap<&str, [Vec<&Change>; Surface::ALL.len()]> = BTreeMap::new();
        for change in changes {
            let Some(surface) = change.subject.surface else { continue };
            change.subject.hosts.iter().for_each(|host| cells.entry(host).or_default()[surface as usize].push(change));
        }
        if cells.is_empty() {
            return Vec::new();
        }
        let is_shown = |surface: &Surface| changes.iter().any(|change| change.subject.surface == Some(*surface));
        let surfaces: Vec<Surface> = Surface::ALL.into_iter().filter(is_shown).collect();
        let titles = ["host".to_owned()].into_iter().chain(surfaces.iter().map(name));
        let mut rows: Vec<Vec<Parts>> = vec![titles.map(|title| vec![(Some(BOLD), title)]).collect()];
        for (host, row) in cells {
            let cells = surfaces.iter().map(|&surface| cell(&row[surface as usize]));
            rows.push([vec![(None, host.to_owned())]].into_iter().chain(cells).collect());
        }
        let legend = MARKS.iter().filter(|mark| changes.iter().any(|change| change.action == mark.action));
        let legend: Vec<String> = legend.map(|mark| format!("{} {}", mark.sign, mark.meaning)).collect();
        self.aligned(&rows).chain([self.paint(DIM, &legend.join("  "))]).collect()
    }

    fn aligned(&self, rows: &[Vec<Parts>]) -> impl Iterator<Item = String> {
        let width = |parts: &Parts| parts.iter().map(|(_, text)| text.len() + 1).sum::<usize>().saturating_sub(1);
        let widest = |column: usize| rows.iter().map(|row| width(&row[column])).max().unwrap_or_default();
        let widths: Vec<usize> = (0..rows[0].len()).map(widest).collect();
        rows.iter().map(move |row| {
            let mut line = String::new();
            for (parts, room) in row.iter().zip(&widths) {
                let painted = parts.iter().map(|(style, text)| style.map_or(text.clone(), |it| self.paint(it, text)));
                line.extend([Vec::from_iter(painted).join(" "), " ".repeat(room - width(parts) + 2)]);
            }
            line.trim_end().to_owned()
        })
    }
}

/// Counts items, not files: a skill with two resources is one.
fn cell(changes: &[&Change]) -> Parts {
    if !changes.is_empty() && changes.iter().all(|change| change.code == "unsupported") {
        return vec![(Some(DIM), "n/a".to_owned())];
    }
    let is_trouble = |action| matches!(action, Action::Warn | Action::Error);
    let mut items: HashMap<Option<&str>, Action> = HashMap::default();
    for Change { action, subject, .. } in changes.iter().filter(|change| !is_trouble(change.action)) {
        let outcome = items.entry(subject.name.as_deref()).or_insert(*action);
        if outcome != action {
            *outcome = Action::Update;
        }
    }
    let part = |mark: &Mark| match items.values().filter(|&&outcome| outcome == mark.action).count() {
        0 if is_trouble(mark.action) && changes.iter().any(|it| it.action == mark.action) => Some(mark.sign.into()),
        0 => None,
        count => Some(format!("{}{count}", mark.sign)),
    };
    MARKS.iter().filter_map(|mark| Some((Some(mark.style), part(mark)?))).collect()
}

/// As the API spells it.
pub fn name(word: impl serde::Serialize) -> String {
    serde_json::json!(word).as_str().unwrap_or_default().to_owned()
}
