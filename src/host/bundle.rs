//! The table `[plugins.bundle]` says how `bundle` writes a format of plugin.
//!
//! In its values, `<id>` is the connector's id.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Host, Mcp, Pattern, PluginFormat, plugin_formats};
use crate::surface::Surface;

/// This folder of a plugin holds the runner and the connector's own files.
pub const RUNTIME: &str = "runtime";
/// This manifest may be the author's, so only some of its keys are ours.
pub const PACKAGE_FILE: &str = "package.json";
/// This file describes a server to the MCP registry.
pub const REGISTRY_FILE: &str = "server.json";
pub const LINKS_FILE: &str = "install-links.md";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BundleRow {
    /// The plugin lies in this folder of the tree. It is empty for a host that installs a whole repository.
    pub folder: String,
    /// These surfaces lie here, and not in their usual places.
    pub paths: BTreeMap<Surface, String>,
    /// Where the plugin would meet another host's files at the top of the tree, it moves to this folder.
    pub apart_folder: Option<String>,
    /// Where such a plugin cannot move as a whole, these surfaces move to these paths.
    pub apart_paths: BTreeMap<Surface, String>,
    /// The manifest starts with these keys.
    pub manifest: Map<String, Value>,
    /// The manifest takes these fields of the definition.
    pub fields: Vec<ManifestField>,
    /// The manifest cannot do without these.
    pub needs: Vec<ManifestField>,
    /// A plugin's name has to fit this pattern.
    pub name_pattern: Option<Pattern>,
    /// This puts that pattern into words.
    pub name_rule: String,
    /// This is the catalogue. It may hold `<marketplace>`, `<owner>`, `<description>` and `<folder>`.
    pub catalogue: Option<Value>,
    /// The host replaces this with the plugin's folder in a hook's command.
    pub root_in_hooks: Option<String>,
    /// This stands for the plugin's folder in a server. `.` is for a server that starts in the plugin.
    pub root_in_servers: Option<String>,
    /// This stands for the plugin's data folder in a server.
    pub data_in_servers: Option<String>,
    /// The host fills those two, and its settings, in prompts too.
    pub fills_prompts: bool,
    /// This variable tells a hook the data folder.
    pub data_variable: Option<String>,
    /// The host names the items of these surfaces `<id>:<name>`.
    pub prefixed: Vec<Surface>,
    /// The host puts this before the name of each of the plugin's servers.
    pub server_prefix: Option<String>,
    /// The plugin's servers are in this dialect, and not in the host's usual one.
    pub mcp: Option<Mcp>,
    /// The host takes a plugin's commands only as skills.
    pub commands_as_skills: bool,
    pub memory: MemoryForm,
    /// The host cuts what a hook adds to the context at this many characters.
    pub max_context: Option<usize>,
    /// The host ignores an update that keeps the version.
    pub updates_by_version: bool,
    /// The host does not pass the answers to its settings on, so only their variables count.
    pub ignores_answers: bool,
    /// For a host whose plugins are code, this names a template in `hosts/modules/`, and the file to write.
    pub module: Option<BundleModule>,
    /// A user installs the plugin like this. `<source>` is the repository in its short form and `<url>` in its long
    /// one, or else both are `<tree>`, the tree's folder. `<repository>` is the last part of that, and `<plugin>` the
    /// plugin's folder.
    pub install: String,
    /// The value replaces `install` where the tree has the catalogue that the key names, and the plugin has not moved.
    pub install_beside: BTreeMap<String, String>,
    /// This replaces `install` where the plugin has moved.
    pub install_apart: Option<String>,
    /// A user has to do this before the plugin's hooks run.
    pub hooks_need: Option<String>,
    pub guests: Vec<BundleGuest>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BundleModule {
    pub template: String,
    pub path: String,
    /// The module adds the items of these surfaces to the host's settings.
    #[serde(default)]
    pub holds: Vec<Surface>,
}

/// A guest is another format that the same plugin serves.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BundleGuest {
    /// This is a host's id, or the name of a format that is no one host's.
    pub format: String,
    pub name: String,
    pub lacks: Vec<Surface>,
    /// It passes a reference to a variable on as text.
    #[serde(default)]
    pub lacks_variables: bool,
    pub install: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum ManifestField {
    DisplayName,
    Version,
    Description,
    Author,
    /// This is the author, without a `url`.
    #[strum(serialize = "author")]
    AuthorWithoutUrl,
    Homepage,
    Repository,
    License,
    Keywords,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum MemoryForm {
    /// The host loads no file, so a hook says the text when a session starts.
    #[default]
    Hook,
    File,
    /// Each entry is a rule in a folder.
    Rules,
}

/// Returns the formats that `bundle` writes. Of those at the top of the tree, the first keeps its place.
pub fn bundle_formats() -> impl Iterator<Item = (&'static Host, &'static PluginFormat, &'static BundleRow)> {
    plugin_formats().into_iter().filter_map(|(host, format)| Some((host, format, format.bundle.as_ref()?)))
}

/// Tells whether a bundle could have a file of ours at this path.
pub fn is_bundle_file(path: &str) -> bool {
    let is_in = |place: &String| path.strip_prefix(place).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    let has = |(_, format, row): (&Host, &PluginFormat, &BundleRow)| {
        let usual = Surface::all().filter_map(|surface| format.part(surface)?.paths.first());
        let named = row.paths.values().chain(row.apart_paths.values()).chain(row.module.iter().map(|it| &it.path));
        let mut at_top = usual.chain(named).chain(&format.manifests).filter(|_| row.folder.is_empty());
        at_top.any(is_in) || [&row.folder].into_iter().chain(&row.apart_folder).chain(&format.catalogue).any(is_in)
    };
    let is_archive = path.ends_with(".mcpb") && !path.contains('/');
    path != PACKAGE_FILE
        && (is_archive
            || [REGISTRY_FILE, LINKS_FILE].contains(&path)
            || is_in(&RUNTIME.to_owned())
            || bundle_formats().any(has))
}

/// Tells whether a bundle could have this key of ours in the file at this path.
pub fn is_package_key(path: &str, at: &[String]) -> bool {
    let has = |(_, format, row): (&Host, &PluginFormat, &BundleRow)| {
        let is_field = |key: &String| row.fields.iter().any(|&field| <&str>::from(field) == key);
        let is_ours = |key: &String| key == "name" || is_field(key) || row.manifest.contains_key(key);
        format.manifests[0] == PACKAGE_FILE && at.first().is_some_and(is_ours)
    };
    path == PACKAGE_FILE && bundle_formats().any(has)
}
