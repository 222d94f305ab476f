//! Reads a folder on this machine as a definition.

use std::path::Path;

use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use crate::code::Code;
use crate::destination::{DEFINITION_FILE, Scope};
use crate::engine::CallContext;
use crate::error::{Error, Result};
use crate::fs::disk::Disk;
use crate::fs::view::View;
use crate::read::source::{Place, Source, Wanted, named_files};

#[derive(Serialize, TS)]
pub struct LoadedConnector {
    #[ts(type = "unknown")]
    pub config: Value,
    pub warnings: Vec<String>,
}

pub fn load_connector(folder: &Path, plugin: Option<&str>, with_skill_files: bool) -> Result<LoadedConnector> {
    let disk = Disk::default();
    let source = Source::new(&disk, disk.real_path(folder));
    let entry = source.choose(source.top(), plugin)?;
    let folder = match entry.as_ref().map(|entry| (&entry.name, &entry.place)) {
        None => source.top(),
        Some((_, Place::Folder(folder))) => folder,
        Some((name, _)) => {
            let message = format!(
                "The plugin {name:?} lies outside this marketplace; `add` can fetch one that is in a repository."
            );
            return Err(Error::call(Code::InvalidSource, message));
        }
    };
    let name = &folder.file_name().unwrap_or_default().to_string_lossy();
    let mut loaded =
        source.load(&Wanted { folder, entry: entry.as_ref(), name, needs_files: &|_| with_skill_files })?;
    let mut warnings = Vec::from_iter(loaded.warnings.drain(..).map(|warning| warning.detail));
    let scope = loaded.definition.as_object_mut().and_then(|fields| fields.shift_remove("scope"));
    let advice = |scope: &str| {
        format!("{DEFINITION_FILE} suggests {scope} scope, which only you can choose, with `scope` (--scope).")
    };
    let other_scope = scope.as_ref().and_then(Value::as_str).filter(|it| *it != <&str>::from(Scope::default()));
    warnings.extend(other_scope.map(advice));
    Ok(LoadedConnector { config: loaded.into_json(), warnings })
}

/// Returns the definition in the `agent-connector.json` of a folder, or else of the project, if it has one.
pub fn project_definition(context: &CallContext, folder: Option<&Path>) -> Result<Option<LoadedConnector>> {
    let project = &context.env.project;
    let folder = folder.unwrap_or(project);
    if !Disk::default().exists(&folder.join(DEFINITION_FILE)) {
        return Ok(None);
    }
    let mut loaded = load_connector(folder, None, true)?;
    // The default would copy the whole project into itself.
    let names_some = |files: &Vec<Value>| files.iter().any(|glob| glob.as_str().is_some_and(|it| !it.starts_with('!')));
    if loaded.config["root"].as_str() == project.to_str() && !loaded.config["files"].as_array().is_some_and(names_some)
    {
        let named = named_files(&loaded.config);
        let taken_away = loaded.config["files"].as_array().filter(|_| !named.is_empty()).cloned().unwrap_or_default();
        loaded.config["files"] = named.into_iter().map(Value::from).chain(taken_away).collect();
    }
    Ok(Some(loaded))
}
