//! Every surface's table says where the files are, and how we know.

use std::collections::BTreeMap;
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
    scopes: BTreeMap<Scope, ScopePlaces>,
    /// Copies of one name in several of these places show once.
    #[serde(default)]
    pub lists_once: bool,
    /// The host cannot read these files if they start with a byte order mark.
    #[serde(default)]
    pub rejects_bom: bool,
    pub evidence: Evidence,
    /// With `reported`, these are the tools that agree.
    #[serde(default)]
    #[allow(dead_code, reason = "it is there for the reader of a row, and the tests of the evidence")]
    pub peers: Vec<String>,
    /// The source is a URL.
    pub source: String,
    /// The source was read on this day, written as `"YYYY-MM-DD"`.
    pub checked: String,
}

/// These are a surface's places at one scope: `user.paths`, `project.also`. `compile.rs` lists these fields too.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ScopePlaces {
    /// We may write in these places. The preferred one is first.
    pub paths: Vec<PathRule>,
    /// The host reads these too, such as other hosts' folders.
    pub also: Vec<PathRule>,
    /// The user has to do these things before an install takes effect.
    pub next: Vec<String>,
    /// For memory, the host loads every rule file in these folders.
    pub rules: Vec<PathRule>,
    /// For memory, the host reads these files only while none of `paths` exists.
    pub fallback: Vec<PathRule>,
}

impl Places {
    /// Every list is empty where the host lacks the scope.
    pub fn at(&self, scope: Scope) -> &ScopePlaces {
        static NONE: ScopePlaces = ScopePlaces {
            paths: Vec::new(),
            also: Vec::new(),
            next: Vec::new(),
            rules: Vec::new(),
            fallback: Vec::new(),
        };
        self.scopes.get(&scope).unwrap_or(&NONE)
    }

    pub fn own(&self, scope: Scope) -> &[PathRule] {
        &self.at(scope).paths
    }

    pub fn also(&self, scope: Scope) -> &[PathRule] {
        &self.at(scope).also
    }
}

/// This is one surface's table. It has the keys of [`Places`] beside those of the surface's dialect, to which it
/// dereferences.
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
