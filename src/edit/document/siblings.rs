//! Adds, changes or removes many members of one container under one check. A parse for each would take quadratic time.
//!
//! The splices are those of single edits, all planned on the same text. Where they do not add up, which the check
//! shows, the members go one by one.

use std::cmp::Reverse;

use serde_json::Value;

use super::Document;
use crate::edit::path::{Shape, child, member_of, members};
use crate::edit::splice::Splice;
use crate::edit::syntax::{Change, InnerComments};
use crate::edit::{EditError, PathSegment};

impl Document {
    /// Adds members to the container at `at`, making it and its parents. Either all have new keys, or none has a key.
    pub fn append(&mut self, at: &[PathSegment], members: &[(Option<&str>, &Value)]) -> Result<(), EditError> {
        let Some(&(key, _)) = members.first() else { return Ok(()) };
        // This fails if a container of the other kind is there.
        self.shape(&child(at, key.map_or(PathSegment::Index(0), PathSegment::from)))?;
        let length = if let Some(Shape::Array(length)) = self.shape(at)? { length } else { 0 };
        let paths: Vec<Vec<PathSegment>> = (members.iter().zip(length..))
            .map(|((key, _), index)| child(at, key.map_or(PathSegment::Index(index), PathSegment::from)))
            .collect();
        let new: Vec<(&[PathSegment], &Value)> =
            paths.iter().zip(members).map(|(at, (_, value))| (&**at, *value)).collect();

        self.atomically(|document| {
            if length > 0 && document.try_append_together(at, &new) {
                return Ok(());
            }
            // The first makes or opens the container, so that the rest only have to follow it.
            document.insert(new[0].0, new[0].1)?;
            let rest = &new[1..];
            if document.try_append_together(at, rest) {
                return Ok(());
            }
            rest.iter().try_for_each(|(at, value)| document.insert(at, value))
        })
    }

    /// Tells whether one edit could put all of these behind the members that the container has.
    fn try_append_together(&mut self, at: &[PathSegment], new: &[(&[PathSegment], &Value)]) -> bool {
        let splices = |&(path, value): &(&[PathSegment], &Value)| {
            let path = if matches!(path.last(), Some(PathSegment::Index(_))) { new[0].0 } else { path };
            self.syntax.insert(self.text(), path, value, &mut self.empty_layouts.get(at)).ok()
        };
        let planned: Option<Vec<Vec<Splice>>> = new.iter().map(splices).collect();
        let changes: Vec<Change> = new.iter().map(|&(at, value)| Change { at, value: Some(value) }).collect();
        let has_worked = planned.is_some_and(|planned| self.try_together(&planned.concat(), &changes));
        if has_worked {
            new.iter().for_each(|(at, _)| self.empty_layouts.forget(at));
        }
        has_worked
    }

    /// Updates, in one edit, those of the members that differ only in single values, as in most upgrades. The caller
    /// still has to [`set`](Self::set) each member, which then has nothing to do for these.
    pub fn replace_scalars(&mut self, members: &[(Vec<PathSegment>, Value)]) {
        let plan = |(at, new): &(Vec<PathSegment>, Value)| {
            let mut splices = Vec::new();
            self.scalar_splices(at, &self.get(at).ok()??, new, &mut splices).map(|()| splices)
        };
        let (mut splices, mut changes) = (Vec::new(), Vec::new());
        for (member, planned) in members.iter().filter_map(|member| Some((member, plan(member)?))) {
            splices.extend(planned);
            changes.push(Change { at: &member.0, value: Some(&member.1) });
        }
        if are_apart(&splices) && self.try_together(&splices, &changes) {
            self.buffer.commit();
        }
    }

    /// Returns `None` if the two differ in anything but strings, numbers and booleans.
    fn scalar_splices(&self, at: &[PathSegment], old: &Value, new: &Value, splices: &mut Vec<Splice>) -> Option<()> {
        match (Shape::of(old), Shape::of(new)) {
            _ if old == new => {}
            (Shape::Scalar, Shape::Scalar) => {
                splices.extend(self.syntax.replace(self.text(), at, new, InnerComments::Keep, &mut None).ok()?);
            }
            (shape, other) if shape == other => {
                for (step, member) in members(new) {
                    let old = member_of(old, &step)?;
                    self.scalar_splices(&child(at, step), old, member, splices)?;
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// Works like [`remove`](Self::remove) for each of these members of the container at `at`, which are all there.
    pub fn remove_all(&mut self, at: &[PathSegment], members: &[PathSegment]) -> Result<(), EditError> {
        let mut leaving = Vec::new();
        for path in members.iter().map(|step| child(at, step.clone())) {
            leaving.push((self.syntax.delete(self.text(), &path, &mut self.empty_layouts.get(at))?, path));
        }
        // From the last to the first, so that no removal moves an element that is still to go.
        leaving.sort_by_key(|(splices, path)| match path.last() {
            Some(&PathSegment::Index(index)) => Reverse(Some(index)),
            _ => Reverse(splices.iter().map(|splice| splice.range.end).max()),
        });

        // How the first and the last leave depends on what is left around them, so those go alone.
        if let [_, middle @ .., _] = leaving.as_slice() {
            let splices: Vec<Splice> = middle.iter().flat_map(|(splices, _)| splices.iter().cloned()).collect();
            let changes: Vec<Change> = middle.iter().map(|(_, at)| Change { at, value: None }).collect();
            let count = middle.len();
            if are_apart(&splices) && self.try_together(&splices, &changes) {
                self.buffer.commit();
                for (_, path) in leaving.drain(1..=count) {
                    self.empty_layouts.forget(&path);
                    if let Some(&PathSegment::Index(index)) = path.last() {
                        self.empty_layouts.close_gap(at, index);
                    }
                }
                if let Some(PathSegment::Index(last)) = leaving[0].1.last_mut() {
                    *last -= count;
                }
            }
        }
        leaving.iter().try_for_each(|(_, path)| self.remove(path))
    }

    /// Tells whether the splices made just these changes. If not, the text is as it was.
    fn try_together(&mut self, splices: &[Splice], changes: &[Change]) -> bool {
        if changes.len() < 2 {
            return false;
        }
        let mark = self.buffer.mark();
        let Ok(syntax) = self.syntax.apply(&mut self.buffer, splices, changes) else {
            self.buffer.roll_back_to(mark);
            return false;
        };
        self.syntax = syntax;
        true
    }
}

/// Tells whether no two splices overlap.
fn are_apart(splices: &[Splice]) -> bool {
    let mut ranges: Vec<_> = splices.iter().map(|splice| (splice.range.start, splice.range.end)).collect();
    ranges.sort_unstable();
    ranges.windows(2).all(|two| two[0].1 <= two[1].0)
}
