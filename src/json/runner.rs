//! These are the calls of `simulate`, and of a saved command that the first release wrote.

use std::collections::BTreeMap;
use std::path::PathBuf;

use agent_connector_launcher::manifest::Handler;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use ts_rs::TS;

use super::definition::Json;
use crate::connector::choices::Choices;
use crate::connector::{Connector, inputs};
use crate::error::Result;
use crate::handlers::adapter::HookAdapter;
use crate::handlers::protocol::Protocol;
use crate::handlers::sample;
use crate::hook_event::HookEvent;
use crate::ids::HostId;
use crate::{host, render};

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ProtocolRequest {
    host: String,
    connector_id: String,
}

/// Returns the host's protocol for every event.
pub fn protocol(ProtocolRequest { host, connector_id }: ProtocolRequest) -> Result<Protocol> {
    Ok(Protocol::new(host::require(&host)?, &connector_id, &Vec::from_iter(HookEvent::all()), true))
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

#[derive(Deserialize, TS)]
pub struct HookPlanRequest {
    connector: Json,
    event: HookEvent,
    inputs: BTreeMap<String, String>,
}

/// These are the parts of a manifest that come from the connector, and the folder of its own files.
#[derive(Serialize, TS)]
pub struct HookPlan {
    #[ts(type = "unknown[]")]
    handlers: Vec<Handler>,
    servers: Vec<String>,
    variables: BTreeMap<String, String>,
    references: BTreeMap<String, String>,
    root: Option<PathBuf>,
}

pub fn hook_plan(HookPlanRequest { connector, event, inputs: answers }: HookPlanRequest) -> Result<HookPlan> {
    let connector = Connector::from_json(&connector.0)?;
    inputs::check_given(connector.inputs(), &answers)?;
    let items =
        connector.chosen(&Choices { values: inputs::values(connector.inputs(), &answers), ..Choices::default() });
    Ok(HookPlan {
        handlers: items.hooks.get(&event).map(|hooks| render::handlers(hooks)).unwrap_or_default(),
        servers: items.servers.into_keys().collect(),
        variables: items.hook_variables,
        references: items.references,
        root: connector.root().map(|root| root.folder.clone()),
    })
}
