//! The renderers of all surfaces share this. It says who takes the surface, and makes claims and warnings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::notes::{LeftOut, Loss};
use super::overlap::Overlaps;
use super::{RenderInput, inactive};
use crate::claim::{Claim, Desired, NextStep, Rendered};
use crate::code::Code;
use crate::destination::Scope;
use crate::fs::paths;
use crate::handlers::location::HandlerLocation;
use crate::host::{self, Host, PathRule};
use crate::ids::HostId;
use crate::report::{Change, Subject};
use crate::surface::Surface;

/// This renders one surface. The input's hosts are sorted.
pub struct SurfaceRenderer<'a> {
    pub input: RenderInput<'a>,
    pub surface: Surface,
    pub claims: Vec<Claim>,
    pub notes: Vec<Change>,
    pub next_steps: Vec<NextStep>,
    pub overlaps: Overlaps,
}

impl<'a> SurfaceRenderer<'a> {
    pub fn new(input: RenderInput<'a>, surface: Surface) -> SurfaceRenderer<'a> {
        SurfaceRenderer {
            input,
            surface,
            claims: Vec::new(),
            notes: Vec::new(),
            next_steps: Vec::new(),
            overlaps: Overlaps::default(),
        }
    }

    /// Returns the hosts for which the connector has something here, and which have the surface at this scope. Those
    /// that lack it get their warning, so call this once.
    pub fn supported_hosts(&mut self) -> Vec<&'static Host> {
        self.supported_among(self.input.hosts)
    }

    pub fn supported_among(&mut self, hosts: &[&'static Host]) -> Vec<&'static Host> {
        let RenderInput { items, env, view, .. } = self.input;
        let surface = self.surface;
        let (supported_hosts, lacking): (Vec<&Host>, Vec<&Host>) = hosts
            .iter()
            .filter(|host| items.wants(&host.id, surface))
            .partition(|host| host.usual_path(surface, env, view).is_some());
        for host in lacking {
            self.warn_unsupported(host);
        }
        supported_hosts
    }

    /// Warns that the host lacks this surface here.
    fn warn_unsupported(&mut self, host: &Host) {
        let RenderInput { env, view, .. } = self.input;
        let (name, noun, scope) = (&host.name, self.surface.facts().noun, env.scope);
        // For a private install, user scope is better advice than a scope that is committed.
        let mut others = Vec::from_iter(scope.others());
        others.sort_by_key(|other| env.destination().is_excluded() && other.destination().is_committed);
        let has_surface = |other: &Scope| host.usual_path(self.surface, &env.at(*other), view).is_some();
        let detail = match others.into_iter().find(has_surface) {
            Some(other) if env.destination().is_excluded() => format!(
                "{name} has no private file for a project's {noun}, and a shared one is never edited; install at {other} scope instead."
            ),
            Some(other) => format!("{name} takes no {noun} at {scope} scope; install at {other} scope instead."),
            None => format!("{name} has no known file for {noun}, so it gets none."),
        };
        self.warn(Code::Unsupported, host, None, detail);
    }

    pub fn subject(&self, host: &Host, name: Option<&str>) -> Subject {
        Subject::new([&host.id], self.surface, name)
    }

    pub fn claim(&mut self, host: &Host, name: Option<&str>, path: impl Into<PathBuf>, desired: Desired) {
        self.claims.push(Claim::new(path, desired, self.subject(host, name)));
    }

    /// Claims a file that is written only along with the one at `main`.
    pub fn claim_beside(&mut self, host: &Host, name: Option<&str>, path: PathBuf, desired: Desired, main: &Path) {
        let claim = Claim::new(path, desired, self.subject(host, name));
        self.claims.push(Claim { requires: Some(main.to_owned()), ..claim });
    }

    pub fn warn(&mut self, code: Code, host: &Host, name: Option<&str>, detail: impl Into<String>) {
        self.notes.push(Change::warn(code, self.subject(host, name), detail));
    }

    pub fn warn_at(&mut self, code: Code, host: &Host, path: &Path, detail: impl Into<String>) {
        self.notes.push(Change::warn(code, self.subject(host, None), detail).at(path));
    }

    pub fn leave_out(&mut self, host: &Host, name: &str, why: &LeftOut) {
        self.warn(Code::Unsupported, host, Some(name), why.sentence(name, host));
    }

    /// Gives one warning for all that an item loses on a host, and another for the limits that do not hold there.
    pub fn lossy(&mut self, host: &Host, name: &str, losses: &[Loss]) {
        let (limits, others): (Vec<Loss>, Vec<Loss>) =
            losses.iter().cloned().partition(|it| matches!(it, Loss::Unenforced(_)));
        for (code, losses) in [(Code::Unenforced, limits), (Code::Lossy, others)] {
            if !losses.is_empty() {
                self.warn(code, host, Some(name), Loss::sentence(&losses, name, host));
            }
        }
    }

    pub fn resolve(&self, host: &Host, rules: &[PathRule]) -> Vec<PathBuf> {
        host.resolve_all(rules, self.input.env, self.input.view)
    }

    /// Returns every place that the host reads for a surface, its own first.
    pub fn scanned(&self, host: &Host, surface: Surface) -> Vec<PathBuf> {
        let Some(places) = host.places(surface) else { return Vec::new() };
        let scope = self.input.env.scope;
        [places.own(scope), places.also(scope)].into_iter().flat_map(|rules| self.resolve(host, rules)).collect()
    }

    /// Returns what the connector has on this surface for hosts outside this run.
    pub fn other_hosts_items(&self) -> impl Iterator<Item = &'a (PathBuf, Subject)> + use<'a> {
        let surface = Some(self.surface);
        self.input.prior.other_hosts_items.iter().filter(move |(_, subject)| subject.surface == surface)
    }

    /// Returns the targets and the hosts that earlier runs served, sorted.
    pub fn audience(&self) -> Vec<&'static Host> {
        let earlier = self.input.prior.other_hosts_items.iter().flat_map(|(_, subject)| &subject.hosts);
        let ids: BTreeSet<&HostId> = self.input.hosts.iter().map(|host| &host.id).chain(earlier).collect();
        host::known(ids)
    }

    /// Returns a path as a person knows it: from the project, or from `~`.
    pub fn show(&self, path: &Path) -> String {
        let env = self.input.env;
        let prefix = if env.destination().is_in_project { "" } else { "~/" };
        match path.strip_prefix(env.root()) {
            Ok(inside) => format!("{prefix}{}", paths::slashed(inside)),
            Err(_) => path.display().to_string(),
        }
    }

    /// Adds what follows from the rows alone: next steps, and files that the host will not read.
    pub fn finish(mut self) -> Rendered {
        let served: foldhash::HashSet<&HostId> = self.claims.iter().flat_map(|claim| &claim.subject.hosts).collect();
        let served: Vec<&Host> = self.input.hosts.iter().copied().filter(|host| served.contains(&host.id)).collect();
        let mut next_steps = Vec::new();
        for host in served {
            let Some(places) = host.places(self.surface) else { continue };
            let restart = host.restart.then(|| host.restart_step());
            let steps = places.at(self.input.env.scope).next.iter().cloned().chain(restart);
            next_steps.extend(steps.map(|text| NextStep { subject: self.subject(host, None), text }));
            inactive::warn(&mut self, host);
        }
        self.warn_of_cache();
        inactive::warn_of_refused_markers(&mut self);
        let overlaps = self.overlaps.warnings(&self);
        self.notes.extend(overlaps);
        next_steps.append(&mut self.next_steps);
        Rendered { claims: self.claims, notes: self.notes, next_steps }
    }

    /// A package that could not be copied out of a runner's cache leaves its items pointing there.
    fn warn_of_cache(&mut self) {
        let HandlerLocation { obstacle: Some(obstacle), surfaces_in_cache, .. } = self.input.location else { return };
        let subject = Subject::new(self.claims.iter().flat_map(|claim| &claim.subject.hosts), self.surface, None);
        if surfaces_in_cache.contains(&self.surface) && !subject.hosts.is_empty() {
            self.notes.push(Change::warn(obstacle.code(), subject, obstacle.sentence(self.surface)));
        }
    }
}
