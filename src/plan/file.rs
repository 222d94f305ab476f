//! Plans all the slots of one file. Either all of them go through, or the file stays as it is.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use super::blocked::WriteObstacle;
use super::entries::item_id;
use super::judge::{SlotContext, already_has};
use super::open_file::{OpenFile, Write};
use super::task::{Task, TaskKind};
use super::unchanged::is_unchanged;
use super::verdict::Verdict;
use super::{Planner, diff};
use crate::claim::Ownership;
use crate::edit::Format;
use crate::error::Diagnostic;
use crate::fs::view::{Kind, Node, View};
use crate::report::{Change, ChangeKind};
use crate::state::displaced;
use crate::state::history::SlotChange;
use crate::state::ledger::{FileRecord, OrUnknown};
use crate::state::slot::{Content, OpenAs, Slot};

/// This is one task's verdict, before the file is known to go through.
struct Judged {
    change: Option<Change>,
    undo: Option<SlotChange>,
    backup: bool,
    /// This is content to set aside under the slot's record.
    displaced: Option<(Slot, Content)>,
}

/// This is a file while its slots are judged.
struct FilePlan {
    file: OpenFile,
    /// The ledger shares it until it changes.
    record: Arc<FileRecord>,
    judged: Vec<Judged>,
    written: bool,
    /// This says why it cannot be written, and then what the user would have to do by hand.
    obstacle: Option<(WriteObstacle, Vec<String>)>,
}

impl FilePlan {
    /// Tells whether the plan leaves the file and its record as they are, and reports just this.
    fn only_says(&self, said: &Change) -> bool {
        matches!(self.judged.as_slice(), [Judged { change: Some(change), undo: None, .. }] if change == said)
    }
}

impl Planner<'_> {
    pub(super) fn plan_file(&mut self, path: &Path, open_as: OpenAs, mut tasks: Vec<Task>) {
        let last = self.ledger.files.get(path).cloned();
        let record = last.clone().unwrap_or_default();
        if let [task] = tasks.as_slice()
            && is_unchanged(task, &record, path, &self.overlay)
        {
            let change = Change::unchanged(task.subject.clone(), already_has(&task.slot.label())).at(path);
            debug_assert!(self.plan_slots(path, open_as, &tasks, record).is_ok_and(|plan| plan.only_says(&change)));
            return self.outcome.changes.push(change);
        }
        // New entries go in before old ones leave, so that the containers around them stay where they are.
        tasks.sort_by_key(|task| (!matches!(task.kind, TaskKind::Claim(_)), is_scaffold(task, &record)));

        let planned = self.plan_slots(path, open_as, &tasks, record);
        let is_link = open_as == OpenAs::Link && tasks.iter().any(|task| matches!(task.kind, TaskKind::Claim(_)));
        if let Err(problem) = planned.and_then(|plan| self.finish_file(path, &tasks, plan, last)) {
            for task in &tasks {
                self.outcome.refuse(&task.owner, &task.subject, path, &problem);
            }
        }
        if is_link && self.overlay.kind(path) == Kind::Folder {
            self.unlinkable.insert(path, ());
        }
    }

    fn plan_slots(
        &self,
        path: &Path,
        open_as: OpenAs,
        tasks: &[Task],
        record: Arc<FileRecord>,
    ) -> Result<FilePlan, Diagnostic> {
        // Where two hosts read one file, the stricter parser decides.
        let format = tasks.iter().filter_map(|task| task.format).min();
        let file = OpenFile::open(path, open_as, format, Some(&record), &self.overlay)?;
        let obstacle = self.obstacle(path, &file.before).map(|cause| (cause, Vec::new()));

        // Slots that do not bear on each other are written together, under one check of the file.
        let are_distinct =
            tasks.len() > 1 && BTreeSet::from_iter(tasks.iter().map(|task| &task.slot)).len() == tasks.len();
        let rounds: Vec<&[Task]> =
            tasks.chunk_by(|a, b| are_distinct && a.slot.is_beside(&b.slot) && !is_scaffold(b, &record)).collect();
        let mut plan = FilePlan { file, record, judged: Vec::with_capacity(tasks.len()), written: false, obstacle };
        for round in rounds {
            let mut edits = Vec::with_capacity(round.len());
            for task in round {
                edits.extend(self.judge(task, &mut plan)?.map(|write| (&task.slot, write)));
            }
            plan.file.write(&edits)?;
        }
        Ok(plan)
    }

    /// Notes the verdict in the file's plan, and returns what it has to write.
    fn judge(&self, task: &Task, plan: &mut FilePlan) -> Result<Option<Write>, Diagnostic> {
        let (file, record) = (&plan.file, &plan.record);
        let (path, format) = (&*file.path, file.format);
        let found = file.find(&task.slot)?;
        let last = record.get(&task.slot);
        let displaced =
            last.and_then(|last| last.displaced.as_ref()).filter(|_| !matches!(task.kind, TaskKind::Claim(_)));
        let context = SlotContext {
            task,
            path,
            record: last,
            found: &found,
            displaced: displaced.and_then(|name| displaced::load(self.state, name, path, &task.slot, &self.overlay)),
            private: file.is_private(),
            holds_secrets: self.env.destination().holds_secrets,
            // Force does not replace a folder with a link while someone else has files in it.
            force: self.options.force
                && !(file.before == Node::Folder
                    && self.holder(path).is_some()
                    && matches!(task.kind, TaskKind::Claim(_))),
            secrets: self.options.secrets,
            meanings: &self.meanings,
        };
        let mut verdict = match &task.kind {
            TaskKind::Claim(wanted) => context.claim(wanted),
            TaskKind::Release => context.release(),
            TaskKind::Revert(undo) => context.revert(undo),
            TaskKind::UntrackedFile { content, replaces } => context.hand_over(content, replaces.as_ref()),
            TaskKind::Deleted => context.discard(self.holder(path)),
        };
        let is_scaffold = last.or(verdict.record.as_ref()).is_some_and(|slot| slot.ownership == Ownership::Scaffold);
        if is_scaffold && matches!(verdict.write, Some(Write::Remove)) && self.needs_scaffold(file, record) {
            verdict.write = None;
        }
        let writes = verdict.write.is_some();
        // An array's element is known by a part of its value, which the write may change.
        let slot = verdict.write.as_ref().and_then(Write::value).and_then(|value| renamed(&task.slot, value));
        if let Some((slot, record)) = slot.as_ref().zip(verdict.record.as_mut()) {
            record.slot = slot.clone();
        }
        if let Some((_, by_hand)) = &mut plan.obstacle
            && writes
            && matches!(task.slot.open_as(), OpenAs::Document | OpenAs::Text)
        {
            by_hand.push(instruction(&context, &verdict, format));
        }
        // A scaffold is worth a line of the report only when it is all that changes.
        let is_quiet = is_scaffold
            && verdict.action != ChangeKind::Warn
            && (!writes || plan.written || file.before == Node::Absent);
        let displaces = matches!(verdict.write, Some(Write::Displace(_)));
        plan.judged.push(Judged {
            change: (!is_quiet).then(|| self.change(&context, &verdict, file)),
            undo: SlotChange::of(&context, &verdict, slot.as_ref().unwrap_or(&task.slot), format),
            backup: verdict.backup && writes,
            displaced: found.content.filter(|_| displaces).map(|content| (task.slot.clone(), content)),
        });
        if slot.is_some() || verdict.record.as_ref() != last {
            let record = Arc::make_mut(&mut plan.record);
            if slot.is_some() {
                record.put(&task.slot, None);
            }
            record.put(slot.as_ref().unwrap_or(&task.slot), verdict.record);
        }
        plan.written |= writes;
        Ok(verdict.write)
    }

    /// Writes the file into the overlay, and enters it in the ledger and the outcome.
    fn finish_file(
        &mut self,
        path: &Path,
        tasks: &[Task],
        plan: FilePlan,
        last: Option<Arc<FileRecord>>,
    ) -> Result<(), Diagnostic> {
        let FilePlan { file, mut record, mut judged, written, obstacle } = plan;
        if let Some(format) = file.format.map(OrUnknown::Known).filter(|it| record.format.as_ref() != Some(it)) {
            Arc::make_mut(&mut record).format = Some(format);
        }
        if written {
            if let Some((cause, by_hand)) = obstacle {
                return Err(cause.diagnostic(path, &by_hand));
            }
            file.check_size()?;
            let record = Arc::make_mut(&mut record);
            self.keep_what_is_lost(path, &mut judged, record)?;
            record.created |= file.before == Node::Absent;
            self.save(path, file, record)?;
        }
        if record.is_empty() {
            self.ledger.files.remove(path);
            self.vacated.insert(path, ());
        } else if last.is_none_or(|last| last != record) {
            self.ledger.files.insert(path, record);
        }
        for (Judged { change, undo, .. }, task) in judged.into_iter().zip(tasks) {
            if matches!(task.kind, TaskKind::UntrackedFile { .. })
                && change.as_ref().is_some_and(|it| it.action != ChangeKind::Warn)
            {
                self.handed_over.insert(path, ());
            }
            self.outcome.changes.extend(change);
            self.outcome.undo.extend(undo);
        }
        Ok(())
    }

    /// Returns why the file cannot be written. A rename would replace a read-only file, but its owner said not to.
    pub(super) fn obstacle(&self, path: &Path, before: &Node) -> Option<WriteObstacle> {
        if matches!(before, Node::File(file) if file.mode & 0o222 == 0) {
            return Some(WriteObstacle::ReadOnlyFile);
        }
        let blocked = self.options.blocked;
        if blocked.paths.is_empty() {
            return blocked.everything.clone();
        }
        let folder = path.ancestors().skip(1).find(|folder| self.disk.exists(folder));
        blocked.everything.as_ref().or(blocked.paths.get(path)).or_else(|| blocked.paths.get(folder?)).cloned()
    }

    /// Tells whether others have come to rely on the keys that make a file of ours load.
    fn needs_scaffold(&self, file: &OpenFile, record: &FileRecord) -> bool {
        let scaffolds = record.slots.iter().filter(|slot| slot.ownership == Ownership::Scaffold);
        let keys: BTreeSet<&str> = scaffolds
            .filter_map(|slot| if let Slot::Key { at } = &slot.slot { at.first().map(String::as_str) } else { None })
            .collect();
        record.created && file.holds_more_than(&keys)
    }

    fn change(&self, context: &SlotContext, verdict: &Verdict, file: &OpenFile) -> Change {
        let mut change =
            Change::new(verdict.action, verdict.code, context.task.subject.clone(), &verdict.detail).at(context.path);
        // A discarded file is not ours to show: it may hold a secret.
        if self.options.dry_run
            && !context.path.starts_with(self.state)
            && !matches!(context.task.kind, TaskKind::Deleted)
        {
            change.diff = diff::unified(context, verdict, file, self.env.root());
        }
        change
    }

    fn keep_what_is_lost(
        &mut self,
        path: &Path,
        judged: &mut [Judged],
        record: &mut FileRecord,
    ) -> Result<(), Diagnostic> {
        let backups = self.backups();
        for judged in judged.iter_mut().filter(|judged| judged.backup && !self.options.dry_run) {
            let backup = backups.back_up(path, &mut self.overlay)?;
            if let Some(change) = &mut judged.change {
                change.backup = Some(backup);
            }
            if let Some((slot, content)) = &judged.displaced {
                let name = backups.set_aside(path, slot, content, &mut self.overlay)?;
                if let Some(held) = record.slots.iter_mut().find(|held| held.slot == *slot) {
                    held.displaced = Some(name);
                }
            }
        }
        Ok(())
    }
}

/// Returns the slot that `value` will be found in, if that is another than the one that it is written to.
fn renamed(slot: &Slot, value: &Value) -> Option<Slot> {
    let Slot::Item { at, identity, id } = slot else { return None };
    let id = item_id(value, identity).filter(|new| new != id)?;
    Some(Slot::Item { at: at.clone(), identity: identity.clone(), id })
}

fn is_scaffold(task: &Task, record: &FileRecord) -> bool {
    record.get(&task.slot).is_some_and(|slot| slot.ownership == Ownership::Scaffold)
}

fn instruction(context: &SlotContext, verdict: &Verdict, format: Option<Format>) -> String {
    match diff::written(context, verdict, format).flatten() {
        Some(entry) => format!("Add:\n{}", entry.trim_end()),
        None => format!("Remove {}.", context.task.slot.label()),
    }
}
