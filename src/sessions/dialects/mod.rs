//! There is one reader per shape of log. Each takes one line, fills in the metadata that it holds and says what it
//! adds.
//!
//! Fields are read as plain values, so that one of an unexpected type costs that field and not the line.

mod content_blocks;
mod event_stream;
mod replayed;
mod response_items;

use serde_json::Value;

use super::model::{Record, Session};
use crate::host::LogDialect;

pub fn read_line(dialect: LogDialect, line: &[u8], session: &mut Session) -> serde_json::Result<Vec<Record>> {
    Ok(match dialect {
        LogDialect::ContentBlocks => content_blocks::read(serde_json::from_slice(line)?, session).into_iter().collect(),
        LogDialect::ResponseItems => response_items::read(serde_json::from_slice(line)?, session).into_iter().collect(),
        LogDialect::EventStream => event_stream::read(serde_json::from_slice(line)?, session).into_iter().collect(),
        LogDialect::Replayed => replayed::read(Value::Object(serde_json::from_slice(line)?), session),
    })
}

/// Moves a field out of an object. It gives null where there is none.
fn take(object: &mut Value, field: &str) -> Value {
    object.get_mut(field).map(Value::take).unwrap_or_default()
}

fn string(value: Value) -> String {
    if let Value::String(text) = value { text } else { String::new() }
}

/// Returns an array's items. Null gives none, and any other value a list of one.
fn list(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        Value::Null => Vec::new(),
        one => vec![one],
    }
}

/// Returns the text of a string, of a part with a `text` field, or of a list of either.
fn text_of(content: Value) -> String {
    let part = |mut part: Value| string(if part.is_object() { take(&mut part, "text") } else { part });
    let parts = list(content).into_iter().map(part).filter(|text| !text.is_empty());
    parts.reduce(|text, next| text + "\n" + &next).unwrap_or_default()
}

/// Arguments are often JSON inside a string.
fn arguments(value: Value) -> Value {
    value.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object).unwrap_or(value)
}

/// Sets a field that has no value yet, so the first value that a log gives wins.
fn fill(field: &mut Option<String>, value: &Value) {
    if field.is_none() {
        *field = value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    }
}

fn opens_with(text: &str, openings: &[&str]) -> bool {
    openings.iter().any(|opening| text.trim_start().starts_with(opening))
}
