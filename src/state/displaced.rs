//! Foreign content that `force` replaced waits in the state folder, and comes back on uninstall.
//!
//! The ledger finds it by a name and not by a path, so a moved project finds it too.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::slot::{Content, Slot};
use crate::fs::hash;
use crate::fs::view::View;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Displaced {
    version: u32,
    /// With the slot, this stops a forged ledger from pulling the content into some other place.
    file_name: String,
    slot: Slot,
    content: Content,
}

pub fn path(state: &Path, name: &str) -> PathBuf {
    state.join("displaced").join(format!("{name}.json"))
}

/// Returns the name and the bytes to store for what a slot of `file` held.
pub fn encode(file: &Path, slot: &Slot, content: &Content) -> serde_json::Result<(String, Vec<u8>)> {
    let displaced =
        Displaced { version: VERSION, file_name: file_name(file), slot: slot.clone(), content: content.clone() };
    serde_json::to_vec(&displaced).map(|bytes| (hash::hex(&bytes, 32), bytes))
}

/// Returns `None` unless this machine has content of that name, from that very slot.
pub fn load(state: &Path, name: &str, file: &Path, slot: &Slot, view: &dyn View) -> Option<Content> {
    let is_hash = name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let text = is_hash.then(|| view.text(&path(state, name)))??;
    let displaced: Displaced = serde_json::from_str(&text).ok()?;
    (displaced.version <= VERSION && displaced.slot == *slot && displaced.file_name == file_name(file))
        .then_some(displaced.content)
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
