//! Lists, searches and exports the hosts' own session logs.

mod conversation;
mod database;
mod dialects;
mod filter;
mod handoff;
mod locate;
mod log;
mod matcher;
mod model;
mod prefilter;
mod read;
mod scan;
mod search;
mod text;
mod time;

use std::cmp::Ordering;

use serde::Serialize;
use ts_rs::TS;

pub use self::filter::{ListFilter, TranscriptFilter, host_named};
pub use self::handoff::Handoff;
use self::log::Log;
pub use self::model::Session;
pub use self::scan::{OnProgress, Progress};
pub use self::search::{SearchReport, search};
use crate::code::Code;
use crate::env::Env;
use crate::error::{Diagnostic, Error, Result};

#[derive(Debug, Default, Serialize, TS)]
pub struct SessionList {
    /// The newest session comes first.
    pub sessions: Vec<Session>,
    /// There are more than were asked for.
    pub truncated: bool,
    pub warnings: Vec<Diagnostic>,
}

#[derive(Debug, Serialize, TS)]
pub struct SessionExport {
    #[serde(flatten)]
    session: Session,
    markdown: String,
    warnings: Vec<Diagnostic>,
}

pub fn list(env: &Env, filter: &ListFilter, on_progress: OnProgress) -> Result<SessionList> {
    let bounds = filter.bounds(env)?;
    let mut listing = SessionList::default();
    let logs = locate::logs(env, &bounds.hosts, &mut listing.warnings);
    for (head, log) in scan::each(&logs, "scan", on_progress, || false, read::head).into_iter().zip(&logs) {
        match head {
            Ok(head) => {
                listing.warnings.extend(head.warning);
                listing.sessions.extend(Some(head.session).filter(|session| bounds.admit(session)));
            }
            Err(error) => listing.warnings.push(Diagnostic::skipped(&log.path, &error)),
        }
    }
    listing.sessions.sort_by(newest_first);
    let limit = filter.limit.unwrap_or(usize::MAX);
    listing.truncated = listing.sessions.len() > limit;
    listing.sessions.truncate(limit);
    Ok(listing)
}

fn newest_first(a: &Session, b: &Session) -> Ordering {
    b.started_at.cmp(&a.started_at).then_with(|| a.path.cmp(&b.path))
}

pub fn export(env: &Env, source: &str, id: Option<&str>) -> Result<SessionExport> {
    let log = find(env, source, id)?;
    let handoff = handoff::export(&log).map_err(|error| Diagnostic::unreadable(&log.path, &error))?;
    Ok(SessionExport {
        session: handoff.session,
        markdown: handoff.markdown,
        warnings: Vec::from_iter(handoff.warning),
    })
}

/// Returns what another host needs in order to go on with a session.
pub fn brief(env: &Env, source: &str, id: Option<&str>, note: Option<&str>, is_full: bool) -> Result<Handoff> {
    let log = find(env, source, id)?;
    handoff::brief(&log, note, is_full).map_err(|error| Diagnostic::unreadable(&log.path, &error).into())
}

/// Finds the session with this id, or the only one whose id starts so. Without an id, it finds the newest.
fn find(env: &Env, source: &str, id: Option<&str>) -> Result<Log> {
    let host = filter::source(source)?;
    let logs = locate::logs(env, &[host], &mut Vec::new());
    // A log that cannot be read is still found by its file name, so that the error can give the cause.
    let session_of = |log: &Log| read::head(log).map_or_else(|_| log.complete(Session::default()), |head| head.session);
    let heads = scan::each(&logs, "scan", &|_| {}, || false, session_of);
    let mut found: Vec<(Session, Log)> =
        heads.into_iter().zip(logs).filter(|(session, _)| !session.delegated).collect();
    found.sort_by(|(a, a_log), (b, b_log)| b.started_at.cmp(&a.started_at).then(b_log.bytes.cmp(&a_log.bytes)));
    if let Some(id) = id {
        let is_whole = found.iter().any(|(session, _)| session.id == id);
        found.retain(|(session, _)| if is_whole { session.id == id } else { session.id.starts_with(id) });
        if let Some(other) = found.iter().map(|(session, _)| &session.id).find(|other| **other != found[0].0.id) {
            let message = format!("\"{id}\" starts both {} and {other}; give more of the id.", found[0].0.id);
            return Err(Error::call(Code::Ambiguous, message));
        }
    }
    found.into_iter().next().map(|(_, log)| log).ok_or_else(|| {
        let which = id.map(|id| format!(" \"{id}\"")).unwrap_or_default();
        Error::call(
            Code::NotFound,
            format!("{} has no session{which}; `store sessions list` shows what there is.", host.name),
        )
    })
}
