//! Each format says where things are, gives the splices for one change, and checks the result.

use std::fmt::Debug;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::empty_layouts::EmptyLayout;
use super::path::{Shape, find, find_mut, nest};
use super::splice::{Buffer, Splice};
use super::{EditError, PathSegment};

pub type Splices = Result<Vec<Splice>, EditError>;

/// A syntax is the parse of one text. Every method is given that text again.
///
/// In the edits, `at` is never empty and its parent exists. `layout` is the parent's empty layout, to read and update.
pub trait Syntax: Debug + Send + Sync {
    /// Returns `None` if nothing is there, and an error if a step meets the wrong type.
    fn shape(&self, text: &str, at: &[PathSegment]) -> Result<Option<Shape>, EditError>;
    fn value(&self, text: &str, at: &[PathSegment]) -> Result<Option<Value>, EditError>;
    fn source(&self, text: &str, at: &[PathSegment]) -> Result<Vec<Piece>, EditError>;

    /// Adds a member after the others.
    fn insert(&self, text: &str, at: &[PathSegment], value: &Value, layout: &mut Option<EmptyLayout>) -> Splices;
    fn replace(
        &self,
        text: &str,
        at: &[PathSegment],
        value: &Value,
        inner: InnerComments,
        layout: &mut Option<EmptyLayout>,
    ) -> Splices;
    fn restore(&self, text: &str, at: &[PathSegment], source: &[Piece]) -> Splices;
    fn delete(&self, text: &str, at: &[PathSegment], layout: &mut Option<EmptyLayout>) -> Splices;

    /// Applies the splices and parses the result, which must be the old value plus the changes.
    ///
    /// The changes are all to members of one container. If there are several, they either all write a member, in
    /// order, or all remove one, from the last to the first.
    fn apply(&self, buffer: &mut Buffer, splices: &[Splice], changes: &[Change]) -> Result<Arc<dyn Syntax>, EditError>;
}

#[derive(Clone, Copy, PartialEq)]
pub enum InnerComments {
    Keep,
    Drop,
}

/// A piece is a stretch of a value's source text. Only a TOML table can have more than one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
}

/// This says where a piece that includes its own keys stood: below the statement at `after` and so many lines of
/// comment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Place {
    pub after: Vec<PathSegment>,
    pub comments: usize,
}

impl Piece {
    pub fn whole(text: &str) -> Vec<Piece> {
        vec![Piece { text: text.to_owned(), place: None }]
    }

    /// Returns the text of a source that [`whole`](Piece::whole) made.
    pub fn only(source: &[Piece]) -> Result<&str, EditError> {
        match source {
            [Piece { text, place: None }] => Ok(text),
            _ => Err(EditError::unsafe_edit()),
        }
    }
}

/// A change is what an edit is meant to do: put `value` at `at`, or with no value, remove what is there.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub at: &'a [PathSegment],
    pub value: Option<&'a Value>,
}

impl Change<'_> {
    /// Fails unless `new` is `old` with the changes made.
    pub fn check(changes: &[Change], old: &Value, new: &Value) -> Result<(), EditError> {
        let mut expected = old.clone();
        changes.iter().for_each(|change| change.make(&mut expected, change.at));
        if let Some(removal) = changes.last().filter(|change| change.value.is_none()) {
            // Once empty, a TOML table with no header is gone, and a YAML key may be left with no value.
            for parent in (0..removal.at.len()).rev().map(|depth| &removal.at[..depth]) {
                let Some(emptied) = find_mut(&mut expected, parent).filter(|it| Shape::of(it).is_empty()) else {
                    break;
                };
                match find(new, parent) {
                    Some(Value::Null) => *emptied = Value::Null,
                    None => removal.make(&mut expected, parent),
                    Some(_) => break,
                }
            }
        }
        if expected == *new { Ok(()) } else { Err(EditError::unsafe_edit()) }
    }

    fn make(self, root: &mut Value, at: &[PathSegment]) {
        let Some((step, parent)) = at.split_last() else { return };
        let Some(parent) = find_mut(root, parent) else { return };
        match (parent, step, self.value) {
            (Value::Object(map), PathSegment::Key(key), Some(value)) => drop(map.insert(key.clone(), value.clone())),
            (Value::Object(map), PathSegment::Key(key), None) => drop(map.shift_remove(key)),
            (Value::Array(items), &PathSegment::Index(index), Some(value)) => match items.get_mut(index) {
                Some(item) => *item = value.clone(),
                None => items.push(value.clone()),
            },
            (Value::Array(items), &PathSegment::Index(index), None) => drop(items.remove(index)),
            (vacant, _, Some(value)) => *vacant = nest(std::slice::from_ref(step), value),
            (_, _, None) => {}
        }
    }
}

/// Splits the path of an edit into the parent and the last step.
pub fn split(at: &[PathSegment]) -> Result<(&[PathSegment], &PathSegment), EditError> {
    let (step, parent) = at.split_last().ok_or(EditError::shape("the top level cannot be replaced or removed"))?;
    Ok((parent, step))
}
