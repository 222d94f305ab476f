//! These are the options that every call has, and those that every call which writes has.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use ts_rs::TS;

use crate::destination::Scope;
use crate::env::Os;
use crate::handlers::location::Programs;

/// A system describes the calling process. The library looks nothing up by itself.
#[derive(Clone, Debug, Deserialize, TS)]
pub struct System {
    /// This is the user's home folder.
    pub home: PathBuf,
    /// This is the working folder, from which the project is found.
    pub cwd: PathBuf,
    /// These are the environment variables.
    #[ts(type = "Record<string, string | undefined>")]
    pub env: BTreeMap<String, String>,
    /// This is the operating system, which decides where hosts keep their files.
    pub os: Os,
    /// Only hooks, a status line and actions at user scope need these programs.
    pub programs: Programs,
}

impl System {
    /// Describes this process.
    pub fn current() -> std::io::Result<System> {
        let as_text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            name.into_string().ok().zip(value.into_string().ok())
        };
        Ok(System {
            home: std::env::home_dir().unwrap_or_default(),
            cwd: std::env::current_dir()?,
            env: std::env::vars_os().filter_map(as_text).collect(),
            os: Os::CURRENT,
            programs: Programs::default(),
        })
    }
}

/// These options say where a call works. What is left out comes from the [`System`].
#[derive(Clone, Debug, Default)]
pub struct ContextOptions {
    /// The scope is the project unless it is given.
    pub scope: Scope,
    /// The default is the project that holds the working folder.
    pub project_dir: Option<PathBuf>,
    /// With a home of its own and no `env`, a call sees no variables, so a test cannot reach the real home.
    pub home_dir: Option<PathBuf>,
    /// These stand in for the environment variables.
    pub env: Option<BTreeMap<String, String>>,
    /// The default is the hosts of the last run, else the connector's own list, else the detected hosts.
    pub targets: Option<Targets>,
}

/// The targets are the hosts that a call is about.
#[derive(Clone, Debug)]
pub enum Targets {
    /// Every supported host is a target.
    All,
    /// The hosts with these ids or aliases are the targets.
    Named(Vec<String>),
}

/// Every call that writes takes these options.
#[derive(Clone, Default)]
pub struct WriteOptions {
    /// Reports the changes, with diffs, and writes nothing.
    pub dry_run: bool,
    /// Replaces or removes edited and foreign content, after a backup.
    pub force: bool,
    /// Gives the value of each `${secret:NAME}` that is to be written.
    pub secrets: BTreeMap<String, String>,
}
