//! Serves a connector's `postinstall` and `preuninstall` scripts.

mod place;

use serde::Serialize;
use ts_rs::TS;

use self::place::InstallPlace;
use super::install::{self, InstallOptions};
use super::uninstall::{self, UninstallOptions};
use crate::code::Code;
use crate::connector::Connector;
use crate::destination::Scope;
use crate::engine::{CallContext, ContextOptions, System};
use crate::error::Result;
use crate::fs::disk::Disk;
use crate::fs::view::View;
use crate::report::{Change, ChangeKind, Report, Subject};

#[derive(Debug, Serialize, TS)]
pub struct LifecycleResult {
    pub report: Report,
    /// The script was one for an uninstall.
    pub removing: bool,
}

/// `system.cwd` is the package's own folder: every package manager runs scripts there.
pub fn run(
    connector: &Connector,
    system: System,
    place_options: ContextOptions,
    options: &InstallOptions,
) -> Result<LifecycleResult> {
    let disk = Disk::default();
    let package = disk.real_path(&system.cwd);
    // This context is at user scope, since there is no project to check yet.
    let env = CallContext::new(system.clone(), ContextOptions { scope: Scope::User, ..place_options.clone() })?.env;
    let named_project = place_options.project_dir.is_some().then_some(env.project.as_path());

    let context = match place::find(&env, &disk, &package, named_project) {
        InstallPlace::Nowhere { code, why } => {
            return Ok(skipped(connector, place_options.scope, options.write.dry_run, code, &why));
        }
        InstallPlace::Project(cwd) => CallContext::new(System { cwd, ..system }, place_options)?,
        InstallPlace::Global => CallContext::new(system, ContextOptions { scope: Scope::User, ..place_options })?,
    };
    let removing = env.var("npm_lifecycle_event").is_some_and(|event| event.ends_with("uninstall"));
    let report = if removing {
        let InstallOptions { write, surfaces, .. } = options.clone();
        uninstall::uninstall(&context, connector.id(), &UninstallOptions { write, surfaces })?
    } else {
        install::install(&context, connector, &InstallOptions { unattended: true, ..options.clone() })?
    };
    Ok(LifecycleResult { report, removing })
}

fn skipped(connector: &Connector, scope: Scope, dry_run: bool, code: Code, why: &str) -> LifecycleResult {
    let change = Change::new(ChangeKind::Skip, code, Subject::default(), format!("Nothing was changed, since {why}."));
    let report = Report {
        ok: true,
        connector_id: Some(connector.id().to_string()),
        scope,
        project_dir: None,
        dry_run,
        changes: vec![change],
        next_steps: Vec::new(),
    };
    LifecycleResult { report, removing: false }
}
