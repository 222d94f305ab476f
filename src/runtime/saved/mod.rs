//! What the launcher shares with the library. It compiles these files by path, so they use nothing else of this crate.

pub mod input;
pub mod manifest;
pub mod node;
pub mod process_tree;
pub mod tool_names;
