//! The operations that callers ask for. Those that write all go through [`engine::run`].

pub mod doctor;
pub mod engine;
mod goal;
pub mod handlers;
pub mod history;
pub mod install;
pub mod lifecycle;
pub mod orphans;
pub mod sandbox;
mod session;
mod survey;
#[cfg(all(test, unix))]
mod transaction_tests;
pub mod uninstall;

pub use session::{Options, Session, System};
pub use survey::Survey;
