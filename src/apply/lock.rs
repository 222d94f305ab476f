//! The lock admits one writer at a time, across processes and threads. The system drops the lock with its holder, so it
//! cannot go stale.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use super::writer::{Op, RealWriter, Writer, open_lock_file};

/// A shorter wait is not worth a word.
const QUIET_TIME: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(25);

pub struct Lock {
    _state: File,
    _project: Option<File>,
}

impl Lock {
    /// Makes the state folder if need be, and waits for our turn. After `patience` it fails with `WouldBlock`.
    pub fn acquire(state: &Path, project: Option<&Path>, patience: Duration) -> io::Result<Lock> {
        let missing: Vec<&Path> = state.ancestors().take_while(|folder| !folder.exists()).collect();
        for path in missing.into_iter().rev() {
            match RealWriter::default().perform(Op::MakeFolder { path, private: true }) {
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
                _ => {}
            }
        }
        let (lock_path, started, mut has_said) = (state.join("lock"), Instant::now(), false);
        loop {
            let held = match Lock::try_acquire(&lock_path, project)? {
                Ok(lock) => return Ok(lock),
                Err(held) => held,
            };
            let (waited, cause) = (started.elapsed(), format!("another process holds the lock on {}", held.display()));
            if waited >= patience {
                return Err(io::Error::new(ErrorKind::WouldBlock, cause));
            }
            if waited >= QUIET_TIME && !std::mem::replace(&mut has_said, true) {
                _ = writeln!(
                    io::stderr(),
                    "agent-connector: waiting for up to {} seconds, since {cause}.",
                    patience.as_secs()
                );
            }
            std::thread::sleep((waited / 4).clamp(Duration::from_millis(1), LONGEST_PAUSE));
        }
    }

    /// Takes both locks or neither, so that a wait for one project holds up no other. Returns the path that is held.
    fn try_acquire<'a>(lock_path: &'a Path, project: Option<&'a Path>) -> io::Result<Result<Lock, &'a Path>> {
        let state = open_lock_file(lock_path)?;
        match state.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(Err(lock_path)),
            outcome => outcome?,
        }
        // Two users, or two containers, may share a project. Where a folder can be locked, that keeps them apart too.
        let folder = project.and_then(|project| File::open(project).ok());
        match (folder.as_ref().map(File::try_lock), project) {
            (Some(Err(TryLockError::WouldBlock)), Some(project)) => Ok(Err(project)),
            _ => Ok(Ok(Lock { _state: state, _project: folder })),
        }
    }
}
