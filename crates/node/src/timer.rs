//! Ends a project's hook whose handler blocks. The runner can do that with a Worker too, which takes far longer to start.
//!
//! When the time is up, a second Node gets the latest checkpoint and the payload as its input, and gives the host its
//! reply. This process then ends with that one's status. js/runner/addon.ts is the other side.

use std::env;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::process::{Command, Stdio};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use agent_connector_launcher::input;
use agent_connector_launcher::output::Output;
use napi_derive::napi;

static TIMER: Mutex<Option<Timer>> = Mutex::new(None);
static CHANGED: Condvar = Condvar::new();

struct Timer {
    due: Option<Instant>,
    checkpoint: String,
    payload: String,
    /// It has the folder and the environment from before any handler could change them.
    second_node: Command,
    host_stdout: File,
    host_stderr: File,
    output: Output,
}

/// Returns the host's payload, or nothing if that takes longer.
#[napi(namespace = "timer")]
pub fn read_input(within_ms: u32) -> String {
    let payload = input::read_stdin(Duration::from_millis(within_ms.into()));
    String::from_utf8_lossy(&payload.unwrap_or_default()).into_owned()
}

/// From now on, what this process or a child of it prints is kept for stderr. If this fails, it has changed nothing.
#[napi(namespace = "timer")]
pub fn start(node: String, args: Vec<String>, payload: String) -> napi::Result<()> {
    let mut second_node = Command::new(node);
    second_node.args(args).env_clear().envs(env::vars_os()).current_dir(env::current_dir()?);
    let (host_stdout, host_stderr, output) = (copy_of(io::stdout())?, copy_of(io::stderr())?, Output::new()?);
    thread::Builder::new().spawn(watch)?;
    redirect(libc::STDOUT_FILENO, &output.0);
    redirect(libc::STDERR_FILENO, &output.0);
    let checkpoint = String::new();
    *lock() = Some(Timer { due: None, checkpoint, payload, second_node, host_stdout, host_stderr, output });
    Ok(())
}

/// The checkpoint is one line, which only the runner reads. With no time left, this does not return.
#[napi(namespace = "timer")]
pub fn set(after_ms: u32, checkpoint: String) {
    if let Some(timer) = lock().as_mut() {
        (timer.due, timer.checkpoint) = (Some(Instant::now() + Duration::from_millis(after_ms.into())), checkpoint);
        timer.end_if_due();
        CHANGED.notify_one();
    }
}

/// Gives the host's streams back, for the reply.
#[napi(namespace = "timer")]
pub fn stop() {
    if let Some(timer) = lock().take() {
        timer.output.copy_to(&timer.host_stderr);
        redirect(libc::STDOUT_FILENO, &timer.host_stdout);
        redirect(libc::STDERR_FILENO, &timer.host_stderr);
    }
}

/// Ends the process if Node has not done so by then. Node's own exit waits for a file or DNS request that is stuck.
#[napi(namespace = "timer")]
pub fn exit_after(ms: u32, status: i32) {
    _ = thread::Builder::new().spawn(move || {
        thread::sleep(Duration::from_millis(ms.into()));
        exit(status)
    });
}

fn watch() {
    let mut slot = lock();
    loop {
        let left = slot.as_mut().and_then(Timer::end_if_due).unwrap_or(Duration::MAX);
        slot = CHANGED.wait_timeout(slot, left).unwrap_or_else(PoisonError::into_inner).0;
    }
}

impl Timer {
    /// Returns the time that is left otherwise. The caller holds the lock, so the other thread cannot reply meanwhile.
    fn end_if_due(&mut self) -> Option<Duration> {
        let left = self.due?.saturating_duration_since(Instant::now());
        if !left.is_zero() {
            return Some(left);
        }
        self.output.copy_to(&self.host_stderr);
        let status = self.run_second_node().unwrap_or_else(|error| {
            _ = writeln!(&self.host_stderr, "agent-connector: A handler did not finish, and Node failed: {error}");
            0
        });
        exit(status)
    }

    fn run_second_node(&mut self) -> io::Result<i32> {
        let (stdout, stderr) = (self.host_stdout.try_clone()?, self.host_stderr.try_clone()?);
        let mut child = self.second_node.stdin(Stdio::piped()).stdout(stdout).stderr(stderr).spawn()?;
        if let Some(mut stdin) = child.stdin.take() {
            write!(stdin, "{}\n{}", self.checkpoint, self.payload)?;
        }
        Ok(child.wait()?.code().unwrap_or_default())
    }
}

fn exit(status: i32) -> ! {
    // SAFETY: it takes no pointers, and runs no destructor that the other thread could be using.
    unsafe { libc::_exit(status) }
}

fn lock() -> MutexGuard<'static, Option<Timer>> {
    TIMER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn copy_of(stream: impl AsFd) -> io::Result<File> {
    stream.as_fd().try_clone_to_owned().map(File::from)
}

fn redirect(stream: RawFd, to: &File) {
    // SAFETY: it takes no pointers, and both descriptors stay open.
    unsafe { libc::dup2(to.as_raw_fd(), stream) };
}
