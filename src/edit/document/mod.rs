//! A document is a user's file, open for editing. What is the same in every format is decided here.

mod siblings;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::empty_layouts::{EmptyLayout, EmptyLayouts};
use super::path::{Shape, child, member_of, members, name, nest};
use super::splice::{Buffer, Splice};
use super::syntax::{Change, InnerComments, Piece, Syntax, split};
use super::{EditError, Format, MAX_DEPTH, PathSegment};
use crate::code::Code;

/// Each edit is checked by a parse, so a container with more members than this is replaced in one edit.
const MAX_MEMBERS_TO_MERGE: usize = 64;

/// Every edit either gives the old value plus the intended change, or fails and leaves the document as it was.
#[derive(Clone, Debug)]
pub struct Document {
    buffer: Buffer,
    syntax: Arc<dyn Syntax>,
    empty_layouts: EmptyLayouts,
}

/// An excerpt is a value with its exact source text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    value: Value,
    source: Vec<Piece>,
}

impl Excerpt {
    pub fn value(&self) -> &Value {
        &self.value
    }
}

impl Document {
    /// Blank text is an empty map, or an empty array where a path needs one.
    pub fn parse(format: Format, text: String, empty_layouts: EmptyLayouts) -> Result<Document, EditError> {
        let syntax = format.parse(&text)?;
        Ok(Document { buffer: Buffer::new(text), syntax, empty_layouts })
    }

    pub fn text(&self) -> &str {
        &self.buffer.text
    }

    pub fn into_parts(self) -> (String, EmptyLayouts) {
        (self.buffer.text, self.empty_layouts)
    }

    /// A blank file has no value, even at the empty path. A YAML key with no value is `null`.
    pub fn get(&self, at: &[PathSegment]) -> Result<Option<Value>, EditError> {
        self.syntax.value(self.text(), at)
    }

    pub fn has(&self, at: &[PathSegment]) -> Result<bool, EditError> {
        Ok(self.shape(at)?.is_some())
    }

    /// Returns the elements of the array at `at`. There are none if it is missing; any other type is an error.
    pub fn items(&self, at: &[PathSegment]) -> Result<Vec<Value>, EditError> {
        // This fails if something other than an array is there.
        self.shape(&child(at, 0))?;
        Ok(if let Some(Value::Array(items)) = self.get(at)? { items } else { Vec::new() })
    }

    /// Inserts the value, making its parents, or changes as little of the old one as it takes.
    pub fn set(&mut self, at: &[PathSegment], value: &Value) -> Result<(), EditError> {
        self.atomically(|document| match document.get(at)? {
            Some(old) => document.merge(at, &old, value),
            None if at.is_empty() => members(value).try_for_each(|(step, member)| document.insert(&[step], member)),
            None => document.insert(at, value),
        })
    }

    /// Comments in and beside the member stay. The containers that we made go once they are empty.
    pub fn remove(&mut self, at: &[PathSegment]) -> Result<(), EditError> {
        self.atomically(|document| {
            if document.shape(at)?.is_some() {
                document.delete(at)?;
            }
            for parent in (1..at.len()).rev().map(|depth| &at[..depth]) {
                let made = document.empty_layouts.get(parent) == Some(EmptyLayout::Made)
                    && parent[parent.len() - 1].key().is_some();
                match document.shape(parent)? {
                    None => document.empty_layouts.forget(parent),
                    Some(shape) if made && shape.is_empty() => document.delete(parent)?,
                    Some(_) => break,
                }
            }
            Ok(())
        })
    }

    pub fn excerpt(&self, at: &[PathSegment]) -> Result<Option<Excerpt>, EditError> {
        let Some(value) = self.get(at)? else { return Ok(None) };
        Ok(Some(Excerpt { value, source: self.syntax.source(self.text(), at)? }))
    }

    /// Works like [`set`](Self::set), but all of the old value's text goes, for its [`Excerpt`] to bring back.
    pub fn displace(&mut self, at: &[PathSegment], value: &Value) -> Result<(), EditError> {
        self.atomically(|document| match document.shape(at)? {
            Some(_) => document.replace(at, value, InnerComments::Drop),
            None => document.insert(at, value),
        })
    }

    /// Undoes [`displace`](Self::displace) byte for byte. If the file has changed so that the old text no longer
    /// fits, the old value comes back in a new spelling.
    pub fn restore(&mut self, at: &[PathSegment], old: &Excerpt) -> Result<(), EditError> {
        self.atomically(|document| {
            match document.get(at)? {
                // This moves any comments that were added to our value out of the way.
                Some(ours) => document.replace(at, &ours, InnerComments::Keep)?,
                None => document.insert(at, &old.value)?,
            }
            document.edit_member(at, Some(&old.value), |syntax, text, _| syntax.restore(text, at, &old.source))
        })
        .or_else(|_| self.set(at, &old.value))
    }

    fn shape(&self, at: &[PathSegment]) -> Result<Option<Shape>, EditError> {
        if at.len() > MAX_DEPTH {
            return Err(EditError::too_deep("", 0, MAX_DEPTH));
        }
        self.syntax.shape(self.text(), at)
    }

    fn insert(&mut self, at: &[PathSegment], value: &Value) -> Result<(), EditError> {
        let mut depth = at.len();
        let shape = loop {
            depth -= 1;
            if let Some(shape) = self.shape(&at[..depth])? {
                break shape;
            }
        };
        let length = if let Shape::Array(length) = shape { length } else { 0 };
        for (offset, step) in at[depth..].iter().enumerate() {
            // Below the first step, every container is new and so empty.
            let next_index = if offset == 0 { length } else { 0 };
            if matches!(step, &PathSegment::Index(index) if index != next_index) {
                return Err(EditError::shape(format!("{} is past the end of its array", name(&at[..=depth + offset]))));
            }
        }

        let (member, value) = (&at[..=depth], nest(&at[depth + 1..], value));
        self.edit_member(member, Some(&value), |syntax, text, layout| syntax.insert(text, member, &value, layout))?;
        for made in (depth + 1..at.len()).map(|depth| &at[..depth]) {
            self.empty_layouts.put(made, Some(EmptyLayout::Made));
        }
        Ok(())
    }

    fn delete(&mut self, at: &[PathSegment]) -> Result<(), EditError> {
        self.edit_member(at, None, |syntax, text, layout| syntax.delete(text, at, layout))?;
        if let (array, &PathSegment::Index(index)) = split(at)? {
            self.empty_layouts.close_gap(array, index);
        }
        Ok(())
    }

    /// Makes one checked edit that leaves `value` at `at`, and keeps the record of empty layouts up to date.
    fn edit_member(
        &mut self,
        at: &[PathSegment],
        value: Option<&Value>,
        plan: impl FnOnce(&dyn Syntax, &str, &mut Option<EmptyLayout>) -> Result<Vec<Splice>, EditError>,
    ) -> Result<(), EditError> {
        let (parent, _) = split(at)?;
        let mut layout = self.empty_layouts.get(parent);
        let made = layout == Some(EmptyLayout::Made) && !parent.is_empty();
        let splices = plan(&*self.syntax, self.text(), &mut layout)?;
        if !made {
            self.empty_layouts.put(parent, layout);
        }
        self.empty_layouts.forget(at);
        // A position in the new text would mean nothing to someone who reads the old one.
        self.syntax = self.syntax.apply(&mut self.buffer, &splices, &[Change { at, value }]).map_err(|error| {
            if error.code == Code::TooDeep { EditError { at: None, ..error } } else { EditError::unsafe_edit() }
        })?;
        Ok(())
    }

    fn replace(&mut self, at: &[PathSegment], value: &Value, inner: InnerComments) -> Result<(), EditError> {
        self.edit_member(at, Some(value), |syntax, text, layout| syntax.replace(text, at, value, inner, layout))
    }

    /// Goes member by member, so that what stays the same keeps its spelling and its comments.
    fn merge(&mut self, at: &[PathSegment], old: &Value, new: &Value) -> Result<(), EditError> {
        if old == new {
            return Ok(());
        }
        // A TOML array of tables can take nothing but tables, so it must be replaced as a whole.
        let only_maps = |value: &Value| value.as_array().is_some_and(|items| items.iter().all(Value::is_object));
        let stops_being_tables = only_maps(old) && !only_maps(new) && !Shape::of(old).is_empty();
        let mergeable = match (Shape::of(old), Shape::of(new)) {
            (Shape::Map(old), Shape::Map(new)) | (Shape::Array(old), Shape::Array(new)) => {
                at.is_empty() || (!stops_being_tables && new > 0 && old.max(new) <= MAX_MEMBERS_TO_MERGE)
            }
            _ => false,
        };
        if !mergeable {
            return self.replace(at, new, InnerComments::Keep);
        }
        for (step, member) in members(new) {
            match member_of(old, &step) {
                Some(old) => self.merge(&child(at, step), old, member)?,
                None => self.insert(&child(at, step), member)?,
            }
        }
        let gone: Vec<PathSegment> =
            members(old).map(|(step, _)| step).filter(|it| member_of(new, it).is_none()).collect();
        gone.into_iter().rev().try_for_each(|step| self.delete(&child(at, step)))
    }

    fn atomically(&mut self, edit: impl FnOnce(&mut Document) -> Result<(), EditError>) -> Result<(), EditError> {
        let before = (self.syntax.clone(), self.empty_layouts.clone());
        let result = edit(self);
        if result.is_err() {
            self.buffer.roll_back_to(0);
            (self.syntax, self.empty_layouts) = before;
        }
        self.buffer.commit();
        result
    }
}
