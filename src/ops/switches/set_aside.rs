//! Moves an item's claims between the hosts' files and the file in which they wait while it is disabled.

use std::collections::BTreeMap;
use std::path::Path;

use super::find::Item;
use crate::claim::{Claim, Desired, Ownership};
use crate::code::Code;
use crate::engine::{PlanRequest, Snapshot};
use crate::fs::links::Follower;
use crate::fs::paths;
use crate::ids::{Name, Owner};
use crate::ops::advice;
use crate::plan::OwnerClaims;
use crate::plan::boundary::WriteBoundary;
use crate::plan::judge::SlotState;
use crate::plan::open_file::OpenFile;
use crate::report::{Change, Subject};
use crate::state::disabled::DisabledItem;
use crate::state::ledger::{Installed, SlotRecord};
use crate::state::slot::{Content, Slot};
use crate::state::{fields, secrets};

/// Takes the claims of the disabled items out of an install's request, and claims their files instead.
pub fn set_disabled_aside(request: &mut PlanRequest, snapshot: &Snapshot) {
    let Snapshot { env, location, disk, .. } = snapshot;
    let claimed = &mut request.owners[0];
    let Some(installed) = claimed.installed.as_ref().filter(|it| !it.disabled.is_empty()) else { return };
    let mut aside =
        BTreeMap::from_iter(installed.disabled.iter().filter_map(|it| Some((Item::parse(it)?, Vec::new()))));
    for claim in std::mem::take(&mut claimed.claims) {
        let is_scaffold = matches!(claim.desired, Desired::Key { ownership: Ownership::Scaffold, .. });
        match Item::of(&claim.subject).filter(|_| !is_scaffold).and_then(|item| aside.get_mut(&item)) {
            Some(of_item) => of_item.push(claim),
            None => claimed.claims.push(claim),
        }
    }
    request.notes.retain(|note| Item::of(&note.subject).is_none_or(|item| !aside.contains_key(&item)));
    let others = claimed.only_hosts.as_ref().map(|only| &installed.hosts - only).unwrap_or_default();
    for (item, mut claims) in aside {
        let last = DisabledItem::load(&DisabledItem::path(env, &claimed.owner.to_string(), &item.selector()), disk);
        claims.extend(last.unwrap_or_default().claims(item.surface, &others, location));
        claimed.claims.push(file_claim(&claimed.owner, &item, &DisabledItem::of(claims, location, disk), snapshot));
    }
}

/// Moves items from the hosts' files into their own. An edited item stays on, unless `force` is set.
pub fn take_out(id: &Name, items: &[Item], force: bool, snapshot: &Snapshot) -> PlanRequest {
    let (owner, mut installed) = ledger_entry(id, snapshot);
    let (mut claims, mut notes, mut covered) = (Vec::new(), Vec::new(), Vec::new());
    for item in items {
        if installed.disabled.contains(&item.selector()) {
            notes.push(unchanged(item, "off"));
            continue;
        }
        let found = Vec::from_iter(
            item.slots(&owner, &snapshot.ledger)
                .map(|(path, record)| (path, read_claim(&owner, path, record, snapshot))),
        );
        if let Some((path, _)) = found.iter().find(|(_, claim)| matches!(claim, Err(SlotState::Edited)) && !force) {
            let detail =
                format!("Left {} on, since it was edited; use force to turn it off after a backup.", item.selector());
            notes.push(Change::warn(Code::Edited, subject(item), detail).at(path));
            continue;
        }
        let incomplete = found.iter().any(|(_, claim)| claim.is_err());
        let readable = found.into_iter().filter_map(|(_, claim)| claim.ok()).collect();
        let mut aside = DisabledItem::of(readable, &snapshot.location, &snapshot.disk);
        aside.incomplete = incomplete;
        claims.push(file_claim(&owner, item, &aside, snapshot));
        installed.disabled.insert(item.selector());
        covered.push(item);
    }
    let next_steps = advice::restarts(&installed.hosts);
    let owners = vec![claims_about(owner, installed, claims, &covered)];
    PlanRequest { owners, notes, next_steps, ..PlanRequest::default() }
}

/// Moves disabled items back into the hosts' files.
pub fn bring_back(id: &Name, items: &[Item], snapshot: &Snapshot) -> PlanRequest {
    let (owner, mut installed) = ledger_entry(id, snapshot);
    let (mut request, mut claims, mut covered) = (PlanRequest::default(), Vec::new(), Vec::new());
    for item in items {
        if !installed.disabled.remove(&item.selector()) {
            request.notes.push(unchanged(item, "on"));
            continue;
        }
        let aside = DisabledItem::load(&DisabledItem::path(snapshot.env, id, &item.selector()), &snapshot.disk);
        if !aside.as_ref().is_ok_and(|aside| !aside.incomplete) {
            let cause = aside.as_ref().err().map_or(String::new(), |problem| format!("{} ", problem.detail));
            let detail =
                format!("{cause}Not all of {} was kept; install {id} again to bring back the rest.", item.selector());
            request.notes.push(Change::warn(Code::Missing, subject(item), detail));
        }
        claims.extend(aside.unwrap_or_default().claims(item.surface, &installed.hosts, &snapshot.location));
        covered.push(item);
    }
    request.next_steps = advice::restarts(&installed.hosts);
    request.owners.push(OwnerClaims { needs_vetting: true, ..claims_about(owner, installed, claims, &covered) });
    request
}

fn ledger_entry(id: &Name, snapshot: &Snapshot) -> (Owner, Installed) {
    let owner = Owner::Connector(id.clone());
    let installed = snapshot.ledger.connectors.get(&owner).cloned().unwrap_or_default();
    (owner, installed)
}

/// Returns claims that leave all but these items as they are.
fn claims_about(owner: Owner, installed: Installed, claims: Vec<Claim>, items: &[&Item]) -> OwnerClaims {
    let parts = |item: &&Item| {
        let name = item.surface.sole_name().is_none().then(|| item.name.clone());
        [(Some(item.surface), name), (None, Some(file_name(item)))]
    };
    OwnerClaims {
        only_items: Some(items.iter().flat_map(parts).collect()),
        installed: Some(installed),
        ..OwnerClaims::new(owner, claims)
    }
}

/// Returns the name that ledgers and reports give to a disabled item's file.
fn file_name(item: &Item) -> String {
    format!("disabled {}", item.selector())
}

fn file_claim(owner: &Owner, item: &Item, aside: &DisabledItem, Snapshot { env, .. }: &Snapshot) -> Claim {
    let desired = Desired::File {
        bytes: aside.to_text().into_bytes().into(),
        executable: false,
        private: !env.destination().is_committed,
    };
    let subject = Subject { name: Some(file_name(item)), ..Subject::default() };
    Claim::new(DisabledItem::path(env, &owner.to_string(), &item.selector()), desired, subject)
}

fn subject(item: &Item) -> Subject {
    Subject::new([], item.surface, Some(&item.name))
}

pub fn unchanged(item: &Item, state: &str) -> Change {
    let detail = format!("{} is {state} already.", item.selector());
    Change::unchanged(Subject::default(), detail)
}

/// Returns the claim that wrote what is in a slot, or else what is there instead.
fn read_claim(
    owner: &Owner,
    path: &Path,
    record: &SlotRecord,
    Snapshot { env, disk, ledger, .. }: &Snapshot,
) -> Result<Claim, SlotState> {
    // A cloned ledger may lead anywhere, and what is read here ends up in a commit.
    let links = &mut Follower::new(disk);
    let real = WriteBoundary::new(env, disk).locate(path, record.slot.open_as(), links);
    let file = real.and_then(|real| {
        OpenFile::open(&real, record.slot.open_as(), None, ledger.files.get(path).map(|it| &**it), disk)
    });
    let (format, found) =
        file.and_then(|file| Ok((file.format, file.find(&record.slot)?))).map_err(|_| SlotState::Edited)?;
    let content = match (SlotState::of(path, &found, Some(record)), found.content) {
        (SlotState::Ours, Some(content)) => content,
        (state, _) => return Err(state),
    };
    let value = content.value().map(|value| match record.ownership {
        Ownership::Fields => fields::select(&secrets::conceal(value, &record.secrets), |field| {
            record.fingerprint.fields.contains_key(field)
        }),
        Ownership::Whole | Ownership::Scaffold => value.clone(),
    });
    let ownership = record.ownership;
    let desired = match (record.slot.clone(), content, format.zip(value)) {
        (Slot::File, Content::File(file), _) => {
            let private = file.is_private() && !env.destination().is_committed;
            Desired::File { bytes: file.bytes, executable: record.fingerprint.executable, private }
        }
        (Slot::Link, Content::Link(target), _) => {
            Desired::Link { target: paths::join(path, &format!("../{}", paths::slashed(&target))) }
        }
        (Slot::Block { id }, Content::Block(source), _) => Desired::Block { id, source },
        (Slot::Key { at }, _, Some((format, value))) => Desired::Key { format, at, value, ownership },
        (Slot::Item { at, identity, .. }, _, Some((format, value))) => {
            Desired::Item { format, at, identity, value, ownership }
        }
        _ => return Err(SlotState::Nothing),
    };
    Ok(Claim::new(path, desired, record.subject(owner)))
}
