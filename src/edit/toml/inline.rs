//! Makes edits within an inline table or an array.

use std::ops::Range;

use serde_json::Value;

use super::outline::{Member, Statement};
use super::print;
use crate::edit::PathSegment;
use crate::edit::empty_layouts::EmptyLayout;
use crate::edit::list::{Comments, Habits, List};
use crate::edit::splice::Splice;
use crate::edit::syntax::Splices;

/// This is where a path ends within an inline table or an array.
pub struct Inline<'a> {
    pub statement: &'a Statement,
    container: &'a Member,
    /// This is the path from the container on. Dotted keys make it longer than one step.
    pub key: &'a [PathSegment],
}

impl<'a> Inline<'a> {
    /// `at` leads into the value of `statement`.
    pub fn find(statement: &'a Statement, at: &'a [PathSegment]) -> Inline<'a> {
        let (mut container, mut key) = (&statement.member, &at[statement.depth()..]);
        while let Some(inner) = container.members.iter().find(|it| it.key.len() < key.len() && key.starts_with(&it.key))
        {
            (container, key) = (inner, &key[inner.key.len()..]);
        }
        Inline { statement, container, key }
    }

    /// Returns each member, and whether it spells the value. With dotted keys several do, and those in a row count as
    /// one.
    fn runs(&self) -> impl Iterator<Item = (bool, Range<usize>)> {
        let spells = |member: &Member| member.key.starts_with(self.key);
        let runs = self.container.members.chunk_by(move |one, next| spells(one) && spells(next));
        runs.map(move |run| (spells(&run[0]), run[0].start..run[run.len() - 1].value.end))
    }

    /// Returns the member whose value is the whole value.
    pub fn exact(&self) -> Option<&'a Member> {
        self.container.members.iter().find(|member| member.key == self.key)
    }

    /// Returns the text that spells the value, keys included.
    pub fn stretches(&self) -> Vec<Range<usize>> {
        self.runs().filter_map(|(spells, range)| spells.then_some(range)).collect()
    }

    /// Returns that text as one range, unless another member stands in the middle of it.
    pub fn stretch(&self) -> Option<Range<usize>> {
        let mut stretches = self.stretches();
        stretches.pop().filter(|_| stretches.is_empty())
    }

    pub fn append(&self, text: &str, value: &Value, layout: &mut Option<EmptyLayout>) -> Splices {
        let member = print::member(self.key, value)?;
        Ok(self.list(text).append(&Habits::default(), false, layout, |_| member.clone()))
    }

    pub fn remove(&self, text: &str, layout: &mut Option<EmptyLayout>) -> Vec<Splice> {
        let list = self.list(text);
        let runs = self.runs().enumerate().filter(|(_, (spells, _))| *spells);
        runs.flat_map(|(index, _)| list.remove(index, &[], layout)).collect()
    }

    fn list<'t>(&self, text: &'t str) -> List<'t> {
        let members = self.runs().map(|(_, range)| range).collect();
        List { text, range: self.container.value.clone(), members, comments: Comments::Hash }
    }
}
