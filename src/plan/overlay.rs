//! An overlay is the disk as it will be. It is a view with planned writes laid over it, and the steps that lead there.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use foldhash::HashMap;

use crate::code::Code;
use crate::error::Diagnostic;
use crate::fs::paths::PathSet;
use crate::fs::view::{Bytes, File, Node, View};

/// A step is one change to one path: it appears, goes, or is a file that gets new bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub path: PathBuf,
    pub before: Node,
    pub after: Node,
    pub durability: Durability,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Durability {
    /// The next run can write it again, so a power cut may lose it.
    Generated,
    /// It holds the user's text or our ledger: it reaches the disk before it replaces anything.
    Synced,
    /// It is a backup, so it is synced, and a rollback does not take it back.
    Backup,
}

pub struct Overlay<'a> {
    base: &'a dyn View,
    /// This holds the last step of each path.
    last: HashMap<OsString, usize>,
    /// This index is built when a folder is first listed, which a plan that only adds files seldom needs.
    by_folder: OnceLock<StepsByFolder>,
    /// What the disk shows through these links is not there any more.
    removed_links: PathSet,
    steps: Vec<Step>,
}

/// This maps each folder to the steps of its entries, in order.
#[derive(Default)]
struct StepsByFolder(HashMap<OsString, Vec<usize>>);

impl StepsByFolder {
    fn add(&mut self, path: &Path, index: usize) {
        self.0.entry(path.parent().unwrap_or(path).into()).or_default().push(index);
    }
}

impl<'a> Overlay<'a> {
    pub fn new(base: &'a dyn View) -> Overlay<'a> {
        Overlay {
            base,
            last: HashMap::default(),
            by_folder: OnceLock::new(),
            removed_links: PathSet::default(),
            steps: Vec::new(),
        }
    }

    /// Puts `after` at `path`, and returns the folders that had to be made for it.
    pub fn put(&mut self, path: &Path, after: Node, durability: Durability) -> Result<Vec<PathBuf>, Diagnostic> {
        let before = self.node(path)?;
        if before == after {
            return Ok(Vec::new());
        }
        let made = if before == Node::Absent { self.missing_folders(path)? } else { Vec::new() };
        for folder in &made {
            self.step(folder, Node::Absent, Node::Folder, durability);
        }
        match (&before, &after) {
            (Node::File(_), Node::File(_)) | (Node::Absent, _) | (_, Node::Absent) => {
                self.step(path, before, after, durability)
            }
            _ => {
                self.step(path, before, Node::Absent, durability);
                self.step(path, Node::Absent, after, durability);
            }
        }
        Ok(made)
    }

    /// Writes a file of our own records, which is only ever replaced whole.
    pub fn put_record(
        &mut self,
        path: &Path,
        bytes: Bytes,
        mode: u32,
        durability: Durability,
    ) -> Result<(), Diagnostic> {
        let mode = if let Node::File(old) = self.node(path)? { old.mode } else { mode };
        self.put(path, Node::File(File { bytes, mode }), durability).map(drop)
    }

    /// Removes `folder` if it is a real folder with nothing in it.
    pub fn remove_if_empty(&mut self, folder: &Path) {
        if self.node(folder) == Ok(Node::Folder) && self.real_path(folder) == folder && self.list(folder).is_empty() {
            self.step(folder, Node::Folder, Node::Absent, Durability::Generated);
        }
    }

    /// Backups come first, so that nothing is replaced before its copy is safe.
    pub fn into_steps(self) -> Vec<Step> {
        let mut steps: Vec<Step> = self.steps.into_iter().filter(|step| step.before != step.after).collect();
        steps.sort_by_cached_key(|step| step.durability != Durability::Backup);
        steps
    }

    /// Returns the missing folders from the outermost inwards.
    fn missing_folders(&self, path: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
        let mut missing = Vec::new();
        for folder in path.ancestors().skip(1) {
            match self.node(folder)? {
                Node::Folder => break,
                Node::Absent => missing.insert(0, folder.to_owned()),
                Node::File(_) | Node::Link(_) => {
                    let detail = format!("{} is a file where a folder is needed; move it away.", folder.display());
                    return Err(Diagnostic::new(Code::WrongShape, detail));
                }
            }
        }
        Ok(missing)
    }

    fn step(&mut self, path: &Path, before: Node, after: Node, durability: Durability) {
        if matches!(before, Node::Link(_)) {
            self.removed_links.insert(path, ());
        }
        // A file is written once, however often the plan changes it.
        match self
            .last
            .get(path.as_os_str())
            .map(|&index| &mut self.steps[index])
            .filter(|it| matches!(it.after, Node::File(_)))
        {
            Some(step) => (step.after, step.durability) = (after, step.durability.max(durability)),
            None => {
                self.last.insert(path.into(), self.steps.len());
                if let Some(by_folder) = self.by_folder.get_mut() {
                    by_folder.add(path, self.steps.len());
                }
                self.steps.push(Step { path: path.to_owned(), before, after, durability });
            }
        }
    }

    fn steps_in(&self, folder: &Path) -> impl Iterator<Item = &Step> {
        let by_folder = self.by_folder.get_or_init(|| {
            let mut by_folder = StepsByFolder::default();
            self.steps.iter().enumerate().for_each(|(index, step)| by_folder.add(&step.path, index));
            by_folder
        });
        by_folder.0.get(folder.as_os_str()).into_iter().flatten().map(|&index| &self.steps[index])
    }

    fn planned(&self, path: &Path) -> Option<&Node> {
        self.last.get(path.as_os_str()).map(|&index| &self.steps[index].after)
    }

    fn is_cut_off(&self, path: &Path) -> bool {
        !self.removed_links.is_empty() && path.ancestors().any(|above| self.removed_links.contains(above))
    }
}

impl View for Overlay<'_> {
    fn node(&self, path: &Path) -> Result<Node, Diagnostic> {
        match self.planned(path) {
            Some(node) => Ok(node.clone()),
            None if self.is_cut_off(path) => Ok(Node::Absent),
            None => self.base.node(path),
        }
    }

    fn link(&self, path: &Path) -> Option<PathBuf> {
        match self.planned(path) {
            Some(Node::Link(target)) => Some(target.clone()),
            None if !self.is_cut_off(path) => self.base.link(path),
            _ => None,
        }
    }

    fn spelling(&self, path: &Path) -> Option<OsString> {
        self.base.spelling(path).filter(|name| self.planned(&path.with_file_name(name)) != Some(&Node::Absent))
    }

    fn exists(&self, path: &Path) -> bool {
        match self.planned(path) {
            Some(node) => *node != Node::Absent,
            None => !self.is_cut_off(path) && self.base.exists(path),
        }
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        let on_disk = if self.is_cut_off(folder) { Vec::new() } else { self.base.list(folder) };
        let mut names: BTreeSet<String> = on_disk.into_iter().collect();
        for step in self.steps_in(folder) {
            let name = step.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            match step.after {
                Node::Absent => names.remove(&name),
                _ => names.insert(name),
            };
        }
        names.into_iter().collect()
    }
}
