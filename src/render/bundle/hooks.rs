//! Renders a plugin's hooks, which start the runner in the plugin.

use agent_connector_launcher::manifest::{InPlugin, Manifest};
use serde_json::{Value, json};

use super::plugin::{Parts, Plugin};
use super::{BundleFormat, prompts};
use crate::claim::{Desired, Rendered};
use crate::code::Code;
use crate::connector::choices::variable_of;
use crate::connector::{Hook, Items, OnError, Run};
use crate::handlers::command::SavedCommand;
use crate::hook_event::HookEvent;
use crate::host::{MemoryForm, RUNTIME};
use crate::render::hooks::{adapters, content};
use crate::render::renderer::SurfaceRenderer;
use crate::render::{RenderInput, manifests};
use crate::surface::Surface;

/// Adds a hook for the memory and one for the legend, where nothing else can tell the model. Tells whether the plugin
/// then has any hook.
pub fn add_context(plugin: &Plugin, items: &mut Items, parts: &Parts, rendered: &mut Rendered) -> bool {
    let (host, row) = (plugin.host, plugin.row);
    if !plugin.takes(items, Surface::Hooks) {
        items.hooks.clear();
    }
    let memory = (row.memory == MemoryForm::Hook && plugin.takes(items, Surface::Memory))
        .then(|| prompts::memory_text(plugin, items));
    let mut warn = |code, surface, detail| {
        rendered.notes.push(BundleFormat::Plugin(&host.id).warning(code, Some(surface), None, detail));
    };
    let size = memory.as_ref().map_or(0, |text| text.chars().count());
    if let Some(limit) = row.max_context.filter(|&limit| size > limit) {
        let detail = format!(
            "The memory has {size} characters, and {} takes {limit} from a plugin's hook; shorten it, or move some into a skill.",
            host.name
        );
        warn(Code::Budget, Surface::Memory, detail);
    }
    let legend = (parts.needs_legend && row.module.is_none() && plugin.is_for_host).then(|| plugin.tokens.legend());
    for text in legend.into_iter().chain(memory) {
        let hook = Hook {
            run: Run::Context(text),
            source: String::new(),
            matcher: None,
            timeout_ms: Some(1000),
            on_error: OnError::default(),
        };
        items.hooks.entry(HookEvent::SessionStart).or_default().insert(0, hook);
    }
    if let Some(step) = row.hooks_need.as_ref().filter(|_| !items.hooks.is_empty()) {
        let what = if size > 0 { "hooks, which also bring its memory," } else { "hooks" };
        warn(
            Code::Inactive,
            Surface::Hooks,
            format!("In {} the plugin's {what} are off until users {step}.", host.name),
        );
    }
    !items.hooks.is_empty()
}

pub fn render(plugin: &Plugin, out: &mut SurfaceRenderer, parts: &mut Parts) {
    let (host, items, adapters) = (plugin.host, out.input.items, adapters(out, plugin.host));
    let (Some(row), Some(place)) = (adapters.first().map(|adapter| adapter.row), plugin.place(Surface::Hooks)) else {
        return;
    };
    let root = plugin.row.root_in_hooks.as_ref().unwrap_or(&plugin.tokens.plugin);
    if let Some(template) = &row.module {
        let saved = SavedCommand::in_plugin(root, &["hook", host.runs_as()]);
        out.claim(host, None, plugin.path(place), Desired::text(content::module(items, &adapters, template, &saved)));
    }
    if let Some(config) = &row.config {
        let mut document = Value::Object(config.scaffold.clone());
        for adapter in &adapters {
            let saved = SavedCommand::in_plugin(root, &["hook", host.runs_as(), adapter.event.as_str()]);
            document["hooks"][adapter.event_name] =
                json!([content::entry(items, adapter, config, &config.entry, &saved).value]);
        }
        out.claim(host, None, plugin.path(place), super::json_file(&document));
    }

    let path = Manifest::path(&plugin.path(RUNTIME), host.runs_as());
    let manifest = runner_manifest(plugin, &out.input);
    out.claim(host, None, path, super::json_file(&json!(manifest)));
    parts.needs_runner = true;
}

fn runner_manifest(plugin: &Plugin, input: &RenderInput) -> Manifest {
    let (host, items) = (plugin.host, input.items);
    let mut manifest = manifests::manifest(input, host, &[(&host.id, Surface::Hooks)].into());
    let settings = plugin.settings.iter().filter(|it| !it.input.secret && items.runs_commands());
    let defaults = settings.clone().filter_map(|it| Some((&it.input.name, it.input.default.as_ref()?)));
    let values = defaults.chain(plugin.bundle.fixed.iter().filter(|_| items.runs_commands()));
    manifest.variables = values.map(|(name, value)| (variable_of(name), value.clone())).collect();
    manifest.plugin = Some(InPlugin {
        data_variable: plugin.row.data_variable.clone(),
        server_prefix: plugin.server_prefix(),
        settings: settings.map(|it| (variable_of(&it.input.name), it.variable.clone())).collect(),
    });
    manifest
}
