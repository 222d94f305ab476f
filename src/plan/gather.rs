//! Turns an owner's claims and records into tasks, file by file.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::ledger::OrUnknown;
use super::moved::left_behind_link;
use super::open_file::OpenFile;
use super::slot::{Content, Medium, Slot};
use super::task::{Aim, Task, Wanted};
use super::undo::Undo;
use super::{Intent, Planner};
use crate::claim::Claim;

use crate::links::Follower;
use crate::paths;
use crate::report::{Change, Subject, Surface};
use crate::view::View;

/// Blocks under this prefix belong to all connectors.
const SHARED_BLOCKS: &str = "_shared/";

/// Tasks in the order of their files' paths, and within a file in the order that they came in.
#[derive(Default)]
pub struct Agenda {
    pub files: BTreeMap<(OsString, Medium), Vec<Task>>,
}

impl Agenda {
    pub fn add(&mut self, path: PathBuf, task: Task) {
        self.tasks(path, task.slot.medium()).push(task);
    }

    /// A link that is to take the folder's own place does not count.
    pub fn has_files_in(&self, folder: &Path) -> bool {
        let mut from_folder = self.files.range((folder.join("").into_os_string(), Medium::File)..);
        from_folder.next().is_some_and(|((path, _), _)| paths::is_below(folder, Path::new(path)))
    }

    fn tasks(&mut self, path: PathBuf, medium: Medium) -> &mut Vec<Task> {
        self.files.entry((path.into(), medium)).or_insert_with(|| Vec::with_capacity(1))
    }

    fn has(&self, path: &Path, slot: &Slot) -> bool {
        self.files.get(&(path.into(), slot.medium())).is_some_and(|tasks| tasks.iter().any(|task| task.slot == *slot))
    }
}

impl Planner<'_> {
    /// Adds one task for each slot that the claims come to once links are followed.
    pub(super) fn gather_claims(&mut self, intent: &Intent, claims: Vec<Claim>, agenda: &mut Agenda) {
        let mut links = Follower::new(&self.draft);
        for Claim { path, want, subject, follows } in claims {
            let medium = if want.stops_at_link() { Medium::Link } else { Medium::File };
            let path = match self.fence.locate(&path, medium, &mut links) {
                Ok(real) => real,
                Err(refusal) => {
                    self.outcome.refuse(&intent.owner, &subject, &path, &refusal);
                    continue;
                }
            };
            let (slot, format, aim) = Aim::of(want, &path, &self.draft);
            // The user has linked this host's folder to the one that holds the real copy.
            if let Aim::Claim(Wanted { content: Content::Link(target), .. }) = &aim
                && Some(target.as_os_str()) == path.file_name()
            {
                continue;
            }
            let tasks = agenda.tasks(path.clone(), slot.medium());
            let Some(first) = tasks.iter_mut().find(|task| task.slot == slot) else {
                let follows = follows.map(|lead| links.follow(&lead).unwrap_or(lead));
                let follows = follows.filter(|lead| lead.as_os_str() != path);
                let (owner, covers) = (intent.owner.clone(), intent.covers.clone());
                tasks.push(Task { owner, slot, format, subject, covers, follows, aim });
                continue;
            };
            if let (Aim::Claim(first_wanted), Aim::Claim(wanted)) = (&mut first.aim, &aim)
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
                self.outcome.changes.push(Change::warn("conflict", subject, detail).at(path));
            }
        }
    }

    /// Adds a release for each recorded slot that the owner no longer claims.
    pub(super) fn gather_releases(&mut self, intent: &Intent, accept: impl Fn(Medium) -> bool, agenda: &mut Agenda) {
        let mut links = Follower::new(&self.draft);
        for (path, record) in self.ledger.slots_of(&intent.owner) {
            // This release cannot claim anything on a newer surface, so only an uninstall takes that out.
            let is_newer = matches!(record.surface, Some(OrUnknown::Unknown(_))) && intent.installed.is_some();
            if is_newer || !accept(record.slot.medium()) || agenda.has(path, &record.slot) {
                continue;
            }
            let mut subject = record.subject(&intent.owner);
            if let Some(covers) = &intent.covers {
                subject.hosts.retain(|host| covers.contains(host));
                if subject.hosts.is_empty() {
                    continue;
                }
            }
            match self.fence.locate(path, record.slot.medium(), &mut links) {
                Ok(real) => agenda.add(real, release(intent, record.slot.clone(), subject)),
                Err(refusal) => self.outcome.refuse(&intent.owner, &subject, path, &refusal),
            }
        }
    }

    /// Adds a release for each of the owner's blocks that no ledger knows of.
    pub(super) fn gather_unrecorded_blocks(&mut self, intent: &Intent, agenda: &mut Agenda) {
        let mut files: BTreeMap<PathBuf, Vec<String>> = BTreeMap::new();
        let mut links = Follower::new(&self.draft);
        for (path, host) in &intent.memory_files {
            if let Ok(real) = self.fence.locate(path, Medium::Text, &mut links) {
                files.entry(real).or_default().push(host.clone());
            }
        }
        let prefix = format!("{}/", intent.owner);
        let mut blocks = Vec::new();
        for (path, hosts) in files {
            // A file that cannot be read is reported only where the ledger says that we wrote to it.
            let ids = OpenFile::open(&path, Medium::Text, None, None, &self.draft).and_then(|file| file.block_ids());
            blocks.extend(ids.unwrap_or_default().into_iter().map(|id| (path.clone(), hosts.clone(), id)));
        }
        let is_last_owner = agenda.files.values().flatten().all(|task| matches!(task.aim, Aim::Release))
            && blocks.iter().any(|(_, _, id)| id.starts_with(&prefix))
            && blocks.iter().all(|(_, _, id)| id.starts_with(&prefix) || id.starts_with(SHARED_BLOCKS));
        for (path, hosts, id) in blocks {
            let Some(name) = id.strip_prefix(&prefix).or(id.strip_prefix(SHARED_BLOCKS).filter(|_| is_last_owner))
            else {
                continue;
            };
            let subject = Subject::new(hosts, Surface::Memory, Some(name));
            let slot = Slot::Block { id };
            let is_recorded = |slot| self.ledger.files.get(&path).is_some_and(|file| file.get(slot).is_some());
            // A rule with frontmatter is a whole file, and its block comes and goes with it.
            if ![&slot, &Slot::File].into_iter().any(|slot| is_recorded(slot) || agenda.has(&path, slot)) {
                agenda.add(path, release(intent, slot, subject));
            }
        }
    }

    /// Tells whether the path of a whole file in history now leads to a file that is not the one that was written.
    fn is_another_file(&self, undo: &Undo, real: &Path) -> bool {
        let is_whole = matches!(undo.slot.medium(), Medium::File | Medium::Link);

        is_whole && real != undo.path && self.draft.exists(real) && !self.holds(&undo.owner, real)
    }

    pub(super) fn gather_undo(&mut self, undo: Vec<Undo>, agenda: &mut Agenda) {
        let mut links = Follower::new(&self.draft);
        for undo in undo {
            let Undo { owner, slot, format, subject, .. } = undo.clone();
            match self.fence.locate(&undo.path, slot.medium(), &mut links) {
                Ok(real) if self.is_another_file(&undo, &real) => {
                    self.outcome.changes.push(left_behind_link(subject, &undo.path, &real));
                }
                Ok(real) => {
                    let aim = Aim::Revert(Box::new(undo));
                    agenda.add(real, Task { owner, slot, format, subject, covers: None, follows: None, aim });
                }
                Err(refusal) => self.outcome.refuse(&owner, &subject, &undo.path, &refusal),
            }
        }
    }
}

fn release(intent: &Intent, slot: Slot, subject: Subject) -> Task {
    let (owner, covers) = (intent.owner.clone(), intent.covers.clone());
    Task { owner, slot, format: None, subject, covers, follows: None, aim: Aim::Release }
}
