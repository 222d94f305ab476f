//! Local scope adds to a project for one person. It changes no file that Git tracks, and hides nothing of the team's.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::claim::Claim;
use crate::code::Code;
use crate::connector::Items;
use crate::destination::Scope;
use crate::engine::Snapshot;
use crate::fs::paths::{self, PathSet};
use crate::fs::view::View;
use crate::host::Host;
use crate::plan::OwnerClaims;
use crate::read::HostReader;
use crate::report::{Change, Subject};
use crate::source::TrackedFiles;
use crate::state::ledger::Ledger;
use crate::surface::Surface;

/// Of two items with one name on these surfaces, a host shows only one.
const NAMED_SURFACES: [Surface; 4] = [Surface::Mcp, Surface::Commands, Surface::Skills, Surface::Subagents];

/// Takes out each item that has the name of one of the team's, and returns a warning for it.
pub fn leave_out_teams_items(items: &mut Items, hosts: &[&'static Host], snapshot: &Snapshot) -> Vec<Change> {
    let env = &snapshot.env.at(Scope::Project);
    let (ledger, team) = (&Ledger::load_or_empty(env, &snapshot.disk), &Snapshot::without_ledger(env));
    let records = ledger.files.iter().flat_map(|(_, file)| &file.slots);
    let mut taken = BTreeSet::from_iter(records.filter_map(|record| record.surface().zip(record.name.clone())));
    // A server that the team wrote by hand lies in another file than ours, so the planner would not meet it.
    for host in hosts.iter().filter(|_| items.declares(Surface::Mcp)) {
        let servers = HostReader::new(host, env, &team.view_to_render(), ledger).servers();
        taken.extend(servers.into_iter().map(|server| (Surface::Mcp, server.name)));
    }
    taken.retain(|(surface, name)| NAMED_SURFACES.contains(surface) && items.names(*surface).contains(&name.as_str()));
    items.retain(|surface, name| !taken.contains(&(surface, name.to_owned())));
    let warning = |(surface, name): &(Surface, String)| {
        let kind = surface.facts().kind;
        let detail =
            format!("Left out the {kind} \"{name}\", which would hide the project's own; give yours another name.");
        Change::warn(Code::Conflict, Subject::new(hosts.iter().map(|host| &host.id), *surface, Some(name)), detail)
    };
    taken.iter().map(warning).collect()
}

/// At local scope, takes out each claim on a file that Git tracks, and returns a warning for it.
pub fn leave_tracked_files(claimed: &mut OwnerClaims, tracked: &TrackedFiles, snapshot: &Snapshot) -> Vec<Change> {
    let Snapshot { env, disk, ledger, .. } = snapshot;
    if !env.destination().is_excluded() {
        return Vec::new();
    }
    let real = |claim: &Claim| -> PathBuf {
        if claim.desired.stops_at_link() { claim.path.clone() } else { disk.real_path(&claim.path) }
    };
    let recorded = ledger.slots_of(&claimed.owner).map(|(path, _)| path.to_owned());
    let files =
        PathSet::of(claimed.claims.iter().map(real).chain(recorded).filter(|path| paths::is_below(&env.project, path)));
    let mut shared = tracked.among(&files, env, disk, &ledger.created());
    // The team's install may have written a file that is not committed yet.
    let teams = Ledger::load_or_empty(&env.at(Scope::Project), disk);
    shared.add_all(files.paths().filter(|path| teams.files.contains(path)));

    let left = Vec::from_iter(claimed.claims.extract_if(.., |claim| shared.contains(&real(claim))));
    // Taking our part out of such a file would change it too.
    claimed.forgets = shared;
    let warning = |claim: Claim| {
        let detail = "Left this file alone, since it is the team's and local scope changes nothing that is committed.";
        Change::warn(Code::Shared, claim.subject, detail).at(claim.path)
    };
    left.into_iter().map(warning).collect()
}
