//! This is the editor for JSON and its lenient dialects.
//!
//! It keeps no tree. One pass checks the file and notes where its large values end; after that, a look-up or the check
//! of an edit reads only the containers on the path and jumps over the rest.

mod literal;
mod print;
mod scan;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use self::print::Style;
use self::scan::{Member, Scanner};
use super::empty_layouts::EmptyLayout;
use super::list::{Comments, List};
use super::path::{Shape, name, nest};
use super::splice::{Buffer, Splice, ends_line, line_indent, moved, starts_line};
use super::syntax::{Change, InnerComments, Piece, Splices, Syntax, split};
use super::{EditError, Format, PathSegment};
use crate::code::Code;
use crate::memo::Memo;

#[derive(Debug)]
pub struct Json {
    format: Format,
    /// A blank file has no root.
    root: Option<Range<usize>>,
    /// These are the large values, in order of their starts.
    large: Vec<Range<usize>>,
    /// These are the containers that a path has passed, by their starts. The next path is likely to pass them too.
    listed: Memo<usize, Result<Arc<Vec<Member>>, EditError>>,
}

/// A node is a value in the text, with its members if it is a container.
struct Node {
    range: Range<usize>,
    members: Arc<Vec<Member>>,
}

impl From<Box<EditError>> for EditError {
    fn from(error: Box<EditError>) -> EditError {
        *error
    }
}

pub fn print(value: &Value) -> String {
    Style::default().value(value, Some("")) + "\n"
}

impl Node {
    fn shape(&self, text: &str) -> Shape {
        match text.as_bytes()[self.range.start] {
            b'{' => Shape::Map(self.members.len()),
            b'[' => Shape::Array(self.members.len()),
            _ => Shape::Scalar,
        }
    }

    /// Returns the index of the member that the last step of `at` names.
    fn index_of(&self, text: &str, at: &[PathSegment]) -> Result<Option<usize>, EditError> {
        let (parent, step) = split(at)?;
        self.shape(text).admit(step, parent, text, || self.range.start)?;
        let key = match step {
            PathSegment::Index(index) => return Ok(Some(*index).filter(|&index| index < self.members.len())),
            PathSegment::Key(key) => key,
        };
        let mut found = (0..self.members.len()).filter(|&it| scan::key(&text[self.members[it].key.clone()]) == *key);
        let first = found.next();
        match found.next() {
            // Parsers disagree on which of the two counts.
            Some(second) => {
                let message = format!("{} appears twice; remove one", name(at));
                Err(EditError::located(Code::WrongShape, text, self.members[second].key.start, message))
            }
            None => Ok(first),
        }
    }

    fn list<'a>(&self, text: &'a str) -> List<'a> {
        let members = self.members.iter().map(Member::range).collect();
        List { text, range: self.range.clone(), members, comments: Comments::Slashes }
    }
}

impl Json {
    pub fn parse(format: Format, text: &str) -> Result<Json, EditError> {
        Json::parse_around(format, text, Vec::new())
    }

    /// Jumps over the values in `large`, whose text was checked before.
    fn parse_around(format: Format, text: &str, mut large: Vec<Range<usize>>) -> Result<Json, EditError> {
        let mut scanner = Scanner::new(text, format, &large, 0);
        let root = scanner.root()?;
        let found = scanner.large;
        large.extend(found);
        large.sort_by_key(|range| range.start);
        Ok(Json { format, root, large, listed: Memo::default() })
    }

    fn node(&self, text: &str, range: Range<usize>) -> Result<Node, EditError> {
        let list = || Ok(Arc::new(Scanner::new(text, self.format, &self.large, range.start).members()?));
        let is_container = matches!(text.as_bytes()[range.start], b'{' | b'[');
        let members = if is_container { self.listed.get(&range.start, list)? } else { Arc::default() };
        Ok(Node { range, members })
    }

    fn locate(&self, text: &str, at: &[PathSegment]) -> Result<Option<Range<usize>>, EditError> {
        let mut found = self.root.clone();
        for depth in 0..at.len() {
            let Some(range) = found else { break };
            let node = self.node(text, range)?;
            found = node.index_of(text, &at[..=depth])?.map(|index| node.members[index].value.clone());
        }
        Ok(found)
    }

    fn parent(&self, text: &str, at: &[PathSegment]) -> Result<Node, EditError> {
        self.node(text, self.locate(text, split(at)?.0)?.ok_or_else(EditError::unsafe_edit)?)
    }

    /// Returns the parent of an existing member, and the member's index in it.
    fn member(&self, text: &str, at: &[PathSegment]) -> Result<(Node, usize), EditError> {
        let parent = self.parent(text, at)?;
        let index = parent.index_of(text, at)?.ok_or_else(EditError::unsafe_edit)?;
        Ok((parent, index))
    }

    /// Returns the comments in a value, or in a member if `range` starts with a key.
    fn comments<'a>(&self, text: &'a str, range: &Range<usize>, keyed: bool) -> Result<Vec<&'a str>, EditError> {
        let mut scanner = Scanner::new(text, self.format, &[], range.start);
        scanner.comments = Some(Vec::new());
        if keyed { scanner.member() } else { scanner.skip(0).map(drop) }?;
        Ok(scanner.comments.unwrap_or_default())
    }

    /// Takes the style from the root, which is where a file shows its habits.
    fn style<'a>(&self, text: &'a str) -> Result<Style<'a>, EditError> {
        let mut style = Style::default();
        let Some(range) = self.root.clone() else { return Ok(style) };
        let root = self.node(text, range)?;
        let (Some(first), Some(last)) = (root.members.first(), root.members.last()) else { return Ok(style) };
        if starts_line(text, first.key.start) {
            let indent = line_indent(text, first.key.start);
            style.habits.unit = indent.strip_prefix(line_indent(text, root.range.start)).unwrap_or(indent);
        } else if !text[..first.key.start].ends_with(' ') {
            style.habits.padding = "";
        }
        let unspaced = text[..first.value.start].ends_with(':') || text[..last.value.start].ends_with(',');
        style.habits.space = if unspaced { "" } else { " " };
        style.bare_keys = !first.key.is_empty() && !text[first.key.start..].starts_with(['"', '\'']);
        style.habits.trailing_comma = text[Comments::Slashes.gap(text, last.value.end).end..].starts_with(',');
        Ok(style)
    }

    /// Tells whether an edit of the container `old` made just these changes. The members that are not `touched` must be
    /// the very same text, and nothing outside the container may have changed.
    fn is_as_intended(
        &self,
        text: &str,
        old: &Node,
        touched: &BTreeSet<usize>,
        splices: &[Splice],
        changes: &[Change],
    ) -> bool {
        let Ok(new) = self.parent(text, changes[0].at) else { return false };
        let mut written = BTreeSet::new();
        for (at, value) in changes.iter().filter_map(|change| Some((change.at, change.value?))) {
            let Ok(Some(index)) = new.index_of(text, at) else { return false };
            if !self.value(text, at).is_ok_and(|found| found.as_ref() == Some(value)) {
                return false;
            }
            written.insert(index);
        }
        let brackets = |node: &Node| [node.range.start, node.range.end - 1].map(|at| at..at + 1);
        let inside = |splice: &Splice| old.range.start < splice.range.start && splice.range.end < old.range.end;
        let others = |node: &Node, skipped: &BTreeSet<usize>| {
            let members = node.members.iter().enumerate().filter(|(index, _)| !skipped.contains(index));
            members.map(|(_, member)| member.range()).chain(brackets(node)).collect::<Vec<_>>()
        };
        splices.iter().all(inside)
            && others(old, touched).iter().map(|it| moved(it, splices)).eq(others(&new, &written).into_iter().map(Some))
    }
}

impl Syntax for Json {
    fn shape(&self, text: &str, at: &[PathSegment]) -> Result<Option<Shape>, EditError> {
        match self.locate(text, at)? {
            Some(range) => Ok(Some(self.node(text, range)?.shape(text))),
            None => Ok(at.is_empty().then_some(Shape::Vacant)),
        }
    }

    fn value(&self, text: &str, at: &[PathSegment]) -> Result<Option<Value>, EditError> {
        let Some(range) = self.locate(text, at)? else { return Ok(None) };
        Ok(Some(Scanner::new(text, self.format, &[], range.start).value()?))
    }

    fn source(&self, text: &str, at: &[PathSegment]) -> Result<Vec<Piece>, EditError> {
        Ok(self.locate(text, at)?.map_or_else(Vec::new, |range| Piece::whole(&text[range])))
    }

    fn insert(&self, text: &str, at: &[PathSegment], value: &Value, layout: &mut Option<EmptyLayout>) -> Splices {
        let style = self.style(text)?;
        if self.root.is_none() {
            *layout = Some(EmptyLayout::Made);
            return Ok(vec![Splice::append(text, &style.value(&nest(at, value), Some("")))]);
        }
        let (parent_path, step) = split(at)?;
        let parent = self.parent(text, at)?;
        // An empty container opens into several lines if it is the root, or if its key starts a line.
        let expand = parent_path.is_empty() || {
            let (holder, index) = self.member(text, parent_path)?;
            starts_line(text, holder.members[index].key.start)
        };
        // A root that we made stays ours, even if someone has emptied it.
        let mut layout_of_made = None;
        let layout = if *layout == Some(EmptyLayout::Made) { &mut layout_of_made } else { layout };
        Ok(parent.list(text).append(&style.habits, expand, layout, |indent| style.member(step.key(), value, indent)))
    }

    fn replace(
        &self,
        text: &str,
        at: &[PathSegment],
        value: &Value,
        inner: InnerComments,
        _: &mut Option<EmptyLayout>,
    ) -> Splices {
        let (parent, index) = self.member(text, at)?;
        let Member { key, value: old } = parent.members[index].clone();
        let indent = starts_line(text, key.start).then(|| line_indent(text, key.start));
        let mut splices = vec![Splice::fitted(text, old.clone(), &self.style(text)?.value(value, indent))];
        let comments = if inner == InnerComments::Keep { self.comments(text, &old, false)? } else { Vec::new() };
        if !comments.is_empty() {
            splices.push(parent.list(text).leave_comments(key.start..key.start, &comments));
        }
        Ok(splices)
    }

    fn restore(&self, text: &str, at: &[PathSegment], source: &[Piece]) -> Splices {
        let (parent, index) = self.member(text, at)?;
        Ok(vec![Splice::exact(parent.members[index].value.clone(), Piece::only(source)?)])
    }

    fn delete(&self, text: &str, at: &[PathSegment], layout: &mut Option<EmptyLayout>) -> Splices {
        let (parent, index) = self.member(text, at)?;
        let range = &parent.range;
        let last_of_our_root = at.len() == 1 && parent.members.len() == 1 && *layout == Some(EmptyLayout::Made);
        if last_of_our_root && starts_line(text, range.start) && ends_line(text, range.end) {
            *layout = None;
            let comments = self.comments(text, range, false)?;
            return Ok(vec![Splice::drop_lines(text, range.clone(), &comments)]);
        }
        let member = &parent.members[index];
        let comments = self.comments(text, &member.range(), !member.key.is_empty())?;
        Ok(parent.list(text).remove(index, &comments, layout))
    }

    fn apply(&self, buffer: &mut Buffer, splices: &[Splice], changes: &[Change]) -> Result<Arc<dyn Syntax>, EditError> {
        let parent = self.root.as_ref().map(|_| self.parent(&buffer.text, changes[0].at)).transpose()?;
        let mut touched = BTreeSet::new();
        for (parent, change) in parent.iter().flat_map(|parent| changes.iter().map(move |change| (parent, change))) {
            touched.extend(parent.index_of(&buffer.text, change.at)?);
        }
        buffer.apply(splices);
        let untouched = self.large.iter().filter_map(|range| moved(range, splices)).collect();
        let new = Json::parse_around(self.format, &buffer.text, untouched)?;
        let as_intended = match (parent, &new.root, changes) {
            (Some(parent), Some(_), _) => new.is_as_intended(&buffer.text, &parent, &touched, splices, changes),
            (None, _, [Change { at, value }]) => new.value(&buffer.text, &[])? == value.map(|value| nest(at, value)),
            (Some(root), None, [Change { at: [_], value: None }]) => root.members.len() == 1,
            _ => false,
        };
        if as_intended { Ok(Arc::new(new)) } else { Err(EditError::unsafe_edit()) }
    }
}
