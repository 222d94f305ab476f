//! Reads a host's hook entries as command hooks.

use std::collections::BTreeMap;
use std::path::Path;

use agent_connector_launcher::manifest::SCRIPT;
use serde::Serialize;
use serde_json::Value;

use super::fields::{self, Fields};
use super::{HostReader, credentials, tool_policy};
use crate::edit;
use crate::hook_event::HookEvent;
use crate::host::{HookConfig, Hooks, Host, SurfaceRow};

pub type CommandHooks = BTreeMap<HookEvent, Vec<CommandHook>>;

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CommandHook {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matcher: Option<String>,
    pub command: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    timeout_ms: Option<u64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    background: bool,
}

/// This is a hook's entry, with what the keys and groups around it say.
struct Entry<'a> {
    event: &'a str,
    matcher: &'a str,
    fields: &'a Fields,
}

impl HostReader<'_> {
    pub(super) fn hooks(&mut self) -> CommandHooks {
        let mut hooks = CommandHooks::new();
        let Some((row, config)) = hook_config(self.host) else {
            return hooks;
        };
        let root: Vec<String> = config.at.iter().take_while(|key| !key.contains('<')).cloned().collect();
        let files = self.files_in(&row.places);
        let mut documents = Vec::from_iter(files.iter().map(|path| (path.clone(), config.format, root.clone())));
        // The host reads its older file only while the usual one is missing.
        if let Some((older, usual)) = config.older.as_ref().zip(files.first())
            && !self.view.exists(usual)
        {
            documents.push((usual.with_file_name(&older.file), older.format, vec![older.root.clone()]));
        }
        for (path, format, root) in documents {
            if let Some(events) = self.document(&path, format).as_ref().and_then(|it| edit::value_at(it, &root)) {
                self.add_hooks(&path, events, &mut hooks);
            }
        }
        hooks
    }

    /// Reads the entries under `events`, wherever that stands.
    pub(super) fn add_hooks(&mut self, path: &Path, events: &Value, hooks: &mut CommandHooks) {
        let Some((row, config)) = hook_config(self.host) else {
            return;
        };
        let mut entries = Vec::new();
        collect(events, "", "", &mut entries);
        let mut has_any = false;
        for entry in entries {
            let command = command_of(config, entry.fields).unwrap_or_default();
            let shown = credentials::masked(&command);
            // An entry may lack its event or its command.
            let label = format!("{} hook `{shown}`", entry.event).replace(" ``", "");
            match self.hook(row, config, &entry, command) {
                Ok((event, found, remark)) => {
                    if let Some(remark) = remark {
                        self.warn(path, format!("the {} {remark}", label.trim()));
                    }
                    let list = hooks.entry(event).or_default();
                    if !list.contains(&found) {
                        list.push(found);
                    }
                    has_any = true;
                }
                Err(why) => self.warn(path, format!("the {} is left out, since {why}", label.trim())),
            }
        }
        if has_any && !row.native {
            let host = &self.host.name;
            self.warn(
                path,
                format!("its commands were written for {host}, and will get Claude Code's payload; check them"),
            );
        }
    }

    /// Returns the hook with any remark on it, or why it cannot be one.
    fn hook(
        &self,
        row: &Hooks,
        config: &HookConfig,
        entry: &Entry,
        command: String,
    ) -> Result<(HookEvent, CommandHook, Option<&'static str>), &'static str> {
        let Entry { event, matcher, fields } = *entry;
        let is_set = |key: &str| fields.get(key).and_then(fields::flag) == Some(true);
        if let Some(why) = self.obstacle(fields, &command) {
            return Err(why);
        }
        let own = row
            .events
            .iter()
            .find(|(_, names)| names.as_slice().iter().any(|name| name == event))
            .map(|(event, _)| *event);
        let event = own.or(HookEvent::named(event)).ok_or("a definition has no such event")?;
        let matcher = Some(matcher).filter(|matcher| !["", "*", ".*"].contains(matcher));
        let pattern = matcher.filter(|_| event.takes_matcher()).map(|matcher| {
            if config.watches.contains(&event) { matcher.to_owned() } else { self.whole_match(row, matcher) }
        });
        // Where the host has an event for each kind of tool, the event's name says which.
        let is_split = own.is_some_and(|own| row.events[&own].as_slice().len() > 1);
        let pattern = pattern.or_else(|| is_split.then(|| self.whole_match(row, entry.event)));
        if pattern.as_ref().is_some_and(|pattern| regex_lite::Regex::new(pattern).is_err() || pattern.contains('\n')) {
            return Err("its matcher cannot be read");
        }
        let time = |unit, scale: f64| Some(fields.get(key_of(&config.entry, unit)?)?.as_f64()? * scale);
        let timeout = time("<seconds>", 1000.0).or(time("<milliseconds>", 1.0));
        let remark = if matcher.is_some() && pattern.is_none() {
            Some("loses its matcher, so it runs every time")
        } else {
            is_set("asyncRewake").then_some("runs in the background, and cannot wake the agent")
        };
        let hook = CommandHook {
            matcher: pattern,
            command: row.project_variable.iter().fold(command, |text, own| text.replace(own, "CLAUDE_PROJECT_DIR")),
            timeout_ms: timeout.map(|it| it.min(i32::MAX.into()) as u64).filter(|timeout| *timeout > 0),
            background: is_set("async") || is_set("asyncRewake"),
        };
        Ok((event, hook, remark))
    }

    /// Returns why no command hook can do what the entry does.
    fn obstacle(&self, fields: &Fields, command: &str) -> Option<&'static str> {
        let obstacles = [
            (command.trim().is_empty() || command.contains('\0'), "it runs no shell command"),
            (fields.get("shell").is_some_and(|shell| shell == "powershell"), "it is for PowerShell"),
            (fields.contains_key("if"), "a definition has no place for its `if`"),
            (is_ours(command), "it runs a connector's own handlers"),
            (!self.is_source && credentials::masked(command) != command, "it seems to hold a credential"),
        ];
        obstacles.into_iter().find(|(holds, _)| *holds).map(|(_, why)| why)
    }

    /// Returns a matcher that has to fit a tool's whole name, as ours do. A host's may fit any part of the name, unless
    /// it is a list of names.
    fn whole_match(&self, row: &Hooks, matcher: &str) -> String {
        let ours = |name: &str| match row.tools.get(name) {
            Some(names) => names.as_slice().join("|"),
            None => tool_policy::claude_names(&self.host.tools, name).join("|"),
        };
        if matcher.chars().all(|it| it.is_ascii_alphanumeric() || "_-|, ".contains(it)) {
            let names = matcher.split(['|', ',']).map(str::trim).filter(|name| !name.is_empty());
            return Vec::from_iter(names.map(ours)).join("|");
        }
        format!(".*(?:{matcher}).*")
    }
}

fn hook_config(host: &Host) -> Option<(&SurfaceRow<Hooks>, &HookConfig)> {
    let row = host.hooks.as_ref()?;
    Some((row, row.config.as_ref()?))
}

/// An entry is an object with a `type` or a command. What stands around it differs from host to host.
fn collect<'a>(value: &'a Value, event: &'a str, matcher: &'a str, entries: &mut Vec<Entry<'a>>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect(item, event, matcher, entries)),
        Value::Object(fields) => {
            let event = value["event"].as_str().unwrap_or(event);
            let matcher = value["matcher"].as_str().unwrap_or(matcher);
            if ["type", "command", "bash"].iter().any(|key| value[key].is_string()) && !value["hooks"].is_array() {
                return entries.push(Entry { event, matcher, fields });
            }
            for (key, member) in fields {
                collect(member, if event.is_empty() && member.is_array() { key } else { event }, matcher, entries);
            }
        }
        _ => {}
    }
}

/// With `args`, the command is one program, and no shell reads the words.
fn command_of(config: &HookConfig, fields: &Fields) -> Option<String> {
    let command = key_of(&config.entry, "<command>").and_then(|key| fields.get(key)).or(fields.get("command"))?;
    let Some(args) = fields.get("args").and_then(Value::as_array) else { return command.as_str().map(str::to_owned) };
    // The host fills in `${NAME}`, which the shell does too between double quotes.
    let escaped =
        |word: String| ['\\', '"', '`', '$'].iter().fold(word, |word, sign| word.replace(*sign, &format!("\\{sign}")));
    let word = |word: &Value| Some(format!("\"{}\"", escaped(fields::text(word)?).replace("\\${", "${")));
    Some([command].into_iter().chain(args).map(word).collect::<Option<Vec<_>>>()?.join(" "))
}

/// Returns the key under which a row's entry has this placeholder.
fn key_of<'a>(entry: &'a Value, placeholder: &str) -> Option<&'a str> {
    match entry {
        Value::Array(items) => items.iter().find_map(|item| key_of(item, placeholder)),
        Value::Object(members) => {
            members.iter().find_map(
                |(key, value)| if value == placeholder { Some(key.as_str()) } else { key_of(value, placeholder) },
            )
        }
        _ => None,
    }
}

fn is_ours(command: &str) -> bool {
    command.contains(" hook ") && (command.contains(SCRIPT) || command.contains("launcher"))
}
