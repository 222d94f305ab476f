//! `permissions.yml` says what the person lets their agents do without asking, and what never.

use std::fmt::Display;
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::code::Code;
use crate::edit::{self, Format};
use crate::error::Diagnostic;

pub const STARTER: &str = r#"# What agents may do without asking (allow) and never (deny). Run `agent-connector store permissions sync` after a change.
# Kinds: shell, file_read, file_write, network, mcp_tool, wildcard.
allow:
  - { kind: shell, cmd: cat, pattern: "*" }
  - { kind: shell, cmd: ls }
  - { kind: file_read, pattern: "**" }
deny: []
"#;

#[derive(Debug, Default, Serialize, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    #[serde(deserialize_with = "list_or_nothing")]
    pub allow: Vec<PermissionRule>,
    #[serde(deserialize_with = "list_or_nothing")]
    pub deny: Vec<PermissionRule>,
}

/// An unknown key is refused: a misspelt `pattern` would leave a rule that covers everything.
#[derive(Debug, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct PermissionRule {
    pub kind: RuleKind,
    /// This is the program, or the MCP server.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "text")]
    pub cmd: Option<String>,
    /// The pattern is for the arguments, the paths, the domain or the MCP tool.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "text")]
    pub pattern: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum RuleKind {
    Shell,
    FileRead,
    FileWrite,
    Network,
    McpTool,
    Wildcard,
}

fn list_or_nothing<'de, D: Deserializer<'de>>(list: D) -> Result<Vec<PermissionRule>, D::Error> {
    Ok(Option::deserialize(list)?.unwrap_or_default())
}

/// A key that is left blank is an unfinished rule, not one for everything.
fn text<'de, D: Deserializer<'de>>(field: D) -> Result<Option<String>, D::Error> {
    match Value::deserialize(field)? {
        Value::String(text) if text.contains(char::is_control) => Err("holds a control character or a line break"),
        Value::String(text) if !text.trim().is_empty() => Ok(Some(text.trim().to_owned())),
        Value::String(_) | Value::Null => Err("is blank; give it a value, or \"*\" for anything"),
        _ => Err("is not text; put it in quotes"),
    }
    .map_err(serde::de::Error::custom)
}

impl Profile {
    pub fn parse(text: &str, path: &Path) -> Result<Profile, Diagnostic> {
        let unparsable = |problem: &dyn Display| Diagnostic::in_file(Code::Unparsable, path, problem);
        let value = edit::read(Format::Yaml, text).map_err(|error| unparsable(&error))?;
        let profile: Option<Profile> = serde_path_to_error::deserialize(value).map_err(|error| unparsable(&error))?;
        let profile = profile.unwrap_or_default();
        for (list, rules) in [("allow", &profile.allow), ("deny", &profile.deny)] {
            if let Some((at, field)) = rules.iter().enumerate().find_map(|(at, rule)| Some((at, rule.unused()?))) {
                return Err(unparsable(&format!("{list}[{at}]: a rule of this kind has no `{field}`")));
            }
        }
        Ok(profile)
    }
}

impl PermissionRule {
    /// Returns a field that reads like a limit, but would set none.
    fn unused(&self) -> Option<&'static str> {
        let limits = |field: &Option<String>| field.as_deref().is_some_and(|text| text != "*");
        match self.kind {
            RuleKind::Shell | RuleKind::McpTool => None,
            _ if limits(&self.cmd) => Some("cmd"),
            RuleKind::Wildcard if limits(&self.pattern) => Some("pattern"),
            _ => None,
        }
    }

    /// Returns a shell rule's whole command line.
    fn command(&self) -> String {
        let parts: Vec<&str> = self.cmd.iter().chain(&self.pattern).map(String::as_str).collect();
        if parts.iter().all(|part| *part == "*") { "*".to_owned() } else { parts.join(" ") }
    }

    /// Returns the tool by Claude Code's name for it, and the pattern that limits it.
    pub fn tool_and_pattern(&self) -> (String, Option<String>) {
        let pattern = self.pattern.clone();
        match self.kind {
            RuleKind::Shell => ("Bash".into(), Some(self.command())),
            RuleKind::FileRead => ("Read".into(), pattern),
            RuleKind::FileWrite => ("Edit".into(), pattern),
            RuleKind::Network => ("WebFetch".into(), pattern),
            RuleKind::McpTool => (format!("mcp__{}", self.cmd.as_deref().unwrap_or("*")), pattern.or(Some("*".into()))),
            RuleKind::Wildcard => ("*".into(), None),
        }
    }

    /// Names the rule for messages: `shell git status *`.
    pub fn label(&self) -> String {
        let kind = serde_json::to_value(self.kind).unwrap_or_default();
        let parts = [kind.as_str(), self.cmd.as_deref(), self.pattern.as_deref()];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}
