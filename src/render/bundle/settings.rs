//! A setting is an input that a bundle leaves open. A host asks for it, or else it comes from a variable.

use serde_json::{Map, Value, json};

use super::BundleInput;
use crate::connector::choices::{INPUT_START, OwnPaths, Placeholder};
use crate::connector::inputs::Input;
use crate::connector::template::{self, INERT, Part};
use crate::connector::{Items, MAX_NAME, Server, slug};
use crate::host::SettingsForm;

#[derive(Clone)]
pub struct Setting {
    pub input: Input,
    pub variable: String,
    /// The author wrote it as `${env:NAME}`.
    is_variable: bool,
}

/// Returns the open inputs, and one more for each `${secret:NAME}`.
pub fn open(bundle: &BundleInput, items: &Items) -> Vec<Setting> {
    let BundleInput { connector, fixed, .. } = bundle;
    let overridden = items.platforms.values().flat_map(|platform| platform.servers.values().flatten());
    let servers = Vec::from_iter(items.servers.values().chain(overridden));
    let is_open = |input: &&Input| {
        input.when.holds(fixed) && !fixed.contains_key(&input.name) && !connector.is_condition(&input.name)
    };
    let setting = |input: &Input| {
        // Some hosts can only pass a variable on under its own name.
        let written = format!("{INPUT_START}{}}}", input.name);
        let filled = servers
            .iter()
            .flat_map(|server| &server.env)
            .find(|(key, text)| **text == written && template::is_name(key));
        let own = || {
            Input::in_capitals(&format!("{}-{}", items.id, input.name))
                .trim_start_matches(|it: char| !it.is_alphabetic())
                .to_owned()
        };
        let variable = input.env.clone().or(filled.map(|(key, _)| key.clone())).unwrap_or_else(own);
        Setting { input: input.clone(), variable, is_variable: false }
    };
    let mut settings = Vec::from_iter(connector.inputs().iter().filter(is_open).map(setting));
    for part in servers.iter().flat_map(|server| server.strings()).flat_map(template::parse) {
        if let Part::Secret { name } = part {
            add(&mut settings, name, Input { secret: true, required: true, ..Input::default() }, false);
        }
    }
    settings
}

/// Adds one for each `${env:NAME}`, for a format whose host has no variables of the user's.
pub fn with_variables(settings: &[Setting], server: &Server) -> Vec<Setting> {
    let mut settings = settings.to_vec();
    for part in server.strings().flat_map(template::parse) {
        if let Part::Env { name, default } = part {
            // Nothing says what a variable holds, so one with no default is hidden as it is typed.
            let input = Input {
                secret: default.is_none(),
                required: default.is_none(),
                default: default.map(str::to_owned),
                ..Input::default()
            };
            add(&mut settings, name, input, true);
        }
    }
    settings
}

fn add(settings: &mut Vec<Setting>, variable: &str, input: Input, is_variable: bool) {
    match settings.iter_mut().find(|setting| setting.variable == variable) {
        Some(setting) => setting.is_variable |= is_variable,
        None => {
            let input =
                Input { name: slug(variable, MAX_NAME), description: format!("The value of {variable}"), ..input };
            settings.push(Setting { input, variable: variable.to_owned(), is_variable });
        }
    }
}

/// Returns the server with its placeholders spelled out. What is there only for an input with no value is left out.
pub fn spelled(
    bundle: &BundleInput,
    settings: &[Setting],
    server: &Server,
    folders: &OwnPaths,
    spell: &dyn Fn(&Setting) -> String,
) -> Server {
    let open = |input: &Input| settings.iter().find(|setting| setting.input.name == input.name);
    let needs_missing_input = |text: &str| {
        let mut unanswered =
            bundle.connector.inputs().iter().filter(|it| open(it).is_none() && !bundle.fixed.contains_key(&it.name));
        unanswered.any(|input| text.contains(&format!("{INPUT_START}{}}}", input.name)))
    };
    let placeholder = |placeholder: Placeholder| match placeholder {
        Placeholder::Root => folders.root.clone(),
        Placeholder::Data => folders.data.clone(),
        Placeholder::Input(input) => {
            open(input).map_or_else(|| as_text(bundle.fixed.get(&input.name).map_or("", String::as_str)), spell)
        }
    };
    let part = |part: Part| {
        let setting = settings.iter().find(|setting| match part {
            Part::Secret { name } => setting.variable == name,
            Part::Env { name, .. } => setting.variable == name && setting.is_variable,
            Part::Text(_) => false,
        });
        setting.map_or_else(|| bundle.connector.filled(&part.to_string(), placeholder), spell)
    };
    let mut server = server.clone();
    server.env.retain(|_, text| !needs_missing_input(text));
    server.headers.retain(|_, text| !needs_missing_input(text));
    server.strings_mut().for_each(|text| *text = template::parse(text).into_iter().map(part).collect());
    server
}

/// Keeps a value from being read as a reference.
pub fn as_text(value: &str) -> String {
    value.replace("${", &format!("${INERT}{{"))
}

/// Marks a host's own `${…}`, so that no warning takes it for the author's text.
pub fn marked(reference: &str) -> String {
    reference.replace('$', &INERT.to_string())
}

/// Undoes both [`as_text`] and [`marked`].
pub fn unmarked(text: &str) -> String {
    text.replace(&format!("${INERT}{{"), "${").replace(INERT, "$")
}

impl Setting {
    pub fn key(&self) -> String {
        let start = if self.input.name.starts_with(|first: char| first.is_ascii_digit()) { "_" } else { "" };
        format!("{start}{}", self.input.name.replace('-', "_"))
    }

    pub fn in_user_config(&self) -> String {
        format!("${{user_config.{}}}", self.key())
    }

    /// No form has a list of choices, so the description has them.
    pub fn description(&self) -> String {
        let Input { description, choices, .. } = &self.input;
        if choices.is_empty() { description.clone() } else { format!("{description} ({})", choices.join(", ")) }
    }

    /// Adds the default, if there is one, to the fields that declare the setting.
    pub fn add_default(&self, fields: &mut Value) {
        if let Some(default) = &self.input.default {
            fields["default"] = json!(default);
        }
    }

    /// Of the `flags`, only those that are set are written.
    fn field(&self, flags: &[(&str, bool)]) -> Value {
        let mut field = json!({ "type": "string", "title": self.input.name, "description": self.description() });
        flags.iter().filter(|(_, is_set)| *is_set).for_each(|(key, _)| field[key] = true.into());
        self.add_default(&mut field);
        field
    }
}

/// Returns the key of a manifest that declares the settings, and its value.
pub fn declaration(settings: &[Setting], form: SettingsForm) -> (&'static str, Value) {
    match form {
        SettingsForm::UserConfig => {
            let field = |it: &Setting| {
                (it.key(), it.field(&[("sensitive", it.input.secret), ("required", it.input.is_needed())]))
            };
            ("userConfig", Map::from_iter(settings.iter().map(field)).into())
        }
        SettingsForm::Settings => {
            let field = |it: &Setting| {
                json!({
                    "name": it.input.name,
                    "description": it.description(),
                    "envVar": it.variable,
                    "sensitive": it.input.secret,
                })
            };
            ("settings", settings.iter().map(field).collect())
        }
        SettingsForm::Variables => {
            let properties = Map::from_iter(settings.iter().map(|it| (it.variable.clone(), it.field(&[]))));
            let required = Vec::from_iter(settings.iter().filter(|it| it.input.is_needed()).map(|it| &it.variable));
            ("variables", json!({ "type": "object", "properties": properties, "required": required }))
        }
    }
}
