//! Reads the skills in a host's folders, and the commands that were installed as skills.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::fields::take_text;
use super::{FoundItem, HostReader, plain};
use crate::code::Code;
use crate::connector::folder::FileSearch;
use crate::connector::paths::{SkillFolder, is_private};
use crate::connector::{Command, PromptSyntax, SKILL_FILE, Skill};
use crate::error::Diagnostic;
use crate::fs::files;
use crate::fs::package::MODULES;
use crate::fs::paths::{self, join};
use crate::fs::view::Kind;
use crate::host::{self, Skills};
use crate::render::{STUB, live_parts};
use crate::surface::Surface;

/// People sort skills into folders of categories, and hosts look this deep.
pub(super) const SKILL_DEPTH: usize = 3;
/// These hold what was installed for one machine.
const INSTALLED: [&str; 2] = [MODULES, ".venv"];

impl HostReader<'_> {
    pub(super) fn skills(&mut self) -> (Vec<FoundItem<Skill>>, Vec<FoundItem<Command>>) {
        let (mut skills, mut commands) = (Vec::new(), Vec::new());
        let Some(row) = &self.host.skills else { return (skills, commands) };
        let mut seen = BTreeSet::new();
        for place in self.places(&row.places) {
            for folder in self.skill_folders(&place, SKILL_DEPTH) {
                let path = folder.join(SKILL_FILE);
                let is_new = seen.insert(self.view.real_path(&folder));
                let Some(skill) = is_new.then(|| self.installed_skill(&folder)).flatten() else { continue };
                let name = skill.name.clone();
                match self.written_for(&path) {
                    Some(Surface::Commands) => {
                        commands.push(FoundItem { name, item: self.as_command(row, &path, skill), path })
                    }
                    Some(Surface::Actions) => self.leave_action_out(&path),
                    _ => skills.push(FoundItem { name, item: self.fitted_skill(&path, skill), path }),
                }
            }
        }
        (skills, commands)
    }

    /// Returns the folders below `place` that have a SKILL.md. Hosts keep their built-in skills in hidden ones.
    pub(super) fn skill_folders(&self, place: &Path, depth: usize) -> Vec<PathBuf> {
        let mut found = Vec::new();
        for name in self.view.list(place).iter().filter(|name| !name.starts_with('.') && *name != MODULES) {
            let folder = place.join(name);
            if self.view.exists(&folder.join(SKILL_FILE)) {
                found.push(folder);
            } else if depth > 1 && self.view.kind(&folder) == Kind::Folder {
                found.extend(self.skill_folders(&folder, depth - 1));
            }
        }
        found
    }

    /// A stub stands for the skill that it points to.
    fn installed_skill(&mut self, folder: &Path) -> Option<Skill> {
        let (mut skill, mut folder) = (self.skill_file(folder)?, folder.to_owned());
        let pointer = skill.body.strip_prefix(STUB).and_then(|rest| rest.split('`').nth(1)?.strip_suffix("/SKILL.md"));
        if let Some(real) = pointer {
            folder = join(&self.view.real_path(&folder), real);
            skill = self.skill_file(&folder)?;
        }
        let added = self.resource_files(&folder).and_then(|files| self.add_resources(&mut skill, &folder, files));
        added.map_err(|problem| self.leave_skill_out(problem)).ok()?;
        Some(skill)
    }

    /// Returns the skill without its resources.
    pub(super) fn skill_file(&mut self, folder: &Path) -> Option<Skill> {
        self.real(folder).and_then(|_| self.real(&folder.join(SKILL_FILE)))?;
        let file = files::read(self.view, &folder.join(SKILL_FILE));
        let skill = file.and_then(|file| {
            let skill = plain::skill::from_text(folder, &file.bytes)?;
            Ok(Skill { original: self.is_source.then_some(file.bytes), ..skill })
        });
        skill.map_err(|problem| self.leave_skill_out(problem)).ok()
    }

    pub(super) fn leave_skill_out(&mut self, problem: Diagnostic) {
        self.warnings.push(Diagnostic { detail: format!("{} The skill is left out.", problem.detail), ..problem });
    }

    /// Lists the files beside a SKILL.md. One that is private, or that no definition can hold, is left out.
    pub(super) fn resource_files(&mut self, folder: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
        let (view, main) = (self.view, folder.join(SKILL_FILE));
        let mut real_folders = plain::skill::real_folders(view, folder);
        if self.is_source {
            real_folders.push(self.env.project.clone());
        }
        let inside = Vec::from_iter(real_folders.iter().map(PathBuf::as_path));
        let (mut names, is_local) = (SkillFolder::default(), !self.is_published);
        let mut objection = |path: &Path, kind: Kind, key: &str| {
            let real = view.real_path(path);
            let is_outside = !inside.iter().any(|root| super::files::is_inside(root, &real));
            match kind {
                _ if is_local && INSTALLED.iter().any(|name| path.ends_with(name)) => {
                    Some("it is for one machine".to_owned())
                }
                Kind::Absent | Kind::Link => Some("it is a link to nothing".to_owned()),
                Kind::Folder if path.ancestors().skip(1).any(|above| view.real_path(above) == real) => {
                    Some("it is a link to a folder that holds it".to_owned())
                }
                _ if is_outside => Some("it is a link that leads elsewhere".to_owned()),
                Kind::Other => Some("it is not an ordinary file".to_owned()),
                Kind::Folder => None,
                Kind::File if is_local && is_private(path) => Some("such a file is private".to_owned()),
                Kind::File => names.add(key).err().map(|why| format!("the name {why}")),
            }
        };
        let wants = &mut |path: &Path, kind: Kind| {
            if path == main {
                return false;
            }
            let key = paths::from(folder, path);
            let Some(why) = objection(path, kind, &key) else { return true };
            self.warn(&main, format!("its file {key:?} is left out, since {why}"));
            false
        };
        let outside = (Code::Unreadable, "the skill's folder");
        FileSearch { view, top: folder, inside: inside.clone(), outside, wants }.run()
    }

    pub(super) fn add_resources(
        &self,
        skill: &mut Skill,
        folder: &Path,
        files: Vec<PathBuf>,
    ) -> Result<(), Diagnostic> {
        for path in files {
            skill.resources.insert(paths::from(folder, &path), files::read(self.view, &path)?.into());
        }
        // Some hosts take `disableModelInvocation` from a file. Hosts share folders, so any host's file may be here.
        for file in host::all().filter_map(|host| host.skills.as_ref()?.manual_file.as_ref()) {
            let Some(own) = skill.resources.get(&file.path) else { continue };
            let counts = skill.disable_model_invocation
                || self.is_source
                || self.host.skills.as_ref().is_some_and(|row| row.manual_file.is_some());
            skill.disable_model_invocation |= counts && file.is_said_by(&own.bytes);
            if counts && !self.is_source && *own.bytes == *file.text.as_bytes() {
                skill.resources.remove(&file.path);
            }
        }
        Ok(())
    }

    fn as_command(&mut self, row: &Skills, path: &Path, mut skill: Skill) -> Command {
        let stand_in = format!("The {} command.", skill.name);
        let (prompt, syntax) = self.untranslate(path, &skill.body, &row.syntax);
        Command {
            description: Some(skill.description).filter(|description| *description != stand_in),
            argument_hint: take_text(&mut skill.extra, "argument-hint"),
            name: skill.name,
            tools: skill.tools,
            model: skill.model,
            prompt,
            syntax,
            ..Command::default()
        }
    }

    /// Fixes what hosts forgive and a definition does not.
    pub(super) fn fitted_skill(&mut self, path: &Path, mut skill: Skill) -> Skill {
        if skill.description.is_empty() {
            skill.description = self.stand_in_description(path, &skill.body);
        }
        if let Some((limit, _)) = skill.description.char_indices().nth(Skill::MAX_DESCRIPTION) {
            let ends = [". ", ".\n", "\n", " "].iter().filter_map(|end| skill.description[..limit].rfind(end));
            let rest =
                skill.description.split_off(ends.into_iter().find(|at| *at > limit / 2).map_or(limit, |at| at + 1));
            skill.description.truncate(skill.description.trim_end().len());
            skill.body = format!("{}\n\n{}", rest.trim(), skill.body);
            self.warn(path, "its description has over 1,024 characters, so its end is moved into the body");
        }
        if skill.body.trim().is_empty() {
            skill.body.clone_from(&skill.description);
        }
        // In a skill, `$1` and `@name` are far more often plain text.
        let live = live_parts(&skill.body);
        let is_for_claude = self.is_source || self.host.skills.as_ref().is_some_and(|row| row.syntax.native);
        if live.has_skill_folder || is_for_claude && (live.has_arguments || !live.commands.is_empty()) {
            skill.syntax = PromptSyntax::ClaudeCode;
        }
        skill
    }
}
