//! Checks the stored servers, and the hosts' entries against them. It starts nothing.

use super::{OWNERS, file, owner, refresh, stored, subject};
use crate::connector::Server;
use crate::connector::template::{self, Part};
use crate::env::Env;
use crate::error::Result;
use crate::ops::Session;
use crate::report::{Action, Change, Check, Diagnosis, Status};
use crate::store::{self, Store, Work};

/// What a sync would do says what is wrong.
pub fn doctor(session: &Session) -> Result<Diagnosis> {
    let session = Session { dry_run: true, force: false, ..session.clone() };
    let report = store::write(&session, "store mcp doctor", &|store| Ok(examine(store)))?;
    let checks: Vec<Check> = report.changes.into_iter().map(check).collect();
    Ok(Diagnosis { ok: checks.iter().all(|check| check.status != Status::Fail), checks })
}

fn examine(store: &Store) -> Work {
    let mut work = Work::default();
    for name in store.with_owned(OWNERS, stored(store)) {
        let mut hosts = store.hosts_of(&owner(&name)).unwrap_or_default();
        hosts.retain(|host| store.targets.is_none_or(|targets| targets.iter().any(|target| target.id == host.id)));
        refresh(store, &name, &hosts, &mut work);
    }
    for (name, path) in stored(store) {
        let Ok(stored) = file::read(&path) else { continue };
        let mut findings = needs(&stored.server, store.env);
        if findings.is_empty() {
            findings.push((Action::Skip, "ok", "is valid".into()));
        }
        for (action, code, finding) in findings {
            work.note(Change::new(action, code, subject(&name), format!("{name} {finding}.")).at(&path));
        }
    }
    work
}

/// What the server needs of this machine, and does not find.
fn needs(server: &Server, env: &Env) -> Vec<(Action, &'static str, String)> {
    let unset = server.strings().flat_map(template::parse).filter_map(|part| match part {
        Part::Env { name, default: None } if env.var(name).is_none() => {
            Some((Action::Warn, "unset-variable", format!("needs the variable {name}, which is not set here")))
        }
        _ => None,
    });
    let is_literal = |command: &&String| template::parse(command).iter().all(|part| matches!(part, Part::Text(_)));
    let folder = server.cwd.as_ref().map_or(env.project.clone(), |cwd| env.project.join(cwd));
    let command =
        server.command.as_ref().filter(is_literal).filter(|it| which::which_in(it, env.var("PATH"), &folder).is_err());
    let missing = command.map(|command| {
        (Action::Error, "command-missing", format!("runs {command}, which is not on the PATH or cannot be run"))
    });
    missing.into_iter().chain(unset).collect()
}

fn check(change: Change) -> Check {
    let name = change.subject.name.clone().unwrap_or_default();
    let finding =
        |status, code, what: &str| (status, code, format!("The entry for {name} {what}; run `store mcp sync`."));
    let (status, code, detail) = match change.action {
        Action::Create => finding(Status::Fail, "missing", "is missing"),
        Action::Update => finding(Status::Warn, "outdated", "is not what the store says"),
        Action::Remove => finding(Status::Warn, "orphaned", "has no server in the store any more"),
        Action::Skip => (Status::Pass, "ok", change.detail),
        Action::Warn => (Status::Warn, change.code, change.detail),
        Action::Error => (Status::Fail, change.code, change.detail),
    };
    Check { connector_id: owner(&name), status, code, subject: change.subject, path: change.path, detail }
}
