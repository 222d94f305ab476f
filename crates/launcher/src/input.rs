//! Reads the payload that a host writes to a command.

use std::io::{BufRead, BufReader, Read};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

const MAX_BYTES: u64 = 256 << 20;

/// Reads to the end of one JSON value, so it does not wait for a host that never closes the stream.
pub fn read(stream: impl Read) -> String {
    let mut reader = BufReader::with_capacity(1 << 16, Recorder { stream: stream.take(MAX_BYTES), seen: Vec::new() });
    if reader.fill_buf().is_ok_and(|start| start.starts_with("\u{feff}".as_bytes())) {
        reader.consume(3);
    }
    // What is wrong with it is for `parse` to say.
    let _ = IgnoredAny::deserialize(&mut serde_json::Deserializer::from_reader(&mut reader));
    String::from_utf8_lossy(&reader.into_inner().seen).into_owned()
}

struct Recorder<R> {
    stream: R,
    seen: Vec<u8>,
}

impl<R: Read> Read for Recorder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.stream.read(buffer)?;
        self.seen.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}

/// Parses JSON as JavaScript writes it. Half of a surrogate pair, which a cut string ends in, becomes U+FFFD: a guard
/// must not be switched off by one character in the command that it judges.
pub fn parse(text: &str) -> serde_json::Result<Value> {
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&without_lone_surrogates(text)))
}

fn without_lone_surrogates(mut rest: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut whole = String::with_capacity(rest.len());
    while let Some(start) = rest.find('\\') {
        whole.push_str(&rest[..start]);
        rest = &rest[start..];
        let (escape, length) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => (&rest[..12], 12),
            (Some(0xD800..0xE000), _) => ("\\ufffd", 6),
            _ if rest.starts_with("\\\\") => ("\\\\", 2),
            _ => ("\\", 1),
        };
        whole.push_str(escape);
        rest = &rest[length..];
    }
    whole + rest
}

/// Returns the value at the first of the pointers that leads to one. Null counts as none.
pub fn first<'a>(payload: &'a Value, pointers: &[String]) -> Option<&'a Value> {
    pointers.iter().filter_map(|pointer| payload.pointer(pointer)).find(|value| !value.is_null())
}
