//! The table `[installed_plugins]` says how to tell that the host has a plugin from its own marketplace.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use super::{Host, PathRule};
use crate::edit::{self, Format};
use crate::env::Env;
use crate::fs::files;
use crate::fs::view::View;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InstalledPlugins {
    /// With a `key`, these are settings files, the one that wins first. Without it, each is a folder of plugins.
    pub paths: Vec<PathRule>,
    pub format: Option<Format>,
    /// This key maps `<plugin>@<marketplace>` to a switch, or to a table with `enabled`.
    pub key: Option<String>,
}

impl Host {
    /// Returns the name of each plugin that is installed and on, with the file or folder which shows that.
    pub fn installed_plugins(&self, env: &Env, view: &dyn View) -> BTreeMap<String, PathBuf> {
        let Some(row) = &self.installed_plugins else { return BTreeMap::new() };
        let mut plugins = BTreeMap::new();
        for path in self.resolve_all(&row.paths, env, view).into_iter().rev() {
            let Some((key, format)) = row.key.as_ref().zip(row.format) else {
                plugins.extend(files::entries(view, &path).into_iter().filter(|(_, plugin)| view.is_folder(plugin)));
                continue;
            };
            let settings =
                view.text(&path).filter(|text| text.contains(key)).and_then(|it| edit::read(format, &it).ok());
            for (plugin, switch) in settings.iter().filter_map(|settings| settings[key].as_object()).flatten() {
                let name = plugin.split('@').next().unwrap_or_default().to_owned();
                match *switch != false && switch["enabled"] != false {
                    true => plugins.insert(name, path.clone()),
                    false => plugins.remove(&name),
                };
            }
        }
        plugins
    }
}
