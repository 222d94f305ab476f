//! The host table has one row of data for each host.
//!
//! The types here are the format of `hosts/<id>.toml`. Code asks a row a question; it never looks at the id.

mod built_in;
mod bundle;
#[cfg(test)]
mod compile;
mod detect;
mod dialect;
pub mod fill;
mod gates;
mod handlers;
mod info;
mod install_link;
mod installed_plugins;
mod master_switches;
mod mcp;
mod memory;
mod off_switches;
mod paths;
mod pattern;
mod permissions;
mod places;
mod plugins;
mod prompts;
mod store;
mod table;
mod tools;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub use bundle::{
    BundleGuest, BundleRow, LINKS_FILE, ManifestField, MemoryForm, PACKAGE_FILE, REGISTRY_FILE, RUNTIME,
    bundle_formats, is_bundle_file, is_package_key,
};
pub use detect::{Detect, Detected, detect};
pub use dialect::{Dialect, Form};
pub use gates::{Gate, Grant, Sign};
pub use handlers::{ActionShape, Actions, Guest, HookConfig, Hooks, Shell, SplitTool, Statusline};
pub use info::{HostInfo, SurfaceInfo, hosts};
pub use install_link::InstallLink;
pub use installed_plugins::InstalledPlugins;
pub use mcp::{CommandStyle, Mcp, Part, Switch, TimeUnit, Variables};
pub use memory::{Budget, GlobStyle, Memory, Nested, Pick, Rules, ScopedRules, Setting};
pub use off_switches::OffSwitch;
pub use paths::PathRule;
pub use pattern::Pattern;
pub use permissions::{PermissionDialect, PermissionsRow};
pub use places::{Evidence, Places, SurfaceRow};
pub use plugins::{PluginFormat, PluginPart, SettingsForm, WorkingFolder, plugin_formats};
pub use prompts::{Interpolation, ManualFile, Prompts, Skills, Syntax, ToolStyle};
use serde::Deserialize;
pub use store::{LogDialect, StoreRow};
pub use table::{all, find, find_or_suggest, known, mentioning, require};
pub use tools::{Names, Tools};

use crate::env::Env;
use crate::fs::view::View;
use crate::ids::HostId;
use crate::surface::Surface;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Host {
    /// The id is the row's file name.
    #[serde(skip)]
    pub id: HostId,
    pub name: String,
    /// These are other tools' ids for this host.
    #[serde(default)]
    pub aliases: Vec<String>,
    /// It reads its configuration only when it starts.
    #[serde(default)]
    pub restart: bool,
    /// The host takes these model names. `*` stands for any text.
    #[serde(default)]
    models: Vec<String>,
    /// These are named folders, written `{name}` in paths. The first alternative that applies is the one.
    #[serde(default)]
    pub roots: BTreeMap<String, Vec<PathRule>>,
    #[serde(default)]
    pub detect: Detect,
    #[serde(default)]
    pub tools: Tools,
    pub mcp: Option<SurfaceRow<Mcp>>,
    pub commands: Option<SurfaceRow<Prompts>>,
    pub skills: Option<SurfaceRow<Skills>>,
    pub subagents: Option<SurfaceRow<Prompts>>,
    pub memory: Option<SurfaceRow<Memory>>,
    pub hooks: Option<SurfaceRow<Hooks>>,
    pub statusline: Option<SurfaceRow<Statusline>>,
    pub actions: Option<SurfaceRow<Actions>>,
    pub permissions: Option<SurfaceRow<PermissionsRow>>,
    #[serde(default)]
    pub off_switches: Vec<OffSwitch>,
    #[serde(default)]
    built_in: built_in::BuiltIn,
    #[serde(default)]
    master_switches: Vec<master_switches::MasterSwitch>,
    pub installed_plugins: Option<InstalledPlugins>,
    #[serde(default)]
    pub plugins: Vec<PluginFormat>,
    pub install_link: Option<InstallLink>,
    #[serde(default)]
    pub gates: Vec<Gate>,
    #[serde(default)]
    pub store: StoreRow,
}

impl Host {
    /// The command line knows this sentence, and makes one line of it for all hosts.
    pub fn restart_step(&self) -> String {
        format!("Restart {} to load the changes.", self.name)
    }

    /// Returns `None` if the host lacks the surface.
    pub fn places(&self, surface: Surface) -> Option<&Places> {
        match surface {
            Surface::Mcp => self.mcp.as_ref().map(|row| &row.places),
            Surface::Commands => self.commands.as_ref().map(|row| &row.places),
            Surface::Skills => self.skills.as_ref().map(|row| &row.places),
            Surface::Subagents => self.subagents.as_ref().map(|row| &row.places),
            Surface::Memory => self.memory.as_ref().map(|row| &row.places),
            Surface::Hooks => self.hooks.as_ref().map(|row| &row.places),
            Surface::Statusline => self.statusline.as_ref().map(|row| &row.places),
            Surface::Actions => self.actions.as_ref().map(|row| &row.places),
            Surface::Permissions => self.permissions.as_ref().map(|row| &row.places),
        }
    }

    /// Returns where the surface goes at `env.scope` unless something says otherwise, or `None` if the host lacks it
    /// there.
    pub fn usual_path(&self, surface: Surface, env: &Env, view: &dyn View) -> Option<PathBuf> {
        let first = |rules: &[PathRule]| rules.iter().find_map(|rule| self.resolve(rule, env, view));
        let own = self.places(surface)?.own(env.scope);
        match surface {
            Surface::Memory => {
                let memory = self.memory.as_ref()?;
                let file = memory.usual_file(&self.resolve_all(own, env, view), env.scope).map(Path::to_owned);
                file.or_else(|| first(&memory.places.at(env.scope).rules))
            }
            Surface::Commands if self.commands.as_ref()?.as_skills => {
                first(own).or_else(|| self.usual_path(Surface::Skills, env, view))
            }
            _ => first(own),
        }
    }

    pub fn takes_model(&self, model: &str) -> bool {
        self.models.iter().any(|pattern| fits(pattern, model))
    }
}

pub fn ids_of(hosts: &[&Host]) -> BTreeSet<HostId> {
    hosts.iter().map(|host| host.id.clone()).collect()
}

/// `*` stands for any text. Unlike in a glob, that includes slashes.
fn fits(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(start)
        .is_some_and(|name| (0..=name.len()).filter_map(|at| name.get(at..)).any(|end| fits(rest, end)))
}
