//! Gives the rules of `permissions.yml` to the hosts. An approval never comes out wider than it was written.

mod profile;

use std::path::PathBuf;

use serde::Serialize;
use ts_rs::TS;

use self::profile::{PermissionRule, Profile, STARTER};
use super::{Store, StoreChanges, claims};
use crate::claim::{NextStep, Rendered};
use crate::code::Code;
use crate::error::{Error, Result};
use crate::fs::files;
use crate::host::{Host, Permissions};
use crate::ids::{Owner, StorePart};
use crate::render::permissions::{self, HostPermissions, ToolRule};
use crate::report::{Change, Subject};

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

pub fn init(store: &Store) -> Result<StoreChanges> {
    let starter = claims::handed_over(store.path(FILE), claims::plain(STARTER), false, None, claims::named(FILE));
    Ok(StoreChanges::handing_over(vec![starter]))
}

pub fn show(store: &Store) -> Result<PermissionsShown> {
    let profile = load(store)?.ok_or_else(|| missing(store))?;
    let hosts = store.named_or(crate::host::all().collect());
    let hosts = hosts.iter().filter_map(|host| Some(translate(&profile, host, host.store.permissions.as_ref()?)));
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
    let mut hosts = store.named_or([synced, store.detected()].concat());
    let mut rendered = Rendered::default();
    hosts.retain(|host| {
        let takes_them = host.store.permissions.is_some() && !store.env.destination().is_in_project;
        if !takes_them && (store.targets.is_some() || host.store.permissions.is_some()) {
            let detail = format!("Permissions cannot be synced to {} at {} scope.", host.name, store.env.scope);
            rendered.notes.push(Change::warn(Code::Unsupported, subject(host, FILE), detail));
        }
        takes_them
    });
    for &host in &hosts {
        let Some(row) = &host.store.permissions else { continue };
        let translation = translate(&profile, host, row);
        let (Permissions::RuleLists { file, .. } | Permissions::PolicyFile { file }) = row;
        let Some(path) = store.resolve(host, file) else { continue };
        let claims = permissions::claims(host, row, &path, &translation, FILE, NOTICE);
        rendered.claims.extend(claims.map_err(|error| Error::call(Code::Internal, error.to_string()))?);
        rendered.notes.extend(translation.warnings);
        let restart = NextStep { subject: subject(host, FILE), text: format!("Restart {}.", host.name) };
        rendered.next_steps.extend(host.restart.then_some(restart));
    }
    let mut changes = StoreChanges::default();
    changes.link(store, OWNER, rendered, &hosts);
    Ok(changes.or_no_host(&hosts))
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

fn translate(profile: &Profile, host: &Host, row: &Permissions) -> HostPermissions {
    let parts = |rule: &PermissionRule| (rule.label(), rule.tool_and_pattern());
    let lists = [&profile.allow, &profile.deny].map(|rules| Vec::from_iter(rules.iter().map(parts)));
    let [allow, deny] = lists.each_ref().map(|rules| {
        Vec::from_iter(rules.iter().map(|(written, (tool, pattern))| ToolRule {
            written,
            tool,
            pattern: pattern.as_deref(),
        }))
    });
    permissions::translate(&allow, &deny, host, row)
}
