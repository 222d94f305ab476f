//! Connector × host rows → claims. It does no I/O.

mod actions;
mod commands;
mod context;
mod document;
mod hooks;
mod mcp;
mod memory;
mod overlap;
mod policy;
mod skills;
mod statusline;
mod subagents;
mod support;
mod syntax;
#[cfg(test)]
mod tests;

pub use mcp::is_script;
pub use memory::{Effort, IMPORT_BLOCK, memory_files, memory_overruns, own_memory_files};
pub use skills::STUB;
pub use syntax::{ARGS, ARGS_IN_WORDS};

use crate::claim::Rendered;
use crate::connector::Connector;
use crate::env::Env;
use crate::host::Host;
use crate::parallel;
use crate::report::Surface;
use crate::runtime::site::Site;
use crate::view::{Footprint, View};
use context::Cx;

/// No surface is more than about half of the work.
const MOST_THREADS: usize = 2;

#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub connector: &'a Connector,
    pub hosts: &'a [&'static Host],
    pub surfaces: &'a [Surface],
    pub skills: SkillMode,
    pub env: &'a Env,
    pub view: &'a dyn View,
    pub footprint: &'a Footprint,
    pub site: &'a Site,
}

/// How a skill reaches the folders beyond the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SkillMode {
    #[default]
    Copies,
    Links,
    /// A SKILL.md that points to the real one, for where links cannot be made.
    Stubs,
}

/// The order of the job's hosts and surfaces makes no difference.
pub fn render(job: &Job) -> Rendered {
    let mut hosts = job.hosts.to_vec();
    hosts.sort_by_key(|host| &host.id);
    hosts.dedup_by_key(|host| &host.id);
    let job = Job { hosts: &hosts, ..*job };
    let is_used = |surface: &Surface| job.surfaces.contains(surface) && job.connector.declares(*surface);
    let surfaces: Vec<Surface> = Surface::ALL.into_iter().filter(is_used).collect();
    let mut rendered = Rendered::default();
    for mut part in parallel::map(&surfaces, MOST_THREADS, || false, |&surface| render_surface(job, surface)) {
        rendered.claims.append(&mut part.claims);
        rendered.notes.append(&mut part.notes);
        rendered.next_steps.append(&mut part.next_steps);
    }
    rendered.claims.extend(support::claims(&job, &rendered.claims));
    rendered
}

fn render_surface(job: Job, surface: Surface) -> Rendered {
    let mut cx = Cx::new(job, surface);
    match surface {
        Surface::Mcp => mcp::render(&mut cx),
        Surface::Commands => commands::render(&mut cx),
        Surface::Skills => skills::render(&mut cx),
        Surface::Subagents => subagents::render(&mut cx),
        Surface::Memory => memory::render(&mut cx),
        Surface::Hooks => hooks::render(&mut cx),
        Surface::Statusline => statusline::render(&mut cx),
        Surface::Actions => actions::render(&mut cx),
    }
    cx.finish()
}
