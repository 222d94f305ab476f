//! The `policy-file` dialect has `[[rule]]` tables in a TOML file of our own.
//!
//! The host also has a list in its settings, `tools.allowed`. That is deprecated, and one shell entry in it makes the
//! host refuse every other command instead of asking.

use serde_json::{Value, json};

use super::rule::is_plain;
use super::{Entries, NO_RULE, ToolRule};
use crate::connector::Decision;
use crate::host::Host;

/// This is below any rule of the person's own, so that their denials stand.
const ALLOW_PRIORITY: u32 = 0;
const ASK_PRIORITY: u32 = 1;
const DENY_PRIORITY: u32 = 999;
/// An approval that named no mode would also hold in the read-only plan mode.
const ALLOW_MODES: [&str; 2] = ["default", "autoEdit"];
/// This matches any run of characters within one argument: the host puts a NUL around each. It drops a rule that
/// repeats a group.
const ANYTHING: &str = r"[^\x00]*";
/// The host also drops a rule whose escaped pattern is over 2,048 characters.
const LONGEST_COMMAND: usize = 500;

pub fn translate(host: &Host, rule: &ToolRule, decision: Decision) -> Result<Entries, &'static str> {
    let tools = |names: &[&str]| names.iter().flat_map(|name| host.tools.to_host(name)).collect::<Vec<_>>();
    let every_file = matches!(rule.pattern_or_any(), "*" | "**" | "**/*" | "./**");
    let mut loss = None;
    let mut table = match rule.tool {
        "Bash" if rule.pattern_or_any().len() > LONGEST_COMMAND => return Err("it takes no command this long"),
        "Bash" => shell(tools(&["Bash"]), rule.pattern_or_any(), decision),
        "Read" | "Edit" | "Write" if !every_file && rule.is_native && decision != Decision::Allow => {
            loss = Some("only its file tools are stopped, and neither a search nor a shell command");
            let names = tools(if rule.tool == "Read" { &["Read"] } else { &["Write", "Edit"] });
            json!({ "toolName": names, "argsPattern": path_pattern(rule.pattern_or_any())? })
        }
        "Read" | "Edit" | "Write" if !every_file => {
            return Err("it cannot limit a file tool to some paths");
        }
        "Read" if decision == Decision::Allow => json!({ "toolName": tools(&["Read"]) }),
        // These return the files' content too.
        "Read" => {
            json!({ "toolName": ([tools(&["Read", "Grep"]), vec!["read_many_files".to_owned()]].concat()) })
        }
        "Edit" => json!({ "toolName": tools(&["Write", "Edit"]) }),
        "WebFetch" if rule.pattern_or_any() == "*" => json!({ "toolName": tools(&["WebFetch"]) }),
        "WebFetch" => {
            return Err("its fetch tool takes a prompt, not an address, so it cannot be limited to a site");
        }
        "Write" | "Grep" | "Glob" | "WebSearch" if every_file => json!({ "toolName": tools(&[rule.tool]) }),
        "*" => json!({ "toolName": "*" }),
        _ => mcp_tool(rule.mcp().ok_or(NO_RULE)?)?,
    };
    let (word, priority) = match decision {
        Decision::Allow => ("allow", ALLOW_PRIORITY),
        Decision::Ask => ("ask_user", ASK_PRIORITY),
        Decision::Deny => ("deny", DENY_PRIORITY),
    };
    (table["decision"], table["priority"]) = (json!(word), json!(priority));
    if decision == Decision::Allow {
        table["modes"] = json!(ALLOW_MODES);
    }
    Ok(Entries { values: vec![table], loss })
}

/// The host matches against the arguments as JSON, where a path may be absolute or not. So any folder may come first.
fn path_pattern(glob: &str) -> Result<String, &'static str> {
    if glob.starts_with('!') || glob.contains(['[', '{', '\\', '"']) {
        return Err("it takes only plain patterns for paths");
    }
    let parts = glob.split('/').filter(|part| !["", ".", "..", "~"].contains(part)).skip_while(|part| *part == "**");
    let part =
        |part: &str| Vec::from_iter(part.split('*').map(regex_lite::escape)).join(r#"[^"]*"#).replace(r"\?", ".");
    let glob = Vec::from_iter(parts).join("/").replace("/**/", "*/").replace("**", "*");
    let path = Vec::from_iter(glob.split('/').map(part)).join(r"[/\\]+");
    Ok(format!(r#""file_path":"{path}["/\\]|"file_path":"[^"]*[/\\]{path}["/\\]"#))
}

fn shell(tools: Vec<String>, command: &str, decision: Decision) -> Value {
    // The host takes the two command fields only beside a single tool name.
    let mut table = json!({ "toolName": tools.first() });
    let words = command.strip_suffix(" *").filter(|words| !words.contains('*'));
    match words {
        _ if command == "*" => {}
        Some(words) => table["commandPrefix"] = json!(words),
        None => table["commandRegex"] = json!(whole_command(command, decision)),
    }
    table
}

/// The host matches against the command as a JSON string, from its start. The quote is its end.
fn whole_command(command: &str, decision: Decision) -> String {
    let literal = |text: &str| {
        let quoted = Value::from(text).to_string();
        regex_lite::escape(&quoted[1..quoted.len() - 1])
    };
    let (fixed, end) = command.strip_suffix(" *").map_or((command, "\""), |fixed| (fixed, "[ \"]"));
    let pattern = fixed.split('*').map(literal).collect::<Vec<_>>().join(ANYTHING) + end;
    // In a release that writes no NULs, a `*` would run on into the other arguments. There, this approves nothing.
    if decision == Decision::Allow && command.contains('*') { format!(r"{pattern}{ANYTHING}\x00") } else { pattern }
}

fn mcp_tool((server, tool): (&str, &str)) -> Result<Value, &'static str> {
    let exact = |name: &str| name == "*" || is_plain(name);
    if !exact(server) || !exact(tool) || server.contains('_') {
        return Err("it takes only whole names or \"*\" for MCP servers and tools, and no \"_\" in a server's");
    }
    if server == "*" && tool != "*" {
        return Err("it cannot name one tool across all servers; name the server in `cmd`");
    }
    Ok(json!({ "mcpName": server, "toolName": tool }))
}
