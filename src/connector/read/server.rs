//! Reads a server, or an override of one.

use std::collections::{BTreeMap, HashSet};

use crate::connector::check::{Field, Object};
use crate::connector::template::{self, Part};
use crate::connector::{Server, Transport};

const LOCAL: [&str; 4] = ["command", "args", "env", "cwd"];
const REMOTE: [&str; 2] = ["url", "headers"];
const TRANSPORTS: [(&str, Transport); 3] =
    [("stdio", Transport::Stdio), ("http", Transport::Http), ("sse", Transport::Sse)];

/// Over a `base`, `env` and `headers` merge by key and the other fields replace. An override that turns a local
/// server into a remote one, or the reverse, inherits only what both kinds have.
pub fn read(field: &Field, base: Option<&Server>) -> Option<Server> {
    let extra: &[&str] = if base.is_some() { &["extra"] } else { &[] };
    let object =
        field.object(&[&["transport"][..], &LOCAL, &REMOTE, &["timeoutMs", "enabled", "tools"], extra].concat())?;
    let mut server = with_transport(&object, base);
    read_fields(&object, &mut server);
    Some(server)
}

/// Returns what the server inherits, with its transport set. It notes each field that does not fit that transport.
fn with_transport(object: &Object, base: Option<&Server>) -> Server {
    let mut server = base.cloned().unwrap_or_default();
    let transport = object.optional("transport", |transport| transport.one_of(&TRANSPORTS));
    let has = |key| object.get(key).is_some();
    let remote = match (has("command"), has("url")) {
        (true, true) => None,
        (false, false) => Some(transport.unwrap_or(server.transport) != Transport::Stdio),
        (_, has_url) => Some(has_url),
    };
    let changes_kind = remote != Some(server.transport != Transport::Stdio);
    if changes_kind {
        let Server { timeout_ms, enabled, tools, .. } = server;
        let transport = if remote == Some(true) { Transport::Http } else { Transport::Stdio };
        server = Server { transport, timeout_ms, enabled, tools, ..Server::default() };
    }
    server.transport = transport.unwrap_or(server.transport);

    let field = &object.field;
    match remote {
        None => field.fail("has both a `command` and a `url`; keep one of the two"),
        Some(_) if !has("command") && !has("url") && (base.is_none() || changes_kind) => match transport {
            None => field.fail("needs a `command` or a `url`"),
            Some(Transport::Stdio) => field.fail_at("command", "is required"),
            Some(_) => field.fail_at("url", "is required"),
        },
        Some(true) => refuse_other_kind(object, &server, &LOCAL, "url"),
        Some(false) => refuse_other_kind(object, &server, &REMOTE, "command"),
    }
    server
}

/// Lays the object's fields over those that the server has.
fn read_fields(object: &Object, server: &mut Server) {
    let templated_line = |field: &Field| field.line().and_then(|_| templated(field));
    server.command = object.optional("command", templated_line).or(server.command.take());
    if let Some(args) = object.optional("args", |args| args.list(|arg| templated(&arg))) {
        server.args = args;
    }
    server.env.extend(object.or_default("env", variables));
    server.cwd = object.optional("cwd", templated_line).or(server.cwd.take());
    server.url = object.optional("url", url).or(server.url.take());
    let headers = object.or_default("headers", headers);
    let replaced: HashSet<String> = headers.keys().map(|name| name.to_ascii_lowercase()).collect();
    server.headers.retain(|name, _| !replaced.contains(&name.to_ascii_lowercase()));
    server.headers.extend(headers);
    server.timeout_ms = object.optional("timeoutMs", |timeout| timeout.whole_number(1)).or(server.timeout_ms);
    server.extra = object.or_default("extra", super::content::plain_object);
    server.enabled = object.optional("enabled", Field::flag).or(server.enabled);
    if let Some(tools) = object.optional("tools", |tools| tools.object(&["include", "exclude"])) {
        let names = |key| tools.optional(key, |list| list.list(|name| name.line()));
        server.tools.include = names("include").or(server.tools.include.take());
        if let Some(exclude) = names("exclude") {
            server.tools.exclude = exclude;
        }
    }
}

fn refuse_other_kind(object: &Object, server: &Server, others: &[&str], own: &str) {
    for field in others.iter().filter_map(|key| object.get(key)) {
        field.fail(format!("does not apply to a server with a `{own}`; remove it"));
    }
    if (server.transport == Transport::Stdio) != (own == "command") {
        object.field.fail_at("transport", format!("does not fit a server with a `{own}`; leave it out"));
    }
}

/// Reads a string that may hold references.
fn templated(field: &Field) -> Option<String> {
    let text = field.string()?;
    let message = "holds a malformed reference; write ${env:NAME}, ${env:NAME:-default} or ${secret:NAME}, \
        with letters, digits and underscores in the name";
    field.fail_if(template::has_broken_reference(text), message).map(|()| text.to_owned())
}

fn url(field: &Field) -> Option<String> {
    field.line()?;
    let url = templated(field)?;
    if super::inputs::references(field).any(|(at, ..)| at == 0) {
        return Some(url);
    }
    let Some(Part::Text(start)) = template::parse(&url).first().copied() else { return Some(url) };
    let rest = start.split_once("://").filter(|(scheme, _)| ["http", "https"].contains(&&*scheme.to_lowercase()));
    let has_host = rest.is_some_and(|(scheme, rest)| url.len() > scheme.len() + 3 && !rest.starts_with(['/', ' ']));
    field.fail_if(!has_host, "must be a URL that starts with http:// or https://").map(|()| url)
}

fn variables(map: &Field) -> Option<BTreeMap<String, String>> {
    let variable = |(name, field): (&str, Field)| {
        let wrong = name.is_empty() || name.contains(|c: char| c == '=' || c.is_control());
        field.fail_if(wrong, "is not a name that a variable can have");
        Some((name.to_owned(), templated(&field)?))
    };
    Some(map.entries().into_iter().filter_map(variable).collect())
}

fn headers(map: &Field) -> Option<BTreeMap<String, String>> {
    let mut seen = HashSet::new();
    let header = |(name, field): (&str, Field)| {
        let is_token = name.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c));
        field.fail_if(name.is_empty() || !is_token, "is not a name that an HTTP header can have");
        field.fail_if(!seen.insert(name.to_ascii_lowercase()), "is a duplicate: HTTP ignores the case of a header");
        let value = templated(&field)?;
        field.fail_if(value.contains(['\n', '\r']), "must be one line").map(|()| (name.to_owned(), value))
    };
    Some(map.entries().into_iter().filter_map(header).collect())
}
