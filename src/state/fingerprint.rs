//! A fingerprint is what the ledger keeps in place of a slot's content, to know that content again.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields;
use super::ledger::UnknownKeys;
use super::slot::Content;
use crate::claim::Ownership;
use crate::edit::meaning::{self, Meanings};
use crate::fs::hash;
use crate::fs::view::File;

/// Each part of a fingerprint is stored under the key that it was released with.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fingerprint {
    /// This hash survives reformatting. It is empty where `fields` stand for it.
    #[serde(rename = "meaning", skip_serializing_if = "String::is_empty")]
    pub semantic_hash: String,
    /// This hash tells two versions apart that mean the same, and spares parsing a file that nobody touched.
    #[serde(rename = "spelling", skip_serializing_if = "Option::is_none")]
    pub exact_hash: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub executable: bool,
    /// This holds the meaning of each field that we wrote, by JSON pointer.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, String>,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

impl Fingerprint {
    pub fn of(path: &Path, content: &Content, ownership: Ownership) -> Fingerprint {
        Fingerprint::reusing(None, &Meanings::default(), path, content, ownership)
    }

    /// Works like [`Fingerprint::of`], but takes the semantic hash from an earlier fingerprint of the same text.
    pub fn reusing(
        earlier: Option<&Fingerprint>,
        meanings: &Meanings,
        path: &Path,
        content: &Content,
        ownership: Ownership,
    ) -> Fingerprint {
        let new = Fingerprint::compute(earlier, meanings, path, content, ownership);
        // What a later release added is true only of the content that it saw.
        let extended = earlier.filter(|earlier| !earlier.unknown.is_empty());
        extended
            .filter(|earlier| Fingerprint { unknown: earlier.unknown.clone(), ..new.clone() } == **earlier)
            .cloned()
            .unwrap_or(new)
    }

    fn compute(
        earlier: Option<&Fingerprint>,
        meanings: &Meanings,
        path: &Path,
        content: &Content,
        ownership: Ownership,
    ) -> Fingerprint {
        if let (Ownership::Fields, Some(entry @ Value::Object(_))) = (ownership, content.value()) {
            let fields = fields::of(entry).map(|(pointer, value)| (pointer, meaning::of_value(value))).collect();
            return Fingerprint { fields, ..Fingerprint::default() };
        }
        let exact_hash = content.exact_hash();
        let semantic_hash = match (earlier, content) {
            (Some(earlier), _) if exact_hash.is_some() && earlier.exact_hash == exact_hash => {
                earlier.semantic_hash.clone()
            }
            (_, Content::File(file)) => meanings.of_file(path, &file.bytes),
            _ => content.semantic_hash(path),
        };
        Fingerprint { semantic_hash, exact_hash, executable: content.is_executable(), ..Fingerprint::default() }
    }

    /// Tells whether `found` is this content, however it was reformatted and whatever fields were added to it.
    pub fn matches(&self, path: &Path, found: &Content) -> bool {
        if self.semantic_hash.is_empty() {
            let has_all = |entry| self.fields.keys().all(|field| self.has_field(field, entry));
            return !self.fields.is_empty() && found.value().is_some_and(has_all);
        }
        self.matches_exactly(found) || self.semantic_hash == found.semantic_hash(path) || self.is_link_as_text(found)
    }

    /// Where Git cannot make a link, it checks one out as a file that holds the target.
    pub fn is_link_as_text(&self, found: &Content) -> bool {
        let Content::File(file) = found else { return false };
        self.exact_hash.is_none() && self.semantic_hash == link_hash(&String::from_utf8_lossy(&file.bytes))
    }

    pub fn matches_exactly(&self, found: &Content) -> bool {
        self.exact_hash.is_some() && self.exact_hash == found.exact_hash()
    }

    /// Tells whether `entry` has this field with the value that was recorded.
    pub fn has_field(&self, pointer: &str, entry: &Value) -> bool {
        let recorded = self.fields.get(pointer);
        recorded.is_some() && recorded == entry.pointer(pointer).map(meaning::of_value).as_ref()
    }
}

impl Content {
    /// Hashes the bytes. In what Git would take for text, in whatever encoding, CRLF is read as LF.
    fn exact_hash(&self) -> Option<String> {
        match self {
            Content::File(File { bytes, .. }) => {
                let is_text = || memchr::memchr(0, bytes).is_none() || str::from_utf8(bytes).is_ok();
                if memchr::memchr(b'\r', bytes).is_none() || !is_text() {
                    return Some(hash::quick(&**bytes));
                }
                let kept =
                    bytes.iter().enumerate().filter(|&(at, &byte)| byte != b'\r' || bytes.get(at + 1) != Some(&b'\n'));
                Some(hash::quick(kept.map(|(_, &byte)| byte).collect::<Vec<u8>>()))
            }
            Content::Block(source) => Some(hash::quick(source)),
            _ => None,
        }
    }

    fn semantic_hash(&self, path: &Path) -> String {
        match self {
            Content::File(file) => meaning::of_file(path, &file.bytes),
            Content::Link(target) => link_hash(&target.to_string_lossy()),
            Content::Folder(entries) => {
                let entries =
                    entries.iter().map(|(name, entry)| format!("{name}/{}/", entry.semantic_hash(Path::new(name))));
                hash::short(format!("folder:{}", entries.collect::<String>()))
            }
            Content::Value(value) => meaning::of_value(value),
            Content::Excerpt(excerpt) => meaning::of_value(excerpt.value()),
            Content::Block(source) => {
                let inside = source.trim_end().split_once('\n').and_then(|(_, rest)| rest.rsplit_once('\n'));
                meaning::of_markdown(inside.map_or("", |(inside, _)| inside))
            }
        }
    }
}

fn link_hash(target: &str) -> String {
    hash::short(format!("link:{}", target.replace('\\', "/")))
}
