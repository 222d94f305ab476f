//! Puts a command or a subagent into a host's dialect. It knows nothing of where the result goes.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::limits::with_limits;
use crate::connector::{Command, Enforce, Subagent, ToolPolicy};
use crate::edit::{self, Format, frontmatter};
use crate::host::{Host, Prompts, fill};
use crate::render::fields::{add_extra, set_field};
use crate::render::notes::{LeftOut, Loss};
use crate::render::permissions::PolicyTranslator;
use crate::render::syntax;

pub struct PromptContent {
    pub form: PromptForm,
    pub losses: Vec<Loss>,
}

pub enum PromptForm {
    /// The item is a file. Where the dialect has a `body_file`, the prompt is a second one.
    File { text: String, body: Option<String> },
    /// The item is an element of the array at `at`, in a document that holds them all.
    Element { format: Format, at: Vec<String>, value: Value },
}

pub fn command(host: &'static Host, dialect: &'static Prompts, command: &Command) -> Result<PromptContent, LeftOut> {
    let mut file = PromptFile::new(host, dialect, &command.name);
    file.set("description", dialect.keys.description.as_deref(), command.description.as_deref());
    file.set("argumentHint", dialect.keys.argument_hint.as_deref(), command.argument_hint.as_deref());
    file.set_model(command.model.as_deref());
    let manual = dialect.keys.manual.iter().filter(|_| command.disable_model_invocation);
    file.fields.extend(manual.map(|key| (key.clone(), true.into())));
    let mut prompt = syntax::translate(&command.prompt, command.syntax, &dialect.syntax, &mut file.losses);
    match file.restrict(|translator| translator.command(&command.tools)) {
        Err(_) if command.enforce == Enforce::BestEffort => {
            file.restrict(|translator| translator.command(&ToolPolicy { deny: Vec::new(), ..command.tools.clone() }))?;
            file.losses.push(Loss::Unenforced("tools.deny"));
            prompt = with_limits(&prompt, None, &command.tools.deny, false);
        }
        outcome => outcome?,
    }
    file.finish(&prompt, &command.extra)
}

pub fn subagent(host: &'static Host, dialect: &'static Prompts, subagent: &Subagent) -> Result<PromptContent, LeftOut> {
    let Subagent { tools, readonly, .. } = subagent;
    let mut file = PromptFile::new(host, dialect, &subagent.name);
    file.set("description", dialect.keys.description.as_deref(), Some(&subagent.description));
    file.set_model(subagent.model.as_deref());
    let mut prompt = Cow::from(&subagent.prompt);
    match file.restrict(|translator| translator.subagent(tools, *readonly)) {
        Err(_) if subagent.enforce == Enforce::BestEffort => {
            // These are the limits that may still hold, the tightest first, each with what it gives up.
            let (none, only_deny) = (ToolPolicy::default(), ToolPolicy { allow: None, deny: tools.deny.clone() });
            let nearest =
                [(tools, false, "readonly"), (&only_deny, *readonly, "tools.allow"), (&none, *readonly, "tools")];
            let holding = nearest
                .into_iter()
                .find(|(policy, readonly, _)| file.restrict(|it| it.subagent(policy, *readonly)).is_ok());
            let given_up = holding.map_or(vec!["readonly", "tools"], |(.., field)| vec![field]);
            file.losses.extend(given_up.into_iter().map(Loss::Unenforced));
            prompt = with_limits(&prompt, tools.allow.as_deref(), &tools.deny, *readonly).into();
        }
        outcome => outcome?,
    }
    let prompt = syntax::defused(&prompt, &dialect.syntax, &mut file.losses)?;
    file.finish(&prompt, &subagent.extra)
}

/// A prompt file collects the fields of one item for one host.
struct PromptFile<'a> {
    host: &'static Host,
    dialect: &'static Prompts,
    name: &'a str,
    fields: Map<String, Value>,
    losses: Vec<Loss>,
}

impl<'a> PromptFile<'a> {
    fn new(host: &'static Host, dialect: &'static Prompts, name: &'a str) -> PromptFile<'a> {
        let fields = dialect.keys.name.iter().map(|key| (key.clone(), name.into())).collect();
        PromptFile { host, dialect, name, fields, losses: Vec::new() }
    }

    /// `field` is the author's name for what the host keeps under `key`.
    fn set(&mut self, field: &'static str, key: Option<&str>, value: Option<&str>) {
        match (key, value) {
            (Some(key), Some(value)) if self.dialect.one_line_fields => {
                set_field(&mut self.fields, key, Vec::from_iter(value.split_whitespace()).join(" ").into());
            }
            (Some(key), Some(value)) => set_field(&mut self.fields, key, value.into()),
            (None, Some(_)) => self.losses.push(Loss::Dropped(field)),
            (_, None) => {}
        }
    }

    /// Some hosts refuse a file that names a model they do not know.
    fn set_model(&mut self, model: Option<&str>) {
        let Some(model) = model else { return };
        match &self.dialect.keys.model {
            Some(key) if self.host.takes_model(model) => set_field(&mut self.fields, key, model.into()),
            _ => self.losses.extend(Loss::of_model(model)),
        }
    }

    /// Adds the fields that limit the item's tools. Where they cannot be written, nothing changes.
    fn restrict(
        &mut self,
        translate: impl FnOnce(&mut PolicyTranslator) -> Result<Map<String, Value>, LeftOut>,
    ) -> Result<(), LeftOut> {
        let (tools, mut losses) = (self.dialect.tools.as_ref().unwrap_or(&self.host.tools), Vec::new());
        self.fields.extend(translate(&mut PolicyTranslator { dialect: self.dialect, tools, losses: &mut losses })?);
        self.losses.extend(losses);
        Ok(())
    }

    fn finish(self, body: &str, extra: &Map<String, Value>) -> Result<PromptContent, LeftOut> {
        let PromptFile { dialect, name, mut fields, mut losses, .. } = self;
        for (key, value) in fill::fields(&dialect.extra, name) {
            fields.entry(key).or_insert(value);
        }
        add_extra(&mut fields, extra);
        if let Some(key) = &dialect.body_key {
            set_field(&mut fields, key, body.into());
        }
        let text = match (dialect.format, &dialect.root) {
            (Some(format), Some(at)) => {
                return Ok(PromptContent {
                    form: PromptForm::Element { format, at: at.clone(), value: fields.into() },
                    losses,
                });
            }
            (Some(format), None) => edit::print(format, &fields.into()).map_err(LeftOut::CannotWrite)?,
            (None, _) => frontmatter::write(&fields, body),
        };
        losses.extend(dialect.max_chars.filter(|&limit| text.chars().count() > limit).map(Loss::TextCut));
        let body = dialect.body_file.as_ref().map(|_| frontmatter::write(&Map::new(), body));
        Ok(PromptContent { form: PromptForm::File { text, body }, losses })
    }
}
