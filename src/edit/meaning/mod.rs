//! Hashes what a text means. Line ends, a BOM, key order and a pass of Prettier leave the hash as it is; a new word
//! changes it, in a comment too.
//!
//! Ledgers record these hashes, so a change to any rule here makes installed files look edited. Where a rule is in
//! doubt it errs towards "edited", which loses nothing.

mod markdown;
mod script;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128;

use super::{Format, frontmatter};
use crate::fs::hash;
use crate::memo::Memo;

const MARKDOWN: [&str; 3] = ["md", "mdc", "markdown"];
/// We have no real parser for these languages, and only compare their tokens.
const SCRIPTS: [&str; 15] = [
    "js",
    "mjs",
    "cjs",
    "jsx",
    "javascript",
    "ts",
    "mts",
    "cts",
    "tsx",
    "typescript",
    "css",
    "scss",
    "less",
    "graphql",
    "gql",
];
/// Markdown may hold fenced Markdown, and so on without end.
const MAX_DEPTH: usize = 3;

/// Remembers what it has parsed, since one text goes to many hosts, and one body under many frontmatters.
#[derive(Default)]
pub struct Meanings {
    /// The key is the hash of the bytes, and the extension.
    files: Memo<(u128, String), String>,
    /// This holds canonical Markdown, by the hash of its source.
    bodies: Memo<u128, Arc<str>>,
}

impl Meanings {
    pub fn of_file(&self, path: &Path, bytes: &[u8]) -> String {
        let extension = extension(path);
        let meaning = || match str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')).map(plain) {
            Some(text) if MARKDOWN.contains(&&*extension) => hash::quick(document(&text, |body| {
                self.bodies.get(&xxh3_128(body.as_bytes()), || markdown::canonical(body, 1).into())
            })),
            Some(text) => hash::quick(canonical(&extension, &text, 0)),
            None => hash::quick(bytes),
        };
        self.files.get(&(xxh3_128(bytes), extension.clone()), meaning)
    }
}

pub fn of_file(path: &Path, bytes: &[u8]) -> String {
    Meanings::default().of_file(path, bytes)
}

/// Tells whether a text is a script, or Markdown that holds one, so that an edit could pass for reformatting.
pub fn is_guessed(path: &Path, bytes: &[u8]) -> bool {
    let extension = extension(path);
    let opens_script = |line: &str| {
        let label = line
            .split_once("```")
            .or(line.split_once("~~~"))
            .map(|(_, rest)| rest.trim_start_matches(['`', '~', ' ']).to_lowercase());
        label.is_some_and(|label| SCRIPTS.iter().any(|language| label.starts_with(language)))
    };
    SCRIPTS.contains(&&*extension) || String::from_utf8_lossy(bytes).lines().any(opens_script)
}

pub fn of_markdown(text: &str) -> String {
    hash::quick(markdown::canonical(&plain(text), 0))
}

pub fn of_value(value: &Value) -> String {
    hash::short(canonical_value(value).to_string())
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Returns the text with no BOM, and with LF for each CRLF.
fn plain(text: &str) -> Cow<'_, str> {
    let text = text.trim_start_matches('\u{feff}');
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text.into() }
}

/// `language` is a file's extension or a code fence's label.
fn canonical(language: &str, text: &str, depth: usize) -> String {
    let data = |format| super::read(format, text).ok().map(|value| canonical_data(&value, text));
    let known = match language {
        _ if MARKDOWN.contains(&language) && depth < MAX_DEPTH => {
            Some(document(text, |body| markdown::canonical(body, depth + 1).into()))
        }
        "json" | "jsonc" | "json5" => data(Format::Json5).or_else(|| Some(script::canonical(text))),
        "yaml" | "yml" => data(Format::Yaml),
        "toml" => data(Format::Toml),
        _ if SCRIPTS.contains(&language) => Some(script::canonical(text)),
        _ => None,
    };
    known.unwrap_or_else(|| text.trim_end_matches('\n').to_owned())
}

/// Returns the canonical form of Markdown that may have frontmatter.
fn document(text: &str, canonical_body: impl Fn(&str) -> Arc<str>) -> String {
    let Some((yaml, body)) = frontmatter::split(text) else { return canonical_body(text).as_ref().to_owned() };
    let fields = frontmatter::parse(yaml).map_or(yaml.to_owned(), |fields| canonical_data(&fields.into(), yaml));
    [&fields, "\0", &canonical_body(body)].concat()
}

/// Returns the value, and the words of its source in any order, which bring in the comments.
fn canonical_data(value: &Value, source: &str) -> String {
    let words = source.split(|c: char| c.is_whitespace() || c.is_ascii_punctuation());
    let mut words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    words.sort_unstable();
    format!("{}\0{}", canonical_value(value), words.join(" "))
}

/// Sorts the keys, and writes `1.0` as `1`.
fn canonical_value(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(canonical_value).collect(),
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_unstable_by_key(|(key, _)| *key);
            members.into_iter().map(|(key, value)| (key.clone(), canonical_value(value))).collect()
        }
        Value::Number(number) if number.is_f64() => {
            let whole = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < 2f64.powi(53));
            whole.map_or_else(|| value.clone(), |float| (float as i64).into())
        }
        _ => value.clone(),
    }
}
