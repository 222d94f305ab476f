//! Reads and parses whole files on a second thread, before the plan needs them. The disk and the meanings remember both.

use std::path::PathBuf;
use std::sync::Arc;

use super::OwnerClaims;
use crate::claim::Desired;
use crate::edit::meaning::Meanings;
use crate::fs::links::Follower;
use crate::fs::view::{Bytes, File, PLAIN, View};
use crate::state::ledger::{FileRecord, Ledger};
use crate::state::slot::{Content, Slot};

/// Fewer files than this are done sooner than a thread starts.
const FILES_WORTH_A_THREAD: usize = 32;

pub struct ReadAhead(Vec<WholeFile>);

struct WholeFile {
    path: PathBuf,
    wanted: Option<Bytes>,
    record: Option<Arc<FileRecord>>,
}

impl ReadAhead {
    /// Takes the files that are claimed or, in an uninstall, those that are to go.
    pub fn of(claimed: &OwnerClaims, ledger: &Ledger) -> Option<ReadAhead> {
        let file = |path: PathBuf, wanted| WholeFile { record: ledger.files.get(&path).cloned(), path, wanted };
        let mut files = Vec::from_iter(claimed.claims.iter().filter_map(|claim| match &claim.desired {
            Desired::File { bytes, .. } => Some(file(claim.path.clone(), Some(bytes.clone()))),
            _ => None,
        }));
        if claimed.claims.is_empty() {
            let leaving = ledger
                .slots_of(&claimed.owner)
                .filter(|(_, it)| it.slot == Slot::File && claimed.covers(it.surface(), it.name.as_deref()));
            files.extend(leaving.map(|(path, _)| file(path.to_owned(), None)));
        }
        (files.len() >= FILES_WORTH_A_THREAD).then_some(ReadAhead(files))
    }

    pub fn run(self, disk: &dyn View, meanings: &Meanings) {
        let mut links = Follower::new(disk);
        for WholeFile { path, .. } in self.0.iter().filter(|file| file.record.is_some()) {
            // A link may lead anywhere, and the plan has yet to decide whether to follow it.
            if path
                .parent()
                .is_some_and(|folder| links.follow_cached(folder).is_ok_and(|real| real.as_os_str() == folder))
            {
                _ = disk.node(path);
            }
        }
        // The plan parses from the other end, so that neither thread repeats the other's work.
        for WholeFile { path, wanted, record } in self.0.into_iter().rev() {
            let last = record.as_ref().and_then(|record| record.get(&Slot::File));
            let is_new = |bytes: &Bytes| {
                let content = Content::File(File { bytes: bytes.clone(), mode: PLAIN });
                last.is_none_or(|last| !last.fingerprint.matches_exactly(&content))
            };
            if let Some(bytes) = wanted.filter(is_new) {
                meanings.of_file(&path, &bytes);
            }
        }
    }
}
