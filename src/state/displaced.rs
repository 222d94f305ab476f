//! Foreign content that `force` replaced waits in the state folder, and comes back on uninstall.
//!
//! The ledger finds it by a name and not by a path, so a moved project finds it too.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::backups;
use super::slot::{Content, Slot};
use crate::code::Code;
use crate::error::Diagnostic;
use crate::fs::hash;
use crate::fs::view::{Bytes, View};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Displaced {
    version: u32,
    /// With the slot, this stops a forged ledger from pulling the content into some other place.
    file_name: String,
    slot: Slot,
    content: Content,
    /// These ledgers still name it. Equal content has one name in every project, so it goes only with the last.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub holders: BTreeSet<String>,
}

pub fn path(state: &Path, name: &str) -> PathBuf {
    state.join("displaced").join(format!("{name}.json"))
}

/// Content that only history still names lies among one operation's backups, and expires with them.
pub fn path_in_backups(state: &Path, stamp: &str, name: &str) -> PathBuf {
    backups::folder(state).join(stamp).join(".slots").join(format!("{name}.json"))
}

/// Returns the name and the bytes to store for what a slot of `file` held.
pub fn encode(file: &Path, slot: &Slot, content: &Content) -> Result<(String, Vec<u8>), Diagnostic> {
    let (file_name, slot, content) = (file_name(file), slot.clone(), content.clone());
    let bytes = serde_json::to_vec(&Displaced { version: VERSION, file_name, slot, content, holders: BTreeSet::new() })
        .map_err(|error| {
            Diagnostic::new(Code::Unreadable, format!("{} cannot be set aside: {error}.", file.display()))
        })?;
    Ok((hash::hex(&bytes, 32), bytes))
}

/// Returns `None` unless this machine has content of that name, from that very slot.
pub fn load(state: &Path, name: &str, file: &Path, slot: &Slot, view: &dyn View) -> Option<Content> {
    let displaced = Displaced::find(state, name, view)?;
    (displaced.slot == *slot && displaced.file_name == file_name(file)).then_some(displaced.content)
}

impl Displaced {
    /// The name may come from a stranger's ledger.
    pub fn find(state: &Path, name: &str, view: &dyn View) -> Option<Displaced> {
        let among_backups = || {
            let stamps = view.list(&backups::folder(state));
            stamps.iter().rev().find_map(|stamp| Displaced::read(&path_in_backups(state, stamp, name), view))
        };
        let is_hash = name.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hash.then(|| Displaced::read(&path(state, name), view).or_else(among_backups))?
    }

    pub fn read(path: &Path, view: &dyn View) -> Option<Displaced> {
        serde_json::from_str::<Displaced>(&view.text(path)?).ok().filter(|displaced| displaced.version <= VERSION)
    }

    pub fn to_bytes(&self) -> Bytes {
        serde_json::to_vec(self).expect("it was read from JSON").into()
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
