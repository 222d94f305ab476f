//! The `rule-lists` dialect has strings such as `Bash(git status *)` in the arrays `allow`, `ask` and `deny` of a
//! settings file.

use serde_json::Value;

use super::rule::is_plain;
use super::{ALSO_LONGER, Entries, NO_EXACT_COMMAND, NO_RULE, ToolRule};
use crate::connector::Decision;
use crate::host::PermissionsRow;

/// A bare `*` allows nothing in this dialect, so the tools that ask are named.
const BUILT_IN: [&str; 5] = ["Bash", "Read", "Edit", "WebFetch", "WebSearch"];

pub fn translate(row: &PermissionsRow, rule: &ToolRule, decision: Decision) -> Result<Entries, &'static str> {
    let mut entries = if rule.is_native { as_written(rule, decision) } else { of_store(rule, decision)? };
    let Some(tools) = &row.tools else { return Ok(entries) };
    // Such a host takes a command for a prefix, and a domain for all that lie below it too.
    for text in entries.values.iter().filter_map(Value::as_str).map(super::rule::respelled) {
        let entry = ToolRule::parse(&text);
        let (refusal, loss) = match (entry.tool, entry.pattern) {
            (tool, _) if entry.mcp().is_none() && !tools.contains_key(tool) => return Err(NO_RULE),
            ("Bash", Some(command)) if !command.contains('*') => (NO_EXACT_COMMAND, ALSO_LONGER),
            ("WebFetch", Some(_)) => ("it would also allow each subdomain", "it also covers each subdomain"),
            ("Write" | "NotebookEdit", Some(_)) if decision == Decision::Allow => {
                return Err("write it as an \"Edit\" rule");
            }
            _ => continue,
        };
        if decision == Decision::Allow {
            return Err(refusal);
        }
        entries.loss = Some(loss);
    }
    Ok(entries)
}

/// Paths are checked against `Edit` rules for every tool that writes, so `Write(path)` alone would stop nothing.
fn as_written(rule: &ToolRule, decision: Decision) -> Entries {
    let path = rule.pattern.filter(|_| ["Write", "NotebookEdit"].contains(&rule.tool) && decision != Decision::Allow);
    let values = [rule.written.to_owned()].into_iter().chain(path.map(|path| format!("Edit({path})")));
    Entries { values: values.map(Value::from).collect(), loss: None }
}

/// Translates one of the store's rules, which are not in Claude Code's syntax.
fn of_store(rule: &ToolRule, decision: Decision) -> Result<Entries, &'static str> {
    let entry = match (rule.tool, decision) {
        ("Bash", _) => return shell(rule.pattern_or_any()),
        ("Read", _) => file("Read", rule, decision)?,
        ("Edit", _) => file("Edit", rule, decision)?,
        ("WebFetch", _) => site(rule.pattern_or_any())?,
        ("*", Decision::Deny | Decision::Ask) => "*".to_owned(),
        ("*", Decision::Allow) => {
            let loss = Some("MCP tools still ask, since they can be allowed only server by server");
            return Ok(Entries { values: BUILT_IN.map(Value::from).into(), loss });
        }
        _ => mcp_tool(rule, decision)?,
    };
    Ok(Entries::one(entry.into()))
}

fn shell(command: &str) -> Result<Entries, &'static str> {
    if command == "*" {
        return Ok(Entries::one("Bash".into()));
    }
    // A final ` *` also matches no arguments only while it is the one `*`.
    let bare = command.strip_suffix(" *").filter(|bare| bare.contains('*'));
    let entry = |command: &str| {
        if command.ends_with(":*") {
            return Err("it reads a final \":*\" as \" *\"; name each command instead");
        }
        with_argument("Bash", command).map(Value::from)
    };
    Ok(Entries { values: [command].into_iter().chain(bare).map(entry).collect::<Result<_, _>>()?, loss: None })
}

fn file(tool: &str, rule: &ToolRule, decision: Decision) -> Result<String, &'static str> {
    match rule.pattern {
        // With no pattern, a denial covers every file, and an approval those of the project.
        None if decision == Decision::Deny => Ok(tool.to_owned()),
        None => with_argument(tool, "**"),
        Some(pattern) if pattern.starts_with('!') => Err("it has no negated patterns"),
        // One slash would mean the folder of the settings file.
        Some(pattern) if pattern.starts_with('/') => {
            with_argument(tool, &format!("//{}", pattern.trim_start_matches('/')))
        }
        Some(pattern) => with_argument(tool, pattern),
    }
}

fn site(pattern: &str) -> Result<String, &'static str> {
    let domain = pattern.strip_prefix("domain:").unwrap_or(pattern);
    let name = domain.strip_prefix("*.").unwrap_or(domain);
    match domain {
        "*" => Ok("WebFetch".to_owned()),
        _ if name.split('.').all(|label| !label.is_empty() && is_plain(label)) => {
            Ok(format!("WebFetch(domain:{domain})"))
        }
        _ => Err("it matches whole domains only; write the domain alone, such as example.com or *.example.com"),
    }
}

fn mcp_tool(rule: &ToolRule, decision: Decision) -> Result<String, &'static str> {
    let (server, tool) = rule.mcp().ok_or(NO_RULE)?;
    if decision == Decision::Allow && server.contains('*') {
        return Err("it allows MCP tools only server by server; name the server in `cmd`");
    }
    if ![server, tool].iter().all(|name| name.split('*').all(is_plain)) {
        return Err("it changes names that hold anything but letters, digits, \"-\" and single \"_\"");
    }
    Ok(if (server, tool) == ("*", "*") { "mcp__*".to_owned() } else { format!("mcp__{server}__{tool}") })
}

fn with_argument(tool: &str, argument: &str) -> Result<String, &'static str> {
    if argument.contains('\\') {
        return Err("it reads a backslash as an escape; write paths with forward slashes");
    }
    Ok(format!("{tool}({argument})"))
}
