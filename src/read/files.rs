//! Opens a host's files, with a warning for each that cannot be read.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::fields::Fields;
use super::{HostReader, fields};
use crate::edit::{self, Format};
use crate::fs::links;
use crate::fs::view::Node;
use crate::host::Places;
use crate::state::ledger::SlotRecord;
use crate::surface::Surface;

impl<'a> HostReader<'a> {
    /// Returns where the host looks, its own places first.
    pub(super) fn places(&self, places: &Places) -> Vec<PathBuf> {
        let rules = [places.own(self.env.scope), places.also(self.env.scope)].concat();
        self.host.resolve_all(&rules, self.env, self.view)
    }

    /// Returns the files that the host's places stand for, which need not exist.
    pub(super) fn files_in(&self, places: &Places) -> Vec<PathBuf> {
        self.places(places).iter().flat_map(|place| self.files_at(place)).collect()
    }

    /// Returns the files that a place stands for: itself, or all that fit where its name holds `<name>`.
    fn files_at(&self, place: &Path) -> Vec<PathBuf> {
        let file_name = place.file_name().unwrap_or_default().to_string_lossy();
        let Some(((start, end), folder)) = file_name.split_once("<name>").zip(place.parent()) else {
            return vec![place.to_owned()];
        };
        let names = self.view.list(folder).into_iter().filter(|name| name.starts_with(start) && name.ends_with(end));
        names.map(|name| folder.join(name)).collect()
    }

    /// Returns the files under `folder` whose paths end with `ext`, each with the rest of its path inside the folder.
    pub(super) fn files_under(&mut self, folder: &Path, ext: &str) -> Vec<(String, PathBuf)> {
        let (mut files, mut seen) = (Vec::new(), BTreeSet::new());
        let mut pending = vec![(String::new(), folder.to_owned())];
        while let Some((prefix, folder)) = pending.pop() {
            let names = self.view.list(&folder);
            if names.is_empty() || !self.real(&folder).is_some_and(|real| seen.insert(real)) {
                continue;
            }
            for name in names.iter().filter(|name| !name.starts_with('.')) {
                let inside = format!("{prefix}{name}");
                match inside.strip_suffix(ext) {
                    Some(stem) => files.push((stem.to_owned(), folder.join(name))),
                    None => pending.push((format!("{inside}/"), folder.join(name))),
                }
            }
        }
        files.sort();
        files
    }

    /// Follows the links of a path. A source and a cloned project are untrusted, so theirs may not lead out of them.
    pub(super) fn real(&mut self, path: &Path) -> Option<PathBuf> {
        let real = links::follow(path, self.view).map_err(|problem| self.warnings.push(problem.at(path))).ok()?;
        if self.env.destination().is_in_project && !is_inside(&self.env.project, &real) {
            let owner = if self.is_source { "source" } else { "project" };
            self.warn(
                path,
                format!("it leads to {}, which is not among the {owner}'s files, so it is left out", real.display()),
            );
            return None;
        }
        Some(real)
    }

    /// Returns the text without a BOM, and with LF line ends. A missing file gives `None`, and no warning.
    pub(super) fn text(&mut self, path: &Path) -> Option<String> {
        let real = self.real(path)?;
        let node = self.view.node(&real).map_err(|problem| self.warnings.push(problem.at(path))).ok()?;
        let Node::File(file) = node else { return None };
        let text = fields::utf8(&file.bytes, path).map_err(|why| self.warnings.push(why)).ok()?;
        Some(text.replace("\r\n", "\n").replace('\r', "\n"))
    }

    pub(super) fn document(&mut self, path: &Path, format: Format) -> Option<Value> {
        let text = self.text(path)?;
        edit::read(format, &text).map_err(|error| self.leave_file_out(path, error)).ok()
    }

    /// Returns what the ledger says of our slots in a file.
    pub(super) fn slots(&self, path: &Path) -> &'a [SlotRecord] {
        self.ledger.files.get(&self.view.real_path(path)).map_or(&[], |file| &file.slots)
    }

    /// Returns the surface for which we wrote a file.
    pub(super) fn written_for(&self, path: &Path) -> Option<Surface> {
        self.slots(path).first()?.surface()
    }

    /// Takes the fields for which a definition has no place. They are kept for their own host, or else lost with a
    /// warning.
    pub(super) fn keep_rest(&mut self, path: &Path, name: &str, mut rest: Fields) -> Fields {
        rest.retain(|_, value| !fields::is_empty(value));
        if self.keeps_rest || rest.is_empty() {
            return rest;
        }
        let keys = Vec::from_iter(rest.keys().map(|key| format!("`{key}`"))).join(", ");
        self.warn_of(path, name, format!("\"{name}\" loses {keys}, for which a definition has no place"));
        Fields::new()
    }
}

/// Tells whether a real path is among the files under `top`. What Git keeps for itself is not.
pub(super) fn is_inside(top: &Path, real: &Path) -> bool {
    real.strip_prefix(top).is_ok_and(|inside| !inside.iter().any(|part| part == ".git"))
}
