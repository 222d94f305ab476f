//! Plans all the slots of one file. Either all of them go through, or the file stays as it is.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::draft::Care;
use super::judge::{Case, Verdict};
use super::ledger::{FileRecord, OrUnknown, PROJECT_FOLDER};
use super::open_file::{Closed, OpenFile, Write, text_node};
use super::slot::{Content, Medium, Slot};
use super::task::{Aim, Task};
use super::undo::Undo;
use super::{Planner, diff};
use crate::claim::Hold;
use crate::edit::Format;
use crate::env::Scope;
use crate::paths;
use crate::report::{Action, Change};
use crate::view::{Node, Refusal, View};

/// One task's verdict, before the file is known to go through.
struct Judged {
    change: Option<Change>,
    undo: Option<Undo>,
    backup: bool,
    /// Content to set aside under the slot's record.
    displaced: Option<(Slot, Content)>,
}

/// A file while its slots are judged.
struct Hearing {
    file: OpenFile,
    record: FileRecord,
    judged: Vec<Judged>,
    written: bool,
    /// Why it cannot be written, and then what the user would have to do by hand.
    obstacle: Option<(Refusal, String)>,
}

impl Planner<'_> {
    pub(super) fn plan_file(&mut self, path: &Path, medium: Medium, mut tasks: Vec<Task>) {
        let record = self.ledger.files.get(path).map(|record| FileRecord::clone(record)).unwrap_or_default();
        // New entries go in before old ones leave, so that the containers around them stay where they are.
        tasks.sort_by_key(|task| (!matches!(task.aim, Aim::Claim(_)), is_scaffold(task, &record)));

        let heard = self.hear(path, medium, &tasks, record);
        if let Err(refusal) = heard.and_then(|hearing| self.conclude(path, &tasks, hearing)) {
            for task in &tasks {
                self.outcome.refuse(&task.owner, &task.subject, path, &refusal);
            }
        }
    }

    fn hear(&self, path: &Path, medium: Medium, tasks: &[Task], record: FileRecord) -> Result<Hearing, Refusal> {
        // Where two hosts read one file, the stricter parser decides.
        let format = tasks.iter().filter_map(|task| task.format).min();
        let file = OpenFile::open(path, medium, format, Some(&record), &self.draft)?;
        let obstacle = self.obstacle(path, &file.before).map(|cause| (cause, String::new()));

        // Slots that do not bear on each other are written together, under one check of the file.
        let are_distinct =
            tasks.len() > 1 && BTreeSet::from_iter(tasks.iter().map(|task| &task.slot)).len() == tasks.len();
        let rounds: Vec<&[Task]> =
            tasks.chunk_by(|a, b| are_distinct && a.slot.is_beside(&b.slot) && !is_scaffold(b, &record)).collect();
        let mut hearing = Hearing { file, record, judged: Vec::with_capacity(tasks.len()), written: false, obstacle };
        for round in rounds {
            let mut edits = Vec::with_capacity(round.len());
            for task in round {
                edits.extend(self.judge(task, &mut hearing)?.map(|write| (&task.slot, write)));
            }
            hearing.file.write(&edits)?;
        }
        Ok(hearing)
    }

    /// Notes the verdict in the hearing, and returns what it has to write.
    fn judge(&self, task: &Task, hearing: &mut Hearing) -> Result<Option<Write>, Refusal> {
        let (file, record) = (&hearing.file, &hearing.record);
        let (path, format) = (&*file.path, file.format);
        let found = file.find(&task.slot)?;
        let last = record.get(&task.slot);
        let displaced = last.and_then(|last| last.displaced.as_ref()).filter(|_| !matches!(task.aim, Aim::Claim(_)));
        let case = Case {
            task,
            path,
            record: last,
            found: &found,
            displaced: displaced.and_then(|name| self.keepsakes().displaced(name, path, &task.slot, &self.draft)),
            private: file.is_private(),
            scope: self.env.scope,
            force: self.policy.force,
            secrets: self.policy.secrets,
            meanings: &self.meanings,
        };
        let mut verdict = match &task.aim {
            Aim::Claim(wanted) => case.claim(wanted),
            Aim::Release => case.release(),
            Aim::Revert(undo) => case.revert(undo),
            Aim::Handover { content, replaces } => case.hand_over(content, replaces.as_ref()),
            Aim::Discard => case.discard(self.holder(path)),
        };
        let is_scaffold = last.or(verdict.record.as_ref()).is_some_and(|slot| slot.hold == Hold::Scaffold);
        if is_scaffold && matches!(verdict.write, Some(Write::Remove)) && self.needs_scaffold(file, record) {
            verdict.write = None;
        }
        let writes = verdict.write.is_some();
        if let Some((_, by_hand)) = &mut hearing.obstacle
            && writes
            && matches!(task.slot.medium(), Medium::Document | Medium::Text)
        {
            *by_hand += &instruction(&case, &verdict, format);
        }
        // A scaffold is worth a line of the report only when it is all that changes.
        let is_quiet = is_scaffold
            && verdict.action != Action::Warn
            && (!writes || hearing.written || file.before == Node::Absent);
        let displaces = matches!(verdict.write, Some(Write::Displace(_)));
        hearing.judged.push(Judged {
            change: (!is_quiet).then(|| self.change(&case, &verdict, file)),
            undo: Undo::of(&case, &verdict, format),
            backup: verdict.backup && writes,
            displaced: found.content.filter(|_| displaces).map(|content| (task.slot.clone(), content)),
        });
        hearing.record.put(&task.slot, verdict.record);
        hearing.written |= writes;
        Ok(verdict.write)
    }

    /// Lays the file over the draft, and enters it in the ledger and the outcome.
    fn conclude(&mut self, path: &Path, tasks: &[Task], hearing: Hearing) -> Result<(), Refusal> {
        let Hearing { file, mut record, mut judged, written, obstacle } = hearing;
        record.format = file.format.map(OrUnknown::Known).or(record.format);
        if written {
            if let Some((cause, by_hand)) = obstacle {
                let advice = if by_hand.is_empty() { ".".into() } else { format!(", or edit it by hand.{by_hand}") };
                return Err(Refusal::new(cause.code, format!("{} {}{advice}", path.display(), cause.detail)));
            }
            self.keep_what_is_lost(path, &mut judged, &mut record)?;
            record.created |= file.before == Node::Absent;
            self.save(path, file, &mut record)?;
        }
        if record.is_empty() {
            self.ledger.files.remove(path);
            self.vacated.insert(path, ());
        } else if self.ledger.files.get(path).is_none_or(|last| **last != record) {
            self.ledger.files.insert(path, record.into());
        }
        for (Judged { change, undo, .. }, task) in judged.into_iter().zip(tasks) {
            if matches!(task.aim, Aim::Handover { .. }) && change.as_ref().is_some_and(|it| it.action != Action::Warn) {
                self.handed_over.insert(path, ());
            }
            self.outcome.changes.extend(change);
            self.outcome.undo.extend(undo);
        }
        Ok(())
    }

    /// Why the file cannot be written. A rename would replace a read-only file, but its owner said not to.
    pub(super) fn obstacle(&self, path: &Path, before: &Node) -> Option<Refusal> {
        if matches!(before, Node::File(file) if file.mode & 0o222 == 0) {
            return Some(Refusal::new("read-only", "is read-only; make it writable and run again"));
        }
        let blocked = self.policy.blocked;
        if blocked.paths.is_empty() {
            return blocked.everything.clone();
        }
        let folder = path.ancestors().skip(1).find(|folder| self.disk.exists(folder));
        blocked.everything.as_ref().or(blocked.paths.get(path)).or_else(|| blocked.paths.get(folder?)).cloned()
    }

    /// Whether others have come to rely on the keys that make a file of ours load.
    fn needs_scaffold(&self, file: &OpenFile, record: &FileRecord) -> bool {
        let scaffolds = record.slots.iter().filter(|slot| slot.hold == Hold::Scaffold);
        let keys: BTreeSet<&str> = scaffolds
            .filter_map(|slot| if let Slot::Key { at } = &slot.slot { at.first().map(String::as_str) } else { None })
            .collect();
        record.created && file.holds_more_than(&keys)
    }

    fn change(&self, case: &Case, verdict: &Verdict, file: &OpenFile) -> Change {
        let mut change =
            Change::new(verdict.action, verdict.code, case.task.subject.clone(), &verdict.detail).at(case.path);
        // A discarded file is not ours to show: it may hold a secret.
        if self.policy.dry_run && !case.path.starts_with(self.state) && !matches!(case.task.aim, Aim::Discard) {
            change.diff = diff::unified(case, verdict, file, self.env.root());
        }
        change
    }

    fn keep_what_is_lost(
        &mut self,
        path: &Path,
        judged: &mut [Judged],
        record: &mut FileRecord,
    ) -> Result<(), Refusal> {
        let keepsakes = self.keepsakes();
        for judged in judged.iter_mut().filter(|judged| judged.backup && !self.policy.dry_run) {
            let backup = keepsakes.back_up(path, &mut self.draft)?;
            if let Some(change) = &mut judged.change {
                change.backup = Some(backup);
            }
            if let Some((slot, content)) = &judged.displaced {
                let name = keepsakes.set_aside(path, slot, content, &mut self.draft)?;
                if let Some(held) = record.slots.iter_mut().find(|held| held.slot == *slot) {
                    held.displaced = Some(name);
                }
            }
        }
        Ok(())
    }

    fn save(&mut self, path: &Path, file: OpenFile, record: &mut FileRecord) -> Result<(), Refusal> {
        let before = &file.before.clone();
        match file.close() {
            Closed::Whole(content) => {
                let care = if record.is_empty() && content.is_some() { Care::Synced } else { Care::Generated };
                if *before == Node::Folder || matches!(content, Some(Content::Folder(_))) {
                    self.put_tree(path, content.as_ref(), care)
                } else {
                    self.put_node(path, leaf(content.as_ref()), care)
                }
            }
            Closed::Text(text, _) if record.created && record.is_empty() && is_blank(&text) => {
                self.put_node(path, Node::Absent, Care::Generated)
            }
            Closed::Text(text, receipts) => {
                record.receipts = receipts;
                // Servers' entries attract credentials, ours or the user's.
                let private =
                    self.env.scope == Scope::User && record.slots.iter().any(|slot| slot.hold == Hold::Fields);
                let care = if *before == Node::Absent { Care::Generated } else { Care::Synced };
                self.put_node(path, text_node(text, before, private), care)
            }
        }
    }

    fn put_tree(&mut self, path: &Path, content: Option<&Content>, care: Care) -> Result<(), Refusal> {
        self.admit_tree(path)?;
        if self.draft.node(path)? == Node::Folder {
            for name in self.draft.list(path) {
                self.put_tree(&path.join(name), None, care)?;
            }
        }
        match content {
            Some(Content::Folder(entries)) => {
                self.draft.put(path, Node::Folder, care)?;
                entries.iter().try_for_each(|(name, entry)| self.put_tree(&path.join(name), Some(entry), care))
            }
            _ => self.put_node(path, leaf(content), care),
        }
    }

    /// A folder is replaced only if all that it holds may be, which a nested repository may not.
    fn admit_tree(&self, path: &Path) -> Result<(), Refusal> {
        self.fence.admit(path)?;
        if self.draft.node(path)? != Node::Folder {
            return Ok(());
        }
        self.draft.list(path).iter().try_for_each(|name| self.admit_tree(&path.join(name)))
    }

    fn put_node(&mut self, path: &Path, node: Node, care: Care) -> Result<(), Refusal> {
        let made = self.draft.put(path, node, care)?;
        // The state folder and those above it stay, and the ledger's own folder goes with the ledger.
        let is_recorded = |folder: &PathBuf| !paths::is_within(folder, self.state) && !folder.ends_with(PROJECT_FOLDER);
        self.ledger.folders.add_all(made.into_iter().filter(is_recorded));
        Ok(())
    }
}

fn is_scaffold(task: &Task, record: &FileRecord) -> bool {
    record.get(&task.slot).is_some_and(|slot| slot.hold == Hold::Scaffold)
}

fn leaf(content: Option<&Content>) -> Node {
    match content {
        Some(Content::File(file)) => Node::File(file.clone()),
        Some(Content::Link(target)) => Node::Link(target.clone()),
        _ => Node::Absent,
    }
}

fn is_blank(text: &str) -> bool {
    text.trim_start_matches('\u{feff}').trim().is_empty()
}

fn instruction(case: &Case, verdict: &Verdict, format: Option<Format>) -> String {
    match diff::written(case, verdict, format).flatten() {
        Some(entry) => format!("\nAdd:\n{}", entry.trim_end()),
        None => format!("\nRemove {}.", case.task.slot.label()),
    }
}
