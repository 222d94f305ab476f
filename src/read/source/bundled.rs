//! Reads a plugin that `bundle` wrote back into what its author wrote: the runner and the tokens go, and the root is
//! the folder of the connector's own files again.

use std::path::Path;

use agent_connector_launcher::manifest::{Handler, Manifest, Run, SCRIPT};
use serde_json::{Value, json};

use super::Source;
use super::layout::Layout;
use super::variables::with_placeholders;
use crate::connector::choices::{DATA, ROOT};
use crate::edit::change_strings;
use crate::fs::paths::join;
use crate::handlers::plugin::{FILES, ORIGIN_FILE, ORIGIN_VERSION, START, Tokens};
use crate::host::RUNTIME;
use crate::read::fields::push;

impl Source<'_> {
    /// Returns `None` for any other plugin, and for one whose format is newer than this release. Those work as they are.
    pub(super) fn tokens_of(&self, folder: &Path) -> Option<Tokens> {
        let origin = self.json(&join(folder, ORIGIN_FILE)).ok()??;
        origin["connector"].as_str().filter(|_| origin["version"] == ORIGIN_VERSION).map(Tokens::new)
    }

    /// `items` have their placeholders already.
    pub(super) fn unbundle(&self, layout: &Layout, tokens: &Tokens, items: &mut Value) {
        if let Some(servers) = items.get_mut("servers").and_then(Value::as_object_mut) {
            servers.values_mut().for_each(remove_runner);
        }
        let path = Manifest::path(&join(layout.folder, RUNTIME), layout.host.runs_as());
        let manifest: Option<Manifest> =
            self.json(&path).ok().flatten().and_then(|it| Manifest::parse(&it.to_string()));
        if let Some(manifest) = manifest {
            items["hooks"] = json!({});
            for (event, saved) in manifest.hooks {
                saved.handlers.into_iter().for_each(|handler| add_handler(items, &event, handler, tokens));
            }
        }
        change_strings(items, &|text| {
            let text = text.split(&tokens.skill_legend()).next().unwrap_or(text);
            text.replace(&format!("{ROOT}/{FILES}"), ROOT).replace(&tokens.root, ROOT).replace(&tokens.data, DATA)
        });
    }
}

/// Gives a server that starts through the runner its own command again.
fn remove_runner(server: &mut Value) {
    let script = format!("{ROOT}/{RUNTIME}/{SCRIPT}");
    if let Some([runner, verb, cwd, command, args @ ..]) = server["args"].as_array().cloned().as_deref()
        && (runner.as_str(), verb.as_str()) == (Some(&script), Some(START))
    {
        (server["command"], server["args"]) = (command.clone(), args.into());
        if cwd != "." {
            server["cwd"] = cwd.clone();
        }
    }
}

fn add_handler(
    items: &mut Value,
    event: &str,
    Handler { matcher, timeout_ms, deny_on_error, run }: Handler,
    tokens: &Tokens,
) {
    let mut hook = match run {
        Some(Run::Command { command, background: true }) => {
            json!({ "command": with_placeholders(&command), "background": true })
        }
        Some(Run::Command { command, .. }) => json!({ "command": with_placeholders(&command) }),
        Some(Run::Module { module }) => json!({ "module": module }),
        Some(Run::Context { context }) if context != tokens.legend() => {
            return push(&mut items["memory"], json!({ "content": context }));
        }
        _ => return,
    };
    let fields = [
        ("matcher", json!(matcher)),
        ("timeoutMs", json!(timeout_ms)),
        ("onError", json!(deny_on_error.then_some("deny"))),
    ];
    for (key, value) in fields.into_iter().filter(|(_, value)| !value.is_null()) {
        hook[key] = value;
    }
    push(&mut items["hooks"][event], hook);
}
