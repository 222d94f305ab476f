//! Describes the eight kinds of thing that the store knows, and what can be wrong with each.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use super::content::{StoredContent, takes_agents_as_stored};
use super::{Store, claims};
use crate::code::Code;
use crate::connector::{SKILL_FILE, Skill};
use crate::edit::frontmatter;
use crate::error::{Diagnostic, Result};
use crate::fs::files;
use crate::host;
use crate::ids::{HostId, Name, Owner, StoreItemKind};
use crate::report::Subject;
use crate::surface::Surface;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum ResourceKind {
    Skill,
    Agent,
    ProjectConfig,
    InstructionFile,
    LlmsTxt,
    Memory,
    Session,
    Plan,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Resource {
    pub kind: ResourceKind,
    pub name: String,
    /// This is a skill's folder, and any other kind's file.
    pub path: PathBuf,
    /// It is in the store, has its like there, is tracked where it lies, or was installed by a connector.
    pub managed: bool,
    pub in_store: bool,
    /// This is the host whose folder holds it, unless several share that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<HostId>,
    /// This is the connector that installed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connector_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// These are the hosts that it is linked to.
    pub links: Vec<HostId>,
    /// Something else lies in these places under the same kind and name.
    pub conflicts: Vec<PathBuf>,
    /// Each problem is a sentence that says what is wrong with it.
    pub problems: Vec<String>,
}

impl ResourceKind {
    pub fn as_str(self) -> &'static str {
        match self {
            ResourceKind::Skill => "skill",
            ResourceKind::Agent => "agent",
            ResourceKind::ProjectConfig => "project-config",
            ResourceKind::InstructionFile => "instruction-file",
            ResourceKind::LlmsTxt => "llms-txt",
            ResourceKind::Memory => "memory",
            ResourceKind::Session => "session",
            ResourceKind::Plan => "plan",
        }
    }

    /// Skills and agents are copied into the store, and can be linked. The rest is tracked where it lies.
    pub fn is_stored(self) -> bool {
        matches!(self, ResourceKind::Skill | ResourceKind::Agent)
    }

    pub(super) fn subject(self, name: &str) -> Subject {
        let surface = match self {
            ResourceKind::Skill => Some(Surface::Skills),
            ResourceKind::Agent => Some(Surface::Subagents),
            _ => None,
        };
        Subject { surface, ..claims::named(name) }
    }

    pub(super) fn item_kind(self) -> StoreItemKind {
        match self {
            ResourceKind::Skill => StoreItemKind::Skill,
            ResourceKind::Agent => StoreItemKind::Agent,
            ResourceKind::Memory => StoreItemKind::Memory,
            ResourceKind::Session => StoreItemKind::Session,
            ResourceKind::Plan => StoreItemKind::Plan,
            ResourceKind::ProjectConfig | ResourceKind::InstructionFile | ResourceKind::LlmsTxt => {
                StoreItemKind::Tracked
            }
        }
    }

    pub(super) fn owner(self, name: &str) -> Owner {
        self.item_kind().owner(name)
    }

    /// Returns the skills or the agents in the store.
    pub(super) fn stored(self, store: &Store) -> Vec<(String, PathBuf)> {
        match self {
            ResourceKind::Skill => skills_in(store, &store.path("skills")),
            _ => files::with_ext(store.view, &store.path("agents"), ".md"),
        }
    }

    /// Returns where a skill or an agent lies in the store.
    pub(super) fn path(self, store: &Store, name: &str) -> Result<PathBuf> {
        let name = claims::checked_name(name)?;
        Ok(store.path(&if self == ResourceKind::Skill {
            format!("skills/{name}")
        } else {
            format!("agents/{name}.md")
        }))
    }

    /// Returns the file that makes the thing at `path` what it is.
    pub(super) fn main_file(self, path: &Path) -> PathBuf {
        if self == ResourceKind::Skill { path.join(SKILL_FILE) } else { path.to_owned() }
    }
}

pub(super) fn skills_in(store: &Store, folder: &Path) -> Vec<(String, PathBuf)> {
    files::entries(store.view, folder)
        .into_iter()
        .filter(|(_, path)| store.view.is_file(&path.join(SKILL_FILE)))
        .collect()
}

/// Returns a Markdown file's frontmatter and body.
pub(super) fn document(store: &Store, path: &Path) -> Result<(Map<String, Value>, String), Diagnostic> {
    parsed(&files::text(store.view, path)?)
}

fn parsed(text: &str) -> Result<(Map<String, Value>, String), Diagnostic> {
    frontmatter::read(text)
        .map_err(|error| Diagnostic::new(Code::Unparsable, format!("Its frontmatter does not parse: {error}.")))
}

impl Resource {
    pub(super) fn new(kind: ResourceKind, name: String, path: PathBuf) -> Resource {
        let (links, conflicts, problems) = Default::default();
        let (host, connector_id, description) = Default::default();
        Resource {
            kind,
            name,
            path,
            managed: false,
            in_store: false,
            host,
            connector_id,
            description,
            links,
            conflicts,
            problems,
        }
    }

    /// Reads a skill or an agent.
    pub(super) fn content(&self, store: &Store) -> Result<StoredContent, Diagnostic> {
        StoredContent::read(store, self.kind, &self.path, self.host.as_deref().and_then(host::find))
    }

    /// Reads the file for its description and its problems.
    pub(super) fn inspected(mut self, store: &Store) -> Resource {
        let path = self.kind.main_file(&self.path);
        let outcome = match self.kind {
            ResourceKind::Session => Ok(()),
            ResourceKind::Agent
                if self.host.as_deref().and_then(host::find).is_some_and(|host| !takes_agents_as_stored(host)) =>
            {
                let text = self.content(store).map(|content| {
                    content.files.values().map(|it| String::from_utf8_lossy(&it.bytes)).collect::<String>()
                });
                text.and_then(|text| parsed(&text)).map(|(fields, body)| self.check_fields(&fields, &body))
            }
            ResourceKind::Skill | ResourceKind::Agent | ResourceKind::Memory | ResourceKind::Plan => {
                document(store, &path).map(|(fields, body)| self.check_fields(&fields, &body))
            }
            _ => files::text(store.view, &path).map(|text| self.check_text(&text)),
        };
        self.problems.extend(outcome.err().map(|problem| problem.detail));
        self
    }

    fn check_fields(&mut self, fields: &Map<String, Value>, body: &str) {
        let field =
            |name: &str| fields.get(name).and_then(Value::as_str).map(str::trim).filter(|text| !text.is_empty());
        self.description = field("description").map(str::to_owned);
        let required: &[&str] = match self.kind {
            ResourceKind::Skill | ResourceKind::Agent => &["name", "description"],
            ResourceKind::Memory if !self.path.ends_with("MEMORY.md") => &["name"],
            _ => &[],
        };
        let mut problem = |text: String| self.problems.push(text);
        required
            .iter()
            .filter(|name| field(name).is_none())
            .for_each(|name| problem(format!("Its frontmatter has no `{name}`.")));
        if body.trim().is_empty() {
            problem("It has no body.".into());
        }
        let Some(name) = field("name").filter(|_| self.kind == ResourceKind::Skill) else { return };
        if name != self.name {
            problem(format!("Its `name` is \"{name}\", but its folder is \"{}\".", self.name));
        }
        if Name::parse(name).is_none() || name.len() > Skill::MAX_NAME {
            problem(format!("Its `name` must be at most {} lowercase letters, digits and hyphens.", Skill::MAX_NAME));
        }
        if field("description").is_some_and(|text| text.chars().count() > Skill::MAX_DESCRIPTION) {
            problem(format!("Its `description` is over {} characters.", Skill::MAX_DESCRIPTION));
        }
    }

    fn check_text(&mut self, text: &str) {
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
        if lines.peek().is_none() {
            self.problems.push("It is empty.".into());
        } else if self.kind == ResourceKind::LlmsTxt {
            if lines.next_if(|line| line.starts_with("# ")).is_none() {
                self.problems.push("It does not start with a title (\"# Name\").".into());
            }
            let summary: Vec<&str> = lines.map_while(|line| line.strip_prefix('>')).map(str::trim).collect();
            self.description = Some(summary.join(" ")).filter(|summary| !summary.is_empty());
        }
    }
}
