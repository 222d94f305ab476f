//! Makes the claims that put translated rules into a host's files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Translation, decision_order, subject};
use crate::claim::{Claim, Desired, Ownership};
use crate::connector::Decision;
use crate::destination::Scope;
use crate::edit::{self, Format};
use crate::env::Env;
use crate::fs::view::View;
use crate::host::{Host, PermissionDialect, PermissionsRow, SurfaceRow};
use crate::render::handler_files;
use crate::report::{Change, Subject};

/// This is the file that gets one host's rules. They all go in one file, so that approvals never arrive without
/// the denials.
pub struct Placement<'a> {
    pub host: &'a Host,
    pub row: &'a SurfaceRow<PermissionsRow>,
    pub path: PathBuf,
    env: &'a Env,
    pub(super) view: &'a dyn View,
}

impl<'a> Placement<'a> {
    /// A whole file of ours is called `name`.
    pub fn of(host: &'a Host, name: &str, env: &'a Env, view: &'a dyn View) -> Option<Placement<'a>> {
        let row = host.permissions.as_ref()?;
        let place = host.file_to_edit(row.places.own(env.scope), env, view)?;
        Some(Placement { host, row, path: handler_files::named(&place, &[("<name>", name.into())]), env, view })
    }

    /// Returns the claims, and all warnings. A whole file starts with the comment `notice`, and its claim has no name.
    pub fn claims(
        &self,
        translation: Translation,
        notice: &str,
        own_keys: &BTreeSet<(PathBuf, Vec<String>)>,
    ) -> (Vec<Claim>, Vec<Change>) {
        let Translation { mut entries, mut warnings } = translation;
        let Placement { host, row, path, env, view } = self;
        let values = || entries.iter().map(|(_, value)| value);
        let whole_file = |text: String| {
            let subject = Subject { name: None, ..subject(host, "") };
            Claim::new(path, Desired::text(format!("# {notice}\n\n{text}")), subject)
        };
        let claims = match row.dialect.dialect {
            _ if entries.is_empty() => Vec::new(),
            PermissionDialect::RuleLists => {
                entries.sort_by_key(|(decision, _)| *decision);
                let element = |(decision, value): &(Decision, Value)| {
                    self.element(path, [&row.root[..], &[decision.key().to_owned()]].concat(), value)
                };
                entries.iter().map(element).collect()
            }
            PermissionDialect::PolicyFile => {
                let text = edit::print(Format::Toml, &json!({ "rule": Vec::from_iter(values()) }));
                let list = row.folder_list.as_ref().filter(|_| env.destination().is_in_project);
                let folders = list.into_iter().flat_map(|list| {
                    let file = host.resolve(&list.file, env, *view).unwrap_or_default();
                    list.folders.iter().map(move |folder| self.element(&file, list.key.clone(), &json!(folder)))
                });
                folders.chain([whole_file(text.expect("a rule holds only strings and numbers"))]).collect()
            }
            PermissionDialect::PrefixRules => {
                vec![whole_file(values().filter_map(Value::as_str).map(|line| format!("{line}\n")).collect())]
            }
            PermissionDialect::DecisionMap => decision_order::claims(self, &entries, own_keys, &mut warnings),
            PermissionDialect::BlockList => {
                let mut all = self.replaced_elements();
                all.retain(|shared| values().all(|own| own != shared));
                all.iter().chain(values()).map(|value| self.element(path, row.root.clone(), value)).collect()
            }
        };
        (claims, warnings)
    }

    pub(super) fn format(&self) -> Format {
        self.row.format.unwrap_or(Format::Json)
    }

    /// Returns what a file has under the row's keys.
    pub(super) fn rules_in(&self, file: &Path) -> Option<Value> {
        edit::value_at(&edit::read(self.format(), &self.view.text(file)?).ok()?, &self.row.root).cloned()
    }

    /// Returns the team's list where a local one would take its place.
    fn replaced_elements(&self) -> Vec<Value> {
        let replaces = self.row.local_replaces && self.env.destination().is_excluded();
        let shared = self.host.file_to_edit(self.row.places.own(Scope::Project), self.env, self.view);
        shared.filter(|_| replaces).and_then(|file| self.rules_in(&file)?.as_array().cloned()).unwrap_or_default()
    }

    fn element(&self, file: &Path, at: Vec<String>, value: &Value) -> Claim {
        let name = format!("{} {}", at.last().map_or("", String::as_str), value.as_str().unwrap_or_default());
        let desired = Desired::Item {
            format: self.format(),
            at,
            identity: String::new(),
            value: value.clone(),
            ownership: Ownership::Whole,
        };
        Claim::new(file, desired, subject(self.host, &name))
    }
}
