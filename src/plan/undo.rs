//! Works out what history keeps of one changed slot, and the verdict that takes the change back.

use std::collections::BTreeSet;

use serde_json::json;

use super::judge::SlotContext;
use super::open_file::Write;
use super::verdict::{Verdict, WriteKind};
use crate::claim::Ownership;
use crate::code::Code;
use crate::edit::Format;
use crate::report::ChangeKind;
use crate::state::fingerprint::Fingerprint;
use crate::state::history::SlotChange;
use crate::state::ledger::SlotRecord;
use crate::state::slot::{Content, Slot};
use crate::state::{fields, secrets};

impl SlotChange {
    /// Returns `None` if the verdict changes nothing. `slot` is where the content is afterwards.
    pub fn of(context: &SlotContext, verdict: &Verdict, slot: &Slot, format: Option<Format>) -> Option<SlotChange> {
        if verdict.write.is_none() && verdict.record.as_ref() == context.record {
            return None;
        }
        let before = context.found.content.as_ref().map(|content| match (content.value(), context.record) {
            (Some(entry), Some(record)) if !record.secrets.is_empty() => {
                Content::Value(secrets::conceal(entry, &record.secrets))
            }
            _ => content.clone(),
        });
        let fingerprint = |content: &Content| Fingerprint::of(context.path, content, Ownership::Whole);
        let after = match (&verdict.write, &verdict.record) {
            (Some(Write::Remove), _) => None,
            (Some(Write::Put(content)), _) if verdict.puts_back && !is_entry(verdict) => Some(fingerprint(content)),
            (_, Some(record)) => Some(record.fingerprint.clone()),
            (Some(Write::Put(content)), None) => Some(fingerprint(content)),
            (_, None) => context.found.content.as_ref().map(fingerprint),
        };
        Some(SlotChange {
            owner: context.task.owner.clone(),
            path: context.path.to_owned(),
            format,
            slot: slot.clone(),
            subject: context.task.subject.clone(),
            may_hold_secret: before.as_ref().is_some_and(|before| context.may_hold_secret(before, verdict)),
            before,
            set_aside: None,
            ownership: verdict.record.as_ref().map(|record| record.ownership).unwrap_or_default(),
            record_before: context.record.cloned().map(Box::new),
            after,
            owners_after: verdict.record.iter().flat_map(|record| record.owners.ids().cloned()).collect(),
            written: verdict.write.is_some(),
        })
    }

    /// Returns the record as it was, but with the other connectors that hold the slot today.
    fn record(&self, now: Option<&SlotRecord>) -> Option<SlotRecord> {
        let mut record = self.record_before.as_deref().or(now)?.clone();
        let was_ours = self.record_before.is_some();
        record.owners.retain(|id| was_ours && (*id == self.owner || !self.owners_after.contains(id)));
        let others = now.iter().flat_map(|now| now.owners.iter()).filter(|(id, _)| **id != self.owner);
        others.for_each(|(id, hosts)| record.owners.set(id.clone(), hosts.to_vec()));
        (!record.owners.is_empty()).then_some(record)
    }
}

fn is_entry(verdict: &Verdict) -> bool {
    verdict.record.as_ref().is_some_and(|record| record.ownership == Ownership::Fields)
}

impl SlotContext<'_> {
    /// Only what we wrote ourselves is known to hold no secret, and then only until its text is given as one.
    fn may_hold_secret(&self, before: &Content, verdict: &Verdict) -> bool {
        let is_ours =
            self.record.is_some() && !verdict.backup && verdict.action != ChangeKind::Warn && !self.has_added_fields();
        let text = || match before {
            Content::File(file) => json!(String::from_utf8_lossy(&file.bytes)).to_string(),
            _ => json!(before).to_string(),
        };
        !is_ours || self.secrets.values().any(|secret| text().contains(json!(secret).to_string().trim_matches('"')))
    }

    pub fn revert(&self, undo: &SlotChange) -> Verdict {
        let only_joined = !undo.record_before.as_ref().is_some_and(|last| last.owners.contains(&undo.owner));
        let rival = self.record.and_then(|now| now.co_owner(&undo.owner));
        let needs_no_old_content = undo.before.is_none() || (only_joined && (!undo.written || rival.is_some()));
        if needs_no_old_content && self.record.is_some() && (only_joined || rival.is_some()) {
            return self.revert_arrival(undo);
        }
        if let (Some(rival), Some(now), Some(then)) = (rival, self.record, &undo.record_before)
            && now.fingerprint != then.fingerprint
        {
            let detail = format!("Left {}, which {rival} now uses as it is; uninstall that first.", undo.slot.label());
            return Verdict::keep(ChangeKind::Warn, Code::Conflict, detail, self.record.cloned());
        }
        let templates = undo.record_before.as_ref().map(|last| last.secrets.clone()).unwrap_or_default();
        match undo.before.as_ref().map(|before| self.fill(before, &templates)).transpose() {
            Ok(before) => self.revert_content(undo, before),
            Err(verdict) => *verdict,
        }
    }

    /// `before` is what the slot held, with its secrets.
    fn revert_content(&self, undo: &SlotChange, before: Option<Content>) -> Verdict {
        let (label, record) = (undo.slot.label(), undo.record(self.record));
        let Some(found) = &self.found.content else {
            return match before.filter(|_| record.is_some() || undo.written) {
                Some(before) => {
                    Verdict::write(WriteKind::Create, format!("Puts back {label}."), Write::Put(before), record)
                }
                None => {
                    Verdict::keep(ChangeKind::Skip, Code::Unchanged, format!("Found {label} already gone."), record)
                }
            };
        };
        let is_as_before = |before: &Content| {
            let fingerprint = Fingerprint::of(self.path, before, Ownership::Whole);
            fingerprint.matches(self.path, found) && (!undo.written || before.value().is_some() || before == found)
        };
        let untouched = undo.after.as_ref().is_some_and(|after| after.matches(self.path, found));
        match before {
            Some(before) if is_as_before(&before) => {
                Verdict::keep(ChangeKind::Skip, Code::Unchanged, format!("Found {label} as it was."), record)
            }
            _ if !untouched && !self.force => self.keep_changed(),
            None => Verdict::write(WriteKind::Remove, format!("Removes {label}."), Write::Remove, record)
                .backed_up(!untouched || self.has_added_fields() || self.found.duplicates > 0 || self.may_hide_edit()),
            Some(before) => {
                let (write, may_lose_text) = self.way_back(undo, before, found);
                Verdict::write(WriteKind::Revert, format!("Puts {label} back as it was."), write, record)
                    .backed_up(!untouched || may_lose_text)
            }
        }
    }

    /// Returns the write from `found` to `before`, and whether it may lose someone's text. In an entry, only our fields
    /// go back.
    fn way_back(&self, undo: &SlotChange, before: Content, found: &Content) -> (Write, bool) {
        let after = undo.after.as_ref().filter(|after| !after.fields.is_empty());
        let (Some(entry), Some(last), Some(after)) = (before.value(), &undo.record_before, after) else {
            let may_lose_text = before.value().is_some() || self.found.duplicates > 0 || self.may_hide_edit();
            // The user's own value is here again, and all of its text has to go, as when it was first replaced.
            if self.record.is_none() && undo.record_before.as_ref().is_some_and(|last| last.displaced.is_some()) {
                return (Write::Displace(before), true);
            }
            return (Write::Put(before), may_lose_text);
        };
        let ours: BTreeSet<String> = last.fingerprint.fields.keys().chain(after.fields.keys()).cloned().collect();
        let entry = fields::select(entry, |pointer| ours.contains(pointer));
        // A field that we dropped may have been set by someone else since.
        let overrides = found.value().is_some_and(|found| {
            fields::of(&entry).any(|(field, _)| !after.fields.contains_key(&field) && found.pointer(&field).is_some())
        });
        (Write::Merge { entry, ours }, overrides)
    }

    fn keep_changed(&self) -> Verdict {
        let label = self.task.slot.label();
        let detail = format!("Kept {label}, which has changed since; use force to revert it after a backup.");
        Verdict::keep(ChangeKind::Warn, Code::Edited, detail, self.record.cloned())
    }

    /// The owner came to a slot that was empty or already served: undoing that is leaving it.
    fn revert_arrival(&self, undo: &SlotChange) -> Verdict {
        let label = undo.slot.label();
        let now = self.record.filter(|now| now.owners.contains(&undo.owner));
        let Some(now) = now else {
            return Verdict::keep(
                ChangeKind::Skip,
                Code::Unchanged,
                format!("Left {label}, which is no longer ours."),
                self.record.cloned(),
            );
        };
        let is_edited = self.found.content.as_ref().is_some_and(|found| !now.fingerprint.matches(self.path, found));
        let has_changed =
            undo.after.as_ref() != Some(&now.fingerprint) || (is_edited && now.co_owner(&undo.owner).is_none());
        if has_changed && !self.force { self.keep_changed() } else { self.release().backed_up(has_changed) }
    }
}
