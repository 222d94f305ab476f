//! Rules a log out from its raw bytes, before any JSON is parsed.
//!
//! It may let a log through that does not match, but never stops one that does. A phrase can be split by white space,
//! and JSON escapes quotes and slashes, so it looks only for the pieces between those. Any other character can be
//! written as `\uXXXX`, so such an escape stands in for a piece that holds its character, if its neighbours agree.

use std::io::{self, Read};

use memchr::memmem::Finder;

use super::text::{fold, fold_char, folded, lowercase_ascii};

/// A chunk is small enough to stay in the processor's cache between the passes over it.
const CHUNK: usize = 128 * 1024;
/// Each piece costs a pass, and the longest are the rarest.
const MAX_PIECES: usize = 4;
const MAX_PIECE_CHARS: usize = 64;
/// This many bytes are carried from one chunk to the next, so that no piece or escape is cut in two.
const OVERLAP: usize = MAX_PIECE_CHARS * 4 + 4;

pub struct Prefilter {
    pieces: Vec<Piece>,
    escape: Finder<'static>,
    /// A piece holds a letter with case from outside ASCII, which costs a slower fold.
    beyond_ascii: bool,
}

struct Piece {
    finder: Finder<'static>,
    /// The characters are folded, each with its offset in bytes.
    chars: Vec<(usize, char)>,
}

impl Prefilter {
    /// A log passes only if it may hold all of `phrases`.
    pub fn new<'a>(phrases: impl IntoIterator<Item = &'a str>) -> Prefilter {
        let splits = |c: char| c.is_whitespace() || c.is_control() || matches!(c, '"' | '\\' | '/' | '\u{fffd}');
        let mut words: Vec<String> = (phrases.into_iter().flat_map(|phrase| phrase.split(splits)))
            .filter(|word| !word.is_empty())
            .map(|word| word.chars().take(MAX_PIECE_CHARS).collect())
            .collect();
        words.sort_by_key(|word| std::cmp::Reverse(word.len()));
        words.truncate(MAX_PIECES);

        let has_case = |c: char| !c.is_ascii() && (c.to_lowercase().ne([c]) || c.to_uppercase().ne([c]));
        let piece = |word: &String| Piece {
            finder: Finder::new(&folded(word)).into_owned(),
            chars: word.char_indices().map(|(at, c)| (at, fold_char(c))).collect(),
        };
        Prefilter {
            pieces: words.iter().map(piece).collect(),
            escape: Finder::new(b"\\u"),
            beyond_ascii: words.iter().any(|word| word.chars().any(has_case)),
        }
    }

    /// Reads no further than it must.
    pub fn admits(&self, mut log: impl Read) -> io::Result<bool> {
        let mut missing: Vec<&Piece> = self.pieces.iter().collect();
        let mut buffer = vec![0; OVERLAP + CHUNK];
        let mut carried = 0;
        while !missing.is_empty() {
            let filled = match log.read(&mut buffer[carried..]) {
                Ok(0) => return Ok(false),
                Ok(read) => carried + read,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            };
            let chunk = &mut buffer[..filled];
            if self.beyond_ascii {
                fold(chunk);
            } else {
                lowercase_ascii(chunk);
            }
            missing.retain(|piece| piece.finder.find(chunk).is_none());
            for escape in self.escape.find_iter(chunk).filter_map(|at| Escape::at(chunk, at)) {
                missing.retain(|piece| !piece.may_hold(&escape));
            }
            carried = filled.min(OVERLAP);
            buffer.copy_within(filled - carried..filled, 0);
        }
        Ok(true)
    }
}

/// This is `\uXXXX`, and the bytes around it as far as the chunk shows them.
struct Escape {
    unit: u32,
    before: Option<u8>,
    after: Option<u8>,
}

impl Escape {
    fn at(chunk: &[u8], at: usize) -> Option<Escape> {
        let unit = u32::from_str_radix(str::from_utf8(chunk.get(at + 2..at + 6)?).ok()?, 16).ok()?;
        // JSON inside a string has its backslashes doubled.
        let before = chunk[..at].iter().copied().rfind(|byte| *byte != b'\\');
        Some(Escape { unit, before, after: chunk.get(at + 6).copied() })
    }
}

impl Piece {
    /// Tells whether the escape may spell one of the piece's characters. Source code in a log has stray escapes too, so
    /// each neighbour must be the piece's own character, or part of another escape.
    fn may_hold(&self, escape: &Escape) -> bool {
        let Some(escaped) = char::from_u32(escape.unit).map(fold_char) else {
            // This is half of a surrogate pair, which may be part of any character that needs one.
            return self.chars.iter().any(|(_, c)| c.len_utf16() == 2);
        };
        let bytes = self.finder.needle();
        self.chars.iter().filter(|(_, c)| *c == escaped).any(|&(at, c)| {
            let before = bytes[..at].last().zip(escape.before);
            let after = bytes.get(at + c.len_utf8()).zip(escape.after);
            before.is_none_or(|(own, found)| *own == found || found.is_ascii_hexdigit())
                && after.is_none_or(|(own, found)| *own == found || found == b'\\')
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admits(phrase: &str, log: &str) -> bool {
        Prefilter::new([phrase]).admits(log.as_bytes()).unwrap()
    }

    #[test]
    fn stops_a_log_that_lacks_a_piece() {
        assert!(!admits("zebra crossing", r#"{"text":"a crossing \u001b[0m"}"#));
        assert!(!admits("zebra", r#"{"text":"let b = '\\u0062';"}"#));
        assert!(!admits("привет", r#"{"text":"пока"}"#));
    }

    #[test]
    fn finds_a_piece_wherever_the_chunks_part() {
        for (phrase, written) in [("zebra", "ZeBrA"), ("привет", "ПРИВЕТ"), ("zebra", r"ze\u0042ra")] {
            for lead in CHUNK + OVERLAP - 14..=CHUNK + OVERLAP {
                assert!(admits(phrase, &format!("{}{written}.", ".".repeat(lead))), "{written} after {lead} bytes");
            }
        }
    }

    #[test]
    fn admits_every_spelling_of_a_matching_text() {
        let alphabet: Vec<char> = "aBk7 \n\t\"\\/<éÉΣςЖ한😀\u{a0}\u{212a}".chars().collect();
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let text: Vec<char> = (0..12).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            let spell = |c: &char| match random.u8(..4) {
                0 => c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect(),
                _ => serde_json::to_string(c).unwrap().replace('/', "\\/"),
            };
            let unquote = |it: String| it.strip_prefix('"').map_or(&*it, |rest| &rest[..rest.len() - 1]).to_owned();
            let log: String = text.iter().map(spell).map(unquote).collect();
            let phrase: String = text[3..9].iter().copied().map(fold_char).collect();
            assert!(admits(&phrase, &log), "{phrase:?} in {log}");
        }
    }
}
