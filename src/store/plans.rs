//! Plans are Markdown files in `plans/`, imported from the artifacts that a host leaves for each session.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Map, Value};
use ts_rs::TS;

use super::{Store, StoreChanges, claims};
use crate::code::Code;
use crate::edit::{self, Format, frontmatter};
use crate::error::{Diagnostic, Result};
use crate::fs::files;
use crate::host::Host;
use crate::ids::StoreItemKind;

const ARTIFACTS: [&str; 3] = ["task", "implementation_plan", "walkthrough"];

#[derive(Debug, Default, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Plan {
    pub name: String,
    pub path: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    updated_at: Option<String>,
    pub problems: Vec<String>,
}

pub struct Artifact {
    pub host: &'static Host,
    /// This is its name in the store.
    pub name: String,
    path: PathBuf,
    base: &'static str,
    session: String,
}

pub fn list(store: &Store) -> Vec<Plan> {
    let plan = |(name, path): (String, PathBuf)| match super::resource::document(store, &path) {
        Ok((fields, _)) => {
            let field = |name: &str| fields.get(name).and_then(Value::as_str).map(str::to_owned);
            let (description, source, updated_at) = (field("description"), field("source"), field("updated_at"));
            Plan { name, path, description, source, updated_at, problems: Vec::new() }
        }
        Err(problem) => Plan { name, path, problems: vec![problem.detail], ..Plan::default() },
    };
    files::with_ext(store.view, &store.path("plans"), ".md").into_iter().map(plan).collect()
}

pub fn artifacts(store: &Store) -> Vec<Artifact> {
    let mut artifacts = Vec::new();
    for (host, root) in store.places(|row| row.plans.as_ref()) {
        for (session, folder) in files::entries(store.view, &root) {
            let artifact = |base: &'static str| {
                let name = format!("{}-{session}", base.replace('_', "-"));
                Artifact { host, name, path: folder.join(format!("{base}.md")), base, session: session.clone() }
            };
            artifacts.extend(ARTIFACTS.map(artifact).into_iter().filter(|it| store.view.exists(&it.source(store))));
        }
    }
    artifacts
}

pub fn import(store: &Store) -> Result<StoreChanges> {
    let mut changes = StoreChanges::default();
    for artifact in artifacts(store) {
        let Some(text) = artifact.plan(store, &mut changes) else { continue };
        let name = &artifact.name;
        let claim = claims::generated(
            store.path(&format!("plans/{name}.md")),
            claims::made_from(store, &artifact.source(store), text),
            false,
            name,
        );
        changes.own(&StoreItemKind::Plan.owner(name), vec![claim]);
    }
    Ok(changes)
}

impl Artifact {
    /// Returns the file with the body: the one with its links filled in, where there is one.
    pub fn source(&self, store: &Store) -> PathBuf {
        Some(self.path.with_extension("md.resolved"))
            .filter(|path| store.view.exists(path))
            .unwrap_or_else(|| self.path.clone())
    }

    fn plan(&self, store: &Store, changes: &mut StoreChanges) -> Option<String> {
        let source = self.source(store);
        let body = files::text(store.view, &source).map_err(|problem| changes.skip(&self.name, problem)).ok()?;
        let path = self.path.with_extension("md.metadata.json");
        let metadata = metadata(store, &path).unwrap_or_else(|problem| {
            changes.warn(
                &self.name,
                Diagnostic::new(Code::Unparsable, format!("{} So the plan has no summary.", problem.detail)).at(&path),
            );
            Value::Null
        });
        let field = |name: &str| metadata[name].as_str().filter(|text| !text.trim().is_empty());
        let kind = field("artifactType").unwrap_or(self.base);
        let fields = [
            ("name", Some(self.name.clone())),
            ("description", Some(field("summary").map_or_else(|| format!("Imported {kind} plan"), str::to_owned))),
            // The format's name for plans in this layout.
            ("source", Some("gemini-antigravity".to_owned())),
            ("session", Some(self.session.clone())),
            ("artifact_type", Some(kind.to_owned())),
            ("updated_at", field("updatedAt").map(str::to_owned)),
        ];
        let fields: Map<String, Value> =
            fields.into_iter().filter_map(|(key, it)| Some((key.into(), it?.into()))).collect();
        Some(frontmatter::write(&fields, &body.replace("\r\n", "\n")))
    }
}

fn metadata(store: &Store, path: &Path) -> Result<Value, Diagnostic> {
    let text = files::optional(files::text(store.view, path))?;
    edit::read(Format::Jsonc, &text.unwrap_or_default())
        .map_err(|error| Diagnostic::in_file(Code::Unparsable, path, error))
}
