//! Finds instruction files: in a project, below it, above it and in the home.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::Store;
use super::resource::ResourceKind;
use crate::destination::Scope;
use crate::env::Env;
use crate::fs::paths::{self, join};
use crate::host::{self, Host};

/// The files that the store's format names, and what it calls them in `projects/<key>/`. Others keep their path.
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
/// Folders that hold no one's own instructions or skills, and often a million files.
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
pub const DEEPEST: usize = 6;

pub struct Instructions {
    pub path: PathBuf,
    /// Its path in a snapshot, with `/`.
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

/// Whether a walk that no one asked for by name stays out of this folder.
pub fn is_off_limits(entry: &DirEntry) -> bool {
    entry.depth() > 0
        && entry.file_type().is_dir()
        && (SKIPPED.iter().any(|name| entry.file_name() == *name) || entry.path().join(".git").exists())
}

/// Sorted by path. `nested` also looks through the project's subfolders.
pub fn in_project(store: &Store, project: &Path, nested: bool) -> Vec<Instructions> {
    let env = Env { project: project.to_owned(), ..store.env.at(Scope::Project) };
    let mut found = read_by_hosts(store, &env);
    let named =
        STORE_NAMES.iter().map(|(path, _)| *path).chain(LAYERED).flat_map(|path| files_at(&join(project, path)));
    let walk = WalkDir::new(project).max_depth(if nested { DEEPEST } else { 0 }).into_iter();
    let below = walk.filter_entry(|entry| !is_off_limits(entry)).flatten().map(DirEntry::into_path);
    for path in named.chain(below.filter(|path| LAYERED.iter().any(|name| path.ends_with(name)) && path.is_file())) {
        found.entry(path).or_default();
    }
    // A cloned project's link could name any private file.
    let root = store.view.real_path(project);
    found.retain(|path, _| store.view.real_path(path).starts_with(&root));
    let instructions =
        |(path, host): (PathBuf, _)| Instructions { name: store_name(&paths::from(project, &path)), path, host };
    found.into_iter().map(instructions).collect()
}

pub fn above(project: &Path) -> impl Iterator<Item = PathBuf> {
    project.ancestors().skip(1).flat_map(|folder| LAYERED.map(|name| folder.join(name))).filter(|path| path.is_file())
}

pub fn in_home(store: &Store) -> Vec<Instructions> {
    let mut found = read_by_hosts(store, &store.env.at(Scope::User));
    for host in host::all() {
        let old = host.store.old_instructions.iter().filter_map(|rule| store.resolve(host, rule));
        found.extend(old.filter(|path| path.is_file()).map(|path| (path, Some(host))));
    }
    let file_name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    found.into_iter().map(|(path, host)| Instructions { name: file_name(&path), path, host }).collect()
}

/// Each file with its host, unless several read it.
fn read_by_hosts(store: &Store, env: &Env) -> BTreeMap<PathBuf, Option<&'static Host>> {
    let mut found = BTreeMap::new();
    for host in host::all() {
        let Some(row) = &host.memory else { continue };
        let rules = row.rules.iter().flat_map(|rules| rules.folders(env.scope));
        let places =
            row.places.own(env.scope).iter().chain(rules).filter_map(|rule| host.resolve(rule, env, store.view));
        for path in places.flat_map(|place| files_at(&place)) {
            found.entry(path).and_modify(|reader| *reader = None).or_insert(Some(host));
        }
    }
    found
}

/// The file at `place`, or those in the folder there.
fn files_at(place: &Path) -> Vec<PathBuf> {
    if !place.exists() {
        return Vec::new();
    }
    let walk = WalkDir::new(place).max_depth(DEEPEST).into_iter();
    let visible =
        walk.filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."));
    visible.flatten().map(DirEntry::into_path).filter(|path| path.is_file()).collect()
}

fn store_name(path: &str) -> String {
    let renamed = STORE_NAMES.iter().find_map(|(from, to)| {
        path.strip_prefix(from)
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))
            .map(|rest| format!("{to}{rest}"))
    });
    renamed.unwrap_or_else(|| path.to_owned())
}
