//! The plain form of an item belongs to no host: a skill is a `SKILL.md` folder, and a subagent is a Markdown file.
//!
//! `loadSkill`, the store and `import` all read and write it here. Whether an item is valid is for its connector to say.

pub mod command;
pub mod skill;
pub mod subagent;

use std::path::Path;

use super::fields::{self, Fields};
use crate::code::Code;
use crate::edit::frontmatter;
use crate::error::Diagnostic;

/// Splits a Markdown file into its frontmatter and its body.
fn parse(bytes: &[u8], path: &Path) -> Result<(Fields, String), Diagnostic> {
    let problem = |error| Diagnostic::new(Code::Unparsable, format!("{}, {error}; fix it.", path.display())).at(path);
    frontmatter::read(fields::utf8(bytes, path)?).map_err(problem)
}

/// Leaves out the fields that have no value.
pub(super) fn present<const N: usize>(fields: [(&str, Option<serde_json::Value>); N]) -> Fields {
    fields.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}
