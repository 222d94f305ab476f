//! Keeps snapshots of projects' instruction files in `projects/<key>/`. The copy goes one way.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;
use ts_rs::TS;

use super::memories::host_key;
use super::records::{self, Records};
use super::{Store, StoreChanges, claims, instructions};
use crate::code::Code;
use crate::error::{Diagnostic, Error, Result};
use crate::fs::paths::{self, join};
use crate::fs::view::Kind;
use crate::fs::{files, hash};
use crate::ids::StoreItemKind;
use crate::report::{Change, Subject};

/// Hosts cut their keys here too, and file systems soon after.
const MAX_KEY: usize = 200;

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ProjectSnapshot {
    key: String,
    /// This is the snapshot's folder.
    path: PathBuf,
    /// This is unknown for another program's snapshot.
    #[serde(skip_serializing_if = "Option::is_none")]
    project_dir: Option<PathBuf>,
    files: Vec<String>,
}

pub fn list(store: &Store) -> Result<Vec<ProjectSnapshot>> {
    let mut records = Records::load(store)?;
    let project = |(key, path): (String, PathBuf)| {
        let mut files = Vec::new();
        files::walk(store.view, &path, usize::MAX, &mut |inner, kind| {
            files.extend((kind == Kind::File).then(|| paths::from(&path, inner)));
            true
        });
        ProjectSnapshot { project_dir: records.projects.remove(&key), key, path, files }
    };
    Ok(files::entries(store.view, &store.path("projects"))
        .into_iter()
        .filter(|(_, path)| store.view.is_folder(path))
        .map(project)
        .collect())
}

pub fn snapshot(store: &Store, folder: Option<&Path>) -> Result<StoreChanges> {
    let folder = folder.unwrap_or(&store.env.project);
    let project = Some(store.view.real_path(folder)).filter(|path| store.view.is_folder(path));
    let project =
        project.ok_or_else(|| Error::call(Code::MissingProject, format!("{} is not a folder.", folder.display())))?;
    if store.env.home.starts_with(&project) {
        return Err(Error::call(
            Code::MissingProject,
            format!("{} holds the home, and is no project; name one.", project.display()),
        ));
    }
    let mut changes = StoreChanges::default();
    copy(store, &key(&project, &Records::load(store)?), &project, &mut changes);
    Ok(changes)
}

/// Takes every snapshot again.
pub fn sync(store: &Store) -> Result<StoreChanges> {
    let mut changes = StoreChanges::default();
    for (key, project) in Records::load(store)?.projects {
        if store.view.is_folder(&project) {
            copy(store, &key, &project, &mut changes);
        } else {
            changes.warn(
                &key,
                Diagnostic::in_file(
                    Code::Missing,
                    &project,
                    "it is gone; its snapshot stays until `store projects remove`",
                ),
            );
        }
    }
    Ok(changes)
}

/// `name` is a key, or else the project's folder.
pub fn remove(store: &Store, name: &str, as_folder: &Path) -> Result<StoreChanges> {
    let folder = store.view.real_path(as_folder);
    let found = Records::load(store)?.projects.into_iter().find(|(key, project)| key == name || *project == folder);
    let (key, _) = found.ok_or_else(|| store.lacks("project", name))?;
    let mut changes = StoreChanges::default();
    changes.own(&StoreItemKind::Project.owner(&key), Vec::new());
    Ok(changes)
}

/// Returns the path with `-` for its separators. `/a/b-c` and `/a-b/c` meet there, so the second to come gets a hash
/// too.
fn key(project: &Path, records: &Records) -> String {
    if let Some((key, _)) = records.projects.iter().find(|(_, known)| *known == project) {
        return key.clone();
    }
    let path = project.to_string_lossy();
    let key = path.replace(['/', '\\', ':'], "-");
    if key.len() <= MAX_KEY && !records.projects.keys().any(|taken| taken.eq_ignore_ascii_case(&key)) {
        return key;
    }
    let start: String = key.char_indices().take_while(|(at, _)| *at < MAX_KEY).map(|(_, c)| c).collect();
    format!("{start}-{}", hash::hex(path.as_bytes(), 8))
}

fn copy(store: &Store, key: &str, project: &Path, changes: &mut StoreChanges) {
    let found = instructions::in_project(store, project, true).into_iter().map(|file| (file.name, file.path, false));
    let folder = store.path("projects").join(key);
    let mut claims = Vec::new();
    for (name, path, private) in found.chain(memories(store, project)) {
        let copy = join(&folder, &name);
        // An unreadable original costs only its own update: the last copy stays.
        let file = files::read(store.view, &path).or_else(|problem| {
            changes.skip(&name, problem);
            files::read(store.view, &copy)
        });
        claims.extend(file.map(|file| claims::generated(copy, file.into(), private, &name)));
    }
    if claims.is_empty() {
        let detail = "Found no instruction files in this project, such as AGENTS.md.";
        changes.note(Change::warn(Code::Missing, claims::named(key), detail).at(project));
    } else {
        claims.extend(records::entry(store, "projects", key, json!(project), Subject::default()));
    }
    changes.own(&StoreItemKind::Project.owner(key), claims);
}

fn memories(store: &Store, project: &Path) -> Vec<(String, PathBuf, bool)> {
    let key = host_key(&project.to_string_lossy());
    let is_its = |name: &str| match key.get(..MAX_KEY).filter(|_| key.len() > MAX_KEY) {
        Some(start) => name.len() > MAX_KEY && name.starts_with(start),
        None => name == key,
    };
    let folders =
        store.places(|row| row.memories.as_ref()).into_iter().flat_map(|(_, root)| files::entries(store.view, &root));
    let files = folders
        .filter(|(name, _)| is_its(name))
        .flat_map(|(_, it)| files::with_ext(store.view, &it.join("memory"), ".md"));
    files.map(|(name, path)| (format!("memories/{name}.md"), path, true)).collect()
}
