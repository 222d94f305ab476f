//! Groups a plan's steps by what one rename can do. A new folder is staged with its subfolders' content.

use std::path::{Path, PathBuf};

use crate::fs::paths::{self, PathSet};
use crate::fs::view::Node;
use crate::plan::overlay::{Durability, Step};
use crate::state::journal::{JournalEntry, NodeDigest};
use crate::state::pending::STAGED_NAME;

/// Windows will not rename a folder while a virus scanner has one of its files open.
const MOVES_FOLDERS: bool = !cfg!(windows);

pub struct StagedRename<'a> {
    pub step: &'a Step,
    /// The folder that `step` makes arrives with these inside it.
    pub inside: Vec<&'a Step>,
}

/// Only the steps right after a folder go with it, so the plan's order holds from one folder to the next.
pub fn group(mut steps: &[Step]) -> Vec<StagedRename<'_>> {
    let is_new = |step: &Step| {
        step.durability == Durability::Generated
            && step.before == Node::Absent
            && matches!(step.after, Node::File(_) | Node::Folder)
    };
    let mut renames = Vec::new();
    while let Some((step, rest)) = steps.split_first() {
        let takes_others = MOVES_FOLDERS && step.after == Node::Folder && is_new(step);
        let fits = |other: &&Step| takes_others && is_new(other) && paths::is_below(&step.path, &other.path);
        let (below, later) = rest.split_at(rest.iter().take_while(fits).count());
        // Its own files follow it. In `skills/<staged>/`, a host would take them for a skill, whole or not.
        let is_own_file = |other: &&Step| other.after != Node::Folder && other.path.parent() == Some(&step.path);
        let (own_files, inside): (Vec<&Step>, Vec<&Step>) = below.iter().partition(is_own_file);
        renames.push(StagedRename { step, inside });
        renames.extend(own_files.into_iter().map(|step| StagedRename { step, inside: Vec::new() }));
        steps = later;
    }
    renames
}

/// Each waits in the nearest folder that is there throughout, and so on the file system of its place. `stamp` makes the
/// names unique.
pub fn entries(renames: &[StagedRename], stamp: &str) -> Vec<JournalEntry> {
    let steps = renames.iter().flat_map(|rename| [&rename.step].into_iter().chain(&rename.inside));
    let made = PathSet::of(steps.filter(|step| step.after == Node::Folder).map(|step| &step.path));
    let entry = |(index, StagedRename { step, inside }): (usize, &StagedRename)| {
        let folder = step.path.ancestors().skip(1).find(|folder| !made.contains(folder));
        // A removed file needs the name too, to come back in a rollback.
        let is_staged =
            !inside.is_empty() || matches!(step.after, Node::File(_)) || matches!(step.before, Node::File(_));
        JournalEntry {
            path: step.path.clone(),
            staged: folder
                .filter(|_| is_staged)
                .map(|it| it.join(format!("{}{stamp}-{index}{}", STAGED_NAME.0, STAGED_NAME.1))),
            before: NodeDigest::of(&step.before),
            after: NodeDigest::of(&step.after),
            inside: inside
                .iter()
                .map(|inner| (name_in(&step.path, &inner.path), NodeDigest::of(&inner.after)))
                .collect(),
        }
    };
    renames.iter().enumerate().map(entry).collect()
}

fn name_in(folder: &Path, path: &Path) -> PathBuf {
    PathBuf::from(&*paths::inside(folder, path).expect("it was grouped with the folder that it lies in"))
}
