//! The editors take text and give text, and lose nothing. They splice the user's text and never reprint it.

pub mod block;
mod document;
mod empty_layouts;
pub mod frontmatter;
mod json;
mod list;
pub mod meaning;
mod path;
mod quote;
mod splice;
mod syntax;
#[cfg(test)]
mod tests;
mod toml;
mod yaml;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::document::{Document, Excerpt};
pub use self::empty_layouts::EmptyLayouts;
pub use self::path::{PathSegment, child};
use self::syntax::Syntax;
use crate::code::Code;

/// Deeper documents are refused, so that code which recurses over a value is safe on a small stack.
const MAX_DEPTH: usize = 128;
/// The parsers of TOML and YAML build a tree of up to a hundred times the text's size.
const MAX_TREE_BYTES: usize = 32 << 20;

/// A format is the grammar of a document, as lenient as the host that reads it and no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    Json,
    /// It allows comments, but no trailing commas.
    JsonComments,
    /// It allows comments and trailing commas.
    Jsonc,
    Json5,
    Toml,
    Yaml,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{message}", .at.map(|(line, column)| format!("line {line}, column {column}: ")).unwrap_or_default())]
pub struct EditError {
    pub code: Code,
    /// The line and the column count from 1.
    pub at: Option<(usize, usize)>,
    /// This is the cause. It never quotes a value from the file, which may be a secret.
    pub message: String,
}

/// Returns the value of a whole document. Blank text is an empty map.
pub fn read(format: Format, text: &str) -> Result<Value, EditError> {
    Ok(format.parse(text)?.value(text, &[])?.unwrap_or_else(|| Value::Object(Default::default())))
}

/// Returns the member at the end of these keys.
pub fn value_at(root: &Value, keys: impl IntoIterator<Item = impl AsRef<str>>) -> Option<&Value> {
    keys.into_iter().try_fold(root, |value, key| value.get(key.as_ref()))
}

/// Changes every string in a value, but no key.
pub fn change_strings(value: &mut Value, change: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| change_strings(item, change)),
        Value::Object(members) => members.values_mut().for_each(|member| change_strings(member, change)),
        _ => {}
    }
}

/// Returns a new document that reads back as `value`.
pub fn print(format: Format, value: &Value) -> Result<String, EditError> {
    let text = match format {
        Format::Toml => toml::print(value)?,
        Format::Yaml => yaml::print(value),
        _ => json::print(value),
    };
    if read(format, &text)? == *value { Ok(text) } else { Err(EditError::shape("this format cannot hold the value")) }
}

impl Format {
    /// Returns the size of the largest document that is read, where the format has a limit of its own.
    pub fn max_bytes(self) -> Option<usize> {
        matches!(self, Format::Toml | Format::Yaml).then_some(MAX_TREE_BYTES)
    }

    fn parse(self, text: &str) -> Result<Arc<dyn Syntax>, EditError> {
        Ok(match self {
            Format::Toml | Format::Yaml if text.len() > MAX_TREE_BYTES => {
                let message = format!("it is past the limit of {} MiB for TOML and YAML", MAX_TREE_BYTES >> 20);
                return Err(EditError { code: Code::TooLarge, at: None, message });
            }
            Format::Toml => Arc::new(toml::Toml::parse(text)?),
            Format::Yaml => Arc::new(yaml::Yaml::parse(text)?),
            _ => Arc::new(json::Json::parse(self, text)?),
        })
    }
}

impl EditError {
    fn located(code: Code, text: &str, position: usize, message: impl Into<String>) -> EditError {
        let before = text.get(splice::body_start(text)..position).unwrap_or_default();
        let line = memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1;
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        EditError { code, at: Some((line, column)), message: message.into() }
    }

    fn unparsable(text: &str, position: usize, cause: &str) -> EditError {
        // Text pasted from a web page often has one, and it cannot be seen.
        let before = text.get(..position).unwrap_or_default();
        let line = text.get(splice::line_start(text, before.len())..splice::line_end(text, before.len()));
        let hint =
            if line.is_some_and(|line| line.contains('\u{a0}')) { " (this line has a no-break space)" } else { "" };
        EditError::located(Code::Unparsable, text, position, format!("{cause}{hint}"))
    }

    fn too_deep(text: &str, position: usize, limit: usize) -> EditError {
        EditError::located(Code::TooDeep, text, position, format!("nesting is deeper than the limit of {limit} levels"))
    }

    fn shape(message: impl Into<String>) -> EditError {
        EditError { code: Code::WrongShape, at: None, message: message.into() }
    }

    fn unsafe_edit() -> EditError {
        let message = "the way this part is written leaves no edit that would change nothing else";
        EditError { code: Code::UnsafeEdit, at: None, message: message.to_owned() }
    }
}

/// Returns the elements of a list, or a single value as a list of one.
pub fn as_list(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
