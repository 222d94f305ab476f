//! Decides which files under a connector's `root` are copied: what `files` names, or else what Git would keep.

use std::path::Path;

use gix_ignore::glob::pattern::Case;

use super::own_files::GITIGNORE;
use crate::destination::PROJECT_FOLDER;
use crate::fs::package::MODULES;
use crate::fs::view::View;

pub struct FileChoice<'a> {
    source: &'a Path,
    globs: Option<&'a [String]>,
    ignored: gix_ignore::Search,
}

impl<'a> FileChoice<'a> {
    pub fn new(source: &'a Path, globs: Option<&'a [String]>) -> FileChoice<'a> {
        FileChoice { source, globs, ignored: Default::default() }
    }

    /// Reads the folder's .gitignore, which counts only where no glob adds files.
    pub fn enter(&mut self, folder: &Path, view: &dyn View) {
        let path = folder.join(GITIGNORE);
        if let Some(text) = view.text(&path).filter(|_| self.named().next().is_none()) {
            _ = self.ignored.add_patterns_buffer(text.as_bytes(), path, Some(self.source), Default::default());
        }
    }

    /// Returns the globs that add files.
    fn named(&self) -> impl Iterator<Item = &str> {
        self.globs.into_iter().flatten().map(String::as_str).filter(|glob| !glob.starts_with('!'))
    }

    /// Tells whether a file is copied, or a folder searched. `inside` is its path from the root.
    pub fn has(&self, inside: &str, is_folder: bool) -> bool {
        let name = inside.rsplit('/').next().unwrap_or(inside);
        // A glob that fits a folder takes all that the folder holds.
        let fits = |glob: &str| {
            let mut places = inside.match_indices('/').map(|(end, _)| &inside[..end]).chain([inside]);
            places.any(|place| fast_glob::glob_match(glob, place))
        };
        let is_taken_away = self.globs.into_iter().flatten().filter_map(|glob| glob.strip_prefix('!')).any(fits);
        // In the copy, a .gitignore would keep some of the files out of the project's commits.
        if is_taken_away || [PROJECT_FOLDER, GITIGNORE].contains(&name) || self.globs.is_some_and(<[_]>::is_empty) {
            return false;
        }
        if name == MODULES && !self.named().any(|glob| glob.contains(MODULES)) {
            return false;
        }
        if self.named().next().is_none() {
            let rule = self.ignored.pattern_matching_relative_path(inside.into(), Some(is_folder), Case::Sensitive);
            return rule.is_none_or(|rule| rule.pattern.is_negative());
        }
        self.named().any(|glob| fits(glob) || is_folder && may_fit_below(glob, inside))
    }
}

/// Tells whether the glob could fit something inside the folder.
fn may_fit_below(glob: &str, folder: &str) -> bool {
    let plain_start = glob.split('/').take_while(|part| !part.contains(['*', '?', '[', '{', '\\']));
    (glob.contains('/') || glob.contains("**"))
        && plain_start.zip(folder.split('/')).all(|(wanted, name)| wanted == name)
}
