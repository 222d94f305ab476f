//! Finds memory that is in place, in a file that has since grown past what its host reads.

use std::collections::BTreeSet;

use super::check;
use crate::code::Code;
use crate::engine::Snapshot;
use crate::fs::view::View;
use crate::host;
use crate::ids::Owner;
use crate::render::{Effort, memory_overruns};
use crate::report::{Check, Status, Subject};
use crate::surface::Surface;

pub fn check_all(id: &Owner, snapshot: &Snapshot) -> Vec<Check> {
    let blocks = snapshot.ledger.slots_of(id).filter(|(_, record)| record.surface() == Some(Surface::Memory));
    let readers: BTreeSet<_> =
        blocks.flat_map(|(path, record)| record.owners.hosts_of(id).iter().map(move |host| (path, host))).collect();
    let mut checks = Vec::new();
    for (path, host) in readers.into_iter().filter_map(|(path, host)| Some((path, host::find(host)?))) {
        let text = || snapshot.disk.text(path).unwrap_or_default();
        for overrun in memory_overruns(host, path, text, Effort::Thorough, snapshot.env, &snapshot.disk) {
            let subject = Subject::new([&host.id], Surface::Memory, None);
            let detail = overrun.sentence("This file");
            checks.push(check(id, Status::Warn, Code::Budget, subject, detail).at(path));
        }
    }
    checks
}
