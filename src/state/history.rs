//! History has one file for each finished operation, which holds the slots that it changed.

#![allow(clippy::disallowed_methods, reason = "an entry may be larger than a view reads")]

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::fingerprint::Fingerprint;
use super::ledger::{Installed, SlotRecord};
use super::slot::{Content, Slot};
use crate::claim::Ownership;
use crate::defaults::is_default;
use crate::destination::Destination;
use crate::edit::Format;
use crate::env::Env;
use crate::fs::hash;
use crate::ids::Owner;
use crate::report::Subject;

/// An entry has version 2 only if it names content that is set aside, which the first release could not put back.
pub const VERSION: u32 = 2;
/// This is the name of the operation that takes another back.
pub const REVERT: &str = "revert";

/// The limits hold over all projects. The newest entry always stays.
const MAX_ENTRIES: usize = 200;
const MAX_BYTES: u64 = 64 << 20;

/// This sums up one operation that changed files.
#[derive(Debug, Serialize, Deserialize, TS, Default)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "HistoryEntry")]
pub struct Summary {
    /// `revert` takes this id.
    pub id: String,
    /// The time is in UTC, in the form of RFC 3339.
    pub time: String,
    /// Where several connectors changed, their ids have commas between them. For the store it is `_store`.
    pub connector_id: String,
    /// These connectors changed.
    #[serde(default)]
    pub connector_ids: Vec<String>,
    /// These things in the store changed.
    #[serde(default)]
    pub items: Vec<StoreItem>,
    /// This is the name of the call, such as `install`.
    pub operation: String,
    /// These files were written or removed.
    pub paths: Vec<PathBuf>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct HistoryEntry<Slots = Vec<SlotChange>> {
    pub version: u32,
    pub summary: Summary,
    /// This holds the ledger's record of each connector that changed, as it was before.
    pub connectors: BTreeMap<Owner, Option<Installed>>,
    pub slots: Slots,
}

/// This names one thing in the store, as the store's calls take it.
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[ts(rename = "HistoryItem")]
pub struct StoreItem {
    /// The kind is `skill`, `agent`, `mcp` or the like.
    pub kind: String,
    /// This is its name in the store.
    pub name: String,
}

impl Summary {
    /// An entry is stored with the list of all its owners, which only we can read.
    fn for_callers(mut self) -> Summary {
        for owner in self.connector_id.split(", ").map(|text| Owner::from(text.to_owned())) {
            match owner {
                Owner::Connector(id) | Owner::OffSwitches(id) => self.connector_ids.push(id.to_string()),
                Owner::StoreItem(kind, name) => {
                    self.items.push(StoreItem { kind: <&str>::from(kind).to_owned(), name })
                }
                Owner::Store | Owner::StorePart(_) | Owner::Exclusions | Owner::Unknown(_) => {}
            }
        }
        if self.connector_id.starts_with(&Owner::Store.to_string()) {
            self.connector_id = Owner::Store.to_string();
        } else if !self.connector_ids.is_empty() {
            self.connector_ids.sort();
            self.connector_ids.dedup();
            self.connector_id = self.connector_ids.join(", ");
        }
        self
    }
}

/// This maps a path and a slot in it to the last change there, where that left the slot ours.
pub type LastWrites = BTreeMap<(PathBuf, Slot), SlotChange>;

/// This is what one operation did to one slot, with all that it takes to undo it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SlotChange {
    pub owner: Owner,
    pub path: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub format: Option<Format>,
    pub slot: Slot,
    pub subject: Subject,
    /// Our secrets are references here.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Content>,
    /// Content that may hold a secret waits among the backups under this name, and is not in `before`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub set_aside: Option<String>,
    #[serde(skip)]
    pub may_hold_secret: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub record_before: Option<Box<SlotRecord>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<Fingerprint>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub ownership: Ownership,
    pub owners_after: Vec<Owner>,
    /// This is false if only the ledger changed.
    pub written: bool,
}

impl SlotChange {
    /// Tells whether the slot came to be ours by this change, so that undoing it takes something out.
    pub fn was_arrival(&self) -> bool {
        self.before.is_none() || self.record_before.is_none()
    }
}

/// These are the entries of one project, or of user scope. Files are named `<number>-<place>.json`.
pub struct History {
    folder: PathBuf,
    suffix: String,
}

impl History {
    pub fn of(env: &Env, state: &Path) -> History {
        let Destination { is_in_project, history_tag, .. } = env.destination();
        let project = is_in_project.then(|| hash::short(env.project.as_os_str().as_encoded_bytes()));
        let place = Vec::from_iter(project.as_deref().into_iter().chain(history_tag)).join("-");
        History { folder: state.join("history"), suffix: format!("-{place}.json") }
    }

    pub fn next_id(&self) -> String {
        (self.files().first().map_or(0, |(number, _)| *number) + 1).to_string()
    }

    pub fn path(&self, id: &str) -> PathBuf {
        self.folder.join(format!("{id}{}", self.suffix))
    }

    /// Returns the ids, newest first.
    pub fn ids(&self) -> Vec<String> {
        self.files()
            .into_iter()
            .filter(|(_, name)| name.ends_with(&self.suffix))
            .map(|(number, _)| number.to_string())
            .collect()
    }

    /// Returns `None` if the entry is gone, or from a newer release.
    pub fn read<Slots: serde::de::DeserializeOwned>(&self, id: &str) -> Option<HistoryEntry<Slots>> {
        let entry: HistoryEntry<Slots> = serde_json::from_slice(&fs::read(self.path(id)).ok()?).ok()?;
        (entry.version <= VERSION).then(|| HistoryEntry { summary: entry.summary.for_callers(), ..entry })
    }

    /// Tells whether the entry's file is empty or cut short, as a power cut can leave it.
    pub fn is_damaged(&self, id: &str) -> bool {
        fs::read(self.path(id)).is_ok_and(|bytes| serde_json::from_slice::<IgnoredAny>(&bytes).is_err())
    }

    /// Returns what this machine last wrote into each slot, as far as history reaches back.
    pub fn last_writes(&self) -> LastWrites {
        let (mut writes, mut rendered) = (LastWrites::new(), BTreeMap::<_, Vec<_>>::new());
        for entry in self.ids().iter().rev().filter_map(|id| self.read::<Vec<SlotChange>>(id)) {
            for change in entry.slots {
                let key = (change.path.clone(), change.slot.clone());
                let earlier = rendered.entry(key.clone()).or_default();
                // A revert puts back what it found, which may be the user's edit.
                let is_users = entry.summary.operation == REVERT && change.written && !earlier.contains(&change.after);
                if change.owners_after.is_empty() || is_users {
                    writes.remove(&key);
                } else if change.written {
                    earlier.push(change.after.clone());
                    writes.insert(key, SlotChange { before: None, ..change });
                }
            }
        }
        writes
    }

    /// Returns the files of the oldest entries, which are past the limits.
    pub fn expired(&self) -> Vec<PathBuf> {
        let (mut bytes, mut expired) = (0, Vec::new());
        for (index, (_, name)) in self.files().iter().enumerate() {
            let path = self.folder.join(name);
            bytes += fs::metadata(&path).map_or(0, |metadata| metadata.len());
            if index >= MAX_ENTRIES || (index > 0 && bytes > MAX_BYTES) {
                expired.push(path);
            }
        }
        expired
    }

    /// Returns the files of every place, newest first.
    fn files(&self) -> Vec<(u64, String)> {
        let names = fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok());
        let mut files: Vec<(u64, String)> =
            names.filter_map(|name| Some((name.split_once('-')?.0.parse().ok()?, name))).collect();
        files.sort_by(|a, b| b.cmp(a));
        files
    }
}
