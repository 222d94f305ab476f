//! Diffs, the table, warnings, the outcome, and what to do next.

use foldhash::HashSet;

use super::{BOLD, CYAN, GREEN, RED, Screen, count, grid};
use crate::env::Scope;
use crate::report::{Action, Change, Report};

const MOST_STEPS: usize = 10;

impl Screen {
    pub fn report(&self, report: &Report) -> String {
        let changes = &report.changes;
        let grid = self.grid(changes);
        // Without a table, nothing else would say what changed.
        let files = if self.files || self.verbose || grid.is_empty() { self.files(changes) } else { Vec::new() };
        let is_remark = |it: &&Change| it.action == Action::Skip && it.subject.surface.is_none() && it.path.is_none();
        let remarks = changes.iter().filter(is_remark).map(|change| change.detail.clone());
        let backups = changes.iter().filter_map(|change| change.backup.as_ref());
        let backups = distinct(backups.map(|path| format!("Backup: {}", self.shorten(&path.to_string_lossy()))));
        let outcome = remarks.chain([self.summary(report)]).chain(backups).collect();

        // The changes to one file may share its diff.
        let diffs = distinct(changes.iter().filter(|_| self.diffs).filter_map(|change| change.diff.as_deref()));
        let parts = [grid, files, self.notes(changes), outcome, self.next_steps(report)];
        let parts = diffs.map(|diff| self.diff(diff)).chain(parts).filter(|lines| !lines.is_empty());
        parts.map(|lines| lines.join("\n")).collect::<Vec<_>>().join("\n\n")
    }

    fn files(&self, changes: &[Change]) -> Vec<String> {
        let line = |Change { action, path, detail, .. }: &Change| {
            let what = path.as_ref().map_or(detail.into(), |path| path.to_string_lossy());
            format!("{}  {}", self.paint(grid::mark(*action).style, &grid::name(action)), self.shorten(&what))
        };
        distinct(changes.iter().filter(|change| change.writes()).map(line)).collect()
    }

    fn diff(&self, diff: &str) -> Vec<String> {
        let painted = |(index, line): (usize, &str)| match line.as_bytes() {
            [b'-', b'-', b'-', b' ', ..] | [b'+', b'+', b'+', b' ', ..] if index < 2 => {
                self.paint(BOLD, &self.shorten(line))
            }
            [b'@', b'@', ..] => self.paint(CYAN, line),
            [b'+', ..] => self.paint(GREEN, line),
            [b'-', ..] => self.paint(RED, line),
            _ => line.to_owned(),
        };
        diff.split_terminator('\n').enumerate().map(painted).collect()
    }

    fn summary(&self, report: &Report) -> String {
        let Report { changes, ok, dry_run, .. } = report;
        let written = changes.iter().filter(|change| change.writes());
        let files = HashSet::from_iter(written.map(|change| change.path.as_ref().map(|path| path.as_os_str()))).len();
        let done = match (files, ok) {
            (0, true) => "nothing to do".to_owned(),
            (0, false) => "changed nothing".to_owned(),
            _ => format!("{} {}", if *dry_run { "would change" } else { "changed" }, count(files, "file")),
        };
        let errors = changes.iter().filter(|change| change.action == Action::Error).count();
        let errors = if *ok { String::new() } else { self.paint(RED, &count(errors, "error")) + "; " };
        let place = match (report.scope, &report.project_dir) {
            (Scope::User, _) => "at user scope".to_owned(),
            (Scope::Project, Some(project)) => format!("in {}", project.display()),
            (Scope::Project, None) => "in the project".to_owned(),
        };
        let mut outcome = format!("{errors}{done} {place}.");
        match &report.connector_id {
            Some(id) => outcome.insert_str(0, &(self.paint(BOLD, id) + ": ")),
            None => outcome[..1].make_ascii_uppercase(),
        }
        outcome
    }

    fn next_steps(&self, report: &Report) -> Vec<String> {
        if report.dry_run || report.next_steps.is_empty() {
            return Vec::new();
        }
        let mut steps: Vec<&String> = report.next_steps.iter().collect();
        let rest = self.cut(&mut steps, MOST_STEPS).map(|hidden| self.rest(&format!("{hidden} more")));
        [self.paint(BOLD, "Next:")]
            .into_iter()
            .chain(steps.iter().flat_map(|step| self.indented(step)))
            .chain(rest)
            .collect()
    }
}

fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
    let mut seen = HashSet::default();
    items.filter(move |item| seen.insert(item.clone()))
}
