//! Reads what a plugin's manifest says about the plugin itself.

use serde_json::{Value, json};

use super::layout::Layout;
use crate::connector::{MAX_NAME, paths, slug};
use crate::read::fields;

const TEXT_FIELDS: [&str; 6] = ["displayName", "version", "description", "homepage", "repository", "license"];

pub fn valid_id(name: &str) -> String {
    let id = slug(name.rsplit('/').next().unwrap_or(name), MAX_NAME / 2);
    if id.is_empty() || paths::is_device(&id) { format!("{id}-source").trim_start_matches('-').to_owned() } else { id }
}

/// Returns a definition with the id, and with as much of the metadata as it can hold.
pub fn read(layout: &Layout, id: &str) -> Value {
    let line = |value: &Value| {
        let text = fields::text(value.get("url").unwrap_or(value))?.replace('\0', "");
        Some(Vec::from_iter(text.split_whitespace()).join(" ")).filter(|line| !line.is_empty())
    };
    let mut definition = json!({ "id": id });
    for (key, text) in TEXT_FIELDS.into_iter().filter_map(|key| Some((key, line(layout.field(key))?))) {
        definition[key] = text.into();
    }
    let author = layout.field("author");
    if let Some(name) = line(author.get("name").unwrap_or(author)) {
        definition["author"] = json!({ "name": name });
        for (key, text) in ["email", "url"].into_iter().filter_map(|key| Some((key, line(&author[key])?))) {
            definition["author"][key] = text.into();
        }
    }
    if let Some(keywords) = layout.field("keywords").as_array() {
        definition["keywords"] = keywords.iter().filter_map(line).collect();
    }
    definition
}
