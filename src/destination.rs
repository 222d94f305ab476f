//! A scope names the place that a call works in.

use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// A scope names the place that a call works in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// The files go into a project, to be committed.
    #[default]
    Project,
    /// The files go into the user's home.
    User,
}

impl Scope {
    /// Returns its name.
    pub fn as_str(self) -> &'static str {
        match self {
            Scope::Project => "project",
            Scope::User => "user",
        }
    }
}
