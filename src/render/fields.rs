//! Builds the fields of an entry or of frontmatter.

use serde_json::{Map, Value};

/// Sets a field whose name nests at each dot.
pub fn set_field(fields: &mut Map<String, Value>, key: &str, value: Value) {
    match key.split_once('.') {
        None => drop(fields.insert(key.to_owned(), value)),
        Some((outer, inner)) => {
            if let Value::Object(nested) = fields.entry(outer).or_insert_with(|| Map::new().into()) {
                set_field(nested, inner, value);
            }
        }
    }
}

/// Lays an author's `extra` over the fields that we made. Tables merge by key.
pub fn add_extra(fields: &mut Map<String, Value>, extra: &Map<String, Value>) {
    for (key, value) in extra {
        match (fields.get_mut(key), value) {
            (Some(Value::Object(ours)), Value::Object(theirs)) => add_extra(ours, theirs),
            _ => drop(fields.insert(key.clone(), value.clone())),
        }
    }
}
