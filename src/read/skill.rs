//! A `SKILL.md` folder as a skill.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use walkdir::WalkDir;

use super::fields::{take_flag, take_text, tool_list};
use crate::connector::{MAX_BYTES, MAX_FILES, Resource, Skill, ToolPolicy};
use crate::edit::frontmatter;
use crate::fs::view::is_executable;

/// What tools leave in a folder without being asked.
const LITTER: [&str; 4] = [".git", ".DS_Store", "Thumbs.db", "__pycache__"];

/// Reads the folder as it is. Whether the name and the rest are valid is the connector's validation to say.
///
/// The error names the file, the cause and what to do.
pub fn load(folder: &Path) -> Result<Skill, String> {
    let file = folder.join("SKILL.md");
    if !file.is_file() {
        return Err(format!("{} is not a folder with a SKILL.md; pass the skill's own folder.", folder.display()));
    }
    from_files(folder, read_files(folder, &file)?)
}

pub fn from_files(folder: &Path, mut resources: BTreeMap<String, Resource>) -> Result<Skill, String> {
    let file = folder.join("SKILL.md");
    let manifest =
        resources.remove("SKILL.md").ok_or_else(|| format!("{} must be spelled SKILL.md.", file.display()))?;
    let text = super::fields::utf8(&manifest.bytes, &file)?;
    let (fields, body) = frontmatter::read(text).map_err(|error| format!("{}, {error}; fix it.", file.display()))?;
    let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
    Ok(Skill { resources, ..from_frontmatter(fields, &body, &folder_name) })
}

fn from_frontmatter(mut fields: Map<String, Value>, body: &str, folder_name: &str) -> Skill {
    let mut tools = |key| fields.shift_remove(key).as_ref().and_then(tool_list);
    let tools = ToolPolicy { allow: tools("allowed-tools"), deny: tools("disallowed-tools").unwrap_or_default() };
    Skill {
        name: take_text(&mut fields, "name").unwrap_or_else(|| folder_name.to_owned()),
        description: take_text(&mut fields, "description").unwrap_or_default(),
        model: take_text(&mut fields, "model"),
        disable_model_invocation: take_flag(&mut fields, "disable-model-invocation"),
        body: body.trim_end().to_owned(),
        tools,
        extra: fields,
        resources: BTreeMap::new(),
    }
}

/// Sizes are added up before any content is read.
fn read_files(folder: &Path, manifest: &Path) -> Result<BTreeMap<String, Resource>, String> {
    let real = |path: &Path| dunce::canonicalize(path).map_err(|error| unreadable(path, &error));
    // Dotfile managers link each file alone, so the folder that really holds SKILL.md counts as inside too.
    let manifest = real(manifest)?;
    let mut inside = vec![real(folder)?];
    inside.extend(manifest.parent().filter(|_| manifest.ends_with("SKILL.md")).map(PathBuf::from));
    let over_limit = |limit| format!("{} has more than {limit}, the limit for one connector.", folder.display());

    let (mut found, mut bytes) = (Vec::new(), 0);
    let walk = WalkDir::new(folder).min_depth(1).follow_links(true).into_iter();
    let entries = walk.filter_entry(|entry| !LITTER.iter().any(|name| entry.file_name() == *name));
    for (count, entry) in entries.enumerate() {
        let entry = entry.map_err(|error| match error.io_error() {
            Some(cause) => unreadable(error.path().unwrap_or(folder), cause),
            None => {
                format!("{} is a link to a folder that holds it; remove it.", error.path().unwrap_or(folder).display())
            }
        })?;
        let path = entry.path();
        // A skill from elsewhere could otherwise carry any file of this machine into a committed project.
        if entry.path_is_symlink() && real(path).is_ok_and(|target| !inside.iter().any(|root| target.starts_with(root)))
        {
            return Err(format!(
                "{} is a link that leaves the skill's folder; put a copy there instead.",
                path.display()
            ));
        }
        let metadata = fs::metadata(path).map_err(|error| unreadable(path, &error))?;
        if metadata.is_file() {
            bytes += metadata.len();
            found.push((entry.into_path(), is_executable(&metadata)));
        } else if !metadata.is_dir() {
            return Err(format!("{} is not an ordinary file; remove it.", path.display()));
        }
        // Links between folders can multiply entries without adding a file.
        if found.len() > MAX_FILES || count > MAX_FILES * 4 {
            return Err(over_limit("10,000 files"));
        } else if bytes > MAX_BYTES as u64 {
            return Err(over_limit("256 MiB"));
        }
    }

    let read = |(path, executable): (PathBuf, bool)| {
        let parts = path.strip_prefix(folder).unwrap_or(&path).iter().map(|part| part.to_str());
        let parts: Option<Vec<&str>> = parts.collect();
        let key = parts.ok_or_else(|| format!("The name of {} is not UTF-8; rename it.", path.display()))?.join("/");
        let bytes = fs::read(&path).map_err(|error| unreadable(&path, &error))?.into();
        Ok((key, Resource { bytes, executable }))
    };
    found.into_iter().map(read).collect()
}

fn unreadable(path: &Path, cause: &std::io::Error) -> String {
    let is_dangling = path.is_symlink() && !path.exists();
    let cause = if is_dangling { "it is a link to nothing".to_owned() } else { cause.to_string() };
    format!("{} cannot be read: {cause}.", path.display())
}
