//! Hosts read each other's files. Where that cannot be avoided, each host gets one warning per surface.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::SurfaceRenderer;
use crate::code::Code;
use crate::host::Host;
use crate::report::{Change, Subject};
use crate::surface::Surface;

/// The overlaps are listed by the host's id.
#[derive(Default)]
pub struct Overlaps(BTreeMap<&'static str, Overlap>);

struct Overlap {
    host: &'static Host,
    twice: Sightings,
    unmeant: Sightings,
}

#[derive(Default)]
struct Sightings {
    names: BTreeSet<String>,
    places: BTreeSet<PathBuf>,
}

impl Overlaps {
    /// The host lists this item once for each of the places.
    pub fn twice<P: AsRef<Path>>(&mut self, host: &'static Host, name: &str, places: &[P]) {
        self.of(host).twice.add(name, places);
    }

    /// The host finds an item in these places that is turned off for it, or was left out.
    pub fn unmeant<P: AsRef<Path>>(&mut self, host: &'static Host, name: &str, places: &[P]) {
        self.of(host).unmeant.add(name, places);
    }

    fn of(&mut self, host: &'static Host) -> &mut Overlap {
        let new = || Overlap { host, twice: Sightings::default(), unmeant: Sightings::default() };
        self.0.entry(&host.id).or_insert_with(new)
    }

    pub fn warnings(&self, out: &SurfaceRenderer) -> Vec<Change> {
        let warning = |Overlap { host, twice, unmeant }: &Overlap| {
            let clauses = [
                twice.describe(out).map(|(names, places)| format!("finds {names} more than once, in {places}")),
                unmeant.describe(out).map(|(names, places)| format!("is not given {names}, yet finds it in {places}")),
            ];
            let clauses: Vec<String> = clauses.into_iter().flatten().collect();
            let detail = format!(
                "{} {}, since it reads what other hosts need; only fewer targets would avoid that.",
                host.name,
                clauses.join(", and ")
            );
            let names: Vec<&String> = twice.names.union(&unmeant.names).collect();
            let name = if let [only] = names[..] { Some(only.as_str()) } else { None };
            Change::warn(Code::Overlap, out.subject(host, name), detail)
        };
        self.0.values().map(warning).collect()
    }
}

impl Sightings {
    fn add<P: AsRef<Path>>(&mut self, name: &str, places: &[P]) {
        self.names.insert(name.to_owned());
        self.places.extend(places.iter().map(|place| place.as_ref().to_owned()));
    }

    fn describe(&self, out: &SurfaceRenderer) -> Option<(String, String)> {
        let first = self.names.first()?;
        let names = match self.names.len() {
            1 => format!("\"{first}\""),
            2 => format!("\"{first}\" and 1 other"),
            count => format!("\"{first}\" and {} others", count - 1),
        };
        Some((names, self.places.iter().map(|place| out.show(place)).collect::<Vec<_>>().join(" and ")))
    }
}

/// Finds the overlaps among the claims so far, for a surface on which each host gets an entry or a file of its own.
pub fn among_claims(out: &mut SurfaceRenderer) {
    let claimed = out.claims.iter().map(|claim| (&claim.path, &claim.subject));
    let kept = out.other_hosts_items().map(|(path, subject)| (path, subject));
    let mut by_name: BTreeMap<&str, Vec<(&PathBuf, &Subject)>> = BTreeMap::new();
    for (path, subject) in claimed.chain(kept) {
        if let Some(name) = &subject.name {
            by_name.entry(name).or_default().push((path, subject));
        }
    }
    for host in out.audience() {
        let Some(places) = host.places(out.surface) else { continue };
        let foreign = out.resolve(host, places.also(out.input.env.scope));
        let own = out.resolve(host, places.own(out.input.env.scope));
        let is_target = out.input.hosts.iter().any(|target| target.id == host.id);
        let prompts = if out.surface == Surface::Commands { &host.commands } else { &host.subagents };
        let extension = prompts.as_ref().and_then(|row| row.ext().rsplit('.').next());
        let lies_in = |path: &Path, place: &PathBuf| {
            path == place
                || (path.parent() == Some(place) && path.extension().and_then(|ext| ext.to_str()) == extension)
        };
        for (name, copies) in &by_name {
            let holds_copy = |place: &&PathBuf| copies.iter().any(|(path, _)| lies_in(path, place));
            match copies.iter().find(|(_, subject)| subject.hosts.contains(&host.id)) {
                Some((path, _)) if !places.lists_once => {
                    let mut seen: Vec<&PathBuf> = foreign.iter().filter(holds_copy).collect();
                    if !seen.is_empty() {
                        seen.push(own.iter().find(|place| lies_in(path, place)).unwrap_or(path));
                        out.overlaps.twice(host, name, &seen);
                    }
                }
                None if is_target => {
                    let seen: Vec<&PathBuf> = own.iter().chain(&foreign).filter(holds_copy).collect();
                    if !seen.is_empty() {
                        out.overlaps.unmeant(host, name, &seen);
                    }
                }
                _ => {}
            }
        }
    }
}
