//! Follows symbolic links through a [`View`], for paths that may not exist yet.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf, Prefix};

use foldhash::HashMap;

use super::view::View;
use crate::code::Code;
use crate::error::Diagnostic;

/// Linux gives up after this many links.
const MAX_LINKS: usize = 40;
/// The system cannot open a path of this many bytes or more.
#[cfg(unix)]
const PATH_MAX: usize = libc::PATH_MAX as usize;
#[cfg(not(unix))]
const PATH_MAX: usize = 3 * 32_768;

/// Returns the real location of `path`, in its one spelling. A link that dangles or loops is refused.
///
/// It stops where the location gets too long to open, and returns that. We can see no link from there on, while the
/// system would still follow them from the short `path`.
pub fn follow(path: &Path, view: &(impl View + ?Sized)) -> Result<PathBuf, Diagnostic> {
    walk(PathBuf::with_capacity(path.as_os_str().len()), path.components(), view, &mut 0)
}

/// Works like [`follow`], but takes the real location of the path's folder from `real_folder`, which may remember it.
pub fn follow_in_folder(
    path: &Path,
    view: &dyn View,
    real_folder: impl FnOnce(&Path) -> Result<PathBuf, Diagnostic>,
) -> Result<PathBuf, Diagnostic> {
    let mut components = path.components();
    let Some(last @ Component::Normal(_)) = components.next_back() else { return follow(path, view) };
    walk(real_folder(components.as_path())?, [last], view, &mut 0)
}

fn walk<'a>(
    mut real: PathBuf,
    rest: impl IntoIterator<Item = Component<'a>>,
    view: &(impl View + ?Sized),
    links: &mut usize,
) -> Result<PathBuf, Diagnostic> {
    let is_too_long = |real: &Path| real.as_os_str().len() >= PATH_MAX;
    for component in rest {
        if is_too_long(&real) {
            break;
        }
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            Component::RootDir => real.push(component),
            Component::Prefix(prefix) => match prefix.kind() {
                // In upper case, however it was typed.
                Prefix::Disk(letter) => real.push(format!("{}:", char::from(letter))),
                _ => real.push(component),
            },
            Component::Normal(name) => {
                real.push(name);
                if let Some(name) = view.spelling(&real) {
                    real.set_file_name(name);
                }
                let Some(target) = view.link(&real) else { continue };
                let next = real.clone();
                real.pop();
                *links += 1;
                let broken = |why: &str| {
                    Diagnostic::new(Code::BrokenLink, format!("{} is a link {why}; fix or remove it.", next.display()))
                };
                if *links > MAX_LINKS {
                    return Err(broken("that loops"));
                }
                real = walk(real, dunce::simplified(&target).components(), view, links)?;
                if !is_too_long(&real) && !view.exists(&real) {
                    return Err(broken(&format!("to {}, which does not exist", real.display())));
                }
            }
        }
    }
    Ok(real)
}

/// Follows many paths through a view that does not change meanwhile, and each folder only once.
pub struct Follower<'a> {
    pub view: &'a dyn View,
    known: HashMap<OsString, Result<PathBuf, Diagnostic>>,
}

impl<'a> Follower<'a> {
    pub fn new(view: &'a dyn View) -> Follower<'a> {
        Follower { view, known: HashMap::default() }
    }

    /// Works like [`follow`].
    pub fn follow(&mut self, path: &Path) -> Result<PathBuf, Diagnostic> {
        follow_in_folder(path, self.view, |folder| self.follow_cached(folder))
    }

    /// Works like [`follow`], and remembers the answer. It is for a path that comes up often, as a folder does.
    pub fn follow_cached(&mut self, path: &Path) -> Result<PathBuf, Diagnostic> {
        if let Some(known) = self.known.get(path.as_os_str()) {
            return known.clone();
        }
        let real = self.follow(path);
        self.known.insert(path.into(), real.clone());
        real
    }
}
