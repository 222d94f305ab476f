//! Finds what an install of a connector would still change or warn of, by a dry run.

use std::collections::HashSet;
use std::path::PathBuf;

use super::check;
use crate::code::{Code, CodeClass};
use crate::connector::Connector;
use crate::engine::{self, CallContext, Snapshot};
use crate::error::Result;
use crate::fs::files;
use crate::fs::paths::PathSet;
use crate::fs::view::{Kind, View};
use crate::handlers::{command, own_files};
use crate::ops::choices;
use crate::ops::install::{self, InstallOptions};
use crate::report::{Change, ChangeKind, Check, Status};
use crate::surface::Surface;

pub fn dry_run(context: &CallContext, connector: &Connector, options: &InstallOptions) -> Result<Vec<Change>> {
    choices::check(connector, options)?;
    let mut dry = options.clone();
    (dry.write.dry_run, dry.write.force) = (true, false);
    let request = |snapshot: &Snapshot| Ok(install::request(context, connector, &dry, snapshot));
    Ok(engine::run(context, &dry.write, "doctor", None, request)?.changes)
}

/// Tells whether the script, the manifests and the own files are as this connector would write them, with none added.
pub fn is_folder_current(connector: &Connector, changes: &[Change], Snapshot { env, disk, .. }: &Snapshot) -> bool {
    let unchanged = changes.iter().filter(|change| change.code == Code::Unchanged);
    let unchanged = PathSet::of(unchanged.filter_map(|change| change.path.as_ref()));
    let (folder, data) = (command::folder(env, connector.id()), own_files::data_folder(env, connector.id()));
    let mut is_ours = disk.real_path(&folder) == folder;
    files::walk(disk, &folder, usize::MAX, &mut |path, kind| {
        is_ours &= kind == Kind::Folder || unchanged.contains(path);
        is_ours && path != data
    });
    is_ours
}

/// Adds a check for each change of the dry run, and takes out the passed checks that those contradict.
pub fn add_checks(checks: &mut Vec<Check>, changes: Vec<Change>, connector: &Connector, snapshot: &Snapshot) {
    let pending = pending_work(changes, connector, snapshot, checks);
    let troubled: HashSet<_> = pending.iter().filter(|check| judges_its_slot(check)).filter_map(place).collect();
    checks.retain(|check| check.status != Status::Pass || place(check).is_none_or(|it| !troubled.contains(&it)));
    checks.extend(pending);
}

/// Returns what an install would do or complain of, apart from what the ledger has shown already.
fn pending_work(changes: Vec<Change>, connector: &Connector, snapshot: &Snapshot, known: &[Check]) -> Vec<Check> {
    let is_installed = snapshot.ledger.connectors.contains_key(&connector.owner());
    let as_check = |change: Change| {
        let (status, code, detail) = match change.action {
            ChangeKind::Skip => return None,
            _ if change.code == Code::Merged => return None,
            ChangeKind::Warn => (Status::Warn, change.code, change.detail),
            ChangeKind::Error => (Status::Fail, change.code, change.detail),
            _ if is_installed => (
                Status::Warn,
                Code::Outdated,
                format!("This is not as the connector now declares it; run upgrade. {}", change.detail),
            ),
            _ => (Status::Fail, Code::Missing, format!("This is not installed; run install. {}", change.detail)),
        };
        Some(Check { path: change.path, ..check(connector.id(), status, code, change.subject, detail) })
    };
    let troubled: HashSet<_> = known.iter().filter(|check| check.status != Status::Pass).filter_map(place).collect();
    let is_news = |new: &Check| !judges_its_slot(new) || place(new).is_none_or(|it| !troubled.contains(&it));
    let is_told = |new: &Check| {
        let is_same = |old: &Check| old.code == new.code && old.subject.name == new.subject.name;
        known.iter().any(|old| is_same(old) && (old.path.is_none() || old.detail == new.detail))
    };
    changes.into_iter().filter_map(as_check).filter(|new| is_news(new) && !is_told(new)).collect()
}

/// Tells whether a check is about the slot itself, and not about a limit of its host.
fn judges_its_slot(check: &Check) -> bool {
    check.code.class() != CodeClass::HostLimit
}

/// Returns the file and the item that a check is about.
fn place(check: &Check) -> Option<(PathBuf, Option<Surface>, Option<String>)> {
    Some((check.path.clone()?, check.subject.surface, check.subject.name.clone()))
}
