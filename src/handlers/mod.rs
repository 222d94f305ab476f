//! This is what an install puts in place so that a host can reach a connector's hooks, status line and actions.
//!
//! ```text
//! user scope:     launcher ─┐
//! project scope:  node -e … ─┴─▶ run.cjs ─▶ js/runner ─▶ runner::hook::step ⇄ the author's handlers
//! ```

pub mod cache;
pub mod command;
pub mod location;
pub mod obstacle;

/// The script is the same for every connector, so that doctor can tell whether a project's copy is ours.
pub const SCRIPT_TEXT: &str = include_str!("run.cjs");
