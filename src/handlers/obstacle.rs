//! Says why a host could not reach a connector's code.

use std::path::PathBuf;

use super::location::CORE;
use crate::code::Code;
use crate::connector::{MAX_BYTES, MAX_FILES};
use crate::error::Diagnostic;
use crate::surface::{ItemForm, Surface};

const SET_MODULE: &str = "set `module: import.meta.url` in the file whose default export is the connector";
const NOT_IN_PROJECT: &str = "the connector is not in this project or among its dependencies";

#[derive(Debug, thiserror::Error)]
pub enum Obstacle {
    #[error("a host would not know what to load; {SET_MODULE}")]
    NoModule,
    #[error("{} does not exist; {SET_MODULE}", .0.display())]
    ModuleGone(PathBuf),
    #[error("Node imports no module with a backslash in its path, as {} has; rename that folder or file", .0.display())]
    Backslash(PathBuf),
    #[error("{} cannot be read; install {CORE} again", .0.display())]
    NoLauncher(PathBuf),
    #[error("{NOT_IN_PROJECT}; add it with `npm install --save-dev {0}`, or use user scope")]
    NotADependency(String),
    #[error("{NOT_IN_PROJECT}; move it into the project, or use user scope")]
    OutsideProject,
    #[error(
        "its package runs from a cache and has more than {MAX_FILES} files or {} MiB to copy; install it with \
         `npm install --global` and run it from there",
        MAX_BYTES >> 20
    )]
    CacheTooLarge,
    #[error("its package runs from a cache on this machine; add it to the project's dependencies, or use user scope")]
    InCache,
    #[error("{}", .0.detail.trim_end_matches('.'))]
    CacheUnreadable(Diagnostic),
}

impl Obstacle {
    pub fn code(&self) -> Code {
        match self {
            Obstacle::NoModule | Obstacle::ModuleGone(_) | Obstacle::Backslash(_) => Code::MissingModule,
            Obstacle::NoLauncher(_) => Code::BinaryMissing,
            Obstacle::NotADependency(_) | Obstacle::OutsideProject | Obstacle::InCache => Code::NotInProject,
            Obstacle::CacheTooLarge => Code::TooLarge,
            Obstacle::CacheUnreadable(problem) => problem.code,
        }
    }

    /// Says what the obstacle costs on one surface, and why.
    pub fn sentence(&self, surface: Surface) -> String {
        match surface {
            Surface::Mcp => format!("The servers stop working when the cache is cleared, since {self}."),
            _ if surface.facts().form == ItemForm::Text => format!(
                "The paths in the {} stop working when the cache is cleared, since {self}.",
                surface.facts().noun
            ),
            _ => format!("Left out the {}, since {self}.", surface.facts().noun),
        }
    }
}
