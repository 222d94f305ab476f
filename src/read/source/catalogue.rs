//! Reads a marketplace's catalogue, which says where each of its plugins is.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Source;
use crate::code::Code;
use crate::connector::suggestion;
use crate::error::{Error, Result};
use crate::fs::paths;
use crate::host::{self, Host, PluginFormat};

/// An entry is one plugin of a marketplace.
#[derive(Clone)]
pub struct Entry {
    pub name: String,
    pub place: Place,
    /// These may add to the plugin's manifest, or stand in for it.
    pub(super) fields: Value,
    pub(super) host: &'static Host,
    pub(super) format: &'static PluginFormat,
    /// The plugin's folder is the marketplace's own, which other entries may share.
    pub(super) is_at_top: bool,
}

#[derive(Clone)]
pub enum Place {
    /// This folder may lie outside the source.
    Folder(PathBuf),
    Repository {
        url: String,
        path: Option<String>,
        reference: Option<String>,
    },
    /// This kind of source would have to be run or unpacked.
    Other(String),
}

impl Entry {
    pub fn description(&self) -> Option<&str> {
        self.fields["description"].as_str()
    }

    /// Tells whether the entry itself says what the plugin holds.
    pub(super) fn stands_for_manifest(&self) -> bool {
        self.fields["strict"] == false
    }
}

impl Source<'_> {
    /// Returns the entries of the richest catalogue in the folder. There are none if it is no marketplace.
    pub fn entries(&self, folder: &Path) -> Result<Vec<Entry>> {
        for (host, format) in host::plugin_formats() {
            let Some(name) = &format.catalogue else { continue };
            let Some(catalogue) = self.json(&paths::join(folder, name))? else { continue };
            let entry = |fields: &Value| {
                let place = place(folder, &catalogue, &fields["source"]);
                let is_at_top = matches!(&place, Place::Folder(own) if own == folder);
                Some(Entry {
                    name: fields["name"].as_str()?.to_owned(),
                    place,
                    fields: fields.clone(),
                    host,
                    format,
                    is_at_top,
                })
            };
            return Ok(catalogue["plugins"].as_array().into_iter().flatten().filter_map(entry).collect());
        }
        Ok(Vec::new())
    }

    /// Returns the entry that is meant, or `None` where the folder is to be read as it is.
    pub fn choose(&self, folder: &Path, plugin: Option<&str>) -> Result<Option<Entry>> {
        if plugin.is_none() && self.has_definition(folder) {
            return Ok(None);
        }
        let entries = self.entries(folder)?;
        let names = Vec::from_iter(entries.iter().map(|entry| entry.name.as_str()));
        let message = match (plugin, &names[..]) {
            (None, [] | [_]) => return Ok(entries.into_iter().next()),
            (None, _) => {
                format!("The marketplace has several plugins; name one with `plugin` (--plugin): {}.", names.join(", "))
            }
            (Some(_), []) => "The source is no marketplace, so leave `plugin` (--plugin) out.".to_owned(),
            (Some(name), _) => match entries.iter().find(|entry| entry.name == name) {
                Some(entry) => return Ok(Some(entry.clone())),
                None => format!("The marketplace has no plugin {name:?}{}", suggestion(name, &names)),
            },
        };
        Err(Error::call(Code::ChoosePlugin, message))
    }
}

fn place(folder: &Path, catalogue: &Value, source: &Value) -> Place {
    let text = |key: &str| source[key].as_str().map(str::to_owned);
    let local = |path: &str| {
        let base = catalogue["metadata"]["pluginRoot"].as_str().filter(|_| !path.starts_with('.')).unwrap_or(".");
        let is_absolute = Path::new(path).has_root();
        Place::Folder(if is_absolute {
            paths::join(Path::new(path), ".")
        } else {
            paths::join(&paths::join(folder, base), path)
        })
    };
    match (source.as_str(), source["source"].as_str().unwrap_or("unknown"), text("url").or(text("repo"))) {
        (Some(path), ..) => local(path),
        (_, "local", _) => local(source["path"].as_str().unwrap_or(".")),
        (_, "github" | "url" | "git" | "git-subdir", Some(url)) => {
            Place::Repository { url, path: text("path"), reference: text("sha").or(text("ref")) }
        }
        (_, kind, _) => Place::Other(kind.to_owned()),
    }
}
