//! MCP servers: which file each host's entries go in.

mod entry;
mod variables;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Cx, Job, overlap};
use crate::claim::{Hold, Want};
use crate::connector::Server;
use crate::host::fill;
use crate::host::{Host, Mcp, SurfaceRow};
use crate::report::{Change, Subject, Surface};
use crate::runtime::cache;
use entry::Entry;
pub use entry::is_script;

/// What one host is to get.
struct Target<'a> {
    host: &'static Host,
    row: &'static SurfaceRow<Mcp>,
    entries: Vec<(&'a str, Entry)>,
}

/// A server that a host is not to have, although it may come upon it in a file that it shares.
struct Bar<'a> {
    host: &'static Host,
    files: Vec<PathBuf>,
    server: &'a str,
    /// The host would ignore the server's restrictions.
    is_strict: bool,
}

impl Bar<'_> {
    fn covers(&self, file: &Path, server: &str) -> bool {
        self.server == server && self.files.iter().any(|read| read == file)
    }
}

pub fn render(cx: &mut Cx) {
    let takers = cx.takers();
    let mut targets: Vec<Target> = takers.into_iter().filter_map(|host| target(cx, host)).collect();
    // A host that reads only its first file has to know what files the others make.
    targets.sort_by_key(|target| target.row.first_only);
    let bars = bars(cx);
    let mut made: BTreeSet<PathBuf> = BTreeSet::new();
    for target in targets {
        let Some(file) = choose_file(cx, &target, &made, &bars) else { continue };
        for (name, entry) in target.entries {
            match bars.iter().find(|bar| bar.is_strict && bar.covers(&file, name)) {
                Some(bar) => {
                    let (file, other) = (cx.show(&file), &bar.host.name);
                    let why = format!("shares {file} with {other}, which would ignore the server's restrictions");
                    cx.leave_out(target.host, name, &why);
                }
                None => {
                    claim(cx, target.host, target.row, &file, name, entry);
                    made.insert(file.clone());
                }
            }
        }
    }
    warn_of_hiding(cx, &made);
    warn_of_cache(cx);
    overlap::among_claims(cx);
}

fn target<'a>(cx: &mut Cx<'a>, host: &'static Host) -> Option<Target<'a>> {
    let Job { connector, env, .. } = cx.job;
    let row = host.mcp.as_ref()?;
    let mut entries = Vec::new();
    for (name, server) in connector.servers_for(&host.id) {
        match entry::build(row, env, name, server) {
            Ok(entry) => entries.push((name, entry)),
            Err(why) => cx.leave_out(host, name, &why),
        }
    }
    Some(Target { host, row, entries })
}

fn bars<'a>(cx: &Cx<'a>) -> Vec<Bar<'a>> {
    let connector = cx.job.connector;
    let mut bars = Vec::new();
    for host in cx.audience() {
        let Some(row) = &host.mcp else { continue };
        let servers: BTreeMap<&str, &Server> = connector.servers_for(&host.id).collect();
        for name in connector.servers.keys() {
            let server = servers.get(name.as_str()).filter(|_| connector.wants(&host.id, Surface::Mcp));
            let is_strict = server.is_some_and(|server| entry::restrictions(row, server).is_err());
            if server.is_none() || is_strict {
                bars.push(Bar { host, files: cx.scanned(host, Surface::Mcp), server: name, is_strict });
            }
        }
    }
    bars
}

/// The first candidate that is there already, or else the first that shows no host a server it is not to have.
fn choose_file(cx: &Cx, target: &Target, made: &BTreeSet<PathBuf>, bars: &[Bar]) -> Option<PathBuf> {
    let candidates = cx.resolve(target.host, target.row.places.own(cx.job.env.scope));
    let is_there = |file: &&PathBuf| cx.job.view.exists(file) || (target.row.first_only && made.contains(*file));
    let is_clear =
        |file: &&PathBuf| target.entries.iter().all(|(name, _)| !bars.iter().any(|bar| bar.covers(file, name)));
    candidates.iter().find(is_there).or_else(|| candidates.iter().find(is_clear)).or(candidates.first()).cloned()
}

fn claim(cx: &mut Cx, host: &Host, row: &Mcp, file: &Path, name: &str, entry: Entry) {
    let format = row.format;
    let template = file.file_name().and_then(|file| file.to_str()).filter(|file| file.contains("<name>"));
    let path =
        template.map_or_else(|| file.to_owned(), |template| file.with_file_name(template.replace("<name>", name)));
    let file_extra = fill::fields(&row.file_extra, name);
    // Keys that name the server are for a file that holds it alone.
    if template.is_some() || file_extra == row.file_extra {
        for (key, value) in file_extra {
            cx.claim(host, Some(name), &path, Want::Key { format, at: vec![key], value, hold: Hold::Scaffold });
        }
    }
    let Entry { value, losses } = entry;
    let hold = if value.is_object() { Hold::Fields } else { Hold::Whole };
    let mut at = row.root.clone();
    let want = match &row.name_key {
        Some(key) => Want::Item { format, at, identity: format!("/{key}"), value, hold },
        None => {
            at.push(name.to_owned());
            Want::Key { format, at, value, hold }
        }
    };
    cx.claim(host, Some(name), path, want);
    cx.lossy(host, name, &losses);
}

fn warn_of_hiding(cx: &mut Cx, made: &BTreeSet<PathBuf>) {
    let Job { view, footprint, env, .. } = cx.job;
    for host in cx.audience() {
        let Some(row) = host.mcp.as_ref().filter(|row| row.first_only) else { continue };
        let candidates = cx.resolve(host, row.places.own(env.scope));
        let mut there = candidates.iter().filter(|file| made.contains(*file) || view.exists(file));
        let (Some(first), Some(hidden)) = (there.next(), there.next()) else { continue };
        let is_ours = |file: &PathBuf| footprint.created.contains(file) || !view.exists(file);
        if made.contains(first) && is_ours(first) {
            let (shown, hidden, name) = (cx.show(first), cx.show(hidden), &host.name);
            let detail = format!("{shown} hides {hidden} from {name}; move the servers of {hidden} into {shown}.");
            cx.warn_at("hides", host, first, detail);
        }
    }
}

/// A package that could not be copied out of a runner's cache leaves its servers there.
fn warn_of_cache(cx: &mut Cx) {
    let Job { connector, site, .. } = cx.job;
    let Some(obstacle) = site.obstacle.as_ref().filter(|_| cache::holds_a_server(connector)) else { return };
    let hosts = cx.claims.iter().flat_map(|claim| &claim.subject.hosts);
    let subject = Subject::new(hosts, cx.surface, None);
    if !subject.hosts.is_empty() {
        let detail = format!("The servers stop working when the cache is cleared, since {}.", obstacle.detail);
        cx.notes.push(Change::warn(obstacle.code, subject, detail));
    }
}
