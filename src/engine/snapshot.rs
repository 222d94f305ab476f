//! A snapshot is a look at the machine and the ledger, before anything is decided.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::destination::Scope;
use crate::env::Env;
use crate::error::{Diagnostic, Result};
use crate::fs::disk::Disk;
use crate::fs::hash;
use crate::fs::paths::PathSet;
use crate::fs::view::{Node, View};
use crate::fs::without::Without;
use crate::host::{self, Detected, Host};
use crate::ids::{HostId, Owner};
use crate::plan::{merge, own_writes};
use crate::render::{CreatedPaths, PriorInstall};
use crate::report::Subject;
use crate::state::folder_ids::FolderIds;
use crate::state::history::History;
use crate::state::ledger::{Ledger, Location, ParsedLedger};

pub struct Snapshot<'a> {
    pub env: &'a Env,
    pub disk: Disk,
    /// This is the real path of the state folder.
    pub state: PathBuf,
    pub location: Location,
    pub ledger: Ledger,
    /// This is false once an attempt has shown that symbolic links cannot be made.
    pub can_link: bool,
    /// An attempt has shown that a skill cannot be linked at these paths.
    pub unlinkable: PathSet,
}

impl<'a> Snapshot<'a> {
    pub fn take(env: &'a Env) -> Result<Snapshot<'a>, Diagnostic> {
        Snapshot::take_reusing(None, env)
    }

    pub(super) fn take_reusing(parsed: Option<ParsedLedger>, env: &'a Env) -> Result<Snapshot<'a>, Diagnostic> {
        let mut snapshot = Snapshot::without_ledger(env);
        snapshot.ledger = match parsed {
            Some(parsed) => parsed.reload(&snapshot.location, &snapshot.disk)?,
            None => Ledger::load(&snapshot.location, &snapshot.disk)?,
        };
        merge::settle(&mut snapshot.ledger, env, &snapshot.disk);
        if env.destination().is_committed && snapshot.is_ledger_from_elsewhere() {
            let writes = History::of(env, &snapshot.state).last_writes();
            own_writes::add_from_history(&mut snapshot.ledger, writes, env, &snapshot.disk);
        }
        Ok(snapshot)
    }

    /// This is for a look at what is installed, before the lock is taken. Its ledger may lack the files.
    pub fn of_connectors(env: &'a Env) -> Result<Snapshot<'a>, Diagnostic> {
        let snapshot = Snapshot::without_ledger(env);
        match Ledger::load_connectors(&snapshot.location, &snapshot.disk)? {
            ledger if ledger.merge.is_some() => Snapshot::take(env),
            ledger => Ok(Snapshot { ledger, ..snapshot }),
        }
    }

    fn is_ledger_from_elsewhere(&self) -> bool {
        let Ok(Node::File(file)) = self.disk.node(&self.location.path) else { return false };
        FolderIds::load_ledger_hash(&FolderIds::path(&self.state, &self.location), &self.disk)
            != Some(hash::quick(&*file.bytes))
    }

    pub fn without_ledger(env: &'a Env) -> Snapshot<'a> {
        let disk = Disk::default();
        let (state, location) = (disk.real_path(&env.state_dir()), Location::of(env, &disk));
        Snapshot {
            env,
            disk,
            state,
            location,
            ledger: Ledger::default(),
            can_link: true,
            unlinkable: PathSet::default(),
        }
    }

    /// What is committed may not depend on one person's local files, so renderers do not see those.
    pub fn view_to_render(&self) -> Without<'_> {
        let local =
            self.env.destination().is_committed.then(|| Ledger::load_or_empty(&self.env.at(Scope::Local), &self.disk));
        let made = local
            .iter()
            .flat_map(|ledger| ledger.files.iter())
            .filter(|(path, file)| file.created && !self.ledger.files.contains(path));
        Without { view: &self.disk, hidden: PathSet::of(made.map(|(path, _)| path)) }
    }

    /// What only we made is no sign of a host, at either scope.
    pub fn detect(&self) -> Vec<Detected> {
        let mut created = self.ledger.created();
        // The home's markers count at every scope, and a project's only at its own.
        for scope in self
            .env
            .scope
            .others()
            .filter(|scope| self.env.destination().is_in_project || !scope.destination().is_in_project)
        {
            created.add_all(Ledger::load_or_empty(&self.env.at(scope), &self.disk).created().paths());
        }
        host::detect(self.env, &self.disk, &|marker| self.is_only_ours(&self.disk.real_path(marker), &created))
    }

    pub fn detected_hosts(&self) -> Vec<&'static Host> {
        self.detect().iter().filter_map(|detected| host::find(&detected.id)).collect()
    }

    /// Returns what renderers need to know of the ledger, for a run that is only about `only_hosts`.
    pub fn prior(&self, owner: &Owner, only_hosts: Option<&BTreeSet<HostId>>) -> PriorInstall<'_> {
        let kept = only_hosts.into_iter().flat_map(|only_hosts| {
            self.ledger.slots_of(owner).filter_map(move |(path, record)| {
                let Subject { mut hosts, surface, name } = record.subject(owner);
                hosts.retain(|host| !only_hosts.contains(host));
                (!hosts.is_empty()).then(|| (path.to_owned(), Subject { hosts, surface, name }))
            })
        });
        PriorInstall {
            created: Some(&self.ledger),
            other_hosts_items: kept.collect(),
            own_keys: self.ledger.keys_of(owner),
            unlinkable: self.unlinkable.clone(),
        }
    }

    fn is_only_ours(&self, path: &Path, created: &PathSet) -> bool {
        created.contains(path)
            && (self.disk.link(path).is_some()
                || self.disk.list(path).iter().all(|name| self.is_only_ours(&path.join(name), created)))
    }
}

impl CreatedPaths for Ledger {
    fn contains(&self, path: &Path) -> bool {
        self.files.get(path).is_some_and(|file| file.created) || self.folders.contains(path)
    }
}
