//! These faults keep a whole bundle from being written: what cannot travel, and an output that would land on a source.

use std::path::PathBuf;

use crate::claim::{Claim, Desired};
use crate::code::Code;
use crate::connector::choices::ROOT;
use crate::connector::{Connector, Hook, Items};
use crate::engine::{CallContext, Snapshot};
use crate::error::Diagnostic;
use crate::fs::view::View;
use crate::fs::{package, paths};
use crate::handlers::own_files::OwnFiles;
use crate::host::{self, PACKAGE_FILE};
use crate::render::bundle::BundleFormat;
use crate::surface::Surface;

/// Returns the connector with `{{root}}` for the path of its root, and `node` for the Node that runs.
pub fn portable(connector: &Connector, context: &CallContext, view: &dyn View) -> Connector {
    let roots = connector.root().map(|root| [root.folder.clone(), view.real_path(&root.folder)]);
    let roots = folder_texts(roots.iter().flatten());
    let node = context.programs.node.to_string_lossy();
    connector.with_items(|items| {
        for surface in Surface::all() {
            for text in items.texts_mut(surface) {
                if !node.is_empty() && *text == node {
                    *text = "node".to_owned();
                }
                roots.iter().for_each(|root| replace_root(text, root));
            }
        }
    })
}

/// Puts `{{root}}` in place of the root's path, which ends with a separator.
fn replace_root(text: &mut String, root: &str) {
    if text == root.trim_end_matches(['/', '\\']) {
        *text = ROOT.to_owned();
        return;
    }
    for at in path_starts(text, root).into_iter().rev() {
        text.replace_range(at..at + root.len(), &format!("{ROOT}/"));
    }
}

/// Returns each folder's path with a separator at its end. The top of a disk is left out, since it starts every path.
fn folder_texts<'a>(folders: impl Iterator<Item = &'a PathBuf>) -> Vec<String> {
    let below_top = folders.filter(|folder| folder.parent().is_some());
    below_top.map(|folder| folder.join("").to_string_lossy().into_owned()).collect()
}

/// Returns each place in the text where a path starts with this folder.
fn path_starts(text: &str, folder: &str) -> Vec<usize> {
    let is_in_path = |it: char| it.is_alphanumeric() || "._-~}".contains(it);
    text.match_indices(folder).map(|(at, _)| at).filter(|&at| !text[..at].ends_with(is_in_path)).collect()
}

/// Returns the first path in the text that starts with this folder.
fn first_path(text: &str, folder: &str) -> Option<String> {
    let at = *path_starts(text, folder).first()?;
    text[at..].split_whitespace().next().map(str::to_owned)
}

/// Returns the folder of the package that holds the connector's module.
fn package_folder(connector: &Connector, view: &dyn View) -> Option<PathBuf> {
    let module = view.real_path(connector.module()?);
    let folder = module.parent()?;
    Some(package::nearest(folder, view).map_or(folder, |(package, _)| package).to_owned())
}

/// Refuses what cannot leave this machine: hooks that are functions, and its own paths.
pub fn of_items(
    connector: &Connector,
    items: &Items,
    formats: &[BundleFormat],
    context: &CallContext,
    snapshot: &Snapshot,
) -> Result<(), Vec<Diagnostic>> {
    let runs_hooks =
        |format: &BundleFormat| host::find(format.name()).is_some_and(|host| items.wants(&host.id, Surface::Hooks));
    let inline =
        items.hooks.iter().filter(|(_, hooks)| hooks.iter().any(Hook::is_inline) && formats.iter().any(runs_hooks));
    let mut problems = Vec::from_iter(inline.map(|(event, _)| inline_handler(event.as_str())));

    let own = package_folder(connector, &snapshot.disk);
    for surface in Surface::all() {
        // A prompt may speak of any folder, but a program is started by its path.
        let is_run = matches!(surface, Surface::Mcp | Surface::Hooks);
        let folders =
            [&context.cwd, &snapshot.env.home, &snapshot.env.project].into_iter().filter(|_| is_run).chain(&own);
        let folders = folder_texts(folders);
        let named = |text: &&mut String| folders.iter().find_map(|folder| first_path(text, folder));
        if let Some(path) = items.clone().texts_mut(surface).iter().find_map(named) {
            let detail = format!(
                "The connector's {} name {path}, which is a path of this machine; put the file under `root`, and write {ROOT}/ and its path there.",
                surface.facts().field
            );
            problems.push(Diagnostic::new(Code::MachinePath, detail));
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(problems) }
}

fn inline_handler(event: &str) -> Diagnostic {
    let detail = format!(
        "The {event} hook has a `handler`, which cannot travel in a bundle. Move the function into a file under `root`, and name that instead:\n  \
         hooks/{event}.mjs:  export default function (event) {{ … }}\n  \
         the definition:  root: new URL(\".\", import.meta.url), hooks: {{ {event}: {{ module: \"hooks/{event}.mjs\" }} }}"
    );
    Diagnostic::new(Code::InlineHandler, detail)
}

/// Refuses a bundle that would write among the connector's sources.
pub fn of_places(
    connector: &Connector,
    own: &OwnFiles,
    claims: &[Claim],
    Snapshot { env, disk, ledger, .. }: &Snapshot,
) -> Result<(), Vec<Diagnostic>> {
    let root = connector.root().map(|root| disk.real_path(&root.folder));
    let sources = root.or_else(|| package_folder(connector, disk));
    let Some(sources) = sources.filter(|it| paths::is_within(&env.project, it)) else { return Ok(()) };
    let is_on_source = |claim: &&Claim| match sources == env.project {
        false => paths::is_within(&sources, &claim.path),
        true => {
            let is_item = claim.subject.surface.is_some_and(|it| it != Surface::Mcp)
                && matches!(claim.desired, Desired::File { .. });
            let is_copied = own.files.contains_key(&paths::from(&sources, &claim.path));
            is_copied || is_item && disk.exists(&claim.path) && !ledger.files.contains(&claim.path)
        }
    };
    // Any other file shows the overlap better than package.json does.
    let Some(claim) = claims.iter().filter(is_on_source).min_by_key(|claim| claim.path.ends_with(PACKAGE_FILE)) else {
        return Ok(());
    };
    let detail = format!(
        "The bundle would write {}, which is among the connector's sources; move them into a folder of their own with `root: \"src\"`, or choose another `outDir` (--out).",
        claim.path.display()
    );
    Err(vec![Diagnostic::new(Code::OverlapsSource, detail).at(&claim.path)])
}
