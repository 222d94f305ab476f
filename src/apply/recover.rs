//! Repairs what a killed run left: clears its staged files away, or finishes its work if it had begun.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::transaction::{clear, op_for};
use super::writer::{Op, Writer};
use crate::code::Code;
use crate::error::Diagnostic;
use crate::fs::disk::{self, Disk};
use crate::fs::view::{Node, View};
use crate::state::journal::{self, Journal, JournalEntry, NodeDigest};
use crate::state::ledger::{Ledger, Location};

/// Call it only under the lock.
pub fn recover(writer: &dyn Writer, state: &Path) -> Result<(), Diagnostic> {
    for (path, committed) in [(journal::staging_path(state), false), (journal::committed_path(state), true)] {
        let Node::File(file) = disk::read(&path)? else { continue };
        let stuck = |cause: String| {
            Diagnostic::new(Code::Interrupted, format!("An earlier run was stopped, and {} {cause}.", path.display()))
        };
        let version =
            serde_json::from_slice::<serde_json::Value>(&file.bytes).ok().and_then(|json| json["version"].as_u64());
        if version > Some(journal::VERSION.into()) {
            return Err(stuck(
                "is from a newer release; run that release again, or upgrade @agent-connector/core".into(),
            ));
        }
        let outcome = match serde_json::from_slice::<Journal>(&file.bytes) {
            Ok(journal) if committed => finish(writer, &journal, state).and_then(|()| clear(writer, &journal, &path)),
            Ok(journal) => clear(writer, &journal, &path),
            Err(error) if committed => {
                return Err(stuck(format!("cannot be read ({error}); delete it and run doctor")));
            }
            // Nothing is staged until the journal is whole.
            Err(_) => writer.perform(Op::Remove(&path)),
        };
        outcome.map_err(|error| stuck(format!("cannot be finished: {error}; fix that and run again")))?;
    }
    Ok(())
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

    let amended = staged.with_extension("amended.tmp");
    if amended.exists() {
        writer.perform(Op::Remove(&amended))?;
    }
    let Some(bytes) = new.print(location) else {
        return if entry.path.exists() { writer.perform(Op::Remove(&entry.path)) } else { Ok(()) };
    };
    writer.perform(Op::Create { path: &amended, bytes: &bytes, mode: location.mode(), replaces: None, sync: true })?;
    writer.perform(Op::Rename { from: &amended, to: &entry.path })
}
