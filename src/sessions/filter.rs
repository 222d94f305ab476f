//! Holds what a caller may ask of sessions, and answers the part of it that needs only metadata.

use std::time::SystemTime;

use serde::Deserialize;
use ts_rs::TS;

use super::model::{Role, Session};
use super::text::contains_folded;
use super::time;
use crate::code::Code;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::host::{self, Host};

#[derive(Debug, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ListFilter {
    pub source: Option<String>,
    pub project: Option<String>,
    #[ts(optional, type = "string | Date")]
    pub since: Option<String>,
    #[ts(optional, type = "string | Date")]
    pub until: Option<String>,
    pub limit: Option<usize>,
}

#[derive(Debug, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TranscriptFilter {
    pub role: Option<Role>,
    pub file: Option<String>,
    pub tool: Option<String>,
    #[ts(optional = nullable)]
    pub regex: bool,
    #[ts(optional = nullable)]
    pub case_sensitive: bool,
    /// This many matches are shown for each session.
    pub hits: Option<usize>,
    /// An excerpt has this many characters.
    pub excerpt: Option<usize>,
}

/// This is a [`ListFilter`] that has been checked.
pub struct Bounds {
    pub hosts: Vec<&'static Host>,
    project: Option<String>,
    since: Option<SystemTime>,
    until: Option<SystemTime>,
}

impl ListFilter {
    pub fn bounds(&self, env: &Env) -> Result<Bounds> {
        let bound = |name: &str, text: &Option<String>| {
            let advice = "give a date (2026-03-01), a time (2026-03-01T09:00:00Z) or an age (30m, 24h, 7d, 2w)";
            let invalid =
                |text| Error::call(Code::InvalidOption, format!("{name}: \"{text}\" is not a time; {advice}."));
            text.as_deref().map(|text| time::bound(text, env.now).ok_or_else(|| invalid(text))).transpose()
        };
        Ok(Bounds {
            hosts: self.source.as_deref().map_or_else(|| Ok(sources()), |id| source(id).map(|host| vec![host]))?,
            project: self.project.clone(),
            since: bound("since", &self.since)?,
            until: bound("until", &self.until)?,
        })
    }
}

impl Bounds {
    /// Tells whether the caller has set no bound on the project or the time.
    pub fn is_open(&self) -> bool {
        self.project.is_none() && self.since.is_none() && self.until.is_none()
    }

    /// A session with no start time fails any bound on it.
    pub fn admit(&self, session: &Session) -> bool {
        let in_project =
            |part: &String| [&session.project, &session.cwd].into_iter().flatten().any(|it| contains_folded(it, part));
        !session.delegated
            && self.project.as_ref().is_none_or(in_project)
            && self.since.is_none_or(|since| session.started_at.is_some_and(|start| start >= since))
            && self.until.is_none_or(|until| session.started_at.is_some_and(|start| start <= until))
    }
}

fn sources() -> Vec<&'static Host> {
    host::all().filter(|host| host.store.sessions.is_some()).collect()
}

/// Finds a host whose logs we can read, by its id, an alias or a name in its row.
pub fn source(name: &str) -> Result<&'static Host> {
    let host = host_named(name)?;
    if host.store.sessions.is_none() {
        let known: Vec<&str> = sources().iter().map(|host| &*host.id).collect();
        let message = format!("The sessions of {} cannot be read; those of {} can.", host.name, known.join(", "));
        return Err(Error::call(Code::UnknownHost, message));
    }
    Ok(host)
}

/// Finds a host by its id or an alias, or by one of the names that its row has for session commands.
pub fn host_named(name: &str) -> Result<&'static Host> {
    let found = host::require(name);
    if let Some(host) = found.as_ref().ok().filter(|host| host.store.sessions.is_some()) {
        return Ok(host);
    }
    let answers = |host: &&Host| host.store.sessions.iter().flat_map(|row| &row.names).any(|own| own == name);
    host::all().find(answers).map_or(found, Ok)
}
