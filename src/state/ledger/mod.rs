//! The ledger is the record of what we last wrote. A project's is committed, so it is sorted, portable and untrusted.
//!
//! Each connector ships its own release of this package, so old and new releases write one ledger. Whatever this
//! release does not understand in it is written back as it was read.

mod files;
mod layout;
mod location;
mod members;
mod merge;
mod owners;
mod parsed;
mod record;
mod stored;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::files::FileRecords;
pub use self::location::Location;
pub use self::merge::Merge;
pub use self::owners::SlotOwners;
pub use self::parsed::ParsedLedger;
pub use self::record::{FileRecord, Installed, OrUnknown, Origin, SlotRecord, Undecoded, UnknownKeys};
use crate::code::Code;
use crate::env::Env;
use crate::error::Diagnostic;
use crate::fs::paths::PathSet;
use crate::fs::view::{Node, View};
use crate::ids::Owner;
use crate::state::slot::Slot;

/// Paths are absolute in memory. On disk, a project's are relative to it, with forward slashes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ledger {
    pub connectors: BTreeMap<Owner, Installed>,
    pub files: FileRecords,
    /// These are the folders that we made. They go once they are empty.
    pub folders: PathSet,
    /// This is set if the stored text has to be written anew, since it held two sides of a merge.
    pub merge: Option<Merge>,
    undecoded_connectors: BTreeMap<Owner, Undecoded>,
    unknown: UnknownKeys,
}

impl Ledger {
    pub fn load(location: &Location, view: &dyn View) -> Result<Ledger, Diagnostic> {
        Ledger::load_by(Ledger::parse, location, view)
    }

    /// Loads the connectors' records, and may leave out those of the files, which are nearly all of a large ledger.
    pub fn load_connectors(location: &Location, view: &dyn View) -> Result<Ledger, Diagnostic> {
        Ledger::load_by(Ledger::parse_connectors, location, view)
    }

    fn load_by(
        parse: impl FnOnce(&[u8], &Location) -> Result<Ledger, Diagnostic>,
        location: &Location,
        view: &dyn View,
    ) -> Result<Ledger, Diagnostic> {
        if view.real_path(&location.path) != location.path || view.link(&location.path).is_some() {
            return Err(
                location.problem(Code::OutsideProject, "is behind a link; replace the link with a real folder or file")
            );
        }
        match view.node(&location.path)? {
            Node::Absent => Ok(Ledger::default()),
            Node::File(file) => parse(&file.bytes, location),
            Node::Folder | Node::Link(_) => {
                Err(location.problem(Code::LedgerUnreadable, "is not a file; move it away"))
            }
        }
    }

    /// This is for a look at another scope. A ledger that cannot be read counts as empty, and a call at its scope says why.
    pub fn load_or_empty(env: &Env, view: &dyn View) -> Ledger {
        Ledger::load(&Location::of(env, view), view).unwrap_or_default()
    }

    pub fn of_files(files: FileRecords) -> Ledger {
        Ledger { files, ..Ledger::default() }
    }

    /// Fails if a record of `owner` is damaged. Without an owner, it looks at every record.
    pub fn check_intact(&self, owner: Option<&Owner>, location: &Location) -> Result<(), Diagnostic> {
        let connectors = self.undecoded_connectors.iter().filter(|(id, _)| owner.is_none_or(|owner| owner == *id));
        let mut connectors = connectors.map(|(id, record)| (id.to_string(), record));
        let slots = self.undecoded_slots(owner).filter(|(_, record)| !record.is_of_unknown_kind());
        match connectors.next().or_else(|| slots.map(|(path, record)| (location.stored(path).into(), record)).next()) {
            Some((name, record)) => Err(location.unreadable(format!("in the record of {name}: {}", record.cause))),
            None => Ok(()),
        }
    }

    pub fn slots_of<'a>(&'a self, owner: &'a Owner) -> impl Iterator<Item = (&'a Path, &'a SlotRecord)> {
        self.files
            .of(owner)
            .flat_map(|(path, file)| file.slots.iter().map(move |record| (path, record)))
            .filter(move |(_, record)| record.owners.contains(owner))
    }

    /// Returns the members of maps that the owner has, each with its file.
    pub fn keys_of(&self, owner: &Owner) -> BTreeSet<(PathBuf, Vec<String>)> {
        let key = |(path, record): (&Path, &SlotRecord)| match &record.slot {
            Slot::Key { at } => Some((path.to_owned(), at.clone())),
            _ => None,
        };
        self.slots_of(owner).filter_map(key).collect()
    }

    /// Takes the owner off one slot's record, which goes with its last owner.
    pub fn drop_owner(&mut self, owner: &Owner, path: &Path, mut record: SlotRecord) {
        let Some(mut file) = self.files.remove(path).map(Arc::unwrap_or_clone) else { return };
        record.owners.remove(owner);
        file.put(&record.slot.clone(), Some(record).filter(|record| !record.owners.is_empty()));
        if !file.is_empty() {
            self.files.insert(path, file.into());
        }
    }

    /// Returns the slots that this release cannot read: those of `owner`, or else all.
    pub fn undecoded_slots<'a>(&'a self, owner: Option<&'a Owner>) -> impl Iterator<Item = (&'a Path, &'a Undecoded)> {
        let files: Box<dyn Iterator<Item = _>> = match owner {
            Some(owner) => Box::new(self.files.of(owner)),
            None => Box::new(self.files.iter()),
        };
        files
            .flat_map(|(path, file)| file.undecoded.iter().map(move |(_, record)| (path, record)))
            .filter(move |(_, record)| owner.is_none_or(|owner| record.owners().any(|own| own == *owner)))
    }

    /// Returns the files, links and folders that we brought into being.
    pub fn created(&self) -> PathSet {
        let files = self.files.iter().filter(|(_, file)| file.created).map(|(path, _)| path);
        PathSet::of(files.chain(self.folders.paths()))
    }

    /// Returns the record of the first file at or below `path`.
    pub fn first_within<'a>(&'a self, path: &'a Path) -> Option<&'a FileRecord> {
        self.files.get(path).or_else(|| self.files.below(path).next().map(|(_, file)| file)).map(|file| &**file)
    }
}
