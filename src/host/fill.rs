//! Fills the placeholders of rows and dialects.

use serde_json::{Map, Value};

/// A string that is exactly a placeholder becomes its value, of whatever type. A placeholder within a string or a key
/// becomes its text. What was filled in is never searched again, so an author's text stays text.
pub fn value(template: &Value, values: &[(&str, Value)]) -> Value {
    match template {
        Value::String(whole) => match values.iter().find(|(name, _)| name == whole) {
            Some((_, value)) => value.clone(),
            None => text(whole, values).into(),
        },
        Value::Array(items) => items.iter().map(|item| value(item, values)).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, member)| (text(key, values), value(member, values))).collect()
        }
        _ => template.clone(),
    }
}

/// Returns a row's fixed fields, with `<name>` filled in.
pub fn fields(fields: &Map<String, Value>, name: &str) -> Map<String, Value> {
    fields.iter().map(|(key, field)| (key.clone(), value(field, &[("<name>", name.into())]))).collect()
}

/// Fills the placeholders whose values are strings.
pub fn text(mut template: &str, values: &[(&str, Value)]) -> String {
    let mut filled = String::new();
    while let Some(start) = template.find('<') {
        filled.push_str(&template[..start]);
        template = &template[start..];
        let found = values.iter().find_map(|(name, value)| Some((template.strip_prefix(name)?, value.as_str()?)));
        let (rest, value) = found.unwrap_or((&template[1..], "<"));
        filled.push_str(value);
        template = rest;
    }
    filled + template
}

/// Returns the JSON pointer to the first string that holds the placeholder.
pub fn pointer_to(template: &Value, placeholder: &str) -> Option<String> {
    let below = |step: &dyn std::fmt::Display, value| Some(format!("/{step}{}", pointer_to(value, placeholder)?));
    match template {
        Value::String(text) => text.contains(placeholder).then(String::new),
        Value::Array(items) => items.iter().enumerate().find_map(|(index, item)| below(&index, item)),
        Value::Object(members) => members.iter().find_map(|(key, member)| below(key, member)),
        _ => None,
    }
}
