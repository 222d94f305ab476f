//! An adapter is one host's way of sending one event and taking its reply.

use std::collections::BTreeSet;

use agent_connector_launcher::tool_names::ToolNames;
use serde_json::Value;

use crate::hook_event::HookEvent;
use crate::host::{Dialect, Form, Guest, Hooks, Host};

#[derive(Clone, Copy)]
pub struct HookAdapter {
    pub host: &'static Host,
    pub row: &'static Hooks,
    pub dialect: &'static Dialect,
    pub event: HookEvent,
    /// This is the event's name, as the hook's entry has it.
    pub event_name: &'static str,
}

impl HookAdapter {
    /// Returns `None` if the host lacks the event.
    pub fn new(host: &'static Host, event: HookEvent) -> Option<HookAdapter> {
        let row: &Hooks = host.hooks.as_ref()?;
        Some(HookAdapter {
            host,
            row,
            dialect: row.speaks,
            event,
            event_name: row.events.get(&event)?.as_slice().first()?,
        })
    }

    /// Returns an adapter for each of the host's names for the event.
    pub fn for_each_name(&self) -> impl Iterator<Item = HookAdapter> {
        self.row.events[&self.event].as_slice().iter().map(|event_name| HookAdapter { event_name, ..*self })
    }

    /// Returns the adapter of a host that runs our host's hook file, or `None` if it lacks the event.
    pub fn of_guest(&self, guest: &Guest) -> Option<HookAdapter> {
        let own = HookAdapter::new(crate::host::find(&guest.host)?, self.event)?;
        Some(HookAdapter { dialect: guest.dialect.unwrap_or(own.dialect), event_name: self.event_name, ..own })
    }

    /// Returns the longest time limit that the host takes for this event.
    pub fn max_seconds(&self) -> Option<u64> {
        self.row.config.as_ref()?.max_seconds.get(&self.event).copied()
    }

    /// Returns the template of one form of reply, if the host takes that form for this event.
    pub fn form(&self, form: Form) -> Option<&'static Value> {
        let lacks = self.row.lacks.get(&self.event).is_some_and(|forms| forms.contains(&form));
        let tables = [&self.row.replies, &self.dialect.replies];
        tables.into_iter().find_map(|replies| replies.get(&self.event)?.get(&form)).filter(|_| !lacks)
    }

    pub fn has(&self, form: Form) -> bool {
        self.form(form).is_some()
    }

    /// Returns the names by which this host's hooks see tools, each with Claude Code's names for it.
    pub fn tool_names(&self) -> ToolNames {
        let mut tools =
            ToolNames { mcp: self.row.mcp_tool.clone().or(self.host.tools.mcp.clone()), ..Default::default() };
        for (ours, theirs) in &self.host.tools.names {
            for name in theirs.as_slice() {
                tools.names.entry(name.clone()).or_default().push(ours.clone());
            }
        }
        tools.names.extend(self.row.tools.iter().map(|(theirs, ours)| (theirs.clone(), ours.as_slice().to_vec())));
        for (theirs, split) in &self.row.split_tools {
            let ours = BTreeSet::from_iter(split.tools.values().cloned());
            tools.names.insert(theirs.clone(), Vec::from_iter(ours));
        }
        tools
    }
}
