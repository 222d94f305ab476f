//! Says who holds a slot, and for which hosts.

use serde::{Deserialize, Serialize, Serializer};

use super::members::Members;
use crate::ids::{HostId, Owner};

/// The owners are sorted, and so are the hosts of each.
///
/// This is a list because nearly every slot has one owner. A `BTreeMap` allocates room for eleven entries at once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "Members<Vec<HostId>>")]
pub struct SlotOwners(Vec<(Owner, Vec<HostId>)>);

impl SlotOwners {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, owner: &Owner) -> bool {
        self.position(owner).is_ok()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Owner, &[HostId])> {
        self.0.iter().map(|(owner, hosts)| (owner, hosts.as_slice()))
    }

    pub fn ids(&self) -> impl Iterator<Item = &Owner> {
        self.0.iter().map(|(owner, _)| owner)
    }

    /// Returns the hosts of every owner. One that two owners share comes twice.
    pub fn hosts(&self) -> impl Iterator<Item = &HostId> {
        self.0.iter().flat_map(|(_, hosts)| hosts)
    }

    /// Returns no hosts for someone who does not hold the slot.
    pub fn hosts_of(&self, owner: &Owner) -> &[HostId] {
        self.position(owner).map_or(&[], |index| &self.0[index].1)
    }

    /// Replaces the owner's hosts, and adds the owner if it is new.
    pub fn set(&mut self, owner: Owner, mut hosts: Vec<HostId>) {
        hosts.sort();
        hosts.dedup();
        match self.position(&owner) {
            Ok(index) => self.0[index].1 = hosts,
            Err(index) => {
                self.0.reserve_exact(1);
                self.0.insert(index, (owner, hosts));
            }
        }
    }

    /// Adds to the owner's hosts, and adds the owner if it is new.
    pub fn add(&mut self, owner: &Owner, hosts: &[HostId]) {
        self.set(owner.clone(), [self.hosts_of(owner), hosts].concat());
    }

    pub fn remove(&mut self, owner: &Owner) {
        self.retain(|id| id != owner);
    }

    pub fn retain(&mut self, stays: impl Fn(&Owner) -> bool) {
        self.0.retain(|(owner, _)| stays(owner));
    }

    fn position(&self, owner: &Owner) -> Result<usize, usize> {
        self.0.binary_search_by(|(id, _)| id.cmp(owner))
    }
}

impl From<Members<Vec<HostId>>> for SlotOwners {
    fn from(Members(stored): Members<Vec<HostId>>) -> SlotOwners {
        let mut owners = SlotOwners::default();
        stored.into_iter().for_each(|(id, hosts)| owners.set(id.into(), hosts));
        owners
    }
}

impl Serialize for SlotOwners {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn owners_and_hosts_are_printed_sorted_and_once_however_they_were_stored() {
        let stored = r#"{"beta": ["zed", "amp", "zed"], "acme": ["amp"], "_store": [], "acme": ["codex"]}"#;
        let owners: SlotOwners = serde_json::from_str(stored).unwrap();
        assert_eq!(serde_json::to_string(&owners).unwrap(), r#"{"_store":[],"acme":["codex"],"beta":["amp","zed"]}"#);
    }
}
