//! These types hold what an operation tells its caller.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::code::Code;
use crate::destination::Scope;
use crate::ids::HostId;
use crate::surface::Surface;

/// `skip` means already as wanted, `warn` not done or done with a loss, and `error` that a file could not be handled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "Action")]
pub enum ChangeKind {
    /// Something new is written.
    Create,
    /// What was there is changed.
    Update,
    /// What was there is taken out.
    Remove,
    /// It is already as wanted.
    Skip,
    /// It is not done, or done with a loss.
    Warn,
    /// A file could not be handled.
    Error,
}

/// A subject is what a claim, a change or a check is about.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Subject {
    /// These are all the hosts that it concerns, sorted. Several may share one file.
    pub hosts: Vec<HostId>,
    /// The surface is absent where it is about none, or about several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surface: Option<Surface>,
    /// This is the name of the server, command, skill or other item.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

impl Subject {
    pub(crate) fn new<'a>(
        hosts: impl IntoIterator<Item = &'a HostId>,
        surface: Surface,
        name: Option<&str>,
    ) -> Subject {
        let mut hosts: Vec<HostId> = hosts.into_iter().cloned().collect();
        hosts.sort();
        hosts.dedup();
        Subject { hosts, surface: Some(surface), name: name.map(str::to_owned) }
    }

    pub(crate) fn add_hosts(&mut self, hosts: Vec<HostId>) {
        for host in hosts {
            if let Err(index) = self.hosts.binary_search(&host) {
                self.hosts.insert(index, host);
            }
        }
    }
}

/// A change is one thing that a call did, would do, or could not do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Change {
    /// The action says what kind of change it is.
    pub action: ChangeKind,
    /// The code stays the same in every release, so programs can match on it.
    #[ts(type = "Code | (string & {})")]
    pub code: Code,
    /// The subject says which hosts and which item it is about.
    #[serde(flatten)]
    pub subject: Subject,
    /// This is the absolute path of the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    /// The detail is for people. It says what, why, and what to do next.
    pub detail: String,
    /// A dry run gives a unified diff.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// This is the absolute path of the backup, where one was taken.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backup: Option<PathBuf>,
}

impl Change {
    pub(crate) fn new(action: ChangeKind, code: Code, subject: Subject, detail: impl Into<String>) -> Change {
        Change { action, code, subject, path: None, detail: detail.into(), diff: None, backup: None }
    }

    pub(crate) fn warn(code: Code, subject: Subject, detail: impl Into<String>) -> Change {
        Change::new(ChangeKind::Warn, code, subject, detail)
    }

    pub(crate) fn error(code: Code, subject: Subject, detail: impl Into<String>) -> Change {
        Change::new(ChangeKind::Error, code, subject, detail)
    }

    pub(crate) fn unchanged(subject: Subject, detail: impl Into<String>) -> Change {
        Change::new(ChangeKind::Skip, Code::Unchanged, subject, detail)
    }

    pub(crate) fn at(self, path: impl Into<PathBuf>) -> Change {
        Change { path: Some(path.into()), ..self }
    }

    pub(crate) fn is_trouble(&self) -> bool {
        matches!(self.action, ChangeKind::Warn | ChangeKind::Error)
    }

    /// Tells whether the change writes anything.
    pub fn writes(&self) -> bool {
        matches!(self.action, ChangeKind::Create | ChangeKind::Update | ChangeKind::Remove)
    }
}

/// A report lists all that one call did.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Report {
    /// No change is an error. Warnings do not make it false.
    pub ok: bool,
    /// This is the connector that the call was about, if it was about one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub connector_id: Option<String>,
    /// This is the scope at which the call worked.
    pub scope: Scope,
    /// This is the project that was used. It is absent at user scope.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project_dir: Option<PathBuf>,
    /// Nothing was written, and the changes say what would be.
    pub dry_run: bool,
    /// The changes are in the order of their surfaces.
    pub changes: Vec<Change>,
    /// These say what the user still has to do, such as restart a host or trust a hook.
    pub next_steps: Vec<String>,
}

/// A status is how one check came out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "CheckStatus")]
pub enum Status {
    /// All is well.
    Pass,
    /// It works, but needs a look.
    Warn,
    /// It does not work.
    Fail,
}

/// A check is one thing that doctor looked at.
#[derive(Clone, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Check {
    /// This is the connector that the check is about.
    pub connector_id: String,
    /// The status says how it came out.
    pub status: Status,
    /// The code stays the same in every release, so programs can match on it.
    #[ts(type = "Code | (string & {})")]
    pub code: Code,
    /// The subject says which hosts and which item it is about.
    #[serde(flatten)]
    pub subject: Subject,
    /// This is the absolute path of the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<PathBuf>,
    /// The detail is for people. It says what was found, and what to do next.
    pub detail: String,
}

impl Check {
    pub(crate) fn at(self, path: impl Into<PathBuf>) -> Check {
        Check { path: Some(path.into()), ..self }
    }
}

/// A diagnosis lists all that doctor found.
#[derive(Clone, Debug, Serialize, TS)]
pub struct Diagnosis {
    /// No check failed.
    pub ok: bool,
    /// The checks that passed are here too.
    pub checks: Vec<Check>,
}

impl Diagnosis {
    pub(crate) fn of(checks: Vec<Check>) -> Diagnosis {
        Diagnosis { ok: checks.iter().all(|check| check.status != Status::Fail), checks }
    }
}
