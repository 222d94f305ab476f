//! Finds an installed connector's module, so that its actions can be run by id.

use std::path::PathBuf;

use crate::engine::{CallContext, Snapshot};
use crate::error::Result;
use crate::fs::view::View;
use crate::handlers::manifests::{self, Manifests};
use crate::ids::Owner;

/// Returns `None` if the connector is not installed at this scope, or its package is gone.
pub fn installed_module(id: &str, context: &CallContext) -> Result<Option<PathBuf>> {
    let Snapshot { env, disk, ledger, .. } = &Snapshot::take(&context.env)?;
    let Some(installed) = ledger.connectors.get(&Owner::from(id.to_owned())) else { return Ok(None) };
    let saved = Manifests::read(id, env, disk).iter().find_map(|manifest| manifests::module_in(manifest, env, disk));
    // There is no manifest where no host takes handlers.
    let recorded = installed.module.as_ref().map(|module| env.root().join(module));
    Ok(saved.or(recorded.filter(|module| disk.exists(module))))
}
