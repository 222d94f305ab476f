//! Takes things into the store, and out again. An original is never touched.

use std::path::PathBuf;

use serde_json::json;

use super::content::StoredContent;
use super::discover::{self, Search};
use super::records::{self, Records, Tracked};
use super::resource::{Resource, ResourceKind};
use super::{Store, StoreChanges, claims};
use crate::claim::{Claim, Desired};
use crate::code::Code;
use crate::connector::SKILL_FILE;
use crate::error::{Diagnostic, Error, Result};
use crate::fs::files;
use crate::fs::paths::join;
use crate::fs::view::Kind;
use crate::ids::StoreItemKind;
use crate::report::Change;

/// Without a path, the name has to stand for one content.
pub fn adopt(store: &Store, kind: ResourceKind, name: &str, path: Option<PathBuf>) -> Result<StoreChanges> {
    let search = Search { kinds: Some(vec![kind]), fast: path.is_some(), roots: None };
    let found = discover::discover(store, &search)?;
    let mut changes = StoreChanges::default();
    let chosen = match path {
        Some(path) => {
            let path = if kind == ResourceKind::Skill && path.ends_with(SKILL_FILE) { join(&path, "..") } else { path };
            let main_file = kind.main_file(&path);
            files::read(store.view, &main_file)?;
            let path = join(&path, "");
            let host = found.iter().find(|known| known.path == path).and_then(|known| known.host.clone());
            Resource { host, ..Resource::new(kind, name.to_owned(), path) }
        }
        None => {
            // Whether it differs from the store's own is for `take` to say.
            let mut named: Vec<Resource> = found.into_iter().filter(|resource| resource.name == name).collect();
            named.sort_by_key(|resource| resource.managed);
            let strangers = named.iter().take_while(|resource| !resource.managed).count().max(1);
            named.truncate(strangers);
            let is_rival = |other: &Resource| !kind.is_stored() || named[0].conflicts.contains(&other.path);
            if named.iter().skip(1).any(is_rival) {
                changes.note(conflict(&named.iter().collect::<Vec<_>>()));
                return Ok(changes);
            }
            let missing = format!("Found no {} \"{name}\"; `store discover` shows what there is.", kind.as_str());
            let only = named.into_iter().next().ok_or_else(|| Error::call(Code::NotFound, missing))?;
            if leaves_project(store, &only) {
                changes.note(behind_link(&only));
                return Ok(changes);
            }
            only
        }
    };
    if kind.is_stored() {
        claims::checked_name(name)?;
    }
    take(store, &chosen, &mut changes);
    Ok(changes)
}

pub fn all(store: &Store, mut search: Search) -> Result<StoreChanges> {
    search.kinds.get_or_insert_with(|| vec![ResourceKind::Skill, ResourceKind::Agent]);
    // Elsewhere in the home lie vendors' own skills and other people's checkouts, which would become live in every host.
    search.fast |= search.kinds.iter().flatten().all(|kind| kind.is_stored());
    let mut changes = StoreChanges::default();
    let found = discover::discover(store, &search)?;
    for namesakes in found.chunk_by(|a, b| a.kind.is_stored() && (a.kind, &a.name) == (b.kind, &b.name)) {
        match namesakes.iter().find(|resource| !resource.managed) {
            Some(first) if leaves_project(store, first) => changes.note(behind_link(first)),
            Some(first) if first.conflicts.is_empty() => take(store, first, &mut changes),
            Some(_) => changes.note(conflict(&namesakes.iter().collect::<Vec<_>>())),
            None => {}
        }
    }
    Ok(changes)
}

fn leaves_project(store: &Store, Resource { kind, path, .. }: &Resource) -> bool {
    store.leaves_project(&kind.main_file(path))
}

fn behind_link(Resource { kind, name, path, .. }: &Resource) -> Change {
    let detail = format!(
        "Left out {name}, since {} leads out of its project through a link; if you mean that file, adopt it by its path (--from).",
        path.display()
    );
    Change::warn(Code::OutsideProject, kind.subject(name), detail).at(path)
}

fn conflict(namesakes: &[&Resource]) -> Change {
    let Resource { kind, name, path, .. } = namesakes[0];
    let places: Vec<String> = namesakes.iter().map(|resource| resource.path.display().to_string()).collect();
    let detail = format!(
        "Left out the {} {name}, which is not the same in {}; adopt one of them by its path (--from).",
        kind.as_str(),
        places.join(" and ")
    );
    Change::warn(Code::Conflict, kind.subject(name), detail).at(path)
}

fn take(store: &Store, resource: &Resource, changes: &mut StoreChanges) {
    let Resource { kind, name, path, .. } = resource;
    if kind.is_stored() {
        if let Err(error) = copy(store, resource, changes) {
            changes.warn(name, Diagnostic::new(Code::Unreadable, error.to_string()).at(path));
        }
    } else if path.starts_with(store.path("")) {
        changes.note(Change::unchanged(kind.subject(name), format!("{name} is in the store.")).at(path));
    } else {
        let tracked = Tracked { kind: *kind, name: name.clone(), host: resource.host.clone() };
        let key = path.to_string_lossy();
        changes.own(
            &StoreItemKind::Tracked.owner(&key),
            records::entry(store, "tracked", &key, json!(tracked), kind.subject(name)).into(),
        );
    }
}

fn copy(store: &Store, resource: &Resource, changes: &mut StoreChanges) -> Result<()> {
    let Resource { kind, name, path, .. } = resource;
    let (place, subject) = (kind.path(store, name)?, kind.subject(name));
    let content = resource.content(store)?;
    let mut claims = Vec::new();
    if store.view.kind(&place) != Kind::Absent {
        if StoredContent::read(store, *kind, &place, None).is_ok_and(|stored| stored.meaning() == content.meaning()) {
            changes.note(Change::unchanged(subject, format!("The store already has {name}.")).at(place));
            return Ok(());
        }
        if !store.force {
            let advice = "adopt it under another name, or use force to replace the store's after a backup";
            let detail = format!("The store's {name} differs from {}, and stays; {advice}.", path.display());
            changes.note(Change::warn(Code::Conflict, subject, detail).at(place));
            return Ok(());
        }
        claims.push(Claim::new(&place, Desired::Deleted, subject.clone()));
    }
    for loss in content.losses {
        changes.note(Change::warn(Code::Lossy, subject.clone(), loss.detail).at(path));
    }
    let handed_over =
        |(inside, file): (String, _)| claims::handed_over(join(&place, &inside), file, false, None, subject.clone());
    claims.extend(content.files.into_iter().map(handed_over));
    changes.hand_over(claims);
    Ok(())
}

/// `name` may also be the path of something that is tracked.
pub fn remove(store: &Store, kind: ResourceKind, name: &str) -> Result<StoreChanges> {
    let mut changes = StoreChanges::default();
    if kind.is_stored() {
        changes.delete(store, &kind.owner(name), &kind.path(store, name)?, kind.subject(name), kind.as_str())?;
        return Ok(changes);
    }
    let mut named = discover::list(store, Some(vec![kind]))?;
    named.retain(|resource| resource.name == name || resource.path.as_os_str() == name);
    match named.as_slice() {
        [] => return Err(store.lacks(kind.as_str(), name)),
        [Resource { path, .. }] if Records::load(store)?.tracked.contains_key(path) => {
            changes.own(&StoreItemKind::Tracked.owner(&path.to_string_lossy()), Vec::new());
        }
        [Resource { name, path, .. }] => {
            changes.delete(store, &kind.owner(name), path, kind.subject(name), kind.as_str())?
        }
        [first, second, ..] => {
            let (first, second) = (first.path.display(), second.path.display());
            return Err(Error::call(
                Code::Ambiguous,
                format!("{name} names both {first} and {second}; give the path instead."),
            ));
        }
    }
    Ok(changes)
}
