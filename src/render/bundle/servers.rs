//! Renders a plugin's servers, each with the host's own words for the plugin's folders and settings.

use std::cell::RefCell;
use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::plugin::{Parts, Plugin};
use super::settings::{self, Setting, marked};
use crate::connector::Server;
use crate::connector::choices::{DATA, OwnPaths, ROOT};
use crate::edit::change_strings;
use crate::handlers::command::SavedCommand;
use crate::handlers::plugin::{FILES, START};
use crate::host::{Mcp, SettingsForm, WorkingFolder};
use crate::render::mcp::entry::{self, ServerEntry};
use crate::render::mcp::through_runner;
use crate::render::notes::{LeftOut, Loss};
use crate::render::renderer::SurfaceRenderer;
use crate::surface::Surface;

const SERVERS_KEY: &str = "mcpServers";

pub fn render(plugin: &Plugin, out: &mut SurfaceRenderer, parts: &mut Parts) {
    let Some(dialect) = plugin.row.mcp.as_ref().or(plugin.host.mcp.as_deref()) else { return };
    let mut entries = Map::new();
    for (name, server) in out.input.items.servers_for(&plugin.host.id) {
        // Where the host cannot read a variable into some field, a default may do.
        match build(plugin, dialect, name, server, false)
            .or_else(|why| build(plugin, dialect, name, server, true).map_err(|_| why))
        {
            Ok((ServerEntry { mut value, losses }, needs_runner)) => {
                change_strings(&mut value, &settings::unmarked);
                parts.needs_runner |= needs_runner;
                out.lossy(plugin.host, name, &losses);
                entries.insert(name.to_owned(), value);
            }
            Err(why) => out.leave_out(plugin.host, name, &why),
        }
    }
    if entries.is_empty() {
        return;
    }
    match plugin.place(Surface::Mcp) {
        Some(file) => {
            let mut document = plugin.row.mcp.as_ref().map(|it| it.file_extra.clone()).unwrap_or_default();
            document.insert(SERVERS_KEY.to_owned(), entries.into());
            out.claim(plugin.host, Some("servers"), plugin.path(file), super::json_file(&Value::Object(document)));
        }
        None => drop(parts.inline.insert(dialect.root.join("."), entries.into())),
    }
}

/// Returns the entry, and whether the server starts through the runner. With `fixes_defaults`, a setting that would be
/// a variable is written as its default.
fn build(
    plugin: &Plugin,
    dialect: &Mcp,
    name: &str,
    server: &Server,
    fixes_defaults: bool,
) -> Result<(ServerEntry, bool), LeftOut> {
    let (mut server, mut losses) = (server.clone(), Vec::new());
    let Start { folders, runner } = start(plugin, dialect, &mut server, &mut losses)?;
    let fixed = RefCell::new(BTreeSet::new());
    let spell = |setting: &Setting| {
        reference(plugin, dialect, setting, fixes_defaults).unwrap_or_else(|| {
            fixed.borrow_mut().insert(setting.input.name.clone());
            settings::as_text(setting.input.default.as_deref().unwrap_or_default())
        })
    };
    let mut server = settings::spelled(plugin.bundle, plugin.settings, &server, &folders, &spell);
    if let Some(root) = &runner {
        server = through_runner(&SavedCommand::in_plugin(root, &[START]), server);
    }
    if server.names_own_files && server.command.is_some() && plugin.row.root_in_servers.as_deref() == Some(".") {
        server.cwd = Some(".".to_owned());
    }
    let mut entry = entry::build(dialect, plugin.bundle.env, &Default::default(), name, &server)?;
    entry.losses.extend(losses.into_iter().chain(fixed.take().into_iter().map(Loss::FixedInput)));
    Ok((entry, runner.is_some()))
}

/// This is how a server finds the connector's folders.
struct Start {
    folders: OwnPaths,
    /// If it starts through the runner, this is the host's name for the plugin's folder.
    runner: Option<String>,
}

/// Decides how the server starts, and changes its `cwd` and `command` where the host would misread them.
fn start(plugin: &Plugin, dialect: &Mcp, server: &mut Server, losses: &mut Vec<Loss>) -> Result<Start, LeftOut> {
    let (row, tokens, working_folder) = (plugin.row, &plugin.tokens, plugin.format.mcp.working_folder);
    let is_own = |text: &String| server.names_own_files && (text.starts_with(ROOT) || text.starts_with(DATA));
    let (has_own_cwd, is_relative) =
        (server.cwd.as_ref().is_some_and(is_own), row.root_in_servers.as_deref() == Some("."));
    let starts_in_plugin = working_folder == WorkingFolder::Plugin || is_relative && server.names_own_files;
    // A relative `cwd` would start from the plugin, and the author meant the project.
    let is_misread = |cwd: &String| starts_in_plugin || working_folder == WorkingFolder::ByCwd && !cwd.starts_with('/');
    if !has_own_cwd && server.cwd.take_if(|cwd| is_misread(cwd)).is_some() {
        losses.push(Loss::Dropped("cwd"));
    }
    losses.extend((starts_in_plugin && !has_own_cwd && server.command.is_some()).then_some(Loss::StartsInPlugin));

    let mut folders = OwnPaths { root: tokens.root.clone(), data: tokens.data.clone() };
    if !server.names_own_files || plugin.is_in_module(Surface::Mcp) {
        return Ok(Start { folders, runner: None });
    }
    let root =
        marked(row.root_in_servers.as_ref().filter(|_| server.command.is_some()).ok_or(LeftOut::NoFolderInServer)?);
    let needs_runner = row.data_in_servers.is_none() && server.strings().any(|text| text.contains(DATA))
        || has_own_cwd && (is_relative || dialect.fields.cwd.is_empty());
    if !(needs_runner && is_relative) {
        folders.root = format!("{root}/{FILES}");
    }
    folders.data = row.data_in_servers.as_deref().map_or(folders.data, marked);
    // Such a host fills nothing in the command, and takes a relative one from the plugin.
    if let Some(command) = server.command.as_mut().filter(|_| working_folder == WorkingFolder::Plugin) {
        *command = command.replace(ROOT, &format!("./{FILES}"));
    }
    Ok(Start { folders, runner: needs_runner.then_some(root) })
}

/// Returns `None` where only the setting's default can be written.
fn reference(plugin: &Plugin, dialect: &Mcp, setting: &Setting, fixes_defaults: bool) -> Option<String> {
    let (variable, takes_default) = (&setting.variable, dialect.variables.with_default.is_some());
    match (plugin.format.settings, &setting.input.default) {
        (Some(SettingsForm::UserConfig), _) => Some(marked(&setting.in_user_config())),
        (Some(SettingsForm::Variables), _) => Some(format!("${{env:{variable}}}")),
        (_, Some(default)) if fixes_defaults || !takes_default || default.contains(['}', '$']) => None,
        (_, Some(default)) => Some(format!("${{env:{variable}:-{default}}}")),
        (_, None) if takes_default && !setting.input.required => Some(format!("${{env:{variable}:-}}")),
        (_, None) => Some(format!("${{env:{variable}}}")),
    }
}
