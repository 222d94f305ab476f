//! An install keeps a copy of the files under a connector's `root`, so that the source may go away.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::command;
use super::file_choice::FileChoice;
use crate::code::Code;
use crate::connector::choices::{OwnPaths, rename_in};
use crate::connector::folder::FileSearch;
use crate::connector::paths::relative;
use crate::connector::{Items, ResourceFile, Root, Run};
use crate::env::Env;
use crate::error::Diagnostic;
use crate::fs::view::{Kind, View};
use crate::fs::{files, package, paths};
use crate::hook_event::HookEvent;

pub const GITIGNORE: &str = ".gitignore";

/// Returns the folder of the copy. js/runner/serve-hook.ts has this name too.
pub fn root_folder(env: &Env, connector_id: &str) -> PathBuf {
    command::folder(env, connector_id).join("files")
}

/// Returns the folder in which the connector keeps its data. js/runner/serve-hook.ts has this name too.
pub fn data_folder(env: &Env, connector_id: &str) -> PathBuf {
    command::folder(env, connector_id).join("data")
}

/// Returns what `{{root}}` and `{{data}}` stand for in prose.
pub fn paths_in_prose(env: &Env, connector_id: &str) -> OwnPaths {
    let spell = |path: PathBuf| match env.destination().is_committed {
        true => paths::from(&env.project, &path),
        false => paths::slashed(&path),
    };
    OwnPaths { root: spell(root_folder(env, connector_id)), data: spell(data_folder(env, connector_id)) }
}

#[derive(Clone, Debug, Default)]
pub struct OwnFiles {
    /// This is the real path of the root.
    pub source: PathBuf,
    /// Each file is under its path inside the root.
    pub files: BTreeMap<String, ResourceFile>,
    /// Node reads the source's `.js` files as this type, which a package.json outside the copy gives them.
    pub package_type: Option<&'static str>,
    /// These say which files are left out, and why.
    pub not_copied: Vec<Diagnostic>,
}

impl OwnFiles {
    /// `is_output` tells what installs have written, since a root may hold the project or the home.
    pub fn read(root: &Root, view: &dyn View, is_output: &dyn Fn(&Path) -> bool) -> Result<OwnFiles, Diagnostic> {
        let source = view.real_path(&root.folder);
        if !view.is_folder(&source) {
            let detail = format!("The connector's `root`, {}, is not a folder.", root.folder.display());
            return Err(Diagnostic::new(Code::Unreadable, detail).at(&root.folder));
        }
        let mut choice = FileChoice::new(&source, root.files.as_deref());
        choice.enter(&source, view);
        let mut not_copied = Vec::new();
        let mut leave_out = |path: &Path, why: &str| {
            not_copied.push(Diagnostic::new(Code::NotCopied, format!("{} is not copied: {why}.", path.display())));
        };
        let wants = &mut |path: &Path, kind: Kind| {
            let inside = paths::from(&source, path);
            if is_output(path) || !choice.has(&inside, kind == Kind::Folder) {
                return false;
            }
            match (kind, relative(&inside, "`root`")) {
                (Kind::Absent | Kind::Link, _) => leave_out(path, "it is a link to nothing"),
                (Kind::Other, _) => leave_out(path, "it is not an ordinary file"),
                (_, Err(problem)) => leave_out(path, &format!("its path {problem}")),
                (_, Ok(plain)) if plain != inside => leave_out(path, "its name has a backslash"),
                (Kind::File, _) => return true,
                (Kind::Folder, _) => {
                    choice.enter(path, view);
                    return true;
                }
            }
            false
        };
        let outside = (Code::OutsideRoot, "`root`");
        let found = FileSearch { view, top: &source, inside: vec![&source], outside, wants }.run()?;
        let mut own = OwnFiles { not_copied, ..OwnFiles::default() };
        for path in found {
            own.files.insert(paths::from(&source, &path), files::read(view, &path)?.into());
        }
        if !own.files.contains_key("package.json") && own.files.keys().any(|name| name.ends_with(".js")) {
            let is_module = package::nearest(&source, view).is_some_and(|(_, it)| it["type"] == "module");
            own.package_type = Some(if is_module { "module" } else { "commonjs" });
        }
        Ok(OwnFiles { source, ..own })
    }

    /// A committed copy would show everyone a file that only its owner could read. Where all files are like that, the
    /// mode comes from a umask and says nothing.
    pub fn leave_out_private(&mut self) {
        if self.files.values().any(|file| !file.private) {
            for (name, _) in self.files.extract_if(.., |_, file| file.private) {
                let path = paths::join(&self.source, &name);
                let detail = format!("{} is not copied into the project: only its owner may read it.", path.display());
                self.not_copied.push(Diagnostic::new(Code::NotCopied, detail));
            }
        }
        self.files.values_mut().for_each(|file| file.private = false);
    }

    /// Makes the references in the files follow the installed names, and gives each hook the text of its script.
    pub fn prepare_for(&mut self, items: &mut Items) -> Result<(), Diagnostic> {
        self.files.values_mut().for_each(|file| rename_in(file, &items.references));
        for (event, hooks) in &mut items.hooks {
            for hook in hooks {
                let named = match &hook.run {
                    Run::Inline { .. } | Run::Context(_) => continue,
                    Run::Module(name) if !self.files.contains_key(name) => {
                        return Err(self.missing_module(name, *event));
                    }
                    Run::Module(text) | Run::Command { command: text, .. } => text,
                };
                let scripts = self.files.iter().filter(|(name, _)| named.contains(name.as_str()));
                hook.source.extend(scripts.filter_map(|(_, file)| str::from_utf8(&file.bytes).ok()));
            }
        }
        Ok(())
    }

    fn missing_module(&self, name: &str, event: HookEvent) -> Diagnostic {
        let path = paths::join(&self.source, name);
        let detail = format!(
            "{}, the `module` of a {} hook, is not among the connector's files; check the name, and add it to `files`.",
            path.display(),
            event.as_str()
        );
        Diagnostic::new(Code::MissingModule, detail).at(&path)
    }
}
