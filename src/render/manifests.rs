//! Works out the manifest that tells the runner and the launcher what one host has installed.

use std::collections::{BTreeMap, BTreeSet};

use agent_connector_launcher::manifest::{self, Handler, Launcher, Manifest, SavedEvent, SavedStatusline};
use serde_json::json;

use super::RenderInput;
use crate::connector::{Hook, OnError, Run};
use crate::destination::HandlerStart;
use crate::handlers::adapter::HookAdapter;
use crate::handlers::protocol::Protocol;
use crate::handlers::replies;
use crate::hook_event::HookEvent;
use crate::host::{self, Host};
use crate::ids::HostId;
use crate::surface::Surface;

pub fn handlers(hooks: &[Hook]) -> Vec<Handler> {
    let is_own_list = hooks.iter().enumerate().all(|(index, hook)| hook.run == Run::Inline { variant: None, index });
    let saved = |hook: &Hook| Handler {
        matcher: hook.matcher.clone(),
        timeout_ms: hook.timeout_ms,
        deny_on_error: hook.on_error == OnError::Deny,
        run: (!is_own_list).then(|| match hook.run.clone() {
            Run::Inline { variant, index } => manifest::Run::Inline { variant, index },
            Run::Command { command, background } => manifest::Run::Command { command, background },
            Run::Module(module) => manifest::Run::Module { module },
            Run::Context(context) => manifest::Run::Context { context },
        }),
    };
    hooks.iter().map(saved).collect()
}

/// Hosts that run as one share a manifest, so it holds what any of them is `served`.
pub fn manifest(input: &RenderInput, host: &'static Host, served: &BTreeSet<(&HostId, Surface)>) -> Manifest {
    let RenderInput { items, location, env, .. } = *input;
    let host = host::find(host.runs_as()).unwrap_or(host);
    let sharing = |surface: Surface| {
        let hosts = served.iter().filter(move |(_, it)| *it == surface && items.declares(surface));
        hosts.filter_map(|(id, _)| host::find(id)).filter(move |other| other.runs_as() == host.runs_as())
    };
    let is_fired = |event: &HookEvent| sharing(Surface::Hooks).any(|host| HookAdapter::new(host, *event).is_some());
    let events: Vec<HookEvent> = items.hooks.keys().copied().filter(is_fired).collect();
    let adapters: Vec<HookAdapter> = events.iter().filter_map(|&event| HookAdapter::new(host, event)).collect();
    let saved = |adapter: &HookAdapter| {
        let handlers = handlers(&items.hooks[&adapter.event]);
        let deadline_ms = manifest::deadline_ms(&handlers, adapter.max_seconds());
        (adapter.event.as_str().to_owned(), SavedEvent { deadline_ms, handlers })
    };
    let guests = adapters.first().into_iter().flat_map(|adapter| &adapter.row.guests).map(|guest| &guest.host);
    // The entries may be there only for a guest that shares them.
    let is_shared = sharing(Surface::Hooks).any(|other| guests.clone().any(|guest| *guest == other.id));
    let senders = guests.chain(is_shared.then_some(&host.id));
    let has = |surface| sharing(surface).next().is_some();
    let protocol = Protocol::new(host, &items.id, &events, has(Surface::Statusline)).for_manifest();
    Manifest {
        version: manifest::VERSION,
        connector: items.id.clone(),
        package: location.package.clone(),
        module: location.module.clone(),
        runner: None,
        hooks: adapters.iter().map(saved).collect(),
        statusline: has(Surface::Statusline).then(|| SavedStatusline { deadline_ms: manifest::deadline_ms(&[], None) }),
        actions: items.actions.iter().filter(|_| has(Surface::Actions)).map(|action| action.id.clone()).collect(),
        servers: items.servers.keys().cloned().collect(),
        muted: senders.filter(|id| !items.wants(id, Surface::Hooks)).map(HostId::to_string).collect(),
        variables: if items.runs_commands() { items.hook_variables.clone() } else { BTreeMap::new() },
        references: if adapters.is_empty() { BTreeMap::new() } else { items.references.clone() },
        launcher: (env.destination().handler_start == HandlerStart::Launcher).then(|| launcher(input, &adapters)),
        protocol: Some(json!(protocol)),
        plugin: None,
    }
}

fn launcher(input: &RenderInput, adapters: &[HookAdapter]) -> Launcher {
    let node = input.location.node.clone();
    let Some(any) = adapters.first() else { return Launcher { node, ..Launcher::default() } };
    let refusal =
        |adapter: &HookAdapter| Some((adapter.event.as_str().to_owned(), replies::refusal(adapter, &input.items.id)?));
    let may_deny =
        |adapter: &&HookAdapter| input.items.hooks[&adapter.event].iter().any(|hook| hook.on_error == OnError::Deny);
    Launcher {
        node,
        tool_at: any.dialect.payload.get("toolName").cloned().unwrap_or_default(),
        tools: any.tool_names(),
        guest_fields: any.row.guests.iter().flat_map(|guest| guest.fields.clone()).collect(),
        refusals: adapters.iter().filter(may_deny).filter_map(refusal).collect(),
    }
}
