//! Finds a YAML text's value, and where each of its nodes and comments lies.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, StructureStyle};
use serde_json::{Map, Value};

use super::scalar::resolve;
use crate::code::Code;
use crate::edit::list::Comments;
use crate::edit::splice::{BLANKS, body_start, break_before, line_end, spaces_start};
use crate::edit::{EditError, MAX_DEPTH};

/// Aliases can make a few lines into gigabytes. They may add this much, in nodes and bytes, and the text's length.
const ALIAS_ALLOWANCE: usize = 1 << 20;

#[derive(Debug, Default)]
pub struct Tree {
    pub value: Value,
    pub root: Node,
    pub comments: Vec<Range<usize>>,
    /// The text ends within a block scalar, whose value a line break would change.
    pub ends_in_scalar: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Scalar,
    Alias,
    Block,
    Flow,
}

#[derive(Debug, Default)]
pub struct Node {
    pub kind: Kind,
    pub anchored: bool,
    /// Only a member of a map has a key.
    pub key: Option<String>,
    /// This is the start of its key or dash.
    pub start: usize,
    /// This position is just after its colon or dash.
    pub lead: usize,
    /// The range leaves out anchor and tag. A missing value is empty, at `lead`.
    pub value: Range<usize>,
    pub members: Vec<Node>,
}

impl Node {
    pub fn range(&self) -> Range<usize> {
        self.start..self.value.end
    }

    /// Returns all that follows the colon or dash.
    pub fn tail(&self) -> Range<usize> {
        self.lead..self.value.end
    }
}

/// This is a value, with how deep it nests and how much memory it takes, roughly.
#[derive(Clone, Default)]
struct Measured {
    value: Value,
    height: usize,
    weight: usize,
}

/// This is a container whose end has not come yet.
struct Open {
    node: Node,
    content: Measured,
    anchor: usize,
    keys: HashSet<String>,
    key: Option<PendingKey>,
}

/// This is a key whose value comes next.
struct PendingKey {
    text: String,
    start: usize,
    /// The key is `<<`.
    merges: bool,
}

struct Builder<'a> {
    text: &'a str,
    tree: Tree,
    open: Vec<Open>,
    anchors: HashMap<usize, Measured>,
    allowance: usize,
    /// This is the end of the last token that was seen.
    cursor: usize,
}

impl Tree {
    pub fn parse(text: &str) -> Result<Tree, EditError> {
        let offset = body_start(text);
        let options = granit_parser::options! {
            max_buffered_comment_events: usize::MAX,
            block_scalar_eof_without_line_feed: true,
        };
        let (tree, allowance) = (Tree::default(), ALIAS_ALLOWANCE + text.len());
        let mut builder = Builder { text, tree, open: Vec::new(), anchors: HashMap::new(), allowance, cursor: offset };
        let mut documents = 0;
        for event in Parser::new_from_str_with_options(&text[offset..], options) {
            let (event, span) = event.map_err(|error| {
                let position = offset + error.marker().byte_offset().unwrap_or(0);
                match error.kind() {
                    granit_parser::ErrorKind::RecursionLimitExceeded => EditError::too_deep(text, position, MAX_DEPTH),
                    _ => EditError::unparsable(text, position, &error.info()),
                }
            })?;
            let span = span.byte_range().map_or(offset..offset, |span| offset + span.start..offset + span.end);
            documents += usize::from(matches!(event, Event::DocumentStart { .. }));
            if documents > 1 {
                return Err(builder.error(Code::WrongShape, span.start, "the file may hold only one document"));
            }
            builder.take(event, span)?;
        }
        Ok(builder.tree)
    }
}

impl Builder<'_> {
    fn take(&mut self, event: Event, span: Range<usize>) -> Result<(), EditError> {
        match event {
            Event::Comment { .. } => self.tree.comments.push(span.start..line_end(self.text, span.start)),
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let mut node = self.begin(Kind::Scalar, anchor_id, &span);
                node.value = self.scalar_range(&value, style, span, node.lead);
                let typed = matches!(style, ScalarStyle::Plain { .. }) && tag.is_none_or(|tag| tag.suffix() != "str");
                let merges = typed && value == "<<";
                let resolved = if typed { resolve(&value) } else { value.as_ref().into() };
                let content = Measured { value: resolved, height: 0, weight: 1 + value.len() };
                self.finish(node, content, anchor_id, Some((&value, merges)))?;
            }
            Event::Alias { anchor_id, .. } => {
                let node = self.begin(Kind::Alias, 0, &span);
                let Some(weight) = self.anchors.get(&anchor_id).map(|anchored| anchored.weight) else {
                    return Err(self.error(Code::Unparsable, span.start, "this alias lies within its own anchor"));
                };
                self.spend(weight, span.start)?;
                let content = self.anchors[&anchor_id].clone();
                self.check_depth(content.height, span.start)?;
                self.finish(node, content, 0, None)?;
            }
            Event::MappingStart { style, anchor_id, .. } => self.open(style, anchor_id, span, Map::new().into())?,
            Event::SequenceStart { style, anchor_id, .. } => self.open(style, anchor_id, span, Value::Array(vec![]))?,
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => {
                let Some(Open { mut node, content, anchor, .. }) = self.open.pop() else { return Ok(()) };
                node.value.end = if node.kind == Kind::Flow { span.start + 1 } else { self.cursor };
                self.finish(node, content, anchor, None)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Starts a node, and finds the dash, colon, comma or `?` before it, which the parser does not report.
    fn begin(&mut self, kind: Kind, anchor: usize, span: &Range<usize>) -> Node {
        let text = self.text;
        let next = Comments::Hash.gap(text, self.cursor).end;
        let (start, lead) = match self.open.last() {
            Some(Open { key: Some(PendingKey { start, .. }), .. }) => {
                (*start, if text[next..].starts_with(':') { next + 1 } else { self.cursor })
            }
            Some(Open { node: Node { kind: Kind::Flow, .. }, .. }) => {
                let start = Comments::Hash.gap(text, next + usize::from(text[next..].starts_with(','))).end;
                (start, start)
            }
            Some(parent) if parent.content.value.is_array() => {
                let dash = self.next_dash();
                (dash, (dash + 1).min(text.len()))
            }
            // A key after `?` may be empty, and the parser then places it at the next token.
            Some(_) if text[next..].split(BLANKS).next() == Some("?") => (next, next + 1),
            _ => (span.start.max(self.cursor), span.start.max(self.cursor)),
        };
        self.cursor = lead;
        let value = span.start.max(lead)..span.end.max(lead);
        Node { kind, anchored: anchor != 0, key: None, start, lead, value, members: Vec::new() }
    }

    /// An anchor or a tag may come before the first dash.
    fn next_dash(&self) -> usize {
        let mut position = self.cursor;
        loop {
            position = Comments::Hash.gap(self.text, position).end;
            match self.text[position..].split(BLANKS).next() {
                None | Some("" | "-") => return position,
                Some(word) => position += word.len(),
            }
        }
    }

    fn scalar_range(&mut self, value: &str, style: ScalarStyle, span: Range<usize>, lead: usize) -> Range<usize> {
        let text = self.text;
        match style {
            ScalarStyle::Plain { .. } if value.is_empty() || (value == "~" && text.get(span.clone()) != Some("~")) => {
                lead..lead
            }
            ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. } => {
                // The parser reads on to the next token. Blank lines are the scalar's only if its value keeps them.
                let mut end = break_before(text, spaces_start(text, span.end)).unwrap_or(span.end);
                if !value.ends_with("\n\n") && value != "\n" {
                    end = std::iter::successors(Some(end), |&end| break_before(text, end)).last().unwrap_or(end);
                }
                let end = line_end(text, end.max(lead));
                self.tree.ends_in_scalar = end == text.len();
                lead..end
            }
            _ => span.start.max(lead)..span.end.max(lead),
        }
    }

    fn open(
        &mut self,
        style: StructureStyle,
        anchor: usize,
        span: Range<usize>,
        value: Value,
    ) -> Result<(), EditError> {
        self.check_depth(1, span.start)?;
        // The pair in `[key: value]` is a flow map without braces.
        let bracket = if value.is_array() { "[" } else { "{" };
        let bracketed =
            style == StructureStyle::Flow && self.text.get(span.clone()).is_some_and(|it| it.starts_with(bracket));
        let node = self.begin(if bracketed { Kind::Flow } else { Kind::Block }, anchor, &span);
        if bracketed {
            self.cursor = span.start + 1;
        }
        let content = Measured { value, height: 1, weight: 1 };
        self.open.push(Open { node, content, anchor, keys: HashSet::new(), key: None });
        Ok(())
    }

    /// `as_key` is a scalar's text, and whether it is the merge key.
    fn finish(
        &mut self,
        mut node: Node,
        content: Measured,
        anchor: usize,
        as_key: Option<(&str, bool)>,
    ) -> Result<(), EditError> {
        node.value.end = node.value.end.max(node.value.start);
        self.cursor = node.value.end;
        if anchor != 0 {
            self.spend(content.weight, node.start)?;
            self.anchors.insert(anchor, content.clone());
        }
        let Some(parent) = self.open.last_mut() else {
            (self.tree.root, self.tree.value) = (node, content.value);
            return Ok(());
        };
        parent.content.height = parent.content.height.max(content.height + 1);
        parent.content.weight += content.weight;
        match (&mut parent.content.value, parent.key.take()) {
            (Value::Array(items), _) => items.push(content.value),
            (Value::Object(map), Some(PendingKey { text: key, merges, .. })) => {
                if merges {
                    merge(map, content.value);
                } else {
                    map.insert(key.clone(), content.value);
                }
                node.key = Some(key);
            }
            _ => {
                let (key, merges) = as_key.unwrap_or((&self.text[node.value.clone()], false));
                parent.key = Some(PendingKey { text: key.to_owned(), start: node.start, merges });
                let first = parent.keys.insert(key.to_owned()) || merges;
                return if first { Ok(()) } else { Err(self.error(Code::Unparsable, node.start, "duplicate key")) };
            }
        }
        parent.node.members.push(node);
        Ok(())
    }

    fn check_depth(&self, height: usize, position: usize) -> Result<(), EditError> {
        if self.open.len() + height > MAX_DEPTH {
            Err(EditError::too_deep(self.text, position, MAX_DEPTH))
        } else {
            Ok(())
        }
    }

    fn spend(&mut self, weight: usize, position: usize) -> Result<(), EditError> {
        let message = "anchors and aliases repeat more than the limit of 1 MiB beyond the file's own size";
        self.allowance =
            self.allowance.checked_sub(weight).ok_or_else(|| self.error(Code::TooDeep, position, message))?;
        Ok(())
    }

    fn error(&self, code: Code, position: usize, message: &str) -> EditError {
        EditError::located(code, self.text, position, message)
    }
}

/// A map's own keys win over merged ones, and earlier merged maps over later ones.
fn merge(map: &mut Map<String, Value>, source: Value) {
    match source {
        Value::Object(fields) => fields.into_iter().for_each(|(key, value)| _ = map.entry(key).or_insert(value)),
        Value::Array(sources) => sources.into_iter().for_each(|source| merge(map, source)),
        _ => {}
    }
}
