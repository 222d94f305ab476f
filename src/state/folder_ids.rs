//! This machine's record of which folders we wrote into.
//!
//! A folder of ours may turn into a link. If the user moved it into their dotfiles, its files are still ours. If they
//! replaced it with a link to a copy of their own, those files are theirs, however alike they are. Only the folder's
//! identity on the disk tells the two apart. Without this record, every file behind such a link counts as the user's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::ledger::{Ledger, Location};
use crate::fs::hash;
use crate::fs::view::View;

const VERSION: u32 = 1;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct FolderIds<Folders = BTreeMap<String, String>> {
    version: u32,
    /// Maps a folder's real path to its [id](View::folder_id).
    folders: Folders,
    /// This is the hash of the ledger as this machine last wrote it. If it differs, Git has changed the ledger since.
    #[serde(default)]
    pub ledger_hash: Option<String>,
}

impl FolderIds {
    /// Each ledger has a record of its own in the state folder.
    pub fn path(state: &Path, ledger: &Location) -> PathBuf {
        state.join("folders").join(format!("{}.json", hash::short(ledger.path.as_os_str().as_encoded_bytes())))
    }

    pub fn load(path: &Path, view: &dyn View) -> FolderIds {
        read(path, view)
    }

    /// Loads the ledger's hash alone, which every run needs.
    pub fn load_ledger_hash(path: &Path, view: &dyn View) -> Option<String> {
        read::<IgnoredAny>(path, view).ledger_hash
    }

    /// Tells whether the folder at `now` is the very one that we wrote into at `then`.
    pub fn is_same_folder(&self, then: &Path, now: &Path, view: &dyn View) -> bool {
        self.folders.get(&*then.to_string_lossy()).is_some_and(|id| Some(id) == view.folder_id(now).as_ref())
    }

    /// Forgets the folders in which the ledger has no file left.
    pub fn limited_to(mut self, ledger: &Ledger) -> FolderIds {
        self.folders.retain(|folder, _| ledger.first_within(Path::new(folder)).is_some());
        self
    }

    /// Adds the folders that were `written` into.
    pub fn add<'a>(&mut self, written: impl Iterator<Item = &'a Path>, view: &dyn View) {
        self.version = VERSION;
        self.folders
            .extend(written.filter_map(|path| Some((path.to_string_lossy().into_owned(), view.folder_id(path)?))));
    }

    /// Returns `None` when there is nothing to record.
    pub fn to_bytes(&self) -> Option<Vec<u8>> {
        (!self.folders.is_empty() || self.ledger_hash.is_some())
            .then(|| serde_json::to_vec(self).expect("it has only string keys"))
    }
}

/// A record that is missing, damaged or newer counts as empty.
fn read<Folders: Default + DeserializeOwned>(path: &Path, view: &dyn View) -> FolderIds<Folders> {
    let stored = view.text(path).and_then(|text| serde_json::from_str::<FolderIds<Folders>>(&text).ok());
    stored.filter(|stored| stored.version <= VERSION).unwrap_or_default()
}
