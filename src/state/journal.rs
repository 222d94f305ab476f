//! A journal says what a transaction is about to do, so that the next run can finish it or clear it away.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::ledger::Location;
use super::pending::Pending;
use crate::fs::hash;
use crate::fs::view::{Node, View};

pub const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Journal {
    pub version: u32,
    pub ledger: Location,
    pub steps: Vec<JournalEntry>,
    /// The project has a [`Pending`](super::pending::Pending) file with this stamp, until someone has repaired it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stamp: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JournalEntry {
    pub path: PathBuf,
    /// The new file or folder waits here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub staged: Option<PathBuf>,
    pub before: NodeDigest,
    pub after: NodeDigest,
    /// This is what a staged folder holds, by relative path, each folder before its content.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inside: Vec<(PathBuf, NodeDigest)>,
}

impl Journal {
    pub fn ledger_entry(&self) -> Option<&JournalEntry> {
        self.steps.iter().rfind(|entry| entry.path == self.ledger.path)
    }

    /// Returns the entries, with one of its own for each thing in a staged folder. Those have to move one by one where
    /// someone has made the folder meanwhile.
    pub fn unpacked(&self) -> Vec<JournalEntry> {
        let mut entries = Vec::new();
        for entry in &self.steps {
            entries.push(JournalEntry { inside: Vec::new(), ..entry.clone() });
            entries.extend(entry.inside.iter().map(|(name, after)| JournalEntry {
                path: entry.path.join(name),
                staged: entry.staged.as_ref().map(|staged| staged.join(name)),
                before: NodeDigest::Absent,
                after: after.clone(),
                inside: Vec::new(),
            }));
        }
        entries
    }
}

/// A digest is a node, with a hash in place of a file's bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum NodeDigest {
    Absent,
    Folder,
    File(String),
    Link(PathBuf),
}

impl NodeDigest {
    pub fn of(node: &Node) -> NodeDigest {
        match node {
            Node::Absent => NodeDigest::Absent,
            Node::Folder => NodeDigest::Folder,
            Node::File(file) => NodeDigest::File(hash::quick(&*file.bytes)),
            Node::Link(target) => NodeDigest::Link(target.clone()),
        }
    }
}

/// These are the names of one journal's files in the state folder.
pub struct JournalFiles {
    /// The journal has this name while nothing of the user's has changed.
    pub staging: PathBuf,
    /// It has this name from the first change on.
    pub committed: PathBuf,
    /// This is a second copy of the new ledger, for when the staged one is deleted.
    pub ledger: PathBuf,
}

impl JournalFiles {
    /// The transaction that is under way has these.
    pub fn current(state: &Path) -> JournalFiles {
        JournalFiles::named(&state.join("journal"))
    }

    /// A journal that a run elsewhere could not finish waits in these for the next run at its own place.
    pub fn waiting(state: &Path, ledger: &Location) -> JournalFiles {
        JournalFiles::named(&state.join(format!("journal-{}", hash::short(ledger.path.as_os_str().as_encoded_bytes()))))
    }

    fn named(stem: &Path) -> JournalFiles {
        let file = |extension| stem.with_extension(extension);
        JournalFiles { staging: file("staging.json"), committed: file("json"), ledger: file("ledger.json") }
    }
}

/// Tells whether a run at this place, or the last run anywhere, has yet to finish.
pub fn is_pending(state: &Path, ledger: &Location, view: &dyn View) -> bool {
    let journals = [JournalFiles::current(state), JournalFiles::waiting(state, ledger)];
    journals.iter().any(|files| view.exists(&files.committed) || view.exists(&files.staging))
        || Pending::path(ledger).is_some_and(|path| view.exists(&path))
}
