//! The tables `[commands]`, `[subagents]` and `[skills]` describe prompts with a few fields. Their `paths` list
//! folders.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::{Pattern, Tools};
use crate::edit::{self, Format};

/// This describes a command or a subagent, as the file `<folder>/<name><ext>`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Prompts {
    /// The extension is `.md` unless given. `/AGENTS.md` gives each item a folder.
    pub ext: Option<String>,
    /// Without it the file is Markdown with frontmatter.
    pub format: Option<Format>,
    /// With a `format`, this key holds the prompt.
    pub body_key: Option<String>,
    /// With a `format`, this makes the prompt a file of its own, relative to the folder, such as
    /// `../prompts/<name>.md`.
    pub body_file: Option<String>,
    /// With a `format`, this makes the places files, and each item an element of this array, known by `keys.name`.
    pub root: Option<Vec<String>>,
    pub keys: Keys,
    /// These fields are added to every item. `<name>` in a string is the item's name.
    pub extra: Map<String, Value>,
    pub tool_style: ToolStyle,
    /// These are the tool names here, where they differ from the host's `[tools]`.
    pub tools: Option<Tools>,
    /// These fields make a subagent read-only. Without them its tool list is narrowed.
    pub readonly: Option<Map<String, Value>>,
    /// In a file that we read, these fields say the same. They are never written.
    pub also_readonly: Option<Map<String, Value>>,
    /// The host also takes items from the file of its servers.
    pub inline: Option<InlinePrompts>,
    pub syntax: Syntax,
    /// This is the longest file that the host reads in full, in characters.
    pub max_chars: Option<usize>,
    /// At a scope with no folder, a command is installed as a skill.
    pub as_skills: bool,
    /// It reads the frontmatter line by line, and not as YAML.
    pub one_line_fields: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct InlinePrompts {
    /// This key maps names to items.
    pub key: String,
    pub body_key: String,
}

impl Prompts {
    pub fn ext(&self) -> &str {
        self.ext.as_deref().unwrap_or(".md")
    }
}

/// This holds the host's key for each field that it has.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Keys {
    pub name: Option<String>,
    pub description: Option<String>,
    pub argument_hint: Option<String>,
    pub model: Option<String>,
    /// Set to true, this keeps the model from starting a command.
    pub manual: Option<String>,
    /// On a command, this lists the tools that run without asking. On a subagent, it lists the only tools that it has.
    pub allow: Option<String>,
    pub deny: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ToolStyle {
    #[default]
    List,
    /// The tools are one string: `Read, Grep`.
    Commas,
    /// The tools are one map under `keys.allow`, from a tool or `*` to `allow`, `deny` or a map of patterns. The last
    /// match wins.
    Permissions,
}

/// This says what a host does to a prompt's text.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Syntax {
    /// This is the placeholder for all arguments.
    pub args: Option<String>,
    /// The host acts on all of Claude Code's syntax, so such a prompt is written as it is.
    pub native: bool,
    /// This is the placeholder for one argument. `<n>` counts from 1.
    pub positional: Option<String>,
    /// This puts the output of `<command>` into the prompt.
    pub shell: Option<String>,
    /// This puts the file at `<path>` into the prompt, if that lies in the project.
    pub file: Option<String>,
    pub live: Vec<Interpolation>,
}

/// An interpolation is text that the host would replace or run.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Interpolation {
    /// The pattern must start with a literal sign, such as `\$` or `!`.
    #[serde(deserialize_with = "starting_with_sign")]
    pub pattern: Pattern,
    /// This completes "the host reads it as …".
    pub means: String,
    /// Put before a match, it keeps the match as text.
    pub escape: Option<String>,
    /// Where a match would make the host fail, this goes before its last character. The text keeps its meaning.
    pub defuse: Option<String>,
}

fn starting_with_sign<'de, D: Deserializer<'de>>(source: D) -> Result<Pattern, D::Error> {
    let pattern = Pattern::deserialize(source)?;
    pattern
        .starts_with_sign()
        .then_some(pattern)
        .ok_or_else(|| Error::custom(r"must start with a sign such as `\$` or `!`"))
}

/// A skill is `<folder>/<name>/SKILL.md` in one dialect everywhere, since hosts share folders.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Skills {
    /// The host acts on these frontmatter keys, of `allowed-tools`, `disallowed-tools`, `model`, `argument-hint` and
    /// `disable-model-invocation`.
    pub honors: Vec<String>,
    /// This file stands in for `disable-model-invocation`.
    pub manual_file: Option<ManualFile>,
    pub syntax: Syntax,
    /// The host spends this many characters on listing all skills' names and descriptions.
    pub listing_budget: Option<usize>,
    /// A skill is also a slash command, and hides a command of its name.
    pub slash_invocable: bool,
    /// It does not follow a linked skill folder.
    pub ignores_links: bool,
    /// It skips a skill whose name ends with a hyphen or has two in a row, as the specification says.
    pub checks_names: bool,
    /// A skill that is linked into several of its folders shows once, although copies would not.
    pub lists_links_once: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ManualFile {
    /// The path is relative to the skill's folder.
    pub path: String,
    /// The text is YAML: one key, and one setting under it.
    pub text: String,
}

impl ManualFile {
    /// Tells whether an author's own file at that path has the setting.
    pub fn is_said_by(&self, own: &[u8]) -> bool {
        let read = |text: &str| edit::read(Format::Yaml, text).unwrap_or_default();
        let (wanted, own) = (read(&self.text), read(&String::from_utf8_lossy(own)));
        let has = |(key, settings): (&String, &Value)| {
            settings.as_object().into_iter().flatten().all(|(name, value)| own[key][name] == *value)
        };
        wanted.as_object().into_iter().flatten().all(has)
    }

    /// Returns an author's own file with the setting at its end, unless it has the key already.
    pub fn added_to(&self, own: &[u8]) -> Option<Vec<u8>> {
        let own = str::from_utf8(own).ok()?;
        let joined = [own.trim_end(), "\n", &self.text].concat();
        let has_key =
            own.lines().any(|line| self.text.split_inclusive(':').next().is_some_and(|key| line.starts_with(key)));
        (!has_key && self.is_said_by(joined.as_bytes())).then(|| joined.into_bytes())
    }
}
