//! Reads values as people type them into frontmatter and config files.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::error::Diagnostic;
use crate::fs::files;

pub type Fields = Map<String, Value>;

/// UTF-16 without a byte order mark is valid UTF-8, so a NUL counts as the wrong encoding too.
pub fn utf8<'a>(bytes: &'a [u8], path: &Path) -> Result<&'a str, Diagnostic> {
    if bytes.contains(&0) { Err(files::not_utf8(path)) } else { files::utf8(bytes, path) }
}

/// Returns a scalar as text. YAML reads an unquoted hint such as `[file]` as a list, which gets its brackets back.
pub fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Array(items) => Some(format!("[{}]", items.iter().map(text).collect::<Option<Vec<_>>>()?.join(", "))),
        Value::Null | Value::Object(_) => None,
    }
}

/// Takes out a field whose name nests at each dot.
pub fn take(fields: &mut Fields, key: &str) -> Option<Value> {
    match key.split_once('.') {
        Some((outer, inner)) => take(fields.get_mut(outer)?.as_object_mut()?, inner),
        None => fields.shift_remove(key),
    }
}

/// Takes out the fields that a row adds to every item, where they are as the row has them.
pub fn take_extra(fields: &mut Fields, extra: &Fields, name: &str) {
    let extra = crate::host::fill::fields(extra, name);
    fields.retain(|key, value| extra.get(key) != Some(value));
}

/// Appends to a field that may hold a list, a single value or nothing.
pub fn push(list: &mut Value, item: Value) {
    match list {
        Value::Array(items) => items.push(item),
        Value::Null => *list = json!([item]),
        single => *single = json!([single.take(), item]),
    }
}

pub fn is_empty(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.values().all(is_empty),
        _ => value.is_null() || value == "",
    }
}

pub fn take_text(fields: &mut Fields, key: &str) -> Option<String> {
    let value = text(&take(fields, key)?)?;
    Some(value.trim_end_matches('\n').to_owned()).filter(|text| !text.trim().is_empty())
}

pub fn take_flag(fields: &mut Fields, key: &str) -> bool {
    take(fields, key).as_ref().and_then(flag) == Some(true)
}

/// Reads a boolean in any of the words that YAML has for one.
pub fn flag(value: &Value) -> Option<bool> {
    match text(value)?.to_lowercase().as_str() {
        "true" | "yes" | "on" | "y" => Some(true),
        "false" | "no" | "off" | "n" => Some(false),
        _ => None,
    }
}

/// Reads a list, or one string with commas or spaces between the tools. Neither splits `Bash(git add, git commit)`.
pub fn tool_list(value: &Value) -> Option<Vec<String>> {
    let Value::String(line) = value else { return Some(value.as_array()?.iter().filter_map(text).collect()) };
    let mut depth = 0_usize;
    let between_tools = |c: char| {
        match c {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && (c == ',' || c.is_whitespace())
    };
    Some(line.split(between_tools).filter(|tool| !tool.is_empty()).map(str::to_owned).collect())
}
