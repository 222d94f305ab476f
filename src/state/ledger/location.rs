//! Works out where a ledger lies, and how the paths in it are written.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::code::Code;
use crate::destination::RecordsPlace;
use crate::env::Env;
use crate::error::Diagnostic;
use crate::fs::paths;
use crate::fs::view::{PLAIN, PRIVATE, View};

/// Linux opens no longer path, and to follow the links in one takes time and stack for each of its names.
const MAX_PATH_BYTES: usize = 4 << 10;

/// A location is where a ledger lies, and the project that its paths are relative to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Location {
    pub path: PathBuf,
    pub project: Option<PathBuf>,
}

impl Location {
    pub fn of(env: &Env, view: &dyn View) -> Location {
        let path = env.records_dir().join(env.destination().ledger_name);
        match env.destination().records {
            RecordsPlace::Project => Location { path, project: Some(env.project.clone()) },
            RecordsPlace::StateFolder | RecordsPlace::StateFolderOfProject => {
                Location { path: view.real_path(&path), project: None }
            }
        }
    }

    /// Returns the mode of a new ledger file.
    pub fn mode(&self) -> u32 {
        if self.project.is_some() { PLAIN } else { PRIVATE }
    }

    pub(super) fn problem(&self, code: Code, problem: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::new(code, format!("{} {problem}.", self.path.display()))
    }

    pub(super) fn unreadable(&self, cause: impl std::fmt::Display) -> Diagnostic {
        self.problem(
            Code::LedgerUnreadable,
            format!("cannot be read ({cause}); restore it from version control or a backup"),
        )
    }

    pub fn absolute(&self, stored: &str) -> Result<PathBuf, Diagnostic> {
        if stored.len() > MAX_PATH_BYTES {
            let start: String = stored.chars().take(60).collect();
            let problem =
                format!("names a path past the limit of 4 KiB, which starts with {start:?}; take that entry out");
            return Err(self.problem(Code::LedgerUnreadable, problem));
        }
        let is_plain = |part: &str| !matches!(part, "" | "." | "..");
        let is_portable = memchr::memchr3(b'\\', b':', 0, stored.as_bytes()).is_none();
        match &self.project {
            None if Path::new(stored).is_absolute() => Ok(Path::new(stored).components().collect()),
            Some(project) if is_portable && stored.split('/').all(is_plain) => Ok(paths::join(project, stored)),
            _ => Err(self.problem(
                Code::OutsideProject,
                format!("names {stored:?}, which is not a plain path inside its scope; take that entry out"),
            )),
        }
    }

    pub fn stored<'a>(&self, path: &'a Path) -> Cow<'a, str> {
        let inside = self.project.as_ref().and_then(|project| paths::inside(project, path));
        inside.unwrap_or_else(|| path.to_string_lossy())
    }
}
