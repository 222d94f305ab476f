//! Says which of a source's files an install is to keep.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::Source;
use crate::code::Code;
use crate::connector::choices::ROOT;
use crate::edit::as_list;
use crate::error::Diagnostic;
use crate::fs::view::Kind;
use crate::fs::{files, paths};
use crate::read::fields::push;

/// Tells whether an item names or runs the source's own files.
pub fn are_needed(definition: &Value) -> bool {
    !definition["hooks"].is_null() || mentions(definition, ROOT)
}

pub fn mentions(value: &Value, wanted: &str) -> bool {
    strings(value).iter().any(|text| text.contains(wanted))
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(members) => members.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// Returns a glob for each file or folder at the top of the root that an item names.
pub fn named_files(definition: &Value) -> Vec<String> {
    let after_root = strings(definition).into_iter().flat_map(|text| text.split(ROOT).skip(1));
    let named = after_root.filter_map(|rest| rest.trim_start_matches(['"', '\'']).strip_prefix('/'));
    let hooks = definition["hooks"].as_object().into_iter().flat_map(|events| events.values());
    let hooks = hooks.flat_map(as_list);
    let modules = hooks.filter_map(|hook| hook["module"].as_str()).map(|path| path.trim_start_matches("./"));
    let first = |path: &str| {
        let name = path.split(|it: char| !it.is_alphanumeric() && !"._-".contains(it)).next()?.trim_end_matches('.');
        (!name.is_empty()).then(|| name.to_owned())
    };
    BTreeSet::from_iter(named.chain(modules).filter_map(first)).into_iter().collect()
}

impl Source<'_> {
    /// Excludes each link out of `root` from the definition's `files`. An install would otherwise refuse the connector,
    /// and the user cannot mend someone else's source.
    pub(super) fn leave_out_links(&self, root: &Path, definition: &mut Value, warnings: &mut Vec<Diagnostic>) {
        let real_root = self.view.real_path(root);
        files::walk(self.view, root, usize::MAX, &mut |path, kind| {
            let real = if kind == Kind::Link { self.view.real_path(path) } else { path.to_owned() };
            let holds_itself = || path.parent().is_some_and(|folder| self.view.real_path(folder).starts_with(&real));
            if kind == Kind::Link && (!real.starts_with(&real_root) || !self.holds(&real) || holds_itself()) {
                push(&mut definition["files"], format!("!{}", glob_escaped(&paths::from(root, path))).into());
                let problem = "it is a link that leads elsewhere, so it is left out";
                warnings.push(Diagnostic::in_file(Code::NotCopied, path, problem));
            }
            kind == Kind::Folder && !path.ends_with(".git") && !path.ends_with("node_modules")
        });
    }
}

fn glob_escaped(path: &str) -> String {
    path.chars().map(|it| if "*?[]{}!,\\".contains(it) { format!("\\{it}") } else { it.to_string() }).collect()
}
