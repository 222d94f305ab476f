//! Reads a host's files as the fields of a definition, through the rows that wrote them. It is the inverse of
//! rendering.
//!
//! Nothing here fails. What cannot be read, or cannot be said in a definition, is left out with a warning.

mod admit;
mod credentials;
mod fields;
mod files;
mod hooks;
mod instructions;
mod memory;
mod permissions;
pub mod plain;
pub mod project;
mod prompts;
mod server_entry;
mod servers;
mod skills;
pub mod source;
mod syntax;
mod tool_policy;
mod unread;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::{Serialize, Serializer};
use ts_rs::TS;

use self::admit::Admission;
use crate::code::Code;
use crate::connector::{Command, Memory, Permissions, Server, Skill, Subagent};
use crate::env::Env;
use crate::error::Diagnostic;
use crate::fs::view::View;
use crate::host::Host;
use crate::parallel;
use crate::state::ledger::Ledger;
use crate::state::secrets::Secrets;
use crate::surface::Surface;

/// Fewer items than this are read sooner than a thread starts.
const ITEMS_PER_THREAD: usize = 16;

/// With an id, this is a valid definition.
#[derive(Debug, Default, Serialize)]
pub struct Config {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub servers: BTreeMap<String, Server>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<Command>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skills: Vec<Skill>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub subagents: Vec<Subagent>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub memory: Vec<Memory>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub hooks: hooks::CommandHooks,
    #[serde(skip_serializing_if = "Permissions::is_empty")]
    pub permissions: Permissions,
}

#[derive(Debug, Serialize, TS)]
pub struct Ingested {
    #[ts(type = "unknown")]
    pub config: Config,
    #[serde(serialize_with = "as_sentences")]
    #[ts(as = "Vec<String>")]
    pub warnings: Vec<Diagnostic>,
}

/// This is an item under the name that the host has for it, which need not be valid in a definition.
#[derive(Debug)]
pub struct FoundItem<T> {
    pub name: String,
    pub path: PathBuf,
    pub item: T,
}

/// Reads one host's files at the scope of `env`.
pub struct HostReader<'a> {
    pub host: &'a Host,
    pub env: &'a Env,
    pub view: &'a dyn View,
    /// The ledger knows where secrets were filled in, and which files stand for something other than they seem to.
    pub ledger: &'a Ledger,
    /// These are values to give back as `${secret:NAME}` wherever a server has them.
    pub secrets: Secrets,

    /// The project is a source to install, which is taken as it is. Credentials in it are no secret of the user's.
    is_source: bool,
    /// The source's files are all in a repository, so none is private or for one machine.
    is_published: bool,
    /// Fields that a definition has no place for are kept for this host, and are no loss.
    keeps_rest: bool,
    /// Each names its file, and none quotes a credential.
    pub warnings: Vec<Diagnostic>,
}

impl<'a> HostReader<'a> {
    pub fn new(host: &'a Host, env: &'a Env, view: &'a dyn View, ledger: &'a Ledger) -> HostReader<'a> {
        HostReader {
            host,
            env,
            view,
            ledger,
            secrets: Secrets::new(),
            is_source: false,
            is_published: false,
            keeps_rest: false,
            warnings: Vec::new(),
        }
    }

    pub fn ingest(mut self, surfaces: &[Surface]) -> Ingested {
        let wants = |surface| surfaces.contains(&surface);
        let servers = if wants(Surface::Mcp) { self.servers() } else { Vec::new() };
        let (mut skills, mut commands_as_skills) =
            if wants(Surface::Skills) || wants(Surface::Commands) { self.skills() } else { Default::default() };
        skills.retain(|_| wants(Surface::Skills));
        commands_as_skills.retain(|_| wants(Surface::Commands));
        let mut commands = if wants(Surface::Commands) { self.commands() } else { Vec::new() };
        let with_files: BTreeSet<String> = commands.iter().map(|found| found.name.clone()).collect();
        commands.extend(commands_as_skills.into_iter().filter(|found| !with_files.contains(&found.name)));
        let subagents = if wants(Surface::Subagents) { self.subagents() } else { Vec::new() };
        let memory = if wants(Surface::Memory) { self.memory() } else { Vec::new() };
        let hooks = if wants(Surface::Hooks) { self.hooks() } else { Default::default() };
        let permissions = if wants(Surface::Permissions) { self.permissions() } else { Default::default() };
        if Surface::all().all(wants) {
            self.warn_of_other_settings();
            self.warn_of_statusline();
            self.warn_of_hook_modules();
            self.warn_of_plugins();
        }

        let mut admission = Admission::new(&mut self);
        let config = Config {
            servers: admission.servers(servers),
            commands: admission.items(commands),
            skills: admission.items(skills),
            subagents: admission.items(subagents),
            memory: admission.items(memory),
            hooks,
            permissions,
        };
        // One file may serve several surfaces.
        let mut seen = BTreeSet::new();
        self.warnings.retain(|warning| seen.insert(warning.detail.clone()));
        Ingested { config, warnings: self.warnings }
    }

    /// Reads many items on more than one core, until there are `enough`. The warnings keep the order of the items.
    fn read_each<T: Sync, R: Send>(
        &mut self,
        items: &[T],
        enough: impl Fn() -> bool + Sync,
        read: impl Fn(&mut HostReader, &T) -> R + Sync,
    ) -> Vec<R> {
        let with_own_warnings = |item: &T| {
            let mut reader = HostReader { secrets: self.secrets.clone(), warnings: Vec::new(), ..*self };
            (read(&mut reader, item), reader.warnings)
        };
        let (results, warnings): (_, Vec<_>) =
            parallel::map_until(items, items.len() / ITEMS_PER_THREAD, enough, with_own_warnings).into_iter().unzip();
        self.warnings.extend(warnings.into_iter().flatten());
        results
    }

    fn warn(&mut self, path: &Path, message: impl Display) {
        self.warnings.push(Diagnostic::in_file(Code::Lossy, path, message));
    }

    fn leave_file_out(&mut self, path: &Path, problem: impl Display) {
        self.warn(path, format!("{problem}; the file is left out"));
    }

    fn leave_action_out(&mut self, path: &Path) {
        self.warn(path, "it runs a connector's action, which is code, so it is left out");
    }

    /// Warns of one item in a file that may hold many.
    fn warn_of(&mut self, path: &Path, name: &str, message: impl Display) {
        self.warnings.push(Diagnostic::in_file(Code::Lossy, path, message).about(name));
    }
}

fn as_sentences<S: Serializer>(warnings: &[Diagnostic], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(warnings.iter().map(|warning| &warning.detail))
}
