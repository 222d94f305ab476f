//! Reads skills and agents as the store keeps them: a `SKILL.md` folder, and a Markdown file in Claude Code's tool
//! names.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use super::resource::ResourceKind;
use super::{Store, claims};
use crate::code::Code;
use crate::connector::{ResourceFile, SKILL_FILE, Skill};
use crate::destination::Scope;
use crate::edit::{frontmatter, meaning};
use crate::error::Diagnostic;
use crate::fs::files;
use crate::host::{Host, ToolStyle};
use crate::read::plain::subagent::PlainSubagent;
use crate::read::{self, plain};

/// This is what adopting one thing would put in the store.
pub struct StoredContent {
    /// Each file is under its path inside a skill's folder. An agent is one file, with an empty path.
    pub files: BTreeMap<String, ResourceFile>,
    /// This is what did not survive a change of dialect.
    pub losses: Vec<Diagnostic>,
}

impl StoredContent {
    pub fn read(
        store: &Store,
        kind: ResourceKind,
        path: &Path,
        host: Option<&'static Host>,
    ) -> Result<StoredContent, Diagnostic> {
        if kind == ResourceKind::Skill {
            let files = plain::skill::files(store.view, path)?;
            return plain::skill::from_files(path, &files).map(|_| StoredContent { files, losses: Vec::new() });
        }
        let (file, losses) = match host.filter(|host| !takes_agents_as_stored(host)) {
            Some(host) => {
                // At project scope, a reader refuses every file outside the project.
                let env = store.env.at(Scope::User);
                let mut reader = read::HostReader::new(host, &env, store.view, &store.snapshot.ledger);
                let file_name = path.file_name().unwrap_or_default().to_string_lossy();
                let subagent = reader.subagent_file(path, file_name.split('.').next().unwrap_or_default());
                let unreadable = || Diagnostic::in_file(Code::Unreadable, path, "it cannot be read as an agent");
                let subagent = subagent.ok_or_else(|| reader.warnings.pop().unwrap_or_else(unreadable))?;
                (claims::made_from(store, path, plain::subagent::text(&subagent)), reader.warnings)
            }
            None => (files::read(store.view, path)?.into(), Vec::new()),
        };
        Ok(StoredContent { files: [(String::new(), file)].into(), losses })
    }

    /// Returns a hash that is equal for two contents that differ only in line ends and formatting.
    pub fn meaning(&self) -> String {
        let of_file = |(name, file): (&String, &ResourceFile)| {
            let main = matches!(name.as_str(), "" | SKILL_FILE)
                .then(|| frontmatter::read(str::from_utf8(&file.bytes).ok()?).ok());
            let meaning = match main.flatten() {
                Some((fields, body)) => json!([fields, meaning::of_markdown(&body)]),
                None => json!(meaning::of_file(Path::new(name), &file.bytes)),
            };
            (name.clone(), meaning)
        };
        meaning::of_value(&self.files.iter().map(of_file).collect())
    }
}

pub fn takes_agents_as_stored(host: &Host) -> bool {
    host.subagents.as_ref().is_some_and(|row| {
        row.tools.as_ref().unwrap_or(&host.tools).same_names
            && (row.format.is_none() && row.extra.is_empty() && row.tool_style == ToolStyle::Commas)
            && (row.keys.allow.as_deref(), row.keys.deny.as_deref()) == (Some("tools"), Some("disallowedTools"))
    })
}

/// The name in the store counts, whatever the frontmatter says.
pub fn skill(store: &Store, path: &Path, name: &str) -> Result<Skill, Diagnostic> {
    let skill = Skill { name: name.to_owned(), ..plain::skill::load(store.view, path)? };
    described(&skill.description, &ResourceKind::Skill.main_file(path))?;
    Ok(skill)
}

pub fn agent(store: &Store, path: &Path, name: &str) -> Result<PlainSubagent, Diagnostic> {
    let agent = plain::subagent::load(store.view, path, name)?;
    described(&agent.subagent.description, path).map(|()| agent)
}

fn described(description: &str, path: &Path) -> Result<(), Diagnostic> {
    match description.trim() {
        "" => {
            let detail =
                format!("{} has no `description` in its frontmatter, and hosts need one; add it.", path.display());
            Err(Diagnostic::new(Code::Unparsable, detail).at(path))
        }
        _ => Ok(()),
    }
}

/// Returns the same fields and body written out anew, if a strict host would not load them as they are.
pub fn normalized(original: &[u8], name: &str) -> Option<String> {
    let text = str::from_utf8(original).ok()?;
    let strict = frontmatter::split(text).and_then(|(yaml, _)| frontmatter::parse(yaml).ok());
    if text.starts_with("---") && strict.is_some_and(|fields| fields.contains_key("name")) {
        return None;
    }
    let (fields, body) = frontmatter::read(text).ok()?;
    let named = [("name".to_owned(), json!(name))].into_iter().chain(fields).collect();
    Some(frontmatter::write(&named, &body))
}
