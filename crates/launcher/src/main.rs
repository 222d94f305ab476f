//! Hosts run this program at user scope. It lies in a connector's folder, beside the manifests.
//!
//! ```text
//! launcher hook <host> <event>
//! launcher statusline <host>
//! launcher action <host> <id> [--yes]
//! ```
//!
//! It does not link the library, so that it stays small and holds nothing of Node's API.

#![allow(clippy::disallowed_methods, reason = "the launcher has no view")]

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};
use std::{env, fs};

use agent_connector_launcher::manifest::{BY_STATUS, Launcher, Manifest, PROBE_VARIABLE, SCRIPT, SavedEvent};
use agent_connector_launcher::runner::{self, Pipe};
use agent_connector_launcher::{input, node};
use serde::de::IgnoredAny;

/// Node is stopped this long after a deadline: later than its own watchdog acts, and sooner than the host does.
const MARGIN_MS: u64 = 500;

fn main() -> ExitCode {
    let args: Vec<String> = env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    let [verb, host, rest @ ..] = args.as_slice() else {
        eprintln!("usage: launcher hook <host> <event> | statusline <host> | action <host> <id> [--yes]");
        return ExitCode::FAILURE;
    };
    let saved = Saved::load(host, &args);
    let reply = match (verb.as_str(), &saved, rest.first()) {
        _ if verb == "action" || env::var_os(PROBE_VARIABLE).is_some() => return run_interactive(saved),
        (_, Err(cause), _) => {
            eprintln!("agent-connector: {cause}");
            None
        }
        ("hook", Ok(saved), Some(event)) => saved.manifest.hooks.get(event).and_then(|on| saved.hook(event, on)),
        ("statusline", Ok(saved), _) if saved.has_package() => saved.statusline(),
        _ => None,
    };
    let reply = reply.unwrap_or_default();
    if let Some(reason) = reply.strip_prefix(&[BY_STATUS as u8]) {
        let _ = std::io::stderr().write_all(reason);
        return ExitCode::from(2);
    }
    // Whatever went wrong, the host goes on: some take any other status for a denial.
    let _ = std::io::stdout().write_all(&reply);
    ExitCode::SUCCESS
}

/// Someone is watching, so there is no deadline and a failure is told.
fn run_interactive(saved: Result<Saved, String>) -> ExitCode {
    let status = saved.and_then(|saved| {
        saved.command(&saved.find_node()?).status().map_err(|error| format!("cannot start Node: {error}"))
    });
    match status {
        Ok(status) if status.success() => return ExitCode::SUCCESS,
        Ok(_) => {}
        Err(cause) => eprintln!("agent-connector: {cause}"),
    }
    ExitCode::FAILURE
}

struct Saved<'a> {
    started: Instant,
    manifest: Manifest<IgnoredAny>,
    launcher: Launcher,
    script: PathBuf,
    args: &'a [String],
}

impl<'a> Saved<'a> {
    fn load(host: &str, args: &'a [String]) -> Result<Saved<'a>, String> {
        let started = Instant::now();
        let program = env::current_exe().map_err(|error| format!("cannot find the launcher's folder: {error}"))?;
        let folder = program.parent().unwrap_or(&program);
        let path = Manifest::path(folder, host);
        let manifest = fs::read_to_string(&path).ok().and_then(|text| Manifest::parse(&text));
        let mut manifest = manifest.ok_or_else(|| {
            format!(
                "{} is missing or damaged, so nothing was run. Install the connector again, with force.",
                path.display()
            )
        })?;
        let launcher = manifest.launcher.take().unwrap_or_default();
        Ok(Saved { started, manifest, launcher, script: folder.join(SCRIPT), args })
    }

    /// Until the package is installed again, the functions in its definition do nothing.
    fn has_package(&self) -> bool {
        Path::new(&self.manifest.module).is_file()
    }

    fn hook(&self, event: &str, on: &SavedEvent) -> Option<Vec<u8>> {
        let has_package = self.has_package();
        let mut handlers = Vec::from_iter(on.handlers.iter().filter(|handler| has_package || !handler.is_inline()));
        handlers.first()?;
        let payload = self.payload(on.deadline_ms);
        let names = payload.as_deref().and_then(|payload| self.tool_names(payload));
        handlers.retain(|handler| names.as_ref().is_none_or(|names| handler.matches(names)));
        handlers.first()?;
        payload.and_then(|payload| self.run(&payload, on.deadline_ms)).or_else(|| {
            let refusal = self.launcher.refusals.get(event)?;
            handlers.iter().any(|handler| handler.deny_on_error).then(|| refusal.clone().into_bytes())
        })
    }

    fn statusline(&self) -> Option<Vec<u8>> {
        let deadline_ms = self.manifest.statusline.as_ref()?.deadline_ms;
        let payload = self.payload(deadline_ms)?;
        self.run(&payload, deadline_ms)
    }

    /// Returns `None` where only the runner can tell.
    fn tool_names(&self, payload: &[u8]) -> Option<Vec<String>> {
        let payload = serde_json::from_slice(payload).ok()?;
        let tool = input::first(&payload, &self.launcher.tool_at)?.as_str()?;
        let from_guest = input::first(&payload, &self.launcher.guest_fields).is_some();
        (!from_guest).then(|| self.launcher.tools.of(tool, &self.manifest.servers))
    }

    fn find_node(&self) -> Result<PathBuf, String> {
        let node = node::find(&self.launcher.node, env::var_os("PATH").as_deref());
        node.ok_or_else(|| "Node was not found; install it, then install the connector again.".to_owned())
    }

    fn command(&self, node: &Path) -> Command {
        let mut command = Command::new(node);
        command.arg(&self.script).args(self.args);
        command
    }

    fn run(&self, payload: &[u8], deadline_ms: u64) -> Option<Vec<u8>> {
        let Ok(node) = self.find_node() else { return Some(Vec::new()) };
        // The runner of the first release, whose manifests have no protocol, prints its reply.
        let pipe = if self.manifest.protocol.is_some() { Pipe::Own } else { Pipe::Stdout };
        let due = self.started + Duration::from_millis(deadline_ms + MARGIN_MS);
        runner::run(|| self.command(&node), pipe, payload, due)
    }

    fn payload(&self, deadline_ms: u64) -> Option<Vec<u8>> {
        input::read_stdin(Duration::from_millis(deadline_ms).saturating_sub(self.started.elapsed()))
    }
}
