//! Reads what one host has in a project, so that a team's definition can take it over.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::admit::{Admission, Item};
use super::{FoundItem, HostReader, plain, source};
use crate::claim::{Desired, Ownership};
use crate::connector::{Permissions, ResourceFile, SKILL_FILE};
use crate::edit::{self, frontmatter};
use crate::error::Diagnostic;
use crate::fs::{files, paths};
use crate::host::{PermissionDialect, fill};
use crate::plan::entries::occurrences;
use crate::render::server_slot;
use crate::surface::Surface;

/// A definition has a place for these keys of a hook's entry.
const HOOK_KEYS: [&str; 4] = ["type", "command", "timeout", "async"];

/// This is one item that the team wrote by hand.
#[derive(Clone)]
pub struct ProjectItem {
    pub surface: Surface,
    pub name: String,
    pub path: PathBuf,
    /// These are its fields in a definition.
    pub fields: Value,
    /// Only the host whose file it is knows these further fields.
    pub extra: Map<String, Value>,
    /// It becomes these plain files, each under its path in the definition's folder. The first is the main one.
    pub plain_files: Vec<(String, ResourceFile)>,
    /// These are the files, keys or elements that hold it now.
    pub originals: Vec<(PathBuf, Desired)>,
    /// This says why it cannot be taken over as it is.
    pub loss: Option<String>,
}

#[derive(Default)]
pub struct ProjectSetUp {
    pub items: Vec<ProjectItem>,
    pub permissions: Permissions,
    /// The host has hooks that have to stay its own.
    pub keeps_hooks: bool,
    /// These are the instruction files that it loads.
    pub instructions: Vec<PathBuf>,
    /// These say what else was found, and cannot be taken over.
    pub warnings: Vec<Diagnostic>,
}

impl HostReader<'_> {
    pub fn project_set_up(mut self) -> ProjectSetUp {
        self.keeps_rest = true;
        let mut found = ProjectSetUp { instructions: self.loaded_files(), ..ProjectSetUp::default() };
        found.instructions.retain(|file| self.view.exists(file));
        found.items = [self.own_servers(), self.own_prompts(), self.own_skills(), self.own_rules()].concat();
        found.items.retain(|item| !self.is_installed(item));

        let before = self.warnings.len();
        let hooks = self.own_hooks();
        found.keeps_hooks = self.warnings.len() > before;
        found.items.extend(hooks.filter(|_| !found.keeps_hooks));
        found.permissions = self.own_permissions();
        self.warn_of_other_settings();
        self.warn_of_statusline();
        self.warn_of_hook_modules();

        for item in found.items.iter_mut().filter(|item| item.surface != Surface::Hooks) {
            let cause = self.take_warnings_of(item);
            item.loss = item.loss.take().or(cause);
        }
        ProjectSetUp { warnings: self.warnings, ..found }
    }

    /// Tells whether a connector wrote the item. Only servers share a file with a connector's.
    fn is_installed(&self, item: &ProjectItem) -> bool {
        self.slots(&item.path).iter().any(|it| item.surface != Surface::Mcp || it.name.as_ref() == Some(&item.name))
    }

    /// Takes out all warnings about an item, and returns the cause that the first one gives.
    fn take_warnings_of(&mut self, item: &ProjectItem) -> Option<String> {
        let is_about = |warning: &mut Diagnostic| {
            warning.path.as_ref() == Some(&item.path)
                && (item.surface != Surface::Mcp || warning.name.as_ref() == Some(&item.name))
        };
        let warnings = Vec::from_iter(self.warnings.extract_if(.., is_about));
        let cause = warnings.first()?.detail.replace(&format!("{}: ", item.path.display()), "");
        Some(cause.trim_end_matches('.').to_owned())
    }

    /// `describe` gives an item's plain files, and its further fields.
    fn admitted<T: Item>(
        &mut self,
        found: Vec<FoundItem<T>>,
        describe: impl Fn(&T) -> (Vec<(String, ResourceFile)>, Map<String, Value>),
    ) -> Vec<ProjectItem> {
        let mut items = Vec::new();
        for found in found {
            let Some((name, FoundItem { name: own, path, item })) = Admission::new(self).admit(vec![found]).pop()
            else {
                continue;
            };
            let (plain_files, extra) = describe(&item);
            let originals = Vec::from_iter(self.whole_file(&path).filter(|_| T::SURFACE != Surface::Mcp));
            let is_renamed = name != own && T::SURFACE != Surface::Memory;
            let loss = is_renamed.then(|| format!("its name would have to become \"{name}\""));
            let name = if is_renamed { own } else { name };
            items.push(ProjectItem {
                surface: T::SURFACE,
                name,
                path,
                fields: json!(item),
                extra,
                plain_files,
                originals,
                loss,
            });
        }
        items
    }

    fn whole_file(&self, path: &Path) -> Option<(PathBuf, Desired)> {
        let file = files::read(self.view, path).ok()?;
        Some((path.to_owned(), Desired::File { executable: file.is_executable(), private: false, bytes: file.bytes }))
    }

    fn own_servers(&mut self) -> Vec<ProjectItem> {
        let (Some(row), found) = (&self.host.mcp, self.servers()) else { return Vec::new() };
        let mut items = self.admitted(found, |server| (Vec::new(), server.extra.clone()));
        for ProjectItem { name, path, originals, .. } in &mut items {
            let document = self.document(path, row.format).unwrap_or_default();
            let entries = self.server_entries(path, row, &document);
            let Some((_, value)) = entries.into_iter().find(|(own, _)| own == name) else { continue };
            originals.push((path.clone(), server_slot(row, row.root.clone(), name, value)));
        }
        items
    }

    fn own_prompts(&mut self) -> Vec<ProjectItem> {
        let (commands, subagents) = (self.commands(), self.subagents());
        let mut items =
            self.admitted(commands, |it| (text_file("commands", &it.name, plain::command::text(it)), it.extra.clone()));
        items.extend(
            self.admitted(subagents, |it| (text_file("agents", &it.name, plain::subagent::text(it)), it.extra.clone())),
        );
        for item in &mut items {
            let row = if item.surface == Surface::Commands { &self.host.commands } else { &self.host.subagents };
            let is_own_file = row.as_ref().is_some_and(|row| {
                row.root.is_none() && row.body_file.is_none() && item.path.to_string_lossy().ends_with(row.ext())
            });
            if !is_own_file {
                item.loss = Some("it is not one file of its own".to_owned());
            } else if self.host.id == source::usual_format().0.id
                && let Ok(file) = files::read(self.view, &item.path)
            {
                // The definition's folder is read in this host's dialect, so the team's own spelling can stay.
                item.plain_files[0].1.bytes = file.bytes;
            }
        }
        items
    }

    fn own_skills(&mut self) -> Vec<ProjectItem> {
        let (found, _) = self.skills();
        let mut items = self.admitted(found, |_| Default::default());
        for item in &mut items {
            let folder = paths::join(&item.path, "..");
            for path in [item.path.clone()].into_iter().chain(self.resource_files(&folder).unwrap_or_default()) {
                let Ok(file) = files::read(self.view, &path) else { continue };
                item.plain_files.push((format!("skills/{}/{}", item.name, paths::from(&folder, &path)), file.into()));
                item.originals.extend(self.whole_file(&path).filter(|_| path != folder.join(SKILL_FILE)));
            }
        }
        items
    }

    fn own_rules(&mut self) -> Vec<ProjectItem> {
        let mut items = Vec::new();
        for (path, rules) in self.rule_files() {
            if !self.slots(&path).is_empty() {
                continue;
            }
            let files = self.instructions_in([(path.clone(), rules)].into());
            if files.len() > 1 {
                self.warn(&path, "it imports another file");
            }
            let mut found = self.memory_of(&files, false);
            found.truncate(1);
            items.extend(self.admitted(found, |entry| {
                let paths = (!entry.paths.is_empty()).then(|| json!(entry.paths));
                let fields =
                    plain::present([("description", entry.description.as_ref().map(|it| json!(it))), ("paths", paths)]);
                (text_file("rules", &entry.name, frontmatter::write(&fields, &entry.content)), Map::new())
            }));
        }
        items
    }

    /// The hooks of a file are taken over together, or not at all.
    fn own_hooks(&mut self) -> Option<ProjectItem> {
        let (hooks, row) = (self.hooks(), self.host.hooks.as_ref()?);
        let config = row.config.as_ref().filter(|_| !hooks.is_empty() && row.native)?;
        let path = self.places(&row.places).into_iter().next()?;
        let (identity, root) = (fill::pointer_to(&config.entry, "<command>")?, config.at.split_last()?.1);
        let document = self.document(&path, config.format)?;
        let mut originals = Vec::new();
        for (event, groups) in edit::value_at(&document, root)?.as_object()? {
            for found in occurrences(groups.as_array()?, &identity) {
                let fields = found.value.pointer(identity.rsplit_once('/')?.0)?.as_object()?;
                if let Some(key) = fields.keys().find(|key| !HOOK_KEYS.contains(&key.as_str())) {
                    self.warn(
                        &path,
                        format!("its hooks stay as they are, since a definition has no place for `{key}`"),
                    );
                }
                let at = [root, std::slice::from_ref(event)].concat();
                let (format, identity) = (config.format, identity.clone());
                originals.push((
                    path.clone(),
                    Desired::Item { format, at, identity, value: found.value, ownership: Ownership::Whole },
                ));
            }
        }
        Some(ProjectItem {
            surface: Surface::Hooks,
            name: "hooks".to_owned(),
            path,
            fields: json!(hooks),
            extra: Map::new(),
            plain_files: Vec::new(),
            originals,
            loss: None,
        })
    }

    /// Rules in a file of their own would be written a second time, so they stay where they are.
    fn own_permissions(&mut self) -> Permissions {
        let Some(row) = &self.host.permissions else { return Permissions::default() };
        let files = self.files_in(&row.places);
        if matches!(row.dialect.dialect, PermissionDialect::PolicyFile | PermissionDialect::PrefixRules) {
            for file in files.iter().filter(|file| self.ledger.files.get(file).is_none()) {
                self.warn(file, "its rules stay this host's own; to share them, write them under `permissions`");
            }
            return Permissions::default();
        }
        let has_connectors =
            files.iter().flat_map(|file| self.slots(file)).any(|it| it.surface() == Some(Surface::Permissions));
        if has_connectors { Permissions::default() } else { self.permissions() }
    }
}

fn text_file(folder: &str, name: &str, text: String) -> Vec<(String, ResourceFile)> {
    vec![(
        format!("{folder}/{name}.md"),
        ResourceFile { bytes: text.into_bytes().into(), executable: false, private: false },
    )]
}
