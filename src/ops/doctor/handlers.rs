//! Checks whether a connector's saved commands would work: all that they name exists, and with `probe` they answer.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use agent_connector_launcher::manifest::{self, Handler, Manifest};
use agent_connector_launcher::node;

use super::check;
use super::trial::{self, Trial};
use crate::code::Code;
use crate::connector::Connector;
use crate::destination::HandlerStart;
use crate::engine::Snapshot;
use crate::fs::view::{Node, View};
use crate::handlers::location::CORE;
use crate::handlers::manifests::{self, Manifests};
use crate::handlers::{SCRIPT_TEXT, command, resolve};
use crate::ids::Owner;
use crate::report::{Check, Status, Subject};

type Finding = (Status, Code, String);

pub struct HandlerCheck<'a> {
    pub id: &'a Owner,
    /// This is the definition, if the caller has it.
    pub connector: Option<&'a Connector>,
    pub probe: bool,
    /// The connector's folder holds just what the definition would put there.
    pub is_folder_current: bool,
    pub snapshot: &'a Snapshot<'a>,
}

impl HandlerCheck<'_> {
    /// Hosts with the same finding share a check.
    pub fn checks(&self) -> Vec<Check> {
        let (Snapshot { env, disk, .. }, id) = (self.snapshot, &self.id.to_string());
        let others = env.scope.others().map(|scope| env.at(scope)).filter(|it| it.records_dir() != env.records_dir());
        let elsewhere = Vec::from_iter(others.map(|other| Manifests::read(id, &other, disk)));
        let own = Manifests::read(id, env, disk);
        let mut checks: Vec<Check> = Vec::new();
        for trial in trial::all(self.id, &own, self.snapshot) {
            let findings = [self.finding(&trial, &own)].into_iter().chain(overlap(&trial, &elsewhere));
            for (status, code, detail) in findings {
                let subject = Subject::new([&trial.host.id], trial.surface, None);
                match checks.iter_mut().find(|it| it.subject.surface == subject.surface && it.detail == detail) {
                    Some(same) => same.subject.add_hosts(subject.hosts),
                    None => checks.push(check(self.id, status, code, subject, detail)),
                }
            }
        }
        checks
    }

    fn finding(&self, trial: &Trial, all: &Manifests) -> Finding {
        let module = match self.reachable(trial, all.of_host(trial.host)) {
            Ok(module) => module,
            Err(cause) => {
                return (Status::Fail, Code::CommandBroken, format!("The saved command does nothing: {cause}."));
            }
        };
        if !(self.probe && trial.is_ours && self.may_run(module.as_deref(), all)) {
            return match trial.host_missing_payload(self.snapshot) {
                Some(name) => {
                    let detail =
                        format!("{name} may not get its payload to the saved command; run install, which rewrites it.");
                    (Status::Warn, Code::Outdated, detail)
                }
                None if self.probe => {
                    let detail = "The saved command was not run: in a project it must be as this release writes it, and lead to the connector that doctor is given.";
                    (Status::Warn, Code::NotProbed, detail.to_owned())
                }
                None => (Status::Pass, Code::Ok, "All that the saved command names exists.".to_owned()),
            };
        }
        match trial.run(self.snapshot) {
            Ok(()) => (Status::Pass, Code::Ok, "The saved command runs, and loads the connector.".to_owned()),
            Err(cause) => (Status::Fail, Code::CommandBroken, format!("The saved command fails: {cause}")),
        }
    }

    /// Checks each file and program between the saved command and the handlers.
    /// Returns the connector's module, if the command loads that.
    fn reachable(&self, trial: &Trial, manifest: Option<&Manifest>) -> Result<Option<PathBuf>, String> {
        let (Snapshot { env, disk, .. }, id) = (self.snapshot, &self.id.to_string());
        let damaged = |path: &Path| format!("{} is damaged; run install again, with force", path.display());
        let folder = command::folder(env, id);
        let (script, manifest_path) = (folder.join(manifest::SCRIPT), Manifest::path(&folder, trial.host.runs_as()));
        self.require(&script)?;
        self.require(&manifest_path)?;
        let is_whole = |text: &str| !text.trim().is_empty() && !text.lines().any(|line| line.starts_with("<<<<<<<"));
        if !disk.text(&script).is_some_and(|text| is_whole(&text)) {
            return Err(damaged(&script));
        }
        let manifest = manifest.ok_or_else(|| damaged(&manifest_path))?;
        self.require_node(manifest)?;
        let on_event = trial.event.and_then(|event| manifest.hooks.get(event.as_str()));
        if on_event.is_some_and(|event| !event.handlers.iter().any(Handler::is_inline)) {
            return Ok(None);
        }
        let name = manifest.package.as_ref().unwrap_or(&manifest.module);
        let module = manifests::module_in(manifest, env, disk).ok_or_else(|| {
            format!("{name} is not there; install the connector's package, or uninstall the connector")
        })?;
        manifest.runner.as_deref().map_or(Ok(()), |runner| self.require(runner))?;
        // The first release's manifests need the package's own runner.
        let needs_core = manifest.protocol.is_none() && manifest.runner.is_none();
        if resolve::lacks_core(&module, disk) || needs_core && !resolve::has_core(&module, disk) {
            return Err(format!("{name} cannot import {CORE}; install its dependencies"));
        }
        Ok(Some(module))
    }

    fn require(&self, path: &Path) -> Result<(), String> {
        if self.snapshot.disk.exists(path) {
            Ok(())
        } else {
            Err(format!("{} is gone; run install again", path.display()))
        }
    }

    /// Checks that the command finds Node: through the launcher if it has one, and else on the PATH.
    fn require_node(&self, manifest: &Manifest) -> Result<(), String> {
        let (Snapshot { env, disk, .. }, id) = (self.snapshot, &self.id.to_string());
        let search_path = env.var("PATH").map(OsStr::new);
        let has_node = match &manifest.launcher {
            Some(launcher) if env.destination().handler_start == HandlerStart::Launcher => {
                let program = command::launcher(env, id);
                self.require(&program)?;
                if cfg!(unix) && matches!(disk.node(&program), Ok(Node::File(file)) if !file.is_executable()) {
                    return Err(format!("{} is not executable; run `chmod +x` on it", program.display()));
                }
                node::find(&launcher.node, search_path).is_some()
            }
            _ => search_path.is_none() || node::on_path(search_path).next().is_some(),
        };
        if !has_node {
            return Err("Node was not found; install it, and put it on the PATH that hosts are started with".to_owned());
        }
        Ok(())
    }

    /// A cloned project is untrusted. Only our own script may run, and load only what the caller has loaded already.
    fn may_run(&self, module: Option<&Path>, manifests: &Manifests) -> bool {
        let Snapshot { env, disk, .. } = self.snapshot;
        let path = command::folder(env, &self.id.to_string()).join(manifest::SCRIPT);
        let script = disk.text(&path).filter(|_| disk.real_path(&path) == path);
        let own = self.connector.and_then(Connector::module).map(|own| disk.real_path(own));
        let mut handlers = manifests.iter().flat_map(|it| it.hooks.values()).flat_map(|event| &event.handlers);
        let is_given = module.is_none_or(|module| own.as_deref() == Some(module))
            && (self.is_folder_current || module.is_some() && handlers.all(Handler::is_inline));
        let is_plain = |it: &Manifest| it.runner.is_none() && it.launcher.is_none() && it.protocol.is_some();
        !env.destination().is_committed
            || (is_given
                && script.is_some_and(|script| script.lines().eq(SCRIPT_TEXT.lines()))
                && manifests.iter().all(is_plain))
    }
}

/// Warns if the trial's hook is installed at another scope too, and its host runs both.
fn overlap(trial: &Trial, elsewhere: &[Manifests]) -> Option<Finding> {
    let event = trial.event?;
    let mut theirs = elsewhere.iter().filter_map(|manifests| manifests.of_host(trial.host));
    let runs_twice = theirs.any(|manifest| manifest.hooks.contains_key(event.as_str()))
        && trial.host.hooks.as_ref().is_some_and(|row| !row.first_only);
    let detail = "The hooks are installed at another scope too, so they run twice here; uninstall one.";
    runs_twice.then(|| (Status::Warn, Code::Overlap, detail.to_owned()))
}
