//! Finds where a plugin keeps each surface: by its manifest, by its marketplace's entry, or by custom.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Entry, Source, usual_format};
use crate::connector::SKILL_FILE;
use crate::destination::Scope;
use crate::edit::{self, as_list};
use crate::env::Env;
use crate::error::Result;
use crate::fs::paths::join;
use crate::host::{self, Host, PluginFormat, PluginPart};
use crate::read::skills::SKILL_DEPTH;

/// Repositories of skills keep some in these hidden folders too.
const SKILL_PLACES: [&str; 4] = ["skills", "skills/.curated", "skills/.experimental", "skills/.system"];
/// The search of a whole tree goes this deep.
const TREE_DEPTH: usize = 6;

pub struct Layout<'a> {
    pub folder: &'a Path,
    pub host: &'static Host,
    pub format: &'static PluginFormat,
    /// This is null if the plugin has none.
    pub manifest: Value,
    pub manifest_path: PathBuf,
    pub entry: Option<&'a Entry>,
}

/// This is one place that holds items of a surface.
pub enum Holder {
    /// A path that the plugin names has to exist, while a usual one need not.
    Path { path: PathBuf, is_named: bool },
    /// The manifest holds the items itself.
    Inline(Value),
}

impl<'a> Layout<'a> {
    /// Returns the layout that a folder has by custom, which is that of the richest format.
    pub fn usual(folder: &'a Path, entry: Option<&'a Entry>) -> Layout<'a> {
        let (host, format) = entry.map_or_else(usual_format, |entry| (entry.host, entry.format));
        Layout { folder, host, format, manifest: Value::Null, manifest_path: folder.to_owned(), entry }
    }

    /// Returns the value under a dotted key, from the manifest or else from the entry.
    pub fn field(&self, key: &str) -> &Value {
        self.fields(key).next().unwrap_or(&Value::Null)
    }

    fn fields(&self, key: &str) -> impl Iterator<Item = &Value> {
        let manifests = [&self.manifest].into_iter().chain(self.entry.map(|entry| &entry.fields));
        manifests.filter_map(move |manifest| edit::value_at(manifest, key.split('.'))).filter(|value| !value.is_null())
    }

    pub fn holders(&self, part: &PluginPart) -> Vec<Holder> {
        let values = Vec::from_iter(part.key.iter().flat_map(|key| self.fields(key)));
        let holder = |value: &Value| match value.as_str() {
            // A path that starts at the root is joined as it is, and so leads out of the source.
            Some(path) if Path::new(path).has_root() => Holder::Path { path: path.into(), is_named: true },
            Some(path) => Holder::Path { path: join(self.folder, &path.replace('\\', "/")), is_named: true },
            None => Holder::Inline(value.clone()),
        };
        let named = values.iter().copied().flat_map(as_list);
        // Entries that share a folder each name their own share of it.
        let is_share = self.entry.is_some_and(|entry| {
            (entry.is_at_top || entry.stands_for_manifest()) && part.key.iter().any(|key| !entry.fields[key].is_null())
        });
        let usual = part.paths.iter().filter(|_| values.is_empty() || part.adds && !is_share);
        let usual = usual.map(|path| Holder::Path { path: join(self.folder, path), is_named: false });
        usual.chain(named.map(holder)).collect()
    }
}

impl Source<'_> {
    pub(super) fn layout<'a>(&self, folder: &'a Path, entry: Option<&'a Entry>) -> Result<Layout<'a>> {
        for (host, format) in host::plugin_formats() {
            for manifest_path in format.manifests.iter().map(|name| join(folder, name)) {
                let manifest = match (self.json(&manifest_path), &format.manifest_key) {
                    (manifest, None) => manifest?,
                    (manifest, Some(key)) => manifest.ok().flatten().filter(|manifest| manifest.pointer(key).is_some()),
                };
                if let Some(manifest) = manifest {
                    // Such an entry says what the plugin holds, and the manifest at most what it is called.
                    let is_whole = entry.is_some_and(|entry| entry.stands_for_manifest() && entry.is_at_top);
                    let manifest = if is_whole { json!({}) } else { manifest };
                    return Ok(Layout { folder, host, format, manifest, manifest_path, entry });
                }
            }
        }
        Ok(Layout::usual(folder, entry))
    }

    /// Returns the skills at a place, which is one skill or a folder of them.
    pub(super) fn skills_at(&self, place: &Path, depth: usize) -> Vec<PathBuf> {
        if self.view.exists(&place.join(SKILL_FILE)) {
            return vec![place.to_owned()];
        }
        self.reader(usual_format().0).skill_folders(place, depth)
    }

    /// Finds the skills of a folder that has no manifest: in the usual places, or else anywhere.
    pub(super) fn search_skills(&self, folder: &Path) -> Vec<PathBuf> {
        let env = Env { project: folder.to_owned(), ..self.env.at(Scope::Project) };
        let of_host =
            |host: &Host| host.skills.as_ref().map(|row| host.resolve_all(row.places.own(env.scope), &env, self.view));
        let mut places = Vec::from_iter(SKILL_PLACES.map(|place| join(folder, place)));
        for place in host::all().filter_map(of_host).flatten() {
            if !places.contains(&place) {
                places.push(place);
            }
        }
        let mut found = self.skills_at(folder, 1);
        found.extend(places.iter().flat_map(|place| self.skills_at(place, SKILL_DEPTH)));
        if found.is_empty() { self.skills_at(folder, TREE_DEPTH) } else { found }
    }
}
