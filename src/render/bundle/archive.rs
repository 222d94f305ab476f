//! Renders an MCP Bundle, which is a zip of one local server: https://github.com/modelcontextprotocol/mcpb

use std::io::{Cursor, Write};

use serde_json::{Map, Value, json};
use zip::result::ZipResult;
use zip::write::SimpleFileOptions;
use zip::{DateTime, System, ZipWriter};

use super::settings::{self, Setting, marked};
use super::{BundleFormat, BundleInput, FormatError, Outcome, manifest};
use crate::claim::{Desired, NextStep, Rendered};
use crate::code::Code;
use crate::connector::Items;
use crate::connector::choices::OwnPaths;
use crate::edit::change_strings;
use crate::handlers::plugin::DATA_HOME;
use crate::host::{ManifestField, PACKAGE_FILE, SettingsForm};
use crate::render::notes::Loss;
use crate::surface::Surface;

const FORMAT: BundleFormat = BundleFormat::Archive;
/// The connector's own files lie in this folder of the archive.
const FOLDER: &str = "server";

pub fn file_name(id: &str) -> String {
    format!("{id}.mcpb")
}

pub fn render(bundle: &BundleInput, items: &Items, settings: &[Setting]) -> Outcome {
    let (name, server) = super::only_server(items, FORMAT)?;
    let file = file_name(&items.id);
    let claim = bundle.claim(
        FORMAT,
        &file,
        Desired::File { bytes: bytes(bundle, items, settings)?.into(), executable: false, private: false },
    );
    let given = [("cwd", server.cwd.is_some()), ("timeoutMs", server.timeout_ms.is_some())];
    let note = |(field, _): (&'static str, bool)| {
        FORMAT.warning(Code::Lossy, Some(Surface::Mcp), Some(name), format!("In {file}, {}.", Loss::Dropped(field)))
    };
    let step = NextStep { subject: claim.subject.clone(), text: format!("Claude Desktop: open {file}") };
    Ok(Rendered {
        claims: vec![claim],
        notes: given.into_iter().filter(|(_, is_given)| *is_given).map(note).collect(),
        next_steps: vec![step],
    })
}

/// The bytes depend on nothing but the files: each has the same date, and one of two modes.
pub fn bytes(bundle: &BundleInput, items: &Items, settings: &[Setting]) -> Result<Vec<u8>, FormatError> {
    let manifest = format!("{:#}\n", manifest(bundle, items, settings)?);
    let own = Some(bundle.own_files).filter(|_| items.servers.values().any(|server| server.names_own_files));
    let package = own.and_then(|own| own.package_type).map(|kind| json!({ "type": kind }).to_string());
    let mut files = vec![("manifest.json".to_owned(), manifest.as_bytes(), false)];
    for (name, file) in own.into_iter().flat_map(|own| &own.files) {
        files.push((format!("{FOLDER}/{name}"), &file.bytes[..], file.executable));
    }
    files.extend(package.as_ref().map(|text| (PACKAGE_FILE.to_owned(), text.as_bytes(), false)));
    zipped(files).map_err(|error| FormatError {
        code: Code::WriteFailed,
        detail: format!("The format {FORMAT} cannot hold the connector's files: {error}."),
    })
}

/// Each file is its name, its bytes and whether it is executable.
fn zipped(files: Vec<(String, &[u8], bool)>) -> ZipResult<Vec<u8>> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().last_modified_time(DateTime::DEFAULT).system(System::Unix);
    for (name, bytes, is_executable) in files {
        archive.start_file(name, options.unix_permissions(if is_executable { 0o755 } else { 0o644 }))?;
        archive.write_all(bytes)?;
    }
    archive.finish().map(Cursor::into_inner)
}

fn manifest(bundle: &BundleInput, items: &Items, settings: &[Setting]) -> Result<Value, FormatError> {
    use ManifestField::{Author, Description, DisplayName, Homepage, Keywords, License, Version};
    let (name, server) = super::only_server(items, FORMAT)?;
    super::require(
        FORMAT,
        &[Version, Description, Author].map(|it| (it.into(), manifest::field(bundle, it).is_some())),
    )?;
    super::refuse_limits(FORMAT, name, server)?;
    let settings = &settings::with_variables(settings, server);
    let folders = OwnPaths {
        root: marked(&format!("${{__dirname}}/{FOLDER}")),
        data: marked(&format!("${{HOME}}/{DATA_HOME}/{}", items.id)),
    };
    let server = settings::spelled(bundle, settings, server, &folders, &|it| marked(&it.in_user_config()));
    let Some(command) = &server.command else {
        return Err(FormatError::of_field(format!(
            "The format {FORMAT} needs a server with a `command`, and \"{name}\" has a `url`; leave the format out."
        )));
    };
    let script = [command].into_iter().chain(&server.args).find_map(|word| word.strip_prefix(&folders.root));
    let kind = match command.as_str() {
        "node" | "npx" => "node",
        "python" | "python3" => "python",
        _ => "binary",
    };
    let mut config = json!({ "command": command, "args": server.args, "env": server.env });
    change_strings(&mut config, &settings::unmarked);

    let mut manifest =
        Map::from_iter([("manifest_version".to_owned(), json!("0.3")), ("name".to_owned(), json!(items.id))]);
    manifest.extend(manifest::field(bundle, DisplayName).map(|name| ("display_name".to_owned(), name)));
    manifest.extend(manifest::fields(bundle, &[Version, Description, Author, Homepage, License, Keywords]));
    manifest.extend(bundle.repository.map(|it| ("repository".to_owned(), json!({ "type": "git", "url": it.url }))));
    let entry_point = script.map_or(command.clone(), |script| format!("{FOLDER}{script}"));
    manifest.insert("server".to_owned(), json!({ "type": kind, "entry_point": entry_point, "mcp_config": config }));
    let used = Vec::from_iter(settings.iter().filter(|it| config.to_string().contains(&it.in_user_config())).cloned());
    if !used.is_empty() {
        manifest.insert("user_config".to_owned(), settings::declaration(&used, SettingsForm::UserConfig).1);
    }
    Ok(manifest.into())
}
