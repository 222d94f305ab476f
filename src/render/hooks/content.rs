//! Puts hooks into a host's dialect. It knows nothing of where the result goes, or of how the command finds its files.
//!
//! An entry has no matcher, and all of an event's handlers share it. So its text stays the same when they change, and
//! matchers mean the same on every host.

use agent_connector_launcher::manifest;
use serde_json::{Value, json};

use crate::connector::{Hook, Items};
use crate::handlers::adapter::HookAdapter;
use crate::handlers::command::SavedCommand;
use crate::handlers::replies;
use crate::host::{HookConfig, Shell, fill};
use crate::render::notes::Loss;
use crate::render::{manifests, modules};

const USUAL_TOOLS: [&str; 7] = ["Bash", "Read", "Write", "Edit", "Grep", "Glob", "WebFetch"];

/// An entry is one element of the array at `at`. The JSON pointer `identity` leads to its command.
pub struct HookEntry {
    pub at: Vec<String>,
    pub identity: String,
    pub value: Value,
}

/// `template` is one of the config's entries.
pub fn entry(
    items: &Items,
    adapter: &HookAdapter,
    config: &HookConfig,
    template: &Value,
    saved: &SavedCommand,
) -> HookEntry {
    let seconds = manifest::host_seconds(&manifests::handlers(&items.hooks[&adapter.event]), adapter.max_seconds());
    let values = [
        ("<command>", saved.hook_line(adapter.row, None).into()),
        ("<powershell>", saved.hook_line(adapter.row, Some(Shell::Powershell)).into()),
        ("<event>", adapter.event_name.into()),
        ("<name>", items.id.clone().into()),
        ("<seconds>", seconds.into()),
        ("<milliseconds>", (seconds * 1000).into()),
    ];
    let mut value = fill::value(template, &values);
    if config.watches.contains(&adapter.event) {
        let names =
            items.hooks[&adapter.event].iter().flat_map(|hook| &hook.matcher).map(|matcher| matcher.replace('\\', ""));
        value["matcher"] = Vec::from_iter(names).join("|").into();
    }
    HookEntry {
        at: config.at.iter().map(|key| fill::text(key, &values)).collect(),
        identity: fill::pointer_to(template, "<command>").unwrap_or_default(),
        value,
    }
}

/// Returns the text of the plugin module for a host that loads JavaScript.
pub fn module(items: &Items, adapters: &[HookAdapter], template: &str, saved: &SavedCommand) -> String {
    let events: Vec<&str> = adapters.iter().map(|adapter| adapter.event.as_str()).collect();
    let settings = json!({ "connector": items.id, "command": saved.argv(), "events": events });
    modules::module(&items.id, &["call", "ask", template], &settings, saved.is_in_plugin())
}

/// Returns what the host would not honour of one event's hooks.
pub fn losses(adapter: &HookAdapter, hooks: &[Hook]) -> Vec<Loss> {
    let names_server = adapter.tool_names().mcp.is_some_and(|form| form.contains("<server>"));
    let needs_server = hooks.iter().flat_map(|hook| &hook.matcher).any(|matcher| matcher.contains("mcp__"));
    let mut of_replies = Vec::new();
    for loss in hooks.iter().flat_map(|hook| replies::possible_losses(adapter, &hook.source)).map(Loss::Reply) {
        if !of_replies.contains(&loss) {
            of_replies.push(loss);
        }
    }
    let of_names = (needs_server && !names_server).then_some(Loss::NoServerInToolNames);
    of_replies.into_iter().chain(of_names).chain(unknown_tools(adapter, hooks).map(Loss::NoSuchTool)).collect()
}

/// Returns the usual tools that a matcher singles out, and that the host's hooks never see.
fn unknown_tools(adapter: &HookAdapter, hooks: &[Hook]) -> impl Iterator<Item = &'static str> {
    let (known, same_names) = (adapter.tool_names().names, adapter.host.tools.same_names);
    let mut handlers = manifests::handlers(hooks);
    // A matcher that fits a made-up name singles out no tool.
    handlers.retain(|handler| !handler.matches(&["any-other-tool".to_owned()]));
    USUAL_TOOLS.into_iter().filter(move |tool| {
        !same_names
            && !known.values().flatten().any(|name| name == tool)
            && handlers.iter().any(|handler| handler.matches(&[tool.to_string()]))
    })
}
