//! Finds the installed items that selectors name, from the ledger alone.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::claim::Ownership;
use crate::code::Code;
use crate::connector::choices::Selector;
use crate::connector::suggestion;
use crate::engine::Snapshot;
use crate::error::{Error, Result};
use crate::fs::view::View;
use crate::handlers::FILES_NAME;
use crate::ids::{Name, Owner};
use crate::report::Subject;
use crate::state::ledger::{Ledger, SlotRecord};
use crate::surface::Surface;

/// A holder is a connector that has items.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Holder {
    pub id: Name,
    /// The call is at local scope, and the connector is the project's.
    pub is_teams: bool,
}

/// This is one item, under its installed name.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Item {
    pub surface: Surface,
    pub name: String,
}

impl Item {
    /// Reads a selector that the ledger holds.
    pub fn parse(selector: &str) -> Option<Item> {
        let (kind, name) = selector.split_once(':')?;
        Some(Item { surface: Surface::all().find(|surface| surface.facts().kind == kind)?, name: name.to_owned() })
    }

    /// Returns the item that a claim, a slot or a note is about.
    pub fn of(subject: &Subject) -> Option<Item> {
        let surface = subject.surface?;
        Some(Item { surface, name: surface.sole_name().or(subject.name.as_deref())?.to_owned() })
    }

    pub fn selector(&self) -> String {
        Selector::of(self.surface, &self.name).to_string()
    }

    /// Returns the item's slots. What a file needs in order to load is no part of any item.
    pub fn slots<'a>(
        &'a self,
        owner: &'a Owner,
        ledger: &'a Ledger,
    ) -> impl Iterator<Item = (&'a Path, &'a SlotRecord)> {
        ledger.slots_of(owner).filter(move |(_, record)| {
            record.ownership != Ownership::Scaffold && Item::of(&record.subject(owner)).as_ref() == Some(self)
        })
    }
}

/// Returns the items that the selectors name. At local scope, `team` is the snapshot of the project.
pub fn selected(selectors: &[String], own: &Snapshot, team: Option<&Snapshot>) -> Result<BTreeSet<(Holder, Item)>> {
    let mut known = installed(own, false);
    known.extend(team.into_iter().flat_map(|team| installed(team, true)));
    // The team may have removed an item since this user turned it off.
    for (owner, switches) in &own.ledger.connectors {
        if let Owner::OffSwitches(id) = owner {
            let items = switches.disabled.iter().filter_map(|selector| Item::parse(selector));
            known.extend(items.map(|item| (Holder { id: id.clone(), is_teams: true }, item)));
        }
    }
    let namespace = |holder: &Holder| {
        let ledger = &team.filter(|_| holder.is_teams).unwrap_or(own).ledger;
        ledger.connectors.get(&Owner::Connector(holder.id.clone()))?.namespace.as_deref()
    };
    let mut chosen = BTreeSet::new();
    for text in selectors {
        let (id, rest) = text.split_once('/').map_or((None, text.as_str()), |(id, rest)| (Some(id), rest));
        let selector = Selector::parse(rest);
        let fits = |(holder, item): &&(Holder, Item)| {
            id.is_none_or(|id| *holder.id == *id) && selector.fits(item.surface, &item.name, namespace(holder))
        };
        let found = Vec::from_iter(known.iter().filter(fits).cloned());
        match Vec::from_iter(BTreeSet::from_iter(found.iter().map(|(holder, _)| &holder.id)))[..] {
            [] => return Err(not_found(text, rest, &known, own)),
            [_] => chosen.extend(found.iter().cloned()),
            ref several => {
                let choices = Vec::from_iter(several.iter().map(|id| format!("{id}/{rest}"))).join(" or ");
                let message = format!("Several connectors have {text:?}; write {choices}.");
                return Err(Error::call(Code::Ambiguous, message));
            }
        }
    }
    Ok(chosen)
}

fn not_found(text: &str, without_id: &str, known: &BTreeSet<(Holder, Item)>, snapshot: &Snapshot) -> Error {
    let name = without_id.rsplit(':').next().unwrap_or_default();
    let hint = match known.iter().find(|(_, item)| item.name == name) {
        Some((holder, item)) => format!("; did you mean {:?}?", format!("{}/{}", holder.id, item.selector())),
        None => suggestion(name, &Vec::from_iter(known.iter().map(|(_, item)| item.name.as_str()))),
    };
    let end = if hint.ends_with('?') { "" } else { "." };
    Error::call(Code::NotFound, format!("No item {text:?} is installed at {} scope{hint}{end}", snapshot.env.scope))
}

fn installed(Snapshot { ledger, disk, .. }: &Snapshot, is_teams: bool) -> BTreeSet<(Holder, Item)> {
    let mut found = BTreeSet::new();
    for (owner, installed) in &ledger.connectors {
        let Some(id) = owner.connector() else { continue };
        let mut items = Vec::from_iter(installed.disabled.iter().filter_map(|selector| Item::parse(selector)));
        for (path, record) in ledger.slots_of(owner).filter(|(_, record)| record.ownership != Ownership::Scaffold) {
            items.extend(Item::of(&record.subject(owner)));
            // A host with one module for all hooks has no slot for each, so its manifest has to name them.
            if record.name.as_deref() == Some(FILES_NAME) && path.extension().is_some_and(|ext| ext == "json") {
                items.extend(hooks_in_manifest(path, disk));
            }
        }
        found.extend(items.into_iter().map(|item| (Holder { id: id.clone(), is_teams }, item)));
    }
    found
}

fn hooks_in_manifest(path: &Path, view: &dyn View) -> Vec<Item> {
    let manifest: Value = view.text(path).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
    let events = manifest["hooks"].as_object().into_iter().flatten();
    events.map(|(event, _)| Item { surface: Surface::Hooks, name: event.clone() }).collect()
}
