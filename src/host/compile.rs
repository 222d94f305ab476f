//! From a row's TOML to the JSON that is compiled in, which loads several times faster. build.rs runs this.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

type Table = Map<String, Value>;

/// What tells one host from another is never inherited.
const OWN_KEYS: [&str; 4] = ["name", "aliases", "detect", "store"];
const SURFACES: [&str; 8] = ["mcp", "commands", "skills", "subagents", "memory", "hooks", "statusline", "actions"];
/// The keys that every surface's table has: the fields of `Places`.
const PLACES: [&str; 12] = [
    "user",
    "project",
    "also_user",
    "also_project",
    "lists_once",
    "rejects_bom",
    "next_user",
    "next_project",
    "evidence",
    "peers",
    "source",
    "checked",
];

pub fn table(text: &str) -> Result<Table, String> {
    toml_edit::de::from_str(text).map_err(|error| error.to_string())
}

/// `rows` are the texts of all rows, by id.
pub fn row(text: &str, rows: &BTreeMap<String, String>) -> Result<Table, String> {
    let mut fields = inherited(text, rows, rows.len())?;
    // Serde's `flatten` cannot be combined with `deny_unknown_fields`, so the two halves of a `SurfaceRow` part here.
    for surface in SURFACES {
        let Some(Value::Object(table)) = fields.get(surface).cloned() else { continue };
        let (places, dialect): (Table, Table) = table.into_iter().partition(|(key, _)| PLACES.contains(&key.as_str()));
        fields[surface] = json!({ "places": places, "dialect": dialect });
    }
    Ok(fields)
}

/// The row's keys, laid over those of the row that it `inherits`.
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
