//! A task is the planner's unit of work: what one owner wants done to one slot.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::entries::item_id;
use crate::claim::{Desired, Ownership};
use crate::edit::Format;
use crate::fs::paths;
use crate::fs::view::{Bytes, EXECUTABLE, File, PLAIN, View};
use crate::ids::{HostId, Owner};
use crate::report::Subject;
use crate::state::fields;
use crate::state::history::SlotChange;
use crate::state::slot::{Content, Slot};

pub struct Task {
    pub owner: Owner,
    pub slot: Slot,
    pub format: Option<Format>,
    pub subject: Subject,
    /// This run is about these hosts. `None` stands for all of them.
    pub only_hosts: Option<BTreeSet<HostId>>,
    /// This is the real path of the file that has to be ours first.
    pub requires: Option<PathBuf>,
    pub kind: TaskKind,
}

pub enum TaskKind {
    Claim(DesiredContent),
    Release,
    Revert(Box<SlotChange>),
    UntrackedFile { content: Content, replaces: Option<Bytes> },
    Deleted,
}

pub struct DesiredContent {
    pub content: Content,
    pub ownership: Ownership,
    /// A link leads the claim to a file of another name, which could be any private file.
    pub is_behind_link: bool,
    pub moves_last: bool,
}

impl Task {
    /// Tells whether the task takes something out, and puts nothing in.
    pub fn is_leaving(&self) -> bool {
        match &self.kind {
            TaskKind::Release | TaskKind::Deleted => true,
            TaskKind::Claim(_) | TaskKind::UntrackedFile { .. } => false,
            TaskKind::Revert(undo) => undo.was_arrival(),
        }
    }

    /// Returns the hosts for which the owner holds on to a slot, whatever this run wants.
    pub fn uncovered(&self, hosts: &[HostId]) -> Vec<HostId> {
        let is_uncovered = |host: &&HostId| self.only_hosts.as_ref().is_some_and(|only| !only.contains(*host));
        hosts.iter().filter(is_uncovered).cloned().collect()
    }
}

impl TaskKind {
    /// `path` is the real path of the claim.
    pub fn of(desired: Desired, path: &Path, view: &dyn View) -> (Slot, Option<Format>, TaskKind) {
        let claim = |content, ownership| {
            TaskKind::Claim(DesiredContent { content, ownership, is_behind_link: false, moves_last: false })
        };
        let file = |bytes: Bytes, executable, private| {
            let mode = if executable { EXECUTABLE } else { PLAIN } & if private { 0o700 } else { 0o777 };
            Content::File(File { bytes, mode })
        };
        match desired {
            Desired::File { bytes, executable, private } => {
                (Slot::File, None, claim(file(bytes, executable, private), Ownership::Whole))
            }
            Desired::Link { target } => {
                let target = paths::relative(path.parent().unwrap_or(path), &view.real_path(&target));
                (Slot::Link, None, claim(Content::Link(target), Ownership::Whole))
            }
            Desired::Key { format, at, value, ownership } => {
                (Slot::Key { at }, Some(format), claim(Content::Value(value), ownership))
            }
            Desired::Item { format, at, identity, value, ownership } => {
                let id = item_id(&value, &identity).expect("an item has the part that identifies it");
                (Slot::Item { at, identity, id }, Some(format), claim(Content::Value(value), ownership))
            }
            Desired::Block { id, source } => {
                (Slot::Block { id }, None, claim(Content::Block(source), Ownership::Whole))
            }
            Desired::UntrackedFile { bytes, executable, private, replaces } => {
                (Slot::File, None, TaskKind::UntrackedFile { content: file(bytes, executable, private), replaces })
            }
            Desired::Deleted => (Slot::Link, None, TaskKind::Deleted),
        }
    }
}

impl DesiredContent {
    /// Takes in a second claim on the same slot, unless the two disagree.
    pub fn absorb(&mut self, other: &DesiredContent) -> bool {
        match (&mut self.content, &other.content) {
            (Content::Value(ours), Content::Value(theirs)) if self.ownership == Ownership::Fields => {
                fields::union(ours, theirs).map(|both| *ours = both).is_some()
            }
            (ours, theirs) => ours == theirs,
        }
    }
}
