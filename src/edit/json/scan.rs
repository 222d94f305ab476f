//! Checks the grammar of JSON text in one pass, and builds nothing that it is not asked for.
//!
//! A library's parser would build a tree of the whole file, and a host's file can be tens of megabytes.

use std::borrow::Cow;
use std::ops::Range;

use serde_json::{Map, Value};

use super::literal;
use crate::edit::list::is_json5_space;
use crate::edit::splice::{body_start, line_end};
use crate::edit::{EditError, Format, MAX_DEPTH};

/// Values at least this long are remembered, so that later passes can jump over them.
const LARGE: usize = 4096;
/// This is the same limit for members of the root, which every path passes.
const LARGE_IN_ROOT: usize = 64;

#[derive(Clone, Debug)]
pub struct Member {
    /// The key's range includes its quotes. In an array it is empty, at the start of the value.
    pub key: Range<usize>,
    pub value: Range<usize>,
}

impl Member {
    pub fn range(&self) -> Range<usize> {
        self.key.start..self.value.end
    }
}

pub struct Scanner<'a> {
    text: &'a str,
    format: Format,
    position: usize,
    /// These are large values that were checked before, in order.
    known: &'a [Range<usize>],
    /// These are large values that this scanner checked.
    pub large: Vec<Range<usize>>,
    /// Comments are collected only if this is set.
    pub comments: Option<Vec<&'a str>>,
}

/// The error is boxed, to keep the result of the inner loops small.
type Scan<T> = Result<T, Box<EditError>>;

impl<'a> Scanner<'a> {
    pub fn new(text: &'a str, format: Format, known: &'a [Range<usize>], position: usize) -> Scanner<'a> {
        Scanner { text, format, position, known, large: Vec::new(), comments: None }
    }

    /// Checks the whole text, and finds its value if it has one.
    pub fn root(&mut self) -> Scan<Option<Range<usize>>> {
        self.position = body_start(self.text);
        if self.next_token()?.is_none() {
            return Ok(None);
        }
        let root = self.skip(0)?;
        match self.next_token()? {
            Some(_) => Err(self.error("expected the end of the file")),
            None => Ok(Some(root)),
        }
    }

    /// Returns the members of the container that starts here.
    pub fn members(&mut self) -> Scan<Vec<Member>> {
        let mut members = Vec::new();
        self.each_member(|scanner, key| {
            members.push(Member { key, value: scanner.skip(1)? });
            Ok(())
        })?;
        Ok(members)
    }

    /// Builds the value that starts here, in text that was checked before.
    pub fn value(&mut self) -> Scan<Value> {
        match self.peek() {
            Some(b'{') => {
                let mut map = Map::new();
                self.each_member(|scanner, key| {
                    map.insert(self::key(&scanner.text[key]).into_owned(), scanner.value()?);
                    Ok(())
                })?;
                Ok(Value::Object(map))
            }
            Some(b'[') => {
                let mut items = Vec::new();
                self.each_member(|scanner, _| scanner.value().map(|item| items.push(item)))?;
                Ok(Value::Array(items))
            }
            _ => Ok(literal::scalar(&self.text[self.skip(1)?])),
        }
    }

    /// Passes over a member whose key starts here.
    pub fn member(&mut self) -> Scan<()> {
        self.key()?;
        self.skip(1).map(drop)
    }

    /// Passes over the value that starts here, and checks it. `depth` is how many containers are around it.
    pub fn skip(&mut self, depth: usize) -> Scan<Range<usize>> {
        let start = self.position;
        if let Ok(index) = self.known.binary_search_by_key(&start, |known| known.start) {
            self.position = self.known[index].end;
            return Ok(start..self.position);
        }
        match self.peek() {
            Some(b'{' | b'[') if depth >= MAX_DEPTH => {
                return Err(Box::new(EditError::too_deep(self.text, start, MAX_DEPTH)));
            }
            Some(b'{' | b'[') => self.each_member(|scanner, _| scanner.skip(depth + 1).map(drop))?,
            Some(b'"') => self.string(b'"')?,
            Some(b'\'') if self.format == Format::Json5 => self.string(b'\'')?,
            _ => self.word()?,
        }
        if self.position - start >= if depth == 1 { LARGE_IN_ROOT } else { LARGE } {
            self.large.push(start..self.position);
        }
        Ok(start..self.position)
    }

    /// Calls `visit` with the key of each member, at the start of its value, which `visit` must pass over.
    fn each_member(&mut self, mut visit: impl FnMut(&mut Self, Range<usize>) -> Scan<()>) -> Scan<()> {
        let (close, expected) = match self.peek() {
            Some(b'{') => (b'}', "expected `,` or `}`"),
            _ => (b']', "expected `,` or `]`"),
        };
        self.position += 1;
        let mut next = self.next_token()?;
        while next != Some(close) {
            let key = if close == b'}' { self.key()? } else { self.position..self.position };
            visit(self, key)?;
            next = self.next_token()?;
            if next == Some(b',') {
                let comma = self.position;
                self.position += 1;
                next = self.next_token()?;
                if next == Some(close) && matches!(self.format, Format::Json | Format::JsonComments) {
                    self.position = comma;
                    return Err(self.error("this file may not have a comma after the last member"));
                }
            } else if next != Some(close) {
                return Err(self.error(expected));
            }
        }
        self.position += 1;
        Ok(())
    }

    /// Passes over a key and its colon.
    fn key(&mut self) -> Scan<Range<usize>> {
        let start = self.position;
        match self.peek() {
            Some(b'"') => self.string(b'"')?,
            Some(b'\'') if self.format == Format::Json5 => self.string(b'\'')?,
            _ if self.format == Format::Json5 => self.position += literal::identifier_length(&self.text[start..]),
            _ => {}
        }
        let key = start..self.position;
        if key.is_empty() {
            return Err(self.error("expected a key in double quotes"));
        }
        if self.next_token()? != Some(b':') {
            return Err(self.error("expected `:`"));
        }
        self.position += 1;
        self.next_token()?;
        Ok(key)
    }

    fn string(&mut self, quote: u8) -> Scan<()> {
        let json5 = self.format == Format::Json5;
        let bytes = self.text.as_bytes();
        self.position += 1;
        loop {
            self.position += plain_length(&bytes[self.position..], quote);
            match self.peek() {
                Some(b'\\') => match literal::escape_length(&bytes[self.position..], json5) {
                    Some(length) => self.position += length,
                    None => return Err(self.error("this escape is not valid; a backslash is written `\\\\`")),
                },
                None | Some(b'\r' | b'\n') => return Err(self.error("this string has no closing quote")),
                Some(byte) if byte == quote => break,
                Some(_) if json5 => self.position += 1,
                Some(_) => return Err(self.error("a tab or control character in a string must be escaped")),
            }
        }
        self.position += 1;
        Ok(())
    }

    /// Passes over a number, `true`, `false` or `null`.
    fn word(&mut self) -> Scan<()> {
        let rest = &self.text.as_bytes()[self.position..];
        let length = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
        if !literal::is_word(&rest[..length], self.format == Format::Json5) {
            return Err(self.error("expected a value"));
        }
        self.position += length;
        Ok(())
    }

    /// Passes over white space and comments.
    #[inline]
    fn next_token(&mut self) -> Scan<Option<u8>> {
        loop {
            match self.peek() {
                Some(b' ' | b'\t' | b'\r' | b'\n') => self.position += 1,
                Some(b'/' | 0x0b | 0x0c | 0x80..) if self.rare_gap()? => {}
                next => return Ok(next),
            }
        }
    }

    /// Passes over one comment or one of JSON5's other spaces, if there is one.
    #[cold]
    fn rare_gap(&mut self) -> Scan<bool> {
        let rest = &self.text[self.position..];
        let length = if rest.starts_with("//") {
            line_end(rest, 0)
        } else if let Some(body) = rest.strip_prefix("/*") {
            body.find("*/").ok_or_else(|| self.error("this comment has no closing `*/`"))? + 4
        } else {
            let space = rest.chars().next().filter(|&next| self.format == Format::Json5 && is_json5_space(next));
            self.position += space.map_or(0, char::len_utf8);
            return Ok(space.is_some());
        };
        if self.format == Format::Json {
            return Err(self.error("this file may not have comments"));
        }
        if let Some(comments) = &mut self.comments {
            comments.push(&rest[..length]);
        }
        self.position += length;
        Ok(true)
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.position).copied()
    }

    #[cold]
    fn error(&self, message: &str) -> Box<EditError> {
        let ending = if self.position == self.text.len() { ", but the file ends" } else { "" };
        let message = format!("{message}{}", if message.starts_with("expected") { ending } else { "" });
        Box::new(EditError::unparsable(self.text, self.position, &message))
    }
}

/// Returns the text of a key, with or without quotes.
pub fn key(source: &str) -> Cow<'_, str> {
    literal::unescape(if source.starts_with(['"', '\'']) { &source[1..source.len() - 1] } else { source })
}

/// Returns how many bytes come before the first quote, backslash or control character. Looks at eight bytes at a time.
#[inline]
fn plain_length(bytes: &[u8], quote: u8) -> usize {
    const ONES: u64 = u64::MAX / 0xff;
    // The lowest set bit is in the first byte that is less than `limit`.
    let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
    let (words, rest) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let quotes = below(word ^ (ONES * u64::from(quote)), 1);
        let special = quotes | below(word ^ (ONES * u64::from(b'\\')), 1) | below(word, b' ');
        if special != 0 {
            return index * 8 + special.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + rest.iter().take_while(|&&byte| byte != quote && byte != b'\\' && byte >= b' ').count()
}
