//! Gives the store's skills and agents to hosts. Each becomes a small connector, and is rendered like any other.

use std::path::{Path, PathBuf};

use super::content::{self, StoredContent};
use super::resource::ResourceKind;
use super::{Store, StoreChanges, claims};
use crate::claim::{Claim, Desired, Rendered};
use crate::code::Code;
use crate::connector::{Items, SKILL_FILE, Skill};
use crate::error::{Diagnostic, Error, Result};
use crate::fs::files;
use crate::handlers::location::HandlerLocation;
use crate::host::{self, Host};
use crate::ids::{HostId, Owner};
use crate::read::plain::subagent::PlainSubagent;
use crate::render::{self, RenderInput, SkillMode};
use crate::report::{Change, Subject};
use crate::surface::Surface;

pub fn link(store: &Store, kind: ResourceKind, name: &str) -> Result<StoreChanges> {
    let path = stored(store, kind, name)?;
    if !store.view.exists(&kind.main_file(&path)) {
        return Err(store.lacks(kind.as_str(), name));
    }
    let hosts = hosts_to_link(store, &kind.owner(name), surface(kind));
    let mut changes = StoreChanges::default();
    link_to_hosts(store, kind, name, &path, &hosts, &mut changes)?;
    Ok(changes.or_no_host(&hosts))
}

pub fn unlink(store: &Store, kind: ResourceKind, name: &str) -> Result<StoreChanges> {
    let (path, owner) = (stored(store, kind, name)?, kind.owner(name));
    let linked = store.hosts_of(&owner);
    if linked.is_none() && !store.view.exists(&path) {
        return Err(store.lacks(kind.as_str(), name));
    }
    let mut changes = StoreChanges::default();
    changes.unlink(store, &owner);
    let readers = store
        .named_or(linked.unwrap_or_default())
        .into_iter()
        .filter(|host| kind == ResourceKind::Skill && reads_store(store, host));
    for host in readers.filter(|_| store.view.exists(&path)) {
        let detail = format!("{} reads the store itself, and sees {name} until it is removed from there.", host.name);
        changes
            .note(Change::warn(Code::Shared, Subject::new([&host.id], Surface::Skills, Some(name)), detail).at(&path));
    }
    Ok(changes)
}

pub fn sync(store: &Store) -> Result<StoreChanges> {
    let mut changes = StoreChanges::default();
    for kind in [ResourceKind::Skill, ResourceKind::Agent] {
        for name in store.with_owned(kind.item_kind(), kind.stored(store)) {
            let (owner, Ok(path)) = (kind.owner(&name), kind.path(store, &name)) else { continue };
            let main_file = kind.main_file(&path);
            if !store.view.exists(&main_file) {
                changes.gone(store, &owner, &name, &main_file);
            } else if !store.is_a_connectors(&main_file) {
                let hosts = hosts_to_sync(store, &owner, surface(kind));
                link_to_hosts(store, kind, &name, &path, &hosts, &mut changes)?;
            }
        }
    }
    Ok(changes)
}

fn stored(store: &Store, kind: ResourceKind, name: &str) -> Result<PathBuf> {
    if !kind.is_stored() {
        let message = format!("Only skills and agents can be linked; a {} stays where it lies.", kind.as_str());
        return Err(Error::call(Code::InvalidOption, message));
    }
    kind.path(store, name)
}

fn surface(kind: ResourceKind) -> Surface {
    if kind == ResourceKind::Skill { Surface::Skills } else { Surface::Subagents }
}

pub(super) fn hosts_to_link(store: &Store, owner: &Owner, surface: Surface) -> Vec<&'static Host> {
    store.named_or([store.hosts_of(owner).unwrap_or_default(), supported_hosts(store, surface)].concat())
}

/// What was never linked goes to the detected hosts, but into no project unasked.
pub(super) fn hosts_to_sync(store: &Store, owner: &Owner, surface: Surface) -> Vec<&'static Host> {
    let unlinked = || (!store.env.destination().is_in_project).then(|| supported_hosts(store, surface));
    store.named_or(store.hosts_of(owner).or_else(unlinked).unwrap_or_default())
}

/// Returns the detected hosts that have this surface. The others were not asked for, so they get no warning.
fn supported_hosts(store: &Store, surface: Surface) -> Vec<&'static Host> {
    let has_it = |host: &&Host| host.places(surface).is_some_and(|places| !places.own(store.env.scope).is_empty());
    store.detected().into_iter().filter(has_it).collect()
}

pub(super) fn rendered(store: &Store, owner: &Owner, items: &Items, hosts: &[&'static Host]) -> Rendered {
    let prior = &store.snapshot.prior(owner, Some(&host::ids_of(hosts)));
    let surfaces = &[Surface::Mcp, Surface::Skills, Surface::Subagents];
    render::render(&RenderInput {
        items,
        hosts,
        surfaces,
        skills: SkillMode::Copies,
        env: store.env,
        view: store.view,
        prior,
        location: &HandlerLocation::default(),
        secrets: store.secrets,
    })
}

fn link_to_hosts(
    store: &Store,
    kind: ResourceKind,
    name: &str,
    path: &Path,
    hosts: &[&'static Host],
    changes: &mut StoreChanges,
) -> Result<()> {
    if store.link == Some(true) && store.env.destination().is_committed {
        return Err(Error::call(
            Code::InvalidOption,
            "A link from a project to the store would work on this machine only; use copies.",
        ));
    }
    let owner = kind.owner(name);
    let render = if kind == ResourceKind::Skill { skill } else { agent };
    match render(store, &owner, name, path, hosts) {
        Ok(rendered) => changes.link(store, &owner, rendered, hosts),
        Err(problem) => changes.fail(name, path, &Error::call(Code::Unparsable, problem.detail)),
    }
    Ok(())
}

fn reads_store(store: &Store, host: &Host) -> bool {
    let Some(places) = host.places(Surface::Skills).filter(|_| !store.env.destination().is_in_project) else {
        return false;
    };
    let skills = store.view.real_path(&store.path("skills"));
    let folders = places
        .own(store.env.scope)
        .iter()
        .chain(places.also(store.env.scope))
        .filter_map(|rule| store.resolve(host, rule));
    folders.into_iter().any(|folder| store.view.real_path(&folder) == skills)
}

fn skill(
    store: &Store,
    owner: &Owner,
    name: &str,
    path: &Path,
    hosts: &[&'static Host],
) -> Result<Rendered, Diagnostic> {
    // The renderer chooses the folders and weighs the restrictions. The text is the person's, and goes as it is.
    let skill = Skill { body: String::new(), ..content::skill(store, path, name)? };
    let items = Items { id: name.to_owned(), skills: vec![skill], ..Items::default() };
    let (readers, others): (Vec<&Host>, Vec<&Host>) = hosts.iter().partition(|host| reads_store(store, host));
    let mut rendered = rendered(store, owner, &items, &others);
    for host in readers {
        let subject = Subject::new([&host.id], Surface::Skills, Some(name));
        let detail = format!("{} reads the store itself, so it has {name} already.", host.name);
        rendered.notes.push(Change::unchanged(subject, detail).at(path));
    }

    let as_links = store.link.or_else(|| Some(store.snapshot.ledger.connectors.get(owner)?.link)) == Some(true);
    let follows_links =
        |id: &HostId| host::find(id).and_then(|host| host.skills.as_ref()).is_some_and(|it| !it.ignores_links);
    let main_file = path.join(SKILL_FILE);
    let real = store.view.real_path(path);
    let mut claims = Vec::new();
    for claim in std::mem::take(&mut rendered.claims) {
        let is_main = claim.requires.is_none();
        let Some(folder) = claim.requires.as_ref().unwrap_or(&claim.path).parent() else { continue };
        let can_link = store.snapshot.can_link && !store.snapshot.unlinkable.contains(&store.view.real_path(folder));
        let wants_link = as_links && can_link && claim.subject.hosts.iter().all(follows_links);
        // A link that the person made leads to the store's own files, which are not ours to claim.
        let is_their_link = store.view.real_path(folder) == real && !store.is_recorded(folder);
        if is_their_link {
            rendered.notes.extend(is_main.then(|| already_there(claim, name)));
        } else if wants_link {
            claims
                .extend(is_main.then(|| Claim::new(folder, Desired::Link { target: path.to_owned() }, claim.subject)));
        } else {
            claims.push(if is_main { as_written(store, claim, &main_file, name)? } else { claim });
        }
    }
    Ok(Rendered { claims, ..rendered })
}

fn agent(
    store: &Store,
    owner: &Owner,
    name: &str,
    path: &Path,
    hosts: &[&'static Host],
) -> Result<Rendered, Diagnostic> {
    let PlainSubagent { subagent, other_keys } = content::agent(store, path, name)?;
    // The store's `readonly` is the one key that no host of its dialect knows.
    let needs_narrowing = subagent.readonly && !other_keys.iter().any(|key| key == "permissionMode");
    let items = Items { id: name.to_owned(), subagents: vec![subagent], ..Items::default() };
    let mut rendered = rendered(store, owner, &items, hosts);
    let is_verbatim = |subject: &Subject| {
        !needs_narrowing && subject.hosts.iter().all(|id| host::find(id).is_some_and(content::takes_agents_as_stored))
    };
    let meaning = |path: &Path, host| {
        StoredContent::read(store, ResourceKind::Agent, path, host).map(|content| content.meaning())
    };
    rendered.notes.retain(|note| note.code != Code::Lossy || !is_verbatim(&note.subject));
    for claim in std::mem::take(&mut rendered.claims) {
        // The original that it was adopted from, or the store's own file behind a link of the person's.
        let theirs =
            claim.subject.hosts.first().and_then(|id| host::find(id)).filter(|_| !store.is_recorded(&claim.path));
        if store.view.real_path(&claim.path) == store.view.real_path(path)
            || theirs.is_some_and(|host| {
                store.view.exists(&claim.path) && meaning(&claim.path, Some(host)) == meaning(path, None)
            })
        {
            rendered.notes.push(already_there(claim, name));
            continue;
        }
        let verbatim = is_verbatim(&claim.subject);
        if !verbatim && !other_keys.is_empty() {
            let detail =
                format!("{name} is linked without `{}`, which this host has no place for.", other_keys.join("`, `"));
            rendered.notes.push(Change::warn(Code::Lossy, claim.subject.clone(), detail).at(&claim.path));
        }
        rendered.claims.push(if verbatim {
            as_written(store, claim, path, name)?
        } else {
            as_private_as(store, claim, path)
        });
    }
    Ok(rendered)
}

fn as_private_as(store: &Store, mut claim: Claim, source: &Path) -> Claim {
    if let Desired::File { private, .. } = &mut claim.desired {
        *private = claims::is_private(store, source);
    }
    claim
}

fn already_there(claim: Claim, name: &str) -> Change {
    let detail = format!("You already have {name} there, and it stays yours.");
    Change::unchanged(claim.subject, detail).at(claim.path)
}

/// Returns the claim with the person's own text, where the renderer would have written it out anew.
fn as_written(store: &Store, claim: Claim, source: &Path, name: &str) -> Result<Claim, Diagnostic> {
    let file = files::read(store.view, source)?;
    let (private, original) = (!file.is_public(), file.bytes);
    // The file that it was adopted from needs no change: its host loads it.
    let is_origin =
        !store.is_recorded(&claim.path) && files::read(store.view, &claim.path).is_ok_and(|it| it.bytes == original);
    let bytes =
        content::normalized(&original, name).filter(|_| !is_origin).map_or(original, |text| text.into_bytes().into());
    Ok(Claim { desired: Desired::File { bytes, executable: false, private }, ..claim })
}
