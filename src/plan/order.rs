//! Decides the order in which files are planned, which is also the order in which they are written.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

use super::Planner;
use super::gather::TasksByFile;
use super::task::Task;
use crate::fs::paths::{self, PathSet};
use crate::fs::view::Node;
use crate::handlers::command;
use crate::state::slot::OpenAs;
use crate::surface::Surface;

/// Each file is planned in one of these passes, in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Pass {
    /// Memory tells the model to use the rest, so it leaves first.
    RemoveMemory,
    /// What leaves makes room for what arrives.
    Remove,
    WriteFiles,
    /// A link comes after what it leads to.
    WriteLinks,
    WriteMemory,
}

impl Pass {
    fn of(open_as: OpenAs, tasks: &[Task]) -> Pass {
        let is_memory = tasks.iter().all(|task| task.subject.surface == Some(Surface::Memory));
        match (tasks.iter().all(Task::is_leaving), is_memory) {
            (true, true) => Pass::RemoveMemory,
            (true, false) => Pass::Remove,
            (false, true) => Pass::WriteMemory,
            (false, false) if open_as == OpenAs::Link => Pass::WriteLinks,
            (false, false) => Pass::WriteFiles,
        }
    }
}

impl Planner<'_> {
    pub(super) fn plan_all(&mut self, mut pending: TasksByFile) {
        self.plan_pass(Pass::RemoveMemory, &mut pending);
        self.plan_pass(Pass::Remove, &mut pending);
        self.remove_empty_folders(&pending);
        self.plan_pass(Pass::WriteFiles, &mut pending);
        self.plan_pass(Pass::WriteLinks, &mut pending);
        self.plan_pass(Pass::WriteMemory, &mut pending);
        self.remove_empty_folders(&pending);
    }

    /// Plans the files of this pass and of any earlier one, and takes them out of `pending`.
    pub(super) fn plan_pass(&mut self, pass: Pass, pending: &mut TasksByFile) {
        let mut due: BTreeMap<_, _> =
            pending.files.extract_if(.., |(_, open_as), tasks| Pass::of(*open_as, tasks) <= pass).collect();
        while let Some((file, tasks)) = due.pop_first() {
            // A required file goes right before those that require it, so that a new folder is filled in one stretch.
            for required in tasks.iter().filter_map(|task| task.requires.as_ref()) {
                if let Some((required, tasks)) = due.remove_entry(&(required.into(), OpenAs::File)) {
                    self.plan_if_possible(required, tasks);
                }
            }
            self.plan_if_possible(file, tasks);
        }
    }

    /// Leaves out the tasks that require a file which is not ours.
    fn plan_if_possible(&mut self, (path, open_as): (OsString, OpenAs), mut tasks: Vec<Task>) {
        let count = tasks.len();
        tasks.retain(|task| task.requires.as_ref().is_none_or(|required| self.holds(&task.owner, required)));
        if open_as == OpenAs::Link && tasks.len() < count {
            self.unlinkable.insert(&path, ());
        }
        if !tasks.is_empty() {
            self.plan_file(Path::new(&path), open_as, tasks);
        }
    }

    /// Removes the folders that we made, are empty now, and are not about to be filled again.
    fn remove_empty_folders(&mut self, pending: &TasksByFile) {
        let parents = PathSet::of(self.vacated.paths().filter_map(Path::parent));
        let above = parents.paths().flat_map(Path::ancestors);
        // The connectors' folders are ours even if an earlier uninstall left them for the user's data.
        let connectors = self.disk.real_path(&command::all_folders(self.env));
        let is_ours = |folder: &&Path| self.ledger.folders.contains(folder) || paths::is_within(&connectors, folder);
        for folder in PathSet::of(above.filter(is_ours)).paths().rev() {
            if self.ledger.first_within(folder).is_some() || pending.has_files_in(folder) {
                continue;
            }
            self.ledger.folders.remove(folder);
            if self.boundary.admit(folder).is_ok() && self.obstacle(folder, &Node::Folder).is_none() {
                self.overlay.remove_if_empty(folder);
            }
        }
    }
}
