//! Collects what a handler and its children print.
//!
//! They get a file in place of the host's pipes, since a host waits until its pipes close, and a child may outlive the
//! reply. The file has no name, so it goes with the last of them.

use std::fs::File;
use std::io::{self, Write};

/// A handler that prints in a loop until its time is up must not keep the reply waiting.
const MAX_BYTES: u64 = 16 << 20;

pub struct Output(pub File);

impl Output {
    pub fn new() -> io::Result<Output> {
        tempfile::tempfile().map(Output)
    }

    /// Copies what has been printed so far. A host that has stopped listening needs none of it.
    pub fn copy_to(&self, mut stderr: impl Write) {
        let size = self.0.metadata().map_or(0, |metadata| metadata.len().min(MAX_BYTES));
        let mut printed = vec![0; size as usize];
        // Those who still print share the file's position, so this reads without it.
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(&self.0, &mut printed, 0);
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(&self.0, &mut printed, 0);
        _ = count.and_then(|count| stderr.write_all(&printed[..count]));
    }
}
