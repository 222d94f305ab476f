//! These types hold commands, skills, subagents and memory. Each serializes as an author would write it.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::Audience;
use crate::defaults::is_default;
use crate::edit::block;
use crate::fs::view::{Bytes, File};

/// A policy says which tools an item may use, in Claude Code's names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ToolPolicy {
    /// `None` says nothing; an empty list allows no tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deny: Vec<String>,
}

impl ToolPolicy {
    pub fn is_empty(&self) -> bool {
        self.allow.is_none() && self.deny.is_empty()
    }
}

/// A syntax says which text in a prompt the host replaces or runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum PromptSyntax {
    /// The host replaces only `{{args}}`.
    #[default]
    Portable,
    /// It also acts on `$ARGUMENTS`, `$1`, `` !`command` `` and `@file`.
    ClaudeCode,
}

/// This says what happens where a host cannot enforce an item's `tools` or `readonly`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Enforce {
    /// The item is left out.
    #[default]
    Strict,
    /// It gets the nearest limit that the host has, and its prompt states the whole limit.
    BestEffort,
}

/// This file makes a folder a skill.
pub const SKILL_FILE: &str = "SKILL.md";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Command {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argument_hint: Option<String>,
    #[serde(skip_serializing_if = "ToolPolicy::is_empty")]
    pub tools: ToolPolicy,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub disable_model_invocation: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub syntax: PromptSyntax,
    #[serde(skip_serializing_if = "is_default")]
    pub enforce: Enforce,
    #[serde(skip)]
    pub audience: Audience,
    /// Only one host's version has these further fields, which are written as they are.
    #[serde(skip)]
    pub extra: Map<String, Value>,
    /// `{{args}}` stands for the host's own placeholder.
    pub prompt: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Skill {
    pub name: String,
    pub description: String,
    #[serde(skip_serializing_if = "ToolPolicy::is_empty")]
    pub tools: ToolPolicy,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub disable_model_invocation: bool,
    /// This is further frontmatter. It never holds a key that one of the other fields stands for.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub extra: Map<String, Value>,
    #[serde(skip_serializing_if = "is_default")]
    pub syntax: PromptSyntax,
    #[serde(skip_serializing_if = "is_default")]
    pub enforce: Enforce,
    #[serde(skip)]
    pub audience: Audience,
    pub body: String,
    /// Each resource is under its path inside the skill's folder, with `/` and no `.` or `..`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub resources: BTreeMap<String, ResourceFile>,
    /// The skill was read from this `SKILL.md`, which hosts get as it is while nothing in it has to change.
    #[serde(skip)]
    pub original: Option<Bytes>,
}

/// These are the fields of a skill that come from the files in its folder.
#[derive(Clone)]
pub struct SkillFiles {
    pub resources: BTreeMap<String, ResourceFile>,
    pub original: Option<Bytes>,
}

impl Skill {
    pub const MAX_NAME: usize = 64;
    /// The limit is in characters.
    pub const MAX_DESCRIPTION: usize = 1024;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ResourceFile {
    pub bytes: Bytes,
    pub executable: bool,
    /// It was read from a file that not everyone may read, so only its owner may read a copy.
    pub private: bool,
}

impl From<File> for ResourceFile {
    fn from(file: File) -> ResourceFile {
        ResourceFile { executable: file.is_executable(), private: !file.is_public(), bytes: file.bytes }
    }
}

impl Serialize for ResourceFile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let content = match str::from_utf8(&self.bytes) {
            Ok(text) if !text.contains('\0') => json!(text),
            _ => json!({ "$bytes": BASE64_STANDARD.encode(&*self.bytes) }),
        };
        if self.executable { json!({ "content": content, "executable": true }) } else { content }.serialize(serializer)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Subagent {
    pub name: String,
    pub description: String,
    #[serde(skip_serializing_if = "ToolPolicy::is_empty")]
    pub tools: ToolPolicy,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub readonly: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub enforce: Enforce,
    #[serde(skip)]
    pub audience: Audience,
    /// Only one host's version has these further fields, which are written as they are.
    #[serde(skip)]
    pub extra: Map<String, Value>,
    pub prompt: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Memory {
    /// The name is "memory" unless the author chose another.
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The text is only for files that fit one of these [anchored](super::globs::anchored) globs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<String>,
    /// The text is only for this folder of the project, which is written with `/`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dir: Option<String>,
    pub content: String,
    #[serde(skip)]
    pub audience: Audience,
    /// Only one host's version has these further fields, which are written as they are.
    #[serde(skip)]
    pub extra: Map<String, Value>,
}

impl Memory {
    pub const MAX_BYTES: usize = 16 << 10;
    /// The content never holds these.
    pub const MARKERS: [&'static str; 2] = block::MARKERS;

    /// Returns the globs of the files that the text is for. There are none if it is for all.
    pub fn globs(&self) -> Vec<String> {
        // A folder such as `app/[id]` has to stay literal in a glob.
        let literal = |character: char| match character {
            '[' | '{' | '}' => format!("[{character}]"),
            ',' => "?".into(),
            _ => character.into(),
        };
        let of_folder = |dir: &String| format!("{}/**", String::from_iter(dir.chars().map(literal)));
        self.paths.iter().cloned().chain(self.dir.iter().map(of_folder)).collect()
    }
}
