//! Runs the JavaScript runner from outside, where neither a crash of Node nor a blocked thread can reach.
//!
//! js/runner/launcher.ts is the other side.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use serde::Deserialize;

use crate::process_tree;

/// A line of the runner's output that starts with this byte holds a checkpoint.
const MARK: u8 = 0x1e;
/// A process that a handler left running may hold the pipes, so they get only this long to close after Node has ended.
const DRAIN_TIME: Duration = Duration::from_millis(200);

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
pub fn run(node: impl Fn() -> Command, payload: &[u8], due: Instant) -> Option<Vec<u8>> {
    let mut checkpoint = run_once(node(), payload.to_vec(), due)?;
    while let Some(progress) = checkpoint.progress.take().filter(|_| Instant::now() < due) {
        let mut again = node();
        again.env("AGENT_CONNECTOR_RESUME", "1");
        let input = [progress.as_bytes(), b"\n", payload].concat();
        checkpoint = run_once(again, input, due).unwrap_or(checkpoint);
    }
    checkpoint.failures.iter().for_each(|failure| _ = writeln!(io::stderr(), "agent-connector: {failure}"));
    Some(checkpoint.reply.into_bytes())
}

fn run_once(mut node: Command, input: Vec<u8>, deadline: Instant) -> Option<Checkpoint> {
    node.env("AGENT_CONNECTOR_LAUNCHER", "1").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let Ok(child) = process_tree::spawn(&mut node) else { return Some(Checkpoint::default()) };
    let (id, events) = (child.id(), events_of(child, input)?);

    let (mut checkpoint, mut plain, mut open_pipes) = (None::<Checkpoint>, Vec::new(), 2);
    let (mut due, mut has_succeeded) = (deadline, None);
    while has_succeeded.is_none() || open_pipes > 0 {
        match events.recv_timeout(due.saturating_duration_since(Instant::now())) {
            Ok(Event::Checkpoint(next)) => {
                if has_succeeded.is_none() {
                    let limit = next.timeout.as_ref().map(|it| Instant::now() + Duration::from_millis(it.after_ms));
                    due = limit.map_or(deadline, |limit| limit.min(deadline));
                }
                checkpoint = Some(next);
            }
            Ok(Event::Line(line)) => plain.push(line),
            Ok(Event::PipeClosed) => open_pipes -= 1,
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
    match (checkpoint, has_succeeded) {
        (Some(Checkpoint { timeout: Some(timeout), .. }), None) => Some(*timeout.checkpoint),
        // The runner of the first release prints the bare reply.
        (None, Some(true)) => {
            Some(Checkpoint { reply: String::from_utf8_lossy(&plain.join(&b'\n')).into_owned(), ..Default::default() })
        }
        (checkpoint, _) => checkpoint,
    }
}

/// Gives Node its input, passes its stderr on, and returns what else it does.
fn events_of(mut child: Child, input: Vec<u8>) -> Option<mpsc::Receiver<Event>> {
    let (mut stdin, stdout, mut stderr) = (child.stdin.take()?, child.stdout.take()?, child.stderr.take()?);
    let (sender, events) = mpsc::channel();
    let (of_stdout, of_stderr) = (sender.clone(), sender.clone());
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
        let lines = BufReader::new(stdout).split(b'\n').map_while(Result::ok);
        lines.map(event).chain([Event::PipeClosed]).try_for_each(|event| of_stdout.send(event))
    });
    thread::spawn(move || {
        _ = io::copy(&mut stderr, &mut io::stderr());
        of_stderr.send(Event::PipeClosed)
    });
    Some(events)
}
