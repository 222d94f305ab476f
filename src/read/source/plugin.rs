//! Reads a plugin of any host as that host would, or else whatever items a folder has.

use std::cell::Cell;

use serde_json::{Value, json};

use super::items::ItemReader;
use super::layout::Layout;
use super::metadata::{self, valid_id};
use super::{Loaded, Source, Wanted, own_files, settings, variables};
use crate::code::Code;
use crate::connector::SKILL_FILE;
use crate::connector::choices::{DATA, ROOT};
use crate::edit::change_strings;
use crate::error::{Diagnostic, Error, Result};
use crate::fs::package;
use crate::fs::paths::join;
use crate::handlers::plugin::FILES;
use crate::host::PluginPart;
use crate::read::fields;

impl Source<'_> {
    pub(super) fn plugin(&self, wanted: &Wanted) -> Result<Loaded> {
        let layout = &self.layout(wanted.folder, wanted.entry)?;
        let items = self.plugin_items(layout)?;
        let own_name = wanted.entry.map(|entry| &*entry.name).or(layout.field("name").as_str());
        let id = valid_id(own_name.unwrap_or(wanted.name));
        let nested: Vec<String> =
            items.commands.iter().map(|it| it.name.clone()).filter(|it| it.contains(':')).collect();
        let namespace = own_name.is_none().then(|| common_folder(&nested, items.commands.len())).flatten();
        let namespace = namespace.unwrap_or_else(|| id.clone());
        let found = items.finish(wanted.needs_files)?;
        let (mut items, mut warnings) = (found.fields, found.warnings);

        let prose = ["commands", "skills", "subagents", "memory"].map(|field| &items[field]);
        let literal = [ROOT, DATA].into_iter().find(|text| prose.iter().any(|it| own_files::mentions(it, text)));
        let names_folders = translate(&mut items, own_name.unwrap_or(&id), &namespace, &nested);
        let tokens = self.tokens_of(wanted.folder);
        if let Some(tokens) = &tokens {
            self.unbundle(layout, tokens, &mut items);
        }
        let root = Some(join(wanted.folder, FILES)).filter(|files| tokens.is_some() && self.view.is_folder(files));
        let root = root.as_deref().unwrap_or(wanted.folder);
        let mut definition = metadata::read(layout, &id);
        definition["namespace"] = namespace.into();
        items.as_object().into_iter().flatten().for_each(|(field, items)| definition[field] = items.clone());
        for key in settings::add(&mut definition, &settings::read(layout, &id), layout.format.settings) {
            let problem = format!("its hooks do not get the secret setting `{key}`, which only a server can");
            warnings.push(Diagnostic::in_file(Code::Lossy, &layout.manifest_path, problem));
        }

        // With a root, a `{{root}}` that a prompt means as text would be filled in too, so it gets one only if it must.
        let needs_root = tokens.is_some() || names_folders || !definition["hooks"].is_null();
        if needs_root || literal.is_none() {
            definition["root"] = json!(root);
        }
        if needs_root {
            self.leave_out_links(root, &mut definition, &mut warnings);
            warnings.extend(self.missing_packages(layout));
            let problem = |text| format!("its prompts have the text `{text}`, which becomes a path");
            warnings.extend(literal.map(|text| Diagnostic::in_file(Code::Lossy, wanted.folder, problem(text))));
        }
        Ok(Loaded { definition, skill_files: found.skill_files, warnings })
    }

    fn plugin_items<'a>(&'a self, layout: &'a Layout) -> Result<ItemReader<'a>> {
        let mut items = ItemReader::new(self, layout);
        let is_bare = layout.manifest.is_null() && layout.entry.is_none();
        let is_one_skill = self.view.exists(&layout.folder.join(SKILL_FILE));
        if !(is_bare && is_one_skill) {
            items.add_parts();
            if !is_bare {
                items.add_named_skills();
                self.warn_of_unread(layout, &mut items);
            }
        }
        if is_bare || items.skills.is_empty() && (is_one_skill || items.is_empty()) {
            items.add_skills(if is_one_skill {
                vec![layout.folder.to_owned()]
            } else {
                self.search_skills(layout.folder)
            });
        }
        if is_bare && items.is_empty() {
            items.add_host_folders();
            // The folder may itself be the one that a plugin keeps its prompts in.
            let Layout { host, format, .. } = *layout;
            let is_place = |part: &PluginPart| part.paths.iter().any(|name| layout.folder.ends_with(name));
            if is_place(&format.commands) {
                items.add_commands(host, layout.folder);
            }
            if is_place(&format.subagents) {
                items.add_subagents(host, layout.folder);
            }
        }
        if items.is_empty() {
            let reasons: String =
                items.reader.warnings.iter().map(|warning| format!("\n  {}", warning.detail)).collect();
            let message = format!(
                "{} has no skill, command, subagent, server or hook that can be installed; name the folder that has them with `path` (--path).{reasons}",
                layout.folder.display()
            );
            return Err(Error::call(Code::NothingFound, message));
        }
        Ok(items)
    }

    fn warn_of_unread(&self, layout: &Layout, items: &mut ItemReader) {
        for name in &layout.format.unread {
            let path = join(layout.folder, name);
            if !fields::is_empty(layout.field(name)) {
                items.reader.warn(
                    &layout.manifest_path,
                    format!("`{name}` is left out, since a definition has no place for it"),
                );
            } else if self.view.exists(&path) {
                items
                    .reader
                    .warn(&path, "its host does more with this than a definition can, so it is only a file now");
            }
        }
    }

    fn missing_packages(&self, layout: &Layout) -> Option<Diagnostic> {
        let needs_some = !fields::is_empty(&package::manifest(layout.folder, self.view)["dependencies"]);
        let problem = "the plugin may expect these dependencies to be installed, and nothing here installs them";
        needs_some.then(|| Diagnostic::in_file(Code::Lossy, &layout.folder.join("package.json"), problem))
    }
}

/// Puts a definition's names for folders, servers and `nested` commands in place of the host's. Tells whether an item
/// names one of the plugin's folders.
fn translate(items: &mut Value, plugin_name: &str, namespace: &str, nested: &[String]) -> bool {
    let names_folders = Cell::new([ROOT, DATA].iter().any(|text| own_files::mentions(&items["servers"], text)));
    change_strings(items, &|text| {
        let translated = variables::with_placeholders(text);
        names_folders.set(names_folders.get() || translated != text);
        let text = variables::without_server_prefix(&translated, plugin_name);
        // A command in a subfolder is `<plugin>:<folder>:<name>` to its host.
        let rename = |text: String, name: &String| {
            text.replace(&format!("{namespace}:{name}"), &format!("{namespace}:{}", name.replace(':', "-")))
        };
        nested.iter().filter(|name| text.contains(*name)).fold(text.clone(), rename)
    });
    names_folders.get()
}

/// Commands that all lie in one subfolder have that for their namespace, as in `/kit:plan`.
fn common_folder(nested: &[String], total: usize) -> Option<String> {
    let (folder, _) = nested.first()?.split_once(':')?;
    let is_common = nested.len() == total && nested.iter().all(|name| name.split(':').next() == Some(folder));
    is_common.then(|| valid_id(folder))
}
