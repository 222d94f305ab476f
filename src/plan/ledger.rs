//! The record of what we last wrote. A project's ledger is committed, so it is sorted, portable and untrusted.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::draft::{PLAIN, PRIVATE};
use super::ledger_layout::LinePerSlot;
use super::secrets::Templates;
use super::slot::{Print, Slot};
use crate::claim::Hold;
use crate::edit::{Format, Receipts};
use crate::env::{Env, Scope};
use crate::host;
use crate::paths::{self, PathMap, PathSet};
use crate::report::{Subject, Surface};
use crate::view::{Node, Refusal, View};

pub const VERSION: u32 = 1;
pub const PROJECT_FOLDER: &str = ".agent-connector";
const FILE_NAME: &str = "ledger.json";

/// Paths are absolute in memory. On disk, a project's are relative to it, with forward slashes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    pub connectors: BTreeMap<String, Installed>,
    /// Shared, since a plan starts from a copy of the ledger and leaves most of it as it is.
    pub files: PathMap<Arc<FileRecord>>,
    /// Those that we made. They go once they are empty.
    pub folders: PathSet,
}

/// A ledger as it is on disk.
#[derive(Serialize, Deserialize)]
struct Stored<Record> {
    version: u32,
    #[serde(default)]
    connectors: BTreeMap<String, Installed>,
    #[serde(default = "BTreeMap::new")]
    files: BTreeMap<String, Record>,
    #[serde(default)]
    folders: BTreeSet<String>,
}

/// The choices that later runs remember.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Installed {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    pub hosts: BTreeSet<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surfaces: Option<BTreeSet<Surface>>,
    #[serde(skip_serializing_if = "is_default")]
    pub link: bool,
    /// The connector is an orphan once this file is gone. Relative to the project at project scope.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FileRecord {
    /// We made the file, so it goes once it is empty.
    #[serde(skip_serializing_if = "is_default")]
    pub created: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<Format>,
    #[serde(skip_serializing_if = "Receipts::is_empty")]
    pub receipts: Receipts,
    /// Sorted by slot.
    pub slots: Vec<SlotRecord>,
}

/// Connector → the hosts that it wants the slot for.
pub type Owners = BTreeMap<String, BTreeSet<String>>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlotRecord {
    pub slot: Slot,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub surface: Option<Surface>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub owners: Owners,
    #[serde(default, skip_serializing_if = "is_default")]
    pub hold: Hold,
    pub print: Print,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub secrets: Templates,
    /// Names the foreign content that `force` replaced, which is kept in the state folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub displaced: Option<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl SlotRecord {
    pub fn subject(&self, owner: &str) -> Subject {
        let hosts = self.owners.get(owner).into_iter().flatten().cloned().collect();
        Subject { hosts, surface: self.surface, name: self.name.clone() }
    }

    /// A connector other than `owner` that holds the slot.
    pub fn co_owner(&self, owner: &str) -> Option<&str> {
        self.owners.keys().map(String::as_str).find(|other| *other != owner)
    }
}

impl FileRecord {
    pub fn get(&self, slot: &Slot) -> Option<&SlotRecord> {
        self.position(slot).ok().map(|index| &self.slots[index])
    }

    pub fn put(&mut self, slot: &Slot, record: Option<SlotRecord>) {
        match (self.position(slot), record) {
            (Ok(index), Some(record)) => self.slots[index] = record,
            (Ok(index), None) => _ = self.slots.remove(index),
            // Most files have one slot, and a vector would make room for four.
            (Err(_), Some(record)) if self.slots.is_empty() => self.slots = vec![record],
            (Err(index), Some(record)) => self.slots.insert(index, record),
            (Err(_), None) => {}
        }
    }

    fn position(&self, slot: &Slot) -> Result<usize, usize> {
        self.slots.binary_search_by(|record| record.slot.cmp(slot))
    }
}

/// Where a ledger lies, and the project that its paths are relative to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub path: PathBuf,
    pub project: Option<PathBuf>,
}

impl Location {
    pub fn of(env: &Env, view: &dyn View) -> Location {
        match env.scope {
            Scope::Project => {
                Location { path: env.project.join(PROJECT_FOLDER).join(FILE_NAME), project: Some(env.project.clone()) }
            }
            Scope::User => Location { path: view.real_path(&env.state_dir().join(FILE_NAME)), project: None },
        }
    }

    /// Of a new ledger file.
    pub fn mode(&self) -> u32 {
        if self.project.is_some() { PLAIN } else { PRIVATE }
    }

    fn refusal(&self, code: &'static str, problem: impl std::fmt::Display) -> Refusal {
        Refusal::new(code, format!("{} {problem}.", self.path.display()))
    }

    fn absolute(&self, stored: &str) -> Result<PathBuf, Refusal> {
        let is_plain = |part: &str| !matches!(part, "" | "." | "..");
        let is_portable = memchr::memchr3(b'\\', b':', 0, stored.as_bytes()).is_none();
        match &self.project {
            None if Path::new(stored).is_absolute() => Ok(Path::new(stored).components().collect()),
            Some(project) if is_portable && stored.split('/').all(is_plain) => Ok(host::join(project, stored)),
            _ => Err(self.refusal(
                "outside-project",
                format!("names {stored:?}, which is not a plain path inside its scope; take that entry out"),
            )),
        }
    }

    fn stored(&self, path: &Path) -> String {
        let inside = self.project.as_ref().and_then(|project| paths::inside(project, path));
        inside.unwrap_or_else(|| path.to_string_lossy().into_owned())
    }
}

impl Ledger {
    pub fn load(location: &Location, view: &dyn View) -> Result<Ledger, Refusal> {
        if view.real_path(&location.path) != location.path || view.link(&location.path).is_some() {
            return Err(
                location.refusal("outside-project", "is behind a link; replace the link with a real folder or file")
            );
        }
        match view.node(&location.path)? {
            Node::Absent => Ok(Ledger::default()),
            Node::File(file) => Ledger::parse(&file.bytes, location),
            Node::Folder | Node::Link(_) => Err(location.refusal("ledger-unreadable", "is not a file; move it away")),
        }
    }

    pub fn parse(bytes: &[u8], location: &Location) -> Result<Ledger, Refusal> {
        #[derive(Deserialize)]
        struct Header {
            version: u32,
        }

        let cannot_be_read = |error: &dyn std::fmt::Display| {
            location.refusal(
                "ledger-unreadable",
                format!("cannot be read ({error}); restore it from version control or a backup"),
            )
        };
        let text = str::from_utf8(bytes).map_err(|error| cannot_be_read(&error))?.trim_start_matches('\u{feff}');
        let unreadable = |error: serde_json::Error| match text.lines().position(|line| line.starts_with("<<<<<<<")) {
            Some(index) => location.refusal(
                "ledger-conflict",
                format!(
                    "has merge-conflict markers at line {}; keep the entries of both sides (either side where \
                         both name one entry), then install again",
                    index + 1
                ),
            ),
            None => cannot_be_read(&error),
        };
        let stored = serde_json::from_str::<Stored<FileRecord>>(text);
        // A newer format may not parse as this one.
        let version = match &stored {
            Ok(stored) => stored.version,
            Err(_) => serde_json::from_str::<Header>(text).map_err(unreadable)?.version,
        };
        if version > VERSION {
            let problem = format!(
                "has format version {version}, which is newer than this release reads ({VERSION}); upgrade @agent-connector/core"
            );
            return Err(location.refusal("ledger-newer", problem));
        }
        let Stored { connectors, files, folders, .. } = stored.map_err(unreadable)?;
        let file = |(path, mut record): (String, FileRecord)| {
            record.slots.sort_by(|a, b| a.slot.cmp(&b.slot));
            record.slots.dedup_by(|a, b| a.slot == b.slot);
            Ok((location.absolute(&path)?, Arc::new(record)))
        };
        Ok(Ledger {
            connectors,
            files: files.into_iter().map(file).collect::<Result<_, _>>()?,
            folders: folders.iter().map(|folder| Ok((location.absolute(folder)?, ()))).collect::<Result<_, _>>()?,
        })
    }

    /// `None` when there is nothing to record: the ledger goes with the last connector.
    pub fn print(&self, location: &Location) -> Option<Vec<u8>> {
        if self.connectors.is_empty() && self.files.is_empty() {
            return None;
        }
        let stored = Stored {
            version: VERSION,
            connectors: self.connectors.clone(),
            files: self.files.iter().map(|(path, record)| (location.stored(path), record)).collect(),
            folders: self.folders.paths().map(|folder| location.stored(folder)).collect(),
        };
        let mut bytes = Vec::new();
        let mut serializer = serde_json::Serializer::with_formatter(&mut bytes, LinePerSlot::default());
        stored.serialize(&mut serializer).expect("a ledger has only string keys");
        bytes.push(b'\n');
        Some(bytes)
    }

    pub fn slots_of<'a>(&'a self, owner: &'a str) -> impl Iterator<Item = (&'a Path, &'a SlotRecord)> {
        self.files
            .iter()
            .flat_map(|(path, file)| file.slots.iter().map(move |record| (path, record)))
            .filter(move |(_, record)| record.owners.contains_key(owner))
    }

    /// Files, links and folders that we brought into being.
    pub fn created(&self) -> PathSet {
        let files = self.files.iter().filter(|(_, file)| file.created).map(|(path, _)| path);
        PathSet::of(files.chain(self.folders.paths()))
    }

    /// The first file at or below `path`.
    pub fn first_within<'a>(&'a self, path: &'a Path) -> Option<&'a FileRecord> {
        self.files.get(path).or_else(|| self.files.below(path).next().map(|(_, file)| file)).map(|file| &**file)
    }
}
