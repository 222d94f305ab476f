//! Checks the stored servers, and the hosts' entries against them. It starts nothing.

use super::{file, owner, refresh, stored, subject};
use crate::code::Code;
use crate::connector::Server;
use crate::connector::template::{self, Part};
use crate::engine::CallContext;
use crate::env::Env;
use crate::error::Result;
use crate::ids::StoreItemKind;
use crate::report::{Change, ChangeKind, Check, Diagnosis, Status};
use crate::store::{self, Store, StoreChanges, StoreOptions};

/// What a sync would do says what is wrong.
pub fn doctor(context: &CallContext, options: &StoreOptions) -> Result<Diagnosis> {
    let mut dry = options.clone();
    (dry.write.dry_run, dry.write.force) = (true, false);
    let report = store::write(context, &dry, "store mcp doctor", &|store| Ok(examine(store)))?;
    Ok(Diagnosis::of(report.changes.into_iter().map(check).collect()))
}

fn examine(store: &Store) -> StoreChanges {
    let mut changes = StoreChanges::default();
    for name in store.with_owned(StoreItemKind::Mcp, stored(store)) {
        let mut hosts = store.hosts_of(&owner(&name)).unwrap_or_default();
        hosts.retain(|host| store.targets.is_none_or(|targets| targets.iter().any(|target| target.id == host.id)));
        refresh(store, &name, &hosts, &mut changes);
    }
    for (name, path) in stored(store) {
        let Ok(stored) = file::read(store, &path) else { continue };
        let mut findings = needs(&stored.server, store.env);
        if findings.is_empty() {
            findings.push((ChangeKind::Skip, Code::Ok, "is valid".into()));
        }
        for (action, code, finding) in findings {
            changes.note(Change::new(action, code, subject(&name), format!("{name} {finding}.")).at(&path));
        }
    }
    changes
}

/// Returns what the server needs of this machine, and does not find.
fn needs(server: &Server, env: &Env) -> Vec<(ChangeKind, Code, String)> {
    let unset = server.strings().flat_map(template::parse).filter_map(|part| match part {
        Part::Env { name, default: None } if env.var(name).is_none() => {
            Some((ChangeKind::Warn, Code::UnsetVariable, format!("needs the variable {name}, which is not set here")))
        }
        _ => None,
    });
    let is_literal = |command: &&String| template::parse(command).iter().all(|part| matches!(part, Part::Text(_)));
    let folder = server.cwd.as_ref().map_or(env.project.clone(), |cwd| env.project.join(cwd));
    let command =
        server.command.as_ref().filter(is_literal).filter(|it| which::which_in(it, env.var("PATH"), &folder).is_err());
    let missing = command.map(|command| {
        (ChangeKind::Error, Code::CommandMissing, format!("runs {command}, which is not on the PATH or cannot be run"))
    });
    missing.into_iter().chain(unset).collect()
}

fn check(change: Change) -> Check {
    let name = change.subject.name.clone().unwrap_or_default();
    let finding =
        |status, code, what: &str| (status, code, format!("The entry for {name} {what}; run `store mcp sync`."));
    let (status, code, detail) = match change.action {
        ChangeKind::Create => finding(Status::Fail, Code::Missing, "is missing"),
        ChangeKind::Update => finding(Status::Warn, Code::Outdated, "is not what the store says"),
        ChangeKind::Remove => finding(Status::Warn, Code::Orphaned, "has no server in the store any more"),
        ChangeKind::Skip => (Status::Pass, Code::Ok, change.detail),
        ChangeKind::Warn => (Status::Warn, change.code, change.detail),
        ChangeKind::Error => (Status::Fail, change.code, change.detail),
    };
    Check { connector_id: owner(&name).to_string(), status, code, subject: change.subject, path: change.path, detail }
}
