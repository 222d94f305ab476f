//! Decides which file each host's MCP servers go in.

pub mod entry;
mod own_files;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::Value;

use self::entry::ServerEntry;
pub use self::entry::is_script;
pub use self::own_files::through_runner;
use super::notes::LeftOut;
use super::{RenderInput, SurfaceRenderer, overlap};
use crate::claim::{Desired, Ownership};
use crate::code::Code;
use crate::connector::Server;
use crate::host::{Host, Mcp, SurfaceRow, fill};
use crate::surface::Surface;

/// This is what one host is to get.
struct HostEntries<'a> {
    host: &'static Host,
    row: &'static SurfaceRow<Mcp>,
    entries: Vec<(&'a str, &'a Server, ServerEntry)>,
}

/// An exclusion is a server that a host is not to have, although it may come upon it in a file that it shares.
struct Exclusion<'a> {
    host: &'static Host,
    files: Vec<PathBuf>,
    server: &'a str,
    /// The host would ignore the server's restrictions.
    is_strict: bool,
}

impl Exclusion<'_> {
    fn applies_to(&self, file: &Path, server: &str) -> bool {
        self.server == server && self.files.iter().any(|read| read == file)
    }
}

pub fn render(out: &mut SurfaceRenderer) {
    let supported_hosts = out.supported_hosts();
    let mut targets: Vec<HostEntries> =
        supported_hosts.into_iter().filter_map(|host| host_entries(out, host)).collect();
    // A host that reads only its first file has to know what files the others make.
    targets.sort_by_key(|target| target.row.first_only);
    let exclusions = exclusions(out);
    let mut made: BTreeSet<PathBuf> = BTreeSet::new();
    for target in targets {
        let Some(file) = choose_file(out, &target, &made, &exclusions) else { continue };
        for (name, server, entry) in target.entries {
            if let Some(exclusion) = exclusions.iter().find(|it| it.is_strict && it.applies_to(&file, name)) {
                let why = LeftOut::SharedFile { file: out.show(&file), host: exclusion.host.name.clone() };
                out.leave_out(target.host, name, &why);
                continue;
            }
            let RenderInput { env, secrets, .. } = out.input;
            let placed = own_files::placed(&out.input, target.row, &file_for(&file, name), server);
            match placed.map_or(Ok(entry), |placed| entry::build(target.row, env, secrets, name, &placed)) {
                Ok(entry) => claim(out, target.host, target.row, &file, name, entry),
                Err(why) => out.leave_out(target.host, name, &why),
            }
            made.insert(file.clone());
        }
    }
    warn_of_hiding(out, &made);
    overlap::among_claims(out);
}

fn host_entries<'a>(out: &mut SurfaceRenderer<'a>, host: &'static Host) -> Option<HostEntries<'a>> {
    let RenderInput { items, env, .. } = out.input;
    let row = host.mcp.as_ref()?;
    let mut entries = Vec::new();
    for (name, server) in items.servers_for(&host.id) {
        match entry::build(row, env, out.input.secrets, name, server) {
            Ok(entry) => entries.push((name, server, entry)),
            Err(why) => out.leave_out(host, name, &why),
        }
    }
    Some(HostEntries { host, row, entries })
}

fn exclusions<'a>(out: &SurfaceRenderer<'a>) -> Vec<Exclusion<'a>> {
    let items = out.input.items;
    let mut exclusions = Vec::new();
    for host in out.audience() {
        let Some(row) = &host.mcp else { continue };
        let servers: BTreeMap<&str, &Server> = items.servers_for(&host.id).collect();
        for name in items.servers.keys() {
            let server = servers.get(name.as_str()).filter(|_| items.wants(&host.id, Surface::Mcp));
            let is_strict = server.is_some_and(|server| entry::restrictions(row, server).is_err());
            if server.is_none() || is_strict {
                exclusions.push(Exclusion { host, files: out.scanned(host, Surface::Mcp), server: name, is_strict });
            }
        }
    }
    exclusions
}

/// Returns the first candidate that is there already, or else the first that shows no host a server it is not to have.
fn choose_file(
    out: &SurfaceRenderer,
    target: &HostEntries,
    made: &BTreeSet<PathBuf>,
    exclusions: &[Exclusion],
) -> Option<PathBuf> {
    let candidates = out.resolve(target.host, target.row.places.own(out.input.env.scope));
    let is_there = |file: &&PathBuf| out.input.view.exists(file) || (target.row.first_only && made.contains(*file));
    let is_clear = |file: &&PathBuf| {
        target.entries.iter().all(|(name, ..)| !exclusions.iter().any(|exclusion| exclusion.applies_to(file, name)))
    };
    candidates.iter().find(is_there).or_else(|| candidates.iter().find(is_clear)).or(candidates.first()).cloned()
}

/// Some hosts have a file for each server.
fn file_for(file: &Path, server: &str) -> PathBuf {
    let template = file.file_name().and_then(|file| file.to_str()).filter(|file| file.contains("<name>"));
    template.map_or_else(|| file.to_owned(), |template| file.with_file_name(template.replace("<name>", server)))
}

fn claim(out: &mut SurfaceRenderer, host: &Host, row: &Mcp, file: &Path, name: &str, entry: ServerEntry) {
    let (format, path) = (row.format, file_for(file, name));
    let file_extra = fill::fields(&row.file_extra, name);
    // Keys that name the server are for a file that holds it alone.
    if path != file || file_extra == row.file_extra {
        for (key, value) in file_extra {
            out.claim(
                host,
                Some(name),
                &path,
                Desired::Key { format, at: vec![key], value, ownership: Ownership::Scaffold },
            );
        }
    }
    let root = row.root_at(out.input.env, out.input.view);
    out.claim(host, Some(name), path, server_slot(row, root, name, entry.value));
    out.lossy(host, name, &entry.losses);
}

/// Returns a server's entry as a key or an element under `root`, whichever the host has.
pub fn server_slot(row: &Mcp, mut root: Vec<String>, name: &str, value: Value) -> Desired {
    let (format, ownership) = (row.format, if value.is_object() { Ownership::Fields } else { Ownership::Whole });
    match &row.name_key {
        Some(key) => Desired::Item { format, at: root, identity: format!("/{key}"), value, ownership },
        None => {
            root.push(name.to_owned());
            Desired::Key { format, at: root, value, ownership }
        }
    }
}

fn warn_of_hiding(out: &mut SurfaceRenderer, made: &BTreeSet<PathBuf>) {
    let RenderInput { view, prior, env, .. } = out.input;
    for host in out.audience() {
        let Some(row) = host.mcp.as_ref().filter(|row| row.first_only) else { continue };
        let candidates = out.resolve(host, row.places.own(env.scope));
        let mut there = candidates.iter().filter(|file| made.contains(*file) || view.exists(file));
        let (Some(first), Some(hidden)) = (there.next(), there.next()) else { continue };
        let is_ours = |file: &PathBuf| prior.has_created(file) || !view.exists(file);
        if made.contains(first) && is_ours(first) {
            let (shown, hidden, name) = (out.show(first), out.show(hidden), &host.name);
            let detail = format!("{shown} hides {hidden} from {name}; move the servers of {hidden} into {shown}.");
            out.warn_at(Code::Hides, host, first, detail);
        }
    }
}
