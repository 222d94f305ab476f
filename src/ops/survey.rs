//! A look at the machine and the ledger, before anything is decided.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Session;
use crate::apply::disk::Disk;
use crate::env::{Env, Scope};
use crate::error::{Error, Result};
use crate::host::{self, Detected, Host};
use crate::links::Follower;
use crate::paths::PathSet;
use crate::plan::confine::Fence;
use crate::plan::ledger::{Ledger, Location};
use crate::plan::merge;
use crate::plan::slot::{Medium, Slot};
use crate::report::Subject;
use crate::view::{Footprint, Refusal, View};

pub struct Survey<'a> {
    pub env: &'a Env,
    pub disk: Disk,
    /// The real path of the state folder.
    pub state: PathBuf,
    pub location: Location,
    pub ledger: Ledger,
    /// False once an attempt has shown that symbolic links cannot be made.
    pub can_link: bool,
}

/// One line of `status`.
#[derive(Debug, Serialize)]
pub struct Installation {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    pub scope: Scope,
    pub hosts: BTreeSet<String>,
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Error {
        Error::call(refusal.code, refusal.detail)
    }
}

impl<'a> Survey<'a> {
    pub fn take(env: &'a Env) -> Result<Survey<'a>, Refusal> {
        let mut survey = Survey::without_ledger(env);
        survey.ledger = Ledger::load(&survey.location, &survey.disk)?;
        merge::settle(&mut survey.ledger, env, &survey.disk);
        Ok(survey)
    }

    pub fn without_ledger(env: &'a Env) -> Survey<'a> {
        let disk = Disk::default();
        let (state, location) = (disk.real_path(&env.state_dir()), Location::of(env, &disk));
        Survey { env, disk, state, location, ledger: Ledger::default(), can_link: true }
    }

    /// Reads the owner's files, which a plan is about to ask for one by one.
    pub fn read_ahead(&self, owner: &str) {
        let (fence, mut links) = (Fence::new(self.env, &self.disk), Follower::new(&self.disk));
        for (path, _) in self.ledger.slots_of(owner).filter(|(_, record)| record.slot == Slot::File) {
            _ = fence.locate(path, Medium::File, &mut links).and_then(|real| self.disk.node(&real));
        }
    }

    pub fn status(&self, session: &Session) -> Result<Vec<Installation>> {
        self.ledger.check_intact(None, &self.location)?;
        let is_asked = |hosts: &BTreeSet<String>| {
            session.targets.as_ref().is_none_or(|targets| targets.iter().any(|host| hosts.contains(&host.id)))
        };
        let connectors =
            self.ledger.connectors.iter().filter(|(id, installed)| !id.starts_with('_') && is_asked(&installed.hosts));
        Ok(connectors
            .map(|(id, installed)| Installation {
                id: id.clone(),
                version: installed.version.clone(),
                scope: self.env.scope,
                hosts: installed.hosts.clone(),
            })
            .collect())
    }

    /// What only we made is no sign of a host, at either scope.
    pub fn detect(&self) -> Vec<Detected> {
        let mut created = self.ledger.created();
        if self.env.scope == Scope::Project {
            let location = Location::of(&self.env.at(Scope::User), &self.disk);
            created.add_all(Ledger::load(&location, &self.disk).unwrap_or_default().created().paths());
        }
        host::detect(self.env, &self.disk, &|marker| self.is_only_ours(&self.disk.real_path(marker), &created))
    }

    pub fn detected_hosts(&self) -> Vec<&'static Host> {
        self.detect().iter().filter_map(|detected| host::find(&detected.id)).collect()
    }

    /// What renderers need to know of the ledger, for a run that speaks only for the hosts that it `covers`.
    pub fn footprint(&self, owner: &str, covers: Option<&BTreeSet<String>>) -> Footprint {
        let settled = covers.into_iter().flat_map(|covers| {
            self.ledger.slots_of(owner).filter_map(move |(path, record)| {
                let Subject { mut hosts, surface, name } = record.subject(owner);
                hosts.retain(|host| !covers.contains(host));
                (!hosts.is_empty()).then(|| (path.to_owned(), Subject { hosts, surface, name }))
            })
        });
        Footprint { created: self.ledger.created(), settled: settled.collect() }
    }

    fn is_only_ours(&self, path: &Path, created: &PathSet) -> bool {
        created.contains(path)
            && (self.disk.link(path).is_some()
                || self.disk.list(path).iter().all(|name| self.is_only_ours(&path.join(name), created)))
    }
}
