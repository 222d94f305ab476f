//! Reads and writes Markdown with YAML frontmatter.

use serde_json::{Map, Value};

use super::EditError;
use super::quote::needs_escape;
use crate::code::Code;

/// Returns the fields, a blank line, and the body with one last newline. With no fields there is no frontmatter, unless
/// the body would be taken for some.
pub fn write(fields: &Map<String, Value>, body: &str) -> String {
    let newline = if body.ends_with('\n') { "" } else { "\n" };
    if fields.is_empty() && !body.trim_start_matches('\u{feff}').starts_with("---") {
        return format!("{body}{newline}");
    }
    let mut yaml = String::new();
    write_members(&mut yaml, fields, "");
    ["---\n", &yaml, "---\n\n", body, newline].concat()
}

/// Every scalar stays on one line, since several hosts read frontmatter line by line.
fn write_members(yaml: &mut String, members: &Map<String, Value>, indent: &str) {
    for (key, value) in members {
        yaml.extend([indent, &scalar(key), ":"]);
        match value {
            Value::Object(members) if !members.is_empty() => {
                yaml.push('\n');
                write_members(yaml, members, &format!("{indent}  "));
            }
            Value::Array(items) if !items.is_empty() => {
                yaml.push('\n');
                items.iter().for_each(|item| yaml.extend([indent, "  - ", &inline(item), "\n"]));
            }
            _ => yaml.extend([" ", &inline(value), "\n"]),
        }
    }
}

fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        other => escape_for_yaml(&other.to_string()),
    }
}

/// Leaves the quotes out only where YAML 1.1, YAML 1.2 and a line-by-line reader all see the same string.
fn scalar(text: &str) -> String {
    let is_keyword = ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity"]
        .iter()
        .any(|keyword| text.eq_ignore_ascii_case(keyword));
    let is_bare = text.starts_with(char::is_alphabetic)
        && !text.ends_with([' ', ':'])
        && text.chars().all(|c| matches!(c, ' '..='~') || !(c.is_whitespace() || needs_escape(c)))
        && !text.as_bytes().windows(2).any(|two| matches!(two, b": " | b" #"))
        && !text.contains("---");
    if is_bare && !is_keyword { text.to_owned() } else { escape_for_yaml(&Value::from(text).to_string()) }
}

/// JSON is YAML, but for a few characters. Some hosts also end frontmatter at `---` in the middle of a line.
fn escape_for_yaml(json: &str) -> String {
    let escape = |c: char| if needs_escape(c) { format!("\\u{:04x}", c as u32) } else { c.to_string() };
    json.chars().map(escape).collect::<String>().replace("---", "--\\u002d")
}

/// Returns the YAML between the fences and all that follows them, if `text` has frontmatter.
pub fn split(text: &str) -> Option<(&str, &str)> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let (first, rest) = text.trim_start_matches('\u{feff}').split_once('\n')?;
    if !is_fence(first) {
        return None;
    }
    let mut end = 0;
    for line in rest.split_inclusive('\n') {
        if is_fence(line) {
            return Some((&rest[..end], &rest[end + line.len()..]));
        }
        end += line.len();
    }
    None
}

/// Returns the fields and the body, with LF line ends and without blank lines before it.
///
/// Hosts forgive values such as `description: Use when: x` and `globs: *.ts`, which are not YAML, and so does this.
pub fn read(text: &str) -> Result<(Map<String, Value>, String), EditError> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let Some((yaml, body)) = split(&text) else { return Ok((Map::new(), text)) };
    let blank_lines = body.split_inclusive('\n').take_while(|line| line.trim().is_empty());
    let body = &body[blank_lines.map(str::len).sum()..];
    let yaml = &with_dialogue_quoted(yaml);
    let mut fields = parse(yaml).or_else(|error| parse_leniently(yaml).ok_or(error))?;
    keep_numbers_as_written(&mut fields, yaml);
    Ok((fields, body.to_owned()))
}

/// People let an unquoted description run on into example dialogue, whose lines look like keys or like nothing.
fn with_dialogue_quoted(yaml: &str) -> String {
    let lines: Vec<&str> = yaml.lines().collect();
    let is_unquoted = |line: &&str| {
        line.strip_prefix("description:").is_some_and(|text| !text.trim_start().starts_with(['"', '\'', '|', '>']))
    };
    let Some(first) = lines.iter().position(is_unquoted) else { return yaml.to_owned() };
    let is_key = |line: &&str| {
        let key = line.split_once(':').map(|(key, _)| key).filter(|key| !["user", "assistant"].contains(key));
        key.is_some_and(|key| {
            key.starts_with(char::is_lowercase) && key.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it))
        })
    };
    let end = lines[first + 1..].iter().position(is_key).map_or(lines.len(), |count| first + 1 + count);
    let is_dialogue = |line: &&str| ["<example", "user:", "assistant:"].iter().any(|start| line.starts_with(start));
    if !lines[first + 1..end].iter().any(is_dialogue) {
        return yaml.to_owned();
    }
    let text = lines[first..end].join("\n")["description:".len()..].trim().to_owned();
    // The blank lines keep the later ones' numbers.
    let quoted = format!("description: {}{}", scalar(&text), "\n".repeat(end - first - 1));
    [&lines[..first], &[quoted.as_str()], &lines[end..], &[""]].concat().join("\n")
}

/// A version such as `1.10` would lose a digit as a number, so it stays text.
fn keep_numbers_as_written(fields: &mut Map<String, Value>, yaml: &str) {
    for (key, value) in fields {
        if let Value::Object(members) = value {
            keep_numbers_as_written(members, yaml);
        } else if let Some(number) = value.as_f64() {
            let spelling = yaml.lines().find_map(|line| {
                let text = line.trim_start().strip_prefix(key.as_str())?.strip_prefix(':')?.split('#').next()?.trim();
                Some((text, text.parse::<f64>().ok().filter(|parsed| *parsed == number)?))
            });
            if let Some((text, _)) = spelling.filter(|(text, parsed)| *text != parsed.to_string()) {
                *value = text.into();
            }
        }
    }
}

/// Parses frontmatter that is valid YAML.
pub fn parse(yaml: &str) -> Result<Map<String, Value>, EditError> {
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    match serde_saphyr::from_str_with_options(yaml, options) {
        Ok(Value::Object(fields)) => Ok(fields),
        Ok(Value::Null) => Ok(Map::new()),
        Ok(_) => {
            let message = "the frontmatter is not a list of `key: value` lines".to_owned();
            Err(EditError { code: Code::WrongShape, at: Some((2, 1)), message })
        }
        Err(error) => {
            let at = error.location().map(|at| (at.line() as usize + 1, at.column() as usize));
            Err(EditError { code: Code::Unparsable, at, message: "the frontmatter is not valid YAML".to_owned() })
        }
    }
}

/// Parses each top-level field alone, and takes a value that is not YAML as text.
fn parse_leniently(yaml: &str) -> Option<Map<String, Value>> {
    let mut entries: Vec<String> = Vec::new();
    for line in yaml.split_inclusive('\n').filter(|line| !line.starts_with('#')) {
        match entries.last_mut() {
            Some(entry) if line.starts_with([' ', '\t', '-', '\n']) => entry.push_str(line),
            _ if line.trim().is_empty() => {}
            _ => entries.push(line.to_owned()),
        }
    }
    let mut fields = Map::new();
    for entry in entries {
        let (key, value) = entry.split_once(':').filter(|(key, _)| !key.trim().contains(char::is_whitespace))?;
        let indent_of = |line: &str| line.len() - line.trim_start_matches('\t').len();
        let untabbed =
            entry.lines().map(|line| format!("{}{}\n", "  ".repeat(indent_of(line)), &line[indent_of(line)..]));
        match parse(&untabbed.collect::<String>()) {
            Ok(field) => fields.extend(field),
            // A nested value that does not parse has no reading as text.
            Err(_) if value.lines().next().is_some_and(|first| first.trim().is_empty()) => return None,
            Err(_) => {
                let lines: Vec<&str> = value.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
                fields.insert(key.trim().to_owned(), lines.join(" ").into());
            }
        }
    }
    Some(fields)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn fields(value: Value) -> Map<String, Value> {
        serde_json::from_value(value).unwrap()
    }

    #[test]
    fn text_stays_text() {
        let texts =
            ["Triage: slow", "Fix #12", "1.10", "no", "a\n---\nb", "[a] [b]", "", " x", "*.ts", "a\u{85}\u{2028}"];
        for text in texts {
            let wanted = fields(json!({ "a": text, "list": [text, { "k": text }], "map": { "on": { "b": text } } }));
            let written = write(&wanted, "Body");
            assert_eq!(written.matches("---").count(), 2, "{written}");
            assert_eq!(parse(split(&written).unwrap().0).unwrap(), wanted, "{written}");
        }
    }

    #[test]
    fn a_body_that_looks_like_frontmatter_stays_the_body() {
        let body = "---\nmodel: x\n---\nText\n";
        assert_eq!(read(&write(&Map::new(), body)).unwrap(), (Map::new(), body.to_owned()));
        assert_eq!(write(&Map::new(), "Text"), "Text\n");
    }

    #[test]
    fn reads_files_as_people_save_them() {
        let text = "\u{feff}--- \r\n# note\r\ndescription: Use when: x\r\n  or y\r\nglobs: *.ts\r\nmeta:\r\n\ta: 1\r\n---\r\n\r\nA\r\nB";
        let wanted = fields(json!({ "description": "Use when: x or y", "globs": "*.ts", "meta": { "a": 1 } }));
        assert_eq!(read(text).unwrap(), (wanted, "A\nB".to_owned()));
    }

    #[test]
    fn names_the_line_that_cannot_be_read() {
        let error = read("---\nname: a\ntools:\n  - a\n b: [\n---\nBody").unwrap_err();
        assert_eq!((error.code, error.at.map(|(line, _)| line)), (Code::Unparsable, Some(5)));
    }
}
