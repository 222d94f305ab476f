//! Translates tool policies into a host's names. A restriction may come out narrower than written, never wider.

use serde_json::{Map, Value};

use super::ToolRule;
use crate::connector::ToolPolicy;
use crate::host::{Prompts, ToolStyle, Tools};
use crate::render::notes::{LeftOut, Loss};

/// A read-only subagent gets these where the host has no such mode.
const READING: [&str; 5] = ["Read", "Grep", "Glob", "WebFetch", "WebSearch"];
/// A read-only subagent may also keep these, and the MCP tools that its author names.
const HARMLESS: [&str; 3] = ["LS", "NotebookRead", "TodoWrite"];
/// Each of these can do what the others do.
const EDITING: [&str; 4] = ["Edit", "Write", "MultiEdit", "NotebookEdit"];
/// The first can do what the second does, so a host may have one name for both.
const INCLUDES: [(&str, &str); 4] = [("Grep", "Glob"), ("Read", "NotebookRead"), ("Agent", "Task"), ("Task", "Agent")];

impl ToolRule<'_> {
    fn grants(&self, tool: &str) -> bool {
        self.tool == tool
            || INCLUDES.contains(&(self.tool, tool))
            || (self.tool != "NotebookEdit" && EDITING.contains(&self.tool) && EDITING.contains(&tool))
    }

    fn only_reads(&self) -> bool {
        READING.contains(&self.tool) || HARMLESS.contains(&self.tool) || self.tool.starts_with("mcp__")
    }

    /// Tells whether some MCP tool falls under both rules, as one of a server's tools falls under `mcp__server`.
    fn meets(&self, other: &ToolRule) -> bool {
        let within = |inner: &str, outer: &str| match outer.strip_suffix('*') {
            Some(start) => inner.starts_with(start),
            None => inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with("__")),
        };
        within(self.tool, other.tool) || within(other.tool, self.tool)
    }
}

fn rules(written: &[String]) -> Vec<ToolRule<'_>> {
    written.iter().map(|rule| ToolRule::parse(rule)).collect()
}

/// This holds a host's dialect for tools, and the losses met on the way into it.
pub struct PolicyTranslator<'a> {
    pub dialect: &'static Prompts,
    pub tools: &'static Tools,
    pub losses: &'a mut Vec<Loss>,
}

/// These are the fields to write, or why the item must be left out.
type ToolFields = Result<Map<String, Value>, LeftOut>;

impl PolicyTranslator<'_> {
    /// On a command `allow` only spares the user a question, so it may be lost. `deny` may not.
    pub fn command(&mut self, policy: &ToolPolicy) -> ToolFields {
        let mut fields = Map::new();
        let keys = &self.dialect.keys;
        if let Some(allow) = policy.allow.as_ref().filter(|allow| !allow.is_empty()) {
            match &keys.allow {
                Some(key) => {
                    let names = if self.tools.same_names { allow.clone() } else { self.allowed_names(&rules(allow)) };
                    fields.extend((!names.is_empty()).then(|| (key.clone(), self.list(names))));
                }
                None => self.losses.push(Loss::Dropped("tools.allow")),
            }
        }
        if !policy.deny.is_empty() {
            let names =
                if self.tools.same_names { Some(policy.deny.clone()) } else { self.denied_names(&rules(&policy.deny)) };
            let (key, names) = keys
                .deny
                .clone()
                .zip(names)
                .ok_or(LeftOut::CannotEnforceOn { field: "tools.deny", item: "command" })?;
            fields.insert(key, self.list(names));
        }
        Ok(fields)
    }

    pub fn subagent(&mut self, policy: &ToolPolicy, readonly: bool) -> ToolFields {
        let mut allow = policy.allow.as_deref().map(rules);
        let mut deny = rules(&policy.deny);
        let mut fields = Map::new();
        match &self.dialect.readonly {
            Some(mode) if readonly => {
                fields.extend(mode.clone());
                deny.retain(|rule| !EDITING.contains(&rule.tool));
            }
            None if readonly && self.dialect.keys.allow.is_none() => return Err(LeftOut::CannotEnforce("readonly")),
            None if readonly => allow = Some(self.reading_only(allow)),
            _ => {}
        }
        if allow.is_some() || !deny.is_empty() {
            fields.extend(match self.dialect.tool_style {
                ToolStyle::Permissions => self.permissions(allow, &deny)?,
                ToolStyle::List | ToolStyle::Commas => self.lists(allow, &deny)?,
            });
        }
        Ok(fields)
    }

    fn reading_only<'r>(&mut self, allow: Option<Vec<ToolRule<'r>>>) -> Vec<ToolRule<'r>> {
        let Some(allow) = allow else {
            return READING
                .into_iter()
                .filter(|tool| !self.tools.to_host(tool).is_empty())
                .map(ToolRule::parse)
                .collect();
        };
        let (kept, dropped): (Vec<ToolRule>, Vec<ToolRule>) = allow.into_iter().partition(ToolRule::only_reads);
        self.losses.extend(dropped.iter().map(|rule| Loss::TakenByReadonly(rule.written.to_owned())));
        kept
    }

    /// Returns the fields of a dialect that has a list of allowed tools, and perhaps one of denied tools.
    fn lists(&mut self, allow: Option<Vec<ToolRule>>, deny: &[ToolRule]) -> ToolFields {
        let keys = &self.dialect.keys;
        let mut fields = Map::new();
        let deny_field = keys.deny.clone().zip(self.denied_names(deny)).filter(|(_, names)| !names.is_empty());
        if allow.is_some() || deny_field.is_none() {
            let key = keys.allow.clone().ok_or(LeftOut::CannotEnforceOn { field: "tools", item: "subagent" })?;
            let mut allow = allow.unwrap_or_else(|| self.all_known());
            if deny_field.is_none() {
                self.subtract(&mut allow, deny);
            }
            let mut names = self.allowed_names(&allow);
            names.retain(|name| !deny.iter().any(|rule| self.tools.to_host(rule.tool).contains(name)));
            // Most hosts take an empty list for no list, which is every tool.
            if names.is_empty() {
                return Err(LeftOut::NoToolForSubagent);
            }
            fields.insert(key, self.list(names));
        }
        fields.extend(deny_field.map(|(key, names)| (key, self.list(names))));
        Ok(fields)
    }

    /// Returns the field of a dialect that maps each tool to a decision.
    fn permissions(&mut self, mut allow: Option<Vec<ToolRule>>, deny: &[ToolRule]) -> ToolFields {
        let key =
            self.dialect.keys.allow.clone().ok_or(LeftOut::CannotEnforceOn { field: "tools", item: "subagent" })?;
        let unnamed: Vec<ToolRule> =
            deny.iter().copied().filter(|rule| self.tools.to_host(rule.tool).is_empty()).collect();
        if !unnamed.is_empty() {
            let allow = allow.get_or_insert_with(|| self.all_known());
            self.subtract(allow, &unnamed);
        }
        let mut map = Map::new();
        if let Some(allow) = allow {
            let known = self.tools.names.values().flat_map(|names| names.as_slice().iter().cloned());
            map.extend(["*".to_owned()].into_iter().chain(known).map(|name| (name, "deny".into())));
            self.decide(&mut map, &allow, "allow");
        }
        self.decide(&mut map, deny, "deny");
        Ok(Map::from_iter([(key, map.into())]))
    }

    fn decide(&mut self, map: &mut Map<String, Value>, rules: &[ToolRule], decision: &str) {
        let (by_pattern, whole): (Vec<ToolRule>, Vec<ToolRule>) = rules
            .iter()
            .partition(|rule| rule.pattern.is_some() && self.tools.patterns.iter().any(|tool| tool == rule.tool));
        for rule in by_pattern {
            let pattern = rule.pattern.unwrap_or_default();
            let pattern = pattern.strip_suffix(":*").map_or(pattern.to_owned(), |start| format!("{start} *"));
            for name in self.tools.to_host(rule.tool) {
                let slot = map.entry(name).or_insert_with(|| Map::new().into());
                if slot.is_string() {
                    *slot = Map::from_iter([("*".to_owned(), slot.take())]).into();
                }
                if let Value::Object(patterns) = slot {
                    put_last(patterns, pattern.clone(), decision);
                }
            }
        }
        let names = if decision == "allow" {
            self.allowed_names(&whole)
        } else {
            whole.iter().flat_map(|rule| self.denied_names(&[*rule]).unwrap_or_default()).collect()
        };
        names.into_iter().for_each(|name| put_last(map, name, decision));
    }

    /// With no way to deny a tool, whatever would allow it has to go.
    fn subtract(&mut self, allow: &mut Vec<ToolRule>, deny: &[ToolRule]) {
        allow.retain(|rule| {
            let denied = deny.iter().find(|denied| denied.meets(rule));
            let narrower = denied.filter(|denied| denied.tool.len() > rule.tool.len() && rule.tool != "mcp__*");
            self.losses.extend(narrower.map(|denied| takes_all(denied, rule.tool)));
            denied.is_none()
        });
    }

    /// Stands in for "every tool" where a denial has to be spelt as a list of the others.
    fn all_known(&mut self) -> Vec<ToolRule<'static>> {
        self.losses.push(Loss::DenialAsList);
        let tools = self.tools;
        tools
            .names
            .keys()
            .map(String::as_str)
            .chain(tools.mcp_all.as_ref().map(|_| "mcp__*"))
            .map(ToolRule::parse)
            .collect()
    }

    /// Drops each rule that the host could only grant along with more.
    fn allowed_names(&mut self, allow: &[ToolRule]) -> Vec<String> {
        let granted = |tool: &str| allow.iter().any(|rule| rule.pattern.is_none() && rule.grants(tool));
        let mut all = Vec::new();
        for rule in allow {
            let mut names = self.tools.to_host(rule.tool);
            names.retain(|name| granted(rule.tool) && self.tools.behind(name).all(granted));
            if names.is_empty() {
                self.losses.push(Loss::NoEqualTool(rule.written.to_owned()));
            }
            names.retain(|name| !all.contains(name));
            all.extend(names);
        }
        all
    }

    /// Returns `None` if the host has no name for one of them.
    fn denied_names(&mut self, deny: &[ToolRule]) -> Option<Vec<String>> {
        let mut all = Vec::new();
        let mut complete = true;
        for rule in deny {
            let mut names = self.tools.to_host(rule.tool);
            complete &= !names.is_empty();
            let spared = |tool: &&str| deny.iter().all(|denied| !denied.grants(tool));
            if rule.pattern.is_some() {
                self.losses.push(takes_all(rule, rule.tool));
            } else if let Some(other) = names.iter().find_map(|name| self.tools.behind(name).find(spared)) {
                self.losses.push(Loss::DeniesOtherTool { rule: rule.written.to_owned(), other: other.to_owned() });
            }
            names.retain(|name| !all.contains(name));
            all.extend(names);
        }
        complete.then_some(all)
    }

    fn list(&self, names: Vec<String>) -> Value {
        if self.dialect.tool_style == ToolStyle::Commas { names.join(", ").into() } else { names.into() }
    }
}

fn takes_all(denied: &ToolRule, tool: &str) -> Loss {
    Loss::DeniesWholeTool { rule: denied.written.to_owned(), tool: tool.to_owned() }
}

/// In a map of permissions the last match wins.
fn put_last(map: &mut Map<String, Value>, key: String, decision: &str) {
    map.shift_remove(&key);
    map.insert(key, decision.into());
}
