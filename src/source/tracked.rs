//! Asks the user's own `git` which of a project's files it tracks.

use std::path::{Path, PathBuf};

use super::git::Git;
use crate::env::Env;
use crate::fs::paths::{self, PathSet};
use crate::fs::repository::Repository;
use crate::fs::view::View;

/// This asks Git which files it tracks. Only local scope needs to know.
pub struct TrackedFiles {
    pub search_path: Option<String>,
}

impl TrackedFiles {
    /// Returns those of the real paths that Git tracks. If Git cannot say, all count that exist and are not `made`.
    pub fn among(&self, files: &PathSet, env: &Env, view: &dyn View, made: &PathSet) -> PathSet {
        let Some(Repository { top, .. }) = Repository::around(&env.project, view).filter(|_| !files.is_empty()) else {
            return PathSet::default();
        };
        let first_part = |file: &Path| Some(env.project.join(file.strip_prefix(&env.project).ok()?.iter().next()?));
        let places = PathSet::of(files.paths().filter_map(first_part));
        match self.list(&top, &places, env) {
            Some(tracked) => PathSet::of(tracked.into_iter().filter(|file| files.contains(file))),
            None => PathSet::of(files.paths().filter(|file| view.exists(file) && !made.contains(file))),
        }
    }

    fn list(&self, top: &Path, places: &PathSet, env: &Env) -> Option<Vec<PathBuf>> {
        let git = Git::new(env, self.search_path.as_deref(), &|_| {});
        let args = ["-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "-z", "--"];
        let mut command = git.command(&top.join(".git"), &args).ok()?;
        let output =
            command.args(places.paths().map(|place| paths::from(top, place))).current_dir(top).output().ok()?;
        let names = String::from_utf8_lossy(&output.stdout);
        output.status.success().then(|| names.split_terminator('\0').map(|name| paths::join(top, name)).collect())
    }
}
