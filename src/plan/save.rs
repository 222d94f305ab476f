//! Puts a planned file into the overlay, and records the folders that are made for it.

use std::path::{Path, PathBuf};

use super::Planner;
use super::open_file::{Closed, OpenFile, text_node};
use super::overlay::Durability;
use crate::claim::Ownership;
use crate::destination::PROJECT_FOLDER;
use crate::error::Diagnostic;
use crate::fs::paths;
use crate::fs::view::{Node, View};
use crate::state::ledger::{FileRecord, Ledger};
use crate::state::slot::Content;

impl Planner<'_> {
    pub(super) fn save(&mut self, path: &Path, file: OpenFile, record: &mut FileRecord) -> Result<(), Diagnostic> {
        let before = &file.before.clone();
        match file.close() {
            Closed::Whole(content) => {
                let durability =
                    if record.is_empty() && content.is_some() { Durability::Synced } else { Durability::Generated };
                if *before == Node::Folder || matches!(content, Some(Content::Folder(_))) {
                    self.put_tree(path, content.as_ref(), durability)
                } else {
                    self.put_node(path, leaf(content.as_ref()), durability)
                }
            }
            Closed::Text(text, _) if record.created && record.is_empty() && is_blank(&text) => {
                self.put_node(path, Node::Absent, Durability::Generated)
            }
            Closed::Text(text, empty_layouts) => {
                record.empty_layouts = empty_layouts;
                // Servers' entries attract credentials, ours or the user's.
                let private = self.env.destination().holds_secrets
                    && record.slots.iter().any(|slot| slot.ownership == Ownership::Fields);
                let durability = if *before == Node::Absent { Durability::Generated } else { Durability::Synced };
                self.put_node(path, text_node(text, before, private), durability)
            }
        }
    }

    fn put_tree(&mut self, path: &Path, content: Option<&Content>, durability: Durability) -> Result<(), Diagnostic> {
        self.admit_tree(path)?;
        if self.overlay.node(path)? == Node::Folder {
            for name in self.overlay.list(path) {
                self.put_tree(&path.join(name), None, durability)?;
            }
        }
        match content {
            Some(Content::Folder(entries)) => {
                self.overlay.put(path, Node::Folder, durability)?;
                entries.iter().try_for_each(|(name, entry)| self.put_tree(&path.join(name), Some(entry), durability))
            }
            _ => self.put_node(path, leaf(content), durability),
        }
    }

    /// A folder is replaced only if all that it holds may be, which a nested repository may not.
    fn admit_tree(&self, path: &Path) -> Result<(), Diagnostic> {
        self.boundary.admit(path)?;
        if self.overlay.node(path)? != Node::Folder {
            return Ok(());
        }
        self.overlay.list(path).iter().try_for_each(|name| self.admit_tree(&path.join(name)))
    }

    fn put_node(&mut self, path: &Path, node: Node, durability: Durability) -> Result<(), Diagnostic> {
        let is_arrival = node != Node::Absent;
        let mut made = self.overlay.put(path, node, durability)?;
        // The team's files and one person's share their folders, which go with the last of them.
        let shared = self.neighbours_folders.get_or_init(|| {
            let others = self
                .env
                .scope
                .others()
                .filter(|it| self.env.destination().is_in_project && it.destination().is_in_project);
            others.map(|scope| Ledger::load_or_empty(&self.env.at(scope), self.disk).folders).next().unwrap_or_default()
        });
        if is_arrival && !shared.is_empty() {
            made.extend(path.ancestors().filter(|folder| shared.contains(folder)).map(Path::to_owned));
        }
        // The state folder, the scope's own and those above them stay, and the ledger's own folder goes with the ledger.
        let is_recorded = |folder: &PathBuf| {
            ![self.state, self.env.root()].iter().any(|kept| paths::is_within(folder, kept))
                && !folder.ends_with(PROJECT_FOLDER)
        };
        self.ledger.folders.add_all(made.into_iter().filter(is_recorded));
        Ok(())
    }
}

fn leaf(content: Option<&Content>) -> Node {
    match content {
        Some(Content::File(file)) => Node::File(file.clone()),
        Some(Content::Link(target)) => Node::Link(target.clone()),
        _ => Node::Absent,
    }
}

fn is_blank(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim().is_empty()
}
