//! Runs the JavaScript runner from outside, where neither a crash of Node nor a blocked thread can reach.
//!
//! js/runner/launcher.ts is the other side.

use std::io::{self, BufRead, BufReader, PipeReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use serde::Deserialize;

use crate::output::Output;
use crate::process_tree;

/// It tells the runner the descriptor on which to answer.
const PIPE_VARIABLE: &str = "AGENT_CONNECTOR_LAUNCHER";
/// A line of the runner's answer that starts with this byte holds a checkpoint.
const MARK: u8 = 0x1e;
/// A process that a handler left running may hold the pipe, so that gets only this long to close after Node has ended.
const DRAIN_TIME: Duration = Duration::from_millis(200);

/// This says where the runner answers.
#[derive(Clone, Copy)]
pub enum Pipe {
    /// The runner then has to keep handlers and their children away from stdout, which takes it time.
    Stdout,
    /// On Windows, where Node inherits no further descriptor, this is stdout too.
    Own,
}

/// A checkpoint says what to do should Node end now.
#[derive(Default, Deserialize)]
struct Checkpoint {
    reply: String,
    /// These say why handlers failed.
    failures: Vec<String>,
    /// With this as its first line of input, a new runner goes on with the handlers that are left.
    progress: Option<String>,
    timeout: Option<Timeout>,
}

/// This other checkpoint holds once Node has been silent for so long.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Timeout {
    after_ms: u64,
    checkpoint: Box<Checkpoint>,
}

enum Event {
    Checkpoint(Checkpoint),
    Line(Vec<u8>),
    PipeClosed,
    Exited { is_success: bool },
}

/// Returns the reply, or `None` if Node failed or had to be stopped before it had any.
pub fn run(node: impl Fn() -> Command, pipe: Pipe, payload: &[u8], due: Instant) -> Option<Vec<u8>> {
    let mut checkpoint = run_once(node(), pipe, payload.to_vec(), due)?;
    while let Some(progress) = checkpoint.progress.take().filter(|_| Instant::now() < due) {
        let mut again = node();
        again.env("AGENT_CONNECTOR_RESUME", "1");
        let input = [progress.as_bytes(), b"\n", payload].concat();
        checkpoint = run_once(again, pipe, input, due).unwrap_or(checkpoint);
    }
    checkpoint.failures.iter().for_each(|failure| _ = writeln!(io::stderr(), "agent-connector: {failure}"));
    Some(checkpoint.reply.into_bytes())
}

fn run_once(node: Command, pipe: Pipe, input: Vec<u8>, deadline: Instant) -> Option<Checkpoint> {
    // With no folder for temporary files, a hook still has to answer.
    let output = Output::new().ok();
    let Ok((child, answers)) = start(node, pipe, output.as_ref()) else { return Some(Checkpoint::default()) };
    let (id, events) = (child.id(), events_of(child, answers, input)?);

    let (mut checkpoint, mut plain, mut is_pipe_open) = (None::<Checkpoint>, Vec::new(), true);
    let (mut due, mut has_succeeded) = (deadline, None);
    while has_succeeded.is_none() || is_pipe_open {
        match events.recv_timeout(due.saturating_duration_since(Instant::now())) {
            Ok(Event::Checkpoint(next)) => {
                if has_succeeded.is_none() {
                    let limit = next.timeout.as_ref().map(|it| Instant::now() + Duration::from_millis(it.after_ms));
                    due = limit.map_or(deadline, |limit| limit.min(deadline));
                }
                checkpoint = Some(next);
            }
            Ok(Event::Line(line)) => plain.push(line),
            Ok(Event::PipeClosed) => is_pipe_open = false,
            Ok(Event::Exited { is_success }) => (has_succeeded, due) = (Some(is_success), Instant::now() + DRAIN_TIME),
            Err(_) => break,
        }
    }
    if has_succeeded != Some(true) {
        process_tree::end(id);
    }
    if has_succeeded.is_none() {
        // Node has to be gone before the next handler starts, or the host goes on.
        while events.recv_timeout(DRAIN_TIME).is_ok_and(|event| !matches!(event, Event::Exited { .. })) {}
    }
    if let Some(output) = output {
        output.copy_to(io::stderr());
    }
    match (checkpoint, has_succeeded) {
        (Some(Checkpoint { timeout: Some(timeout), .. }), None) => Some(*timeout.checkpoint),
        // The runner of the first release prints the bare reply.
        (None, Some(true)) => {
            Some(Checkpoint { reply: String::from_utf8_lossy(&plain.join(&b'\n')).into_owned(), ..Default::default() })
        }
        (checkpoint, _) => checkpoint,
    }
}

/// Returns Node, and the pipe on which it answers. All else that it prints goes to `output`.
fn start(mut node: Command, pipe: Pipe, output: Option<&Output>) -> io::Result<(Child, PipeReader)> {
    let printed = || output.and_then(|output| output.0.try_clone().ok()).map_or_else(Stdio::null, Stdio::from);
    let (reader, writer) = io::pipe()?;
    node.stdin(Stdio::piped()).stderr(printed());
    match pipe {
        #[cfg(unix)]
        Pipe::Own => {
            let descriptor = std::os::fd::AsRawFd::as_raw_fd(&writer);
            // SAFETY: it takes no pointers. It lets Node inherit the pipe, and Node keeps that from its own children.
            unsafe { libc::fcntl(descriptor, libc::F_SETFD, 0) };
            node.env(PIPE_VARIABLE, descriptor.to_string()).stdout(printed())
        }
        _ => node.env(PIPE_VARIABLE, "1").stdout(writer),
    };
    Ok((process_tree::spawn(&mut node)?, reader))
}

/// Gives Node its input, and returns what it does.
fn events_of(mut child: Child, answers: PipeReader, input: Vec<u8>) -> Option<mpsc::Receiver<Event>> {
    let mut stdin = child.stdin.take()?;
    let (sender, events) = mpsc::channel();
    let of_pipe = sender.clone();
    thread::spawn(move || {
        // The runner may answer without reading all of it.
        _ = stdin.write_all(&input);
        drop(stdin);
        sender.send(Event::Exited { is_success: child.wait().is_ok_and(|status| status.success()) })
    });
    thread::spawn(move || {
        let event = |line: Vec<u8>| {
            let checkpoint = line.strip_prefix(&[MARK]).and_then(|json| serde_json::from_slice(json).ok());
            checkpoint.map_or(Event::Line(line), Event::Checkpoint)
        };
        let lines = BufReader::new(answers).split(b'\n').map_while(Result::ok);
        lines.map(event).chain([Event::PipeClosed]).try_for_each(|event| of_pipe.send(event))
    });
    Some(events)
}
