//! Reads all the files of one item's folder, within the limits of one connector.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::code::Code;
use crate::connector::{MAX_BYTES, MAX_FILES, Resource};
use crate::error::Diagnostic;
use crate::fs::view::{Kind, View};
use crate::fs::{files, paths};

/// Tools leave these in a folder without being asked.
const LITTER: [&str; 4] = [".git", ".DS_Store", "Thumbs.db", "__pycache__"];

/// Returns the files by their paths inside `folder`. Their sizes are added up before any content is read.
pub fn read(view: &dyn View, folder: &Path, main_file: &str) -> Result<BTreeMap<String, Resource>, Diagnostic> {
    // Dotfile managers link each file alone, so the folder that really holds the main file counts as inside too.
    let (real, real_main) = (view.real_path(folder), view.real_path(&folder.join(main_file)));
    let beside_main = real_main.parent().filter(|_| real_main.ends_with(main_file));
    let inside = [real.as_path()].into_iter().chain(beside_main).collect();
    let mut search = FileSearch { view, top: folder, inside, found: Vec::new(), entries: 0, bytes: 0 };
    search.enter(folder, &mut vec![real.clone()])?;
    let read = |path: PathBuf| match path.strip_prefix(folder).ok().and_then(Path::to_str) {
        Some(_) => Ok((paths::from(folder, &path), files::read(view, &path)?.into())),
        None => Err(refusal(&path, "has a name that is not UTF-8; rename it")),
    };
    search.found.into_iter().map(read).collect()
}

struct FileSearch<'a> {
    view: &'a dyn View,
    top: &'a Path,
    /// A link may lead only into these real folders.
    inside: Vec<&'a Path>,
    found: Vec<PathBuf>,
    entries: usize,
    bytes: u64,
}

impl FileSearch<'_> {
    /// `above` holds the real paths of `folder` and of the folders that led to it.
    fn enter(&mut self, folder: &Path, above: &mut Vec<PathBuf>) -> Result<(), Diagnostic> {
        let entries = self.view.entries(folder).map_err(|error| Diagnostic::unreadable(folder, &error))?;
        for (path, kind) in entries.into_iter().filter(|(path, _)| !LITTER.iter().any(|name| path.ends_with(name))) {
            let real = self.view.real_path(&path);
            match self.view.kind(&real) {
                Kind::Absent | Kind::Link => return Err(refusal(&path, "cannot be read: it is a link to nothing")),
                Kind::Folder if above.contains(&real) => {
                    return Err(refusal(&path, "is a link to a folder that holds it; remove it"));
                }
                // A skill from elsewhere could otherwise carry any file of this machine into a committed project.
                _ if kind == Kind::Link && !self.inside.iter().any(|root| real.starts_with(root)) => {
                    return Err(refusal(&path, "is a link that leaves the skill's folder; put a copy there instead"));
                }
                Kind::Other => return Err(refusal(&path, "is not an ordinary file; remove it")),
                Kind::File => {
                    self.bytes += self.view.size(&real);
                    self.found.push(path);
                }
                Kind::Folder => {
                    above.push(real);
                    self.enter(&path, above)?;
                    above.pop();
                }
            }
            self.count_entry()?;
        }
        Ok(())
    }

    fn count_entry(&mut self) -> Result<(), Diagnostic> {
        self.entries += 1;
        // Links between folders can multiply entries without adding a file.
        if self.found.len() > MAX_FILES || self.entries > MAX_FILES * 4 {
            Err(refusal(self.top, "has more than 10,000 files, the limit for one connector"))
        } else if self.bytes > MAX_BYTES as u64 {
            Err(refusal(self.top, "has more than 256 MiB, the limit for one connector"))
        } else {
            Ok(())
        }
    }
}

fn refusal(path: &Path, problem: &str) -> Diagnostic {
    Diagnostic::new(Code::Unreadable, format!("{} {problem}.", path.display())).at(path)
}
