//! The one engine: lock, repair, survey, plan, apply; and plan again if the machine turned out otherwise.

use std::io::{self, ErrorKind};
use std::path::Path;

pub use super::goal::Goal;
use super::goal::{Plan, plan};
use super::{Session, Survey};
use crate::apply::history::History;
use crate::apply::lock::Lock;
use crate::apply::recover::recover;
use crate::apply::transaction::{Failure, Transaction};
use crate::apply::writer::{Writer, replace_unsynced};
use crate::env::Scope;
use crate::error::{Error, Result};
use crate::parallel;
use crate::plan::Blocked;
use crate::plan::folder_ids::FolderIds;
use crate::report::{Action, Change, Report, Subject};
use crate::view::Refusal;

/// How often a plan may be overtaken by someone else's write.
const MAX_RACES: usize = 8;

/// Why there is no plan.
enum Halt {
    WrongCall(Error),
    /// It stops the operation as a whole, and is reported.
    Refused(Refusal),
}

impl From<Refusal> for Halt {
    fn from(refusal: Refusal) -> Halt {
        Halt::Refused(refusal)
    }
}

/// `decide` is called once for each attempt. `operation` names the entry in history.
pub fn run(
    session: &Session,
    operation: &str,
    connector_id: Option<&str>,
    decide: impl Fn(&Survey) -> Result<Goal>,
) -> Result<Report> {
    let env = &session.env;
    if env.scope == Scope::Project && env.project == env.home {
        let message = format!(
            "{} is the home folder, where a project's files would be the user's own; use user scope, or name a project.",
            env.project.display()
        );
        return Err(Error::call("project-is-home", message));
    }
    let (changes, next_steps) = match attempt(session, operation, connector_id, &decide) {
        Ok(plan) => (plan.changes, plan.next_steps),
        Err(Halt::WrongCall(error)) => return Err(error),
        Err(Halt::Refused(Refusal { code, detail })) => {
            (vec![Change::new(Action::Error, code, Subject::default(), detail)], Vec::new())
        }
    };
    Ok(Report {
        ok: changes.iter().all(|change| change.action != Action::Error),
        connector_id: connector_id.map(str::to_owned),
        scope: env.scope,
        project_dir: (env.scope == Scope::Project).then(|| env.project.clone()),
        dry_run: session.dry_run,
        changes,
        next_steps,
    })
}

fn attempt(
    session: &Session,
    operation: &str,
    owner: Option<&str>,
    decide: &dyn Fn(&Survey) -> Result<Goal>,
) -> Result<Plan, Halt> {
    let _lock = (!session.dry_run).then(|| lock_and_repair(session)).transpose()?;
    let (mut blocked, mut can_link, mut races) = (Blocked::default(), true, 0);
    loop {
        let survey = Survey { can_link, ..Survey::take(&session.env)? };
        let goal = match owner.filter(|owner| survey.ledger.connectors.contains_key(*owner)) {
            Some(owner) => parallel::join(|| decide(&survey), || survey.read_ahead(owner)).0,
            None => decide(&survey),
        };
        let mut plan = plan(session, operation, &survey, goal.map_err(Halt::WrongCall)?, &blocked)?;
        if races < MAX_RACES && !session.dry_run && survey.disk.any_still_changing(plan.half_written()) {
            races += 1;
            continue;
        }
        if session.dry_run || plan.steps.is_empty() {
            parallel::discard((survey.disk, survey.ledger));
            return Ok(plan);
        }

        let transaction =
            Transaction { writer: &*session.writer, state: &survey.state, steps: &plan.steps, stamp: &plan.stamp };
        match transaction.run(&survey.location) {
            Ok(()) => {
                History::of(&session.env, &survey.state).trim(&*session.writer);
                // Without the record, more files count as the user's, so a failure here harms nothing.
                _ = record_folders(&plan, &survey, &*session.writer);
                parallel::discard((survey.disk, survey.ledger, std::mem::take(&mut plan.steps)));
                return Ok(plan);
            }
            Err(Failure::Changed(_)) if races < MAX_RACES => races += 1,
            Err(Failure::NoLinks) if can_link => can_link = false,
            Err(Failure::Changed(path)) => {
                blocked.everything = Some(not_written(&path, "it keeps changing; close the host that writes it"))
            }
            Err(Failure::NoLinks) => {
                blocked.everything = Some(not_written(session.env.root(), "links cannot be made there"))
            }
            Err(Failure::Io { place, error }) => block(&mut blocked, &place, &error, &survey),
            Err(Failure::Stuck { place, error }) => {
                let detail = format!(
                    "{} could not be put back: {error}; mend that and run again, which finishes the work.",
                    place.display()
                );
                return Err(Refusal::new("interrupted", detail).into());
            }
        }
        // A rollback that could not clear its staged files has left its journal.
        recover(&*session.writer, &survey.state)?;
    }
}

/// A folder has its id only once it is on the disk, so this follows the transaction.
fn record_folders(plan: &Plan, survey: &Survey, writer: &dyn Writer) -> io::Result<()> {
    let path = FolderIds::path(&survey.state, &survey.location);
    let before = FolderIds::load(&path, &survey.disk);
    let after = before.updated(plan.folders.paths(), &plan.ledger, &survey.disk);
    if after == before { Ok(()) } else { replace_unsynced(writer, &path, after.to_bytes().as_deref()) }
}

fn lock_and_repair(session: &Session) -> Result<Lock, Refusal> {
    let Survey { state, location, .. } = Survey::without_ledger(&session.env);
    let lock = Lock::acquire(&state, location.project.as_deref()).map_err(|error| {
        let detail = format!(
            "The state folder {} cannot be used: {error}; set AGENT_CONNECTOR_STATE_DIR to a folder that can be written.",
            state.display()
        );
        Refusal::new("write-failed", detail)
    })?;
    recover(&*session.writer, &state).map(|()| lock)
}

/// A place that will not take writes costs only its own files. Any other failure costs the whole operation.
fn block(blocked: &mut Blocked, place: &Path, error: &io::Error, survey: &Survey) {
    let is_local =
        matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::ResourceBusy);
    let holds_our_records = place.starts_with(&survey.state)
        || survey.location.path.starts_with(place) && survey.location.project.is_some();
    if is_local && !holds_our_records && !blocked.paths.contains_key(place) {
        let detail =
            format!("cannot be written, because of {}: {error}; make it writable and run again", place.display());
        blocked.paths.insert(place.to_owned(), Refusal::new("read-only", detail));
    } else {
        blocked.everything = Some(not_written(place, &format!("{error}; mend that")));
    }
}

fn not_written(place: &Path, cause: &str) -> Refusal {
    let detail = format!(
        "was not changed, nor was anything else, since writing to {} failed: {cause} and run again",
        place.display()
    );
    Refusal::new("write-failed", detail)
}
