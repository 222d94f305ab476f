//! The `decision-map` dialect has a decision for each tool, or a map of them by pattern: `"bash": { "rm *": "deny" }`.
//!
//! The last entry that fits a call holds, both among the tools and among one tool's patterns. In a pattern, `*` is any
//! text, `?` any one character, and a final ` *` also fits no arguments.

use serde_json::json;

use super::rule::is_plain;
use super::{Entries, NO_RULE, ToolRule};
use crate::connector::Decision;
use crate::host::{Host, PermissionsRow};

/// These tools take a map. One under any other would keep the host from starting.
const WITH_PATTERNS: [&str; 5] = ["Bash", "Read", "Edit", "Agent", "Skill"];

/// Each entry is the list of its keys: the tool's, and then any pattern.
pub fn translate(
    host: &Host,
    row: &PermissionsRow,
    rule: &ToolRule,
    decision: Decision,
) -> Result<Entries, &'static str> {
    let is_approval = decision == Decision::Allow;
    if let Some((server, tool)) = rule.mcp() {
        let key = host.tools.to_host(&format!("mcp__{server}__{tool}")).pop().ok_or(NO_RULE)?;
        if ![server, tool].iter().all(|name| name.split('*').all(is_plain)) {
            return Err("it changes such names");
        }
        if server.contains('*') || is_approval && tool.contains('*') {
            return Err("its names do not show where a server's ends; name each tool");
        }
        return Ok(Entries::one(json!([key])));
    }
    let (tool, loss) = match rule.tool {
        "Write" | "NotebookEdit" if !is_approval => ("Edit", Some("it covers every tool that changes files")),
        tool => (tool, None),
    };
    let key = row.tools.as_ref().and_then(|tools| tools.get(tool)).ok_or(NO_RULE)?;
    let patterns = match (tool, rule.pattern) {
        (_, None) if !WITH_PATTERNS.contains(&tool) => return Ok(Entries::one(json!([key]))),
        _ if !WITH_PATTERNS.contains(&tool) => return Err("it cannot limit that tool to some of its calls"),
        (_, Some(pattern)) if is_approval && pattern.contains('?') => return Err("it reads \"?\" as any character"),
        ("Read" | "Edit", Some(glob)) => path_patterns(glob, is_approval)?,
        _ => vec![rule.pattern_or_any().to_owned()],
    };
    Ok(Entries { values: patterns.iter().map(|pattern| json!([key, pattern])).collect(), loss })
}

/// The host matches a path from the top of the project, and its `*` does not stop at a slash.
fn path_patterns(glob: &str, is_approval: bool) -> Result<Vec<String>, &'static str> {
    if glob.starts_with("//") || glob.starts_with(['~', '!']) || glob.contains(['[', '{', '\\']) || glob.contains("../")
    {
        return Err("it takes only plain patterns for paths inside the project");
    }
    let inside = glob.strip_prefix("./").or(glob.strip_prefix('/')).unwrap_or(glob);
    let anywhere = inside.strip_prefix("**/").or((!glob.contains('/')).then_some(inside));
    let rest = anywhere.unwrap_or(inside);
    let fixed = rest.strip_suffix("**").or(anywhere.and_then(|it| it.strip_prefix('*').filter(|it| !it.contains('/'))));
    if is_approval && fixed.unwrap_or(rest).contains('*') {
        return Err("its \"*\" also reaches into subfolders; name a file, or a folder as \"dir/**\"");
    }
    let pattern = rest.replace("/**/", "*/").replace("**", "*");
    let is_folder_name = !pattern.rsplit('/').next().unwrap_or_default().contains(['.', '*']);
    let mut patterns = vec![pattern.trim_end_matches('/').to_owned()];
    patterns.extend(is_folder_name.then(|| format!("{}/*", patterns[0])));
    let below = patterns.iter().filter(|it| anywhere.is_some() && !it.starts_with('*')).map(|it| format!("*/{it}"));
    Ok(patterns.iter().cloned().chain(below).collect())
}
