//! Prints new YAML text that versions 1.1 and 1.2 read alike.
//!
//! It has no block scalars: what one of those holds depends on the lines that come after it.

use serde_json::Value;

use crate::edit::path::{Shape, members};
use crate::edit::quote::quote;

/// Some parser takes each of these words, in any case, for something other than text.
const RESERVED: [&str; 11] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf"];

#[derive(Clone, Copy)]
pub struct Style {
    /// This says how much further in than its key a map stands.
    pub map_indent: usize,
    /// This says the same for the dashes of a sequence. It can be zero.
    pub sequence_indent: usize,
}

impl Default for Style {
    fn default() -> Self {
        Style { map_indent: 2, sequence_indent: 2 }
    }
}

impl Style {
    /// Returns the lines of a key and its value, or of a dash and its item.
    pub fn member(self, key: Option<&str>, value: &Value, column: usize) -> String {
        let head = key.map_or("-".to_owned(), |key| format!("{}:", string(key, false)));
        format!("{}{head}{}", " ".repeat(column), self.tail(key.is_some(), value, column))
    }

    /// Returns what follows the colon or the dash of a member at `column`.
    pub fn tail(self, keyed: bool, value: &Value, column: usize) -> String {
        match value {
            _ if !takes_lines(value) => format!(" {}", flow(value, false)),
            _ if keyed => format!("\n{}", self.lines(value, column + self.indent(value.is_object()))),
            _ => format!(" {}", self.lines(value, column + 2).trim_start_matches(' ')),
        }
    }

    pub fn lines(self, value: &Value, column: usize) -> String {
        members(value).map(|(step, value)| self.member(step.key(), value, column)).collect::<Vec<_>>().join("\n")
    }

    pub fn indent(self, of_map: bool) -> usize {
        if of_map { self.map_indent } else { self.sequence_indent }
    }
}

pub fn takes_lines(value: &Value) -> bool {
    matches!(Shape::of(value), Shape::Map(1..) | Shape::Array(1..))
}

pub fn flow_member(key: Option<&str>, value: &Value) -> String {
    key.map_or(String::new(), |key| format!("{}: ", string(key, true))) + &flow(value, true)
}

/// Returns the value on one line. `bracketed` is whether it stands between brackets.
pub fn flow(value: &Value, bracketed: bool) -> String {
    let inside = || members(value).map(|(step, it)| flow_member(step.key(), it)).collect::<Vec<_>>().join(", ");
    match value {
        Value::Object(map) if !map.is_empty() => format!("{{ {} }}", inside()),
        Value::Array(_) => format!("[{}]", inside()),
        Value::String(text) => string(text, bracketed),
        _ => value.to_string(),
    }
}

fn string(text: &str, bracketed: bool) -> String {
    let harmless = |it: char| it.is_ascii_alphanumeric() || " _-./@+=".contains(it) || (it == ':' && !bracketed);
    let like_exponent = text.strip_prefix(['e', 'E']).is_some_and(|rest| rest.parse::<f64>().is_ok());
    let plain = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '/')
        && text.chars().all(harmless)
        && !text.contains(": ")
        && !text.ends_with([':', ' '])
        && !like_exponent
        && !RESERVED.iter().any(|word| word.eq_ignore_ascii_case(text));
    if plain { text.to_owned() } else { quote(text) }
}
