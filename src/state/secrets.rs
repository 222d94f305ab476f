//! Fills `${secret:NAME}` at the last moment, so that only the host's file ever holds the value.

use std::collections::BTreeMap;

use serde_json::Value;

use super::fields;
use crate::connector::template::{self, Part};
use crate::edit::as_list;

/// This maps each secret's name to its value.
pub type Secrets = BTreeMap<String, String>;
/// These are the fields of an entry that refer to a secret, by JSON pointer, as the renderer wrote them.
pub type Templates = BTreeMap<String, Value>;

/// This names a secret that has no value.
pub struct MissingSecret(pub String);

pub fn templates(entry: &Value) -> Templates {
    let has_secret = |text: &str| template::parse(text).iter().any(|part| matches!(part, Part::Secret { .. }));
    fields::of(entry)
        .filter(|(_, value)| strings(value).any(has_secret))
        .map(|(pointer, value)| (pointer, value.clone()))
        .collect()
}

/// Returns `entry` with the references back in place of the values.
pub fn conceal(entry: &Value, templates: &Templates) -> Value {
    let mut concealed = entry.clone();
    for (pointer, template) in templates {
        if let Some(field) = concealed.pointer_mut(pointer) {
            *field = template.clone();
        }
    }
    concealed
}

/// Returns `entry` with values in place of the references, or the name of a secret that has none.
///
/// A secret that is not given keeps the value that `installed` has: an entry with the templates that filled it.
pub fn fill(entry: &Value, given: &Secrets, installed: Option<(&Value, &Templates)>) -> Result<Value, MissingSecret> {
    let mut known = installed.map(|(entry, templates)| read_back(entry, templates)).unwrap_or_default();
    known.extend(given.clone());

    let mut filled = entry.clone();
    for (pointer, template) in templates(entry) {
        let value = fill_field(&template, &known).or_else(|name| {
            let unchanged = installed.filter(|(_, templates)| templates.get(&pointer) == Some(&template));
            let gives_none = !given.keys().any(|name| template.to_string().contains(&format!("${{secret:{name}}}")));
            unchanged.filter(|_| gives_none).and_then(|(entry, _)| entry.pointer(&pointer).cloned()).ok_or(name)
        })?;
        fields::set(&mut filled, &pointer, value);
    }
    Ok(filled)
}

fn fill_field(template: &Value, known: &Secrets) -> Result<Value, MissingSecret> {
    let fill_part = |part: &Part| match part {
        Part::Secret { name } => known.get(*name).cloned().ok_or_else(|| MissingSecret(name.to_string())),
        _ => Ok(part.to_string()),
    };
    match template {
        Value::String(text) => template::parse(text).iter().map(fill_part).collect::<Result<_, _>>().map(Value::String),
        Value::Array(items) => items.iter().map(|item| fill_field(item, known)).collect(),
        other => Ok(other.clone()),
    }
}

/// Returns the secrets that can be told for certain: those that are alone in their string.
pub fn read_back(entry: &Value, templates: &Templates) -> Secrets {
    let pairs = templates
        .iter()
        .filter_map(|(pointer, template)| Some(strings(template).zip(strings(entry.pointer(pointer)?))))
        .flatten();
    let secret = |(template, filled): (&str, &str)| {
        let parts = template::parse(template);
        let mut secrets = parts.iter().filter(|part| matches!(part, Part::Secret { .. }));
        let (Some(reference @ Part::Secret { name }), None) = (secrets.next(), secrets.next()) else { return None };
        let (before, after) = template.split_once(&reference.to_string())?;
        Some((name.to_string(), filled.strip_prefix(before)?.strip_suffix(after)?.to_owned()))
    };
    pairs.filter_map(secret).collect()
}

fn strings(field: &Value) -> impl Iterator<Item = &str> {
    as_list(field).iter().filter_map(Value::as_str)
}
