//! A connector is the definition that an author writes. This module holds its model and its validation.
//!
//! [`Connector::from_json`] checks everything once. What it returns can be trusted: names are safe as file names,
//! resource keys stay inside their skill, and hosts are canonical ids.

mod audience;
mod check;
pub mod choices;
pub mod folder;
pub mod globs;
mod handlers;
pub mod inputs;
mod items;
pub mod paths;
pub mod permissions;
mod read;
mod server;
mod size;
mod suggest;
mod surfaces;
pub mod template;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub use self::audience::Audience;
pub use self::check::{MAX_NAME, member_path, slug};
pub use self::handlers::{
    ActionDef, Confirm, Hook, OnError, Placement, Run, Statusline, StatuslineHost, StatuslineOptions,
};
use self::inputs::{Input, Variant};
pub use self::items::{HostOverride, Items, MemoryMode, MemoryOverride};
pub use self::permissions::{Decision, Permissions};
pub use self::read::CheckedItem;
pub use self::server::{Server, ToolFilter, Transport};
pub use self::size::{MAX_BYTES, MAX_FILES, Size};
pub use self::suggest::suggestion;
pub use self::surfaces::{
    Command, Enforce, Memory, PromptSyntax, ResourceFile, SKILL_FILE, Skill, SkillFiles, Subagent, ToolPolicy,
};
use crate::destination::Scope;
use crate::error::Result;
use crate::ids::{HostId, Name, Owner};

/// A connector is a definition that has been checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Connector {
    id: Name,
    version: Option<String>,
    module: Option<PathBuf>,
    targets: Option<Vec<HostId>>,
    metadata: Metadata,
    scope: Option<Scope>,
    root: Option<Root>,
    namespace: Option<String>,
    /// Its texts name its items by this namespace, whichever one they are installed under.
    written_namespace: Option<String>,
    inputs: Vec<Input>,
    variants: Vec<Variant>,
    items: Items,
}

/// This describes a connector to people.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    pub description: Option<String>,
    pub author: Option<Author>,
    pub homepage: Option<String>,
    pub repository: Option<String>,
    pub license: Option<String>,
    pub keywords: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Author {
    pub name: String,
    pub email: Option<String>,
    pub url: Option<String>,
}

/// The root is the folder of a connector's own files.
#[derive(Clone, Debug, PartialEq)]
pub struct Root {
    /// The path is absolute.
    pub folder: PathBuf,
    /// These globs say what is needed of it. One that starts with `!` takes files away again.
    pub files: Option<Vec<String>>,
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

    /// Gives skills the files that were read from their folders. Those were checked then, and do not pass through JSON.
    pub(crate) fn with_skill_files(mut self, files: BTreeMap<String, SkillFiles>) -> Connector {
        for skill in &mut self.items.skills {
            if let Some(SkillFiles { resources, original }) = files.get(&skill.name).cloned() {
                skill.resources = resources.into_iter().chain(std::mem::take(&mut skill.resources)).collect();
                skill.original = original;
            }
        }
        self
    }

    /// Sets the namespace by which its texts name its items.
    pub(crate) fn written_for(self, namespace: Option<String>) -> Connector {
        Connector { written_namespace: namespace, ..self }
    }

    pub(crate) fn owner(&self) -> Owner {
        Owner::Connector(self.id.clone())
    }

    /// Returns the absolute path of the module whose default export is this connector.
    pub(crate) fn module(&self) -> Option<&Path> {
        self.module.as_deref()
    }

    /// Returns the hosts of an install that names none. `None` stands for the detected ones.
    pub(crate) fn targets(&self) -> Option<&[HostId]> {
        self.targets.as_deref()
    }

    /// Returns the items as the author wrote them. Renderers want those that are [`chosen`](Connector::chosen).
    pub(crate) fn items(&self) -> &Items {
        &self.items
    }

    pub(crate) fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// Returns the scope of a call that names none.
    pub fn scope(&self) -> Option<Scope> {
        self.scope
    }

    pub(crate) fn root(&self) -> Option<&Root> {
        self.root.as_ref()
    }

    pub(crate) fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// Returns the inputs in the author's order.
    pub(crate) fn inputs(&self) -> &[Input] {
        &self.inputs
    }
}
