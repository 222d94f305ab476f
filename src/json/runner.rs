//! These are the calls of `simulate`, and of a saved command that the first release wrote.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use ts_rs::TS;

use super::definition::Json;
use crate::error::Result;
use crate::handlers::adapter::HookAdapter;
use crate::handlers::protocol::Protocol;
use crate::handlers::sample;
use crate::hook_event::HookEvent;
use crate::host;
use crate::ids::HostId;

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ProtocolRequest {
    host: String,
    connector_id: String,
}

/// Returns the host's protocol for every event.
pub fn protocol(ProtocolRequest { host, connector_id }: ProtocolRequest) -> Result<Protocol> {
    Ok(Protocol::new(host::require(&host)?, &connector_id, &HookEvent::NAMED.map(|(_, event)| event), true))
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
    Ok(Json(adapter.map_or(json!({}), |adapter| sample::payload(&adapter, input))))
}

/// Returns each of these ids or aliases as an id.
pub fn host_ids(names: Vec<String>) -> Result<Vec<HostId>> {
    names.iter().map(|name| Ok(host::require(name)?.id.clone())).collect()
}
