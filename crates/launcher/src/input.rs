//! Reads the payload that a host writes to a command.

use std::io::{self, ErrorKind, Read};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use serde_json::Value;

const MAX_BYTES: u64 = 256 << 20;

/// Returns the payload, unless the host takes longer than `limit` to write it.
pub fn read_stdin(limit: Duration) -> Option<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(read(io::stdin())));
    receiver.recv_timeout(limit).ok()
}

/// Reads to the end of one JSON value, so it does not wait for a host that never closes the stream.
///
/// It only follows the brackets. A model writes much of the text, and what a parser refuses must still reach the runner.
fn read(stream: impl Read) -> Vec<u8> {
    let (mut stream, mut payload, mut piece) = (stream.take(MAX_BYTES), Vec::new(), vec![0; 1 << 16]);
    let mut scanner = Scanner::default();
    loop {
        match stream.read(&mut piece) {
            Ok(count) => {
                payload.extend_from_slice(&piece[..count]);
                if count == 0 || piece[..count].iter().any(|&byte| scanner.closes_with(byte)) {
                    return payload;
                }
            }
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
                thread::sleep(Duration::from_millis(2));
            }
            Err(_) => return payload,
        }
    }
}

#[derive(Default)]
struct Scanner {
    depth: isize,
    in_string: bool,
    is_escaped: bool,
}

impl Scanner {
    /// Tells whether this byte closes the outermost bracket.
    fn closes_with(&mut self, byte: u8) -> bool {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'"' => self.in_string = !self.in_string,
            _ if self.in_string => self.is_escaped = byte == b'\\',
            b'{' | b'[' => self.depth += 1,
            b'}' | b']' => {
                self.depth -= 1;
                return self.depth == 0;
            }
            _ => {}
        }
        false
    }
}

/// Returns the value at the first of the pointers that leads to one. Null counts as none.
pub fn first<'a>(payload: &'a Value, pointers: &[String]) -> Option<&'a Value> {
    pointers.iter().filter_map(|pointer| payload.pointer(pointer)).find(|value| !value.is_null())
}
