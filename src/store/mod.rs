//! The shared store, `~/.agents`: what a person already has across hosts, gathered and spread again.
//!
//! Nothing here writes. A function that reads takes a [`Store`] and goes through [`read`]; one that changes something
//! returns [`Work`], which [`write`] gives to the engine.

pub mod adopt;
mod content;
pub mod discover;
mod files;
pub mod hooks;
mod instructions;
pub mod link;
pub mod mcp;
pub mod memories;
pub mod permissions;
pub mod plans;
pub mod plugins;
pub mod projects;
mod records;
pub mod resource;
pub mod sessions;
mod work;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use serde::Serialize;

pub use self::work::Work;
use crate::env::{Env, Scope};
use crate::error::{Error, Result};
use crate::host::{self, Host, PathRule, StoreRow};
use crate::ops::{Session, Survey, engine};
use crate::plan::ledger::{Ledger, Location};
use crate::report::{Action, Report, Subject};
use crate::view::View;

pub struct Store<'a> {
    env: &'a Env,
    view: &'a dyn View,
    survey: &'a Survey<'a>,
    targets: Option<&'a [&'static Host]>,
    force: bool,
    /// Whether to link skills instead of copying them, if the caller said.
    link: Option<bool>,
    detected: OnceCell<Vec<&'static Host>>,
    user_ledger: OnceCell<Ledger>,
}

pub fn read<T>(session: &Session, look: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
    look(&Store::new(session, &Survey::take(&session.env)?))
}

/// `operation` names the entry in history.
pub fn write(session: &Session, operation: &str, decide: &dyn Fn(&Store) -> Result<Work>) -> Result<Report> {
    let mut report = engine::run(session, operation, None, |survey| {
        let store = Store::new(session, survey);
        let originals = ["skills", "agents", "hooks"].map(|folder| store.view.real_path(&store.path(folder))).into();
        Ok(engine::Goal { originals, ..decide(&store)?.into() })
    })?;
    // Our own bookkeeping has no subject, and is no news unless it fails.
    report
        .changes
        .retain(|change| change.subject != Subject::default() || matches!(change.action, Action::Warn | Action::Error));
    Ok(report)
}

impl<'a> Store<'a> {
    fn new(session: &'a Session, survey: &'a Survey<'a>) -> Store<'a> {
        let Session { env, targets, force, link, .. } = session;
        Store {
            env,
            view: &survey.disk,
            survey,
            targets: targets.as_deref(),
            force: *force,
            link: *link,
            detected: OnceCell::new(),
            user_ledger: OnceCell::new(),
        }
    }

    /// `inside` is written with `/`.
    fn path(&self, inside: &str) -> PathBuf {
        host::join(&self.env.home.join(".agents"), inside)
    }

    fn resolve(&self, host: &Host, rule: &PathRule) -> Option<PathBuf> {
        host.resolve(rule, self.env, self.view)
    }

    /// The hosts whose rows have this place, each with its path.
    fn places(&self, place: impl Fn(&'static StoreRow) -> Option<&'static PathRule>) -> Vec<(&'static Host, PathBuf)> {
        host::all().filter_map(|host| Some((host, self.resolve(host, place(&host.store)?)?))).collect()
    }

    fn detected(&self) -> Vec<&'static Host> {
        self.detected.get_or_init(|| self.survey.detected_hosts()).clone()
    }

    /// The caller's targets, or else `hosts`: sorted, and each once.
    fn named_or(&self, mut hosts: Vec<&'static Host>) -> Vec<&'static Host> {
        hosts.sort_by_key(|host| &host.id);
        hosts.dedup_by_key(|host| &host.id);
        self.targets.map_or(hosts, <[_]>::to_vec)
    }

    /// The hosts that something was spread to. `None` if it never was.
    fn hosts_of(&self, owner: &str) -> Option<Vec<&'static Host>> {
        Some(self.survey.ledger.connectors.get(owner)?.hosts.iter().filter_map(|id| host::find(id)).collect())
    }

    /// The names of `stored` files, and of those that were spread under this prefix and may be gone since.
    fn with_owned(&self, prefix: &str, stored: Vec<(String, PathBuf)>) -> Vec<String> {
        let owned =
            self.survey.ledger.connectors.keys().filter_map(|owner| owner.strip_prefix(prefix)).map(str::to_owned);
        stored.into_iter().map(|(name, _)| name).chain(owned).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Empty where it cannot be read: an operation at that scope says why.
    fn ledger(&self, scope: Scope) -> Ledger {
        Ledger::load(&Location::of(&self.env.at(scope), self.view), self.view).unwrap_or_default()
    }

    /// Whether the file or link at `path` is one of ours.
    fn is_recorded(&self, path: &Path) -> bool {
        let folder = self.view.real_path(path.parent().unwrap_or(path));
        self.survey.ledger.files.contains(&folder.join(path.file_name().unwrap_or_default()))
    }

    /// Connectors install their skills into the store's folder too, for the hosts that read it.
    fn is_a_connectors(&self, file: &Path) -> bool {
        let ledger = self.user_ledger.get_or_init(|| self.ledger(Scope::User));
        ledger.files.contains(&self.view.real_path(file))
    }

    fn lacks(&self, noun: &str, name: &str) -> Error {
        Error::call("not-found", format!("The store {} has no {noun} \"{name}\".", self.path("").display()))
    }
}

/// Trouble that cost one line or one file of a result.
#[derive(Debug, Serialize)]
pub struct Warning {
    code: &'static str,
    path: PathBuf,
    detail: String,
}

impl Warning {
    fn new(code: &'static str, path: &Path, problem: impl Display) -> Warning {
        Warning { code, path: path.to_owned(), detail: format!("{}: {problem}.", path.display()) }
    }

    fn unreadable(path: &Path, cause: &dyn Display) -> Warning {
        Warning::new("unreadable", path, format!("skipped, since it cannot be read: {cause}"))
    }

    fn unwalkable(root: &Path, error: &walkdir::Error) -> Warning {
        let cause = error.io_error().map_or_else(|| "its links form a loop".to_owned(), ToString::to_string);
        Warning::unreadable(error.path().unwrap_or(root), &cause)
    }
}

fn unreadable(path: &Path, cause: &std::io::Error) -> Error {
    let code = if cause.kind() == std::io::ErrorKind::NotFound { "not-found" } else { "unreadable" };
    Error::call(code, format!("{} cannot be read: {cause}.", path.display()))
}

fn unparsable(path: &Path, problem: &dyn Display) -> Error {
    Error::call("unparsable", format!("{}: {problem}.", path.display()))
}
