//! Finds how an installed connector differs from its definition, in the definition's own terms.
//!
//! Rendering loses things, so the host's files are not compared with the definition itself. They are compared with a
//! fresh rendering of it, read back in the same way, and the losses cancel out.

mod rendering;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::TS;

use self::rendering::Rendering;
use super::choices::Decided;
use super::install::InstallOptions;
use crate::claim::Claim;
use crate::connector::choices::installed_name;
use crate::connector::{Connector, Items, member_path};
use crate::edit::meaning;
use crate::engine::{CallContext, Snapshot};
use crate::error::{Diagnostic, Result};
use crate::fs::hash;
use crate::host;
use crate::read::HostReader;
use crate::render::{self, PriorInstall, RenderInput, SkillMode};
use crate::state::ledger::Installed;
use crate::surface::Surface;

const COMPARED: [Surface; 5] = [Surface::Mcp, Surface::Commands, Surface::Skills, Surface::Subagents, Surface::Memory];

#[derive(Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct Edit {
    /// The path is as the author would type it: `commands[0].prompt`.
    pub path: String,
    /// This is absent for something that the user added.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "unknown")]
    pub defined: Option<Value>,
    /// This is absent for something that the user removed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "unknown")]
    pub found: Option<Value>,
    pub diff: String,
}

#[derive(Debug, Serialize, TS)]
pub struct Edits {
    pub edits: Vec<Edit>,
    pub warnings: Vec<String>,
}

/// Returns `None` if the connector is not installed for that host. `has_server` says that the author wrote `server`.
pub fn edits(context: &CallContext, host: &str, connector: &Connector, has_server: bool) -> Result<Option<Edits>> {
    let (host, snapshot) = (host::require(host)?, Snapshot::take(&context.env)?);
    let items = Decided::on(&snapshot, connector, &InstallOptions::default(), &[host]).items(connector);
    Ok(compare(HostReader::new(host, &context.env, &snapshot.disk, &snapshot.ledger), connector, &items, has_server))
}

fn compare(mut reader: HostReader, connector: &Connector, items: &Items, has_server: bool) -> Option<Edits> {
    let HostReader { host, view, ledger, .. } = reader;
    let installed = ledger.connectors.get(&connector.owner()).filter(|installed| installed.hosts.contains(&host.id))?;
    let claims = fresh_claims(&reader, items, installed);
    let mut edits = memory_edits(&mut reader, connector, items, &claims);

    let defined = Rendering::of(&claims, view).read_back(&reader);
    reader.warnings.clear();
    let found = reader.ingest(Surface::ALL);
    let is_claimed = |warning: &Diagnostic| claims.iter().any(|claim| warning.path.as_ref() == Some(&claim.path));
    let mut warnings: Vec<String> =
        found.warnings.into_iter().filter(is_claimed).map(|warning| warning.detail).collect();
    if installed.version.as_deref() != connector.version() {
        warnings.push("Another version is installed, so some of these may be the author's changes.".to_owned());
    }

    let found = json!(found.config);
    for name in items.servers.keys().filter(|name| defined["servers"].get(name).is_some()) {
        let path =
            if has_server && **name == *connector.id() { "server".to_owned() } else { member_path("servers", name) };
        add_edits(&mut edits, path, defined["servers"].get(name), found["servers"].get(name));
    }
    for surface in [Surface::Commands, Surface::Skills, Surface::Subagents] {
        let (field, names) = (surface.facts().field, names_in(connector, surface));
        let (defined, found) = (by_name(&defined[field]), by_name(&found[field]));
        for (index, name) in names.into_iter().enumerate().filter(|(_, name)| defined.contains_key(name.as_str())) {
            let name = name.as_str();
            add_edits(&mut edits, format!("{field}[{index}]"), defined.get(name).copied(), found.get(name).copied());
        }
    }
    Some(Edits { edits, warnings })
}

/// Returns what an install would claim now for the reader's host.
fn fresh_claims(reader: &HostReader, items: &Items, installed: &Installed) -> Vec<Claim> {
    let chosen = installed.chosen_surfaces();
    let input = RenderInput {
        items,
        hosts: &host::known(&installed.hosts),
        surfaces: &Vec::from_iter(COMPARED.into_iter().filter(|surface| chosen.contains(surface))),
        skills: SkillMode::Copies,
        env: reader.env,
        view: reader.view,
        prior: &PriorInstall { created: Some(reader.ledger), ..PriorInstall::default() },
        location: &Default::default(),
        secrets: &reader.secrets,
    };
    let mut claims = render::render(&input).claims;
    claims.retain(|claim| claim.subject.hosts.contains(&reader.host.id));
    claims
}

/// Compares each memory entry with its block in the host's instruction files.
fn memory_edits(reader: &mut HostReader, connector: &Connector, items: &Items, claims: &[Claim]) -> Vec<Edit> {
    let mut edits = Vec::new();
    let blocks: Vec<_> = reader.instructions().into_iter().flat_map(|file| file.blocks).collect();
    let has_memory = claims.iter().any(|claim| claim.subject.surface == Some(Surface::Memory));
    for (index, name) in names_in(connector, Surface::Memory).iter().enumerate().filter(|_| has_memory) {
        let Some(entry) = items.memory.iter().find(|it| it.name == *name && it.audience.has(&reader.host.id)) else {
            continue;
        };
        let block = blocks.iter().find(|block| block.id == format!("{}/{}", connector.id(), entry.name));
        let found = block.map(|block| json!(block.content));
        add_edits(&mut edits, format!("memory[{index}].content"), Some(&json!(entry.content)), found.as_ref());
    }
    edits
}

/// Returns the installed names of the items in one of the definition's lists, in its order.
fn names_in(connector: &Connector, surface: Surface) -> Vec<String> {
    let mut names = connector.items().names(surface);
    names.dedup();
    names.into_iter().map(|name| installed_name(surface, name, connector.namespace())).collect()
}

fn by_name(items: &Value) -> BTreeMap<&str, &Value> {
    items.as_array().into_iter().flatten().filter_map(|item| Some((item["name"].as_str()?, item))).collect()
}

/// Adds an edit for each field at or below `path` that differs.
fn add_edits(edits: &mut Vec<Edit>, path: String, defined: Option<&Value>, found: Option<&Value>) {
    match (defined, found) {
        _ if defined == found => {}
        (Some(Value::Object(defined)), Some(Value::Object(found))) if !defined.contains_key("$bytes") => {
            for key in defined.keys().chain(found.keys().filter(|key| !defined.contains_key(*key))) {
                add_edits(edits, member_path(&path, key), defined.get(key), found.get(key));
            }
        }
        (Some(Value::String(defined)), Some(Value::String(found))) if is_reformatted(&path, defined, found) => {}
        _ => {
            let (before, after) = (lines(defined), lines(found));
            let diff = similar::TextDiff::from_lines(&before, &after).unified_diff().to_string();
            edits.push(Edit { path, defined: defined.cloned(), found: found.cloned(), diff });
        }
    }
}

/// Tells whether two texts differ only as a formatter would make them. The field's path tells their language.
fn is_reformatted(path: &str, defined: &str, found: &str) -> bool {
    let name = match path.split_once(".resources") {
        Some((_, key)) => key.trim_end_matches(".content").trim_end_matches(['"', ']']),
        None if !path.starts_with("server")
            && [".prompt", ".body", ".content"].iter().any(|end| path.ends_with(end)) =>
        {
            "text.md"
        }
        None => return false,
    };
    meaning::of_file(Path::new(name), defined.as_bytes()) == meaning::of_file(Path::new(name), found.as_bytes())
}

/// Returns a value as the text to diff. Binary content is shown by its hash.
fn lines(value: Option<&Value>) -> String {
    match value {
        None => String::new(),
        Some(Value::String(text)) => format!("{}\n", text.trim_end()),
        Some(value) => {
            let json = format!("{value:#}\n");
            let shown = |line: &str| {
                if line.contains("\"$bytes\":") {
                    format!("  (bytes {})\n", hash::hex(line, 8))
                } else {
                    line.to_owned()
                }
            };
            json.split_inclusive('\n').map(shown).collect()
        }
    }
}
