//! Prints new TOML text. It keeps to TOML 1.0, which is what most hosts read.

use serde_json::{Map, Value};

use crate::edit::path::child;
use crate::edit::quote::{escape, quote};
use crate::edit::{EditError, PathSegment};

type Text = Result<String, EditError>;

#[derive(Default)]
pub struct Style<'a> {
    pub header_indent: &'a str,
    pub pair_indent: &'a str,
    /// These are only for a file of our own. In a user's file, a change of line ends would change such a string.
    pub multiline_strings: bool,
}

impl Style<'_> {
    /// Returns the table or array of tables at `at`, with a blank line between its sections.
    pub fn sections(&self, at: &[PathSegment], value: &Value) -> Text {
        let mut sections = Vec::new();
        self.collect(at, value, &mut sections)?;
        Ok(sections.join("\n\n"))
    }

    fn collect(&self, at: &[PathSegment], value: &Value, sections: &mut Vec<String>) -> Result<(), EditError> {
        match value {
            Value::Object(table) => {
                sections.extend(self.section(at, table)?);
                let mut inner = table.iter().filter(|(_, value)| takes_headers(value));
                inner.try_for_each(|(key, value)| self.collect(&child(at, key.as_str()), value, sections))
            }
            Value::Array(tables) if !at.is_empty() => {
                tables.iter().enumerate().try_for_each(|(index, it)| self.collect(&child(at, index), it, sections))
            }
            _ => Err(EditError::shape("TOML can only have a table here")),
        }
    }

    /// Returns the header and pairs of one table. One that holds only other tables needs neither.
    fn section(&self, at: &[PathSegment], table: &Map<String, Value>) -> Result<Option<String>, EditError> {
        let mut lines = Vec::new();
        for (key, value) in table.iter().filter(|(_, value)| !takes_headers(value)) {
            let value = match value {
                Value::String(text) if self.multiline_strings && text.contains('\n') => multiline(text),
                _ => inline(value)?,
            };
            lines.push(format!("{}{} = {value}", self.pair_indent, self::key(key)));
        }
        match at.last() {
            Some(PathSegment::Index(_)) => lines.insert(0, format!("{}[[{}]]", self.header_indent, dotted(at))),
            Some(_) if table.is_empty() || !lines.is_empty() => {
                lines.insert(0, format!("{}[{}]", self.header_indent, dotted(at)));
            }
            _ => {}
        }
        Ok((!lines.is_empty()).then(|| lines.join("\n")))
    }
}

pub fn takes_headers(value: &Value) -> bool {
    value.is_object() || value.as_array().is_some_and(|items| !items.is_empty() && items.iter().all(Value::is_object))
}

/// Returns a pair on one line, or only the value if `key` is an index.
pub fn member(key: &[PathSegment], value: &Value) -> Text {
    match key {
        [PathSegment::Index(_)] => inline(value),
        _ => Ok(format!("{} = {}", dotted(key), inline(value)?)),
    }
}

pub fn inline(value: &Value) -> Text {
    let join = |members: Result<Vec<String>, EditError>| members.map(|members| members.join(", "));
    Ok(match value {
        Value::Null => return Err(EditError::shape("TOML has no null; leave the field out")),
        Value::Number(number) if number.is_u64() && !number.is_i64() => {
            return Err(EditError::shape("TOML has no integer this large; use a string"));
        }
        Value::String(text) => quote(text),
        Value::Array(items) => format!("[{}]", join(items.iter().map(inline).collect())?),
        Value::Object(table) if !table.is_empty() => {
            let pairs = table.iter().map(|(key, value)| member(&[key.as_str().into()], value));
            format!("{{ {} }}", join(pairs.collect())?)
        }
        _ => value.to_string(),
    })
}

/// Every quote that could join the closing three is escaped: four in a row are legal, but not every parser agrees.
fn multiline(text: &str) -> String {
    let lines = text.split('\n').map(|line| {
        let keeps_quotes = !line.contains("\"\"") && !line.contains('\\') && !line.ends_with('"');
        if keeps_quotes { escape(line).replace("\\\"", "\"") } else { escape(line) }
    });
    let body = lines.collect::<Vec<_>>().join("\n");
    let body = body.strip_suffix("\\\"").map_or(body.clone(), |rest| format!("{rest}\\u0022"));
    format!("\"\"\"\n{body}\"\"\"")
}

/// A header names no indexes: it continues the last element of each array.
fn dotted(at: &[PathSegment]) -> String {
    at.iter().filter_map(PathSegment::key).map(key).collect::<Vec<_>>().join(".")
}

fn key(key: &str) -> String {
    let bare = !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'));
    if bare { key.to_owned() } else { quote(key) }
}
