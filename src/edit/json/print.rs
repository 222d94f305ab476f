//! Prints new JSON text in the style of the file that it goes into.

use serde_json::Value;

use super::literal::identifier_length;
use crate::edit::list::Habits;

#[derive(Default)]
pub struct Style<'a> {
    pub habits: Habits<'a>,
    pub bare_keys: bool,
}

impl Style<'_> {
    /// `indent` is that of the line where the text starts. With none, the text stays on one line.
    pub fn member(&self, key: Option<&str>, value: &Value, indent: Option<&str>) -> String {
        let value = self.value(value, indent);
        match key {
            None => value,
            Some(key) if self.bare_keys && is_bare(key) => format!("{key}:{}{value}", self.habits.space),
            Some(key) => format!("{}:{}{value}", Value::from(key), self.habits.space),
        }
    }

    pub fn value(&self, value: &Value, indent: Option<&str>) -> String {
        let inner = indent.map(|indent| format!("{indent}{}", self.habits.unit));
        let (open, close, padding, members): (_, _, _, Vec<String>) = match value {
            Value::Object(map) if !map.is_empty() => {
                let members = map.iter().map(|(key, value)| self.member(Some(key), value, inner.as_deref()));
                ('{', '}', self.habits.padding, members.collect())
            }
            Value::Array(items) if !items.is_empty() => {
                ('[', ']', "", items.iter().map(|item| self.value(item, inner.as_deref())).collect())
            }
            _ => return value.to_string(),
        };
        match indent.zip(inner) {
            Some((indent, inner)) => {
                let comma = if self.habits.trailing_comma { "," } else { "" };
                format!("{open}\n{inner}{}{comma}\n{indent}{close}", members.join(&format!(",\n{inner}")))
            }
            None => format!("{open}{padding}{}{padding}{close}", members.join(&format!(",{}", self.habits.space))),
        }
    }
}

fn is_bare(key: &str) -> bool {
    !key.is_empty() && key.is_ascii() && !key.contains('\\') && identifier_length(key) == key.len()
}
