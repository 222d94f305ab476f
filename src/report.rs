//! What an operation tells its caller.

use std::path::PathBuf;
use std::sync::LazyLock;

use serde::{Deserialize, Deserializer, Serialize};

use crate::env::Scope;
use crate::memo::Memo;

/// In the order of installation. Memory is last, since it tells the model to use the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Surface {
    Mcp,
    Commands,
    Skills,
    Subagents,
    Hooks,
    Statusline,
    Actions,
    Memory,
}

impl Surface {
    pub const ALL: [Surface; 8] = [
        Surface::Mcp,
        Surface::Commands,
        Surface::Skills,
        Surface::Subagents,
        Surface::Hooks,
        Surface::Statusline,
        Surface::Actions,
        Surface::Memory,
    ];

    /// Those on which a host calls the author's own code.
    pub const HANDLED: [Surface; 3] = [Surface::Hooks, Surface::Statusline, Surface::Actions];

    /// For messages: "Zed has no {noun}".
    pub fn noun(self) -> &'static str {
        match self {
            Surface::Mcp => "MCP servers",
            Surface::Commands => "commands",
            Surface::Skills => "skills",
            Surface::Subagents => "subagents",
            Surface::Hooks => "hooks",
            Surface::Statusline => "status line",
            Surface::Actions => "actions",
            Surface::Memory => "memory",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Update,
    Remove,
    /// Already as wanted.
    Skip,
    /// Not done, or done with a loss.
    Warn,
    /// A file could not be handled.
    Error,
}

/// Who and what a claim, a change or a check is about.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Subject {
    /// Sorted. Several hosts may share one file.
    pub hosts: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surface: Option<Surface>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

impl Subject {
    pub fn new(hosts: impl IntoIterator<Item = impl Into<String>>, surface: Surface, name: Option<&str>) -> Subject {
        let mut hosts: Vec<String> = hosts.into_iter().map(Into::into).collect();
        hosts.sort();
        hosts.dedup();
        Subject { hosts, surface: Some(surface), name: name.map(str::to_owned) }
    }

    pub fn add_hosts(&mut self, hosts: Vec<String>) {
        for host in hosts {
            if let Err(index) = self.hosts.binary_search(&host) {
                self.hosts.insert(index, host);
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub action: Action,
    #[serde(deserialize_with = "own_code")]
    pub code: Code,
    #[serde(flatten)]
    pub subject: Subject,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    /// One sentence: what, why, and what to do next.
    pub detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup: Option<PathBuf>,
}

/// Stable: programs match on it.
pub type Code = &'static str;

/// A report comes back from the CLI to be shown. Its codes are our own and so are few: each is kept for good.
fn own_code<'de, D: Deserializer<'de>>(code: D) -> Result<Code, D::Error> {
    static KEPT: LazyLock<Memo<String, Code>> = LazyLock::new(Memo::default);
    let code = String::deserialize(code)?;
    Ok(KEPT.get(&code, || code.clone().leak()))
}

impl Change {
    pub fn new(action: Action, code: &'static str, subject: Subject, detail: impl Into<String>) -> Change {
        Change { action, code, subject, path: None, detail: detail.into(), diff: None, backup: None }
    }

    pub fn warn(code: &'static str, subject: Subject, detail: impl Into<String>) -> Change {
        Change::new(Action::Warn, code, subject, detail)
    }

    pub fn at(self, path: impl Into<PathBuf>) -> Change {
        Change { path: Some(path.into()), ..self }
    }

    pub fn writes(&self) -> bool {
        matches!(self.action, Action::Create | Action::Update | Action::Remove)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connector_id: Option<String>,
    pub scope: Scope,
    /// The root that was used, at project scope.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project_dir: Option<PathBuf>,
    pub dry_run: bool,
    pub changes: Vec<Change>,
    pub next_steps: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Warn,
    Fail,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Check {
    pub connector_id: String,
    pub status: Status,
    pub code: &'static str,
    #[serde(flatten)]
    pub subject: Subject,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    pub detail: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Diagnosis {
    /// No check failed.
    pub ok: bool,
    pub checks: Vec<Check>,
}
