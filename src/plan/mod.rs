//! The planner compares what an owner wants, what we last wrote and what is there. It writes nothing.
//!
//! Say that version 2 of `acme` changes the command `deploy`, adds `review` and drops `old`, which the user has edited:
//!
//! ```text
//! slot        claim   ledger   disk     verdict
//! deploy.md   new     v1       v1       update it
//! review.md   new     none     none     create it
//! old.md      none    v1       edited   keep it, and warn
//! ```
//!
//! `gather` turns the claims and the ledger's records into one task for each slot. `order` takes the files in turn,
//! `file` opens each, and `judge` gives each task its verdict. The verdicts go into a copy of the ledger, and their
//! writes into an `overlay` on the disk, whose steps `apply` carries out.

mod adopt;
mod backups;
mod blocked;
pub mod boundary;
mod diff;
mod displaced;
pub mod entries;
mod exclusions;
mod file;
mod gather;
mod handler_files;
pub mod judge;
#[cfg(test)]
mod judge_tests;
pub mod merge;
mod moved;
pub mod open_file;
mod order;
pub mod overlay;
pub mod own_writes;
mod owner_claims;
mod read_ahead;
mod save;
mod shared_links;
mod task;
mod unchanged;
mod undo;
mod untracked;
mod verdict;
mod vetting;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::backups::Backups;
pub use self::blocked::{Blocked, WriteObstacle};
use self::boundary::WriteBoundary;
use self::gather::TasksByFile;
use self::order::Pass;
use self::overlay::Overlay;
pub use self::owner_claims::OwnerClaims;
use self::read_ahead::ReadAhead;
use crate::claim::Claim;
use crate::code::Code;
use crate::edit::meaning::Meanings;
use crate::env::Env;
use crate::error::Diagnostic;
use crate::fs::paths::{self, PathSet};
use crate::fs::view::View;
use crate::ids::{HostId, Owner};
use crate::memo::Memo;
use crate::parallel;
use crate::report::{Change, Subject};
use crate::state::folder_ids::FolderIds;
use crate::state::history::{LastWrites, SlotChange};
use crate::state::ledger::{Installed, Ledger, OrUnknown};
use crate::state::secrets::Secrets;
use crate::state::slot::OpenAs;
use crate::surface::Surface;

pub struct PlanOptions<'a> {
    pub force: bool,
    /// The plan makes diffs, and no backups.
    pub dry_run: bool,
    pub secrets: &'a Secrets,
    pub blocked: &'a Blocked,
    /// These are the real paths of folders that hold the user's originals. No record follows a link into one.
    pub originals: &'a [PathBuf],
    /// The stamp names this operation's folder of backups.
    pub stamp: &'a str,
}

pub struct Planner<'a> {
    env: &'a Env,
    /// This is the real path of the state folder.
    state: &'a Path,
    disk: &'a dyn View,
    options: &'a PlanOptions<'a>,
    boundary: WriteBoundary,
    meanings: Arc<Meanings>,
    /// The ledger has stopped naming these paths for the owner at hand. Our folders above them may be empty now.
    vacated: PathSet,
    /// These files now hold what was written for the user, with no record.
    handed_over: PathSet,
    folder_ids: OnceCell<FolderIds>,
    own_writes: OnceCell<LastWrites>,
    /// The project's other ledger has made these folders.
    neighbours_folders: OnceCell<PathSet>,
    /// This remembers where each host keeps each surface.
    places: Memo<(HostId, Surface), Arc<[PathBuf]>>,
    /// A skill was to be linked at these paths, and has to be copied there instead.
    pub unlinkable: PathSet,
    /// These are the new paths of folders that the user has moved with our files in them.
    pub followed: PathSet,
    pub overlay: Overlay<'a>,
    pub ledger: Ledger,
    pub outcome: PlanOutcome,
}

/// This is what the report and history are to say.
#[derive(Default)]
pub struct PlanOutcome {
    pub changes: Vec<Change>,
    pub undo: Vec<SlotChange>,
    /// This maps each owner to the hosts for which a file was refused.
    refused: BTreeMap<Owner, BTreeSet<HostId>>,
}

impl PlanOutcome {
    fn refuse(&mut self, owner: &Owner, subject: &Subject, path: &Path, problem: &Diagnostic) {
        self.refused.entry(owner.to_owned()).or_default().extend(subject.hosts.iter().cloned());
        self.changes.push(Change::error(problem.code, subject.clone(), &problem.detail).at(path));
    }
}

impl<'a> Planner<'a> {
    pub fn new(
        env: &'a Env,
        state: &'a Path,
        disk: &'a dyn View,
        ledger: Ledger,
        options: &'a PlanOptions<'a>,
    ) -> Planner<'a> {
        Planner {
            env,
            state,
            disk,
            options,
            boundary: WriteBoundary::new(env, disk),
            meanings: Arc::default(),
            vacated: PathSet::default(),
            handed_over: PathSet::default(),
            folder_ids: OnceCell::new(),
            own_writes: OnceCell::new(),
            neighbours_folders: OnceCell::new(),
            places: Memo::default(),
            unlinkable: PathSet::default(),
            followed: PathSet::default(),
            overlay: Overlay::new(disk),
            ledger,
            outcome: PlanOutcome::default(),
        }
    }

    pub fn plan_owner(&mut self, claimed: OwnerClaims) {
        let Some(read_ahead) = ReadAhead::of(&claimed, &self.ledger) else { return self.plan_claims(claimed) };
        let (disk, meanings) = (self.disk, self.meanings.clone());
        parallel::join(|| self.plan_claims(claimed), || read_ahead.run(disk, &meanings));
    }

    fn plan_claims(&mut self, mut claimed: OwnerClaims) {
        let earlier_changes = self.outcome.changes.len();
        self.outcome.changes.reserve(claimed.claims.len());
        self.outcome.undo.reserve(claimed.claims.len());
        self.follow_moved_files(&claimed.owner);
        let forgotten = self.ledger.slots_of(&claimed.owner).filter(|(path, _)| claimed.forgets.contains(path));
        for (path, record) in Vec::from_iter(forgotten.map(|(path, record)| (path.to_owned(), record.clone()))) {
            self.ledger.drop_owner(&claimed.owner, &path, record);
        }
        self.adopt(&claimed.owner, std::mem::take(&mut claimed.adopts));
        let passed = self.links_passed(&claimed);
        let mut others = std::mem::take(&mut claimed.claims);
        others.retain(|claim| claimed.covers(claim.subject.surface, claim.subject.name.as_deref()));
        others.extend(passed);
        let links: Vec<Claim> = others.extract_if(.., |claim| claim.desired.stops_at_link()).collect();

        // A link that goes must go first, or what takes its place would be written, or linked to, through it.
        let (mut pending, linked) = (TasksByFile::default(), self.link_places(&links));
        let is_leaving_link = |path: &Path, open_as| open_as == OpenAs::Link && !linked.contains(path);
        self.gather_releases(&claimed, is_leaving_link, &mut pending);
        self.plan_pass(Pass::Remove, &mut pending);
        self.gather_claims(&claimed, links, &mut pending);
        self.gather_releases(&claimed, |path, open_as| open_as == OpenAs::Link && linked.contains(path), &mut pending);
        self.plan_pass(Pass::Remove, &mut pending);

        self.gather_claims(&claimed, others, &mut pending);
        self.gather_releases(&claimed, |_, open_as| open_as != OpenAs::Link, &mut pending);
        self.gather_unrecorded_blocks(&claimed, &mut pending);
        self.plan_with_handler_files(pending);
        self.release_broken_links();
        self.vacated = PathSet::default();
        self.warn_of_newer_slots(&claimed);
        self.note_left_out(&mut claimed, earlier_changes);
        self.remember(claimed.owner, claimed.installed);
    }

    /// Takes back the changes of one history entry, and brings back the connectors' records as they were.
    pub fn revert(&mut self, undo: Vec<SlotChange>, connectors: BTreeMap<Owner, Option<Installed>>) {
        for owner in undo.iter().map(|undo| &undo.owner).collect::<BTreeSet<_>>() {
            self.follow_moved_files(owner);
        }

        // The files that `init` wrote for the team are in no ledger, and neither are the folders that it made for them.
        let is_handed_over = |undo: &&SlotChange| {
            undo.owner.connector().is_some()
                && undo.before.is_none()
                && undo.record_before.is_none()
                && undo.owners_after.is_empty()
        };
        let above = undo.iter().filter(is_handed_over).flat_map(|undo| undo.path.ancestors().skip(1));
        self.ledger.folders.add_all(above.filter(|folder| paths::is_below(self.env.root(), folder)));
        let (links, others): (Vec<SlotChange>, Vec<SlotChange>) =
            undo.into_iter().rev().partition(|undo| undo.slot.open_as() == OpenAs::Link && undo.was_arrival());
        for batch in [links, others] {
            let mut pending = TasksByFile::default();
            self.gather_undo(batch, &mut pending);
            self.plan_with_handler_files(pending);
        }
        self.release_broken_links();
        for (owner, installed) in connectors {
            self.remember(owner, installed);
        }
    }

    fn holds(&self, owner: &Owner, path: &Path) -> bool {
        let recorded = self.ledger.files.get(path);
        recorded.is_some_and(|file| file.slots.iter().any(|slot| slot.owners.contains(owner)))
            || self.handed_over.contains(path)
    }

    /// Returns an owner of `path`, or of anything below it.
    fn holder<'s>(&'s self, path: &'s Path) -> Option<&'s Owner> {
        self.ledger.first_within(path)?.slots.first()?.owners.ids().next()
    }

    /// Only a release that knows a slot's kind can take it out.
    fn warn_of_newer_slots(&mut self, claimed: &OwnerClaims) {
        for (path, _) in self.ledger.undecoded_slots(Some(&claimed.owner)).filter(|_| claimed.installed.is_none()) {
            let detail = "Kept what a newer release put there; upgrade @agent-connector/core, and uninstall again.";
            self.outcome.changes.push(Change::warn(Code::LedgerNewer, Subject::default(), detail).at(path));
        }
    }

    /// A server that is left out has no slot, so only the connector's record can tell doctor of it.
    fn note_left_out(&self, claimed: &mut OwnerClaims, earlier_changes: usize) {
        let is_covered = claimed.covers(Some(Surface::Mcp), None) && claimed.owner.connector().is_some();
        let Some(Installed { left_out, .. }) = claimed.installed.as_mut().filter(|_| is_covered) else { return };
        for hosts in left_out.values_mut() {
            hosts.retain(|host, _| claimed.only_hosts.as_ref().is_some_and(|only| !only.contains(host)));
        }
        for Change { code, subject, .. } in &self.outcome.changes[earlier_changes..] {
            if let (Code::SecretMissing | Code::SecretInProject | Code::SecretExposed, Some(name)) =
                (code, &subject.name)
            {
                let hosts = subject.hosts.iter().map(|host| (host.clone(), OrUnknown::Known(*code)));
                left_out.entry(name.clone()).or_default().extend(hosts);
            }
        }
        left_out.retain(|_, hosts| !hosts.is_empty());
    }

    /// A host whose file was refused stays on record, so that the next run tries it again.
    fn remember(&mut self, owner: Owner, mut installed: Option<Installed>) {
        let last = self.ledger.connectors.remove(&owner);
        match (last, self.outcome.refused.get(&owner)) {
            (Some(last), Some(refused)) => {
                let retried: Vec<HostId> = last.hosts.intersection(refused).cloned().collect();
                installed.get_or_insert(Installed { hosts: BTreeSet::new(), ..last }).hosts.extend(retried);
            }
            // A first install of which nothing went through leaves no ledger behind.
            (None, Some(_)) if self.ledger.slots_of(&owner).next().is_none() => return,
            _ => {}
        }
        self.ledger.connectors.extend(installed.map(|installed| (owner, installed)));
    }

    fn backups(&self) -> Backups<'a> {
        Backups { state: self.state, stamp: self.options.stamp, root: self.env.root() }
    }
}
