//! Gives the store's skills and agents to hosts. Each becomes a small connector, and is rendered like any other.

use std::path::{Path, PathBuf};

use super::content::Content;
use super::resource::Kind;
use super::{Store, Work, content, files};
use crate::claim::{Claim, Rendered, Want};
use crate::connector::{Connector, Skill};
use crate::env::Scope;
use crate::error::{Error, Result};
use crate::host::{self, Host};
use crate::render::{self, Job, SkillMode};
use crate::report::{Action, Change, Subject, Surface};
use crate::runtime::site::Site;

pub fn link(store: &Store, kind: Kind, name: &str) -> Result<Work> {
    let path = stored(store, kind, name)?;
    if !kind.main_file(&path).exists() {
        return Err(store.lacks(kind.as_str(), name));
    }
    let hosts = hosts_to_link(store, &(kind.owners() + name), surface(kind));
    let mut work = Work::default();
    spread(store, kind, name, &path, &hosts, &mut work)?;
    Ok(work.or_no_host(&hosts))
}

pub fn unlink(store: &Store, kind: Kind, name: &str) -> Result<Work> {
    let (path, owner) = (stored(store, kind, name)?, kind.owners() + name);
    let linked = store.hosts_of(&owner);
    if linked.is_none() && !path.exists() {
        return Err(store.lacks(kind.as_str(), name));
    }
    let mut work = Work::default();
    work.withdraw(store, &owner);
    let readers = store
        .named_or(linked.unwrap_or_default())
        .into_iter()
        .filter(|host| kind == Kind::Skill && reads_store(store, host));
    for host in readers.filter(|_| path.exists()) {
        let detail = format!("{} reads the store itself, and sees {name} until it is removed from there.", host.name);
        work.note(Change::warn("shared", Subject::new([&host.id], Surface::Skills, Some(name)), detail).at(&path));
    }
    Ok(work)
}

pub fn sync(store: &Store) -> Result<Work> {
    let mut work = Work::default();
    for kind in [Kind::Skill, Kind::Agent] {
        for name in store.with_owned(&kind.owners(), kind.stored(store)) {
            let (owner, Ok(path)) = (kind.owners() + &name, kind.path(store, &name)) else { continue };
            let main_file = kind.main_file(&path);
            if !main_file.exists() {
                work.own(&owner, Vec::new());
            } else if !store.is_a_connectors(&main_file) {
                let hosts = hosts_to_sync(store, &owner, surface(kind));
                spread(store, kind, &name, &path, &hosts, &mut work)?;
            }
        }
    }
    Ok(work)
}

fn stored(store: &Store, kind: Kind, name: &str) -> Result<PathBuf> {
    if !kind.is_stored() {
        let message = format!("Only skills and agents can be linked; a {} stays where it lies.", kind.as_str());
        return Err(Error::call("invalid-option", message));
    }
    kind.path(store, name)
}

fn surface(kind: Kind) -> Surface {
    if kind == Kind::Skill { Surface::Skills } else { Surface::Subagents }
}

pub(super) fn hosts_to_link(store: &Store, owner: &str, surface: Surface) -> Vec<&'static Host> {
    store.named_or([store.hosts_of(owner).unwrap_or_default(), takers(store, surface)].concat())
}

/// What was never linked goes to the detected hosts, but into no project unasked.
pub(super) fn hosts_to_sync(store: &Store, owner: &str, surface: Surface) -> Vec<&'static Host> {
    let unlinked = || (store.env.scope == Scope::User).then(|| takers(store, surface));
    store.named_or(store.hosts_of(owner).or_else(unlinked).unwrap_or_default())
}

/// The detected hosts that have this surface. The others were not asked for, so they get no warning.
fn takers(store: &Store, surface: Surface) -> Vec<&'static Host> {
    let has_it = |host: &&Host| host.places(surface).is_some_and(|places| !places.own(store.env.scope).is_empty());
    store.detected().into_iter().filter(has_it).collect()
}

pub(super) fn rendered(store: &Store, owner: &str, connector: &Connector, hosts: &[&'static Host]) -> Rendered {
    let footprint = &store.survey.footprint(owner, Some(&host::ids_of(hosts)));
    let surfaces = &[Surface::Mcp, Surface::Skills, Surface::Subagents];
    render::render(&Job {
        connector,
        hosts,
        surfaces,
        skills: SkillMode::Copies,
        env: store.env,
        view: store.view,
        footprint,
        site: &Site::default(),
    })
}

fn spread(store: &Store, kind: Kind, name: &str, path: &Path, hosts: &[&'static Host], work: &mut Work) -> Result<()> {
    if store.link == Some(true) && store.env.scope == Scope::Project {
        return Err(Error::call(
            "invalid-option",
            "A link from a project to the store would work on this machine only; use copies.",
        ));
    }
    let owner = kind.owners() + name;
    let render = if kind == Kind::Skill { skill } else { agent };
    match render(store, &owner, name, path, hosts) {
        Ok(rendered) => work.spread(store, &owner, rendered, hosts),
        Err(problem) => work.fail(name, path, &Error::call("unparsable", problem)),
    }
    Ok(())
}

fn reads_store(store: &Store, host: &Host) -> bool {
    let Some(places) = host.places(Surface::Skills).filter(|_| store.env.scope == Scope::User) else { return false };
    let shelf = store.view.real_path(&store.path("skills"));
    let folders = places.user.iter().chain(&places.also_user).filter_map(|rule| store.resolve(host, rule));
    folders.into_iter().any(|folder| store.view.real_path(&folder) == shelf)
}

fn skill(store: &Store, owner: &str, name: &str, path: &Path, hosts: &[&'static Host]) -> Result<Rendered, String> {
    // The renderer chooses the folders and weighs the restrictions. The text is the person's, and goes as it is.
    let skill = Skill { body: String::new(), ..content::skill(path, name)? };
    let connector = Connector { id: name.to_owned(), skills: vec![skill], ..Connector::default() };
    let (readers, others): (Vec<&Host>, Vec<&Host>) = hosts.iter().partition(|host| reads_store(store, host));
    let mut rendered = rendered(store, owner, &connector, &others);
    for host in readers {
        let subject = Subject::new([&host.id], Surface::Skills, Some(name));
        let detail = format!("{} reads the store itself, so it has {name} already.", host.name);
        rendered.notes.push(Change::new(Action::Skip, "unchanged", subject, detail).at(path));
    }

    let as_links = store.link.or_else(|| Some(store.survey.ledger.connectors.get(owner)?.link)) == Some(true);
    let follows_links =
        |id: &String| host::find(id).and_then(|host| host.skills.as_ref()).is_some_and(|it| !it.ignores_links);
    let main_file = path.join("SKILL.md");
    let real = store.view.real_path(path);
    let mut claims = Vec::new();
    for claim in std::mem::take(&mut rendered.claims) {
        let is_main = claim.follows.is_none();
        let Some(folder) = claim.follows.as_ref().unwrap_or(&claim.path).parent() else { continue };
        let wants_link = as_links && store.survey.can_link && claim.subject.hosts.iter().all(follows_links);
        // A link that the person made leads to the store's own files, which are not ours to claim.
        let is_their_link = store.view.real_path(folder) == real && !store.is_recorded(folder);
        if is_their_link {
            rendered.notes.extend(is_main.then(|| already_there(claim, name)));
        } else if wants_link {
            claims.extend(is_main.then(|| Claim::new(folder, Want::Link { target: path.to_owned() }, claim.subject)));
        } else {
            claims.push(if is_main { as_written(store, claim, &main_file, name)? } else { claim });
        }
    }
    Ok(Rendered { claims, ..rendered })
}

fn agent(store: &Store, owner: &str, name: &str, path: &Path, hosts: &[&'static Host]) -> Result<Rendered, String> {
    let content::Agent { subagent, other_keys } = content::agent(path, name)?;
    // The store's `readonly` is the one key that no host of its dialect knows.
    let needs_narrowing = subagent.readonly && !other_keys.iter().any(|key| key == "permissionMode");
    let connector = Connector { id: name.to_owned(), subagents: vec![subagent], ..Connector::default() };
    let mut rendered = rendered(store, owner, &connector, hosts);
    let is_verbatim = |subject: &Subject| {
        !needs_narrowing && subject.hosts.iter().all(|id| host::find(id).is_some_and(content::takes_agents_as_stored))
    };
    let meaning = |path: &Path, host| Content::read(store, Kind::Agent, path, host).map(|content| content.meaning());
    rendered.notes.retain(|note| note.code != "lossy" || !is_verbatim(&note.subject));
    for claim in std::mem::take(&mut rendered.claims) {
        // The original that it was adopted from, or the store's own file behind a link of the person's.
        let theirs =
            claim.subject.hosts.first().and_then(|id| host::find(id)).filter(|_| !store.is_recorded(&claim.path));
        if store.view.real_path(&claim.path) == store.view.real_path(path)
            || theirs.is_some_and(|host| claim.path.exists() && meaning(&claim.path, Some(host)) == meaning(path, None))
        {
            rendered.notes.push(already_there(claim, name));
            continue;
        }
        let verbatim = is_verbatim(&claim.subject);
        if !verbatim && !other_keys.is_empty() {
            let detail =
                format!("{name} is linked without `{}`, which this host has no place for.", other_keys.join("`, `"));
            rendered.notes.push(Change::warn("lossy", claim.subject.clone(), detail).at(&claim.path));
        }
        rendered.claims.push(if verbatim { as_written(store, claim, path, name)? } else { claim });
    }
    Ok(rendered)
}

fn already_there(claim: Claim, name: &str) -> Change {
    let detail = format!("You already have {name} there, and it stays yours.");
    Change::new(Action::Skip, "unchanged", claim.subject, detail).at(claim.path)
}

/// The claim with the person's own text, where the renderer would have written it out anew.
fn as_written(store: &Store, claim: Claim, source: &Path, name: &str) -> Result<Claim, String> {
    let original = content::read(source)?.bytes;
    // The file that it was adopted from needs no mending: its host loads it.
    let is_origin = !store.is_recorded(&claim.path) && files::read(&claim.path).is_ok_and(|it| it.bytes == original);
    let bytes =
        content::mended(&original, name).filter(|_| !is_origin).map_or(original, |text| text.into_bytes().into());
    Ok(Claim { want: Want::File { bytes, executable: false, private: false }, ..claim })
}
