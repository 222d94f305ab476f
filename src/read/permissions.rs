//! Reads a host's rules for tools as a definition's `permissions`.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::Value;

use super::tool_policy::claude_names;
use super::{HostReader, credentials};
use crate::connector::permissions::objection;
use crate::connector::{Decision, Permissions};
use crate::edit::{self, Format};
use crate::host::{PermissionDialect, PermissionsRow, Tools};

/// A rule is its decision and its text in Claude Code's syntax. The error quotes what has no such form.
type Rule = Result<(Decision, String), String>;

/// A `[[rule]]` table with any other key may mean less than a definition would say.
const POLICY_KEYS: [&str; 9] = [
    "toolName",
    "mcpName",
    "commandPrefix",
    "commandRegex",
    "argsPattern",
    "decision",
    "priority",
    "modes",
    "denyMessage",
];

impl HostReader<'_> {
    pub(super) fn permissions(&mut self) -> Permissions {
        let mut permissions = Permissions::default();
        let Some(row) = &self.host.permissions else { return permissions };
        for path in self.files_in(&row.places) {
            for rule in self.rules_in(row, &path).unwrap_or_default() {
                match admitted(rule) {
                    Ok((decision, text)) => permissions.add(decision, &text),
                    Err(problem) => self.warn_of(&path, "permissions", problem),
                }
            }
        }
        permissions
    }

    fn rules_in(&mut self, row: &PermissionsRow, path: &Path) -> Option<Vec<Rule>> {
        let mut settings = |format| edit::value_at(&self.document(path, format)?, &row.root).cloned();
        Some(match row.dialect {
            PermissionDialect::RuleLists => {
                let lists = settings(row.format?)?;
                let of_list = |decision: Decision| {
                    texts(&lists[decision.key()]).into_iter().map(move |text| Ok((decision, text?)))
                };
                let as_meant = |rule: Rule| {
                    rule.map(|(decision, text)| {
                        (decision, if row.tools.is_some() { as_prefix(&self.host.tools, &text) } else { text })
                    })
                };
                Decision::ALL.into_iter().flat_map(of_list).map(as_meant).collect()
            }
            PermissionDialect::BlockList => texts(&settings(row.format?)?)
                .into_iter()
                .map(|text| Ok((Decision::Deny, format!("Bash({} *)", text?))))
                .collect(),
            PermissionDialect::PolicyFile => {
                let policy = settings(Format::Toml)?;
                policy["rule"].as_array()?.iter().flat_map(|table| policy_rules(&self.host.tools, table)).collect()
            }
            PermissionDialect::PrefixRules => prefix_rules(&self.text(path)?),
            PermissionDialect::DecisionMap => mapped_rules(row, &settings(row.format?)?),
        })
    }
}

/// Returns the rule if a definition may hold it, or else the warning.
fn admitted(rule: Rule) -> Result<(Decision, String), String> {
    match rule {
        Ok((decision, text)) if objection(&text).is_none() => {
            if credentials::masked(&text) != text {
                return Err("a permission rule is left out, since it seems to hold a credential".to_owned());
            }
            Ok((decision, text))
        }
        Ok((_, text)) | Err(text) => {
            let text = credentials::masked(&text);
            Err(format!("the permission rule `{text}` is left out, since a definition cannot say it"))
        }
    }
}

/// Returns the elements of a list. One that is no string is an error, which quotes it.
fn texts(list: &Value) -> Vec<Result<String, String>> {
    let text = |element: &Value| element.as_str().map(str::to_owned).ok_or_else(|| element.to_string());
    list.as_array().into_iter().flatten().map(text).collect()
}

/// Reads one `[[rule]]` table of the `policy-file` dialect.
fn policy_rules(tools: &Tools, table: &Value) -> Vec<Rule> {
    let decision = Decision::named(table["decision"].as_str().unwrap_or_default().trim_end_matches("_user"));
    let is_for_usual_mode = table["modes"].is_null() || strings(&table["modes"]).any(|mode| mode == "default");
    let has_known_keys =
        table.as_object().is_some_and(|fields| fields.keys().all(|key| POLICY_KEYS.contains(&key.as_str())));
    match decision.zip(policy_texts(tools, table)) {
        Some((decision, texts)) if is_for_usual_mode && has_known_keys && !texts.is_empty() => {
            texts.into_iter().map(|text| Ok((decision, text))).collect()
        }
        _ => vec![Err(table.to_string())],
    }
}

/// Returns the calls that a `[[rule]]` table is about, in Claude Code's syntax.
fn policy_texts(tools: &Tools, table: &Value) -> Option<Vec<String>> {
    let mut names = Vec::from_iter(strings(&table["toolName"]).flat_map(|name| claude_names(tools, name)));
    // A denial of reading also names the tools that return what files hold.
    if names.contains(&"Read".to_owned()) && names.contains(&"read_many_files".to_owned()) {
        names = vec!["Read".to_owned()];
    }
    if names.contains(&"Edit".to_owned()) {
        names.retain(|name| name != "Write");
    }
    match (table["mcpName"].as_str(), table["commandRegex"].as_str(), table["argsPattern"].as_str()) {
        (Some(server), None, None) => {
            Some(vec![format!("mcp__{server}__{}", table["toolName"].as_str().unwrap_or("*")).replace("__*", "")])
        }
        (None, Some(pattern), None) => command_of(pattern).map(|command| vec![format!("Bash({command})")]),
        (None, None, Some(pattern)) => {
            path_of(pattern).map(|path| names.iter().map(|name| format!("{name}({path})")).collect())
        }
        (None, None, None) if table["commandPrefix"].is_null() => Some(names),
        (None, None, None) => {
            Some(strings(&table["commandPrefix"]).map(|words| format!("Bash({} *)", words.trim_end())).collect())
        }
        _ => None,
    }
}

fn strings(value: &Value) -> impl Iterator<Item = &str> {
    edit::as_list(value).iter().filter_map(Value::as_str)
}

/// A host with its own tools takes a command without `*` for a prefix, and knows each tool by two names.
fn as_prefix(tools: &Tools, rule: &str) -> String {
    let (tool, rest) = rule.split_at(rule.find('(').unwrap_or(rule.len()));
    let tool = claude_names(tools, tool).into_iter().next().unwrap_or_else(|| tool.to_owned());
    match rest.strip_suffix(')').filter(|_| tool == "Bash" && !rest.contains('*')) {
        Some(command) => format!("{tool}{command} *)"),
        None => tool + rest,
    }
}

/// Returns the text that a regular expression stands for, if it has nothing but escapes and the `wildcard`.
fn literal_of(pattern: &str, wildcard: &str) -> Option<String> {
    let piece = |escaped: &str| {
        let mut is_escape = false;
        let text = String::from_iter(escaped.chars().filter(|it| {
            is_escape = *it == '\\' && !is_escape;
            !is_escape
        }));
        (regex_lite::escape(&text) == escaped).then_some(text)
    };
    Some(pattern.split(wildcard).map(piece).collect::<Option<Vec<_>>>()?.join("*"))
}

/// Reads a `commandRegex` as src/render/permissions/policy_file.rs writes it.
fn command_of(pattern: &str) -> Option<String> {
    let pattern = pattern.strip_suffix(r"[^\x00]*\x00").unwrap_or(pattern);
    let (fixed, end) =
        pattern.strip_suffix("[ \"]").map(|it| (it, " *")).or(pattern.strip_suffix('"').map(|it| (it, "")))?;
    serde_json::from_str(&format!("\"{}{end}\"", literal_of(fixed, r"[^\x00]*")?)).ok()
}

/// Reads an `argsPattern` as src/render/permissions/policy_file.rs writes it.
fn path_of(pattern: &str) -> Option<String> {
    let path = pattern.strip_prefix(r#""file_path":""#)?.split_once(r#"["/\\]|"#)?.0.replace(r"[/\\]+", "/");
    Some(format!("**/{}", literal_of(&path, r#"[^"]*"#)?))
}

/// Reads the calls in a file of the `prefix-rules` dialect.
fn prefix_rules(text: &str) -> Vec<Rule> {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?ms)^\s*\w+\((?:"(?:[^"\\]|\\.)*"|[^")])*\)"#).expect("it is a valid pattern"));
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\b(pattern|decision)\s*=\s*("\w+"|\[(?:"(?:[^"\\]|\\.)*"|[\s,])*\])"#)
            .expect("it is a valid pattern")
    });
    let rule = |call: &str| {
        let field = |name| FIELD.captures_iter(call).find(|found| &found[1] == name).map(|found| found[2].to_owned());
        let decision = match field("decision").as_deref().unwrap_or("\"allow\"").trim_matches('"') {
            "allow" => Decision::Allow,
            "prompt" => Decision::Ask,
            "forbidden" => Decision::Deny,
            _ => return None,
        };
        let list = edit::read(Format::Jsonc, &format!("{{\"words\": {}}}", field("pattern")?)).ok()?;
        let words = list["words"].as_array()?.iter().filter_map(Value::as_str);
        let quoted =
            words.map(
                |word| if word.contains(char::is_whitespace) { Value::from(word).to_string() } else { word.to_owned() },
            );
        let command = Vec::from_iter(quoted).join(" ");
        (call.trim_start().starts_with("prefix_rule(") && !command.contains('*'))
            .then(|| (decision, format!("Bash({command} *)")))
    };
    let shown = |call: &str| Vec::from_iter(call.split_whitespace()).join(" ");
    CALL.find_iter(text).map(|call| rule(call.as_str()).ok_or_else(|| shown(call.as_str()))).collect()
}

/// Reads the `decision-map` dialect. The last entry that fits holds there, while in a definition the strictest does. So
/// a definition cannot say a default that has exceptions.
fn mapped_rules(row: &PermissionsRow, tools: &Value) -> Vec<Rule> {
    let Some(tools) = tools.as_object() else { return vec![Err(tools.to_string())] };
    let mut rules = Vec::new();
    for (key, value) in tools {
        let tool = row.tools.iter().flatten().find(|(_, own)| *own == key).map(|(tool, _)| tool.as_str());
        let patterns = value
            .as_object()
            .map_or(vec![("*", value)], |all| all.iter().map(|(key, it)| (key.as_str(), it)).collect());
        for (index, &(pattern, word)) in patterns.iter().enumerate() {
            let decision = word.as_str().and_then(Decision::named);
            let has_exception =
                patterns[index + 1..].iter().any(|(_, later)| later.as_str().and_then(Decision::named) < decision);
            let text = match (tool, pattern) {
                (_, "*") if has_exception || decision == Some(Decision::Allow) && patterns.len() > 1 => None,
                (Some(tool), "*") => Some(tool.to_owned()),
                (Some(tool @ ("Read" | "Edit")), _) => Some(format!("{tool}({})", as_glob(pattern))),
                (Some(tool), _) => Some(format!("{tool}({pattern})")),
                (None, "*") if !["external_directory", "doom_loop"].contains(&key.as_str()) => {
                    key.split_once('_').map(|(server, tool)| format!("mcp__{server}__{tool}").replace("__*", ""))
                }
                (None, _) => None,
            };
            rules.push(decision.zip(text).ok_or_else(|| format!("{key}: {pattern}: {word}")));
        }
    }
    rules
}

fn as_glob(pattern: &str) -> String {
    let pattern = pattern.strip_suffix("/*").map_or(pattern.to_owned(), |folder| format!("{folder}/**"));
    match pattern.strip_prefix("*/") {
        Some(rest) => format!("**/{rest}"),
        None if pattern.starts_with(['*', '~']) => pattern,
        None if pattern.starts_with('/') => format!("/{pattern}"),
        None => format!("./{pattern}"),
    }
}
