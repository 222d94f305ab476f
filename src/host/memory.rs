//! The `[memory]` table describes the instruction files that a host reads. Its `paths` list them in the host's own
//! order.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Host, PathRule};
use crate::destination::Scope;
use crate::edit::{self, EditError, Format};
use crate::env::Env;
use crate::fs::view::View;
use crate::ids::HostId;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Memory {
    pub pick: Pick,
    /// With `pick = "first"`, an empty file is passed over.
    pub skips_empty: bool,

    /// The host replaces `@path` with that file.
    pub imports: bool,
    /// A file that it both loads and imports arrives twice.
    pub repeats_imports: bool,
    /// Of files with the same bytes it loads one.
    pub skips_equal: bool,
    /// This setting is a string or a list that replaces the files' names.
    pub names_setting: Option<Setting>,
    /// This says when the host loads the instruction file of a subfolder, if it does.
    pub nested: Option<Nested>,
    /// Rule files hold scoped text, and all text at a scope that lists no instruction file.
    pub rules: Option<Rules>,
    pub budgets: Vec<Budget>,
    /// It drops a whole file in which an HTML comment, such as a marker of ours, has one of these words.
    pub refuses_comments_with: Vec<String>,
}

impl Memory {
    /// Returns the file that gets the block when none exists: the least nested AGENTS.md, or else the first.
    pub fn usual_file<'a>(&self, files: &'a [PathBuf], scope: Scope) -> Option<&'a Path> {
        // In a home there is no common file to prefer, but one that overrides the others is still not ours to make.
        let prefers_common = scope.destination().is_in_project || self.pick == Pick::First;
        let common = files.iter().filter(|file| prefers_common && file.ends_with("AGENTS.md"));
        common.min_by_key(|file| file.components().count()).or(files.first()).map(PathBuf::as_path)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pick {
    /// The host reads every file.
    #[default]
    All,
    /// The first file that exists hides the others.
    First,
}

/// This says where the host keeps one setting.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    pub user: PathRule,
    pub project: PathRule,
    pub format: Format,
    pub key: Vec<String>,
}

impl Setting {
    /// Returns each file that has the setting or does not parse. The project's comes first, since it beats the user's.
    pub fn read(&self, host: &Host, env: &Env, view: &dyn View) -> Vec<(PathBuf, Result<Value, EditError>)> {
        let read = |rule: &PathRule| {
            let file = host.resolve(rule, env, view)?;
            let settings = edit::read(self.format, &view.text(&file)?);
            let value = settings.map(|settings| edit::value_at(&settings, &self.key).cloned());
            Some((file, value.transpose()?))
        };
        let project = env.destination().is_in_project.then_some(&self.project);
        project.into_iter().chain([&self.user]).filter_map(read).collect()
    }
}

/// This is the form of the files in a scope's `rules` folders.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rules {
    pub ext: String,
    /// This frontmatter makes a rule load always.
    #[serde(default)]
    pub frontmatter: Map<String, Value>,
    pub scoped: Option<ScopedRules>,
    /// Any rule file, at either scope, hides these files of a project from the host.
    #[serde(default)]
    pub hides: Vec<String>,
    /// In a project, the host also loads the rules of the host with this id.
    pub also_of: Option<HostId>,
    /// The host loads only the rule files that this list in its settings names.
    pub listed_in: Option<RuleList>,
}

/// This is the frontmatter that limits a rule to some files.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScopedRules {
    /// The globs stand under this key.
    pub key: String,
    pub style: GlobStyle,
    /// These fields take the place of those that make a rule load always.
    #[serde(default)]
    pub frontmatter: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GlobStyle {
    List,
    /// They are one string, with commas between them.
    Commas,
    /// That string has no quotes, even where YAML needs them.
    BareCommas,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleList {
    pub files: Vec<PathRule>,
    pub format: Format,
    pub key: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Nested {
    /// It loads the file once it reads anything in that folder.
    OnRead,
    /// It loads the file only when it is started in that folder.
    AtStart,
}

/// A budget is the size past which the host cuts a file off.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Budget {
    /// The budget holds at every scope, unless one is given.
    pub scope: Option<Scope>,
    pub bytes: Option<usize>,
    pub chars: Option<usize>,
    /// The files of the same name in the project's subfolders draw on it too.
    #[serde(default)]
    pub nested: bool,
    /// This is the number with which a user sets another size.
    pub setting: Option<Setting>,
}
