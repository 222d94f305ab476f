//! Spreads `permissions.yml` to the hosts. An approval never comes out wider than it was written.

mod lists;
mod policy;
mod profile;

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::TS;

use self::profile::{Decision, PermissionRule, Profile, STARTER};
use super::{Store, StoreChanges, files};
use crate::claim::{Claim, Desired, NextStep, Ownership, Rendered};
use crate::code::Code;
use crate::destination::Scope;
use crate::edit::{self, Format};
use crate::error::{Diagnostic, Error, Result};
use crate::host::{Host, Permissions};
use crate::ids::{HostId, Owner, StorePart};
use crate::report::{Change, Subject};

const FILE: &str = "permissions.yml";
const OWNER: &Owner = &Owner::StorePart(StorePart::Permissions);
const POLICY_NOTICE: &str =
    "# Written by `agent-connector store permissions sync`. Edit ~/.agents/permissions.yml instead.\n";

/// One rule in a host's dialect.
struct Entries {
    values: Vec<Value>,
    /// What the entries leave out.
    loss: Option<&'static str>,
}

impl Entries {
    fn one(value: Value) -> Entries {
        Entries { values: vec![value], loss: None }
    }
}

#[derive(Debug, Serialize, TS)]
#[ts(rename = "Permissions")]
pub struct PermissionsShown {
    path: PathBuf,
    #[serde(flatten)]
    profile: Profile,
    hosts: Vec<HostPermissions>,
}

#[derive(Debug, Serialize, TS)]
struct HostPermissions {
    host: HostId,
    #[ts(type = "(string | Record<string, unknown>)[]")]
    allow: Vec<Value>,
    #[ts(type = "(string | Record<string, unknown>)[]")]
    deny: Vec<Value>,
    warnings: Vec<Change>,
}

pub fn init(store: &Store) -> Result<StoreChanges> {
    let starter = files::handed_over(store.path(FILE), files::plain(STARTER), false, None, files::named(FILE));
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
        let takes_them = host.store.permissions.is_some() && store.env.scope == Scope::User;
        if !takes_them && (store.targets.is_some() || host.store.permissions.is_some()) {
            let detail =
                format!("Permissions cannot be synced to {} at {} scope.", host.name, store.env.scope.as_str());
            rendered.notes.push(Change::warn(Code::Unsupported, subject(host, FILE), detail));
        }
        takes_them
    });
    for &host in &hosts {
        let Some(row) = &host.store.permissions else { continue };
        let translation = translate(&profile, host, row);
        rendered.claims.extend(claims(store, host, row, &translation)?);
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
    let text = files::optional(files::text(&path)).map_err(|error| Diagnostic::unreadable(&path, &error))?;
    text.map(|text| {
        Profile::parse(&text).map_err(|problem| Diagnostic::in_file(Code::Unparsable, &path, &problem).into())
    })
    .transpose()
}

fn missing(store: &Store) -> Error {
    let path = store.path(FILE);
    Error::call(Code::NotFound, format!("There is no {}; `store permissions init` writes one.", path.display()))
}

fn subject(host: &Host, name: &str) -> Subject {
    Subject { hosts: vec![host.id.clone()], ..files::named(name) }
}

fn translate(profile: &Profile, host: &'static Host, row: &Permissions) -> HostPermissions {
    let mut translation =
        HostPermissions { host: host.id.clone(), allow: Vec::new(), deny: Vec::new(), warnings: Vec::new() };
    let mut unenforced: Vec<&PermissionRule> = Vec::new();
    let denials = profile.deny.iter().map(|rule| (rule, Decision::Deny));
    for (rule, decision) in denials.chain(profile.allow.iter().map(|rule| (rule, Decision::Allow))) {
        let (label, name) = (rule.label(), &host.name);
        let mut warn = |code, detail| translation.warnings.push(Change::warn(code, subject(host, &label), detail));
        if let Some(denial) = unenforced.iter().find(|it| decision == Decision::Allow && it.may_overlap(rule)) {
            let denial = denial.label();
            warn(
                Code::HeldBack,
                format!(
                    "Left out the approval \"{label}\", since {name} cannot enforce the denial \"{denial}\" inside it."
                ),
            );
            continue;
        }
        let entries = match row {
            Permissions::RuleLists { .. } => lists::translate(rule, decision),
            Permissions::PolicyFile { .. } => policy::translate(host, rule, decision),
        };
        match (entries, decision) {
            (Err(why), Decision::Allow) => {
                warn(Code::Unsupported, format!("Left out the approval \"{label}\" for {name}: {why}."))
            }
            (Err(why), Decision::Deny) => {
                warn(Code::Unsupported, format!("{name} does NOT enforce the denial \"{label}\": {why}."));
                unenforced.push(rule);
            }
            (Ok(Entries { values, loss }), _) => {
                loss.inspect(|loss| warn(Code::Lossy, format!("{name} takes only part of \"{label}\": {loss}.")));
                let list = if decision == Decision::Allow { &mut translation.allow } else { &mut translation.deny };
                for value in values {
                    if !list.contains(&value) {
                        list.push(value);
                    }
                }
            }
        }
    }
    translation
}

/// Approvals and denials share one file, so that the first never arrive without the second.
fn claims(store: &Store, host: &Host, row: &Permissions, translation: &HostPermissions) -> Result<Vec<Claim>> {
    let (Permissions::RuleLists { file, .. } | Permissions::PolicyFile { file }) = row;
    let Some(path) = store.resolve(host, file) else { return Ok(Vec::new()) };
    let lists = [("allow", &translation.allow), ("deny", &translation.deny)];
    match row {
        Permissions::RuleLists { format, root, .. } => {
            let item = |list: &str, value: &Value| {
                let at = [root.as_slice(), &[list.to_owned()]].concat();
                let desired = Desired::Item {
                    format: *format,
                    at,
                    identity: String::new(),
                    value: value.clone(),
                    ownership: Ownership::Whole,
                };
                Claim::new(&path, desired, subject(host, &format!("{list} {}", value.as_str().unwrap_or_default())))
            };
            Ok(lists.iter().flat_map(|(list, values)| values.iter().map(|value| item(list, value))).collect())
        }
        Permissions::PolicyFile { .. } if lists.iter().all(|(_, values)| values.is_empty()) => Ok(Vec::new()),
        Permissions::PolicyFile { .. } => {
            let rules = json!({ "rule": ([translation.deny.as_slice(), &translation.allow].concat()) });
            let text =
                edit::print(Format::Toml, &rules).map_err(|error| Error::call(Code::Internal, error.to_string()))?;
            Ok(vec![Claim::new(path, Desired::text(format!("{POLICY_NOTICE}\n{text}")), subject(host, FILE))])
        }
    }
}
