//! Finds and writes the slots of a document, which are its keys and its arrays' elements.

use std::cell::RefCell;
use std::collections::BTreeSet;

use serde_json::Value;

use super::open_file::{SlotContent, Write};
use crate::edit::{Document, EditError, PathSegment, meaning};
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
    /// Each element comes after its id.
    items: Vec<(Option<String>, Value)>,
}

/// Returns what tells an array's element from its neighbours.
pub fn item_id(item: &Value, identity: &str) -> Option<String> {
    item.pointer(identity).map(meaning::of_value)
}

impl Entries {
    pub fn new(document: Document) -> Entries {
        Entries { document, searched: RefCell::default() }
    }

    pub fn find(&self, slot: &Slot) -> Result<SlotContent, EditError> {
        let (container, places) = (container(slot), self.places(slot)?);
        let excerpt = places.first().map(|place| self.document.excerpt(&below(&container, place))).transpose()?;
        Ok(SlotContent {
            content: excerpt.flatten().map(Content::Excerpt),
            duplicates: places.len().saturating_sub(1),
            hash_matches: false,
        })
    }

    /// The slots share a container, so like writes are made together.
    pub fn write(&mut self, edits: &[(&Slot, Write)]) -> Result<(), EditError> {
        let container = edits.first().map(|(slot, _)| container(slot)).unwrap_or_default();
        let (mut new, mut changed, mut copies, mut leaving) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for (slot, write) in edits {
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

    /// Each slot is there once.
    fn change_all(&mut self, container: &[PathSegment], changed: &[(&Slot, &Write, &Value)]) -> Result<(), EditError> {
        let (mut paths, mut outcomes) = (Vec::new(), Vec::new());
        for (slot, write, value) in changed {
            let path = below(container, &self.places(slot)?[0]);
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
                let mut path = steps(at);
                Ok(Vec::from_iter(self.document.has(&path)?.then(|| path.pop()).flatten()))
            }
            Slot::Item { at, identity, id } => {
                let searched = match self.searched.take().filter(|searched| searched.slot.is_beside(slot)) {
                    Some(searched) => searched,
                    None => {
                        let items = self.document.items(&steps(at))?.into_iter();
                        Searched { slot: slot.clone(), items: items.map(|it| (item_id(&it, identity), it)).collect() }
                    }
                };
                let items = &searched.items;
                let ours = items.iter().find(|(found, _)| found.as_ref() == Some(id));
                let places =
                    (0..items.len()).filter(|&index| Some(&items[index]) == ours).map(PathSegment::Index).collect();
                self.searched.replace(Some(searched));
                Ok(places)
            }
            _ => Ok(Vec::new()),
        }
    }
}

fn container(slot: &Slot) -> Vec<PathSegment> {
    match slot {
        Slot::Key { at } => steps(at.split_last().map_or(&[], |(_, parent)| parent)),
        Slot::Item { at, .. } => steps(at),
        _ => Vec::new(),
    }
}

fn steps(keys: &[String]) -> Vec<PathSegment> {
    keys.iter().cloned().map(PathSegment::Key).collect()
}

fn below(container: &[PathSegment], place: &PathSegment) -> Vec<PathSegment> {
    container.iter().chain([place]).cloned().collect()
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
    let inside = |keys: &[String]| [place, &steps(keys)].concat();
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
