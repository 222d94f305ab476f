//! Warns of the surfaces and inputs that a plugin cannot hold.

use super::plugin::Plugin;
use super::{BundleFormat, Setting};
use crate::claim::Rendered;
use crate::code::Code;
use crate::connector::Items;
use crate::surface::Surface;

pub fn of_surfaces(plugin: &Plugin, items: &Items, rendered: &mut Rendered) {
    let own = plugin.is_for_host.then_some((&*plugin.host.id, &plugin.host.name, &[][..]));
    let guests = plugin.guests.iter().map(|guest| (&*guest.format, &guest.name, &guest.lacks[..]));
    for (format, name, lacks) in own.into_iter().chain(guests) {
        let is_lacking =
            |it: &Surface| items.wants(&plugin.host.id, *it) && (lacks.contains(it) || !plugin.can_hold(*it));
        for surface in Surface::all().filter(is_lacking) {
            let detail = format!(
                "A plugin for {name} cannot hold {}, so it has none.",
                surface.facts().noun.replace("status", "a status")
            );
            rendered.notes.push(BundleFormat::Plugin(format).warning(Code::Unsupported, Some(surface), None, detail));
        }
    }
}

/// Says which inputs a user cannot give in the host's own way.
pub fn of_inputs(plugin: &Plugin, items: &Items, rendered: &mut Rendered) {
    let mut warn = |format: &'static str, detail: String| {
        rendered.notes.push(BundleFormat::Plugin(format).warning(Code::Lossy, None, Some("inputs"), detail));
    };
    let name = &plugin.host.name;
    let variables = Vec::from_iter(plugin.settings.iter().map(|it| &*it.variable)).join(", ");
    if plugin.is_for_host && !variables.is_empty() && (plugin.format.settings.is_none() || plugin.row.ignores_answers) {
        warn(
            &plugin.host.id,
            format!("{name} gives a plugin no answers, so its users set these variables instead: {variables}."),
        );
    }
    let is_in_prose =
        |it: &&Setting| !plugin.row.fills_prompts && plugin.bundle.connector.needs_for_prose(&it.input.name);
    for setting in plugin.settings.iter().filter(is_in_prose).filter(|_| plugin.is_for_host) {
        let stand_in = if setting.input.default.is_some() { "its default" } else { "the name of its variable" };
        warn(
            &plugin.host.id,
            format!("{name} fills no input in a prompt, so `{}` is {stand_in} there.", setting.input.name),
        );
    }
    let has_reference = |text: &str| ["${env:", "${secret:", "${input:"].iter().any(|start| text.contains(start));
    let has_references = items.servers_for(&plugin.host.id).any(|(_, server)| server.strings().any(has_reference));
    for guest in plugin.guests.iter().filter(|guest| guest.lacks_variables && has_references) {
        warn(
            &guest.format,
            format!(
                "{} has no inputs or variables, so a host other than {name} may pass one to a server as text.",
                guest.name
            ),
        );
    }
}
