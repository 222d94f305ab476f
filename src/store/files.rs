//! Reading the person's files, and the claims that hand files back to them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::claim::{Claim, Desired};
use crate::code::Code;
use crate::connector::{MAX_BYTES, Resource as File};
use crate::error::{Error, Result};
use crate::fs::view::is_executable;
use crate::ids::Name;
use crate::report::Subject;

/// Follows links. Anything but a regular file is refused, since opening a pipe would wait for ever.
pub fn read(path: &Path) -> io::Result<File> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_BYTES as u64 {
        return Err(io::Error::other("it is over the limit of 256 MiB"));
    }
    Ok(File { bytes: fs::read(path)?.into(), executable: is_executable(&metadata) })
}

/// Without a byte order mark.
pub fn text(path: &Path) -> io::Result<String> {
    decode(&read(path)?.bytes).map(str::to_owned)
}

pub fn decode(bytes: &[u8]) -> io::Result<&str> {
    let text = str::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8; save it in that encoding"))?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text))
}

/// `None` for a file that is not there.
pub fn optional<T>(read: io::Result<T>) -> io::Result<Option<T>> {
    match read {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// The entries of a folder that are not hidden, sorted, each with its name. Empty if it is not a folder.
pub fn entries(folder: &Path) -> Vec<(String, PathBuf)> {
    let names = folder.read_dir().into_iter().flatten().flatten().filter_map(|it| it.file_name().into_string().ok());
    let mut names: Vec<String> = names.filter(|name| !name.starts_with('.')).collect();
    names.sort();
    names.into_iter().map(|name| (name.clone(), folder.join(name))).collect()
}

/// The files in a folder that end in `ext`, each with its name without it.
pub fn with_ext(folder: &Path, ext: &str) -> Vec<(String, PathBuf)> {
    let files = entries(folder).into_iter().filter(|(_, path)| path.is_file());
    files.filter_map(|(name, path)| Some((name.strip_suffix(ext)?.to_owned(), path))).collect()
}

/// A name from a caller that is to become one file name in the store.
pub fn checked_name(name: &str) -> Result<Name> {
    let rule = r#"it has 1 to 200 bytes, no dot at either end and none of / \ : * ? " < > |"#;
    Name::of_file(name)
        .ok_or_else(|| Error::call(Code::InvalidOption, format!("{name:?} cannot be a name in the store: {rule}.")))
}

pub fn plain(text: impl Into<String>) -> File {
    File { bytes: text.into().into_bytes().into(), executable: false }
}

pub fn named(name: &str) -> Subject {
    Subject { name: Some(name.to_owned()), ..Subject::default() }
}

/// A file that we keep up to date, and so own.
pub fn generated(path: PathBuf, file: File, private: bool, name: &str) -> Claim {
    Claim::new(path, Desired::File { bytes: file.bytes, executable: file.executable, private }, named(name))
}

/// A file that is the person's from now on. It takes the place of `old`, and of nothing else without force.
pub fn handed_over(path: PathBuf, file: File, private: bool, old: Option<&File>, subject: Subject) -> Claim {
    let replaces = old.map(|old| old.bytes.clone());
    Claim::new(
        path,
        Desired::UntrackedFile { bytes: file.bytes, executable: file.executable, private, replaces },
        subject,
    )
}
