//! With `probe`, doctor starts each stdio server as its host would, and asks for its tools.

mod handshake;
mod launch;

use std::collections::BTreeMap;
use std::path::Path;
use std::thread;
use std::time::Duration;

use self::handshake::ProbeFailure;
use self::launch::Launch;
use super::check;
use crate::claim::{Claim, Desired};
use crate::code::Code;
use crate::connector::Connector;
use crate::engine::Snapshot;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::handlers::OWN_FILES_NAME;
use crate::host::Host;
use crate::ids::Owner;
use crate::ops::choices::Decided;
use crate::ops::install::InstallOptions;
use crate::ops::saved::Documents;
use crate::render::{self, PriorInstall, RenderInput, SkillMode};
use crate::report::{Check, Status, Subject};
use crate::state::secrets;
use crate::state::slot::Slot;
use crate::surface::Surface;
use crate::{edit, host};

const LIMIT_VARIABLE: &str = "AGENT_CONNECTOR_PROBE_TIMEOUT_MS";
const DEFAULT_LIMIT: Duration = Duration::from_secs(30);
const SERVERS_AT_ONCE: usize = 8;

/// This is a server as one host has it.
struct SavedServer<'a> {
    host: &'static Host,
    name: &'a str,
    path: &'a Path,
    launch: Launch,
    /// This is the program as it is saved, with references in place of secrets.
    shown: String,
}

pub fn check_all(
    id: &Owner,
    connector: Option<&Connector>,
    targets: Option<&[&'static Host]>,
    is_folder_current: bool,
    snapshot: &Snapshot,
) -> Result<Vec<Check>> {
    let limit = time_limit(snapshot.env)?;
    let Some(installed) = snapshot.ledger.connectors.get(id) else { return Ok(Vec::new()) };
    let mut hosts = host::known(&installed.hosts);
    let declared = connector.map(|connector| declared_servers(connector, &hosts, snapshot)).unwrap_or_default();
    // A server that names the connector's own files runs whatever the project holds in their place.
    let has_own_files = snapshot.ledger.slots_of(id).any(|(_, record)| record.name.as_deref() == Some(OWN_FILES_NAME));
    let declared = if has_own_files && !is_folder_current { Vec::new() } else { declared };
    hosts.retain(|host| targets.is_none_or(|targets| targets.iter().any(|target| target.id == host.id)));

    let mut checks = Vec::new();
    let mut servers: BTreeMap<&str, Vec<SavedServer>> = BTreeMap::new();
    for entry in saved_entries(id, &hosts, snapshot) {
        if snapshot.env.destination().is_committed && !entry.is_among(&declared, snapshot.env) {
            let detail = match connector {
                Some(_) => "It was not started, since the connector declares another command; run upgrade.",
                None => {
                    "It was not started, since a project's files could name any command; give doctor the connector."
                }
            };
            checks.push(entry.check(id, Status::Warn, Code::NotProbed, detail.into()));
        } else {
            servers.entry(entry.name).or_default().push(entry);
        }
    }
    for batch in Vec::from_iter(servers.into_values()).chunks(SERVERS_AT_ONCE) {
        thread::scope(|scope| {
            let probes: Vec<_> = batch.iter().map(|entries| scope.spawn(|| probe_server(id, entries, limit))).collect();
            checks.extend(probes.into_iter().flat_map(|probe| probe.join().expect("a probe does not panic")));
        });
    }
    Ok(merge_hosts(checks))
}

fn time_limit(env: &Env) -> Result<Duration> {
    let Some(text) = env.var(LIMIT_VARIABLE) else { return Ok(DEFAULT_LIMIT) };
    let invalid =
        |_| Error::call(Code::InvalidOption, format!("{LIMIT_VARIABLE} must be a whole number of milliseconds."));
    text.trim().parse::<u32>().map(|milliseconds| Duration::from_millis(milliseconds.into())).map_err(invalid)
}

/// Returns the claims that the connector makes for its servers now.
fn declared_servers(connector: &Connector, hosts: &[&'static Host], snapshot: &Snapshot) -> Vec<Claim> {
    let (env, view, prior) = (snapshot.env, &snapshot.disk, &PriorInstall::default());
    render::render(&RenderInput {
        secrets: &BTreeMap::new(),
        items: &Decided::on(snapshot, connector, &InstallOptions::default(), hosts).items(connector),
        hosts,
        surfaces: &[Surface::Mcp],
        skills: SkillMode::Copies,
        env,
        view,
        prior,
        location: &Default::default(),
    })
    .claims
}

fn saved_entries<'a>(id: &'a Owner, hosts: &[&'static Host], snapshot: &'a Snapshot) -> Vec<SavedServer<'a>> {
    let documents = Documents::new(snapshot);
    let mut entries = Vec::new();
    for (path, record) in snapshot.ledger.slots_of(id).filter(|(_, record)| record.surface() == Some(Surface::Mcp)) {
        for &host in hosts.iter().filter(|host| record.owners.hosts_of(id).contains(&host.id)) {
            let read = || {
                let row = host.mcp.as_ref()?;
                let saved = match &record.slot {
                    Slot::File => documents.read(path, row.format).map(|whole| (*whole).clone())?,
                    slot => documents.find(path, slot)?.value,
                };
                let concealed = secrets::conceal(&saved, &record.secrets);
                let shown = launch::command_words(&concealed, row, snapshot.env.os).first()?.to_string();
                let (name, launch) = (record.name.as_ref()?, Launch::of(&saved, row, snapshot.env)?);
                Some(SavedServer { host, name, path, launch, shown })
            };
            entries.extend(read());
        }
    }
    entries
}

/// Makes one start at a time, since two copies of a server may contend for a lock or a port. Equal launches share a
/// start.
fn probe_server(id: &Owner, entries: &[SavedServer], limit: Duration) -> Vec<Check> {
    let mut outcomes: Vec<(&Launch, Result<usize, ProbeFailure>)> = Vec::new();
    let mut checks = Vec::new();
    for entry in entries {
        let index = outcomes.iter().position(|(launch, _)| **launch == entry.launch).unwrap_or_else(|| {
            outcomes.push((&entry.launch, handshake::count_tools(&entry.launch, limit)));
            outcomes.len() - 1
        });
        checks.push(match &outcomes[index].1 {
            Ok(1) => entry.check(id, Status::Pass, Code::Probed, "The server started and listed 1 tool.".into()),
            Ok(count) => {
                entry.check(id, Status::Pass, Code::Probed, format!("The server started and listed {count} tools."))
            }
            Err(failure) => entry.check(id, Status::Fail, Code::ProbeFailed, explain(failure, &entry.shown, limit)),
        });
        for name in &entry.launch.unset {
            let detail = format!("The server is to get {name}, which is not set here; set it where the host starts.");
            checks.push(entry.check(id, Status::Warn, Code::UnsetVariable, detail));
        }
    }
    checks
}

fn explain(failure: &ProbeFailure, program: &str, limit: Duration) -> String {
    let advice = "run its command yourself to see what it prints";
    match failure {
        ProbeFailure::NoFolder => "The server's working folder does not exist; make it, or change `cwd`.".into(),
        ProbeFailure::NotFound => format!("Found no program `{program}`; install it, or put its folder on the PATH."),
        ProbeFailure::CannotStart(cause) => format!("`{program}` could not be started ({cause}); {advice}."),
        ProbeFailure::Ended(request, Some(status)) => {
            format!("`{program}` exited with status {status} before it answered `{request}`; {advice}.")
        }
        ProbeFailure::Ended(request, None) => format!("`{program}` stopped before it answered `{request}`; {advice}."),
        ProbeFailure::Silent(request) => format!(
            "`{program}` did not answer `{request}` within {}; {advice}, or raise {LIMIT_VARIABLE}.",
            humantime::format_duration(limit)
        ),
        ProbeFailure::Refused(request) => format!("`{program}` gave no valid result for `{request}`; {advice}."),
    }
}

/// Hosts that share a file share its checks.
fn merge_hosts(checks: Vec<Check>) -> Vec<Check> {
    let mut merged: BTreeMap<_, Check> = BTreeMap::new();
    for check in checks {
        let key = (check.subject.name.clone(), check.path.clone(), check.detail.clone());
        merged.entry(key).and_modify(|first| first.subject.hosts.extend(check.subject.hosts.clone())).or_insert(check);
    }
    merged.into_values().collect()
}

impl SavedServer<'_> {
    /// Tells whether the connector declares this very launch. The variables and the folder count too, since either can
    /// make the same command run other code.
    fn is_among(&self, declared: &[Claim], env: &Env) -> bool {
        let Some(row) = &self.host.mcp else { return false };
        let is_this = |claim: &&Claim| {
            claim.subject.name.as_deref() == Some(self.name) && claim.subject.hosts.contains(&self.host.id)
        };
        let entry = |claim: &Claim| match &claim.desired {
            Desired::Key { value, .. } | Desired::Item { value, .. } => Some(value.clone()),
            Desired::File { bytes, .. } => edit::read(row.format, std::str::from_utf8(bytes).ok()?).ok(),
            Desired::Link { .. } | Desired::Block { .. } | Desired::UntrackedFile { .. } | Desired::Deleted => None,
        };
        declared
            .iter()
            .filter(is_this)
            .filter_map(entry)
            .any(|entry| Launch::of(&entry, row, env).as_ref() == Some(&self.launch))
    }

    fn check(&self, id: &Owner, status: Status, code: Code, detail: String) -> Check {
        check(id, status, code, Subject::new([&self.host.id], Surface::Mcp, Some(self.name)), detail).at(self.path)
    }
}
