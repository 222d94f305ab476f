//! Holds the records of a ledger's files, so that they can be found by path and by owner.
//!
//! Each thing in the store is an owner. Without the index by owner, a sync would read every record once for each.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::FileRecord;
use crate::fs::paths::PathMap;
use crate::ids::Owner;

/// The records are shared, since a plan starts from a copy of the ledger and leaves most of it as it is.
type Records = PathMap<Arc<FileRecord>>;

#[derive(Clone, Debug, Default)]
pub struct FileRecords {
    by_path: Arc<Records>,
    by_owner: HashMap<Owner, Arc<Records>>,
}

impl FileRecords {
    pub fn insert(&mut self, path: &Path, file: Arc<FileRecord>) {
        if let Some(old) = Arc::make_mut(&mut self.by_path).replace(path, file.clone()) {
            self.remove_by_owner(path, &old);
        }
        for owner in file.owners() {
            Arc::make_mut(self.by_owner.entry(owner).or_default()).insert(path, file.clone());
        }
    }

    pub fn remove(&mut self, path: &Path) -> Option<Arc<FileRecord>> {
        let file = Arc::make_mut(&mut self.by_path).remove(path)?;
        self.remove_by_owner(path, &file);
        Some(file)
    }

    fn remove_by_owner(&mut self, path: &Path, file: &FileRecord) {
        for owner in file.owners() {
            self.by_owner.entry(owner).and_modify(|own| drop(Arc::make_mut(own).remove(path)));
        }
    }

    /// Returns the files in which the owner has a slot, whether or not this release can read that slot.
    pub fn of<'a>(&'a self, owner: &Owner) -> impl Iterator<Item = (&'a Path, &'a Arc<FileRecord>)> + use<'a> {
        self.by_owner.get(owner).into_iter().flat_map(|own| own.iter())
    }

    /// Tells whether anyone but `owner` has a slot.
    pub fn has_owner_besides(&self, owner: &Owner) -> bool {
        self.by_owner.iter().any(|(other, own)| other != owner && !own.is_empty())
    }
}

impl FileRecord {
    fn owners(&self) -> impl Iterator<Item = Owner> {
        let undecoded = self.undecoded.iter().flat_map(|(_, record)| record.owners());
        self.slots.iter().flat_map(|record| record.owners.ids().cloned()).chain(undecoded)
    }
}

impl Deref for FileRecords {
    type Target = Records;

    fn deref(&self) -> &Records {
        &self.by_path
    }
}

impl PartialEq for FileRecords {
    fn eq(&self, other: &FileRecords) -> bool {
        self.by_path == other.by_path
    }
}

impl<P: Into<PathBuf>> FromIterator<(P, Arc<FileRecord>)> for FileRecords {
    fn from_iter<I: IntoIterator<Item = (P, Arc<FileRecord>)>>(files: I) -> FileRecords {
        let by_path = Records::from_iter(files);
        let mut lists: HashMap<Owner, Vec<(&Path, Arc<FileRecord>)>> = HashMap::default();
        for (path, file) in by_path.iter() {
            file.owners().for_each(|owner| lists.entry(owner).or_default().push((path, file.clone())));
        }
        let by_owner = lists.into_iter().map(|(owner, list)| (owner, Arc::new(Records::from_iter(list)))).collect();
        FileRecords { by_path: by_path.into(), by_owner }
    }
}
