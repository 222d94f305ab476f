//! Shows claims as files, so that they can be read back as a host's own are.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::claim::{Claim, Desired};
use crate::connector::ResourceFile;
use crate::edit::{self, Format};
use crate::error::Diagnostic;
use crate::fs::view::{File, Node, View};
use crate::read::HostReader;
use crate::state::ledger::Ledger;
use crate::surface::Surface;

/// This is a machine with only what some claims ask for.
pub struct Rendering<'a> {
    files: BTreeMap<PathBuf, ResourceFile>,
    /// Rows choose some paths by what exists, and must choose here as they do there.
    machine: &'a dyn View,
}

impl<'a> Rendering<'a> {
    pub fn of(claims: &[Claim], machine: &'a dyn View) -> Rendering<'a> {
        let mut files = BTreeMap::new();
        let mut documents: BTreeMap<&Path, (Format, Value)> = BTreeMap::new();
        for Claim { path, desired, .. } in claims {
            let (format, at, value) = match desired {
                Desired::Key { format, at, value, .. } | Desired::Item { format, at, value, .. } => (format, at, value),
                Desired::File { bytes, executable, .. } => {
                    let file = ResourceFile { bytes: bytes.clone(), executable: *executable, private: false };
                    files.insert(path.clone(), file);
                    continue;
                }
                Desired::Link { .. } | Desired::Block { .. } | Desired::UntrackedFile { .. } | Desired::Deleted => {
                    continue;
                }
            };
            let (_, document) = documents.entry(path).or_insert((*format, Value::Null));
            match (desired, at.iter().fold(document, |value, key| &mut value[key])) {
                (Desired::Item { .. }, Value::Array(items)) => items.push(value.clone()),
                (Desired::Item { .. }, place) => *place = json!([value]),
                (_, place) => *place = value.clone(),
            }
        }
        for (path, (format, document)) in documents {
            let bytes = edit::print(format, &document).unwrap_or_default().into_bytes().into();
            files.insert(path.to_owned(), ResourceFile { bytes, executable: false, private: false });
        }
        Rendering { files, machine }
    }

    fn under<'s>(&'s self, folder: &'s Path) -> impl Iterator<Item = (&'s Path, &'s ResourceFile)> {
        self.files
            .range(folder.to_owned()..)
            .map_while(move |(path, file)| Some((path.strip_prefix(folder).ok()?, file)))
    }

    /// Returns the fields of a definition that a reader like this one finds here.
    pub fn read_back(&self, like: &HostReader) -> Value {
        // The ledger knows files by their real paths, and this machine has no links.
        let recorded =
            |path: &PathBuf| Some((path.clone(), like.ledger.files.get(&self.machine.real_path(path))?.clone()));
        let ledger = Ledger::of_files(self.files.keys().filter_map(recorded).collect());
        json!(HostReader::new(like.host, like.env, self, &ledger).ingest(Surface::ALL).config)
    }
}

impl View for Rendering<'_> {
    fn node(&self, path: &Path) -> Result<Node, Diagnostic> {
        let file = |file: &ResourceFile| {
            Node::File(File { bytes: file.bytes.clone(), mode: if file.executable { 0o700 } else { 0o600 } })
        };
        let otherwise = || if self.under(path).next().is_some() { Node::Folder } else { Node::Absent };
        Ok(self.files.get(path).map_or_else(otherwise, file))
    }

    fn link(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    fn exists(&self, path: &Path) -> bool {
        self.under(path).next().is_some() || self.machine.exists(path)
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        let names = self.under(folder).filter_map(|(path, _)| path.iter().next());
        let mut names: Vec<String> = names.map(|name| name.to_string_lossy().into_owned()).collect();
        names.dedup();
        names
    }
}
