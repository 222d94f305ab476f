//! The items are what renderers see: a connector's, or one thing from the store.

use std::collections::BTreeMap;

use super::{ActionDef, Command, Hook, Memory, Server, Skill, Statusline, Subagent};
use crate::hook_event::HookEvent;
use crate::ids::HostId;
use crate::surface::Surface;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Items {
    /// The id names the blocks, folders and files that hold several items.
    pub id: String,
    pub display_name: Option<String>,
    /// A definition's `server` is here too, under the id. Renderers want [`Items::servers_for`].
    pub servers: BTreeMap<String, Server>,
    pub commands: Vec<Command>,
    pub skills: Vec<Skill>,
    pub subagents: Vec<Subagent>,
    pub memory: Vec<Memory>,
    /// Each event here has at least one hook. They are in the author's order.
    pub hooks: BTreeMap<HookEvent, Vec<Hook>>,
    pub statusline: Option<Statusline>,
    pub actions: Vec<ActionDef>,
    pub platforms: BTreeMap<HostId, HostOverride>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct HostOverride {
    /// These are the surfaces set to `false`.
    pub off: Vec<Surface>,
    /// Each is already merged over the connector's own server. `None` leaves the server out.
    pub servers: BTreeMap<String, Option<Server>>,
    pub memory: MemoryOverride,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MemoryOverride {
    /// The path is relative to the scope's root, with `/`, and never outside it.
    pub path: Option<String>,
    pub mode: Option<MemoryMode>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryMode {
    Block,
    AgentsImport,
}

impl Items {
    /// Returns the display name, or else the id.
    pub fn title(&self) -> &str {
        self.display_name.as_deref().unwrap_or(&self.id)
    }

    /// Returns the servers as overridden for one host, without those turned off there.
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

    /// Tells whether the connector has something on this surface that is not turned off for this host.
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

    /// Returns the author's texts on a surface that may name a file, with each host's own versions of a server.
    pub fn texts_mut(&mut self, surface: Surface) -> Vec<&mut String> {
        match surface {
            Surface::Mcp => {
                let overridden = self.platforms.values_mut().flat_map(|it| it.servers.values_mut().flatten());
                self.servers.values_mut().chain(overridden).flat_map(Server::launch_texts_mut).collect()
            }
            Surface::Commands => self.commands.iter_mut().map(|command| &mut command.prompt).collect(),
            Surface::Skills => self.skills.iter_mut().map(|skill| &mut skill.body).collect(),
            Surface::Subagents => self.subagents.iter_mut().map(|subagent| &mut subagent.prompt).collect(),
            Surface::Memory => self.memory.iter_mut().map(|entry| &mut entry.content).collect(),
            Surface::Hooks | Surface::Statusline | Surface::Actions => Vec::new(),
        }
    }
}
