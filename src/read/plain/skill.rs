//! Reads a skill from its folder, and writes its `SKILL.md`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};

use crate::code::Code;
use crate::connector::folder::FileSearch;
use crate::connector::{ResourceFile, SKILL_FILE, Skill, ToolPolicy};
use crate::edit::frontmatter;
use crate::error::Diagnostic;
use crate::fs::view::View;
use crate::fs::{files, paths};
use crate::read::fields::{take_flag, take_text, tool_list};

pub fn load(view: &dyn View, folder: &Path) -> Result<Skill, Diagnostic> {
    from_files(folder, &files(view, folder)?)
}

/// Returns every file of the skill as it is, by its path inside the folder.
pub fn files(view: &dyn View, folder: &Path) -> Result<BTreeMap<String, ResourceFile>, Diagnostic> {
    if !view.is_file(&folder.join(SKILL_FILE)) {
        let detail = format!("{} is not a folder with a SKILL.md; pass the skill's own folder.", folder.display());
        return Err(Diagnostic::new(Code::NotFound, detail).at(folder));
    }
    let real = real_folders(view, folder);
    let (inside, outside) = (real.iter().map(PathBuf::as_path).collect(), (Code::Unreadable, "the skill's folder"));
    let found = FileSearch { view, top: folder, inside, outside, wants: &mut |_, _| true }.run();
    let found = found.map_err(|problem| Diagnostic { code: Code::Unreadable, ..problem })?;
    let read = |path: PathBuf| Ok((paths::from(folder, &path), files::read(view, &path)?.into()));
    found.into_iter().map(read).collect()
}

/// Returns the real folders in which a skill's files may lie. Dotfile managers link each file alone, so the folder that
/// really holds the `SKILL.md` is one of them.
pub(in crate::read) fn real_folders(view: &dyn View, folder: &Path) -> Vec<PathBuf> {
    let (real, real_main) = (view.real_path(folder), view.real_path(&folder.join(SKILL_FILE)));
    let beside_main = real_main.parent().filter(|_| real_main.ends_with(SKILL_FILE));
    [real].into_iter().chain(beside_main.map(Path::to_owned)).collect()
}

pub fn from_files(folder: &Path, files: &BTreeMap<String, ResourceFile>) -> Result<Skill, Diagnostic> {
    let (path, mut resources) = (folder.join(SKILL_FILE), files.clone());
    let misspelt =
        || Diagnostic::new(Code::NotFound, format!("{} must be spelled SKILL.md.", path.display())).at(&path);
    let main = resources.remove(SKILL_FILE).ok_or_else(misspelt)?;
    Ok(Skill { resources, ..from_text(folder, &main.bytes)? })
}

/// Returns the skill that a `SKILL.md` alone makes.
pub fn from_text(folder: &Path, bytes: &[u8]) -> Result<Skill, Diagnostic> {
    let (fields, body) = super::parse(bytes, &folder.join(SKILL_FILE))?;
    Ok(from_frontmatter(fields, &body, &folder.file_name().unwrap_or_default().to_string_lossy()))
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
        ..Skill::default()
    }
}

/// Returns the text of `SKILL.md`, which [`load`] reads back as the same skill.
pub fn text(skill: &Skill) -> String {
    let mut fields = super::present([
        ("name", Some(json!(skill.name))),
        ("description", Some(json!(skill.description))),
        ("allowed-tools", skill.tools.allow.as_ref().map(|allow| json!(allow))),
        ("disallowed-tools", (!skill.tools.deny.is_empty()).then(|| json!(skill.tools.deny))),
        ("model", skill.model.as_ref().map(|model| json!(model))),
        ("disable-model-invocation", skill.disable_model_invocation.then_some(json!(true))),
    ]);
    fields.extend(skill.extra.clone());
    frontmatter::write(&fields, &skill.body)
}
