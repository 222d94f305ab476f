//! Reads an `agent-connector.json`, and adds the items that lie in the usual places under its root.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::items::ItemReader;
use super::layout::Layout;
use super::{Loaded, Source, Wanted, metadata, own_files, variables};
use crate::code::Code;
use crate::connector::Connector;
use crate::destination::{DEFINITION_FILE, Scope};
use crate::edit::{as_list, change_strings};
use crate::env::Env;
use crate::error::{Diagnostic, Error, Issue, Result};
use crate::fs::paths::{PathSet, join};
use crate::fs::without::Without;
use crate::read::fields::push;
use crate::state::ledger::Ledger;

/// These fields hold functions, or name a module that would be loaded.
const CODE_FIELDS: [&str; 3] = ["module", "statusline", "actions"];
const RULES_FOLDER: &str = "rules";

impl Source<'_> {
    /// A definition's own bundle may lie beside it, and is no part of it.
    pub(super) fn definition(&self, wanted: &Wanted) -> Result<Loaded> {
        let env = Env { project: wanted.folder.to_owned(), ..self.env.at(Scope::Bundle) };
        let made = Ledger::load_or_empty(&env, self.view).files;
        if made.is_empty() {
            return self.own_definition(wanted);
        }
        let hidden = PathSet::of(made.iter().filter(|(_, file)| file.created).map(|(path, _)| path));
        let view = &Without { view: self.view, hidden };
        Source { view, env: self.env.clone(), ledger: self.ledger.clone(), is_published: self.is_published }
            .own_definition(wanted)
    }

    fn own_definition(&self, wanted: &Wanted) -> Result<Loaded> {
        let path = wanted.folder.join(DEFINITION_FILE);
        let Some(Value::Object(mut fields)) = self.json(&path)? else {
            return Err(Diagnostic::in_file(Code::WrongShape, &path, "it must hold one object").into());
        };
        fields.shift_remove("$schema");
        fields.entry("id").or_insert_with(|| metadata::valid_id(wanted.name).into());
        let mut definition = Value::Object(fields);
        let mut issues = code_issues(&definition);
        let root = self.root(wanted.folder, &definition["root"]).map_err(|issue| issues.push(issue));
        let (Ok(root), true) = (root, issues.is_empty()) else { return Err(Error::Config(issues)) };
        definition["root"] = json!(root);

        let layout = &Layout::usual(&root, None);
        let mut items = ItemReader::new(self, layout);
        items.add_parts();
        items.add_named_skills();
        items.reader.host = layout.host;
        items.add_memory(&root.join(RULES_FOLDER));
        let mut found = items.finish(wanted.needs_files)?;
        change_strings(&mut found.fields, &variables::with_placeholders);
        // A skill whose text is in the definition takes no files from a folder of its name.
        let declared = definition["skills"].as_array().into_iter().flatten().filter(|skill| has_text(skill));
        for name in declared.filter_map(|skill| skill["name"].as_str()) {
            found.skill_files.remove(name);
        }
        add_missing(&mut definition, found.fields);
        if own_files::are_needed(&definition) && definition["files"].is_null() {
            self.leave_out_links(&root, &mut definition, &mut found.warnings);
        }
        Connector::from_json(&definition)?;
        Ok(Loaded { definition, skill_files: found.skill_files, warnings: found.warnings })
    }

    fn root(&self, folder: &Path, written: &Value) -> Result<PathBuf, Issue> {
        let issue = |message: &str| Issue { path: "root".to_owned(), message: message.to_owned() };
        let relative =
            if written.is_null() { "." } else { written.as_str().ok_or_else(|| issue("must be a string"))? };
        let root = join(folder, &relative.replace('\\', "/"));
        if relative.starts_with(['/', '\\', '~']) || relative.contains(':') || !self.holds(&root) {
            return Err(issue("must be a relative path that stays inside the source"));
        }
        if self.view.is_folder(&root) { Ok(root) } else { Err(issue("names no folder that exists")) }
    }
}

fn code_issues(definition: &Value) -> Vec<Issue> {
    let issue = |path: String| Issue {
        path,
        message: "needs JavaScript; use a hook's `command` or `module`, or a JavaScript config".to_owned(),
    };
    let mut paths =
        Vec::from_iter(CODE_FIELDS.iter().filter(|key| !definition[key].is_null()).map(|key| key.to_string()));
    for content in [definition].into_iter().chain(definition["variants"].as_array().into_iter().flatten()) {
        for (event, hooks) in content["hooks"].as_object().into_iter().flatten() {
            if as_list(hooks).iter().any(|hook| !hook["handler"].is_null()) {
                paths.push(format!("hooks.{event}.handler"));
            }
        }
    }
    paths.into_iter().map(issue).collect()
}

fn has_text(item: &Value) -> bool {
    ["prompt", "body", "content"].iter().any(|key| !item[key].is_null())
}

/// An entry with no text only adds to the file of that name, or changes some of its fields.
fn complete(entry: &mut Value, found: Value) {
    if let (Value::Object(entry), Value::Object(found)) = (entry, found) {
        for (key, value) in found {
            match entry.get_mut(&key) {
                Some(own) if key == "platforms" || value.get("extra").is_some() => complete(own, value),
                Some(_) => {}
                None => drop(entry.insert(key, value)),
            }
        }
    }
}

/// What the file itself declares wins over an item of the same name. A field of the wrong shape is left to validation.
fn add_missing(declared: &mut Value, found: Value) {
    match (declared, found) {
        (declared @ Value::Null, found) => *declared = found,
        (declared, Value::Array(found)) if declared.is_array() || declared.is_object() => {
            for item in found {
                let is_same =
                    |other: &Value| other == &item || item["name"].is_string() && other["name"] == item["name"];
                match declared.as_array_mut().and_then(|items| items.iter_mut().find(|other| is_same(other))) {
                    Some(same) if has_text(same) || item["name"].is_null() => {}
                    Some(same) => complete(same, item),
                    None => push(declared, item),
                }
            }
        }
        // Only a server has `transport`, and a declared server takes no fields from one that was found.
        (Value::Object(declared), Value::Object(found)) if !found.contains_key("transport") => {
            found.into_iter().for_each(|(key, value)| add_missing(declared.entry(key).or_insert(Value::Null), value));
        }
        _ => {}
    }
}
