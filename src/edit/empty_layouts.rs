//! Remembers what a file cannot tell once it holds our entries: which containers we made, and how the empty ones
//! looked.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::PathSegment;
use super::splice::{is_blank, is_spaces};

/// These are the empty layouts of one file, by JSON pointer. They come back from a ledger that anyone may have written,
/// so all that one can do is choose among the ways to spell an empty container.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct EmptyLayouts(BTreeMap<String, EmptyLayout>);

/// A layout says how a container looked before our first member. A bare `{}` or `[]` needs none. No layout holds a line
/// break, so they outlast a change of line ends.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum EmptyLayout {
    /// It was not there.
    Made,
    /// Its brackets were on different lines.
    Open,
    /// Its brackets had these spaces between them.
    Spaced(String),
    /// In YAML, it was spelled like this, from the colon on.
    Spelled(String),
    /// In TOML, it had sub-tables but no header of its own.
    Implicit,
    /// A later release wrote this layout.
    #[serde(untagged)]
    Unknown(serde_json::Value),
}

impl EmptyLayout {
    /// Returns the layout of brackets with no member between them.
    pub fn inside(text: &str) -> Option<EmptyLayout> {
        match text {
            "" => None,
            _ if is_spaces(text) => Some(EmptyLayout::Spaced(text.to_owned())),
            _ => is_blank(text).then_some(EmptyLayout::Open),
        }
    }

    pub fn spaces(&self) -> &str {
        match self {
            EmptyLayout::Spaced(spaces) if is_spaces(spaces) => spaces,
            _ => "",
        }
    }
}

impl EmptyLayouts {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add_all(&mut self, other: EmptyLayouts) {
        self.0.extend(other.0);
    }

    pub(super) fn get(&self, at: &[PathSegment]) -> Option<EmptyLayout> {
        self.0.get(&pointer(at)).cloned()
    }

    pub(super) fn put(&mut self, at: &[PathSegment], layout: Option<EmptyLayout>) {
        match layout {
            Some(layout) => self.0.insert(pointer(at), layout),
            None => self.0.remove(&pointer(at)),
        };
    }

    /// Drops the layouts of a value and of all that it holds.
    pub(super) fn forget(&mut self, at: &[PathSegment]) {
        let gone = pointer(at);
        self.0.retain(|path, _| !path.strip_prefix(&gone).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')));
    }

    /// Follows the elements that move up when the one at `removed` leaves `array`.
    pub(super) fn close_gap(&mut self, array: &[PathSegment], removed: usize) {
        let prefix = pointer(array) + "/";
        let renumber = |path: &str| {
            let rest = path.strip_prefix(&prefix)?;
            let (index, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            let index = index.parse::<usize>().ok().filter(|&index| index > removed)?;
            Some(format!("{prefix}{}{rest}", index - 1))
        };
        let old = std::mem::take(&mut self.0);
        self.0 = old.into_iter().map(|(path, layout)| (renumber(&path).unwrap_or(path), layout)).collect();
    }
}

fn pointer(at: &[PathSegment]) -> String {
    at.iter()
        .map(|step| match step {
            PathSegment::Key(key) => format!("/{}", key.replace('~', "~0").replace('/', "~1")),
            PathSegment::Index(index) => format!("/{index}"),
        })
        .collect()
}
