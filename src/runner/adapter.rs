//! One host's way of sending one event and taking its reply.

use agent_connector_launcher::tool_names::ToolNames;
use serde_json::{Map, Value};

use crate::hook_event::HookEvent;
use crate::host::{Dialect, Form, Hooks, Host};

#[derive(Clone, Copy)]
pub struct HookAdapter {
    pub host: &'static Host,
    pub row: &'static Hooks,
    pub dialect: &'static Dialect,
    pub event: HookEvent,
    /// The event's name, as the hook's entry has it.
    pub event_name: &'static str,
}

impl HookAdapter {
    /// `None` if the host lacks the event.
    pub fn new(host: &'static Host, event: HookEvent) -> Option<HookAdapter> {
        let row: &Hooks = host.hooks.as_ref()?;
        Some(HookAdapter { host, row, dialect: row.speaks, event, event_name: row.events.get(&event)? })
    }

    /// The host that sent this payload, if it is one that runs our host's hook file.
    pub fn guest(&self, payload: &Value, is_set: impl Fn(&str) -> bool) -> Option<HookAdapter> {
        let guest =
            self.row.guests.iter().find(|guest| {
                payload.pointer(&guest.field).is_some() && guest.variable.as_deref().is_none_or(&is_set)
            })?;
        let host = crate::host::find(&guest.host)?;
        let row: &Hooks = host.hooks.as_ref()?;
        Some(HookAdapter { host, row, dialect: guest.dialect.unwrap_or(row.speaks), ..*self })
    }

    pub fn form(&self, form: Form) -> Option<&'static Value> {
        let lacks = self.row.lacks.get(&self.event).is_some_and(|forms| forms.contains(&form));
        let tables = [&self.row.replies, &self.dialect.replies];
        tables.into_iter().find_map(|replies| replies.get(&self.event)?.get(&form)).filter(|_| !lacks)
    }

    pub fn has(&self, form: Form) -> bool {
        self.form(form).is_some()
    }

    pub fn tool_names(&self) -> ToolNames {
        let mut tools =
            ToolNames { mcp: self.row.mcp_tool.clone().or(self.host.tools.mcp.clone()), ..Default::default() };
        for (ours, theirs) in &self.host.tools.names {
            for name in theirs.as_slice() {
                tools.names.entry(name.clone()).or_default().push(ours.clone());
            }
        }
        tools.names.extend(self.row.tools.iter().map(|(theirs, ours)| (theirs.clone(), ours.as_slice().to_vec())));
        tools
    }

    /// A tool's input with Claude Code's keys.
    pub fn input_from_host(&self, tool: &str, input: Map<String, Value>) -> Map<String, Value> {
        renamed(input, self.input_keys(tool))
    }

    pub fn input_to_host(&self, tool: &str, input: Map<String, Value>) -> Map<String, Value> {
        renamed(input, self.input_keys(tool).map(|(theirs, ours)| (ours, theirs)))
    }

    fn input_keys(&self, tool: &str) -> impl Iterator<Item = (&'static String, &'static String)> {
        self.row.inputs.get(tool).into_iter().flatten()
    }
}

/// A renamed key wins over one that had that name already: the tool acts on the former.
fn renamed<'a>(
    mut input: Map<String, Value>,
    keys: impl Iterator<Item = (&'a String, &'a String)>,
) -> Map<String, Value> {
    for (from, to) in keys {
        if let Some(value) = input.shift_remove(from) {
            input.insert(to.clone(), value);
        }
    }
    input
}
