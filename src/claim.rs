//! Everything we put on a machine is a claim on one slot of one path.

use std::path::PathBuf;

use serde_json::Value;

use crate::edit::Format;
use crate::fs::view::Bytes;
use crate::report::{Change, Subject};

#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    /// Absolute, as the host would open it. The planner follows links.
    pub path: PathBuf,
    pub desired: Desired,
    /// The hosts are the claim's owners. The store's own files have none.
    pub subject: Subject,
    /// Made only where the file claimed at this path is ours, or was handed over: a skill's resources follow its SKILL.md.
    pub requires: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Desired {
    /// A whole file. A private one is for its owner's eyes only.
    File { bytes: Bytes, executable: bool, private: bool },
    /// A symbolic link to this absolute path. It is written as a relative one.
    Link { target: PathBuf },
    /// One member of a map in a document. `at` ends with the member's own key.
    Key { format: Format, at: Vec<String>, value: Value, ownership: Ownership },
    /// One element of the array at `at`, appended after the user's and updated where it stands.
    ///
    /// `identity` is the JSON pointer to the part of `value` that tells this element from its neighbours: `/name`,
    /// `/hooks/0/command`, or the empty pointer for the whole value.
    Item { format: Format, at: Vec<String>, identity: String, value: Value, ownership: Ownership },
    /// A managed block. The id is `<connector>/<name>`, and the source runs from marker to marker.
    Block { id: String, source: String },
    /// A whole file that is the user's once written, so no ledger records it. Without force, it takes the place of no
    /// file but one with the bytes in `replaces`.
    UntrackedFile { bytes: Bytes, executable: bool, private: bool, replaces: Option<Bytes> },
    /// Nothing: the user asked for their own file, folder or link to be deleted. It is backed up first.
    Deleted,
}

/// How much of a value in a document is ours.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ownership {
    #[default]
    Whole,
    /// A server's entry: we own the fields we wrote, and others may add theirs. Its strings may hold
    /// `${secret:NAME}`, which the planner fills.
    Fields,
    /// What the file needs in order to load, such as `"version": 1`. It goes only when nothing else is left.
    Scaffold,
}

impl Claim {
    pub fn new(path: impl Into<PathBuf>, desired: Desired, subject: Subject) -> Claim {
        Claim { path: path.into(), desired, subject, requires: None }
    }
}

impl Desired {
    /// Whether it is about the path itself, where that is a link, and not about what the link leads to.
    pub fn stops_at_link(&self) -> bool {
        matches!(self, Desired::Link { .. } | Desired::Deleted)
    }

    pub fn text(text: impl Into<String>) -> Desired {
        Desired::File { bytes: text.into().into_bytes().into(), executable: false, private: false }
    }
}

/// What a renderer asks of the planner.
#[derive(Debug, Default)]
pub struct Rendered {
    /// Equal claims on one slot merge, and so do `Ownership::Fields` entries that agree on the fields they share.
    pub claims: Vec<Claim>,
    /// What was left out or lost, and why.
    pub notes: Vec<Change>,
    pub next_steps: Vec<NextStep>,
}

/// Something the user has to do, reported only if something was written for this subject's hosts and surface.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NextStep {
    pub subject: Subject,
    pub text: String,
}
