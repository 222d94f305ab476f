//! Reads what a plugin asks its user as inputs.

use serde_json::{Value, json};

use super::layout::Layout;
use crate::connector::inputs::Input;
use crate::connector::{MAX_NAME, slug, template};
use crate::edit::change_strings;
use crate::host::SettingsForm;
use crate::read::{credentials, fields};

const USER_CONFIG: &str = "${user_config.";
/// A key of `userConfig` passes through the reader of servers as a variable with this start.
const STAND_IN: &str = "user_config__";

pub struct Setting {
    /// This is the name of its input.
    name: String,
    /// This is the plugin's own name for it.
    key: String,
    /// Servers refer to it as this variable.
    variable: String,
    definition: Value,
}

/// Turns each `${user_config.key}` into a reference to the variable that stands in for it.
pub fn as_variables(text: &str) -> String {
    let mut parts = text.split(USER_CONFIG);
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| match part.split_once('}') {
        Some((key, rest)) => format!("{text}${{env:{}}}{rest}", stand_in(key)),
        None => [&text, USER_CONFIG, part].concat(),
    })
}

fn stand_in(key: &str) -> String {
    format!("{STAND_IN}{}", Input::in_capitals(&slug(key, MAX_NAME)))
}

pub fn read(layout: &Layout, id: &str) -> Vec<Setting> {
    let members = |value: &Value| value.as_object().cloned().unwrap_or_default().into_iter();
    let mut settings: Vec<Setting> = match layout.format.settings {
        None => Vec::new(),
        Some(SettingsForm::UserConfig) => {
            // With the plugin's id in front, a secret never takes a variable that the user keeps for something else.
            let env = |key: &str| Input::in_capitals(&slug(&format!("{id}-{key}"), MAX_NAME));
            let one = |(key, it): (String, Value)| {
                setting(&key, stand_in(&key), (it["sensitive"] == true).then(|| env(&key)), it["required"] == true, &it)
            };
            members(layout.field("userConfig")).map(one).collect()
        }
        Some(SettingsForm::Settings) => {
            let one = |it: &Value| {
                let key = it["envVar"].as_str()?;
                Some(setting(key, key.to_owned(), (it["sensitive"] == true).then(|| key.to_owned()), false, it))
            };
            layout.field("settings").as_array().into_iter().flatten().filter_map(one).collect()
        }
        Some(SettingsForm::Variables) => {
            let required = layout.field("variables.required").as_array();
            let one = |(key, it): (String, Value)| {
                let is_required = required.is_some_and(|keys| keys.iter().any(|listed| *listed == key));
                setting(&key, key.clone(), credentials::is_secret_name(&key).then(|| key.clone()), is_required, &it)
            };
            members(layout.field("variables.properties")).map(one).collect()
        }
    };
    settings.retain(|setting| !setting.name.is_empty() && template::is_name(&setting.variable));
    settings
}

fn setting(key: &str, variable: String, secret_env: Option<String>, is_required: bool, fields: &Value) -> Setting {
    let text = |key: &str| fields::text(&fields[key]).filter(|text| !text.trim().is_empty() && !text.contains('\0'));
    let description = text("description").or(text("title")).or(text("name")).unwrap_or_else(|| key.to_owned());
    let mut definition = json!({ "description": description, "required": is_required });
    match secret_env {
        Some(variable) => {
            definition["secret"] = true.into();
            if template::is_name(&variable) {
                definition["env"] = variable.into();
            }
        }
        None => {
            if let Some(default) = text("default").filter(|default| Input::default().objection(default).is_none()) {
                definition["default"] = default.into();
            }
        }
    }
    Setting { name: slug(key, MAX_NAME), key: key.to_owned(), variable, definition }
}

/// Declares the inputs, and makes the items refer to them. Returns the keys of the secrets that hooks would have got.
pub fn add(definition: &mut Value, settings: &[Setting], form: Option<SettingsForm>) -> Vec<String> {
    let mut withheld = Vec::new();
    for setting in settings {
        let Setting { name, key, definition: input, .. } = setting;
        let (reference, is_secret) = (format!("${{input:{name}}}"), input["secret"] == true);
        // The host of this form puts every setting into the environment of servers and hooks.
        let is_exported = form == Some(SettingsForm::Settings);
        let in_prose = if is_secret { "[a secret]" } else { &reference };
        let mut servers = definition.as_object_mut().and_then(|fields| fields.shift_remove("servers"));
        change_strings(definition, &|text| text.replace(&format!("{USER_CONFIG}{key}}}"), in_prose));
        for server in servers.iter_mut().filter_map(Value::as_object_mut).flat_map(|servers| servers.values_mut()) {
            add_to_server(server, setting, &reference, is_exported);
        }
        let events = definition.get_mut("hooks").and_then(Value::as_object_mut).into_iter().flatten();
        for hook in events.filter_map(|(_, hooks)| hooks.as_array_mut()).flatten() {
            if is_secret && !withheld.contains(key) {
                withheld.push(key.clone());
            } else if !is_secret && is_exported {
                hook["command"] =
                    format!("export {key}={reference}; {}", hook["command"].as_str().unwrap_or_default()).into();
            }
        }
        if let Some(servers) = servers {
            definition["servers"] = servers;
        }
        definition["inputs"][name] = input.clone();
    }
    withheld
}

fn add_to_server(server: &mut Value, Setting { key, variable, .. }: &Setting, reference: &str, is_exported: bool) {
    let as_input = |part: template::Part| match part {
        template::Part::Env { name, .. } if name == variable => reference.to_owned(),
        other => other.to_string(),
    };
    change_strings(server, &|text| template::parse(text).into_iter().map(as_input).collect());
    if is_exported && server["command"].is_string() && server["env"][key].is_null() {
        server["env"][key] = reference.into();
    }
}
