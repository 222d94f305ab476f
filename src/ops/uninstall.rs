//! An uninstall plans no claims. It needs only the connector's id.

use std::path::PathBuf;

use crate::code::Code;
use crate::engine::{self, CallContext, PlanRequest, Snapshot, WriteOptions};
use crate::error::{Error, Result};
use crate::host::{self, Host};
use crate::ids::{HostId, Name, Owner};
use crate::plan::OwnerClaims;
use crate::render;
use crate::report::{Change, ChangeKind, Report, Subject};
use crate::state::ledger::Installed;

/// Takes a connector out. Its id is enough, so this works after its package is gone.
pub fn uninstall(context: &CallContext, id: &str, options: &WriteOptions) -> Result<Report> {
    let id = &connector_owner(id)?;
    let mut report = engine::run(context, options, "uninstall", Some(id), |snapshot| {
        Ok(PlanRequest { owners: vec![no_claims(id, context, snapshot)], ..PlanRequest::default() })
    })?;
    if report.changes.is_empty() {
        let detail = format!("{id} has nothing installed at {} scope.", context.env.scope);
        report.changes.push(Change::new(ChangeKind::Skip, Code::NotInstalled, Subject::default(), detail));
    }
    Ok(report)
}

pub(super) fn connector_owner(id: &str) -> Result<Owner> {
    let message = || format!("{id:?} is not a connector's id, which has only lower-case letters, digits and hyphens.");
    Name::parse(id).map(Owner::Connector).ok_or_else(|| Error::call(Code::InvalidOption, message()))
}

pub(super) fn no_claims(id: &Owner, context: &CallContext, snapshot: &Snapshot) -> OwnerClaims {
    let hosts = context.targets.clone().unwrap_or_else(|| host::all().collect());
    let leaving = context.targets.as_deref().map(host::ids_of);
    let last = snapshot.ledger.connectors.get(id);
    let installed = last
        .zip(leaving.as_ref())
        .map(|(last, leaving)| Installed { hosts: &last.hosts - leaving, ..last.clone() })
        .filter(|rest| !rest.hosts.is_empty());
    // The last recorded host takes with it what belongs to no host.
    let only_hosts = leaving.filter(|_| installed.is_some() || last.is_none());
    OwnerClaims {
        owner: id.to_owned(),
        claims: Vec::new(),
        only_hosts,
        installed,
        memory_files: memory_files(&hosts, snapshot),
    }
}

pub(super) fn memory_files(hosts: &[&'static Host], snapshot: &Snapshot) -> Vec<(PathBuf, HostId)> {
    let files = |host: &&Host| {
        let id = host.id.clone();
        render::memory_files(host, snapshot.env, &snapshot.disk).into_iter().map(move |path| (path, id.clone()))
    };
    hosts.iter().flat_map(files).collect()
}
