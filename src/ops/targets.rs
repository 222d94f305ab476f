//! Works out which hosts an install is for.

use std::collections::BTreeSet;

use crate::connector::Connector;
use crate::engine::{CallContext, Snapshot};
use crate::host::{self, Host};
use crate::ids::HostId;
use crate::state::ledger::Installed;

/// These are the hosts of one run.
pub struct RunTargets {
    pub hosts: Vec<&'static Host>,
    /// The definition's list no longer has these, so they lose what they have.
    pub dropped: BTreeSet<HostId>,
    /// The ledger is to remember this as the definition's list.
    pub list: Option<BTreeSet<HostId>>,
}

impl RunTargets {
    /// Hosts that the call names come first. Otherwise the recorded hosts follow any change in the definition's list.
    pub fn of(context: &CallContext, connector: &Connector, snapshot: &Snapshot) -> RunTargets {
        let list = own_list(connector);
        let last = snapshot.ledger.connectors.get(&connector.owner());
        let recorded = last.map_or(Some(list.clone()), |last| last.targets.clone());
        let now = if list.is_empty() && recorded.is_none() { None } else { Some(list.clone()) };
        let keeping = |hosts, list| RunTargets { hosts, dropped: BTreeSet::new(), list };
        match (&context.targets, last) {
            // A change in the list waits for a run that names no hosts.
            (Some(named), _) => keeping(named.clone(), recorded.or(now)),
            (None, None) if list.is_empty() => keeping(snapshot.detected_hosts(), now),
            (None, None) => keeping(host::known(&list), now),
            (None, Some(last)) => {
                let hosts = following(last, &list);
                RunTargets { dropped: &last.hosts - &hosts, hosts: host::known(&hosts), list: now }
            }
        }
    }
}

/// Returns the recorded hosts, changed as the definition's list has changed. A host that the user added or took out by
/// name stays that way.
fn following(last: &Installed, list: &BTreeSet<HostId>) -> BTreeSet<HostId> {
    let hosts = match last.targets.as_ref().filter(|_| !list.is_empty()) {
        None => return last.hosts.clone(),
        Some(before) if before.is_empty() => list.clone(),
        Some(before) => &(&last.hosts - &(before - list)) | &(list - before),
    };
    if hosts.is_empty() { list.clone() } else { hosts }
}

/// Returns the definition's list of hosts, which is empty if it leaves them to detection.
pub fn own_list(connector: &Connector) -> BTreeSet<HostId> {
    connector.targets().into_iter().flatten().cloned().collect()
}
