//! Keeps MCP servers in the store.

mod adopt;
mod doctor;
mod file;

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

pub use self::adopt::{Sighting, adopt};
pub use self::doctor::doctor;
use super::link::{hosts_to_link, hosts_to_sync, rendered};
use super::{Store, StoreChanges, claims};
use crate::claim::Claim;
use crate::code::Code;
use crate::connector::{CheckedItem, Items, Server};
use crate::error::Result;
use crate::fs::files;
use crate::host::Host;
use crate::ids::{HostId, Owner, StoreItemKind};
use crate::report::{Change, Subject};
use crate::surface::Surface;

#[derive(Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct StoredServer {
    name: String,
    path: PathBuf,
    /// The server is absent if the file has a problem.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "ServerDef")]
    server: Option<Server>,
    links: Vec<HostId>,
    problems: Vec<String>,
}

fn owner(name: &str) -> Owner {
    StoreItemKind::Mcp.owner(name)
}

fn subject(name: &str) -> Subject {
    Subject { surface: Some(Surface::Mcp), ..claims::named(name) }
}

fn path(store: &Store, name: &str) -> Result<PathBuf> {
    Ok(store.path(&format!("mcp/{}.json", claims::checked_name(name)?)))
}

fn stored(store: &Store) -> Vec<(String, PathBuf)> {
    files::with_ext(store.view, &store.path("mcp"), ".json")
}

pub fn list(store: &Store) -> Vec<StoredServer> {
    let listed = |(name, path): (String, PathBuf)| {
        let links = store.hosts_of(&owner(&name)).unwrap_or_default().iter().map(|host| host.id.clone()).collect();
        match file::read(store, &path) {
            Ok(stored) => StoredServer { name, path, server: Some(stored.server), links, problems: Vec::new() },
            Err(error) => StoredServer { name, path, server: None, links, problems: vec![error.to_string()] },
        }
    };
    stored(store).into_iter().map(listed).collect()
}

/// The hosts that have the server follow the new definition, and named targets get it.
pub fn add(store: &Store, name: &str, definition: &Value) -> Result<StoreChanges> {
    let (path, server) = (path(store, name)?, Server::from_json(definition)?);
    let mut changes = StoreChanges::default();
    if !file::read(store, &path).is_ok_and(|stored| stored.server == server) {
        let is_taken = store.view.exists(&path) && !store.force;
        changes.hand_over(vec![claims::handed_over(
            path,
            claims::plain(file::print(&server)),
            true,
            None,
            subject(name),
        )]);
        if is_taken {
            return Ok(changes);
        }
    } else {
        changes.note(Change::unchanged(subject(name), format!("The store already has {name}.")).at(path));
    }
    let hosts = store.named_or(store.hosts_of(&owner(name)).unwrap_or_default());
    link_to_hosts(store, name, file::Stored { server, other_keys: Vec::new() }, &hosts, &mut changes);
    Ok(changes)
}

pub fn remove(store: &Store, name: &str) -> Result<StoreChanges> {
    let mut changes = StoreChanges::default();
    changes.delete(store, &owner(name), &path(store, name)?, subject(name), "server")?;
    Ok(changes)
}

pub fn link(store: &Store, name: &str) -> Result<StoreChanges> {
    if !store.view.exists(&path(store, name)?) {
        return Err(store.lacks("server", name));
    }
    let hosts = hosts_to_link(store, &owner(name), Surface::Mcp);
    let mut changes = StoreChanges::default();
    refresh(store, name, &hosts, &mut changes);
    Ok(changes.or_no_host(&hosts))
}

pub fn unlink(store: &Store, name: &str) -> Result<StoreChanges> {
    if !store.view.exists(&path(store, name)?) && store.hosts_of(&owner(name)).is_none() {
        return Err(store.lacks("server", name));
    }
    let mut changes = StoreChanges::default();
    changes.unlink(store, &owner(name));
    Ok(changes)
}

pub fn sync(store: &Store) -> Result<StoreChanges> {
    let mut changes = StoreChanges::default();
    for name in store.with_owned(StoreItemKind::Mcp, stored(store)) {
        let hosts = hosts_to_sync(store, &owner(&name), Surface::Mcp);
        refresh(store, &name, &hosts, &mut changes);
    }
    Ok(changes)
}

/// A server whose file is gone leaves every host. One whose file is broken stays as it was.
fn refresh(store: &Store, name: &str, hosts: &[&'static Host], changes: &mut StoreChanges) {
    let path = store.path("mcp").join(format!("{name}.json"));
    match file::read(store, &path) {
        Ok(stored) => link_to_hosts(store, name, stored, hosts, changes),
        Err(error) if error.code() == Code::NotFound => changes.gone(store, &owner(name), name, &path),
        Err(error) => changes.fail(name, &path, &error),
    }
}

fn link_to_hosts(store: &Store, name: &str, stored: file::Stored, hosts: &[&'static Host], changes: &mut StoreChanges) {
    let originals = if store.force { Vec::new() } else { adopt::originals(store, name, &stored.server) };
    let items = Items { id: name.to_owned(), servers: [(name.to_owned(), stored.server)].into(), ..Items::default() };
    let mut rendered = rendered(store, &owner(name), &items, hosts);
    // The entry that a server was adopted from is the user's, and does what ours would.
    for Claim { subject, path, .. } in rendered.claims.extract_if(.., |claim| originals.contains(&claim.path)) {
        rendered
            .notes
            .push(Change::unchanged(subject, format!("This file has its own {name}, which is the same.")).at(path));
    }
    if !stored.other_keys.is_empty() && !hosts.is_empty() {
        let detail =
            format!("{name} is linked without `{}`, which hosts do not share.", stored.other_keys.join("`, `"));
        rendered.notes.push(Change::warn(Code::Lossy, subject(name), detail));
    }
    changes.link(store, &owner(name), rendered, hosts);
}
