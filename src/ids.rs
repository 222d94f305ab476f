//! These are the ids of hosts, of connectors and of whoever else owns a slot.

use std::borrow::{Borrow, Cow};
use std::cmp::Ordering;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};
use strum::{EnumString, IntoStaticStr};
use ts_rs::TS;

/// A host's id is the name of its row: `claude-code`. One that was stored may be of a host that this release lacks.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, TS)]
pub struct HostId(#[ts(type = "string")] Cow<'static, str>);

impl HostId {
    pub(crate) const fn of_row(id: &'static str) -> HostId {
        HostId(Cow::Borrowed(id))
    }

    pub(crate) fn stored(id: &str) -> HostId {
        HostId(Cow::Owned(id.to_owned()))
    }
}

/// A name is safe as one file name on every system. Connectors and the things in the store have one.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Name(Arc<str>);

impl Name {
    /// Accepts what an author may write: lower-case letters, digits and hyphens, with no hyphen first.
    pub fn parse(text: &str) -> Option<Name> {
        is_authors_name(text).then(|| Name(text.into()))
    }

    /// Accepts any plain file name, since the store keeps the names that the user's files have.
    pub fn of_file(text: &str) -> Option<Name> {
        let is_odd = |c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c);
        let has_odd_end = text.starts_with('.') || text.ends_with(['.', ' ']);
        ((1..=200).contains(&text.len()) && !has_odd_end && !text.contains(is_odd)).then(|| Name(text.into()))
    }
}

fn is_authors_name(text: &str) -> bool {
    text.starts_with(|first| first != '-') && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}

/// Lets an id be used wherever a `&str` is wanted.
macro_rules! reads_as_text {
    ($($id:ty),*) => {$(
        impl Deref for $id {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $id {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $id {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str(&self.0)
            }
        }
    )*};
}
reads_as_text!(HostId, Name);

/// An owner holds slots in a ledger. Owners are stored as text, and sort as that text does.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(from = "String")]
pub enum Owner {
    /// It is stored as the connector's id.
    Connector(Name),
    /// It is stored as `_store`, and writes the files that are the user's from then on.
    Store,
    /// It is stored as `_store/permissions`.
    StorePart(StorePart),
    /// It is stored as `_store/skill/<name>`.
    StoreItem(StoreItemKind, String),
    /// It is stored as `_off/<id>`, and holds the switches with which one user turned off a project's items.
    OffSwitches(Name),
    /// It is stored as `_local`, and holds the block that hides local files from Git.
    Exclusions,
    /// A later release wrote it.
    Unknown(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum StorePart {
    Permissions,
    Memories,
    Plugins,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum StoreItemKind {
    Skill,
    Agent,
    Mcp,
    Hook,
    Plan,
    Memory,
    Project,
    Session,
    Tracked,
}

const STORE: &str = "_store";
const OFF_SWITCHES: &str = "_off";
const EXCLUSIONS: &str = "_local";

impl StoreItemKind {
    pub fn owner(self, name: &str) -> Owner {
        Owner::StoreItem(self, name.to_owned())
    }
}

impl Owner {
    pub fn connector(&self) -> Option<&Name> {
        if let Owner::Connector(id) = self { Some(id) } else { None }
    }

    /// Returns the pieces of the stored text.
    fn pieces(&self) -> [&str; 5] {
        match self {
            Owner::Connector(id) => [id, "", "", "", ""],
            Owner::Store => [STORE, "", "", "", ""],
            Owner::StorePart(part) => [STORE, "/", part.into(), "", ""],
            Owner::StoreItem(kind, name) => [STORE, "/", kind.into(), "/", name],
            Owner::OffSwitches(id) => [OFF_SWITCHES, "/", id, "", ""],
            Owner::Exclusions => [EXCLUSIONS, "", "", "", ""],
            Owner::Unknown(text) => [text, "", "", "", ""],
        }
    }
}

impl From<String> for Owner {
    fn from(text: String) -> Owner {
        if is_authors_name(&text) {
            return Owner::Connector(Name(text.into()));
        }
        let known = match text.splitn(3, '/').collect::<Vec<_>>()[..] {
            [STORE] => Some(Owner::Store),
            [EXCLUSIONS] => Some(Owner::Exclusions),
            [OFF_SWITCHES, id] => Name::parse(id).map(Owner::OffSwitches),
            [STORE, part] => part.parse().ok().map(Owner::StorePart),
            [STORE, kind, name] => kind.parse().ok().map(|kind: StoreItemKind| kind.owner(name)),
            _ => None,
        };
        known.unwrap_or(Owner::Unknown(text))
    }
}

impl Serialize for Owner {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Owner::Connector(id) => serializer.serialize_str(id),
            _ => serializer.collect_str(self),
        }
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.pieces().iter().try_for_each(|piece| out.write_str(piece))
    }
}

impl Ord for Owner {
    fn cmp(&self, other: &Owner) -> Ordering {
        match (self, other) {
            (Owner::Connector(ours), Owner::Connector(theirs)) => ours.cmp(theirs),
            (Owner::StoreItem(kind, ours), Owner::StoreItem(other, theirs)) if kind == other => ours.cmp(theirs),
            _ => self.pieces().into_iter().flat_map(str::bytes).cmp(other.pieces().into_iter().flat_map(str::bytes)),
        }
    }
}

impl PartialOrd for Owner {
    fn partial_cmp(&self, other: &Owner) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
