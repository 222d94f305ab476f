//! While a transaction runs, a file in the project lists what it has staged there.
//!
//! The journal lies in the state folder, which the next run may not have: it may be another user's, or run in another
//! container. A clone may bring such a file too, so it is trusted no more than a ledger.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::journal::Journal;
use super::ledger::Location;
use crate::fs::paths;
use crate::fs::view::View;

const VERSION: u32 = 1;
/// The name of every staged file and folder has this start and this end.
pub const STAGED_NAME: (&str, &str) = (".agent-connector-", ".tmp");

#[derive(Default, Serialize, Deserialize)]
pub struct Pending {
    version: u32,
    pub stamp: String,
    /// These paths are relative to the project.
    staged: Vec<String>,
    /// This one of them is the new ledger.
    ledger: Option<String>,
}

impl Pending {
    /// Returns `None` at a scope whose journal lies beside its ledger.
    pub fn path(ledger: &Location) -> Option<PathBuf> {
        ledger.project.as_ref().map(|project| project.join(".agent-connector-pending.tmp"))
    }

    pub fn text_for(journal: &Journal, project: &Path, stamp: &str) -> Vec<u8> {
        let inside = |staged: &Option<PathBuf>| paths::inside(project, staged.as_ref()?).map(String::from);
        let pending = Pending {
            version: VERSION,
            stamp: stamp.to_owned(),
            staged: journal.steps.iter().filter_map(|entry| inside(&entry.staged)).collect(),
            ledger: journal.ledger_entry().and_then(|entry| inside(&entry.staged)),
        };
        serde_json::to_vec(&pending).expect("it has only strings")
    }

    /// One that is cut short was being written before anything was staged, and so lists nothing.
    pub fn load(ledger: &Location, view: &dyn View) -> Option<Pending> {
        let path = Pending::path(ledger).filter(|path| view.exists(path) || view.link(path).is_some())?;
        let text = view.text(&path).filter(|_| view.link(&path).is_none());
        let pending: Pending = text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        (pending.version <= VERSION).then_some(pending)
    }

    pub fn staged(&self, project: &Path, view: &dyn View) -> Vec<PathBuf> {
        self.staged.iter().filter_map(|name| vetted(project, name, view)).collect()
    }

    pub fn staged_ledger(&self, project: &Path, view: &dyn View) -> Option<PathBuf> {
        vetted(project, self.ledger.as_ref()?, view)
    }
}

/// Only a path in the project that has the name of a staged file, and no link on its way, counts.
fn vetted(project: &Path, relative: &str, view: &dyn View) -> Option<PathBuf> {
    let path = paths::join(project, relative);
    let name = path.file_name()?.to_str()?;
    let is_staged = name.starts_with(STAGED_NAME.0) && name.ends_with(STAGED_NAME.1);
    (is_staged && paths::is_below(project, &path) && view.real_path(&path) == path && view.exists(&path))
        .then_some(path)
}
