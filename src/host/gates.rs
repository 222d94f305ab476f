//! A `[[gates]]` table says what a user has to grant before a host uses what is installed, and where the host records
//! it.
//!
//! Only doctor reads these records. Nothing here ever writes one.

use serde::Deserialize;
use serde_json::Value;

use super::PathRule;
use crate::destination::Scope;
use crate::edit::Format;
use crate::surface::Surface;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gate {
    pub grants: Grant,
    /// These surfaces wait for it.
    pub surfaces: Vec<Surface>,
    /// The gate holds at every scope, unless one is given.
    pub scope: Option<Scope>,
    /// This is what the user has to do, as the end of a sentence.
    pub remedy: String,
    /// A record for any folder above the project counts. Otherwise the search ends at the top of its repository.
    #[serde(default)]
    pub inherited: bool,
    /// The signs' files have this format.
    pub format: Format,
    /// The first that is found for the nearest folder decides. With none, the gate is shut.
    pub signs: Vec<Sign>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Grant {
    /// The user trusts the folder, for all that is in it.
    Trust,
    /// The user approves each server, agent or hook.
    Approval,
}

/// A marker is a variable, or a value in one of the host's files.
///
/// A step of `key`, or `is`, may be `<folder>`, or `<child>` for any folder directly in it. Their text may hold the
/// item's `<name>`, its `<file>` and that file's `<sha256>`, and for an element of an array its `<index>` and the
/// array's key in snake case, `<list>`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sign {
    pub variable: Option<String>,
    #[serde(default)]
    pub files: Vec<PathRule>,
    #[serde(default)]
    pub key: Vec<String>,
    /// This is the value, or an element of it. Without it, any value counts.
    pub is: Option<Value>,
    /// It shows that the user said no.
    #[serde(default)]
    pub refuses: bool,
}
