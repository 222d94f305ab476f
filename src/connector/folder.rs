//! Lists the files of a skill's folder or of a connector's root, within the limits of one connector.

use std::path::{Path, PathBuf};

use super::{MAX_BYTES, MAX_FILES};
use crate::code::Code;
use crate::error::Diagnostic;
use crate::fs::view::{Kind, View};

/// Tools leave these in a folder without being asked.
const LITTER: [&str; 4] = [".git", ".DS_Store", "Thumbs.db", "__pycache__"];

pub struct FileSearch<'a> {
    pub view: &'a dyn View,
    pub top: &'a Path,
    /// A link may lead only into these real folders.
    pub inside: Vec<&'a Path>,
    /// A link that leads elsewhere is refused with this code. The text is what the message calls those folders.
    pub outside: (Code, &'static str),
    /// This decides whether a path counts, given the kind of what it leads to. A folder comes before what it holds.
    pub wants: &'a mut dyn FnMut(&Path, Kind) -> bool,
}

#[derive(Default)]
struct Found {
    files: Vec<PathBuf>,
    entries: usize,
    bytes: u64,
}

impl FileSearch<'_> {
    /// Returns the files' paths. It adds up their sizes, and reads no content.
    pub fn run(mut self) -> Result<Vec<PathBuf>, Diagnostic> {
        let mut found = Found::default();
        self.enter(self.top, &mut vec![self.view.real_path(self.top)], &mut found)?;
        Ok(found.files)
    }

    /// `above` holds the real paths of `folder` and of the folders that led to it.
    fn enter(&mut self, folder: &Path, above: &mut Vec<PathBuf>, found: &mut Found) -> Result<(), Diagnostic> {
        let entries = self.view.entries(folder).map_err(|error| Diagnostic::unreadable(folder, &error))?;
        for (path, kind) in entries.into_iter().filter(|(path, _)| !LITTER.iter().any(|name| path.ends_with(name))) {
            let real = self.view.real_path(&path);
            match self.view.kind(&real) {
                followed if !(self.wants)(&path, followed) => continue,
                Kind::Absent | Kind::Link => return Err(refusal(&path, "cannot be read: it is a link to nothing")),
                // A folder from elsewhere could otherwise carry any file of this machine into a committed project.
                _ if kind == Kind::Link && !self.inside.iter().any(|root| real.starts_with(root)) => {
                    let (code, place) = self.outside;
                    let problem = format!("is a link that leaves {place}; put a copy there instead");
                    return Err(Diagnostic { code, ..refusal(&path, &problem) });
                }
                Kind::Folder if above.contains(&real) => {
                    return Err(refusal(&path, "is a link to a folder that holds it; remove it"));
                }
                Kind::Other => return Err(refusal(&path, "is not an ordinary file; remove it")),
                _ if path.strip_prefix(self.top).ok().and_then(Path::to_str).is_none() => {
                    return Err(refusal(&path, "has a name that is not UTF-8; rename it"));
                }
                Kind::File => {
                    found.bytes += self.view.size(&real);
                    found.files.push(path);
                }
                Kind::Folder => {
                    above.push(real);
                    self.enter(&path, above, found)?;
                    above.pop();
                }
            }
            found.entries += 1;
            self.check_size(found)?;
        }
        Ok(())
    }

    fn check_size(&self, found: &Found) -> Result<(), Diagnostic> {
        // Links between folders can multiply entries without adding a file.
        let limit = if found.files.len() > MAX_FILES || found.entries > MAX_FILES * 4 {
            "10,000 files"
        } else if found.bytes > MAX_BYTES as u64 {
            "256 MiB"
        } else {
            return Ok(());
        };
        let problem = format!("has more than {limit}, the limit for one connector");
        Err(Diagnostic { code: Code::TooLarge, ..refusal(self.top, &problem) })
    }
}

fn refusal(path: &Path, problem: &str) -> Diagnostic {
    Diagnostic::new(Code::Unreadable, format!("{} {problem}.", path.display())).at(path)
}
