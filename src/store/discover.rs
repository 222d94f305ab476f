//! Finds what a person has: in the store, in hosts' folders, in projects and elsewhere in the home.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use ts_rs::TS;

use super::instructions::{self, MAX_DEPTH};
use super::records::Records;
use super::resource::{Resource, ResourceKind, document, skills_in};
use super::{Store, handoffs, memories, plans};
use crate::code::Code;
use crate::connector::SKILL_FILE;
use crate::destination::Scope;
use crate::error::{Error, Result};
use crate::fs::disk::Disk;
use crate::fs::files;
use crate::fs::view::{Kind, View};
use crate::host::{self, Host};
use crate::ids::Owner;
use crate::sessions::{self, ListFilter, Session};
use crate::surface::Surface;

#[derive(Debug, Default, Deserialize, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Search {
    /// These folders are walked in place of the home. Their paths are absolute.
    pub roots: Option<Vec<PathBuf>>,
    pub kinds: Option<Vec<ResourceKind>>,
    /// The search looks only where hosts do, and walks nothing but `roots`.
    #[ts(optional = nullable)]
    pub fast: bool,
}

impl Search {
    /// Returns the same search with the real paths of its roots, which may be relative to `cwd`.
    pub fn starting_at(&self, cwd: &Path) -> Search {
        let real = |root: &PathBuf| Disk::default().real_path(&cwd.join(root));
        Search {
            roots: self.roots.as_ref().map(|roots| roots.iter().map(real).collect()),
            kinds: self.kinds.clone(),
            fast: self.fast,
        }
    }

    fn wants(&self, kinds: &[ResourceKind]) -> bool {
        self.kinds.as_ref().is_none_or(|wanted| kinds.iter().any(|kind| wanted.contains(kind)))
    }
}

const INSTRUCTIONS: [ResourceKind; 3] =
    [ResourceKind::ProjectConfig, ResourceKind::InstructionFile, ResourceKind::LlmsTxt];

/// Returns what is in the store, and what is tracked where it lies.
pub fn list(store: &Store, kinds: Option<Vec<ResourceKind>>) -> Result<Vec<Resource>> {
    let records = Records::load(store)?;
    finish(store, managed(store, &records), &Search { kinds, ..Search::default() }, &records)
}

pub fn discover(store: &Store, search: &Search) -> Result<Vec<Resource>> {
    let records = Records::load(store)?;
    let mut found = managed(store, &records);
    if search.wants(&[ResourceKind::Skill, ResourceKind::Agent]) {
        found.extend(in_hosts(store));
    }
    let needs_sessions = search.wants(&INSTRUCTIONS) || search.wants(&[ResourceKind::Memory, ResourceKind::Session]);
    let sessions =
        if needs_sessions { sessions::list(store.env, &ListFilter::default(), &|_| {})?.sessions } else { Vec::new() };
    if search.wants(&INSTRUCTIONS) {
        found.extend(instruction_files(store, search, &sessions));
    }
    if search.wants(&[ResourceKind::Memory]) {
        found.extend(host_memories(store, &sessions)?);
    }
    found.extend(plans::artifacts(store).into_iter().map(|plan| {
        let managed = store.view.exists(&store.path(&format!("plans/{}.md", plan.name)));
        Resource { managed, ..of_host(ResourceKind::Plan, (plan.name.clone(), plan.source(store)), Some(plan.host)) }
    }));
    found.extend(sessions.into_iter().map(|session| Resource {
        host: Some(session.host.clone()),
        description: session.name.or(session.summary).or(session.first_prompt),
        ..Resource::new(ResourceKind::Session, format!("{}/{}", session.host, session.id), session.path)
    }));
    for root in search.roots.iter().flatten() {
        if !store.view.is_folder(root) {
            return Err(Error::call(Code::InvalidOption, format!("roots: {} is not a folder.", root.display())));
        }
        found.extend(walk(store, root, true));
    }
    if search.roots.is_none() && !search.fast && search.wants(&[ResourceKind::Skill, ResourceKind::Agent]) {
        found.extend(walk(store, &store.env.home, false));
    }
    finish(store, found, search, &records)
}

fn of_host(kind: ResourceKind, (name, path): (String, PathBuf), host: Option<&'static Host>) -> Resource {
    Resource { host: host.map(|host| host.id.clone()), ..Resource::new(kind, name, path) }
}

fn managed(store: &Store, records: &Records) -> Vec<Resource> {
    let memories = files::entries(store.view, &store.path("memories")).into_iter().flat_map(|(key, folder)| {
        files::with_ext(store.view, &folder, ".md").into_iter().map(move |(name, path)| (format!("{key}/{name}"), path))
    });
    let stored = [
        (ResourceKind::Skill, ResourceKind::Skill.stored(store)),
        (ResourceKind::Agent, ResourceKind::Agent.stored(store)),
        (ResourceKind::Plan, files::with_ext(store.view, &store.path("plans"), ".md")),
        (ResourceKind::Memory, memories.collect()),
        (ResourceKind::Session, handoffs::list(store)),
    ];
    let resource = |kind: ResourceKind, (name, path): (String, PathBuf)| {
        let links = store.hosts_of(&kind.owner(&name)).filter(|_| kind.is_stored()).unwrap_or_default();
        Resource {
            in_store: true,
            links: links.iter().map(|host| host.id.clone()).collect(),
            ..Resource::new(kind, name, path)
        }
    };
    let stored = stored.into_iter().flat_map(|(kind, found)| found.into_iter().map(move |one| resource(kind, one)));
    let tracked = records.tracked.iter().map(|(path, it)| Resource {
        host: it.host.as_deref().and_then(host::find).map(|host| host.id.clone()),
        ..Resource::new(it.kind, it.name.clone(), path.clone())
    });
    stored.chain(tracked).collect()
}

/// Returns the skills and agents in the folders of every host, for the user and for the project.
fn in_hosts(store: &Store) -> Vec<Resource> {
    // A folder belongs to the one host that prefers it. Failing that, its files have no host.
    let mut folders: BTreeMap<(ResourceKind, PathBuf, &str), Vec<&'static Host>> = BTreeMap::new();
    for env in Scope::all().rev().map(|scope| store.env.at(scope)) {
        for host in host::all() {
            let files = host.subagents.as_ref().filter(|row| row.root.is_none());
            let kinds = [
                Some((ResourceKind::Skill, Surface::Skills, "")),
                files.map(|row| (ResourceKind::Agent, Surface::Subagents, row.ext())),
            ];
            for (kind, surface, ext) in kinds.into_iter().flatten() {
                let Some(places) = host.places(surface) else { continue };
                for (at, folder) in host.resolve_all(places.own(env.scope), &env, store.view).into_iter().enumerate() {
                    folders.entry((kind, folder, ext)).or_default().extend((at == 0).then_some(host));
                }
            }
        }
    }
    let mut found = Vec::new();
    for ((kind, folder, ext), hosts) in folders {
        let items = match ext.strip_prefix('/') {
            _ if kind == ResourceKind::Skill => skills_in(store, &folder),
            Some(file) => files::entries(store.view, &folder)
                .into_iter()
                .map(|(name, it)| (name, it.join(file)))
                .filter(|it| store.view.is_file(&it.1))
                .collect(),
            None => files::with_ext(store.view, &folder, ext),
        };
        // An agent is read in its host's dialect, which hosts that share a folder have in common.
        let host = hosts.first().copied().filter(|_| hosts.len() == 1 || kind == ResourceKind::Agent);
        found.extend(items.into_iter().map(|item| of_host(kind, item, host)));
    }
    found
}

fn base_name(folder: &Path) -> String {
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Returns the instruction files of this project, of the roots, of the repositories that sessions ran in, and of the
/// home.
fn instruction_files(store: &Store, search: &Search, sessions: &[Session]) -> Vec<Resource> {
    let folders: BTreeSet<&Path> =
        sessions.iter().filter_map(|session| session.cwd.as_deref()).map(Path::new).collect();
    let repositories = folders
        .into_iter()
        .filter_map(|cwd| cwd.ancestors().find(|it| it.is_absolute() && store.view.exists(&it.join(".git"))));
    let roots = search.roots.iter().flatten().map(PathBuf::as_path);
    let projects: BTreeSet<&Path> = repositories.chain(roots).chain([&*store.env.project]).collect();

    let resource = |place: &str, file: instructions::Instructions| {
        of_host(instructions::kind_of(&file.path), (format!("{place}/{}", file.name), file.path), file.host)
    };
    let mut found: Vec<Resource> =
        instructions::in_home(store).into_iter().map(|file| resource("global", file)).collect();
    for project in &projects {
        let nested = !store.env.home.starts_with(project) && (!search.fast || *project == store.env.project);
        found.extend(
            instructions::in_project(store, project, nested)
                .into_iter()
                .map(|file| resource(&base_name(project), file)),
        );
    }
    found.extend(projects.iter().flat_map(|project| instructions::above(store, project)).map(loose_instructions));
    found
}

fn loose_instructions(path: PathBuf) -> Resource {
    let name = format!("{}/{}", base_name(path.parent().unwrap_or(&path)), base_name(&path));
    Resource::new(instructions::kind_of(&path), name, path)
}

fn host_memories(store: &Store, sessions: &[Session]) -> Result<Vec<Resource>> {
    // A key cannot be turned back into a path, but the logs beside the memories name their project.
    let projects: BTreeMap<&Path, &String> =
        sessions.iter().filter_map(|session| Some((session.path.parent()?, session.project.as_ref()?))).collect();
    let in_host =
        memories::list(store, None)?.into_iter().filter(|memory| memory.state != memories::MemoryState::StoreOnly);
    let resource = |memory: memories::MemoryFile| {
        let project = memory.host_path.ancestors().nth(2).and_then(|folder| projects.get(folder)).copied();
        let own_name = document(store, &memory.host_path)
            .ok()
            .and_then(|(fields, _)| Some(fields.get("name")?.as_str()?.to_owned()));
        let name = format!(
            "{}/{}",
            project.unwrap_or(&memory.project),
            own_name.as_deref().unwrap_or(memory.file.trim_end_matches(".md"))
        );
        Resource {
            managed: store.view.exists(&memory.store_path),
            ..of_host(ResourceKind::Memory, (name, memory.host_path), Some(memory.host))
        }
    };
    Ok(in_host.map(resource).collect())
}

/// A folder that the caller named is searched whole, and for instruction files too.
fn walk(store: &Store, root: &Path, named: bool) -> Vec<Resource> {
    let mut found = Vec::new();
    let mut visit = |path: &Path, kind| {
        let name = base_name(path);
        if kind == Kind::Folder {
            let is_open =
                path == root || if named { name != ".git" } else { !instructions::is_off_limits(store, path) };
            let is_skill = is_open && store.view.is_file(&path.join(SKILL_FILE));
            found.extend(is_skill.then(|| Resource::new(ResourceKind::Skill, name, path.to_owned())));
            return is_open && !is_skill;
        }
        if instructions::LAYERED.contains(&&*name) || name == "llms.txt" {
            found.extend(named.then(|| loose_instructions(path.to_owned())));
        } else if let Some(stem) =
            name.strip_suffix(".md").filter(|_| path.parent().is_some_and(|it| it.ends_with("agents")))
        {
            let is_agent = document(store, path)
                .is_ok_and(|(fields, _)| fields.contains_key("name") && fields.contains_key("description"));
            found.extend(is_agent.then(|| {
                Resource::new(ResourceKind::Agent, stem.trim_end_matches(".agent").to_owned(), path.to_owned())
            }));
        }
        false
    };
    if visit(root, Kind::Folder) {
        files::walk(store.view, root, if named { usize::MAX } else { MAX_DEPTH }, &mut visit);
    }
    found
}

/// Keeps the first sighting of each file, drops our own copies, and says of the rest how it stands.
fn finish(store: &Store, found: Vec<Resource>, search: &Search, records: &Records) -> Result<Vec<Resource>> {
    let ledgers = Vec::from_iter(Scope::all().rev().map(|scope| store.ledger(scope)));
    let owner =
        |path: &Path| ledgers.iter().find_map(|ledger| ledger.files.get(path)?.slots.first()?.owners.ids().next());

    let mut seen = BTreeSet::new();
    let mut resources = Vec::new();
    for mut resource in found.into_iter().filter(|resource| search.wants(&[resource.kind])) {
        // Logs are many, and are not linked to.
        let real = match resource.kind {
            ResourceKind::Session => resource.path.clone(),
            kind => store.view.real_path(&kind.main_file(&resource.path)),
        };
        let owner = owner(&real).filter(|_| resource.kind.is_stored());
        if !seen.insert(real) || owner.is_some_and(|owner| owner.connector().is_none()) {
            continue;
        }
        resource.connector_id = owner.map(Owner::to_string);
        resource.managed |= resource.in_store || owner.is_some() || records.tracked.contains_key(&resource.path);
        resources.push(resource.inspected(store));
    }
    resources.sort_by(|a, b| (a.kind, &a.name, !a.in_store, &a.path).cmp(&(b.kind, &b.name, !b.in_store, &b.path)));
    for namesakes in resources.chunk_by_mut(|a, b| a.kind.is_stored() && (a.kind, &a.name) == (b.kind, &b.name)) {
        compare(store, namesakes);
    }
    Ok(resources)
}

/// The store's own comes first.
fn compare(store: &Store, namesakes: &mut [Resource]) {
    if namesakes.len() < 2 {
        return;
    }
    let content = |resource: &Resource| resource.content(store).ok().map(|content| content.meaning());
    let contents: Vec<_> = namesakes.iter().map(|resource| (resource.path.clone(), content(resource))).collect();
    let stored = namesakes[0].in_store.then_some(&contents[0].1);
    for (resource, (_, own)) in namesakes.iter_mut().zip(&contents) {
        resource.managed |= own.is_some() && stored == Some(own);
        let differs = |other: &Option<_>| own.is_some() && other.is_some() && other != own;
        resource.conflicts =
            contents.iter().filter(|(_, other)| differs(other)).map(|(path, _)| path.clone()).collect();
    }
}
