//! `add` installs a folder or a repository, and `update` follows it. Both fetch before they take the lock.

mod candidate;
mod inert;
mod preview;
mod trust;

use self::candidate::{Candidate, Order};
pub use self::preview::{Preview, Previewed, preview};
use super::install::InstallOptions;
use super::{choices, uninstall};
use crate::code::Code;
use crate::engine::{self, CallContext, PlanRequest, Snapshot};
use crate::error::{Error, Result};
use crate::ids::Owner;
use crate::parallel;
use crate::report::{Change, ChangeKind, Report, Subject};
use crate::source::{Git, OnFetch};
use crate::state::ledger::ParsedLedger;

/// These are the options of [`add`]. Later runs remember all but `trust`, which only this machine does.
#[derive(Clone, Default)]
pub struct AddOptions {
    /// These are as for an install.
    pub install: InstallOptions,
    /// This is a branch, a tag or a commit.
    pub reference: Option<String>,
    /// This is a folder inside the source.
    pub path: Option<String>,
    /// This is one entry of a marketplace.
    pub plugin: Option<String>,
    /// This stands in for the source's own id.
    pub id: Option<String>,
    /// This stands in for the source's own namespace.
    pub namespace: Option<Namespace>,
    /// Installs an item even where a host cannot enforce its limits.
    pub best_effort: Option<bool>,
    /// Agrees to all that is not inert.
    pub trust: bool,
}

/// This is the user's choice of a namespace.
#[derive(Clone)]
pub enum Namespace {
    /// Commands and subagents keep their own names.
    None,
    /// This goes before their names.
    Named(String),
}

/// These are the options of [`update`].
#[derive(Clone, Default)]
pub struct UpdateOptions {
    /// These are as for an install.
    pub install: InstallOptions,
    /// Installs the recorded commit again.
    pub locked: bool,
    /// Agrees to all that is not inert.
    pub trust: bool,
}

/// A person has seen this of a source, and a later call must install nothing else in its name.
#[derive(Clone, Default, serde::Deserialize, ts_rs::TS)]
#[ts(optional_fields = nullable)]
pub struct Seen {
    commit: Option<String>,
    digest: Option<String>,
}

/// Installs a folder, a Git URL or `owner/repo`. Without trust, it installs only what is inert.
pub fn add(context: &CallContext, source: &str, options: &AddOptions, on_fetch: OnFetch) -> Result<Report> {
    add_as_seen(context, source, options, &Seen::default(), on_fetch)
}

pub fn add_as_seen(
    context: &CallContext,
    source: &str,
    options: &AddOptions,
    seen: &Seen,
    on_fetch: OnFetch,
) -> Result<Report> {
    let snapshot = &Snapshot::of_connectors(&context.env)?;
    let order = Order::to_add(context, snapshot, source, options, seen)?;
    run_one(context, "add", order, snapshot, on_fetch)
}

/// Moves added connectors, or one, to the newest commit of their source.
pub fn update(context: &CallContext, id: Option<&str>, options: &UpdateOptions, on_fetch: OnFetch) -> Result<Report> {
    update_as_seen(context, id, options, &Seen::default(), on_fetch)
}

pub fn update_as_seen(
    context: &CallContext,
    id: Option<&str>,
    options: &UpdateOptions,
    seen: &Seen,
    on_fetch: OnFetch,
) -> Result<Report> {
    let snapshot = &Snapshot::of_connectors(&context.env)?;
    let order = |owner: &Owner| Order::to_update(snapshot, owner, options, seen);
    if let Some(id) = id {
        return run_one(context, "update", order(&uninstall::connector_owner(id)?)?, snapshot, on_fetch);
    }
    let git = &git(context, on_fetch);
    let fetch = |owner: &Owner| Candidate::fetch(order(owner)?, git, snapshot, true);
    let added = snapshot.ledger.connectors.iter().filter(|(_, installed)| installed.source.is_some());
    let (fetched, parsed) =
        parse_ledger_during(|| Vec::from_iter(added.map(|(owner, _)| (owner, fetch(owner)))), snapshot);
    let report = engine::run_reusing(parsed, context, &options.install.write, "update", None, &|snapshot| {
        let mut all = PlanRequest::default();
        for (owner, candidate) in &fetched {
            // One source's trouble costs only that source.
            let failure = |error: &Error| {
                let detail = format!("{owner}: {error}");
                PlanRequest::of_notes(vec![Change::error(error.code(), Subject::default(), detail)])
            };
            let request = |it: &Candidate| it.request(context, snapshot).unwrap_or_else(|error| failure(&error));
            all.extend(candidate.as_ref().map_or_else(failure, request));
        }
        if fetched.is_empty() {
            let detail = format!("Nothing was added at {} scope.", context.env.scope);
            all.notes.push(Change::new(ChangeKind::Skip, Code::NotInstalled, Subject::default(), detail));
        }
        Ok(all)
    });
    report.map(without_old_news)
}

fn git<'a>(context: &CallContext, on_fetch: OnFetch<'a>) -> Git<'a> {
    Git::new(&context.env, context.search_path.as_deref(), on_fetch)
}

/// Parses the ledger on a second thread while `fetch` runs, since a large one takes a while.
fn parse_ledger_during<T>(fetch: impl FnOnce() -> T, snapshot: &Snapshot) -> (T, Option<ParsedLedger>) {
    parallel::join(fetch, || ParsedLedger::load(&snapshot.location, &snapshot.disk))
}

fn run_one(
    context: &CallContext,
    operation: &str,
    order: Order,
    snapshot: &Snapshot,
    on_fetch: OnFetch,
) -> Result<Report> {
    let (candidate, parsed) =
        parse_ledger_during(|| Candidate::fetch(order, &git(context, on_fetch), snapshot, true), snapshot);
    let candidate = &candidate?;
    choices::check(&candidate.connector, &candidate.install)?;
    // A missing input must fail before the lock is taken, which would already write something.
    if !candidate.connector.inputs().is_empty() {
        candidate.request(context, &Snapshot::take(&context.env)?)?;
    }
    let (options, owner) = (&candidate.install.write, candidate.connector.owner());
    engine::run_reusing(parsed, context, options, operation, Some(&owner), &|snapshot| {
        candidate.request(context, snapshot)
    })
    .map(without_old_news)
}

/// What could not be read of a source was said when that was installed.
fn without_old_news(mut report: Report) -> Report {
    let is_settled =
        report.changes.iter().any(|it| it.code == Code::Unchanged) && !report.changes.iter().any(Change::writes);
    report.changes.retain(|change| !is_settled || change.code != Code::NotRead);
    report
}
