//! Makes `agent-connector.json`, and the folder of plain files beside it.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use super::survey::{Group, Survey};
use crate::claim::{Claim, Desired};
use crate::connector::paths::is_device;
use crate::connector::{Connector, MAX_NAME, ResourceFile, slug};
use crate::destination::DEFINITION_FILE;
use crate::engine::Snapshot;
use crate::error::Result;
use crate::fs::paths;
use crate::fs::view::{EXECUTABLE, File, Node, PLAIN, View};
use crate::ids::{Name, Owner};
use crate::plan::overlay::{Durability, Overlay};
use crate::read::project::ProjectItem;
use crate::read::source::{Source, Wanted};
use crate::report::Subject;
use crate::surface::Surface;

const FOLDER: &str = "agent-setup";
const README: &str = "# Agent set-up

`agent-connector install` writes what is here, and in `../agent-connector.json`, into the files of each host. Edit these
files and not the hosts' own, run that command, and commit both.

- `skills/<name>/SKILL.md` is a skill, with its other files beside it.
- `commands/<name>.md` is a slash command.
- `agents/<name>.md` is a subagent.
- `rules/<name>.md` is standing instructions. With `paths` or `dir` in its frontmatter, it is for part of the tree.
";

pub struct Definition {
    pub id: Name,
    pub folder: PathBuf,
    /// This is what every later install will read from the files.
    pub connector: Connector,
    files: Vec<(PathBuf, ResourceFile)>,
}

impl Definition {
    pub fn of(survey: &Survey, snapshot: &Snapshot) -> Result<Definition> {
        let (project, disk) = (&snapshot.env.project, &snapshot.disk);
        let root = numbered(FOLDER).find(|name| !disk.exists(&project.join(name))).unwrap_or_default();
        let id = free_id(snapshot);
        let folder = project.join(&root);
        let chosen = survey.groups.iter().filter_map(Group::chosen).flat_map(|copy| &copy.item.plain_files);
        let mut files = Vec::from_iter(chosen.map(|(name, file)| (paths::join(&folder, name), file.clone())));
        files.push((folder.join("README.md"), text(README.to_owned())));

        let mut fields = json!({ "id": id, "root": root });
        if !survey.hosts.is_empty() {
            fields["targets"] = survey.hosts.iter().map(|host| json!(host.id)).collect();
        }
        let in_files = load(&files, &fields, project, disk)?;
        survey.groups.iter().for_each(|group| add_item(&mut fields, group, &in_files));
        if !survey.permissions.is_empty() {
            fields["permissions"] = json!(survey.permissions);
        }
        if survey.groups.iter().flat_map(Group::taken).any(|it| it.item.surface == Surface::Hooks) {
            for host in &survey.with_own_hooks {
                fields["platforms"][&**host]["hooks"] = false.into();
            }
        }
        let connector = Connector::from_json(&load(&files, &fields, project, disk)?)?;
        files.push((project.join(DEFINITION_FILE), text(format!("{fields:#}\n"))));
        Ok(Definition { id, folder, connector, files })
    }

    /// The files are the team's from the start, so no ledger records them.
    pub fn claims(&self) -> impl Iterator<Item = Claim> {
        self.files.iter().map(|(path, ResourceFile { bytes, executable, .. })| {
            let desired = Desired::UntrackedFile {
                bytes: bytes.clone(),
                executable: *executable,
                private: false,
                replaces: None,
            };
            Claim::new(path, desired, Subject::default())
        })
    }
}

/// Returns `stem`, `stem-2`, `stem-3` and so on.
fn numbered(stem: &str) -> impl Iterator<Item = String> {
    [stem.to_owned()].into_iter().chain((2..).map(move |number| format!("{stem}-{number}")))
}

/// Returns an id that is made from the project's name, and that no installed connector has.
fn free_id(Snapshot { env, ledger, .. }: &Snapshot) -> Name {
    let stem = slug(&env.project.file_name().unwrap_or_default().to_string_lossy(), MAX_NAME / 2);
    let stem = if stem.is_empty() || is_device(&stem) { "team" } else { &stem };
    let mut ids = numbered(stem).filter_map(|id| Name::parse(&id));
    ids.find(|id| !ledger.connectors.contains_key(&Owner::Connector(id.clone()))).unwrap_or_default()
}

fn text(text: String) -> ResourceFile {
    ResourceFile { bytes: text.into_bytes().into(), executable: false, private: false }
}

/// Reads the definition as it will be once these files are on the disk.
fn load(files: &[(PathBuf, ResourceFile)], fields: &Value, project: &Path, disk: &dyn View) -> Result<Value> {
    let mut view = Overlay::new(disk);
    for (path, file) in files.iter().chain([&(project.join(DEFINITION_FILE), text(fields.to_string()))]) {
        let mode = if file.executable { EXECUTABLE } else { PLAIN };
        view.put(path, Node::File(File { bytes: file.bytes.clone(), mode }), Durability::Generated)?;
    }
    let wanted = Wanted { folder: project, entry: None, name: "", needs_files: &|_| true };
    Ok(Source::new(&view, project.to_owned()).load(&wanted)?.into_json())
}

/// Adds to the JSON what the item's plain files do not say.
fn add_item(fields: &mut Value, group: &Group, in_files: &Value) {
    let Some(item) = group.chosen().map(|copy| &copy.item) else { return };
    let extras = group
        .taken()
        .filter(|copy| !copy.item.extra.is_empty())
        .map(|copy| (&copy.hosts[0], json!({ "extra": copy.item.extra })));
    let overrides = extras.chain(group.hosts_with_their_own().into_iter().map(|host| (host, json!(false))));
    let field = item.surface.facts().field;
    match item.surface {
        Surface::Hooks => fields[field] = item.fields.clone(),
        Surface::Mcp => {
            fields[field][&item.name] = item.fields.clone();
            overrides.for_each(|(host, value)| fields["platforms"][&**host][field][&item.name] = value);
        }
        _ => {
            let mut listed = in_files[field].as_array().into_iter().flatten();
            let in_file = listed.find(|it| it["name"] == item.name).unwrap_or(&Value::Null);
            let overrides = Map::from_iter(overrides.map(|(host, value)| (host.to_string(), value)));
            let Some(entry) = list_entry(item, in_file, overrides) else { return };
            match &mut fields[field] {
                Value::Array(list) => list.push(entry),
                absent => *absent = json!([entry]),
            }
        }
    }
}

/// Returns the entry that adds to `in_file`, which is the item as its plain files give it, or `None` if they say all.
fn list_entry(item: &ProjectItem, in_file: &Value, overrides: Map<String, Value>) -> Option<Value> {
    let mut wanted = item.fields.as_object().cloned().unwrap_or_default();
    let is_skill = item.surface == Surface::Skills;
    // A skill's files are copied as they are.
    if is_skill && !in_file.is_null() {
        wanted.clear();
    }
    if !is_skill && !in_file["syntax"].is_null() {
        wanted.entry("syntax").or_insert("portable".into());
    }
    // An entry with a text of its own stands in for the file, so it needs every field.
    let has_other_text =
        ["prompt", "content"].iter().any(|key| wanted.get(*key).is_some_and(|text| *text != in_file[key]));
    let unsaid = |fields: Map<String, Value>, said: &Value| {
        Map::from_iter(fields.into_iter().filter(|(key, value)| has_other_text || said[key] != *value))
    };
    let (mut entry, overrides) = (unsaid(wanted, in_file), unsaid(overrides, &in_file["platforms"]));
    if !overrides.is_empty() {
        entry.insert("platforms".to_owned(), overrides.into());
    }
    if entry.is_empty() {
        return None;
    }
    entry.shift_insert(0, "name".to_owned(), item.name.clone().into());
    Some(entry.into())
}
