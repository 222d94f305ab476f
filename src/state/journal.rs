//! A journal says what a transaction is about to do, so that the next run can finish it or clear it away.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::ledger::Location;
use crate::fs::hash;
use crate::fs::view::{Node, View};

pub const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Journal {
    pub version: u32,
    pub ledger: Location,
    pub steps: Vec<JournalEntry>,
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

/// Returns the journal's name while nothing of the user's has changed.
pub fn staging_path(state: &Path) -> PathBuf {
    state.join("journal.staging.json")
}

/// Returns its name from the first change on.
pub fn committed_path(state: &Path) -> PathBuf {
    state.join("journal.json")
}

pub fn is_pending(state: &Path, view: &dyn View) -> bool {
    view.exists(&committed_path(state)) || view.exists(&staging_path(state))
}
