//! These are the ownership rules. Each slot is judged by what we want, what we last wrote, and what is there.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::open_file::{SlotContent, Write};
use super::task::{DesiredContent, Task};
use super::verdict::{Verdict, WriteKind};
use crate::claim::Ownership;
use crate::code::Code;
use crate::edit::meaning::{self, Meanings};
use crate::fs::view::{EXECUTABLE, File, PLAIN};
use crate::report::ChangeKind;
use crate::state::fields;
use crate::state::fingerprint::Fingerprint;
use crate::state::ledger::{OrUnknown, SlotOwners, SlotRecord};
use crate::state::secrets::{self, Secrets, Templates};
use crate::state::slot::{Content, Slot};

/// This is all that is known of one slot.
pub struct SlotContext<'a> {
    pub task: &'a Task,
    pub path: &'a Path,
    pub record: Option<&'a SlotRecord>,
    pub found: &'a SlotContent,
    /// This is the foreign content that `force` once replaced here, if this machine has it.
    pub displaced: Option<Content>,
    /// No one else can read the file.
    pub private: bool,
    /// The destination may hold a secret's value.
    pub holds_secrets: bool,
    pub force: bool,
    pub secrets: &'a Secrets,
    pub meanings: &'a Meanings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotState {
    Nothing,
    Ours,
    Edited,
    Foreign,
}

impl SlotState {
    pub fn of(path: &Path, found: &SlotContent, record: Option<&SlotRecord>) -> SlotState {
        match (&found.content, record) {
            (None, _) => SlotState::Nothing,
            (Some(_), _) if found.hash_matches => SlotState::Ours,
            (Some(content), Some(record)) if record.fingerprint.matches(path, content) => SlotState::Ours,
            // Generated files are not synced, so a power cut can leave one empty.
            (Some(Content::File(file)), Some(_)) if file.bytes.is_empty() => SlotState::Nothing,
            (Some(Content::Block(_)), _) | (Some(_), Some(_)) => SlotState::Edited,
            (Some(_), None) => SlotState::Foreign,
        }
    }
}

impl SlotContext<'_> {
    pub fn claim(&self, wanted: &DesiredContent) -> Verdict {
        let (owner, label) = (&self.task.owner, self.task.slot.label());
        let templates = match (wanted.ownership, wanted.content.value()) {
            (Ownership::Fields, Some(entry)) => secrets::templates(entry),
            _ => Templates::new(),
        };
        let content = match self.fill(&wanted.content, &templates) {
            Ok(content) => content,
            Err(verdict) => return *verdict,
        };
        let fingerprint = Fingerprint::reusing(
            self.record.map(|record| &record.fingerprint),
            self.meanings,
            self.path,
            &content,
            wanted.ownership,
        );
        let mut record = self.record_of(wanted.ownership, fingerprint, templates);

        let disputed = self.record.filter(|last| last.fingerprint != record.fingerprint);
        if let Some(rival) = disputed.and_then(|last| last.co_owner(owner)) {
            if !self.force {
                let detail =
                    format!("{rival} already has other content in {label}, and keeps it; use force to take it over.");
                return Verdict::keep(ChangeKind::Warn, Code::Conflict, detail, self.record_without_covered_hosts());
            }
            record.owners.retain(|id| id == owner);
        }

        let state = match SlotState::of(self.path, self.found, self.record) {
            SlotState::Ours if self.overrides_added_field(&record.fingerprint) => SlotState::Edited,
            state => state,
        };
        let Some(found) = self.found.content.as_ref().filter(|_| state != SlotState::Nothing) else {
            return Verdict::write(WriteKind::Create, format!("Adds {label}."), Write::Put(content), Some(record))
                .backed_up(self.found.duplicates > 0);
        };
        // This may have to parse the file, so it is asked last.
        let is_wanted = || record.fingerprint.matches(self.path, found);
        match state {
            SlotState::Foreign if is_wanted() => Verdict::keep(
                ChangeKind::Skip,
                Code::Unchanged,
                format!("You already have {label} as wanted, and it stays yours."),
                None,
            ),
            SlotState::Foreign if self.force => {
                let detail = format!("Replaces {label}, which was not ours and comes back on uninstall.");
                Verdict::write(WriteKind::Replace, detail, Write::Displace(self.with_mode(content)), Some(record))
                    .backed_up(true)
            }
            SlotState::Foreign => {
                let detail = format!(
                    "Kept {label}, which is not ours and differs; rename yours, or use force to replace it after a backup."
                );
                Verdict::keep(ChangeKind::Warn, Code::Foreign, detail, None)
            }
            SlotState::Edited if self.force && !is_wanted() => {
                let detail = format!("Replaces {label}, which was edited, after a backup.");
                Verdict::write(WriteKind::Replace, detail, self.update(content), Some(record)).backed_up(true)
            }
            SlotState::Edited if !is_wanted() => {
                let detail = format!(
                    "Kept {label}, which was edited since we wrote it; use force to replace it after a backup."
                );
                let last = self.record.map(|last| SlotRecord { owners: record.owners, ..last.clone() });
                Verdict::keep(ChangeKind::Warn, Code::Edited, detail, last)
            }
            _ if record.fingerprint.is_link_as_text(found) => {
                let detail = "Git checked this link out as text, so the host does not find the skill; check it out with `core.symlinks` on, or install without `link`.";
                Verdict::keep(ChangeKind::Warn, Code::Inactive, detail.into(), Some(record))
            }
            _ if wanted.moves_last => {
                let detail = format!("Moves {label} behind the rules that it has to beat.");
                Verdict::write(WriteKind::Update, detail, Write::Last(content), Some(record))
            }
            _ if self.is_outdated(state, found, &record.fingerprint)
                || is_too_open(found, &content)
                || !is_wanted() =>
            {
                Verdict::write(WriteKind::Update, format!("Updates {label}."), self.update(content), Some(record))
                    .backed_up(self.found.duplicates > 0 || self.may_hide_edit())
            }
            _ if self.found.duplicates > 0 => {
                let detail = format!("Clears away duplicates or stray markers of {label}, after a backup.");
                Verdict::write(WriteKind::Repair, detail, self.update(content), Some(record)).backed_up(true)
            }
            _ => Verdict::keep(ChangeKind::Skip, Code::Unchanged, already_has(&label), Some(record)),
        }
    }

    pub fn release(&self) -> Verdict {
        let label = self.task.slot.label();
        if let Some(record) = self.record_without_covered_hosts() {
            let staying: BTreeSet<&str> = record.owners.hosts().map(|id| &**id).collect();
            let (action, detail) = match record.co_owner(&self.task.owner) {
                Some(other) => (ChangeKind::Skip, format!("Left {label}, which {other} still uses.")),
                None => {
                    let (staying, leaving) = (Vec::from_iter(staying).join(", "), self.task.subject.hosts.join(", "));
                    (
                        ChangeKind::Warn,
                        format!(
                            "Left {label} for {staying}, so {leaving} may still see it until the last host is removed."
                        ),
                    )
                }
            };
            return Verdict::keep(action, Code::Shared, detail, Some(record));
        }

        let state = SlotState::of(self.path, self.found, self.record);
        let is_block = matches!(self.task.slot, Slot::Block { .. });
        if self.found.content.is_none() && self.found.duplicates == 0 {
            return Verdict::keep(ChangeKind::Skip, Code::Missing, format!("Found {label} already gone."), None);
        }
        if state == SlotState::Edited && !self.force && !is_block {
            let detail =
                format!("Kept {label}, which was edited since we wrote it; use force to remove it after a backup.");
            return Verdict::keep(ChangeKind::Warn, Code::Edited, detail, self.record.cloned());
        }

        let loses_text = state == SlotState::Edited || self.found.duplicates > 0 || self.has_added_fields();
        let verdict = match (&self.displaced, self.record.and_then(|record| record.displaced.as_ref())) {
            (Some(original), _) => {
                let detail = format!("Removes {label}, and puts back what it replaced.");
                // Comments written into our value would go with it.
                Verdict::write(WriteKind::Restore, detail, Write::Put(original.clone()), None)
                    .backed_up(original.value().is_some())
            }
            (None, Some(_)) => {
                let detail = format!(
                    "Removes {label}; what it replaced is not on this machine, so restore that from version control."
                );
                Verdict::write(WriteKind::Remove, detail, Write::Remove, None)
            }
            (None, None) if loses_text => {
                let detail = format!("Removes {label}; what was added to it is in the backup.");
                Verdict::write(WriteKind::Remove, detail, Write::Remove, None)
            }
            (None, None) => Verdict::write(WriteKind::Remove, format!("Removes {label}."), Write::Remove, None),
        };
        verdict.backed_up(loses_text || self.may_hide_edit())
    }

    /// Tells whether the content differs from what we wrote in a way that we can only guess to be reformatting.
    pub fn may_hide_edit(&self) -> bool {
        let Some((found, record)) = self.found.content.as_ref().zip(self.record) else { return false };
        let bytes = match found {
            Content::File(file) => &**file.bytes,
            Content::Block(source) => source.as_bytes(),
            _ => return false,
        };
        !record.fingerprint.matches_exactly(found) && meaning::is_guessed(self.path, bytes)
    }

    /// Returns the content with its secrets filled in, or the verdict that leaves it out.
    pub fn fill(&self, content: &Content, templates: &Templates) -> Result<Content, Box<Verdict>> {
        let Some(entry) = content.value().filter(|_| !templates.is_empty()) else { return Ok(content.clone()) };
        let leave_out = |code, why: String| {
            let detail = format!("Left out {}: {why}.", self.task.slot.label());
            Box::new(Verdict::keep(ChangeKind::Warn, code, detail, self.record.cloned()))
        };
        if !self.holds_secrets {
            let why = "a secret is never written into a project; install at user scope, or refer to ${env:NAME}";
            return Err(leave_out(Code::SecretInProject, why.into()));
        }
        if !self.private {
            let why = format!(
                "it holds a secret, and others can read the file; run `chmod 600 {}` and install again",
                self.path.display()
            );
            return Err(leave_out(Code::SecretExposed, why));
        }
        let installed =
            self.found.content.as_ref().and_then(Content::value).zip(self.record.map(|record| &record.secrets));
        secrets::fill(entry, self.secrets, installed).map(Content::Value).map_err(|secrets::MissingSecret(name)| {
            leave_out(
                Code::SecretMissing,
                format!("the secret {name} has no value; pass it in `secrets` or --secrets-file"),
            )
        })
    }

    /// Tells whether the user or the host put fields of their own into our entry.
    pub fn has_added_fields(&self) -> bool {
        let (Some(entry), Some(record)) = (self.found_value(), self.record) else { return false };
        record.ownership == Ownership::Fields
            && fields::of(entry).any(|(pointer, _)| !record.fingerprint.fields.contains_key(&pointer))
    }

    fn found_value(&self) -> Option<&Value> {
        self.found.content.as_ref().and_then(Content::value)
    }

    /// Tells whether we now want a field that someone else has set otherwise.
    fn overrides_added_field(&self, wanted: &Fingerprint) -> bool {
        let (Some(entry), Some(record)) = (self.found_value(), self.record) else { return false };
        let mut new = wanted.fields.keys().filter(|pointer| !record.fingerprint.fields.contains_key(*pointer));
        new.any(|pointer| entry.pointer(pointer).is_some() && !wanted.has_field(pointer, entry))
    }

    /// Tells whether something is left to write, even if the content means what we want.
    fn is_outdated(&self, state: SlotState, found: &Content, wanted: &Fingerprint) -> bool {
        let last = self.record.map(|record| &record.fingerprint);
        let has_dropped_field = |last: &Fingerprint| {
            let mut dropped = last.fields.keys().filter(|pointer| !wanted.fields.contains_key(*pointer));
            found.value().is_some_and(|entry| dropped.any(|pointer| last.has_field(pointer, entry)))
        };
        let is_respelled = state == SlotState::Ours
            && !wanted.matches_exactly(found)
            && last.is_some_and(|last| last.exact_hash != wanted.exact_hash);
        let mode_is_off = cfg!(unix)
            && wanted.executable != found.is_executable()
            && (wanted.executable || last.is_some_and(|last| last.executable));
        is_respelled || mode_is_off || (state == SlotState::Ours && last.is_some_and(has_dropped_field))
    }

    fn update(&self, content: Content) -> Write {
        match (content, self.record) {
            (Content::Value(entry), Some(record)) if record.ownership == Ownership::Fields => {
                Write::Merge { entry, ours: record.fingerprint.fields.keys().cloned().collect() }
            }
            (content, _) => Write::Put(self.with_mode(content)),
        }
    }

    /// A file keeps its mode, but for what the new content asks of it.
    pub fn with_mode(&self, content: Content) -> Content {
        let (Content::File(new), Some(Content::File(old))) = (&content, &self.found.content) else { return content };
        let was_executable = self.record.is_some_and(|record| record.fingerprint.executable);
        let mode = match new.mode {
            EXECUTABLE => old.mode | (old.mode & 0o444) >> 2,
            PLAIN if was_executable => old.mode & !0o111,
            PLAIN => old.mode,
            private => private,
        };
        Content::File(File { bytes: new.bytes.clone(), mode })
    }

    fn record_of(&self, ownership: Ownership, fingerprint: Fingerprint, secrets: Templates) -> SlotRecord {
        let Task { owner, slot, subject, .. } = self.task;
        let mut owners = self.owners_without_covered_hosts();
        owners.add(owner, &subject.hosts);
        // A shared slot keeps the name that its first owner gave it, or each owner's run would rewrite the ledger.
        let shared = self.record.filter(|last| last.fingerprint == fingerprint && last.co_owner(owner).is_some());
        SlotRecord {
            slot: slot.clone(),
            surface: shared.map_or(subject.surface.map(OrUnknown::Known), |last| last.surface.clone()),
            name: shared.map_or(&subject.name, |last| &last.name).clone(),
            owners,
            ownership,
            fingerprint,
            secrets,
            displaced: self.record.and_then(|last| last.displaced.clone()),
            unknown: self.record.map(|last| last.unknown.clone()).unwrap_or_default(),
        }
    }

    /// Returns the last record with [`Self::owners_without_covered_hosts`], or `None` if no one is left.
    fn record_without_covered_hosts(&self) -> Option<SlotRecord> {
        let owners = self.owners_without_covered_hosts();
        self.record.filter(|_| !owners.is_empty()).map(|last| SlotRecord { owners, ..last.clone() })
    }

    /// Returns the last owners, with this one holding the slot only for the hosts that this run does not cover.
    fn owners_without_covered_hosts(&self) -> SlotOwners {
        let mut owners = self.record.map(|last| last.owners.clone()).unwrap_or_default();
        let hosts = self.task.uncovered(owners.hosts_of(&self.task.owner));
        if hosts.is_empty() {
            owners.remove(&self.task.owner);
        } else {
            owners.set(self.task.owner.clone(), hosts);
        }
        owners
    }
}

/// Returns what the report says of a slot that needs no change.
pub fn already_has(label: &str) -> String {
    format!("Already has {label} as wanted.")
}

/// Tells whether others can read a file that is to be private.
pub fn is_too_open(found: &Content, wanted: &Content) -> bool {
    matches!((found, wanted), (Content::File(old), Content::File(new)) if new.is_private() && !old.is_private())
}
