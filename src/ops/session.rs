//! A call's options, checked once and turned into an [`Env`].

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::Deserialize;

use crate::apply::disk::Disk;
use crate::apply::writer::{RealWriter, Writer};
use crate::env::{Env, Os, Scope};
use crate::error::{Error, Result};
use crate::host::{self, Host};
use crate::parallel;
use crate::plan::ledger::PROJECT_FOLDER;
use crate::plan::secrets::Secrets;
use crate::report::Surface;
use crate::runtime::site::Programs;
use crate::view::View;

const ROWS_PER_THREAD: usize = 12;

/// The calling process. Each part is only a default for an option.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct System {
    pub home: PathBuf,
    pub cwd: PathBuf,
    pub env: BTreeMap<String, String>,
    /// As Node names it.
    pub platform: String,
    #[serde(default)]
    pub programs: Programs,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Options {
    pub scope: Option<Scope>,
    pub project_dir: Option<PathBuf>,
    pub home_dir: Option<PathBuf>,
    pub env: Option<BTreeMap<String, Option<String>>>,
    pub targets: Option<Targets>,
    pub dry_run: bool,
    pub force: bool,
    pub surfaces: Option<Vec<Surface>>,
    pub link: Option<bool>,
    /// Unchecked here, since serde would quote a value of the wrong type.
    pub secrets: serde_json::Value,
    pub probe: bool,
    /// The history entry to revert.
    pub id: Option<String>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected a list of host ids, or \"all\"")]
pub enum Targets {
    Named(Vec<String>),
    Word(String),
}

#[derive(Clone)]
pub struct Session {
    pub env: Env,
    /// Sorted by id. `None` leaves the choice to the ledger, the connector or detection.
    pub targets: Option<Vec<&'static Host>>,
    pub dry_run: bool,
    pub force: bool,
    pub surfaces: Option<Vec<Surface>>,
    pub link: Option<bool>,
    pub secrets: Secrets,
    pub programs: Programs,
    pub writer: Arc<dyn Writer>,
}

impl Session {
    pub fn open(system: System, options: Options) -> Result<Session> {
        let disk = Disk::default();
        let scope = options.scope.unwrap_or_default();
        let absolute = |option: &str, path: &Path| match path.as_os_str().is_empty() {
            true => Err(Error::call("invalid-option", format!("{option} is empty; name a folder, or leave it out."))),
            false => Ok(disk.real_path(&system.cwd.join(path))),
        };
        let home = absolute("homeDir", options.home_dir.as_ref().unwrap_or(&system.home))?;
        let project = match &options.project_dir {
            Some(folder) => absolute("projectDir", folder)?,
            None => enclosing_project(&disk.real_path(&system.cwd), &home, &disk),
        };
        if scope == Scope::Project && !project.is_dir() {
            let message =
                format!("The project {} is not a folder that exists; check projectDir (--project).", project.display());
            return Err(Error::call("missing-project", message));
        }
        // A scratch home must not be undone by a variable that points into the real one.
        let vars = match options.env {
            Some(vars) => vars.into_iter().filter_map(|(name, value)| Some((name, value?))).collect(),
            None if options.home_dir.is_some() => BTreeMap::new(),
            None => system.env,
        };
        let os = match system.platform.as_str() {
            "win32" => Os::Windows,
            "darwin" => Os::Macos,
            _ => Os::Linux,
        };
        let secrets = serde_json::from_value::<Option<Secrets>>(options.secrets)
            .map_err(|_| Error::call("invalid-option", "secrets must be an object whose values are strings."))?;
        Ok(Session {
            env: Env { scope, home, project, vars, os, now: SystemTime::now() },
            targets: options.targets.map(Targets::hosts).transpose()?,
            dry_run: options.dry_run,
            force: options.force,
            surfaces: options.surfaces,
            link: options.link,
            secrets: secrets.unwrap_or_default().into_iter().filter(|(_, value)| !value.is_empty()).collect(),
            programs: system.programs,
            writer: Arc::new(RealWriter::default()),
        })
    }
}

impl Targets {
    fn hosts(self) -> Result<Vec<&'static Host>> {
        let mut hosts: Vec<&Host> = match self {
            Targets::Word(word) if word == "all" => host::all().collect(),
            Targets::Word(word) => {
                return Err(Error::call(
                    "invalid-option",
                    format!("targets must be \"all\" or a list, such as [{word:?}]."),
                ));
            }
            Targets::Named(names) => {
                let find = |name: &String| {
                    host::require(name).map_err(|error| Error::call(error.code(), format!("targets: {error}")))
                };
                // Finding a host parses its row.
                parallel::map(&names, names.len() / ROWS_PER_THREAD, || false, find)
                    .into_iter()
                    .collect::<Result<_>>()?
            }
        };
        hosts.sort_by_key(|host| &host.id);
        hosts.dedup_by_key(|host| &host.id);
        Ok(hosts)
    }
}

/// The nearest folder, short of the home, that has a ledger or is the top of a git work tree; otherwise `cwd`.
fn enclosing_project(cwd: &Path, home: &Path, disk: &Disk) -> PathBuf {
    let is_root = |folder: &&Path| {
        disk.exists(&folder.join(PROJECT_FOLDER).join("ledger.json")) || disk.exists(&folder.join(".git"))
    };
    cwd.ancestors().take_while(|folder| *folder != home).find(is_root).unwrap_or(cwd).to_owned()
}
