//! A slot, what can be in one, and the print by which we know it again.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::fields;
use super::ledger::UnknownKeys;
use crate::claim::Hold;
use crate::edit::Excerpt;
use crate::edit::meaning::{self, Meanings};
use crate::hash;
use crate::view::Bytes;
use crate::view::File;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", try_from = "StoredSlot")]
pub enum Slot {
    File,
    Link,
    Key {
        at: Vec<String>,
    },
    /// `id` is the hash of what the pointer `identity` leads to in our element.
    Item {
        at: Vec<String>,
        identity: String,
        id: String,
    },
    Block {
        id: String,
    },
}

/// A key that a later release added may change which slot is meant, so it is refused and not ignored.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredSlot {
    kind: String,
    at: Option<Vec<String>>,
    identity: Option<String>,
    id: Option<String>,
}

impl TryFrom<StoredSlot> for Slot {
    type Error = &'static str;

    fn try_from(StoredSlot { kind, at, identity, id }: StoredSlot) -> Result<Slot, Self::Error> {
        match (kind.as_str(), at, identity, id) {
            ("file", None, None, None) => Ok(Slot::File),
            ("link", None, None, None) => Ok(Slot::Link),
            ("key", Some(at), None, None) => Ok(Slot::Key { at }),
            ("item", Some(at), Some(identity), Some(id)) => Ok(Slot::Item { at, identity, id }),
            ("block", None, None, Some(id)) => Ok(Slot::Block { id }),
            _ => Err("an unknown kind of slot"),
        }
    }
}

/// How a file has to be opened to reach a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Medium {
    File,
    Link,
    Document,
    Text,
}

impl Slot {
    pub fn medium(&self) -> Medium {
        match self {
            Slot::File => Medium::File,
            Slot::Link => Medium::Link,
            Slot::Key { .. } | Slot::Item { .. } => Medium::Document,
            Slot::Block { .. } => Medium::Text,
        }
    }

    /// Whether both are members of one container, so that a write to one leaves the other as it is.
    pub fn is_beside(&self, other: &Slot) -> bool {
        match (self, other) {
            (Slot::Key { at }, Slot::Key { at: other }) => {
                at.split_last().zip(other.split_last()).is_some_and(|((_, parent), (_, other))| parent == other)
            }
            (Slot::Item { at, identity, .. }, Slot::Item { at: other, identity: other_identity, .. }) => {
                (at, identity) == (other, other_identity)
            }
            (Slot::Block { .. }, Slot::Block { .. }) => true,
            _ => false,
        }
    }

    /// For messages, beside the path.
    pub fn label(&self) -> String {
        match self {
            Slot::File => "the file".into(),
            Slot::Link => "the link".into(),
            Slot::Key { at } => format!("`{}`", at.join(".")),
            Slot::Item { at, .. } if at.is_empty() => "the entry".into(),
            Slot::Item { at, .. } => format!("the entry in `{}`", at.join(".")),
            Slot::Block { id } => format!("the block `{id}`"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    File(#[serde(with = "StoredFile")] File),
    Link(PathBuf),
    /// Found where a link is wanted.
    Folder(BTreeMap<String, Content>),
    Value(Value),
    /// A value as the user spelled it.
    Excerpt(Excerpt),
    /// From its begin marker to its end marker.
    Block(String),
}

impl Content {
    pub fn value(&self) -> Option<&Value> {
        match self {
            Content::Value(value) => Some(value),
            Content::Excerpt(excerpt) => Some(excerpt.value()),
            _ => None,
        }
    }

    pub fn is_executable(&self) -> bool {
        matches!(self, Content::File(file) if file.mode & 0o100 != 0)
    }

    /// A hash that only line ends leave as it is.
    fn spelling(&self) -> Option<String> {
        match self {
            Content::File(file) => {
                Some(match memchr::memchr(b'\r', &file.bytes).map(|_| str::from_utf8(&file.bytes)) {
                    Some(Ok(text)) => hash::quick(text.replace("\r\n", "\n")),
                    _ => hash::quick(&*file.bytes),
                })
            }
            Content::Block(source) => Some(hash::quick(source)),
            _ => None,
        }
    }

    fn meaning(&self, path: &Path) -> String {
        match self {
            Content::File(file) => meaning::of_file(path, &file.bytes),
            Content::Link(target) => hash::short(format!("link:{}", target.to_string_lossy().replace('\\', "/"))),
            Content::Folder(entries) => {
                let entries = entries.iter().map(|(name, entry)| format!("{name}/{}/", entry.meaning(Path::new(name))));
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

/// What the ledger keeps in place of the content.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Print {
    /// Survives reformatting. Empty where `fields` stand for it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub meaning: String,
    /// Tells two versions apart that mean the same, and spares parsing a file that nobody touched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spelling: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub executable: bool,
    /// The meaning of each field that we wrote, by JSON pointer.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub fields: BTreeMap<String, String>,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

impl Print {
    pub fn of(path: &Path, content: &Content, hold: Hold) -> Print {
        Print::reusing(None, &Meanings::default(), path, content, hold)
    }

    /// Like [`Print::of`], but takes the meaning from an earlier print of the same text.
    pub fn reusing(earlier: Option<&Print>, meanings: &Meanings, path: &Path, content: &Content, hold: Hold) -> Print {
        let new = Print::compute(earlier, meanings, path, content, hold);
        // What a later release added is true only of the content that it saw.
        let extended = earlier.filter(|earlier| !earlier.unknown.is_empty());
        extended
            .filter(|earlier| Print { unknown: earlier.unknown.clone(), ..new.clone() } == **earlier)
            .cloned()
            .unwrap_or(new)
    }

    fn compute(earlier: Option<&Print>, meanings: &Meanings, path: &Path, content: &Content, hold: Hold) -> Print {
        if let (Hold::Fields, Some(entry @ Value::Object(_))) = (hold, content.value()) {
            let fields = fields::of(entry).map(|(pointer, value)| (pointer, meaning::of_value(value))).collect();
            return Print { fields, ..Print::default() };
        }
        let spelling = content.spelling();
        let meaning = match (earlier, content) {
            (Some(earlier), _) if spelling.is_some() && earlier.spelling == spelling => earlier.meaning.clone(),
            (_, Content::File(file)) => meanings.of_file(path, &file.bytes),
            _ => content.meaning(path),
        };
        Print { meaning, spelling, executable: content.is_executable(), ..Print::default() }
    }

    /// Whether `found` is this content, however it was reformatted and whatever fields were added to it.
    pub fn matches(&self, path: &Path, found: &Content) -> bool {
        if self.meaning.is_empty() {
            return found.value().is_some_and(|entry| self.fields.keys().all(|field| self.has_field(field, entry)));
        }
        self.is_spelled_as(found) || self.meaning == found.meaning(path)
    }

    pub fn is_spelled_as(&self, found: &Content) -> bool {
        self.spelling.is_some() && self.spelling == found.spelling()
    }

    /// Whether `entry` has this field with the value that was printed.
    pub fn has_field(&self, pointer: &str, entry: &Value) -> bool {
        let printed = self.fields.get(pointer);
        printed.is_some() && printed == entry.pointer(pointer).map(meaning::of_value).as_ref()
    }
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "File")]
struct StoredFile {
    #[serde(with = "base64_bytes")]
    bytes: Bytes,
    mode: u32,
}

mod base64_bytes {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    use crate::view::Bytes;

    pub fn serialize<S: Serializer>(bytes: &Bytes, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes.as_slice()))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map(Bytes::new).map_err(D::Error::custom)
    }
}
