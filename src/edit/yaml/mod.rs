//! This is the editor for YAML.

mod print;
mod scalar;
mod tree;

use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;

use self::print::{Style, flow, flow_member, takes_lines};
use self::scalar::NULLS;
use self::tree::{Kind, Node, Tree};
use super::empty_layouts::EmptyLayout;
use super::list::{Comments, Habits, List};
use super::path::{Shape, name, nest, walk};
use super::splice::{
    Buffer, SPACES, Splice, comments_within, is_spaces, line_end, line_indent, line_start, lines_below, starts_line,
};
use super::syntax::{Change, InnerComments, Piece, Splices, Syntax, split};
use super::{EditError, PathSegment};
use crate::code::Code;

#[derive(Debug)]
pub struct Yaml {
    tree: Tree,
}

/// This is a container that may be edited, and the one that holds it.
#[derive(Clone, Copy)]
struct Parent<'a> {
    node: &'a Node,
    holder: Option<&'a Node>,
}

pub fn print(value: &Value) -> String {
    (if takes_lines(value) { Style::default().lines(value, 0) } else { flow(value, false) }) + "\n"
}

impl Node {
    fn index_of(&self, step: &PathSegment) -> Option<usize> {
        match step {
            PathSegment::Key(key) => self.members.iter().position(|member| member.key.as_ref() == Some(key)),
            PathSegment::Index(index) => Some(*index).filter(|&index| index < self.members.len()),
        }
    }

    fn member(&self, step: &PathSegment) -> Option<&Node> {
        self.index_of(step).map(|index| &self.members[index])
    }

    /// The keys in `? a` and `{a}` have no colon for a value to follow.
    fn require_colon(&self, text: &str) -> Result<(), EditError> {
        if self.key.is_none() || text[..self.lead].ends_with(':') {
            return Ok(());
        }
        Err(EditError::located(Code::UnsafeEdit, text, self.start, "this key has no colon; add one"))
    }

    fn column(&self, text: &str) -> usize {
        self.start.saturating_sub(line_start(text, self.start))
    }

    fn list<'a>(&self, text: &'a str) -> List<'a> {
        let members = self.members.iter().map(Node::range).collect();
        List { text, range: self.value.clone(), members, comments: Comments::Hash }
    }

    /// Returns how far in the first block map, or block sequence, stands from its key.
    fn first_indent(&self, text: &str, of_map: bool) -> Option<usize> {
        self.members.iter().filter(|member| member.kind == Kind::Block).find_map(|member| {
            let first = member.members.first()?;
            if member.key.is_some() && first.key.is_some() == of_map && starts_line(text, first.start) {
                return first.column(text).checked_sub(member.column(text));
            }
            member.first_indent(text, of_map)
        })
    }
}

impl Yaml {
    pub fn parse(text: &str) -> Result<Yaml, EditError> {
        Ok(Yaml { tree: Tree::parse(text)? })
    }

    fn find(&self, text: &str, at: &[PathSegment]) -> Result<Option<&Value>, EditError> {
        walk(&self.tree.value, at, text, |at| {
            at.iter().fold(&self.tree.root, |node, step| node.member(step).unwrap_or(node)).start
        })
    }

    /// Refuses a path through anything shared, where an edit would show in other places too.
    fn parent(&self, text: &str, at: &[PathSegment]) -> Result<Parent<'_>, EditError> {
        let mut parent = Parent { node: &self.tree.root, holder: None };
        for depth in 0..at.len() {
            let node = parent.node;
            if node.anchored || node.kind == Kind::Alias {
                let how = if node.anchored { "has an anchor" } else { "is an alias" };
                return Err(shared(text, node, &at[..depth], how));
            }
            if depth + 1 < at.len() {
                let member = node.member(&at[depth]).ok_or_else(|| shared(text, node, &at[..=depth], MERGED))?;
                parent = Parent { node: member, holder: Some(node) };
            }
        }
        Ok(parent)
    }

    /// Returns the parent of an existing member, and the member's index in it.
    fn member(&self, text: &str, at: &[PathSegment]) -> Result<(Parent<'_>, usize), EditError> {
        let parent = self.parent(text, at)?;
        let index = parent.node.index_of(split(at)?.1).ok_or_else(|| shared(text, parent.node, at, MERGED))?;
        Ok((parent, index))
    }

    fn style(&self, text: &str) -> Style {
        let indent = |of_map| self.tree.root.first_indent(text, of_map);
        let map_indent = indent(true).or(indent(false)).filter(|&indent| indent > 0).unwrap_or(2);
        Style { map_indent, sequence_indent: indent(false).unwrap_or(map_indent) }
    }

    fn comments<'a>(&self, text: &'a str, range: &Range<usize>) -> Vec<&'a str> {
        comments_within(text, &self.tree.comments, range)
    }

    fn append_to_block(&self, text: &str, node: &Node, key: Option<&str>, value: &Value) -> Splices {
        let last = node.members.last().ok_or_else(EditError::unsafe_edit)?;
        let column = last.column(text);
        let lines = self.style(text).member(key, value, column);
        if self.tree.ends_in_scalar && last.value.end == text.len() && key.is_some() {
            return Ok(vec![Splice::above(text, last.start, &lines)]);
        }
        Ok(vec![Splice::below(text, inner_comments_end(text, last, column), &lines)])
    }

    /// Gives a first member to a node that is missing, `null`, `{}` or `[]`. `None` leaves it to the flow style.
    fn begin_block(
        &self,
        text: &str,
        parent: Parent,
        first: &Value,
        layout: &mut Option<EmptyLayout>,
    ) -> Option<Vec<Splice>> {
        let Parent { node, holder } = parent;
        let old = &text[node.tail()];
        let style = self.style(text);
        if !spells_nothing(old, first.is_object()) {
            return None;
        }
        let splices = match holder {
            None if old.is_empty() => return Some(vec![Splice::append(text, &style.lines(first, 0))]),
            None if node.range() == (line_start(text, node.start)..line_end(text, node.start)) => {
                vec![Splice::fitted(text, node.range(), &style.lines(first, 0))]
            }
            Some(holder) if holder.kind == Kind::Block && (node.key.is_some() || node.kind == Kind::Scalar) => {
                let column = node.column(text);
                let lines = style.lines(first, column + style.indent(first.is_object() || node.key.is_none()));
                vec![Splice::cut(node.tail()), Splice::below(text, inner_comments_end(text, node, column), &lines)]
            }
            _ => return None,
        };
        *layout = (old != empty_tail(first.is_object())).then(|| EmptyLayout::Spelled(old.to_owned()));
        Some(splices)
    }

    fn delete_from_block(&self, text: &str, parent: Parent, index: usize, spelled: Option<&str>) -> Vec<Splice> {
        let Parent { node, holder } = parent;
        let member = &node.members[index];
        let empty = empty_tail(member.key.is_some());
        let only = node.members.len() == 1;
        let in_place = |range: Range<usize>, new: &str| {
            let comments = Splice::hoist(text, range.start, &self.comments(text, &range));
            comments.into_iter().chain([Splice::exact(range, new)]).collect()
        };
        match (node.members.get(index + 1), spelled) {
            // The first member can share its line with a dash.
            (Some(next), _) if !starts_line(text, member.start) => in_place(member.start..next.start, ""),
            (None, _) if !starts_line(text, member.start) => in_place(member.range(), empty.trim_start()),
            (None, Some(spelled)) if holder.is_none() => in_place(member.range(), spelled),
            _ => {
                let lines = member.start..line_end(text, member.value.end);
                let mut splices = vec![Splice::drop_lines(text, lines.clone(), &self.comments(text, &lines))];
                if only && holder.is_some() {
                    splices.push(Splice::exact(node.lead..node.lead, spelled.unwrap_or(empty)));
                }
                splices
            }
        }
    }
}

const MERGED: &str = "comes from a merge (`<<`)";

fn shared(text: &str, node: &Node, at: &[PathSegment], how: &str) -> EditError {
    let message = format!("{} {how}, so an edit could show in other places too; write it out in full", name(at));
    EditError::located(Code::UnsafeEdit, text, node.start, message)
}

fn empty_tail(map: bool) -> &'static str {
    if map { " {}" } else { " []" }
}

/// Tells whether this is a null, or an empty map or sequence, on one line.
fn spells_nothing(tail: &str, map: bool) -> bool {
    let token = tail.trim_start_matches(SPACES);
    let (open, close) = if map { ('{', '}') } else { ('[', ']') };
    NULLS.contains(&token) || token.strip_prefix(open).and_then(|it| it.strip_suffix(close)).is_some_and(is_spaces)
}

/// Returns the end of a member at `column`, with the comments below it that stand further in and so belong to it.
fn inner_comments_end(text: &str, member: &Node, column: usize) -> usize {
    let is_inner = |line: &Range<usize>| {
        let indent = line_indent(text, line.start).len();
        indent > column && text[line.start + indent..].starts_with('#')
    };
    lines_below(text, member.value.end).take_while(is_inner).last().map_or(member.value.end, |line| line.end)
}

impl Syntax for Yaml {
    fn shape(&self, text: &str, at: &[PathSegment]) -> Result<Option<Shape>, EditError> {
        Ok(self.find(text, at)?.map(Shape::of))
    }

    fn value(&self, text: &str, at: &[PathSegment]) -> Result<Option<Value>, EditError> {
        Ok(self.find(text, at)?.filter(|value| !(at.is_empty() && value.is_null())).cloned())
    }

    fn source(&self, text: &str, at: &[PathSegment]) -> Result<Vec<Piece>, EditError> {
        let (parent, index) = self.member(text, at)?;
        Ok(Piece::whole(&text[parent.node.members[index].tail()]))
    }

    fn insert(&self, text: &str, at: &[PathSegment], value: &Value, layout: &mut Option<EmptyLayout>) -> Splices {
        let parent = self.parent(text, at)?;
        let (node, key) = (parent.node, split(at)?.1.key());
        node.require_colon(text)?;
        if node.kind == Kind::Block {
            return self.append_to_block(text, node, key, value);
        }
        let first = nest(&at[at.len() - 1..], value);
        if let Some(splices) = self.begin_block(text, parent, &first, layout) {
            return Ok(splices);
        }
        if node.kind == Kind::Flow {
            return Ok(node.list(text).append(&Habits::default(), false, layout, |_| flow_member(key, value)));
        }
        // What is left is a null between brackets, or on a line of its own.
        *layout = Some(EmptyLayout::Spelled(text[node.value.clone()].to_owned()));
        let space = if node.value.is_empty() { " " } else { "" };
        Ok(vec![Splice::exact(node.value.clone(), format!("{space}{}", flow(&first, true)))])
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
        let member = &parent.node.members[index];
        member.require_colon(text)?;
        let new = match parent.node.kind {
            Kind::Flow => format!("{}{}", if member.key.is_some() { " " } else { "" }, flow(value, true)),
            _ if member.kind == Kind::Flow && !member.members.is_empty() => format!(" {}", flow(value, false)),
            _ => self.style(text).tail(member.key.is_some(), value, member.column(text)),
        };
        let comments = if inner == InnerComments::Keep { self.comments(text, &member.tail()) } else { Vec::new() };
        let splice = Splice::fitted(text, member.tail(), &new);
        Ok(Splice::hoist(text, member.start, &comments).into_iter().chain([splice]).collect())
    }

    fn restore(&self, text: &str, at: &[PathSegment], source: &[Piece]) -> Splices {
        let (parent, index) = self.member(text, at)?;
        Ok(vec![Splice::exact(parent.node.members[index].tail(), Piece::only(source)?)])
    }

    fn delete(&self, text: &str, at: &[PathSegment], layout: &mut Option<EmptyLayout>) -> Splices {
        let (parent, index) = self.member(text, at)?;
        let node = parent.node;
        let member = &node.members[index];
        let spelled =
            match layout.take_if(|layout| node.members.len() == 1 && matches!(layout, EmptyLayout::Spelled(_))) {
                Some(EmptyLayout::Spelled(spelled)) if spells_nothing(&spelled, member.key.is_some()) => Some(spelled),
                _ => None,
            };
        if node.kind == Kind::Block {
            return Ok(self.delete_from_block(text, parent, index, spelled.as_deref()));
        }
        Ok(match spelled.filter(|_| self.comments(text, &node.value).is_empty()) {
            Some(spelled) if spelled.is_empty() => vec![Splice::cut(node.tail())],
            Some(spelled) => vec![Splice::exact(node.value.clone(), spelled)],
            None => node.list(text).remove(index, &self.comments(text, &member.range()), layout),
        })
    }

    fn apply(&self, buffer: &mut Buffer, splices: &[Splice], changes: &[Change]) -> Result<Arc<dyn Syntax>, EditError> {
        buffer.apply(splices);
        let new = Yaml::parse(&buffer.text)?;
        Change::check(changes, &self.tree.value, &new.tree.value)?;
        Ok(Arc::new(new))
    }
}
