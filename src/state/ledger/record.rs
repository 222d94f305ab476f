//! These records are what a ledger says of one connector, of one file and of one slot.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::SlotOwners;
use crate::claim::Ownership;
use crate::code::Code;
use crate::defaults::is_default;
use crate::edit::{EmptyLayouts, Format};
use crate::ids::{HostId, Owner};
use crate::report::Subject;
use crate::state::fingerprint::Fingerprint;
use crate::state::secrets::Templates;
use crate::state::slot::Slot;
use crate::surface::Surface;

/// These are the keys of a record that a later release added.
pub type UnknownKeys = BTreeMap<String, Value>;

/// This is a word from a list that later releases may extend.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum OrUnknown<T> {
    Known(T),
    Unknown(String),
}

impl<T: Copy> OrUnknown<T> {
    pub fn known(&self) -> Option<T> {
        if let OrUnknown::Known(known) = self { Some(*known) } else { None }
    }
}

/// This is a record that this release cannot read, since it is newer or damaged. It is written back as it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Undecoded {
    pub value: Value,
    pub cause: String,
}

impl Undecoded {
    pub fn owners(&self) -> impl Iterator<Item = Owner> {
        self.value["owners"].as_object().into_iter().flatten().map(|(id, _)| Owner::from(id.clone()))
    }

    /// Tells whether this is a slot of a kind that a later release added, and not a damaged one.
    pub fn is_of_unknown_kind(&self) -> bool {
        let (slot, ownership) = (&self.value["slot"], &self.value["hold"]);
        slot["kind"].is_string()
            && (Slot::deserialize(slot).is_err() || ownership.is_string() && Ownership::deserialize(ownership).is_err())
    }
}

/// These are the choices of one connector that later runs remember.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Installed {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    pub hosts: BTreeSet<HostId>,
    /// This is the definition's own list of hosts, and is empty if it had none. The first release did not record it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub targets: Option<BTreeSet<HostId>>,
    /// `None` stands for all surfaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surfaces: Option<Vec<OrUnknown<Surface>>>,
    #[serde(skip_serializing_if = "is_default")]
    pub link: bool,
    /// The connector is an orphan once this file is gone. In a project, the path is relative to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub module: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// These are the user's answers. No secret is among them.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub inputs: BTreeMap<String, String>,
    /// These selectors name the items to install. `None` stands for all items.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    /// These selectors name the items that are turned off, each with its kind and its installed name.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub disabled: BTreeSet<String>,
    /// The user has agreed to turn these off in all their projects.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub everywhere: BTreeSet<String>,
    /// A person installed these `allow` rules, so a lifecycle script leaves them in place.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub allowed: BTreeSet<String>,
    /// This maps each server that was left out over a secret to the hosts that lack it, each with the reason.
    #[serde(rename = "leftOut", skip_serializing_if = "BTreeMap::is_empty")]
    pub left_out: BTreeMap<String, BTreeMap<HostId, OrUnknown<Code>>>,
    /// Only a connector that was added has this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Origin>,
    #[serde(flatten)]
    pub unknown: UnknownKeys,
}

/// An origin says where an added connector came from, and how the user took it. It never says that it is trusted.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Origin {
    /// This is a URL or a folder. A project names a folder from its top, and has nothing here for one outside it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<String>,
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin: Option<String>,
    /// The marketplace's entry led to this commit of another repository.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin_commit: Option<String>,
    /// The user chose this namespace. Empty text stands for none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub best_effort: bool,
    /// Only its inert parts are installed.
    #[serde(skip_serializing_if = "is_default")]
    pub held_back: bool,
    #[serde(flatten)]
    pub unknown: UnknownKeys,
}

impl Origin {
    pub fn commits(&self) -> Vec<&str> {
        self.commit.iter().chain(&self.plugin_commit).map(String::as_str).collect()
    }
}

impl Installed {
    /// Returns the chosen surfaces that this release knows.
    pub fn chosen_surfaces(&self) -> Vec<Surface> {
        let chosen = self.surfaces.as_ref().map(|chosen| chosen.iter().filter_map(OrUnknown::known).collect());
        chosen.unwrap_or_else(|| Surface::ALL.into())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileRecord {
    /// We made the file, so it goes once it is empty.
    pub created: bool,
    pub format: Option<OrUnknown<Format>>,
    pub empty_layouts: EmptyLayouts,
    /// The records are sorted by slot.
    pub slots: Vec<SlotRecord>,
    /// The other side of a merge says this of some of the `slots`. It stays until the disk fits one of the two.
    pub alternatives: Vec<SlotRecord>,
    /// Each comes after its position among the stored slots.
    pub undecoded: Vec<(usize, Undecoded)>,
    pub unknown: UnknownKeys,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SlotRecord {
    pub slot: Slot,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub surface: Option<OrUnknown<Surface>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub owners: SlotOwners,
    #[serde(default, rename = "hold", skip_serializing_if = "is_default")]
    pub ownership: Ownership,
    #[serde(rename = "print")]
    pub fingerprint: Fingerprint,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub secrets: Templates,
    /// This names the foreign content that `force` replaced, which is kept in the state folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub displaced: Option<String>,
    #[serde(flatten)]
    pub unknown: UnknownKeys,
}

impl SlotRecord {
    pub fn new(
        slot: Slot,
        owner: Owner,
        subject: Subject,
        ownership: Ownership,
        fingerprint: Fingerprint,
    ) -> SlotRecord {
        let mut owners = SlotOwners::default();
        owners.set(owner, subject.hosts);
        SlotRecord {
            slot,
            surface: subject.surface.map(OrUnknown::Known),
            name: subject.name,
            owners,
            ownership,
            fingerprint,
            secrets: Templates::new(),
            displaced: None,
            unknown: UnknownKeys::new(),
        }
    }

    /// Returns `None` for a surface that only a later release knows, too.
    pub fn surface(&self) -> Option<Surface> {
        self.surface.as_ref()?.known()
    }

    pub fn subject(&self, owner: &Owner) -> Subject {
        let hosts = self.owners.hosts_of(owner).to_vec();
        Subject { hosts, surface: self.surface(), name: self.name.clone() }
    }

    /// Returns an owner of the slot other than `owner`.
    pub fn co_owner(&self, owner: &Owner) -> Option<&Owner> {
        self.owners.ids().find(|other| *other != owner)
    }
}

impl FileRecord {
    pub fn is_empty(&self) -> bool {
        self.slots.is_empty() && self.undecoded.is_empty()
    }

    pub fn get(&self, slot: &Slot) -> Option<&SlotRecord> {
        self.position(slot).ok().map(|index| &self.slots[index])
    }

    pub fn put(&mut self, slot: &Slot, record: Option<SlotRecord>) {
        if !self.alternatives.is_empty()
            && self.get(slot).map(|it| &it.fingerprint) != record.as_ref().map(|it| &it.fingerprint)
        {
            self.alternatives.retain(|other| other.slot != *slot);
        }
        match (self.position(slot), record) {
            (Ok(index), Some(record)) => self.slots[index] = record,
            (Ok(index), None) => _ = self.slots.remove(index),
            // Most files have one slot, and a vector would make room for four.
            (Err(_), Some(record)) if self.slots.is_empty() => self.slots = vec![record],
            (Err(index), Some(record)) => self.slots.insert(index, record),
            (Err(_), None) => {}
        }
    }

    pub fn position(&self, slot: &Slot) -> Result<usize, usize> {
        self.slots.binary_search_by(|record| record.slot.cmp(slot))
    }
}
