//! Fills `{{root}}`, `{{data}}` and `${input:name}`. It reads each text once, so what it puts in stays text.

use super::Choices;
use super::shell::Quoting;
use crate::connector::inputs::Input;
use crate::connector::template::INERT;
use crate::connector::{Connector, Hook, Items, PromptSyntax, Run, Server};

pub const ROOT: &str = "{{root}}";
pub const DATA: &str = "{{data}}";
pub const INPUT_START: &str = "${input:";

/// The runner gives a command hook the two folders in these variables.
const ROOT_VARIABLE: &str = "CLAUDE_PLUGIN_ROOT";
const DATA_VARIABLE: &str = "CLAUDE_PLUGIN_DATA";

/// Each pair is syntax that a host would run or expand, and a spelling of it that no host acts on.
const LIVE_STARTS: [(&str, &str); 5] =
    [("!`", "! `"), ("```!", "``` !"), ("!{", "! {"), ("@{", "@ {"), ("{{args}}", "{{ args }}")];

/// These are the paths as prose has them, with `/`: from the project, or else absolute.
#[derive(Default)]
pub struct OwnPaths {
    pub root: String,
    pub data: String,
}

pub enum Placeholder<'a> {
    Root,
    Data,
    Input(&'a Input),
}

struct Filler<'a> {
    connector: &'a Connector,
    choices: &'a Choices,
    root_uses: usize,
    data_uses: usize,
}

pub fn apply(items: &mut Items, connector: &Connector, choices: &Choices) {
    let mut filler = Filler::new(connector, choices);
    for (text, syntax) in items.prose_mut() {
        filler.prose(text, syntax);
    }
    for text in items.setting_texts_mut() {
        filler.replace(text, |placeholder, _| choices.value_of(&placeholder));
    }
    // A host whose file cannot hold a secret gets its own version of each server, which is filled differently.
    for host in &choices.exposed_hosts {
        let overrides = &mut items.platforms.entry(host.clone()).or_default().servers;
        for (name, server) in &items.servers {
            overrides.entry(name.clone()).or_insert_with(|| Some(server.clone()));
        }
    }
    items.servers.values_mut().for_each(|server| filler.server(server, false));
    for (host, platform) in &mut items.platforms {
        let is_exposed = choices.exposed_hosts.contains(host);
        platform.servers.values_mut().flatten().for_each(|server| filler.server(server, is_exposed));
    }
    for hook in items.hooks.values_mut().flatten() {
        if let Run::Command { command, .. } = &mut hook.run {
            filler.command(command);
        }
    }
    let runs_own_file = |hook: &Hook| match &hook.run {
        Run::Inline { .. } | Run::Context(_) => false,
        Run::Command { command, .. } => command.contains(ROOT_VARIABLE),
        Run::Module(_) => true,
    };
    let runs_own_files = items.hooks.values().flatten().any(runs_own_file);
    items.uses_root = connector.root.is_some() && (filler.root_uses > 0 || runs_own_files);
    items.uses_data = filler.data_uses > 0;
    let variable = |(name, value): (&String, &String)| (variable_of(name), value.clone());
    items.hook_variables = choices.values.iter().map(variable).collect();
}

impl Connector {
    /// Returns the text with `value` in the place of each placeholder.
    pub(crate) fn filled(&self, text: &str, value: impl Fn(Placeholder) -> String) -> String {
        let mut text = text.to_owned();
        Filler::new(self, &Choices::default()).replace(&mut text, |placeholder, _| value(placeholder));
        text
    }
}

/// Claude Code gives a plugin's settings to its hooks under these names.
pub fn variable_of(input: &str) -> String {
    format!("CLAUDE_PLUGIN_OPTION_{}", Input::in_capitals(input))
}

impl Choices {
    fn value_of(&self, placeholder: &Placeholder) -> String {
        match placeholder {
            Placeholder::Root => self.paths.root.clone(),
            Placeholder::Data => self.paths.data.clone(),
            Placeholder::Input(input) => self.values.get(&input.name).cloned().unwrap_or_default(),
        }
    }

    /// Returns the reference that a server holds in place of a secret, or `None` if the secret has no value.
    fn secret_reference(&self, input: &Input, is_exposed: bool) -> Option<String> {
        let is_stored = self.stored_secrets.contains(&input.name);
        match &input.env {
            Some(variable) if self.referenced_secrets.contains(&input.name) || (is_stored && is_exposed) => {
                Some(format!("${{env:{variable}}}"))
            }
            _ => is_stored.then(|| format!("${{secret:{}}}", input.secret_name())),
        }
    }
}

impl<'a> Filler<'a> {
    fn new(connector: &'a Connector, choices: &'a Choices) -> Filler<'a> {
        Filler { connector, choices, root_uses: 0, data_uses: 0 }
    }

    /// Puts what `value` returns in the place of each placeholder. `value` also gets the text before it, as filled.
    fn replace(&mut self, text: &mut String, value: impl Fn(Placeholder<'a>, &str) -> String) {
        let (mut result, mut done) = (String::new(), 0);
        for (at, _) in text.match_indices(['{', '$']) {
            let Some((placeholder, length)) = self.placeholder(&text[at..]).filter(|_| at >= done) else { continue };
            self.root_uses += usize::from(matches!(placeholder, Placeholder::Root));
            self.data_uses += usize::from(matches!(placeholder, Placeholder::Data));
            result.push_str(&text[done..at]);
            result.push_str(&value(placeholder, &result));
            done = at + length;
        }
        if done > 0 {
            *text = result + &text[done..];
        }
    }

    /// Returns the placeholder with which the text starts, and its length.
    fn placeholder(&self, text: &str) -> Option<(Placeholder<'a>, usize)> {
        let Some(rest) = text.strip_prefix(INPUT_START) else {
            let mut paths = [(Placeholder::Root, ROOT), (Placeholder::Data, DATA)].into_iter();
            let (placeholder, written) = paths.find(|(_, written)| text.starts_with(written))?;
            return self.connector.root.is_some().then_some((placeholder, written.len()));
        };
        let is_named = |input: &&Input| rest.strip_prefix(&input.name).is_some_and(|end| end.starts_with('}'));
        let input = self.connector.inputs.iter().find(is_named)?;
        Some((Placeholder::Input(input), INPUT_START.len() + input.name.len() + 1))
    }

    /// Escapes each value, so that the host reads none of it as syntax.
    fn prose(&mut self, text: &mut String, syntax: PromptSyntax) {
        let choices = self.choices;
        self.replace(text, |placeholder, before| {
            let mut value = choices.value_of(&placeholder);
            let command = before.rsplit_once("!`").map(|(_, command)| command).filter(|it| !it.contains('`'));
            if let Some(command) = command.filter(|_| syntax == PromptSyntax::ClaudeCode) {
                value = Quoting::after(command).literal(&value);
            } else if syntax == PromptSyntax::ClaudeCode {
                let arguments = (0..10).map(|digit| format!("${digit}")).chain(["$ARGUMENTS".to_owned()]);
                value = arguments.fold(value, |value, live| value.replace(&live, &format!("\\{live}")));
            }
            LIVE_STARTS.iter().fold(value, |value, (live, inert)| value.replace(live, inert))
        });
    }

    /// The runner sets the variables, so no value is ever a part of the command.
    fn command(&mut self, command: &mut String) {
        self.replace(command, |placeholder, before| {
            Quoting::after(before).variable(&match placeholder {
                Placeholder::Root => ROOT_VARIABLE.to_owned(),
                Placeholder::Data => DATA_VARIABLE.to_owned(),
                Placeholder::Input(input) => variable_of(&input.name),
            })
        });
    }

    fn server(&mut self, server: &mut Server, is_exposed: bool) {
        let uses_before = self.root_uses + self.data_uses;
        if self.choices.plugin_prefixes.is_some() {
            // A plugin's server keeps its placeholders, so they are only counted.
            server.strings().for_each(|text| self.replace(&mut text.to_owned(), |_, _| String::new()));
        } else {
            self.server_strings(server, is_exposed);
        }
        server.names_own_files = self.root_uses + self.data_uses > uses_before;
    }

    fn server_strings(&mut self, server: &mut Server, is_exposed: bool) {
        let choices = self.choices;
        let secret = |input: &Input| choices.secret_reference(input, is_exposed);
        // A variable or a header that is there for an input with no value is left out, since `Bearer ` is no token.
        let lacks_value = |text: &str| {
            self.connector.inputs.iter().any(|input| {
                let placeholder = Input::placeholder(&input.name);
                match input.secret {
                    true => secret(input).is_none() && text.contains(&placeholder),
                    false => !choices.values.contains_key(&input.name) && text == placeholder,
                }
            })
        };
        server.env.retain(|_, text| !lacks_value(text));
        server.headers.retain(|_, text| !lacks_value(text));
        for text in server.strings_mut() {
            self.replace(text, |placeholder, _| match placeholder {
                Placeholder::Input(input) if input.secret => secret(input).unwrap_or_default(),
                _ => choices.value_of(&placeholder).replace("${", &format!("${INERT}{{")),
            });
        }
    }
}
