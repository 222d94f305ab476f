//! Package managers run no uninstall script, so a connector's package is often gone before its files are.

use std::path::{Component, Path};

use super::uninstall::{self, UninstallOptions};
use crate::engine::{self, CallContext, Snapshot};
use crate::env::Env;
use crate::error::Result;
use crate::fs::files;
use crate::fs::package::{self, MODULES};
use crate::fs::view::{Kind, View};
use crate::handlers::cache;
use crate::report::Report;
use crate::state::ledger::Installed;

/// A workspace lies at most this many folders below the top.
const WORKSPACE_DEPTH: usize = 4;

/// Uninstalls the connectors whose package is gone.
pub fn prune(context: &CallContext, options: &UninstallOptions) -> Result<Report> {
    engine::run(context, &options.write, "prune", None, |snapshot| {
        let orphans = snapshot.ledger.connectors.iter().filter(|(_, installed)| is_orphan(installed, snapshot));
        let no_claims = |(id, _)| uninstall::no_claims(id, options.surfaces.as_deref(), context, snapshot);
        Ok(uninstall::request(orphans.map(no_claims).collect(), snapshot))
    })
}

/// Returns the module's path as the ledger records it. Returns `None` where its absence would prove nothing: it is in a
/// package runner's cache, or outside the project.
pub fn module_to_record(module: &Path, env: &Env) -> Option<String> {
    if cache::holding(module).is_some() {
        return None;
    }
    if !env.destination().is_committed {
        return module.to_str().map(str::to_owned);
    }
    let names = module.strip_prefix(&env.project).ok()?.components().filter(|it| matches!(it, Component::Normal(_)));
    let mut inside = Vec::from_iter(names.map(|name| name.as_os_str().to_string_lossy()));
    // pnpm's real path has versions in it, and differs from npm's. The link beside it is the same for both.
    let first = inside.iter().position(|name| name == MODULES);
    if let (Some(first), Some(last)) = (first, inside.iter().rposition(|name| name == MODULES))
        && inside.get(first + 1).is_some_and(|name| name.starts_with('.'))
    {
        inside.drain(first..last);
    }
    Some(inside.join("/"))
}

pub fn is_orphan(installed: &Installed, snapshot: &Snapshot) -> bool {
    installed.module.as_ref().is_some_and(|module| {
        !snapshot.disk.exists(&snapshot.env.root().join(module)) && !awaits_install(module, snapshot)
    })
}

/// After a clone or a pull, a package that the project declares is not gone, but only not installed yet.
fn awaits_install(module: &str, snapshot: &Snapshot) -> bool {
    if !snapshot.env.destination().is_committed {
        return false;
    }
    let Some((folder, rest)) = module.split_once("node_modules/") else { return false };
    let folder = snapshot.env.project.join(folder);
    let name = rest.split('/').take(if rest.starts_with('@') { 2 } else { 1 }).collect::<Vec<_>>().join("/");
    let declares = |folder: &Path| package::declares(&package::manifest(folder, &snapshot.disk), &name);
    let has_workspaces = !package::manifest(&folder, &snapshot.disk)["workspaces"].is_null()
        || snapshot.disk.exists(&folder.join("pnpm-workspace.yaml"));
    let mut is_declared = declares(&folder);
    // A workspace's dependency is installed at the top.
    files::walk(&snapshot.disk, &folder, if has_workspaces { WORKSPACE_DEPTH } else { 0 }, &mut |path, kind| {
        let is_source = kind == Kind::Folder && !path.ends_with(MODULES) && !path.ends_with(".git");
        is_declared |= is_source && declares(path);
        is_source && !is_declared
    });
    is_declared
}
