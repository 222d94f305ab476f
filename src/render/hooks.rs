//! Hooks: one entry for each event in the host's configuration, or one plugin module.
//!
//! An entry has no matcher, and all of an event's handlers share it. So its text stays the same when they change, and
//! matchers mean the same on every host.

use std::path::{Path, PathBuf};

use agent_connector_launcher::manifest;
use serde_json::{Value, json};

use super::{RenderInput, SurfaceRenderer, handler_files};
use crate::claim::{Desired, Ownership};
use crate::code::Code;
use crate::connector::Hook;
use crate::destination::Scope;
use crate::edit::{self, Format};
use crate::env::Os;
use crate::handlers::command::{self, SavedCommand};
use crate::host::{HookConfig, Host, Shell, fill};
use crate::runner::adapter::HookAdapter;
use crate::runner::reply;

pub fn render(out: &mut SurfaceRenderer) {
    let RenderInput { items, env, .. } = out.input;
    for (host, place) in handler_files::supported_hosts(out) {
        let adapters = adapters(out, host);
        let Some(row) = adapters.first().map(|adapter| adapter.row) else { continue };
        let path = handler_files::named(&place, &[("<name>", items.id.clone().into())]);
        if let Some(template) = &row.module {
            let command = SavedCommand::new(env, &items.id, None, &["hook", host.runs_as()]).argv();
            let events: Vec<&str> = adapters.iter().map(|adapter| adapter.event.as_str()).collect();
            let settings = json!({ "connector": items.id, "command": command, "events": events });
            out.claim(host, None, &path, handler_files::module(&items.id, &["ask", template], &settings));
        }
        if let Some(config) = &row.config {
            entries(out, config, &path, &adapters);
        }
    }
}

/// For the declared events that the host has. Warns of the others, and of what it would not honour.
fn adapters(out: &mut SurfaceRenderer, host: &'static Host) -> Vec<HookAdapter> {
    let mut adapters = Vec::new();
    for (&event, hooks) in &out.input.items.hooks {
        let name = event.as_str();
        let Some(adapter) = HookAdapter::new(host, event) else {
            let detail = format!("{} has no {name} event, so that hook does not run there.", host.name);
            out.warn(Code::Unsupported, host, Some(name), detail);
            continue;
        };
        let mut losses = reply::possible_losses(&adapter);
        let names_server = adapter.tool_names().mcp.is_some_and(|form| form.contains("<server>"));
        if !names_server && hooks.iter().flat_map(|hook| &hook.matcher).any(|matcher| matcher.contains("mcp__")) {
            losses.push("no tool's name has its MCP server in it, so `mcp__` matches nothing".to_owned());
        }
        out.lossy(host, name, &losses);
        adapters.push(adapter);
    }
    adapters
}

fn entries(out: &mut SurfaceRenderer, config: &HookConfig, path: &Path, adapters: &[HookAdapter]) {
    let (path, format, root) = older_file(out, config, path).unwrap_or((path.to_owned(), config.format, None));
    let (host, env) = (adapters[0].host, out.input.env);
    let for_windows = config.windows_entry.as_ref().filter(|_| env.os == Os::Windows);
    if for_windows.is_some() && env.scope == Scope::Project {
        let detail =
            format!("{} cannot run these hooks through cmd; start it in Git Bash, or use user scope.", host.name);
        out.warn(Code::Inactive, host, None, detail);
    }
    let entry = for_windows.filter(|_| env.scope == Scope::User).unwrap_or(&config.entry);
    let identity = fill::pointer_to(entry, "<command>").unwrap_or_default();
    for (key, value) in &config.scaffold {
        let desired =
            Desired::Key { format, at: vec![key.clone()], value: value.clone(), ownership: Ownership::Scaffold };
        out.claim(host, Some(key), &path, desired);
    }
    for adapter in adapters {
        let values = values(&out.input, config, adapter, &out.input.items.hooks[&adapter.event]);
        let at = root.iter().cloned().chain(config.at.iter().map(|key| fill::text(key, &values))).collect();
        let value = fill::value(entry, &values);
        let desired = Desired::Item { format, at, identity: identity.clone(), value, ownership: Ownership::Whole };
        out.claim(host, Some(adapter.event.as_str()), &path, desired);
    }
}

fn values(
    input: &RenderInput,
    config: &HookConfig,
    adapter: &HookAdapter,
    hooks: &[Hook],
) -> [(&'static str, Value); 6] {
    let HookAdapter { host, row, event, .. } = adapter;
    let id = &input.items.id;
    let saved =
        SavedCommand::new(input.env, id, row.project_variable.as_deref(), &["hook", host.runs_as(), event.as_str()]);
    let seconds = manifest::host_seconds(&handler_files::handlers(hooks));
    let seconds = config.max_seconds.get(event).map_or(seconds, |&most| seconds.min(most));
    [
        ("<command>", command::never_failing(saved.line(row.windows_shell)).into()),
        ("<powershell>", command::never_failing(saved.line_for(Shell::Powershell)).into()),
        ("<event>", adapter.event_name.into()),
        ("<name>", id.clone().into()),
        ("<seconds>", seconds.into()),
        ("<milliseconds>", (seconds * 1000).into()),
    ]
}

/// Making the usual file would switch off the hooks that the user has in the older one.
fn older_file(out: &SurfaceRenderer, config: &HookConfig, usual: &Path) -> Option<(PathBuf, Format, Option<String>)> {
    let older = config.older.as_ref().filter(|_| !out.input.view.exists(usual))?;
    let path = usual.with_file_name(&older.file);
    let text = out.input.view.text(&path)?;
    // A file that does not parse may hold hooks too. The planner says what is wrong with it.
    let has_hooks = edit::read(older.format, &text).map_or(text.contains(&older.root), |settings| {
        settings[&older.root].as_object().is_some_and(|all| !all.is_empty())
    });
    has_hooks.then(|| (path, older.format, Some(older.root.clone())))
}
