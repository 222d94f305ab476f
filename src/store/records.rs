//! `store.json` in the state folder holds what the store remembers besides the ledger. Each entry is a claim.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Store;
use super::resource::ResourceKind;
use crate::claim::{Claim, Desired, Ownership};
use crate::code::Code;
use crate::edit::Format;
use crate::error::{Diagnostic, Result};
use crate::fs::files;
use crate::ids::HostId;
use crate::report::Subject;

const VERSION: u32 = 1;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Records {
    version: u32,
    /// This holds what was adopted where it lies, by its path.
    pub tracked: BTreeMap<PathBuf, Tracked>,
    /// This holds the project behind each key in `projects/`.
    pub projects: BTreeMap<String, PathBuf>,
    /// This maps `<key>/<file>` to the fingerprint that it had when both sides last agreed.
    pub memories: BTreeMap<String, String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Tracked {
    pub kind: ResourceKind,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<HostId>,
}

impl Records {
    pub fn load(store: &Store) -> Result<Records> {
        let path = path(store);
        let text = files::optional(files::text(store.view, &path))?;
        let records: Records = serde_json::from_str(text.as_deref().unwrap_or("{}"))
            .map_err(|error| Diagnostic::in_file(Code::Unparsable, &path, &error))?;
        if records.version > VERSION {
            return Err(Diagnostic::in_file(
                Code::Unparsable,
                &path,
                "it is from a newer release; upgrade @agent-connector/core",
            )
            .into());
        }
        Ok(records)
    }
}

pub fn path(store: &Store) -> PathBuf {
    store.view.real_path(&store.env.state_dir().join("store.json"))
}

/// Returns the claims that keep `value` under `key` in one of the tables of [`Records`].
pub fn entry(store: &Store, table: &str, key: &str, value: Value, subject: Subject) -> [Claim; 2] {
    let claim = |at: &[&str], value, ownership, subject| {
        let at = at.iter().copied().map(str::to_owned).collect();
        Claim::new(path(store), Desired::Key { format: Format::Json, at, value, ownership }, subject)
    };
    [
        claim(&["version"], json!(VERSION), Ownership::Scaffold, Subject::default()),
        claim(&[table, key], value, Ownership::Whole, subject),
    ]
}
