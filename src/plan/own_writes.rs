//! Brings a ledger in line with what this machine has written, and the ledger does not say.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::merge::{Slots, record_own_folders};
use crate::claim::Ownership;
use crate::env::Env;
use crate::fs::view::View;
use crate::state::history::{LastWrites, SlotChange};
use crate::state::ledger::{FileRecord, Ledger, OrUnknown, SlotRecord};
use crate::state::slot::OpenAs;

/// Git has changed the ledger, but leaves the files that it ignores as we wrote them on another branch.
pub fn add_from_history(ledger: &mut Ledger, writes: LastWrites, env: &Env, view: &dyn View) {
    let (disk, mut has_added) = (Slots::new(env, view), false);
    for SlotChange { owner, path, format, slot, subject, after, ownership, .. } in writes.into_values() {
        let file = ledger.files.get(&path).map(|file| &**file);
        let last = file.and_then(|file| file.get(&slot));
        let Some(fingerprint) = after.filter(|_| ledger.connectors.contains_key(&owner)) else { continue };
        let record = match last {
            Some(last) if last.fingerprint == fingerprint || disk.holds(&path, file, last) => continue,
            Some(last) => SlotRecord { fingerprint, ..last.clone() },
            // A block vouches for itself.
            None if slot.open_as() == OpenAs::Text => continue,
            // A later release may have recorded this slot in a form that we cannot read.
            None if file.is_some_and(|file| !file.undecoded.is_empty()) => continue,
            None => SlotRecord::new(slot, owner, subject, ownership, fingerprint),
        };
        let is_whole = record.slot.open_as() != OpenAs::Document;
        let new_file = || FileRecord {
            created: is_whole || ownership == Ownership::Scaffold,
            format: format.map(OrUnknown::Known),
            ..FileRecord::default()
        };
        let mut file = file.cloned().unwrap_or_else(new_file);
        if disk.holds(&path, Some(&file), &record) {
            file.put(&record.slot.clone(), Some(record));
            ledger.files.insert(&path, Arc::new(file));
            has_added = true;
        }
    }
    if has_added {
        record_own_folders(ledger, env, view);
    }
}

/// A run was killed before it wrote the ledger `unwritten`. Takes those of its records that came true.
pub fn add_from_killed_run(ledger: &mut Ledger, unwritten: &Ledger, env: &Env, view: &dyn View) {
    let (disk, mut owners) = (Slots::new(env, view), BTreeSet::new());
    for (path, new) in unwritten.files.iter() {
        let old = ledger.files.get(path).map(|old| FileRecord::clone(old));
        let is_news = |record: &&SlotRecord| old.as_ref().and_then(|old| old.get(&record.slot)) != Some(record);
        let written: Vec<&SlotRecord> =
            new.slots.iter().filter(is_news).filter(|it| disk.holds(path, Some(new), it)).collect();
        if written.is_empty() {
            continue;
        }
        let mut file = FileRecord { slots: old.map(|old| old.slots).unwrap_or_default(), ..FileRecord::clone(new) };
        for record in written {
            owners.extend(record.owners.ids());
            file.put(&record.slot, Some(record.clone()));
        }
        ledger.files.insert(path, Arc::new(file));
    }
    for (owner, installed) in unwritten.connectors.iter().filter(|(owner, _)| owners.contains(owner)) {
        ledger.connectors.insert(owner.clone(), installed.clone());
    }
    let is_made = |folder: &&Path| view.is_folder(folder);
    ledger.folders.add_all(unwritten.folders.paths().filter(is_made));
}
