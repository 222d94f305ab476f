//! Backups are what we keep in the state folder before we replace something that is not ours.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::overlay::{Durability, Overlay};
use crate::error::Diagnostic;
use crate::fs::hash;
use crate::fs::view::{Node, PRIVATE, View};
use crate::state::slot::{Content, Slot};
use crate::state::{backups, displaced};

pub struct Backups<'a> {
    pub state: &'a Path,
    /// The stamp names this operation's folder of backups.
    pub stamp: &'a str,
    /// Backups mirror the paths below it.
    pub root: &'a Path,
}

impl Backups<'_> {
    /// Copies the file or folder at `path` as it is now, and returns where to.
    pub fn back_up(&self, path: &Path, overlay: &mut Overlay) -> Result<PathBuf, Diagnostic> {
        let mirrored = match path.strip_prefix(self.root) {
            Ok(inside) => inside.to_owned(),
            Err(_) => {
                Path::new(&hash::hex(path.as_os_str().as_encoded_bytes(), 8)).join(path.file_name().unwrap_or_default())
            }
        };
        let backup = backups::folder(self.state).join(self.stamp).join(mirrored);
        // The first copy is the one that holds the user's original.
        if !overlay.exists(&backup) {
            copy(path, &backup, overlay)?;
        }
        Ok(backup)
    }

    /// Keeps content that `force` replaces, and returns the name under which the ledger finds it.
    pub fn set_aside(
        &self,
        path: &Path,
        slot: &Slot,
        content: &Content,
        overlay: &mut Overlay,
    ) -> Result<String, Diagnostic> {
        let (name, bytes) = displaced::encode(path, slot, content)?;
        let place = displaced::path(self.state, &name);
        if !overlay.exists(&place) {
            overlay.put_record(&place, Arc::new(bytes), PRIVATE, Durability::Backup)?;
        }
        Ok(name)
    }
}

fn copy(from: &Path, to: &Path, overlay: &mut Overlay) -> Result<(), Diagnostic> {
    match overlay.node(from)? {
        Node::Absent => Ok(()),
        Node::File(file) => overlay.put_record(to, file.bytes, PRIVATE, Durability::Backup),
        Node::Link(target) => {
            let note = format!("a link to {}\n", target.display());
            overlay.put_record(to, Arc::new(note.into_bytes()), PRIVATE, Durability::Backup)
        }
        Node::Folder => {
            overlay.put(to, Node::Folder, Durability::Backup)?;
            overlay.list(from).iter().try_for_each(|name| copy(&from.join(name), &to.join(name), overlay))
        }
    }
}
