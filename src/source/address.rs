//! Reads the ways in which people name a source.

use std::fmt;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::code::Code;
use crate::connector::SKILL_FILE;
use crate::destination::DEFINITION_FILE;
use crate::error::{Error, Result};
use crate::fs::view::View;

const GITHUB: &str = "https://github.com/";

#[derive(Clone)]
pub enum Location {
    /// This is a real path.
    Folder(PathBuf),
    /// The URL may hold credentials, so it is shown and recorded only through `Display`.
    Repository(String),
}

pub struct Address {
    pub location: Location,
    pub reference: Option<String>,
    pub path: Option<String>,
    /// In the address of a folder on GitHub, this is the ref and then the path. Either may have slashes.
    pub ref_and_path: Option<String>,
}

impl Address {
    /// A folder that exists wins over `owner/repo`.
    pub fn parse(text: &str, cwd: &Path, home: &Path, disk: &dyn View) -> Result<Address> {
        let path = text.strip_prefix("~/").map_or_else(|| cwd.join(text), |rest| home.join(rest));
        let is_main_file = [SKILL_FILE, DEFINITION_FILE].iter().any(|name| path.ends_with(name)) && disk.is_file(&path);
        let folder = path.parent().filter(|_| is_main_file).unwrap_or(&path);
        if !text.is_empty() && disk.is_folder(folder) {
            let location = Location::Folder(disk.real_path(folder));
            return Ok(Address { location, reference: None, path: None, ref_and_path: None });
        }
        if text.starts_with(['.', '~', '/', '\\']) || Path::new(text).is_absolute() {
            let message = format!("{} is not a folder that exists; check the path.", path.display());
            return Err(Error::call(Code::InvalidSource, message));
        }
        Address::of_repository(text)
    }

    /// Takes a URL or `owner/repo`, each with an optional `#ref`.
    pub fn of_repository(text: &str) -> Result<Address> {
        let (url, mut reference) = text.split_once('#').map_or((text, None), |(url, it)| (url, Some(it.to_owned())));
        let url = url.strip_prefix("git+").unwrap_or(url).trim_end_matches('/');
        let short = ["github:", "github.com/"].iter().find_map(|start| url.strip_prefix(start)).unwrap_or(url);
        let on_github = url.strip_prefix(GITHUB).map(|rest| rest.split('?').next().unwrap_or(rest));
        // A browser's address has a query, and the home page that npm gives a package ends in `#readme`.
        if on_github.is_some() && (url.contains('?') || reference.as_deref() == Some("readme")) {
            reference = None;
        }
        let is_word = |word: &str| {
            !word.is_empty()
                && !word.starts_with('-')
                && word.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
        };
        let (mut path, mut ref_and_path) = (None, None);
        let url = match Vec::from_iter(on_github.unwrap_or(short).splitn(3, '/'))[..] {
            [owner, name, ref rest @ ..] if is_word(owner) && !owner.contains('.') && is_word(name) => {
                let rest = rest.first().map(|rest| {
                    percent_decode_str(rest.trim_end_matches("/SKILL.md")).decode_utf8_lossy().into_owned()
                });
                match rest.as_ref().and_then(|rest| rest.strip_prefix("tree/").or(rest.strip_prefix("blob/"))) {
                    // Such an address has its ref already, and its fragment is a place on the page.
                    Some(both) => (ref_and_path, reference) = (Some(both.to_owned()), None),
                    None => path = rest,
                }
                format!("{GITHUB}{owner}/{name}")
            }
            _ if is_supported(url) => url.to_owned(),
            _ => {
                let message = format!(
                    "{:?} is no source; give a folder, owner/repo, or an https, ssh or file URL.",
                    without_credentials(text)
                );
                return Err(Error::call(Code::InvalidSource, message));
            }
        };
        Ok(Address { location: Location::Repository(url), reference, path, ref_and_path })
    }
}

/// Accepts https, ssh and file URLs, and `user@host:path`. Git might take other text for an option or a remote helper.
fn is_supported(url: &str) -> bool {
    let is_host = |text: &str| text.starts_with(|it: char| it.is_ascii_alphanumeric() || it == '[');
    let is_authority = |text: &str| text.rsplit('@').next().is_some_and(is_host) && !text.starts_with('-');
    !url.contains(char::is_control)
        && match url.split_once("://") {
            Some(("file", path)) => path.starts_with('/'),
            Some(("https" | "ssh", rest)) => rest.split('/').next().is_some_and(is_authority),
            Some(_) => false,
            None => url.split_once(':').is_some_and(|(authority, path)| {
                authority.contains('@')
                    && !authority.contains('/')
                    && is_authority(authority)
                    && !path.starts_with([':', '-'])
            }),
        }
}

/// Returns the URL without its login and its query. The user of an SSH address stays, since that is no secret.
pub fn without_credentials(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://").filter(|(scheme, _)| *scheme != "file") else {
        return url.to_owned();
    };
    let rest = rest.split('?').next().unwrap_or(rest);
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    match authority.rsplit_once('@') {
        Some((login, host)) if scheme == "ssh" => {
            format!("ssh://{}@{host}{path}", login.split(':').next().unwrap_or(login))
        }
        Some((_, host)) => format!("{scheme}://{host}{path}"),
        None => format!("{scheme}://{rest}"),
    }
}

impl Location {
    /// Tells whether it is on this machine.
    pub fn is_local(&self) -> bool {
        match self {
            Location::Folder(_) => true,
            Location::Repository(url) => url.starts_with("file:"),
        }
    }

    /// Returns the same text for each spelling of one location.
    pub fn key(&self) -> String {
        match self {
            Location::Folder(_) => self.to_string(),
            Location::Repository(_) => self.to_string().trim_end_matches(".git").to_owned(),
        }
    }

    /// Returns the name of the folder or of the repository.
    pub fn name(&self) -> String {
        self.key().rsplit(['/', '\\', ':']).next().unwrap_or_default().to_owned()
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Location::Folder(folder) => folder.display().fmt(out),
            Location::Repository(url) => out.write_str(&without_credentials(url)),
        }
    }
}
