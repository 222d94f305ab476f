//! Reads a folder that someone else wrote as a definition: an `agent-connector.json`, a plugin of any host, a folder of
//! skills, or one skill. It runs nothing, and reads nothing outside the source.

mod bundled;
mod catalogue;
mod definition;
mod items;
mod layout;
mod metadata;
mod own_files;
mod plugin;
mod settings;
mod skill_files;
mod variables;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde_json::{Value, json};

pub use self::catalogue::{Entry, Place};
pub use self::own_files::named_files;
use super::HostReader;
use crate::code::Code;
use crate::connector::{Connector, SkillFiles};
use crate::destination::{DEFINITION_FILE, Scope};
use crate::edit;
use crate::env::{Env, Os};
use crate::error::{Diagnostic, Error, Result};
use crate::fs::files;
use crate::fs::view::View;
use crate::host::{self, Host, PluginFormat};
use crate::state::ledger::Ledger;

/// A source is a folder or a repository. No path or link in it may lead out of it.
pub struct Source<'a> {
    view: &'a dyn View,
    /// Readers see the source as a project.
    env: Env,
    /// A source may be a project too, and what was installed into it is no part of it.
    ledger: Ledger,
    /// Its files are all in a repository, so none is private or for one machine.
    pub is_published: bool,
}

/// This says what to read of a source.
pub struct Wanted<'a> {
    pub folder: &'a Path,
    pub entry: Option<&'a Entry>,
    /// A source with no name of its own gets this one.
    pub name: &'a str,
    /// Only the skills for which this holds get their files read, and count towards the limits.
    pub needs_files: &'a dyn Fn(&str) -> bool,
}

pub struct Loaded {
    /// The skills that were found in folders stand here without their files.
    pub definition: Value,
    skill_files: BTreeMap<String, SkillFiles>,
    pub warnings: Vec<Diagnostic>,
}

impl<'a> Source<'a> {
    /// `top` is a real path.
    pub fn new(view: &'a dyn View, top: PathBuf) -> Source<'a> {
        let (home, vars) = (top.clone(), BTreeMap::new());
        let env = Env { scope: Scope::Project, home, project: top, vars, os: Os::CURRENT, now: SystemTime::UNIX_EPOCH };
        Source { view, ledger: Ledger::load_or_empty(&env, view), env, is_published: false }
    }

    pub fn top(&self) -> &Path {
        &self.env.project
    }

    pub fn holds(&self, path: &Path) -> bool {
        super::files::is_inside(self.top(), &self.view.real_path(path))
    }

    pub fn load(&self, wanted: &Wanted) -> Result<Loaded> {
        let folder = wanted.folder.display();
        if !self.holds(wanted.folder) {
            return Err(Error::call(
                Code::OutsideRoot,
                format!("{folder} leads out of the source; name a folder inside it."),
            ));
        }
        if !self.view.is_folder(wanted.folder) {
            return Err(Error::call(Code::NotFound, format!("{folder} is not a folder that exists; check the path.")));
        }
        if self.has_definition(wanted.folder) && !wanted.entry.is_some_and(Entry::stands_for_manifest) {
            self.definition(wanted)
        } else {
            self.plugin(wanted)
        }
    }

    fn has_definition(&self, folder: &Path) -> bool {
        self.view.exists(&folder.join(DEFINITION_FILE))
    }

    fn reader(&self, host: &'static Host) -> HostReader<'_> {
        HostReader {
            is_source: true,
            keeps_rest: true,
            is_published: self.is_published,
            ..HostReader::new(host, &self.env, self.view, &self.ledger)
        }
    }

    /// Reads a file on which all else depends, so any trouble with it is an error.
    fn json(&self, path: &Path) -> Result<Option<Value>> {
        if !self.view.exists(path) {
            return Ok(None);
        }
        if !self.holds(path) {
            return Err(
                Diagnostic::in_file(Code::OutsideRoot, path, "it is a link that leads out of the source").into()
            );
        }
        let value = edit::read(edit::Format::Jsonc, &files::text(self.view, path)?);
        Ok(Some(value.map_err(|error| Diagnostic::in_file(error.code, path, format!("{error}; fix that file")))?))
    }
}

/// Returns the format in which a folder with no manifest is read, with its host. It is the richest one.
pub(super) fn usual_format() -> (&'static Host, &'static PluginFormat) {
    host::plugin_formats()[0]
}

impl Loaded {
    pub fn into_connector(self) -> Result<Connector> {
        Connector::from_json(&self.definition).map(|connector| connector.with_skill_files(self.skill_files))
    }

    /// Returns the whole definition, as `defineConnector` takes it.
    pub fn into_json(mut self) -> Value {
        for skill in self.definition.get_mut("skills").and_then(Value::as_array_mut).into_iter().flatten() {
            let files = skill["name"].as_str().and_then(|name| self.skill_files.remove(name));
            if let Some(files) = files.filter(|files| !files.resources.is_empty()) {
                skill["resources"] = json!(files.resources);
            }
        }
        self.definition
    }
}
