//! A manifest is the file `<host>.json` in a connector's folder. It holds what a saved command needs to know before it
//! loads the connector.
//!
//! A package may be upgraded without a new install, so later runners read this too. Fields may be added, never changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::tool_names::ToolNames;

pub const VERSION: u32 = 1;

/// Node starts this script, which lies beside the manifests.
pub const SCRIPT: &str = "run.cjs";

/// While it is set, a saved command reads its payload and loads the connector, runs no handler, and prints `ok` last.
pub const PROBE_VARIABLE: &str = "AGENT_CONNECTOR_PROBE";

/// A reply that starts with this is a denial for a host that knows no other: exit status 2, and the rest on stderr.
pub const BY_STATUS: char = '\u{2}';

/// The runner's watchdog acts at a deadline, the launcher 500 ms after it, and the host this much after it.
const HOST_MARGIN_MS: u64 = 750;

/// Leaves a busy machine time to start Node, however short the handlers' own limits are.
const MIN_SECONDS: u64 = 5;
const DEFAULT_TIMEOUT_MS: u64 = 30_000;
const MAX_TIMEOUT_MS: u64 = 24 * 60 * 60 * 1000;

/// The launcher has no use for the protocol, which is most of the text, and so reads it as `IgnoredAny`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Manifest<Protocol = serde_json::Value> {
    pub version: u32,
    pub connector: String,
    /// This is the project's dependency that holds the module.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub package: Option<String>,
    /// The path is absolute at user scope. In a project it has forward slashes, and starts from `package` or else from
    /// the project. It is empty where nothing in the definition is called.
    pub module: String,
    /// The first release names its runner here, where the module has no copy of this package of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runner: Option<PathBuf>,
    /// The hooks are listed by event.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub hooks: BTreeMap<String, SavedEvent>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub statusline: Option<SavedStatusline>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub actions: Vec<String>,
    /// These are the connector's MCP servers, by which some hosts' tool names are told apart.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub servers: Vec<String>,
    /// These are hosts that run this host's hook file, and for which the author has turned hooks off.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub muted: Vec<String>,
    /// A command hook gets these variables, which hold the values of inputs.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub variables: BTreeMap<String, String>,
    /// This maps `<namespace>:<name>` in what a hook says to the installed name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub references: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launcher: Option<Launcher>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin: Option<InPlugin>,
    /// This tells the runner what hosts send and how to answer them. The first release wrote none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub protocol: Option<Protocol>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedEvent {
    pub deadline_ms: u64,
    pub handlers: Vec<Handler>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedStatusline {
    pub deadline_ms: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Handler {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matcher: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<u64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub deny_on_error: bool,
    /// Where no handler of an event has this, the definition's own list of hooks counts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run: Option<Run>,
}

/// This is what a handler runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Run {
    Command {
        command: String,
        background: bool,
    },
    /// The path starts from the copy of the connector's own files.
    Module {
        module: String,
    },
    /// It adds this text to the model's context.
    Context {
        context: String,
    },
    /// It calls the event's hook with this index, in the definition or in one of its variants.
    Inline {
        variant: Option<usize>,
        index: usize,
    },
}

/// The manifest is a part of a bundle, and lies wherever a host has put its plugin.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct InPlugin {
    /// The host names the data folder in this variable.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_variable: Option<String>,
    /// The host puts this before the name of each of the connector's servers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_prefix: Option<String>,
    /// This maps a hook's variable to the one in which the host or the user gives its value.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub settings: BTreeMap<String, String>,
}

/// This is worked out at install, so that the launcher needs no rows.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Launcher {
    /// This lists where Node was, the most lasting path first.
    pub node: Vec<PathBuf>,
    /// This says where a payload names its tool.
    pub tool_at: Vec<String>,
    pub tools: ToolNames,
    /// A payload with something at one of these pointers is another host's, with other tool names.
    pub guest_fields: Vec<String>,
    /// This maps each event to the reply that denies, for when Node dies or hangs.
    pub refusals: BTreeMap<String, String>,
}

impl Manifest {
    pub fn path(folder: &Path, host: &str) -> PathBuf {
        folder.join(format!("{host}.json"))
    }
}

impl<Protocol: Default + DeserializeOwned> Manifest<Protocol> {
    /// Returns `None` if it is damaged, or of a version that this code does not know.
    pub fn parse(text: &str) -> Option<Self> {
        let manifest: Self = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
        (manifest.version == VERSION).then_some(manifest)
    }
}

impl Handler {
    pub fn timeout_ms(&self) -> u64 {
        self.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).min(MAX_TIMEOUT_MS)
    }

    /// Tells whether it is a function in the definition, and so needs the connector's package.
    pub fn is_inline(&self) -> bool {
        matches!(self.run, None | Some(Run::Inline { .. }))
    }

    /// Tells whether the matcher is one of a tool's names, or fits the whole of one.
    pub fn matches(&self, names: &[String]) -> bool {
        let Some(matcher) = self.matcher.as_ref().filter(|matcher| !names.contains(matcher)) else { return true };
        let whole = regex_lite::Regex::new(&format!("^(?:{matcher})$"));
        whole.ok().is_none_or(|whole| names.iter().any(|name| whole.is_match(name)))
    }
}

/// Returns the time limit that the host is given for handlers that run one after another. `most` is the host's own.
pub fn host_seconds(handlers: &[Handler], most: Option<u64>) -> u64 {
    let awaited = handlers.iter().filter(|handler| !matches!(handler.run, Some(Run::Command { background: true, .. })));
    awaited.map(Handler::timeout_ms).sum::<u64>().div_ceil(1000).max(MIN_SECONDS).min(most.unwrap_or(u64::MAX))
}

/// Returns the deadline, counted from the start of the command. It comes before the host's limit, since a host that
/// gives up lets the tool run.
pub fn deadline_ms(handlers: &[Handler], most_seconds: Option<u64>) -> u64 {
    host_seconds(handlers, most_seconds) * 1000 - HOST_MARGIN_MS
}
