//! A cloned project is untrusted: no link and no ledger entry may lead outside it, or into `.git`.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use crate::code::Code;
use crate::destination::PROJECT_FOLDER;
use crate::env::Env;
use crate::error::Diagnostic;
use crate::fs::links::Follower;
use crate::fs::paths;
use crate::fs::repository::Repository;
use crate::fs::view::View;
use crate::state::slot::OpenAs;

/// A boundary says where writes may go. At user scope that is anywhere, since dotfiles link anywhere.
pub struct WriteBoundary {
    project: Option<PathBuf>,
    /// This is where git's data really is, when `.git` is a link or a `gitdir:` file.
    git_dir: PathBuf,
    /// The ledger is this user's own, and a row may name a place in the home.
    is_local: bool,
    /// Local scope writes this one file among git's.
    exclude_file: Option<PathBuf>,
}

impl WriteBoundary {
    pub fn new(env: &Env, view: &dyn View) -> WriteBoundary {
        if !env.destination().is_in_project {
            return WriteBoundary { project: None, git_dir: PathBuf::new(), is_local: false, exclude_file: None };
        }
        let dot_git = env.project.join(".git");
        let named = view.text(&dot_git).and_then(|text| Some(env.project.join(text.strip_prefix("gitdir:")?.trim())));
        let git_dir = Some(view.real_path(named.as_ref().unwrap_or(&dot_git)))
            .filter(|git_dir| !env.project.starts_with(git_dir))
            .unwrap_or(dot_git);
        let is_local = env.destination().is_excluded();
        let exclude_file = is_local.then(|| Repository::around(&env.project, view)).flatten().map(|it| it.exclude_file);
        WriteBoundary { project: Some(env.project.clone()), git_dir, is_local, exclude_file }
    }

    /// Returns the real path of a slot's file. A link that is itself the slot is not followed.
    pub fn locate(&self, path: &Path, open_as: OpenAs, links: &mut Follower) -> Result<PathBuf, Diagnostic> {
        let link = (open_as == OpenAs::Link).then(|| path.parent().zip(path.file_name())).flatten();
        let real = match link {
            Some((folder, name)) => links.follow_cached(folder)?.join(name),
            None => links.follow(path)?,
        };
        let admitted = if self.is_exempt(path) { Ok(()) } else { self.admit_in_project(&real) };
        admitted.map_err(|problem| match real == path {
            true => problem,
            false => {
                Diagnostic::new(problem.code, format!("{} is behind a link, and {}", path.display(), problem.detail))
            }
        })?;
        Ok(real)
    }

    pub fn admit(&self, real: &Path) -> Result<(), Diagnostic> {
        if self.is_exempt(real) { Ok(()) } else { self.admit_in_project(real) }
    }

    /// A path in the project is never exempt because of where its links lead.
    fn is_exempt(&self, path: &Path) -> bool {
        let is_for_git = self.exclude_file.as_deref().is_some_and(|file| file == path || file.parent() == Some(path));
        is_for_git || self.is_local && self.project.as_ref().is_some_and(|project| !paths::is_within(project, path))
    }

    fn admit_in_project(&self, real: &Path) -> Result<(), Diagnostic> {
        let Some(project) = &self.project else { return Ok(()) };
        let refuse = |place: &str| {
            let detail = format!(
                "{} is {place}, where a project install never writes; use a real file in the project.",
                real.display()
            );
            Err(Diagnostic::new(Code::OutsideProject, detail))
        };
        let Some(inside) = paths::inside(project, real) else { return refuse("outside the project") };
        let mut names = inside.split('/');
        if paths::is_within(&self.git_dir, real) || names.clone().any(may_name_git) {
            return refuse("in git's own folder");
        }
        if names.next().is_some_and(|top| top.eq_ignore_ascii_case(PROJECT_FOLDER))
            && names.next() != Some("connectors")
        {
            return refuse("in the ledger's folder");
        }
        if memchr::memchr2(b'\\', b':', inside.as_bytes()).is_some() {
            return refuse("at a path that Windows cannot hold");
        }
        Ok(())
    }
}

/// macOS ignores case and some invisible characters; Windows ignores case and trailing dots, and has short names.
fn may_name_git(name: &str) -> bool {
    let is_invisible =
        |c: char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let visible = if name.is_ascii() { Cow::Borrowed(name) } else { name.replace(is_invisible, "").into() };
    let stem = visible.trim_end_matches(['.', ' ']);
    stem.eq_ignore_ascii_case(".git") || stem.eq_ignore_ascii_case("git~1")
}
