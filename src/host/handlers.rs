//! The tables `[hooks]`, `[statusline]` and `[actions]` describe the surfaces that run the author's JavaScript.
//!
//! In their values, `<command>` is the saved command, quoted for the host's shell.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use super::dialect::{Dialect, Form};
use super::{Host, Names};
use crate::edit::Format;
use crate::hook_event::HookEvent;
use crate::ids::HostId;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hooks {
    /// This names a file in `hosts/dialects/`, which says where the payload holds each datum, and how to answer.
    #[serde(rename = "dialect", deserialize_with = "Dialect::by_name")]
    pub speaks: &'static Dialect,
    /// This is for a host that runs commands named in its configuration.
    pub config: Option<HookConfig>,
    /// For a host that loads JavaScript, this names a template in `hosts/modules/`. The place is the file to write.
    pub module: Option<String>,
    /// This is the id in the saved command, for rows that write the same file as another.
    pub runs_as: Option<String>,
    /// The host has these events, each under its own name for it, or under one for each kind of tool.
    pub events: BTreeMap<HookEvent, Names>,
    /// It splits a command into words, and starts it with no shell.
    #[serde(default)]
    pub no_shell: bool,
    /// These JSON files have to lie near the hook file. Each path starts from its folder.
    #[serde(default)]
    pub beside: Map<String, Value>,
    /// The host ignores these replies of the dialect.
    #[serde(default)]
    pub lacks: BTreeMap<HookEvent, Vec<Form>>,
    /// It takes these replies besides the dialect's.
    #[serde(default)]
    pub replies: BTreeMap<HookEvent, BTreeMap<Form, Value>>,
    /// This reply shows `<message>` to the user, on any event.
    pub message: Option<Value>,
    /// Its payloads are Claude Code's own, so a command hook gets them as they are.
    #[serde(default)]
    pub native: bool,
    /// It repeats these events without cause. A real one has something at this pointer.
    #[serde(default)]
    pub real_only_with: BTreeMap<HookEvent, String>,
    /// This variable tells a hook the project's folder.
    pub project_variable: Option<String>,
    /// Hooks see these tool names besides those of `[tools]`. Each has Claude Code's name or names for it.
    #[serde(default)]
    pub tools: BTreeMap<String, Names>,
    /// This is an MCP tool's name as hooks see it, where that is not `tools.mcp`.
    pub mcp_tool: Option<String>,
    /// For each tool, by Claude Code's name, this maps the host's keys in its input to Claude Code's.
    #[serde(default)]
    pub inputs: BTreeMap<String, BTreeMap<String, String>>,
    /// These tools do the work of several of Claude Code's, and a key of their input says which.
    #[serde(default)]
    pub split_tools: BTreeMap<String, SplitTool>,
    /// For these tools, by the host's names, the host takes only the listed keys from a new input.
    #[serde(default)]
    pub applied_keys: BTreeMap<String, Vec<String>>,
    /// The host may append the payload to the command line as a here-document, which only the last command there gets.
    #[serde(default)]
    pub appends_payload: bool,
    /// The host loads only one hook file, and the project's comes before the user's.
    #[serde(default)]
    pub first_only: bool,
    /// These other hosts run this host's hook file too.
    #[serde(default)]
    pub guests: Vec<Guest>,
    #[serde(default)]
    pub windows_shell: Shell,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HookConfig {
    pub format: Format,
    /// This is the array that takes the entry. `<event>` is the host's name for the event, `<name>` the connector's id.
    pub at: Vec<String>,
    /// The entry may also hold `<event>`, `<name>`, `<powershell>` (the command for that shell), and the time limit as
    /// `<seconds>` or `<milliseconds>`.
    pub entry: Value,
    /// For a host that mangles quotes on their way to cmd, this entry picks another shell. A project's entries are the
    /// same on every system, so they cannot use it.
    pub windows_entry: Option<Value>,
    /// This is what the file needs in order to load.
    #[serde(default)]
    pub scaffold: Map<String, Value>,
    /// This is the longest time limit that an event takes.
    #[serde(default)]
    pub max_seconds: BTreeMap<HookEvent, u64>,
    /// For these events, the entry's `matcher` names the files that the host is to watch.
    #[serde(default)]
    pub watches: Vec<HookEvent>,
    pub older: Option<OlderFile>,
    /// The file may hold the events under this key. The host then ignores those outside it.
    pub wrapper: Option<String>,
    /// The file may name an event as Claude Code does. The host refuses a file that has both spellings of one.
    #[serde(default)]
    pub takes_claude_names: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize, TS)]
#[serde(deny_unknown_fields)]
pub struct SplitTool {
    pub key: String,
    /// This maps each value of the key to Claude Code's name for the tool.
    pub tools: BTreeMap<String, String>,
}

/// This is a file beside the usual one whose hooks count only until the usual one exists. While it has any, ours join
/// them.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OlderFile {
    pub file: String,
    pub format: Format,
    /// This is the key that holds the events.
    pub root: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Guest {
    pub host: HostId,
    /// Only the guest's payloads have something at one of these pointers.
    pub fields: Vec<String>,
    /// This is a variable that the guest sets as well.
    pub variable: Option<String>,
    /// This is what it speaks to this file's hooks, where that is not its own dialect.
    #[serde(default, deserialize_with = "Dialect::by_optional_name")]
    pub dialect: Option<&'static Dialect>,
}

/// A shell is what runs a saved command. Only a path with unusual characters is written differently for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Shell {
    /// This also stands for Git Bash.
    Posix,
    Powershell,
    /// Its quoting suits Git Bash too, so it serves where the shell is not known.
    #[default]
    Cmd,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Statusline {
    #[serde(rename = "dialect", deserialize_with = "Dialect::by_name")]
    pub speaks: &'static Dialect,
    pub format: Format,
    /// The path ends with the member's own key.
    pub at: Vec<String>,
    pub value: Map<String, Value>,
    /// The host takes these options, under the names that authors write.
    #[serde(default)]
    pub options: Vec<String>,
    /// The host shows at most this many lines.
    pub max_lines: Option<u64>,
    pub project_variable: Option<String>,
    #[serde(default)]
    pub windows_shell: Shell,
}

/// In the place and in every value, `<name>` is the action's id, and `<connector>` the connector's.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Actions {
    pub write: ActionShape,
    /// This is the id in the saved command, for rows that write the same file as another.
    pub runs_as: Option<String>,
    /// The user runs an action like this: `/<name>`.
    pub invoke: String,
    /// The user can be asked, or can pass `--yes`, so an action with `confirm` can run.
    #[serde(default)]
    pub confirms: bool,
    #[serde(default)]
    pub windows_shell: Shell,
}

/// A `value` may hold `<label>` and `<description>`.
#[derive(Debug, Deserialize)]
#[serde(tag = "as", rename_all = "lowercase", deny_unknown_fields)]
pub enum ActionShape {
    /// Each action is an executable shell script.
    Script,
    /// Each action is a whole document.
    File { format: Format, value: Value },
    /// Each action is one member of a map.
    Key { format: Format, at: Vec<String>, value: Value },
    /// Each action is one element of an array, told from the others by the pointer `identity`.
    Item { format: Format, at: Vec<String>, identity: String, value: Value },
    /// One module holds all actions. It is made from a template in `hosts/modules/`.
    Module {
        template: String,
        /// These JSON files go beside it, by name.
        #[serde(default)]
        beside: Map<String, Value>,
    },
}

impl Host {
    /// Returns the host's id in saved commands, which is also the name of its manifest.
    pub fn runs_as(&self) -> &str {
        let of_hooks = self.hooks.as_ref().and_then(|row| row.runs_as.as_ref());
        of_hooks.or(self.actions.as_ref().and_then(|row| row.runs_as.as_ref())).map_or(&self.id, String::as_str)
    }
}
