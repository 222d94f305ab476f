//! Installs a connector into AI coding agents ("hosts"), and takes it out again without a trace.
//!
//! ```no_run
//! use agent_connector::{CallContext, Connector, ContextOptions, InstallOptions, System, install};
//!
//! let definition = serde_json::json!({ "id": "acme", "server": { "command": "acme-mcp" } });
//! let connector = Connector::from_json(&definition)?;
//! let context = CallContext::new(System::current()?, ContextOptions::default())?;
//! for change in install(&context, &connector, &InstallOptions::default())?.changes {
//!     println!("{}", change.detail);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A call returns an [`Error`] only when the call itself is wrong. Trouble with one file is a [`Change`] in its
//! [`Report`]. `docs/contributing/architecture.md` says what each module is for.

#![warn(missing_docs)]

#[allow(clippy::disallowed_methods, reason = "it checks the disk as it is at the moment of writing")]
mod apply;
mod claim;
mod code;
mod connector;
mod defaults;
mod destination;
// The fuzzers call the editors.
#[doc(hidden)]
#[allow(missing_docs)]
pub mod edit;
mod engine;
mod env;
mod error;
#[allow(clippy::disallowed_methods, reason = "it is the view")]
mod fs;
mod handlers;
mod hook_event;
mod host;
mod ids;
pub mod json;
mod memo;
mod ops;
mod parallel;
mod plan;
mod read;
mod render;
mod report;
#[allow(clippy::disallowed_methods, reason = "logs are streamed, since they may be larger than memory")]
mod sessions;
#[allow(clippy::disallowed_methods, reason = "Git writes the cache, and only Git reads it")]
mod source;
mod state;
mod store;
mod surface;

pub use crate::code::{Code, CodeClass};
pub use crate::connector::Connector;
pub use crate::destination::Scope;
pub use crate::engine::{CallContext, ContextOptions, System, Targets, WriteOptions};
pub use crate::env::Os;
pub use crate::error::{Error, Issue, Result};
pub use crate::handlers::location::Programs;
pub use crate::host::{Detected, Evidence, HostInfo, SurfaceInfo, hosts};
pub use crate::ids::HostId;
pub use crate::ops::add::{AddOptions, Namespace, UpdateOptions, add, update};
pub use crate::ops::bundle::{BundleOptions, bundle};
pub use crate::ops::choices::Only;
pub use crate::ops::doctor::{DoctorOptions, DoctorTarget, doctor};
pub use crate::ops::history::{RevertOptions, history, revert};
pub use crate::ops::install::{InstallOptions, install};
pub use crate::ops::prune::prune;
pub use crate::ops::status::{Installation, InstalledSource, detect, status};
pub use crate::ops::switches::{DisableOptions, disable, enable};
pub use crate::ops::uninstall::{UninstallOptions, uninstall};
pub use crate::report::{Change, ChangeKind, Check, Diagnosis, Report, Status, Subject};
pub use crate::source::{Fetching, OnFetch};
pub use crate::state::history::{StoreItem, Summary};
pub use crate::surface::Surface;
