//! Skills, and commands that are shipped as skills.

mod cover;
mod file;
mod shelf;

use super::Cx;
use crate::host::Host;
use file::Item;
pub use file::STUB;
pub use shelf::Shelf;

pub fn render(cx: &mut Cx) {
    let skills = &cx.job.connector.skills;
    let takers = cx.takers();
    let mut shelf = Shelf::new(cx);
    for skill in skills {
        shelf.put(cx, Item::Skill(skill), &takers, &[]);
    }
    for host in takers {
        warn_of_budget(cx, host);
    }
}

fn warn_of_budget(cx: &mut Cx, host: &Host) {
    let Some(budget) = host.skills.as_ref().and_then(|skills| skills.listing_budget) else { return };
    let listed = cx.job.connector.skills.iter().filter(|skill| !skill.disable_model_invocation);
    let size: usize = listed.map(|skill| skill.name.len() + skill.description.chars().count()).sum();
    if size > budget {
        let detail = format!(
            "The skills' names and descriptions take {size} characters, and {} has a budget of about {budget} for \
             listing all skills, so it may cut some; shorten the descriptions.",
            host.name
        );
        cx.warn("budget", host, None, detail);
    }
}
