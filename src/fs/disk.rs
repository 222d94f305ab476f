//! Shows the real disk as a [`View`]. It remembers its answers, so that one plan sees one state of the machine.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use super::busy::while_busy;
use super::links;
use super::view::{File, Kind, Node, View, mode};
use crate::code::Code;
use crate::error::Diagnostic;
use crate::memo::Memo;

pub const MAX_FILE_BYTES: u64 = 256 << 20;
const PIECE_BYTES: usize = 128 << 10;
/// A file younger than this may be one that its host is still writing.
const SETTLING_TIME: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Disk {
    stats: Memo<OsString, Stat>,
    #[cfg(any(windows, target_os = "macos"))]
    spellings: Memo<OsString, Option<OsString>>,
    nodes: Memo<OsString, Result<Node, Diagnostic>>,
    real_folders: Memo<OsString, Result<PathBuf, Diagnostic>>,
}

#[derive(Clone, PartialEq)]
enum Stat {
    Absent,
    Folder,
    Link(PathBuf),
    File { length: u64, mode: u32 },
    Other,
}

impl Disk {
    /// Waits until each recently written file is old enough to be whole, and tells whether one changed meanwhile.
    pub fn any_still_changing<'a>(&self, paths: impl IntoIterator<Item = &'a Path>) -> bool {
        paths.into_iter().any(|path| {
            let written = fs::metadata(path).and_then(|metadata| metadata.modified());
            let age = written.ok().and_then(|written| SystemTime::now().duration_since(written).ok());
            thread::sleep(age.map_or(Duration::ZERO, |age| SETTLING_TIME.saturating_sub(age)));
            self.node(path) != read(path)
        })
    }

    fn stat(&self, path: &Path) -> Stat {
        self.stats.get(path.as_os_str(), || {
            if path.parent().is_some_and(|parent| self.stats.known(parent.as_os_str()) == Some(Stat::Absent)) {
                return Stat::Absent;
            }
            match fs::symlink_metadata(path) {
                Err(error) if is_absent(&error) => Stat::Absent,
                Ok(metadata) if metadata.is_symlink() => fs::read_link(path).map_or(Stat::Other, Stat::Link),
                Ok(metadata) if metadata.is_dir() => Stat::Folder,
                Ok(metadata) if metadata.is_file() => Stat::File { length: metadata.len(), mode: mode(&metadata) },
                _ => Stat::Other,
            }
        })
    }
}

impl View for Disk {
    fn node(&self, path: &Path) -> Result<Node, Diagnostic> {
        match self.stat(path) {
            Stat::Absent => Ok(Node::Absent),
            Stat::Folder => Ok(Node::Folder),
            Stat::Link(target) => Ok(Node::Link(target)),
            Stat::File { length, mode } => self.nodes.get(path.as_os_str(), || read_file(path, length, mode)),
            Stat::Other => self.nodes.get(path.as_os_str(), || read(path)),
        }
    }

    fn link(&self, path: &Path) -> Option<PathBuf> {
        if let Stat::Link(target) = self.stat(path) { Some(target) } else { None }
    }

    fn exists(&self, path: &Path) -> bool {
        match self.stat(path) {
            Stat::Absent => false,
            Stat::Link(_) => path.exists(),
            Stat::Folder | Stat::File { .. } | Stat::Other => true,
        }
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let mut names: Vec<String> = entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
        names.sort();
        names
    }

    fn kind(&self, path: &Path) -> Kind {
        match self.stat(path) {
            Stat::Absent => Kind::Absent,
            Stat::Folder => Kind::Folder,
            Stat::Link(_) => Kind::Link,
            Stat::File { .. } => Kind::File,
            Stat::Other => Kind::Other,
        }
    }

    #[cfg(any(windows, target_os = "macos"))]
    fn spelling(&self, path: &Path) -> Option<OsString> {
        let look = || {
            Some(dunce::canonicalize(path).ok()?.file_name()?.to_owned())
                .filter(|name| Some(&**name) != path.file_name())
        };
        matches!(self.stat(path), Stat::Folder | Stat::File { .. })
            .then(|| self.spellings.get(path.as_os_str(), look))?
    }

    fn real_path(&self, path: &Path) -> PathBuf {
        let real_folder = |folder: &Path| self.real_folders.get(folder.as_os_str(), || links::follow(folder, self));
        links::follow_in_folder(path, self, real_folder).unwrap_or_else(|_| path.to_owned())
    }

    fn size(&self, path: &Path) -> u64 {
        if let Stat::File { length, .. } = self.stat(path) { length } else { 0 }
    }

    fn entries(&self, folder: &Path) -> io::Result<Vec<(PathBuf, Kind)>> {
        let with_kind = |entry: fs::DirEntry| {
            let kind = match entry.file_type() {
                Ok(kind) if kind.is_dir() => Kind::Folder,
                Ok(kind) if kind.is_file() => Kind::File,
                Ok(kind) if kind.is_symlink() => Kind::Link,
                _ => Kind::Other,
            };
            (entry.path(), kind)
        };
        let mut entries = fs::read_dir(folder)?.map(|entry| entry.map(with_kind)).collect::<io::Result<Vec<_>>>()?;
        entries.sort_unstable_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
        Ok(entries)
    }

    fn folder_id(&self, folder: &Path) -> Option<String> {
        let metadata = fs::symlink_metadata(folder).ok().filter(fs::Metadata::is_dir)?;
        let born = metadata.created().ok().and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok());
        #[cfg(unix)]
        let inode = std::os::unix::fs::MetadataExt::ino(&metadata);
        #[cfg(not(unix))]
        let inode = 0;
        // A file system gives a deleted folder's inode to the next new one, so the inode alone proves nothing.
        Some(format!("{inode}-{}", born?.as_nanos()))
    }
}

/// Returns what is at `path` at this moment. Only "not found" means absent.
pub fn read(path: &Path) -> Result<Node, Diagnostic> {
    match fs::symlink_metadata(path) {
        Ok(metadata) if metadata.is_dir() => Ok(Node::Folder),
        Ok(metadata) if metadata.is_file() => read_file(path, metadata.len(), mode(&metadata)),
        Ok(metadata) if metadata.is_symlink() => {
            fs::read_link(path).map(Node::Link).or_else(|error| absent_or_unreadable(path, &error))
        }
        Ok(_) => {
            let detail = format!("{} is a device, pipe or socket, not a file; move it away.", path.display());
            Err(Diagnostic::new(Code::WrongShape, detail))
        }
        Err(error) => absent_or_unreadable(path, &error),
    }
}

/// The file had this length and this mode when it was looked at.
fn read_file(path: &Path, length: u64, mode: u32) -> Result<Node, Diagnostic> {
    let check_size = |length: u64| {
        let detail = || format!("{} is past the limit of 256 MiB for one file; make it smaller.", path.display());
        if length > MAX_FILE_BYTES { Err(Diagnostic::new(Code::TooLarge, detail())) } else { Ok(()) }
    };
    check_size(length)?;
    // `fs::read` would ask the system for the length again.
    let read = || {
        let mut bytes = Vec::with_capacity(length as usize + 1);
        fs::File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes).map(|_| Arc::new(bytes))
    };
    match while_busy(read) {
        Ok(bytes) => check_size(bytes.len() as u64).map(|()| Node::File(File { bytes, mode })),
        Err(error) => absent_or_unreadable(path, &error),
    }
}

fn absent_or_unreadable(path: &Path, error: &io::Error) -> Result<Node, Diagnostic> {
    if is_absent(error) {
        return Ok(Node::Absent);
    }
    let detail = format!("{} cannot be read: {error}; fix that and run again.", path.display());
    Err(Diagnostic::new(Code::Unreadable, detail))
}

/// Tells whether `path` is as `node` has it at this moment. A large file is compared in pieces, not held a second time.
pub fn holds(path: &Path, node: &Node) -> bool {
    let Node::File(expected) = node else { return read(path).as_ref() == Ok(node) };
    let is_alike =
        |now: fs::Metadata| now.is_file() && now.len() == expected.bytes.len() as u64 && mode(&now) == expected.mode;
    let has_same_bytes = |mut file: fs::File| {
        let mut piece = vec![0; expected.bytes.len().min(PIECE_BYTES)];
        expected
            .bytes
            .chunks(PIECE_BYTES)
            .all(|old| file.read_exact(&mut piece[..old.len()]).is_ok() && piece[..old.len()] == *old)
    };
    fs::symlink_metadata(path).is_ok_and(is_alike) && while_busy(|| fs::File::open(path)).is_ok_and(has_same_bytes)
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}
