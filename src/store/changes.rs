//! This is what a store operation asks of the engine. Each thing in the store is an owner of its own:
//! `_store/skill/<name>`.

use std::path::Path;

use super::{Store, claims};
use crate::claim::{Claim, Desired, Rendered};
use crate::code::Code;
use crate::engine::PlanRequest;
use crate::error::{Diagnostic, Error, Result};
use crate::fs::links;
use crate::fs::view::Kind;
use crate::host::{self, Host};
use crate::ids::Owner;
use crate::plan::OwnerClaims;
use crate::report::{Change, ChangeKind, Subject};
use crate::state::ledger::Installed;

#[derive(Default)]
pub struct StoreChanges(PlanRequest);

impl From<StoreChanges> for PlanRequest {
    fn from(changes: StoreChanges) -> PlanRequest {
        changes.0
    }
}

impl StoreChanges {
    pub(super) fn handing_over(claims: Vec<Claim>) -> StoreChanges {
        let mut changes = StoreChanges::default();
        changes.hand_over(claims);
        changes
    }

    /// Adds claims that leave no record.
    pub(super) fn hand_over(&mut self, claims: Vec<Claim>) {
        self.own(&Owner::Store, claims);
    }

    /// Sets everything that `owner` wants. What else it has goes, and with no claims it is forgotten.
    pub(super) fn own(&mut self, owner: &Owner, claims: Vec<Claim>) {
        self.0.owners.push(OwnerClaims::new(owner.clone(), claims));
    }

    /// Sets what `owner` wants in these hosts. The others keep what they have.
    pub(super) fn link(&mut self, store: &Store, owner: &Owner, rendered: Rendered, hosts: &[&Host]) {
        let last = store.snapshot.ledger.connectors.get(owner).cloned().unwrap_or_default();
        let only_hosts = host::ids_of(hosts);
        let installed = Installed { hosts: &last.hosts | &only_hosts, link: store.link.unwrap_or(last.link), ..last };
        let (only_hosts, installed) = (Some(only_hosts), Some(installed));
        if !hosts.is_empty() {
            self.0.owners.push(OwnerClaims {
                only_hosts,
                installed,
                ..OwnerClaims::new(owner.clone(), rendered.claims)
            });
        }
        self.0.notes.extend(rendered.notes);
        self.0.next_steps.extend(rendered.next_steps);
    }

    /// A record with no host keeps a sync from linking the item.
    pub(super) fn remember_unlinked(&mut self, owner: &Owner) {
        self.0
            .owners
            .push(OwnerClaims { installed: Some(Installed::default()), ..OwnerClaims::new(owner.clone(), Vec::new()) });
    }

    /// Takes `owner` out of the caller's targets, or out of all hosts.
    pub(super) fn unlink(&mut self, store: &Store, owner: &Owner) {
        let last = store.snapshot.ledger.connectors.get(owner).cloned().unwrap_or_default();
        let only_hosts = store.targets.map(host::ids_of);
        let hosts = only_hosts.as_ref().map(|only_hosts| &last.hosts - only_hosts).unwrap_or_default();
        // A record with no host keeps a sync from linking it again. In a project, a sync would not.
        let installed = Some(Installed { hosts, ..last })
            .filter(|it| !it.hosts.is_empty() || !store.env.destination().is_in_project);
        self.0.owners.push(OwnerClaims { only_hosts, installed, ..OwnerClaims::new(owner.clone(), Vec::new()) });
    }

    /// Takes an item out of all hosts because its file is no longer in the store, if that is certain.
    pub(super) fn gone(&mut self, store: &Store, owner: &Owner, name: &str, path: &Path) {
        if let Err(problem) = links::follow(path, store.view) {
            let detail = format!("{name} stays as it is, since {}", problem.detail);
            self.note(Change::warn(problem.code, claims::named(name), detail).at(path));
        } else if store.has_linked(owner) {
            self.own(owner, Vec::new());
        } else {
            let detail = format!("Left {name}, which came from another store than this one; unlink it to take it out.");
            self.note(Change::new(ChangeKind::Skip, Code::Foreign, claims::named(name), detail));
        }
    }

    /// Takes `owner` out of all hosts, and its file or folder out of the store.
    pub(super) fn delete(
        &mut self,
        store: &Store,
        owner: &Owner,
        path: &Path,
        subject: Subject,
        noun: &str,
    ) -> Result<()> {
        if store.view.kind(path) == Kind::Absent && store.hosts_of(owner).is_none() {
            return Err(store.lacks(noun, subject.name.as_deref().unwrap_or_default()));
        }
        let is_generated = store.snapshot.ledger.slots_of(owner).any(|(ours, _)| ours == store.view.real_path(path));
        self.own(owner, Vec::new());
        if !is_generated {
            self.hand_over(vec![Claim::new(path, Desired::Deleted, subject)]);
        }
        Ok(())
    }

    pub(super) fn note(&mut self, change: Change) {
        self.0.notes.push(change);
    }

    pub(super) fn warn(&mut self, name: &str, warning: Diagnostic) {
        self.note(Change { path: warning.path, ..Change::warn(warning.code, claims::named(name), warning.detail) });
    }

    /// One file among many cannot be read, and the others go on.
    pub(super) fn skip(&mut self, name: &str, problem: Diagnostic) {
        self.warn(name, Diagnostic { code: Code::Unreadable, ..problem });
    }

    /// A file of the store's cannot be used. What it gave the hosts before stays.
    pub(super) fn fail(&mut self, name: &str, path: &Path, error: &Error) {
        self.note(Change::error(error.code(), claims::named(name), error.to_string()).at(path));
    }

    pub(super) fn failed(name: &str, path: &Path, error: &Error) -> StoreChanges {
        let mut changes = StoreChanges::default();
        changes.fail(name, path, error);
        changes
    }

    /// Says so if there was no host to work on.
    pub(super) fn or_no_host(mut self, hosts: &[&Host]) -> StoreChanges {
        if hosts.is_empty() && self.0.notes.is_empty() {
            let detail = "No host that takes this was found or named; name some with `targets` (--targets).";
            self.note(Change::warn(Code::NoHosts, Subject::default(), detail));
        }
        self
    }
}
