//! Checks a call's options once, and turns them into an [`Env`].

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::{ContextOptions, System, Targets};
use crate::apply::writer::{RealWriter, Writer};
use crate::code::Code;
use crate::destination::{DEFINITION_FILE, PROJECT_FOLDER, Scope};
use crate::env::Env;
use crate::error::{Error, Result};
use crate::fs::disk::Disk;
use crate::fs::view::View;
use crate::handlers::location::Programs;
use crate::host::{self, Host};
use crate::source::TrackedFiles;

/// A context is the place in which calls work: a home, a project, a scope and the hosts.
#[derive(Clone)]
pub struct CallContext {
    pub(crate) env: Env,
    /// The targets are sorted by id. `None` leaves the choice to the ledger, the connector or detection.
    pub(crate) targets: Option<Vec<&'static Host>>,
    pub(crate) programs: Programs,
    pub(crate) cwd: PathBuf,
    /// This is the PATH of the calling process.
    pub(crate) search_path: Option<String>,
    pub(crate) writer: Arc<dyn Writer>,
}

impl CallContext {
    /// Checks the options, and finds the project.
    pub fn new(system: System, options: ContextOptions) -> Result<CallContext> {
        let (disk, scope) = (Disk::default(), options.scope);
        let absolute = |option: &str, path: &Path| match path.as_os_str().is_empty() {
            true => {
                Err(Error::call(Code::InvalidOption, format!("{option} is empty; name a folder, or leave it out.")))
            }
            false => Ok(disk.real_path(&system.cwd.join(path))),
        };
        let home = absolute("homeDir", options.home_dir.as_ref().unwrap_or(&system.home))?;
        let project = match &options.project_dir {
            Some(folder) => absolute("projectDir", folder)?,
            None => enclosing_project(&disk.real_path(&system.cwd), &home, &disk),
        };
        if scope.destination().is_in_project && !scope.destination().holds_plugins && !disk.is_folder(&project) {
            let message =
                format!("The project {} is not a folder that exists; check projectDir (--project).", project.display());
            return Err(Error::call(Code::MissingProject, message));
        }
        let search_path =
            system.env.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|(_, it)| it.clone());
        // A scratch home must not be undone by a variable that points into the real one.
        let vars = options.env.unwrap_or(if options.home_dir.is_some() { BTreeMap::new() } else { system.env });
        Ok(CallContext {
            env: Env { scope, home, project, vars, os: system.os, now: SystemTime::now() },
            targets: options.targets.map(hosts_of).transpose()?,
            programs: system.programs,
            cwd: system.cwd,
            search_path,
            writer: Arc::new(RealWriter::default()),
        })
    }

    pub(crate) fn tracked_files(&self) -> TrackedFiles {
        TrackedFiles { search_path: self.search_path.clone() }
    }
}

fn hosts_of(targets: Targets) -> Result<Vec<&'static Host>> {
    let Targets::Named(names) = targets else { return Ok(host::all().collect()) };
    let find =
        |name: &String| host::require(name).map_err(|error| Error::call(error.code(), format!("targets: {error}")));
    let mut hosts: Vec<&Host> = names.iter().map(find).collect::<Result<_>>()?;
    hosts.sort_by_key(|host| &host.id);
    hosts.dedup_by_key(|host| &host.id);
    Ok(hosts)
}

/// Returns the nearest folder, short of the home, that has a ledger, a JSON definition or a `.git`; otherwise `cwd`.
fn enclosing_project(cwd: &Path, home: &Path, disk: &Disk) -> PathBuf {
    let is_root = |folder: &&Path| {
        Scope::all().any(|scope| disk.exists(&folder.join(PROJECT_FOLDER).join(scope.destination().ledger_name)))
            || [".git", DEFINITION_FILE].iter().any(|name| disk.exists(&folder.join(name)))
    };
    cwd.ancestors().take_while(|folder| *folder != home).find(is_root).unwrap_or(cwd).to_owned()
}
