//! A connector: the definition that an author writes, and its validation.
//!
//! [`Connector::from_json`] checks everything once. What it returns can be trusted: names are safe as file names,
//! resource keys stay inside their skill, and hosts are canonical ids.

mod check;
pub mod paths;
mod read;
mod server;
mod size;
mod surfaces;
pub mod template;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::Value;

pub use self::check::{MAX_NAME, is_name, member_path, slug};
pub use self::server::{Server, ToolFilter, Transport};
pub use self::size::{MAX_BYTES, MAX_FILES, Size};
pub use self::surfaces::{
    ActionDef, Command, Confirm, Hook, HookEvent, Memory, OnError, Placement, Resource, Skill, Statusline,
    StatuslineHost, StatuslineOptions, Subagent, ToolPolicy,
};
use crate::error::Result;
use crate::report::Surface;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Connector {
    pub id: String,
    pub display_name: Option<String>,
    pub version: Option<String>,
    /// Absolute. The module whose default export is this connector.
    pub module: Option<PathBuf>,
    /// `server` is here too, under the connector's id. Renderers want [`Connector::servers_for`].
    pub servers: BTreeMap<String, Server>,
    pub commands: Vec<Command>,
    pub skills: Vec<Skill>,
    pub subagents: Vec<Subagent>,
    pub memory: Vec<Memory>,
    /// Only events with at least one hook, each in the author's order.
    pub hooks: BTreeMap<HookEvent, Vec<Hook>>,
    pub statusline: Option<Statusline>,
    pub actions: Vec<ActionDef>,
    pub platforms: BTreeMap<String, HostOverride>,
    /// `None` is "auto": the detected hosts.
    pub targets: Option<Vec<String>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostOverride {
    /// The surfaces set to `false`.
    pub off: Vec<Surface>,
    /// Each already merged over the connector's own server. `None` leaves the server out.
    pub servers: BTreeMap<String, Option<Server>>,
    pub memory: MemoryOverride,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MemoryOverride {
    /// Relative to the scope's root, with `/`, and never outside it.
    pub path: Option<String>,
    pub mode: Option<MemoryMode>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryMode {
    Block,
    AgentsImport,
}

impl Connector {
    /// Checks a definition, and lists every problem. On the wire a function is `{"$fn": true}` and bytes are
    /// `{"$bytes": "<base64>"}`.
    pub fn from_json(wire: &Value) -> Result<Connector> {
        read::connector(wire)
    }

    /// The display name, or else the id.
    pub fn title(&self) -> &str {
        self.display_name.as_deref().unwrap_or(&self.id)
    }

    /// The servers as overridden for one host, without those turned off there.
    pub fn servers_for<'a>(&'a self, host: &str) -> impl Iterator<Item = (&'a str, &'a Server)> + use<'a> {
        let overrides = self.platforms.get(host).map(|platform| &platform.servers);
        self.servers.iter().filter_map(move |(name, server)| {
            let server = overrides.and_then(|servers| servers.get(name)).map_or(Some(server), Option::as_ref)?;
            Some((name.as_str(), server))
        })
    }

    pub fn memory_override(&self, host: &str) -> Option<&MemoryOverride> {
        self.platforms.get(host).map(|platform| &platform.memory)
    }

    /// Whether the connector has something on this surface that is not turned off for this host.
    pub fn wants(&self, host: &str, surface: Surface) -> bool {
        self.declares(surface)
            && (surface != Surface::Mcp || self.servers_for(host).next().is_some())
            && !self.platforms.get(host).is_some_and(|platform| platform.off.contains(&surface))
    }

    pub fn declares(&self, surface: Surface) -> bool {
        match surface {
            Surface::Mcp => !self.servers.is_empty(),
            Surface::Commands => !self.commands.is_empty(),
            Surface::Skills => !self.skills.is_empty(),
            Surface::Subagents => !self.subagents.is_empty(),
            Surface::Hooks => !self.hooks.is_empty(),
            Surface::Statusline => self.statusline.is_some(),
            Surface::Actions => !self.actions.is_empty(),
            Surface::Memory => !self.memory.is_empty(),
        }
    }
}
