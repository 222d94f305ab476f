//! Turns an owner's claims and records into tasks, file by file.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::moved::left_behind_link;
use super::open_file::OpenFile;
use super::task::{DesiredContent, Task, TaskKind};
use super::{OwnerClaims, Planner};
use crate::claim::{Claim, Ownership};
use crate::code::Code;
use crate::edit::block;
use crate::fs::links::Follower;
use crate::fs::paths;
use crate::fs::view::View;
use crate::ids::{HostId, Owner};
use crate::report::{Change, Subject};
use crate::state::history::SlotChange;
use crate::state::ledger::{Ledger, OrUnknown, SlotRecord};
use crate::state::slot::{Content, OpenAs, Slot};
use crate::surface::Surface;

/// This holds tasks in the order of their files' paths, and within a file in the order that they came in.
#[derive(Default)]
pub struct TasksByFile {
    pub files: BTreeMap<(OsString, OpenAs), Vec<Task>>,
}

impl TasksByFile {
    pub fn add(&mut self, path: PathBuf, task: Task) {
        self.tasks(path, task.slot.open_as()).push(task);
    }

    /// A link that is to take the folder's own place does not count.
    pub fn has_files_in(&self, folder: &Path) -> bool {
        let mut from_folder = self.files.range((folder.join("").into_os_string(), OpenAs::File)..);
        from_folder.next().is_some_and(|((path, _), _)| paths::is_below(folder, Path::new(path)))
    }

    fn tasks(&mut self, path: PathBuf, open_as: OpenAs) -> &mut Vec<Task> {
        self.files.entry((path.into(), open_as)).or_insert_with(|| Vec::with_capacity(1))
    }

    fn has(&self, path: &Path, slot: &Slot) -> bool {
        self.files.get(&(path.into(), slot.open_as())).is_some_and(|tasks| tasks.iter().any(|task| task.slot == *slot))
    }
}

impl Planner<'_> {
    /// Adds one task for each slot that the claims come to once links are followed.
    pub(super) fn gather_claims(&mut self, claimed: &OwnerClaims, claims: Vec<Claim>, pending: &mut TasksByFile) {
        let mut links = Follower::new(&self.overlay);
        for Claim { path: claimed_path, desired, subject, requires, moves_last } in claims {
            let path = &claimed_path;
            let open_as = if desired.stops_at_link() { OpenAs::Link } else { OpenAs::File };
            let path = match self.boundary.locate(path, open_as, &mut links) {
                Ok(real) => real,
                Err(problem) => {
                    self.outcome.refuse(&claimed.owner, &subject, path, &problem);
                    continue;
                }
            };
            let (slot, format, mut kind) = TaskKind::of(desired, &path, &self.overlay);
            let slot = self.earlier_entry(&claimed.owner, &path, &slot, &subject).unwrap_or(slot);
            if let TaskKind::Claim(wanted) = &mut kind {
                wanted.is_behind_link = path.file_name() != claimed_path.file_name();
                wanted.moves_last = moves_last;
                if claimed.needs_vetting
                    && !self.could_be_rendered(&claimed.owner, &path, &slot, &subject, &wanted.content)
                {
                    let detail = format!(
                        "Left out {}, since we never write there; run install to turn the item on from its definition.",
                        slot.label()
                    );
                    self.outcome.changes.push(Change::warn(Code::Foreign, subject, detail).at(path));
                    continue;
                }
            }
            // The user has linked this host's folder to the one that holds the real copy.
            if let TaskKind::Claim(DesiredContent { content: Content::Link(target), .. }) = &kind
                && Some(target.as_os_str()) == path.file_name()
            {
                continue;
            }
            let tasks = pending.tasks(path.clone(), slot.open_as());
            let Some(first) = tasks.iter_mut().find(|task| task.slot == slot) else {
                let requires = requires.map(|required| links.follow_cached(&required).unwrap_or(required));
                let requires = requires.filter(|required| required.as_os_str() != path);
                let (owner, only_hosts) = (claimed.owner.clone(), claimed.only_hosts.clone());
                tasks.push(Task { owner, slot, format, subject, only_hosts, requires, kind });
                continue;
            };
            if let (TaskKind::Claim(first_wanted), TaskKind::Claim(wanted)) = (&mut first.kind, &kind)
                && first_wanted.absorb(wanted)
            {
                first.format = first.format.min(format);
                first.subject.add_hosts(subject.hosts);
            } else {
                let detail = format!(
                    "This host shares {} with {}, which needs other content there and keeps it; give both the same definition.",
                    slot.label(),
                    first.subject.hosts.join(", ")
                );
                self.outcome.changes.push(Change::warn(Code::Conflict, subject, detail).at(path));
            }
        }
    }

    /// Returns the slot of a hook's entry whose command has changed, so that the new entry takes the old one's place.
    fn earlier_entry(&self, owner: &Owner, path: &Path, slot: &Slot, subject: &Subject) -> Option<Slot> {
        let is_hook = matches!(slot, Slot::Item { .. }) && subject.surface == Some(Surface::Hooks);
        let file = is_hook.then(|| self.ledger.files.get(path))?.filter(|file| file.get(slot).is_none())?;
        let is_earlier = |record: &&SlotRecord| {
            record.slot.is_beside(slot) && record.name == subject.name && record.owners.ids().eq([owner])
        };
        file.slots.iter().find(is_earlier).map(|record| record.slot.clone())
    }

    /// Adds a release for each recorded slot that the owner no longer claims.
    pub(super) fn gather_releases(
        &mut self,
        claimed: &OwnerClaims,
        accept: impl Fn(&Path, OpenAs) -> bool,
        pending: &mut TasksByFile,
    ) {
        let mut links = Follower::new(&self.overlay);
        let mut doubtful = Vec::new();
        for (path, record) in self.ledger.slots_of(&claimed.owner) {
            // This release cannot claim anything on a newer surface, so only an uninstall takes that out.
            let is_newer = matches!(record.surface, Some(OrUnknown::Unknown(_))) && claimed.installed.is_some();
            if is_newer
                || !claimed.covers(record.surface(), record.name.as_deref())
                || claimed.only_items.is_some() && record.ownership == Ownership::Scaffold
                || !accept(path, record.slot.open_as())
                || pending.has(path, &record.slot)
            {
                continue;
            }
            let mut subject = record.subject(&claimed.owner);
            if let Some(only_hosts) = &claimed.only_hosts {
                subject.hosts.retain(|host| only_hosts.contains(host));
                if subject.hosts.is_empty() {
                    continue;
                }
            }
            match self.boundary.locate(path, record.slot.open_as(), &mut links) {
                Ok(real) if self.may_be_ours(&claimed.owner, &real, record) => {
                    pending.add(real, release(claimed, record.slot.clone(), subject))
                }
                Ok(_) => doubtful.push((path.to_owned(), record.clone())),
                Err(problem) => self.outcome.refuse(&claimed.owner, &subject, path, &problem),
            }
        }
        for (path, record) in doubtful {
            self.disown(&claimed.owner, &path, record);
        }
    }

    /// Adds a release for each of the owner's blocks that no ledger knows of.
    pub(super) fn gather_unrecorded_blocks(&mut self, claimed: &OwnerClaims, pending: &mut TasksByFile) {
        let mut files: BTreeMap<PathBuf, Vec<HostId>> = BTreeMap::new();
        let mut links = Follower::new(&self.overlay);
        for (path, host) in claimed.memory_files.iter().filter(|_| claimed.covers(Some(Surface::Memory), None)) {
            if let Ok(real) = self.boundary.locate(path, OpenAs::Text, &mut links) {
                files.entry(real).or_default().push(host.clone());
            }
        }
        let prefix = format!("{}/", claimed.owner);
        let mut blocks = Vec::new();
        for (path, hosts) in files {
            // A file that cannot be read is reported only where the ledger says that we wrote to it.
            let ids = OpenFile::open(&path, OpenAs::Text, None, None, &self.overlay).and_then(|file| file.block_ids());
            blocks.extend(ids.unwrap_or_default().into_iter().map(|id| (path.clone(), hosts.clone(), id)));
        }
        let is_last_owner = pending.files.values().flatten().all(|task| matches!(task.kind, TaskKind::Release))
            && blocks.iter().any(|(_, _, id)| id.starts_with(&prefix))
            && blocks.iter().all(|(_, _, id)| id.starts_with(&prefix) || id.starts_with(block::SHARED_PREFIX));
        // Another scope may write to the same file, and then the block is its own.
        let other_ledgers = LazyCell::new(|| {
            Vec::from_iter(self.env.scope.others().map(|scope| Ledger::load_or_empty(&self.env.at(scope), self.disk)))
        });
        for (path, hosts, id) in blocks {
            let Some(name) =
                id.strip_prefix(&prefix).or(id.strip_prefix(block::SHARED_PREFIX).filter(|_| is_last_owner))
            else {
                continue;
            };
            let subject = Subject::new(&hosts, Surface::Memory, Some(name));
            let slot = Slot::Block { id };
            let has =
                |ledger: &Ledger, slot: &Slot| ledger.files.get(&path).is_some_and(|file| file.get(slot).is_some());
            let is_recorded = |slot| has(&self.ledger, slot) || other_ledgers.iter().any(|ledger| has(ledger, slot));
            // A rule with frontmatter is a whole file, and its block comes and goes with it.
            if ![&slot, &Slot::File].into_iter().any(|slot| pending.has(&path, slot) || is_recorded(slot)) {
                pending.add(path, release(claimed, slot, subject));
            }
        }
    }

    /// Tells whether the path of a whole file in history now leads to a file that is not the one that was written.
    fn is_another_file(&self, undo: &SlotChange, real: &Path) -> bool {
        let is_whole = matches!(undo.slot.open_as(), OpenAs::File | OpenAs::Link);

        is_whole && real != undo.path && self.overlay.exists(real) && !self.holds(&undo.owner, real)
    }

    pub(super) fn gather_undo(&mut self, undo: Vec<SlotChange>, pending: &mut TasksByFile) {
        let mut links = Follower::new(&self.overlay);
        for undo in undo {
            let SlotChange { owner, slot, format, subject, .. } = undo.clone();
            match self.boundary.locate(&undo.path, slot.open_as(), &mut links) {
                Ok(real) if self.is_another_file(&undo, &real) => {
                    self.outcome.changes.push(left_behind_link(subject, &undo.path, &real));
                }
                Ok(real) => {
                    let kind = TaskKind::Revert(Box::new(undo));
                    pending.add(real, Task { owner, slot, format, subject, only_hosts: None, requires: None, kind });
                }
                Err(problem) => self.outcome.refuse(&owner, &subject, &undo.path, &problem),
            }
        }
    }
}

pub(super) fn release(claimed: &OwnerClaims, slot: Slot, subject: Subject) -> Task {
    let (owner, only_hosts) = (claimed.owner.clone(), claimed.only_hosts.clone());
    Task { owner, slot, format: None, subject, only_hosts, requires: None, kind: TaskKind::Release }
}
