//! The hosts' own session logs: list, search, export, and handoffs in `sessions/<host>/`.

mod database;
mod dialects;
mod filter;
mod handoff;
mod locate;
mod model;
mod prefilter;
mod read;
mod scan;
mod search;
mod text;
mod time;

use std::cmp::Ordering;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use self::filter::ListFilter;
use self::locate::Log;
pub use self::model::Session;
pub use self::scan::OnProgress;
pub use self::search::search;
use super::{Store, Warning, Work, files};
use crate::claim::{NextStep, Rendered};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::report::Subject;

#[derive(Debug, Default, Serialize)]
pub struct Listing {
    pub sessions: Vec<Session>,
    /// There are more than were asked for.
    pub truncated: bool,
    pub warnings: Vec<Warning>,
}

#[derive(Debug, Serialize)]
pub struct Export {
    #[serde(flatten)]
    session: Session,
    markdown: String,
    warnings: Vec<Warning>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Context {
    #[default]
    Brief,
    Full,
}

/// A session to pass from one host to another.
#[derive(Debug, Deserialize)]
pub struct Route {
    source: String,
    target: String,
    id: Option<String>,
    #[serde(default)]
    context: Context,
    note: Option<String>,
}

pub fn list(store: &Store, filter: &ListFilter, on_progress: OnProgress) -> Result<Listing> {
    let bounds = filter.bounds(store.env)?;
    let mut listing = Listing::default();
    let logs = locate::logs(store, &bounds.hosts, &mut listing.warnings);
    for (head, log) in scan::each(&logs, ("scan", on_progress), || false, read::head).into_iter().zip(&logs) {
        match head {
            Ok(head) => {
                listing.warnings.extend(head.warning);
                listing.sessions.extend(Some(head.session).filter(|session| bounds.admit(session)));
            }
            Err(error) => listing.warnings.push(Warning::unreadable(&log.path, &error)),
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

pub fn export(store: &Store, source: &str, id: Option<&str>) -> Result<Export> {
    let log = find(store, source, id)?;
    let handoff = handoff::export(&log).map_err(|error| super::unreadable(&log.path, &error))?;
    Ok(Export { session: handoff.session, markdown: handoff.markdown, warnings: Vec::from_iter(handoff.warning) })
}

/// Leaves a session's context where the target can be pointed to it.
pub fn sync(store: &Store, route: &Route) -> Result<Work> {
    let target = filter::named(&route.target)?;
    let log = find(store, &route.source, route.id.as_deref())?;
    let handoff = handoff::brief(&log, route.note.as_deref(), route.context == Context::Full);
    let handoff = handoff.map_err(|error| super::unreadable(&log.path, &error))?;
    let mut work = hand_to(store, target, &handoff.session.id, handoff.markdown);
    if let Some(warning) = handoff.warning {
        work.warn(&handoff.session.id, warning);
    }
    Ok(work)
}

pub fn import(store: &Store, target: &str, file: &Path) -> Result<Work> {
    let target = filter::named(target)?;
    let markdown = files::text(file).map_err(|error| super::unreadable(file, &error))?;
    Ok(hand_to(store, target, &file.file_stem().unwrap_or_default().to_string_lossy(), markdown))
}

/// The handoffs in the store, each named `<host>/<id>`.
pub fn handoffs(store: &Store) -> Vec<(String, PathBuf)> {
    let of_host = |(host, folder): (String, PathBuf)| {
        files::with_ext(&folder, ".md").into_iter().map(move |(id, path)| (format!("{host}/{id}"), path))
    };
    files::entries(&store.path("sessions")).into_iter().flat_map(of_host).collect()
}

fn hand_to(store: &Store, target: &'static Host, id: &str, markdown: String) -> Work {
    let name = format!("{}/{}", target.id, file_name(id));
    let path = store.path(&format!("sessions/{name}.md"));
    let text = format!("In {}, ask the agent to read {}.", target.name, path.display());
    // Transcripts can hold secrets.
    let mut claim = files::generated(path, files::plain(markdown), true, &name);
    claim.subject = Subject { hosts: vec![target.id.clone()], ..claim.subject };
    let next_steps = vec![NextStep { subject: claim.subject.clone(), text }];
    let mut work = Work::default();
    work.spread(
        store,
        &format!("_store/session/{name}"),
        Rendered { claims: vec![claim], notes: Vec::new(), next_steps },
        &[target],
    );
    work
}

fn file_name(id: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || matches!(c, '-' | '_' | '.') { c } else { '_' };
    let name: String = id.char_indices().take_while(|(at, _)| *at < 200).map(|(_, c)| safe(c)).collect();
    Some(name.trim_matches('.')).filter(|name| !name.is_empty()).unwrap_or("session").to_owned()
}

/// The session with this id, or the only one whose id starts so. Without an id, the newest.
fn find(store: &Store, source: &str, id: Option<&str>) -> Result<Log> {
    let host = filter::source(source)?;
    let logs = locate::logs(store, &[host], &mut Vec::new());
    let heads = scan::each(
        &logs,
        ("scan", &|_| {}),
        || false,
        |log| match read::head(log) {
            Ok(head) => head.session,
            // Found by its file name, it can then be refused with the cause.
            Err(_) => log.complete(Session::default()),
        },
    );
    let mut found: Vec<(Session, Log)> =
        heads.into_iter().zip(logs).filter(|(session, _)| !session.delegated).collect();
    found.sort_by(|(a, a_log), (b, b_log)| b.started_at.cmp(&a.started_at).then(b_log.bytes.cmp(&a_log.bytes)));
    if let Some(id) = id {
        let is_whole = found.iter().any(|(session, _)| session.id == id);
        found.retain(|(session, _)| if is_whole { session.id == id } else { session.id.starts_with(id) });
        if let Some(other) = found.iter().map(|(session, _)| &session.id).find(|other| **other != found[0].0.id) {
            let message = format!("\"{id}\" starts both {} and {other}; give more of the id.", found[0].0.id);
            return Err(Error::call("ambiguous", message));
        }
    }
    found.into_iter().next().map(|(_, log)| log).ok_or_else(|| {
        let which = id.map(|id| format!(" \"{id}\"")).unwrap_or_default();
        Error::call(
            "not-found",
            format!("{} has no session{which}; `store sessions list` shows what there is.", host.name),
        )
    })
}
