//! Renders the links that add a server to a host with one click, as Markdown for a README.

use std::cell::RefCell;

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::settings::{self, Setting, marked};
use super::{BundleFormat, BundleInput, Outcome};
use crate::claim::{Claim, Desired, NextStep, Rendered};
use crate::code::Code;
use crate::connector::choices::OwnPaths;
use crate::connector::{Items, Server};
use crate::edit::change_strings;
use crate::host::{self, Host, InstallLink, LINKS_FILE, fill};
use crate::render::mcp::entry;
use crate::render::notes::LeftOut;
use crate::surface::Surface;

const FORMAT: BundleFormat = BundleFormat::Links;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub fn render(bundle: &BundleInput, items: &Items, settings: &[Setting]) -> Outcome {
    super::require(FORMAT, &[("server", !items.servers.is_empty())])?;
    let (mut text, mut notes) = (String::new(), Vec::new());
    let mut warn = |name: &str, detail| {
        notes.push(FORMAT.warning(Code::Unsupported, Some(Surface::Mcp), Some(name), detail));
    };
    for (host, link) in host::all().filter_map(|host| Some((host, host.install_link.as_ref()?))) {
        for (name, server) in items.servers_for(&host.id).filter(|(_, server)| !server.names_own_files) {
            match address(bundle, settings, host, link, name, server) {
                Ok(url) => text.push_str(&format!("- [Add {name} to {}]({url})\n", host.name)),
                Err(why) => warn(name, why.sentence(name, host)),
            }
        }
    }
    for (name, _) in items.servers.iter().filter(|(_, server)| server.names_own_files) {
        warn(
            name,
            format!(
                "\"{name}\" gets no link, since a link cannot carry the connector's files; start it with npx, or use the format mcpb."
            ),
        );
    }
    let claims = Vec::from_iter((!text.is_empty()).then(|| bundle.claim(FORMAT, LINKS_FILE, Desired::text(text))));
    let step = |claim: &Claim| NextStep {
        subject: claim.subject.clone(),
        text: format!("Links: paste {LINKS_FILE} into your README"),
    };
    Ok(Rendered { next_steps: claims.iter().map(step).collect(), claims, notes })
}

fn encoded(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

fn address(
    bundle: &BundleInput,
    settings: &[Setting],
    host: &Host,
    link: &InstallLink,
    name: &str,
    server: &Server,
) -> Result<String, LeftOut> {
    let asked = RefCell::new(Vec::new());
    let spell = |setting: &Setting| match &setting.input.default {
        _ if link.asks => {
            asked.borrow_mut().push(question(setting));
            marked(&format!("${{input:{}}}", setting.key()))
        }
        Some(default) => settings::as_text(default),
        None => format!("${{env:{}}}", setting.variable),
    };
    let server = &settings::spelled(bundle, settings, server, &OwnPaths::default(), &spell);
    let description = bundle.connector.metadata().description.as_deref().unwrap_or(name);
    let mut values = vec![("<name>", encoded(name).into()), ("<description>", encoded(description).into())];
    if link.each_argument.is_some() {
        values.push(("<command>", command(link, server)?.into()));
    } else if let Some(row) = &host.mcp {
        let mut entry = entry::build(row, bundle.env, &Default::default(), name, server)?.value;
        change_strings(&mut entry, &settings::unmarked);
        if let Some(key) = &link.name_key {
            entry[key] = name.into();
        }
        let mut questions = asked.take();
        questions.sort_by_key(Value::to_string);
        questions.dedup();
        if !questions.is_empty() {
            entry["inputs"] = questions.into();
        }
        values.push(("<base64>", encoded(&BASE64_STANDARD.encode(entry.to_string())).into()));
        values.push(("<json>", encoded(&entry.to_string()).into()));
    }
    let url = fill::text(&link.url, &values);
    Ok(link.redirect.as_ref().map_or(url.clone(), |start| format!("{start}{}", encoded(&url))))
}

fn question(setting: &Setting) -> Value {
    let mut fields = json!({
        "type": "promptString",
        "id": setting.key(),
        "description": setting.description(),
        "password": setting.input.secret,
    });
    setting.add_default(&mut fields);
    fields
}

/// Returns the part of a link that holds a command, and the names of the variables for which the host then asks.
fn command(link: &InstallLink, server: &Server) -> Result<String, LeftOut> {
    let program = server.command.as_ref().ok_or(LeftOut::NoLink("a remote server"))?;
    if !server.tools.is_empty() || server.enabled == Some(false) {
        return Err(LeftOut::NoLink("a server's limits"));
    }
    if [program].into_iter().chain(&server.args).any(|word| word.contains("${env:")) {
        return Err(LeftOut::NoLink("a variable among the arguments"));
    }
    let each = |form: &Option<String>, value: &str| {
        fill::text(form.as_deref().unwrap_or_default(), &[("<value>", encoded(&settings::unmarked(value)).into())])
    };
    let label = |key: &String, text: &String| {
        if text.contains("${env:") { format!("{key}={key}") } else { format!("{key}=Enter {text}") }
    };
    let arguments = server.args.iter().map(|argument| each(&link.each_argument, argument));
    let variables = server.env.iter().map(|(key, text)| each(&link.each_variable, &label(key, text)));
    Ok([encoded(program)].into_iter().chain(arguments).chain(variables).collect())
}
