//! Installs a connector into AI coding agents ("hosts") and takes it out again without a trace.
//!
//! Imports point one way: `node` → `store`, `screen` → `ops` → `apply`, `ingest` → `plan` → `render` → `runtime`, `edit` →
//! `host`, `connector`.

// Only the bindings call in, so without them nearly all is unused.
#![cfg_attr(any(test, not(feature = "node")), allow(dead_code, unused_imports))]

mod apply;
mod claim;
mod connector;
mod edit;
mod env;
mod error;
mod hash;
mod host;
mod ingest;
mod links;
mod memo;
// napi registers no function in a test build.
#[cfg(all(feature = "node", not(test)))]
mod node;
mod ops;
mod package;
mod parallel;
mod paths;
mod plan;
mod render;
mod report;
mod runtime;
mod screen;
mod store;
mod view;
