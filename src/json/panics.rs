//! Turns a panic into an error that says where it happened, since it would otherwise end the caller's process.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, Once, PoisonError};

use crate::code::Code;
use crate::error::{Error, Result};

/// This is where the last panic was. It is for all threads, since a helper's panic goes on in the caller's.
static PLACE: Mutex<String> = Mutex::new(String::new());

/// Runs `work`, and returns an error with code `internal` if it panics.
pub fn catch<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    // The hook prints nothing, since the error says it all.
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        panic::set_hook(Box::new(|info| {
            let place = info.location().map(|at| format!(" at {}:{}", at.file(), at.line()));
            *PLACE.lock().unwrap_or_else(PoisonError::into_inner) = place.unwrap_or_default();
        }));
    });
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let place = PLACE.lock().unwrap_or_else(PoisonError::into_inner);
        Err(Error::call(
            Code::Internal,
            format!("A bug in agent-connector{place}, please report it: {}", cause.unwrap_or("panic")),
        ))
    })
}
