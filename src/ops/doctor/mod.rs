//! Doctor: the ledger held against the disk, and a plan held against the connector. It writes nothing.

mod budget;
mod gates;
mod probe;
mod saved;
mod slots;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use super::engine;
use super::{Session, Survey, install, orphans, uninstall};
use crate::apply::journal;
use crate::connector::Connector;
use crate::error::Result;
use crate::report::{Action, Change, Check, Diagnosis, Status, Subject, Surface};
use crate::runtime::doctor::Examination;

/// Whom to examine. Only a connector itself can show that what is installed is out of date.
#[derive(Clone, Copy)]
pub enum Patient<'a> {
    Everyone,
    Id(&'a str),
    Connector(&'a Connector),
}

pub fn doctor(patient: Patient, probe: bool, session: &Session) -> Result<Diagnosis> {
    let id = match patient {
        Patient::Everyone => None,
        Patient::Id(id) => Some(uninstall::check_id(id).map(|()| id)?),
        Patient::Connector(connector) => Some(connector.id.as_str()),
    };
    let general =
        |status, code, detail: String| check(id.unwrap_or_default(), status, code, Subject::default(), detail);
    let intact = |survey: &Survey| survey.ledger.check_intact(id, &survey.location);
    let survey = match Survey::take(&session.env).and_then(|survey| intact(&survey).map(|()| survey)) {
        Ok(survey) => survey,
        Err(refusal) => return Ok(diagnosis(vec![general(Status::Fail, refusal.code, refusal.detail)])),
    };

    let mut checks = Vec::new();
    if survey.ledger.merge.as_ref().is_some_and(|merge| merge.had_markers) {
        let detail =
            format!("{} has merge-conflict markers; run install, which resolves them.", survey.location.path.display());
        checks.push(general(Status::Fail, "ledger-conflict", detail));
    }
    if journal::is_pending(&survey.state) {
        let detail = "Another run is under way or was stopped; the next install or uninstall finishes its work.";
        checks.push(general(Status::Warn, "interrupted", detail.into()));
    }
    let ids: Vec<&str> = match id {
        Some(id) => vec![id],
        None => survey.ledger.connectors.keys().map(String::as_str).filter(|id| !id.starts_with('_')).collect(),
    };
    for id in &ids {
        checks.extend(examine(id, &survey));
    }
    if let Patient::Connector(connector) = patient {
        let pending = pending_work(connector, session, &survey, &checks)?;
        let troubled: HashSet<_> = pending.iter().filter(|check| judges_its_slot(check)).filter_map(place).collect();
        checks.retain(|check| check.status != Status::Pass || place(check).is_none_or(|it| !troubled.contains(&it)));
        checks.extend(pending);
    }
    for id in ids {
        checks.extend(gates::check_all(id, &survey));
        let mut overruns = budget::check_all(id, &survey);
        overruns.retain(|new| !checks.iter().any(|old| old.code == new.code && old.path == new.path));
        checks.extend(overruns);
        let connector = if let Patient::Connector(connector) = patient { Some(connector) } else { None };
        checks.extend(Examination { connector_id: id, connector, probe, env: survey.env, view: &survey.disk }.checks());
        if probe {
            checks.extend(probe::check_all(id, connector, session.targets.as_deref(), &survey)?);
        }
    }
    if let Some(targets) = &session.targets {
        let asked: BTreeSet<&String> = targets.iter().map(|host| &host.id).collect();
        checks.retain(|check| {
            check.subject.hosts.is_empty() || check.subject.hosts.iter().any(|host| asked.contains(host))
        });
    }
    Ok(diagnosis(checks))
}

fn examine(id: &str, survey: &Survey) -> Vec<Check> {
    let mut checks = slots::check_all(id, survey);
    match survey.ledger.connectors.get(id) {
        Some(installed) if orphans::is_orphan(installed, survey) => {
            let subject = Subject { hosts: installed.hosts.iter().cloned().collect(), ..Subject::default() };
            let module = installed.module.as_deref().unwrap_or_default();
            let detail = format!(
                "The package of {id} is gone ({module}); install it again, or run prune to remove what it left."
            );
            checks.push(check(id, Status::Warn, "orphaned", subject, detail));
        }
        Some(_) => {}
        None => {
            let detail = format!("{id} is not installed at {} scope; run install.", survey.env.scope.as_str());
            checks.push(check(id, Status::Fail, "not-installed", Subject::default(), detail));
        }
    }
    checks
}

/// What an install would do or complain of, apart from what the ledger has shown already.
fn pending_work(connector: &Connector, session: &Session, survey: &Survey, known: &[Check]) -> Result<Vec<Check>> {
    let dry = Session { dry_run: true, force: false, ..session.clone() };
    let report = engine::run(&dry, "doctor", None, |survey| Ok(install::goal(connector, &dry, survey)))?;
    let is_installed = survey.ledger.connectors.contains_key(&connector.id);
    let as_check = |change: Change| {
        let (status, code, detail) = match change.action {
            Action::Skip => return None,
            _ if change.code == "merged" => return None,
            Action::Warn => (Status::Warn, change.code, change.detail),
            Action::Error => (Status::Fail, change.code, change.detail),
            _ if is_installed => (
                Status::Warn,
                "outdated",
                format!("This is not as the connector now declares it; run upgrade. {}", change.detail),
            ),
            _ => (Status::Fail, "missing", format!("This is not installed; run install. {}", change.detail)),
        };
        Some(Check { path: change.path, ..check(&connector.id, status, code, change.subject, detail) })
    };
    let troubled: HashSet<_> = known.iter().filter(|check| check.status != Status::Pass).filter_map(place).collect();
    let is_news = |new: &Check| !judges_its_slot(new) || place(new).is_none_or(|it| !troubled.contains(&it));
    Ok(report.changes.into_iter().filter_map(as_check).filter(is_news).collect())
}

/// The others tell of a host's ways.
fn judges_its_slot(check: &Check) -> bool {
    !matches!(check.code, "lossy" | "overlap" | "unsupported")
}

fn place(check: &Check) -> Option<(PathBuf, Option<Surface>, Option<String>)> {
    Some((check.path.clone()?, check.subject.surface, check.subject.name.clone()))
}

fn check(id: &str, status: Status, code: &'static str, subject: Subject, detail: String) -> Check {
    Check { connector_id: id.to_owned(), status, code, subject, path: None, detail }
}

fn diagnosis(checks: Vec<Check>) -> Diagnosis {
    Diagnosis { ok: checks.iter().all(|check| check.status != Status::Fail), checks }
}
