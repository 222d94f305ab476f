//! A rule is about one tool, or about those of its calls that fit a pattern.

/// A rule is in Claude Code's names: `Bash`, `Bash(git *)`, `mcp__db__query`, or `*` for every tool.
#[derive(Clone, Copy)]
pub struct ToolRule<'a> {
    /// Messages quote the rule as the user wrote it.
    pub written: &'a str,
    pub tool: &'a str,
    /// Beside `mcp__<server>`, the pattern is for the names of that server's tools.
    pub pattern: Option<&'a str>,
    /// It was written in Claude Code's syntax, where a path with one slash in front starts at the project.
    pub is_native: bool,
}

/// Returns a rule of Claude Code's without the older spellings that it also takes.
pub fn respelled(rule: &str) -> String {
    let ToolRule { tool, pattern, .. } = ToolRule::parse(rule);
    let tool = match tool {
        "Task" => "Agent",
        "MultiEdit" => "Edit",
        _ => tool,
    };
    match pattern.map(|pattern| (pattern, pattern.strip_suffix(":*").filter(|_| tool == "Bash"))) {
        Some((_, Some(words))) => format!("{tool}({words} *)"),
        Some((pattern, None)) => format!("{tool}({pattern})"),
        None => tool.to_owned(),
    }
}

impl<'a> ToolRule<'a> {
    pub fn parse(written: &'a str) -> ToolRule<'a> {
        let (tool, pattern) = written.strip_suffix(')').and_then(|rule| rule.split_once('(')).unwrap_or((written, "*"));
        ToolRule { written, tool, pattern: (pattern != "*").then_some(pattern), is_native: false }
    }

    pub fn pattern_or_any(&self) -> &'a str {
        self.pattern.unwrap_or("*")
    }

    /// Returns the patterns for the server and for its tool, if the rule is about MCP tools.
    pub fn mcp(&self) -> Option<(&'a str, &'a str)> {
        let rest = self.tool.strip_prefix("mcp__")?;
        Some(self.pattern.map(|tool| (rest, tool)).or(rest.split_once("__")).unwrap_or((rest, "*")))
    }

    /// Tells whether some call might fall under both rules. It errs towards yes.
    pub fn may_overlap(&self, other: &ToolRule) -> bool {
        match (self.tool, other.tool, self.mcp().zip(other.mcp())) {
            ("*", ..) | (_, "*", _) => true,
            ("Bash", "Bash", _) => may_meet(self.pattern_or_any(), other.pattern_or_any()),
            (.., Some((ours, theirs))) => may_meet(ours.0, theirs.0) && may_meet(ours.1, theirs.1),
            // One file or site has too many spellings to tell.
            (ours, theirs, None) => {
                ours == theirs || [ours, theirs].iter().all(|tool| ["Edit", "Write", "NotebookEdit"].contains(tool))
            }
        }
    }
}

/// Tells whether some text might fit both patterns. None does if they differ before either's first `*`.
pub fn may_meet(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|pattern| pattern.split(['*', '?']).next().unwrap_or_default().trim_end());
    a.starts_with(b) || b.starts_with(a)
}

/// Tells whether no host rewrites the name, or reads it as two.
pub fn is_plain(name: &str) -> bool {
    !name.contains("__") && name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
}
