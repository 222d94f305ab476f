//! Keeps a connector's script, manifests, launcher and own files for as long as an item that stays needs them.

use std::collections::BTreeSet;
use std::path::Path;

use agent_connector_launcher::manifest::SCRIPT;

use super::Planner;
use super::gather::TasksByFile;
use super::task::Task;
use crate::fs::package::MODULES;
use crate::handlers::{FILES_NAME, OWN_FILES_NAME};
use crate::ids::HostId;
use crate::surface::ItemForm;

impl Planner<'_> {
    /// Plans all the tasks. The files behind a host's commands leave last, and only if its entries have left.
    pub(super) fn plan_with_handler_files(&mut self, mut pending: TasksByFile) {
        let staying = pending.files.values().flatten().filter(|task| !task.is_leaving());
        let is_install = staying.clone().next().is_some();
        let served: BTreeSet<HostId> =
            staying.filter(|task| is_named(task, FILES_NAME)).flat_map(|task| task.subject.hosts.clone()).collect();
        let may_be_needed = |task: &Task| {
            let is_unserved =
                is_named(task, FILES_NAME) && !task.subject.hosts.iter().all(|host| served.contains(host));
            task.is_leaving() && (is_unserved || !is_install && is_named(task, OWN_FILES_NAME))
        };
        let mut last =
            TasksByFile { files: pending.files.extract_if(.., |_, tasks| tasks.iter().all(may_be_needed)).collect() };
        self.plan_all(pending);

        let owners: BTreeSet<_> = last.files.values().flatten().map(|task| task.owner.clone()).collect();
        // This has each host that still has an item, with whether that item runs a handler.
        let remaining: BTreeSet<_> = (owners.iter())
            .flat_map(|owner| self.ledger.slots_of(owner).map(move |(_, record)| (owner, record)))
            .filter_map(|(owner, record)| {
                Some((owner, record.owners.hosts_of(owner), record.surface()?.facts().form == ItemForm::Handler))
            })
            .flat_map(|(owner, hosts, runs)| hosts.iter().map(move |host| (owner, host.clone(), runs)))
            .collect();
        let has_own_files = last.files.values().flatten().any(|task| is_named(task, OWN_FILES_NAME));
        last.files.retain(|(path, _), tasks| {
            // A server or a prompt may name a file in either copy, and a server may start through the script.
            let is_in_copy = tasks.iter().any(|task| is_named(task, OWN_FILES_NAME))
                || has_own_files && Path::new(path).ends_with(SCRIPT)
                || !is_install && Path::new(path).iter().any(|name| name == MODULES);
            let needs_it = |task: &Task, host: &HostId| {
                let has = |runs| remaining.contains(&(&task.owner, host.clone(), runs));
                !served.contains(host) && (has(true) || is_in_copy && has(false))
            };
            !tasks.iter().any(|task| task.subject.hosts.iter().any(|host| needs_it(task, host)))
        });
        if !last.files.is_empty() {
            self.plan_all(last);
        }
    }
}

fn is_named(task: &Task, name: &str) -> bool {
    task.subject.surface.is_none() && task.subject.name.as_deref() == Some(name)
}
