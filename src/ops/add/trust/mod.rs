//! Decides how much of a source to install, by what the user has agreed to on this machine.
//!
//! ```text
//! the ledger has            this machine has      the source is   so
//! anything                  trust in this code    anywhere        all of it is installed
//! nothing, or inert parts   no such trust         anywhere        its inert parts are installed
//! all of it                 no such trust         as recorded     inert items are restored, and the others left alone
//! all of it                 no such trust         further on      it stays as it is
//! ```

mod notes;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde_json::json;

use super::candidate::{Candidate, Consent, place_of, recorded_location};
use super::inert::{self, Risk};
use crate::code::Code;
use crate::connector::choices::{DATA, ROOT};
use crate::connector::paths::is_private;
use crate::connector::{Items, ResourceFile};
use crate::engine::{CallContext, PlanRequest, Snapshot};
use crate::error::{Diagnostic, Result};
use crate::fs::hash;
use crate::handlers::own_files::OwnFiles;
use crate::ops::advice;
use crate::ops::install::Prepared;
use crate::report::{Change, Subject};
use crate::source::Location;
use crate::state::ledger::Origin;
use crate::state::sources::{SourceRecord, Trust};
use crate::surface::Surface;

/// This is how much of a source a run installs. The variants are the rows of the table above, in order.
#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    Whole,
    InertParts,
    InertItems,
    Nothing,
}

/// A review holds a candidate against the user's trust.
pub struct Review {
    pub prepared: Prepared,
    pub risks: BTreeSet<Risk>,
    pub extent: Extent,
    /// These parts differ from what the user agreed to before.
    pub changed: Vec<String>,
    /// These are the items without their risks.
    inert: Items,
    /// This is what the user would be agreeing to.
    trust: Trust,
    /// This is what the machine has on record about the source.
    record: SourceRecord,
}

impl Review {
    pub fn digest(&self) -> String {
        hash::hex(json!(self.trust.parts).to_string(), 32)
    }

    /// Goes on with the inert items, and with the own files only if those need them.
    fn keep_to_inert(&mut self) {
        let Prepared { items, location, decided, .. } = &mut self.prepared;
        *items = std::mem::take(&mut self.inert);
        let mut names = |path: &str| items.prose_mut().iter().any(|(text, _)| text.contains(path));
        if !names(&decided.choices.paths.root) {
            location.own_files = Default::default();
        }
        items.uses_data = names(&decided.choices.paths.data);
        location.own_files.files.retain(|path, _| !inert::is_for_hosts(path));
        decided.choices.referenced_secrets.clear();
    }
}

impl Candidate {
    /// Fails if another source has the connector's id, or if the connector's files cannot be read.
    pub fn review(&self, context: &CallContext, snapshot: &Snapshot) -> Result<Review, Box<Change>> {
        if let Some(conflict) = self.conflict(snapshot) {
            return Err(conflict.into());
        }
        let mut prepared = Prepared::new(context, &self.connector, &self.install, snapshot, &*self.opened.view)?;
        let (inert, risks) = self.find_risks(&prepared);
        self.narrow_own_files(&mut prepared.location.own_files, &risks);

        let commits = Vec::from_iter(self.origin.commits().into_iter().map(str::to_owned));
        let trust = Trust { place: self.place(), commits, parts: parts(&risks, &prepared) };
        let record = SourceRecord::load(&self.record_path(snapshot), &snapshot.disk);
        let agreed = record.trust.as_ref().filter(|agreed| agreed.place == trust.place);
        let changed = agreed.map(|agreed| changed_parts(agreed, &trust)).unwrap_or_default();
        // Choosing fewer items of one commit needs no new trust.
        let is_part_of = |agreed: &Trust| {
            let is_same_code = !trust.commits.is_empty() && agreed.commits == trust.commits;
            is_same_code && trust.parts.iter().all(|(part, hash)| agreed.parts.get(part) == Some(hash))
        };
        let is_agreed = agreed.is_some_and(|agreed| changed.is_empty() || is_part_of(agreed));
        let extent = self.extent_without_trust(agreed.is_some(), snapshot);
        let mut review = Review { prepared, risks, extent, changed, inert, trust, record };
        let consents = match &self.consent {
            Consent::None => false,
            Consent::ToAll => true,
            Consent::ToDigest(digest) => *digest == review.digest(),
        };
        if review.risks.is_empty() || is_agreed || consents {
            review.extent = Extent::Whole;
        } else {
            review.prepared.decided.unanswered.retain(|input| self.connector.needs_for_prose(&input.name));
        }
        Ok(review)
    }

    /// Leaves out a folder's private files, and the files for hosts unless the user is asked to trust code anyway.
    fn narrow_own_files(&self, own: &mut OwnFiles, risks: &BTreeSet<Risk>) {
        if !any_runs(risks) {
            own.files.retain(|path, _| !inert::is_for_hosts(path));
        }
        for (path, _) in own.files.extract_if(.., |path, _| self.opened.commit.is_none() && is_private(path.as_ref())) {
            let detail = format!("{path} is not copied: such a file is private.");
            own.not_copied.push(Diagnostic::new(Code::NotCopied, detail));
        }
    }

    /// `was_trusted` says that the user has agreed to another state of this source.
    fn extent_without_trust(&self, was_trusted: bool, snapshot: &Snapshot) -> Extent {
        // A folder has no commits, so only an earlier trust can show that it has changed.
        let is_as_recorded = |last: &Origin| match last.commits().is_empty() {
            true => !was_trusted,
            false => last.commits() == self.origin.commits(),
        };
        match self.last_origin(snapshot).filter(|last| !last.held_back) {
            None => Extent::InertParts,
            Some(last) if self.is_locked || is_as_recorded(last) => Extent::InertItems,
            Some(_) => Extent::Nothing,
        }
    }

    /// The user agrees before answering any question, so the risks are those of every answer.
    fn find_risks(&self, Prepared { items, decided, .. }: &Prepared) -> (Items, BTreeSet<Risk>) {
        let (inputs, paths) = (self.connector.inputs(), &decided.choices.paths);
        let own_paths = &[&*paths.root, &*paths.data, ROOT, DATA];
        let mut inert = items.clone();
        let mut risks = inert::hold_back(&mut inert, inputs, own_paths);
        if !inputs.is_empty() {
            let each = self.connector.for_any_answers(&decided.choices).into_iter();
            let of_any: BTreeSet<Risk> =
                each.flat_map(|mut items| inert::hold_back(&mut items, inputs, own_paths)).collect();
            // An answer can put a command into a prompt, so those risks stay. For a server or a hook, it only fills
            // in a value.
            risks.retain(|risk| !matches!(risk.surface, Surface::Mcp | Surface::Hooks));
            risks.extend(of_any);
        }
        let surfaces = decided.installed.chosen_surfaces();
        risks.retain(|risk| surfaces.contains(&risk.surface));
        (inert, risks)
    }

    fn record_path(&self, snapshot: &Snapshot) -> PathBuf {
        SourceRecord::path(&snapshot.state, &snapshot.location, &self.connector.owner())
    }

    /// Returns the recorded origin, if it is this same source.
    fn last_origin<'a>(&self, snapshot: &'a Snapshot) -> Option<&'a Origin> {
        let owner = &self.connector.owner();
        let last = snapshot.ledger.connectors.get(owner)?.source.as_ref()?;
        let is_same = match recorded_location(snapshot, owner, last) {
            Ok(location) => place_of(&location, last) == self.place(),
            // Each machine says for itself where such a folder is.
            Err(_) => last.location.is_none() && self.origin.location.is_none(),
        };
        is_same.then_some(last)
    }

    /// Returns an error if the connector's id is installed from elsewhere.
    fn conflict(&self, snapshot: &Snapshot) -> Option<Change> {
        let (owner, id) = (&self.connector.owner(), self.connector.id());
        let last = snapshot.ledger.connectors.get(owner).filter(|_| !self.install.write.force)?;
        let known = |origin| Some(place_of(&recorded_location(snapshot, owner, origin).ok()?, origin));
        let from = last.source.as_ref().and_then(known).unwrap_or_else(|| "another place".to_owned());
        let detail = format!(
            "{id} is already installed from {from}; give this one another `id` (--id), or uninstall that first."
        );
        self.last_origin(snapshot).is_none().then(|| Change::error(Code::Conflict, Subject::default(), detail))
    }

    pub fn request(&self, context: &CallContext, snapshot: &Snapshot) -> Result<PlanRequest> {
        let mut review = match self.review(context, snapshot) {
            Ok(review) => review,
            Err(note) => return Ok(PlanRequest::of_notes(vec![*note])),
        };
        let mut notes = self.trust_notes(&review);
        notes.extend(self.move_note(snapshot, review.extent));
        if review.extent == Extent::Nothing {
            return Ok(PlanRequest::of_notes(notes));
        }
        review.prepared.decided.check_complete(&self.connector)?;
        if review.extent != Extent::Whole {
            review.keep_to_inert();
        }
        let spared = if review.extent == Extent::InertItems { spared(&review) } else { Vec::new() };
        let Review { mut prepared, extent, trust, record, .. } = review;
        prepared.decided.installed.source =
            Some(Origin { held_back: extent == Extent::InertParts, ..self.origin.clone() });
        let advice = self.scope_advice(snapshot).map(|text| advice::step(&prepared.hosts, None, text));

        let mut request = prepared.request(&self.connector, &self.install, snapshot);
        let Some(claimed) = request.owners.first_mut() else { return Ok(request) };
        if extent == Extent::InertItems {
            (claimed.spared, claimed.memory_files) = (spared, Vec::new());
        }
        // The ledger cannot name a folder outside the project, so this machine's record does.
        let folder = match (&self.location, &self.origin.location) {
            (Location::Folder(folder), None) => Some(folder.clone()),
            _ => None,
        };
        let trust = if extent == Extent::Whole { Some(trust) } else { record.trust.clone() };
        let now = SourceRecord { folder, trust };
        request.private_records.extend((now != record).then(|| (self.record_path(snapshot), now.to_bytes())));
        request.next_steps.extend(advice);
        let unread = self.warnings.iter().map(|detail| Change::warn(Code::NotRead, Subject::default(), detail));
        request.notes.extend(unread.chain(notes));
        Ok(request)
    }
}

fn any_runs(risks: &BTreeSet<Risk>) -> bool {
    risks.iter().any(|risk| risk.runs)
}

/// Returns a hash of each item's risks and, where anything runs, of each kept file with its mode.
fn parts(risks: &BTreeSet<Risk>, Prepared { items, location, .. }: &Prepared) -> BTreeMap<String, String> {
    let mut texts: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    risks.iter().for_each(|risk| texts.entry(risk.label()).or_default().push(&risk.text));
    let mut parts =
        BTreeMap::from_iter(texts.into_iter().map(|(label, texts)| (label, hash::hex(json!(texts).to_string(), 32))));
    if any_runs(risks) {
        let of_file =
            |file: &ResourceFile| format!("{}{}", hash::hex(&*file.bytes, 32), if file.executable { "x" } else { "" });
        parts.extend(location.own_files.files.iter().map(|(path, file)| (format!("./{path}"), of_file(file))));
        for skill in &items.skills {
            for (path, file) in &skill.resources {
                parts.entry(format!("skill:{}/{path}", skill.name)).or_default().push_str(&of_file(file));
            }
        }
    }
    parts
}

fn changed_parts(agreed: &Trust, now: &Trust) -> Vec<String> {
    let names = BTreeSet::from_iter(agreed.parts.keys().chain(now.parts.keys()));
    names.into_iter().filter(|name| agreed.parts.get(*name) != now.parts.get(*name)).cloned().collect()
}

/// Returns what a run without trust neither writes nor removes.
fn spared(review: &Review) -> Vec<(Option<Surface>, Option<String>)> {
    let code = [Some(Surface::Mcp), Some(Surface::Hooks)].into_iter().chain(any_runs(&review.risks).then_some(None));
    code.map(|surface| (surface, None))
        .chain(review.risks.iter().map(|risk| (Some(risk.surface), risk.name.clone())))
        .collect()
}
