//! A slot is one place in one file that can be ours. This module also says what can be in one.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::edit::Excerpt;
use crate::fs::view::{Bytes, File};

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

/// This says how a file has to be opened to reach a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum OpenAs {
    File,
    Link,
    Document,
    Text,
}

impl Slot {
    pub fn open_as(&self) -> OpenAs {
        match self {
            Slot::File => OpenAs::File,
            Slot::Link => OpenAs::Link,
            Slot::Key { .. } | Slot::Item { .. } => OpenAs::Document,
            Slot::Block { .. } => OpenAs::Text,
        }
    }

    /// Tells whether both are members of one container, so that a write to one leaves the other as it is.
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

    /// Names the slot for a message, beside the path.
    pub fn label(&self) -> Cow<'static, str> {
        match self {
            Slot::File => "the file".into(),
            Slot::Link => "the link".into(),
            Slot::Key { at } => format!("`{}`", at.join(".")).into(),
            Slot::Item { at, .. } if at.is_empty() => "the entry".into(),
            Slot::Item { at, .. } => format!("the entry in `{}`", at.join(".")).into(),
            Slot::Block { id } => format!("the block `{id}`").into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    File(#[serde(with = "StoredFile")] File),
    Link(PathBuf),
    /// A folder is found where a link is wanted.
    Folder(BTreeMap<String, Content>),
    Value(Value),
    /// This is a value as the user spelled it.
    Excerpt(Excerpt),
    /// The text runs from its begin marker to its end marker.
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
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serializer};

    use crate::fs::view::Bytes;

    pub fn serialize<S: Serializer>(bytes: &Bytes, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(bytes.as_slice()))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Bytes, D::Error> {
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map(Bytes::new).map_err(D::Error::custom)
    }
}
