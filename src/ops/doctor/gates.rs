//! Finds what is installed, but waits for the user to trust a folder or to approve an item.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::check;
use crate::code::Code;
use crate::engine::Snapshot;
use crate::env::{Env, Os};
use crate::fs::view::View;
use crate::fs::{hash, paths};
use crate::host::{Gate, Grant, Host, Sign};
use crate::ids::Owner;
use crate::ops::saved::Documents;
use crate::report::{Check, Status, Subject};
use crate::state::ledger::SlotRecord;
use crate::state::slot::Slot;
use crate::surface::Surface;
use crate::{edit, host};

pub fn check_all(id: &Owner, cwd: &Path, snapshot: &Snapshot) -> Vec<Check> {
    let Some(installed) = snapshot.ledger.connectors.get(id) else { return Vec::new() };
    let documents = &Documents::new(snapshot);
    let mut checks = Vec::new();
    for host in host::known(&installed.hosts) {
        checks.extend(subfolder_warning(id, host, cwd, snapshot));
        checks.extend(turned_off(id, host, snapshot));
        for gate in host.gates.iter().filter(|gate| applies(gate, snapshot.env)) {
            let guarded = snapshot.ledger.slots_of(id).filter(|(_, record)| {
                record.owners.hosts_of(id).contains(&host.id)
                    && record.surface().is_some_and(|it| gate.surfaces.contains(&it))
            });
            // The state folder holds only what the hosts' own entries point to.
            let guarded = guarded.filter(|(path, _)| !path.starts_with(&snapshot.state));
            let guarded = guarded.take(if gate.grants == Grant::Trust { 1 } else { usize::MAX });
            let slots = guarded.map(|(path, record)| GuardedSlot { host, gate, path, record, snapshot, documents });
            checks.extend(slots.filter_map(|slot| slot.warning(id)));
        }
    }
    checks
}

/// Tells whether a gate counts at this scope. A host that does not trust a project skips one person's files there too.
fn applies(gate: &Gate, env: &Env) -> bool {
    let Some(scope) = gate.scope else { return true };
    scope == env.scope
        || gate.grants == Grant::Trust && env.destination().is_in_project && scope.destination().is_in_project
}

/// Warns of each surface on which we have something, and which the host's settings turn off.
fn turned_off(id: &Owner, host: &Host, Snapshot { env, disk, ledger, .. }: &Snapshot) -> Vec<Check> {
    let ours = ledger.slots_of(id).filter(|(_, record)| record.owners.hosts_of(id).contains(&host.id));
    let warning = |surface| {
        let (file, detail) = host.turned_off(surface, env, disk)?;
        Some(check(id, Status::Warn, Code::Inactive, Subject::new([&host.id], surface, None), detail).at(file))
    };
    BTreeSet::from_iter(ours.filter_map(|(_, record)| record.surface())).into_iter().filter_map(warning).collect()
}

/// Warns of a host that skips the shared settings in a subfolder, if they hold our rules or the user is in one.
fn subfolder_warning(
    id: &Owner,
    host: &Host,
    cwd: &Path,
    Snapshot { env, disk, ledger, .. }: &Snapshot,
) -> Option<Check> {
    let row = host.permissions.as_ref().filter(|row| row.root_only && env.destination().is_committed)?;
    let settings = row.folder_list.as_ref().map_or(row.places.own(env.scope).first(), |list| Some(&list.file));
    let settings = disk.real_path(&host.resolve(settings?, env, disk)?);
    let is_below = paths::is_below(&env.project, &disk.real_path(cwd));
    let matters = |surface: &Surface| is_below || *surface == Surface::Permissions;
    let ours = ledger.files.get(&settings)?.slots.iter().filter(|record| record.owners.contains(id));
    let surfaces = BTreeSet::from_iter(ours.filter_map(SlotRecord::surface).filter(matters));
    let nouns = Vec::from_iter(surfaces.iter().map(|surface| surface.facts().noun)).join(" and ");
    let detail = format!(
        "Started in a subfolder, {} skips this file, and with it the {nouns} of {id}; start it at the top of the project.",
        host.name
    );
    let subject = Subject { hosts: vec![host.id.clone()], ..Subject::default() };
    (!surfaces.is_empty()).then(|| check(id, Status::Warn, Code::RootOnly, subject, detail).at(settings))
}

/// This is one slot of ours, with a gate that guards it.
struct GuardedSlot<'a> {
    host: &'a Host,
    gate: &'a Gate,
    path: &'a Path,
    record: &'a SlotRecord,
    snapshot: &'a Snapshot<'a>,
    documents: &'a Documents<'a>,
}

impl GuardedSlot<'_> {
    /// Returns `None` if the user has let the slot through the gate.
    fn warning(&self, id: &Owner) -> Option<Check> {
        let sign = self.deciding_sign();
        if sign.is_some_and(|sign| !sign.refuses) {
            return None;
        }
        let (host, hosts) = (&self.host.name, vec![self.host.id.clone()]);
        let remedy = self.repair_advice().unwrap_or_else(|| self.gate.remedy.clone());
        Some(match self.gate.grants {
            Grant::Trust => {
                let project = self.snapshot.env.project.display();
                let detail = format!("{host} does not trust {project}, so part of {id} is inactive there; {remedy}.");
                check(id, Status::Warn, Code::Untrusted, Subject { hosts, ..Subject::default() }, detail)
            }
            Grant::Approval => {
                let state = if sign.is_some() { "was refused" } else { "waits for approval" };
                let detail = format!("This {state} in {host}, so it is inactive; {remedy}.");
                let subject = Subject { hosts, ..self.record.subject(id) };
                check(id, Status::Warn, Code::Unapproved, subject, detail).at(self.path)
            }
        })
    }

    /// The user's consent may be on record in a file that does not parse. The remedy is then to repair that file.
    fn repair_advice(&self) -> Option<String> {
        let Snapshot { env, disk, .. } = self.snapshot;
        let files = self.gate.signs.iter().flat_map(|sign| self.host.resolve_all(&sign.files, env, disk));
        files.filter(|file| self.documents.read(file, self.gate.format).is_none()).find_map(|file| {
            let error = edit::read(self.gate.format, &disk.text(&file)?).err()?;
            Some(format!("repair {}, which does not parse ({error})", file.display()))
        })
    }

    /// Returns the sign of consent or refusal that is on record for the project, or else for the nearest folder above.
    fn deciding_sign(&self) -> Option<&Sign> {
        let project = &self.snapshot.env.project;
        let top = project.ancestors().find(|folder| self.snapshot.disk.exists(&folder.join(".git"))).unwrap_or(project);
        let mut folders = project.ancestors().take_while(|folder| self.gate.inherited || folder.starts_with(top));
        folders.find_map(|folder| self.gate.signs.iter().find(|sign| self.is_found(sign, folder)))
    }

    fn is_found(&self, sign: &Sign, folder: &Path) -> bool {
        let Snapshot { env, disk, .. } = self.snapshot;
        let variable = sign.variable.as_ref().and_then(|name| env.var(name));
        let in_file = |file: &Path| {
            self.documents.read(file, self.gate.format).is_some_and(|root| self.holds(&root, &sign.key, sign, folder))
        };
        variable.is_some_and(|value| self.holds(&value.into(), &[], sign, folder))
            || self.host.resolve_all(&sign.files, env, disk).iter().any(|file| in_file(file))
    }

    /// Tells whether `steps` lead from `value` to what the sign asks for.
    fn holds(&self, value: &Value, steps: &[String], sign: &Sign, folder: &Path) -> bool {
        if let Some((step, rest)) = steps.split_first() {
            let mut members = value.as_object().into_iter().flatten();
            return members.any(|(key, member)| self.fits(step, key, folder) && self.holds(member, rest, sign, folder));
        }
        match (&sign.is, value) {
            (None, _) => true,
            (_, Value::Array(elements)) => elements.iter().any(|element| self.holds(element, &[], sign, folder)),
            (Some(Value::String(pattern)), Value::String(text)) => self.fits(pattern, text, folder),
            (Some(wanted), _) => wanted == value,
        }
    }

    /// Tells whether a key or a value in the host's file is what a pattern of the row stands for.
    fn fits(&self, pattern: &str, text: &str, folder: &Path) -> bool {
        let is_folder = |path: &Path| match self.snapshot.env.os {
            Os::Windows => folded(path) == folded(folder),
            Os::Linux | Os::Macos => path == folder,
        };
        match pattern {
            "<folder>" => is_folder(Path::new(text)),
            "<child>" => Path::new(text).parent().is_some_and(is_folder),
            _ => self.fill(pattern).is_some_and(|filled| filled == text),
        }
    }

    /// Returns `None` if this slot has nothing for one of the placeholders.
    fn fill(&self, pattern: &str) -> Option<String> {
        let mut pieces = pattern.split(['<', '>']);
        let mut filled = pieces.next()?.to_owned();
        while let (Some(placeholder), Some(text)) = (pieces.next(), pieces.next()) {
            filled += &match (placeholder, &self.record.slot) {
                ("name", _) => self.record.name.clone()?,
                ("file", _) => self.path.to_str()?.to_owned(),
                ("sha256", _) => hash::hex(self.snapshot.disk.text(self.path)?, 64),
                ("list", Slot::Item { at, .. }) => snake_case(at.last()?),
                ("index", slot) => self.documents.find(self.path, slot)?.index?.to_string(),
                _ => return None,
            };
            filled += text;
        }
        Some(filled)
    }
}

/// Returns one spelling for all the ways to write a path on Windows.
fn folded(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/").trim_end_matches('/').to_lowercase()
}

fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
