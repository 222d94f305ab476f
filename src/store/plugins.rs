//! Lists the plugins that hosts have installed, and writes that list to `plugins.yml`.

use serde::Serialize;
use serde_json::{Value, json};
use ts_rs::TS;

use super::{Store, StoreChanges, claims};
use crate::code::Code;
use crate::edit::{self, Format, as_list};
use crate::error::{Diagnostic, Error, Result};
use crate::fs::files;
use crate::ids::{HostId, Owner, StorePart};

const FILE: &str = "plugins.yml";

/// This is one installation. A field that the host does not record is empty.
///
/// The fields are in the order that sorts the list.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Plugin {
    plugin: String,
    marketplace: String,
    scope: String,
    version: String,
    git_commit_sha: String,
    host: HostId,
}

pub fn list(store: &Store) -> Result<Vec<Plugin>> {
    let mut plugins = Vec::new();
    for (host, path) in store.places(|row| row.plugins.as_ref()) {
        let text = files::optional(files::text(store.view, &path))?;
        let document = edit::read(Format::Jsonc, &text.unwrap_or_default());
        let document = document.map_err(|error| Diagnostic::in_file(Code::Unparsable, &path, &error))?;
        for (key, installations) in document["plugins"].as_object().into_iter().flatten() {
            let (plugin, marketplace) = key.rsplit_once('@').filter(|(name, _)| !name.is_empty()).unwrap_or((key, ""));
            // The first version of the file had one installation in place of the list.
            let installations = as_list(installations);
            plugins.extend(installations.iter().map(|installation| {
                let field = |name: &str| installation[name].as_str().unwrap_or_default().to_owned();
                Plugin {
                    plugin: plugin.to_owned(),
                    marketplace: marketplace.to_owned(),
                    scope: field("scope"),
                    version: field("version"),
                    git_commit_sha: field("gitCommitSha"),
                    host: host.id.clone(),
                }
            }));
        }
    }
    plugins.sort();
    Ok(plugins)
}

pub fn export(store: &Store) -> Result<StoreChanges> {
    let plugins = match list(store) {
        Ok(plugins) => plugins,
        Err(error) => return Ok(StoreChanges::failed(FILE, &store.path(FILE), &error)),
    };
    let row = |Plugin { plugin, marketplace, scope, version, git_commit_sha, .. }| {
        json!({
            "plugin": plugin,
            "marketplace": marketplace,
            "scope": scope,
            "version": version,
            "git_commit_sha": git_commit_sha,
        })
    };
    let rows: Value = plugins.into_iter().map(row).collect();
    let text = edit::print(Format::Yaml, &rows).map_err(|error| Error::call(Code::Internal, error.to_string()))?;
    let mut changes = StoreChanges::default();
    changes.own(
        &Owner::StorePart(StorePart::Plugins),
        vec![claims::generated(store.path(FILE), claims::plain(text), false, FILE)],
    );
    Ok(changes)
}
