//! Finds instruction files: in a project, below it, above it and in the home.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::Store;
use super::resource::ResourceKind;
use crate::destination::Scope;
use crate::env::Env;
use crate::fs::files;
use crate::fs::paths::{self, join};
use crate::fs::view::Kind;
use crate::host::{self, Host};

/// These are the files that the store's format names, and what it calls them in `projects/<key>/`. Others keep their
/// path.
const STORE_NAMES: [(&str, &str); 8] = [
    ("llms.txt", "llms.txt"),
    ("llms-full.txt", "llms-full.txt"),
    (".github/copilot-instructions.md", "copilot-instructions.md"),
    ("codex.md", "codex-instructions.md"),
    (".cursorrules", "cursorrules"),
    (".clinerules", "clinerules"),
    (".windsurfrules", "windsurfrules"),
    (".cursor/rules", "cursor-rules"),
];
/// Hosts read these in the folders above and below the one that they start in.
pub const LAYERED: [&str; 4] = ["AGENTS.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md"];
/// These folders hold no one's own instructions or skills, and often a million files.
const SKIPPED: [&str; 17] = [
    ".git",
    "node_modules",
    "target",
    ".cache",
    ".cargo",
    ".rustup",
    "Library",
    ".Trash",
    ".npm",
    ".local",
    "venv",
    ".venv",
    "__pycache__",
    ".tox",
    "dist",
    "build",
    ".next",
];
pub const MAX_DEPTH: usize = 6;

pub struct Instructions {
    pub path: PathBuf,
    /// This is its path in a snapshot, with `/`.
    pub name: String,
    pub host: Option<&'static Host>,
}

pub fn kind_of(path: &Path) -> ResourceKind {
    match path.file_name().and_then(|name| name.to_str()).unwrap_or_default() {
        "AGENTS.md" | "CLAUDE.md" | "CLAUDE.local.md" => ResourceKind::ProjectConfig,
        "llms.txt" | "llms-full.txt" => ResourceKind::LlmsTxt,
        _ => ResourceKind::InstructionFile,
    }
}

/// Tells whether a walk that no one asked for by name stays out of this folder.
pub fn is_off_limits(store: &Store, folder: &Path) -> bool {
    SKIPPED.iter().any(|name| folder.ends_with(name)) || store.view.exists(&folder.join(".git"))
}

/// The result is sorted by path. `nested` also looks through the project's subfolders.
pub fn in_project(store: &Store, project: &Path, nested: bool) -> Vec<Instructions> {
    let env = Env { project: project.to_owned(), ..store.env.at(Scope::Project) };
    let mut found = read_by_hosts(store, &env);
    let named =
        STORE_NAMES.iter().map(|(path, _)| *path).chain(LAYERED).flat_map(|path| files_at(store, &join(project, path)));
    let mut below = Vec::new();
    files::walk(store.view, project, if nested { MAX_DEPTH } else { 0 }, &mut |path, kind| {
        below.extend(
            (LAYERED.iter().any(|name| path.ends_with(name)) && store.view.is_file(path)).then(|| path.to_owned()),
        );
        kind == Kind::Folder && !is_off_limits(store, path)
    });
    for path in named.chain(below) {
        found.entry(path).or_default();
    }
    // A cloned project's link could name any private file.
    let root = store.view.real_path(project);
    found.retain(|path, _| store.view.real_path(path).starts_with(&root));
    let instructions =
        |(path, host): (PathBuf, _)| Instructions { name: store_name(&paths::from(project, &path)), path, host };
    found.into_iter().map(instructions).collect()
}

pub fn above(store: &Store, project: &Path) -> impl Iterator<Item = PathBuf> {
    project
        .ancestors()
        .skip(1)
        .flat_map(|folder| LAYERED.map(|name| folder.join(name)))
        .filter(|path| store.view.is_file(path))
}

pub fn in_home(store: &Store) -> Vec<Instructions> {
    let mut found = read_by_hosts(store, &store.env.at(Scope::User));
    for host in host::all() {
        let old = host.store.old_instructions.iter().filter_map(|rule| store.resolve(host, rule));
        found.extend(old.filter(|path| store.view.is_file(path)).map(|path| (path, Some(host))));
    }
    let file_name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    found.into_iter().map(|(path, host)| Instructions { name: file_name(&path), path, host }).collect()
}

/// Returns each file with its host, unless several read it.
fn read_by_hosts(store: &Store, env: &Env) -> BTreeMap<PathBuf, Option<&'static Host>> {
    let mut found = BTreeMap::new();
    for host in host::all() {
        let Some(row) = &host.memory else { continue };
        let rules = &row.places.at(env.scope).rules;
        let places =
            row.places.own(env.scope).iter().chain(rules).filter_map(|rule| host.resolve(rule, env, store.view));
        for path in places.flat_map(|place| files_at(store, &place)) {
            found.entry(path).and_modify(|reader| *reader = None).or_insert(Some(host));
        }
    }
    found
}

/// Returns the file at `place`, or the files in the folder there that are not hidden.
fn files_at(store: &Store, place: &Path) -> Vec<PathBuf> {
    if !store.view.is_folder(place) {
        return Vec::from_iter(store.view.is_file(place).then(|| place.to_owned()));
    }
    let mut found = Vec::new();
    files::walk(store.view, place, MAX_DEPTH, &mut |path, _| {
        let is_visible = path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."));
        found.extend((is_visible && store.view.is_file(path)).then(|| path.to_owned()));
        is_visible
    });
    found
}

fn store_name(path: &str) -> String {
    let renamed = STORE_NAMES.iter().find_map(|(from, to)| {
        path.strip_prefix(from)
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))
            .map(|rest| format!("{to}{rest}"))
    });
    renamed.unwrap_or_else(|| path.to_owned())
}
