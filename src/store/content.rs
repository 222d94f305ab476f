//! Skills and agents as the store keeps them: a `SKILL.md` folder, and a Markdown file in Claude Code's tool names.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value, json};

use super::resource::ResourceKind;
use super::{Store, files};
use crate::connector::{Resource as File, Skill, Subagent, ToolPolicy};
use crate::destination::Scope;
use crate::edit::{frontmatter, meaning};
use crate::error::Diagnostic;
use crate::host::{Host, ToolStyle};
use crate::read;
use crate::read::fields::{take_flag, take_text, tool_list};

/// What adopting one thing would put in the store.
pub struct StoredContent {
    /// By path inside a skill's folder. An agent is one file, with an empty path.
    pub files: BTreeMap<String, File>,
    /// What did not survive a change of dialect.
    pub losses: Vec<String>,
}

pub struct Agent {
    pub subagent: Subagent,
    /// Frontmatter that only the store's own dialect has a place for.
    pub other_keys: Vec<String>,
}

/// Errors are sentences that name the file.
impl StoredContent {
    pub fn read(
        store: &Store,
        kind: ResourceKind,
        path: &Path,
        host: Option<&'static Host>,
    ) -> Result<StoredContent, String> {
        if kind == ResourceKind::Skill {
            let mut files = read::skill::load(path)?.resources;
            files.insert("SKILL.md".into(), read(&kind.main_file(path))?);
            return Ok(StoredContent { files, losses: Vec::new() });
        }
        let (file, losses) = match host.filter(|host| !takes_agents_as_stored(host)) {
            Some(host) => {
                // At project scope, a reader refuses every file outside the project.
                let env = store.env.at(Scope::User);
                let mut reader = read::HostReader::new(host, &env, store.view, &store.snapshot.ledger);
                let file_name = path.file_name().unwrap_or_default().to_string_lossy();
                let subagent = reader.subagent_file(path, file_name.split('.').next().unwrap_or_default());
                (files::plain(agent_text(&subagent.ok_or_else(|| reader.warnings.join(" "))?)), reader.warnings)
            }
            None => (read(path)?, Vec::new()),
        };
        Ok(StoredContent { files: [(String::new(), file)].into(), losses })
    }

    /// Equal for two contents that differ only in line ends and formatting.
    pub fn meaning(&self) -> String {
        let of_file = |(name, file): (&String, &File)| {
            let main = matches!(name.as_str(), "" | "SKILL.md")
                .then(|| frontmatter::read(files::decode(&file.bytes).ok()?).ok());
            let meaning = match main.flatten() {
                Some((fields, body)) => json!([fields, meaning::of_markdown(&body)]),
                None => json!(meaning::of_file(Path::new(name), &file.bytes)),
            };
            (name.clone(), meaning)
        };
        meaning::of_value(&self.files.iter().map(of_file).collect())
    }
}

pub fn read(path: &Path) -> Result<File, String> {
    files::read(path).map_err(|error| Diagnostic::unreadable(path, &error).detail)
}

pub fn takes_agents_as_stored(host: &Host) -> bool {
    host.subagents.as_ref().is_some_and(|row| {
        row.tools.as_ref().unwrap_or(&host.tools).same_names
            && (row.format.is_none() && row.extra.is_empty() && row.tool_style == ToolStyle::Commas)
            && (row.keys.allow.as_deref(), row.keys.deny.as_deref()) == (Some("tools"), Some("disallowedTools"))
    })
}

fn agent_text(agent: &Subagent) -> String {
    let tools = |tools: &Vec<String>| if tools.is_empty() { json!([]) } else { json!(tools.join(", ")) };
    let fields = [
        ("name", Some(json!(agent.name))),
        ("description", Some(json!(agent.description))),
        ("tools", agent.tools.allow.as_ref().map(tools)),
        ("disallowedTools", Some(&agent.tools.deny).filter(|deny| !deny.is_empty()).map(tools)),
        ("model", agent.model.as_ref().map(|model| json!(model))),
        ("readonly", agent.readonly.then_some(json!(true))),
    ];
    let fields: Map<String, Value> = fields.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect();
    frontmatter::write(&fields, &agent.prompt)
}

/// The name in the store counts, whatever the frontmatter says.
pub fn skill(path: &Path, name: &str) -> Result<Skill, String> {
    let skill = Skill { name: name.to_owned(), ..read::skill::load(path)? };
    described(&skill.description, &ResourceKind::Skill.main_file(path))?;
    Ok(skill)
}

pub fn agent(path: &Path, name: &str) -> Result<Agent, String> {
    let (mut fields, body) =
        super::resource::document(path).map_err(|problem| format!("{}: {problem}", path.display()))?;
    let mut tools = |key| match fields.shift_remove(key).filter(|value| !value.is_null()) {
        Some(value) => {
            tool_list(&value).map(Some).ok_or_else(|| format!("{}: `{key}` must be a list of tools.", path.display()))
        }
        None => Ok(None),
    };
    let tools = ToolPolicy { allow: tools("tools")?, deny: tools("disallowedTools")?.unwrap_or_default() };
    fields.shift_remove("name");
    let subagent = Subagent {
        name: name.to_owned(),
        description: take_text(&mut fields, "description").unwrap_or_default(),
        model: take_text(&mut fields, "model"),
        readonly: take_flag(&mut fields, "readonly") || fields.get("permissionMode").is_some_and(|mode| mode == "plan"),
        prompt: body.trim_end().to_owned(),
        tools,
    };
    described(&subagent.description, path)?;
    Ok(Agent { subagent, other_keys: fields.into_iter().map(|(key, _)| key).collect() })
}

fn described(description: &str, path: &Path) -> Result<(), String> {
    match description.trim() {
        "" => Err(format!("{} has no `description` in its frontmatter, and hosts need one; add it.", path.display())),
        _ => Ok(()),
    }
}

/// The same fields and body written out anew, if a strict host would not load them as they are.
pub fn mended(original: &[u8], name: &str) -> Option<String> {
    let text = str::from_utf8(original).ok()?;
    let strict = frontmatter::split(text).and_then(|(yaml, _)| frontmatter::parse(yaml).ok());
    if text.starts_with("---") && strict.is_some_and(|fields| fields.contains_key("name")) {
        return None;
    }
    let (fields, body) = frontmatter::read(text).ok()?;
    let named = [("name".to_owned(), json!(name))].into_iter().chain(fields).collect();
    Some(frontmatter::write(&named, &body))
}
