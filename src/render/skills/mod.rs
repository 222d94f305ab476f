//! Renders skills, and commands that are shipped as skills.

mod choice;
mod file;
mod folders;

pub use file::{Item, STUB};
pub use folders::SkillFolders;

use super::SurfaceRenderer;
use crate::code::Code;
use crate::host::Host;

pub fn render(out: &mut SurfaceRenderer) {
    let skills = &out.input.items.skills;
    let supported_hosts = out.supported_hosts();
    let mut folders = SkillFolders::new(out);
    for skill in skills {
        let hosts: Vec<&Host> = supported_hosts.iter().copied().filter(|host| skill.audience.has(&host.id)).collect();
        folders.put(out, Item::Skill(skill), &hosts, &[]);
    }
    for host in supported_hosts {
        warn_of_budget(out, host);
    }
}

pub fn warn_of_budget(out: &mut SurfaceRenderer, host: &Host) {
    let Some(budget) = host.skills.as_ref().and_then(|skills| skills.listing_budget) else { return };
    let listed =
        out.input.items.skills.iter().filter(|skill| !skill.disable_model_invocation && skill.audience.has(&host.id));
    let size: usize = listed.map(|skill| skill.name.len() + skill.description.chars().count()).sum();
    if size > budget {
        let detail = format!(
            "The skills' names and descriptions take {size} characters, and {} has a budget of about {budget} for \
             listing all skills, so it may cut some; shorten the descriptions.",
            host.name
        );
        out.warn(Code::Budget, host, None, detail);
    }
}
