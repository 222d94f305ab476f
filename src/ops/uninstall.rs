//! An uninstall plans no claims. It needs only the connector's id.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::{advice, local};
use crate::code::Code;
use crate::engine::{self, CallContext, PlanRequest, Snapshot, WriteOptions};
use crate::error::{Error, Result};
use crate::host::{self, Host};
use crate::ids::{HostId, Name, Owner};
use crate::plan::OwnerClaims;
use crate::render;
use crate::report::{Change, ChangeKind, Report, Subject};
use crate::state::ledger::{Installed, OrUnknown, SlotRecord};
use crate::state::sources::SourceRecord;
use crate::surface::Surface;

/// These are the options of [`uninstall`] and of [`prune`](crate::prune).
#[derive(Clone, Default)]
pub struct UninstallOptions {
    /// These say whether to write, and what may be removed.
    pub write: WriteOptions,
    /// Removes only these surfaces. Later installs leave them out too, unless only some hosts are named.
    pub surfaces: Option<Vec<Surface>>,
}

/// Takes a connector out. Its id is enough, so this works after its package is gone.
pub fn uninstall(context: &CallContext, id: &str, options: &UninstallOptions) -> Result<Report> {
    let id = &connector_owner(id)?;
    let mut report = engine::run(context, &options.write, "uninstall", Some(id), |snapshot| {
        let switches =
            id.connector().cloned().map(Owner::OffSwitches).filter(|it| snapshot.ledger.connectors.contains_key(it));
        let owners =
            [id].into_iter().chain(&switches).map(|id| no_claims(id, options.surfaces.as_deref(), context, snapshot));
        Ok(request(owners.collect(), snapshot))
    })?;
    if report.changes.is_empty() {
        let detail = format!("{id} has nothing installed at {} scope.", context.env.scope);
        report.changes.push(Change::new(ChangeKind::Skip, Code::NotInstalled, Subject::default(), detail));
    }
    Ok(report)
}

pub(super) fn request(owners: Vec<OwnerClaims>, snapshot: &Snapshot) -> PlanRequest {
    let leaving =
        owners.iter().filter(|it| it.installed.is_none() && snapshot.ledger.connectors.contains_key(&it.owner));
    let notes = leaving.clone().filter_map(|it| advice::kept_data(&it.owner, snapshot)).collect();
    // Trust ends here. The folder stays on record, in case of a revert.
    let without_trust = |claimed: &OwnerClaims| {
        let path = SourceRecord::path(&snapshot.state, &snapshot.location, &claimed.owner);
        let record = SourceRecord::load(&path, &snapshot.disk);
        record.trust.is_some().then(|| (path, SourceRecord { trust: None, ..record }.to_bytes()))
    };
    let private_records = leaving.filter_map(without_trust).collect();
    PlanRequest { owners, notes, private_records, ..PlanRequest::default() }
}

pub(super) fn connector_owner(id: &str) -> Result<Owner> {
    let message = || format!("{id:?} is not a connector's id, which has only lower-case letters, digits and hyphens.");
    Name::parse(id).map(Owner::Connector).ok_or_else(|| Error::call(Code::InvalidOption, message()))
}

/// Returns the claims that take an owner out of the call's hosts, or only out of these surfaces there.
pub(super) fn no_claims(
    id: &Owner,
    surfaces: Option<&[Surface]>,
    context: &CallContext,
    snapshot: &Snapshot,
) -> OwnerClaims {
    let hosts = context.targets.clone().unwrap_or_else(|| host::all().collect());
    let leaving = context.targets.as_deref().map(host::ids_of);
    let last = snapshot.ledger.connectors.get(id);
    let mut everything =
        OwnerClaims { memory_files: memory_files(&hosts, snapshot), ..OwnerClaims::new(id.clone(), Vec::new()) };
    local::leave_tracked_files(&mut everything, &context.tracked_files(), snapshot);
    let stays = |record: &SlotRecord| {
        record.surface.is_some() && surfaces.is_some_and(|it| record.surface().is_none_or(|own| !it.contains(&own)))
    };
    if let Some(surfaces) = surfaces
        && (last.is_none() || snapshot.ledger.slots_of(id).any(|(_, record)| stays(record)))
    {
        let installed = last.map(|last| without_surfaces(last, surfaces, leaving.as_ref()));
        return OwnerClaims { only_hosts: leaving, only_surfaces: Some(surfaces.into()), installed, ..everything };
    }
    let installed = last
        .zip(leaving.as_ref())
        .map(|(last, leaving)| Installed { hosts: &last.hosts - leaving, ..last.clone() })
        .filter(|rest| !rest.hosts.is_empty());
    // The last recorded host takes with it what belongs to no host.
    let only_hosts = leaving.filter(|_| installed.is_some() || last.is_none());
    OwnerClaims { only_hosts, installed, ..everything }
}

/// The ledger remembers one choice of surfaces for all hosts, so that changes only if all of them are `leaving`.
fn without_surfaces(last: &Installed, surfaces: &[Surface], leaving: Option<&BTreeSet<HostId>>) -> Installed {
    if leaving.is_some_and(|leaving| !leaving.is_superset(&last.hosts)) {
        return last.clone();
    }
    let mut chosen = last.surfaces.clone().unwrap_or_else(|| Surface::all().map(OrUnknown::Known).collect());
    chosen.retain(|surface| surface.known().is_none_or(|known| !surfaces.contains(&known)));
    Installed { surfaces: Some(chosen), ..last.clone() }
}

/// Returns the hosts' instruction files, which may hold blocks that no ledger knows.
pub(super) fn memory_files(hosts: &[&'static Host], snapshot: &Snapshot) -> Vec<(PathBuf, HostId)> {
    let files = |host: &&Host| {
        let id = host.id.clone();
        render::memory_files(host, snapshot.env, &snapshot.disk).into_iter().map(move |path| (path, id.clone()))
    };
    // In a project's files, a block that no local ledger knows is the team's.
    hosts.iter().filter(|_| !snapshot.env.destination().is_excluded()).flat_map(files).collect()
}
