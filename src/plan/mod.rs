//! The three-way comparison of what we want, what we last wrote and what is there. It does no I/O.
//!
//! [`Planner`] gathers an owner's claims and records into tasks (`gather`), opens each file (`file`), has each slot
//! judged (`judge`, `undo`), and lays the result over the disk (`draft`).

pub mod confine;
mod diff;
pub mod draft;
pub mod entries;
pub mod fields;
mod file;
pub mod folder_ids;
mod gather;
mod handover;
pub mod judge;
mod keepsakes;
pub mod ledger;
pub mod merge;
mod moved;
pub mod open_file;
pub mod secrets;
pub mod slot;
mod task;
pub mod undo;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::confine::Fence;
use self::draft::Draft;
use self::folder_ids::FolderIds;
use self::gather::Agenda;
use self::keepsakes::Keepsakes;
use self::ledger::{Installed, Ledger};
use self::secrets::Secrets;
use self::slot::Medium;
use self::task::{Aim, Task};
use self::undo::Undo;
use crate::claim::{Claim, Want};
use crate::edit::meaning::Meanings;
use crate::env::Env;
use crate::parallel;
use crate::paths::PathSet;
use crate::report::{Action, Change, Subject, Surface};
use crate::view::{Node, Refusal, View};

/// All that one owner wants. What it has and does not claim here goes.
#[derive(Debug, Default)]
pub struct Intent {
    /// A connector's id. Other owners begin with `_`.
    pub owner: String,
    pub claims: Vec<Claim>,
    /// The hosts that this run speaks for; the others keep what they have. `None` is all of them.
    pub covers: Option<BTreeSet<String>>,
    /// What the ledger is to remember of the connector.
    pub installed: Option<Installed>,
    /// Files to search for blocks of the owner's that the ledger does not know, each with a host that reads it.
    pub memory_files: Vec<(PathBuf, String)>,
}

pub struct Policy<'a> {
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
    pub paths: BTreeMap<PathBuf, Refusal>,
    pub everything: Option<Refusal>,
}

pub struct Planner<'a> {
    env: &'a Env,
    /// The real path of the state folder.
    state: &'a Path,
    disk: &'a dyn View,
    policy: &'a Policy<'a>,
    fence: Fence,
    meanings: Arc<Meanings>,
    /// Paths that the ledger has stopped naming. Our folders above them may be empty now.
    vacated: PathSet,
    /// Files that now hold what was handed over.
    handed_over: PathSet,
    folder_ids: OnceCell<FolderIds>,
    /// The new paths of folders that the user has moved with our files in them.
    pub followed: PathSet,
    pub draft: Draft<'a>,
    pub ledger: Ledger,
    pub outcome: Outcome,
}

/// What the report and history are to say.
#[derive(Default)]
pub struct Outcome {
    pub changes: Vec<Change>,
    pub undo: Vec<Undo>,
    /// Owner → the hosts for which a file was refused.
    refused: BTreeMap<String, BTreeSet<String>>,
}

impl Outcome {
    fn refuse(&mut self, owner: &str, subject: &Subject, path: &Path, refusal: &Refusal) {
        self.refused.entry(owner.to_owned()).or_default().extend(subject.hosts.iter().cloned());
        self.changes.push(Change::new(Action::Error, refusal.code, subject.clone(), &refusal.detail).at(path));
    }
}

impl<'a> Planner<'a> {
    pub fn new(
        env: &'a Env,
        state: &'a Path,
        disk: &'a dyn View,
        ledger: Ledger,
        policy: &'a Policy<'a>,
    ) -> Planner<'a> {
        Planner {
            env,
            state,
            disk,
            policy,
            fence: Fence::new(env, disk),
            meanings: Arc::default(),
            vacated: PathSet::default(),
            handed_over: PathSet::default(),
            folder_ids: OnceCell::new(),
            followed: PathSet::default(),
            draft: Draft::new(disk),
            ledger,
            outcome: Outcome::default(),
        }
    }

    /// Each new file has to be parsed for its meaning, which a second thread does ahead of the plan.
    pub fn pursue(&mut self, intent: Intent) {
        let new_file = |claim: &Claim| match &claim.want {
            Want::File { bytes, .. } if !self.ledger.files.contains(&claim.path) => {
                Some((claim.path.clone(), bytes.clone()))
            }
            _ => None,
        };
        let new_files: Vec<_> = intent.claims.iter().filter_map(new_file).collect();
        if new_files.is_empty() {
            return self.plan_intent(intent);
        }
        let meanings = self.meanings.clone();
        let parse_ahead = move || new_files.iter().for_each(|(path, bytes)| drop(meanings.of_file(path, bytes)));
        parallel::join(|| self.plan_intent(intent), parse_ahead);
    }

    fn plan_intent(&mut self, mut intent: Intent) {
        self.follow_moved_files(&intent.owner);
        let mut others = std::mem::take(&mut intent.claims);
        let links = others.extract_if(.., |claim| claim.want.stops_at_link()).collect();

        // A link that goes must go first, or the files that take its place would be written through it.
        let mut agenda = Agenda::default();
        self.gather_claims(&intent, links, &mut agenda);
        self.gather_releases(&intent, |medium| medium == Medium::Link, &mut agenda);
        self.plan_files(&mut agenda, |_, tasks| !has_claim(tasks));

        self.gather_claims(&intent, others, &mut agenda);
        self.gather_releases(&intent, |medium| medium != Medium::Link, &mut agenda);
        self.gather_unrecorded_blocks(&intent, &mut agenda);
        self.plan_agenda(agenda, |tasks| !has_claim(tasks));
        self.warn_of_newer_slots(&intent);
        self.remember(intent.owner, intent.installed);
    }

    /// Takes back the changes of one history entry, and brings back the connectors' records as they were.
    pub fn revert(&mut self, undo: Vec<Undo>, connectors: BTreeMap<String, Option<Installed>>) {
        for owner in undo.iter().map(|undo| &undo.owner).collect::<BTreeSet<_>>() {
            self.follow_moved_files(owner);
        }
        let is_leaving = |undo: &Undo| undo.before.is_none() || undo.record_before.is_none();
        let (links, others): (Vec<Undo>, Vec<Undo>) =
            undo.into_iter().rev().partition(|undo| undo.slot.medium() == Medium::Link && is_leaving(undo));
        for batch in [links, others] {
            let mut agenda = Agenda::default();
            self.gather_undo(batch, &mut agenda);
            self.plan_agenda(agenda, |tasks| {
                tasks.iter().all(|task| matches!(&task.aim, Aim::Revert(undo) if is_leaving(undo)))
            });
        }
        for (owner, installed) in connectors {
            self.remember(owner, installed);
        }
    }

    /// Memory leaves first and arrives last, since it tells the model to use the rest.
    fn plan_agenda(&mut self, mut agenda: Agenda, is_leaving: impl Fn(&[Task]) -> bool) {
        let is_memory = |tasks: &[Task]| tasks.iter().all(|task| task.subject.surface == Some(Surface::Memory));
        self.plan_files(&mut agenda, |_, tasks| is_leaving(tasks) && is_memory(tasks));
        self.plan_files(&mut agenda, |_, tasks| is_leaving(tasks));
        self.remove_empty_folders(&agenda);
        self.plan_files(&mut agenda, |medium, tasks| medium != Medium::Link && !is_memory(tasks));
        self.plan_files(&mut agenda, |_, tasks| !is_memory(tasks));
        self.plan_files(&mut agenda, |_, _| true);
        self.remove_empty_folders(&agenda);
    }

    /// Plans the files that `is_due` accepts, and takes them off the agenda.
    fn plan_files(&mut self, agenda: &mut Agenda, is_due: impl Fn(Medium, &[Task]) -> bool) {
        let mut due: BTreeMap<_, _> =
            agenda.files.extract_if(.., |(_, medium), tasks| is_due(*medium, tasks)).collect();
        while let Some((file, tasks)) = due.pop_first() {
            // A lead goes right before what follows it, so that a new folder is filled in one stretch.
            for lead in tasks.iter().filter_map(|task| task.follows.as_ref()) {
                if let Some((lead, tasks)) = due.remove_entry(&(lead.into(), Medium::File)) {
                    self.plan_following(lead, tasks);
                }
            }
            self.plan_following(file, tasks);
        }
    }

    /// Leaves out the tasks whose lead is not ours.
    fn plan_following(&mut self, (path, medium): (OsString, Medium), mut tasks: Vec<Task>) {
        tasks.retain(|task| task.follows.as_ref().is_none_or(|lead| self.holds(&task.owner, lead)));
        if !tasks.is_empty() {
            self.plan_file(Path::new(&path), medium, tasks);
        }
    }

    fn holds(&self, owner: &str, path: &Path) -> bool {
        let recorded = self.ledger.files.get(path);
        recorded.is_some_and(|file| file.slots.iter().any(|slot| slot.owners.contains_key(owner)))
            || self.handed_over.contains(path)
    }

    /// An owner of `path`, or of anything below it.
    fn holder<'s>(&'s self, path: &'s Path) -> Option<&'s str> {
        self.ledger.first_within(path)?.slots.first()?.owners.keys().next().map(String::as_str)
    }

    /// Removes the folders that we made, are empty now, and are not about to be filled again.
    fn remove_empty_folders(&mut self, pending: &Agenda) {
        let above = self.vacated.paths().flat_map(|path| path.ancestors().skip(1));
        for folder in PathSet::of(above.filter(|folder| self.ledger.folders.contains(folder))).paths().rev() {
            if self.ledger.first_within(folder).is_some() || pending.has_files_in(folder) {
                continue;
            }
            self.ledger.folders.remove(folder);
            if self.fence.admit(folder).is_ok() && self.obstacle(folder, &Node::Folder).is_none() {
                self.draft.remove_if_empty(folder);
            }
        }
    }

    /// Only a release that knows a slot's kind can take it out.
    fn warn_of_newer_slots(&mut self, intent: &Intent) {
        for (path, _) in self.ledger.undecoded_slots(Some(&intent.owner)).filter(|_| intent.installed.is_none()) {
            let detail = "Kept what a newer release put there; upgrade @agent-connector/core, and uninstall again.";
            self.outcome.changes.push(Change::warn("ledger-newer", Subject::default(), detail).at(path));
        }
    }

    /// A host whose file was refused stays on record, so that the next run tries it again.
    fn remember(&mut self, owner: String, mut installed: Option<Installed>) {
        let last = self.ledger.connectors.remove(&owner);
        match (last, self.outcome.refused.get(&owner)) {
            (Some(last), Some(refused)) => {
                let retried: Vec<String> = last.hosts.intersection(refused).cloned().collect();
                installed.get_or_insert(Installed { hosts: BTreeSet::new(), ..last }).hosts.extend(retried);
            }
            // A first install of which nothing went through leaves no ledger behind.
            (None, Some(_)) if self.ledger.slots_of(&owner).next().is_none() => return,
            _ => {}
        }
        self.ledger.connectors.extend(installed.map(|installed| (owner, installed)));
    }

    fn keepsakes(&self) -> Keepsakes<'a> {
        Keepsakes { state: self.state, stamp: self.policy.stamp, root: self.env.root() }
    }
}

fn has_claim(tasks: &[Task]) -> bool {
    tasks.iter().any(|task| matches!(task.aim, Aim::Claim(_) | Aim::Handover { .. }))
}
