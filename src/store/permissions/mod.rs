//! Gives the rules of `permissions.yml` to the hosts. An approval never comes out wider than it was written.

mod profile;

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;
use ts_rs::TS;

use self::profile::{Profile, STARTER};
use super::{Store, StoreChanges, claims};
use crate::claim::{NextStep, Rendered};
use crate::code::Code;
use crate::connector::Decision;
use crate::error::{Error, Result};
use crate::fs::files;
use crate::host::{Host, PermissionsRow};
use crate::ids::{HostId, Owner, StorePart};
use crate::render::permissions::{self, Placement, ToolRule, Translation};
use crate::report::{Change, Subject};

/// A host's file that is all ours has this name.
const OWN_NAME: &str = "agent-connector";
const FILE: &str = "permissions.yml";
const NOTICE: &str = "Written by `agent-connector store permissions sync`. Edit ~/.agents/permissions.yml instead.";
const OWNER: &Owner = &Owner::StorePart(StorePart::Permissions);

/// These are the rules, and what each host would get for them.
#[derive(Debug, Serialize, TS)]
#[ts(rename = "Permissions")]
pub struct PermissionsShown {
    path: PathBuf,
    #[serde(flatten)]
    profile: Profile,
    hosts: Vec<HostPermissions>,
}

/// This is what one host gets for the rules, in its own form.
#[derive(Debug, Serialize, TS)]
pub struct HostPermissions {
    host: HostId,
    #[ts(type = "(string | Record<string, unknown>)[]")]
    allow: Vec<Value>,
    #[ts(type = "(string | Record<string, unknown>)[]")]
    deny: Vec<Value>,
    warnings: Vec<Change>,
}

pub fn init(store: &Store) -> Result<StoreChanges> {
    let starter = claims::handed_over(store.path(FILE), claims::plain(STARTER), false, None, claims::named(FILE));
    Ok(StoreChanges::handing_over(vec![starter]))
}

pub fn show(store: &Store) -> Result<PermissionsShown> {
    let profile = load(store)?.ok_or_else(|| missing(store))?;
    let shown = |host: &'static Host| {
        let Translation { entries, warnings } = translate(&profile, host, host.permissions.as_ref()?);
        let list =
            |wanted| entries.iter().filter(|(decision, _)| *decision == wanted).map(|(_, it)| it.clone()).collect();
        Some(HostPermissions {
            host: host.id.clone(),
            allow: list(Decision::Allow),
            deny: list(Decision::Deny),
            warnings,
        })
    };
    let hosts = store.named_or(crate::host::all().filter(is_synced_by_default).collect()).into_iter().filter_map(shown);
    Ok(PermissionsShown { path: store.path(FILE), hosts: hosts.collect(), profile })
}

pub fn sync(store: &Store) -> Result<StoreChanges> {
    let synced = store.hosts_of(OWNER).unwrap_or_default();
    let profile = match load(store) {
        Ok(Some(profile)) => profile,
        // Deleting the file takes its rules back.
        Ok(None) if !synced.is_empty() => Profile::default(),
        Ok(None) => return Err(missing(store)),
        Err(error) => return Ok(StoreChanges::failed(FILE, &store.path(FILE), &error)),
    };
    let mut hosts =
        store.named_or(synced.into_iter().chain(store.detected().into_iter().filter(is_synced_by_default)).collect());
    let mut rendered = Rendered::default();
    hosts.retain(|host| {
        let takes_them = host.permissions.is_some() && !store.env.destination().is_in_project;
        if !takes_them {
            let detail = format!("Permissions cannot be synced to {} at {} scope.", host.name, store.env.scope);
            rendered.notes.push(Change::warn(Code::Unsupported, subject(host, FILE), detail));
        }
        takes_them
    });
    let own_keys = store.ledger(store.env.scope).keys_of(OWNER);
    for &host in &hosts {
        let Some(placement) = Placement::of(host, OWN_NAME, store.env, store.view) else { continue };
        let (mut claims, warnings) = placement.claims(translate(&profile, host, placement.row), NOTICE, &own_keys);
        claims.iter_mut().for_each(|claim| _ = claim.subject.name.get_or_insert_with(|| FILE.to_owned()));
        rendered.claims.extend(claims);
        rendered.notes.extend(warnings);
        let restart = NextStep { subject: subject(host, FILE), text: format!("Restart {}.", host.name) };
        rendered.next_steps.extend(host.restart.then_some(restart));
    }
    let mut changes = StoreChanges::default();
    changes.link(store, OWNER, rendered, &hosts);
    Ok(changes.or_no_host(&hosts))
}

/// The other hosts get the rules only once a call has named them.
fn is_synced_by_default(host: &&Host) -> bool {
    host.permissions.as_ref().is_some_and(|row| row.store_default)
}

fn load(store: &Store) -> Result<Option<Profile>> {
    let path = store.path(FILE);
    Ok(files::optional(files::text(store.view, &path))?.map(|text| Profile::parse(&text, &path)).transpose()?)
}

fn missing(store: &Store) -> Error {
    let path = store.path(FILE);
    Error::call(Code::NotFound, format!("There is no {}; `store permissions init` writes one.", path.display()))
}

fn subject(host: &Host, name: &str) -> Subject {
    Subject { hosts: vec![host.id.clone()], ..claims::named(name) }
}

fn translate(profile: &Profile, host: &Host, row: &PermissionsRow) -> Translation {
    let lists = [(Decision::Allow, &profile.allow), (Decision::Deny, &profile.deny)];
    let parts = lists
        .iter()
        .flat_map(|(decision, rules)| rules.iter().map(|rule| (*decision, rule.label(), rule.tool_and_pattern())));
    let parts = Vec::from_iter(parts);
    let rules = parts.iter().map(|(decision, written, (tool, pattern))| {
        (*decision, ToolRule { written, tool, pattern: pattern.as_deref(), is_native: false })
    });
    permissions::translate(&Vec::from_iter(rules), host, row)
}
