//! Builds one server's entry in a host's dialect.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::variables::Expander;
use crate::connector::template::{self, Part as Piece};
use crate::connector::{Server, Transport};
use crate::env::{Env, Os};
use crate::host::{CommandStyle, Mcp, Part, TimeUnit, fill};
use crate::render::fields::{add_extra, set_field};
use crate::render::notes::{LeftOut, Loss};

/// On Windows these are `.cmd` scripts, which only a shell can start.
const SCRIPTS: [&str; 5] = ["npx", "npm", "pnpm", "pnpx", "yarn"];

pub struct ServerEntry {
    pub value: Value,
    pub losses: Vec<Loss>,
}

pub fn build(
    row: &Mcp,
    env: &Env,
    secrets: &BTreeMap<String, String>,
    name: &str,
    server: &Server,
) -> Result<ServerEntry, LeftOut> {
    let (transport, label) = match server.transport {
        Transport::Stdio => (&row.transports.stdio, "stdio"),
        Transport::Http => (&row.transports.http, "HTTP"),
        Transport::Sse => (&row.transports.sse, "SSE"),
    };
    let transport = transport.as_deref().ok_or(LeftOut::NoTransport(label))?;
    let restrictions = restrictions(row, server)?;
    let mut out = EntryBuilder { row, fields: Map::new(), expander: Expander::new(&row.variables, env.scope, secrets) };
    if server.transport == Transport::Stdio && row.command_style == CommandStyle::Line {
        return out.command_line(server, restrictions.is_empty());
    }
    out.fields.extend(row.name_key.clone().map(|key| (key, name.into())));
    out.fields.extend(row.transport_key.clone().filter(|_| !transport.is_empty()).map(|key| (key, transport.into())));
    match server.transport {
        Transport::Stdio => out.local(server, env)?,
        Transport::Http | Transport::Sse => out.remote(server)?,
    }
    if let Some(timeout) = server.timeout_ms {
        let timeout = if row.timeout_unit == TimeUnit::Seconds { timeout.div_ceil(1000) } else { timeout };
        let most = row.max_timeout.filter(|&most| timeout > most);
        if let Some(most) = most {
            out.expander.lose(Loss::TimeoutCut(most));
        }
        out.set("timeoutMs", &row.fields.timeout, most.unwrap_or(timeout).into());
    }
    for (key, value) in restrictions {
        set_field(&mut out.fields, key, value);
    }
    for (key, value) in fill::fields(&row.extra, name) {
        out.fields.entry(key).or_insert(value);
    }
    add_extra(&mut out.fields, &server.extra);
    Ok(ServerEntry { value: out.fields.into(), losses: out.expander.losses })
}

/// Returns the fields that turn a server or some of its tools off. Without them the host would offer more than was
/// written.
pub fn restrictions<'a>(row: &'a Mcp, server: &Server) -> Result<Vec<(&'a str, Value)>, LeftOut> {
    let has = |key: &'a String| Some(key.as_str()).filter(|key| !key.is_empty());
    let mut fields = Vec::new();
    if server.enabled == Some(false) {
        let switch =
            has(&row.fields.enabled).map(|key| (key, false)).or(has(&row.fields.disabled).map(|key| (key, true)));
        let (key, off) = switch.ok_or(LeftOut::CannotDisable)?;
        fields.push((key, off.into()));
    }
    let exclude_key = has(&row.fields.exclude_tools);
    let exclude = &server.tools.exclude;
    if let Some(include) = &server.tools.include {
        let key = has(&row.fields.include_tools).ok_or(LeftOut::CannotEnforce("tools.include"))?;
        let kept: Vec<&str> = include.iter().filter(|tool| !exclude.contains(tool)).map(String::as_str).collect();
        // To many hosts an empty list is no filter at all.
        if kept.is_empty() {
            return Err(LeftOut::NoToolForServer);
        }
        fields.push((key, kept.into()));
    } else if !exclude.is_empty() && exclude_key.is_none() {
        return Err(LeftOut::CannotEnforce("tools.exclude"));
    }
    fields.extend(exclude_key.filter(|_| !exclude.is_empty()).map(|key| (key, exclude.clone().into())));
    Ok(fields)
}

struct EntryBuilder<'a> {
    row: &'a Mcp,
    fields: Map<String, Value>,
    expander: Expander<'a>,
}

impl EntryBuilder<'_> {
    /// `field` is the author's name for what the host keeps under `key`.
    fn set(&mut self, field: &'static str, key: &str, value: Value) {
        if key.is_empty() {
            self.expander.lose(Loss::Dropped(field));
        } else {
            set_field(&mut self.fields, key, value);
        }
    }

    fn argv(&mut self, server: &Server) -> Result<Vec<String>, LeftOut> {
        let command = server.command.iter().map(|command| (Part::Command, "command", command));
        let args = server.args.iter().map(|arg| (Part::Args, "args", arg));
        command.chain(args).map(|(part, field, text)| self.expander.expand(part, field, text)).collect()
    }

    fn local(&mut self, server: &Server, env: &Env) -> Result<(), LeftOut> {
        let Mcp { fields: keys, variables, .. } = self.row;
        let mut argv = self.argv(server)?;
        // A project's files are the same on every system.
        if env.os == Os::Windows && !env.destination().is_committed && !self.row.starts_scripts && is_script(&argv[0]) {
            if argv.iter().any(|arg| arg.contains(['&', '|', '<', '>', '^', '%', '"'])) {
                self.expander.lose(Loss::StartsThroughCmd);
            }
            argv.splice(..0, ["cmd".to_owned(), "/c".to_owned()]);
        }
        if self.row.command_style == CommandStyle::Argv {
            self.set("command", &keys.command, argv.into());
        } else {
            self.set("command", &keys.command, argv.remove(0).into());
            if !argv.is_empty() || self.row.requires_args {
                self.set("args", &keys.args, argv.into());
            }
        }
        let (values, forwarded) = self.expander.environment(&server.env)?;
        if !values.is_empty() {
            self.set("env", &keys.env, values.into());
        }
        if let Some(key) = variables.forward_key.as_ref().filter(|_| !forwarded.is_empty()) {
            self.set("env", key, forwarded.into());
        }
        if let Some(cwd) = &server.cwd {
            let cwd = if keys.cwd.is_empty() { String::new() } else { self.expander.expand(Part::Cwd, "cwd", cwd)? };
            self.set("cwd", &keys.cwd, cwd.into());
        }
        Ok(())
    }

    fn remote(&mut self, server: &Server) -> Result<(), LeftOut> {
        let keys = &self.row.fields;
        let written = server.url.as_deref().unwrap_or_default();
        if self.row.variables.checks_url_first && matches!(template::parse(written).first(), Some(Piece::Env { .. })) {
            return Err(LeftOut::VariableStartsUrl);
        }
        let url = self.expander.expand(Part::Url, "url", written)?;
        let has_own_key = server.transport == Transport::Sse && !keys.sse_url.is_empty();
        self.set("url", if has_own_key { &keys.sse_url } else { &keys.url }, url.into());
        let (values, by_name) = self.expander.headers(&server.headers)?;
        if !values.is_empty() {
            self.set("headers", &keys.headers, values.into());
        }
        self.fields.extend(by_name);
        Ok(())
    }

    /// The whole entry is one line for a shell, with no room for anything else.
    fn command_line(mut self, server: &Server, unrestricted: bool) -> Result<ServerEntry, LeftOut> {
        let is_secret = |piece: &Piece| matches!(piece, Piece::Secret { .. });
        if !unrestricted || server.strings().any(|text| template::parse(text).iter().any(is_secret)) {
            return Err(LeftOut::OnlyCommandLine);
        }
        let argv = self.argv(server)?;
        let line = shlex::try_join(argv.iter().map(String::as_str)).map_err(|_| LeftOut::CannotQuote)?;
        let (values, _) = self.expander.environment(&server.env)?;
        let given = [
            ("extra", !server.extra.is_empty()),
            ("env", !values.is_empty()),
            ("cwd", server.cwd.is_some()),
            ("timeoutMs", server.timeout_ms.is_some()),
        ];
        for (field, _) in given.into_iter().filter(|(_, is_given)| *is_given) {
            self.expander.lose(Loss::Dropped(field));
        }
        Ok(ServerEntry { value: line.into(), losses: self.expander.losses })
    }
}

pub fn is_script(command: &str) -> bool {
    let command = command.to_ascii_lowercase();
    SCRIPTS.contains(&command.as_str()) || command.ends_with(".cmd") || command.ends_with(".bat")
}
