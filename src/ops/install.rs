//! An install, which is also an upgrade, plans the connector's claims for the hosts that it is meant for.

use std::collections::BTreeSet;

use super::prune;
use crate::claim::{Claim, Rendered};
use crate::code::Code;
use crate::connector::Connector;
use crate::engine::{self, CallContext, PlanRequest, Snapshot, WriteOptions};
use crate::env::Env;
use crate::error::Result;
use crate::fs::view::Empty;
use crate::handlers::location::HandlerLocation;
use crate::host::{self, Host};
use crate::ids::HostId;
use crate::plan::{Blocked, OwnerClaims, PlanOptions, Planner};
use crate::render::{self, PriorInstall, RenderInput, SkillMode};
use crate::report::{Change, Report, Subject};
use crate::state::ledger::{Installed, Ledger, OrUnknown};
use crate::state::secrets::Secrets;
use crate::surface::Surface;

/// These are the options of [`install`].
#[derive(Clone, Default)]
pub struct InstallOptions {
    /// These say whether to write, and what may be replaced.
    pub write: WriteOptions,
    /// Installs only these surfaces. Later runs remember the choice.
    pub surfaces: Option<Vec<Surface>>,
    /// Keeps one copy of each skill, and links the other hosts' folders to it. Later runs remember the choice.
    pub link: Option<bool>,
}

/// Installs or upgrades a connector. What it no longer declares is removed, and what the user edited is kept.
pub fn install(context: &CallContext, connector: &Connector, options: &InstallOptions) -> Result<Report> {
    engine::run(context, &options.write, "install", Some(&connector.owner()), |snapshot| {
        Ok(request(context, connector, options, snapshot))
    })
}

/// Returns what each host would get, lose or skip on a machine with no files. Without targets, that is every host.
pub fn explain(context: &CallContext, connector: &Connector, options: &InstallOptions) -> Vec<Change> {
    let secrets = &options.write.secrets;
    let hosts = context.targets.clone().or_else(|| own_targets(connector)).unwrap_or_else(|| host::all().collect());
    let (env, prior) = (&context.env, &PriorInstall::default());
    let input = RenderInput {
        items: connector.items(),
        hosts: &hosts,
        surfaces: options.surfaces.as_deref().unwrap_or(Surface::ALL),
        secrets,
        skills: SkillMode::Copies,
        env,
        view: &Empty,
        prior,
        location: &HandlerLocation::default(),
    };
    let Rendered { claims, notes, .. } = render::render(&input);

    let options =
        PlanOptions { force: false, dry_run: true, secrets, blocked: &Blocked::default(), originals: &[], stamp: "" };
    let state = env.state_dir();
    let mut planner = Planner::new(env, &state, &Empty, Ledger::default(), &options);
    planner.plan_owner(OwnerClaims::new(connector.owner(), claims));
    planner.outcome.changes.into_iter().chain(notes).collect()
}

pub(super) fn request(
    context: &CallContext,
    connector: &Connector,
    options: &InstallOptions,
    snapshot: &Snapshot,
) -> PlanRequest {
    let last = snapshot.ledger.connectors.get(&connector.owner());
    let only = |note| PlanRequest { notes: vec![note], ..PlanRequest::default() };
    if let Some(note) = last.filter(|_| !options.write.force).and_then(|last| downgrade(connector, last)) {
        return only(note);
    }
    let hosts = context
        .targets
        .clone()
        .or_else(|| last.map(|last| known(&last.hosts)))
        .or_else(|| own_targets(connector))
        .unwrap_or_else(|| snapshot.detected_hosts());
    if hosts.is_empty() {
        let detail = "No host was found or named, so nothing was installed; name some with `targets` (--targets).";
        return only(Change::warn(Code::NoHosts, Subject::default(), detail));
    }
    let installed = choices(connector, &context.env, options, &hosts, last.cloned().unwrap_or_default());
    request_for(connector, &hosts, installed, &options.write.secrets, context, snapshot)
}

/// Returns what this call chose, and for the rest what the last one did.
fn choices(connector: &Connector, env: &Env, options: &InstallOptions, hosts: &[&Host], last: Installed) -> Installed {
    let in_order =
        |chosen: &Vec<Surface>| Surface::all().filter(|it| chosen.contains(it)).map(OrUnknown::Known).collect();
    Installed {
        version: connector.version().map(str::to_owned),
        // The recorded hosts may include some that only a newer release knows.
        hosts: &last.hosts | &host::ids_of(hosts),
        surfaces: options.surfaces.as_ref().map(in_order).or(last.surfaces),
        link: options.link.unwrap_or(last.link),
        module: prune::module_to_record(connector, env),
        unknown: last.unknown,
    }
}

fn request_for(
    connector: &Connector,
    hosts: &[&'static Host],
    mut installed: Installed,
    secrets: &Secrets,
    context: &CallContext,
    snapshot: &Snapshot,
) -> PlanRequest {
    let ids = host::ids_of(hosts);
    let others = &installed.hosts - &ids;
    let only_hosts = (!others.is_empty()).then_some(ids);
    let surfaces = installed.chosen_surfaces();
    let skills = match (installed.link, snapshot.can_link) {
        (false, _) => SkillMode::Copies,
        (true, true) => SkillMode::Links,
        (true, false) => SkillMode::Stubs,
    };
    let prior = &snapshot.prior(&connector.owner(), only_hosts.as_ref());
    let (env, view) = (&context.env, &snapshot.disk);
    let location = &HandlerLocation::gather(connector, &context.programs, env, view);
    let copied = location.copy.as_ref().map(|copy| copy.relocate(connector));
    let connector = copied.as_ref().unwrap_or(connector);
    let input = RenderInput {
        items: connector.items(),
        hosts,
        surfaces: &surfaces,
        skills,
        env,
        view,
        prior,
        location,
        secrets,
    };
    let Rendered { mut claims, notes, next_steps } = render::render(&input);
    if copied.is_some() && claims.iter().any(|claim| Some(&*claim.path) == connector.module()) {
        installed.module = prune::module_to_record(connector, env);
    }
    claims.extend(neighbours_entries(&input, &known(&others), &claims));

    let memory_files = super::uninstall::memory_files(hosts, snapshot);
    let claimed = OwnerClaims {
        only_hosts,
        installed: Some(installed),
        memory_files,
        ..OwnerClaims::new(connector.owner(), claims)
    };
    PlanRequest { owners: vec![claimed], notes, next_steps, ..PlanRequest::default() }
}

/// A server's entry in a file that an untargeted host reads too must keep the fields that are there for that host.
fn neighbours_entries(input: &RenderInput, others: &[&'static Host], claims: &[Claim]) -> Vec<Claim> {
    let servers = || claims.iter().filter(|claim| claim.subject.surface == Some(Surface::Mcp));
    let is_shared = |other: &Claim| {
        let path = input.view.real_path(&other.path);
        servers().any(|claim| claim.path == other.path && claim.subject.name == other.subject.name)
            && input
                .prior
                .other_hosts_items
                .iter()
                .any(|(kept, subject)| *kept == path && subject.name == other.subject.name)
    };
    let theirs = render::render(&RenderInput {
        hosts: others,
        surfaces: &[Surface::Mcp],
        prior: &PriorInstall::default(),
        ..*input
    });
    // The hosts are left out, so that the report speaks only of the targets.
    let without_hosts = |claim: Claim| Claim { subject: Subject { hosts: Vec::new(), ..claim.subject }, ..claim };
    theirs.claims.into_iter().filter(is_shared).map(without_hosts).collect()
}

fn own_targets(connector: &Connector) -> Option<Vec<&'static Host>> {
    connector.targets().map(|targets| known(&targets.iter().cloned().collect()))
}

pub(super) fn known(ids: &BTreeSet<HostId>) -> Vec<&'static Host> {
    ids.iter().filter_map(|id| host::find(id)).collect()
}

fn downgrade(connector: &Connector, last: &Installed) -> Option<Change> {
    let parse = |version: Option<&str>| semver::Version::parse(version?.trim_start_matches('v')).ok();
    let (offered, installed) = (parse(connector.version())?, parse(last.version.as_deref())?);
    let detail = format!(
        "{} {installed} is installed, so the older {offered} changed nothing; update the package, or use force to go back.",
        connector.id()
    );
    let subject = Subject { hosts: last.hosts.iter().cloned().collect(), ..Subject::default() };
    offered.cmp_precedence(&installed).is_lt().then(|| Change::warn(Code::Downgrade, subject, detail))
}
