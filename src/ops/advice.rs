//! Says what the person who installs should know, beyond the files that change.

use std::collections::BTreeSet;

use super::choices::Decided;
use crate::claim::{Claim, NextStep};
use crate::code::Code;
use crate::connector::{Connector, Items};
use crate::engine::Snapshot;
use crate::fs::view::View;
use crate::handlers::own_files::{GITIGNORE, data_folder};
use crate::host::{self, Host};
use crate::ids::{HostId, Owner};
use crate::report::{Change, Subject};
use crate::surface::Surface;

/// With this many files that links would save, a first install mentions them.
const MANY_COPIES: usize = 20;

pub fn step(hosts: &[&Host], surface: Option<Surface>, text: String) -> NextStep {
    NextStep { subject: Subject { hosts: host::ids_of(hosts).into_iter().collect(), surface, name: None }, text }
}

/// Returns a step for each host that reads its files only as it starts. A report keeps those whose files changed.
pub fn restarts(hosts: &BTreeSet<HostId>) -> Vec<NextStep> {
    let restarting = host::known(hosts).into_iter().filter(|host| host.restart);
    restarting.map(|host| step(&[host], None, host.restart_step())).collect()
}

/// Returns the author's own steps.
pub fn first_steps(items: &Items, hosts: &[&Host]) -> Vec<NextStep> {
    items.next_steps.iter().map(|text| step(hosts, None, text.clone())).collect()
}

/// Returns a step for each variable that the hosts' files refer to in place of a secret.
pub fn variables_to_set(connector: &Connector, decided: &Decided, hosts: &[&Host]) -> Vec<NextStep> {
    let text = |name| format!("Set {name} where you start your hosts, since their files only refer to it.");
    decided
        .referenced_variables(connector)
        .into_iter()
        .map(|name| step(hosts, Some(Surface::Mcp), text(name)))
        .collect()
}

/// Suggests links, if they would save many copies of the skills.
pub fn link_hint(items: &Items, claims: &[Claim], hosts: &[&Host]) -> Option<NextStep> {
    let copied = claims.iter().filter(|claim| claim.subject.surface == Some(Surface::Skills)).count();
    let needed: usize = items.skills.iter().map(|skill| 1 + skill.resources.len()).sum();
    let text = format!("The skills are {copied} files, with a copy in each host's folder; --link keeps one copy.");
    (copied >= needed + MANY_COPIES).then(|| step(hosts, Some(Surface::Skills), text))
}

/// Warns of each host that has the same plugin from its own marketplace.
pub fn installed_plugins(name: &str, hosts: &[&Host], snapshot: &Snapshot) -> Vec<Change> {
    let warning = |host: &&Host| {
        let path = host.installed_plugins(snapshot.env, &snapshot.disk).remove(name)?;
        let detail = format!(
            "{} also has the plugin \"{name}\", so it gets each skill and hook twice; remove the plugin there, or uninstall with --targets {}.",
            host.name, host.id
        );
        let subject = Subject { hosts: vec![host.id.clone()], ..Subject::default() };
        Some(Change::warn(Code::Duplicate, subject, detail).at(path))
    };
    hosts.iter().filter_map(warning).collect()
}

/// Says that an uninstall leaves the connector's data, if it has any.
pub fn kept_data(owner: &Owner, snapshot: &Snapshot) -> Option<Change> {
    let folder = data_folder(snapshot.env, &owner.to_string());
    let detail = format!("Kept your data in {}; delete that folder if you no longer need it.", folder.display());
    let has_data = snapshot.disk.list(&folder).iter().any(|name| name != GITIGNORE);
    has_data.then(|| Change::warn(Code::DataKept, Subject::default(), detail).at(folder))
}
