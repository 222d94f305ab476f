//! Renders the code of a plugin: the runner, the connector's own files, and the module for a host that loads one.

use agent_connector_launcher::manifest::SCRIPT;
use serde_json::json;

use super::plugin::{Parts, Plugin};
use crate::claim::{Desired, Rendered};
use crate::connector::{Items, ResourceFile};
use crate::handlers::SCRIPT_TEXT;
use crate::handlers::own_files::{GITIGNORE, OwnFiles};
use crate::handlers::plugin::{FILES, ORIGIN_FILE, ORIGIN_VERSION};
use crate::host::{PACKAGE_FILE, RUNTIME};
use crate::render::modules;
use crate::render::own_files::KEEP_COPY;
use crate::surface::Surface;

pub fn add(plugin: &Plugin, items: &Items, own: &OwnFiles, parts: &Parts, rendered: &mut Rendered) {
    let mut files = Vec::from_iter(own.files.iter().map(|(name, ResourceFile { bytes, executable, .. })| {
        (format!("{FILES}/{name}"), Desired::File { bytes: bytes.clone(), executable: *executable, private: false })
    }));
    if !files.is_empty() {
        files.push((format!("{RUNTIME}/{GITIGNORE}"), Desired::text(KEEP_COPY)));
    }
    files.extend(
        own.package_type.map(|kind| (format!("{RUNTIME}/{PACKAGE_FILE}"), super::json_file(&json!({ "type": kind })))),
    );
    if parts.needs_runner {
        files.push((format!("{RUNTIME}/{SCRIPT}"), Desired::text(SCRIPT_TEXT.replace("\r\n", "\n"))));
    }
    if !files.is_empty() || items.uses_data {
        files.push((
            ORIGIN_FILE.to_owned(),
            super::json_file(&json!({ "version": ORIGIN_VERSION, "connector": items.id })),
        ));
    }
    if let Some(module) = &plugin.row.module {
        let place = |surface| plugin.place(surface).filter(|_| parts.placed.contains(&surface));
        let in_plugin = |surface| place(surface).map(|place| format!("{}/{place}", plugin.tokens.plugin));
        let settings = json!({
            "connector": items.id,
            "config": parts.inline,
            "skills": in_plugin(Surface::Skills),
            "memory": in_plugin(Surface::Memory),
            "hooks": place(Surface::Hooks).map(|place| format!("../{place}")),
            "data": items.uses_data.then_some(&plugin.tokens.data),
            "folders": parts.needs_legend.then(|| plugin.tokens.legend()),
        });
        let text = modules::module(&items.id, &["plugin-start", &module.template], &settings, true);
        files.push((module.path.clone(), Desired::text(text)));
    }
    rendered.claims.extend(files.into_iter().map(|(path, desired)| plugin.claim(RUNTIME, plugin.path(&path), desired)));
}
