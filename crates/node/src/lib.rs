//! The Node addon carries each call to the library as JSON text, and carries its reply back.

#[cfg(unix)]
pub mod timer;

use agent_connector::json;
use napi::Status;
use napi::bindgen_prelude::AsyncTask;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;

/// The C library's allocator took a fifth of a large install.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A listener is called on the event loop with one JSON string.
type Listener = ThreadsafeFunction<String, (), String, Status, false>;

/// Answers a call on the event loop.
#[napi]
pub fn call(name: String, request: String) -> String {
    answer(&name, &request, None)
}

/// Answers a call off the event loop.
#[napi]
pub fn call_async(name: String, request: String, listener: Option<Listener>) -> AsyncTask<PendingCall> {
    AsyncTask::new(PendingCall { name, request, listener })
}

fn answer(name: &str, request: &str, listener: Option<&Listener>) -> String {
    json::call(name, request, &|progress| {
        if let Some(listener) = listener {
            listener.call(progress, ThreadsafeFunctionCallMode::NonBlocking);
        }
    })
}

pub struct PendingCall {
    name: String,
    request: String,
    listener: Option<Listener>,
}

impl napi::Task for PendingCall {
    type Output = String;
    type JsValue = String;

    fn compute(&mut self) -> napi::Result<String> {
        Ok(answer(&self.name, &self.request, self.listener.take().as_ref()))
    }

    fn resolve(&mut self, _: napi::Env, reply: String) -> napi::Result<String> {
        Ok(reply)
    }
}
