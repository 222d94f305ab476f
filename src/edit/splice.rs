//! A splice replaces one range of a text. This module also holds the facts about lines that every editor needs to place
//! one.
//!
//! A new line goes in as a line break and its text, at the end of an existing line, and comes out the same way.
//! So mixed line ends and a missing last newline survive with no record of them.

use std::ops::Range;

pub const SPACES: [char; 2] = [' ', '\t'];
pub const BLANKS: [char; 4] = [' ', '\t', '\r', '\n'];

#[derive(Clone, Debug)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

impl Splice {
    pub fn exact(range: Range<usize>, text: impl Into<String>) -> Splice {
        Splice { range, text: text.into() }
    }

    pub fn cut(range: Range<usize>) -> Splice {
        Splice::exact(range, "")
    }

    /// Gives `new` the file's line ends.
    pub fn fitted(text: &str, range: Range<usize>, new: &str) -> Splice {
        let crlf = new.contains('\n') && uses_crlf(text, range.start);
        Splice::exact(range, if crlf { new.replace("\r\n", "\n").replace('\n', "\r\n") } else { new.to_owned() })
    }

    /// Adds lines below the line that holds `position`.
    pub fn below(text: &str, position: usize, lines: &str) -> Splice {
        let end = line_end(text, position);
        Splice::fitted(text, end..end, &format!("\n{lines}"))
    }

    /// Adds lines above the line that holds `position`.
    pub fn above(text: &str, position: usize, lines: &str) -> Splice {
        match break_before(text, line_start(text, position)) {
            Some(end) => Splice::below(text, end, lines),
            None => Splice::fitted(text, body_start(text)..body_start(text), &format!("{lines}\n")),
        }
    }

    /// Adds lines below the last line that is not blank.
    pub fn append(text: &str, lines: &str) -> Splice {
        match content_end(text) {
            Some(end) => Splice::below(text, end, lines),
            None => Splice::above(text, body_start(text), lines),
        }
    }

    /// Takes out the lines that `range` touches, leaving only the given comments.
    pub fn drop_lines(text: &str, range: Range<usize>, comments: &[&str]) -> Splice {
        let lines = line_start(text, range.start)..line_end(text, range.end);
        if !comments.is_empty() {
            return Splice::fitted(text, lines, &comment_lines(comments, line_indent(text, range.start)));
        }
        match break_before(text, lines.start) {
            Some(start) => Splice::cut(start..lines.end),
            None => Splice::cut(lines.start..break_after(text, lines.end).unwrap_or(lines.end)),
        }
    }

    /// Saves the comments of text that is about to go, above the line that holds `position`.
    pub fn hoist(text: &str, position: usize, comments: &[&str]) -> Option<Splice> {
        let lines = comment_lines(comments, line_indent(text, position));
        (!comments.is_empty()).then(|| Splice::above(text, position, &lines))
    }
}

fn comment_lines(comments: &[&str], indent: &str) -> String {
    comments.iter().map(|comment| format!("{indent}{comment}")).collect::<Vec<_>>().join("\n")
}

/// A buffer is text that is edited in place, since it may be large, and can be put back as it was.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub text: String,
    undo: Vec<Splice>,
}

impl Buffer {
    pub fn new(text: String) -> Buffer {
        Buffer { text, undo: Vec::new() }
    }

    /// The ranges refer to the text as it is now. Cuts may overlap.
    pub fn apply(&mut self, splices: &[Splice]) {
        let mut ordered: Vec<&Splice> = splices.iter().collect();
        ordered.sort_by_key(|splice| (splice.range.start, splice.range.end));
        let Some(first) = ordered.first() else { return };
        let start = first.range.start;
        let mut end = start;
        let mut new = String::new();
        for splice in ordered {
            new.push_str(&self.text[end..splice.range.start.max(end)]);
            new.push_str(&splice.text);
            end = end.max(splice.range.end);
        }
        self.undo.push(Splice::exact(start..start + new.len(), &self.text[start..end]));
        self.text.reserve_exact(new.len().saturating_sub(end - start));
        self.text.replace_range(start..end, &new);
    }

    pub fn commit(&mut self) {
        self.undo.clear();
    }

    /// Returns how many edits there have been since the last commit.
    pub fn mark(&self) -> usize {
        self.undo.len()
    }

    pub fn roll_back_to(&mut self, mark: usize) {
        for splice in self.undo.drain(mark..).rev() {
            self.text.replace_range(splice.range, &splice.text);
        }
    }
}

/// Returns where `range` lies after the splices, if none of them touches it.
pub fn moved(range: &Range<usize>, splices: &[Splice]) -> Option<Range<usize>> {
    let mut start = range.start;
    for splice in splices {
        if splice.range.end <= range.start {
            start = start + splice.text.len() - splice.range.len();
        } else if splice.range.start < range.end {
            return None;
        }
    }
    Some(start..start + range.len())
}

/// Returns the first position after the BOM.
pub fn body_start(text: &str) -> usize {
    if text.starts_with('\u{feff}') { '\u{feff}'.len_utf8() } else { 0 }
}

/// Returns the end of the last character that is not blank.
pub fn content_end(text: &str) -> Option<usize> {
    Some(text.trim_end_matches(BLANKS).len()).filter(|&end| end > body_start(text))
}

pub fn line_start(text: &str, position: usize) -> usize {
    memchr::memrchr2(b'\n', b'\r', &text.as_bytes()[..position]).map_or(body_start(text).min(position), |at| at + 1)
}

/// Returns the end of the line, before its line break.
pub fn line_end(text: &str, position: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text.as_bytes()[position..]).map_or(text.len(), |at| position + at)
}

/// Returns the start of the line break that ends at `position`.
pub fn break_before(text: &str, position: usize) -> Option<usize> {
    ["\r\n", "\n", "\r"].iter().find_map(|end| text[..position].strip_suffix(end)).map(str::len)
}

/// Returns the end of the line break that starts at `position`.
pub fn break_after(text: &str, position: usize) -> Option<usize> {
    ["\r\n", "\n", "\r"].iter().find(|end| text[position..].starts_with(**end)).map(|end| position + end.len())
}

/// Returns the lines below the one that holds `position`, without their line breaks.
pub fn lines_below(text: &str, position: usize) -> impl Iterator<Item = Range<usize>> {
    let next = move |end| break_after(text, end).map(|start| start..line_end(text, start));
    std::iter::successors(next(line_end(text, position)), move |line| next(line.end))
}

pub fn spaces_start(text: &str, position: usize) -> usize {
    text[..position].trim_end_matches(SPACES).len()
}

pub fn spaces_end(text: &str, position: usize) -> usize {
    text.len() - text[position..].trim_start_matches(SPACES).len()
}

pub fn starts_line(text: &str, position: usize) -> bool {
    let start = spaces_start(text, position);
    start <= body_start(text) || break_before(text, start).is_some()
}

pub fn ends_line(text: &str, position: usize) -> bool {
    let end = spaces_end(text, position);
    end == text.len() || break_after(text, end).is_some()
}

pub fn line_indent(text: &str, position: usize) -> &str {
    let start = line_start(text, position);
    &text[start..spaces_end(text, start)]
}

pub fn is_spaces(text: &str) -> bool {
    text.trim_start_matches(SPACES).is_empty()
}

pub fn is_blank(text: &str) -> bool {
    text.trim_start_matches(BLANKS).is_empty()
}

/// Returns those of `comments`, which are in order, that start within `range`.
pub fn comments_within<'a>(text: &'a str, comments: &[Range<usize>], range: &Range<usize>) -> Vec<&'a str> {
    let first = comments.partition_point(|comment| comment.start < range.start);
    comments[first..].iter().take_while(|comment| comment.start < range.end).map(|at| &text[at.clone()]).collect()
}

/// Goes by the nearest line end above, or else the first below.
fn uses_crlf(text: &str, position: usize) -> bool {
    let (above, below) = text.as_bytes().split_at(position);
    let newline = memchr::memrchr(b'\n', above).or_else(|| Some(position + memchr::memchr(b'\n', below)?));
    newline.is_some_and(|at| text[..at].ends_with('\r'))
}
