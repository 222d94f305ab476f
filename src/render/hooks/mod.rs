//! Places hooks: one entry for each event in the host's configuration, or one plugin module.

pub mod content;

use std::path::{Path, PathBuf};

use serde_json::Value;

use self::content::HookEntry;
use super::{RenderInput, SurfaceRenderer, handler_files};
use crate::claim::{Desired, Ownership};
use crate::code::Code;
use crate::edit::{self, Format};
use crate::env::Os;
use crate::fs::paths;
use crate::handlers::adapter::HookAdapter;
use crate::handlers::command::SavedCommand;
use crate::host::{HookConfig, Host, fill};
use crate::surface::Surface;

pub fn render(out: &mut SurfaceRenderer) {
    let RenderInput { items, env, .. } = out.input;
    for (host, place) in handler_files::supported_hosts(out) {
        let adapters = adapters(out, host);
        let Some(row) = adapters.first().map(|adapter| adapter.row) else { continue };
        let path = handler_files::named(&place, &[("<name>", items.id.clone().into())]);
        if let Some(template) = &row.module {
            let saved = SavedCommand::new(env, &items.id, &path, None, &["hook", host.runs_as()]);
            out.claim(host, None, &path, Desired::text(content::module(items, &adapters, template, &saved)));
        }
        if let Some(config) = &row.config {
            claim_entries(out, config, &path, &adapters);
        }
        for (file, fields) in &row.beside {
            let text = format!("{:#}\n", fill::value(fields, &[("<name>", items.id.clone().into())]));
            out.claim(host, None, paths::join(&path, &format!("../{file}")), Desired::text(text));
        }
        if row.first_only {
            warn_of_hiding(out, host, &path);
        }
    }
}

/// Returns an adapter for each declared event that the host has. It warns of the others, and of each loss.
pub fn adapters(out: &mut SurfaceRenderer, host: &'static Host) -> Vec<HookAdapter> {
    let mut adapters = Vec::new();
    for (&event, hooks) in &out.input.items.hooks {
        let name = event.as_str();
        let Some(adapter) = HookAdapter::new(host, event) else {
            let detail = format!("{} has no {name} event, so that hook does not run there.", host.name);
            out.warn(Code::Unsupported, host, Some(name), detail);
            continue;
        };
        out.lossy(host, name, &content::losses(&adapter, hooks));
        adapters.push(adapter);
    }
    adapters
}

fn claim_entries(out: &mut SurfaceRenderer, config: &HookConfig, path: &Path, adapters: &[HookAdapter]) {
    let (path, format, root) = older_file(out, config, path).unwrap_or((path.to_owned(), config.format, None));
    let (HookAdapter { host, row, .. }, RenderInput { items, env, .. }) = (adapters[0], out.input);
    let template = match config.windows_entry.as_ref().filter(|_| env.os == Os::Windows) {
        Some(_) if env.destination().is_committed => {
            let detail =
                format!("{} cannot run these hooks through cmd; start it in Git Bash, or use user scope.", host.name);
            out.warn(Code::Inactive, host, None, detail);
            &config.entry
        }
        for_windows => for_windows.unwrap_or(&config.entry),
    };
    for (key, value) in &config.scaffold {
        let desired =
            Desired::Key { format, at: vec![key.clone()], value: value.clone(), ownership: Ownership::Scaffold };
        out.claim(host, Some(key), &path, desired);
    }
    let has_forms = config.wrapper.is_some() || config.takes_claude_names;
    let text = has_forms.then(|| out.input.view.text(&path)).flatten();
    let document = text.and_then(|text| edit::read(format, &text).ok()).unwrap_or_default();
    for adapter in &Vec::from_iter(adapters.iter().flat_map(HookAdapter::for_each_name)) {
        let event = adapter.event.as_str();
        let saved =
            SavedCommand::new(env, &items.id, &path, row.project_variable.as_deref(), &["hook", host.runs_as(), event]);
        let HookEntry { at, identity, value } = content::entry(items, adapter, config, template, &saved);
        let at = in_form_of(&document, config, adapter, root.iter().cloned().chain(at).collect());
        out.claim(host, Some(event), &path, Desired::Item { format, at, identity, value, ownership: Ownership::Whole });
    }
}

/// Returns the path of an event's array as the user's file spells it, where the host takes several forms.
fn in_form_of(document: &Value, config: &HookConfig, adapter: &HookAdapter, usual: Vec<String>) -> Vec<String> {
    let wrapper = config.wrapper.iter().filter(|key| document.get(key).is_some());
    let at: Vec<String> = wrapper.cloned().chain(usual).collect();
    let respell =
        |key: &String| if key == adapter.event_name { adapter.event.as_str().to_owned() } else { key.clone() };
    let respelled: Vec<String> = at.iter().map(respell).collect();
    if config.takes_claude_names && edit::value_at(document, &respelled).is_some() { respelled } else { at }
}

/// The host loads the project's hook file in place of the user's.
fn warn_of_hiding(out: &mut SurfaceRenderer, host: &Host, ours: &Path) {
    let RenderInput { env, view, prior, .. } = out.input;
    let others = env
        .scope
        .others()
        .filter(|scope| !scope.destination().is_excluded())
        .filter_map(|scope| host.usual_path(Surface::Hooks, &env.at(scope), view));
    for other in others.filter(|other| other != ours && view.exists(other)) {
        let (shown, other_shown, name) = (out.show(ours), other.display(), &host.name);
        if !env.destination().is_in_project {
            let detail = format!(
                "{name} ignores {shown} in a project with a hook file of its own, such as {other_shown}; install at project scope there."
            );
            out.warn_at(Code::Inactive, host, ours, detail);
        } else if !view.exists(ours) || prior.has_created(ours) {
            let detail = format!(
                "{shown} hides {other_shown} from {name} in this project; copy the hooks that you need here into it, or install at user scope instead."
            );
            out.warn_at(Code::Hides, host, ours, detail);
        }
    }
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
