//! Reads the files of a source's skills, within the limits for one connector.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::code::Code;
use crate::connector::{MAX_BYTES, MAX_FILES, Skill, SkillFiles};
use crate::error::{Diagnostic, Error, Result};
use crate::fs::files;
use crate::fs::paths::join;
use crate::read::{FoundItem, HostReader};

/// This holds the paths of one skill's files, or says why they cannot be listed.
type Listing = Result<Vec<PathBuf>, Diagnostic>;

/// Adds up the sizes of all the files before it reads any. A skill with a file that cannot be read is removed.
pub fn read(
    reader: &mut HostReader,
    skills: &mut Vec<(String, FoundItem<Skill>)>,
    needs_files: &dyn Fn(&str) -> bool,
) -> Result<BTreeMap<String, SkillFiles>> {
    let wanted = skills.iter().filter(|(name, _)| needs_files(name));
    let folders = Vec::from_iter(wanted.map(|(name, found)| (name.clone(), join(&found.path, ".."))));
    let mut listings = list_within_limits(reader, &folders)?;
    // The view remembers each file, so the pass below finds them all read.
    let lists = Vec::from_iter(listings.values().flatten());
    reader.read_each(&lists, || false, |reader, list| list.iter().for_each(|path| _ = files::read(reader.view, path)));

    let mut all = BTreeMap::new();
    skills.retain_mut(|(name, FoundItem { item, path, .. })| {
        let Some(files) = listings.remove(name) else { return true };
        let added = files.and_then(|files| reader.add_resources(item, &join(path, ".."), files));
        all.insert(
            name.clone(),
            SkillFiles { resources: std::mem::take(&mut item.resources), original: item.original.take() },
        );
        added.map_err(|problem| reader.leave_skill_out(problem)).is_ok()
    });
    Ok(all)
}

/// Takes each skill's name with its folder, and fails at the first skill with which they are past a limit.
fn list_within_limits(reader: &mut HostReader, folders: &[(String, PathBuf)]) -> Result<BTreeMap<String, Listing>> {
    let listed = AtomicUsize::new(0);
    let list = |reader: &mut HostReader, (_, folder): &(String, PathBuf)| {
        let listing = reader.resource_files(folder);
        let count = match &listing {
            Ok(files) => 1 + files.len(),
            Err(problem) if problem.code == Code::TooLarge => 1 + MAX_FILES,
            Err(_) => 1,
        };
        listed.fetch_add(count, Ordering::Relaxed);
        let size: u64 = listing.iter().flatten().map(|file| reader.view.size(&reader.view.real_path(file))).sum();
        (listing, count, size)
    };
    let results = reader.read_each(folders, || listed.load(Ordering::Relaxed) > MAX_FILES, list);

    let (mut listings, mut files, mut bytes) = (BTreeMap::new(), 0, 0);
    for ((name, _), (listing, count, size)) in folders.iter().zip(results) {
        (files, bytes) = (files + count, bytes + size);
        if files > MAX_FILES || bytes > MAX_BYTES as u64 {
            let message = format!(
                "With \"{name}\", the skills have more than 10,000 files or 256 MiB, the limit for one connector; choose fewer with `only` (--only)."
            );
            return Err(Error::call(Code::TooLarge, message));
        }
        listings.insert(name.clone(), listing);
    }
    Ok(listings)
}
