//! A command or a subagent as a file in a host's dialect.

use std::path::Path;

use serde_json::{Map, Value};

use super::SurfaceRenderer;
use super::policy::Translator;
use super::renderer::set_field;
use crate::claim::{Claim, Desired, Ownership};
use crate::edit::{self, frontmatter};
use crate::fs::paths::join;
use crate::host::{Host, Prompts, fill};

/// One item on its way to one host.
pub struct PromptFile<'a> {
    host: &'static Host,
    dialect: &'static Prompts,
    name: &'a str,
    pub fields: Map<String, Value>,
    pub losses: Vec<String>,
}

impl<'a> PromptFile<'a> {
    pub fn new(host: &'static Host, dialect: &'static Prompts, name: &'a str) -> PromptFile<'a> {
        let fields = dialect.keys.name.iter().map(|key| (key.clone(), name.into())).collect();
        PromptFile { host, dialect, name, fields, losses: Vec::new() }
    }

    /// `field` is the author's name for what the host keeps under `key`.
    pub fn set(&mut self, field: &str, key: Option<&str>, value: Option<&str>) {
        match (key, value) {
            (Some(key), Some(value)) => set_field(&mut self.fields, key, value.into()),
            (None, Some(_)) => self.losses.push(format!("`{field}` is dropped")),
            (_, None) => {}
        }
    }

    /// Some hosts refuse a file that names a model they do not know.
    pub fn set_model(&mut self, model: Option<&str>) {
        let Some(model) = model else { return };
        match &self.dialect.keys.model {
            Some(key) if self.host.takes_model(model) => set_field(&mut self.fields, key, model.into()),
            _ => self.losses.extend(lost_model(model)),
        }
    }

    pub fn translator(&mut self) -> Translator<'_> {
        let tools = self.dialect.tools.as_ref().unwrap_or(&self.host.tools);
        Translator { dialect: self.dialect, tools, losses: &mut self.losses }
    }

    /// `place` is the host's folder, or its one file for all items.
    pub fn claim(mut self, out: &mut SurfaceRenderer, place: &Path, body: &str) {
        let PromptFile { host, dialect, name, .. } = self;
        for (key, value) in fill::fields(&dialect.extra, name) {
            self.fields.entry(key).or_insert(value);
        }
        if let Some(key) = &dialect.body_key {
            set_field(&mut self.fields, key, body.into());
        }
        let text = match (dialect.format, &dialect.root) {
            (Some(format), Some(root)) => {
                let identity = format!("/{}", dialect.keys.name.as_deref().unwrap_or("name"));
                let item = Desired::Item {
                    format,
                    at: root.clone(),
                    identity,
                    value: self.fields.into(),
                    ownership: Ownership::Whole,
                };
                out.claim(host, Some(name), place, item);
                return out.lossy(host, name, &self.losses);
            }
            (Some(format), None) => match edit::print(format, &self.fields.into()) {
                Ok(text) => text,
                Err(error) => return out.leave_out(host, name, &format!("has no way to write it ({error})")),
            },
            (None, _) => frontmatter::write(&self.fields, body),
        };
        if let Some(limit) = dialect.max_chars.filter(|&limit| text.chars().count() > limit) {
            self.losses.push(format!("it reads only the first {limit} characters"));
        }
        let path = join(place, &format!("{name}{}", dialect.ext()));
        out.claim(host, Some(name), &path, Desired::text(text));
        if let Some(file) = &dialect.body_file {
            let text = Desired::text(frontmatter::write(&Map::new(), body));
            let claim = Claim::new(join(place, &file.replace("<name>", name)), text, out.subject(host, Some(name)));
            out.claims.push(Claim { requires: Some(path), ..claim });
        }
        out.lossy(host, name, &self.losses);
    }
}

/// `inherit` is what every host does unasked, so dropping it loses nothing.
pub fn lost_model(model: &str) -> Option<String> {
    (model != "inherit").then(|| format!("`model` \"{model}\" is dropped"))
}
