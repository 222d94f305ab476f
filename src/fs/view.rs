//! A view is the machine as renderers and planners see it. It is read-only, and it is passed in.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::Diagnostic;

/// This is a file's content, shared by all that hold it.
pub type Bytes = Arc<Vec<u8>>;

/// These are the modes of a new file. The umask narrows these two, and no others.
pub const PLAIN: u32 = 0o666;
pub const EXECUTABLE: u32 = 0o777;
pub const PRIVATE: u32 = 0o600;

/// A node is what is at a path. A link is not followed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Absent,
    Folder,
    File(File),
    Link(PathBuf),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    pub bytes: Bytes,
    /// These are the Unix permission bits. Elsewhere they are 0o600, or 0o400 for a read-only file.
    pub mode: u32,
}

/// Returns the mode as a [`File`] has it.
#[cfg(unix)]
pub fn mode(metadata: &Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o7777
}

#[cfg(not(unix))]
pub fn mode(metadata: &Metadata) -> u32 {
    if metadata.permissions().readonly() { 0o400 } else { 0o600 }
}

impl File {
    /// Tells whether no one but its owner may read it.
    pub fn is_private(&self) -> bool {
        self.mode & 0o077 == 0
    }

    pub fn is_public(&self) -> bool {
        self.mode & 0o044 == 0o044
    }

    pub fn is_executable(&self) -> bool {
        self.mode & 0o100 != 0
    }
}

/// A kind says what is at a path without reading it. A link is not followed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Absent,
    Folder,
    File,
    Link,
    /// It is a device, a pipe or a socket, or it cannot be looked at.
    Other,
}

pub trait View: Sync {
    /// Each path is read once, and gives the same answer afterwards.
    fn node(&self, path: &Path) -> Result<Node, Diagnostic>;
    /// Returns the target, if `path` is a link. It reads no content.
    fn link(&self, path: &Path) -> Option<PathBuf>;
    /// Tells whether anything is there. It follows links, and reads no content.
    fn exists(&self, path: &Path) -> bool;
    /// Returns the names in a folder, sorted. There are none if it is no folder.
    fn list(&self, folder: &Path) -> Vec<String>;

    /// Returns the name that a file or a folder really has, on a disk that takes other spellings for the same.
    fn spelling(&self, _: &Path) -> Option<std::ffi::OsString> {
        None
    }

    fn kind(&self, path: &Path) -> Kind {
        match self.node(path) {
            Ok(Node::Absent) => Kind::Absent,
            Ok(Node::Folder) => Kind::Folder,
            Ok(Node::File(_)) => Kind::File,
            Ok(Node::Link(_)) => Kind::Link,
            Err(_) => Kind::Other,
        }
    }

    /// Returns the length of a file, or 0 for anything else.
    fn size(&self, path: &Path) -> u64 {
        if let Ok(Node::File(file)) = self.node(path) { file.bytes.len() as u64 } else { 0 }
    }

    /// Returns what a folder holds, sorted. It is for walks through many folders, and remembers nothing.
    fn entries(&self, folder: &Path) -> io::Result<Vec<(PathBuf, Kind)>> {
        Ok(self.list(folder).iter().map(|name| (folder.join(name), self.kind(&folder.join(name)))).collect())
    }

    /// Follows links.
    fn is_file(&self, path: &Path) -> bool {
        self.followed_kind(path) == Kind::File
    }

    /// Follows links.
    fn is_folder(&self, path: &Path) -> bool {
        self.followed_kind(path) == Kind::Folder
    }

    fn followed_kind(&self, path: &Path) -> Kind {
        match self.kind(path) {
            Kind::Link => self.kind(&self.real_path(path)),
            kind => kind,
        }
    }

    /// Tells whether this stands for any machine, and not for one that was looked at.
    fn is_bare(&self) -> bool {
        false
    }

    /// Returns what tells a folder from any copy of it. It stays the same when the folder is renamed.
    fn folder_id(&self, _folder: &Path) -> Option<String> {
        None
    }

    /// Returns `path` with every link followed, whether or not it exists. It is unchanged if a link dangles or loops.
    fn real_path(&self, path: &Path) -> PathBuf {
        crate::fs::links::follow(path, self).unwrap_or_else(|_| path.to_owned())
    }

    /// Returns the text of a readable UTF-8 file, through any links.
    fn text(&self, path: &Path) -> Option<String> {
        match self.node(&self.real_path(path)) {
            Ok(Node::File(file)) => String::from_utf8(file.bytes.to_vec()).ok(),
            _ => None,
        }
    }
}

/// This is a machine with no files.
pub struct Empty;

impl View for Empty {
    fn is_bare(&self) -> bool {
        true
    }

    fn node(&self, _: &Path) -> Result<Node, Diagnostic> {
        Ok(Node::Absent)
    }

    fn link(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    fn exists(&self, _: &Path) -> bool {
        false
    }

    fn list(&self, _: &Path) -> Vec<String> {
        Vec::new()
    }
}
