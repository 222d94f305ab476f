//! Install, which is also upgrade: the connector's claims, for the hosts that it is meant for.

use std::collections::BTreeSet;

use super::engine::{self, Goal};
use super::{Session, Survey, orphans};
use crate::claim::{Claim, Rendered};
use crate::connector::Connector;
use crate::error::Result;
use crate::host::{self, Host};
use crate::plan::ledger::{Installed, Ledger, OrUnknown};
use crate::plan::{Blocked, Intent, Planner, Policy};
use crate::render::{self, Job, SkillMode};
use crate::report::{Change, Report, Subject, Surface};
use crate::runtime::site::Site;
use crate::view::{Empty, Footprint};

pub fn install(connector: &Connector, session: &Session) -> Result<Report> {
    engine::run(session, "install", Some(&connector.id), |survey| Ok(goal(connector, session, survey)))
}

/// What each host would get, lose or skip on a machine with no files. Without targets, that is every host.
pub fn explain(connector: &Connector, session: &Session) -> Vec<Change> {
    let hosts = session.targets.clone().or_else(|| own_targets(connector)).unwrap_or_else(|| host::all().collect());
    let (env, footprint) = (&session.env, &Footprint::default());
    let job = Job {
        connector,
        hosts: &hosts,
        surfaces: &Surface::ALL,
        skills: SkillMode::Copies,
        env,
        view: &Empty,
        footprint,
        site: &Site::default(),
    };
    let Rendered { claims, notes, .. } = render::render(&job);

    let policy = Policy {
        force: false,
        dry_run: true,
        secrets: &session.secrets,
        blocked: &Blocked::default(),
        originals: &[],
        stamp: "",
    };
    let state = env.state_dir();
    let mut planner = Planner::new(env, &state, &Empty, Ledger::default(), &policy);
    planner.pursue(Intent { owner: connector.id.clone(), claims, ..Intent::default() });
    planner.outcome.changes.into_iter().chain(notes).collect()
}

pub(super) fn goal(connector: &Connector, session: &Session, survey: &Survey) -> Goal {
    let last = survey.ledger.connectors.get(&connector.id);
    let only = |note| Goal { notes: vec![note], ..Goal::default() };
    if let Some(note) = last.filter(|_| !session.force).and_then(|last| downgrade(connector, last)) {
        return only(note);
    }
    let hosts = session
        .targets
        .clone()
        .or_else(|| last.map(|last| known(&last.hosts)))
        .or_else(|| own_targets(connector))
        .unwrap_or_else(|| survey.detected_hosts());
    if hosts.is_empty() {
        let detail = "No host was found or named, so nothing was installed; name some with `targets` (--targets).";
        return only(Change::warn("no-hosts", Subject::default(), detail));
    }
    let installed = choices(connector, session, &hosts, last.cloned().unwrap_or_default());
    goal_for(connector, &hosts, installed, session, survey)
}

/// What this call chose, and for the rest what the last one did.
fn choices(connector: &Connector, session: &Session, hosts: &[&Host], last: Installed) -> Installed {
    let in_order = |chosen: &Vec<Surface>| {
        Surface::ALL.into_iter().filter(|it| chosen.contains(it)).map(OrUnknown::Known).collect()
    };
    Installed {
        version: connector.version.clone(),
        // The recorded hosts may include some that only a newer release knows.
        hosts: &last.hosts | &host::ids_of(hosts),
        surfaces: session.surfaces.as_ref().map(in_order).or(last.surfaces),
        link: session.link.unwrap_or(last.link),
        module: orphans::module_to_record(connector, &session.env),
        unknown: last.unknown,
    }
}

fn goal_for(
    connector: &Connector,
    hosts: &[&'static Host],
    mut installed: Installed,
    session: &Session,
    survey: &Survey,
) -> Goal {
    let ids = host::ids_of(hosts);
    let others = &installed.hosts - &ids;
    let covers = (!others.is_empty()).then_some(ids);
    let surfaces = installed.chosen_surfaces();
    let skills = match (installed.link, survey.can_link) {
        (false, _) => SkillMode::Copies,
        (true, true) => SkillMode::Links,
        (true, false) => SkillMode::Stubs,
    };
    let footprint = &survey.footprint(&connector.id, covers.as_ref());
    let (env, view) = (&session.env, &survey.disk);
    let site = &Site::gather(connector, &session.programs, env, view);
    let copied = site.copy.as_ref().map(|copy| copy.relocate(connector));
    let connector = copied.as_ref().unwrap_or(connector);
    let job = Job { connector, hosts, surfaces: &surfaces, skills, env, view, footprint, site };
    let Rendered { mut claims, notes, next_steps } = render::render(&job);
    if copied.is_some() && claims.iter().any(|claim| Some(&claim.path) == connector.module.as_ref()) {
        installed.module = orphans::module_to_record(connector, env);
    }
    claims.extend(neighbours_entries(&job, &known(&others), &claims));

    let memory_files = super::uninstall::memory_files(hosts, survey);
    let intent = Intent { owner: connector.id.clone(), claims, covers, installed: Some(installed), memory_files };
    Goal { intents: vec![intent], notes, next_steps, ..Goal::default() }
}

/// A server's entry in a file that an untargeted host reads too must keep the fields that are there for that host.
fn neighbours_entries(job: &Job, others: &[&'static Host], claims: &[Claim]) -> Vec<Claim> {
    let servers = || claims.iter().filter(|claim| claim.subject.surface == Some(Surface::Mcp));
    let is_shared = |other: &Claim| {
        let path = job.view.real_path(&other.path);
        servers().any(|claim| claim.path == other.path && claim.subject.name == other.subject.name)
            && job
                .footprint
                .settled
                .iter()
                .any(|(settled, subject)| *settled == path && subject.name == other.subject.name)
    };
    let theirs =
        render::render(&Job { hosts: others, surfaces: &[Surface::Mcp], footprint: &Footprint::default(), ..*job });
    // The hosts are left out, so that the report speaks only of the targets.
    let without_hosts = |claim: Claim| Claim { subject: Subject { hosts: Vec::new(), ..claim.subject }, ..claim };
    theirs.claims.into_iter().filter(is_shared).map(without_hosts).collect()
}

fn own_targets(connector: &Connector) -> Option<Vec<&'static Host>> {
    connector.targets.as_ref().map(|targets| known(&targets.iter().cloned().collect()))
}

pub(super) fn known(ids: &BTreeSet<String>) -> Vec<&'static Host> {
    ids.iter().filter_map(|id| host::find(id)).collect()
}

fn downgrade(connector: &Connector, last: &Installed) -> Option<Change> {
    let parse = |version: &Option<String>| semver::Version::parse(version.as_ref()?.trim_start_matches('v')).ok();
    let (offered, installed) = (parse(&connector.version)?, parse(&last.version)?);
    let detail = format!(
        "{} {installed} is installed, so the older {offered} changed nothing; update the package, or use force to go back.",
        connector.id
    );
    let subject = Subject { hosts: last.hosts.iter().cloned().collect(), ..Subject::default() };
    offered.cmp_precedence(&installed).is_lt().then(|| Change::warn("downgrade", subject, detail))
}
