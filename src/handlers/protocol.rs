//! Compiles a host's row into plain data, from which the runner reads a payload and words a reply.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use strum::VariantArray;
use ts_rs::TS;

use super::adapter::HookAdapter;
use super::replies::{self, ReplyCase, ReplyForm};
use crate::hook_event::HookEvent;
use crate::host::{Guest, Host, SplitTool};
use crate::ids::HostId;

/// This maps each field that a handler gets to JSON pointers into the payload. The first that leads to a value counts.
type Pointers = BTreeMap<String, Vec<String>>;

/// A protocol holds all that the runner knows of one host.
#[derive(Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct Protocol {
    /// The first is for the host itself. The others are for its guests, which run its hook file too.
    hooks: Vec<HookProtocol>,
    #[serde(skip_serializing_if = "Option::is_none")]
    statusline: Option<Pointers>,
    /// An author may name the host by one of these in `statusline.hosts`.
    #[serde(skip_serializing_if = "Option::is_none")]
    aliases: Option<Vec<String>>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
struct HookProtocol {
    host: HostId,
    /// The host's own entries name this manifest.
    runs_as: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    guest: Option<GuestSigns>,
    #[serde(skip_serializing_if = "Option::is_none")]
    project_variable: Option<String>,
    payload: Pointers,
    /// This is printed when there is nothing to say.
    silence: String,
    /// This reply shows `<message>` to the user.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[ts(optional, type = "unknown")]
    message: Option<Value>,
    /// A command gets the payload as it is, and the host gets the parts of its output that only it knows.
    #[serde(skip_serializing_if = "Option::is_none")]
    native: Option<bool>,
    /// This maps the host's name for a tool to Claude Code's names.
    tools: BTreeMap<String, Vec<String>>,
    split_tools: BTreeMap<String, SplitTool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mcp_tool: Option<String>,
    inputs: BTreeMap<String, BTreeMap<String, String>>,
    applied_keys: BTreeMap<String, Vec<String>>,
    events: BTreeMap<HookEvent, EventProtocol>,
}

/// A payload is a guest's if it has one of these fields while the variable is set.
#[derive(Debug, Serialize, TS)]
#[ts(optional_fields)]
struct GuestSigns {
    fields: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    variable: Option<String>,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
struct EventProtocol {
    /// A handler gets these fields.
    fields: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    real_only_with: Option<String>,
    /// A case that is left out gets silence.
    replies: BTreeMap<ReplyCase, ReplyForm>,
}

impl Protocol {
    pub fn new(host: &'static Host, connector_id: &str, events: &[HookEvent], has_statusline: bool) -> Protocol {
        let own: Vec<HookAdapter> = events.iter().filter_map(|&event| HookAdapter::new(host, event)).collect();
        let of_guest = |guest: &Guest| {
            let adapters: Vec<HookAdapter> = own.iter().filter_map(|adapter| adapter.of_guest(guest)).collect();
            let signs = GuestSigns { fields: guest.fields.clone(), variable: guest.variable.clone() };
            Some(HookProtocol { guest: Some(signs), ..HookProtocol::new(&adapters, connector_id)? })
        };
        let guests = host.hooks.iter().flat_map(|row| &row.guests).filter_map(of_guest);
        let statusline = host.statusline.as_ref().filter(|_| has_statusline);
        Protocol {
            hooks: HookProtocol::new(&own, connector_id).into_iter().chain(guests).collect(),
            statusline: statusline.map(|row| row.speaks.payload.clone()),
            aliases: statusline.map(|_| host.aliases.clone()),
        }
    }

    /// Leaves out what only `simulate` needs.
    pub fn for_manifest(mut self) -> Protocol {
        for event in self.hooks.iter_mut().flat_map(|hooks| hooks.events.values_mut()) {
            event.replies.retain(|_, reply| reply.template.is_some() || reply.as_context.is_some());
            event.replies.values_mut().for_each(|reply| reply.losses = None);
        }
        self
    }
}

impl HookProtocol {
    /// All the adapters must belong to one host. Returns `None` if there are none.
    fn new(adapters: &[HookAdapter], connector_id: &str) -> Option<HookProtocol> {
        let first @ HookAdapter { host, row, dialect, .. } = adapters.first()?;
        let of_event = |adapter: &HookAdapter| {
            let reply = |&case| (case, replies::form(adapter, case, connector_id));
            let protocol = EventProtocol {
                fields: fields(adapter.event),
                real_only_with: row.real_only_with.get(&adapter.event).cloned(),
                replies: ReplyCase::VARIANTS.iter().map(reply).collect(),
            };
            (adapter.event, protocol)
        };
        let events: BTreeMap<HookEvent, EventProtocol> = adapters.iter().map(of_event).collect();
        let mut payload = dialect.payload.clone();
        payload.retain(|field, _| events.values().any(|event| event.fields.contains(&field.as_str())));
        let tools = first.tool_names();
        Some(HookProtocol {
            host: host.id.clone(),
            runs_as: host.runs_as().to_owned(),
            guest: None,
            project_variable: row.project_variable.clone(),
            payload,
            silence: dialect.silence.clone(),
            message: row.message.clone(),
            native: row.native.then_some(true),
            tools: tools.names,
            split_tools: row.split_tools.clone(),
            mcp_tool: tools.mcp,
            inputs: row.inputs.clone(),
            applied_keys: row.applied_keys.clone(),
            events,
        })
    }
}

/// Returns the fields that a handler of this event gets from the payload.
pub fn fields(event: HookEvent) -> Vec<&'static str> {
    [&["sessionId", "cwd", "projectDir"], event.fields()].concat()
}
