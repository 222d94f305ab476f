//! Reads what a host has now as the fields of a definition.

use crate::engine::{CallContext, Snapshot};
use crate::error::Result;
use crate::host;
use crate::read::{HostReader, Ingested};
use crate::state::secrets::Secrets;
use crate::surface::Surface;

/// Each of the `secrets` comes back as `${secret:NAME}` wherever a server has its value.
pub fn ingest(context: &CallContext, host: &str, secrets: Secrets, surfaces: Option<&[Surface]>) -> Result<Ingested> {
    let env = &context.env;
    let (snapshot, trouble) = match Snapshot::take(env) {
        Ok(snapshot) => (snapshot, None),
        // Only the ledger knows where secrets were filled in, so nothing is read without it.
        Err(problem) if env.destination().holds_secrets => return Err(problem.into()),
        Err(problem) => (Snapshot::without_ledger(env), Some(problem)),
    };
    let mut reader = HostReader::new(host::require(host)?, env, &snapshot.disk, &snapshot.ledger);
    reader.secrets = secrets;
    reader.warnings.extend(trouble);
    Ok(reader.ingest(surfaces.unwrap_or(Surface::ALL)))
}
