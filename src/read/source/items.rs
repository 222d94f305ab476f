//! Reads the items at a plugin's places, with the readers of its host.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::layout::{Holder, Layout};
use super::{Source, skill_files, variables};
use crate::connector::{Command, Memory, SKILL_FILE, Server, Skill, SkillFiles, Subagent};
use crate::edit;
use crate::env::Env;
use crate::error::{Diagnostic, Result};
use crate::host::{self, Host, PluginPart, Prompts, WorkingFolder};
use crate::ids::HostId;
use crate::read::admit::Admission;
use crate::read::fields::push;
use crate::read::hooks::CommandHooks;
use crate::read::prompts::Prompt;
use crate::read::skills::SKILL_DEPTH;
use crate::read::{Config, FoundItem, HostReader};
use crate::state::slot::Slot;

/// A folder of prompts often has these beside them.
const NOT_PROMPTS: [&str; 4] = ["readme", "license", "changelog", "contributing"];

/// This collects the items of one plugin.
pub struct ItemReader<'a> {
    source: &'a Source<'a>,
    layout: &'a Layout<'a>,
    pub reader: HostReader<'a>,
    servers: Vec<FoundItem<Server>>,
    pub commands: Vec<FoundItem<Command>>,
    pub skills: Vec<FoundItem<Skill>>,
    subagents: Vec<FoundItem<Subagent>>,
    memory: Vec<FoundItem<Memory>>,
    hooks: CommandHooks,
    /// This maps each file that was read to the host whose dialect it is in.
    dialects: BTreeMap<PathBuf, HostId>,
}

/// These are the fields of a definition that hold items, and the files of its skills.
pub struct FoundItems {
    pub fields: Value,
    pub skill_files: BTreeMap<String, SkillFiles>,
    pub warnings: Vec<Diagnostic>,
}

impl<'a> ItemReader<'a> {
    pub fn new(source: &'a Source<'a>, layout: &'a Layout<'a>) -> ItemReader<'a> {
        ItemReader {
            source,
            layout,
            reader: source.reader(layout.host),
            servers: Vec::new(),
            commands: Vec::new(),
            skills: Vec::new(),
            subagents: Vec::new(),
            memory: Vec::new(),
            hooks: CommandHooks::new(),
            dialects: BTreeMap::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        let lists =
            [self.servers.len(), self.commands.len(), self.skills.len(), self.subagents.len(), self.memory.len()];
        lists == [0; 5] && self.hooks.is_empty()
    }

    /// Reads every surface but skills.
    pub fn add_parts(&mut self) {
        let Layout { host, format, .. } = *self.layout;
        self.add_servers(&format.mcp);
        for place in self.paths(&format.commands) {
            self.add_commands(format.commands.dialect(host), &place);
        }
        for place in self.paths(&format.subagents) {
            self.add_subagents(format.subagents.dialect(host), &place);
        }
        for (path, document) in self.documents(&format.hooks) {
            self.add_hooks(&path, document.get("hooks").unwrap_or(&document), format.hooks.working_folder);
        }
        for place in self.paths(&format.memory) {
            self.add_memory(&place);
        }
    }

    /// Returns the places of a part, and turns the reader to its dialect.
    fn holders(&mut self, part: &PluginPart) -> Vec<Holder> {
        self.reader.host = part.dialect(self.layout.host);
        let mut holders = self.layout.holders(part);
        holders.retain(|holder| match holder {
            Holder::Path { path, is_named } if self.source.holds(path) && !self.source.view.exists(path) => {
                if *is_named {
                    self.reader.warn(path, "the plugin names it, but it does not exist");
                }
                false
            }
            Holder::Path { path, .. } => self.reader.real(path).is_some(),
            Holder::Inline(_) => true,
        });
        holders
    }

    fn paths(&mut self, part: &PluginPart) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        for holder in self.holders(part) {
            match holder {
                Holder::Path { path, .. } => paths.push(path),
                Holder::Inline(_) => {
                    let key = part.key.as_deref().unwrap_or_default();
                    self.reader
                        .warn(&self.layout.manifest_path, format!("`{key}` holds more than paths, which is left out"));
                }
            }
        }
        paths
    }

    fn documents(&mut self, part: &PluginPart) -> Vec<(PathBuf, Value)> {
        let mut seen = BTreeSet::new();
        let holders = self.holders(part);
        let document = |holder| match holder {
            Holder::Inline(value) => Some((self.layout.manifest_path.clone(), value)),
            Holder::Path { path, .. } => {
                let document =
                    seen.insert(path.clone()).then(|| self.reader.document(&path, edit::Format::Jsonc))??;
                Some((path, document))
            }
        };
        holders.into_iter().filter_map(document).collect()
    }

    fn is_installed(&self, path: &Path) -> bool {
        self.reader.slots(path).iter().any(|record| record.slot == Slot::File)
    }

    fn add_servers(&mut self, part: &PluginPart) {
        for (path, mut document) in self.documents(part) {
            let Some(row) = &self.reader.host.mcp else { continue };
            self.dialects.insert(path.clone(), self.reader.host.id.clone());
            variables::prepare_servers(&mut document);
            let entries = document.get("mcpServers").unwrap_or(&document).as_object().cloned().unwrap_or_default();
            for (name, mut entry) in entries.into_iter().filter(|(name, _)| name != "$schema") {
                if self.reader.slots(&path).iter().any(|record| record.name.as_ref() == Some(&name)) {
                    continue;
                }
                let cwd = entry.as_object_mut().and_then(|fields| fields.shift_remove("cwd"));
                if let Some(mut item) = self.reader.server(row, &path, &name, entry) {
                    variables::set_working_folder(&mut item, cwd.as_ref().and_then(Value::as_str), part.working_folder);
                    self.servers.push(FoundItem { name, path: path.clone(), item });
                }
            }
        }
    }

    fn add_hooks(&mut self, path: &Path, events: &Value, working_folder: WorkingFolder) {
        let mut hooks = CommandHooks::new();
        self.reader.add_hooks(path, events, &mut hooks);
        for (event, mut list) in hooks {
            for hook in list.iter_mut().filter(|_| working_folder == WorkingFolder::Plugin) {
                hook.command.insert_str(0, "cd {{root}} && ");
            }
            self.hooks.entry(event).or_default().extend(list);
        }
    }

    pub fn add_commands(&mut self, host: &'static Host, place: &Path) {
        for (row, prompt) in self.prompts(host, place, |host| host.commands.as_deref().filter(|row| !row.as_skills)) {
            let mut found = self.reader.command(row, prompt);
            // Hosts name a command by its file, whatever it says itself.
            found.item.extra.shift_remove("name");
            self.commands.push(found);
        }
    }

    pub fn add_subagents(&mut self, host: &'static Host, place: &Path) {
        for (row, prompt) in self.prompts(host, place, |host| host.subagents.as_deref()) {
            if prompt.fields.is_empty() {
                self.reader.warn(&prompt.path, "it has no frontmatter, so it is taken for no subagent");
            } else {
                self.subagents.push(self.reader.subagent(row, prompt));
            }
        }
    }

    /// Reads one file, or all in a folder. An ending such as `.agent.md` shows that a file is another host's.
    fn prompts(
        &mut self,
        own: &'static Host,
        place: &Path,
        row_of: fn(&'static Host) -> Option<&'static Prompts>,
    ) -> Vec<(&'static Prompts, Prompt)> {
        let hosts = [own].into_iter().chain(host::plugin_formats().into_iter().map(|(host, _)| host));
        let dialects = Vec::from_iter(hosts.filter_map(|host| Some((host, row_of(host)?))));
        let own_ext = row_of(own).map_or(".md", |row| row.ext().rfind('.').map_or(".md", |at| &row.ext()[at..]));
        let files = if self.source.view.is_folder(place) {
            self.reader.files_under(place, own_ext)
        } else {
            vec![(place.file_stem().unwrap_or_default().to_string_lossy().into_owned(), place.to_owned())]
        };
        let mut prompts = Vec::new();
        for (stem, path) in files {
            let file_name = format!("{stem}{own_ext}");
            let is_marked = |(_, row): &&(&Host, &Prompts)| row.ext() != own_ext && file_name.ends_with(row.ext());
            let Some(&(host, row)) = dialects.iter().find(is_marked).or(dialects.first()) else { continue };
            let name = file_name.strip_suffix(row.ext()).unwrap_or(&stem);
            let last_part = name.rsplit('/').next().unwrap_or(name);
            if self.is_installed(&path) || NOT_PROMPTS.iter().any(|other| last_part.eq_ignore_ascii_case(other)) {
                continue;
            }
            self.reader.host = host;
            self.dialects.insert(path.clone(), host.id.clone());
            prompts.extend(self.reader.prompt_file(row, place, &name.replace('/', ":"), &path).map(|it| (row, it)));
        }
        prompts
    }

    /// `place` is an instruction file, or a folder of rules.
    pub fn add_memory(&mut self, place: &Path) {
        let rules = self.reader.host.memory.as_ref().and_then(|row| row.rules.as_ref());
        let is_rule = self.source.view.is_folder(place);
        let files = if is_rule {
            self.reader.files_under(place, rules.map_or(".md", |rules| &rules.ext))
        } else {
            vec![(String::new(), place.to_owned())]
        };
        let files = files.into_iter().filter(|(stem, _)| !NOT_PROMPTS.contains(&&*stem.to_lowercase()));
        let files = self.reader.instructions_in(files.map(|(_, path)| (path, rules.filter(|_| is_rule))).collect());
        self.memory.extend(self.reader.memory_of(&files, !is_rule));
    }

    /// Reads the skills at the places that the plugin's format or manifest gives.
    pub fn add_named_skills(&mut self) {
        for place in self.paths(&self.layout.format.skills) {
            self.add_skills(self.source.skills_at(&place, SKILL_DEPTH));
        }
    }

    /// The first skill of each name counts, since repositories keep a copy for each host.
    pub fn add_skills(&mut self, mut folders: Vec<PathBuf>) {
        let mut names = BTreeSet::from_iter(self.skills.iter().map(|found| found.name.clone()));
        folders.retain(|folder| !self.is_installed(&folder.join(SKILL_FILE)));
        let skills = self.reader.read_each(&folders, || false, |reader, folder| reader.skill_file(folder));
        for (folder, skill) in folders.iter().zip(skills) {
            let Some(skill) = skill else { continue };
            let is_hidden = skill.extra.get("metadata").is_some_and(|metadata| metadata["internal"] == true);
            if !is_hidden && names.insert(skill.name.clone()) {
                let (name, path) = (skill.name.clone(), folder.join(SKILL_FILE));
                self.skills.push(FoundItem { name, item: self.reader.fitted_skill(&path, skill), path });
            }
        }
    }

    /// Reads a repository that is only some host's set-up for a project.
    pub fn add_host_folders(&mut self) {
        let env = Env { project: self.layout.folder.to_owned(), ..self.source.env.clone() };
        // A host may have several formats, and counts once.
        for (host, _) in host::plugin_formats().into_iter().filter(|(host, format)| host.plugins[0].rank == format.rank)
        {
            let own = |row: &Option<host::SurfaceRow<Prompts>>| {
                row.iter().flat_map(|row| host.resolve_all(row.places.own(env.scope), &env, self.source.view)).collect()
            };
            let (commands, subagents): (Vec<PathBuf>, Vec<PathBuf>) = (own(&host.commands), own(&host.subagents));
            commands.iter().filter(|it| self.source.view.exists(it)).for_each(|place| self.add_commands(host, place));
            subagents.iter().filter(|it| self.source.view.exists(it)).for_each(|place| self.add_subagents(host, place));
        }
    }

    /// Gives each item a valid name, and leaves out those that no definition can hold.
    pub fn finish(mut self, needs_files: &dyn Fn(&str) -> bool) -> Result<FoundItems> {
        let flattened = |name: &str| name.replace(':', "-");
        self.commands.iter_mut().for_each(|found| found.name = flattened(&found.name));
        self.subagents.iter_mut().for_each(|found| found.name = flattened(&found.name));
        let mut admission = Admission::new(&mut self.reader);
        let servers = admission.named_servers(self.servers);
        let (commands, subagents) = (admission.admit(self.commands), admission.admit(self.subagents));
        let (mut skills, memory) = (admission.admit(self.skills), admission.items(self.memory));
        let skill_files = skill_files::read(&mut self.reader, &mut skills, needs_files)?;

        let skills = skills.into_iter().map(|(_, found)| found.item).collect();
        let mut fields = json!(Config { skills, memory, hooks: self.hooks, ..Config::default() });
        // What only the file's own host knows stays with that host.
        let host_of = |path: &PathBuf| self.dialects.get(path).map_or("", |id| &**id);
        let mut add = |field: &str, mut item: Value, extra: &serde_json::Map<String, Value>, path: &PathBuf| {
            if !extra.is_empty() {
                item["platforms"][host_of(path)]["extra"] = json!(extra);
            }
            push(&mut fields[field], item);
        };
        commands.iter().for_each(|(_, it)| add("commands", json!(it.item), &it.item.extra, &it.path));
        subagents.iter().for_each(|(_, it)| add("subagents", json!(it.item), &it.item.extra, &it.path));
        for (name, FoundItem { item, path, .. }) in servers {
            if !item.extra.is_empty() {
                fields["platforms"][host_of(&path)]["servers"][&name]["extra"] = json!(item.extra);
            }
            fields["servers"][name] = json!(item);
        }
        Ok(FoundItems { fields, skill_files, warnings: self.reader.warnings })
    }
}
