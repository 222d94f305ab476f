//! Finds the instruction files that a host loads, with those that they import, and takes each apart.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::HostReader;
use super::fields::{self, Fields, take_text};
use crate::connector::globs;
use crate::edit::block::{self, Block};
use crate::edit::frontmatter;
use crate::fs::paths::{self, join};
use crate::fs::view::Kind;
use crate::host::{self, Pick, Rules};
use crate::render::{IMPORT_BLOCK, NOT_SOURCE, own_memory_files};
use crate::state::ledger::SlotRecord;
use crate::state::slot::Slot;
use crate::surface::Surface;

/// Instruction files are looked for this many folders below the top.
const NESTED_DEPTH: usize = 6;

/// This is one file, with its blocks apart from the user's own text.
pub struct Instructions {
    pub(super) path: PathBuf,
    pub(super) description: Option<String>,
    /// The file loads only for these globs, or for this folder.
    pub(super) paths: Vec<String>,
    pub(super) dir: Option<String>,
    pub(super) text: String,
    pub blocks: Vec<Block>,
}

impl Instructions {
    /// Tells whether it loads only for some files.
    pub(super) fn is_scoped(&self) -> bool {
        !self.paths.is_empty() || self.dir.is_some()
    }
}

/// This is what a rule's frontmatter says of its entry.
#[derive(Default)]
struct RuleFields {
    description: Option<String>,
    paths: Vec<String>,
    dir: Option<String>,
}

impl HostReader<'_> {
    /// Returns the files that the host loads, then those that they import.
    pub fn instructions(&mut self) -> Vec<Instructions> {
        let mut pending: VecDeque<(PathBuf, Option<&Rules>)> =
            self.loaded_files().into_iter().map(|path| (path, None)).collect();
        pending.extend(self.rule_files());
        self.instructions_in(pending)
    }

    /// Returns the instruction files that the host loads in the project's subfolders.
    pub(super) fn nested_instructions(&mut self) -> Vec<Instructions> {
        let (host, env, view) = (self.host, self.env, self.view);
        let Some(row) = host.memory.as_ref().filter(|row| row.nested.is_some() && env.destination().is_committed)
        else {
            return Vec::new();
        };
        let own = [own_memory_files(host, env, view), host.resolve_all(&row.places.at(env.scope).fallback, env, view)]
            .concat();
        let names = Vec::from_iter(
            own.iter()
                .filter(|file| file.parent() == Some(&env.project) && !self.is_private(file))
                .filter_map(|file| file.file_name()),
        );
        let mut folders = Vec::new();
        crate::fs::files::walk(view, &env.project, NESTED_DEPTH, &mut |path, kind| {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let is_searched = kind == Kind::Folder
                && !name.starts_with('.')
                && !NOT_SOURCE.contains(&&*name)
                && !view.exists(&path.join(".git"));
            if is_searched {
                folders.push(path.to_owned());
            }
            is_searched
        });
        let mut files = Vec::new();
        for folder in folders {
            let first = names.iter().map(|name| folder.join(name)).find(|file| view.exists(file));
            let dir = Some(paths::from(&env.project, &folder));
            let found = self.instructions_in(first.map(|file| (file, None)).into_iter().collect());
            files.extend(found.into_iter().map(|file| Instructions { dir: dir.clone(), ..file }));
        }
        files
    }

    /// Returns the rule files that the host loads, each with its dialect.
    pub(super) fn rule_files(&mut self) -> Vec<(PathBuf, Option<&'static Rules>)> {
        let own = host::find(&self.host.id);
        let other = own.and_then(|host| host::find(host.memory.as_ref()?.rules.as_ref()?.also_of.as_ref()?));
        let mut found = Vec::new();
        for host in own.into_iter().chain(other.filter(|_| self.env.destination().is_in_project)) {
            let Some((row, rules)) = host.memory.as_ref().and_then(|row| Some((row, row.rules.as_ref()?))) else {
                continue;
            };
            for folder in host.resolve_all(&row.places.at(self.env.scope).rules, self.env, self.view) {
                found.extend(self.files_under(&folder, &rules.ext).into_iter().map(|(_, path)| (path, Some(rules))));
            }
        }
        found
    }

    /// Reads the files and all that they import. A rule file comes with its dialect.
    pub(super) fn instructions_in(&mut self, mut pending: VecDeque<(PathBuf, Option<&Rules>)>) -> Vec<Instructions> {
        let (mut files, mut seen) = (Vec::new(), BTreeSet::new());
        while let Some((path, rules)) = pending.pop_front() {
            if !seen.insert(self.view.real_path(&path)) {
                continue;
            }
            if self.is_private(&path) {
                self.warn(&path, "it is one person's private file, so it is left out");
                continue;
            }
            let Some(mut file) = self.instruction_file(path, rules) else { continue };
            let imports = file.blocks.extract_if(.., |block| block.id == IMPORT_BLOCK).map(|block| block.content);
            let mut imported: Vec<PathBuf> = imports.filter_map(|line| self.imported(&file.path, &line)).collect();
            let mut is_import = |line: &&str| self.imported(&file.path, line).map(|path| imported.push(path)).is_some();
            file.text = file.text.split_inclusive('\n').filter(|line| !is_import(line)).collect();
            pending.extend(imported.into_iter().map(|path| (path, None)));
            files.push(file);
        }
        files
    }

    fn is_private(&self, path: &Path) -> bool {
        self.env.destination().is_committed && crate::connector::paths::is_private(path)
    }

    /// Returns the files that the host loads, apart from rules and imports. Some may not exist.
    pub(super) fn loaded_files(&self) -> Vec<PathBuf> {
        let (host, env, view) = (self.host, self.env, self.view);
        let mut files = own_memory_files(host, env, view);
        files.retain(|file| view.exists(file));
        // A private file only gets a warning, so it must not take the place of the team's file.
        let private: Vec<PathBuf> = files.extract_if(.., |file| self.is_private(file)).collect();
        if let Some(row) = &host.memory {
            if row.pick == Pick::First {
                files.retain(|file| !row.skips_empty || view.text(file).is_none_or(|text| !text.trim().is_empty()));
                files.truncate(1);
            }
            if files.is_empty() {
                files = host.resolve_all(&row.places.at(env.scope).fallback, env, view);
            }
            files.extend(host.resolve_all(row.places.also(env.scope), env, view));
        }
        // An author may have named a file of their own for this host.
        let is_for_host = |slot: &SlotRecord| {
            slot.surface() == Some(Surface::Memory)
                && matches!(slot.slot, Slot::Block { .. })
                && slot.owners.hosts().any(|id| *id == host.id)
        };
        files.extend(
            self.ledger
                .files
                .iter()
                .filter(|(_, file)| file.slots.iter().any(is_for_host))
                .map(|(path, _)| path.to_owned()),
        );
        files.extend(private);
        files
    }

    fn instruction_file(&mut self, path: PathBuf, rules: Option<&Rules>) -> Option<Instructions> {
        let mut text = self.text(&path)?;
        let mut rule = RuleFields::default();
        if let Some((rules, (fields, body))) = rules.zip(frontmatter::read(&text).ok()) {
            rule = self.rule_fields(&path, rules, fields)?;
            text = body;
        }
        let RuleFields { description, paths, dir } = rule;
        let (blocks, text) = block::split(&text).map_err(|error| self.leave_file_out(&path, error)).ok()?;
        Some(Instructions { path, description, paths, dir, text, blocks })
    }

    /// Returns `None` if the file is left out.
    fn rule_fields(&mut self, path: &Path, rules: &Rules, mut fields: Fields) -> Option<RuleFields> {
        // The row's frontmatter is what makes a rule load always.
        let needs_frontmatter = !rules.frontmatter.is_empty();
        let is_always =
            needs_frontmatter && rules.frontmatter.iter().all(|(key, value)| fields.get(key) == Some(value));
        fields::take_extra(&mut fields, &rules.frontmatter, "");
        let mut paths = Vec::new();
        if let Some(scoped) = &rules.scoped {
            let globs = self.globs(path, fields.shift_remove(&scoped.key))?;
            paths = if is_always { Vec::new() } else { globs };
            fields.retain(|key, value| paths.is_empty() || scoped.frontmatter.get(key) != Some(value));
            let is_on_request = needs_frontmatter && !is_always && paths.is_empty();
            if is_on_request && fields.values().all(fields::is_empty) && !self.is_source {
                self.warn(path, "it loads only when it is asked for, and memory is always loaded");
            }
        }
        let dir = if self.is_source { take_text(&mut fields, "dir") } else { None };
        let description = take_text(&mut fields, "description");
        if !fields.values().all(fields::is_empty) {
            let problem = if paths.is_empty() {
                "its frontmatter is dropped, and memory is always loaded, whatever that said"
            } else {
                "its frontmatter is dropped, but for its globs"
            };
            self.warn(path, problem);
        }
        Some(RuleFields { description, paths, dir })
    }

    /// Reads a list of globs, or one string with commas between them. If one is invalid, the file is left out.
    fn globs(&mut self, path: &Path, value: Option<Value>) -> Option<Vec<String>> {
        let texts = match &value {
            Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
            Some(Value::String(line)) => vec![line.as_str()],
            _ => Vec::new(),
        };
        let written = texts.into_iter().flat_map(globs::split_list).filter(|glob| !glob.trim().is_empty());
        let anchored = |glob| globs::anchored(glob).map_err(|why| format!("{glob:?} is no glob, since {why}"));
        written.map(anchored).collect::<Result<_, _>>().map_err(|why| self.leave_file_out(path, why)).ok()
    }

    /// Returns the file that a line of its own imports, if it is there.
    fn imported(&self, from: &Path, line: &str) -> Option<PathBuf> {
        self.host.memory.as_ref().filter(|row| row.imports)?;
        let name = line.trim_end().strip_prefix('@').filter(|name| name.ends_with(".md") && !name.starts_with('/'))?;
        let path = name.strip_prefix("~/").map_or(join(from.parent()?, name), |rest| join(&self.env.home, rest));
        let is_in_scope = !self.env.destination().is_in_project || path.starts_with(&self.env.project);
        (is_in_scope && self.view.exists(&path)).then_some(path)
    }
}
