//! Checks whether each recorded slot still holds what we wrote.

use std::path::Path;

use super::check;
use crate::code::Code;
use crate::engine::Snapshot;
use crate::error::Diagnostic;
use crate::fs::links::Follower;
use crate::fs::view::Node;
use crate::ids::Owner;
use crate::plan::boundary::WriteBoundary;
use crate::plan::judge::SlotState;
use crate::plan::open_file::OpenFile;
use crate::report::{Check, Status};
use crate::state::ledger::{FileRecord, SlotRecord};

pub fn check_all(id: &Owner, snapshot: &Snapshot) -> Vec<Check> {
    let boundary = WriteBoundary::new(snapshot.env, &snapshot.disk);
    let mut checks = Vec::new();
    for (path, file) in snapshot.ledger.files.iter() {
        let records: Vec<&SlotRecord> = file.slots.iter().filter(|record| record.owners.contains(id)).collect();
        let Some(first) = records.first() else { continue };
        let opened = open(path, file, first, &boundary, snapshot);
        for record in records {
            let (status, code, detail) = opened
                .as_ref()
                .map_err(Diagnostic::clone)
                .and_then(|file| judge(file, record))
                .unwrap_or_else(|problem| (Status::Fail, problem.code, problem.detail));
            // A copied package is hundreds of files, which are of interest only when one is wrong.
            if status != Status::Pass || !path.starts_with(&snapshot.state) {
                checks.push(check(id, status, code, record.subject(id), detail).at(path));
            }
        }
    }
    checks
}

fn open(
    path: &Path,
    file: &FileRecord,
    first: &SlotRecord,
    boundary: &WriteBoundary,
    snapshot: &Snapshot,
) -> Result<OpenFile, Diagnostic> {
    let open_as = first.slot.open_as();
    let real = boundary.locate(path, open_as, &mut Follower::new(&snapshot.disk))?;
    OpenFile::open(&real, open_as, None, Some(file), &snapshot.disk)
}

fn judge(file: &OpenFile, record: &SlotRecord) -> Result<(Status, Code, String), Diagnostic> {
    let (found, label) = (file.find(&record.slot)?, record.slot.label());
    Ok(match SlotState::of(&file.path, &found, Some(record)) {
        SlotState::Nothing if file.before == Node::Absent => {
            (Status::Fail, Code::FileMissing, "The file is gone; run install to write it again.".into())
        }
        SlotState::Nothing => {
            (Status::Fail, Code::Missing, format!("Found {label} gone; run install to write it again."))
        }
        SlotState::Edited | SlotState::Foreign => (
            Status::Warn,
            Code::Edited,
            format!("Found {label} edited, so upgrades leave it; use force to replace it after a backup."),
        ),
        SlotState::Ours if found.duplicates > 0 => {
            let count = found.duplicates + 1;
            let detail = format!("Found {label} {count} times, counting stray markers; run install to keep one.");
            (Status::Warn, Code::Duplicate, detail)
        }
        SlotState::Ours => (Status::Pass, Code::Ok, format!("Found {label} as we wrote it.")),
    })
}
