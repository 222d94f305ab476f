//! Renders memory as managed blocks in the instruction files that hosts load.

mod budget;
mod choice;
mod files;
mod scoped;
mod warnings;

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

pub use self::budget::{Effort, NOT_SOURCE, memory_overruns};
use self::choice::{Choice, Layout, MemoryHost};
pub use self::files::own_memory_files;
use self::files::{AGENTS_MD, shared_files};
pub use self::scoped::{parse_condition, rule_text, with_condition};
use super::fields::add_extra;
use super::{RenderInput, SurfaceRenderer};
use crate::claim::{Desired, Ownership};
use crate::connector::Memory;
use crate::edit::{block, frontmatter};
use crate::env::Env;
use crate::fs::paths;
use crate::fs::view::View;
use crate::host::{Host, Rules};

/// This block imports AGENTS.md. All connectors share it.
pub const IMPORT_BLOCK: &str = "_shared/agents-import";

struct EntryBlock<'a> {
    entry: &'a Memory,
    id: String,
    source: String,
}

impl<'a> EntryBlock<'a> {
    fn new(connector_id: &str, entry: &'a Memory) -> EntryBlock<'a> {
        let id = format!("{connector_id}/{}", entry.name);
        EntryBlock { entry, source: block::source(&id, &entry.content), id }
    }

    fn pair(&self) -> (&str, &str) {
        (&self.id, &self.source)
    }
}

pub fn render(out: &mut SurfaceRenderer) {
    let input = out.input;
    let has_path = |host: &Host| choice::override_for(&input, host).path.is_some();
    // With a path from the author, a host needs no file that we know of.
    let (with_path, others): (Vec<&Host>, Vec<&Host>) =
        input.hosts.iter().partition(|host| has_path(host) && input.items.wants(&host.id, out.surface));
    let mut supported_hosts = out.supported_among(&others);
    supported_hosts.extend(with_path);
    if supported_hosts.is_empty() {
        return;
    }
    let blocks = scoped::distribute(out, &supported_hosts);
    let hosts_for = |entries: &[Memory]| {
        Vec::from_iter(
            supported_hosts.iter().copied().filter(|host| entries.iter().any(|it| it.audience.has(&host.id))),
        )
    };
    let top = Layout::choose(out, &hosts_for(&blocks.at_top), &blocks.at_top, !blocks.nested.is_empty());
    for (folder, entries) in &blocks.nested {
        let layout = top.below(out, folder, &hosts_for(entries), entries);
        place_blocks(out, &layout);
    }
    place_blocks(out, &top);
    warnings::of_large_entries(out, &supported_hosts);
}

fn place_blocks(out: &mut SurfaceRenderer, layout: &Layout) {
    let places: Vec<(PathBuf, PathBuf)> =
        layout.places().into_iter().map(|place| (layout.files.real(place), place.to_owned())).collect();
    let blocks = Vec::from_iter(layout.entries.iter().map(|entry| EntryBlock::new(&out.input.items.id, entry)));
    for reader in &layout.readers {
        if let Some(choice) = &reader.choice {
            let own = blocks.iter().filter(|block| block.entry.audience.has(&reader.host.id));
            claim(out, layout, reader, choice, &own.collect::<Vec<_>>());
            warnings::of_choice(out, layout, reader, choice);
        }
    }
    for reader in &layout.readers {
        warnings::of_reach(out, layout, reader, &places);
    }
}

/// A local rule has a name of its own, so that the team may install the same connector.
fn rule_file(out: &SurfaceRenderer, folder: &Path, rules: &Rules, entry: &Memory) -> PathBuf {
    let mark = if out.input.env.destination().is_excluded() { ".local" } else { "" };
    folder.join(format!("{}.{}{mark}{}", out.input.items.id, entry.name, rules.ext))
}

/// Returns every file that could hold a block for this host, for an uninstall with no ledger.
pub fn memory_files(host: &Host, env: &Env, view: &dyn View) -> Vec<PathBuf> {
    let Some(row) = &host.memory else { return Vec::new() };
    let mut files = [own_memory_files(host, env, view), shared_files(host, env, view)].concat();
    files.extend(
        [row.places.own(env.scope), row.places.also(env.scope)]
            .map(|rules| host.resolve_all(rules, env, view))
            .concat(),
    );
    files.extend(files.first().filter(|_| row.imports).map(|file| file.with_file_name(AGENTS_MD)));
    if let Some(rules) = &row.rules {
        for folder in host.resolve_all(&row.places.at(env.scope).rules, env, view) {
            files.extend(
                view.list(&folder).iter().filter(|name| name.ends_with(&rules.ext)).map(|name| folder.join(name)),
            );
        }
    }
    files.sort();
    files.dedup();
    files
}

fn claim(out: &mut SurfaceRenderer, layout: &Layout, reader: &MemoryHost, choice: &Choice, blocks: &[&EntryBlock]) {
    let host = reader.host;
    let own_rules = reader.row.rules.as_ref().filter(|rules| rules.also_of.is_none());
    if let Choice::Rules(folder) = choice
        && let Some(rules) = own_rules.or_else(|| layout.rules_in(folder))
    {
        return blocks.iter().for_each(|block| claim_rule(out, host, folder, rules, block));
    }
    let file = layout.files.flattened_link(choice.place()).unwrap_or_else(|| choice.place().to_owned());
    for block in blocks {
        out.claim(host, Some(&block.entry.name), &file, desired(block.pair()));
    }
    if let Choice::Import { from, .. } = choice {
        out.claim(host, None, from, desired((IMPORT_BLOCK, &block::source(IMPORT_BLOCK, &format!("@{AGENTS_MD}")))));
    }
    budget::check(out, host, &file, &Vec::from_iter(blocks.iter().map(|block| block.pair())));
    warnings::of_flattened_link(out, layout, reader, &file);
}

/// Claims the file of one rule, and its place in the list of a host that loads only listed files.
fn claim_rule(out: &mut SurfaceRenderer, host: &Host, folder: &Path, rules: &Rules, block: &EntryBlock) {
    let (RenderInput { env, view, .. }, entry) = (out.input, block.entry);
    let file = rule_file(out, folder, rules, entry);
    out.claim(host, Some(&entry.name), &file, rule(rules, block.pair(), &entry.extra));
    budget::check(out, host, &file, &[block.pair()]);
    if let Some(list) = &rules.listed_in
        && let Some(settings) = host.file_to_edit(&list.files, env, view)
    {
        let element = Desired::Item {
            format: list.format,
            at: list.key.clone(),
            identity: String::new(),
            value: paths::from(&env.project, &file).into(),
            ownership: Ownership::Whole,
        };
        out.claim(host, Some(&entry.name), settings, element);
    }
}

fn desired((id, source): (&str, &str)) -> Desired {
    Desired::Block { id: id.to_owned(), source: source.to_owned() }
}

/// Frontmatter has to come first, so a rule that needs some is a whole file of ours.
fn rule(rules: &Rules, block @ (_, source): (&str, &str), extra: &Map<String, Value>) -> Desired {
    let mut fields = rules.frontmatter.clone();
    add_extra(&mut fields, extra);
    if fields.is_empty() { desired(block) } else { Desired::text(frontmatter::write(&fields, source)) }
}
