//! Joins the two sides of a Git merge into one ledger that holds the records of both.
//!
//! The sides are either parted by conflict markers, or name one key twice because someone kept both by hand. Where
//! they disagree, both versions are kept here, and the planner lets the disk decide.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use super::{FileRecord, Installed, Ledger, SlotRecord};
use crate::ids::Owner;

/// This is what is still to be decided about the connectors of a merged ledger.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Merge {
    pub had_markers: bool,
    /// One side has either installed these connectors or removed them.
    pub one_sided: BTreeSet<Owner>,
    /// The second side gives these connectors another version.
    pub other_versions: BTreeMap<Owner, Option<String>>,
}

/// Returns the number of the line at which the first conflict begins.
pub(super) fn first_marker(text: &str) -> Option<usize> {
    text.lines().position(|line| line.starts_with("<<<<<<<")).map(|index| index + 1)
}

/// Returns the text as each side has it, or `None` if the markers are not as Git writes them.
pub(super) fn sides(text: &str) -> Option<[String; 2]> {
    #[derive(Clone, Copy, PartialEq)]
    enum Within {
        Both,
        Ours,
        Base,
        Theirs,
    }
    let (mut ours, mut theirs, mut within) = (String::new(), String::new(), Within::Both);
    for line in text.split_inclusive('\n') {
        match (line.get(..7), within) {
            (Some("<<<<<<<"), Within::Both) => within = Within::Ours,
            (Some("|||||||"), Within::Ours) => within = Within::Base,
            (Some("======="), Within::Ours | Within::Base) => within = Within::Theirs,
            (Some(">>>>>>>"), Within::Theirs) => within = Within::Both,
            (_, Within::Both) => [&mut ours, &mut theirs].into_iter().for_each(|side| side.push_str(line)),
            (_, Within::Ours) => ours.push_str(line),
            (_, Within::Theirs) => theirs.push_str(line),
            (_, Within::Base) => {}
        }
    }
    (within == Within::Both).then_some([ours, theirs])
}

impl Ledger {
    pub(super) fn merged_with(mut self, other: Ledger) -> Ledger {
        let ids = |side: &Ledger| BTreeSet::from_iter(side.connectors.keys().cloned());
        let one_sided = &ids(&self) ^ &ids(&other);
        let merge = self.merge.get_or_insert_default();
        (merge.had_markers, merge.one_sided) = (true, one_sided);
        other.connectors.into_iter().for_each(|(id, installed)| self.add_connector(id, installed));
        self.add_files(other.files.iter().map(|(path, file)| (path.to_owned(), file.clone())).collect());
        self.folders.add_all(other.folders.paths());
        self.undecoded_connectors.extend(other.undecoded_connectors);
        self.unknown.extend(other.unknown);
        self
    }

    pub(super) fn add_connector(&mut self, id: Owner, other: Installed) {
        let Some(first) = self.connectors.get_mut(&id) else { return drop(self.connectors.insert(id, other)) };
        let merge = self.merge.get_or_insert_default();
        if first.version != other.version {
            merge.other_versions.insert(id, other.version);
        }
        first.hosts.extend(other.hosts);
        first.surfaces = first.surfaces.take().zip(other.surfaces).map(|(ours, theirs)| {
            let added: Vec<_> = theirs.into_iter().filter(|surface| !ours.contains(surface)).collect();
            [ours, added].concat()
        });
        // The next install then drops each host that the merged definition no longer lists.
        first.targets = first.targets.take().into_iter().chain(other.targets).reduce(|ours, theirs| &ours | &theirs);
        first.disabled.extend(other.disabled);
        first.allowed.extend(other.allowed);
        first.link |= other.link;
        first.module = first.module.take().or(other.module);
        first.unknown.extend(other.unknown);
    }

    pub(super) fn add_files(&mut self, mut files: Vec<(PathBuf, Arc<FileRecord>)>) {
        files.splice(..0, self.files.iter().map(|(path, file)| (path.to_owned(), file.clone())));
        files.sort_by(|(a, _), (b, _)| a.as_os_str().cmp(b.as_os_str()));
        files.dedup_by(|(path, other), (first_path, first)| {
            let is_repeated = path.as_os_str() == first_path.as_os_str();
            if is_repeated {
                Arc::make_mut(first).add_all(FileRecord::clone(other));
                self.merge.get_or_insert_default();
            }
            is_repeated
        });
        self.files = files.into_iter().collect();
    }
}

impl FileRecord {
    fn add_all(&mut self, other: FileRecord) {
        self.created |= other.created;
        self.format = self.format.take().or(other.format);
        self.empty_layouts.add_all(other.empty_layouts);
        self.unknown.extend(other.unknown);
        other.slots.into_iter().chain(other.alternatives).for_each(|record| self.add_slot(record));
        for (position, record) in other.undecoded {
            if self.undecoded.iter().all(|(_, known)| *known != record) {
                self.undecoded.push((position, record));
            }
        }
    }

    /// Two records of one content become one, with the owners of both.
    pub(super) fn add_slot(&mut self, record: SlotRecord) {
        let Ok(index) = self.position(&record.slot) else { return self.put(&record.slot.clone(), Some(record)) };
        let mut known = std::iter::once(&mut self.slots[index]).chain(&mut self.alternatives);
        let Some(same) = known.find(|known| known.slot == record.slot && known.fingerprint == record.fingerprint)
        else {
            return self.alternatives.push(record);
        };
        record.owners.iter().for_each(|(owner, hosts)| same.owners.add(owner, hosts));
        same.displaced = same.displaced.take().or(record.displaced);
        same.unknown.extend(record.unknown);
    }
}
