//! Keeps hook scripts in `hooks/`, and links them into the folders where hosts keep theirs.

use std::path::{Path, PathBuf};

use serde::Serialize;
use ts_rs::TS;

use super::{Store, StoreChanges, claims};
use crate::claim::{Claim, Desired, NextStep, Rendered};
use crate::code::Code;
use crate::error::Result;
use crate::fs::files;
use crate::ids::{HostId, StoreItemKind};
use crate::report::{Change, Subject};
use crate::surface::Surface;

#[derive(Debug, Serialize, TS)]
pub struct HookScript {
    name: String,
    path: PathBuf,
    /// It is in the store.
    managed: bool,
    /// These hosts have it in their folder.
    hosts: Vec<HostId>,
}

pub fn add(store: &Store, source: &Path) -> Result<StoreChanges> {
    let name: &str = &claims::checked_name(source.file_name().and_then(|name| name.to_str()).unwrap_or_default())?;
    let file = files::read(store.view, source)?.into();
    let subject = Subject { surface: Some(Surface::Hooks), ..claims::named(name) };
    Ok(StoreChanges::handing_over(vec![claims::handed_over(
        store.path("hooks").join(name),
        file,
        false,
        None,
        subject,
    )]))
}

pub fn list(store: &Store) -> Vec<HookScript> {
    let stored = |(name, path)| HookScript { name, path, managed: true, hosts: Vec::new() };
    let mut scripts: Vec<HookScript> =
        files::with_ext(store.view, &store.path("hooks"), "").into_iter().map(stored).collect();
    for (host, folder) in store.places(|row| row.hook_scripts.as_ref()) {
        for (name, path) in files::with_ext(store.view, &folder, "") {
            let real = store.view.real_path(&path);
            match scripts.iter_mut().find(|script| script.name == name && store.view.real_path(&script.path) == real) {
                Some(script) => script.hosts.push(host.id.clone()),
                None => scripts.push(HookScript { name, path, managed: false, hosts: vec![host.id.clone()] }),
            }
        }
    }
    scripts
}

/// Links one script, or else all of them, taking away the links of those that are gone.
pub fn link(store: &Store, name: Option<&str>) -> Result<StoreChanges> {
    let folder = store.path("hooks");
    let names = match name {
        Some(name) if !store.view.is_file(&folder.join(&*claims::checked_name(name)?)) => {
            return Err(store.lacks("hook script", name));
        }
        Some(name) => vec![name.to_owned()],
        None => store.with_owned(StoreItemKind::Hook, files::with_ext(store.view, &folder, "")),
    };
    let mut hosts = store.named_or(store.detected());
    hosts.retain(|host| store.targets.is_some() || host.store.hook_scripts.is_some());

    let mut changes = StoreChanges::default();
    for name in names {
        let (target, owner) = (folder.join(&name), StoreItemKind::Hook.owner(&name));
        if !store.view.is_file(&target) {
            changes.gone(store, &owner, &name, &target);
            continue;
        }
        let mut rendered = Rendered::default();
        for host in &hosts {
            let subject = Subject::new([&host.id], Surface::Hooks, Some(&name));
            let Some(folder) = host.store.hook_scripts.as_ref().and_then(|rule| store.resolve(host, rule)) else {
                let detail =
                    format!("{} has no folder for hook scripts; name {} in its hook.", host.name, target.display());
                rendered.notes.push(Change::warn(Code::Unsupported, subject, detail));
                continue;
            };
            let text = format!("A linked script runs only once a hook in the settings of {} names it.", host.name);
            rendered.next_steps.push(NextStep { subject: subject.clone(), text });
            rendered.claims.push(Claim::new(folder.join(&name), Desired::Link { target: target.clone() }, subject));
        }
        changes.link(store, &owner, rendered, &hosts);
    }
    Ok(changes.or_no_host(&hosts))
}

pub fn unlink(store: &Store, name: &str) -> Result<StoreChanges> {
    let owner = StoreItemKind::Hook.owner(name);
    store.hosts_of(&owner).ok_or_else(|| store.lacks("linked hook script", name))?;
    let mut changes = StoreChanges::default();
    changes.unlink(store, &owner);
    Ok(changes)
}
