//! Finds where each header, pair, inline member and comment of a TOML text lies.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use toml_parser::Source;
use toml_parser::parser::{Event, EventKind, RecursionGuard, parse_document};

use crate::edit::{EditError, MAX_DEPTH, PathSegment};

#[derive(Debug, Default)]
pub struct Outline {
    pub statements: Vec<Statement>,
    pub comments: Vec<Range<usize>>,
}

/// A statement is a header, or a pair outside any braces.
#[derive(Debug)]
pub struct Statement {
    /// This is the path of the header that it is, or stands under. Arrays of tables add their indexes.
    pub section: Arc<[PathSegment]>,
    /// A header has no key.
    pub member: Member,
}

#[derive(Debug, Default)]
pub struct Member {
    /// The key has one step for each part of a dotted key, or the index in an array.
    pub key: Vec<PathSegment>,
    pub start: usize,
    pub value: Range<usize>,
    /// These are the members of an inline table or an array.
    pub members: Vec<Member>,
}

impl Statement {
    pub fn is_header(&self) -> bool {
        self.member.key.is_empty()
    }

    pub fn path(&self) -> impl Iterator<Item = &PathSegment> {
        self.section.iter().chain(&self.member.key)
    }

    pub fn depth(&self) -> usize {
        self.section.len() + self.member.key.len()
    }

    pub fn is_within(&self, at: &[PathSegment]) -> bool {
        self.path().take(at.len()).eq(at)
    }
}

impl Outline {
    /// Refuses only deep nesting. The outline of a text with other faults is of no use, and does no harm.
    pub fn of(text: &str) -> Result<Outline, EditError> {
        let source = Source::new(text);
        let mut events: Vec<Event> = Vec::new();
        parse_document(&source.lex().into_vec(), &mut RecursionGuard::new(&mut events, MAX_DEPTH as u32), &mut ());

        let mut builder = Builder::default();
        for event in events {
            let span = event.span().start()..event.span().end();
            if event.kind() == EventKind::SimpleKey {
                let mut key = String::new();
                source.get(event).inspect(|raw| raw.decode_key(&mut key, &mut ()));
                builder.key.push(PathSegment::Key(key));
            }
            builder.take(event.kind(), span.clone());
            if builder.depth() > MAX_DEPTH {
                return Err(EditError::too_deep(text, span.start, MAX_DEPTH));
            }
        }
        Ok(builder.outline)
    }
}

#[derive(Default)]
struct Builder {
    outline: Outline,
    section: Arc<[PathSegment]>,
    /// This says how many elements each array of tables has so far.
    lengths: HashMap<Vec<PathSegment>, usize>,
    /// This is the key or header being read, and where it starts.
    key: Vec<PathSegment>,
    start: Option<usize>,
    /// These are the inline tables and arrays that are not closed yet.
    open: Vec<Member>,
}

impl Builder {
    fn take(&mut self, kind: EventKind, span: Range<usize>) {
        match kind {
            EventKind::StdTableOpen | EventKind::ArrayTableOpen => {
                self.section = Arc::default();
                self.start = Some(span.start);
            }
            EventKind::StdTableClose | EventKind::ArrayTableClose => {
                self.enter_section(kind == EventKind::ArrayTableClose);
                let start = self.start.take().unwrap_or(span.start);
                self.finish(Member { start, value: span, ..Member::default() });
            }
            EventKind::SimpleKey => self.start = self.start.or(Some(span.start)),
            EventKind::Scalar => {
                let member = self.member(span);
                self.finish(member);
            }
            EventKind::InlineTableOpen | EventKind::ArrayOpen => {
                let member = self.member(span);
                self.open.push(member);
            }
            EventKind::InlineTableClose | EventKind::ArrayClose => {
                if let Some(mut member) = self.open.pop() {
                    member.value.end = span.end;
                    self.finish(member);
                }
            }
            EventKind::Comment => self.outline.comments.push(span),
            // Only a line that is not valid leaves a key behind.
            EventKind::Newline if self.open.is_empty() => self.key.clear(),
            _ => {}
        }
    }

    fn enter_section(&mut self, new_element: bool) {
        let mut path = Vec::new();
        let mut keys = std::mem::take(&mut self.key).into_iter().peekable();
        while let Some(key) = keys.next() {
            path.push(key);
            if new_element && keys.peek().is_none() {
                *self.lengths.entry(path.clone()).or_default() += 1;
            }
            path.extend(self.lengths.get(&path).map(|length| PathSegment::Index(length - 1)));
        }
        self.section = path.into();
    }

    fn member(&mut self, value: Range<usize>) -> Member {
        let mut key = std::mem::take(&mut self.key);
        if key.is_empty() {
            key.push(PathSegment::Index(self.open.last().map_or(0, |array| array.members.len())));
        }
        Member { key, start: self.start.take().unwrap_or(value.start), value, members: Vec::new() }
    }

    fn finish(&mut self, member: Member) {
        match self.open.last_mut() {
            Some(parent) => parent.members.push(member),
            None => self.outline.statements.push(Statement { section: self.section.clone(), member }),
        }
    }

    /// Returns how many containers are around the current position, the root included.
    fn depth(&self) -> usize {
        self.section.len() + self.open.iter().map(|member| member.key.len()).sum::<usize>() + self.key.len().max(1)
    }
}
