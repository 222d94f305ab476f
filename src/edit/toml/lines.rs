//! Edits whole statements. It decides where new ones go, and how old ones leave.

use std::ops::Range;

use serde_json::Value;

use super::outline::{Outline, Statement};
use super::print::{self, Style, takes_headers};
use crate::edit::empty_layouts::EmptyLayout;
use crate::edit::path::nest;
use crate::edit::splice::{
    Splice, body_start, break_after, break_before, comments_within, content_end, is_blank, line_end, line_indent,
    line_start, lines_below, starts_line,
};
use crate::edit::syntax::{Piece, Place, Splices, split};
use crate::edit::{EditError, PathSegment};

pub struct Lines<'a> {
    pub text: &'a str,
    pub outline: &'a Outline,
}

/// A run is statements that follow one another, by index.
type Run = Range<usize>;

impl<'a> Lines<'a> {
    pub fn insert(&self, at: &[PathSegment], value: &Value, layout: &mut Option<EmptyLayout>) -> Splices {
        let (parent, step) = split(at)?;
        let statements = &self.outline.statements;
        let last = statements.iter().rposition(|it| it.is_within(parent));
        // A table made by dotted keys cannot be opened with a header, so it goes on as it began.
        let dotted = statements.iter().rfind(|it| it.section.len() < parent.len() && it.is_within(parent));
        let own = statements.iter().rfind(|it| *it.section == *parent);
        let splice = match (dotted.filter(|_| step.key().is_some()), own) {
            (Some(dotted), _) => self.pair_below(dotted, at, value)?,
            _ if takes_headers(value) || step.key().is_none() => self.sections_after(last, parent, at, value)?,
            (_, Some(own)) => self.pair_below(own, at, value)?,
            _ if parent.is_empty() => self.first_pair(&print::member(at, value)?),
            _ => {
                *layout = Some(EmptyLayout::Implicit);
                self.sections_after(last, parent, parent, &nest(&at[parent.len()..], value))?
            }
        };
        Ok(vec![splice])
    }

    fn pair_below(&self, above: &Statement, at: &[PathSegment], value: &Value) -> Result<Splice, EditError> {
        let pair = print::member(&at[above.section.len()..], value)?;
        Ok(Splice::below(self.text, above.member.value.end, &format!("{}{pair}", self.indent(above))))
    }

    /// The root's first pair goes below the comments that open the file, but not between a header and its own.
    fn first_pair(&self, pair: &str) -> Splice {
        let text = self.text;
        let Some(header) = self.outline.statements.first() else { return Splice::append(text, pair) };
        let mut opening = self.outline.comments.iter().rev().filter(|comment| comment.end < header.member.start);
        // `#:schema` must stay at the top.
        match opening.find(|comment| self.precedes_blank_line(comment.end) || text[comment.start..].starts_with("#:")) {
            Some(comment) => Splice::below(text, comment.end, pair),
            None => Splice::above(text, body_start(text), &format!("{pair}\n")),
        }
    }

    /// New sections go after `last`, the parent's last statement. The root's go at the end of the file.
    fn sections_after(
        &self,
        last: Option<usize>,
        parent: &[PathSegment],
        at: &[PathSegment],
        value: &Value,
    ) -> Result<Splice, EditError> {
        let text = self.text;
        let sections = last.map(|last| self.style(last)).unwrap_or_default().sections(at, value)?;
        let end = match last.filter(|_| !parent.is_empty()) {
            Some(last) => Some(self.closing_comments_end(self.outline.statements[last].member.value.end)),
            None => content_end(text),
        };
        Ok(end
            .map_or_else(|| Splice::append(text, &sections), |end| Splice::below(text, end, &format!("\n{sections}"))))
    }

    /// Comments right below a table belong to it, unless they lead straight to the next one.
    fn closing_comments_end(&self, table_end: usize) -> usize {
        let comments = lines_below(self.text, table_end).take_while(|it| self.text[it.clone()].trim().starts_with('#'));
        comments.last().map(|line| line.end).filter(|&end| self.precedes_blank_line(end)).unwrap_or(table_end)
    }

    fn precedes_blank_line(&self, position: usize) -> bool {
        lines_below(self.text, position).next().is_none_or(|line| is_blank(&self.text[line]))
    }

    /// Returns the indents of the section that holds this statement.
    fn style(&self, index: usize) -> Style<'a> {
        let statements = &self.outline.statements;
        let header = statements[..=index].iter().rfind(|it| it.is_header());
        let header_indent = header.map_or("", |header| self.indent(header));
        Style { header_indent, pair_indent: self.indent(&statements[index]), multiline_strings: false }
    }

    fn indent(&self, statement: &Statement) -> &'a str {
        line_indent(self.text, statement.member.start)
    }

    pub fn delete(&self, at: &[PathSegment], layout: &mut Option<EmptyLayout>) -> Splices {
        let (parent, _) = split(at)?;
        let mut own_pairs = self.outline.statements.iter().filter(|it| *it.section == *parent && !it.is_header());
        let header_goes = *layout == Some(EmptyLayout::Implicit) && own_pairs.all(|pair| pair.is_within(at));
        if header_goes {
            *layout = None;
        }
        let runs = self.runs(|it| it.is_within(at) || (header_goes && *it.section == *parent));
        Ok(runs.iter().map(|run| self.drop_run(run)).collect())
    }

    /// Takes along the blank line that [`insert`](Self::insert) would have brought.
    fn drop_run(&self, run: &Run) -> Splice {
        let text = self.text;
        let lines = self.lines(run);
        let comments = comments_within(text, &self.outline.comments, &lines);
        let mut splice = Splice::drop_lines(text, lines.clone(), &comments);
        let Range { start, end } = &mut splice.range;
        if !comments.is_empty() {
            return splice;
        }
        if lines.start == body_start(text) {
            *end = break_after(text, *end).filter(|&end| !is_blank(&text[end..])).unwrap_or(*end);
        } else if self.outline.statements[run.start].is_header() {
            *start = break_before(text, *start).unwrap_or(*start);
        }
        splice
    }

    /// Returns the text for a value that takes the place of the statements at `at`, if it can stand where the first
    /// does.
    pub fn successor(&self, at: &[PathSegment], value: &Value) -> Result<Option<String>, EditError> {
        let statements = &self.outline.statements;
        let Some(index) = statements.iter().position(|it| it.is_within(at)) else { return Ok(None) };
        let first = &statements[index];
        if !first.is_header() {
            return Ok(Some(format!("{}{}", self.indent(first), print::member(&at[first.section.len()..], value)?)));
        }
        takes_headers(value).then(|| self.style(index).sections(at, value)).transpose()
    }

    /// Returns the text that spells the value at `at`. Each stretch but the first includes the blank lines above it.
    pub fn stretches(&self, at: &[PathSegment]) -> Vec<Range<usize>> {
        let mut stretches: Vec<_> = self.runs(|it| it.is_within(at)).iter().map(|run| self.lines(run)).collect();
        for stretch in stretches.iter_mut().skip(1) {
            stretch.start = line_end(self.text, content_end(&self.text[..stretch.start]).unwrap_or(0));
        }
        stretches
    }

    pub fn pieces(&self, at: &[PathSegment]) -> Vec<Piece> {
        let statements = &self.outline.statements;
        let piece = |stretch: Range<usize>| {
            let above = statements[..statements.partition_point(|it| it.member.start < stretch.start)].last();
            let place = above.map(|above| Place {
                after: above.path().cloned().collect(),
                comments: self.comments_below(above).take_while(|comment| comment.start < stretch.start).count(),
            });
            Piece { text: self.text[stretch].to_owned(), place: Some(place.unwrap_or_default()) }
        };
        self.stretches(at).into_iter().map(piece).collect()
    }

    /// Returns where a piece that stood apart from the first goes back.
    pub fn position(&self, piece: &Piece) -> Option<usize> {
        let place = piece.place.as_ref()?;
        let statements = &self.outline.statements;
        let mut index = statements.iter().position(|it| it.path().eq(&place.after))?;
        // A header must not come between the pairs of a table that has grown since.
        if piece.text.trim_start().starts_with('[') {
            index += statements[index + 1..].iter().take_while(|it| !it.is_header()).count();
        }
        let above = &statements[index];
        let comment = self.comments_below(above).take(place.comments).last();
        Some(line_end(self.text, comment.map_or(above.member.value.end, |comment| comment.end)))
    }

    fn comments_below(&self, statement: &Statement) -> impl Iterator<Item = &Range<usize>> {
        let comments = &self.outline.comments;
        let first = comments.partition_point(|comment| comment.start < statement.member.value.end);
        comments[first..].iter().filter(|comment| starts_line(self.text, comment.start))
    }

    fn runs(&self, wanted: impl Fn(&Statement) -> bool) -> Vec<Run> {
        let mut runs: Vec<Run> = Vec::new();
        for (index, _) in self.outline.statements.iter().enumerate().filter(|(_, statement)| wanted(statement)) {
            match runs.last_mut() {
                Some(run) if run.end == index => run.end += 1,
                _ => runs.push(index..index + 1),
            }
        }
        runs
    }

    fn lines(&self, run: &Run) -> Range<usize> {
        let statements = &self.outline.statements;
        let (first, last) = (&statements[run.start].member, &statements[run.end - 1].member);
        line_start(self.text, first.start)..line_end(self.text, last.value.end)
    }
}
