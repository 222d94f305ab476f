//! Decides where content that is set aside waits: for good while a ledger names it, and else among the backups.

use std::collections::BTreeSet;

use super::Planner;
use super::overlay::Durability;
use crate::error::Diagnostic;
use crate::fs::hash;
use crate::fs::view::{Node, PRIVATE};
use crate::state::displaced::{self, Displaced};
use crate::state::ledger::{Ledger, Location};

/// The first release noted no holders, so what it set aside may be any project's.
const UNKNOWN_HOLDER: &str = "unknown";

impl Planner<'_> {
    /// Notes which displaced content this ledger has come to name, and lets go of what it no longer does.
    pub fn update_holders(&mut self, before: &Ledger, location: &Location) -> Result<(), Diagnostic> {
        let (old, new) = (names(before), names(&self.ledger));
        let holder = hash::short(location.path.as_os_str().as_encoded_bytes());
        for name in old.symmetric_difference(&new) {
            let Some(mut content) = Displaced::find(self.state, name, &self.overlay) else { continue };
            let place = displaced::path(self.state, name);
            if Displaced::read(&place, self.disk).is_some_and(|stored| stored.holders.is_empty()) {
                content.holders.insert(UNKNOWN_HOLDER.to_owned());
            }
            if new.contains(name) {
                content.holders.insert(holder.clone());
            } else if !content.holders.remove(&holder) {
                continue;
            }
            if content.holders.is_empty() {
                let backup = displaced::path_in_backups(self.state, self.options.stamp, name);
                self.overlay.put_record(&backup, content.to_bytes(), PRIVATE, Durability::Backup)?;
                self.overlay.put(&place, Node::Absent, Durability::Generated)?;
            } else {
                self.overlay.put_record(&place, content.to_bytes(), PRIVATE, Durability::Synced)?;
            }
        }
        Ok(())
    }

    /// Moves what may hold a secret out of the history entry, and in among the backups.
    pub fn set_secrets_aside(&mut self) -> Result<(), Diagnostic> {
        for change in self.outcome.undo.iter_mut().filter(|change| change.may_hold_secret) {
            let Some(content) = change.before.take() else { continue };
            let (name, bytes) = displaced::encode(&change.path, &change.slot, &content)?;
            let place = displaced::path_in_backups(self.state, self.options.stamp, &name);
            self.overlay.put_record(&place, bytes.into(), PRIVATE, Durability::Generated)?;
            change.set_aside = Some(name);
        }
        Ok(())
    }
}

fn names(ledger: &Ledger) -> BTreeSet<String> {
    let records = ledger.files.iter().flat_map(|(_, file)| file.slots.iter().chain(&file.alternatives));
    records.filter_map(|record| record.displaced.clone()).collect()
}
