//! The items are what renderers see: a connector's, or one thing from the store.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::{
    ActionDef, Command, Hook, Memory, Permissions, PromptSyntax, ResourceFile, Run, Server, Skill, Statusline, Subagent,
};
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
    /// This list may hold a name once for each of its [audiences](super::Audience), and so may the next three.
    pub commands: Vec<Command>,
    pub skills: Vec<Skill>,
    pub subagents: Vec<Subagent>,
    pub memory: Vec<Memory>,
    /// Each event here has at least one hook. They are in the author's order.
    pub hooks: BTreeMap<HookEvent, Vec<Hook>>,
    pub statusline: Option<Statusline>,
    pub actions: Vec<ActionDef>,
    pub permissions: Permissions,
    pub platforms: BTreeMap<HostId, HostOverride>,
    /// These are printed after a first install.
    pub next_steps: Vec<String>,
    /// This maps `<namespace>:<name>` to the installed name. A key with a slash in front is a command's.
    pub references: BTreeMap<String, String>,
    /// A command hook gets these variables, which hold the values of inputs.
    pub hook_variables: BTreeMap<String, String>,
    /// Something names or runs the connector's own files.
    pub uses_root: bool,
    /// Something names its folder for data.
    pub uses_data: bool,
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
        let has_item = match surface {
            Surface::Mcp => self.servers_for(host).next().is_some(),
            Surface::Commands => self.commands.iter().any(|item| item.audience.has(host)),
            Surface::Skills => self.skills.iter().any(|item| item.audience.has(host)),
            Surface::Subagents => self.subagents.iter().any(|item| item.audience.has(host)),
            Surface::Memory => self.memory.iter().any(|item| item.audience.has(host)),
            Surface::Hooks | Surface::Statusline | Surface::Actions | Surface::Permissions => self.declares(surface),
        };
        has_item && !self.platforms.get(host).is_some_and(|platform| platform.off.contains(&surface))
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
            Surface::Permissions => !self.permissions.is_empty(),
            Surface::Memory => !self.memory.is_empty(),
        }
    }

    /// Returns the names of the items on a surface. A name comes once for each of its versions.
    pub fn names(&self, surface: Surface) -> Vec<&str> {
        match surface {
            Surface::Mcp => self.servers.keys().map(String::as_str).collect(),
            Surface::Commands => self.commands.iter().map(|item| &*item.name).collect(),
            Surface::Skills => self.skills.iter().map(|item| &*item.name).collect(),
            Surface::Subagents => self.subagents.iter().map(|item| &*item.name).collect(),
            Surface::Memory => self.memory.iter().map(|item| &*item.name).collect(),
            Surface::Hooks => self.hooks.keys().map(|event| event.as_str()).collect(),
            Surface::Statusline | Surface::Permissions => {
                surface.sole_name().filter(|_| self.declares(surface)).into_iter().collect()
            }
            Surface::Actions => self.actions.iter().map(|item| &*item.id).collect(),
        }
    }

    pub fn retain(&mut self, keeps: impl Fn(Surface, &str) -> bool) {
        for surface in Surface::all() {
            let keeps = |name: &str| keeps(surface, name);
            match surface {
                Surface::Mcp => self.servers.retain(|name, _| keeps(name)),
                Surface::Commands => self.commands.retain(|item| keeps(&item.name)),
                Surface::Skills => self.skills.retain(|item| keeps(&item.name)),
                Surface::Subagents => self.subagents.retain(|item| keeps(&item.name)),
                Surface::Memory => self.memory.retain(|item| keeps(&item.name)),
                Surface::Hooks => self.hooks.retain(|event, _| keeps(event.as_str())),
                Surface::Statusline | Surface::Permissions if surface.sole_name().is_some_and(keeps) => {}
                Surface::Statusline => self.statusline = None,
                Surface::Permissions => self.permissions = Permissions::default(),
                Surface::Actions => self.actions.retain(|item| keeps(&item.id)),
            }
        }
        for platform in self.platforms.values_mut() {
            platform.servers.retain(|name, _| self.servers.contains_key(name));
        }
    }

    pub fn runs_commands(&self) -> bool {
        self.hooks.values().flatten().any(|hook| matches!(hook.run, Run::Command { .. }))
    }

    /// Returns every text that a model or a person reads, with the syntax that it is in.
    pub fn prose_mut(&mut self) -> Vec<(&mut String, PromptSyntax)> {
        let (mut prompts, mut plain) = (Vec::new(), Vec::from_iter(&mut self.next_steps));
        for Command { prompt, syntax, description, argument_hint, .. } in &mut self.commands {
            prompts.push((prompt, *syntax));
            plain.extend(description.iter_mut().chain(argument_hint));
        }
        for Skill { body, syntax, description, .. } in &mut self.skills {
            prompts.push((body, *syntax));
            plain.push(description);
        }
        plain.extend(self.subagents.iter_mut().flat_map(|item| [&mut item.prompt, &mut item.description]));
        plain.extend(self.memory.iter_mut().map(|item| &mut item.content));
        prompts.extend(plain.into_iter().map(|text| (text, PromptSyntax::Portable)));
        prompts
    }

    /// Returns the entries of every item's `tools`, the strings in its `extra`, and the permission rules.
    pub fn setting_texts_mut(&mut self) -> Vec<&mut String> {
        fn strings(value: &mut Value) -> Vec<&mut String> {
            match value {
                Value::String(text) => vec![text],
                Value::Array(items) => items.iter_mut().flat_map(strings).collect(),
                Value::Object(members) => members.values_mut().flat_map(strings).collect(),
                _ => Vec::new(),
            }
        }
        let settings = self.commands.iter_mut().map(|item| (&mut item.tools, &mut item.extra));
        let settings = settings.chain(self.skills.iter_mut().map(|item| (&mut item.tools, &mut item.extra)));
        let settings = settings.chain(self.subagents.iter_mut().map(|item| (&mut item.tools, &mut item.extra)));
        let texts = settings.flat_map(|(tools, extra)| {
            tools.allow.iter_mut().flatten().chain(&mut tools.deny).chain(extra.values_mut().flat_map(strings))
        });
        let Permissions { allow, ask, deny } = &mut self.permissions;
        texts.chain(allow).chain(ask).chain(deny).collect()
    }

    /// Makes the paths in the texts follow a folder that has been copied.
    pub fn relocate(&mut self, from: &Path, to: &Path) {
        let (from, to) = (from.to_string_lossy(), to.to_string_lossy());
        for surface in Surface::all() {
            for text in self.texts_mut(surface) {
                *text = text.replace(from.as_ref(), &to);
            }
        }
        for ResourceFile { bytes, .. } in self.skills.iter_mut().flat_map(|skill| skill.resources.values_mut()) {
            if let Some(text) = str::from_utf8(bytes).ok().filter(|text| text.contains(from.as_ref())) {
                *bytes = text.replace(from.as_ref(), &to).into_bytes().into();
            }
        }
    }

    /// Returns the author's texts on a surface that may name a file, with each host's own versions of a server.
    pub fn texts_mut(&mut self, surface: Surface) -> Vec<&mut String> {
        match surface {
            Surface::Mcp => {
                let overridden = self.platforms.values_mut().flat_map(|it| it.servers.values_mut().flatten());
                self.servers.values_mut().chain(overridden).flat_map(Server::strings_mut).collect()
            }
            Surface::Commands => self.commands.iter_mut().map(|command| &mut command.prompt).collect(),
            Surface::Skills => self.skills.iter_mut().map(|skill| &mut skill.body).collect(),
            Surface::Subagents => self.subagents.iter_mut().map(|subagent| &mut subagent.prompt).collect(),
            Surface::Memory => self.memory.iter_mut().map(|entry| &mut entry.content).collect(),
            Surface::Hooks => {
                let runs = self.hooks.values_mut().flatten().map(|hook| &mut hook.run);
                runs.filter_map(|run| if let Run::Command { command, .. } = run { Some(command) } else { None })
                    .collect()
            }
            Surface::Statusline | Surface::Actions | Surface::Permissions => Vec::new(),
        }
    }
}
