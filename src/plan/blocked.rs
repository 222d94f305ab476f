//! This holds what an earlier attempt found that it could not write. The next plan leaves that out, and says why.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::code::Code;
use crate::error::Diagnostic;

#[derive(Debug, Default)]
pub struct Blocked {
    /// These files cannot be written, nor can the files in these folders.
    pub paths: BTreeMap<PathBuf, WriteObstacle>,
    /// Nothing at all can be written.
    pub everything: Option<WriteObstacle>,
}

#[derive(Clone, Debug)]
pub enum WriteObstacle {
    ReadOnlyFile,
    ReadOnlyPlace { place: PathBuf, error: String },
    KeepsChanging(PathBuf),
    NoLinks(PathBuf),
    Failed { place: PathBuf, error: String },
}

impl WriteObstacle {
    pub fn code(&self) -> Code {
        match self {
            WriteObstacle::ReadOnlyFile | WriteObstacle::ReadOnlyPlace { .. } => Code::ReadOnly,
            WriteObstacle::KeepsChanging(_) | WriteObstacle::NoLinks(_) | WriteObstacle::Failed { .. } => {
                Code::WriteFailed
            }
        }
    }

    /// `by_hand` are the edits that the user could make to the file instead.
    pub fn diagnostic(&self, file: &Path, by_hand: &[String]) -> Diagnostic {
        let failed = |place: &Path, cause: &str| {
            format!("was not changed, nor was anything else, since writing to {} failed: {cause}", place.display())
        };
        let problem = match self {
            WriteObstacle::ReadOnlyFile => "is read-only; make it writable".to_owned(),
            WriteObstacle::ReadOnlyPlace { place, error } => {
                format!("cannot be written, because of {}: {error}; make it writable", place.display())
            }
            WriteObstacle::KeepsChanging(place) => failed(place, "it keeps changing; close the host that writes it"),
            WriteObstacle::NoLinks(place) => failed(place, "links cannot be made there; turn `link` off"),
            WriteObstacle::Failed { place, error } => failed(place, &format!("{error}; fix that")),
        };
        let end =
            if by_hand.is_empty() { ".".to_owned() } else { format!(", or edit it by hand.\n{}", by_hand.join("\n")) };
        Diagnostic::new(self.code(), format!("{} {problem} and run again{end}", file.display()))
    }
}
