//! A large install has thousands of changes. Carrying each to JavaScript only to count it there takes a fifth of the run.

use std::collections::BTreeMap;

use serde::Serialize;
use ts_rs::TS;

use crate::code::Code;
use crate::ids::HostId;
use crate::report::{ChangeKind, Report};
use crate::surface::Surface;

/// A brief report has groups in place of the changes that a summary only counts.
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct BriefReport {
    /// It keeps the warnings and errors, the changes with a backup, and those with no surface.
    report: Report,
    groups: Vec<ChangeGroup>,
    files_written: usize,
}

/// A group stands for the changes that differ only in their item and file.
#[derive(Serialize, TS)]
pub struct ChangeGroup {
    action: ChangeKind,
    code: Code,
    surface: Surface,
    hosts: Vec<HostId>,
    names: Vec<Option<String>>,
}

impl From<Report> for BriefReport {
    fn from(mut report: Report) -> BriefReport {
        let written = report.changes.iter().filter(|change| change.writes());
        let files_written =
            foldhash::HashSet::from_iter(written.map(|change| change.path.as_deref().map(|path| path.as_os_str())))
                .len();
        let mut names: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for change in std::mem::take(&mut report.changes) {
            let is_told = matches!(change.action, ChangeKind::Warn | ChangeKind::Error) || change.backup.is_some();
            match change.subject.surface.filter(|_| !is_told) {
                Some(surface) => names
                    .entry((surface, change.code, change.action, change.subject.hosts))
                    .or_default()
                    .push(change.subject.name),
                None => report.changes.push(change),
            }
        }
        let group = |((surface, code, action, hosts), mut names): (_, Vec<_>)| {
            names.dedup();
            ChangeGroup { action, code, surface, hosts, names }
        };
        BriefReport { report, groups: names.into_iter().map(group).collect(), files_written }
    }
}
