//! Tells what is installed, and which hosts a machine has.

use std::collections::BTreeSet;

use serde::Serialize;
use ts_rs::TS;

use crate::destination::Scope;
use crate::engine::{CallContext, Snapshot};
use crate::error::Result;
use crate::host::Detected;
use crate::ids::{HostId, Owner};
use crate::state::ledger::{Installed, Ledger, Origin};
use crate::state::sources::SourceRecord;

/// An installation is one connector at one scope.
#[derive(Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct Installation {
    /// This is the connector's id.
    pub id: String,
    /// This is the connector's version, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// This is the scope that was asked about.
    pub scope: Scope,
    /// These are the hosts that it was installed for.
    pub hosts: BTreeSet<HostId>,
    /// This is the connector's description, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// This is where the connector came from, if it was added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<InstalledSource>,
    /// These selectors name the items that are turned off. At local scope, they include the project's items that are off for this user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub disabled: Option<Vec<String>>,
}

/// This says where an added connector came from.
#[derive(Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct InstalledSource {
    /// This is a URL or a folder. It is empty for a folder that only another machine knows.
    pub location: String,
    /// This is the branch, tag or commit that the user named.
    #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// This commit is installed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// This is the entry of a marketplace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plugin: Option<String>,
}

/// Lists the connectors that are installed at this scope.
pub fn status(context: &CallContext) -> Result<Vec<Installation>> {
    let Snapshot { mut ledger, location, env, state, disk, .. } = Snapshot::take(&context.env)?;
    ledger.check_intact(None, &location)?;
    merge_off_switches(&mut ledger);
    let is_asked = |hosts: &BTreeSet<HostId>| {
        context.targets.as_ref().is_none_or(|targets| targets.iter().any(|host| hosts.contains(&host.id)))
    };
    let connectors =
        ledger.connectors.into_iter().filter(|(id, installed)| id.connector().is_some() && is_asked(&installed.hosts));
    let source = |id: &Owner, origin: Origin| {
        let folder = || {
            Some(SourceRecord::load(&SourceRecord::path(&state, &location, id), &disk).folder?.display().to_string())
        };
        let Origin { reference, commit, plugin_commit, plugin, .. } = origin;
        InstalledSource {
            location: origin.location.or_else(folder).unwrap_or_default(),
            reference,
            commit: commit.or(plugin_commit),
            plugin,
        }
    };
    let installation = |(id, it): (Owner, Installed)| Installation {
        source: it.source.map(|origin| source(&id, origin)),
        id: id.to_string(),
        version: it.version,
        scope: env.scope,
        hosts: it.hosts,
        description: it.description,
        disabled: Some(Vec::from_iter(it.disabled)).filter(|items| !items.is_empty()),
    };
    Ok(connectors.map(installation).collect())
}

/// Lists the project's items that this user has turned off under the connector that has them.
fn merge_off_switches(ledger: &mut Ledger) {
    let all = Vec::from_iter(ledger.connectors.extract_if(.., |owner, _| matches!(owner, Owner::OffSwitches(_))));
    for (owner, switches) in all {
        let Owner::OffSwitches(id) = owner else { continue };
        let installed = ledger.connectors.entry(Owner::Connector(id)).or_default();
        installed.hosts.extend(switches.hosts);
        installed.disabled.extend(switches.disabled);
    }
}

/// Lists the hosts that are found on this machine, each with what gave it away.
pub fn detect(context: &CallContext) -> Vec<Detected> {
    Snapshot::take(&context.env).unwrap_or_else(|_| Snapshot::without_ledger(&context.env)).detect()
}
