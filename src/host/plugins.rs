//! Each `[[plugins]]` table describes one format of plugin that a host installs. Paths are relative to the plugin.

use serde::Deserialize;

use super::Host;
use crate::ids::HostId;
use crate::surface::Surface;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PluginFormat {
    /// A folder with several manifests is read by the format with the lowest rank, which is the richest.
    pub rank: u8,
    pub manifests: Vec<String>,
    /// Other things have a file of that name too, so it is a manifest only with something at this JSON pointer.
    pub manifest_key: Option<String>,
    /// This file lists the plugins of a marketplace.
    pub catalogue: Option<String>,
    /// The host fills `${NAME}` with the plugin's folder for these names.
    #[serde(default)]
    pub root_variables: Vec<String>,
    /// It fills these with the plugin's data folder.
    #[serde(default)]
    pub data_variables: Vec<String>,
    pub settings: Option<SettingsForm>,
    #[serde(default)]
    pub mcp: PluginPart,
    #[serde(default)]
    pub skills: PluginPart,
    #[serde(default)]
    pub commands: PluginPart,
    #[serde(default)]
    pub subagents: PluginPart,
    #[serde(default)]
    pub hooks: PluginPart,
    /// Its paths are instruction files, or folders of rules.
    #[serde(default)]
    pub memory: PluginPart,
    /// These keys of the manifest, and these paths, hold what no definition can.
    #[serde(default)]
    pub unread: Vec<String>,
    /// `bundle` writes the format if it has this table.
    pub bundle: Option<super::BundleRow>,
    #[allow(dead_code, reason = "it is there for the reader of a row")]
    pub source: String,
}

/// A part is where a plugin keeps one surface.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PluginPart {
    pub paths: Vec<String>,
    /// Under this key, the manifest may name other paths or hold the items itself. A dot nests.
    pub key: Option<String>,
    /// What the manifest names comes on top of `paths`, and not in their place.
    pub adds: bool,
    /// The files are in the dialect of this other host.
    pub dialect_of: Option<HostId>,
    pub working_folder: WorkingFolder,
}

/// This is where a server or a hook starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum WorkingFolder {
    #[default]
    Project,
    Plugin,
    /// It starts in the project, but a relative `cwd` is taken from the plugin.
    ByCwd,
}

/// This is how a manifest declares what the user is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SettingsForm {
    /// `userConfig` maps each key to a setting, and text has `${user_config.<key>}`.
    UserConfig,
    /// `settings` lists them, each with the `envVar` that servers and hooks get.
    Settings,
    /// `variables` is the JSON Schema of an object, and servers have `${<key>}`.
    Variables,
}

impl PluginFormat {
    pub fn part(&self, surface: Surface) -> Option<&PluginPart> {
        match surface {
            Surface::Mcp => Some(&self.mcp),
            Surface::Commands => Some(&self.commands),
            Surface::Skills => Some(&self.skills),
            Surface::Subagents => Some(&self.subagents),
            Surface::Hooks => Some(&self.hooks),
            Surface::Memory => Some(&self.memory),
            Surface::Statusline | Surface::Actions | Surface::Permissions => None,
        }
    }
}

impl PluginPart {
    /// Returns the host whose row describes the files.
    pub fn dialect(&self, own: &'static Host) -> &'static Host {
        self.dialect_of.as_ref().and_then(|id| super::find(id)).unwrap_or(own)
    }
}

/// Returns every format with its host, the richest first.
pub fn plugin_formats() -> Vec<(&'static Host, &'static PluginFormat)> {
    let mut formats = Vec::from_iter(super::all().flat_map(|host| host.plugins.iter().map(move |it| (host, it))));
    formats.sort_by_key(|(_, format)| format.rank);
    formats
}
