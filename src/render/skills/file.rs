//! Writes SKILL.md. Hosts share skill folders, so there is one dialect, and each host acts on the keys that it knows.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value};

use crate::connector::{Command, Enforce, PromptSyntax, ResourceFile, Skill, ToolPolicy};
use crate::edit::frontmatter;
use crate::fs::paths;
use crate::host::{Host, ManualFile, Skills, Syntax};
use crate::render::notes::{LeftOut, Loss};
use crate::render::prompts::limits::with_limits;
use crate::render::syntax;

const ALLOW: &str = "allowed-tools";
const DENY: &str = "disallowed-tools";
const MODEL: &str = "model";
const HINT: &str = "argument-hint";
const MANUAL: &str = "disable-model-invocation";

/// The body of a stub begins like this.
pub const STUB: &str = "This skill is kept in another folder.";

/// An item is a skill, or a command in the shape of one.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    Skill(&'a Skill),
    Command(&'a Command),
}

/// This is what one copy's SKILL.md says.
#[derive(PartialEq)]
pub struct SkillContent<'a> {
    fields: Map<String, Value>,
    body: Cow<'a, str>,
}

fn honors(host: &Host, key: &str) -> bool {
    host.skills.as_ref().is_some_and(|skills| skills.honors.iter().any(|honored| honored == key))
}

fn dialect(host: &Host) -> Option<&Skills> {
    host.skills.as_deref()
}

impl<'a> Item<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Item::Skill(skill) => &skill.name,
            Item::Command(command) => &command.name,
        }
    }

    fn tools(self) -> &'a ToolPolicy {
        match self {
            Item::Skill(skill) => &skill.tools,
            Item::Command(command) => &command.tools,
        }
    }

    /// Returns its body or prompt, and the syntax of that.
    fn prose(self) -> (&'a str, PromptSyntax) {
        match self {
            Item::Skill(skill) => (&skill.body, skill.syntax),
            Item::Command(command) => (&command.prompt, command.syntax),
        }
    }

    fn is_manual(self) -> bool {
        match self {
            Item::Skill(skill) => skill.disable_model_invocation,
            Item::Command(command) => command.disable_model_invocation,
        }
    }

    fn is_unenforced_on(self, host: &Host) -> bool {
        !self.tools().deny.is_empty() && !honors(host, DENY)
    }

    /// Tells why the host cannot have it.
    pub fn left_out(self, host: &Host) -> Option<LeftOut> {
        let (Item::Skill(Skill { enforce, .. }) | Item::Command(Command { enforce, .. })) = self;
        if self.is_unenforced_on(host) && *enforce == Enforce::Strict {
            return Some(LeftOut::CannotEnforceOn { field: "tools.deny", item: "skill" });
        }
        let too_long = self.name().len() > Skill::MAX_NAME;
        too_long.then_some(LeftOut::NameTooLongForSkill)
    }

    /// Returns the model, if some of these hosts act on the key and all of those know the name.
    fn model(self, readers: &[&Host]) -> (Option<&'a str>, bool) {
        let model = match self {
            Item::Skill(skill) => skill.model.as_deref(),
            Item::Command(command) => command.model.as_deref(),
        };
        let mut acting = readers.iter().filter(|host| honors(host, MODEL)).peekable();
        let is_written =
            model.is_some_and(|model| acting.peek().is_some() && acting.all(|host| host.takes_model(model)));
        (model, is_written)
    }

    /// Returns the placeholder for arguments, if these hosts agree on one.
    fn placeholder<'h>(readers: &[&'h Host]) -> Option<&'h str> {
        let mut each = readers.iter().map(|host| dialect(host).and_then(|skills| skills.syntax.args.as_deref()));
        let first = each.next()??;
        each.all(|other| other == Some(first)).then_some(first)
    }

    /// `readers` are the hosts that this copy is for.
    fn fields(self, readers: &[&Host]) -> Map<String, Value> {
        let (description, hint, manual) = match self {
            Item::Skill(skill) => (skill.description.clone(), None, skill.disable_model_invocation),
            Item::Command(command) => {
                let description = command.description.as_deref().filter(|text| !text.trim().is_empty());
                let description = description.map_or_else(
                    || format!("The {} command.", command.name),
                    |text| text.chars().take(Skill::MAX_DESCRIPTION).collect(),
                );
                (description, command.argument_hint.as_deref(), true)
            }
        };
        let list = |tools: &[String]| Some(Value::from(tools.join(", "))).filter(|_| !tools.is_empty());
        let (model, has_model) = self.model(readers);
        let fields = [
            ("name", Some(self.name().into())),
            ("description", Some(description.into())),
            (HINT, hint.map(Value::from)),
            (ALLOW, self.tools().allow.as_deref().and_then(list)),
            (DENY, list(&self.tools().deny)),
            (MODEL, model.filter(|_| has_model).map(Value::from)),
            (MANUAL, manual.then_some(true.into())),
        ];
        let mut fields: Map<String, Value> =
            fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
        let (Item::Skill(Skill { extra, .. }) | Item::Command(Command { extra, .. })) = self;
        fields.extend(extra.clone());
        fields
    }

    fn has_native(readers: &[&Host]) -> bool {
        readers.iter().any(|host| dialect(host).is_some_and(|skills| skills.syntax.native))
    }

    fn body(self, readers: &[&Host], losses: &mut Vec<Loss>) -> Cow<'a, str> {
        let args = Item::placeholder(readers);
        match (self.prose(), self) {
            ((text, PromptSyntax::Portable), Item::Skill(_)) => text.into(),
            ((text, PromptSyntax::Portable), Item::Command(_)) => syntax::place_args(text, args, losses).into(),
            ((text, written_in), _) => {
                let shared =
                    Syntax { args: args.map(str::to_owned), native: Item::has_native(readers), ..Syntax::default() };
                syntax::translate(text, written_in, &shared, losses).into()
            }
        }
    }

    pub fn content(self, readers: &[&Host]) -> SkillContent<'a> {
        let mut body = self.body(readers, &mut Vec::new());
        if readers.iter().any(|host| self.is_unenforced_on(host)) {
            body = with_limits(&body, None, &self.tools().deny, false).into();
        }
        SkillContent { fields: self.fields(readers), body }
    }

    pub fn text(self, SkillContent { fields, body }: &SkillContent) -> String {
        self.original(fields, body).map_or_else(|| frontmatter::write(fields, body), str::to_owned)
    }

    /// Returns the author's own file, if every host would read it as these fields and this body.
    fn original(self, fields: &Map<String, Value>, body: &str) -> Option<&'a str> {
        let Item::Skill(Skill { original: Some(bytes), .. }) = self else { return None };
        let text = str::from_utf8(bytes).ok().filter(|text| text.starts_with("---\n"))?;
        let (yaml, own_body) = frontmatter::split(text)?;
        let has_fields = frontmatter::parse(yaml).ok()? == *fields || frontmatter::read(text).ok()?.0 == *fields;
        (has_fields && own_body.trim() == body.trim()).then_some(text)
    }

    /// `real` is the skill's real folder, relative to the stub's.
    pub fn stub(self, readers: &[&Host], real: &Path) -> String {
        let real = paths::slashed(real);
        let body = format!(
            "{STUB} Read `{real}/SKILL.md`, relative to this file, and follow it. The files that it names lie beside it."
        );
        frontmatter::write(&self.fields(readers), &body)
    }

    /// Returns the files that some of these hosts need beside SKILL.md. One may be the author's own, with a setting added.
    pub fn sidecars(self, readers: &[&Host]) -> BTreeMap<String, ResourceFile> {
        let files = readers.iter().filter_map(|host| dialect(host)?.manual_file.as_ref()).filter(|_| self.is_manual());
        let sidecar = |file: &ManualFile| {
            let bytes = match self.resource(&file.path) {
                Some(own) => file.added_to(&own.bytes)?,
                None => file.text.as_bytes().to_vec(),
            };
            Some((file.path.clone(), ResourceFile { bytes: bytes.into(), executable: false, private: false }))
        };
        files.filter_map(sidecar).collect()
    }

    fn resource(self, path: &str) -> Option<&'a ResourceFile> {
        if let Item::Skill(skill) = self { skill.resources.get(path) } else { None }
    }

    fn can_be_manual_by(self, file: &ManualFile) -> bool {
        self.resource(&file.path).is_none_or(|own| file.is_said_by(&own.bytes) || file.added_to(&own.bytes).is_some())
    }

    /// Returns what one of a copy's readers does not get.
    pub fn losses(self, host: &Host, readers: &[&Host]) -> Vec<Loss> {
        let Some(skills) = dialect(host) else { return Vec::new() };
        let mut losses = Vec::new();
        let mut lose = |field: &'static str, is_given: bool, key: &str| {
            losses.extend((is_given && !honors(host, key)).then_some(Loss::NoEffect(field)));
        };
        lose("tools.allow", self.tools().allow.as_ref().is_some_and(|allow| !allow.is_empty()), ALLOW);
        let has_file = || skills.manual_file.as_ref().is_some_and(|file| self.can_be_manual_by(file));
        lose("disableModelInvocation", self.is_manual() && !has_file(), MANUAL);
        if let Item::Command(command) = self {
            lose("argumentHint", command.argument_hint.is_some(), HINT);
            if command.description.as_ref().is_some_and(|text| text.chars().count() > Skill::MAX_DESCRIPTION) {
                losses.push(Loss::DescriptionCut);
            }
        }
        let mut of_text = Vec::new();
        match self.prose() {
            (text, PromptSyntax::Portable) => {
                losses.extend(syntax::live_text(text, &skills.syntax).chain(syntax::not_run(text, &skills.syntax)));
                if let Item::Command(_) = self {
                    losses.extend(syntax::args_loss(text, Item::placeholder(readers)));
                }
            }
            (text, PromptSyntax::ClaudeCode) if Item::has_native(readers) => {
                syntax::translate(text, PromptSyntax::ClaudeCode, &skills.syntax, &mut of_text);
                losses.extend((!of_text.is_empty()).then_some(Loss::SharedSyntax));
            }
            (_, PromptSyntax::ClaudeCode) => drop(self.body(readers, &mut losses)),
        }
        losses.extend(self.is_unenforced_on(host).then_some(Loss::Unenforced("tools.deny")));
        let (model, has_model) = self.model(readers);
        losses.extend(model.filter(|_| !(has_model && honors(host, MODEL))).and_then(Loss::of_model));
        losses
    }
}
