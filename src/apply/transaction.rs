//! Carries out a plan's steps: all of them, or none.

use std::collections::BTreeSet;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::progress;
use super::staging::{self, StagedRename};
use super::writer::{Op, Writer, may_write, replace_unsynced};
use crate::fs::disk::{self, Disk};
use crate::fs::paths;
use crate::fs::view::{Node, PLAIN, PRIVATE};
use crate::parallel;
use crate::plan::overlay::{Durability, Step};
use crate::state::journal::{self, Journal, JournalEntry, JournalFiles, NodeDigest};
use crate::state::ledger::Location;
use crate::state::pending::Pending;

/// Fewer steps than this are done sooner than a thread starts.
const STEPS_PER_THREAD: usize = 64;
/// Threads that wait for the disk need no core each.
const MOST_THREADS: usize = 8;

/// This is one rename, with what the journal says of it.
type JournaledRename<'a> = (&'a StagedRename<'a>, &'a JournalEntry);

/// This says why a transaction was rolled back.
#[derive(Debug)]
pub enum Failure {
    /// Someone else wrote to this path after we read it.
    Changed(PathBuf),
    /// A symbolic link cannot be made here.
    NoLinks,
    /// `place` is the file or folder that stood in the way.
    Io { place: PathBuf, error: io::Error },
    /// The rollback failed too. The journal stays, for the next run to finish.
    Stuck { place: PathBuf, error: io::Error },
}

pub struct Transaction<'a> {
    pub writer: &'a dyn Writer,
    pub state: &'a Path,
    pub steps: &'a [Step],
    /// Makes the names of staged files unique.
    pub stamp: &'a str,
}

impl Transaction<'_> {
    pub fn run(&self, ledger: &Location) -> Result<(), Failure> {
        let grouped = staging::group(self.steps);
        let steps = staging::entries(&grouped, self.stamp);
        let mut journal = Journal { version: journal::VERSION, ledger: ledger.clone(), steps, stamp: None };
        journal.stamp = self.write_pending(&journal)?.then(|| self.stamp.to_owned());
        let renames: Vec<JournaledRename> = grouped.iter().zip(&journal.steps).collect();
        let staged =
            renames.iter().filter(|(_, entry)| entry.staged.is_some()).map(|(rename, _)| 1 + rename.inside.len());
        progress::start(staged.sum::<usize>() + renames.len());
        let files = JournalFiles::current(self.state);
        let JournalFiles { staging, committed, .. } = &files;
        let in_state = |error| Failure::Io { place: self.state.to_owned(), error };

        let prepared = self
            .write_journal(&journal, &files)
            .map_err(in_state)
            .and_then(|()| self.stage_all(&renames))
            .and_then(|()| self.writer.perform(Op::Rename { from: staging, to: committed }).map_err(in_state));
        if let Err(failure) = prepared {
            progress::stop();
            self.clear(&journal, &files);
            return Err(failure);
        }

        let mut done = Vec::with_capacity(renames.len());
        let finished = (self.writer.perform(Op::SyncFolder(self.state)).map_err(in_state))
            .and_then(|()| self.carry_out_all(&renames, &mut done))
            .and_then(|()| self.sync_folders());
        progress::stop();
        if let Err(failure) = finished {
            self.roll_back(&done)?;
            let renamed = self.writer.perform(Op::Rename { from: committed, to: staging });
            renamed.map_err(|error| Failure::Stuck { place: committed.clone(), error })?;
            self.clear(&journal, &files);
            return Err(failure);
        }
        // A journal that stays describes finished work, which recovery leaves as it is.
        _ = remove_records(self.writer, &journal, &files);
        Ok(())
    }

    /// Tells whether the project now has a list of the staged files. One whose own folder is read-only, or is yet
    /// to be made, goes without.
    fn write_pending(&self, journal: &Journal) -> Result<bool, Failure> {
        let Some((project, path)) = journal.ledger.project.as_ref().zip(Pending::path(&journal.ledger)) else {
            return Ok(false);
        };
        let bytes = &Pending::text_for(journal, project, self.stamp);
        let written = self.writer.perform(Op::Create { path: &path, bytes, mode: PLAIN, replaces: None, sync: false });
        let Err(error) = written else { return Ok(true) };
        _ = self.writer.perform(Op::Remove(&path));
        let goes_without =
            matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::NotFound);
        if goes_without { Ok(false) } else { Err(in_folder(&path, error)) }
    }

    fn write_journal(&self, journal: &Journal, files: &JournalFiles) -> io::Result<()> {
        let bytes = &serde_json::to_vec(journal).map_err(io::Error::other)?;
        self.writer.perform(Op::Create { path: &files.staging, bytes, mode: PRIVATE, replaces: None, sync: true })?;
        let ledger = self.steps.iter().rfind(|step| step.path == journal.ledger.path);
        let copy = ledger.and_then(|step| if let Node::File(file) = &step.after { Some(&**file.bytes) } else { None });
        replace_unsynced(self.writer, &files.ledger, copy)
    }

    fn stage_all(&self, renames: &[JournaledRename]) -> Result<(), Failure> {
        // What has to wait for the disk goes first, so that the other threads can work meanwhile.
        let mut renames = renames.to_vec();
        renames.sort_by_key(|(rename, _)| rename.step.durability == Durability::Generated);
        let stage = |&(rename, entry): &JournaledRename| {
            let Some(staged) = &entry.staged else { return Ok(()) };
            if matches!(rename.step.before, Node::File(_))
                && rename.step.after != Node::Absent
                && !may_write(&rename.step.path)
            {
                return Err(Failure::Io { place: rename.step.path.clone(), error: ErrorKind::PermissionDenied.into() });
            }
            let mut inside = rename.inside.iter().zip(&entry.inside);
            self.stage(rename.step, staged)
                .and_then(|()| inside.try_for_each(|(step, (name, _))| self.stage(step, &staged.join(name))))
                .map_err(|error| in_folder(staged, error))
        };
        parallel::try_each(&renames, threads_for(self.steps.len()), stage).into_iter().collect()
    }

    fn stage(&self, step: &Step, path: &Path) -> io::Result<()> {
        progress::advance();
        self.writer.perform(match &step.after {
            Node::File(file) => {
                let replaces = matches!(step.before, Node::File(_)).then_some(&*step.path);
                Op::Create {
                    path,
                    bytes: &file.bytes,
                    mode: file.mode,
                    replaces,
                    sync: step.durability != Durability::Generated,
                }
            }
            Node::Folder => Op::MakeFolder { path, private: paths::is_within(self.state, &step.path) },
            Node::Absent | Node::Link(_) => return Ok(()),
        })
    }

    /// Adds to `done` what was carried out, also where something else then failed.
    fn carry_out_all<'w>(
        &self,
        renames: &[JournaledRename<'w>],
        done: &mut Vec<JournaledRename<'w>>,
    ) -> Result<(), Failure> {
        // To replace or remove a file is mostly to wait for the disk, and no file of ours has to wait for the next.
        let is_independent = |(rename, _): &JournaledRename| {
            rename.step.durability == Durability::Generated && matches!(rename.step.before, Node::File(_))
        };
        let carry_out = |(rename, entry): &JournaledRename| {
            progress::advance();
            self.carry_out(rename.step, (&entry.before, &entry.after), entry.staged.as_deref())
        };
        for batch in renames.chunk_by(|first, next| is_independent(first) && is_independent(next)) {
            let outcomes = parallel::try_each(batch, threads_for(batch.len()), carry_out);
            done.extend(batch.iter().zip(&outcomes).filter(|(_, outcome)| outcome.is_ok()).map(|(rename, _)| *rename));
            outcomes.into_iter().collect::<Result<(), Failure>>()?;
        }
        Ok(())
    }

    /// Hosts ignore our lock, so each path is looked at again just before it is touched.
    fn carry_out(
        &self,
        step: &Step,
        digests: (&NodeDigest, &NodeDigest),
        staged: Option<&Path>,
    ) -> Result<(), Failure> {
        let Step { path, before, after, .. } = step;
        if !disk::holds(path, before) {
            return Err(Failure::Changed(path.clone()));
        }
        let Some(op) = op_for(path, digests.0, digests.1, staged, self.state) else { return Ok(()) };
        self.writer.perform(op).map_err(|error| match (after, error.kind()) {
            (_, ErrorKind::AlreadyExists | ErrorKind::DirectoryNotEmpty) => Failure::Changed(path.clone()),
            (Node::Link(_), _) if lacks_links(&error) => Failure::NoLinks,
            (Node::File(_), _) if matches!(before, Node::File(_)) => Failure::Io { place: path.clone(), error },
            _ => in_folder(path, error),
        })
    }

    /// The journal may go only once the renames of the user's files and of the ledger would survive a power cut.
    fn sync_folders(&self) -> Result<(), Failure> {
        let synced = self
            .steps
            .iter()
            .filter(|step| step.durability != Durability::Generated && matches!(step.after, Node::File(_)));
        for folder in synced.filter_map(|step| step.path.parent()).collect::<BTreeSet<_>>() {
            self.writer
                .perform(Op::SyncFolder(folder))
                .map_err(|error| Failure::Io { place: folder.to_owned(), error })?;
        }
        Ok(())
    }

    fn roll_back(&self, done: &[JournaledRename]) -> Result<(), Failure> {
        for (rename, entry) in done.iter().rev().filter(|(rename, _)| rename.step.durability != Durability::Backup) {
            rename.inside.iter().rev().try_for_each(|step| self.take_back(step, None))?;
            self.take_back(rename.step, entry.staged.as_deref())?;
        }
        Ok(())
    }

    fn take_back(&self, step: &Step, staged: Option<&Path>) -> Result<(), Failure> {
        let (ours, old) = (NodeDigest::of(&step.after), NodeDigest::of(&step.before));
        // What someone else has written since is theirs.
        let Some(now) = disk::read(&step.path).ok().filter(|now| NodeDigest::of(now) == ours) else { return Ok(()) };
        let back =
            Step { path: step.path.clone(), before: now, after: step.before.clone(), durability: step.durability };
        let outcome = staged
            .map_or(Ok(()), |staged| self.stage(&back, staged).map_err(|error| in_folder(staged, error)))
            .and_then(|()| self.carry_out(&back, (&ours, &old), staged));
        match outcome {
            Ok(()) | Err(Failure::Changed(_)) => Ok(()),
            Err(Failure::Io { place, error } | Failure::Stuck { place, error }) => Err(Failure::Stuck { place, error }),
            Err(Failure::NoLinks) => Err(Failure::Stuck { place: back.path, error: ErrorKind::Unsupported.into() }),
        }
    }

    /// Clears the staged files away. If this fails, the journal stays, and the next run clears the rest.
    fn clear(&self, journal: &Journal, files: &JournalFiles) {
        _ = clear(self.writer, journal, files);
    }
}

/// Removes what is still staged, and then the journal.
pub(super) fn clear(writer: &dyn Writer, journal: &Journal, files: &JournalFiles) -> io::Result<()> {
    for entry in journal.unpacked().iter().rev() {
        let Some(staged) = entry.staged.as_deref().filter(|staged| staged.exists()) else { continue };
        match writer.perform(if entry.after == NodeDigest::Folder {
            Op::RemoveFolder(staged)
        } else {
            Op::Remove(staged)
        }) {
            // What someone has put there is not ours to remove.
            Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => {}
            outcome => outcome?,
        }
    }
    remove_records(writer, journal, files)
}

/// The project's list goes after the journal, since a journal without it counts as one that someone else has repaired.
fn remove_records(writer: &dyn Writer, journal: &Journal, files: &JournalFiles) -> io::Result<()> {
    let pending = Pending::path(&journal.ledger).filter(|_| journal.stamp.is_some() && is_current(journal));
    let paths = [&files.ledger, &files.staging, &files.committed].into_iter().chain(&pending);
    paths.filter(|path| path.exists()).try_for_each(|path| writer.perform(Op::Remove(path)))
}

/// Tells whether the project is still as this journal's run left it, and no run with another state folder has been there.
pub(super) fn is_current(journal: &Journal) -> bool {
    journal.stamp.is_none() || Pending::load(&journal.ledger, &Disk::default()).map(|it| it.stamp) == journal.stamp
}

/// Returns the one operation that turns `before` into `after`.
pub(super) fn op_for<'a>(
    path: &'a Path,
    before: &NodeDigest,
    after: &'a NodeDigest,
    staged: Option<&'a Path>,
    state: &Path,
) -> Option<Op<'a>> {
    Some(match (before, after) {
        (_, NodeDigest::File(_)) => Op::Rename { from: staged?, to: path },
        (_, NodeDigest::Folder) if staged.is_some() => Op::Rename { from: staged?, to: path },
        (_, NodeDigest::Folder) => Op::MakeFolder { path, private: paths::is_within(state, path) },
        (_, NodeDigest::Link(target)) => Op::MakeLink { path, target },
        (NodeDigest::Folder, NodeDigest::Absent) => Op::RemoveFolder(path),
        (_, NodeDigest::Absent) => Op::Remove(path),
    })
}

fn threads_for(steps: usize) -> usize {
    (steps / STEPS_PER_THREAD).min(MOST_THREADS)
}

fn in_folder(path: &Path, error: io::Error) -> Failure {
    Failure::Io { place: path.parent().unwrap_or(path).to_owned(), error }
}

/// Windows asks for a privilege; FAT and some network shares have no links at all.
fn lacks_links(error: &io::Error) -> bool {
    const EPERM: i32 = 1;
    cfg!(windows) || error.kind() == ErrorKind::Unsupported || error.raw_os_error() == Some(EPERM)
}
