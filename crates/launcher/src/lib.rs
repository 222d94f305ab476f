//! The launcher shares these modules with the library and the addon: the manifest's format, and what it takes to start Node.

#![allow(clippy::disallowed_methods, reason = "the launcher has no view")]

pub mod input;
pub mod manifest;
pub mod node;
pub mod output;
pub mod process_tree;
pub mod runner;
pub mod tool_names;
