//! Reads back the manifests that an install has written for a connector.

use std::path::PathBuf;

use agent_connector_launcher::manifest::Manifest;

use super::{command, resolve};
use crate::destination::HandlerStart;
use crate::env::Env;
use crate::fs::view::View;
use crate::host::Host;
use crate::ids::HostId;

/// These are a connector's readable manifests at one scope, each with the host that its file is named for.
pub struct Manifests(Vec<(HostId, Manifest)>);

impl Manifests {
    pub fn read(connector_id: &str, env: &Env, view: &dyn View) -> Manifests {
        let folder = command::folder(env, connector_id);
        let read = |name: String| {
            let host = name.strip_suffix(".json")?;
            Some((HostId::stored(host), Manifest::parse(&view.text(&folder.join(&name))?)?))
        };
        Manifests(view.list(&folder).into_iter().filter_map(read).collect())
    }

    /// Returns the manifest that this host's saved commands name.
    pub fn of_host(&self, host: &Host) -> Option<&Manifest> {
        self.0.iter().find(|(id, _)| **id == *host.runs_as()).map(|(_, manifest)| manifest)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Manifest> {
        self.0.iter().map(|(_, manifest)| manifest)
    }
}

/// Returns the file that a manifest leads to, as run.cjs finds it.
pub fn module_in(manifest: &Manifest, env: &Env, view: &dyn View) -> Option<PathBuf> {
    match env.destination().handler_start {
        _ if manifest.module.is_empty() => None,
        HandlerStart::Search => resolve::find_module(manifest.package.as_deref(), &manifest.module, &env.project, view),
        HandlerStart::Launcher => Some(PathBuf::from(&manifest.module)).filter(|module| view.exists(module)),
    }
}
