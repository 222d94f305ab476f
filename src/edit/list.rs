//! Edits members between brackets with commas between them: JSON, TOML's inline values and YAML's flow style.

use std::ops::Range;

use super::empty_layouts::EmptyLayout;
use super::splice::{
    Splice, break_before, ends_line, is_blank, is_spaces, line_end, line_indent, spaces_end, spaces_start, starts_line,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Comments {
    /// Comments are `//` and `/* */`.
    Slashes,
    Hash,
}

/// A gap is what lies between two tokens.
pub struct Gap {
    pub end: usize,
    /// This is the first line break outside a comment.
    line_break: Option<usize>,
    comments_end: Option<usize>,
}

impl Comments {
    pub fn gap(self, text: &str, start: usize) -> Gap {
        let mut gap = Gap { end: start, line_break: None, comments_end: None };
        while let Some(next) = text[gap.end..].chars().next() {
            let rest = &text[gap.end..];
            if rest.starts_with(if self == Comments::Hash { "#" } else { "//" }) {
                gap.end = line_end(text, gap.end);
                gap.comments_end = Some(gap.end);
            } else if self == Comments::Slashes && rest.starts_with("/*") {
                gap.end = rest[2..].find("*/").map_or(text.len(), |at| gap.end + at + 4);
                gap.comments_end = Some(gap.end);
            } else if matches!(next, '\r' | '\n') {
                gap.line_break.get_or_insert(gap.end);
                gap.end += 1;
            } else if matches!(next, ' ' | '\t') || (self == Comments::Slashes && is_json5_space(next)) {
                gap.end += next.len_utf8();
            } else {
                break;
            }
        }
        gap
    }
}

pub fn is_json5_space(character: char) -> bool {
    (character.is_whitespace() && character != '\u{85}') || character == '\u{feff}'
}

/// Habits say how the file writes its lists. They apply where the edited list has no member to copy from.
pub struct Habits<'a> {
    /// This is one level of indent.
    pub unit: &'a str,
    /// This goes after a colon or a comma.
    pub space: &'a str,
    /// This goes inside braces on one line.
    pub padding: &'a str,
    pub trailing_comma: bool,
}

impl Default for Habits<'_> {
    fn default() -> Self {
        Habits { unit: "  ", space: " ", padding: " ", trailing_comma: false }
    }
}

pub struct List<'a> {
    pub text: &'a str,
    /// The range runs from the opening bracket to just after the closing one.
    pub range: Range<usize>,
    /// Each range runs from the start of a key to the end of its value.
    pub members: Vec<Range<usize>>,
    pub comments: Comments,
}

impl List<'_> {
    /// `member` is given the indent if it gets a line of its own. With `expand`, empty brackets open into several lines.
    pub fn append(
        &self,
        habits: &Habits,
        expand: bool,
        layout: &mut Option<EmptyLayout>,
        member: impl Fn(Option<&str>) -> String,
    ) -> Vec<Splice> {
        let text = self.text;
        let inside = self.inside();
        let last = self.members.last();
        if last.is_none() {
            let old = &text[inside.clone()];
            *layout = EmptyLayout::inside(old);
            if is_spaces(old) {
                return vec![Splice::fitted(text, inside, &self.only_member(habits, expand, member))];
            }
        }

        let comma = last.and_then(|last| self.comma_after(last));
        let tail_start = comma.map(|at| at + 1).or(last.map(|last| last.end)).unwrap_or(inside.start);
        let tail = self.comments.gap(text, tail_start);
        let indent = match last.filter(|last| starts_line(text, last.start)) {
            Some(last) => Some(line_indent(text, last.start).to_owned()),
            None => tail.line_break.map(|_| format!("{}{}", line_indent(text, inside.end), habits.unit)),
        };
        let trailing = if last.is_some() { comma.is_some() } else { habits.trailing_comma && indent.is_some() };
        let lead = indent.as_ref().map_or(habits.space.to_owned(), |indent| format!("\n{indent}"));
        let new = format!("{lead}{}{}", member(indent.as_deref()), if trailing { "," } else { "" });
        let at = tail.line_break.or(tail.comments_end).unwrap_or(tail_start);

        let separator = last.filter(|_| comma.is_none()).map(|last| Splice::exact(last.end..last.end, ","));
        separator.into_iter().chain([Splice::fitted(text, at..at, &new)]).collect()
    }

    fn only_member(&self, habits: &Habits, expand: bool, member: impl Fn(Option<&str>) -> String) -> String {
        if !expand {
            let padding = if self.text[self.range.start..].starts_with('{') { habits.padding } else { "" };
            return format!("{padding}{}{padding}", member(None));
        }
        let outer = line_indent(self.text, self.range.start);
        let indent = format!("{outer}{}", habits.unit);
        format!("\n{indent}{}{}\n{outer}", member(Some(&indent)), if habits.trailing_comma { "," } else { "" })
    }

    /// `comments` are those within the member, which stay in its place.
    pub fn remove(&self, index: usize, comments: &[&str], layout: &mut Option<EmptyLayout>) -> Vec<Splice> {
        let text = self.text;
        let mut member = self.members[index].clone();
        let mut splices = Vec::new();
        match self.comma_after(&member) {
            Some(comma) if is_blank(&text[member.end..comma]) => member.end = comma + 1,
            Some(comma) => splices.push(Splice::cut(comma..comma + 1)),
            None => {
                let previous = index.checked_sub(1).and_then(|previous| self.comma_after(&self.members[previous]));
                splices.extend(previous.map(|comma| Splice::cut(comma..comma + 1)));
            }
        }

        let layout = if self.members.len() == 1 { layout.take() } else { Some(EmptyLayout::Open) };
        let inside = self.inside();
        if !comments.is_empty() {
            splices.push(self.leave_comments(member, comments));
        } else if layout != Some(EmptyLayout::Open)
            && is_blank(&text[inside.start..member.start])
            && is_blank(&text[member.end..inside.end])
        {
            splices.push(Splice::exact(inside, layout.as_ref().map_or("", EmptyLayout::spaces)));
        } else {
            splices.push(Splice::cut(self.with_spacing(index, member)));
        }
        splices
    }

    /// Puts the comments in place of `range`, each on its own line.
    pub fn leave_comments(&self, range: Range<usize>, comments: &[&str]) -> Splice {
        let newline = format!("\n{}", line_indent(self.text, range.start));
        let before = if self.text[..range.start].ends_with(char::is_whitespace) { "" } else { " " };
        let after = if ends_line(self.text, range.end) { "" } else { &newline };
        let comments = comments.join(&newline);
        Splice::fitted(self.text, range, &format!("{before}{comments}{after}"))
    }

    /// Returns the member and the white space that [`append`](Self::append) would have brought with it.
    fn with_spacing(&self, index: usize, member: Range<usize>) -> Range<usize> {
        let text = self.text;
        let (before, after) = (spaces_start(text, member.start), spaces_end(text, member.end));
        let Some(line_break) = break_before(text, before) else {
            let next_follows = self.members.get(index + 1).is_some_and(|next| next.start == after);
            return if next_follows { member.start..after } else { before..member.end };
        };
        if ends_line(text, member.end) {
            return line_break..after;
        }
        // The closing bracket may move up, unless that would put it into a comment.
        let previous = index.checked_sub(1).map(|previous| &self.members[previous]);
        let gap_start = previous.and_then(|it| self.comma_after(it)).map_or(self.inside().start, |comma| comma + 1);
        let after_comment = self.comments.gap(text, gap_start).comments_end == Some(line_break)
            && !self.ends_with_block_comment(gap_start..line_break);
        if after == self.inside().end && !after_comment { line_break..member.end } else { member.start..after }
    }

    fn ends_with_block_comment(&self, gap: Range<usize>) -> bool {
        let probe = format!("{}x", &self.text[gap]);
        self.comments.gap(&probe, 0).end < probe.len()
    }

    fn comma_after(&self, member: &Range<usize>) -> Option<usize> {
        Some(self.comments.gap(self.text, member.end).end).filter(|&at| self.text[at..].starts_with(','))
    }

    fn inside(&self) -> Range<usize> {
        self.range.start + 1..self.range.end - 1
    }
}
