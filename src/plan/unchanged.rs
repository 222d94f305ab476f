//! Recognises a whole file that needs no judging. In most runs, nearly every file is one.

use std::path::Path;

use super::judge::is_too_open;
use super::task::{DesiredContent, Task, TaskKind};
use crate::claim::Ownership;
use crate::fs::view::{Node, View};
use crate::state::fingerprint::Fingerprint;
use crate::state::ledger::{FileRecord, OrUnknown, SlotRecord};
use crate::state::slot::{Content, Slot};

/// Tells whether the claim, the record and the disk agree in every detail. Anything less is for `judge` to decide.
pub fn is_unchanged(task: &Task, record: &FileRecord, path: &Path, view: &dyn View) -> bool {
    let (TaskKind::Claim(wanted), [last]) = (&task.kind, record.slots.as_slice()) else { return false };
    let DesiredContent { content: content @ Content::File(file), moves_last: false, .. } = wanted else { return false };
    let is_on_disk = || match view.node(path) {
        Ok(Node::File(found)) => {
            found.bytes == file.bytes
                && found.is_executable() == file.is_executable()
                && !is_too_open(&Content::File(found), content)
        }
        _ => false,
    };
    is_record_of(task, last) && is_fingerprint_of(content, &last.fingerprint) && is_on_disk()
}

fn is_record_of(Task { owner, subject, .. }: &Task, record: &SlotRecord) -> bool {
    (&record.slot, record.ownership) == (&Slot::File, Ownership::Whole)
        && record.secrets.is_empty()
        && record.surface == subject.surface.map(OrUnknown::Known)
        && record.name == subject.name
        && record.owners.iter().eq([(owner, subject.hosts.as_slice())])
}

fn is_fingerprint_of(content: &Content, fingerprint: &Fingerprint) -> bool {
    !fingerprint.semantic_hash.is_empty()
        && fingerprint.fields.is_empty()
        && fingerprint.executable == content.is_executable()
        && fingerprint.matches_exactly(content)
}
