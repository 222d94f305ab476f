//! A committed ledger may be a stranger's, so its word alone makes nothing ours to remove.
//!
//! A record counts only if a host's row could have put that slot there, or if this machine's history shows that we did.
//! So a row that drops a place strands what a teammate installed there, and should keep it under `also`.

use std::path::{Path, PathBuf};

use super::Planner;
use crate::claim::Ownership;
use crate::code::Code;
use crate::edit::block;
use crate::fs::paths;
use crate::handlers::command;
use crate::host::{self, ActionShape, Host, fill};
use crate::ids::Owner;
use crate::report::{Change, Subject};
use crate::state::fingerprint::Fingerprint;
use crate::state::history::History;
use crate::state::ledger::{OrUnknown, SlotRecord};
use crate::state::slot::{Content, Slot};
use crate::surface::Surface;

impl Planner<'_> {
    pub(super) fn may_be_ours(&self, owner: &Owner, path: &Path, record: &SlotRecord) -> bool {
        let was_written_here = || {
            let writes = self.own_writes.get_or_init(|| History::of(self.env, self.state).last_writes());
            writes.contains_key(&(path.to_owned(), record.slot.clone()))
        };
        !self.env.destination().is_committed || self.has_known_place(owner, path, record) || was_written_here()
    }

    /// Tells whether a renderer could have made this claim, which was read from the project.
    pub(super) fn could_be_rendered(
        &self,
        owner: &Owner,
        path: &Path,
        slot: &Slot,
        subject: &Subject,
        content: &Content,
    ) -> bool {
        let record =
            SlotRecord::new(slot.clone(), owner.clone(), subject.clone(), Ownership::Whole, Fingerprint::default());
        let is_memory_file = || {
            let places = host::all().flat_map(|host| self.places_of(host, Surface::Memory));
            path.extension().is_some_and(|ext| ext == "md")
                || places.into_iter().any(|place| paths::is_within(&place, path))
        };
        let fits = match content {
            Content::Block(_) => is_memory_file(),
            Content::Link(target) => {
                self.has_known_place(owner, &paths::join(path, &format!("../{}", paths::slashed(target))), &record)
            }
            _ => true,
        };
        !self.env.destination().is_committed || fits && self.has_known_place(owner, path, &record)
    }

    fn has_known_place(&self, owner: &Owner, path: &Path, record: &SlotRecord) -> bool {
        match (&record.slot, &record.surface) {
            (Slot::File, _) if self.env.destination().holds_plugins => {
                host::is_bundle_file(&paths::from(&self.env.project, path))
            }
            (slot, _) if self.env.destination().holds_plugins => {
                matches!(slot, Slot::Key { at } if host::is_package_key(&paths::from(&self.env.project, path), at))
            }
            (Slot::Block { id }, _) => id.starts_with(&format!("{owner}/")) || id.starts_with(block::SHARED_PREFIX),
            (_, None) => paths::is_below(&command::folder(self.env, &owner.to_string()), path),
            (_, Some(OrUnknown::Unknown(_))) => false,
            (slot, &Some(OrUnknown::Known(surface))) => {
                // A skill's real copy may lie in another host's folder than that of the host which links to it.
                let named = record.owners.hosts().filter_map(|id| host::find(id));
                named.chain(host::all()).any(|host| {
                    let places = self.places.get(&(host.id.clone(), surface), || self.places_of(host, surface).into());
                    match slot {
                        Slot::File | Slot::Link => places.iter().any(|place| paths::is_below(place, path)),
                        _ => {
                            places.iter().any(|place| paths::is_within(place, path)) && takes_entry(host, surface, slot)
                        }
                    }
                })
            }
        }
    }

    /// Returns the real paths of the files and folders in which the host keeps a surface.
    fn places_of(&self, host: &Host, surface: Surface) -> Vec<PathBuf> {
        let resolve = |surface| {
            let lists = host
                .places(surface)
                .map(|it| it.at(self.env.scope))
                .into_iter()
                .flat_map(|it| [&it.paths, &it.also, &it.rules]);
            lists.flat_map(|rules| host.resolve_all(rules, self.env, self.disk)).collect::<Vec<_>>()
        };
        let mut places = resolve(surface);
        let prompts = if surface == Surface::Commands { &host.commands } else { &host.subagents };
        let older = host.hooks.as_ref().and_then(|row| row.config.as_ref()?.older.as_ref());
        for place in places.clone() {
            places.extend(match surface {
                Surface::Commands | Surface::Subagents => {
                    prompts.as_ref().and_then(|row| Some(paths::join(&place, row.body_file.as_ref()?)))
                }
                Surface::Hooks => older.map(|older| place.with_file_name(&older.file)),
                Surface::Permissions => host
                    .permissions
                    .as_ref()
                    .and_then(|row| host.resolve(&row.folder_list.as_ref()?.file, self.env, self.disk)),
                _ => None,
            });
        }
        if surface == Surface::Commands {
            places.extend(resolve(Surface::Skills));
        }
        let above_placeholders = |place: &Path| -> PathBuf {
            let inside = place.strip_prefix(&self.env.project).unwrap_or(place);
            self.env
                .project
                .join(inside.iter().take_while(|name| !name.to_string_lossy().contains('<')).collect::<PathBuf>())
        };
        let real = places.iter().map(|place| self.disk.real_path(&above_placeholders(place)));
        real.filter(|place| paths::is_below(&self.env.project, place)).collect()
    }

    /// Leaves the slot alone. Its record goes, unless a newer release may know better.
    pub(super) fn disown(&mut self, owner: &Owner, path: &Path, record: SlotRecord) {
        let (label, subject) = (record.slot.label(), record.subject(owner));
        if matches!(record.surface, Some(OrUnknown::Unknown(_))) {
            let detail = format!(
                "Kept {label}, which a newer release put there; upgrade @agent-connector/core, and uninstall again."
            );
            return self.outcome.changes.push(Change::warn(Code::LedgerNewer, subject, detail).at(path));
        }
        let detail =
            format!("Kept {label}: the ledger names it, but we never write there, so it is dropped from the ledger.");
        self.outcome.changes.push(Change::warn(Code::Foreign, subject, detail).at(path));
        self.ledger.drop_owner(owner, path, record);
    }
}

/// Tells whether the host's row puts this surface under such a key, or into such an array.
fn takes_entry(host: &Host, surface: Surface, slot: &Slot) -> bool {
    let hook_config = host.hooks.as_ref().and_then(|row| row.config.as_ref());
    match (surface, slot) {
        (Surface::Mcp, Slot::Key { at }) => {
            host.mcp.as_ref().zip(at.split_last()).is_some_and(|(row, (key, root))| {
                root == row.root || root.is_empty() && row.file_extra.contains_key(key)
            })
        }
        (Surface::Mcp, Slot::Item { at, .. }) => host.mcp.as_ref().is_some_and(|row| *at == row.root),
        (Surface::Commands, Slot::Item { at, .. }) => host.commands.iter().any(|row| row.root.as_ref() == Some(at)),
        (Surface::Subagents, Slot::Item { at, .. }) => host.subagents.iter().any(|row| row.root.as_ref() == Some(at)),
        (Surface::Hooks, Slot::Key { at }) => {
            hook_config.is_some_and(|config| matches!(&at[..], [key] if config.scaffold.contains_key(key)))
        }
        (Surface::Hooks, Slot::Item { identity, .. }) => {
            hook_config.and_then(|config| fill::pointer_to(&config.entry, "<command>")).as_ref() == Some(identity)
        }
        (Surface::Permissions, Slot::Key { at } | Slot::Item { at, .. }) => host.permissions.iter().any(|row| {
            let is_folder_list = row.folder_list.as_ref().is_some_and(|list| list.key == *at);
            is_folder_list || !row.root.is_empty() && at.starts_with(&row.root)
        }),
        (Surface::Statusline, Slot::Key { at }) => host.statusline.as_ref().is_some_and(|row| *at == row.at),
        (Surface::Actions, _) => match (host.actions.as_ref().map(|row| &row.write), slot) {
            (Some(ActionShape::Key { at: shape, .. }), Slot::Key { at }) => {
                at.len() == shape.len() && at.first() == shape.first()
            }
            (Some(ActionShape::Item { at: shape, .. }), Slot::Item { at, .. }) => at == shape,
            _ => false,
        },
        _ => false,
    }
}
