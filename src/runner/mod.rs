//! What happens while a host runs a hook: its payload is read, and the handlers' responses become its reply.

pub mod adapter;
pub mod hook;
pub mod payload;
pub mod process;
pub mod reply;
mod response;
