//! Counts and groups a report's changes, for JavaScript to word.
//!
//! A large install has thousands of changes. Counting them in JavaScript made it a fifth slower.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use serde::Serialize;
use ts_rs::TS;

use crate::code::{Code, CodeClass};
use crate::error::Result;
use crate::ids::HostId;
use crate::report::{Change, ChangeKind, Report};
use crate::surface::Surface;

/// A brief report keeps this many notes of each group, which is at least what js/cli/report/notes.ts shows of one.
const BRIEF_NOTES: usize = 16;
/// The command line shows at most this many notes of a group that is about a host's limits.
const BRIEF_LIMITS: usize = 2;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    /// These are the surfaces that have a change, and so the columns of the `rows`.
    surfaces: Vec<Surface>,
    rows: Vec<HostRow>,
    /// These are the kinds of change that the rows show.
    actions: BTreeSet<ChangeKind>,
    /// The warnings come before the errors.
    notes: Vec<NoteGroup>,
    files_written: usize,
    errors: usize,
}

#[derive(Serialize, TS)]
struct HostRow {
    host: HostId,
    /// A cell is null where the host lacks the surface.
    cells: Vec<Option<Vec<ItemCount>>>,
}

/// It counts items and not files, so a skill with two resources is one. Warnings and errors are only marked, with 0.
#[derive(Serialize, TS)]
struct ItemCount {
    action: ChangeKind,
    items: usize,
}

/// A group holds the warnings, or the errors, that have one code and one surface.
#[derive(Serialize, TS)]
struct NoteGroup {
    action: ChangeKind,
    code: Code,
    surface: Option<Surface>,
    hosts: BTreeSet<HostId>,
    /// These are the first of the distinct notes, each with its file unless the detail names that.
    first: Vec<(Option<PathBuf>, String)>,
    /// This is the number of distinct notes.
    count: usize,
}

/// A brief report has counts in place of the thousands of changes that JavaScript would have to parse.
#[derive(Serialize, TS)]
pub struct BriefReport {
    /// It keeps the changes that have a backup or have no surface, and all of them where a source has moved on.
    report: Report,
    tally: Tally,
}

impl BriefReport {
    pub fn of(mut report: Report) -> BriefReport {
        let most_notes = |code: Code| if code.class() == CodeClass::HostLimit { BRIEF_LIMITS } else { BRIEF_NOTES };
        let tally = Tally::of(&report.changes, most_notes);
        if report.changes.iter().all(|change| change.code != Code::SourceMoved) {
            report.changes.retain(|change| change.backup.is_some() || change.subject.surface.is_none());
        }
        BriefReport { report, tally }
    }
}

pub fn tally(changes: Vec<Change>) -> Result<Tally> {
    Ok(Tally::of(&changes, |_| usize::MAX))
}

impl Tally {
    fn of(changes: &[Change], most_notes: fn(Code) -> usize) -> Tally {
        let surfaces = Vec::from_iter(
            Surface::all().filter(|it| changes.iter().any(|change| change.subject.surface == Some(*it))),
        );
        let mut rows: HashMap<&HostId, Vec<Vec<&Change>>> = HashMap::default();
        for change in changes {
            let Some(column) = surfaces.iter().position(|it| change.subject.surface == Some(*it)) else { continue };
            for host in &change.subject.hosts {
                rows.entry(host).or_insert_with(|| vec![Vec::new(); surfaces.len()])[column].push(change);
            }
        }
        let row = |(host, cells): (&HostId, Vec<Vec<&Change>>)| HostRow {
            host: host.clone(),
            cells: cells.iter().map(|changes| cell(changes)).collect(),
        };
        let mut rows = Vec::from_iter(rows.into_iter().map(row));
        rows.sort_unstable_by(|a, b| a.host.cmp(&b.host));
        let counts = rows.iter().flat_map(|row| row.cells.iter().flatten().flatten());
        let written = changes.iter().filter(|change| change.writes());
        Tally {
            actions: counts.map(|count| count.action).collect(),
            rows,
            surfaces,
            notes: note_groups(changes, most_notes),
            errors: changes.iter().filter(|change| change.action == ChangeKind::Error).count(),
            files_written: HashSet::from_iter(written.filter_map(|change| Some(change.path.as_ref()?.as_os_str())))
                .len(),
        }
    }
}

fn cell(changes: &[&Change]) -> Option<Vec<ItemCount>> {
    if !changes.is_empty() && changes.iter().all(|change| change.code == Code::Unsupported) {
        return None;
    }
    let mut counts: BTreeMap<ChangeKind, usize> = BTreeMap::new();
    let mut items: HashMap<Option<&str>, ChangeKind> = HashMap::default();
    for change in changes {
        if change.is_trouble() {
            counts.insert(change.action, 0);
        } else if *items.entry(change.subject.name.as_deref()).or_insert(change.action) != change.action {
            // An item whose files fare differently counts as updated.
            items.insert(change.subject.name.as_deref(), ChangeKind::Update);
        }
    }
    items.into_values().for_each(|action| *counts.entry(action).or_default() += 1);
    Some(counts.into_iter().map(|(action, items)| ItemCount { action, items }).collect())
}

fn note_groups(changes: &[Change], most_notes: fn(Code) -> usize) -> Vec<NoteGroup> {
    let (mut groups, mut seen) = (Vec::<NoteGroup>::new(), HashSet::default());
    for Change { action, code, subject, path, detail, .. } in changes.iter().filter(|change| change.is_trouble()) {
        let (action, code, surface) = (*action, *code, subject.surface);
        let index = groups
            .iter()
            .position(|it| (it.action, it.code, it.surface) == (action, code, surface))
            .unwrap_or_else(|| {
                groups.push(NoteGroup { action, code, surface, hosts: BTreeSet::new(), first: Vec::new(), count: 0 });
                groups.len() - 1
            });
        let group = &mut groups[index];
        group.hosts.extend(subject.hosts.iter().cloned());
        let path = path.as_ref().filter(|path| !detail.contains(&*path.to_string_lossy()));
        if seen.insert((index, path, detail)) {
            group.count += 1;
            group.first.extend((group.count <= most_notes(code)).then(|| (path.cloned(), detail.clone())));
        }
    }
    groups.sort_by_key(|group| group.action);
    groups
}
