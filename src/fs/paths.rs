//! Handles paths as text. An install handles thousands, and the standard library compares them component by component,
//! which would take longer than writing them.
//!
//! That is sound for real paths, which have one spelling: see [`crate::fs::links`].

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::Bound;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

/// Returns the path with `/` on every system.
pub fn slashed(path: &Path) -> String {
    let text = path.to_string_lossy();
    if cfg!(windows) { text.replace('\\', "/") } else { text.into_owned() }
}

/// Returns the path from `folder` if it starts there, and else whole. It has `/` on every system.
pub fn from(folder: &Path, path: &Path) -> String {
    slashed(path.strip_prefix(folder).unwrap_or(path))
}

/// Returns the rest of the real path `path`, if it lies below the real path `folder`. It has `/` on every system.
pub fn inside<'a>(folder: &Path, path: &'a Path) -> Option<Cow<'a, str>> {
    let rest = rest_below(folder, path)?;
    let rest = str::from_utf8(rest).map_or_else(|_| String::from_utf8_lossy(rest), Cow::Borrowed);
    Some(if cfg!(windows) { rest.replace('\\', "/").into() } else { rest })
}

/// Tells whether the real path `path` lies below the real path `folder`.
pub fn is_below(folder: &Path, path: &Path) -> bool {
    rest_below(folder, path).is_some()
}

/// Works like [`is_below`], but the folder itself counts too.
pub fn is_within(folder: &Path, path: &Path) -> bool {
    path.as_os_str() == folder.as_os_str() || is_below(folder, path)
}

fn rest_below<'a>(folder: &Path, path: &'a Path) -> Option<&'a [u8]> {
    let (folder, separator) = (folder.as_os_str().as_encoded_bytes(), [MAIN_SEPARATOR as u8]);
    // Only a root ends with a separator.
    let folder = folder.strip_suffix(&separator).unwrap_or(folder);
    path.as_os_str().as_encoded_bytes().strip_prefix(folder)?.strip_prefix(&separator).filter(|rest| !rest.is_empty())
}

/// Returns the way from the folder `from` to `to`. Both are absolute and free of links.
pub fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return to.to_owned();
    }
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(to.components().skip(shared)).collect()
}

/// Joins a path written with `/`, so that the result has the system's own separators and no `.` or `..`.
pub fn join(base: &Path, relative: &str) -> PathBuf {
    let mut path = PathBuf::with_capacity(base.as_os_str().len() + 1 + relative.len());
    path.push(base);
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." => {
                path.pop();
            }
            _ => path.push(part),
        }
    }
    path
}

/// This is a map whose keys are real paths, in the order of their bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PathMap<V>(BTreeMap<OsString, V>);

pub type PathSet = PathMap<()>;

impl<V> PathMap<V> {
    pub fn get(&self, path: &Path) -> Option<&V> {
        self.0.get(path.as_os_str())
    }

    pub fn get_mut(&mut self, path: &Path) -> Option<&mut V> {
        self.0.get_mut(path.as_os_str())
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.0.contains_key(path.as_os_str())
    }

    pub fn insert(&mut self, path: impl Into<PathBuf>, value: V) {
        self.replace(path, value);
    }

    /// Works like [`PathMap::insert`], and returns the value that was there.
    pub fn replace(&mut self, path: impl Into<PathBuf>, value: V) -> Option<V> {
        self.0.insert(path.into().into(), value)
    }

    pub fn remove(&mut self, path: &Path) -> Option<V> {
        self.0.remove(path.as_os_str())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&Path, &V)> {
        self.0.iter().map(|(path, value)| (Path::new(path), value))
    }

    pub fn paths(&self) -> impl DoubleEndedIterator<Item = &Path> {
        self.0.keys().map(Path::new)
    }

    pub fn into_paths(self) -> impl Iterator<Item = PathBuf> {
        self.0.into_keys().map(PathBuf::from)
    }

    /// Returns the entries below `folder`, at any depth.
    pub fn below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = (&'a Path, &'a V)> {
        let from = self.0.range((Bound::Excluded(folder.join("").into_os_string()), Bound::Unbounded));
        from.map(|(path, value)| (Path::new(path), value)).take_while(|(path, _)| is_below(folder, path))
    }
}

impl<V> Default for PathMap<V> {
    fn default() -> Self {
        PathMap(BTreeMap::new())
    }
}

impl<P: Into<PathBuf>, V> FromIterator<(P, V)> for PathMap<V> {
    fn from_iter<I: IntoIterator<Item = (P, V)>>(entries: I) -> Self {
        PathMap(entries.into_iter().map(|(path, value)| (path.into().into(), value)).collect())
    }
}

impl PathSet {
    pub fn of<P: Into<PathBuf>>(paths: impl IntoIterator<Item = P>) -> PathSet {
        paths.into_iter().map(|path| (path, ())).collect()
    }

    pub fn add_all<P: Into<PathBuf>>(&mut self, paths: impl IntoIterator<Item = P>) {
        paths.into_iter().for_each(|path| self.insert(path, ()));
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_only_starts_like_the_folder_is_not_below_it() {
        let set = PathSet::of(["/a/b", "/a/b-c", "/a/b.md", "/a/b/c", "/a/b/c/d", "/a/bc"]);
        let below = |folder| set.below(Path::new(folder)).map(|(path, _)| slashed(path)).collect::<Vec<_>>();
        assert_eq!(below("/a/b"), ["/a/b/c", "/a/b/c/d"]);
        assert_eq!(below("/").len(), 6);
        let rest = |folder, path| inside(Path::new(folder), Path::new(path));
        assert_eq!([rest("/a/b", "/a/bc"), rest("/a/b", "/a/b"), rest("/", "/")], [None, None, None]);
        assert_eq!(rest("/", "/a/b").as_deref(), Some("a/b"));
    }
}
