//! Finds and writes the slots of a document, which are its keys and its arrays' elements.

use std::cell::RefCell;
use std::collections::BTreeSet;

use serde_json::Value;

use super::open_file::{SlotContent, Write};
use crate::edit::{Document, EditError, PathSegment, child, meaning};
use crate::state::fields;
use crate::state::slot::{Content, Slot};

pub struct Entries {
    pub document: Document,
    /// This is the array that was last searched, until the next write.
    searched: RefCell<Option<Searched>>,
}

struct Searched {
    /// This is any slot in the array.
    slot: Slot,
    occurrences: Vec<Occurrence>,
}

/// An occurrence is an element of an array, or one member of an element that is a group.
///
/// A hook's entry is a group, `{"hooks": [ours]}`, and the user may add hooks of their own to it. Each member then
/// counts as if it had the group to itself.
#[derive(Clone)]
pub struct Occurrence {
    pub id: String,
    pub index: usize,
    pub value: Value,
    /// This is the member's index in a group that has several.
    member: Option<usize>,
}

/// Returns what tells an array's element from its neighbours.
pub fn item_id(item: &Value, identity: &str) -> Option<String> {
    item.pointer(identity).map(meaning::of_value)
}

/// Returns the key of the list in a group, if the identity leads through one.
fn list_key(identity: &str) -> Option<&str> {
    identity.strip_prefix('/')?.split_once("/0/").map(|(key, _)| key)
}

/// Whole elements come before the members of shared groups.
pub fn occurrences(items: &[Value], identity: &str) -> Vec<Occurrence> {
    let mut found = Vec::new();
    for (index, item) in items.iter().enumerate() {
        let mut add = |value: Value, member| {
            found.extend(item_id(&value, identity).map(|id| Occurrence { id, index, value, member }))
        };
        match list_key(identity).and_then(|key| Some((key, item.get(key)?.as_array()?))) {
            Some((key, members)) if members.len() > 1 => {
                for (at, member) in members.iter().enumerate() {
                    let mut alone = item.clone();
                    alone[key] = Value::Array(vec![member.clone()]);
                    add(alone, Some(at));
                }
            }
            _ => add(item.clone(), None),
        }
    }
    found.sort_by_key(|occurrence| occurrence.member.is_some());
    found
}

impl Entries {
    pub fn new(document: Document) -> Entries {
        Entries { document, searched: RefCell::default() }
    }

    pub fn find(&self, slot: &Slot) -> Result<SlotContent, EditError> {
        let shared: Vec<Occurrence> = self.copies(slot)?.into_iter().filter(|copy| copy.member.is_some()).collect();
        let (container, places) = (container(slot), self.places(slot)?);
        let excerpt =
            places.first().map(|place| self.document.excerpt(&child(&container, place.clone()))).transpose()?;
        Ok(SlotContent {
            content: excerpt
                .flatten()
                .map(Content::Excerpt)
                .or_else(|| Some(Content::Value(shared.first()?.value.clone()))),
            duplicates: (places.len() + shared.len()).saturating_sub(1),
            hash_matches: false,
        })
    }

    /// The slots share a container, so like writes are made together.
    pub fn write(&mut self, edits: &[(&Slot, Write)]) -> Result<(), EditError> {
        let container = edits.first().map(|(slot, _)| container(slot)).unwrap_or_default();
        let (mut new, mut changed, mut copies, mut leaving) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let moving = edits.iter().filter(|(_, write)| matches!(write, Write::Last(_)));
        let moving: Result<Vec<_>, _> = moving.map(|(slot, _)| self.places(slot)).collect();
        if let Some(places) = Some(moving?.concat()).filter(|places| !places.is_empty()) {
            self.editable().remove_all(&container, &places)?;
        }
        let mut rest = Vec::with_capacity(edits.len());
        for edit @ (slot, write) in edits {
            if !self.write_in_shared_groups(slot, write.value())? {
                rest.push(edit);
            }
        }
        for (slot, write) in rest {
            let key = if let Slot::Key { at } = slot { at.last().map(String::as_str) } else { None };
            match (self.places(slot)?.split_first(), write.value()) {
                (None, value) => new.extend(value.map(|value| (key, value))),
                (Some((_, others)), Some(value)) => {
                    changed.push((*slot, write, value));
                    copies.extend_from_slice(others);
                }
                (Some(_), None) => leaving.push(slot),
            }
        }

        self.editable().remove_all(&container, &copies)?;
        self.change_all(&container, &changed)?;
        self.editable().append(&container, &new)?;
        let places: Result<Vec<_>, _> = leaving.into_iter().map(|slot| self.places(slot)).collect();
        self.editable().remove_all(&container, &places?.concat())
    }

    /// Takes the slot out of the groups that it shares. Returns true if it was given `value` in one of them instead.
    fn write_in_shared_groups(&mut self, slot: &Slot, value: Option<&Value>) -> Result<bool, EditError> {
        let Slot::Item { identity, .. } = slot else { return Ok(false) };
        let Some(key) = list_key(identity) else { return Ok(false) };
        let without_list = |group: &Value| {
            let mut rest = group.clone();
            rest[key] = Value::Null;
            rest
        };
        loop {
            let copies = self.copies(slot)?;
            let Some(Occurrence { index, member: Some(member), value: found, .. }) = copies.last() else {
                return Ok(false);
            };
            let inside = [PathSegment::Index(*index), PathSegment::Key(key.to_owned()), PathSegment::Index(*member)];
            let path = [container(slot), inside.into()].concat();
            match value.filter(|value| copies.len() == 1 && without_list(value) == without_list(found)) {
                Some(value) => return self.editable().set(&path, &value[key][0]).map(|()| true),
                None => self.editable().remove(&path)?,
            }
        }
    }

    /// Each slot is there once.
    fn change_all(&mut self, container: &[PathSegment], changed: &[(&Slot, &Write, &Value)]) -> Result<(), EditError> {
        let (mut paths, mut outcomes) = (Vec::new(), Vec::new());
        for (slot, write, value) in changed {
            let path = child(container, self.places(slot)?.remove(0));
            let outcome = match write {
                Write::Merge { entry, .. } => self.document.get(&path)?.map(|present| fields::overlay(present, entry)),
                Write::Put(Content::Value(_)) => Some((*value).clone()),
                _ => None,
            };
            outcomes.extend(outcome.map(|outcome| (path.clone(), outcome)));
            paths.push(path);
        }
        let document = self.editable();
        document.replace_scalars(&outcomes);
        paths.iter().zip(changed).try_for_each(|(path, (_, write, value))| change(document, path, write, value))
    }

    fn editable(&mut self) -> &mut Document {
        self.searched.take();
        &mut self.document
    }

    /// Returns where a slot is in its container, and then where its exact copies are.
    fn places(&self, slot: &Slot) -> Result<Vec<PathSegment>, EditError> {
        match slot {
            Slot::Key { at } => {
                let mut path = path_of(at);
                Ok(Vec::from_iter(self.document.has(&path)?.then(|| path.pop()).flatten()))
            }
            _ => Ok(self
                .copies(slot)?
                .iter()
                .filter(|it| it.member.is_none())
                .map(|it| PathSegment::Index(it.index))
                .collect()),
        }
    }

    /// Returns the first occurrence of an array's slot, and those that are equal to it.
    fn copies(&self, slot: &Slot) -> Result<Vec<Occurrence>, EditError> {
        let Slot::Item { at, identity, id } = slot else { return Ok(Vec::new()) };
        let searched = match self.searched.take().filter(|searched| searched.slot.is_beside(slot)) {
            Some(searched) => searched,
            None => {
                Searched { slot: slot.clone(), occurrences: occurrences(&self.document.items(&path_of(at))?, identity) }
            }
        };
        let mut copies: Vec<Occurrence> = searched.occurrences.iter().filter(|it| it.id == *id).cloned().collect();
        if let Some(first) = copies.first().map(|first| first.value.clone()) {
            copies.retain(|copy| copy.value == first);
        }
        self.searched.replace(Some(searched));
        Ok(copies)
    }
}

fn container(slot: &Slot) -> Vec<PathSegment> {
    match slot {
        Slot::Key { at } => path_of(at.split_last().map_or(&[], |(_, parent)| parent)),
        Slot::Item { at, .. } => path_of(at),
        _ => Vec::new(),
    }
}

fn path_of(keys: &[String]) -> Vec<PathSegment> {
    keys.iter().cloned().map(PathSegment::Key).collect()
}

/// Gives `value` to a member that is there.
fn change(document: &mut Document, place: &[PathSegment], write: &Write, value: &Value) -> Result<(), EditError> {
    match (write, document.get(place)?) {
        (Write::Merge { entry, ours }, Some(present @ Value::Object(_))) => {
            merge(document, place, &present, entry, ours)
        }
        (Write::Put(Content::Excerpt(excerpt)), _) => document.restore(place, excerpt),
        (Write::Displace(_), _) => document.displace(place, value),
        _ => document.set(place, value),
    }
}

fn merge(
    document: &mut Document,
    place: &[PathSegment],
    present: &Value,
    entry: &Value,
    ours: &BTreeSet<String>,
) -> Result<(), EditError> {
    let inside = |keys: &[String]| [place, &path_of(keys)].concat();
    for (pointer, value) in fields::of(entry).filter(|(pointer, value)| present.pointer(pointer) != Some(value)) {
        document.set(&inside(&fields::keys(&pointer)), value)?;
    }
    for pointer in ours.iter().filter(|pointer| entry.pointer(pointer).is_none() && present.pointer(pointer).is_some())
    {
        let mut keys = fields::keys(pointer);
        document.remove(&inside(&keys))?;
        // A map such as `env` goes with its last field.
        while keys.pop().is_some() && !keys.is_empty() {
            if document.get(&inside(&keys))?.is_some_and(|map| map.as_object().is_some_and(|map| map.is_empty())) {
                document.remove(&inside(&keys))?;
            }
        }
    }
    Ok(())
}
