//! Finds what the test kit's sandbox must hold for a host to count as installed.

use std::path::PathBuf;

use serde::Serialize;
use ts_rs::TS;

use crate::env::{Env, Os};
use crate::fs::view::Empty;
use crate::host::Host;

#[derive(Debug, PartialEq, Eq, Serialize, TS)]
#[serde(tag = "kind", content = "path", rename_all = "lowercase")]
pub enum InstallSign {
    Folder(PathBuf),
    /// This is a name on `PATH`.
    Program(String),
    File(PathBuf),
}

/// Returns the sign that shows least in the tree: an empty folder or a program before a file, the home before the
/// project.
pub fn sign(host: &Host, env: &Env) -> Option<InstallSign> {
    let is_in_sandbox = |path: &PathBuf| path.starts_with(&env.home) || path.starts_with(&env.project);
    // A row does not say which of its markers are files. Those have an extension.
    let as_sign =
        |path: PathBuf| if path.extension().is_some() { InstallSign::File(path) } else { InstallSign::Folder(path) };
    let signs = |rules| host.resolve_all(rules, env, &Empty).into_iter().filter(is_in_sandbox).map(as_sign);
    let ext = if env.os == Os::Windows { ".cmd" } else { "" };
    let programs = host.detect.binaries.iter().map(|name| InstallSign::Program(format!("{name}{ext}")));
    let at_any_scope = signs(&host.detect.user).chain(programs);
    let is_file = |sign: &InstallSign| matches!(sign, InstallSign::File(_));
    at_any_scope.min_by_key(is_file).or_else(|| signs(&host.detect.project).min_by_key(is_file))
}
