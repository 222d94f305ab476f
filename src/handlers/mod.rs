//! This is what an install puts in place so that a host can reach a connector's hooks, status line and actions.
//!
//! ```text
//! user scope:     launcher ─┐
//! project scope:  node -e … ─┴─▶ run.cjs + <host>.json ─▶ the author's handlers
//! ```
//!
//! Nothing of this library runs then. `protocol` compiles the host's row into the manifest, and `run.cjs` follows that.

pub mod adapter;
pub mod cache;
pub mod command;
mod file_choice;
pub mod location;
pub mod manifests;
pub mod obstacle;
pub mod own_files;
pub mod plugin;
pub mod protocol;
pub mod replies;
pub mod resolve;
pub mod sample;

/// This is the runner, bundled from `js/runner/`. It is the same for every connector, so that doctor can tell whether a
/// project's copy is ours.
pub const SCRIPT_TEXT: &str = include_str!("run.cjs");

/// Ledgers and reports give this name to the files in a connector's folder, which belong to no one surface.
pub const FILES_NAME: &str = "runner";

/// Ledgers and reports give this name to the copy of the connector's own files.
pub const OWN_FILES_NAME: &str = "files";
