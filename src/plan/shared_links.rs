//! A link of ours stays while any owner's skill passes through it, and goes when what it leads to goes.

use std::path::PathBuf;

use super::{OwnerClaims, Planner};
use crate::claim::{Claim, Desired};
use crate::fs::links::Follower;
use crate::fs::paths::PathSet;
use crate::fs::view::View;
use crate::ids::HostId;
use crate::plan::TasksByFile;
use crate::plan::gather::release;
use crate::state::slot::{OpenAs, Slot};

impl Planner<'_> {
    /// Returns a claim on each link that these claims pass through, and that stays for another owner or host.
    pub(super) fn links_passed(&self, claimed: &OwnerClaims) -> Vec<Claim> {
        // With no other owner, and no host left out of this run, there is no one for whom a link could stay.
        if claimed.only_hosts.is_none() && !self.ledger.files.has_owner_besides(&claimed.owner) {
            return Vec::new();
        }
        let stays = |owner, hosts: &[HostId]| {
            owner != &claimed.owner
                || claimed.only_hosts.as_ref().is_some_and(|only| hosts.iter().any(|host| !only.contains(host)))
        };
        let is_staying = |link: &PathBuf| {
            let record = self.ledger.files.get(link).and_then(|file| file.get(&Slot::Link));
            record.is_some_and(|record| record.owners.iter().any(|(owner, hosts)| stays(owner, hosts)))
        };
        let mut follower = Follower::new(&self.overlay);
        let link_above = |claim: &Claim| {
            let folder = claim.path.parent().filter(|_| claim.requires.is_none() && !claim.desired.stops_at_link())?;
            let link = self.boundary.locate(folder, OpenAs::Link, &mut follower).ok().filter(is_staying)?;
            let target = self.overlay.link(&link).map(|_| self.overlay.real_path(&link))?;
            let requires = Some(target.join(claim.path.file_name()?));
            Some(Claim { requires, ..Claim::new(link, Desired::Link { target }, claim.subject.clone()) })
        };
        claimed.claims.iter().filter_map(link_above).collect()
    }

    /// Returns the real paths of the links that these claims are about.
    pub(super) fn link_places(&self, links: &[Claim]) -> PathSet {
        let mut follower = Follower::new(&self.overlay);
        PathSet::of(links.iter().filter_map(|it| self.boundary.locate(&it.path, OpenAs::Link, &mut follower).ok()))
    }

    /// Takes out each link of ours whose target this plan removes, whoever holds it.
    pub(super) fn release_broken_links(&mut self) {
        // A link of ours leads to a real folder, and so outlives the removal of any other link.
        if self.vacated.paths().all(|path| self.disk.link(path).is_some()) {
            return;
        }
        let mut pending = TasksByFile::default();
        for (path, file) in self.ledger.files.iter() {
            let Some(record) = file.get(&Slot::Link) else { continue };
            let is_inside = || {
                self.boundary
                    .locate(path, OpenAs::Link, &mut Follower::new(&self.overlay))
                    .is_ok_and(|real| real == path)
            };
            if self.overlay.link(path).is_none()
                || self.overlay.is_folder(path)
                || !self.disk.is_folder(path)
                || !is_inside()
            {
                continue;
            }
            for owner in record.owners.ids().filter(|owner| self.may_be_ours(owner, path, record)) {
                pending.add(
                    path.to_owned(),
                    release(&OwnerClaims::new(owner.clone(), Vec::new()), Slot::Link, record.subject(owner)),
                );
            }
        }
        if !pending.files.is_empty() {
            self.plan_all(pending);
        }
    }
}
