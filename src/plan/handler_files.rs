//! Keeps a connector's script, manifests and launcher for as long as an entry that stays still runs them.

use std::collections::BTreeSet;
use std::path::Path;

use super::Planner;
use super::gather::TasksByFile;
use super::task::Task;
use crate::fs::package::MODULES;
use crate::handlers::FILES_NAME;
use crate::ids::HostId;
use crate::surface::ItemForm;

impl Planner<'_> {
    /// Plans all the tasks. The files behind a host's commands leave last, and only if its entries have left.
    pub(super) fn plan_with_handler_files(&mut self, mut pending: TasksByFile) {
        let staying = pending.files.values().flatten().filter(|task| !task.is_leaving());
        let is_install = staying.clone().next().is_some();
        let served: BTreeSet<HostId> =
            staying.filter(|task| is_handler_file(task)).flat_map(|task| task.subject.hosts.clone()).collect();
        let may_be_needed = |task: &Task| {
            task.is_leaving() && is_handler_file(task) && !task.subject.hosts.iter().all(|host| served.contains(host))
        };
        let mut last =
            TasksByFile { files: pending.files.extract_if(.., |_, tasks| tasks.iter().all(may_be_needed)).collect() };
        self.plan_all(pending);

        let owners: BTreeSet<_> = last.files.values().flatten().map(|task| task.owner.clone()).collect();
        // This has each host that still has an item, with whether that item runs a handler.
        let remaining: BTreeSet<_> = (owners.iter())
            .flat_map(|owner| self.ledger.slots_of(owner).map(move |(_, record)| (owner, record)))
            .filter_map(|(owner, record)| {
                Some((owner, &record.owners[owner], record.surface()?.facts().form == ItemForm::Handler))
            })
            .flat_map(|(owner, hosts, runs)| hosts.iter().map(move |host| (owner, host.clone(), runs)))
            .collect();
        last.files.retain(|(path, _), tasks| {
            // A server or a prompt may name a file in the copy of the package.
            let is_in_copy = !is_install && Path::new(path).iter().any(|name| name == MODULES);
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

fn is_handler_file(task: &Task) -> bool {
    task.subject.surface.is_none() && task.subject.name.as_deref() == Some(FILES_NAME)
}
