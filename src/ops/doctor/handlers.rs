//! Checks whether a connector's saved commands would work: all that they name exists, and with `probe` they load it.

use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use agent_connector_launcher::manifest::{Manifest, PROBE_VARIABLE};
use agent_connector_launcher::{manifest, node, process_tree};

use crate::code::Code;
use crate::connector::Connector;
use crate::destination::HandlerStart;
use crate::env::Env;
use crate::fs::view::{Node, View};
use crate::handlers::command::{self, SavedCommand};
use crate::handlers::{SCRIPT_TEXT, location};
use crate::host;
use crate::ids::HostId;
use crate::report::{Check, Status, Subject};
use crate::surface::Surface;

const PROBE_TIME: Duration = Duration::from_secs(15);

pub struct HandlerCheck<'a> {
    pub connector_id: &'a str,
    /// This is the definition, if the caller has it.
    pub connector: Option<&'a Connector>,
    pub probe: bool,
    pub env: &'a Env,
    pub view: &'a dyn View,
}

/// Returns a connector's readable manifests, by host. The ledger's checks tell of missing and damaged ones.
pub fn manifests(connector_id: &str, env: &Env, view: &dyn View) -> Vec<(HostId, Manifest)> {
    let folder = command::folder(env, connector_id);
    let read = |name: String| {
        let host = name.strip_suffix(".json")?;
        Some((HostId::stored(host), Manifest::parse(&view.text(&folder.join(&name))?)?))
    };
    view.list(&folder).into_iter().filter_map(read).collect()
}

impl HandlerCheck<'_> {
    /// Hosts with the same finding share a check.
    pub fn checks(&self) -> Vec<Check> {
        let HandlerCheck { connector_id, env, view, .. } = *self;
        let others =
            env.scope.others().map(|scope| env.at(scope)).filter(|other| other.records_dir() != env.records_dir());
        let elsewhere: Vec<_> = others.flat_map(|other| manifests(connector_id, &other, view)).collect();
        let mut checks: Vec<Check> = Vec::new();
        for (host, manifest) in manifests(connector_id, env, view) {
            let mut findings = Vec::new();
            for (surface, args) in commands(&host, &manifest) {
                findings.push((surface, self.finding(&manifest, &args)));
            }
            let shares_event = |theirs: &Manifest| manifest.hooks.keys().any(|event| theirs.hooks.contains_key(event));
            if elsewhere.iter().any(|(other, theirs)| *other == host && shares_event(theirs)) {
                let detail =
                    "The hooks are installed at both user and project scope, so they run twice here; uninstall one.";
                findings.push((Surface::Hooks, (Status::Warn, Code::Overlap, detail.to_owned())));
            }
            for (surface, (status, code, detail)) in findings {
                match checks.iter_mut().find(|check| check.subject.surface == Some(surface) && check.detail == detail) {
                    Some(check) => check.subject.hosts.push(host.clone()),
                    None => {
                        let subject = Subject::new([&host], surface, None);
                        checks.push(Check {
                            connector_id: connector_id.to_owned(),
                            status,
                            code,
                            subject,
                            path: None,
                            detail,
                        });
                    }
                }
            }
        }
        checks
    }

    fn finding(&self, manifest: &Manifest, args: &[&str]) -> (Status, Code, String) {
        let module = match self.reachable(manifest) {
            Ok(module) => module,
            Err(cause) => {
                return (Status::Fail, Code::CommandBroken, format!("The saved command does nothing: {cause}."));
            }
        };
        if !self.probe {
            return (Status::Pass, Code::Ok, "All that the saved command names exists.".to_owned());
        }
        if !self.may_run(&module) {
            let detail =
                "The saved command was not run: in a project it must lead to the connector that doctor is given.";
            return (Status::Warn, Code::NotProbed, detail.to_owned());
        }
        match self.run(args) {
            Ok(()) => (Status::Pass, Code::Ok, "The saved command runs, and loads the connector.".to_owned()),
            Err(cause) => (Status::Fail, Code::CommandBroken, format!("The saved command fails: {cause}")),
        }
    }

    /// Returns the module, if every link in the chain to it is there.
    fn reachable(&self, manifest: &Manifest) -> Result<PathBuf, String> {
        let HandlerCheck { connector_id, env, view, .. } = *self;
        let require = |path: &Path| match view.exists(path) {
            true => Ok(()),
            false => Err(format!("{} is gone; run install again", path.display())),
        };
        require(&command::folder(env, connector_id).join(manifest::SCRIPT))?;
        let search_path = env.var("PATH").map(OsStr::new);
        let has_node = match &manifest.launcher {
            Some(launcher) if env.destination().handler_start == HandlerStart::Launcher => {
                let program = command::launcher(env, connector_id);
                require(&program)?;
                if cfg!(unix) && matches!(view.node(&program), Ok(Node::File(file)) if file.mode & 0o100 == 0) {
                    return Err(format!("{} is not executable; run `chmod +x` on it", program.display()));
                }
                node::find(&launcher.node, search_path).is_some()
            }
            _ => search_path.is_none() || node::on_path(search_path).next().is_some(),
        };
        if !has_node {
            return Err("Node was not found; install it, and put it on the PATH that hosts are started with".to_owned());
        }
        let name = manifest.package.as_ref().unwrap_or(&manifest.module);
        let module = location::module_in(manifest, env, view).ok_or_else(|| {
            format!("{name} is not there; install the connector's package, or uninstall the connector")
        })?;
        match &manifest.runner {
            Some(runner) => require(runner)?,
            None if location::has_core(&module, view) => {}
            None => return Err(format!("{name} cannot import {}; install its dependencies", location::CORE)),
        }
        Ok(module)
    }

    /// A cloned project is untrusted. Only our own script may run, and load only what the caller has loaded already.
    fn may_run(&self, module: &Path) -> bool {
        let HandlerCheck { connector_id, env, view, .. } = *self;
        let path = command::folder(env, connector_id).join(manifest::SCRIPT);
        let script = view.text(&path).filter(|_| view.real_path(&path) == path);
        let is_given = self.connector.and_then(Connector::module).is_some_and(|own| view.real_path(own) == module);
        let is_plain = |(_, manifest): &(HostId, Manifest)| manifest.runner.is_none() && manifest.launcher.is_none();
        !env.destination().is_in_project
            || (is_given
                && script.is_some_and(|script| script.lines().eq(SCRIPT_TEXT.lines()))
                && manifests(connector_id, env, view).iter().all(is_plain))
    }

    fn run(&self, args: &[&str]) -> Result<(), String> {
        let env = self.env;
        let argv = SavedCommand::new(env, self.connector_id, None, args).argv();
        let on_path = node::on_path(env.var("PATH").map(OsStr::new))
            .next()
            .filter(|_| env.destination().handler_start == HandlerStart::Search);
        let mut command = Command::new(on_path.unwrap_or_else(|| argv[0].clone().into()));
        command
            .args(&argv[1..])
            .current_dir(env.root())
            .env_clear()
            .envs(&env.vars)
            .env(if cfg!(windows) { "USERPROFILE" } else { "HOME" }, &env.home)
            .env(PROBE_VARIABLE, "1")
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let mut child =
            process_tree::spawn(&mut command).map_err(|error| format!("{} cannot be started ({error}).", argv[0]))?;
        let (sender, receiver) = mpsc::channel();
        let stderr = child.stderr.take();
        std::thread::spawn(move || {
            let mut said = Vec::new();
            let _ = stderr.map(|mut stderr| stderr.read_to_end(&mut said));
            sender.send(String::from_utf8_lossy(&said).lines().last().unwrap_or("it gave no cause.").to_owned())
        });
        let last_line = receiver.recv_timeout(PROBE_TIME).unwrap_or_else(|_| {
            process_tree::end(child.id());
            format!("it did not end within {} seconds.", PROBE_TIME.as_secs())
        });
        if child.wait().is_ok_and(|status| status.success()) { Ok(()) } else { Err(last_line) }
    }
}

/// Returns the arguments of one saved command for each surface.
fn commands<'a>(host: &'a str, manifest: &'a Manifest) -> Vec<(Surface, Vec<&'a str>)> {
    let first = [
        (Surface::Hooks, manifest.hooks.keys().next().map(|event| vec!["hook", host, event])),
        (Surface::Statusline, manifest.statusline.as_ref().map(|_| vec!["statusline", host])),
        (Surface::Actions, manifest.actions.first().map(|id| vec!["action", host, id])),
    ];
    let is_known = host::ids().any(|id| id == host);
    first.into_iter().filter_map(|(surface, args)| Some((surface, args.filter(|_| is_known)?))).collect()
}
