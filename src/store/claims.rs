//! These are the names and the claims that the store's parts share.

use std::path::{Path, PathBuf};

use super::Store;
use crate::claim::{Claim, Desired};
use crate::code::Code;
use crate::connector::ResourceFile;
use crate::error::{Error, Result};
use crate::fs::files;
use crate::ids::Name;
use crate::report::Subject;

/// Checks a name from a caller that is to become one file name in the store.
pub fn checked_name(name: &str) -> Result<Name> {
    let rule = r#"it has 1 to 200 bytes, no dot at either end and none of / \ : * ? " < > |"#;
    Name::of_file(name)
        .ok_or_else(|| Error::call(Code::InvalidOption, format!("{name:?} cannot be a name in the store: {rule}.")))
}

pub fn plain(text: impl Into<String>) -> ResourceFile {
    ResourceFile { bytes: text.into().into_bytes().into(), executable: false, private: false }
}

/// Returns text that was made from the file at `source`, and so is as private as that.
pub fn made_from(store: &Store, source: &Path, text: impl Into<String>) -> ResourceFile {
    ResourceFile { private: is_private(store, source), ..plain(text) }
}

pub fn is_private(store: &Store, path: &Path) -> bool {
    files::read(store.view, path).is_ok_and(|file| !file.is_public())
}

pub fn named(name: &str) -> Subject {
    Subject { name: Some(name.to_owned()), ..Subject::default() }
}

/// Claims a file that we keep up to date, and so own.
pub fn generated(path: PathBuf, file: ResourceFile, private: bool, name: &str) -> Claim {
    Claim::new(
        path,
        Desired::File { bytes: file.bytes, executable: file.executable, private: private || file.private },
        named(name),
    )
}

/// Claims a file that is the person's from now on. It takes the place of `old`, and of nothing else without force.
pub fn handed_over(
    path: PathBuf,
    file: ResourceFile,
    private: bool,
    old: Option<&ResourceFile>,
    subject: Subject,
) -> Claim {
    let replaces = old.map(|old| old.bytes.clone());
    Claim::new(
        path,
        Desired::UntrackedFile {
            bytes: file.bytes,
            executable: file.executable,
            private: private || file.private,
            replaces,
        },
        subject,
    )
}
