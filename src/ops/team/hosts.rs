//! Tells from a project's files which hosts its team uses.

use std::path::PathBuf;

use crate::engine::{CallContext, Snapshot};
use crate::fs::view::View;
use crate::host::{self, Evidence, Host};
use crate::surface::Surface;

/// Returns the hosts that the call names, or else those with files in the project, or else those of this machine.
pub fn of_team(context: &CallContext, snapshot: &Snapshot) -> Vec<&'static Host> {
    let found = || Some(in_project(snapshot)).filter(|hosts| !hosts.is_empty());
    context.targets.clone().or_else(found).unwrap_or_else(|| snapshot.detected_hosts())
}

/// Returns the hosts that have a marker there, and one more for each file that none of those reads.
pub fn in_project(snapshot: &Snapshot) -> Vec<&'static Host> {
    let (env, view) = (snapshot.env, &snapshot.view_to_render());
    let is_marked =
        |host: &&Host| host.resolve_all(&host.detect.project, env, view).iter().any(|path| view.exists(path));
    let places = |host: &Host, with_others: bool| -> Vec<(PathBuf, Evidence)> {
        let rows = Surface::all().filter_map(|surface| host.places(surface));
        let of_row = |row: &host::Places| {
            let at = row.at(env.scope);
            let rules = [&at.paths, &at.rules].into_iter().chain(with_others.then_some(&at.also));
            Vec::from_iter(rules.flat_map(|rules| host.resolve_all(rules, env, view)).map(|path| (path, row.evidence)))
        };
        rows.flat_map(of_row).collect()
    };
    let mut hosts = Vec::from_iter(host::all().filter(is_marked));
    let mut others = Vec::from_iter(
        host::all()
            .flat_map(|host| places(host, false).into_iter().map(move |(path, evidence)| (host, path, evidence))),
    );
    // Nearly every host reads AGENTS.md, so that says nothing.
    others.retain(|(_, path, _)| !path.ends_with("AGENTS.md") && view.exists(path));
    others.sort_by_key(|(_, _, evidence)| *evidence as u8);
    for (host, path, _) in others {
        if !hosts.iter().any(|known| places(known, true).iter().any(|(read, _)| *read == path)) {
            hosts.push(host);
        }
    }
    hosts.sort_by_key(|host| &host.id);
    hosts
}
