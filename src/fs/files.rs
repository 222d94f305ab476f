//! Reads the user's files and folders through a [`View`], and says why where that fails.

use std::io;
use std::path::{Path, PathBuf};

use super::view::{File, Kind, Node, View};
use crate::code::Code;
use crate::error::Diagnostic;

/// Follows links. The code is `not-found` or `unreadable`.
pub fn read(view: &dyn View, path: &Path) -> Result<File, Diagnostic> {
    let fail = |kind, cause: &str| Diagnostic::unreadable(path, &io::Error::new(kind, cause));
    match view.node(&view.real_path(path)) {
        Ok(Node::File(file)) => Ok(file),
        Ok(Node::Absent) => Err(fail(io::ErrorKind::NotFound, "there is no such file")),
        Ok(Node::Link(_)) => Err(fail(io::ErrorKind::NotFound, "it is a link to nothing")),
        Ok(Node::Folder) => Err(fail(io::ErrorKind::IsADirectory, "it is a folder")),
        Err(problem) => Err(Diagnostic::new(Code::Unreadable, problem.detail).at(path)),
    }
}

pub fn text(view: &dyn View, path: &Path) -> Result<String, Diagnostic> {
    utf8(&read(view, path)?.bytes, path).map(str::to_owned)
}

/// Returns the text without its byte order mark.
pub fn utf8<'a>(bytes: &'a [u8], path: &Path) -> Result<&'a str, Diagnostic> {
    Ok(str::from_utf8(bytes).map_err(|_| not_utf8(path))?.trim_start_matches('\u{feff}'))
}

pub fn not_utf8(path: &Path) -> Diagnostic {
    Diagnostic::new(Code::Unreadable, format!("{} is not UTF-8 text; save it with the UTF-8 encoding.", path.display()))
        .at(path)
}

/// This is for a name that a folder lists, and that leads to nothing.
pub fn odd_name(path: &Path) -> Diagnostic {
    let cause = if path.to_string_lossy().contains('\u{fffd}') {
        "has a name that is not UTF-8; rename it"
    } else {
        "went away while it was read; run again"
    };
    Diagnostic::new(Code::Unreadable, format!("{} {cause}.", path.display())).at(path)
}

/// Returns `None` for a file that is not there.
pub fn optional<T>(read: Result<T, Diagnostic>) -> Result<Option<T>, Diagnostic> {
    match read {
        Err(problem) if problem.code == Code::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Returns the entries of a folder that are not hidden, sorted, each after its name.
pub fn entries(view: &dyn View, folder: &Path) -> Vec<(String, PathBuf)> {
    let named = |(path, _): (PathBuf, Kind)| Some((path.file_name()?.to_str()?.to_owned(), path));
    view.entries(folder).into_iter().flatten().filter_map(named).filter(|(name, _)| !name.starts_with('.')).collect()
}

/// Returns the files in a folder that have the extension `ext`, each after its name without that.
pub fn with_ext(view: &dyn View, folder: &Path, ext: &str) -> Vec<(String, PathBuf)> {
    let named =
        entries(view, folder).into_iter().filter_map(|(name, path)| Some((name.strip_suffix(ext)?.to_owned(), path)));
    named.filter(|(_, path)| view.is_file(path)).collect()
}

/// Visits what lies below `folder`, in order, down to `depth` levels. It enters a folder if `visit` returns true.
///
/// It follows no link, and passes over the folders that it cannot enter, which are common in a home.
pub fn walk(view: &dyn View, folder: &Path, depth: usize, visit: &mut dyn FnMut(&Path, Kind) -> bool) {
    let Some(deeper) = depth.checked_sub(1) else { return };
    for (path, kind) in view.entries(folder).into_iter().flatten() {
        if visit(&path, kind) && kind == Kind::Folder {
            walk(view, &path, deeper, visit);
        }
    }
}
