//! Finds which hosts a machine has.

use std::ffi::OsString;
use std::path::Path;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Host, PathRule};
use crate::env::Env;
use crate::fs::view::View;
use crate::ids::HostId;

/// The `[detect]` table lists the signs of an install, which are tried in this order.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Detect {
    pub user: Vec<PathRule>,
    /// These count at project scope only.
    pub project: Vec<PathRule>,
    pub binaries: Vec<String>,
}

/// This is a host that was found on the machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(rename = "DetectedHost")]
pub struct Detected {
    /// Calls name the host by this id.
    pub id: HostId,
    /// This is the vendor's name for it.
    pub name: String,
    /// The reason says what gave it away.
    pub reason: String,
}

/// Returns the hosts in the order of their ids. A marker for which `only_ours` holds is no sign, since we made it.
pub fn detect(env: &Env, view: &dyn View, only_ours: &dyn Fn(&Path) -> bool) -> Vec<Detected> {
    let search_path = search_path(env);
    let by_marker = |host: &Host| {
        let in_project = if env.destination().is_in_project { host.detect.project.as_slice() } else { &[] };
        let mut markers = host.detect.user.iter().chain(in_project).filter_map(|rule| host.resolve(rule, env, view));
        markers.find(|path| view.exists(path) && !only_ours(path)).map(|path| format!("{} exists", path.display()))
    };
    let by_binary = |host: &Host| {
        let mut found = host.detect.binaries.iter().map(|name| which::which_in(name, search_path.as_ref(), &env.home));
        found.find_map(Result::ok).map(|path| format!("{} is on PATH", path.display()))
    };
    super::all()
        .filter_map(|host| {
            let reason = by_marker(host).or_else(|| by_binary(host))?;
            Some(Detected { id: host.id.clone(), name: host.name.clone(), reason })
        })
        .collect()
}

/// Returns PATH without its relative entries, which would make the answer depend on the working folder.
fn search_path(env: &Env) -> Option<OsString> {
    let folders = std::env::split_paths(env.var("PATH")?).filter(|folder| folder.is_absolute());
    std::env::join_paths(folders).ok().filter(|path| !path.is_empty())
}
