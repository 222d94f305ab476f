//! Turns the place of a source into what the ledger records, and back.

use std::path::Path;

use crate::code::Code;
use crate::engine::Snapshot;
use crate::error::{Error, Result};
use crate::fs::paths;
use crate::fs::view::View;
use crate::ids::Owner;
use crate::source::{Address, Location};
use crate::state::ledger::Origin;
use crate::state::sources::SourceRecord;

/// Returns the text that tells one source from any other.
pub fn place_of(location: &Location, origin: &Origin) -> String {
    let inside = [("path", &origin.path), ("plugin", &origin.plugin)];
    let inside = inside.into_iter().filter_map(|(word, value)| Some(format!(", {word} {}", value.as_ref()?)));
    [location.key()].into_iter().chain(inside).collect()
}

/// Returns the path in one spelling, or `None` for the top.
pub fn inner_path(path: &str) -> Result<Option<String>> {
    let parts = Vec::from_iter(path.split(['/', '\\']).filter(|part| !["", "."].contains(part)));
    if parts.contains(&"..") || Path::new(path).has_root() || path.contains(':') {
        let message = format!("The path {path:?} must be relative, and stay inside the source.");
        return Err(Error::call(Code::OutsideRoot, message));
    }
    Ok(Some(parts.join("/")).filter(|path| !path.is_empty()))
}

/// Returns `None` for a folder outside the project, which a committed ledger may not name.
pub fn location_to_record(location: &Location, Snapshot { env, .. }: &Snapshot) -> Option<String> {
    match location {
        Location::Folder(folder) if env.destination().is_committed => {
            let inside = paths::is_within(&env.project, folder).then(|| paths::from(&env.project, folder))?;
            Some(format!("./{inside}").trim_end_matches('/').to_owned())
        }
        _ => Some(location.to_string()),
    }
}

/// A project's ledger may be a stranger's, so it can name no folder outside the project.
pub fn recorded_location(snapshot: &Snapshot, owner: &Owner, origin: &Origin) -> Result<Location> {
    let Snapshot { env, disk, .. } = snapshot;
    let refusal = |why: &str| Error::call(Code::InvalidSource, format!("The source of {owner} {why}; `add` it again."));
    origin.path.as_deref().map(inner_path).transpose()?;
    let Some(text) = &origin.location else {
        let record = SourceRecord::load(&SourceRecord::path(&snapshot.state, &snapshot.location, owner), disk);
        return record
            .folder
            .map(Location::Folder)
            .ok_or_else(|| refusal("is a folder that only another machine knows"));
    };
    if !text.starts_with('.') && !Path::new(text).is_absolute() {
        return Ok(Address::of_repository(text)?.location);
    }
    let folder = disk.real_path(&env.project.join(text));
    let is_allowed = !env.destination().is_committed || paths::is_within(&env.project, &folder);
    is_allowed.then_some(Location::Folder(folder)).ok_or_else(|| refusal("leads out of the project"))
}
