//! An [`Error`] fails a whole call. A [`Diagnostic`] is about one file or item, and the others go on.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use ts_rs::TS;

use crate::code::Code;

/// An issue is one problem in a connector's definition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Issue {
    /// The field's path is as the author would type it: `skills[1].resources`.
    pub path: String,
    /// The message says what is wrong with that field.
    pub message: String,
}

/// The call itself was wrong, so nothing was done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The definition has these problems.
    #[error("The connector's definition is not valid:{}", list(.0))]
    Config(Vec<Issue>),
    /// Something else is wrong with the call.
    #[error("{message}")]
    Call {
        /// Programs match on the code.
        code: Code,
        /// The message says where, what, and what to do next.
        message: String,
    },
}

/// This is the result of a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn call(code: Code, message: impl Into<String>) -> Error {
        Error::Call { code, message: message.into() }
    }

    /// Returns the code that programs match on.
    pub fn code(&self) -> Code {
        match self {
            Error::Config(_) => Code::InvalidConnector,
            Error::Call { code, .. } => *code,
        }
    }
}

fn list(issues: &[Issue]) -> String {
    issues.iter().map(|issue| format!("\n  {}: {}", issue.path, issue.message)).collect()
}

/// A diagnostic tells of trouble that costs one file or one item.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(rename = "StoreWarning")]
pub struct Diagnostic {
    #[ts(type = r#""unparsable" | "unreadable""#)]
    pub code: Code,
    #[ts(as = "PathBuf")]
    pub path: Option<PathBuf>,
    /// The item that it is about, if it is not about the whole file.
    #[serde(skip)]
    pub name: Option<String>,
    /// The detail is whole sentences. It names the place, the cause and what to do next.
    pub detail: String,
}

impl Diagnostic {
    pub fn new(code: Code, detail: impl Into<String>) -> Diagnostic {
        Diagnostic { code, path: None, name: None, detail: detail.into() }
    }

    /// Puts the file's path before the problem, and a full stop after it.
    pub fn in_file(code: Code, path: &Path, problem: impl Display) -> Diagnostic {
        Diagnostic::new(code, format!("{}: {problem}.", path.display())).at(path)
    }

    pub fn unreadable(path: &Path, cause: &io::Error) -> Diagnostic {
        let code = if cause.kind() == io::ErrorKind::NotFound { Code::NotFound } else { Code::Unreadable };
        Diagnostic::new(code, format!("{} cannot be read: {cause}.", path.display())).at(path)
    }

    /// Reports one file among many that cannot be read, and that the result leaves out.
    pub fn skipped(path: &Path, cause: &dyn Display) -> Diagnostic {
        Diagnostic::in_file(Code::Unreadable, path, format!("skipped, since it cannot be read: {cause}"))
    }

    pub fn at(self, path: &Path) -> Diagnostic {
        Diagnostic { path: Some(path.to_owned()), ..self }
    }

    pub fn about(self, name: &str) -> Diagnostic {
        Diagnostic { name: Some(name.to_owned()), ..self }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error::call(diagnostic.code, diagnostic.detail)
    }
}
