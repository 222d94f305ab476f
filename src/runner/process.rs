//! The runner's process: it gives exactly one reply and exits with 0, whatever the author's code does.
//!
//! The deadline is kept by a thread of its own, since a handler may block JavaScript's.

use std::io::Write;
use std::path::Path;
use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use agent_connector_launcher::input;
use agent_connector_launcher::manifest::Manifest;

use super::hook::HookEnv;
use crate::hook_event::HookEvent;

/// This is the process that a host has really started.
pub struct ThisProcess;

impl HookEnv for ThisProcess {
    fn variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok().filter(|value| !value.is_empty())
    }

    fn has_entry(&self, folder: &Path, host: &str, event: HookEvent) -> bool {
        let manifest =
            std::fs::read_to_string(Manifest::path(folder, host)).ok().and_then(|text| Manifest::parse(&text));
        manifest.is_some_and(|manifest| manifest.hooks.contains_key(event.as_str()))
    }
}

struct Pending {
    /// The stream that the host reads.
    stdout: Box<dyn Write + Send>,
    reply: String,
    due: Instant,
    /// A handler was given up on, so what it started has to end as well.
    abandoned: bool,
}

static PENDING: LazyLock<Mutex<Pending>> = LazyLock::new(|| {
    thread::spawn(watch);
    let due = Instant::now() + Duration::from_secs(60);
    Mutex::new(Pending { stdout: os::take_stdout(), reply: String::new(), due, abandoned: false })
});
static CHANGED: Condvar = Condvar::new();

/// Sets the reply, and how soon it is given unless this is called again.
pub fn set_fallback_reply(reply: String, within: Duration) {
    let mut pending = lock();
    (pending.reply, pending.due) = (reply, Instant::now() + within);
    CHANGED.notify_one();
}

pub fn abandon_children() {
    lock().abandoned = true;
}

pub fn read_payload() -> String {
    let payload = input::read(std::io::stdin());
    // Only now: a process in a group of its own cannot read a terminal.
    os::lead_group();
    payload
}

/// Gives the reply.
pub fn end() -> ! {
    deliver(lock())
}

fn lock() -> MutexGuard<'static, Pending> {
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn watch() {
    let mut pending = lock();
    while let Some(left) = pending.due.checked_duration_since(Instant::now()) {
        pending = CHANGED.wait_timeout(pending, left).unwrap_or_else(PoisonError::into_inner).0;
    }
    pending.abandoned = true;
    deliver(pending)
}

fn deliver(mut pending: MutexGuard<Pending>) -> ! {
    let Pending { stdout, reply, abandoned, .. } = &mut *pending;
    // A host that has stopped listening needs no reply.
    let _ = stdout.write_all(reply.as_bytes()).and_then(|()| stdout.flush());
    os::exit(*abandoned)
}

#[cfg(unix)]
mod os {
    use std::io::Write;

    use std::os::fd::AsFd;

    /// From now on, whatever this process or its children print goes to stderr.
    pub fn take_stdout() -> Box<dyn Write + Send> {
        let Ok(own) = std::io::stdout().as_fd().try_clone_to_owned() else { return Box::new(std::io::stdout()) };
        // SAFETY: it takes no pointers, and both descriptors stay open.
        unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) };
        Box::new(std::fs::File::from(own))
    }

    pub fn lead_group() {
        // SAFETY: it takes no pointers.
        unsafe { libc::setpgid(0, 0) };
    }

    /// A child that lived on would hold stderr open, and the host would wait for it and drop the reply.
    pub fn exit(with_children: bool) -> ! {
        // SAFETY: they take no pointers. `_exit` runs no destructor that JavaScript's thread could be using.
        unsafe {
            if with_children && libc::getpgrp() == libc::getpid() {
                libc::signal(libc::SIGTERM, libc::SIG_IGN);
                libc::killpg(libc::getpid(), libc::SIGTERM);
            }
            libc::_exit(0)
        }
    }
}

/// Node's descriptors belong to its own C runtime, so the runner redirects `process.stdout` instead. Node ends its
/// children itself.
#[cfg(windows)]
mod os {
    pub fn take_stdout() -> Box<dyn std::io::Write + Send> {
        Box::new(std::io::stdout())
    }

    pub fn lead_group() {}

    pub fn exit(_with_children: bool) -> ! {
        std::process::exit(0)
    }
}
