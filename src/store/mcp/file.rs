//! Each `mcp/<name>.json` holds one bare server object. Other programs write these too, with their own extra keys.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::code::Code;
use crate::connector::{CheckedItem, Server, Transport};
use crate::edit::{self, Format};
use crate::error::{Diagnostic, Error, Result};
use crate::fs::files;
use crate::store::Store;

const KNOWN: [&str; 10] =
    ["transport", "command", "args", "env", "cwd", "url", "headers", "timeoutMs", "enabled", "tools"];

pub struct Stored {
    pub server: Server,
    /// They stay in the file, and reach no host.
    pub other_keys: Vec<String>,
}

pub fn read(store: &Store, path: &Path) -> Result<Stored> {
    let text = files::text(store.view, path)?;
    let Value::Object(mut fields) =
        edit::read(Format::Jsonc, &text).map_err(|error| Diagnostic::in_file(Code::Unparsable, path, &error))?
    else {
        return Err(Diagnostic::in_file(Code::Unparsable, path, "it must hold one server, as an object").into());
    };
    respell(&mut fields);
    let (known, others): (Map<_, _>, Map<_, _>) =
        fields.into_iter().partition(|(key, _)| KNOWN.contains(&key.as_str()));
    let server = Server::from_json(&known.into())
        .map_err(|error| Diagnostic::in_file(Code::Unparsable, path, issues(&error)))?;
    Ok(Stored { server, other_keys: others.into_iter().map(|(key, _)| key).collect() })
}

/// Translates hosts' own spellings, which a program that adopted the server may have kept. Most of them are
/// restrictions.
fn respell(fields: &mut Map<String, Value>) {
    if let Some(url) = fields.shift_remove("httpUrl") {
        fields.insert("url".into(), url);
    }
    if fields.shift_remove("type").is_some_and(|transport| transport == "sse") {
        fields.insert("transport".into(), json!("sse"));
    }
    if fields.shift_remove("disabled").is_some_and(|disabled| disabled == true) {
        fields.insert("enabled".into(), json!(false));
    }
    if let Some(Value::Array(tools)) = fields.get("tools").cloned() {
        fields
            .insert("tools".into(), if tools.contains(&json!("*")) { json!({}) } else { json!({ "include": tools }) });
    }
    for (key, list) in [("includeTools", "include"), ("excludeTools", "exclude"), ("disabledTools", "exclude")] {
        if let Some(tools) = fields.shift_remove(key)
            && let Value::Object(filter) = fields.entry("tools").or_insert(json!({}))
        {
            filter.insert(list.into(), tools);
        }
    }
}

pub fn print(server: &Server) -> String {
    let mut value = json!(server);
    if let Some(fields) = value.as_object_mut() {
        let transport = fields.shift_remove("transport").filter(|_| server.transport != Transport::Stdio);
        fields.extend(transport.map(|transport| ("type".to_owned(), transport)));
    }
    format!("{value:#}\n")
}

fn issues(error: &Error) -> String {
    let Error::Config(issues) = error else { return error.to_string() };
    let sentences: Vec<String> = issues.iter().map(|issue| format!("{} {}", issue.path, issue.message)).collect();
    sentences.join("; ").trim_start().trim_end_matches('.').to_owned()
}
