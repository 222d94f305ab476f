//! A skill that reaches its host through a link of ours needs that link, whoever made it.

use super::{OwnerClaims, Planner};
use crate::claim::{Claim, Desired};
use crate::fs::links::Follower;
use crate::fs::paths::PathSet;
use crate::fs::view::View;
use crate::state::slot::{OpenAs, Slot};

impl Planner<'_> {
    /// Returns a claim on each link that these claims pass through, and that stays for another owner or host.
    pub(super) fn links_passed(&self, claimed: &OwnerClaims) -> Vec<Claim> {
        let stays = |owner, hosts| {
            owner != &claimed.owner || claimed.only_hosts.as_ref().is_some_and(|only| !only.is_superset(hosts))
        };
        let links = self.ledger.files.iter().filter(|(_, file)| {
            file.get(&Slot::Link).is_some_and(|record| record.owners.iter().any(|(owner, hosts)| stays(owner, hosts)))
        });
        let links = PathSet::of(links.map(|(path, _)| path));
        if links.is_empty() {
            return Vec::new();
        }
        let mut follower = Follower::new(&self.overlay);
        let link_above = |claim: &Claim| {
            let folder = claim.path.parent().filter(|_| claim.requires.is_none() && !claim.desired.stops_at_link())?;
            let link =
                self.boundary.locate(folder, OpenAs::Link, &mut follower).ok().filter(|link| links.contains(link))?;
            let target = self.overlay.link(&link).map(|_| self.overlay.real_path(&link))?;
            let requires = Some(target.join(claim.path.file_name()?));
            Some(Claim { requires, ..Claim::new(link, Desired::Link { target }, claim.subject.clone()) })
        };
        claimed.claims.iter().filter_map(link_above).collect()
    }
}
