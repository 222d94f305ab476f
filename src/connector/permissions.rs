//! Permissions are rules in Claude Code's syntax, which say what a host may do without asking, and what never.

use serde::Serialize;
use strum::IntoStaticStr;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Permissions {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub allow: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ask: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deny: Vec<String>,
}

/// Where several rules fit a call, the greatest decision holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Decision {
    Allow,
    Ask,
    Deny,
}

impl Decision {
    pub const ALL: [Decision; 3] = [Decision::Allow, Decision::Ask, Decision::Deny];

    /// Returns the name of its list.
    pub fn key(self) -> &'static str {
        self.into()
    }

    pub fn named(key: &str) -> Option<Decision> {
        Decision::ALL.into_iter().find(|decision| decision.key() == key)
    }
}

impl Permissions {
    pub fn is_empty(&self) -> bool {
        *self == Permissions::default()
    }

    pub fn rules(&self) -> impl Iterator<Item = (Decision, &String)> {
        let lists = Decision::ALL.into_iter().zip([&self.allow, &self.ask, &self.deny]);
        lists.flat_map(|(decision, rules)| rules.iter().map(move |rule| (decision, rule)))
    }

    /// A rule that is there already keeps its place.
    pub fn add(&mut self, decision: Decision, rule: &str) {
        let list = match decision {
            Decision::Allow => &mut self.allow,
            Decision::Ask => &mut self.ask,
            Decision::Deny => &mut self.deny,
        };
        if !list.iter().any(|known| known == rule) {
            list.push(rule.to_owned());
        }
    }
}

/// Returns why the text is no rule.
pub fn objection(rule: &str) -> Option<&'static str> {
    let (tool, argument) = match rule.split_once('(') {
        Some((tool, rest)) => (tool, Some(rest.strip_suffix(')'))),
        None => (rule, None),
    };
    let is_name = !tool.is_empty() && tool.chars().all(|it| it.is_ascii_alphanumeric() || "_-*.".contains(it));
    let is_mcp = tool.starts_with("mcp__");
    match argument {
        _ if rule.contains(char::is_control) => Some("it holds a control character"),
        Some(None) => Some("its opening bracket has no closing one at the end"),
        _ if !is_name => Some("it must start with a tool's name, as in \"Bash(npm test *)\" or \"WebSearch\""),
        _ if tool == "mcp__" => Some("it names no server; write \"mcp__<server>__<tool>\""),
        _ if !is_mcp && !tool.starts_with(|first: char| first.is_ascii_uppercase() || first == '*') => {
            Some("a tool's name starts with a capital letter, as \"Bash\" and \"Read\" do")
        }
        Some(Some(argument)) if argument.trim().is_empty() => {
            Some("its brackets are empty; leave them out to mean every call")
        }
        Some(_) if is_mcp => Some("an MCP rule takes no brackets; write \"mcp__<server>__<tool>\""),
        Some(Some(site))
            if tool == "WebFetch"
                && site != "*"
                && site.strip_prefix("domain:").is_none_or(|it| it.is_empty() || it.contains(['/', ' '])) =>
        {
            Some("it must name a domain, as in \"WebFetch(domain:example.com)\"")
        }
        Some(Some(command)) if tool == "Bash" && command == ":*" => Some("it has no command before \":*\""),
        _ => None,
    }
}
