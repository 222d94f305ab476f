//! Reads the files of a source's skills, within the limits for one connector.

use std::collections::BTreeMap;

use crate::code::Code;
use crate::connector::{MAX_BYTES, MAX_FILES, Skill, SkillFiles};
use crate::error::{Error, Result};
use crate::fs::paths::join;
use crate::read::{FoundItem, HostReader};

/// Adds up the sizes of all the files before it reads any. A skill with a file that cannot be read is removed.
pub fn read(
    reader: &mut HostReader,
    skills: &mut Vec<(String, FoundItem<Skill>)>,
    needs_files: &dyn Fn(&str) -> bool,
) -> Result<BTreeMap<String, SkillFiles>> {
    let (mut lists, mut count, mut bytes) = (BTreeMap::new(), 0, 0);
    for (name, found) in skills.iter().filter(|(name, _)| needs_files(name)) {
        let files = reader.resource_files(&join(&found.path, ".."));
        let sizes = files.iter().flatten().map(|file| reader.view.size(&reader.view.real_path(file)));
        (count, bytes) = sizes.fold((count + 1, bytes), |(count, bytes), size| (count + 1, bytes + size));
        if count > MAX_FILES || bytes > MAX_BYTES as u64 || files.as_ref().is_err_and(|it| it.code == Code::TooLarge) {
            let message = format!(
                "With \"{name}\", the skills have more than 10,000 files or 256 MiB, the limit for one connector; choose fewer with `only` (--only)."
            );
            return Err(Error::call(Code::TooLarge, message));
        }
        lists.insert(name.clone(), files);
    }
    let mut all = BTreeMap::new();
    skills.retain_mut(|(name, FoundItem { item, path, .. })| {
        let Some(files) = lists.remove(name) else { return true };
        let added = files.and_then(|files| reader.add_resources(item, &join(path, ".."), files));
        all.insert(
            name.clone(),
            SkillFiles { resources: std::mem::take(&mut item.resources), original: item.original.take() },
        );
        added.map_err(|problem| reader.leave_skill_out(problem)).is_ok()
    });
    Ok(all)
}
