//! What a store operation asks of the engine. Each thing in the store is an owner of its own: `_store/skill/<name>`.

use std::path::Path;

use super::{Store, Warning, files};
use crate::claim::{Claim, Rendered, Want};
use crate::env::Scope;
use crate::error::{Error, Result};
use crate::host::{self, Host};
use crate::ops::engine::Goal;
use crate::plan::Intent;
use crate::plan::ledger::Installed;
use crate::report::{Action, Change, Subject};

#[derive(Default)]
pub struct Work(Goal);

impl From<Work> for Goal {
    fn from(work: Work) -> Goal {
        work.0
    }
}

impl Work {
    pub(super) fn handing_over(claims: Vec<Claim>) -> Work {
        let mut work = Work::default();
        work.hand_over(claims);
        work
    }

    /// For claims that leave no record.
    pub(super) fn hand_over(&mut self, claims: Vec<Claim>) {
        self.own("_store", claims);
    }

    /// Everything that `owner` wants. What else it has goes, and with no claims it is forgotten.
    pub(super) fn own(&mut self, owner: &str, claims: Vec<Claim>) {
        self.0.intents.push(Intent { owner: owner.to_owned(), claims, ..Intent::default() });
    }

    /// What `owner` wants in these hosts. The others keep what they have.
    pub(super) fn spread(&mut self, store: &Store, owner: &str, rendered: Rendered, hosts: &[&Host]) {
        let last = store.survey.ledger.connectors.get(owner).cloned().unwrap_or_default();
        let covers = host::ids_of(hosts);
        let installed = Installed { hosts: &last.hosts | &covers, link: store.link.unwrap_or(last.link), ..last };
        let (covers, installed) = (Some(covers), Some(installed));
        if !hosts.is_empty() {
            self.0.intents.push(Intent {
                owner: owner.to_owned(),
                claims: rendered.claims,
                covers,
                installed,
                ..Intent::default()
            });
        }
        self.0.notes.extend(rendered.notes);
        self.0.next_steps.extend(rendered.next_steps);
    }

    /// Takes `owner` out of the caller's targets, or out of all hosts.
    pub(super) fn withdraw(&mut self, store: &Store, owner: &str) {
        let last = store.survey.ledger.connectors.get(owner).cloned().unwrap_or_default();
        let covers = store.targets.map(host::ids_of);
        let hosts = covers.as_ref().map(|covers| &last.hosts - covers).unwrap_or_default();
        // A record with no host keeps a sync from linking it again. In a project, a sync would not.
        let installed =
            Some(Installed { hosts, ..last }).filter(|it| !it.hosts.is_empty() || store.env.scope == Scope::User);
        self.0.intents.push(Intent { owner: owner.to_owned(), covers, installed, ..Intent::default() });
    }

    /// Takes `owner` out of all hosts, and its file or folder out of the store.
    pub(super) fn delete(
        &mut self,
        store: &Store,
        owner: &str,
        path: &Path,
        subject: Subject,
        noun: &str,
    ) -> Result<()> {
        if path.symlink_metadata().is_err() && store.hosts_of(owner).is_none() {
            return Err(store.lacks(noun, subject.name.as_deref().unwrap_or_default()));
        }
        let is_generated = store.survey.ledger.slots_of(owner).any(|(ours, _)| ours == store.view.real_path(path));
        self.own(owner, Vec::new());
        if !is_generated {
            self.hand_over(vec![Claim::new(path, Want::Discard, subject)]);
        }
        Ok(())
    }

    pub(super) fn note(&mut self, change: Change) {
        self.0.notes.push(change);
    }

    pub(super) fn warn(&mut self, name: &str, warning: Warning) {
        self.note(Change::warn(warning.code, files::named(name), warning.detail).at(warning.path));
    }

    /// A file of the store's cannot be used. What it gave the hosts before stays.
    pub(super) fn fail(&mut self, name: &str, path: &Path, error: &Error) {
        self.note(Change::new(Action::Error, error.code(), files::named(name), error.to_string()).at(path));
    }

    pub(super) fn failed(name: &str, path: &Path, error: &Error) -> Work {
        let mut work = Work::default();
        work.fail(name, path, error);
        work
    }

    /// Says so if there was no host to work on.
    pub(super) fn or_no_host(mut self, hosts: &[&Host]) -> Work {
        if hosts.is_empty() && self.0.notes.is_empty() {
            let detail = "No host that takes this was found or named; name some with `targets` (--targets).";
            self.note(Change::warn("no-hosts", Subject::default(), detail));
        }
        self
    }
}
