//! A destination is a place to install into. Code asks it questions, and never compares scopes.
//!
//! A new scope is a variant and its answers here, and a table in the rows of the hosts that have it.

use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{IntoStaticStr, VariantArray};
use ts_rs::TS;

/// A project keeps its records in this folder.
pub const PROJECT_FOLDER: &str = ".agent-connector";

/// This file holds a definition as JSON, and marks the top of a project.
pub const DEFINITION_FILE: &str = "agent-connector.json";

/// A scope names the place that a call works in.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, IntoStaticStr, VariantArray, TS,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Scope {
    /// The files go into a project, to be committed.
    #[default]
    Project,
    /// The files go into the user's home.
    User,
    /// The files go into a project for this user alone, and Git does not show them.
    Local,
    /// The files make a tree of plugins. Only `bundle` works here, and its report has the tree as its project.
    #[doc(hidden)]
    #[serde(skip_deserializing, rename = "project")]
    #[strum(serialize = "project")]
    #[ts(skip)]
    Bundle,
}

/// This holds all that differs from one scope to another.
#[derive(Clone, Copy)]
pub(crate) struct Destination {
    /// The hosts' files lie in the project, and not in the home. A project may be a stranger's, so no link or record
    /// in it may lead outside it, and nothing that it names is run.
    pub is_in_project: bool,
    /// The files are committed, so they are the same on every machine and name no path of this one.
    pub is_committed: bool,
    /// A secret's value may be written. A file that is likely to hold one is made private.
    pub holds_secrets: bool,
    /// The files are the hosts' plugins, and not their settings. Their folder need not exist yet.
    pub holds_plugins: bool,
    pub records: RecordsPlace,
    /// The ledger has this name in the folder of the records.
    pub ledger_name: &'static str,
    /// This keeps the history apart from that of another destination in the same place.
    pub history_tag: Option<&'static str>,
    pub handler_start: HandlerStart,
}

/// This is where the ledger lies, and the connectors' folders beside it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RecordsPlace {
    /// They lie in `.agent-connector/` in the project, and the ledger's paths are relative.
    Project,
    StateFolder,
    /// They lie in the state folder, in a folder for this project.
    StateFolderOfProject,
}

/// This is how a saved command reaches a connector's code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HandlerStart {
    /// `node -e` looks for the connector's folder from the working folder upwards.
    Search,
    /// The command is the path of the launcher in the connector's folder.
    Launcher,
}

impl Destination {
    /// Tells whether the files lie among a team's, and have to be kept from Git.
    pub fn is_excluded(&self) -> bool {
        self.is_in_project && !self.is_committed
    }
}

impl Scope {
    pub(crate) fn destination(self) -> Destination {
        match self {
            Scope::Project => Destination {
                is_in_project: true,
                is_committed: true,
                holds_secrets: false,
                holds_plugins: false,
                records: RecordsPlace::Project,
                ledger_name: "ledger.json",
                history_tag: None,
                handler_start: HandlerStart::Search,
            },
            Scope::User => Destination {
                is_in_project: false,
                is_committed: false,
                holds_secrets: true,
                holds_plugins: false,
                records: RecordsPlace::StateFolder,
                ledger_name: "ledger.json",
                history_tag: Some("user"),
                handler_start: HandlerStart::Launcher,
            },
            Scope::Local => Destination {
                is_in_project: true,
                is_committed: false,
                holds_secrets: false,
                holds_plugins: false,
                records: RecordsPlace::StateFolderOfProject,
                ledger_name: "ledger.json",
                history_tag: Some("local"),
                handler_start: HandlerStart::Launcher,
            },
            Scope::Bundle => Destination {
                holds_plugins: true,
                ledger_name: "bundle.json",
                history_tag: Some("bundle"),
                ..Scope::Project.destination()
            },
        }
    }

    /// Returns the scopes that a caller can name.
    pub(crate) fn all() -> impl DoubleEndedIterator<Item = Scope> {
        Scope::VARIANTS.iter().copied().filter(|scope| !scope.destination().holds_plugins)
    }

    pub(crate) fn others(self) -> impl Iterator<Item = Scope> {
        Scope::all().filter(move |other| *other != self)
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.into())
    }
}
