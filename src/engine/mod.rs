//! The engine takes the lock, repairs an earlier run, takes a snapshot, plans and applies. It plans again if the
//! machine turned out otherwise.

mod attempt;
mod context;
mod options;
mod repair;
mod snapshot;

use std::io::{self, ErrorKind};
use std::path::Path;

pub use self::attempt::PlanRequest;
use self::attempt::{Plan, plan};
pub use self::context::CallContext;
pub use self::options::{ContextOptions, System, Targets, WriteOptions};
pub use self::snapshot::Snapshot;
use crate::apply::transaction::{Failure, Transaction};
use crate::apply::writer::{remove_tree, replace_unsynced};
use crate::code::Code;
use crate::error::{Diagnostic, Error, Result};
use crate::fs::disk::Disk;
use crate::fs::hash;
use crate::fs::paths::{self, PathSet};
use crate::fs::view::Node;
use crate::ids::Owner;
use crate::parallel;
use crate::plan::{Blocked, WriteObstacle};
use crate::report::{Change, ChangeKind, Report, Subject};
use crate::state::backups;
use crate::state::folder_ids::FolderIds;
use crate::state::history::History;
use crate::state::ledger::{Ledger, Location, ParsedLedger};

/// A plan may be overtaken this often by someone else's write.
const MAX_RACES: usize = 8;

/// This says why there is no plan.
enum Halt {
    WrongCall(Error),
    /// It stops the operation as a whole, and is reported.
    Refused(Diagnostic),
}

impl From<Diagnostic> for Halt {
    fn from(problem: Diagnostic) -> Halt {
        Halt::Refused(problem)
    }
}

/// `decide` is called once for each attempt. `operation` names the entry in history.
pub fn run(
    context: &CallContext,
    options: &WriteOptions,
    operation: &str,
    owner: Option<&Owner>,
    decide: impl Fn(&Snapshot) -> Result<PlanRequest>,
) -> Result<Report> {
    run_reusing(None, context, options, operation, owner, &decide)
}

/// Works like [`run`], with a ledger that was parsed while the operation waited for something else.
pub fn run_reusing(
    parsed: Option<ParsedLedger>,
    context: &CallContext,
    options: &WriteOptions,
    operation: &str,
    owner: Option<&Owner>,
    decide: &dyn Fn(&Snapshot) -> Result<PlanRequest>,
) -> Result<Report> {
    let env = &context.env;
    if env.destination().is_in_project && env.project == env.home {
        let message = format!(
            "{} is the home folder, where a project's files would be the user's own; use user scope, or name a project.",
            env.project.display()
        );
        return Err(Error::call(Code::ProjectIsHome, message));
    }
    let (changes, next_steps) = match attempt(parsed, context, options, operation, decide) {
        Ok(plan) => (plan.changes, plan.next_steps),
        Err(Halt::WrongCall(error)) => return Err(error),
        Err(Halt::Refused(Diagnostic { code, detail, .. })) => {
            (vec![Change::error(code, Subject::default(), detail)], Vec::new())
        }
    };
    Ok(Report {
        ok: changes.iter().all(|change| change.action != ChangeKind::Error),
        connector_id: owner.map(Owner::to_string),
        scope: env.scope,
        project_dir: env.destination().is_in_project.then(|| env.project.clone()),
        dry_run: options.dry_run,
        changes,
        next_steps,
    })
}

fn attempt(
    mut parsed: Option<ParsedLedger>,
    context: &CallContext,
    options: &WriteOptions,
    operation: &str,
    decide: &dyn Fn(&Snapshot) -> Result<PlanRequest>,
) -> Result<Plan, Halt> {
    let _lock = (!options.dry_run).then(|| repair::lock(context)).transpose()?;
    let (mut blocked, mut can_link, mut races) = (Blocked::default(), true, 0);
    let mut unlinkable = PathSet::default();
    loop {
        let snapshot = Snapshot::take_reusing(parsed.take(), &context.env)?;
        let snapshot = Snapshot { can_link, unlinkable: unlinkable.clone(), ..snapshot };
        let request = decide(&snapshot).map_err(Halt::WrongCall)?;
        let (plan, ledger) = plan(context, options, operation, &snapshot, request, &blocked)?;
        if plan.unlinkable.paths().any(|path| !unlinkable.contains(path)) {
            unlinkable.add_all(plan.unlinkable.paths());
            continue;
        }
        if races < MAX_RACES && !options.dry_run && snapshot.disk.any_still_changing(plan.half_written()) {
            races += 1;
            continue;
        }
        if options.dry_run || plan.steps.is_empty() {
            return Ok(plan);
        }

        let (state, location) = (snapshot.state.clone(), snapshot.location.clone());
        match carry_out(context, &plan, snapshot, ledger) {
            Ok(()) => return Ok(plan),
            Err(Failure::Changed(_)) if races < MAX_RACES => races += 1,
            Err(Failure::NoLinks) if can_link => can_link = false,
            Err(Failure::Changed(path)) => blocked.everything = Some(WriteObstacle::KeepsChanging(path)),
            Err(Failure::NoLinks) => blocked.everything = Some(WriteObstacle::NoLinks(context.env.root().to_owned())),
            Err(Failure::Io { place, error }) => block(&mut blocked, &place, &error, &state, &location),
            Err(Failure::Stuck { place, error }) => {
                let detail = format!(
                    "{} could not be put back: {error}; fix that and run again, which finishes the work.",
                    place.display()
                );
                return Err(Diagnostic::new(Code::Interrupted, detail).into());
            }
        }
        // A rollback that could not clear its staged files has left its journal.
        repair::killed_run(context)?;
    }
}

/// Runs the plan's transaction. `after` is the ledger as that leaves it.
fn carry_out(context: &CallContext, plan: &Plan, snapshot: Snapshot, after: Ledger) -> Result<(), Failure> {
    let Snapshot { disk, state, location, ledger: before, .. } = snapshot;
    // A killed run with another state folder may have had the same time and number.
    let stamp = &format!("{}-{}", plan.stamp, std::process::id());
    let transaction = Transaction { writer: &*context.writer, state: &state, steps: &plan.steps, stamp };
    let ids_path = FolderIds::path(&state, &location);
    // The transaction mostly waits for the disk, so the ledgers are freed meanwhile. This thread allocated them, and
    // frees them much faster than another would.
    let finish_with_ledgers = || {
        let found = (FolderIds::load(&ids_path, &disk).limited_to(&after), plan.folders(&after));
        drop((before, after));
        found
    };
    let ((mut ids, folders), outcome) = parallel::join(finish_with_ledgers, || transaction.run(&location));
    outcome?;
    remove_expired(context, plan, &state);

    // A folder has its id only once it is on the disk, so this follows the transaction.
    ids.add(folders.paths(), &disk);
    if let Some(step) = plan.steps.iter().rfind(|step| step.path == location.path) {
        ids.ledger_hash = if let Node::File(file) = &step.after { Some(hash::quick(&*file.bytes)) } else { None };
    }
    // Without the record, more files count as the user's, so a failure here harms nothing.
    _ = replace_unsynced(&*context.writer, &ids_path, ids.to_bytes().as_deref());
    Ok(())
}

/// What cannot be removed now goes next time.
fn remove_expired(context: &CallContext, plan: &Plan, state: &Path) {
    let mut expired = History::of(&context.env, state).expired();
    let folder = backups::folder(state);
    if plan.steps.iter().any(|step| paths::is_below(&folder, &step.path)) {
        expired.extend(backups::expired(state, &Disk::default()));
    }
    expired.iter().for_each(|path| _ = remove_tree(&*context.writer, path));
}

/// A place that will not take writes costs only its own files. Any other failure costs the whole operation.
fn block(blocked: &mut Blocked, place: &Path, error: &io::Error, state: &Path, ledger: &Location) {
    let is_local =
        matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::ResourceBusy);
    let holds_our_records = place.starts_with(state) || ledger.path.starts_with(place) && ledger.project.is_some();
    if is_local && !holds_our_records && !blocked.paths.contains_key(place) {
        blocked.paths.insert(
            place.to_owned(),
            WriteObstacle::ReadOnlyPlace { place: place.to_owned(), error: error.to_string() },
        );
    } else {
        blocked.everything = Some(WriteObstacle::Failed { place: place.to_owned(), error: error.to_string() });
    }
}
