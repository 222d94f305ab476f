//! A bundle is a connector written as the hosts' own plugins, into a tree of its own with a ledger of its own.

mod refusals;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;

use crate::code::Code;
use crate::connector::inputs::{self, InputValues};
use crate::connector::{Connector, Items};
use crate::destination::Scope;
use crate::engine::{self, CallContext, ContextOptions, PlanRequest, Snapshot, System, WriteOptions};
use crate::env::Env;
use crate::error::{Diagnostic, Error, Result};
use crate::fs::paths;
use crate::fs::view::View;
use crate::handlers::own_files::OwnFiles;
use crate::host;
use crate::plan::OwnerClaims;
use crate::render::bundle::{self as render, Bundle, BundleFormat, BundleInput, Repository};
use crate::report::{Change, Report, Subject};
use crate::source::{Address, Location};
use crate::state::bundles::BundleOutputs;
use crate::state::ledger::{Installed, Ledger};

/// These are the options of [`bundle`].
#[derive(Clone, Default)]
pub struct BundleOptions {
    /// These say whether to write, and what may be replaced.
    pub write: WriteOptions,
    /// Each format is a host's id, `agent-plugins`, `server-json`, `mcpb` or `links`. The default is every plugin.
    pub formats: Option<Vec<String>>,
    /// These inputs get their values now, so no host asks for them.
    pub inputs: InputValues,
}

/// This is what a run has to say once its changes are known.
#[derive(Default)]
struct Afterwards {
    commands: Vec<String>,
    last: Option<Installed>,
}

/// Writes a connector as plugins into the folder `out_dir`. What an earlier run wrote and this one does not is removed.
///
/// Of the `place`, only the home and the variables count. They say where history and backups go.
pub fn bundle(
    system: System,
    place: ContextOptions,
    out_dir: &Path,
    connector: &Connector,
    options: &BundleOptions,
) -> Result<Report> {
    if out_dir.as_os_str().is_empty() {
        return Err(Error::call(Code::InvalidOption, "outDir is empty; name the folder for the bundle."));
    }
    let place = ContextOptions { scope: Scope::Bundle, project_dir: Some(out_dir.to_owned()), ..place };
    let context = &CallContext::new(system, place)?;
    let (formats, fixed) = (&formats(options)?, &fixed_inputs(connector, &options.inputs)?);
    let afterwards = RefCell::new(Afterwards::default());
    let mut report = engine::run(context, &options.write, "bundle", Some(&connector.owner()), |snapshot| {
        let (request, commands) = request(context, connector, formats, fixed, snapshot).unwrap_or_else(|problems| {
            let error =
                |it: Diagnostic| Change { path: it.path, ..Change::error(it.code, Subject::default(), it.detail) };
            (PlanRequest::of_notes(problems.into_iter().map(error).collect()), Vec::new())
        });
        afterwards.replace(Afterwards { commands, last: snapshot.ledger.connectors.get(&connector.owner()).cloned() });
        Ok(request)
    })?;
    let Afterwards { commands, last } = afterwards.take();
    report.changes.extend(last.map_or(Vec::new(), |last| same_version(connector, &last, &report.changes)));
    Ok(Report { next_steps: commands, ..report })
}

fn formats(options: &BundleOptions) -> Result<Vec<BundleFormat>> {
    let Some(names) = &options.formats else { return Ok(BundleFormat::plugins().collect()) };
    if names.is_empty() {
        return Err(Error::call(Code::InvalidOption, "formats must name at least one format."));
    }
    let mut formats = BTreeSet::new();
    for name in names {
        match name.as_str() {
            "plugins" => formats.extend(BundleFormat::plugins()),
            _ => formats.extend([BundleFormat::parse(name)?]),
        }
    }
    Ok(Vec::from_iter(formats))
}

/// A host cannot choose among variants, so an input on which one depends needs its value now.
fn fixed_inputs(connector: &Connector, given: &InputValues) -> Result<InputValues> {
    inputs::check_given(connector.inputs(), given)?;
    if let Some(input) = connector.inputs().iter().find(|input| input.secret && given.contains_key(&input.name)) {
        let message = format!("The input \"{}\" is a secret, which no bundle holds; leave it out.", input.name);
        return Err(Error::call(Code::InvalidOption, message));
    }
    let mut values = inputs::values(connector.inputs(), given);
    values.retain(|name, _| given.contains_key(name) || connector.is_condition(name));
    let is_missing = |input: &&inputs::Input| {
        input.required
            && connector.is_condition(&input.name)
            && input.when.holds(&values)
            && !values.contains_key(&input.name)
    };
    match connector.inputs().iter().find(is_missing) {
        Some(inputs::Input { name, .. }) => {
            let message = format!(
                "The input \"{name}\" chooses among variants, which no host can; give it a default, or pass --input {name}=<value>."
            );
            Err(Error::call(Code::MissingInput, message))
        }
        None => Ok(values),
    }
}

/// Returns the request, and the commands that install the bundle. With an error, nothing is written.
fn request(
    context: &CallContext,
    connector: &Connector,
    formats: &[BundleFormat],
    fixed: &InputValues,
    snapshot: &Snapshot,
) -> Result<(PlanRequest, Vec<String>), Vec<Diagnostic>> {
    let connector = &refusals::portable(connector, context, &snapshot.disk);
    let items = &render::plain_items(connector, fixed);
    refusals::of_items(connector, items, formats, context, snapshot)?;
    let own_files = &own_files(connector, items, snapshot).map_err(|problem| vec![problem])?;
    let repository = repository(connector);
    let (env, view, prior) = (snapshot.env, &snapshot.disk, &snapshot.prior(&connector.owner(), None));
    let input = BundleInput { connector, formats, fixed, own_files, repository: repository.as_ref(), env, view, prior };
    let Bundle { mut rendered, failed, commands } = render::render(&input);
    refusals::of_places(connector, own_files, &rendered.claims, snapshot)?;

    let subject = BundleFormat::subject(formats, None, Some(host::RUNTIME));
    rendered.notes.extend(own_files.not_copied.iter().map(|it| Change::warn(it.code, subject.clone(), &it.detail)));
    let last = snapshot.ledger.connectors.get(&connector.owner()).cloned().unwrap_or_default();
    // A format with an error keeps the files that it has.
    let is_written = |format: &&BundleFormat| !failed.contains(format) || last.hosts.contains(&format.id());
    let hosts = BTreeSet::from_iter(formats.iter().filter(is_written).map(|format| format.id()));
    let claimed = OwnerClaims {
        only_hosts: (!failed.is_empty())
            .then(|| BundleFormat::all().filter(|it| !failed.contains(it)).map(BundleFormat::id).collect()),
        installed: (!hosts.is_empty()).then(|| Installed {
            version: connector.version().map(str::to_owned),
            hosts,
            ..last.clone()
        }),
        ..OwnerClaims::new(connector.owner(), rendered.claims)
    };
    // A tree is one connector's, so what an earlier id has there goes.
    let earlier = snapshot.ledger.connectors.keys().filter(|owner| **owner != connector.owner());
    let owners = earlier.map(|owner| OwnerClaims::new(owner.clone(), Vec::new())).chain([claimed]).collect();
    Ok((PlanRequest { owners, notes: rendered.notes, ..PlanRequest::default() }, commands))
}

fn repository(connector: &Connector) -> Option<Repository> {
    let address = Address::of_repository(connector.metadata().repository.as_ref()?).ok()?;
    let Location::Repository(url) = address.location else { return None };
    Repository::of(&url)
}

/// Reads the files under the connector's `root`, without what a bundle or an install has written there.
fn own_files(
    connector: &Connector,
    items: &Items,
    Snapshot { env, disk, state, .. }: &Snapshot,
) -> Result<OwnFiles, Diagnostic> {
    let Some(root) = connector.root().filter(|_| items.uses_root) else { return Ok(OwnFiles::default()) };
    let (bundles, source) = (BundleOutputs::new(env, disk), disk.real_path(&root.folder));
    let installed = Ledger::load_or_empty(&Env { project: source.clone(), ..env.at(Scope::Project) }, disk);
    let is_output = |path: &Path| {
        path == state
            || path == env.project && paths::is_below(&source, path)
            || bundles.has(&source, path)
            || installed.files.contains(path)
    };
    let mut own = OwnFiles::read(root, disk, &is_output)?;
    own.leave_out_private();
    Ok(own)
}

/// Warns of each host that goes by the version, and so would miss the changes.
fn same_version(connector: &Connector, last: &Installed, changes: &[Change]) -> Vec<Change> {
    let Some(version) = connector.version().filter(|it| last.version.as_deref() == Some(it)) else { return Vec::new() };
    let hosts = host::bundle_formats().filter(|(host, _, row)| row.updates_by_version && last.hosts.contains(&host.id));
    let has_changed = |id| changes.iter().any(|it| it.writes() && it.subject.hosts.contains(id));
    let warning = |host: &host::Host| {
        let detail = format!(
            "The content has changed and `version` is still {version}, so {} will ignore the update; raise the version.",
            host.name
        );
        Change::warn(Code::SameVersion, Subject { hosts: vec![host.id.clone()], ..Subject::default() }, detail)
    };
    hosts.map(|(host, ..)| host).filter(|host| has_changed(&host.id)).map(warning).collect()
}
