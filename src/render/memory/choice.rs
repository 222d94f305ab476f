//! Chooses the file for each host's blocks. As far as the targets allow, that is `AGENTS.md` where the host reads it, no
//! file of the user's is hidden, and no block is read twice.
//!
//! Each host first chooses as if it were alone, and then the choices are revised together. Take Claude Code and Codex
//! in a project that has only an `AGENTS.md` of the user's:
//!
//! - Codex reads `AGENTS.md`, so its block goes there.
//! - Claude Code reads `CLAUDE.md`, and falls back on `AGENTS.md` only while there is none. A new `CLAUDE.md` with the
//!   block would hide the user's file from it.
//! - So Claude Code's block goes in `AGENTS.md` too, and no `CLAUDE.md` is made.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::files::{AGENTS_MD, Files, own_memory_files, shared_files};
use crate::connector::paths::is_private;
use crate::connector::{Memory, MemoryMode, MemoryOverride};
use crate::fs::paths::join;
use crate::host::{self, Host, Nested, Pick, Rules};
use crate::render::{RenderInput, SurfaceRenderer};
use crate::surface::Surface;

#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    File(PathBuf),
    /// The blocks go in `file`, and the host's own file gets a line that imports it.
    Import {
        file: PathBuf,
        from: PathBuf,
    },
    /// The blocks go in a rules folder, with a file for each entry.
    Rules(PathBuf),
}

impl Choice {
    /// Returns where the blocks are.
    pub fn place(&self) -> &Path {
        match self {
            Choice::File(place) | Choice::Import { file: place, .. } | Choice::Rules(place) => place,
        }
    }

    fn writes(&self, path: &Path) -> bool {
        let path = path.as_os_str();
        self.place().as_os_str() == path || matches!(self, Choice::Import { from, .. } if from.as_os_str() == path)
    }
}

/// This is a host, and all that it reads.
pub struct MemoryHost {
    pub host: &'static Host,
    pub row: &'static host::Memory,
    files: Vec<PathBuf>,
    also: Vec<PathBuf>,
    fallback: Vec<PathBuf>,
    rules: Vec<PathBuf>,
    overrides: MemoryOverride,
    /// This is `None` for a host that gets nothing in this run.
    pub choice: Option<Choice>,
}

/// A layout is the choice of every host for the blocks of one folder.
pub struct Layout<'a> {
    pub files: Files<'a>,
    pub readers: Vec<MemoryHost>,
    /// These are the entries that go into this folder's files.
    pub entries: &'a [Memory],
    /// This is the project, or one of its subfolders.
    folder: PathBuf,
    /// This run gives some subfolder an instruction file.
    adds_nested: bool,
}

/// Returns where the author wants a host's blocks. That names a shared file, which local scope never touches.
pub fn override_for(input: &RenderInput, host: &Host) -> MemoryOverride {
    let given = input.items.memory_override(&host.id).filter(|_| !input.env.destination().is_excluded());
    given.cloned().unwrap_or_default()
}

impl<'a> Layout<'a> {
    pub fn choose(out: &SurfaceRenderer<'a>, hosts: &[&Host], entries: &'a [Memory], adds_nested: bool) -> Layout<'a> {
        let RenderInput { env, view, .. } = out.input;
        let reader = |host: &'static Host| {
            let row = host.memory.as_ref()?;
            let places = row.places.at(env.scope);
            Some(MemoryHost {
                host,
                row,
                files: shared_files(host, env, view),
                also: out.resolve(host, &places.also),
                fallback: out.resolve(host, &places.fallback),
                rules: out.resolve(host, &places.rules),
                overrides: override_for(&out.input, host),
                choice: None,
            })
        };
        let readers = out.audience().into_iter().filter_map(reader).collect();
        Layout { files: Files::new(out.input), readers, entries, folder: env.project.clone(), adds_nested }
            .settled(hosts)
    }

    /// Chooses the files of a subfolder, given those at the top.
    pub fn below(
        &self,
        out: &SurfaceRenderer<'a>,
        folder: &Path,
        hosts: &[&Host],
        entries: &'a [Memory],
    ) -> Layout<'a> {
        let moved = |files: &[PathBuf]| {
            let at_top = files.iter().filter(|file| file.parent() == Some(&self.folder));
            Vec::from_iter(at_top.filter_map(|file| Some(folder.join(file.file_name()?))))
        };
        let reader = |top: &MemoryHost| {
            let (own, fallback) = (moved(&top.files), moved(&top.fallback));
            // A host that falls back on AGENTS.md does so below only while it has no file of its own at the top.
            let has_own = self.loaded(top).iter().any(|file| top.files.contains(file))
                || own.iter().any(|file| self.files.is_users(file));
            let files = if fallback.is_empty() || has_own { own } else { fallback };
            MemoryHost {
                files,
                also: moved(&top.also),
                fallback: Vec::new(),
                rules: Vec::new(),
                overrides: MemoryOverride::default(),
                choice: None,
                ..*top
            }
        };
        let is_reader = |top: &&MemoryHost| {
            top.row.nested == Some(Nested::OnRead) || hosts.iter().any(|host| host.id == top.host.id)
        };
        let readers = self.readers.iter().filter(is_reader).map(reader).collect();
        Layout { files: Files::new(out.input), readers, entries, folder: folder.to_owned(), adds_nested: false }
            .settled(hosts)
    }

    /// Lets each of the `hosts` choose alone, and then revises the choices together.
    fn settled(mut self, hosts: &[&Host]) -> Layout<'a> {
        for index in 0..self.readers.len() {
            if hosts.iter().any(|host| host.id == self.readers[index].host.id) {
                self.readers[index].choice = self.alone(&self.readers[index]);
            }
        }
        self.avoid_hiding();
        self.revise(Layout::sharing);
        self.revise(Layout::sparing_others);
        self.revise(Layout::sharing_rules);
        // Each move is to a file that comes earlier in the host's order, so this ends.
        while self.revise(Layout::first_in_order) {}
        self
    }

    /// Asks each host that has not been told where to write for a better choice. Returns whether one had any.
    fn revise(&mut self, better: fn(&Self, &MemoryHost) -> Option<Choice>) -> bool {
        let mut changed = false;
        for index in 0..self.readers.len() {
            let reader = &self.readers[index];
            if reader.is_movable()
                && let Some(choice) = better(self, reader).filter(|choice| Some(choice) != reader.choice.as_ref())
            {
                self.readers[index].choice = Some(choice);
                changed = true;
            }
        }
        changed
    }

    /// Returns the host's choice if it were the only target.
    fn alone(&self, reader: &MemoryHost) -> Option<Choice> {
        let (files, env) = (&self.files, self.files.input.env);
        if let Some(path) = &reader.overrides.path {
            return Some(Choice::File(join(env.root(), path)));
        }
        let Some(usual) = reader.row.usual_file(&reader.files, env.scope) else {
            return reader.rules.first().cloned().map(Choice::Rules);
        };
        if reader.row.pick == Pick::First {
            let current = reader.files.iter().find(|file| files.is_users(file) && !self.is_skipped(reader, file));
            return Some(Choice::File(current.map_or(usual, PathBuf::as_path).to_owned()));
        }
        let agents_md = usual.with_file_name(AGENTS_MD);
        let imported = if reader.row.imports { files.imported(&reader.files) } else { BTreeSet::new() };
        let real_agents_md = files.real(&agents_md);
        let is_linked = reader.files.iter().any(|file| *file != agents_md && files.real(file) == real_agents_md);
        if usual == agents_md || is_linked || imported.contains(&real_agents_md) {
            return Some(Choice::File(agents_md));
        }
        let imports = match reader.overrides.mode {
            Some(mode) => mode == MemoryMode::AgentsImport,
            None => {
                let falls_back =
                    reader.fallback.contains(&agents_md) && !reader.files.iter().any(|file| files.is_users(file));
                let relies_on_it =
                    falls_back && (self.adds_nested || files.is_users(&agents_md) || files.has_nested(&agents_md));
                // Even a file that imports the root's would hide those in the packages.
                if relies_on_it && !reader.files.iter().any(|file| files.holds_others(file)) {
                    return Some(Choice::File(agents_md));
                }
                relies_on_it || files.holds_import_block(usual) && files.holds_others(&agents_md)
            }
        };
        let from = usual.to_owned();
        Some(if imports && reader.row.imports { Choice::Import { file: agents_md, from } } else { Choice::File(from) })
    }

    /// Where every host that would make a hiding file has another that it reads, they take those.
    fn avoid_hiding(&mut self) {
        for index in 0..self.readers.len() {
            let Some((hider, hidden)) = self.hidden(&self.readers[index]) else { continue };
            let makers = self.readers.iter().enumerate();
            let makers =
                makers.filter(|(_, reader)| reader.choice.as_ref().is_some_and(|choice| choice.writes(&hider)));
            let moves: Option<Vec<(usize, Choice)>> =
                makers.map(|(maker, reader)| Some((maker, self.other_than(reader, &hider, &hidden)?))).collect();
            for (maker, choice) in moves.into_iter().flatten() {
                self.readers[maker].choice = Some(choice);
            }
        }
    }

    /// Returns a place for the host's blocks other than `hider`, which would hide the user's file `hidden`.
    fn other_than(&self, reader: &MemoryHost, hider: &Path, hidden: &Path) -> Option<Choice> {
        if !reader.is_movable() || !matches!(reader.choice, Some(Choice::File(_))) {
            return None;
        }
        let reads_all = reader.row.pick == Pick::All;
        let hides_nothing = |file: &&PathBuf| {
            let is_ranked = |other: &MemoryHost| other.row.pick == Pick::First && other.files.contains(file);
            *file != hider && (self.files.is_users(file) || !self.readers.iter().any(is_ranked))
        };
        let shared = reader.files.iter().chain(&reader.also).find(|file| *file == hidden);
        let file = shared.or_else(|| reader.files.iter().find(hides_nothing)).filter(|_| reads_all);
        file.cloned()
            .map(Choice::File)
            .or_else(|| reader.rules.first().filter(|_| reads_all).cloned().map(Choice::Rules))
    }

    /// A host that reads another target's file needs none of its own, but a project's AGENTS.md is never given up.
    fn sharing(&self, reader: &MemoryHost) -> Option<Choice> {
        let own = reader.choice.as_ref()?.place();
        if reader.row.pick == Pick::First || own == self.folder.join(AGENTS_MD) {
            return None;
        }
        let imported = if reader.row.imports { self.files.imported(&reader.files) } else { BTreeSet::new() };
        let reads =
            |place: &&Path| reader.reads(place) || (!imported.is_empty() && imported.contains(&self.files.real(place)));
        self.places().into_iter().filter(|place| *place != own).find(reads).map(|place| Choice::File(place.to_owned()))
    }

    /// A host that is made to fall back on AGENTS.md imports it, where its own file would bring another target the
    /// blocks a second time.
    fn sparing_others(&self, reader: &MemoryHost) -> Option<Choice> {
        let Some(Choice::File(own)) = reader.choice.as_ref().filter(|_| reader.row.imports) else { return None };
        let agents_md = reader.fallback.iter().find(|file| self.places().contains(file.as_path()))?.clone();
        let reads_both =
            |other: &&MemoryHost| other.row.pick == Pick::All && other.reads(own) && other.reads(&agents_md);
        let is_distinct = self.files.real(own) != self.files.real(&agents_md);
        let (harmed, spared): (Vec<&MemoryHost>, Vec<&MemoryHost>) =
            self.readers.iter().filter(reads_both).partition(|other| other.row.repeats_imports);
        (is_distinct && reader.files.contains(own) && harmed.is_empty() && !spared.is_empty())
            .then(|| Choice::Import { file: agents_md, from: own.clone() })
    }

    /// A host that loads another target's rules needs none of its own.
    fn sharing_rules(&self, reader: &MemoryHost) -> Option<Choice> {
        let is_rules =
            |choice: &&Choice| matches!(choice, Choice::Rules(_)) && self.files.input.env.destination().is_in_project;
        let id = reader.choice.as_ref().filter(is_rules).and(reader.row.rules.as_ref()?.also_of.as_ref())?;
        self.readers.iter().find(|other| other.host.id == *id)?.choice.as_ref().filter(is_rules).cloned()
    }

    /// Returns the form of the files in a folder of rules, which may be another host's.
    pub fn rules_in(&self, folder: &Path) -> Option<&'static Rules> {
        self.readers.iter().find(|reader| reader.rules.iter().any(|own| own == folder))?.row.rules.as_ref()
    }

    /// A host that loads only its first file moves to that one, which another target may now make.
    fn first_in_order(&self, reader: &MemoryHost) -> Option<Choice> {
        self.loaded(reader).into_iter().next().filter(|_| reader.row.pick == Pick::First).cloned().map(Choice::File)
    }

    fn is_skipped(&self, reader: &MemoryHost, file: &Path) -> bool {
        reader.row.skips_empty && self.files.is_blank(file)
    }

    fn is_written(&self, file: &Path) -> bool {
        self.readers.iter().flat_map(|reader| &reader.choice).any(|choice| choice.writes(file))
    }

    /// Returns the host's own files that it loads, given which files are there.
    fn loading(reader: &MemoryHost, is_there: impl Fn(&Path) -> bool) -> Vec<&PathBuf> {
        let most = if reader.row.pick == Pick::First { 1 } else { usize::MAX };
        let own: Vec<&PathBuf> = reader.files.iter().filter(|file| is_there(file)).take(most).collect();
        if own.is_empty() { reader.fallback.iter().filter(|file| is_there(file)).collect() } else { own }
    }

    /// Returns the host's own files that it loads after this run.
    pub fn loaded<'r>(&self, reader: &'r MemoryHost) -> Vec<&'r PathBuf> {
        Layout::loading(reader, |file| {
            self.is_written(file) || (self.files.stays(file) && !self.is_skipped(reader, file))
        })
    }

    /// Returns the real path of each file and rules folder that the host reads after this run, once for each time it
    /// does.
    pub fn reach(&self, reader: &MemoryHost) -> Vec<PathBuf> {
        let files: Vec<PathBuf> = self.loaded(reader).into_iter().chain(&reader.also).cloned().collect();
        let direct: BTreeSet<PathBuf> = files.iter().chain(&reader.rules).map(|file| self.files.real(file)).collect();
        let mut imported = BTreeSet::new();
        if reader.row.imports {
            imported = self.files.imported(&files);
            imported.extend(self.readers.iter().filter_map(|other| match &other.choice {
                Some(Choice::Import { file, from }) if files.contains(from) => Some(self.files.real(file)),
                _ => None,
            }));
            imported.retain(|file| reader.row.repeats_imports || !direct.contains(file));
        }
        direct.into_iter().chain(imported).collect()
    }

    /// Returns a file of ours, and the user's file that it keeps this host from reading.
    pub fn hidden(&self, reader: &MemoryHost) -> Option<(PathBuf, PathBuf)> {
        if reader.row.pick == Pick::All && reader.fallback.is_empty() {
            return None;
        }
        let before = Layout::loading(reader, |file| self.files.is_users(file) && !self.is_skipped(reader, file));
        let hider = self.loaded(reader).into_iter().find(|file| self.is_written(file) && !before.contains(file))?;
        let reach = self.reach(reader);
        let hidden = before.into_iter().find(|file| !reach.contains(&self.files.real(file)))?;
        Some((hider.clone(), hidden.clone()))
    }

    /// Returns a private file that keeps this host, on this machine, from reading the blocks in `place`.
    pub fn private_hider(&self, reader: &MemoryHost, place: &Path) -> Option<PathBuf> {
        let RenderInput { env, view, .. } = self.files.input;
        let mut private = own_memory_files(reader.host, env, view)
            .into_iter()
            .filter(|file| is_private(file) && !reader.files.contains(file));
        let hider = private.find(|file| self.files.is_users(file) && !self.is_skipped(reader, file))?;
        let falls_back =
            reader.fallback.iter().any(|file| file == place) && self.loaded(reader).iter().any(|file| *file == place);
        let imports_it =
            reader.row.imports && self.files.imported(std::slice::from_ref(&hider)).contains(&self.files.real(place));
        ((reader.row.pick == Pick::First || falls_back) && !imports_it).then_some(hider)
    }

    /// Returns every file or rules folder that holds this connector's blocks after this run.
    pub fn places(&self) -> BTreeSet<&Path> {
        let RenderInput { prior, env, .. } = self.files.input;
        let chosen = self.readers.iter().flat_map(|reader| &reader.choice).map(Choice::place);
        let is_entry = |name: &Option<String>| self.entries.iter().any(|entry| Some(&entry.name) == name.as_ref());
        let kept = prior
            .other_hosts_items
            .iter()
            .filter(|(_, subject)| subject.surface == Some(Surface::Memory) && is_entry(&subject.name));
        let is_here = |path: &&Path| self.folder == env.project || path.parent() == Some(&self.folder);
        chosen.chain(kept.map(|(path, _)| path.as_path()).filter(is_here)).collect()
    }
}

impl MemoryHost {
    fn reads(&self, file: &Path) -> bool {
        self.files.iter().chain(&self.also).any(|read| read == file)
    }

    /// It gets the blocks, and the author has not said where.
    fn is_movable(&self) -> bool {
        self.choice.is_some() && self.overrides.path.is_none() && (self.overrides.mode.is_none() || !self.row.imports)
    }
}
