//! Renders a connector as the hosts' own plugins, in one tree that can be committed.
//!
//! An item's content comes from the code that an install uses. Only its place differs, and how it names the connector's
//! folders and inputs.

mod archive;
mod format;
mod hooks;
mod imports;
mod install_commands;
mod links;
mod manifest;
mod package;
mod plugin;
mod prompts;
mod registry;
mod repository;
mod runtime;
mod servers;
mod settings;
mod warnings;

use std::collections::BTreeMap;

pub use self::format::BundleFormat;
use self::plugin::Plugin;
pub use self::repository::Repository;
use self::settings::Setting;
use super::PriorInstall;
use crate::claim::{Claim, Desired, Rendered};
use crate::code::Code;
use crate::connector::choices::Choices;
use crate::connector::inputs::InputValues;
use crate::connector::{Connector, Items, Server};
use crate::env::Env;
use crate::fs::paths::join;
use crate::fs::view::View;
use crate::handlers::own_files::OwnFiles;
use crate::host;
use crate::report::Change;
use crate::surface::Surface;

pub struct BundleInput<'a> {
    pub connector: &'a Connector,
    pub formats: &'a [BundleFormat],
    /// These inputs have their values now. Each host asks for the others.
    pub fixed: &'a InputValues,
    pub own_files: &'a OwnFiles,
    pub repository: Option<&'a Repository>,
    /// Its project is the tree.
    pub env: &'a Env,
    pub view: &'a dyn View,
    pub prior: &'a PriorInstall<'a>,
}

/// A bundle is the claims of all formats.
#[derive(Default)]
pub struct Bundle {
    pub rendered: Rendered,
    /// These formats have an error, and no claims.
    pub failed: Vec<BundleFormat>,
    /// These say how the user of each host installs it.
    pub commands: Vec<String>,
}

/// This says why a format cannot be written.
struct FormatError {
    code: Code,
    /// The detail is a sentence that names the format.
    detail: String,
}

impl FormatError {
    /// The format needs a field of the definition to be otherwise.
    fn of_field(detail: String) -> FormatError {
        FormatError { code: Code::FormatField, detail }
    }
}

/// This is what one format comes to.
type Outcome = Result<Rendered, FormatError>;

pub fn render(input: &BundleInput) -> Bundle {
    let items = &plain_items(input.connector, input.fixed);
    let settings = &settings::open(input, items);
    let mut bundle = Bundle::default();
    let mut at_top = BTreeMap::new();
    for (host, format, row) in host::bundle_formats() {
        let Some(mut plugin) = Plugin::new(input, settings, host, format, row) else { continue };
        let outcome = manifest::check(&plugin).and_then(|()| plugin.render_among(&mut at_top));
        if bundle.add(&plugin.formats(), outcome) {
            bundle.commands.extend(install_commands::of(&plugin, &bundle.rendered.claims));
        }
    }
    for &format in input.formats {
        let outcome = match format {
            BundleFormat::Plugin(_) => continue,
            BundleFormat::Archive => archive::render(input, items, settings),
            BundleFormat::Registry => registry::render(input, items, settings),
            BundleFormat::Links => links::render(input, items, settings),
        };
        bundle.add(&[format], outcome);
    }
    bundle.rendered.notes.extend(imports::warnings(input, items));
    bundle
}

/// Returns the items for no host in particular, with the placeholders still in their servers.
pub fn plain_items(connector: &Connector, fixed: &InputValues) -> Items {
    connector.chosen(&Choices { values: fixed.clone(), plugin_prefixes: Some(Vec::new()), ..Choices::default() })
}

impl Bundle {
    /// Tells whether the formats could be written.
    fn add(&mut self, formats: &[BundleFormat], outcome: Outcome) -> bool {
        match outcome {
            Ok(Rendered { claims, notes, next_steps }) => {
                self.rendered.claims.extend(claims);
                self.rendered.notes.extend(notes);
                self.commands.extend(next_steps.into_iter().map(|step| step.text));
                true
            }
            Err(FormatError { code, detail }) => {
                let subject = BundleFormat::subject(formats, None, None);
                self.rendered.notes.push(Change::error(code, subject, detail));
                self.failed.extend(formats);
                false
            }
        }
    }
}

impl BundleInput<'_> {
    /// Returns the claim on a file of a format that is no plugin.
    fn claim(&self, format: BundleFormat, path: &str, desired: Desired) -> Claim {
        Claim::new(
            join(&self.env.project, path),
            desired,
            BundleFormat::subject(&[format], Some(Surface::Mcp), Some(path)),
        )
    }
}

fn only_server(items: &Items, format: BundleFormat) -> Result<(&str, &Server), FormatError> {
    match Vec::from_iter(&items.servers)[..] {
        [(name, server)] => Ok((name, server)),
        ref all => {
            let count = all.len();
            let detail = format!("The format {format} needs exactly one `server`, and the connector has {count}.");
            Err(FormatError::of_field(detail))
        }
    }
}

/// Refuses a format that lacks some fields. Each pair is a field and whether the definition has it.
fn require(format: impl std::fmt::Display, fields: &[(&str, bool)]) -> Result<(), FormatError> {
    let missing = Vec::from_iter(fields.iter().filter(|(_, has)| !has).map(|(field, _)| format!("`{field}`")));
    let detail = format!(
        "The format {format} needs {}; add that to the definition, or leave the format out.",
        missing.join(" and ")
    );
    if missing.is_empty() { Ok(()) } else { Err(FormatError::of_field(detail)) }
}

fn json_file(value: &serde_json::Value) -> Desired {
    Desired::text(format!("{value:#}\n"))
}

/// Refuses a server with limits, which the format cannot hold. Without them the server would offer more than was
/// written.
fn refuse_limits(format: BundleFormat, name: &str, server: &Server) -> Result<(), FormatError> {
    let limits = [("tools", !server.tools.is_empty()), ("enabled", server.enabled == Some(false))];
    let Some((field, _)) = limits.into_iter().find(|(_, is_set)| *is_set) else { return Ok(()) };
    Err(FormatError::of_field(format!(
        "The format {format} cannot enforce the `{field}` of the server \"{name}\"; leave one of them out."
    )))
}
