//! Reads a host's command hooks. A definition's hooks are functions, so these can only be listed.

use std::path::Path;

use serde_json::Value;

use super::{HostReader, credentials};
use crate::edit;

impl HostReader<'_> {
    pub(super) fn warn_of_hooks(&mut self) {
        let Some(row) = &self.host.hooks else { return };
        let Some(config) = &row.config else { return };
        let root: Vec<String> = config.at.iter().take_while(|key| !key.contains('<')).cloned().collect();
        let mut keys = vec!["command"];
        command_keys(&config.entry, &mut keys);

        let files: Vec<_> = self.places(&row.places).iter().flat_map(|place| self.files_at(place)).collect();
        let older = config.older.as_ref().zip(files.first().filter(|usual| !self.view.exists(usual)));
        let older =
            older.map(|(older, usual)| (usual.with_file_name(&older.file), older.format, vec![older.root.clone()]));
        for (path, format, root) in files.iter().map(|path| (path.clone(), config.format, root.clone())).chain(older) {
            if let Some(hooks) =
                self.document(&path, format).as_ref().and_then(|document| edit::value_at(document, &root))
            {
                self.list_commands(&path, &keys, "", hooks);
            }
        }
    }

    fn list_commands(&mut self, path: &Path, keys: &[&str], event: &str, value: &Value) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.list_commands(path, keys, event, item)),
            Value::Object(members) => {
                let event = members.get("event").and_then(Value::as_str).unwrap_or(event);
                if let Some(command) = keys.iter().find_map(|key| members.get(*key)?.as_str()) {
                    let command = credentials::masked(command);
                    let hook = [event, "hook"].join(" ");
                    self.warn(
                        path,
                        format!(
                            "the {} `{command}` is a command, so it is left out; write a handler for it",
                            hook.trim()
                        ),
                    );
                }
                for (key, member) in members {
                    self.list_commands(
                        path,
                        keys,
                        if event.is_empty() && member.is_array() { key } else { event },
                        member,
                    );
                }
            }
            _ => {}
        }
    }
}

/// Collects the keys under which a row's entry has the command.
fn command_keys<'a>(entry: &'a Value, keys: &mut Vec<&'a str>) {
    for (key, value) in entry.as_object().into_iter().flatten() {
        keys.extend((value == "<command>" || value == "<powershell>").then_some(key.as_str()));
        value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice)
            .iter()
            .for_each(|inner| command_keys(inner, keys));
    }
}
