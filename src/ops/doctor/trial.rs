//! Runs a saved command as its host would: through the shell, with that host's payload and its way of passing it.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use agent_connector_launcher::manifest::PROBE_VARIABLE;
use agent_connector_launcher::{node, process_tree};
use serde_json::{Value, json};

use crate::engine::Snapshot;
use crate::env::Env;
use crate::handlers::adapter::HookAdapter;
use crate::handlers::command::{self, SavedCommand};
use crate::handlers::manifests::Manifests;
use crate::handlers::{protocol, sample};
use crate::hook_event::HookEvent;
use crate::host::{self, Guest, Host, Shell};
use crate::ids::Owner;
use crate::ops::saved::Documents;
use crate::state::slot::Slot;
use crate::surface::{ItemForm, Surface};

const TIME_LIMIT: Duration = Duration::from_secs(15);

/// A trial is one saved command of one host.
pub struct Trial {
    pub host: &'static Host,
    pub surface: Surface,
    pub event: Option<HookEvent>,
    /// This release would write the very same command. In a project, no other is run.
    pub is_ours: bool,
    start: Start,
}

enum Start {
    /// The host gives this line, which stands in its file, to a shell.
    Line(String),
    /// The program is started with these words, and no shell.
    Argv(Vec<String>),
}

/// Returns a trial for each hook of each host, and one for its status line and for its actions.
pub fn all(id: &Owner, manifests: &Manifests, snapshot: &Snapshot) -> Vec<Trial> {
    let (env, documents, connector_id) = (snapshot.env, Documents::new(snapshot), &id.to_string());
    let mut trials = BTreeMap::new();
    for (path, record) in snapshot.ledger.slots_of(id) {
        let Some(surface) = record.surface().filter(|it| it.facts().form == ItemForm::Handler) else { continue };
        for host in record.owners.hosts_of(id).iter().filter_map(|id| host::find(id)) {
            let manifest = manifests.of_host(host);
            let mut add = |event, is_ours, start| {
                trials.insert((&host.id, surface, event), Trial { host, surface, event, is_ours, start });
            };
            let saved = |variable, words: &[&str]| SavedCommand::new(env, connector_id, path, variable, words);
            let argv = |words: &[&str]| Start::Argv(saved(None, words).argv());
            match (surface, &record.slot, &host.hooks) {
                (Surface::Hooks, Slot::Item { identity, .. }, Some(row)) => {
                    let Some(event) = record.name.as_deref().and_then(HookEvent::named) else { continue };
                    let Some(entry) = documents.find(path, &record.slot) else { continue };
                    let line = entry.value.pointer(identity).and_then(Value::as_str).unwrap_or_default();
                    let ours = saved(row.project_variable.as_deref(), &["hook", host.runs_as(), event.as_str()]);
                    let is_ours = !env.destination().is_committed || line == ours.hook_line(row, None);
                    add(Some(event), is_ours, Start::Line(line.to_owned()));
                }
                (Surface::Hooks, Slot::File, _) => {
                    let names = manifest.iter().flat_map(|it| it.hooks.keys());
                    let events = Vec::from_iter(names.filter_map(|name| HookEvent::named(name)));
                    // Without a manifest there is nothing to run, but doctor needs a trial to report that.
                    if events.is_empty() {
                        add(None, false, Start::Argv(Vec::new()));
                    }
                    for event in events {
                        add(Some(event), true, argv(&["hook", host.runs_as(), event.as_str()]));
                    }
                }
                (Surface::Statusline, ..) => add(None, true, argv(&["statusline", host.runs_as()])),
                (Surface::Actions, ..) => {
                    let action = manifest.and_then(|it| it.actions.first()).map_or("", String::as_str);
                    add(None, true, argv(&["action", host.runs_as(), action]));
                }
                _ => {}
            }
        }
    }
    trials.into_values().collect()
}

/// A sender is a host that runs the command: the one whose file holds it, or a guest.
struct Sender {
    adapter: HookAdapter,
    guest: Option<&'static Guest>,
}

impl Trial {
    /// Returns the name of a host whose here-document would go to the command's last part, and not to the hook.
    pub fn host_missing_payload(&self, snapshot: &Snapshot) -> Option<&'static str> {
        let is_cut_off = matches!(&self.start, Start::Line(line) if line.ends_with(command::ALWAYS_SUCCEED));
        let senders = if is_cut_off { self.senders(snapshot) } else { Vec::new() };
        senders.iter().find(|it| it.adapter.row.appends_payload).map(|it| it.adapter.host.name.as_str())
    }

    /// Returns the hosts that run this hook. A guest counts only where it is on this machine.
    fn senders(&self, snapshot: &Snapshot) -> Vec<Sender> {
        let Some(own) = self.event.and_then(|event| HookAdapter::new(self.host, event)) else { return Vec::new() };
        let mut shared =
            host::find(self.host.runs_as()).into_iter().flat_map(|it| &it.hooks).flat_map(|row| &row.guests);
        let first = Sender { adapter: own, guest: shared.find(|guest| guest.host == self.host.id) };
        let detected = if own.row.guests.is_empty() { Vec::new() } else { snapshot.detect() };
        let guests = own.row.guests.iter().filter(|guest| detected.iter().any(|it| it.id == guest.host));
        let guests = guests.filter_map(|guest| Some(Sender { adapter: own.of_guest(guest)?, guest: Some(guest) }));
        [first].into_iter().chain(guests).collect()
    }

    /// The error is a sentence that says what went wrong.
    pub fn run(&self, snapshot: &Snapshot) -> Result<(), String> {
        let senders = self.senders(snapshot);
        if senders.is_empty() {
            return output(self.command(snapshot.env, None), String::new()).map(drop);
        }
        senders.into_iter().try_for_each(|sender| self.run_as(sender, snapshot.env))
    }

    /// Sends a made-up event on standard input, and also in a here-document if the host may send it that way.
    fn run_as(&self, Sender { adapter, guest }: Sender, env: &Env) -> Result<(), String> {
        let sent = fields(adapter.event);
        let mut payload = sample::payload(&adapter, sent.as_object().cloned().unwrap_or_default());
        if let Some(pointer) = guest.and_then(|it| it.fields.first()) {
            sample::put(&mut payload, pointer, "probe".into());
        }
        let send = |here_document: Option<&Value>, input: String| {
            let mut command = self.command(env, here_document);
            let variables = adapter.row.project_variable.iter().chain(guest.and_then(|it| it.variable.as_ref()));
            command.envs(variables.map(|name| (name, env.root())));
            compare(&sent, &output(command, input)?).map_err(|cause| {
                format!("when {} runs it, {cause}; run install, which rewrites it.", adapter.host.name)
            })
        };
        send(None, payload.to_string())?;
        if adapter.row.appends_payload && cfg!(unix) {
            send(Some(&payload), String::new())?;
        }
        Ok(())
    }

    /// Returns the words that give a line to the host's shell.
    fn shell_argv(&self, line: &str, here_document: Option<&Value>) -> Vec<String> {
        let shell = self.host.hooks.as_ref().filter(|_| cfg!(windows)).map(|row| row.windows_shell);
        let words: &[&str] = match shell {
            None => &["/bin/sh", "-c"],
            Some(Shell::Posix) => &["bash", "-c"],
            Some(Shell::Powershell) => &["powershell", "-NoProfile", "-Command"],
            Some(Shell::Cmd) => &["cmd", "/d", "/s", "/c"],
        };
        // A host that uses PowerShell puts the call operator before a quoted program itself.
        let operator = if matches!(shell, Some(Shell::Powershell)) && line.starts_with('\'') { "& " } else { "" };
        let appended = here_document.map(|payload| format!(" <<'PAYLOAD'\n{payload}\nPAYLOAD")).unwrap_or_default();
        words.iter().map(|word| word.to_string()).chain([format!("{operator}{line}{appended}")]).collect()
    }

    fn command(&self, env: &Env, here_document: Option<&Value>) -> Command {
        let argv = match &self.start {
            Start::Argv(argv) => argv.clone(),
            Start::Line(line) => self.shell_argv(line, here_document),
        };
        // A relative entry of PATH would run whatever the project holds under the name `node`.
        let folders = env.var("PATH").into_iter().flat_map(std::env::split_paths).filter(|folder| folder.is_absolute());
        let search_path = std::env::join_paths(folders).ok().filter(|path| !path.is_empty());
        let on_path = node::on_path(search_path.as_deref()).next().filter(|_| argv[0] == "node");
        let mut command = Command::new(on_path.as_deref().unwrap_or(Path::new(&argv[0])));
        add_args(&mut command, &argv);
        command
            .current_dir(env.root())
            .env_clear()
            .envs(&env.vars)
            .env_remove("PATH")
            .envs(search_path.map(|it| ("PATH", it)));
        command.env(if cfg!(windows) { "USERPROFILE" } else { "HOME" }, &env.home).env(PROBE_VARIABLE, "1");
        command
    }
}

/// cmd takes its line as it is, and not in the quoting of other programs.
fn add_args(command: &mut Command, argv: &[String]) {
    #[cfg(windows)]
    if let [program, flags @ .., line] = argv
        && program == "cmd"
    {
        std::os::windows::process::CommandExt::raw_arg(command.args(flags), format!("\"{line}\""));
        return;
    }
    command.args(&argv[1..]);
}

/// Returns the fields of a made-up event. Only those that a guard decides by are there.
fn fields(event: HookEvent) -> Value {
    let all =
        [("toolName", json!("Bash")), ("toolInput", json!({ "command": "echo 'probe'" })), ("prompt", json!("probe"))];
    all.into_iter().filter(|(name, _)| protocol::fields(event).contains(name)).collect()
}

/// Compares what was sent with what a handler would have got, which the runner prints before its `ok`.
fn compare(sent: &Value, stdout: &str) -> Result<(), String> {
    // The first release's runner prints only `ok`.
    let Some(seen) = stdout.lines().rev().nth(1).and_then(|line| serde_json::from_str::<Value>(line).ok()) else {
        return Ok(());
    };
    if let Some(problem) = seen["problem"].as_str() {
        return Err(format!("no handler is called, since {problem}"));
    }
    let lost = sent.as_object().into_iter().flatten().find(|(name, value)| seen[name] != **value);
    lost.map_or(Ok(()), |(name, _)| Err(format!("a handler gets the wrong `{name}`")))
}

/// Returns what the command printed, if that ends with `ok`. Its exit status may have been masked.
fn output(mut command: Command, input: String) -> Result<String, String> {
    let program = command.get_program().to_string_lossy().into_owned();
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child =
        process_tree::spawn(&mut command).map_err(|error| format!("{program} cannot be started ({error})."))?;
    _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
    let (stdout, stderr) = (read_in_background(child.stdout.take()), read_in_background(child.stderr.take()));
    let stdout = stdout.recv_timeout(TIME_LIMIT);
    process_tree::end(child.id());
    _ = child.wait();
    let stdout = stdout.map_err(|_| format!("it did not end within {} seconds.", TIME_LIMIT.as_secs()))?;
    if stdout.trim_end().ends_with("ok") {
        return Ok(stdout);
    }
    let stderr = stderr.recv_timeout(TIME_LIMIT).unwrap_or_default();
    Err(stderr.lines().last().unwrap_or("it gave no answer.").to_owned())
}

fn read_in_background(stream: Option<impl Read + Send + 'static>) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        _ = stream.map(|mut stream| stream.read_to_end(&mut bytes));
        sender.send(String::from_utf8_lossy(&bytes).into_owned())
    });
    receiver
}
