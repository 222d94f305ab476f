//! Shows one commit as a view, and reads each file from Git only when it is asked for.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::Mutex;

use super::git::{Git, not_started};
use crate::code::Code;
use crate::connector::MAX_BYTES;
use crate::error::{Diagnostic, Error, Result};
use crate::fs::paths::{self, PathMap};
use crate::fs::view::{File, Kind, Node, View};

pub struct Tree {
    pub top: PathBuf,
    pub submodules: Vec<PathBuf>,
    entries: PathMap<Entry>,
    /// This is `git cat-file --batch`, and its output.
    reader: Mutex<(Child, BufReader<ChildStdout>)>,
}

struct Entry {
    kind: Kind,
    is_executable: bool,
    object: String,
    size: u64,
    children: Vec<String>,
}

impl Tree {
    pub fn read(git: &Git, repository: &Path, commit: &str) -> Result<Tree> {
        let damaged =
            || Error::call(Code::FetchFailed, format!("{} is damaged; delete it and run again.", repository.display()));
        let listing = git.output(repository, &["ls-tree", "-r", "-t", "-l", "-z", commit])?.ok_or_else(damaged)?;
        let top = repository.join(commit);
        let (entries, submodules) = parse_listing(&top, &String::from_utf8_lossy(&listing));
        let mut command = git.command(repository, &["cat-file", "--batch"])?;
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(not_started)?;
        let output = BufReader::new(child.stdout.take().ok_or_else(damaged)?);
        Ok(Tree { top, submodules, entries, reader: Mutex::new((child, output)) })
    }

    fn bytes(&self, entry: &Entry) -> io::Result<Vec<u8>> {
        if entry.size > MAX_BYTES as u64 {
            return Err(io::Error::other("it has more than 256 MiB, the limit for one connector"));
        }
        let (child, output) = &mut *self.reader.lock().map_err(|_| io::Error::other("an earlier read failed"))?;
        child.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(format!("{}\n", entry.object).as_bytes())?;
        let mut header = String::new();
        output.read_line(&mut header)?;
        if !header.contains(" blob ") {
            return Err(io::Error::other("the cache lacks it"));
        }
        // A newline follows the content.
        let mut bytes = vec![0; entry.size as usize + 1];
        output.read_exact(&mut bytes)?;
        bytes.pop();
        Ok(bytes)
    }
}

/// Returns the entries that `git ls-tree` lists, by their paths below `top`, and the folders of the submodules.
fn parse_listing(top: &Path, listing: &str) -> (PathMap<Entry>, Vec<PathBuf>) {
    let (mut entries, mut submodules) = (PathMap::default(), Vec::new());
    let folder =
        Entry { kind: Kind::Folder, is_executable: false, object: String::new(), size: 0, children: Vec::new() };
    entries.insert(top, folder);
    for (about, name) in listing.split('\0').filter_map(|line| line.split_once('\t')) {
        let [mode, _, object, size] = Vec::from_iter(about.split_whitespace())[..] else { continue };
        // Git itself would refuse to check these out.
        if name.split(['/', '\\']).any(|part| ["", ".", ".."].contains(&part) || part.eq_ignore_ascii_case(".git")) {
            continue;
        }
        let path = paths::join(top, name);
        let kind = match mode {
            "040000" | "160000" => Kind::Folder,
            "120000" => Kind::Link,
            _ => Kind::File,
        };
        submodules.extend((mode == "160000").then(|| path.clone()));
        let Some(parent) = path.parent().and_then(|parent| entries.get_mut(parent)) else { continue };
        parent.children.extend(name.rsplit('/').next().map(str::to_owned));
        let (object, size) = (object.to_owned(), size.parse().unwrap_or_default());
        entries.insert(path, Entry { kind, is_executable: mode == "100755", object, size, children: Vec::new() });
    }
    (entries, submodules)
}

impl View for Tree {
    fn node(&self, path: &Path) -> Result<Node, Diagnostic> {
        let Some(entry) = self.entries.get(path) else { return Ok(Node::Absent) };
        let bytes = || self.bytes(entry).map_err(|error| Diagnostic::unreadable(path, &error));
        Ok(match entry.kind {
            Kind::Link => self.link(path).map_or(Node::Absent, Node::Link),
            Kind::File => {
                Node::File(File { bytes: bytes()?.into(), mode: if entry.is_executable { 0o755 } else { 0o644 } })
            }
            _ => Node::Folder,
        })
    }

    fn link(&self, path: &Path) -> Option<PathBuf> {
        let entry = self.entries.get(path).filter(|entry| entry.kind == Kind::Link)?;
        Some(String::from_utf8_lossy(&self.bytes(entry).ok()?).into_owned().into())
    }

    fn exists(&self, path: &Path) -> bool {
        !matches!(self.kind(&self.real_path(path)), Kind::Absent | Kind::Link)
    }

    fn list(&self, folder: &Path) -> Vec<String> {
        let mut names =
            self.entries.get(&self.real_path(folder)).map(|entry| entry.children.clone()).unwrap_or_default();
        names.sort();
        names
    }

    fn kind(&self, path: &Path) -> Kind {
        let through_links = || self.entries.get(&self.real_path(path.parent()?).join(path.file_name()?));
        self.entries.get(path).or_else(through_links).map_or(Kind::Absent, |entry| entry.kind)
    }

    fn size(&self, path: &Path) -> u64 {
        self.entries.get(path).map_or(0, |entry| entry.size)
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        // Waiting closes its input, and then it ends.
        _ = self.reader.get_mut().map(|(child, _)| child.wait());
    }
}
