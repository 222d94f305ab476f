//! Translates a host's tool lists into Claude Code's names. A restriction may come out narrower, never wider.

use serde_json::Value;

use super::HostReader;
use super::fields::{Fields, flag, take, tool_list};
use super::prompts::Prompt;
use crate::connector::ToolPolicy;
use crate::host::{Prompts, Tools};

/// Files move between hosts, so these count even where the row has no such key.
const USUAL_ALLOW: &[&str] = &["tools", "allowed-tools"];
const USUAL_DENY: &[&str] = &["disallowedTools", "disallowed-tools", "disabled_tools"];

impl HostReader<'_> {
    pub(super) fn tool_policy(&mut self, row: &Prompts, prompt: &mut Prompt) -> ToolPolicy {
        let mut names = Names { tools: row.tools.as_ref().unwrap_or(&self.host.tools), unknown: Vec::new() };
        let mut values = |own: &Option<String>, usual: &[&str]| -> Vec<Value> {
            own.as_deref()
                .into_iter()
                .chain(usual.iter().copied())
                .filter_map(|key| take(&mut prompt.fields, key))
                .collect()
        };
        let mut policy = ToolPolicy::default();
        for value in values(&row.keys.allow, USUAL_ALLOW) {
            match (&value, tool_list(&value)) {
                (Value::Object(decisions), _) => names.decide(&mut policy, decisions),
                (_, Some(list)) if value != "" && !list.iter().any(|name| name == "*") => {
                    policy.allow = Some(list.iter().flat_map(|name| names.ours(name)).collect());
                }
                _ => {}
            }
        }
        let denied =
            values(&row.keys.deny, USUAL_DENY).into_iter().flat_map(|value| tool_list(&value).unwrap_or_default());
        policy.deny.extend(denied.flat_map(|name| names.ours(&name)));
        for list in policy.allow.iter_mut().chain([&mut policy.deny]) {
            let mut seen = std::collections::HashSet::new();
            list.retain(|tool| seen.insert(tool.clone()));
        }
        if !names.unknown.is_empty() {
            let unknown = names.unknown.join(", ");
            self.warn(
                &prompt.path,
                format!("no name in Claude Code is known for the tools {unknown}, so they keep theirs"),
            );
        }
        policy
    }
}

/// Returns Claude Code's names for one of a host's tools, or else the name itself.
pub fn claude_names(tools: &Tools, name: &str) -> Vec<String> {
    Names { tools, unknown: Vec::new() }.ours(name)
}

/// This translates a host's names for tools, and notes those for which Claude Code has none.
struct Names<'a> {
    tools: &'a Tools,
    unknown: Vec<String>,
}

impl Names<'_> {
    fn ours(&mut self, name: &str) -> Vec<String> {
        let grouped = name.split_once('/').filter(|(group, _)| self.tools.groups.iter().any(|own| own == group));
        let short = grouped.map_or(name, |(group, tool)| if tool == "*" { group } else { tool });
        let mut known: Vec<String> = self.tools.behind(short).map(str::to_owned).collect();
        known.extend(self.tools.aliases.get(short).iter().flat_map(|names| names.as_slice()).cloned());
        if !known.is_empty() {
            return known;
        }
        if self.tools.same_names || self.tools.names.contains_key(name) || name.starts_with("mcp__") {
            return vec![name.to_owned()];
        }
        if let Some(of_server) = self.mcp(name).filter(|_| grouped.is_none()) {
            return vec![of_server];
        }
        self.unknown.push(format!("`{name}`"));
        vec![name.to_owned()]
    }

    fn mcp(&self, name: &str) -> Option<String> {
        if self.tools.mcp_all.as_deref() == Some(name) {
            return Some("mcp__*".to_owned());
        }
        let one_tool = || {
            let (start, rest) = self.tools.mcp.as_ref()?.split_once("<server>")?;
            let (between, end) = rest.split_once("<tool>")?;
            let (server, tool) = name.strip_prefix(start)?.strip_suffix(end)?.split_once(between)?;
            Some(if tool == "*" { format!("mcp__{server}") } else { format!("mcp__{server}__{tool}") })
        };
        let whole_server = || {
            let (start, end) = self.tools.mcp_server.as_ref()?.split_once("<server>")?;
            let server = name.strip_prefix(start)?.strip_suffix(end)?;
            (!server.is_empty()).then(|| format!("mcp__{server}"))
        };
        one_tool().or_else(whole_server)
    }

    /// Reads a map from a tool or `*` to a decision, or to a map of patterns.
    fn decide(&mut self, policy: &mut ToolPolicy, decisions: &Fields) {
        let denies = |decision: &Value| decision == "deny" || flag(decision) == Some(false);
        let only_listed = decisions.get("*").is_some_and(denies);
        let mut allow = Vec::new();
        for (name, decision) in decisions.iter().filter(|(name, _)| *name != "*") {
            let patterns = decision.as_object();
            let otherwise = patterns.map_or(Some(decision), |patterns| patterns.get("*"));
            let is_denied = otherwise.map_or(only_listed, denies);
            if is_denied && only_listed && patterns.is_none() {
                continue;
            }
            for tool in self.ours(name) {
                for (pattern, decision) in patterns.into_iter().flatten().filter(|(pattern, _)| *pattern != "*") {
                    let list = if denies(decision) { &mut policy.deny } else { &mut allow };
                    list.push(format!("{tool}({pattern})"));
                }
                match (is_denied, only_listed) {
                    (false, _) => allow.push(tool),
                    (true, false) => policy.deny.push(tool),
                    (true, true) => {}
                }
            }
        }
        if only_listed {
            policy.allow = Some(allow);
        }
    }
}
