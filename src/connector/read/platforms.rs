//! Reads `platforms`, which says what differs on one host.

use std::collections::BTreeMap;

use super::{by_host, server};
use crate::connector::check::{Field, Object};
use crate::connector::{HostOverride, Items, MemoryMode, MemoryOverride, Server, paths, suggestion};
use crate::surface::{Surface, SurfaceFacts};

/// A server's override is laid over the definition's server of that name, and over each variant's.
pub fn read(config: &Object, all_items: Vec<&mut Items>) {
    let declared: Vec<String> = all_items.iter().flat_map(|items| items.servers.keys().cloned()).collect();
    let declared: Vec<&str> = declared.iter().map(String::as_str).collect();
    for items in all_items {
        items.platforms =
            config.or_default("platforms", |map| by_host(map, |field| host_override(field, items, &declared)));
    }
}

fn host_override(field: &Field, items: &Items, declared: &[&str]) -> Option<HostOverride> {
    let known: Vec<&str> = ["server"].into_iter().chain(Surface::all().map(|surface| surface.facts().field)).collect();
    let object = field.object(&known)?;
    let is_off = |facts: &SurfaceFacts| facts.is_switch && object.optional(facts.field, Field::flag) == Some(false);
    let mut result = HostOverride {
        off: Surface::all().filter(|surface| is_off(&surface.facts())).collect(),
        servers: server_overrides(&object, items, declared),
        memory: MemoryOverride::default(),
    };
    match object.get("memory") {
        Some(memory) if memory.value == false => result.off.push(Surface::Memory),
        Some(memory) if memory.value != true => result.memory = memory_override(&memory).unwrap_or_default(),
        _ => {}
    }
    Some(result)
}

fn server_overrides(host: &Object, items: &Items, declared: &[&str]) -> BTreeMap<String, Option<Server>> {
    let (id, servers) = (items.id.as_str(), &items.servers);
    let mut overrides = BTreeMap::new();
    let by_name = host.get("servers").iter().flat_map(Field::entries).collect::<Vec<_>>();
    for (name, field) in host.get("server").map(|field| (id, field)).into_iter().chain(by_name) {
        let Some(base) = servers.get(name) else {
            let hint = if field.path.ends_with(".server") && !declared.is_empty() {
                "; override it by name under `servers`".to_owned()
            } else {
                suggestion(name, declared)
            };
            field.fail_if(
                !declared.contains(&name),
                format_args!("overrides a server that the connector does not declare{hint}"),
            );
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
