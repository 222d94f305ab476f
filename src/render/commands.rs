//! Renders commands, as a file for each host that has them, and as a skill for each that takes them only as skills.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{RenderInput, SurfaceRenderer, overlap, prompts, skills};
use crate::code::Code;
use crate::connector::{Command, Skill};
use crate::host::Host;
use crate::surface::Surface;

pub fn render(out: &mut SurfaceRenderer) {
    let RenderInput { items, env, surfaces, .. } = out.input;
    let mut with_files: Vec<(&Host, PathBuf)> = Vec::new();
    let mut as_skills = Vec::new();
    for host in out.supported_hosts() {
        let folder = host.commands.iter().flat_map(|row| out.resolve(host, row.places.own(env.scope))).next();
        match folder {
            Some(folder) => with_files.push((host, folder)),
            None => as_skills.push(host),
        }
    }
    let skill_names: BTreeSet<&String> = items.skills.iter().map(|skill| &skill.name).collect();
    let mut folders = skills::SkillFolders::new(out);
    for command in &items.commands {
        let name = command.name.as_str();
        let is_skill_name = skill_names.contains(&command.name) && surfaces.contains(&Surface::Skills);
        let has_namesake = |host: &Host| {
            let is_namesake = |skill: &Skill| skill.name == name && skill.audience.has(&host.id);
            is_skill_name && items.wants(&host.id, Surface::Skills) && items.skills.iter().any(is_namesake)
        };
        let mut served = Vec::new();
        let as_skills: Vec<&Host> =
            as_skills.iter().copied().filter(|host: &&Host| command.audience.has(&host.id)).collect();
        for (host, folder) in with_files.iter().filter(|(host, _)| command.audience.has(&host.id)) {
            if claim_file(out, host, folder, command) {
                served.push(*host);
                if has_namesake(host) && host.skills.as_ref().is_some_and(|skills| skills.slash_invocable) {
                    warn_of_hiding_skill(out, host, name);
                }
            }
        }
        // Hosts share skill folders, so one host's skill would meet another's command.
        if out.input.hosts.iter().any(|host| has_namesake(host)) {
            for host in &as_skills {
                let detail = format!(
                    "The command \"{name}\" is left out of {}, which takes commands as skills, since a skill has \
                     that name; rename one of them.",
                    host.name
                );
                out.warn(Code::Conflict, host, Some(name), detail);
            }
        } else if !as_skills.is_empty() {
            folders.put_command(out, command, &as_skills, &served);
        }
    }
    overlap::among_claims(out);
}

pub fn warn_of_hiding_skill(out: &mut SurfaceRenderer, host: &Host, name: &str) {
    let detail = format!("In {} the skill \"{name}\" hides the command; rename one of them.", host.name);
    out.warn(Code::Conflict, host, Some(name), detail);
}

/// Claims the command's file, and tells whether the host could take it.
fn claim_file(out: &mut SurfaceRenderer, host: &'static Host, folder: &Path, command: &Command) -> bool {
    let Some(row) = &host.commands else { return false };
    let content = prompts::content::command(host, row, command).map_err(|why| out.leave_out(host, &command.name, &why));
    content.map(|content| prompts::claim(out, host, row, folder, &command.name, content)).is_ok()
}
