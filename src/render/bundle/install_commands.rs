//! Words the commands with which users install a plugin.

use std::path::Path;

use super::plugin::Plugin;
use super::{BundleInput, manifest};
use crate::claim::Claim;
use crate::fs::paths::{self, join};
use crate::host::fill;

/// Returns a line for the host and one for each guest. `claims` are those of the tree so far.
pub fn of(plugin: &Plugin, claims: &[Claim]) -> Vec<String> {
    let (row, BundleInput { env, repository, connector, .. }) = (plugin.row, plugin.bundle);
    let quoted = |path: &Path| shlex::try_quote(&paths::slashed(path)).unwrap_or_default().into_owned();
    let folder_name = env.project.file_name().unwrap_or_default().to_string_lossy();
    let (tree, folder) = match repository {
        Some(repository) => (format!("./{}", repository.name), format!("./{}/{}", repository.name, plugin.folder())),
        None => (quoted(&env.project), quoted(&plugin.path(""))),
    };
    let values = [
        ("<id>", connector.id().into()),
        ("<marketplace>", manifest::marketplace(connector.id()).into()),
        ("<source>", repository.map_or(tree.clone(), |it| it.short()).into()),
        ("<url>", repository.map_or(tree.clone(), |it| it.url.clone()).into()),
        ("<repository>", repository.map_or(&*folder_name, |it| &it.name).into()),
        ("<tree>", tree.into()),
        ("<plugin>", folder.into()),
    ];
    let has = |file: &String| claims.iter().any(|claim| claim.path == join(&env.project, file));
    let beside = row.install_beside.iter().find(|(file, _)| has(file)).map(|(_, command)| command);
    let own = if plugin.is_apart { row.install_apart.as_ref() } else { beside }.unwrap_or(&row.install);
    let guests = plugin.guests.iter().map(|guest| (&guest.name, &guest.install));
    let line = |(name, command): (&String, &String)| {
        let needs_clone = repository.is_some() && ["<tree>", "<plugin>"].iter().any(|it| command.contains(it));
        format!("{name}{}: {}", if needs_clone { ", beside a clone" } else { "" }, fill::text(command, &values))
    };
    plugin.is_for_host.then_some((&plugin.host.name, own)).into_iter().chain(guests).map(line).collect()
}
