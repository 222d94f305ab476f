//! Reads the top level of a definition into a [`Connector`].

mod about;
mod content;
mod handlers;
mod inputs;
mod platforms;
mod server;
mod versions;

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use super::check::{Field, MAX_NAME, Object, quote};
use super::choices::installed_name;
use super::inputs::Variant;
use super::{ActionDef, Command, Connector, Items, Memory, Server, Size, Skill, Subagent, paths};
use crate::destination::Scope;
use crate::error::{Error, Result};
use crate::ids::{HostId, Name};
use crate::surface::Surface;

/// A variant may have these fields besides its `when`.
const CONTENT_FIELDS: [&str; 8] =
    ["server", "servers", "commands", "skills", "subagents", "memory", "hooks", "permissions"];

pub fn connector(json: &Value) -> Result<Connector> {
    checked(json, |root| {
        Size::of(json).check().map_err(|limit| root.fail(limit)).ok()?;
        let config = root.object(&fields())?;
        let id = config.required("id", |id| Name::parse(&file_name(id, MAX_NAME)?));
        let display_name = config.optional("displayName", Field::line);
        let module =
            |field: &Field| about::absolute(field, "must be a file URL or an absolute path; use import.meta.url");
        let (version, module) = (config.optional("version", Field::line), config.optional("module", module));
        let mut items = Items {
            display_name,
            next_steps: config.or_default("nextSteps", |list| list.list(|step| inputs::without_secret(&step))),
            ..content_of(&config, &id, None)
        };
        items.statusline = config.optional("statusline", handlers::statusline);
        items.actions = config.or_default("actions", actions);
        let mut variants = config.or_default("variants", |list| variants(list, &id));
        platforms::read(&config, [&mut items].into_iter().chain(variants.iter_mut().map(|it| &mut it.items)).collect());
        // Each item has read this as its default, so here it is only checked.
        config.optional("enforce", content::enforce);
        let scopes = Vec::from_iter(Scope::all().map(|scope| (<&str>::from(scope), scope)));
        let connector = Connector {
            id,
            version,
            module,
            targets: config.optional("targets", targets),
            metadata: about::metadata(&config),
            scope: config.optional("scope", |scope| scope.one_of(&scopes)),
            root: about::root(&config),
            namespace: config.optional("namespace", |name| name.name(MAX_NAME)),
            written_namespace: None,
            inputs: config.or_default("inputs", inputs::inputs),
            variants,
            items,
        };
        config.get("namespace").inspect(|field| check_installed_names(field, &connector));
        Some(connector)
    })
}

/// Reads the fields that both a definition and a variant have.
fn content_of(config: &Object, id: &str, variant: Option<usize>) -> Items {
    Items {
        id: id.to_owned(),
        servers: servers(config, id),
        commands: config.or_default("commands", |list| versions::list(list, content::command)),
        skills: config.or_default("skills", |list| versions::list(list, content::skill)),
        subagents: config.or_default("subagents", |list| versions::list(list, content::subagent)),
        memory: config.or_default("memory", |list| versions::list(list, content::memory)),
        hooks: config.or_default("hooks", |map| handlers::hooks(map, variant)),
        permissions: config.or_default("permissions", content::permissions),
        ..Items::default()
    }
}

fn variants(list: &Field, id: &str) -> Option<Vec<Variant>> {
    let mut indexes = 0..;
    list.list(|field| {
        let (index, object) = (indexes.next(), field.object(&[&["when"][..], &CONTENT_FIELDS].concat())?);
        Some(Variant { when: object.required("when", inputs::when), items: content_of(&object, id, index) })
    })
}

fn actions(list: &Field) -> Option<Vec<ActionDef>> {
    let mut ids = versions::Names::default();
    list.list(|field| handlers::action(&field).inspect(|action| ids.add(&field, "id", &action.id)))
}

/// With the namespace in front, no two names may be the same, and none too long.
fn check_installed_names(field: &Field, connector: &Connector) {
    for surface in [Surface::Commands, Surface::Subagents] {
        let (mut first_with, kind) = (HashMap::new(), surface.facts().kind);
        for name in connector.all_items().flat_map(|items| items.names(surface)) {
            let installed = installed_name(surface, name, connector.namespace());
            let too_long = format_args!("makes the name of the {kind} \"{name}\" longer than {MAX_NAME} characters");
            field.fail_if(installed.len() > MAX_NAME, too_long);
            let first = *first_with.entry(installed.clone()).or_insert(name);
            let clash =
                format_args!("gives the {kind}s \"{first}\" and \"{name}\" the same name, \"{installed}\"; rename one");
            field.fail_if(first != name, clash);
        }
    }
}

/// An item can be checked alone, by the rules that hold for it in a definition.
pub trait CheckedItem: Sized {
    const SURFACE: Surface;

    fn from_json(json: &Value) -> Result<Self>;
}

macro_rules! checked_items {
    ($($item:ty: $surface:ident, $read:expr;)*) => {$(
        impl CheckedItem for $item {
            const SURFACE: Surface = Surface::$surface;

            fn from_json(json: &Value) -> Result<Self> {
                checked(json, $read)
            }
        }
    )*};
}

checked_items! {
    Server: Mcp, |field| server::read(field, None);
    Command: Commands, |field| content::command(field, false);
    Skill: Skills, |field| content::skill(field, false);
    Subagent: Subagents, |field| content::subagent(field, false);
    Memory: Memory, |field| content::memory(field, false);
}

fn fields() -> Vec<&'static str> {
    let surfaces = Surface::all().map(|surface| surface.facts().field);
    ["id", "displayName", "version", "module", "server"]
        .into_iter()
        .chain(surfaces)
        .chain([
            "platforms",
            "targets",
            "scope",
            "nextSteps",
            "root",
            "files",
            "namespace",
            "inputs",
            "variants",
            "enforce",
        ])
        .chain(about::METADATA_FIELDS)
        .collect()
}

/// Returns what `read` gives, unless it noted a problem on the way.
fn checked<T>(json: &Value, read: impl FnOnce(&Field) -> Option<T>) -> Result<T> {
    let issues = RefCell::default();
    let value = read(&Field::root(json, &issues));
    // An override is read over each variant, and may have the same problem with all of them.
    let (mut issues, mut seen) = (issues.into_inner(), HashSet::new());
    issues.retain(|issue| seen.insert((issue.path.clone(), issue.message.clone())));
    value.filter(|_| issues.is_empty()).ok_or(Error::Config(issues))
}

/// Reads a name that becomes a file or a folder.
fn file_name(field: &Field, max: usize) -> Option<String> {
    let name = field.name(max)?;
    let message = format_args!("\"{name}\" names a device on Windows, so no file can have it; choose another name");
    field.fail_if(paths::is_device(&name), message).map(|()| name)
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
    field.fail_if(items.is_empty(), "must name at least one host; leave it out to use the detected hosts")?;
    let mut hosts = field.list(|item| host_id(&item, item.string()?))?;
    hosts.sort();
    hosts.dedup();
    Some(hosts)
}

/// Reads an object whose keys are host ids or their aliases.
fn by_host<T>(map: &Field, read: impl Fn(&Field) -> Option<T>) -> Option<BTreeMap<HostId, T>> {
    let mut hosts = BTreeMap::new();
    for (name, field) in map.defined_entries() {
        if let (Some(id), Some(value)) = (host_id(&field, name), read(&field))
            && hosts.insert(id.clone(), value).is_some()
        {
            field.fail(format!("is a duplicate: another key names the host \"{id}\" too; keep one of the two"));
        }
    }
    Some(hosts)
}
