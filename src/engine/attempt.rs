//! Turns what an operation wants into the steps and the report of one attempt.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{CallContext, Snapshot, WriteOptions};
use crate::claim::NextStep;
use crate::code::Code;
use crate::error::Diagnostic;
use crate::fs::paths::{self, PathSet};
use crate::fs::view::{Node, PRIVATE};
use crate::ids::Owner;
use crate::parallel;
use crate::plan::overlay::{Durability, Step};
use crate::plan::{Blocked, OwnerClaims, PlanOptions, Planner};
use crate::report::{Change, ChangeKind, Subject};
use crate::state::history::{self, History, SlotChange, Summary};
use crate::state::ledger::Ledger;
use crate::state::secrets::Secrets;

/// With this much room for each slot, the text of a large history entry seldom has to be moved as it grows.
const USUAL_SLOT_BYTES: usize = 450;

/// A request is what an operation wants, given a snapshot.
#[derive(Default)]
pub struct PlanRequest {
    pub owners: Vec<OwnerClaims>,
    /// This is a history entry to take back.
    pub revert: Option<history::HistoryEntry>,
    /// These are the real paths of folders that hold the user's originals.
    pub originals: Vec<PathBuf>,
    /// These come on top of the secrets in the call's options.
    pub secrets: Secrets,
    /// These files of the state folder change with the rest. One with no bytes goes.
    pub private_records: Vec<(PathBuf, Option<Vec<u8>>)>,
    pub notes: Vec<Change>,
    pub next_steps: Vec<NextStep>,
}

impl PlanRequest {
    pub fn of_notes(notes: Vec<Change>) -> PlanRequest {
        PlanRequest { notes, ..PlanRequest::default() }
    }

    /// Adds the request of another connector.
    pub fn extend(&mut self, other: PlanRequest) {
        self.owners.extend(other.owners);
        self.secrets.extend(other.secrets);
        self.private_records.extend(other.private_records);
        self.notes.extend(other.notes);
        self.next_steps.extend(other.next_steps);
    }
}

/// A plan is a report, and what it takes to make it true.
pub(super) struct Plan {
    pub changes: Vec<Change>,
    pub next_steps: Vec<String>,
    pub steps: Vec<Step>,
    pub stamp: String,
    /// These are the new paths of folders that the user has moved with our files in them.
    followed: PathSet,
    /// Skills have to be copied to these paths, where the plan has links.
    pub unlinkable: PathSet,
}

/// Returns the plan, and the ledger as its steps leave it.
pub(super) fn plan(
    context: &CallContext,
    options: &WriteOptions,
    operation: &str,
    snapshot: &Snapshot,
    request: PlanRequest,
    blocked: &Blocked,
) -> Result<(Plan, Ledger), Diagnostic> {
    let history = History::of(&context.env, &snapshot.state);
    let id = history.next_id();
    let time = humantime::format_rfc3339_seconds(context.env.now).to_string();
    let stamp = format!("{}-{id}", time.replace(['-', ':'], ""));
    let secrets: Secrets = options.secrets.clone().into_iter().chain(request.secrets).collect();
    let plan_options = PlanOptions {
        force: options.force,
        dry_run: options.dry_run,
        secrets: &secrets,
        blocked,
        originals: &request.originals,
        stamp: &stamp,
    };

    let reverted =
        request.revert.iter().flat_map(|entry| entry.connectors.keys().chain(entry.slots.iter().map(|it| &it.owner)));
    for owner in BTreeSet::from_iter(reverted.chain(request.owners.iter().map(|claimed| &claimed.owner))) {
        snapshot.ledger.check_intact(Some(owner), &snapshot.location)?;
    }
    let mut planner =
        Planner::new(&context.env, &snapshot.state, &snapshot.disk, snapshot.ledger.clone(), &plan_options);
    if let Some(entry) = request.revert {
        planner.revert(entry.slots, entry.connectors);
    }
    request.owners.into_iter().for_each(|claimed| planner.plan_owner(claimed));

    if context.env.destination().is_excluded() {
        planner.plan_exclusions();
    }
    let mut changes = collapse(std::mem::take(&mut planner.outcome.changes), &snapshot.state);
    if planner.ledger.merge.take().is_some() && blocked.everything.is_none() {
        let detail = "Joins the two sides of a merge in the ledger.";
        changes.push(
            Change::new(ChangeKind::Update, Code::Merged, Subject::default(), detail).at(&snapshot.location.path),
        );
    }
    let mut steps = Vec::new();
    if let Some(cause) = &blocked.everything {
        if changes.iter().all(|change| change.code != cause.code()) {
            return Err(cause.diagnostic(&snapshot.location.path, &[]));
        }
    } else if !options.dry_run {
        record(
            &mut planner,
            snapshot,
            &history,
            Summary { id, time, operation: operation.into(), ..Summary::default() },
        )?;
        for (path, bytes) in request.private_records {
            match bytes {
                Some(bytes) => planner.overlay.put_record(&path, bytes.into(), PRIVATE, Durability::Synced)?,
                None => drop(planner.overlay.put(&path, Node::Absent, Durability::Synced)?),
            }
        }
        steps = planner.overlay.into_steps();
    }
    let Planner { ledger, unlinkable, followed, .. } = planner;
    let next_steps = next_steps(request.next_steps, &changes);
    changes.extend(request.notes);
    changes.sort_by_cached_key(|change| change.subject.surface);
    Ok((Plan { changes, next_steps, steps, stamp, followed, unlinkable }, ledger))
}

/// Adds the ledger and the history entry to the overlay, so that they are written with the rest or not at all.
fn record(planner: &mut Planner, snapshot: &Snapshot, history: &History, summary: Summary) -> Result<(), Diagnostic> {
    let Snapshot { location, ledger: before, .. } = snapshot;
    planner.update_holders(before, location)?;
    planner.set_secrets_aside()?;
    let (ledger, slots) = (&planner.ledger, std::mem::take(&mut planner.outcome.undo));
    if ledger == before && slots.is_empty() {
        return Ok(());
    }
    let path = history.path(&summary.id);
    let (entry, printed) = parallel::join(
        || history_entry(summary, slots, snapshot, ledger),
        || (ledger != before).then(|| ledger.print(location)),
    );
    match printed {
        Some(Some(bytes)) => {
            planner.overlay.put_record(&location.path, Arc::new(bytes), location.mode(), Durability::Synced)?
        }
        Some(None) => {
            planner.overlay.put(&location.path, Node::Absent, Durability::Synced)?;
            if let Some(folder) = location.path.parent().filter(|_| location.project.is_some()) {
                planner.overlay.remove_if_empty(folder);
            }
        }
        None => {}
    }
    entry?.map_or(Ok(()), |bytes| planner.overlay.put_record(&path, Arc::new(bytes), PRIVATE, Durability::Generated))
}

/// Returns `None` if there is nothing that a revert could take back. It takes the slots, so that they are freed while
/// the other thread still prints the ledger.
fn history_entry(
    mut summary: Summary,
    slots: Vec<SlotChange>,
    snapshot: &Snapshot,
    after: &Ledger,
) -> Result<Option<Vec<u8>>, Diagnostic> {
    let before = &snapshot.ledger;
    let ids = before.connectors.keys().chain(after.connectors.keys());
    let changed = ids.filter(|id| before.connectors.get(*id) != after.connectors.get(*id));
    let connectors: BTreeMap<_, _> = changed.map(|id| (id.clone(), before.connectors.get(id).cloned())).collect();
    if connectors.is_empty() && slots.is_empty() {
        return Ok(None);
    }
    let mut owners = BTreeSet::from_iter(connectors.keys());
    owners.extend(slots.iter().map(|undo| &undo.owner));
    summary.connector_id = Vec::from_iter(owners.into_iter().map(Owner::to_string)).join(", ");
    let written = slots.iter().filter(|undo| undo.written && !paths::is_within(&snapshot.state, &undo.path));
    summary.paths = PathSet::of(written.map(|undo| &undo.path)).into_paths().collect();

    let version = if slots.iter().any(|slot| slot.set_aside.is_some()) { history::VERSION } else { 1 };
    let mut bytes = Vec::with_capacity(slots.len() * USUAL_SLOT_BYTES);
    serde_json::to_writer(&mut bytes, &history::HistoryEntry { version, summary, connectors, slots }).map_err(
        |error| {
            Diagnostic::new(Code::WriteFailed, format!("This operation cannot be recorded: {error}; rename that path."))
        },
    )?;
    Ok(Some(bytes))
}

/// Our own files in the state folder, which may be a whole package, make one line for each thing done to them.
fn collapse(mut changes: Vec<Change>, state: &Path) -> Vec<Change> {
    let mut seen = BTreeSet::new();
    changes.retain(|change| {
        !change.path.as_ref().is_some_and(|path| paths::is_within(state, path))
            || seen.insert((change.code, change.subject.clone()))
    });
    changes
}

fn next_steps(offered: Vec<NextStep>, changes: &[Change]) -> Vec<String> {
    let written = changes.iter().filter(|change| change.writes());
    let written: foldhash::HashSet<_> =
        written.flat_map(|change| change.subject.hosts.iter().map(|host| (host, change.subject.surface))).collect();
    let is_due = |step: &NextStep| {
        written.iter().any(|(host, surface)| {
            step.subject.hosts.contains(host) && step.subject.surface.is_none_or(|_| step.subject.surface == *surface)
        })
    };
    let mut seen = BTreeSet::new();
    offered.into_iter().filter(is_due).map(|step| step.text).filter(|text| seen.insert(text.clone())).collect()
}

impl Plan {
    /// Returns the folders in which a file of the ledger is written, or was found again after a move.
    pub fn folders(&self, ledger: &Ledger) -> PathSet {
        let mut folders = PathSet::of(self.followed.paths().filter(|folder| ledger.first_within(folder).is_some()));
        let recorded = self.steps.iter().filter(|step| ledger.files.contains(&step.path));
        folders.add_all(recorded.filter_map(|step| step.path.parent()));
        folders
    }

    /// Returns the files that look as they would if we had caught their host in the middle of writing them.
    pub fn half_written(&self) -> BTreeSet<&Path> {
        let unparsable = self
            .changes
            .iter()
            .filter(|change| change.code == Code::Unparsable)
            .filter_map(|change| change.path.as_deref());
        let empty = self.steps.iter().filter(|step| matches!(&step.before, Node::File(file) if file.bytes.is_empty()));
        unparsable.chain(empty.map(|step| &*step.path)).collect()
    }
}
