//! Reads the manifests of npm packages: a connector's own, and the project's.

use std::path::Path;

use serde_json::Value;

use super::view::View;

pub const MODULES: &str = "node_modules";

/// Returns the folder's package.json, or null if it has none that parses.
pub fn manifest(folder: &Path, view: &dyn View) -> Value {
    let text = view.text(&folder.join("package.json")).unwrap_or_default();
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}

/// Returns the first folder from `start` upwards that has a package.json, with the content of that file.
pub fn nearest<'a>(start: &'a Path, view: &dyn View) -> Option<(&'a Path, Value)> {
    start.ancestors().map(|folder| (folder, manifest(folder, view))).find(|(_, found)| !found.is_null())
}

/// Tells whether the package is among the dependencies, the optional ones or those of `also`, under its name or an
/// alias.
pub fn asks_for(manifest: &Value, name: &str, also: &str) -> bool {
    let alias = format!("npm:{name}@");
    let lists = ["dependencies", "optionalDependencies", also].map(|field| manifest[field].as_object());
    let mut wanted = lists.into_iter().flatten().flatten();
    wanted.any(|(key, range)| key == name || range.as_str().is_some_and(|range| range.starts_with(&alias)))
}

/// Tells whether an install in the project with this manifest brings the package.
pub fn declares(manifest: &Value, name: &str) -> bool {
    asks_for(manifest, name, "devDependencies")
}
