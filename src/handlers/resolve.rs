//! Finds modules and packages as Node does.

use std::path::{Path, PathBuf};

use super::location::CORE;
use crate::fs::package::{self, MODULES};
use crate::fs::paths::{join, slashed};
use crate::fs::view::View;

/// Returns the real path of a file in one of the project's dependencies, or without `package` in the project itself.
pub fn find_module(package: Option<&str>, file: &str, project: &Path, view: &dyn View) -> Option<PathBuf> {
    let roots = match package {
        Some(name) => project.ancestors().map(|folder| join(&folder.join(MODULES), name)).collect(),
        None => vec![project.to_owned()],
    };
    roots.iter().map(|root| join(root, file)).find(|file| view.exists(file)).map(|file| view.real_path(&file))
}

/// Tells whether the module names this package, and Node would not find it.
pub fn lacks_core(module: &Path, view: &dyn View) -> bool {
    !has_core(module, view) && view.text(module).is_some_and(|text| text.contains(CORE))
}

/// Tells whether Node would find this package from the module.
pub fn has_core(module: &Path, view: &dyn View) -> bool {
    let own_package = || package::nearest(module.parent()?, view);
    module.ancestors().skip(1).any(|folder| view.exists(&join(&folder.join(MODULES), CORE)))
        || own_package().is_some_and(|(_, manifest)| manifest["name"] == CORE)
}

/// Returns the name by which the module's package is installed, and the module's path in it.
pub fn package_of(module: &Path, view: &dyn View) -> Option<(String, String)> {
    module.ancestors().skip(1).find_map(|folder| {
        let declared = package::manifest(folder, view)["name"].as_str()?.to_owned();
        // An alias installs it under another name.
        let installed = folder.ancestors().skip(1).take(2).find(|above| above.ends_with(MODULES));
        let name = installed.and_then(|modules| folder.strip_prefix(modules).ok()).map_or(declared, slashed);
        Some((name, slashed(module.strip_prefix(folder).ok()?)))
    })
}
