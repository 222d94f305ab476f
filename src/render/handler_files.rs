//! Renders the files behind the saved commands: a script, a manifest for each host and, at user scope, the launcher.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use agent_connector_launcher::manifest::{self, Manifest};
use serde_json::{Value, json};

use super::{RenderInput, SurfaceRenderer, manifests};
use crate::claim::{Claim, Desired};
use crate::code::Code;
use crate::destination::HandlerStart;
use crate::handlers::location::CORE;
use crate::handlers::{FILES_NAME, SCRIPT_TEXT, command};
use crate::host::Host;
use crate::ids::HostId;
use crate::report::{Change, Subject};
use crate::surface::{ItemForm, Surface};

/// Returns the hosts that get this surface, each with its place. None do where a host could not reach the connector's
/// code.
pub fn supported_hosts(out: &mut SurfaceRenderer) -> Vec<(&'static Host, PathBuf)> {
    let RenderInput { items, location, env, view, .. } = out.input;
    let hosts = out.supported_hosts();
    let subject = Subject::new(hosts.iter().map(|host| &host.id), out.surface, None);
    let noun = out.surface.facts().noun;
    if let Some(obstacle) = location.obstacle_to(out.surface, items).filter(|_| !hosts.is_empty()) {
        out.notes.push(Change::warn(obstacle.code(), subject, obstacle.sentence(out.surface)));
        return Vec::new();
    }
    let lost_some = location.lost_inline_hooks && out.surface == Surface::Hooks && !hosts.is_empty();
    if let Some(obstacle) = location.obstacle.as_ref().filter(|_| lost_some) {
        let detail = format!("Left out the hooks that have a `handler`, since {obstacle}.");
        out.notes.push(Change::warn(obstacle.code(), subject, detail));
    } else if location.lacks_core && !hosts.is_empty() {
        let detail =
            format!("The {noun} cannot run until the connector can import {CORE}; add it to its dependencies.");
        out.notes.push(Change::warn(Code::Inactive, subject, detail));
    }
    let place = |host: &Host| host.file_to_edit(host.places(out.surface)?.own(env.scope), env, view);
    hosts.into_iter().filter_map(|host| Some((host, place(host)?))).collect()
}

/// Returns `place` with the placeholders of its last three parts filled. The rest may be the user's own folders.
pub fn named(place: &Path, values: &[(&str, Value)]) -> PathBuf {
    let fill = |path: &Path| crate::host::fill::text(&path.file_name().unwrap_or_default().to_string_lossy(), values);
    let last = Vec::from_iter(place.ancestors().take(4));
    last.iter().rev().skip(1).fold(last[last.len() - 1].to_owned(), |above, path| above.join(fill(path)))
}

/// Returns what the other claims need in order to work.
pub fn claims<'a>(input: &RenderInput<'a>, others: &'a [Claim]) -> Vec<Claim> {
    let RenderInput { items, location, env, .. } = *input;
    let needs_files =
        |surface: &Surface| surface.facts().form == ItemForm::Handler || location.surfaces_in_cache.contains(surface);
    let hosts_of = |subject: &'a Subject| {
        let surface = subject.surface.filter(needs_files);
        surface.into_iter().flat_map(|surface| subject.hosts.iter().map(move |host| (host, surface)))
    };
    let served: BTreeSet<(&HostId, Surface)> = others.iter().flat_map(|claim| hosts_of(&claim.subject)).collect();
    let kept: BTreeSet<_> = input.prior.other_hosts_items.iter().flat_map(|(_, subject)| hosts_of(subject)).collect();
    let folder = command::folder(env, &items.id);
    let script = folder.join(manifest::SCRIPT);
    let claim = |path: PathBuf, desired, hosts: &[HostId]| {
        let subject = Subject { hosts: hosts.to_vec(), surface: None, name: Some(FILES_NAME.to_owned()) };
        Claim { requires: Some(script.clone()), ..Claim::new(path, desired, subject) }
    };

    let starts_servers = |host: &Host| {
        let has_entry =
            |claim: &Claim| claim.subject.surface == Some(Surface::Mcp) && claim.subject.hosts.contains(&host.id);
        env.destination().handler_start == HandlerStart::Search
            && items.servers_for(&host.id).any(|(_, server)| server.names_own_files)
            && others.iter().any(has_entry)
    };

    let (mut claims, mut users) = (Vec::new(), Vec::new());
    for host in input.hosts {
        let has = |surface| served.contains(&(&host.id, surface));
        if Surface::with_form(ItemForm::Handler).any(has) {
            let text = format!("{:#}\n", json!(manifests::manifest(input, host, &(&served | &kept))));
            claims.push(claim(
                Manifest::path(&folder, host.runs_as()),
                Desired::text(text),
                std::slice::from_ref(&host.id),
            ));
        } else if !(location.copy.is_some() && Surface::all().any(has) || starts_servers(host)) {
            continue;
        }
        users.push(host.id.clone());
    }
    if env.destination().handler_start == HandlerStart::Launcher && !claims.is_empty() {
        let launcher = Desired::File { bytes: location.launcher.clone(), executable: true, private: false };
        claims.push(claim(command::launcher(env, &items.id), launcher, &users));
    }
    if !users.is_empty() {
        claims.push(claim(script.clone(), Desired::text(SCRIPT_TEXT.replace("\r\n", "\n")), &users));
        let copied = location.copy.iter().flat_map(|copy| &copy.files);
        claims.extend(copied.map(|(path, desired)| claim(path.clone(), desired.clone(), &users)));
    }
    claims
}
