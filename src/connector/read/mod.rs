//! Reads the top level of a definition, and the overrides for each host, into a [`Connector`].

mod content;
mod handlers;
mod server;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use serde_json::Value;

use super::check::{Field, MAX_NAME, Object, quote, suggestion};
use super::{
    Command, Connector, HostOverride, Items, Memory, MemoryMode, MemoryOverride, Server, Size, Skill, Subagent, paths,
};
use crate::error::{Error, Result};
use crate::ids::{HostId, Name};
use crate::surface::{Surface, SurfaceFacts};

pub fn connector(wire: &Value) -> Result<Connector> {
    checked(wire, |root| {
        Size::of(wire).check().map_err(|limit| root.fail(limit)).ok()?;
        let config = root.object(&fields())?;
        let id = config.required("id", |id| Name::parse(&file_name(id, MAX_NAME)?));
        let servers = servers(&config, &id);
        let display_name = config.optional("displayName", Field::line);
        let (version, module) = (config.optional("version", Field::line), config.optional("module", module));
        let items = Items {
            id: id.to_string(),
            display_name,
            commands: config.or_default("commands", |list| named(list, "name", content::command, |item| &item.name)),
            skills: config.or_default("skills", |list| named(list, "name", content::skill, |item| &item.name)),
            subagents: config.or_default("subagents", |list| named(list, "name", content::subagent, |item| &item.name)),
            memory: config.or_default("memory", |list| named(list, "name", content::memory, |item| &item.name)),
            hooks: config.or_default("hooks", handlers::hooks),
            statusline: config.optional("statusline", handlers::statusline),
            actions: config.or_default("actions", |list| named(list, "id", handlers::action, |item| &item.id)),
            platforms: config.or_default("platforms", |map| by_host(map, |field| host_override(field, &id, &servers))),
            servers,
        };
        Some(Connector { id, version, module, targets: config.optional("targets", targets), items })
    })
}

/// An item can be checked alone, by the rules that hold for it in a definition.
pub trait CheckedItem: Sized {
    const SURFACE: Surface;

    fn from_json(wire: &Value) -> Result<Self>;
}

macro_rules! checked_items {
    ($($item:ty: $surface:ident, $read:expr;)*) => {$(
        impl CheckedItem for $item {
            const SURFACE: Surface = Surface::$surface;

            fn from_json(wire: &Value) -> Result<Self> {
                checked(wire, $read)
            }
        }
    )*};
}

checked_items! {
    Server: Mcp, |field| server::read(field, None);
    Command: Commands, content::command;
    Skill: Skills, content::skill;
    Subagent: Subagents, content::subagent;
    Memory: Memory, content::memory;
}

fn fields() -> Vec<&'static str> {
    let surfaces = Surface::all().map(|surface| surface.facts().field);
    ["id", "displayName", "version", "module", "server"]
        .into_iter()
        .chain(surfaces)
        .chain(["platforms", "targets"])
        .collect()
}

/// Returns what `read` gives, unless it noted a problem on the way.
fn checked<T>(wire: &Value, read: impl FnOnce(&Field) -> Option<T>) -> Result<T> {
    let issues = RefCell::default();
    let value = read(&Field::root(wire, &issues));
    let issues = issues.into_inner();
    value.filter(|_| issues.is_empty()).ok_or(Error::Config(issues))
}

/// Reads a name that becomes a file or a folder.
fn file_name(field: &Field, max: usize) -> Option<String> {
    let name = field.name(max)?;
    let message = format!("\"{name}\" names a device on Windows, so no file can have it; choose another name");
    field.unless(paths::is_device(&name), &message).map(|()| name)
}

fn module(field: &Field) -> Option<PathBuf> {
    let path = PathBuf::from(field.text()?);
    field.unless(!path.is_absolute(), "must be a file URL or an absolute path; use import.meta.url").map(|()| path)
}

/// Reads a list in which no name appears twice.
fn named<T>(list: &Field, key: &str, read: fn(&Field) -> Option<T>, name: fn(&T) -> &String) -> Option<Vec<T>> {
    let mut first_with = HashMap::new();
    list.list(|field| {
        let item = read(&field)?;
        let first = first_with.entry(name(&item).clone()).or_insert_with(|| field.path.clone());
        if *first != field.path && !name(&item).is_empty() {
            field.fail_at(key, format!("\"{}\" is a duplicate: {first} has that {key} already", name(&item)));
        }
        Some(item)
    })
}

fn servers(config: &Object, id: &str) -> BTreeMap<String, Server> {
    let mut servers = BTreeMap::new();
    if let Some(field) = config.get("server") {
        servers.insert(id.to_owned(), server::read(&field, None).unwrap_or_default());
    }
    for (name, field) in config.get("servers").iter().flat_map(Field::entries) {
        field.check_name(name, MAX_NAME);
        if servers.insert(name.to_owned(), server::read(&field, None).unwrap_or_default()).is_some() {
            field.fail("is a duplicate: `server` is registered under the connector's id; keep one of the two");
        }
    }
    servers
}

fn host_id(field: &Field, name: &str) -> Option<HostId> {
    crate::host::find_or_suggest(name).map(|host| host.id.clone()).map_err(|message| field.fail(message)).ok()
}

fn targets(field: &Field) -> Option<Vec<HostId>> {
    if field.value == "auto" {
        return None;
    }
    let Some(items) = field.value.as_array() else { return field.expected("\"auto\" or an array of host ids") };
    field.unless(items.is_empty(), "must name at least one host; leave it out to use the detected hosts")?;
    let mut hosts = field.list(|item| host_id(&item, item.string()?))?;
    hosts.sort();
    hosts.dedup();
    Some(hosts)
}

/// Reads an object whose keys are host ids or their aliases.
fn by_host<T>(map: &Field, read: impl Fn(&Field) -> Option<T>) -> Option<BTreeMap<HostId, T>> {
    let mut hosts = BTreeMap::new();
    for (name, field) in map.entries().into_iter().filter(|(_, field)| !field.is_undefined()) {
        if let (Some(id), Some(value)) = (host_id(&field, name), read(&field))
            && hosts.insert(id.clone(), value).is_some()
        {
            field.fail(format!("is a duplicate: another key names the host \"{id}\" too; keep one of the two"));
        }
    }
    Some(hosts)
}

fn host_override(field: &Field, id: &str, servers: &BTreeMap<String, Server>) -> Option<HostOverride> {
    let known: Vec<&str> = ["server"].into_iter().chain(Surface::all().map(|surface| surface.facts().field)).collect();
    let object = field.object(&known)?;
    let is_off = |facts: &SurfaceFacts| facts.is_switch && object.optional(facts.field, Field::flag) == Some(false);
    let mut result = HostOverride {
        off: Surface::all().filter(|surface| is_off(&surface.facts())).collect(),
        servers: server_overrides(&object, id, servers),
        memory: MemoryOverride::default(),
    };
    match object.get("memory") {
        Some(memory) if memory.value == false => result.off.push(Surface::Memory),
        Some(memory) if memory.value != true => result.memory = memory_override(&memory).unwrap_or_default(),
        _ => {}
    }
    Some(result)
}

fn server_overrides(host: &Object, id: &str, servers: &BTreeMap<String, Server>) -> BTreeMap<String, Option<Server>> {
    let mut overrides = BTreeMap::new();
    let by_name = host.get("servers").iter().flat_map(Field::entries).collect::<Vec<_>>();
    for (name, field) in host.get("server").map(|field| (id, field)).into_iter().chain(by_name) {
        let Some(base) = servers.get(name) else {
            let names: Vec<&str> = servers.keys().map(String::as_str).collect();
            let hint = if field.path.ends_with(".server") && !names.is_empty() {
                "; override it by name under `servers`".to_owned()
            } else {
                suggestion(name, &names)
            };
            field.fail(format!("overrides a server that the connector does not declare{hint}"));
            continue;
        };
        let server = if field.value == false { None } else { server::read(&field, Some(base)) };
        if overrides.insert(name.to_owned(), server).is_some() {
            field.fail("is a duplicate: `server` overrides the same server; keep one of the two");
        }
    }
    overrides
}

fn memory_override(field: &Field) -> Option<MemoryOverride> {
    if !field.value.is_object() {
        return field.expected("true, false or an object");
    }
    let object = field.object(&["path", "mode"])?;
    let inside = |path: &Field| {
        paths::relative(path.string()?, "the project or home").map_err(|why| path.fail(why.to_string())).ok()
    };
    let modes = [("block", MemoryMode::Block), ("agents-import", MemoryMode::AgentsImport)];
    Some(MemoryOverride {
        path: object.optional("path", inside),
        mode: object.optional("mode", |mode| mode.one_of(&modes)),
    })
}
