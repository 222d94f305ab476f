//! Takes one event through its handlers. JavaScript only calls the handler that each step names.

use std::path::{Path, PathBuf};

use agent_connector_launcher::manifest::Handler;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use ts_rs::TS;

use super::adapter::HookAdapter;
use super::payload::{self, PayloadError};
use super::reply::{self, Reply, ReplyLoss};
use super::response::{Decision, HandlerFailure, HandlerOutcome, Response};
use crate::error::Result;
use crate::hook_event::HookEvent;
use crate::host;
use crate::ids::HostId;

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct HookCall {
    pub connector_id: String,
    /// The host whose entry was run.
    pub host: String,
    pub event: HookEvent,
    pub payload: String,
    #[ts(type = "{ matcher?: string; timeoutMs?: number; denyOnError?: boolean }[]")]
    pub handlers: Vec<Handler>,
    /// Of the handlers that have run so far.
    pub outcomes: Vec<HandlerOutcome>,
    /// As in the manifest.
    #[serde(default)]
    #[ts(optional = nullable)]
    pub servers: Vec<String>,
    #[serde(default)]
    #[ts(optional = nullable)]
    #[ts(as = "Vec<String>")]
    pub muted: Vec<HostId>,
    /// Known at project scope.
    pub project_dir: Option<PathBuf>,
    /// The folder of the manifests. A simulated call has none.
    pub folder: Option<PathBuf>,
}

/// The process that a host has started.
pub trait HookEnv {
    fn variable(&self, name: &str) -> Option<String>;
    /// Whether the connector has an entry for this event in that host's own configuration.
    fn has_entry(&self, folder: &Path, host: &str, event: HookEvent) -> bool;
}

#[derive(Debug, Default, Serialize, TS)]
#[ts(optional_fields)]
pub struct HookStep {
    /// Absent when the reply is final.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<NextHandler>,
    /// What to say if no further handler ends.
    pub reply: Reply,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct NextHandler {
    pub index: usize,
    pub timeout_ms: u64,
    #[ts(type = "unknown")]
    pub event: Map<String, Value>,
}

pub fn step(call: &HookCall, env: &dyn HookEnv) -> Result<HookStep> {
    let host = host::require(&call.host)?;
    let Some(mut adapter) = HookAdapter::new(host, call.event) else {
        let losses = vec![ReplyLoss::NoEvent(call.event).sentence(host)];
        return Ok(HookStep { next: None, reply: Reply { losses, ..Reply::default() } });
    };
    let raw = match payload::parse(&call.payload) {
        Ok(raw) => raw,
        Err(cause) => return Ok(unreadable(call, &adapter, cause)),
    };
    if let Some(folder) = &call.folder {
        if let Some(guest) = adapter.guest(&raw, |name| env.variable(name).is_some()) {
            if call.muted.contains(&guest.host.id) || env.has_entry(folder, &guest.host.id, call.event) {
                return Ok(HookStep::default());
            }
            adapter = guest;
        }
        let sign = adapter.row.real_only_with.get(&call.event);
        if sign.is_some_and(|pointer| raw.pointer(pointer).is_none_or(|value| value == "")) {
            return Ok(HookStep::default());
        }
    }
    match payload::read(&adapter, &raw, &call.servers) {
        Ok(mut event) => {
            let from_host = call.folder.as_ref().and(adapter.row.project_variable.as_deref());
            add_context(&mut event.fields, call, &adapter, from_host.and_then(|name| env.variable(name)));
            event.fields.insert("raw".to_owned(), raw);
            Ok(run(call, &adapter, event))
        }
        Err(cause) => Ok(unreadable(call, &adapter, cause)),
    }
}

fn add_context(
    fields: &mut Map<String, Value>,
    call: &HookCall,
    adapter: &HookAdapter,
    project_from_host: Option<String>,
) {
    let known = call.project_dir.as_ref().map(|dir| dir.to_string_lossy().into_owned()).or(project_from_host);
    if let Some(project) = known.map(Value::from).or_else(|| fields.get("projectDir").or(fields.get("cwd")).cloned()) {
        fields.insert("projectDir".to_owned(), project);
    }
    fields.insert("event".to_owned(), call.event.as_str().into());
    fields.insert("host".to_owned(), adapter.host.id.to_string().into());
    fields.insert("connectorId".to_owned(), call.connector_id.clone().into());
}

/// Handlers run in order, each on the input as the earlier ones left it, until one denies.
fn run(call: &HookCall, adapter: &HookAdapter, event: payload::Event) -> HookStep {
    let payload::Event { mut fields, tool_names } = event;
    // A handler that keeps failing must not keep the agent from ever stopping.
    let may_deny = fields.get("stopHookActive").is_none_or(|active| active != true);
    let (mut said, mut failures, mut next) = (Response::default(), Vec::new(), None);
    let mut outcomes = call.outcomes.iter();
    for (index, handler) in call.handlers.iter().enumerate().filter(|(_, handler)| handler.matches(&tool_names)) {
        let response = outcomes.next().map(HandlerOutcome::response).unwrap_or_else(|| {
            next.get_or_insert((index, handler.timeout_ms()));
            Err(HandlerFailure::Unfinished)
        });
        match response {
            Ok(mut response) => {
                let input = fields.get_mut("toolInput").and_then(Value::as_object_mut);
                if let Some((input, updated)) =
                    input.zip(response.updated_input.take()).filter(|(old, new)| *old != new)
                {
                    input.clone_from(&updated);
                    response.updated_input = Some(adapter.input_to_host(&tool_names[0], updated));
                }
                said.then(response);
            }
            Err(cause) => {
                let failure = cause.sentence(&call.connector_id, call.event);
                if handler.deny_on_error && may_deny {
                    said.then(Response::denial(Some(failure.clone())));
                }
                failures.push(failure);
            }
        }
        if said.decision == Some(Decision::Deny) {
            break;
        }
    }
    HookStep {
        next: next.map(|(index, timeout_ms)| NextHandler { index, timeout_ms, event: fields }),
        reply: Reply { failures, ..reply::write(adapter, &said, &call.connector_id) },
    }
}

/// No matcher can be tried, so every handler has failed.
fn unreadable(call: &HookCall, adapter: &HookAdapter, cause: PayloadError) -> HookStep {
    let failure = HandlerFailure::Payload(cause).sentence(&call.connector_id, call.event);
    let denies = call.handlers.iter().any(|handler| handler.deny_on_error);
    let said = if denies { Response::denial(Some(failure.clone())) } else { Response::default() };
    HookStep {
        next: None,
        reply: Reply { failures: vec![failure], ..reply::write(adapter, &said, &call.connector_id) },
    }
}

/// The reply for the launcher to give when Node dies or hangs. Without the payload, a stop is never refused.
pub fn refusal(adapter: &HookAdapter, connector_id: &str) -> Option<String> {
    let said = Response::denial(Some(HandlerFailure::Unfinished.sentence(connector_id, adapter.event)));
    let stops = matches!(adapter.event, HookEvent::Stop | HookEvent::SubagentStop);
    (!stops).then(|| reply::write(adapter, &said, connector_id).stdout)
}
