//! The bindings: convert, call, convert back.
//!
//! Each function takes one JSON request and gives one JSON reply, `{"value": …}` or `{"error": {code, message,
//! issues?}}`, so that serde alone decides what is valid.

mod definition;
mod ingest;
mod kit;
mod operations;
mod runtime;
mod screen;
mod store;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;

use napi::bindgen_prelude::AsyncTask;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::error::{Error, Result};

/// The C library's allocator took a fifth of a large install.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs `work` now. A panic becomes an error, since it would otherwise end the Node process.
fn answer<Q: DeserializeOwned, A: Serialize>(request: &str, work: impl FnOnce(Q) -> Result<A>) -> String {
    static QUIET: Once = Once::new();
    QUIET.call_once(|| std::panic::set_hook(Box::new(|_| {})));
    // A thread of `parallel::discard` may outlive the Node worker that loaded us.
    napi::bindgen_prelude::retain_current_module_for_unload_safety();

    let reply = catch_unwind(AssertUnwindSafe(|| {
        let request = serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(request))
            .map_err(|error| Error::call("invalid-option", as_option(&error.to_string())))?;
        serde_json::to_string(&work(request)?).map_err(|error| Error::call("internal", error.to_string()))
    }));
    let error = match reply {
        Ok(Ok(value)) => return format!(r#"{{"value":{value}}}"#),
        Ok(Err(error)) => error,
        Err(panic) => {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Error::call("internal", format!("A bug in agent-connector, please report it: {}", cause.unwrap_or("panic")))
        }
    };
    let issues = if let Error::Config(issues) = &error { Some(issues) } else { None };
    json!({ "error": { "code": error.code(), "message": error.to_string(), "issues": issues } }).to_string()
}

/// Without the position and the wrapping, which are those of our own request, and which the caller never sees.
fn as_option(message: &str) -> &str {
    message.rsplit_once(" at line ").map_or(message, |(cause, _)| cause).trim_start_matches("what.")
}

/// Runs `work` off the event loop.
fn answer_later<Q: DeserializeOwned, A: Serialize>(
    request: String,
    work: impl FnOnce(Q) -> Result<A> + Send + 'static,
) -> AsyncTask<Work> {
    AsyncTask::new(Work(Some(Box::new(move || answer(&request, work)))))
}

pub struct Work(Option<Box<dyn FnOnce() -> String + Send>>);

impl napi::Task for Work {
    type Output = String;
    type JsValue = String;

    fn compute(&mut self) -> napi::Result<String> {
        Ok(self.0.take().map(|work| work()).unwrap_or_default())
    }

    fn resolve(&mut self, _: napi::Env, reply: String) -> napi::Result<String> {
        Ok(reply)
    }
}
