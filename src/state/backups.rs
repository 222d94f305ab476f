//! Each operation that replaces something of the user's gets a folder of backups, named `<time>-<history entry>`.

use std::path::{Path, PathBuf};

use crate::fs::files;
use crate::fs::view::View;

/// The limits hold over all projects. The newest folder always stays.
const MAX_FOLDERS: usize = 200;
const MAX_BYTES: u64 = 1 << 30;

pub fn folder(state: &Path) -> PathBuf {
    state.join("backups")
}

/// Returns the oldest folders, which are past the limits. Whatever else lies there is not ours, and stays.
pub fn expired(state: &Path, view: &dyn View) -> Vec<PathBuf> {
    let order = |(name, path): (String, PathBuf)| {
        let (time, entry) = name.split_once("Z-")?;
        Some((time.to_owned(), entry.parse::<u64>().ok()?, path))
    };
    let mut folders: Vec<_> = files::entries(view, &folder(state)).into_iter().filter_map(order).collect();
    folders.sort_by(|a, b| b.cmp(a));
    let mut bytes = 0;
    let is_past = |(index, (.., path)): &(usize, (String, u64, PathBuf))| {
        files::walk(view, path, usize::MAX, &mut |inside, _| {
            bytes += view.size(inside);
            true
        });
        *index >= MAX_FOLDERS || (*index > 0 && bytes > MAX_BYTES)
    };
    folders.into_iter().enumerate().filter(is_past).map(|(_, (.., path))| path).collect()
}
