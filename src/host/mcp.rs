//! The `[mcp]` table gives the shape of a host's server entries.
//!
//! Its `paths` list candidate files. With `<name>` in a path, each server gets a file of its own.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{PathRule, Pattern};
use crate::edit::{self, Format};
use crate::env::Env;
use crate::fs::paths;
use crate::fs::repository::Repository;
use crate::fs::view::View;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mcp {
    /// This is what the host's parser really accepts.
    pub format: Format,
    /// These keys lead to the servers. A dot is part of its key.
    pub root: Vec<String>,
    /// At local scope these keys come before `root`. `<repository>` is the top of the main work tree, or else the project.
    #[serde(default)]
    local_root: Vec<String>,
    /// The servers are an array, and this field holds the name. Without it they are a map.
    pub name_key: Option<String>,
    /// The host reads only the first of the candidate files that exists.
    #[serde(default)]
    pub first_only: bool,
    #[serde(default)]
    pub command_style: CommandStyle,
    /// On Windows the host can start a `.cmd` script such as `npx` without `cmd /c`.
    #[serde(default)]
    pub starts_scripts: bool,
    /// It skips an entry that has no `args`.
    #[serde(default)]
    pub requires_args: bool,
    /// It refuses a longer time limit, in its own unit.
    pub max_timeout: Option<u64>,
    pub transport_key: Option<String>,
    pub transports: Transports,
    #[serde(default)]
    pub fields: Fields,
    #[serde(default)]
    pub timeout_unit: TimeUnit,
    #[serde(default)]
    pub variables: Variables,
    /// These fields are added to every entry. `<name>` in a string is the server's name.
    #[serde(default)]
    pub extra: Map<String, Value>,
    /// The file needs these top-level keys in order to load.
    #[serde(default)]
    pub file_extra: Map<String, Value>,
    /// These turn a server off from outside its entry.
    #[serde(default)]
    pub switches: Vec<Switch>,
    /// These top-level keys of the file hold more that the host loads, and that no definition can.
    #[serde(default)]
    pub unread: Vec<String>,
}

impl Mcp {
    /// Returns the keys that lead to the servers at this scope.
    pub fn root_at(&self, env: &Env, view: &dyn View) -> Vec<String> {
        let outer = self.local_root.iter().filter(|_| env.destination().is_excluded());
        let top = || Repository::around(&env.project, view).map_or(env.project.clone(), |it| it.main_top);
        let outer = outer.map(|key| key.replace("<repository>", &paths::slashed(&top())));
        outer.chain(self.root.iter().cloned()).collect()
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Switch {
    /// The default is the file that has the server.
    #[serde(default)]
    pub files: Vec<PathRule>,
    /// `<name>` in a key is the server's name.
    pub key: Vec<String>,
    off_if: OffIf,
}

impl Switch {
    /// Tells whether one of its files turns this server off.
    pub fn is_off_in(&self, document: &Value, name: &str) -> bool {
        let value = edit::value_at(document, self.key.iter().map(|key| key.replace("<name>", name)));
        let is_listed = value.and_then(Value::as_array).map(|names| names.iter().any(|listed| listed == name));
        match self.off_if {
            OffIf::Listed => is_listed == Some(true),
            OffIf::Unlisted => is_listed == Some(false),
            OffIf::False => value.is_some_and(|value| value == false || value == "false"),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum OffIf {
    Listed,
    Unlisted,
    False,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CommandStyle {
    /// The entry has a command, and an array of arguments.
    #[default]
    Split,
    /// The entry has one array, under the command's key.
    Argv,
    /// The whole entry is one shell command line.
    Line,
}

/// Each is the value under `transport_key`, or `""` to write none. A transport that is left out is unsupported.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Transports {
    pub stdio: Option<String>,
    pub http: Option<String>,
    pub sse: Option<String>,
}

/// These are the host's names for a server's fields. A dot nests, and `""` means that it has no such field.
///
/// The first five default to their own names, and the others to `""`.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fields {
    pub command: String,
    pub args: String,
    pub env: String,
    pub url: String,
    pub headers: String,
    /// An SSE server's URL goes here, if not under `url`.
    pub sse_url: String,
    pub cwd: String,
    pub timeout: String,
    /// This field is set to `false` to turn a server off.
    pub enabled: String,
    /// This field is set to `true` to turn a server off.
    pub disabled: String,
    pub include_tools: String,
    pub exclude_tools: String,
}

impl Default for Fields {
    fn default() -> Fields {
        Fields {
            command: "command".into(),
            args: "args".into(),
            env: "env".into(),
            url: "url".into(),
            headers: "headers".into(),
            sse_url: String::new(),
            cwd: String::new(),
            timeout: String::new(),
            enabled: String::new(),
            disabled: String::new(),
            include_tools: String::new(),
            exclude_tools: String::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TimeUnit {
    #[default]
    Milliseconds,
    Seconds,
}

/// This says how a server gets the value of an environment variable without our writing it.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Variables {
    /// A reference looks like this, such as `${<name>}`.
    pub reference: Option<String>,
    /// One with a default looks like this, such as `${<name>:-<default>}`.
    pub with_default: Option<String>,
    /// References are expanded only in these parts of an entry. An empty list stands for all.
    pub only_in: Vec<Part>,
    /// The host starts servers outside the project, and replaces this with the project's folder.
    pub project: Option<String>,
    /// A project's file may hold no reference.
    pub user_only: bool,
    /// A stdio server inherits the host's environment.
    pub inherited: bool,
    /// This part of the product reads the same file, and passes no variable on.
    pub not_inherited_in: Option<String>,
    /// It refuses these keys in `env`.
    pub refused: Vec<String>,
    /// It checks a URL before it fills the references, so none may stand at the start.
    pub checks_url_first: bool,
    /// This field lists the variables to pass on to a stdio server.
    pub forward_key: Option<String>,
    /// This field names the variable with a bearer token.
    pub bearer_key: Option<String>,
    /// This field maps a header to the variable with its value.
    pub headers_key: Option<String>,
    /// These are regular expressions for literal text that the host would expand or run, such as `\$\(`.
    pub live: Vec<Pattern>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Command,
    Args,
    Env,
    Cwd,
    Url,
    Headers,
}

impl Variables {
    pub fn expands(&self, part: Part) -> bool {
        self.only_in.is_empty() || self.only_in.contains(&part)
    }
}
