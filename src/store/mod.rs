//! The shared store, `~/.agents`, gathers what a person already has across hosts, and links it into the others.
//!
//! Nothing here writes. A function that reads takes a [`Store`] and goes through [`read`]; one that changes something
//! returns [`StoreChanges`], which [`write`] gives to the engine.

mod adopt;
pub mod call;
mod changes;
mod claims;
mod content;
mod discover;
mod handoffs;
mod hooks;
mod instructions;
mod link;
mod mcp;
mod memories;
mod permissions;
mod plans;
mod plugins;
mod projects;
mod records;
mod resource;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use self::changes::StoreChanges;
use crate::code::Code;
use crate::destination::Scope;
use crate::engine::{self, CallContext, Snapshot, WriteOptions};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::fs::paths;
use crate::fs::view::View;
use crate::host::{self, Host, PathRule, StoreRow};
use crate::ids::{Owner, StoreItemKind};
use crate::plan::OwnerClaims;
use crate::report::{ChangeKind, Report, Subject};
use crate::state::history::History;
use crate::state::ledger::Ledger;
use crate::state::secrets::Secrets;
use crate::surface::Surface;

pub struct Store<'a> {
    env: &'a Env,
    view: &'a dyn View,
    snapshot: &'a Snapshot<'a>,
    targets: Option<&'a [&'static Host]>,
    force: bool,
    /// This says whether to link skills instead of copying them, if the caller said.
    link: Option<bool>,
    secrets: &'a Secrets,
    detected: OnceCell<Vec<&'static Host>>,
    user_ledger: OnceCell<Ledger>,
    linked_here: OnceCell<BTreeSet<Owner>>,
    /// These are the servers that the user has put in the hosts' files, by name.
    own_servers: OnceCell<BTreeMap<String, Vec<mcp::Sighting>>>,
}

/// These are the options of the store's calls that write.
#[derive(Clone, Default)]
pub struct StoreOptions {
    pub write: WriteOptions,
    /// Links skills instead of copying them. `None` keeps the last choice.
    pub link: Option<bool>,
    /// Leaves what is on other surfaces as it is.
    pub surfaces: Option<Vec<Surface>>,
}

fn read<T>(context: &CallContext, look: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
    look(&Store::new(context, &StoreOptions::default(), &Snapshot::take(&context.env)?))
}

/// `operation` names the entry in history.
fn write(
    context: &CallContext,
    options: &StoreOptions,
    operation: &str,
    decide: &dyn Fn(&Store) -> Result<StoreChanges>,
) -> Result<Report> {
    let mut report = engine::run(context, &options.write, operation, None, |snapshot| {
        let store = Store::new(context, options, snapshot);
        let originals = ["skills", "agents", "hooks"].map(|folder| store.view.real_path(&store.path(folder))).into();
        let mut request = engine::PlanRequest { originals, ..decide(&store)?.into() };
        if let Some(surfaces) = &options.surfaces {
            let is_chosen = |claimed: &OwnerClaims| {
                let recorded = snapshot.ledger.slots_of(&claimed.owner).filter_map(|(_, record)| record.surface());
                claimed
                    .claims
                    .iter()
                    .filter_map(|claim| claim.subject.surface)
                    .chain(recorded)
                    .all(|it| surfaces.contains(&it))
            };
            request.owners.retain(is_chosen);
        }
        Ok(request)
    })?;
    // Our own bookkeeping has no subject, and is no news unless it fails.
    report.changes.retain(|change| {
        change.subject != Subject::default() || matches!(change.action, ChangeKind::Warn | ChangeKind::Error)
    });
    Ok(report)
}

impl<'a> Store<'a> {
    fn new(context: &'a CallContext, options: &'a StoreOptions, snapshot: &'a Snapshot<'a>) -> Store<'a> {
        let CallContext { env, targets, .. } = context;
        Store {
            env,
            view: &snapshot.disk,
            snapshot,
            targets: targets.as_deref(),
            force: options.write.force,
            link: options.link,
            secrets: &options.write.secrets,
            detected: OnceCell::new(),
            user_ledger: OnceCell::new(),
            linked_here: OnceCell::new(),
            own_servers: OnceCell::new(),
        }
    }

    /// `inside` is written with `/`.
    fn path(&self, inside: &str) -> PathBuf {
        paths::join(&self.env.home.join(".agents"), inside)
    }

    fn resolve(&self, host: &Host, rule: &PathRule) -> Option<PathBuf> {
        host.resolve(rule, self.env, self.view)
    }

    /// Returns the hosts whose rows have this place, each with its path.
    fn places(&self, place: impl Fn(&'static StoreRow) -> Option<&'static PathRule>) -> Vec<(&'static Host, PathBuf)> {
        host::all().filter_map(|host| Some((host, self.resolve(host, place(&host.store)?)?))).collect()
    }

    fn detected(&self) -> Vec<&'static Host> {
        self.detected.get_or_init(|| self.snapshot.detected_hosts()).clone()
    }

    /// Returns the caller's targets, or else `hosts`: sorted, and each once.
    fn named_or(&self, mut hosts: Vec<&'static Host>) -> Vec<&'static Host> {
        hosts.sort_by_key(|host| &host.id);
        hosts.dedup_by_key(|host| &host.id);
        self.targets.map_or(hosts, <[_]>::to_vec)
    }

    /// Returns the hosts that something was linked to, or `None` if it never was.
    fn hosts_of(&self, owner: &Owner) -> Option<Vec<&'static Host>> {
        Some(host::known(&self.snapshot.ledger.connectors.get(owner)?.hosts))
    }

    /// Returns the names of `stored` files, and of the items of this kind that were linked and may be gone since.
    fn with_owned(&self, kind: StoreItemKind, stored: Vec<(String, PathBuf)>) -> Vec<String> {
        let owned = self.snapshot.ledger.connectors.keys().filter_map(|owner| match owner {
            Owner::StoreItem(own, name) if *own == kind => Some(name.clone()),
            _ => None,
        });
        stored.into_iter().map(|(name, _)| name).chain(owned).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn ledger(&self, scope: Scope) -> Ledger {
        Ledger::load_or_empty(&self.env.at(scope), self.view)
    }

    /// Tells whether the file or link at `path` is one of ours.
    fn is_recorded(&self, path: &Path) -> bool {
        let folder = self.view.real_path(path.parent().unwrap_or(path));
        self.snapshot.ledger.files.contains(&folder.join(path.file_name().unwrap_or_default()))
    }

    /// Connectors install their skills into the store's folder too, for the hosts that read it.
    fn is_a_connectors(&self, file: &Path) -> bool {
        let ledger = match self.env.scope {
            Scope::User => &self.snapshot.ledger,
            _ => self.user_ledger.get_or_init(|| self.ledger(Scope::User)),
        };
        ledger.files.contains(&self.view.real_path(file))
    }

    /// Tells whether this machine linked the item here. In a project, it may have come from a teammate's store.
    fn has_linked(&self, owner: &Owner) -> bool {
        let from_history = || {
            let writes = History::of(self.env, &self.snapshot.state).last_writes();
            writes.into_values().map(|write| write.owner).collect()
        };
        !self.env.destination().is_committed || self.linked_here.get_or_init(from_history).contains(owner)
    }

    /// Tells whether a path in the project leads out of it. A clone's link could name any private file.
    fn leaves_project(&self, path: &Path) -> bool {
        let repository = path
            .ancestors()
            .skip(1)
            .take_while(|it| !self.env.home.starts_with(it))
            .find(|it| self.view.exists(&it.join(".git")) && !self.is_dotfiles(it));
        let project = Some(&*self.env.project)
            .filter(|it| path.starts_with(it) && !self.env.home.starts_with(it) && !self.is_dotfiles(it));
        project.or(repository).is_some_and(|root| !self.view.real_path(path).starts_with(self.view.real_path(root)))
    }

    /// A hidden folder of the home is the user's own, even if they keep it in Git.
    fn is_dotfiles(&self, folder: &Path) -> bool {
        folder.strip_prefix(&self.env.home).is_ok_and(|inside| inside.as_os_str().as_encoded_bytes().starts_with(b"."))
    }

    fn lacks(&self, noun: &str, name: &str) -> Error {
        Error::call(Code::NotFound, format!("The store {} has no {noun} \"{name}\".", self.path("").display()))
    }
}
