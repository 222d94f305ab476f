//! What a transaction is about to do, written down so that the next run can finish it or clear it away.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::hash;
use crate::plan::ledger::Location;
use crate::view::Node;

pub const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Journal {
    pub version: u32,
    pub ledger: Location,
    pub steps: Vec<Entry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub path: PathBuf,
    /// Where the new file or folder waits.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub staged: Option<PathBuf>,
    pub before: Mark,
    pub after: Mark,
    /// What a staged folder holds, by relative path, each folder before its content.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub inside: Vec<(PathBuf, Mark)>,
}

impl Journal {
    /// With an entry of its own for each thing in a staged folder, since those have to move one by one where someone
    /// has made the folder meanwhile.
    pub fn unpacked(&self) -> Vec<Entry> {
        let mut entries = Vec::new();
        for entry in &self.steps {
            entries.push(Entry { inside: Vec::new(), ..entry.clone() });
            entries.extend(entry.inside.iter().map(|(name, after)| Entry {
                path: entry.path.join(name),
                staged: entry.staged.as_ref().map(|staged| staged.join(name)),
                before: Mark::Absent,
                after: after.clone(),
                inside: Vec::new(),
            }));
        }
        entries
    }
}

/// A node, with a hash in place of a file's bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Absent,
    Folder,
    File(String),
    Link(PathBuf),
}

impl Mark {
    pub fn of(node: &Node) -> Mark {
        match node {
            Node::Absent => Mark::Absent,
            Node::Folder => Mark::Folder,
            Node::File(file) => Mark::File(hash::quick(&*file.bytes)),
            Node::Link(target) => Mark::Link(target.clone()),
        }
    }
}

/// The journal's name while nothing of the user's has changed.
pub fn staging_path(state: &Path) -> PathBuf {
    state.join("journal.staging.json")
}

/// Its name from the first change on.
pub fn committed_path(state: &Path) -> PathBuf {
    state.join("journal.json")
}

pub fn is_pending(state: &Path) -> bool {
    committed_path(state).exists() || staging_path(state).exists()
}
