//! Renders the `server.json` by which the MCP registry lists one server: https://github.com/modelcontextprotocol/registry

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use sha2::Digest;

use super::settings::{self, Setting};
use super::{BundleFormat, BundleInput, FormatError, Outcome, Repository, archive};
use crate::claim::{NextStep, Rendered};
use crate::code::Code;
use crate::connector::choices::OwnPaths;
use crate::connector::{Items, Server, Transport};
use crate::edit::change_strings;
use crate::host::REGISTRY_FILE;
use crate::report::Change;
use crate::surface::Surface;

const FORMAT: BundleFormat = BundleFormat::Registry;
const SCHEMA: &str = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json";
const MAX_DESCRIPTION: usize = 100;
/// Each program runs a package of a registry.
const RUNNERS: [(&str, &str); 2] = [("npx", "npm"), ("uvx", "pypi")];

pub fn render(bundle: &BundleInput, items: &Items, open: &[Setting]) -> Outcome {
    let (name, written) = super::only_server(items, FORMAT)?;
    let (about, version) = (bundle.connector.metadata(), bundle.connector.version());
    let needed = [
        ("repository", bundle.repository.is_some()),
        ("version", version.is_some()),
        ("description", about.description.is_some()),
    ];
    super::require(FORMAT, &needed)?;
    super::refuse_limits(FORMAT, name, written)?;
    let (Some(repository), Some(version), Some(description)) = (bundle.repository, version, &about.description) else {
        unreachable!("they are required above")
    };
    if description.chars().count() > MAX_DESCRIPTION {
        let detail =
            format!("The format {FORMAT} allows a `description` of at most {MAX_DESCRIPTION} characters; shorten it.");
        return Err(FormatError::of_field(detail));
    }
    let settings = &settings::with_variables(open, written);
    let server = &settings::spelled(bundle, settings, written, &OwnPaths::default(), &placeholder);
    let registry_name = repository.registry_name();
    let mut document = json!({
        "$schema": SCHEMA,
        "name": registry_name,
        "description": description,
        "version": version,
        "repository": { "url": repository.url, "source": repository.service() },
    });
    if let Some(title) = &items.display_name {
        document["title"] = json!(title);
    }
    if let Some(url) = &about.homepage {
        document["websiteUrl"] = json!(url);
    }

    let subject = BundleFormat::subject(&[FORMAT], Some(Surface::Mcp), Some(name));
    let (mut notes, mut first_step) = (Vec::new(), String::new());
    if let Some(url) = &server.url {
        document["remotes"] = json!([remote(url, server, settings)]);
    } else if server.names_own_files && repository.is_on_github() {
        let bytes = archive::bytes(bundle, items, open).map_err(|FormatError { code, detail }| FormatError {
            code,
            detail: format!("{REGISTRY_FILE} names the archive of this server. {detail}"),
        })?;
        document["packages"] = json!([archived(repository, version, &items.id, &bytes)]);
        first_step = format!("attach {} to the release v{version}, then ", archive::file_name(&items.id));
    } else if let Some(package) = package(server, version, settings) {
        if package["registryType"] == "npm" {
            first_step = format!("publish the package with \"mcpName\": \"{registry_name}\", then ");
        }
        document["packages"] = json!([package]);
    } else {
        let detail = format!(
            "{REGISTRY_FILE} names no package, since \"{name}\" starts with neither npx, uvx nor a file that a release on GitHub can hold."
        );
        notes.push(Change::warn(Code::Lossy, subject.clone(), detail));
    }
    change_strings(&mut document, &settings::unmarked);
    let step = NextStep { subject, text: format!("The MCP registry: {first_step}run mcp-publisher publish") };
    Ok(Rendered {
        claims: vec![bundle.claim(FORMAT, REGISTRY_FILE, super::json_file(&document))],
        notes,
        next_steps: vec![step],
    })
}

/// Returns how the registry refers to a setting: `{key}`.
fn placeholder(setting: &Setting) -> String {
    format!("{{{}}}", setting.key())
}

fn remote(url: &str, server: &Server, settings: &[Setting]) -> Value {
    let mut remote =
        json!({ "type": if server.transport == Transport::Sse { "sse" } else { "streamable-http" }, "url": url });
    if let Some(variables) = variables(url, settings) {
        remote["variables"] = variables;
    }
    if let Some(headers) = named(&server.headers, settings) {
        remote["headers"] = headers;
    }
    remote
}

fn archived(repository: &Repository, version: &str, id: &str, bytes: &[u8]) -> Value {
    json!({
        "registryType": "mcpb",
        "identifier": format!("{}/releases/download/v{version}/{}", repository.url, archive::file_name(id)),
        "fileSha256": String::from_iter(sha2::Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}"))),
        "transport": { "type": "stdio" },
    })
}

/// The registry wants an exact version. Where the command names none, it is the connector's.
fn package(server: &Server, version: &str, settings: &[Setting]) -> Option<Value> {
    let (runner, registry) = RUNNERS.into_iter().find(|(runner, _)| server.command.as_deref() == Some(runner))?;
    let mut words = server.args.iter().skip_while(|word| ["-y", "--yes"].contains(&word.as_str()));
    let spec = words.next().filter(|word| !word.starts_with('-') && !server.names_own_files)?;
    let (identifier, wanted) =
        spec.split_once("==").or(spec.rsplit_once('@')).filter(|(name, _)| !name.is_empty()).unwrap_or((spec, ""));
    let mut package = json!({
        "registryType": registry,
        "identifier": identifier,
        "version": if semver::Version::parse(wanted).is_ok() { wanted } else { version },
        "runtimeHint": runner,
        "transport": { "type": "stdio" },
    });
    let arguments = Vec::from_iter(words.map(|word| with_value(json!({ "type": "positional" }), word, settings)));
    if !arguments.is_empty() {
        package["packageArguments"] = arguments.into();
    }
    if let Some(variables) = named(&server.env, settings) {
        package["environmentVariables"] = variables;
    }
    Some(package)
}

/// A value that is one setting is asked for under its own name.
fn named(values: &BTreeMap<String, String>, settings: &[Setting]) -> Option<Value> {
    let one = |(name, text): (&String, &String)| match settings.iter().find(|it| *text == placeholder(it)) {
        Some(setting) => question(json!({ "name": name }), setting),
        None => with_value(json!({ "name": name }), text, settings),
    };
    (!values.is_empty()).then(|| values.iter().map(one).collect())
}

fn with_value(mut fields: Value, text: &str, settings: &[Setting]) -> Value {
    fields["value"] = text.into();
    if let Some(variables) = variables(text, settings) {
        fields["variables"] = variables;
    }
    fields
}

fn variables(text: &str, settings: &[Setting]) -> Option<Value> {
    let used = settings.iter().filter(|it| text.contains(&placeholder(it)));
    Some(Map::from_iter(used.map(|it| (it.key(), question(json!({}), it)))))
        .filter(|all| !all.is_empty())
        .map(Value::Object)
}

fn question(mut fields: Value, setting: &Setting) -> Value {
    let input = &setting.input;
    fields["description"] = json!(input.description);
    fields["isRequired"] = input.is_needed().into();
    fields["isSecret"] = input.secret.into();
    setting.add_default(&mut fields);
    if !input.choices.is_empty() {
        fields["choices"] = json!(input.choices);
    }
    fields
}
