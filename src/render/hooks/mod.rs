//! Places hooks: one entry for each event in the host's configuration, or one plugin module.

mod content;

use std::path::{Path, PathBuf};

use self::content::HookEntry;
use super::{RenderInput, SurfaceRenderer, handler_files};
use crate::claim::{Desired, Ownership};
use crate::code::Code;
use crate::edit::{self, Format};
use crate::env::Os;
use crate::handlers::command::SavedCommand;
use crate::host::{HookConfig, Host};
use crate::runner::adapter::HookAdapter;

pub fn render(out: &mut SurfaceRenderer) {
    let RenderInput { items, env, .. } = out.input;
    for (host, place) in handler_files::supported_hosts(out) {
        let adapters = adapters(out, host);
        let Some(row) = adapters.first().map(|adapter| adapter.row) else { continue };
        let path = handler_files::named(&place, &[("<name>", items.id.clone().into())]);
        if let Some(template) = &row.module {
            let saved = SavedCommand::new(env, &items.id, None, &["hook", host.runs_as()]);
            out.claim(host, None, &path, Desired::text(content::module(items, &adapters, template, &saved)));
        }
        if let Some(config) = &row.config {
            claim_entries(out, config, &path, &adapters);
        }
    }
}

/// Returns an adapter for each declared event that the host has. It warns of the others, and of each loss.
fn adapters(out: &mut SurfaceRenderer, host: &'static Host) -> Vec<HookAdapter> {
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
    for adapter in adapters {
        let event = adapter.event.as_str();
        let saved =
            SavedCommand::new(env, &items.id, row.project_variable.as_deref(), &["hook", host.runs_as(), event]);
        let HookEntry { at, identity, value } = content::entry(items, adapter, config, template, &saved);
        let at = root.iter().cloned().chain(at).collect();
        out.claim(host, Some(event), &path, Desired::Item { format, at, identity, value, ownership: Ownership::Whole });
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
