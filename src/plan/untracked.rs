//! Gives verdicts on the user's own files, which we write or delete because they asked, and never record.

use super::judge::SlotContext;
use super::open_file::Write;
use super::verdict::{Verdict, WriteKind};
use crate::code::Code;
use crate::fs::view::Bytes;
use crate::ids::Owner;
use crate::report::ChangeKind;
use crate::state::slot::Content;

impl SlotContext<'_> {
    pub fn hand_over(&self, content: &Content, replaces: Option<&Bytes>) -> Verdict {
        if let Some(owner) = self.record.and_then(|record| record.owners.ids().next()) {
            return self.held_by(owner);
        }
        let write = Write::Put(self.with_mode(content.clone()));
        let holds = |bytes: &Bytes| matches!(&self.found.content, Some(Content::File(file)) if file.bytes == *bytes);
        if self.found.content.is_none() {
            Verdict::write(WriteKind::Create, "Adds the file.".into(), write, None)
        } else if matches!(content, Content::File(new) if holds(&new.bytes)) {
            Verdict::keep(ChangeKind::Skip, Code::Unchanged, "Already has the file as wanted.".into(), None)
        } else if replaces.is_some_and(holds) {
            Verdict::write(WriteKind::Update, "Updates the file.".into(), write, None)
        } else if self.force {
            Verdict::write(WriteKind::Replace, "Replaces the file, after a backup.".into(), write, None).backed_up(true)
        } else {
            let detail = "Kept the file, which is already there and differs; use force to replace it after a backup.";
            Verdict::keep(ChangeKind::Warn, Code::Conflict, detail.into(), None)
        }
    }

    /// `holder` is an owner of the path, or of something below it.
    pub fn discard(&self, holder: Option<&Owner>) -> Verdict {
        match holder {
            Some(owner) => self.held_by(owner),
            None if self.found.content.is_none() => {
                Verdict::keep(ChangeKind::Skip, Code::Missing, "Found it already gone.".into(), None)
            }
            None => Verdict::write(WriteKind::Remove, "Deletes it, after a backup.".into(), Write::Remove, None)
                .backed_up(true),
        }
    }

    fn held_by(&self, owner: &Owner) -> Verdict {
        let detail = format!("Kept {}, which belongs to {owner}; uninstall that first.", self.path.display());
        Verdict::keep(ChangeKind::Warn, Code::Conflict, detail, self.record.cloned())
    }
}
