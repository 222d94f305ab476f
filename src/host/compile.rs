//! Turns a row's TOML into the JSON that is compiled in, which loads several times faster. build.rs runs this.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

type Table = Map<String, Value>;

/// What tells one host from another is never inherited.
const OWN_KEYS: [&str; 7] = ["name", "aliases", "detect", "store", "plugins", "install_link", "built_in"];
/// These keys are the fields of `Places`, apart from its tables for the scopes.
const PLACES_KEYS: [&str; 6] = ["lists_once", "rejects_bom", "evidence", "peers", "source", "checked"];
/// These keys are the fields of `ScopePlaces`. A table that has one of them is a scope's.
const SCOPE_KEYS: [&str; 5] = ["paths", "also", "next", "rules", "fallback"];

pub fn table(text: &str) -> Result<Table, String> {
    toml_edit::de::from_str(text).map_err(|error| error.to_string())
}

/// `rows` are the texts of all rows, by id.
pub fn row(text: &str, rows: &BTreeMap<String, String>) -> Result<Table, String> {
    let mut fields = inherited(text, rows, rows.len())?;
    for (name, surface) in fields.iter_mut().filter(|(_, table)| table.get("evidence").is_some()) {
        if let Some(local) = local_places(name, surface).filter(|_| surface.get("local").is_none()) {
            surface["local"] = local;
        }
        *surface = split(surface.as_object().cloned().unwrap_or_default());
    }
    Ok(fields)
}

/// Git can be told to ignore a file that holds one item, so local scope has each such place that a project has.
fn local_places(name: &str, surface: &Value) -> Option<Value> {
    let project = surface.get("project")?;
    let is_named = |path: &Value| path.as_str().or(path["path"].as_str()).is_some_and(|path| path.contains('<'));
    match name {
        "commands" | "skills" | "subagents" => surface.get("root").is_none().then(|| project.clone()),
        "memory" => Some(json!({ "rules": project.get("rules")? })),
        _ if surface.get("folder_list").is_some() => None,
        _ => project["paths"].as_array()?.iter().all(is_named).then(|| project.clone()),
    }
}

/// Serde's `flatten` cannot be combined with `deny_unknown_fields`, so this separates the halves of a `SurfaceRow`.
fn split(surface: Table) -> Value {
    let is_scope = |value: &Value| SCOPE_KEYS.iter().any(|key| value.get(key).is_some());
    let (scopes, rest): (Table, Table) = surface.into_iter().partition(|(_, value)| is_scope(value));
    let (mut places, dialect): (Table, Table) =
        rest.into_iter().partition(|(key, _)| PLACES_KEYS.contains(&key.as_str()));
    places.insert("scopes".into(), scopes.into());
    json!({ "places": places, "dialect": dialect })
}

/// Returns the row's keys, laid over those of the row that it `inherits`.
fn inherited(text: &str, rows: &BTreeMap<String, String>, depth: usize) -> Result<Table, String> {
    let mut own = table(text)?;
    let Some(parent) = own.shift_remove("inherits") else { return Ok(own) };
    let text =
        parent.as_str().and_then(|id| rows.get(id)).ok_or_else(|| format!("inherits: there is no row {parent}"))?;
    let mut fields = inherited(text, rows, depth.checked_sub(1).ok_or("inherits: the rows form a loop")?)?;
    fields.retain(|key, _| !OWN_KEYS.contains(&key.as_str()));
    // A test of one host says nothing of another.
    for evidence in fields.values_mut().filter_map(|table| table.get_mut("evidence")) {
        if evidence == "tested" {
            *evidence = "reported".into();
        }
    }
    overlay(&mut fields, own);
    Ok(fields)
}

/// Tables merge key by key, `false` takes an inherited key away, and any other value replaces.
fn overlay(base: &mut Table, over: Table) {
    for (key, value) in over {
        match (base.get_mut(&key), value) {
            (Some(Value::Object(base)), Value::Object(over)) => overlay(base, over),
            (Some(old), Value::Bool(false)) if !old.is_boolean() => {
                base.shift_remove(&key);
            }
            (_, value) => {
                base.insert(key, value);
            }
        }
    }
}
