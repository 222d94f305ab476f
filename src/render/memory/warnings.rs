//! Warns of what keeps a host from reading its memory once, and as it was written.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::choice::{Choice, Layout, MemoryHost};
use super::files::{AGENTS_MD, mentions, own_memory_files, shared_files};
use crate::claim::Claim;
use crate::code::Code;
use crate::connector::{Memory, MemoryMode};
use crate::host::Host;
use crate::render::notes::Loss;
use crate::render::{RenderInput, SurfaceRenderer};
use crate::report::{Change, Subject};

/// Every session pays for memory, so more than this gets a warning.
const LARGE: usize = 4 << 10;

pub fn of_large_entries(out: &mut SurfaceRenderer, hosts: &[&Host]) {
    for entry in out.input.items.memory.iter().filter(|entry| entry.content.len() > LARGE && entry.globs().is_empty()) {
        let subject = Subject::new(hosts.iter().map(|host| &host.id), out.surface, Some(&entry.name));
        let detail = format!(
            "\"{}\" has {} bytes, over 4 KiB, and every session loads it; move the details into a skill.",
            entry.name,
            entry.content.len()
        );
        out.notes.push(Change::warn(Code::Large, subject, detail));
    }
}

/// Gives the warnings that follow from the file chosen for one host.
pub fn of_choice(out: &mut SurfaceRenderer, layout: &Layout, reader: &MemoryHost, choice: &Choice) {
    of_losses(out, layout, reader, choice);
    of_unread_setting(out, reader, choice);
    of_private_files(out, layout, reader, choice);
}

/// The block goes to the target of a link that Git checked out as text, since writing into that text would break the
/// link for everyone. So the host misses the block in this checkout.
pub fn of_flattened_link(out: &mut SurfaceRenderer, layout: &Layout, reader: &MemoryHost, file: &Path) {
    let loaded = layout.loaded(reader);
    let flattened = loaded.iter().find(|own| layout.files.flattened_link(own).as_deref() == Some(file));
    if let Some(link) = flattened.filter(|_| !loaded.iter().any(|own| *own == file)) {
        let (shown, target, name) = (out.show(link), out.show(file), &reader.host.name);
        let detail = format!(
            "{shown} holds only the name of {target}, as a link that Git checked out as text does, so {name} will \
             not read the block here; check it out with `core.symlinks` on."
        );
        out.warn_at(Code::Inactive, reader.host, link, detail);
    }
}

fn of_unread_setting(out: &mut SurfaceRenderer, reader: &MemoryHost, choice: &Choice) {
    let Some(setting) = &reader.row.names_setting else { return };
    for (file, value) in setting.read(reader.host, out.input.env, out.input.view) {
        if let Err(error) = value {
            let (shown, key, place) = (out.show(&file), setting.key.join("."), out.show(choice.place()));
            let detail = format!(
                "{shown} does not parse ({error}), so the block goes in {place} whatever its `{key}` says; fix the \
                 file and install again."
            );
            out.warn_at(Code::Unparsable, reader.host, &file, detail);
        }
    }
}

/// One person's files do not move the team's blocks, so that person is told when they will not get them.
fn of_private_files(out: &mut SurfaceRenderer, layout: &Layout, reader: &MemoryHost, choice: &Choice) {
    let (RenderInput { env, view, .. }, host) = (out.input, reader.host);
    let read = match choice {
        Choice::File(file) | Choice::Import { from: file, .. } => file,
        Choice::Rules(_) => return,
    };
    let (shown, name) = (out.show(read), &host.name);
    if let Some(hider) = layout.private_hider(reader, read) {
        let advice = if reader.row.imports {
            format!("add the line `@{shown}` to it")
        } else {
            "copy what you need into it, or remove it".to_owned()
        };
        let detail = format!("Your own {} hides {shown}, and so our text, from {name}; {advice}.", out.show(&hider));
        out.warn_at(Code::Hides, host, &hider, detail);
    }
    if let Some(setting) = &reader.row.names_setting
        && shared_files(host, env, view).contains(read)
        && !own_memory_files(host, env, view).contains(read)
    {
        let detail = format!(
            "Your own `{}` keeps {name} from reading {shown}; add that name to it, or set it in the project.",
            setting.key.join(".")
        );
        out.warn_at(Code::Inactive, host, read, detail);
    }
}

fn of_losses(out: &mut SurfaceRenderer, layout: &Layout, reader: &MemoryHost, choice: &Choice) {
    let items = out.input.items;
    let wants_import = items
        .memory_override(&reader.host.id)
        .is_some_and(|wish| wish.mode == Some(MemoryMode::AgentsImport) && wish.path.is_none());
    for entry in layout.entries.iter().filter(|entry| entry.audience.has(&reader.host.id)) {
        let has_no_place = !entry.extra.is_empty() && !matches!(choice, Choice::Rules(_));
        let mut losses = Vec::from_iter(has_no_place.then_some(Loss::Dropped("extra")));
        if wants_import && !reader.row.imports && !choice.place().ends_with(AGENTS_MD) {
            losses.push(Loss::NoImports);
        }
        if reader.row.imports {
            let first = mentions(&entry.content).into_iter().next();
            losses.extend(first.map(Loss::TakenForImport));
        }
        out.lossy(reader.host, &entry.name, &losses);
    }
}

/// Warns of a file that ours hides from the host, and notes the entries that it finds twice or was not given. Each of
/// the `places` that hold the blocks is a real path and the path as it was chosen.
pub fn of_reach(out: &mut SurfaceRenderer, layout: &Layout, reader: &MemoryHost, places: &[(PathBuf, PathBuf)]) {
    let host = reader.host;
    if let Some((hider, hidden)) = layout.hidden(reader) {
        let (shown, hidden) = (out.show(&hider), out.show(&hidden));
        let detail = format!("{shown} hides {hidden} from {}; copy what it needs into {shown}.", host.name);
        out.warn_at(Code::Hides, host, &hider, detail);
    }
    let reach = layout.reach(reader);
    let holding = |read: &PathBuf| places.iter().find(|(real, _)| real == read).map(|(_, place)| place);
    let seen: Vec<&PathBuf> = reach.iter().filter_map(holding).collect();
    let only_our_blocks = |file: &&PathBuf| !layout.files.is_users(file) && !layout.files.holds_others(file);
    let is_distinct = seen.iter().collect::<BTreeSet<_>>().len() == seen.len();
    let are_equal = is_distinct && seen.iter().all(only_our_blocks);
    let is_repeated = seen.len() > 1 && !(reader.row.skips_equal && are_equal);
    let is_off = reader.choice.is_none() && out.input.hosts.iter().any(|target| target.id == host.id);
    for entry in layout.entries {
        if !entry.audience.has(&host.id) && !is_off {
            let is_entry = |claim: &&Claim| {
                claim.subject.name.as_ref() == Some(&entry.name) && entry.audience.has(&claim.subject.hosts[0])
            };
            let paths = out.claims.iter().filter(is_entry).map(|claim| &claim.path);
            let found = Vec::from_iter(paths.filter(|path| seen.contains(path)).cloned());
            if !found.is_empty() {
                note_overlap(out, host, entry, &Vec::from_iter(&found));
            }
        } else if is_off && !seen.is_empty() {
            note_overlap(out, host, entry, &seen);
        } else if is_repeated {
            out.overlaps.twice(host, &entry.name, &seen);
        }
    }
}

/// The host finds the entry in files that are for other hosts. It may have a scoped form of its own as well.
fn note_overlap(out: &mut SurfaceRenderer, host: &'static Host, entry: &Memory, found: &[&PathBuf]) {
    let is_own =
        |claim: &&Claim| claim.subject.name.as_ref() == Some(&entry.name) && claim.subject.hosts.contains(&host.id);
    match out.claims.iter().find(is_own).map(|claim| &claim.path) {
        Some(own) if found.contains(&own) => {}
        Some(own) => out.overlaps.twice(host, &entry.name, &[found, &[own]].concat()),
        None => out.overlaps.unmeant(host, &entry.name, found),
    }
}
