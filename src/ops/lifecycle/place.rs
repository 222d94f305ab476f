//! Finds out from a package manager's variables whether the user asked for this package, and for where.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::code::Code;
use crate::env::Env;
use crate::fs::package::{MODULES, asks_for, declares, manifest};
use crate::fs::paths;
use crate::fs::view::View;

/// Most services set `CI`. The others are Azure Pipelines, Jenkins, TeamCity and AWS CodeBuild.
const CI_VARIABLES: [&str; 5] = ["CI", "TF_BUILD", "JENKINS_URL", "TEAMCITY_VERSION", "CODEBUILD_BUILD_ID"];
/// pnpm keeps each package in `.pnpm/<name>@<version>/node_modules`.
const PNPM_STORE: &str = ".pnpm";
/// npm does the same in this folder with `install-strategy=linked`.
const NPM_STORE: &str = ".store";

pub enum InstallPlace {
    Nowhere {
        code: Code,
        why: String,
    },
    /// This is the folder whose dependency the package is.
    Project(PathBuf),
    Global,
}

/// `package` is the real path of the package, and `named_project` the project that the call names.
pub fn find(env: &Env, view: &dyn View, package: &Path, named_project: Option<&Path>) -> InstallPlace {
    let nowhere = |code, why: &str| InstallPlace::Nowhere { code, why: why.to_owned() };
    if is_on(env, "AGENT_CONNECTOR_SKIP") {
        return nowhere(Code::OptedOut, "AGENT_CONNECTOR_SKIP is set");
    }
    if let Some(variable) = CI_VARIABLES.iter().find(|name| is_on(env, name)) {
        return nowhere(Code::Ci, &format!("{variable} is set"));
    }
    let Some(install_root) = install_root(env, package) else {
        return match named_project.filter(|project| *project != package) {
            Some(project) => InstallPlace::Project(project.to_owned()),
            None => nowhere(Code::OwnCheckout, "this is the connector's own checkout"),
        };
    };

    // npx and dlx install into a cache, which is nobody's project.
    let folder = |variable| env.path_var(variable).map(|folder| view.real_path(&folder));
    let started_in = folder("INIT_CWD").filter(|folder| folder.starts_with(&install_root));
    let is_project = started_in.is_some() || folder("npm_config_local_prefix").as_ref() == Some(&install_root);
    let global = is_global(env, package);
    let is_dlx = env.var("npm_command") == Some("dlx");
    let start = folder("INIT_CWD").filter(|_| !(global || is_project || is_dlx));
    if let Some(project) = start.and_then(|start| project_linking_to(view, package, &start)) {
        return InstallPlace::Project(project);
    }
    if !(global || is_project) || is_dlx {
        return nowhere(Code::NoProject, "the package is not being added to a project");
    }
    if !is_direct(view, package, &install_root, started_in.as_deref().unwrap_or(&install_root)) {
        return nowhere(Code::Indirect, "the package is only a dependency of another package");
    }
    if global { InstallPlace::Global } else { InstallPlace::Project(install_root) }
}

/// pnpm's global virtual store lies outside the project. The project is then the folder, from `start` upwards, that
/// links to the package.
fn project_linking_to(view: &dyn View, package: &Path, start: &Path) -> Option<PathBuf> {
    let own = manifest(package, view);
    let name = own["name"].as_str().filter(|name| !name.is_empty())?;
    let links_here = |project: &&Path| view.real_path(&paths::join(&project.join(MODULES), name)) == package;
    start.ancestors().find(links_here).map(Path::to_owned)
}

fn is_on(env: &Env, name: &str) -> bool {
    env.var(name).is_some_and(|value| value != "0" && !value.eq_ignore_ascii_case("false"))
}

/// Returns the folder that the package was installed under, or `None` for a checkout, linked into a project or not.
fn install_root(env: &Env, package: &Path) -> Option<PathBuf> {
    let outermost =
        package.ancestors().filter(|folder| folder.ends_with(MODULES) || folder.ends_with(PNPM_STORE)).last()?;
    // Yarn's Plug'n'Play unpacks into .yarn/unplugged/<package>/node_modules.
    let yarn_project = env.path_var("PROJECT_CWD").filter(|project| package.starts_with(project));
    yarn_project.or_else(|| outermost.parent().map(Path::to_owned))
}

fn is_global(env: &Env, package: &Path) -> bool {
    let yarn_command: Value =
        env.var("npm_config_argv").and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    let mut yarn_words = yarn_command["original"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let yarn_verb = yarn_words.find(|word| ["global", "add", "install", "remove", "upgrade"].contains(word));
    is_on(env, "npm_config_global")
        || env.var("npm_config_location") == Some("global")
        || env.path_var("PNPM_HOME").is_some_and(|home| package.starts_with(home.join("global")))
        || yarn_verb == Some("global")
}

/// Package managers save package.json only after the scripts have run. So a package that is not listed there counts as
/// being added just now, if no other package asks for it.
fn is_direct(view: &dyn View, package: &Path, install_root: &Path, started_in: &Path) -> bool {
    let Some(name) = manifest(package, view)["name"].as_str().map(str::to_owned) else { return false };
    let mut workspaces = started_in.ancestors().take_while(|folder| folder.starts_with(install_root));
    if workspaces.any(|folder| declares(&manifest(folder, view), &name)) {
        return true;
    }
    let stores = [install_root.join(MODULES), install_root.join(PNPM_STORE)];
    // Elsewhere (Plug'n'Play) the other packages are in archives, where we cannot see what they ask for.
    stores.iter().any(|store| package.starts_with(store))
        && !stores.iter().any(|store| has_dependent(view, store, &name, package))
}

/// Tells whether a package under `folder` depends on `package`. Links are workspaces, or pnpm's pointers into its
/// store.
fn has_dependent(view: &dyn View, folder: &Path, name: &str, package: &Path) -> bool {
    view.list(folder).iter().any(|entry| {
        let path = folder.join(entry);
        if view.link(&path).is_some() {
            return false;
        }
        if entry.starts_with('@') && folder.ends_with(MODULES) || entry == PNPM_STORE || entry == NPM_STORE {
            return has_dependent(view, &path, name, package);
        }
        let modules = path.join(MODULES);
        let has_other_copy = || view.exists(&modules.join(name)) && modules.join(name) != package;
        asks_for(&manifest(&path, view), name, "peerDependencies") && !has_other_copy()
            || has_dependent(view, &modules, name, package)
    })
}
