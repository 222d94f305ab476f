//! The planner's unit of work: one owner's aim for one slot.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::draft::{EXECUTABLE, PLAIN};
use super::entries::item_id;
use super::fields;
use super::slot::{Content, Slot};
use super::undo::Undo;
use crate::claim::{Hold, Want};
use crate::edit::Format;
use crate::paths;
use crate::report::Subject;
use crate::view::Bytes;
use crate::view::{File, View};

pub struct Task {
    pub owner: String,
    pub slot: Slot,
    pub format: Option<Format>,
    pub subject: Subject,
    /// The hosts that this run speaks for. `None` is all of them.
    pub covers: Option<BTreeSet<String>>,
    /// The real path of the file that has to be ours first.
    pub follows: Option<PathBuf>,
    pub aim: Aim,
}

pub enum Aim {
    Claim(Wanted),
    Release,
    Revert(Box<Undo>),
    Handover { content: Content, replaces: Option<Bytes> },
    Discard,
}

pub struct Wanted {
    pub content: Content,
    pub hold: Hold,
}

impl Task {
    /// The hosts for which the owner holds on to a slot, whatever this run wants.
    pub fn uncovered(&self, hosts: &BTreeSet<String>) -> BTreeSet<String> {
        self.covers.as_ref().map(|covers| hosts - covers).unwrap_or_default()
    }
}

impl Aim {
    /// `path` is the real path of the claim.
    pub fn of(want: Want, path: &Path, view: &dyn View) -> (Slot, Option<Format>, Aim) {
        let claim = |content, hold| Aim::Claim(Wanted { content, hold });
        let file = |bytes: Bytes, executable, private| {
            let mode = if executable { EXECUTABLE } else { PLAIN } & if private { 0o700 } else { 0o777 };
            Content::File(File { bytes, mode })
        };
        match want {
            Want::File { bytes, executable, private } => {
                (Slot::File, None, claim(file(bytes, executable, private), Hold::Whole))
            }
            Want::Link { target } => {
                let target = paths::relative(path.parent().unwrap_or(path), &view.real_path(&target));
                (Slot::Link, None, claim(Content::Link(target), Hold::Whole))
            }
            Want::Key { format, at, value, hold } => {
                (Slot::Key { at }, Some(format), claim(Content::Value(value), hold))
            }
            Want::Item { format, at, identity, value, hold } => {
                let id = item_id(&value, &identity).expect("an item has the part that identifies it");
                (Slot::Item { at, identity, id }, Some(format), claim(Content::Value(value), hold))
            }
            Want::Block { id, source } => (Slot::Block { id }, None, claim(Content::Block(source), Hold::Whole)),
            Want::Handover { bytes, executable, private, replaces } => {
                (Slot::File, None, Aim::Handover { content: file(bytes, executable, private), replaces })
            }
            Want::Discard => (Slot::Link, None, Aim::Discard),
        }
    }
}

impl Wanted {
    /// Takes in a second claim on the same slot, unless the two disagree.
    pub fn absorb(&mut self, other: &Wanted) -> bool {
        match (&mut self.content, &other.content) {
            (Content::Value(ours), Content::Value(theirs)) if self.hold == Hold::Fields => {
                fields::union(ours, theirs).map(|both| *ours = both).is_some()
            }
            (ours, theirs) => ours == theirs,
        }
    }
}
