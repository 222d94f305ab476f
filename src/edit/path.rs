//! Follows paths into a value, and checks the type of what each step meets.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::EditError;
use crate::code::Code;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum PathSegment {
    Key(String),
    Index(usize),
}

impl From<&str> for PathSegment {
    fn from(key: &str) -> PathSegment {
        PathSegment::Key(key.to_owned())
    }
}

impl From<usize> for PathSegment {
    fn from(index: usize) -> PathSegment {
        PathSegment::Index(index)
    }
}

impl PathSegment {
    pub(super) fn key(&self) -> Option<&str> {
        match self {
            PathSegment::Key(key) => Some(key),
            PathSegment::Index(_) => None,
        }
    }
}

/// A shape is a value's type, and how many members it has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shape {
    Map(usize),
    Array(usize),
    /// This is a blank file, or a YAML key with no value. It becomes whichever container is needed.
    Vacant,
    Scalar,
}

impl Shape {
    pub fn of(value: &Value) -> Shape {
        match value {
            Value::Object(map) => Shape::Map(map.len()),
            Value::Array(items) => Shape::Array(items.len()),
            Value::Null => Shape::Vacant,
            _ => Shape::Scalar,
        }
    }

    pub fn is_empty(self) -> bool {
        matches!(self, Shape::Map(0) | Shape::Array(0) | Shape::Vacant)
    }

    /// Checks that `step` can be taken from this value, which is at `at` and starts at `position`.
    pub fn admit(
        self,
        step: &PathSegment,
        at: &[PathSegment],
        text: &str,
        position: impl FnOnce() -> usize,
    ) -> Result<(), EditError> {
        let found = match (self, step) {
            (Shape::Vacant, _) | (Shape::Map(_), PathSegment::Key(_)) | (Shape::Array(_), PathSegment::Index(_)) => {
                return Ok(());
            }
            (Shape::Map(_), _) => "a map",
            (Shape::Array(_), _) => "an array",
            (Shape::Scalar, _) => "a single value",
        };
        let wanted = if step.key().is_some() { "a map" } else { "an array" };
        Err(EditError::located(
            Code::WrongShape,
            text,
            position(),
            format!("{} is {found}, but must be {wanted}", name(at)),
        ))
    }
}

/// Returns the path as a message names it.
pub(super) fn name(at: &[PathSegment]) -> String {
    if at.is_empty() {
        return "the top level".to_owned();
    }
    let steps = at.iter().enumerate().map(|(depth, step)| match step {
        PathSegment::Key(key) => format!("{}{key}", if depth == 0 { "" } else { "." }),
        PathSegment::Index(index) => format!("[{index}]"),
    });
    format!("`{}`", steps.collect::<String>())
}

pub fn child(at: &[PathSegment], step: impl Into<PathSegment>) -> Vec<PathSegment> {
    at.iter().cloned().chain([step.into()]).collect()
}

pub(super) fn member_of<'a>(container: &'a Value, step: &PathSegment) -> Option<&'a Value> {
    match step {
        PathSegment::Key(key) => container.get(key),
        PathSegment::Index(index) => container.get(index),
    }
}

pub(super) fn find<'a>(root: &'a Value, at: &[PathSegment]) -> Option<&'a Value> {
    at.iter().try_fold(root, member_of)
}

pub(super) fn find_mut<'a>(root: &'a mut Value, at: &[PathSegment]) -> Option<&'a mut Value> {
    at.iter().try_fold(root, |value, step| match step {
        PathSegment::Key(key) => value.get_mut(key),
        PathSegment::Index(index) => value.get_mut(index),
    })
}

/// Returns new containers that hold only `value`, at `at`.
pub(super) fn nest(at: &[PathSegment], value: &Value) -> Value {
    at.iter().rev().fold(value.clone(), |inner, step| match step {
        PathSegment::Key(key) => Value::Object(Map::from_iter([(key.clone(), inner)])),
        PathSegment::Index(_) => Value::Array(vec![inner]),
    })
}

pub(super) fn members(value: &Value) -> impl Iterator<Item = (PathSegment, &Value)> {
    let fields = value.as_object().into_iter().flatten().map(|(key, value)| (PathSegment::Key(key.clone()), value));
    let items =
        value.as_array().into_iter().flatten().enumerate().map(|(index, value)| (PathSegment::Index(index), value));
    fields.chain(items)
}

/// Works like [`find`], but a step that meets the wrong type is an error, which `position` helps to place in `text`.
pub(super) fn walk<'a>(
    root: &'a Value,
    at: &[PathSegment],
    text: &str,
    position: impl Fn(&[PathSegment]) -> usize,
) -> Result<Option<&'a Value>, EditError> {
    let mut value = root;
    for depth in 0..at.len() {
        Shape::of(value).admit(&at[depth], &at[..depth], text, || position(&at[..depth]))?;
        let Some(member) = member_of(value, &at[depth]) else { return Ok(None) };
        value = member;
    }
    Ok(Some(value))
}
