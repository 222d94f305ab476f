//! These are the calls of the JavaScript runner and of `simulate`.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use ts_rs::TS;

use super::definition::Json;
use crate::error::Result;
use crate::hook_event::HookEvent;
use crate::host;
use crate::ids::HostId;
use crate::runner::adapter::HookAdapter;
use crate::runner::hook::{self, HookCall, HookStep};
use crate::runner::payload;
use crate::runner::process::{self, ThisProcess};

pub fn hook_step(call: HookCall) -> Result<HookStep> {
    hook::step(&call, &ThisProcess)
}

#[derive(Deserialize, TS)]
pub struct HookSample {
    host: String,
    event: HookEvent,
    #[ts(type = "object")]
    input: Map<String, Value>,
}

/// Returns the payload that a host would send.
pub fn hook_sample(HookSample { host, event, input }: HookSample) -> Result<Json> {
    let adapter = HookAdapter::new(host::require(&host)?, event);
    Ok(Json(adapter.map_or(json!({}), |adapter| payload::sample(&adapter, input))))
}

#[derive(Deserialize, TS)]
pub struct StatuslinePayload {
    host: String,
    payload: String,
}

pub fn statusline_fields(StatuslinePayload { host, payload }: StatuslinePayload) -> Result<Json> {
    payload::statusline_fields(host::require(&host)?, &payload).map(Json)
}

/// Returns each of these ids or aliases as an id.
pub fn host_ids(names: Vec<String>) -> Result<Vec<HostId>> {
    names.iter().map(|name| Ok(host::require(name)?.id.clone())).collect()
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct FallbackReply {
    reply: String,
    within_ms: u64,
}

pub fn set_fallback_reply(FallbackReply { reply, within_ms }: FallbackReply) -> Result<()> {
    process::set_fallback_reply(reply, Duration::from_millis(within_ms));
    Ok(())
}

pub fn abandon_children((): ()) -> Result<()> {
    process::abandon_children();
    Ok(())
}

pub fn read_payload((): ()) -> Result<String> {
    Ok(process::read_payload())
}

pub fn give_reply((): ()) -> Result<()> {
    process::end()
}
