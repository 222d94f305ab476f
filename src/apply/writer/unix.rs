//! Makes files on systems where they have modes and owners.

use std::ffi::{CString, OsString};
use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown, lchown, symlink};
use std::path::Path;

use crate::fs::view::{EXECUTABLE, PLAIN, PRIVATE};
use crate::memo::Memo;

pub fn create(path: &Path, mut mode: u32, replaces: Option<&Path>, owners: &Owners) -> io::Result<File> {
    let is_default = replaces.is_none() && matches!(mode, PLAIN | EXECUTABLE);
    let file =
        OpenOptions::new().write(true).create_new(true).mode(if is_default { mode } else { PRIVATE }).open(path)?;
    match replaces.and_then(|old| fs::metadata(old).ok()) {
        Some(old) => {
            let new = file.metadata()?;
            // Only root may give a file away, and only a member of a group may give a file to that group.
            let keeps_group = (new.uid(), new.gid()) == (old.uid(), old.gid())
                || fchown(&file, Some(old.uid()), Some(old.gid())).is_ok()
                || fchown(&file, None, Some(old.gid())).is_ok();
            // Another group must not get to read what only the old one could.
            if !keeps_group && mode & 0o004 == 0 {
                mode &= !0o070;
            }
        }
        None => owners.hand_over(path)?,
    }
    if !is_default {
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    Ok(file)
}

/// A rename could replace another user's file, but only one that we may write is ours to change.
pub fn may_write(path: &Path) -> bool {
    let Ok(path) = CString::new(path.as_os_str().as_encoded_bytes()) else { return true };
    // SAFETY: the pointer is to a string that ends with NUL, and that outlives the call.
    unsafe {
        libc::access(path.as_ptr(), libc::W_OK) == 0 || io::Error::last_os_error().kind() != ErrorKind::PermissionDenied
    }
}

pub fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path)
}

pub fn make_folder(path: &Path, private: bool, owners: &Owners) -> io::Result<()> {
    DirBuilder::new().mode(if private { 0o700 } else { 0o777 }).create(path)?;
    owners.hand_over_folder(path)
}

pub fn make_link(path: &Path, target: &Path, owners: &Owners) -> io::Result<()> {
    symlink(target, path)?;
    owners.hand_over(path)
}

/// On macOS Rust asks for a full flush, which SMB and FUSE volumes refuse.
pub fn sync(file: &File) -> io::Result<()> {
    let is_refusal = |code| [libc::ENOTSUP, libc::EOPNOTSUPP, libc::EINVAL, libc::ENOTTY].contains(&code);
    match file.sync_data() {
        Err(error) if error.raw_os_error().is_some_and(is_refusal) => {
            // SAFETY: the descriptor is open for as long as the file is borrowed.
            if unsafe { libc::fsync(file.as_raw_fd()) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
        }
        outcome => outcome,
    }
}

/// A running program is no obstacle here, so the error stands.
pub fn set_running_aside(_: &Path, error: io::Error) -> io::Result<()> {
    Err(error)
}

pub fn sync_folder(path: &Path) -> io::Result<()> {
    match File::open(path)?.sync_all() {
        // Some network and virtual file systems have no such thing.
        Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        outcome => outcome,
    }
}

pub fn open_lock_file(path: &Path) -> io::Result<File> {
    let file = OpenOptions::new().append(true).create(true).mode(PRIVATE).open(path)?;
    Owners::default().hand_over(path).map(|()| file)
}

type UserAndGroup = (u32, u32);

/// What root makes in a user's folder, as under sudo, becomes that user's.
pub struct Owners {
    /// This remembers the owner of each folder that was asked about. It is `None` for anyone but root.
    of_folders: Option<Memo<OsString, Result<UserAndGroup, ErrorKind>>>,
}

impl Default for Owners {
    fn default() -> Owners {
        // SAFETY: it takes no arguments and cannot fail.
        Owners { of_folders: (unsafe { libc::geteuid() } == 0).then(Memo::default) }
    }
}

impl Owners {
    fn hand_over(&self, path: &Path) -> io::Result<()> {
        match self.of_parent(path)? {
            None | Some((0, _)) => Ok(()),
            Some((user, group)) => lchown(path, Some(user), Some(group)),
        }
    }

    /// Also remembers the new folder's owner, which saves a `stat` when the first file is made in it.
    fn hand_over_folder(&self, path: &Path) -> io::Result<()> {
        self.hand_over(path)?;
        if let Some((owners, owner)) = self.of_folders.as_ref().zip(self.of_parent(path)?) {
            _ = owners.get(path.as_os_str(), || Ok(owner));
        }
        Ok(())
    }

    fn of_parent(&self, path: &Path) -> io::Result<Option<UserAndGroup>> {
        let Some((owners, folder)) = self.of_folders.as_ref().zip(path.parent()) else { return Ok(None) };
        let look = || fs::metadata(folder).map(|folder| (folder.uid(), folder.gid())).map_err(|error| error.kind());
        Ok(Some(owners.get(folder.as_os_str(), look)?))
    }
}
