//! The lock admits one writer at a time, across processes and threads. The system drops the lock with its holder, so it
//! cannot go stale.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use super::writer::{Op, RealWriter, Writer, open_lock_file};

pub struct Lock {
    _state: File,
    _project: Option<File>,
}

impl Lock {
    /// Makes the state folder if need be, and waits for our turn.
    pub fn acquire(state: &Path, project: Option<&Path>) -> io::Result<Lock> {
        let missing: Vec<&Path> = state.ancestors().take_while(|folder| !folder.exists()).collect();
        for path in missing.into_iter().rev() {
            match RealWriter::default().perform(Op::MakeFolder { path, private: true }) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
        }
        let lock_file = open_lock_file(&state.join("lock"))?;
        lock_file.lock()?;
        // Two users, or two containers, may share a project. Where a folder can be locked, that keeps them apart too.
        let project = project.and_then(|project| File::open(project).ok()).filter(|folder| folder.lock().is_ok());
        Ok(Lock { _state: lock_file, _project: project })
    }
}
