//! Uninstall: no claims. It needs only the connector's id.

use std::path::PathBuf;

use super::engine::{self, Goal};
use super::{Session, Survey};
use crate::connector::is_name;
use crate::error::{Error, Result};
use crate::host::{self, Host};
use crate::plan::Intent;
use crate::plan::ledger::Installed;
use crate::render;
use crate::report::{Action, Change, Report, Subject};

pub fn uninstall(id: &str, session: &Session) -> Result<Report> {
    check_id(id)?;
    let mut report = engine::run(session, "uninstall", Some(id), |survey| {
        Ok(Goal { intents: vec![intent(id, session, survey)], ..Goal::default() })
    })?;
    if report.changes.is_empty() {
        let detail = format!("{id} has nothing installed at {} scope.", session.env.scope.as_str());
        report.changes.push(Change::new(Action::Skip, "not-installed", Subject::default(), detail));
    }
    Ok(report)
}

pub(super) fn check_id(id: &str) -> Result<()> {
    let message = || format!("{id:?} is not a connector's id, which has only lower-case letters, digits and hyphens.");
    if is_name(id) { Ok(()) } else { Err(Error::call("invalid-option", message())) }
}

pub(super) fn intent(id: &str, session: &Session, survey: &Survey) -> Intent {
    let hosts = session.targets.clone().unwrap_or_else(|| host::all().collect());
    let leaving = session.targets.as_deref().map(host::ids_of);
    let last = survey.ledger.connectors.get(id);
    let installed = last
        .zip(leaving.as_ref())
        .map(|(last, leaving)| Installed { hosts: &last.hosts - leaving, ..last.clone() })
        .filter(|rest| !rest.hosts.is_empty());
    // The last recorded host takes with it what belongs to no host.
    let covers = leaving.filter(|_| installed.is_some() || last.is_none());
    Intent { owner: id.to_owned(), claims: Vec::new(), covers, installed, memory_files: memory_files(&hosts, survey) }
}

pub(super) fn memory_files(hosts: &[&'static Host], survey: &Survey) -> Vec<(PathBuf, String)> {
    let files = |host: &&Host| {
        let id = host.id.clone();
        render::memory_files(host, survey.env, &survey.disk).into_iter().map(move |path| (path, id.clone()))
    };
    hosts.iter().flat_map(files).collect()
}
