//! What every surface's table holds: where the files are, and how we know.

use std::ops::Deref;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::PathRule;
use crate::destination::Scope;

/// `tested` means that our tests show the real host loading it, `documented` that the vendor says so, and `reported`
/// that two other tools agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Evidence {
    /// Our tests show the real host loading it.
    Tested,
    /// The vendor's documentation or source says so.
    Documented,
    /// Two other tools agree.
    Reported,
}

/// `compile.rs` lists these fields too.
#[derive(Debug, Deserialize)]
pub struct Places {
    /// Where we may write at that scope, preferred first. Empty if the host lacks the scope.
    #[serde(default)]
    pub user: Vec<PathRule>,
    #[serde(default)]
    pub project: Vec<PathRule>,
    /// What else the host reads, such as other hosts' folders.
    #[serde(default)]
    pub also_user: Vec<PathRule>,
    #[serde(default)]
    pub also_project: Vec<PathRule>,
    /// Copies of one name in several of these places show once.
    #[serde(default)]
    pub lists_once: bool,
    /// The host cannot read these files if they start with a byte order mark.
    #[serde(default)]
    pub rejects_bom: bool,
    /// What the user has to do before an install at that scope takes effect.
    #[serde(default)]
    pub next_user: Vec<String>,
    #[serde(default)]
    pub next_project: Vec<String>,
    pub evidence: Evidence,
    /// With `reported`: the tools that agree.
    #[serde(default)]
    #[allow(dead_code, reason = "it is there for the reader of a row, and the tests of the evidence")]
    pub peers: Vec<String>,
    /// A URL.
    pub source: String,
    /// When the source was read, as `"YYYY-MM-DD"`.
    pub checked: String,
}

impl Places {
    pub fn own(&self, scope: Scope) -> &[PathRule] {
        by_scope(scope, &self.project, &self.user)
    }

    pub fn also(&self, scope: Scope) -> &[PathRule] {
        by_scope(scope, &self.also_project, &self.also_user)
    }

    pub fn next_steps(&self, scope: Scope) -> &[String] {
        by_scope(scope, &self.next_project, &self.next_user)
    }
}

pub(super) fn by_scope<'a, T>(scope: Scope, project: &'a [T], user: &'a [T]) -> &'a [T] {
    match scope {
        Scope::Project => project,
        Scope::User => user,
    }
}

/// One surface's table: the keys of [`Places`] beside those of the surface's dialect, to which it dereferences.
#[derive(Debug, Deserialize)]
pub struct SurfaceRow<D> {
    pub places: Places,
    pub dialect: D,
}

impl<D> Deref for SurfaceRow<D> {
    type Target = D;

    fn deref(&self) -> &D {
        &self.dialect
    }
}
