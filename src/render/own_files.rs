//! Renders the copy of a connector's own files, and the folder for its data.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::RenderInput;
use crate::claim::{Claim, Desired, Rendered};
use crate::connector::ResourceFile;
use crate::fs::paths::{self, PathSet};
use crate::handlers::own_files::{GITIGNORE, data_folder, root_folder};
use crate::handlers::{OWN_FILES_NAME, command};
use crate::report::{Change, Subject};

/// A project's own rules, such as `dist`, must not keep a part of the copy out of its commits.
pub const KEEP_COPY: &str = "!/files/**\n__pycache__/\n.DS_Store\n";
/// This file also makes the folder exist, in a clone too.
const HIDE_DATA: &str = "*\n!/.gitignore\n";

/// Adds them for every host that gets anything.
pub fn add(input: &RenderInput, rendered: &mut Rendered) {
    let RenderInput { items, location, env, view, .. } = *input;
    let own = &location.own_files;
    let has_data = items.uses_data || items.runs_commands();
    if own.files.is_empty() && !has_data || rendered.claims.is_empty() {
        return;
    }
    let hosts = BTreeSet::from_iter(rendered.claims.iter().flat_map(|claim| &claim.subject.hosts));
    let subject =
        Subject { hosts: hosts.into_iter().cloned().collect(), surface: None, name: Some(OWN_FILES_NAME.to_owned()) };
    rendered.notes.extend(own.not_copied.iter().map(|it| Change::warn(it.code, subject.clone(), &it.detail)));
    // Where the root holds the project, a file that this run writes into is no part of the source.
    let holds_outputs = paths::is_within(&own.source, env.root());
    let outputs =
        PathSet::of(rendered.claims.iter().filter(|_| holds_outputs).map(|claim| view.real_path(&claim.path)));

    let mut claim = |path: PathBuf, desired| rendered.claims.push(Claim::new(path, desired, subject.clone()));
    let (folder, copy) = (command::folder(env, &items.id), root_folder(env, &items.id));
    for (name, ResourceFile { bytes, executable, private }) in &own.files {
        if !(holds_outputs && outputs.contains(&view.real_path(&paths::join(&own.source, name)))) {
            let desired = Desired::File { bytes: bytes.clone(), executable: *executable, private: *private };
            claim(paths::join(&copy, name), desired);
        }
    }
    if let Some(kind) = own.package_type {
        claim(folder.join("package.json"), Desired::text(format!("{{ \"type\": \"{kind}\" }}\n")));
    }
    if env.destination().is_committed && !own.files.is_empty() {
        claim(folder.join(GITIGNORE), Desired::text(KEEP_COPY));
    }
    if has_data {
        claim(data_folder(env, &items.id).join(GITIGNORE), Desired::text(HIDE_DATA));
    }
}
