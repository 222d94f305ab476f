//! Repairs what a killed run left: clears its staged files away, or finishes its work if it had begun.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::transaction::{clear, is_current, op_for};
use super::writer::{Op, Writer, remove_tree};
use crate::code::Code;
use crate::error::Diagnostic;
use crate::fs::disk::{self, Disk};
use crate::fs::view::{Node, View};
use crate::state::journal::{self, Journal, JournalEntry, JournalFiles, NodeDigest};
use crate::state::ledger::{Ledger, Location};
use crate::state::pending::Pending;

pub struct Recovery<'a> {
    pub writer: &'a dyn Writer,
    pub state: &'a Path,
    /// This is the place that the run is about to work in. Only trouble there stops it.
    pub location: &'a Location,
    /// Given a ledger that a killed run meant to write here, this returns the one that fits the disk.
    pub ledger_with: &'a dyn Fn(&[u8]) -> Option<Vec<u8>>,
}

impl Recovery<'_> {
    /// Call it only under the lock.
    pub fn run(&self) -> Result<(), Diagnostic> {
        for files in [JournalFiles::current(self.state), JournalFiles::waiting(self.state, self.location)] {
            self.recover(&files, &files.staging)?;
            self.recover(&files, &files.committed)?;
        }
        let (Some(project), Some(path)) = (&self.location.project, Pending::path(self.location)) else { return Ok(()) };
        self.recover_without_journal(project, &path)
            .map_err(|error| stuck(&path, format!("cannot be cleared: {error}; fix that and run again")))
    }

    fn recover(&self, files: &JournalFiles, path: &Path) -> Result<(), Diagnostic> {
        let Node::File(file) = disk::read(path)? else { return Ok(()) };
        let version =
            serde_json::from_slice::<serde_json::Value>(&file.bytes).ok().and_then(|json| json["version"].as_u64());
        if version > Some(journal::VERSION.into()) {
            return Err(stuck(
                path,
                "is from a newer release; run that release again, or upgrade @agent-connector/core".into(),
            ));
        }
        let is_committed = path == files.committed;
        let outcome = match serde_json::from_slice::<Journal>(&file.bytes) {
            Ok(journal) => {
                let finished = if is_committed { self.finish(&journal, files) } else { Ok(()) };
                match finished.and_then(|()| clear(self.writer, &journal, files)) {
                    Err(_) if journal.ledger.path != self.location.path => self.leave_for_later(&journal, files),
                    outcome => outcome,
                }
            }
            Err(error) if is_committed => {
                return Err(stuck(path, format!("cannot be read ({error}); delete it and run doctor")));
            }
            // Nothing is staged until the journal is whole.
            Err(_) => self.writer.perform(Op::Remove(path)),
        };
        outcome.map_err(|error| stuck(path, format!("cannot be finished: {error}; fix that and run again")))
    }

    fn finish(&self, journal: &Journal, files: &JournalFiles) -> io::Result<()> {
        let is_current = is_current(journal);
        let has_ledger = is_current && journal.ledger_entry().is_none_or(|entry| !is_lost(entry));
        if is_current {
            finish(self.writer, journal, self.state)?;
        }
        let is_gone = journal.ledger.project.as_ref().is_some_and(|project| !project.exists());
        match fs::read(&files.ledger).ok().filter(|_| !has_ledger && !is_gone) {
            Some(unwritten) if journal.ledger.path == self.location.path => self.add_to_ledger(&unwritten),
            Some(_) => Err(io::Error::other("only a run at that place can work its ledger out")),
            None => Ok(()),
        }
    }

    fn leave_for_later(&self, journal: &Journal, from: &JournalFiles) -> io::Result<()> {
        let to = JournalFiles::waiting(self.state, &journal.ledger);
        let moves = [(&from.ledger, &to.ledger), (&from.staging, &to.staging), (&from.committed, &to.committed)];
        moves
            .into_iter()
            .filter(|(from, _)| from.exists())
            .try_for_each(|(from, to)| self.writer.perform(Op::Rename { from, to }))
    }

    /// Records what the killed run had put in place, and clears away what it had only staged.
    fn recover_without_journal(&self, project: &Path, path: &Path) -> io::Result<()> {
        let view = &Disk::default();
        let Some(pending) = Pending::load(self.location, view) else { return Ok(()) };
        if let Some(unwritten) = pending.staged_ledger(project, view).and_then(|staged| fs::read(staged).ok()) {
            self.add_to_ledger(&unwritten)?;
        }
        pending.staged(project, view).iter().try_for_each(|staged| remove_tree(self.writer, staged))?;
        self.writer.perform(Op::Remove(path))
    }

    fn add_to_ledger(&self, unwritten: &[u8]) -> io::Result<()> {
        (self.ledger_with)(unwritten).map_or(Ok(()), |bytes| write_ledger(self.writer, self.location, &bytes))
    }
}

fn stuck(path: &Path, cause: String) -> Diagnostic {
    Diagnostic::new(Code::Interrupted, format!("An earlier run was stopped, and {} {cause}.", path.display()))
}

/// Tells whether a file has neither reached its place nor can still be put there.
fn is_lost(entry: &JournalEntry) -> bool {
    let is_in_place = disk::read(&entry.path).is_ok_and(|now| NodeDigest::of(&now) == entry.after);
    let is_staged = entry
        .staged
        .as_ref()
        .is_some_and(|staged| disk::read(staged).is_ok_and(|it| NodeDigest::of(&it) == entry.after));
    !is_in_place && !is_staged
}

fn finish(writer: &dyn Writer, journal: &Journal, state: &Path) -> io::Result<()> {
    let mut dropped = Vec::new();
    for entry in &journal.unpacked() {
        if entry.path == journal.ledger.path && !dropped.is_empty() {
            return amend_ledger(writer, entry, &journal.ledger, &dropped);
        }
        match progress(entry) {
            Progress::Done => {}
            Progress::Overtaken => dropped.push(entry.path.clone()),
            Progress::Due => {
                let op = op_for(&entry.path, &entry.before, &entry.after, entry.staged.as_deref(), state);
                match op.map_or(Ok(()), |op| writer.perform(op)) {
                    // The user has put something into a folder that was to go, or to come.
                    Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => {}
                    outcome => outcome?,
                }
            }
        }
    }
    Ok(())
}

enum Progress {
    Done,
    Due,
    /// The step was not done, and is no longer possible: someone has changed the path since, or the staged file did not
    /// survive.
    Overtaken,
}

fn progress(entry: &JournalEntry) -> Progress {
    let is_removal = entry.after == NodeDigest::Absent;
    // A folder on the way is gone or has become a link, so the path leads somewhere else now.
    if !entry.path.parent().is_some_and(|folder| folder.is_dir() && Disk::default().real_path(folder) == folder) {
        return if is_removal { Progress::Done } else { Progress::Overtaken };
    }
    let digest = |path: &Path| disk::read(path).ok().map(|node| NodeDigest::of(&node));
    let Some(now) = digest(&entry.path) else { return Progress::Overtaken };
    let staged = entry.staged.as_deref().filter(|_| !is_removal).and_then(digest);
    match staged {
        Some(staged) if staged == entry.after && now == entry.before => Progress::Due,
        _ if now == entry.after => Progress::Done,
        None if now == entry.before => Progress::Due,
        // A later step has put something of another kind here.
        None if is_removal && std::mem::discriminant(&now) != std::mem::discriminant(&entry.before) => Progress::Done,
        // Ours went in, and has been changed since.
        Some(NodeDigest::Absent) if now != entry.before => Progress::Done,
        _ => Progress::Overtaken,
    }
}

/// Writes the new ledger, but with the old records of the files that were not written after all.
fn amend_ledger(writer: &dyn Writer, entry: &JournalEntry, location: &Location, dropped: &[PathBuf]) -> io::Result<()> {
    let load =
        |path: &Path| fs::read(path).ok().and_then(|bytes| Ledger::parse(&bytes, location).ok()).unwrap_or_default();
    let (Progress::Due, Some(staged)) = (progress(entry), &entry.staged) else { return Ok(()) };
    let (mut old, mut new) = (load(&entry.path), load(staged));
    for path in dropped {
        new.files.remove(path);
        if let Some(record) = old.files.remove(path) {
            new.files.insert(path, record);
        }
    }
    let still_needed: Vec<&Path> = old.folders.paths().filter(|folder| new.first_within(folder).is_some()).collect();
    new.folders.add_all(still_needed);

    match new.print(location) {
        Some(bytes) => write_ledger(writer, location, &bytes),
        None if entry.path.exists() => writer.perform(Op::Remove(&entry.path)),
        None => Ok(()),
    }
}

fn write_ledger(writer: &dyn Writer, location: &Location, bytes: &[u8]) -> io::Result<()> {
    let amended = location.path.with_extension("amended.tmp");
    if let Some(folder) = amended.parent().filter(|folder| !folder.exists()) {
        writer.perform(Op::MakeFolder { path: folder, private: false })?;
    }
    if amended.symlink_metadata().is_ok() {
        writer.perform(Op::Remove(&amended))?;
    }
    writer.perform(Op::Create { path: &amended, bytes, mode: location.mode(), replaces: None, sync: true })?;
    writer.perform(Op::Rename { from: &amended, to: &location.path })
}
