//! What the runner and `simulate` call.

use std::path::Path;
use std::time::Duration;

use napi_derive::napi;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::answer;
use super::operations::Request;
use crate::connector::HookEvent;
use crate::error::Error;
use crate::runtime::hook::{self, Surroundings};
use crate::runtime::saved::manifest::Manifest;
use crate::runtime::speaker::Speaker;
use crate::runtime::{payload, process};
use crate::{host, ops};

struct ThisProcess;

impl Surroundings for ThisProcess {
    fn variable(&self, name: &str) -> Option<String> {
        std::env::var(name).ok().filter(|value| !value.is_empty())
    }

    fn has_entry(&self, folder: &Path, host: &str, event: HookEvent) -> bool {
        let manifest =
            std::fs::read_to_string(Manifest::path(folder, host)).ok().and_then(|text| Manifest::parse(&text));
        manifest.is_some_and(|manifest| manifest.hooks.contains_key(event.as_str()))
    }
}

#[napi]
pub fn hook_step(request: String) -> String {
    answer(&request, |call: hook::Call| hook::step(&call, &ThisProcess))
}

#[derive(Deserialize)]
struct Sample {
    host: String,
    event: HookEvent,
    input: Map<String, Value>,
}

/// The payload that a host would send.
#[napi]
pub fn hook_sample(request: String) -> String {
    answer(&request, |Sample { host, event, input }| {
        let speaker = Speaker::new(host::require(&host)?, event);
        Ok(speaker.map_or(json!({}), |speaker| payload::sample(&speaker, input)))
    })
}

#[derive(Deserialize)]
struct Status {
    host: String,
    payload: String,
}

#[napi]
pub fn statusline_fields(request: String) -> String {
    answer(&request, |status: Status| {
        let host = host::require(&status.host)?;
        let row = host.statusline.as_ref();
        let row = row.ok_or_else(|| Error::call("invalid-option", format!("{} has no status line.", host.name)))?;
        let raw = payload::parse(&status.payload).map_err(|cause| Error::call("invalid-option", cause))?;
        let mut fields = payload::nested(row.speaks, &raw);
        fields["raw"] = raw;
        Ok(fields)
    })
}

/// Each of these ids or aliases as an id.
#[napi]
pub fn host_ids(request: String) -> String {
    answer(&request, |names: Vec<String>| {
        names.iter().map(|name| Ok(&host::require(name)?.id)).collect::<Result<Vec<_>, _>>()
    })
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Promise {
    reply: String,
    within_ms: u64,
}

#[napi]
pub fn promise_reply(request: String) -> String {
    answer(&request, |promise: Promise| {
        process::promise(promise.reply, Duration::from_millis(promise.within_ms));
        Ok(())
    })
}

#[napi]
pub fn abandon_children(request: String) -> String {
    answer(&request, |()| {
        process::abandon_children();
        Ok(())
    })
}

#[napi]
pub fn read_payload(request: String) -> String {
    answer(&request, |()| Ok(process::read_payload()))
}

#[napi]
pub fn give_reply(request: String) -> String {
    answer::<(), ()>(&request, |()| process::end())
}

#[napi]
pub fn installed_module(request: String) -> String {
    answer(&request, |request: Request| {
        ops::handlers::installed_module(request.connector.as_str().unwrap_or_default(), &request.session()?)
    })
}
