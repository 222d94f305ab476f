//! Installs a connector into AI coding agents ("hosts") and takes it out again without a trace.
//!
//! Imports point one way: `node` → `store` → `ops` → `apply`, `ingest` → `plan` → `render` → `runtime`, `edit` →
//! `host`, `connector`.

pub mod apply;
pub mod claim;
pub mod connector;
pub mod edit;
pub mod env;
pub mod error;
pub mod hash;
pub mod host;
pub mod ingest;
mod links;
mod memo;
// napi registers no function in a test build.
#[cfg(all(feature = "node", not(test)))]
mod node;
pub mod ops;
mod package;
mod parallel;
pub mod paths;
pub mod plan;
pub mod render;
pub mod report;
pub mod runtime;
pub mod screen;
pub mod store;
pub mod view;
