//! Decides what becomes of a recorded file whose path now leads through a link that we did not make.

use std::path::Path;
use std::sync::Arc;

use super::Planner;
use crate::code::Code;
use crate::edit::EmptyLayouts;
use crate::fs::links::Follower;
use crate::fs::paths;
use crate::fs::view::View;
use crate::ids::Owner;
use crate::report::{Change, ChangeKind, Subject};
use crate::state::folder_ids::FolderIds;
use crate::state::ledger::{FileRecord, Location, SlotRecord};
use crate::state::slot::OpenAs;

impl Planner<'_> {
    /// Moves the owner's records to where their files really are, and drops those of files that are not ours there.
    pub(super) fn follow_moved_files(&mut self, owner: &Owner) {
        let mut links = Follower::new(&self.overlay);
        let moved = |(path, record): (&Path, &SlotRecord)| {
            let open_as = record.slot.open_as();
            let real = self.boundary.locate(path, open_as, &mut links).ok().filter(|real| real.as_os_str() != path)?;
            Some((path.to_owned(), open_as, real, record.subject(owner)))
        };
        for (path, open_as, real, subject) in self.ledger.slots_of(owner).filter_map(moved).collect::<Vec<_>>() {
            let Some(mut record) = self.ledger.files.remove(&path).map(Arc::unwrap_or_clone) else { continue };
            if self.was_moved(&path, &real) {
                self.followed.add_all(real.parent());
            } else if matches!(open_as, OpenAs::Document | OpenAs::Text) {
                // The host still reads our entries there, so they stay ours. The file around them is the user's.
                (record.created, record.empty_layouts) = (false, EmptyLayouts::default());
            } else {
                if !self.ledger.files.contains(&real) && self.overlay.exists(&real) {
                    self.outcome.changes.push(left_behind_link(subject, &path, &real));
                }
                continue;
            }
            self.add_record(&real, record);
        }
    }

    /// Tells whether the file that we wrote at `recorded` came to `real` with its folder.
    fn was_moved(&self, recorded: &Path, real: &Path) -> bool {
        let ids = self.folder_ids.get_or_init(|| {
            FolderIds::load(&FolderIds::path(self.state, &Location::of(self.env, self.disk)), self.disk)
        });
        let folders = recorded.parent().zip(real.parent()).filter(|_| recorded.file_name() == real.file_name());
        folders.is_some_and(|(then, now)| ids.is_same_folder(then, now, self.disk))
            && !self.options.originals.iter().any(|folder| paths::is_within(folder, real))
    }

    /// A slot that is on record there already keeps its record.
    fn add_record(&mut self, path: &Path, record: FileRecord) {
        let Some(mut there) = self.ledger.files.remove(path).map(Arc::unwrap_or_clone) else {
            return self.ledger.files.insert(path, record.into());
        };
        there.undecoded.extend(record.undecoded);
        for slot in record.slots {
            if there.get(&slot.slot).is_none() {
                there.put(&slot.slot.clone(), Some(slot));
            }
        }
        self.ledger.files.insert(path, there.into());
    }
}

pub(super) fn left_behind_link(subject: Subject, recorded: &Path, real: &Path) -> Change {
    let (shown, target) = (recorded.display(), real.display());
    let detail = format!("{shown} now leads through a link to {target}, which we did not write, so that stays yours.");
    Change::new(ChangeKind::Skip, Code::Foreign, subject, detail).at(real)
}
