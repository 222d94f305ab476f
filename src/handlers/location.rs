//! Finds where a connector's code is on this machine, and what will start it. This comes before rendering, which does
//! no I/O.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use agent_connector_launcher::node;
use serde::Deserialize;
use ts_rs::TS;

use super::cache::{self, CachedPackage};
use super::obstacle::Obstacle;
use super::own_files::OwnFiles;
use super::resolve::{find_module, lacks_core, package_of};
use crate::connector::{Connector, Hook, Items};
use crate::destination::HandlerStart;
use crate::env::Env;
use crate::fs::package::{self, MODULES};
use crate::fs::paths::slashed;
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

/// This says where a connector's code is. The default is for a machine that was not looked at, and has no obstacle.
#[derive(Debug, Default)]
pub struct HandlerLocation {
    /// This says why some handlers cannot be installed.
    pub obstacle: Option<Obstacle>,
    /// The obstacle has cost the hooks that are functions, and the others remain.
    pub lost_inline_hooks: bool,
    /// On these surfaces, an item names a path in a package runner's cache.
    pub surfaces_in_cache: Vec<Surface>,
    /// In a project, this is the dependency that holds the module, if one does.
    pub package: Option<String>,
    /// This is the module's path: from the package or the project, or absolute where a launcher starts it.
    pub module: String,
    /// The launcher tries these paths of Node in order.
    pub node: Vec<PathBuf>,
    /// This is the content of the launcher, of which each connector gets a copy.
    pub launcher: Bytes,
    /// The module imports this package, and the project has no copy of it.
    pub lacks_core: bool,
    pub copy: Option<CachedPackage>,
    pub own_files: OwnFiles,
}

impl HandlerLocation {
    /// Finds the connector's code. It makes the items' paths lead into the copy of a cache, and takes out the hooks
    /// that could not run.
    pub fn gather(
        connector: &Connector,
        items: &mut Items,
        programs: &Programs,
        env: &Env,
        view: &dyn View,
    ) -> HandlerLocation {
        let surfaces_in_cache = cache::surfaces_in_cache(connector, items);
        let has_inline_hooks = items.hooks.values().flatten().any(Hook::is_inline);
        let needs_module = has_inline_hooks || items.statusline.is_some() || !items.actions.is_empty();
        let found = match (needs_module, env.destination().handler_start) {
            (true, HandlerStart::Search) => module_of(connector, view).and_then(|it| in_project(&it, env, view)),
            (true, HandlerStart::Launcher) => module_of(connector, view).and_then(|it| for_user(&it, items, env, view)),
            (false, _) if surfaces_in_cache.is_empty() => Ok(HandlerLocation::default()),
            (false, HandlerStart::Search) => Err(Obstacle::InCache),
            (false, HandlerStart::Launcher) => for_user(connector.module().unwrap_or(Path::new("")), items, env, view),
        };
        let mut location =
            found.unwrap_or_else(|it| HandlerLocation { obstacle: Some(it), ..HandlerLocation::default() });
        if let Some(copy) = &location.copy {
            copy.relocate(items);
        }
        if has_inline_hooks && location.obstacle.is_some() && !items.hooks.values().flatten().all(Hook::is_inline) {
            items.hooks.values_mut().for_each(|hooks| hooks.retain(|hook| !hook.is_inline()));
            items.hooks.retain(|_, hooks| !hooks.is_empty());
            location.lost_inline_hooks = true;
        }
        let has_handlers = Surface::with_form(ItemForm::Handler).any(|surface| items.declares(surface));
        if has_handlers && env.destination().handler_start == HandlerStart::Launcher {
            location.add_programs(programs, env, view);
        }
        HandlerLocation { surfaces_in_cache, ..location }
    }

    fn add_programs(&mut self, programs: &Programs, env: &Env, view: &dyn View) {
        match view.node(&view.real_path(&programs.launcher)) {
            Ok(Node::File(launcher)) => self.launcher = launcher.bytes,
            _ => self.obstacle = Some(Obstacle::NoLauncher(programs.launcher.clone())),
        }
        self.node = node_paths(&programs.node, env, view);
    }

    /// Returns what keeps a whole surface out. Commands and module hooks need nothing of the connector's package.
    pub fn obstacle_to(&self, surface: Surface, items: &Items) -> Option<&Obstacle> {
        let needs_module = surface != Surface::Hooks || items.hooks.values().flatten().any(Hook::is_inline);
        self.obstacle.as_ref().filter(|obstacle| needs_module || matches!(obstacle, Obstacle::NoLauncher(_)))
    }
}

/// Returns the real path of the connector's module.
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

/// Names the module by its absolute path, or by that of its copy if it lies in a package runner's cache.
fn for_user(module: &Path, items: &Items, env: &Env, view: &dyn View) -> Result<HandlerLocation, Obstacle> {
    let copy = CachedPackage::of(module, &items.id, env, view)?;
    let lasting = copy.as_ref().and_then(|copy| copy.moved(module)).unwrap_or_else(|| module.to_owned());
    Ok(HandlerLocation { module: lasting.to_string_lossy().into_owned(), copy, ..HandlerLocation::default() })
}

/// Node knows only its real path, which has a version in it. A link to it on PATH outlasts an upgrade.
fn node_paths(running: &Path, env: &Env, view: &dyn View) -> Vec<PathBuf> {
    let real = view.real_path(running);
    // Folders with these names are made for one shell or one script.
    let temporary = ["fnm_multishells", "yarn--", "xfs-", MODULES];
    let link = node::on_path(env.var("PATH").map(OsStr::new)).find(|path| {
        let text = path.to_string_lossy();
        *path != real && view.real_path(path) == real && !temporary.iter().any(|name| text.contains(name))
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
    // A workspace's own dependency is named by its path, unless that leads through `.pnpm` and so holds a version.
    if let Some(inside) = inside.filter(|inside| !inside.contains("node_modules/.")) {
        return location(None, inside);
    }
    Err(package.map_or(Obstacle::OutsideProject, |(name, _)| Obstacle::NotADependency(name)))
}
