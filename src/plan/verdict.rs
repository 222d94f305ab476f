//! A verdict says what happens to one slot: what is written, what is recorded and what the report says.

use super::open_file::Write;
use crate::code::Code;
use crate::report::ChangeKind;
use crate::state::ledger::SlotRecord;

pub struct Verdict {
    pub action: ChangeKind,
    pub code: Code,
    pub detail: String,
    pub write: Option<Write>,
    /// This is what the ledger says of the slot afterwards.
    pub record: Option<SlotRecord>,
    /// The write would lose something that is not ours.
    pub backup: bool,
    /// The write is of earlier content, as it was found and not as the record has it.
    pub puts_back: bool,
}

/// This says what a write means.
#[derive(Clone, Copy)]
pub enum WriteKind {
    Create,
    Update,
    /// Force replaces what was edited or foreign.
    Replace,
    /// Clears away duplicates and stray markers.
    Repair,
    Revert,
    Remove,
    /// Removes ours, and brings back what it displaced.
    Restore,
}

impl Verdict {
    pub fn keep(action: ChangeKind, code: Code, detail: String, record: Option<SlotRecord>) -> Verdict {
        Verdict { action, code, detail, write: None, record, backup: false, puts_back: false }
    }

    pub fn write(kind: WriteKind, detail: String, write: Write, record: Option<SlotRecord>) -> Verdict {
        let (action, code) = match kind {
            WriteKind::Create => (ChangeKind::Create, Code::Created),
            WriteKind::Update => (ChangeKind::Update, Code::Updated),
            WriteKind::Replace => (ChangeKind::Update, Code::Replaced),
            WriteKind::Repair => (ChangeKind::Update, Code::Repaired),
            WriteKind::Revert => (ChangeKind::Update, Code::Reverted),
            WriteKind::Remove => (ChangeKind::Remove, Code::Removed),
            WriteKind::Restore => (ChangeKind::Remove, Code::Restored),
        };
        let puts_back = matches!(kind, WriteKind::Revert | WriteKind::Restore);
        Verdict { action, code, detail, write: Some(write), record, backup: false, puts_back }
    }

    pub fn backed_up(self, backup: bool) -> Verdict {
        Verdict { backup: self.backup || backup, ..self }
    }
}
