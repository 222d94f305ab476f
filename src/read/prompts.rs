//! Reads a host's commands and subagents.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::fields::{self, Fields, take_text};
use super::{FoundItem, HostReader};
use crate::connector::{Command, Subagent};
use crate::edit::{self, frontmatter};
use crate::fs::paths::join;
use crate::host::{Prompts, SurfaceRow};
use crate::surface::Surface;

/// This is a file, or one element of a file's list, split into its prompt and the fields that are still to be
/// understood.
pub(super) struct Prompt {
    pub name: String,
    pub path: PathBuf,
    pub fields: Fields,
    pub body: String,
}

impl Prompt {
    fn take(&mut self, key: &Option<String>) -> Option<String> {
        take_text(&mut self.fields, key.as_deref()?)
    }
}

impl HostReader<'_> {
    pub(super) fn commands(&mut self) -> Vec<FoundItem<Command>> {
        let Some(row) = &self.host.commands else { return Vec::new() };
        self.prompts(row).into_iter().map(|prompt| self.command(row, prompt)).collect()
    }

    pub(super) fn command(&mut self, row: &Prompts, mut prompt: Prompt) -> FoundItem<Command> {
        let (text, syntax) = self.untranslate(&prompt.path, &prompt.body, &row.syntax);
        let manual = row.keys.manual.as_deref().unwrap_or("disable-model-invocation");
        let item = Command {
            name: prompt.name.clone(),
            description: prompt.take(&row.keys.description),
            argument_hint: prompt.take(&row.keys.argument_hint),
            model: prompt.take(&row.keys.model),
            tools: self.tool_policy(row, &mut prompt),
            disable_model_invocation: fields::take_flag(&mut prompt.fields, manual),
            extra: self.keep_rest(&prompt.path, &prompt.name, prompt.fields),
            prompt: text,
            syntax,
            ..Command::default()
        };
        FoundItem { name: prompt.name, path: prompt.path, item }
    }

    pub(super) fn subagents(&mut self) -> Vec<FoundItem<Subagent>> {
        let Some(row) = &self.host.subagents else { return Vec::new() };
        self.prompts(row).into_iter().map(|prompt| self.subagent(row, prompt)).collect()
    }

    /// Reads one file in the host's dialect, wherever it lies. `name` serves if the file states none.
    pub fn subagent_file(&mut self, path: &Path, name: &str) -> Option<Subagent> {
        let row = self.host.subagents.as_ref()?;
        let prompt = self.prompt_file(row, path.parent()?, name, path)?;
        Some(self.subagent(row, prompt).item)
    }

    pub(super) fn subagent(&mut self, row: &Prompts, mut prompt: Prompt) -> FoundItem<Subagent> {
        let is_same =
            |found: &Value, value: &Value| found == value || value == true && fields::flag(found) == Some(true);
        let has = |(key, value): (&String, &Value)| prompt.fields.get(key).is_some_and(|found| is_same(found, value));
        let mode = row.readonly.iter().chain(&row.also_readonly).find(|mode| mode.iter().all(has));
        prompt.fields.retain(|key, _| mode.is_none_or(|mode| !mode.contains_key(key)));
        let description = prompt.take(&row.keys.description);
        let item = Subagent {
            name: prompt.name.clone(),
            description: description.unwrap_or_else(|| self.stand_in_description(&prompt.path, &prompt.body)),
            model: prompt.take(&row.keys.model),
            tools: self.tool_policy(row, &mut prompt),
            readonly: fields::take_flag(&mut prompt.fields, "readonly") || mode.is_some(),
            extra: self.keep_rest(&prompt.path, &prompt.name, prompt.fields),
            prompt: prompt.body,
            ..Subagent::default()
        };
        FoundItem { name: prompt.name, path: prompt.path, item }
    }

    pub(super) fn stand_in_description(&mut self, path: &Path, body: &str) -> String {
        self.warn(path, "it has no description, so its first line stands in; write one");
        let mut lines = body.lines().map(|line| line.trim_start_matches('#').trim());
        lines.find(|line| !line.is_empty()).unwrap_or_default().chars().take(200).collect()
    }

    fn prompts(&mut self, row: &SurfaceRow<Prompts>) -> Vec<Prompt> {
        let mut prompts = Vec::new();
        for place in self.places(&row.places) {
            if row.root.is_some() {
                prompts.extend(self.listed_prompts(row, &place).unwrap_or_default());
                continue;
            }
            for (name, path) in self.files_under(&place, row.ext()) {
                if self.written_for(&path) == Some(Surface::Actions) {
                    self.leave_action_out(&path);
                } else {
                    prompts.extend(self.prompt_file(row, &place, &name, &path));
                }
            }
        }
        prompts.extend(self.inline_prompts(row));
        prompts
    }

    /// Reads the prompts that the host keeps in the file of its servers.
    fn inline_prompts(&mut self, row: &Prompts) -> Vec<Prompt> {
        let (Some(inline), Some(mcp)) = (&row.inline, &self.host.mcp) else { return Vec::new() };
        let mut prompts = Vec::new();
        for path in self.server_files() {
            let document = self.document(&path, mcp.format).unwrap_or_default();
            for (name, item) in document[&inline.key].as_object().into_iter().flatten() {
                let mut fields = item.as_object().cloned().unwrap_or_default();
                let body = take_text(&mut fields, &inline.body_key);
                prompts.push(prompt(row, name, &path, fields, body));
            }
        }
        prompts
    }

    /// Reads a file that holds a list of prompts.
    fn listed_prompts(&mut self, row: &Prompts, path: &Path) -> Option<Vec<Prompt>> {
        let document = self.document(path, row.format?)?;
        let items = edit::value_at(&document, row.root.as_ref()?)?.as_array()?.iter().filter_map(Value::as_object);
        Some(items.map(|fields| prompt(row, "", path, fields.clone(), None)).collect())
    }

    pub(super) fn prompt_file(&mut self, row: &Prompts, folder: &Path, name: &str, path: &Path) -> Option<Prompt> {
        let Some(format) = row.format else {
            let read = frontmatter::read(&self.text(path)?);
            let (fields, body) = read.map_err(|error| self.leave_file_out(path, error)).ok()?;
            return Some(prompt(row, name, path, fields, Some(body)));
        };
        let fields = self.document(path, format)?.as_object().cloned().unwrap_or_default();
        let body = row.body_file.as_ref().and_then(|file| self.text(&join(folder, &file.replace("<name>", name))));
        Some(prompt(row, name, path, fields, body))
    }
}

fn prompt(row: &Prompts, name: &str, path: &Path, mut fields: Fields, body: Option<String>) -> Prompt {
    let mut take = |key: &Option<String>| take_text(&mut fields, key.as_deref()?);
    let name = take(&row.keys.name).unwrap_or_else(|| name.to_owned());
    let body = take(&row.body_key).or(body).unwrap_or_default().trim_end().to_owned();
    fields::take_extra(&mut fields, &row.extra, &name);
    // People often state the name where the host takes it from the file.
    fields.retain(|key, value| key != "name" || *value != name);
    Prompt { name, path: path.to_owned(), fields, body }
}
