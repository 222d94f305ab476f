//! Starts a child process that can be ended with all that it started.

use std::io;
use std::process::{Child, Command};

pub fn spawn(command: &mut Command) -> io::Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command.spawn()
}

/// `id` is that of a child from [`spawn`].
#[cfg(unix)]
pub fn end(id: u32) {
    // SAFETY: it takes no pointers. The group is the one that `spawn` made for this child.
    unsafe { libc::killpg(id.cast_signed(), libc::SIGKILL) };
}

#[cfg(windows)]
pub fn end(id: u32) {
    let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &id.to_string()]).output();
}
