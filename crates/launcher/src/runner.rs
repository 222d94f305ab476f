//! Runs the JavaScript runner from outside, where a crash of Node cannot reach. js/runner/guard.ts is the other side.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Command, Stdio};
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
#[derive(Deserialize)]
struct Checkpoint {
    reply: String,
    /// With this as its first line of input, a new runner goes on with the handlers that are left.
    progress: Option<String>,
}

enum Event {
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
    Some(checkpoint.reply.into_bytes())
}

fn run_once(mut node: Command, input: Vec<u8>, mut due: Instant) -> Option<Checkpoint> {
    node.env("AGENT_CONNECTOR_LAUNCHER", "1").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let Ok(mut child) = process_tree::spawn(&mut node) else {
        return Some(Checkpoint { reply: String::new(), progress: None });
    };
    let (id, mut stdin, stdout, mut stderr) =
        (child.id(), child.stdin.take()?, child.stdout.take()?, child.stderr.take()?);
    let (sender, events) = mpsc::channel();
    let (of_stdout, of_stderr) = (sender.clone(), sender.clone());
    thread::spawn(move || {
        // The runner may answer without reading all of it.
        _ = stdin.write_all(&input);
        drop(stdin);
        sender.send(Event::Exited { is_success: child.wait().is_ok_and(|status| status.success()) })
    });
    thread::spawn(move || {
        let lines = BufReader::new(stdout).split(b'\n').map_while(Result::ok);
        lines.map(Event::Line).chain([Event::PipeClosed]).try_for_each(|event| of_stdout.send(event))
    });
    thread::spawn(move || {
        _ = io::copy(&mut stderr, &mut io::stderr());
        of_stderr.send(Event::PipeClosed)
    });

    let (mut checkpoint, mut plain, mut succeeded, mut open_pipes) = (None, Vec::new(), false, 2);
    let mut has_exited = false;
    while !has_exited || open_pipes > 0 {
        match events.recv_timeout(due.saturating_duration_since(Instant::now())) {
            Ok(Event::Line(line)) => match line.split_first() {
                Some((&MARK, json)) => checkpoint = serde_json::from_slice(json).ok().or(checkpoint),
                _ => plain.push(line),
            },
            Ok(Event::PipeClosed) => open_pipes -= 1,
            Ok(Event::Exited { is_success }) => {
                (has_exited, succeeded, due) = (true, is_success, Instant::now() + DRAIN_TIME)
            }
            Err(_) => break,
        }
    }
    if !succeeded {
        process_tree::end(id);
    }
    // The runner of the first release prints the bare reply.
    let bare = || Checkpoint { reply: String::from_utf8_lossy(&plain.join(&b'\n')).into_owned(), progress: None };
    checkpoint.or_else(|| succeeded.then(bare))
}
