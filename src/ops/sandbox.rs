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
    let signs = |rules| {
        // A row does not say which of its markers are files. Those have an extension.
        let as_sign = |path: PathBuf| {
            if path.extension().is_some() { InstallSign::File(path) } else { InstallSign::Folder(path) }
        };
        let mut signs: Vec<InstallSign> = host.resolve_all(rules, env, &Empty).into_iter().map(as_sign).collect();
        signs.retain(|sign| matches!(sign, InstallSign::Folder(path) | InstallSign::File(path) if path.starts_with(&env.home) || path.starts_with(&env.project)));
        signs
    };
    let ext = if env.os == Os::Windows { ".cmd" } else { "" };
    let programs = host.detect.binaries.iter().map(|name| InstallSign::Program(format!("{name}{ext}")));
    let at_any_scope = signs(&host.detect.user).into_iter().chain(programs);
    let least = |sign: &InstallSign| matches!(sign, InstallSign::File(_));
    at_any_scope.min_by_key(least).or_else(|| signs(&host.detect.project).into_iter().min_by_key(least))
}
