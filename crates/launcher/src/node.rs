//! Finds Node for a host that was started without the user's shell, perhaps long after the install.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

pub const PROGRAM: &str = if cfg!(windows) { "node.exe" } else { "node" };

/// Installers put Node in these places, which a host's PATH may lack.
const USUAL: [&str; 4] =
    ["/opt/homebrew/bin/node", "/usr/local/bin/node", "/usr/bin/node", r"C:\Program Files\nodejs\node.exe"];

/// Returns the Node of the install, or else the version that took its place, or else any that there is.
pub fn find(recorded: &[PathBuf], search_path: Option<&OsStr>) -> Option<PathBuf> {
    let usable = |path: &PathBuf| path.is_absolute() && path.is_file();
    (recorded.iter().find(|path| usable(path)).cloned())
        .or_else(|| recorded.iter().find_map(|gone| successor(gone)))
        .or_else(|| on_path(search_path).next())
        .or_else(|| USUAL.iter().map(PathBuf::from).find(usable))
}

/// A relative entry is skipped: it would run whatever the project holds under that name.
pub fn on_path(search_path: Option<&OsStr>) -> impl Iterator<Item = PathBuf> {
    let folders = search_path.into_iter().flat_map(std::env::split_paths);
    folders.map(|folder| folder.join(PROGRAM)).filter(|path| path.is_absolute() && path.is_file())
}

/// Homebrew and the version managers keep each version in a folder named for it, beside the others.
fn successor(gone: &Path) -> Option<PathBuf> {
    let folder = gone.ancestors().skip(1).take(3).find(|folder| version(folder).is_some())?;
    let inside = gone.strip_prefix(folder).ok()?;
    let siblings = std::fs::read_dir(folder.parent()?).ok()?.flatten().map(|entry| entry.path());
    let candidates = siblings.filter_map(|sibling| Some((version(&sibling)?, sibling.join(inside))));
    candidates.filter(|(_, node)| node.is_file()).max().map(|(_, node)| node)
}

/// Reads the version in a folder's name, such as `v20.1.0` or `20.1.0_1`.
fn version(folder: &Path) -> Option<Vec<u64>> {
    let name = folder.file_name()?.to_str()?;
    name.strip_prefix('v').unwrap_or(name).split(['.', '_']).map(|number| number.parse().ok()).collect()
}
