//! This is the editor for TOML.
//!
//! One table can be spelled with headers, dotted keys or braces, in several places at once. So the editor works on
//! statements and their full paths: a value is all the statements at or below its path.

mod inline;
mod lines;
mod outline;
mod print;

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;
use toml_edit::Item;

use self::inline::Inline;
use self::lines::Lines;
use self::outline::{Member, Outline, Statement};
use super::empty_layouts::EmptyLayout;
use super::path::{Shape, find, nest, walk};
use super::splice::{Buffer, Splice, comments_within};
use super::syntax::{Change, InnerComments, Piece, Place, Splices, Syntax};
use super::{EditError, PathSegment};

/// This is toml_edit's own limit on nested brackets, and on the parts of one key.
const PARSER_MAX_DEPTH: usize = 80;

#[derive(Debug)]
pub struct Toml {
    root: Value,
    outline: Outline,
}

/// This says how the value at a path is spelled, or would be.
enum Spelling<'a> {
    /// It is spelled as the value of one member, in or under this statement.
    Value(&'a Statement, &'a Member),
    /// It is spelled by dotted keys between braces.
    Members(Inline<'a>),
    Statements,
}

pub fn print(value: &Value) -> Result<String, EditError> {
    let sections = print::Style { multiline_strings: true, ..Default::default() }.sections(&[], value)?;
    Ok(if sections.is_empty() { sections } else { sections + "\n" })
}

impl Toml {
    pub fn parse(text: &str) -> Result<Toml, EditError> {
        // First, since toml_edit's limits multiply: each level of braces may hold a long dotted key.
        let outline = Outline::of(text)?;
        let document = toml_edit::Document::parse(text).map_err(|error| {
            let position = error.span().map_or(0, |span| span.start);
            if error.message().contains("recurs") {
                return EditError::too_deep(text, position, PARSER_MAX_DEPTH);
            }
            EditError::unparsable(text, position, error.message())
        })?;
        Ok(Toml { root: item_value(document.as_item()), outline })
    }

    fn lines<'a>(&'a self, text: &'a str) -> Lines<'a> {
        Lines { text, outline: &self.outline }
    }

    /// Returns the pair whose value is, or holds, the value at `at`.
    fn pair(&self, at: &[PathSegment]) -> Option<&Statement> {
        let mut pairs = self.outline.statements.iter().filter(|statement| !statement.is_header());
        pairs.find(|pair| at.get(..pair.depth()).is_some_and(|start| pair.is_within(start)))
    }

    fn inline<'a>(&'a self, at: &'a [PathSegment]) -> Option<Inline<'a>> {
        self.pair(at).filter(|pair| pair.depth() < at.len()).map(|pair| Inline::find(pair, at))
    }

    fn spelling<'a>(&'a self, at: &'a [PathSegment]) -> Spelling<'a> {
        match (self.pair(at), self.inline(at)) {
            (Some(pair), Some(inline)) => {
                inline.exact().map_or(Spelling::Members(inline), |it| Spelling::Value(pair, it))
            }
            (Some(pair), None) => Spelling::Value(pair, &pair.member),
            (None, _) => Spelling::Statements,
        }
    }

    /// Comments go above the statement, since TOML 1.0 allows none between braces.
    fn hoist(&self, text: &str, position: usize, ranges: &[Range<usize>]) -> Option<Splice> {
        let comments = ranges.iter().flat_map(|range| comments_within(text, &self.outline.comments, range));
        Splice::hoist(text, position, &comments.collect::<Vec<_>>())
    }

    /// This is for a value that cannot stand where the old one did.
    fn delete_and_insert(
        &self,
        text: &str,
        at: &[PathSegment],
        value: &Value,
        layout: &mut Option<EmptyLayout>,
    ) -> Splices {
        in_two_steps(text, &self.delete(text, at, layout)?, |rest, text| {
            let depth = (0..at.len()).rfind(|&depth| find(&rest.root, &at[..depth]).is_some()).unwrap_or(0);
            let layout = if depth + 1 == at.len() { layout } else { &mut None };
            rest.insert(text, &at[..=depth], &nest(&at[depth + 1..], value), layout)
        })
    }

    fn find(&self, text: &str, at: &[PathSegment]) -> Result<Option<&Value>, EditError> {
        walk(&self.root, at, text, |at| {
            let statement = self.pair(at).or_else(|| self.outline.statements.iter().find(|it| it.is_within(at)));
            statement.map_or(0, |statement| statement.member.start)
        })
    }
}

/// Plans the second step on the text that the first one leaves.
fn in_two_steps(text: &str, first: &[Splice], second: impl FnOnce(&Toml, &str) -> Splices) -> Splices {
    let mut buffer = Buffer::new(text.to_owned());
    buffer.apply(first);
    let splices = second(&Toml::parse(&buffer.text)?, &buffer.text)?;
    buffer.apply(&splices);
    Ok(vec![Splice::exact(0..text.len(), buffer.text)])
}

impl Syntax for Toml {
    fn shape(&self, text: &str, at: &[PathSegment]) -> Result<Option<Shape>, EditError> {
        Ok(self.find(text, at)?.map(Shape::of))
    }

    fn value(&self, text: &str, at: &[PathSegment]) -> Result<Option<Value>, EditError> {
        Ok(self.find(text, at)?.cloned())
    }

    fn source(&self, text: &str, at: &[PathSegment]) -> Result<Vec<Piece>, EditError> {
        let with_keys = |range: Range<usize>| Piece { text: text[range].to_owned(), place: Some(Place::default()) };
        Ok(match self.spelling(at) {
            Spelling::Value(_, member) => Piece::whole(&text[member.value.clone()]),
            Spelling::Members(inline) => inline.stretch().map(with_keys).into_iter().collect(),
            Spelling::Statements => self.lines(text).pieces(at),
        })
    }

    fn insert(&self, text: &str, at: &[PathSegment], value: &Value, layout: &mut Option<EmptyLayout>) -> Splices {
        match self.inline(at) {
            Some(inline) => inline.append(text, value, layout),
            None => self.lines(text).insert(at, value, layout),
        }
    }

    fn replace(
        &self,
        text: &str,
        at: &[PathSegment],
        value: &Value,
        inner: InnerComments,
        layout: &mut Option<EmptyLayout>,
    ) -> Splices {
        let (start, stretches, new) = match self.spelling(at) {
            Spelling::Value(pair, member) => (pair.member.start, vec![member.value.clone()], print::inline(value)?),
            Spelling::Members(inline) => match inline.stretch() {
                Some(stretch) => (inline.statement.member.start, vec![stretch], print::member(inline.key, value)?),
                None => return self.delete_and_insert(text, at, value, layout),
            },
            Spelling::Statements => match (self.lines(text).successor(at, value)?, self.lines(text).stretches(at)) {
                (Some(new), stretches) => (stretches[0].start, stretches, new),
                (None, _) => return self.delete_and_insert(text, at, value, layout),
            },
        };
        let comments = self.hoist(text, start, &stretches).filter(|_| inner == InnerComments::Keep);
        let first = Splice::fitted(text, stretches[0].clone(), &new);
        Ok(comments.into_iter().chain([first]).chain(stretches.into_iter().skip(1).map(Splice::cut)).collect())
    }

    fn restore(&self, text: &str, at: &[PathSegment], source: &[Piece]) -> Splices {
        let (first, others) = source.split_first().ok_or_else(EditError::unsafe_edit)?;
        let lines = self.lines(text);
        let mut ours = match (self.spelling(at), &first.place, self.inline(at)) {
            (Spelling::Value(_, member), None, _) => vec![member.value.clone()],
            (_, Some(_), Some(inline)) => inline.stretch().into_iter().collect(),
            (_, Some(_), None) => lines.stretches(at),
            (_, None, _) => Vec::new(),
        }
        .into_iter();
        let mut splices = vec![Splice::exact(ours.next().ok_or_else(EditError::unsafe_edit)?, &first.text)];
        splices.extend(ours.map(Splice::cut));
        for piece in others {
            let position = lines.position(piece).ok_or_else(EditError::unsafe_edit)?;
            splices.push(Splice::exact(position..position, &piece.text));
        }
        Ok(splices)
    }

    fn delete(&self, text: &str, at: &[PathSegment], layout: &mut Option<EmptyLayout>) -> Splices {
        let Some(inline) = self.inline(at) else { return self.lines(text).delete(at, layout) };
        let mut splices = inline.remove(text, layout);
        splices.extend(self.hoist(text, inline.statement.member.start, &inline.stretches()));
        Ok(splices)
    }

    fn apply(&self, buffer: &mut Buffer, splices: &[Splice], changes: &[Change]) -> Result<Arc<dyn Syntax>, EditError> {
        buffer.apply(splices);
        let new = Toml::parse(&buffer.text)?;
        Change::check(changes, &self.root, &new.root)?;
        Ok(Arc::new(new))
    }
}

fn item_value(item: &Item) -> Value {
    match item {
        Item::None => Value::Null,
        Item::Value(value) => inline_value(value),
        Item::Table(table) => table_value(table),
        Item::ArrayOfTables(tables) => tables.iter().map(table_value).collect(),
    }
}

fn table_value(table: &toml_edit::Table) -> Value {
    table.iter().map(|(key, item)| (key, item_value(item))).collect()
}

/// What JSON cannot hold (dates, `inf`, `nan`) is given as text.
fn inline_value(value: &toml_edit::Value) -> Value {
    use toml_edit::Value as Inline;
    match value {
        Inline::String(text) => text.value().as_str().into(),
        Inline::Integer(number) => (*number.value()).into(),
        Inline::Float(number) if number.value().is_finite() => (*number.value()).into(),
        Inline::Float(number) => number.value().to_string().into(),
        Inline::Boolean(flag) => (*flag.value()).into(),
        Inline::Datetime(date) => date.value().to_string().into(),
        Inline::Array(items) => items.iter().map(inline_value).collect(),
        Inline::InlineTable(table) => table.iter().map(|(key, value)| (key, inline_value(value))).collect(),
    }
}
