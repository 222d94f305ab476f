//! Commands: a file for each host that has them, and a skill for each that takes them only as skills.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::document::Draft;
use super::{Cx, Job, overlap, skills, syntax};
use crate::connector::Command;
use crate::host::Host;
use crate::report::Surface;

pub fn render(cx: &mut Cx) {
    let Job { connector, env, surfaces, .. } = cx.job;
    let mut with_files: Vec<(&Host, PathBuf)> = Vec::new();
    let mut as_skills = Vec::new();
    for host in cx.takers() {
        let folders = host.commands.iter().flat_map(|row| cx.resolve(host, row.places.own(env.scope))).next();
        match folders {
            Some(folder) => with_files.push((host, folder)),
            None => as_skills.push(host),
        }
    }
    let skill_names: BTreeSet<&String> = connector.skills.iter().map(|skill| &skill.name).collect();
    let mut shelf = skills::Shelf::new(cx);
    for command in &connector.commands {
        let name = command.name.as_str();
        let has_twin = skill_names.contains(&command.name) && surfaces.contains(&Surface::Skills);
        let has_twin = |host: &Host| has_twin && connector.wants(&host.id, Surface::Skills);
        let mut served = Vec::new();
        for (host, folder) in &with_files {
            if write_file(cx, host, folder, command) {
                served.push(*host);
                if has_twin(host) && host.skills.as_ref().is_some_and(|skills| skills.slash_invocable) {
                    let detail =
                        format!("In {} the skill \"{name}\" hides the command; rename one of them.", host.name);
                    cx.warn("conflict", host, Some(name), detail);
                }
            }
        }
        // Hosts share skill folders, so one host's skill would meet another's command.
        if cx.job.hosts.iter().any(|host| has_twin(host)) {
            for host in &as_skills {
                let detail = format!(
                    "The command \"{name}\" is left out of {}, which takes commands as skills, since a skill has \
                     that name; rename one of them.",
                    host.name
                );
                cx.warn("conflict", host, Some(name), detail);
            }
        } else if !as_skills.is_empty() {
            shelf.put_command(cx, command, &as_skills, &served);
        }
    }
    overlap::among_claims(cx);
}

/// Whether the host could take it.
fn write_file(cx: &mut Cx, host: &'static Host, folder: &Path, command: &Command) -> bool {
    let Some(row) = &host.commands else { return false };
    let mut draft = Draft::new(host, row, &command.name);
    draft.set("description", row.keys.description.as_deref(), command.description.as_deref());
    draft.set("argumentHint", row.keys.argument_hint.as_deref(), command.argument_hint.as_deref());
    draft.set_model(command.model.as_deref());
    match draft.translator().command(&command.tools) {
        Ok(tools) => draft.fields.extend(tools),
        Err(why) => {
            cx.leave_out(host, &command.name, &why);
            return false;
        }
    }
    let prompt = syntax::translate(&command.prompt, &row.syntax, &mut draft.losses);
    draft.claim(cx, folder, &prompt);
    true
}
