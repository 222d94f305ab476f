//! An install, which is also an upgrade, plans the connector's claims for the hosts that it is meant for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::choices::{self, Decided, InstalledSecrets, Only};
use super::targets::{self, RunTargets};
use super::{advice, local, prune, switches};
use crate::claim::{Claim, Rendered};
use crate::code::Code;
use crate::connector::inputs::Input;
use crate::connector::{Connector, Items};
use crate::engine::{self, CallContext, PlanRequest, Snapshot, WriteOptions};
use crate::error::{Diagnostic, Result};
use crate::fs::paths;
use crate::fs::view::{Empty, View};
use crate::handlers::location::HandlerLocation;
use crate::handlers::own_files::OwnFiles;
use crate::host::{self, Host};
use crate::ids::HostId;
use crate::plan::{Blocked, OwnerClaims, PlanOptions, Planner};
use crate::render::{self, PriorInstall, RenderInput, SkillMode};
use crate::report::{Change, Report, Subject};
use crate::source::TrackedFiles;
use crate::state::bundles::BundleOutputs;
use crate::state::ledger::{Installed, Ledger};
use crate::surface::Surface;

/// These are the options of [`install`].
#[derive(Clone, Default)]
pub struct InstallOptions {
    /// These say whether to write, and what may be replaced.
    pub write: WriteOptions,
    /// Installs only these surfaces. Later runs remember the choice, unless it names every surface.
    pub surfaces: Option<Vec<Surface>>,
    /// Keeps one copy of each skill, and links the other hosts' folders to it. Later runs remember the choice.
    pub link: Option<bool>,
    /// Gives the values of the connector's inputs. Later runs remember all but the secrets; an empty value forgets one.
    pub inputs: BTreeMap<String, String>,
    /// Installs only these items. Later runs remember the choice.
    pub only: Option<Only>,
    /// Adds no `allow` rule, as when a package's script runs the install and no person does.
    pub unattended: bool,
}

/// Installs or upgrades a connector. What it no longer declares is removed, and what the user edited is kept.
pub fn install(context: &CallContext, connector: &Connector, options: &InstallOptions) -> Result<Report> {
    choices::check(connector, options)?;
    let check_inputs = |snapshot: &Snapshot| match connector.inputs() {
        [] => Ok(()),
        _ => decide(context, connector, options, snapshot).check_complete(connector),
    };
    // Taking the lock would already write something.
    if !connector.inputs().is_empty() {
        Snapshot::take(&context.env).iter().try_for_each(check_inputs)?;
    }
    engine::run(context, &options.write, "install", Some(&connector.owner()), |snapshot| {
        check_inputs(snapshot).map(|()| request(context, connector, options, snapshot))
    })
}

/// Returns the inputs that a person should be asked: all open ones at first, and later those that are needed.
pub fn questions(context: &CallContext, connector: &Connector, options: &InstallOptions) -> Result<Vec<Input>> {
    choices::check(connector, options)?;
    let Ok(snapshot) = &Snapshot::take(&context.env) else { return Ok(Vec::new()) };
    let is_first = !snapshot.ledger.connectors.contains_key(&connector.owner());
    Ok(decide(context, connector, options, snapshot).questions(options, is_first))
}

/// Returns what each host would get, lose or skip on a machine with no files. Without targets, that is every host.
pub fn explain(context: &CallContext, connector: &Connector, options: &InstallOptions) -> Result<Vec<Change>> {
    choices::check(connector, options)?;
    let own = Some(host::known(&targets::own_list(connector))).filter(|hosts| !hosts.is_empty());
    let hosts = context.targets.clone().or(own).unwrap_or_else(|| host::all().collect());
    let (env, prior) = (&context.env, &PriorInstall::default());
    let decided = Decided::new(connector, options, &hosts, Installed::default(), InstalledSecrets::default(), env);
    let secrets = &decided.secrets;
    let input = RenderInput {
        items: &decided.items(connector),
        hosts: &hosts,
        surfaces: &decided.installed.chosen_surfaces(),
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
    Ok(planner.outcome.changes.into_iter().chain(notes).collect())
}

fn decide(context: &CallContext, connector: &Connector, options: &InstallOptions, snapshot: &Snapshot) -> Decided {
    Decided::on(snapshot, connector, options, &RunTargets::of(context, connector, snapshot).hosts)
}

pub(super) fn request(
    context: &CallContext,
    connector: &Connector,
    options: &InstallOptions,
    snapshot: &Snapshot,
) -> PlanRequest {
    let last = snapshot.ledger.connectors.get(&connector.owner()).filter(|_| !options.write.force);
    let request = match last.and_then(|last| was_added(connector, last).or_else(|| downgrade(connector, last))) {
        Some(note) => Err(Box::new(note)),
        None => Prepared::new(context, connector, options, snapshot, &snapshot.disk).map(|mut prepared| {
            prepared.decided.installed.source = None;
            prepared.request(connector, options, snapshot)
        }),
    };
    request.unwrap_or_else(|note| PlanRequest::of_notes(vec![*note]))
}

/// This is a connector with the user's choices applied and its own files read, ready to be rendered.
pub(super) struct Prepared {
    pub hosts: Vec<&'static Host>,
    /// These hosts lose what they have.
    dropped: BTreeSet<HostId>,
    tracked: TrackedFiles,
    pub decided: Decided,
    pub items: Items,
    pub location: HandlerLocation,
}

impl Prepared {
    /// `source` shows the connector's own files.
    pub fn new(
        context: &CallContext,
        connector: &Connector,
        options: &InstallOptions,
        snapshot: &Snapshot,
        source: &dyn View,
    ) -> Result<Prepared, Box<Change>> {
        let RunTargets { hosts, dropped, list } = RunTargets::of(context, connector, snapshot);
        let mut decided = Decided::on(snapshot, connector, options, &hosts);
        decided.installed.hosts.retain(|host| !dropped.contains(host));
        decided.installed.targets = list;
        let mut items = decided.items(connector);
        let location = locate(connector, &mut items, context, snapshot, source).map_err(|problem| Change {
            path: problem.path,
            ..Change::error(problem.code, Subject::default(), problem.detail)
        })?;
        Ok(Prepared { hosts, dropped, decided, items, location, tracked: context.tracked_files() })
    }

    pub fn request(self, connector: &Connector, options: &InstallOptions, snapshot: &Snapshot) -> PlanRequest {
        let Prepared { hosts, dropped, mut decided, mut items, location, tracked } = self;
        let only = |code, detail: &str| PlanRequest::of_notes(vec![Change::warn(code, Subject::default(), detail)]);
        if hosts.is_empty() {
            let detail = "No host was found or named, so nothing was installed; name some with `targets` (--targets).";
            return only(Code::NoHosts, detail);
        }
        // Only doctor, and an update of several, come this far with an input missing.
        if let Err(missing) = decided.check_complete(connector) {
            return only(missing.code(), &missing.to_string());
        }
        let is_first = !snapshot.ledger.connectors.contains_key(&connector.owner());
        let mut steps = if is_first { advice::first_steps(&items, &hosts) } else { Vec::new() };
        steps.extend(advice::variables_to_set(connector, &decided, &hosts));
        let mut notes = settle_approvals(&mut items, &mut decided.installed, options, &hosts);
        if snapshot.env.destination().is_excluded() {
            notes.extend(local::leave_out_teams_items(&mut items, &hosts, snapshot));
        }
        let mut request = request_for(connector, &items, &hosts, &dropped, decided, &location, snapshot);
        request.notes.extend(notes);
        request.notes.extend(local::leave_tracked_files(&mut request.owners[0], &tracked, snapshot));
        switches::set_disabled_aside(&mut request, snapshot);
        request.next_steps.splice(0..0, steps);
        request.notes.extend(advice::installed_plugins(connector.id(), &hosts, snapshot));
        if is_first && options.link.is_none() && snapshot.env.destination().is_committed {
            request.next_steps.extend(advice::link_hint(&items, &request.owners[0].claims, &hosts));
        }
        request
    }
}

/// Records the `allow` rules that a person installs, and holds back any other from a script.
fn settle_approvals(
    items: &mut Items,
    installed: &mut Installed,
    options: &InstallOptions,
    hosts: &[&Host],
) -> Vec<Change> {
    let allow = &mut items.permissions.allow;
    if !installed.chosen_surfaces().contains(&Surface::Permissions) {
        allow.clear();
    }
    let held = Vec::from_iter(allow.extract_if(.., |rule| options.unattended && !installed.allowed.contains(rule)));
    installed.allowed = allow.iter().cloned().collect();
    let warning = |rule: &String| {
        let detail =
            format!("Left out the approval \"{rule}\", which no script installs; run install yourself to agree to it.");
        Change::warn(
            Code::HeldBack,
            Subject::new(hosts.iter().map(|host| &host.id), Surface::Permissions, Some(rule)),
            detail,
        )
    };
    held.iter().map(warning).collect()
}

/// Finds the connector's code, and reads its own files if an item needs them.
fn locate(
    connector: &Connector,
    items: &mut Items,
    context: &CallContext,
    Snapshot { env, disk, ledger, state, .. }: &Snapshot,
    source: &dyn View,
) -> Result<HandlerLocation, Diagnostic> {
    let mut location = HandlerLocation::gather(connector, items, &context.programs, env, disk);
    if let Some(root) = connector.root().filter(|_| items.uses_root) {
        let holds_outputs = paths::is_within(&disk.real_path(&root.folder), env.root());
        let (bundles, real_root) = (BundleOutputs::new(env, source), source.real_path(&root.folder));
        let is_output = |path: &Path| {
            path == state
                || holds_outputs && ledger.files.contains(&disk.real_path(path))
                || bundles.has(&real_root, path)
        };
        location.own_files = OwnFiles::read(root, source, &is_output)?;
        if env.destination().is_committed {
            location.own_files.leave_out_private();
        }
        location.own_files.prepare_for(items)?;
    }
    Ok(location)
}

fn request_for(
    connector: &Connector,
    items: &Items,
    hosts: &[&'static Host],
    dropped: &BTreeSet<HostId>,
    Decided { mut installed, secrets, .. }: Decided,
    location: &HandlerLocation,
    snapshot: &Snapshot,
) -> PlanRequest {
    let ids = host::ids_of(hosts);
    let others = &installed.hosts - &ids;
    let only_hosts = (!others.is_empty()).then(|| &ids | dropped);
    let surfaces = &installed.chosen_surfaces();
    let skills = match (installed.link, snapshot.can_link) {
        (false, _) => SkillMode::Copies,
        (true, true) => SkillMode::Links,
        (true, false) => SkillMode::Stubs,
    };
    let prior = &snapshot.prior(&connector.owner(), only_hosts.as_ref());
    let (env, view) = (snapshot.env, &snapshot.view_to_render());
    let input = RenderInput { items, hosts, surfaces, skills, env, view, prior, location, secrets: &secrets };
    let Rendered { mut claims, notes, next_steps } = render::render(&input);
    let copied_module = location.copy.as_ref().and_then(|copy| copy.moved(connector.module()?));
    if let Some(module) = copied_module.filter(|module| claims.iter().any(|claim| claim.path == *module)) {
        installed.module = prune::module_to_record(&module, env);
    }
    claims.extend(neighbours_entries(&input, &host::known(&others), &claims));

    let memory_files = super::uninstall::memory_files(hosts, snapshot);
    let claimed = OwnerClaims {
        only_hosts,
        installed: Some(installed),
        memory_files,
        ..OwnerClaims::new(connector.owner(), claims)
    };
    PlanRequest { owners: vec![claimed], secrets, notes, next_steps, ..PlanRequest::default() }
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

fn was_added(connector: &Connector, last: &Installed) -> Option<Change> {
    let detail = format!(
        "{} was added from a source, so this changed nothing; uninstall that first, or use force.",
        connector.id()
    );
    last.source.as_ref().map(|_| Change::error(Code::Conflict, Subject::default(), detail))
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
