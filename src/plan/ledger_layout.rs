//! Prints a ledger with one line for each slot, which keeps its diffs short and most merges clean.

use std::io::{self, Write};

use serde_json::ser::Formatter;

/// The ledger, its files, one file, and that file's slots.
const LEVELS_SPREAD: usize = 4;

#[derive(Default)]
pub struct LinePerSlot {
    depth: usize,
    has_member: bool,
}

impl LinePerSlot {
    fn open<W: ?Sized + Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        (self.depth, self.has_member) = (self.depth + 1, false);
        out.write_all(bracket)
    }

    fn member<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        self.has_member = true;
        match self.depth {
            depth @ ..=LEVELS_SPREAD => {
                out.write_all(if first { b"" } else { b"," })?;
                new_line(out, depth)
            }
            _ => out.write_all(if first { b"" } else { b", " }),
        }
    }

    fn close<W: ?Sized + Write>(&mut self, out: &mut W, bracket: &[u8]) -> io::Result<()> {
        if self.has_member && self.depth <= LEVELS_SPREAD {
            new_line(out, self.depth - 1)?;
        }
        (self.depth, self.has_member) = (self.depth - 1, true);
        out.write_all(bracket)
    }
}

fn new_line<W: ?Sized + Write>(out: &mut W, depth: usize) -> io::Result<()> {
    const DEEPEST: &[u8; 1 + 2 * LEVELS_SPREAD] = b"\n        ";
    out.write_all(&DEEPEST[..=2 * depth])
}

impl Formatter for LinePerSlot {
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
