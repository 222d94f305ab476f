//! Lets the disk decide where the two sides of a merged ledger disagree.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::boundary::WriteBoundary;
use super::open_file::OpenFile;
use crate::destination::PROJECT_FOLDER;
use crate::env::Env;
use crate::error::Diagnostic;
use crate::fs::links::Follower;
use crate::fs::paths::PathSet;
use crate::fs::view::View;
use crate::host;
use crate::ids::Owner;
use crate::state::ledger::{FileRecord, Ledger, SlotRecord};
use crate::state::slot::{Content, OpenAs};
use crate::surface::Surface;

/// Gives each disputed slot the record that fits the disk. A slot that fits neither keeps both, and counts as edited.
pub fn settle(ledger: &mut Ledger, env: &Env, view: &dyn View) {
    let disputed = ledger.files.iter().filter(|(_, file)| !file.alternatives.is_empty());
    let disputed: Vec<PathBuf> = disputed.map(|(path, _)| path.to_owned()).collect();
    if disputed.is_empty() && ledger.merge.is_none() {
        return;
    }
    let disk = Slots::new(env, view);
    let removed = removed_owners(ledger, &disk);
    // For each owner, this counts the slots that went to the second side, less those that went to the first.
    let mut balance: BTreeMap<Owner, i32> = BTreeMap::new();
    for path in disputed {
        let Some(mut file) = ledger.files.remove(&path).map(Arc::unwrap_or_clone) else { continue };
        for (winner, is_second) in settle_file(&path, &mut file, &disk) {
            for id in winner.owners.ids() {
                *balance.entry(id.clone()).or_default() += if is_second { 1 } else { -1 };
            }
            ledger.merge.get_or_insert_default();
        }
        ledger.files.insert(&path, file.into());
    }
    let Some(merge) = ledger.merge.clone() else { return };
    for (id, other) in merge.other_versions {
        let Some(installed) = ledger.connectors.get_mut(&id) else { continue };
        let parse = |version: &Option<String>| semver::Version::parse(version.as_ref()?.trim_start_matches('v')).ok();
        if (balance.get(&id).copied().unwrap_or_default(), parse(&other)) > (0, parse(&installed.version)) {
            installed.version = other;
        }
    }
    removed.iter().for_each(|id| forget(id, ledger));
    if merge.had_markers {
        record_own_folders(ledger, env, view);
    }
}

/// Reads single slots from the disk.
pub(super) struct Slots<'a> {
    boundary: WriteBoundary,
    view: &'a dyn View,
}

impl<'a> Slots<'a> {
    pub fn new(env: &Env, view: &'a dyn View) -> Slots<'a> {
        Slots { boundary: WriteBoundary::new(env, view), view }
    }

    /// Tells whether the slot holds what its record says, at that very path and not behind a link.
    pub fn holds(&self, path: &Path, file: Option<&FileRecord>, record: &SlotRecord) -> bool {
        let real = self.boundary.locate(path, record.slot.open_as(), &mut Follower::new(self.view));
        let found = self.content(path, file, record).ok().flatten();
        real.is_ok_and(|real| real == path) && found.is_some_and(|found| record.fingerprint.matches(path, &found))
    }

    fn content(
        &self,
        path: &Path,
        file: Option<&FileRecord>,
        record: &SlotRecord,
    ) -> Result<Option<Content>, Diagnostic> {
        let open_as = record.slot.open_as();
        let real = self.boundary.locate(path, open_as, &mut Follower::new(self.view))?;
        Ok(OpenFile::open(&real, open_as, None, file, self.view)?.find(&record.slot)?.content)
    }
}

/// Returns each record that won, and whether it is the second side's.
fn settle_file(path: &Path, file: &mut FileRecord, disk: &Slots) -> Vec<(SlotRecord, bool)> {
    let mut winners = Vec::new();
    for second in std::mem::take(&mut file.alternatives) {
        let Ok(index) = file.position(&second.slot) else { continue };
        let found = disk.content(path, Some(file), &second).ok().flatten();
        // An entry with a further field fits the record without that field too, so the fuller record wins.
        let fit = |SlotRecord { fingerprint, .. }: &SlotRecord| {
            let found = found.as_ref().filter(|found| fingerprint.matches(path, found))?;
            Some((
                fingerprint.matches_exactly(found),
                fingerprint.executable == found.is_executable(),
                fingerprint.fields.len(),
            ))
        };
        let first = &mut file.slots[index];
        if fit(first).is_none() && fit(&second).is_none() {
            file.alternatives.push(second);
            continue;
        }
        let is_second = fit(&second) > fit(first);
        let loser = if is_second { std::mem::replace(first, second) } else { second };
        for (owner, hosts) in loser.owners.iter() {
            if first.owners.contains(owner) {
                first.owners.add(owner, hosts);
            }
        }
        first.displaced = first.displaced.take().or(loser.displaced);
        winners.push((first.clone(), is_second));
    }
    winners
}

fn removed_owners(ledger: &Ledger, disk: &Slots) -> BTreeSet<Owner> {
    let Some(merge) = ledger.merge.as_ref().filter(|merge| merge.had_markers) else { return BTreeSet::new() };
    let owners = |records: fn(&FileRecord) -> &[SlotRecord]| {
        BTreeSet::from_iter(ledger.files.iter().flat_map(|(_, file)| records(file)).flat_map(|it| it.owners.ids()))
    };
    let (disputing, mut doubtful) = (owners(|file| &file.alternatives), owners(|file| &file.slots));
    doubtful.retain(|id| !ledger.connectors.contains_key(*id));
    doubtful.extend(&merge.one_sided);
    doubtful.difference(&disputing).filter(|id| was_uninstalled(id, ledger, disk)).map(|id| (*id).clone()).collect()
}

/// Tells an owner that one side removed from one that the other side added.
///
/// An entry may have been lost as someone resolved a conflict in its file. So a connector that is still on record
/// counts as removed only if a whole file of its own is gone, which Git does only when a side deleted it.
fn was_uninstalled(id: &Owner, ledger: &Ledger, disk: &Slots) -> bool {
    let own: Vec<_> = ledger.slots_of(id).filter(|(_, record)| record.co_owner(id).is_none()).collect();
    let is_gone = |(path, record): &(&Path, &SlotRecord)| {
        disk.content(path, ledger.files.get(path).map(|file| &**file), record) == Ok(None)
    };
    let has_whole_file = own.iter().any(|(_, record)| matches!(record.slot.open_as(), OpenAs::File | OpenAs::Link));
    let is_conclusive = has_whole_file || !ledger.connectors.contains_key(id) || ledger.slots_of(id).next().is_none();
    is_conclusive && own.iter().all(is_gone) && ledger.undecoded_slots(Some(id)).next().is_none()
}

fn forget(id: &Owner, ledger: &mut Ledger) {
    ledger.connectors.remove(id);
    let held: Vec<_> = ledger.slots_of(id).map(|(path, record)| (path.to_owned(), record.clone())).collect();
    held.into_iter().for_each(|(path, record)| ledger.drop_owner(id, &path, record));
}

/// Git may have dropped a folder's line for one side while it kept the other side's files in that folder.
pub(super) fn record_own_folders(ledger: &mut Ledger, env: &Env, view: &dyn View) {
    // A folder outside the hosts' own is one that the user made, and linked a host's folder to.
    let top = |path: &Path| Some(path.strip_prefix(env.root()).ok()?.iter().next()?.to_owned());
    let places = host::all().flat_map(|host| {
        let rules = Surface::all().filter_map(|surface| host.places(surface));
        rules.flat_map(|places| host.resolve_all(places.own(env.scope), env, view))
    });
    let hosts_own: BTreeSet<_> = places.filter_map(|place| top(&place)).chain([PROJECT_FOLDER.into()]).collect();
    let is_hosts_own = |folder: &&Path| top(folder).is_some_and(|name| hosts_own.contains(&name));
    let mut ours = ledger.created();
    let above = ours.paths().flat_map(|path| path.ancestors().skip(1)).filter(is_hosts_own);
    for folder in PathSet::of(above).paths().rev() {
        if view.list(folder).iter().all(|name| ours.contains(&folder.join(name))) && !folder.ends_with(PROJECT_FOLDER) {
            ours.insert(folder, ());
            ledger.folders.insert(folder, ());
        }
    }
    // A folder with no file of ours is still on record only for the side that lost.
    ledger.folders =
        PathSet::of(ledger.folders.paths().filter(|it| view.exists(it) || ledger.first_within(it).is_some()));
}
