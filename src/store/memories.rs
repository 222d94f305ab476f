//! Copies a host's memories to `memories/<key>/` and back. Nothing is deleted, and no change is overwritten unseen.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;
use ts_rs::TS;

use super::records::{self, Records};
use super::{Store, StoreChanges, claims};
use crate::code::Code;
use crate::connector::ResourceFile;
use crate::error::{Diagnostic, Result};
use crate::fs::{files, hash};
use crate::host::Host;
use crate::ids::{Owner, StorePart};
use crate::report::{Change, ChangeKind, Subject};

const OWNER: &Owner = &Owner::StorePart(StorePart::Memories);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Pull,
    Push,
}

/// This is one file, on either side or both.
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct MemoryFile {
    /// This is the host's name for the project's folder.
    pub project: String,
    pub file: String,
    #[serde(serialize_with = "host_id")]
    #[ts(type = "HostId")]
    pub host: &'static Host,
    pub host_path: PathBuf,
    pub store_path: PathBuf,
    /// Changes count from the last pull or push. Two files that differ with neither before them are `both-changed`.
    pub state: MemoryState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum MemoryState {
    Same,
    HostOnly,
    StoreOnly,
    HostChanged,
    StoreChanged,
    BothChanged,
    Unreadable,
}

fn host_id<S: serde::Serializer>(host: &&Host, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&host.id)
}

/// These are the host's file and the store's.
type Sides = Result<[Option<ResourceFile>; 2], Diagnostic>;

pub fn list(store: &Store, project: Option<&str>) -> Result<Vec<MemoryFile>> {
    Ok(compare(store, project, &Records::load(store)?).into_iter().map(|(memory, _)| memory).collect())
}

/// `project` is part of a key, or of the path that the key stands for.
fn compare(store: &Store, project: Option<&str>, records: &Records) -> Vec<(MemoryFile, Sides)> {
    let part = project.map(|part| host_key(part).to_lowercase()).unwrap_or_default();
    let stored = store.path("memories");
    let mut compared = Vec::new();
    for (host, root) in store.places(|row| row.memories.as_ref()) {
        let keys: BTreeSet<String> =
            [&root, &stored].into_iter().flat_map(|it| files::entries(store.view, it)).map(|it| it.0).collect();
        for key in keys.into_iter().filter(|key| host_key(key).to_lowercase().contains(&part)) {
            let folders = [root.join(&key).join("memory"), stored.join(&key)];
            let names: BTreeSet<String> =
                folders.iter().flat_map(|it| files::with_ext(store.view, it, ".md")).map(|it| it.0).collect();
            for file in names.into_iter().map(|name| format!("{name}.md")) {
                let [host_path, store_path] = folders.each_ref().map(|folder| folder.join(&file));
                let read = |path| files::optional(files::read(store.view, path).map(ResourceFile::from));
                let sides = read(&host_path).and_then(|ours| Ok([ours, read(&store_path)?]));
                let state = state(&sides, records.memories.get(&format!("{key}/{file}")));
                compared.push((MemoryFile { project: key.clone(), file, host, host_path, store_path, state }, sides));
            }
        }
    }
    compared
}

fn state(sides: &Sides, agreed: Option<&String>) -> MemoryState {
    let as_agreed = |file| agreed == Some(&hash_of(file));
    match sides {
        Err(_) => MemoryState::Unreadable,
        Ok([None, _]) => MemoryState::StoreOnly,
        Ok([_, None]) => MemoryState::HostOnly,
        Ok([Some(host), Some(store)]) if hash_of(host) == hash_of(store) => MemoryState::Same,
        Ok([_, Some(store)]) if as_agreed(store) => MemoryState::HostChanged,
        Ok([Some(host), _]) if as_agreed(host) => MemoryState::StoreChanged,
        Ok(_) => MemoryState::BothChanged,
    }
}

/// Saving a file with other line ends or a byte order mark is no change.
fn hash_of(file: &ResourceFile) -> String {
    str::from_utf8(&file.bytes).map_or_else(
        |_| hash::short(&*file.bytes),
        |text| hash::short(text.trim_start_matches('\u{feff}').replace("\r\n", "\n")),
    )
}

pub fn copy(store: &Store, direction: Direction, project: Option<&str>) -> Result<StoreChanges> {
    let records = Records::load(store)?;
    let mut changes = StoreChanges::default();
    let mut claims = Vec::new();
    // Each hash comes with the file that has to be written before it is true.
    let mut agreed: BTreeMap<String, (String, Option<PathBuf>)> =
        records.memories.iter().map(|(name, hash)| (name.clone(), (hash.clone(), None))).collect();

    for (memory, sides) in compare(store, project, &records) {
        let name = format!("{}/{}", memory.project, memory.file);
        let subject = Subject { hosts: vec![memory.host.id.clone()], ..claims::named(&name) };
        let Ok([in_host, in_store]) = sides.map_err(|warning| changes.skip(&name, warning)) else { continue };
        let (source, old, target, newer_there) = match direction {
            Direction::Pull => (in_host, in_store, &memory.store_path, MemoryState::StoreChanged),
            Direction::Push => (in_store, in_host, &memory.host_path, MemoryState::HostChanged),
        };
        let Some(source) = source else { continue };
        let mut note =
            |action, code, detail| changes.note(Change::new(action, code, subject.clone(), detail).at(target));
        let host = &memory.host.name;
        if memory.state == MemoryState::Same {
            note(ChangeKind::Skip, Code::Unchanged, format!("{name} is the same on both sides."));
            agreed.insert(name, (hash_of(&source), None));
        } else if direction == Direction::Push
            && !memory.host_path.ancestors().nth(2).is_some_and(|it| store.view.is_folder(it))
        {
            note(
                ChangeKind::Warn,
                Code::UnknownProject,
                format!("Left out {name}: start {host} in that project once, then push again."),
            );
        } else if memory.state == newer_there && !store.force {
            let other_way = if direction == Direction::Pull { "push" } else { "pull" };
            note(
                ChangeKind::Skip,
                Code::Newer,
                format!("Kept {name}, which changed only here; {other_way} to copy it the other way."),
            );
        } else if memory.state == MemoryState::BothChanged && !store.force {
            let advice = "make the two the same, or use force to replace this one after a backup";
            note(
                ChangeKind::Warn,
                Code::Conflict,
                format!("Kept {name}, which changed both in the store and in {host}; {advice}."),
            );
        } else {
            agreed.insert(name, (hash_of(&source), Some(target.clone())));
            // Naming no old content leaves the decision to force, which takes a backup.
            let old = old.filter(|_| memory.state != newer_there && memory.state != MemoryState::BothChanged);
            claims.push(claims::handed_over(target.clone(), source, true, old.as_ref(), subject));
        }
    }
    for (name, (hash, requires)) in agreed {
        let [version, mut entry] = records::entry(store, "memories", &name, hash.into(), Subject::default());
        entry.requires = requires;
        claims.extend([version, entry]);
    }
    changes.own(OWNER, claims);
    Ok(changes)
}

/// Returns the host's name for a project's folder, before it cuts a long one short.
pub fn host_key(path: &str) -> String {
    let unit = |unit: u16| char::from_u32(unit.into()).filter(char::is_ascii_alphanumeric).unwrap_or('-');
    path.encode_utf16().map(unit).collect()
}
