//! Starts one stdio server, asks for its tools, and ends it with everything that it started.
//!
//! Nothing that the server prints is kept, since it may repeat a secret in any encoding.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use agent_connector_launcher::process_tree;
use serde_json::{Value, json};

use super::launch::Launch;
use crate::fs::disk::Disk;
use crate::fs::view::View;

const PROTOCOL_VERSION: &str = "2025-06-18";
/// From this version on there is no `initialize`, and each request says what it would have.
const STATELESS_VERSION: &str = "2026-07-28";
const MAX_LINE_BYTES: u64 = 16 << 20;
/// A server has this long to tidy up once its input is closed.
const GRACE: Duration = Duration::from_millis(500);

pub enum ProbeFailure {
    NoFolder,
    NotFound,
    CannotStart(io::ErrorKind),
    /// The server ended. Here and below, the text names the request that it left unanswered.
    Ended(&'static str, Option<i32>),
    Silent(&'static str),
    /// It gave an error, or a result of the wrong shape.
    Refused(&'static str),
}

/// Returns the number of the server's tools.
pub fn count_tools(launch: &Launch, limit: Duration) -> Result<usize, ProbeFailure> {
    let mut child = start(launch)?;
    let (input, output) = (child.stdin.take().expect("piped"), child.stdout.take().expect("piped"));
    let mut connection = Connection { input, replies: replies(output), deadline: Instant::now() + limit, sent: 0 };
    let outcome = connection.handshake();

    let Connection { input, replies, .. } = connection;
    drop(input);
    let end_of_grace = Instant::now() + GRACE;
    while next(&replies, end_of_grace).is_ok() {}
    // The tree is ended before the child is reaped, so that its id cannot have passed to another process.
    process_tree::end(child.id());
    let _ = child.kill();
    let status = child.wait().ok().and_then(|status| status.code());
    outcome.map_err(|failure| match failure {
        ProbeFailure::Ended(request, _) => ProbeFailure::Ended(request, status),
        other => other,
    })
}

fn start(launch: &Launch) -> Result<Child, ProbeFailure> {
    if !Disk::default().is_folder(&launch.cwd) {
        return Err(ProbeFailure::NoFolder);
    }
    // Windows spells it `Path`.
    let search_path = launch.vars.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|(_, value)| value);
    let program = which::which_in(&launch.program, search_path, &launch.cwd).map_err(|_| ProbeFailure::NotFound)?;
    let mut command = Command::new(program);
    command.args(&launch.args).env_clear().envs(&launch.vars).current_dir(&launch.cwd);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    process_tree::spawn(&mut command).map_err(|error| ProbeFailure::CannotStart(error.kind()))
}

/// Returns the lines that are JSON, until the output closes. Hosts pass over other lines too.
fn replies(output: ChildStdout) -> Receiver<Value> {
    let (sender, receiver) = mpsc::sync_channel(1);
    thread::spawn(move || {
        let (mut output, mut line) = (BufReader::new(output), Vec::new());
        while output.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|length| length > 0) {
            if serde_json::from_slice(&line).is_ok_and(|message| sender.send(message).is_err()) {
                break;
            }
            line.clear();
        }
    });
    receiver
}

/// Times out at the deadline even while messages keep coming.
fn next(replies: &Receiver<Value>, deadline: Instant) -> Result<Value, RecvTimeoutError> {
    replies.recv_timeout(deadline.checked_duration_since(Instant::now()).ok_or(RecvTimeoutError::Timeout)?)
}

struct Connection {
    input: ChildStdin,
    replies: Receiver<Value>,
    deadline: Instant,
    sent: u32,
}

impl Connection {
    /// The old way comes first, since an old server may end or stay silent on a request that it does not know.
    fn handshake(&mut self) -> Result<usize, ProbeFailure> {
        let client = json!({ "name": "agent-connector", "version": env!("CARGO_PKG_VERSION") });
        let hello = json!({ "protocolVersion": PROTOCOL_VERSION, "capabilities": {}, "clientInfo": client });
        let (mut server, mut params) = (self.ask("initialize", hello)?, json!({}));
        if server.is_null() {
            params["_meta"] = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS_VERSION,
                "io.modelcontextprotocol/clientInfo": client,
                "io.modelcontextprotocol/clientCapabilities": {},
            });
            server = self.ask("server/discover", params.clone()).unwrap_or_default();
        } else {
            self.send(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        }
        let capabilities = server["capabilities"].as_object().ok_or(ProbeFailure::Refused("initialize"))?;
        // A server of prompts or resources need not know the request.
        if !capabilities.contains_key("tools") {
            return Ok(0);
        }
        let mut count = 0;
        loop {
            let mut page = self.ask("tools/list", params.clone())?;
            count += page["tools"].as_array().ok_or(ProbeFailure::Refused("tools/list"))?.len();
            match page["nextCursor"].take() {
                cursor if cursor.as_str().is_some_and(|it| !it.is_empty()) && params.get("cursor") != Some(&cursor) => {
                    params["cursor"] = cursor
                }
                _ => return Ok(count),
            }
        }
    }

    /// Returns the result, which is null if the server answers with an error.
    fn ask(&mut self, method: &'static str, params: Value) -> Result<Value, ProbeFailure> {
        self.sent += 1;
        self.send(&json!({ "jsonrpc": "2.0", "id": self.sent, "method": method, "params": params }));
        loop {
            match next(&self.replies, self.deadline) {
                Ok(mut reply) if reply["id"] == self.sent && reply["method"].is_null() => {
                    return Ok(reply["result"].take());
                }
                Ok(_) => {}
                Err(RecvTimeoutError::Timeout) => return Err(ProbeFailure::Silent(method)),
                Err(RecvTimeoutError::Disconnected) => return Err(ProbeFailure::Ended(method, None)),
            }
        }
    }

    fn send(&mut self, message: &Value) {
        // A server that has stopped reading shows when its answer does not come.
        let _ = self.input.write_all(format!("{message}\n").as_bytes());
    }
}
