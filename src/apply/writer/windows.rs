//! Makes files on Windows, where they inherit who may read them.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::os::windows::fs::{FileTypeExt, symlink_dir, symlink_file};
use std::path::Path;

#[derive(Default)]
pub struct Owners {}

pub fn create(path: &Path, _mode: u32, _replaces: Option<&Path>, _: &Owners) -> io::Result<File> {
    File::create_new(path)
}

/// The rename itself fails for a file that we may not write.
pub fn may_write(_: &Path) -> bool {
    true
}

pub fn remove(path: &Path) -> io::Result<()> {
    if fs::symlink_metadata(path)?.file_type().is_symlink_dir() { fs::remove_dir(path) } else { fs::remove_file(path) }
}

pub fn make_folder(path: &Path, _private: bool, _: &Owners) -> io::Result<()> {
    fs::create_dir(path)
}

pub fn make_link(path: &Path, target: &Path, _: &Owners) -> io::Result<()> {
    let is_file = path.parent().is_some_and(|folder| folder.join(target).is_file());
    if is_file { symlink_file(target, path) } else { symlink_dir(target, path) }?;
    // Some file systems report success and make nothing.
    fs::read_link(path).map(drop)
}

pub fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn open_lock_file(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(false).open(path)
}
