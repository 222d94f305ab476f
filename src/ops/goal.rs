//! From what an operation wants to the steps and the report of one attempt.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Session, Survey};
use crate::apply::history::{self, History, Summary};
use crate::claim::NextStep;
use crate::parallel;
use crate::paths::{self, PathSet};
use crate::plan::draft::{Care, PRIVATE, Step};
use crate::plan::ledger::Ledger;
use crate::plan::undo::Undo;
use crate::plan::{Blocked, Intent, Planner, Policy};
use crate::report::{Action, Change, Subject};
use crate::view::{Node, Refusal};

/// What an operation wants, given a survey.
#[derive(Default)]
pub struct Goal {
    pub intents: Vec<Intent>,
    /// A history entry to take back.
    pub revert: Option<history::Entry>,
    /// The real paths of folders that hold the user's originals.
    pub originals: Vec<PathBuf>,
    pub notes: Vec<Change>,
    pub next_steps: Vec<NextStep>,
}

/// A report, and what it takes to make it true.
pub(super) struct Plan {
    pub changes: Vec<Change>,
    pub next_steps: Vec<String>,
    pub steps: Vec<Step>,
    pub stamp: String,
    /// The ledger as the steps leave it.
    pub ledger: Ledger,
    /// The folders in which a file of the ledger is written, or was found again after a move.
    pub folders: PathSet,
}

pub(super) fn plan(
    session: &Session,
    operation: &str,
    survey: &Survey,
    goal: Goal,
    blocked: &Blocked,
) -> Result<Plan, Refusal> {
    let history = History::of(&session.env, &survey.state);
    let id = history.next_id();
    let time = humantime::format_rfc3339_seconds(session.env.now).to_string();
    let stamp = format!("{}-{id}", time.replace(['-', ':'], ""));
    let policy = Policy {
        force: session.force,
        dry_run: session.dry_run,
        secrets: &session.secrets,
        blocked,
        originals: &goal.originals,
        stamp: &stamp,
    };

    let reverted =
        goal.revert.iter().flat_map(|entry| entry.connectors.keys().chain(entry.slots.iter().map(|it| &it.owner)));
    for owner in BTreeSet::from_iter(reverted.chain(goal.intents.iter().map(|intent| &intent.owner))) {
        survey.ledger.check_intact(Some(owner), &survey.location)?;
    }
    let mut planner = Planner::new(&session.env, &survey.state, &survey.disk, survey.ledger.clone(), &policy);
    if let Some(entry) = goal.revert {
        planner.revert(entry.slots, entry.connectors);
    }
    goal.intents.into_iter().for_each(|intent| planner.pursue(intent));

    let mut changes = collapse(std::mem::take(&mut planner.outcome.changes), &survey.state);
    if planner.ledger.merge.take().is_some() && blocked.everything.is_none() {
        let detail = "Joins the two sides of a merge in the ledger.";
        changes.push(Change::new(Action::Update, "merged", Subject::default(), detail).at(&survey.location.path));
    }
    let mut steps = Vec::new();
    if let Some(cause) = &blocked.everything {
        if changes.iter().all(|change| change.code != cause.code) {
            return Err(Refusal::new(cause.code, format!("{} {}.", survey.location.path.display(), cause.detail)));
        }
    } else if !session.dry_run {
        record(
            &mut planner,
            survey,
            &history,
            Summary { id, time, connector_id: String::new(), operation: operation.into(), paths: Vec::new() },
        )?;
        steps = planner.draft.into_steps();
    }
    let (ledger, mut folders) = (planner.ledger, planner.followed);
    folders
        .add_all(steps.iter().filter(|step| ledger.files.contains(&step.path)).filter_map(|step| step.path.parent()));
    parallel::discard(planner.outcome);
    let next_steps = next_steps(goal.next_steps, &changes);
    changes.extend(goal.notes);
    changes.sort_by_cached_key(|change| change.subject.surface);
    Ok(Plan { changes, next_steps, steps, stamp, ledger, folders })
}

/// Adds the ledger and the history entry to the draft, so that they land with the rest or not at all.
fn record(planner: &mut Planner, survey: &Survey, history: &History, summary: Summary) -> Result<(), Refusal> {
    let Survey { location, ledger: before, .. } = survey;
    let (ledger, slots) = (&planner.ledger, planner.outcome.undo.as_slice());
    if ledger == before && slots.is_empty() {
        return Ok(());
    }
    let path = history.path(&summary.id);
    let (entry, printed) = parallel::join(
        || history_entry(summary, slots, survey, ledger),
        || (ledger != before).then(|| ledger.print(location)),
    );
    match printed {
        Some(Some(bytes)) => {
            planner.draft.put_record(&location.path, Arc::new(bytes), location.mode(), Care::Synced)?
        }
        Some(None) => {
            planner.draft.put(&location.path, Node::Absent, Care::Synced)?;
            if let Some(folder) = location.path.parent().filter(|_| location.project.is_some()) {
                planner.draft.remove_if_empty(folder);
            }
        }
        None => {}
    }
    entry?.map_or(Ok(()), |bytes| planner.draft.put_record(&path, Arc::new(bytes), PRIVATE, Care::Generated))
}

/// `None` if there is nothing that a revert could take back.
fn history_entry(
    mut summary: Summary,
    slots: &[Undo],
    survey: &Survey,
    after: &Ledger,
) -> Result<Option<Vec<u8>>, Refusal> {
    let before = &survey.ledger;
    let ids = before.connectors.keys().chain(after.connectors.keys());
    let changed = ids.filter(|id| before.connectors.get(*id) != after.connectors.get(*id));
    let connectors: BTreeMap<_, _> = changed.map(|id| (id.clone(), before.connectors.get(id).cloned())).collect();
    if connectors.is_empty() && slots.is_empty() {
        return Ok(None);
    }
    let mut owners = BTreeSet::from_iter(connectors.keys().map(String::as_str));
    owners.extend(slots.iter().map(|undo| undo.owner.as_str()));
    summary.connector_id = Vec::from_iter(owners).join(", ");
    let written = slots.iter().filter(|undo| undo.written && !paths::is_within(&survey.state, &undo.path));
    summary.paths = PathSet::of(written.map(|undo| &undo.path)).paths().map(Path::to_owned).collect();

    serde_json::to_vec(&history::Entry { version: history::VERSION, summary, connectors, slots }).map(Some).map_err(
        |error| Refusal::new("write-failed", format!("This operation cannot be recorded: {error}; rename that path.")),
    )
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
    /// Files that look as they would if we had caught their host in the middle of writing them.
    pub fn half_written(&self) -> BTreeSet<&Path> {
        let unparsable = self
            .changes
            .iter()
            .filter(|change| change.code == "unparsable")
            .filter_map(|change| change.path.as_deref());
        let empty = self.steps.iter().filter(|step| matches!(&step.before, Node::File(file) if file.bytes.is_empty()));
        unparsable.chain(empty.map(|step| &*step.path)).collect()
    }
}
