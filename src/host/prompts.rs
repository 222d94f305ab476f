//! `[commands]`, `[subagents]` and `[skills]`: prompts with a few fields. Its `paths` list folders.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::{Pattern, Tools};
use crate::edit::Format;

/// A command or a subagent, as the file `<folder>/<name><ext>`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Prompts {
    /// `.md` unless given. `/AGENTS.md` gives each item a folder.
    pub ext: Option<String>,
    /// Without it the file is Markdown with frontmatter.
    pub format: Option<Format>,
    /// With a `format`: the key that holds the prompt.
    pub body_key: Option<String>,
    /// With a `format`: the prompt is a file of its own, relative to the folder, such as `../prompts/<name>.md`.
    pub body_file: Option<String>,
    /// With a `format`: the places are files, and each item is an element of this array, known by `keys.name`.
    pub root: Option<Vec<String>>,
    pub keys: Keys,
    /// Added to every item. `<name>` in a string is the item's name.
    pub extra: Map<String, Value>,
    pub tool_style: ToolStyle,
    /// Tool names here, where they differ from the host's `[tools]`.
    pub tools: Option<Tools>,
    /// The fields that make a subagent read-only. Without them its tool list is narrowed.
    pub readonly: Option<Map<String, Value>>,
    pub syntax: Syntax,
    /// The longest file that the host reads in full, in characters.
    pub max_chars: Option<usize>,
    /// At a scope with no folder, a command is installed as a skill.
    pub as_skills: bool,
}

impl Prompts {
    pub fn ext(&self) -> &str {
        self.ext.as_deref().unwrap_or(".md")
    }
}

/// The host's key for each field that it has.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Keys {
    pub name: Option<String>,
    pub description: Option<String>,
    pub argument_hint: Option<String>,
    pub model: Option<String>,
    /// On a command, the tools that run without asking. On a subagent, the only tools that it has.
    pub allow: Option<String>,
    pub deny: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ToolStyle {
    #[default]
    List,
    /// One string: `Read, Grep`.
    Commas,
    /// One map under `keys.allow`, from a tool or `*` to `allow`, `deny` or a map of patterns. The last match wins.
    Permissions,
}

/// What a host does to a prompt's text.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Syntax {
    /// The placeholder for all arguments.
    pub args: Option<String>,
    pub live: Vec<Interpolation>,
}

/// Text that the host would replace or run.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Interpolation {
    /// It starts with the sign with which every match starts.
    #[serde(deserialize_with = "signed")]
    pub pattern: Pattern,
    /// Completes "the host reads it as …".
    pub means: String,
    /// Put before a match, it keeps the match as text.
    pub escape: Option<String>,
}

fn signed<'de, D: Deserializer<'de>>(source: D) -> Result<Pattern, D::Error> {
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
    /// The frontmatter keys that the host acts on, of `allowed-tools`, `disallowed-tools`, `model`, `argument-hint`
    /// and `disable-model-invocation`.
    pub honors: Vec<String>,
    /// The file that stands in for `disable-model-invocation`.
    pub manual_file: Option<ManualFile>,
    pub syntax: Syntax,
    /// The characters that the host spends on listing all skills' names and descriptions.
    pub listing_budget: Option<usize>,
    /// A skill is also a slash command, and hides a command of its name.
    pub slash_invocable: bool,
    /// It does not follow a linked skill folder.
    pub ignores_links: bool,
    /// A skill that is linked into several of its folders shows once, although copies would not.
    pub lists_links_once: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ManualFile {
    /// Relative to the skill's folder.
    pub path: String,
    pub text: String,
}
