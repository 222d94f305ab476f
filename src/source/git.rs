//! Fetches one commit with the user's own `git`, into a bare repository in the cache.
//!
//! Nothing is checked out, so no hook, filter or submodule of the source can run, and no setting changes a byte.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde::Serialize;
use ts_rs::TS;

use super::address::without_credentials;
use crate::apply::lock::Lock;
use crate::code::Code;
use crate::env::Env;
use crate::error::{Error, Result};
use crate::fs::hash;

/// Another run may be fetching the same repository for this long.
const LOCK_WAIT: Duration = Duration::from_secs(600);
/// A repository leaves the cache once it has not been used for this long.
const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// Git sets these for a hook, and they would point our commands at the repository of that hook.
const OF_ANOTHER_REPOSITORY: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_NAMESPACE",
    "GIT_SHALLOW_FILE",
];
/// With these, Git and SSH fail where they would ask for a login.
const VARIABLES: [(&str, &str); 8] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("GCM_INTERACTIVE", "never"),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
    ("GIT_ALLOW_PROTOCOL", "https:ssh:file"),
    ("GIT_NO_REPLACE_OBJECTS", "1"),
    // We tell causes apart by Git's words.
    ("LC_ALL", "C"),
];
const SETTINGS: [&str; 5] =
    ["core.hooksPath=/dev/null", "gc.auto=0", "maintenance.auto=false", "http.lowSpeedLimit=1", "http.lowSpeedTime=60"];
/// Git says one of these when a repository does not exist, or needs a login.
const LOGIN_WORDS: [&str; 8] = [
    "could not read Username",
    "could not read Password",
    "Authentication failed",
    "Permission denied",
    "Host key verification failed",
    "not found",
    "error: 401",
    "error: 403",
];

/// This tells how a fetch is going. The first for each repository has no `progress`, and comes before any connection.
#[derive(Serialize, TS)]
pub struct Fetching {
    /// This is the repository's URL.
    pub location: String,
    /// This is Git's own line, such as "Receiving objects: 40%".
    pub progress: Option<String>,
}

/// A caller is told of each fetch through this.
pub type OnFetch<'a> = &'a (dyn Fn(Fetching) + Sync);

pub struct Git<'a> {
    vars: BTreeMap<String, String>,
    search_path: Option<String>,
    cache: PathBuf,
    on_fetch: OnFetch<'a>,
}

impl<'a> Git<'a> {
    /// `usual_path` is used where the call's own variables have no PATH.
    pub fn new(env: &Env, usual_path: Option<&str>, on_fetch: OnFetch<'a>) -> Git<'a> {
        let mut vars = env.vars.clone();
        vars.retain(|name, _| !OF_ANOTHER_REPOSITORY.contains(&name.as_str()));
        vars.insert("HOME".to_owned(), env.home.to_string_lossy().into_owned());
        vars.extend(VARIABLES.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let search_path = env.var("PATH").or(usual_path.filter(|_| !env.vars.contains_key("PATH"))).map(str::to_owned);
        vars.extend(search_path.clone().map(|path| ("PATH".to_owned(), path)));
        Git { vars, search_path, cache: env.state_dir().join("cache"), on_fetch }
    }

    fn program(&self) -> Result<PathBuf> {
        let mut programs = which::which_in_global("git", self.search_path.as_ref()).into_iter().flatten();
        programs.find(|program| program.is_absolute()).ok_or_else(|| {
            let message = "A repository is fetched with git, which is not on the PATH; install Git, or add a folder.";
            Error::call(Code::MissingGit, message)
        })
    }

    pub(super) fn command(&self, repository: &Path, args: &[&str]) -> Result<Command> {
        let mut command = Command::new(self.program()?);
        command.env_clear().envs(&self.vars).env("GIT_DIR", repository).stdin(Stdio::null());
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(args);
        Ok(command)
    }

    /// Returns what a command prints, or `None` if it fails.
    pub(super) fn output(&self, repository: &Path, args: &[&str]) -> Result<Option<Vec<u8>>> {
        let output = self.command(repository, args)?.output().map_err(not_started)?;
        Ok(output.status.success().then_some(output.stdout))
    }

    /// Returns the repository in the cache, and the commit. A whole commit id that the cache has needs no network.
    pub(super) fn fetch(&self, url: &str, reference: Option<&str>) -> Result<(PathBuf, String)> {
        let (shown, wanted) = (without_credentials(url), reference.unwrap_or("HEAD"));
        check_reference(wanted)?;
        let folder = self.cache.join(hash::hex(&shown, 24));
        let repository = folder.join("git");
        // Without Git, this fails before the cache is touched.
        self.program()?;
        let _lock = Lock::acquire(&folder, None, LOCK_WAIT).map_err(|error| self.unusable(&error))?;
        std::fs::write(folder.join("used"), &shown).map_err(|error| self.unusable(&error))?;
        self.output(&repository, &["init", "--bare", "--quiet", "--template="])?;
        let commit_of = |name: &str| {
            let args = ["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")];
            Ok::<_, Error>(self.output(&repository, &args)?.map(|id| String::from_utf8_lossy(&id).trim().to_owned()))
        };
        let is_id = wanted.len() >= 7 && wanted.chars().all(|it| it.is_ascii_hexdigit());
        if let Some(commit) = commit_of(&format!("refs/fetched/{wanted}"))?.filter(|commit| commit == wanted) {
            return Ok((repository, commit));
        }

        (self.on_fetch)(Fetching { location: shown.clone(), progress: None });
        let commit = match self.download(&repository, url, &["--depth=1"], &[wanted]) {
            Ok(()) => commit_of("FETCH_HEAD")?,
            // A server gives no commit for the start of an id, and an old one none for a whole id.
            Err(error) if is_id && error.code() == Code::UnknownRef => {
                let all = ["+refs/heads/*:refs/all/heads/*", "+refs/tags/*:refs/all/tags/*"];
                self.download(&repository, url, &["--depth=2147483647"], &all)?;
                commit_of(wanted)?
            }
            Err(error) => return Err(error),
        };
        let commit = commit.ok_or_else(|| unknown_ref(&shown, wanted))?;
        self.output(&repository, &["update-ref", &format!("refs/fetched/{commit}"), &commit])?;
        self.remove_unused();
        Ok((repository, commit))
    }

    fn download(&self, repository: &Path, url: &str, flags: &[&str], names: &[&str]) -> Result<()> {
        let args =
            [&["fetch", "--progress", "--no-tags", "--no-recurse-submodules"], flags, &["--", url], names].concat();
        let mut command = self.command(repository, &args)?;
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().map_err(not_started)?;
        let (shown, mut messages) = (without_credentials(url), Vec::new());
        let chunks = child.stderr.take().into_iter().flat_map(|stderr| BufReader::new(stderr).split(b'\r'));
        for chunk in chunks.map_while(Result::ok) {
            for line in String::from_utf8_lossy(&chunk).lines().map(|line| line.trim().replace(url, &shown)) {
                match line.contains("% (") {
                    true => (self.on_fetch)(Fetching { location: shown.clone(), progress: Some(line) }),
                    false => messages.push(line),
                }
            }
        }
        if child.wait().map_err(not_started)?.success() { Ok(()) } else { Err(fetch_failure(url, names[0], &messages)) }
    }

    fn remove_unused(&self) {
        for folder in std::fs::read_dir(&self.cache).into_iter().flatten().flatten().map(|entry| entry.path()) {
            let used = folder.join("used").metadata().and_then(|metadata| metadata.modified());
            if used.is_ok_and(|used| used.elapsed().is_ok_and(|age| age > KEPT_FOR)) {
                _ = std::fs::remove_dir_all(folder);
            }
        }
    }

    fn unusable(&self, error: &std::io::Error) -> Error {
        Error::call(
            Code::FetchFailed,
            format!("The cache {} cannot be used: {error}; fix that and run again.", self.cache.display()),
        )
    }
}

/// Refuses a name that no ref can have, which Git might take for an option or a refspec.
fn check_reference(name: &str) -> Result<()> {
    let is_plain = |it: char| !it.is_control() && !" ~^:?*[\\".contains(it);
    if name.is_empty() || name.starts_with(['-', '+']) || name.contains("..") || !name.chars().all(is_plain) {
        let message = format!("{name:?} cannot be a branch, a tag or a commit; check `ref` (--ref).");
        return Err(Error::call(Code::UnknownRef, message));
    }
    Ok(())
}

/// Works out from Git's messages why the fetch of `name` failed.
fn fetch_failure(url: &str, name: &str, messages: &[String]) -> Error {
    let shown = without_credentials(url);
    let line_with = |words: &[&str]| messages.iter().find(|line| words.iter().any(|it| line.contains(it)));
    if line_with(&["couldn't find remote ref", "not our ref", "unadvertised object"]).is_some() {
        return unknown_ref(&shown, name);
    }
    // Git's own line may quote a part of the URL, so it is left out if the URL has credentials.
    let quoted = |line: &String| if url == shown { format!(" Git said: {line}") } else { String::new() };
    if let Some(line) = line_with(&LOGIN_WORDS).map(quoted) {
        let advice = format!("check the name, and log in until `git ls-remote {shown}` asks nothing");
        return Error::call(Code::NeedsLogin, format!("{shown} does not exist, or needs a login; {advice}.{line}"));
    }
    let line = line_with(&["fatal:", "error:", "ssh:"]).map(quoted).unwrap_or_default();
    Error::call(Code::FetchFailed, format!("{shown} cannot be fetched; check the address and the network.{line}"))
}

fn unknown_ref(url: &str, name: &str) -> Error {
    let message = match name {
        "HEAD" => format!("{url} has no default branch with a commit; name a branch with `ref` (--ref)."),
        _ => format!("{url} has no branch, tag or commit {name:?}; `git ls-remote {url}` lists what it has."),
    };
    Error::call(Code::UnknownRef, message)
}

pub(super) fn not_started(error: std::io::Error) -> Error {
    Error::call(Code::MissingGit, format!("git cannot be run: {error}; install Git again."))
}
