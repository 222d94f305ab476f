//! The three-way comparison of what we want, what we last wrote and what is there. It does no I/O.
//!
//! [`Planner`] gathers an owner's claims and records into tasks (`gather`), opens each file (`file`), has each slot
//! judged (`judge`, `undo`), and lays the result over the disk (`draft`).

mod backups;
pub mod boundary;
mod diff;
pub mod entries;
mod file;
mod gather;
pub mod judge;
pub mod merge;
mod moved;
pub mod open_file;
pub mod overlay;
mod task;
mod undo;
mod untracked;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::backups::Backups;
use self::boundary::WriteBoundary;
use self::gather::TasksByFile;
use self::overlay::Overlay;
use self::task::{Task, TaskKind};
use crate::claim::{Claim, Desired};
use crate::code::Code;
use crate::edit::meaning::Meanings;
use crate::env::Env;
use crate::error::Diagnostic;
use crate::fs::paths::PathSet;
use crate::fs::view::{Node, View};
use crate::ids::{HostId, Owner};
use crate::parallel;
use crate::report::{Change, ChangeKind, Subject};
use crate::state::folder_ids::FolderIds;
use crate::state::history::SlotChange;
use crate::state::ledger::{Installed, Ledger};
use crate::state::secrets::Secrets;
use crate::state::slot::OpenAs;
use crate::surface::Surface;

/// All that one owner wants. What it has and does not claim here goes.
#[derive(Debug)]
pub struct OwnerClaims {
    pub owner: Owner,
    pub claims: Vec<Claim>,
    /// The hosts that this run speaks for; the others keep what they have. `None` is all of them.
    pub only_hosts: Option<BTreeSet<HostId>>,
    /// What the ledger is to remember of the connector.
    pub installed: Option<Installed>,
    /// Files to search for blocks of the owner's that the ledger does not know, each with a host that reads it.
    pub memory_files: Vec<(PathBuf, HostId)>,
}

impl OwnerClaims {
    /// With no claims, the owner loses all that it has.
    pub fn new(owner: Owner, claims: Vec<Claim>) -> OwnerClaims {
        OwnerClaims { owner, claims, only_hosts: None, installed: None, memory_files: Vec::new() }
    }
}

pub struct PlanOptions<'a> {
    pub force: bool,
    /// Make diffs, and no backups.
    pub dry_run: bool,
    pub secrets: &'a Secrets,
    pub blocked: &'a Blocked,
    /// The real paths of folders that hold the user's originals. No record follows a link into one.
    pub originals: &'a [PathBuf],
    /// Names this operation's folder of backups.
    pub stamp: &'a str,
}

/// What an earlier attempt found that it could not write. Each detail goes on from a file's path.
#[derive(Debug, Default)]
pub struct Blocked {
    /// Files, and folders whose files.
    pub paths: BTreeMap<PathBuf, Diagnostic>,
    pub everything: Option<Diagnostic>,
}

pub struct Planner<'a> {
    env: &'a Env,
    /// The real path of the state folder.
    state: &'a Path,
    disk: &'a dyn View,
    options: &'a PlanOptions<'a>,
    boundary: WriteBoundary,
    meanings: Arc<Meanings>,
    /// Paths that the ledger has stopped naming. Our folders above them may be empty now.
    vacated: PathSet,
    /// Files that now hold what was handed over.
    handed_over: PathSet,
    folder_ids: OnceCell<FolderIds>,
    /// The new paths of folders that the user has moved with our files in them.
    pub followed: PathSet,
    pub overlay: Overlay<'a>,
    pub ledger: Ledger,
    pub outcome: PlanOutcome,
}

/// What the report and history are to say.
#[derive(Default)]
pub struct PlanOutcome {
    pub changes: Vec<Change>,
    pub undo: Vec<SlotChange>,
    /// Owner → the hosts for which a file was refused.
    refused: BTreeMap<Owner, BTreeSet<HostId>>,
}

impl PlanOutcome {
    fn refuse(&mut self, owner: &Owner, subject: &Subject, path: &Path, problem: &Diagnostic) {
        self.refused.entry(owner.to_owned()).or_default().extend(subject.hosts.iter().cloned());
        self.changes.push(Change::new(ChangeKind::Error, problem.code, subject.clone(), &problem.detail).at(path));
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
            followed: PathSet::default(),
            overlay: Overlay::new(disk),
            ledger,
            outcome: PlanOutcome::default(),
        }
    }

    /// Each new file has to be parsed for its meaning, which a second thread does ahead of the plan.
    pub fn plan_owner(&mut self, claimed: OwnerClaims) {
        let new_file = |claim: &Claim| match &claim.desired {
            Desired::File { bytes, .. } if !self.ledger.files.contains(&claim.path) => {
                Some((claim.path.clone(), bytes.clone()))
            }
            _ => None,
        };
        let new_files: Vec<_> = claimed.claims.iter().filter_map(new_file).collect();
        if new_files.is_empty() {
            return self.plan_intent(claimed);
        }
        let meanings = self.meanings.clone();
        let parse_ahead = move || new_files.iter().for_each(|(path, bytes)| drop(meanings.of_file(path, bytes)));
        parallel::join(|| self.plan_intent(claimed), parse_ahead);
    }

    fn plan_intent(&mut self, mut claimed: OwnerClaims) {
        self.follow_moved_files(&claimed.owner);
        let mut others = std::mem::take(&mut claimed.claims);
        let links = others.extract_if(.., |claim| claim.desired.stops_at_link()).collect();

        // A link that goes must go first, or the files that take its place would be written through it.
        let mut pending = TasksByFile::default();
        self.gather_claims(&claimed, links, &mut pending);
        self.gather_releases(&claimed, |open_as| open_as == OpenAs::Link, &mut pending);
        self.plan_files(&mut pending, |_, tasks| !has_claim(tasks));

        self.gather_claims(&claimed, others, &mut pending);
        self.gather_releases(&claimed, |open_as| open_as != OpenAs::Link, &mut pending);
        self.gather_unrecorded_blocks(&claimed, &mut pending);
        self.plan_agenda(pending, |tasks| !has_claim(tasks));
        self.warn_of_newer_slots(&claimed);
        self.remember(claimed.owner, claimed.installed);
    }

    /// Takes back the changes of one history entry, and brings back the connectors' records as they were.
    pub fn revert(&mut self, undo: Vec<SlotChange>, connectors: BTreeMap<Owner, Option<Installed>>) {
        for owner in undo.iter().map(|undo| &undo.owner).collect::<BTreeSet<_>>() {
            self.follow_moved_files(owner);
        }
        let is_leaving = |undo: &SlotChange| undo.before.is_none() || undo.record_before.is_none();
        let (links, others): (Vec<SlotChange>, Vec<SlotChange>) =
            undo.into_iter().rev().partition(|undo| undo.slot.open_as() == OpenAs::Link && is_leaving(undo));
        for batch in [links, others] {
            let mut pending = TasksByFile::default();
            self.gather_undo(batch, &mut pending);
            self.plan_agenda(pending, |tasks| {
                tasks.iter().all(|task| matches!(&task.kind, TaskKind::Revert(undo) if is_leaving(undo)))
            });
        }
        for (owner, installed) in connectors {
            self.remember(owner, installed);
        }
    }

    /// Memory leaves first and arrives last, since it tells the model to use the rest.
    fn plan_agenda(&mut self, mut pending: TasksByFile, is_leaving: impl Fn(&[Task]) -> bool) {
        let is_memory = |tasks: &[Task]| tasks.iter().all(|task| task.subject.surface == Some(Surface::Memory));
        self.plan_files(&mut pending, |_, tasks| is_leaving(tasks) && is_memory(tasks));
        self.plan_files(&mut pending, |_, tasks| is_leaving(tasks));
        self.remove_empty_folders(&pending);
        self.plan_files(&mut pending, |open_as, tasks| open_as != OpenAs::Link && !is_memory(tasks));
        self.plan_files(&mut pending, |_, tasks| !is_memory(tasks));
        self.plan_files(&mut pending, |_, _| true);
        self.remove_empty_folders(&pending);
    }

    /// Plans the files that `is_due` accepts, and takes them off the agenda.
    fn plan_files(&mut self, pending: &mut TasksByFile, is_due: impl Fn(OpenAs, &[Task]) -> bool) {
        let mut due: BTreeMap<_, _> =
            pending.files.extract_if(.., |(_, open_as), tasks| is_due(*open_as, tasks)).collect();
        while let Some((file, tasks)) = due.pop_first() {
            // A lead goes right before what follows it, so that a new folder is filled in one stretch.
            for required in tasks.iter().filter_map(|task| task.requires.as_ref()) {
                if let Some((required, tasks)) = due.remove_entry(&(required.into(), OpenAs::File)) {
                    self.plan_following(required, tasks);
                }
            }
            self.plan_following(file, tasks);
        }
    }

    /// Leaves out the tasks whose lead is not ours.
    fn plan_following(&mut self, (path, open_as): (OsString, OpenAs), mut tasks: Vec<Task>) {
        tasks.retain(|task| task.requires.as_ref().is_none_or(|required| self.holds(&task.owner, required)));
        if !tasks.is_empty() {
            self.plan_file(Path::new(&path), open_as, tasks);
        }
    }

    fn holds(&self, owner: &Owner, path: &Path) -> bool {
        let recorded = self.ledger.files.get(path);
        recorded.is_some_and(|file| file.slots.iter().any(|slot| slot.owners.contains_key(owner)))
            || self.handed_over.contains(path)
    }

    /// An owner of `path`, or of anything below it.
    fn holder<'s>(&'s self, path: &'s Path) -> Option<&'s Owner> {
        self.ledger.first_within(path)?.slots.first()?.owners.keys().next()
    }

    /// Removes the folders that we made, are empty now, and are not about to be filled again.
    fn remove_empty_folders(&mut self, pending: &TasksByFile) {
        let above = self.vacated.paths().flat_map(|path| path.ancestors().skip(1));
        for folder in PathSet::of(above.filter(|folder| self.ledger.folders.contains(folder))).paths().rev() {
            if self.ledger.first_within(folder).is_some() || pending.has_files_in(folder) {
                continue;
            }
            self.ledger.folders.remove(folder);
            if self.boundary.admit(folder).is_ok() && self.obstacle(folder, &Node::Folder).is_none() {
                self.overlay.remove_if_empty(folder);
            }
        }
    }

    /// Only a release that knows a slot's kind can take it out.
    fn warn_of_newer_slots(&mut self, claimed: &OwnerClaims) {
        for (path, _) in self.ledger.undecoded_slots(Some(&claimed.owner)).filter(|_| claimed.installed.is_none()) {
            let detail = "Kept what a newer release put there; upgrade @agent-connector/core, and uninstall again.";
            self.outcome.changes.push(Change::warn(Code::LedgerNewer, Subject::default(), detail).at(path));
        }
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

fn has_claim(tasks: &[Task]) -> bool {
    tasks.iter().any(|task| matches!(task.kind, TaskKind::Claim(_) | TaskKind::UntrackedFile { .. }))
}
