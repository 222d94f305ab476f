//! Copies a host's memories to `memories/<key>/` and back. Nothing is deleted, and no change is overwritten unseen.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::Serialize;

use super::records::{self, Records};
use super::{Store, Warning, Work, files};
use crate::connector::Resource as File;
use crate::error::Result;
use crate::hash;
use crate::host::Host;
use crate::report::{Action, Change, Subject};

const OWNER: &str = "_store/memories";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Pull,
    Push,
}

/// One file, on either side or both.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Memory {
    /// The host's name for the project's folder.
    pub project: String,
    pub file: String,
    #[serde(serialize_with = "host_id")]
    pub host: &'static Host,
    pub host_path: PathBuf,
    pub store_path: PathBuf,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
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

/// The host's file and the store's.
type Sides = Result<[Option<File>; 2], Warning>;

pub fn list(store: &Store, project: Option<&str>) -> Result<Vec<Memory>> {
    Ok(compare(store, project, &Records::load(store)?).into_iter().map(|(memory, _)| memory).collect())
}

/// `project` is part of a key, or of the path that the key stands for.
fn compare(store: &Store, project: Option<&str>, records: &Records) -> Vec<(Memory, Sides)> {
    let part = project.map(|part| host_key(part).to_lowercase()).unwrap_or_default();
    let stored = store.path("memories");
    let mut compared = Vec::new();
    for (host, root) in store.places(|row| row.memories.as_ref()) {
        let keys: BTreeSet<String> =
            [&root, &stored].into_iter().flat_map(|it| files::entries(it)).map(|it| it.0).collect();
        for key in keys.into_iter().filter(|key| host_key(key).to_lowercase().contains(&part)) {
            let folders = [root.join(&key).join("memory"), stored.join(&key)];
            let names: BTreeSet<String> =
                folders.iter().flat_map(|it| files::with_ext(it, ".md")).map(|it| it.0).collect();
            for file in names.into_iter().map(|name| format!("{name}.md")) {
                let [host_path, store_path] = folders.each_ref().map(|folder| folder.join(&file));
                let read = |path| files::optional(files::read(path)).map_err(|error| Warning::unreadable(path, &error));
                let sides = read(&host_path).and_then(|ours| Ok([ours, read(&store_path)?]));
                let state = state(&sides, records.memories.get(&format!("{key}/{file}")));
                compared.push((Memory { project: key.clone(), file, host, host_path, store_path, state }, sides));
            }
        }
    }
    compared
}

fn state(sides: &Sides, agreed: Option<&String>) -> State {
    let as_agreed = |file| agreed == Some(&content(file));
    match sides {
        Err(_) => State::Unreadable,
        Ok([None, _]) => State::StoreOnly,
        Ok([_, None]) => State::HostOnly,
        Ok([Some(host), Some(store)]) if content(host) == content(store) => State::Same,
        Ok([_, Some(store)]) if as_agreed(store) => State::HostChanged,
        Ok([Some(host), _]) if as_agreed(host) => State::StoreChanged,
        Ok(_) => State::BothChanged,
    }
}

/// Saving a file with other line ends or a byte order mark is no change.
fn content(file: &File) -> String {
    files::decode(&file.bytes)
        .map_or_else(|_| hash::short(&*file.bytes), |text| hash::short(text.replace("\r\n", "\n")))
}

pub fn copy(store: &Store, direction: Direction, project: Option<&str>) -> Result<Work> {
    let records = Records::load(store)?;
    let mut work = Work::default();
    let mut claims = Vec::new();
    // Each with the file that has to be written before it is true.
    let mut agreed: BTreeMap<String, (String, Option<PathBuf>)> =
        records.memories.iter().map(|(name, print)| (name.clone(), (print.clone(), None))).collect();

    for (memory, sides) in compare(store, project, &records) {
        let name = format!("{}/{}", memory.project, memory.file);
        let subject = Subject { hosts: vec![memory.host.id.clone()], ..files::named(&name) };
        let Ok([in_host, in_store]) = sides.map_err(|warning| work.warn(&name, warning)) else { continue };
        let (source, old, target, newer_there) = match direction {
            Direction::Pull => (in_host, in_store, &memory.store_path, State::StoreChanged),
            Direction::Push => (in_store, in_host, &memory.host_path, State::HostChanged),
        };
        let Some(source) = source else { continue };
        let mut note = |action, code, detail| work.note(Change::new(action, code, subject.clone(), detail).at(target));
        let host = &memory.host.name;
        if memory.state == State::Same {
            note(Action::Skip, "unchanged", format!("{name} is the same on both sides."));
            agreed.insert(name, (content(&source), None));
        } else if direction == Direction::Push && !memory.host_path.ancestors().nth(2).is_some_and(|it| it.is_dir()) {
            note(
                Action::Warn,
                "unknown-project",
                format!("Left out {name}: start {host} in that project once, then push again."),
            );
        } else if memory.state == newer_there && !store.force {
            let other_way = if direction == Direction::Pull { "push" } else { "pull" };
            note(
                Action::Skip,
                "newer",
                format!("Kept {name}, which changed only here; {other_way} to copy it the other way."),
            );
        } else if memory.state == State::BothChanged && !store.force {
            let advice = "make the two the same, or use force to replace this one after a backup";
            note(
                Action::Warn,
                "conflict",
                format!("Kept {name}, which changed both in the store and in {host}; {advice}."),
            );
        } else {
            agreed.insert(name, (content(&source), Some(target.clone())));
            // Naming no old content leaves the decision to force, which takes a backup.
            let old = old.filter(|_| memory.state != newer_there && memory.state != State::BothChanged);
            claims.push(files::handed_over(target.clone(), source, true, old.as_ref(), subject));
        }
    }
    for (name, (print, follows)) in agreed {
        let [version, mut entry] = records::entry(store, "memories", &name, print.into(), Subject::default());
        entry.follows = follows;
        claims.extend([version, entry]);
    }
    work.own(OWNER, claims);
    Ok(work)
}

/// The host's name for a project's folder, before it cuts a long one short.
pub fn host_key(path: &str) -> String {
    let unit = |unit: u16| char::from_u32(unit.into()).filter(char::is_ascii_alphanumeric).unwrap_or('-');
    path.encode_utf16().map(unit).collect()
}
