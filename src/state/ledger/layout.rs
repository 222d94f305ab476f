//! Lays a ledger out so that Git's merges cannot mix its records.
//!
//! ```text
//! "connectors": {
//!   "acme": {"version": "1.0.0", "hosts": ["codex"]}
//! },
//! "files": {
//!   "AGENTS.md": {"created": true, "slots": [
//!     {"slot": {"kind": "block", "id": "acme/memory"}, …}
//!   ]}
//! }
//! ```
//!
//! Git lines up equal lines, whichever record they belong to. If such a line stood between a path and its slots, a merge
//! could put one file's slots under another's path.

use std::io::{self, Write};

use serde_json::ser::Formatter;

/// The ledger and each of its tables have a line for each member.
const TABLE_DEPTH: usize = 2;
const SLOTS_DEPTH: usize = 4;

#[derive(Default)]
pub struct LinePerSlot {
    depth: usize,
    has_member: bool,
    /// The last key of a record was `slots`.
    in_slots: bool,
}

impl LinePerSlot {
    /// Returns the indent of the open container's members, if each has a line of its own.
    fn indent(&self) -> Option<usize> {
        match self.depth {
            ..=TABLE_DEPTH => Some(self.depth),
            SLOTS_DEPTH if self.in_slots => Some(TABLE_DEPTH + 1),
            _ => None,
        }
    }

    fn open<W: ?Sized + Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        (self.depth, self.has_member) = (self.depth + 1, false);
        out.write_all(bracket)
    }

    fn member<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.has_member = true;
        match self.indent() {
            Some(indent) => out.write_all(if first { b"" } else { b"," }).and_then(|()| new_line(out, indent)),
            None => out.write_all(if first { b"" } else { b", " }),
        }
    }

    fn close<W: ?Sized + Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        if let Some(indent) = self.indent().filter(|_| self.has_member) {
            new_line(out, indent - 1)?;
        }
        (self.depth, self.has_member) = (self.depth - 1, true);
        out.write_all(bracket)
    }
}

fn new_line<W: ?Sized + Write>(out: &mut W, indent: usize) -> io::Result<()> {
    out.write_all(&b"\n      "[..=2 * indent])
}

impl Formatter for LinePerSlot {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, text: &str) -> io::Result<()> {
        if self.depth < SLOTS_DEPTH {
            self.in_slots = text == "slots";
        }
        out.write_all(text.as_bytes())
    }

    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"[")
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.member(out, first)
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"]")
    }

    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.open(out, b"{")
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.member(out, first)
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(b": ")
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.close(out, b"}")
    }
}
