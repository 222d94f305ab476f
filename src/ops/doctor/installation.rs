//! Checks what the ledger says of a connector as a whole: that it is installed, has its package, and lacks no part.

use std::collections::BTreeMap;

use super::check;
use crate::code::Code;
use crate::engine::Snapshot;
use crate::host;
use crate::ids::{HostId, Owner};
use crate::ops::{advice, prune};
use crate::report::{Check, Status, Subject};
use crate::state::ledger::Installed;
use crate::surface::Surface;

pub fn check_all(id: &Owner, snapshot: &Snapshot) -> Vec<Check> {
    let Some(installed) = snapshot.ledger.connectors.get(id) else {
        return Vec::from_iter(not_installed(id, snapshot));
    };
    if prune::is_orphan(installed, snapshot) {
        return vec![orphaned(id, installed)];
    }
    let mut checks = servers_left_out(id, installed);
    if installed.source.as_ref().is_some_and(|origin| origin.held_back) {
        let detail = format!("Parts of {id} are held back; `update {id} --locked` shows them, and takes --trust.");
        checks.push(check(id, Status::Warn, Code::NeedsTrust, Subject::default(), detail));
    }
    for note in advice::installed_plugins(&id.to_string(), &host::known(&installed.hosts), snapshot) {
        checks.push(Check { path: note.path, ..check(id, Status::Warn, note.code, note.subject, note.detail) });
    }
    checks
}

/// Returns `None` if the connector is the project's, and this user has turned some of its items off.
fn not_installed(id: &Owner, snapshot: &Snapshot) -> Option<Check> {
    let has_switches =
        id.connector().is_some_and(|id| snapshot.ledger.connectors.contains_key(&Owner::OffSwitches(id.clone())));
    let detail = format!("{id} is not installed at {} scope; run install.", snapshot.env.scope);
    (!has_switches).then(|| check(id, Status::Fail, Code::NotInstalled, Subject::default(), detail))
}

fn orphaned(id: &Owner, installed: &Installed) -> Check {
    let subject = Subject { hosts: installed.hosts.iter().cloned().collect(), ..Subject::default() };
    let module = installed.module.as_deref().unwrap_or_default();
    let detail =
        format!("The package of {id} is gone ({module}); install it again, or run prune to remove what it left.");
    check(id, Status::Warn, Code::Orphaned, subject, detail)
}

fn servers_left_out(id: &Owner, installed: &Installed) -> Vec<Check> {
    let mut hosts_by_cause: BTreeMap<_, Vec<&HostId>> = BTreeMap::new();
    for (name, causes) in &installed.left_out {
        for (host, code) in causes {
            hosts_by_cause.entry((name, code.known().unwrap_or(Code::SecretMissing))).or_default().push(host);
        }
    }
    let as_check = |((name, code), hosts): ((&String, Code), _)| {
        let detail =
            format!("The server \"{name}\" was left out over a secret; run install, which says what it needs.");
        check(id, Status::Warn, code, Subject::new(hosts, Surface::Mcp, Some(name)), detail)
    };
    hosts_by_cause.into_iter().map(as_check).collect()
}
