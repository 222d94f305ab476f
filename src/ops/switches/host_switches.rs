//! Turns a project's items off for one user, with each host's own switch.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use super::find::Item;
use super::{Wanted, set_aside};
use crate::claim::{Claim, Desired, Ownership};
use crate::code::Code;
use crate::connector::SKILL_FILE;
use crate::edit;
use crate::engine::{CallContext, PlanRequest, Snapshot};
use crate::fs::paths;
use crate::host::{self, Host, OffSwitch, fill};
use crate::ids::{Name, Owner};
use crate::ops::saved::Documents;
use crate::ops::{advice, local};
use crate::plan::OwnerClaims;
use crate::report::{Change, Subject};
use crate::state::ledger::{Installed, SlotRecord};
use crate::state::slot::Slot;
use crate::surface::Surface;

/// All the connector's switches are claimed anew, so they follow the hosts that the team has now.
pub fn request(
    id: &Name,
    items: &[Item],
    wanted: Wanted,
    context: &CallContext,
    snapshot: &Snapshot,
    team: &Snapshot,
) -> PlanRequest {
    let (owner, team_owner) = (Owner::OffSwitches(id.clone()), Owner::Connector(id.clone()));
    let mut state = snapshot.ledger.connectors.get(&owner).cloned().unwrap_or_default();
    let of_team = team.ledger.connectors.get(&team_owner);
    let mut notes = Vec::from_iter(items.iter().filter_map(|item| set_switch(&mut state, item, wanted, of_team)));

    let recorded = of_team.map(|it| it.hosts.clone()).unwrap_or_default();
    let named = context.targets.as_deref().map(host::ids_of);
    state.hosts = &recorded & &named.map_or(recorded.clone(), |named| &named | &state.hosts);
    let mut claims = Vec::new();
    for item in Vec::from_iter(state.disabled.iter().filter_map(|selector| Item::parse(selector))) {
        let (before, slots) = (claims.len(), Vec::from_iter(item.slots(&team_owner, &team.ledger)));
        for host in host::known(&state.hosts) {
            let own = Vec::from_iter(
                slots.iter().copied().filter(|(_, record)| record.owners.hosts_of(&team_owner).contains(&host.id)),
            );
            let is_unnamed_hook = item.surface == Surface::Hooks && host.hooks.is_some();
            let switched = Switched { host, item: &item, slots: &own, team };
            match switched.claims(state.everywhere.contains(&item.selector()), snapshot) {
                _ if own.is_empty() && !is_unnamed_hook => {}
                Ok(more) => claims.extend(more),
                Err(note) => notes.extend(items.contains(&item).then_some(*note)),
            }
        }
        // An item that no host could turn off is still on.
        if claims.len() == before && items.contains(&item) {
            state.disabled.remove(&item.selector());
        }
    }
    state.everywhere = &state.everywhere & &state.disabled;
    let next_steps = advice::restarts(&recorded);
    let mut claimed =
        OwnerClaims { installed: (!state.disabled.is_empty()).then_some(state), ..OwnerClaims::new(owner, claims) };
    notes.extend(local::leave_tracked_files(&mut claimed, &context.tracked_files(), snapshot));
    PlanRequest { owners: vec![claimed], notes, next_steps, ..PlanRequest::default() }
}

/// Records that an item is off or on for this user. Returns a note if there was no switch of theirs to take back.
fn set_switch(state: &mut Installed, item: &Item, wanted: Wanted, of_team: Option<&Installed>) -> Option<Change> {
    let selector = item.selector();
    if let Wanted::Off { everywhere } = wanted {
        state.everywhere.extend(everywhere.then(|| selector.clone()));
        state.disabled.insert(selector);
        None
    } else if state.disabled.remove(&selector) {
        state.everywhere.remove(&selector);
        None
    } else if of_team.is_some_and(|it| it.disabled.contains(&selector)) {
        let detail = format!("The project has turned {selector} off for everyone; enable it at project scope.");
        Some(Change::warn(Code::Shared, Subject::default(), detail))
    } else {
        Some(set_aside::unchanged(item, "on"))
    }
}

/// This is one item on one host.
struct Switched<'a> {
    host: &'static Host,
    item: &'a Item,
    slots: &'a [(&'a Path, &'a SlotRecord)],
    team: &'a Snapshot<'a>,
}

impl Switched<'_> {
    /// Returns the claims that set the host's switch, or a warning that says why the item stays on.
    fn claims(&self, everywhere: bool, Snapshot { env, disk, .. }: &Snapshot) -> Result<Vec<Claim>, Box<Change>> {
        let Switched { host, item, .. } = *self;
        let (subject, selector) = (Subject::new([&host.id], item.surface, Some(&item.name)), item.selector());
        let warning = |code, detail: String| Box::new(Change::warn(code, subject.clone(), detail));
        let switch = host.off_switches.iter().find(|switch| switch.surfaces.contains(&item.surface));
        let found = switch
            .and_then(|switch| Some((switch, host.file_to_edit(&switch.files, env, disk)?, self.desired(switch)?)));
        let Some((switch, file, desired)) = found else {
            let detail = format!(
                "{} has no switch with which one person turns off {selector}, so it stays on there.",
                host.name
            );
            return Err(warning(Code::Unsupported, detail));
        };
        if switch.everywhere && !everywhere {
            let detail = format!(
                "{} can turn off {selector} only in all your projects, so it stays on there; to agree to that, use `everywhere` (--everywhere).",
                host.name
            );
            return Err(warning(Code::NeedsEverywhere, detail));
        }
        let shared = switch
            .replaces
            .as_ref()
            .and_then(|rule| Documents::new(self.team).read(&host.resolve(rule, env, disk)?, switch.format));
        let repeated =
            shared.and_then(|shared| edit::value_at(&shared, &switch.key)?.as_array().cloned()).unwrap_or_default();
        let all = repeated.into_iter().map(|value| element(switch, switch.key.clone(), value)).chain([desired]);
        Ok(all.map(|desired| Claim::new(&file, desired, subject.clone())).collect())
    }

    /// Returns `None` if the switch needs a file, and the item has none of its own.
    fn desired(&self, switch: &OffSwitch) -> Option<Desired> {
        let files = self.slots.iter().filter(|(_, record)| record.slot == Slot::File).map(|(path, _)| *path);
        let skill_files = BTreeSet::from_iter(files.clone().filter(|path| path.ends_with(SKILL_FILE)));
        let main = skill_files.into_iter().min_by_key(|path| path.as_os_str().len()).or(files.clone().next());
        let template = switch.value.as_ref().or(switch.element.as_ref())?;
        if main.is_none() && fill::pointer_to(template, "<file>").is_some() {
            return None;
        }
        let values = [("<name>", self.item.name.clone().into()), ("<file>", main.map(paths::slashed).into())];
        let at = Vec::from_iter(switch.key.iter().map(|key| fill::text(key, &values)));
        let mut value = fill::value(template, &values);
        let documents = Documents::new(self.team);
        for entry in self.slots.iter().filter_map(|(path, record)| documents.find(path, &record.slot)) {
            for key in switch.repeats.iter().filter(|key| !entry.value[key].is_null()) {
                value[key] = entry.value[key].clone();
            }
        }
        Some(match switch.value {
            Some(_) => Desired::Key { format: switch.format, at, value, ownership: Ownership::Whole },
            None => element(switch, at, value),
        })
    }
}

fn element(switch: &OffSwitch, at: Vec<String>, value: Value) -> Desired {
    Desired::Item { format: switch.format, at, identity: String::new(), value, ownership: Ownership::Whole }
}
