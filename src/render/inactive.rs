//! Warns of what is installed as it should be, and what its host will pass over all the same.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::RenderInput;
use super::renderer::SurfaceRenderer;
use crate::claim::{Claim, Desired};
use crate::code::Code;
use crate::edit;
use crate::fs::paths;
use crate::fs::view::Node;
use crate::host::{self, Host};
use crate::surface::Surface;

/// Gives the warnings for a host that has at least one of the surface's claims.
pub fn warn(out: &mut SurfaceRenderer, host: &Host) {
    let RenderInput { env, view, .. } = out.input;
    if let Some((file, detail)) = host.turned_off(out.surface, env, view) {
        out.warn_at(Code::Inactive, host, &file, detail);
    }
    if host.places(out.surface).is_some_and(|places| places.rejects_bom) {
        warn_of_boms(out, host);
    }
    match out.surface {
        Surface::Commands | Surface::Skills | Surface::Subagents => warn_of_names(out, host),
        Surface::Mcp => warn_of_switched_servers(out, host),
        Surface::Memory => warn_of_hidden_rules(out, host),
        Surface::Hooks | Surface::Statusline | Surface::Actions | Surface::Permissions => {}
    }
}

fn claims_of<'a>(out: &'a SurfaceRenderer, host: &'a Host) -> impl Iterator<Item = &'a Claim> {
    out.claims.iter().filter(|claim| claim.subject.hosts.contains(&host.id))
}

fn warn_of_boms(out: &mut SurfaceRenderer, host: &Host) {
    let view = out.input.view;
    let edited =
        claims_of(out, host).filter(|claim| matches!(claim.desired, Desired::Key { .. } | Desired::Item { .. }));
    for path in edited.map(|claim| claim.path.clone()).collect::<BTreeSet<PathBuf>>() {
        if matches!(view.node(&view.real_path(&path)), Ok(Node::File(file)) if file.bytes.starts_with(b"\xef\xbb\xbf"))
        {
            let (file, name) = (out.show(&path), &host.name);
            let detail = format!("{file} starts with a byte order mark, which {name} rejects; save it as plain UTF-8.");
            out.warn_at(Code::Inactive, host, &path, detail);
        }
    }
}

fn warn_of_names(out: &mut SurfaceRenderer, host: &Host) {
    let (surface, kind) = (out.surface, out.surface.facts().kind);
    let is_skill = surface == Surface::Skills
        || surface == Surface::Commands && host.commands.as_ref().is_some_and(|row| row.as_skills);
    let checks_names = is_skill && host.skills.as_ref().is_some_and(|row| row.checks_names);
    for name in BTreeSet::from_iter(out.input.items.names(surface)) {
        let is_refused = checks_names && (name.ends_with('-') || name.contains("--"));
        if !(is_refused || host.has_built_in(surface, name))
            || !claims_of(out, host).any(|it| it.subject.name.as_deref() == Some(name))
        {
            continue;
        }
        let host_name = &host.name;
        if is_refused {
            let detail = format!(
                "{host_name} skips the skill \"{name}\", whose name ends with a hyphen or has two in a row; rename it."
            );
            out.warn(Code::Inactive, host, Some(name), detail);
        } else {
            let detail = format!(
                "{host_name} has a \"{name}\" of its own, so that or this {kind} is hidden; rename the {kind}."
            );
            out.warn(Code::BuiltIn, host, Some(name), detail);
        }
    }
}

/// A list beside the servers may turn one off, or allow only others.
fn warn_of_switched_servers(out: &mut SurfaceRenderer, host: &Host) {
    let Some(row) = &host.mcp else { return };
    for switch in row.switches.iter().filter(|switch| switch.files.is_empty()) {
        let servers = claims_of(out, host).filter_map(|claim| Some((claim.path.clone(), claim.subject.name.clone()?)));
        for (path, name) in BTreeSet::from_iter(servers) {
            // A file that lacks the keys need not be parsed.
            let has_keys =
                |text: &String| switch.key.iter().all(|key| key.contains('<') || text.contains(&format!("\"{key}\"")));
            let text = out.input.view.text(&path).filter(has_keys);
            if text.and_then(|text| edit::read(row.format, &text).ok()).is_some_and(|it| switch.is_off_in(&it, &name)) {
                let (key, file) = (switch.key.join(".").replace("<name>", &name), out.show(&path));
                out.warn(
                    Code::Inactive,
                    host,
                    Some(&name),
                    format!("`{key}` in {file} turns \"{name}\" off in {}; change that setting.", host.name),
                );
            }
        }
    }
}

/// In some hosts any file in the rules folder hides other files. If the user has a rule there, ours changes nothing.
fn warn_of_hidden_rules(out: &mut SurfaceRenderer, host: &Host) {
    let RenderInput { env, view, prior, .. } = out.input;
    let Some((row, rules)) =
        host.memory.as_ref().and_then(|row| Some((row, row.rules.as_ref().filter(|it| !it.hides.is_empty())?)))
    else {
        return;
    };
    let matters =
        !env.destination().is_in_project || rules.hides.iter().any(|name| view.exists(&env.project.join(name)));
    for folder in out.resolve(host, &row.places.at(env.scope).rules).into_iter().filter(|_| matters) {
        let is_ours = claims_of(out, host).any(|claim| paths::is_below(&folder, &claim.path));
        if is_ours && view.list(&folder).iter().all(|name| prior.has_created(&folder.join(name))) {
            let (shown, hidden) = (out.show(&folder), rules.hides.join(" and "));
            let detail = format!(
                "A file in {shown} hides a project's {hidden} from {}; move their text into a folder of rules.",
                host.name
            );
            out.warn_at(Code::Hides, host, &folder, detail);
        }
    }
}

/// Some hosts drop a whole file for a word in one of its comments. The user's text goes too, whichever host the block
/// was written for, so such a host need not be a target.
pub fn warn_of_refused_markers(out: &mut SurfaceRenderer) {
    let RenderInput { env, view, .. } = out.input;
    let blocks = out.claims.iter().filter_map(|claim| {
        if let Desired::Block { id, .. } = &claim.desired { Some((claim.path.clone(), id.clone())) } else { None }
    });
    let blocks = BTreeSet::from_iter(blocks);
    if blocks.is_empty() {
        return;
    }
    for host in host::mentioning("refuses_comments_with") {
        let Some(row) = &host.memory else { continue };
        for (file, id) in &blocks {
            let Some(word) = row.refuses_comments_with.iter().find(|word| id.contains(*word)) else { continue };
            let is_here = out.audience().iter().any(|it| it.id == host.id)
                || host.resolve_all(&host.detect.user, env, view).iter().any(|it| view.exists(it));
            if is_here && out.scanned(host, Surface::Memory).contains(file) {
                let detail = format!(
                    "{} drops all of {}, since the marker of \"{id}\" has the word \"{word}\"; choose another id, or another name for the entry.",
                    host.name,
                    out.show(file)
                );
                out.warn_at(Code::Hides, host, file, detail);
            }
        }
    }
}
