//! Reads one server's entry in a host's dialect.

use std::collections::BTreeMap;

use regex_lite::{Captures, Regex};
use serde_json::{Value, json};

use super::fields::{self, Fields, take, take_text};
use crate::connector::template::{self, Part as Piece};
use crate::connector::{Server, ToolFilter, Transport};
use crate::host::{CommandStyle, Mcp, Part, TimeUnit, Variables};
use crate::render::is_script;

// Entries move between hosts, so a restriction counts under these keys even where the row has no such field.
const USUAL_INCLUDE: [&str; 3] = ["includeTools", "enabledTools", "enabled_tools"];
const USUAL_EXCLUDE: [&str; 3] = ["excludeTools", "disabledTools", "disabled_tools"];

/// This takes each field out of an entry as it is understood.
pub struct EntryReader<'a> {
    row: &'a Mcp,
    references: References<'a>,
    /// These fields have not been understood.
    pub rest: Fields,
    /// The entry holds text that the host expands, such as `${workspaceFolder}`.
    pub is_live: bool,
}

impl<'a> EntryReader<'a> {
    pub fn new(row: &'a Mcp) -> EntryReader<'a> {
        EntryReader { row, references: References::new(&row.variables), rest: Fields::new(), is_live: false }
    }

    pub fn server(&mut self, name: &str, entry: Value) -> Option<Server> {
        let keys = &self.row.fields;
        self.rest = match entry {
            Value::Object(fields) => fields,
            Value::String(line) => Fields::from_iter([(keys.command.clone(), json!(shlex::split(&line)?))]),
            _ => return None,
        };
        fields::take_extra(&mut self.rest, &self.row.extra, name);
        if let Some(key) = &self.row.name_key {
            take(&mut self.rest, key);
        }
        let label = take_text(&mut self.rest, self.row.transport_key.as_deref().unwrap_or("type"));
        let is_local = self.rest.get(&keys.command).is_some_and(|command| !fields::is_empty(command));
        let server = if is_local { self.local()? } else { self.remote(label)? };
        Some(Server {
            timeout_ms: self.timeout_ms(),
            enabled: self.is_off().then_some(false),
            tools: self.tool_filter(),
            ..server
        })
    }

    fn timeout_ms(&mut self) -> Option<u64> {
        let unit = if self.row.timeout_unit == TimeUnit::Seconds { 1000.0 } else { 1.0 };
        let timeout: f64 = take_text(&mut self.rest, &self.row.fields.timeout)?.parse().ok()?;
        Some((timeout * unit).round() as u64).filter(|timeout| *timeout > 0)
    }

    /// Takes out every switch, and tells whether one of them turns the server off.
    fn is_off(&mut self) -> bool {
        let keys = &self.row.fields;
        let switches = [(&*keys.enabled, false), ("enabled", false), (&*keys.disabled, true), ("disabled", true)];
        switches
            .map(|(key, off)| take(&mut self.rest, key).as_ref().and_then(fields::flag) == Some(off))
            .contains(&true)
    }

    fn tool_filter(&mut self) -> ToolFilter {
        let keys = &self.row.fields;
        let mut tools = |own: &str, usual: [&str; 3]| {
            [own].into_iter().chain(usual).find_map(|key| fields::tool_list(&take(&mut self.rest, key)?))
        };
        ToolFilter {
            include: tools(&keys.include_tools, USUAL_INCLUDE).filter(|names| !names.iter().any(|name| name == "*")),
            exclude: tools(&keys.exclude_tools, USUAL_EXCLUDE).unwrap_or_default(),
        }
    }

    fn local(&mut self) -> Option<Server> {
        let Mcp { fields: keys, variables, .. } = self.row;
        // A host that wants a list splits a string as a shell does.
        if self.row.command_style == CommandStyle::Argv
            && let Some(words) = self.rest.get(&keys.command).and_then(Value::as_str).and_then(shlex::split)
        {
            self.rest.insert(keys.command.clone(), json!(words));
        }
        let mut argv = [self.strings(&keys.command)?, self.strings(&keys.args)?].concat();
        // The renderer adds this again where Windows needs it.
        if matches!(&argv[..], [cmd, flag, script, ..] if cmd == "cmd" && flag == "/c" && is_script(script)) {
            argv.drain(..2);
        }
        let (command, args) = argv.split_first()?;
        let mut env = self.map(&keys.env, Part::Env)?;
        let forwarded = variables.forward_key.as_ref().and_then(|key| self.strings(key)).unwrap_or_default();
        env.extend(forwarded.iter().map(|name| (name.clone(), reference(name))));
        Some(Server {
            command: Some(self.template(Part::Command, command)),
            args: args.iter().map(|arg| self.template(Part::Args, arg)).collect(),
            cwd: take_text(&mut self.rest, &keys.cwd).map(|cwd| self.template(Part::Cwd, &cwd)),
            env,
            ..Server::default()
        })
    }

    fn remote(&mut self, label: Option<String>) -> Option<Server> {
        let Mcp { fields: keys, variables, transports, .. } = self.row;
        let (url, is_under_sse_key) = match take_text(&mut self.rest, &keys.url) {
            Some(url) => (url, false),
            None => (take_text(&mut self.rest, &keys.sse_url)?, true),
        };
        let is_sse_url = url.trim_end_matches('/').ends_with("/sse");
        let is_sse = match label.map(|label| label.to_lowercase()) {
            Some(label) if label.contains("sse") || label.contains("http") => label.contains("sse"),
            // A host that has a label for SSE tries HTTP first without it.
            _ if !keys.sse_url.is_empty() => is_under_sse_key && (transports.sse.as_deref() == Some("") || is_sse_url),
            // The host tries both, so only the URL can tell.
            _ => transports.http.is_none() || (transports.sse == transports.http && is_sse_url),
        };
        let mut headers = self.map(&keys.headers, Part::Headers)?;
        headers.extend(self.map("headers", Part::Headers)?);
        let named = variables.headers_key.as_ref().and_then(|key| self.map(key, Part::Headers)).unwrap_or_default();
        headers.extend(named.into_iter().map(|(header, name)| (header, reference(&name))));
        let bearer = variables.bearer_key.as_ref().and_then(|key| take_text(&mut self.rest, key));
        headers.extend(bearer.map(|name| ("Authorization".to_owned(), format!("Bearer {}", reference(&name)))));
        Some(Server {
            transport: if is_sse { Transport::Sse } else { Transport::Http },
            url: Some(self.template(Part::Url, &url)),
            headers,
            ..Server::default()
        })
    }

    /// Takes one string or a list of them. It gives `None` if the field is there with another shape.
    fn strings(&mut self, key: &str) -> Option<Vec<String>> {
        match take(&mut self.rest, key) {
            None | Some(Value::Null) => Some(Vec::new()),
            Some(Value::Array(items)) => items.iter().map(fields::text).collect(),
            Some(one) => Some(vec![fields::text(&one)?]),
        }
    }

    fn map(&mut self, key: &str, part: Part) -> Option<BTreeMap<String, String>> {
        let Some(map) = take(&mut self.rest, key).filter(|map| !fields::is_empty(map) || map.is_object()) else {
            return Some(BTreeMap::new());
        };
        let members = map.as_object()?.iter().filter(|(_, value)| !value.is_null());
        members.map(|(key, value)| Some((key.clone(), self.template(part, &fields::text(value)?)))).collect()
    }

    /// Returns one string of the entry with our references in place of the host's.
    fn template(&mut self, part: Part, text: &str) -> String {
        let Variables { live, project, .. } = &self.row.variables;
        if !self.row.variables.expands(part) {
            return text.to_owned();
        }
        let text = self.references.read(text);
        // A host that fills in the project's folder has other such variables too.
        let expands =
            |text: &str| live.iter().any(|live| live.is_match(text)) || project.is_some() && text.contains("${");
        self.is_live |= template::parse(&text).iter().any(|piece| matches!(piece, Piece::Text(text) if expands(text)));
        text
    }
}

fn reference(name: &str) -> String {
    Piece::Env { name, default: None }.to_string()
}

/// These are a host's ways to refer to a variable.
struct References<'a> {
    dialect: &'a Variables,
    forms: Vec<Regex>,
}

impl<'a> References<'a> {
    fn new(dialect: &'a Variables) -> References<'a> {
        let pattern = |form: &String| {
            let literal = regex_lite::escape(form);
            literal.replace("<name>", r"(?<name>[A-Za-z_]\w*)").replace("<default>", r"(?<default>[^}]*)")
        };
        let forms = dialect.with_default.iter().chain(&dialect.reference).map(pattern);
        References { dialect, forms: forms.filter_map(|form| Regex::new(&form).ok()).collect() }
    }

    /// Returns `text` with our references in place of the host's.
    fn read(&self, text: &str) -> String {
        let ours = |found: &Captures| {
            Piece::Env { name: &found["name"], default: found.name("default").map(|default| default.as_str()) }
                .to_string()
        };
        // Some hosts also take a bare `$NAME`, which we never write.
        let bare = |found: &Captures| {
            found[0].strip_prefix('$').filter(|name| template::is_name(name)).map_or(found[0].to_owned(), reference)
        };
        let text = self.forms.iter().fold(text.to_owned(), |text, form| replace_in_text(&text, form, &ours));
        self.dialect.live.iter().fold(text, |text, live| replace_in_text(&text, live, &bare))
    }
}

/// Replaces only in the literal text of a template, and so never inside a reference.
fn replace_in_text(template: &str, pattern: &Regex, with: &dyn Fn(&Captures) -> String) -> String {
    let replace = |piece: Piece| match piece {
        Piece::Text(text) => pattern.replace_all(text, with).into_owned(),
        reference => reference.to_string(),
    };
    template::parse(template).into_iter().map(replace).collect()
}
