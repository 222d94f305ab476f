//! Doctor compares the ledger with the disk, and a plan with the connector. It writes nothing.

mod budget;
mod gates;
mod handlers;
mod installation;
mod pending;
mod probe;
mod slots;
mod trial;

use self::handlers::HandlerCheck;
use super::install::InstallOptions;
use super::uninstall;
use crate::code::Code;
use crate::connector::Connector;
use crate::engine::{CallContext, Snapshot};
use crate::error::Result;
use crate::host;
use crate::ids::Owner;
use crate::report::{Check, Diagnosis, Status, Subject};
use crate::state::journal;
use crate::surface::Surface;

/// A target is what doctor examines.
#[derive(Clone, Copy)]
pub enum DoctorTarget<'a> {
    /// It examines every connector at the scope.
    All,
    /// It examines the connector with this id.
    Id(&'a str),
    /// It examines this connector, and also finds what is installed but out of date.
    Connector(&'a Connector),
}

/// These are the options of [`doctor`].
#[derive(Clone, Default)]
pub struct DoctorOptions {
    /// Also starts the stdio servers and the saved commands.
    pub probe: bool,
    /// A connector is held against what an install with these options would write.
    pub install: InstallOptions,
}

/// Compares what is on disk with what was installed. It writes nothing.
pub fn doctor(context: &CallContext, target: DoctorTarget, options: &DoctorOptions) -> Result<Diagnosis> {
    let probe = options.probe;
    let (id, connector) = match target {
        DoctorTarget::All => (None, None),
        DoctorTarget::Id(id) => (Some(uninstall::connector_owner(id)?), None),
        DoctorTarget::Connector(connector) => (Some(connector.owner()), Some(connector)),
    };
    let id = id.as_ref();
    let intact = |snapshot: &Snapshot| snapshot.ledger.check_intact(id, &snapshot.location);
    let snapshot = &match Snapshot::take(&context.env).and_then(|snapshot| intact(&snapshot).map(|()| snapshot)) {
        Ok(snapshot) => snapshot,
        Err(problem) => return Ok(Diagnosis::of(vec![general_check(id, Status::Fail, problem.code, problem.detail)])),
    };

    let mut checks = check_state(id, snapshot);
    let ids: Vec<&Owner> = match id {
        Some(id) => vec![id],
        None => snapshot.ledger.connectors.keys().filter(|id| id.connector().is_some()).collect(),
    };
    for id in &ids {
        checks.extend(slots::check_all(id, snapshot));
        checks.extend(installation::check_all(id, snapshot));
    }
    let mut is_folder_current = false;
    if let Some(connector) = connector {
        let changes = pending::dry_run(context, connector, &options.install)?;
        is_folder_current = probe && pending::is_folder_current(connector, &changes, snapshot);
        pending::add_checks(&mut checks, changes, connector, snapshot);
    }
    for id in ids {
        checks.extend(gates::check_all(id, &context.cwd, snapshot));
        let mut overruns = budget::check_all(id, snapshot);
        overruns.retain(|new| !checks.iter().any(|old| old.code == new.code && old.path == new.path));
        checks.extend(overruns);
        checks.extend(HandlerCheck { id, connector, probe, is_folder_current, snapshot }.checks());
        if probe {
            checks.extend(probe::check_all(id, connector, context.targets.as_deref(), is_folder_current, snapshot)?);
        }
    }
    narrow(&mut checks, context, options.install.surfaces.as_deref());
    Ok(Diagnosis::of(checks))
}

/// Finds what a merge or an interrupted run has left behind.
fn check_state(id: Option<&Owner>, snapshot: &Snapshot) -> Vec<Check> {
    let mut checks = Vec::new();
    if snapshot.ledger.merge.as_ref().is_some_and(|merge| merge.had_markers) {
        let ledger = snapshot.location.path.display();
        let detail = format!("{ledger} has merge-conflict markers; run install, which resolves them.");
        checks.push(general_check(id, Status::Fail, Code::LedgerConflict, detail));
    }
    if journal::is_pending(&snapshot.state, &snapshot.location, &snapshot.disk) {
        let detail = "Another run is under way or was stopped; the next install or uninstall finishes its work.";
        checks.push(general_check(id, Status::Warn, Code::Interrupted, detail.into()));
    }
    checks
}

/// Leaves out the checks that are only about other hosts or surfaces than the call names.
fn narrow(checks: &mut Vec<Check>, context: &CallContext, surfaces: Option<&[Surface]>) {
    if let Some(targets) = context.targets.as_deref().map(host::ids_of) {
        checks.retain(|Check { subject, .. }| {
            subject.hosts.is_empty() || subject.hosts.iter().any(|host| targets.contains(host))
        });
    }
    if let Some(surfaces) = surfaces {
        checks.retain(|check| check.subject.surface.is_none_or(|own| surfaces.contains(&own)));
    }
}

/// Returns a check that is about no host and no item.
fn general_check(id: Option<&Owner>, status: Status, code: Code, detail: String) -> Check {
    check(id.map(Owner::to_string).unwrap_or_default(), status, code, Subject::default(), detail)
}

fn check(id: impl ToString, status: Status, code: Code, subject: Subject, detail: String) -> Check {
    Check { connector_id: id.to_string(), status, code, subject, path: None, detail }
}
