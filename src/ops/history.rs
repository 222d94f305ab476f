//! Lists the operations that changed files, and undoes one.

use serde::de::IgnoredAny;

use crate::code::Code;
use crate::engine::{self, CallContext, PlanRequest, Snapshot, WriteOptions};
use crate::error::{Error, Result};
use crate::fs::paths;
use crate::host;
use crate::ids::HostId;
use crate::report::{Change, ChangeKind, Report, Subject};
use crate::state::displaced;
use crate::state::history::{self, History, HistoryEntry, SlotChange, Summary};
use crate::state::slot::Content;
use crate::surface::Surface;

/// These are the options of [`revert`].
#[derive(Clone, Default)]
pub struct RevertOptions {
    /// These say whether to write, and what may be replaced.
    pub write: WriteOptions,
    /// This is the history entry to undo. The default is the newest.
    pub id: Option<String>,
    /// Undoes only what the entry did to these surfaces.
    pub surfaces: Option<Vec<Surface>>,
}

/// Lists the operations that changed files at this scope, newest first.
pub fn history(context: &CallContext) -> Vec<Summary> {
    let history = History::of(&context.env, &Snapshot::without_ledger(&context.env).state);
    history.ids().iter().filter_map(|id| history.read::<IgnoredAny>(id)).map(|entry| entry.summary).collect()
}

/// Undoes a history entry. With targets or surfaces, it undoes only what concerns nothing but those.
pub fn revert(context: &CallContext, options: &RevertOptions) -> Result<Report> {
    engine::run(context, &options.write, history::REVERT, None, |snapshot| {
        let history = History::of(&context.env, &snapshot.state);
        let ids = history.ids();
        let Some(chosen) = options.id.as_ref().or_else(|| ids.iter().find(|id| !history.is_damaged(id))) else {
            let detail = "There is nothing to undo at this scope.";
            let note = Change::new(ChangeKind::Skip, Code::NoHistory, Subject::default(), detail);
            return Ok(PlanRequest::of_notes(vec![note]));
        };
        let mut entry = ids.contains(chosen).then(|| history.read(chosen)).flatten().ok_or_else(|| {
            let message =
                format!("There is no history entry {chosen:?} that this release can read; `history` lists them.");
            Error::call(Code::UnknownEntry, message)
        })?;
        let mut notes = narrow(&mut entry, context, options.surfaces.as_deref());
        notes.extend(fetch_set_aside(&mut entry, snapshot));
        notes.extend(leave_links_to_others(&mut entry, snapshot));
        Ok(PlanRequest { revert: Some(entry), notes, ..PlanRequest::default() })
    })
}

/// Leaves out the slots that the call is not about. Returns a warning for each that a target shares with another host.
fn narrow(entry: &mut HistoryEntry, context: &CallContext, surfaces: Option<&[Surface]>) -> Vec<Change> {
    let targets = context.targets.as_deref().map(host::ids_of);
    let is_target = |host: &HostId| targets.as_ref().is_none_or(|targets| targets.contains(host));
    // The files behind saved commands have no surface, and go back only with all the rest.
    let has_surface =
        |it: &SlotChange| surfaces.is_none_or(|surfaces| it.subject.surface.is_some_and(|own| surfaces.contains(&own)));
    let is_whole = entry.slots.iter().all(|it| it.subject.surface.is_none() || has_surface(it));
    let is_chosen = |it: &SlotChange| is_whole || has_surface(it);
    let others: Vec<SlotChange> =
        entry.slots.extract_if(.., |it| !is_chosen(it) || !it.subject.hosts.iter().all(is_target)).collect();
    if !others.is_empty() {
        entry.connectors.clear();
    }
    let shared = others.into_iter().filter(|it| is_chosen(it) && it.subject.hosts.iter().any(is_target));
    let warning = |it: SlotChange| {
        let detail =
            format!("Left {}, which is for {} together; name them all.", it.slot.label(), it.subject.hosts.join(", "));
        Change::warn(Code::Shared, it.subject, detail).at(it.path)
    };
    shared.map(warning).collect()
}

/// Gets the content that the entry only names. Returns a warning for each slot whose content has expired.
fn fetch_set_aside(entry: &mut HistoryEntry, snapshot: &Snapshot) -> Vec<Change> {
    for change in &mut entry.slots {
        if let Some(name) = &change.set_aside {
            change.before = displaced::load(&snapshot.state, name, &change.path, &change.slot, &snapshot.disk);
        }
    }
    let warning = |it: SlotChange| {
        let detail = format!("Left {}, since what it held before is no longer among the backups.", it.slot.label());
        Change::warn(Code::Missing, it.subject, detail).at(it.path)
    };
    entry.slots.extract_if(.., |it| it.set_aside.is_some() && it.before.is_none()).map(warning).collect()
}

/// A link does not come back where another connector now has the files that it would lead to, or would replace.
fn leave_links_to_others(entry: &mut HistoryEntry, Snapshot { ledger, .. }: &Snapshot) -> Vec<Change> {
    let other_owner = |change: &SlotChange| {
        let Some(Content::Link(target)) = &change.before else { return None };
        let target = paths::join(change.path.parent()?, &paths::slashed(target));
        let files = ledger.files.below(&target).chain(ledger.files.below(&change.path));
        let mut records = files.flat_map(|(_, file)| &file.slots);
        records.find(|record| !record.owners.contains(&change.owner))?.co_owner(&change.owner).cloned()
    };
    let warning = |it: SlotChange| {
        let detail = format!("Left the link, since {} now has that skill; uninstall that first.", other_owner(&it)?);
        Some(Change::warn(Code::Conflict, it.subject, detail).at(it.path))
    };
    entry.slots.extract_if(.., |it| other_owner(it).is_some()).filter_map(warning).collect()
}
