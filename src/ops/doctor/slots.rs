//! Whether each recorded slot still holds what we wrote.

use std::path::Path;

use super::check;
use crate::links::Follower;
use crate::ops::Survey;
use crate::plan::confine::Fence;
use crate::plan::judge::Standing;
use crate::plan::ledger::{FileRecord, SlotRecord};
use crate::plan::open_file::OpenFile;
use crate::report::{Check, Status};
use crate::view::{Node, Refusal};

pub fn check_all(id: &str, survey: &Survey) -> Vec<Check> {
    let fence = Fence::new(survey.env, &survey.disk);
    let mut checks = Vec::new();
    for (path, file) in survey.ledger.files.iter() {
        let records: Vec<&SlotRecord> = file.slots.iter().filter(|record| record.owners.contains_key(id)).collect();
        let Some(first) = records.first() else { continue };
        let opened = open(path, file, first, &fence, survey);
        for record in records {
            let (status, code, detail) = opened
                .as_ref()
                .map_err(Refusal::clone)
                .and_then(|file| judge(file, record))
                .unwrap_or_else(|refusal| (Status::Fail, refusal.code, refusal.detail));
            // A copied package is hundreds of files, which are of interest only when one is wrong.
            if status != Status::Pass || !path.starts_with(&survey.state) {
                checks
                    .push(Check { path: Some(path.to_owned()), ..check(id, status, code, record.subject(id), detail) });
            }
        }
    }
    checks
}

fn open(
    path: &Path,
    file: &FileRecord,
    first: &SlotRecord,
    fence: &Fence,
    survey: &Survey,
) -> Result<OpenFile, Refusal> {
    let medium = first.slot.medium();
    OpenFile::open(
        &fence.locate(path, medium, &mut Follower::new(&survey.disk))?,
        medium,
        None,
        Some(file),
        &survey.disk,
    )
}

fn judge(file: &OpenFile, record: &SlotRecord) -> Result<(Status, &'static str, String), Refusal> {
    let (found, label) = (file.find(&record.slot)?, record.slot.label());
    Ok(match Standing::of(&file.path, &found, Some(record)) {
        Standing::Nothing if file.before == Node::Absent => {
            (Status::Fail, "file-missing", "The file is gone; run install to write it again.".into())
        }
        Standing::Nothing => (Status::Fail, "missing", format!("Found {label} gone; run install to write it again.")),
        Standing::Edited | Standing::Foreign => (
            Status::Warn,
            "edited",
            format!("Found {label} edited, so upgrades leave it; use force to replace it after a backup."),
        ),
        Standing::Ours if found.surplus > 0 => {
            let count = found.surplus + 1;
            (
                Status::Warn,
                "duplicate",
                format!("Found {label} {count} times, counting stray markers; run install to keep one."),
            )
        }
        Standing::Ours => (Status::Pass, "ok", format!("Found {label} as we wrote it.")),
    })
}
