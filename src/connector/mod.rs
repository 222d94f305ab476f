//! A connector is the definition that an author writes. This module holds its model and its validation.
//!
//! [`Connector::from_json`] checks everything once. What it returns can be trusted: names are safe as file names,
//! resource keys stay inside their skill, and hosts are canonical ids.

mod check;
mod items;
pub mod paths;
mod read;
mod server;
mod size;
mod surfaces;
pub mod template;

use std::path::{Path, PathBuf};

use serde_json::Value;

pub use self::check::{MAX_NAME, member_path, slug};
pub use self::items::{HostOverride, Items, MemoryMode, MemoryOverride};
pub use self::read::CheckedItem;
pub use self::server::{Server, ToolFilter, Transport};
pub use self::size::{MAX_BYTES, MAX_FILES, Size};
pub use self::surfaces::{
    ActionDef, Command, Confirm, Hook, Memory, OnError, Placement, Resource, Skill, Statusline, StatuslineHost,
    StatuslineOptions, Subagent, ToolPolicy,
};
use crate::error::Result;
use crate::ids::{HostId, Name, Owner};
use crate::surface::Surface;

/// A connector is a definition that has been checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Connector {
    id: Name,
    version: Option<String>,
    module: Option<PathBuf>,
    targets: Option<Vec<HostId>>,
    items: Items,
}

impl Connector {
    /// Checks a definition, and lists every problem. It is the only way to make a connector.
    ///
    /// The fields are those of `defineConnector`. A function is `{"$fn": true}`, and bytes are `{"$bytes": "<base64>"}`.
    pub fn from_json(definition: &Value) -> Result<Connector> {
        read::connector(definition)
    }

    /// Returns the id, by which the connector is uninstalled.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Returns the version, if the author gave one.
    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    pub(crate) fn owner(&self) -> Owner {
        Owner::Connector(self.id.clone())
    }

    /// Returns the absolute path of the module whose default export is this connector.
    pub(crate) fn module(&self) -> Option<&Path> {
        self.module.as_deref()
    }

    /// Returns the hosts of a first install. `None` stands for the detected ones.
    pub(crate) fn targets(&self) -> Option<&[HostId]> {
        self.targets.as_deref()
    }

    pub(crate) fn items(&self) -> &Items {
        &self.items
    }

    /// Returns the connector as it is once the folder `from` has been copied to `to`.
    pub(crate) fn relocated(&self, from: &Path, to: &Path) -> Connector {
        let mut moved = self.clone();
        if let Some(inside) = self.module().and_then(|module| module.strip_prefix(from).ok()) {
            moved.module = Some(to.join(inside));
        }
        let (from, to) = (from.to_string_lossy(), to.to_string_lossy());
        for surface in Surface::all() {
            for text in moved.items.texts_mut(surface) {
                *text = text.replace(from.as_ref(), &to);
            }
        }
        let resources = moved.items.skills.iter_mut().flat_map(|skill| skill.resources.values_mut());
        for Resource { bytes, .. } in resources {
            if let Some(text) = str::from_utf8(bytes).ok().filter(|text| text.contains(from.as_ref())) {
                *bytes = text.replace(from.as_ref(), &to).into_bytes().into();
            }
        }
        moved
    }
}
