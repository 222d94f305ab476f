//! The planner takes its work from each owner in this form.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::claim::Claim;
use crate::fs::paths::PathSet;
use crate::ids::{HostId, Owner};
use crate::state::ledger::Installed;
use crate::surface::Surface;

/// This is all that one owner wants. What it has and does not claim here goes.
#[derive(Debug)]
pub struct OwnerClaims {
    pub owner: Owner,
    pub claims: Vec<Claim>,
    /// This run is about these hosts, and the others keep what they have. `None` stands for all of them.
    pub only_hosts: Option<BTreeSet<HostId>>,
    /// This run is about these surfaces, and the others stay as they are. `None` stands for all of them.
    pub only_surfaces: Option<Vec<Surface>>,
    /// These stay as they are too: each is a surface, with the name of one item or else all of them.
    pub spared: Vec<(Option<Surface>, Option<String>)>,
    /// This run is about these items, each a surface and a name, and the others stay as they are. `None` stands for all.
    pub only_items: Option<Vec<(Option<Surface>, Option<String>)>>,
    /// These describe content of the user's that becomes the owner's first, as if it had written that.
    pub adopts: Vec<Claim>,
    /// These files have become someone else's, so they stay as they are and the owner's records of them go.
    pub forgets: PathSet,
    /// The claims were read from the project, so each counts only where a host's row could have made it.
    pub needs_vetting: bool,
    /// This is what the ledger is to remember of the connector.
    pub installed: Option<Installed>,
    /// These files are searched for blocks of the owner's that the ledger does not know. Each comes with a host that
    /// reads it.
    pub memory_files: Vec<(PathBuf, HostId)>,
}

impl OwnerClaims {
    /// With no claims, the owner loses all that it has.
    pub fn new(owner: Owner, claims: Vec<Claim>) -> OwnerClaims {
        OwnerClaims {
            owner,
            claims,
            only_hosts: None,
            only_surfaces: None,
            spared: Vec::new(),
            only_items: None,
            adopts: Vec::new(),
            forgets: PathSet::default(),
            needs_vetting: false,
            installed: None,
            memory_files: Vec::new(),
        }
    }

    /// What belongs to no surface is covered unless it is spared, and stays only while something else needs it.
    pub fn covers(&self, surface: Option<Surface>, name: Option<&str>) -> bool {
        let is_spared =
            |(own, item): &(_, Option<String>)| *own == surface && item.as_deref().is_none_or(|it| Some(it) == name);
        self.only_surfaces.as_ref().zip(surface).is_none_or(|(only, surface)| only.contains(&surface))
            && !self.spared.iter().any(is_spared)
            && self
                .only_items
                .as_ref()
                .is_none_or(|items| items.iter().any(|(own, item)| *own == surface && item.as_deref() == name))
    }
}
