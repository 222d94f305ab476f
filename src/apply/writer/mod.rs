//! This lists every way in which we change a disk. Tests put a [`Writer`] in between that fails or stops at will.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;

use std::fs;
use std::io::{self, Write};
use std::path::Path;

pub use self::os::{may_write, open_lock_file};
use crate::fs::busy::while_busy;
use crate::fs::view::PRIVATE;

#[derive(Clone, Copy, Debug)]
pub enum Op<'a> {
    /// Makes a new file. `replaces` names the file whose owner it takes; without one, the umask narrows a default mode.
    Create {
        path: &'a Path,
        bytes: &'a [u8],
        mode: u32,
        replaces: Option<&'a Path>,
        sync: bool,
    },
    Rename {
        from: &'a Path,
        to: &'a Path,
    },
    /// Removes a file or a link.
    Remove(&'a Path),
    MakeFolder {
        path: &'a Path,
        private: bool,
    },
    RemoveFolder(&'a Path),
    MakeLink {
        path: &'a Path,
        target: &'a Path,
    },
    /// Makes the renames in a folder last.
    SyncFolder(&'a Path),
}

pub trait Writer: Send + Sync {
    fn perform(&self, op: Op) -> io::Result<()>;
}

#[derive(Default)]
pub struct RealWriter(os::Owners);

impl Writer for RealWriter {
    fn perform(&self, op: Op) -> io::Result<()> {
        match op {
            Op::Create { path, bytes, mode, replaces, sync } => {
                let mut file = os::create(path, mode, replaces, &self.0)?;
                file.write_all(bytes)?;
                if sync { os::sync(&file) } else { Ok(()) }
            }
            Op::Rename { from, to } => while_busy(|| {
                fs::rename(from, to)
                    .or_else(|error| os::set_running_aside(to, error).and_then(|()| fs::rename(from, to)))
            }),
            Op::Remove(path) => while_busy(|| os::remove(path).or_else(|error| os::set_running_aside(path, error))),
            Op::MakeFolder { path, private } => os::make_folder(path, private, &self.0),
            Op::RemoveFolder(path) => fs::remove_dir(path),
            Op::MakeLink { path, target } => os::make_link(path, target, &self.0),
            Op::SyncFolder(path) => os::sync_folder(path),
        }
    }
}

/// Writes or removes a private file outside any transaction. It is for a record that may be lost or cut short.
pub fn replace_unsynced(writer: &dyn Writer, path: &Path, bytes: Option<&[u8]>) -> io::Result<()> {
    if path.exists() {
        writer.perform(Op::Remove(path))?;
    }
    let (Some(bytes), Some(folder)) = (bytes, path.parent()) else { return Ok(()) };
    if !folder.exists() {
        writer.perform(Op::MakeFolder { path: folder, private: true })?;
    }
    writer.perform(Op::Create { path, bytes, mode: PRIVATE, replaces: None, sync: false })
}

/// Removes a file, or a folder with all that it holds. It follows no link.
pub fn remove_tree(writer: &dyn Writer, path: &Path) -> io::Result<()> {
    if !fs::symlink_metadata(path)?.is_dir() {
        return writer.perform(Op::Remove(path));
    }
    fs::read_dir(path)?.try_for_each(|entry| remove_tree(writer, &entry?.path()))?;
    writer.perform(Op::RemoveFolder(path))
}
