//! Turns a connector's items and the hosts' rows into claims. It does no I/O.

mod actions;
pub mod bundle;
mod commands;
mod fields;
mod handler_files;
mod hooks;
mod inactive;
mod manifests;
mod mcp;
mod memory;
mod modules;
mod notes;
mod overlap;
mod own_files;
pub mod permissions;
mod prompts;
mod renderer;
mod skills;
mod statusline;
mod subagents;
mod syntax;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

pub use manifests::handlers;
pub use mcp::{is_script, server_slot};
pub use memory::{Effort, IMPORT_BLOCK, NOT_SOURCE, memory_files, memory_overruns, own_memory_files, parse_condition};
pub use skills::STUB;
pub use syntax::{ARGS, ARGS_IN_WORDS, live_parts};

use self::renderer::SurfaceRenderer;
use crate::claim::Rendered;
use crate::connector::Items;
use crate::env::Env;
use crate::fs::paths::PathSet;
use crate::fs::view::View;
use crate::handlers::location::HandlerLocation;
use crate::host::Host;
use crate::parallel;
use crate::report::Subject;
use crate::surface::Surface;

/// One surface may be about half of the work, so more threads would gain little.
const MOST_THREADS: usize = 2;

#[derive(Clone, Copy)]
pub struct RenderInput<'a> {
    pub items: &'a Items,
    pub hosts: &'a [&'static Host],
    pub surfaces: &'a [Surface],
    pub skills: SkillMode,
    pub env: &'a Env,
    pub view: &'a dyn View,
    pub prior: &'a PriorInstall<'a>,
    pub location: &'a HandlerLocation,
    /// The planner fills these in. Renderers only warn of what a host would make of one.
    pub secrets: &'a BTreeMap<String, String>,
}

/// This says how a skill reaches the folders beyond the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SkillMode {
    #[default]
    Copies,
    Links,
    /// Each is a SKILL.md that points to the real one, for where links cannot be made.
    Stubs,
}

/// Renders the items. The order of the input's hosts and surfaces makes no difference.
pub fn render(input: &RenderInput) -> Rendered {
    let mut hosts = input.hosts.to_vec();
    hosts.sort_by_key(|host| &host.id);
    hosts.dedup_by_key(|host| &host.id);
    let input = RenderInput { hosts: &hosts, ..*input };
    let is_used = |surface: &Surface| input.surfaces.contains(surface) && input.items.declares(*surface);
    let surfaces: Vec<Surface> = Surface::all().filter(is_used).collect();
    let parts = parallel::map(&surfaces, MOST_THREADS, |&surface| render_surface(input, surface));
    let mut rendered = Rendered::default();
    rendered.claims.reserve(parts.iter().map(|part| part.claims.len()).sum());
    rendered.notes.reserve(parts.iter().map(|part| part.notes.len()).sum());
    for mut part in parts {
        rendered.claims.append(&mut part.claims);
        rendered.notes.append(&mut part.notes);
        rendered.next_steps.append(&mut part.next_steps);
    }
    rendered.claims.extend(handler_files::claims(&input, &rendered.claims));
    own_files::add(&input, &mut rendered);
    rendered
}

fn render_surface(input: RenderInput, surface: Surface) -> Rendered {
    let mut out = SurfaceRenderer::new(input, surface);
    match surface {
        Surface::Mcp => mcp::render(&mut out),
        Surface::Commands => commands::render(&mut out),
        Surface::Skills => skills::render(&mut out),
        Surface::Subagents => subagents::render(&mut out),
        Surface::Memory => memory::render(&mut out),
        Surface::Hooks => hooks::render(&mut out),
        Surface::Statusline => statusline::render(&mut out),
        Surface::Actions => actions::render(&mut out),
        Surface::Permissions => permissions::render(&mut out),
    }
    out.finish()
}

/// This is what the ledger says of the files that a view shows.
#[derive(Default)]
pub struct PriorInstall<'a> {
    pub created: Option<&'a dyn CreatedPaths>,
    /// This is what this connector has installed for hosts that this run leaves as they are.
    pub other_hosts_items: Vec<(PathBuf, Subject)>,
    /// These are the keys that this connector wrote, each with its file.
    pub own_keys: BTreeSet<(PathBuf, Vec<String>)>,
    /// An earlier attempt found that no link can go at these real paths.
    pub unlinkable: PathSet,
}

/// These are the files, links and folders that we brought into being, for any connector.
pub trait CreatedPaths: Sync {
    fn contains(&self, path: &Path) -> bool;
}

impl PriorInstall<'_> {
    fn has_created(&self, path: &Path) -> bool {
        self.created.is_some_and(|created| created.contains(path))
    }
}
