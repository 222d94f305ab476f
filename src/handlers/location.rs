//! Finds where a connector's code is on this machine, and what will start it. This comes before rendering, which does
//! no I/O.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use agent_connector_launcher::manifest::Manifest;
use agent_connector_launcher::node;
use serde::Deserialize;
use ts_rs::TS;

use super::cache::{self, CachedPackage};
use super::obstacle::Obstacle;
use crate::connector::Connector;
use crate::destination::HandlerStart;
use crate::env::Env;
use crate::fs::package::{self, MODULES};
use crate::fs::paths::{join, slashed};
use crate::fs::view::{Bytes, Node, View};
use crate::surface::{ItemForm, Surface};

pub const CORE: &str = "@agent-connector/core";

/// These are the programs that a saved command at user scope needs.
#[derive(Clone, Debug, Default, Deserialize, TS)]
pub struct Programs {
    /// This is the Node that is running.
    pub node: PathBuf,
    /// This is the launcher among the package's binaries.
    pub launcher: PathBuf,
}

/// The default is for a machine that was not looked at: nothing is amiss, and the files are empty.
#[derive(Debug, Default)]
pub struct HandlerLocation {
    /// This says why handlers cannot be installed.
    pub obstacle: Option<Obstacle>,
    /// On these surfaces, an item names a path in a package runner's cache.
    pub surfaces_in_cache: Vec<Surface>,
    /// The next two are as in the manifest.
    pub package: Option<String>,
    pub module: String,

    pub node: Vec<PathBuf>,
    pub launcher: Bytes,
    /// The module imports this package, and the project has no copy of it.
    pub lacks_core: bool,
    pub copy: Option<CachedPackage>,
}

impl HandlerLocation {
    pub fn gather(connector: &Connector, programs: &Programs, env: &Env, view: &dyn View) -> HandlerLocation {
        let has_handlers = Surface::with_form(ItemForm::Handler).any(|surface| connector.items().declares(surface));
        let gathered = match (has_handlers, env.destination().handler_start) {
            (true, HandlerStart::Search) => {
                module_of(connector, view).and_then(|module| in_project(&module, env, view))
            }
            (true, HandlerStart::Launcher) => for_user(connector, programs, env, view),
            (false, HandlerStart::Launcher) => CachedPackage::for_items(connector, env, view)
                .map(|copy| HandlerLocation { copy, ..HandlerLocation::default() }),
            (false, HandlerStart::Search) => Ok(HandlerLocation::default()),
        };
        let location = gathered
            .unwrap_or_else(|obstacle| HandlerLocation { obstacle: Some(obstacle), ..HandlerLocation::default() });
        HandlerLocation { surfaces_in_cache: cache::surfaces_in_cache(connector), ..location }
    }
}

fn module_of(connector: &Connector, view: &dyn View) -> Result<PathBuf, Obstacle> {
    let module = connector.module().ok_or(Obstacle::NoModule)?;
    let real = view.real_path(module);
    if !view.exists(module) {
        Err(Obstacle::ModuleGone(module.to_owned()))
    } else if slashed(&real).contains('\\') {
        Err(Obstacle::Backslash(real))
    } else {
        Ok(real)
    }
}

fn for_user(
    connector: &Connector,
    programs: &Programs,
    env: &Env,
    view: &dyn View,
) -> Result<HandlerLocation, Obstacle> {
    let module = module_of(connector, view)?;

    let Ok(Node::File(launcher)) = view.node(&view.real_path(&programs.launcher)) else {
        return Err(Obstacle::NoLauncher(programs.launcher.clone()));
    };
    let copy = CachedPackage::of(&module, connector.id(), env, view)?;
    let lasting = |path: PathBuf| copy.as_ref().and_then(|copy| copy.moved(&path)).unwrap_or(path);
    Ok(HandlerLocation {
        module: lasting(module).to_string_lossy().into_owned(),

        node: node_paths(&programs.node, env, view),
        launcher: launcher.bytes,
        copy,
        ..HandlerLocation::default()
    })
}

/// Node knows only its real path, which has a version in it. A link to it on PATH outlasts an upgrade.
fn node_paths(running: &Path, env: &Env, view: &dyn View) -> Vec<PathBuf> {
    let real = view.real_path(running);
    // These are made for one shell or one script.
    let fleeting = ["fnm_multishells", "yarn--", "xfs-", MODULES];
    let link = node::on_path(env.var("PATH").map(OsStr::new)).find(|path| {
        let text = path.to_string_lossy();
        *path != real && view.real_path(path) == real && !fleeting.iter().any(|name| text.contains(name))
    });
    link.into_iter().chain([real]).collect()
}

/// Names the module in a way that holds on every machine, and under every package manager.
fn in_project(module: &Path, env: &Env, view: &dyn View) -> Result<HandlerLocation, Obstacle> {
    let location = |package: Option<String>, inside: String| {
        let file = find_module(package.as_deref(), &inside, &env.project, view);
        let lacks_core = file.is_some_and(|file| lacks_core(&file, view));
        Ok(HandlerLocation { package, module: inside, lacks_core, ..HandlerLocation::default() })
    };
    let inside = module.strip_prefix(&env.project).ok().map(slashed);
    if let Some(inside) = inside.clone().filter(|inside| !inside.split('/').any(|name| name == MODULES)) {
        return location(None, inside);
    }
    let package = package_of(module, view);
    if let Some((name, file)) = package.clone()
        && (find_module(Some(&name), &file, &env.project, view).is_some()
            || package::declares(&package::manifest(&env.project, view), &name))
    {
        return location(Some(name), file);
    }
    // A workspace's own dependency. A path through `.pnpm` would hold a version.
    if let Some(inside) = inside.filter(|inside| !inside.contains("node_modules/.")) {
        return location(None, inside);
    }
    Err(package.map_or(Obstacle::OutsideProject, |(name, _)| Obstacle::NotADependency(name)))
}

/// Returns the file that a manifest leads to, as run.cjs finds it.
pub fn module_in(manifest: &Manifest, env: &Env, view: &dyn View) -> Option<PathBuf> {
    match env.destination().handler_start {
        HandlerStart::Search => find_module(manifest.package.as_deref(), &manifest.module, &env.project, view),
        HandlerStart::Launcher => Some(PathBuf::from(&manifest.module)).filter(|module| view.exists(module)),
    }
}

fn find_module(package: Option<&str>, file: &str, project: &Path, view: &dyn View) -> Option<PathBuf> {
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
    module.ancestors().skip(1).any(|folder| view.exists(&join(&folder.join(MODULES), CORE)))
        || module
            .ancestors()
            .skip(1)
            .map(|folder| package::manifest(folder, view))
            .find(|own| !own.is_null())
            .is_some_and(|own| own["name"] == CORE)
}

/// Returns the name by which the module's package is installed, and the module's path in it.
fn package_of(module: &Path, view: &dyn View) -> Option<(String, String)> {
    module.ancestors().skip(1).find_map(|folder| {
        let declared = package::manifest(folder, view)["name"].as_str()?.to_owned();
        // An alias installs it under another name.
        let installed = folder.ancestors().skip(1).take(2).find(|above| above.ends_with(MODULES));
        let name = installed.and_then(|modules| folder.strip_prefix(modules).ok()).map_or(declared, slashed);
        Some((name, slashed(module.strip_prefix(folder).ok()?)))
    })
}
