//! What handlers say, checked and combined.

use agent_connector_launcher::input;
use serde::Deserialize;
use serde_json::{Map, Value};
use ts_rs::TS;

use super::payload::PayloadError;
use crate::hook_event::HookEvent;

/// From the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Allow,
    Ask,
    Deny,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "an object such as { decision: \"deny\" }")]
pub struct Response {
    pub decision: Option<Decision>,
    pub reason: Option<String>,
    pub updated_input: Option<Map<String, Value>>,
    pub additional_context: Option<String>,
}

/// How one handler ended.
#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "kebab-case")]
pub enum HandlerOutcome {
    /// With this value, as JSON.
    Returned(String),
    Threw,
    TimedOut,
}

/// This is why a handler gave no response. An error's own text is never part of it, since that may hold a secret.
#[derive(Debug, thiserror::Error)]
pub enum HandlerFailure {
    #[error("threw an error")]
    Threw,
    #[error("timed out")]
    TimedOut,
    #[error("did not finish")]
    Unfinished,
    #[error("returned bad JSON ({0})")]
    BadJson(serde_json::Error),
    #[error("returned an array, not a response")]
    Array,
    #[error("returned an invalid response ({0})")]
    Invalid(serde_path_to_error::Error<serde_json::Error>),
    #[error("could not run: {0}")]
    Payload(PayloadError),
}

impl HandlerFailure {
    pub fn sentence(&self, connector_id: &str, event: HookEvent) -> String {
        format!("The {} hook of \"{connector_id}\" {self}.", event.as_str())
    }
}

impl HandlerOutcome {
    pub fn response(&self) -> Result<Response, HandlerFailure> {
        let value = match self {
            HandlerOutcome::Returned(json) => input::parse(json).map_err(HandlerFailure::BadJson)?,
            HandlerOutcome::Threw => return Err(HandlerFailure::Threw),
            HandlerOutcome::TimedOut => return Err(HandlerFailure::TimedOut),
        };
        match value {
            Value::Null => Ok(Response::default()),
            Value::Array(_) => Err(HandlerFailure::Array),
            _ => serde_path_to_error::deserialize(&value).or_else(|error| {
                // A slip elsewhere in a refusal must not turn it into consent.
                let refuses = Decision::deserialize(&value["decision"]).is_ok_and(|said| said != Decision::Allow);
                let denial = Response::denial(value["reason"].as_str().map(str::to_owned));
                refuses.then_some(denial).ok_or(HandlerFailure::Invalid(error))
            }),
        }
    }
}

impl Response {
    pub fn denial(reason: Option<String>) -> Response {
        Response { decision: Some(Decision::Deny), reason, ..Response::default() }
    }

    /// Adds what a later handler said. Deny wins over ask, and ask over allow.
    pub fn then(&mut self, later: Response) {
        // An approval was for the input that its handler saw.
        if later.updated_input.is_some() && self.decision == Some(Decision::Allow) {
            (self.decision, self.reason) = (None, None);
        }
        if later.decision > self.decision {
            (self.decision, self.reason) = (later.decision, later.reason);
        } else if later.decision == self.decision {
            append(&mut self.reason, later.reason);
        }
        append(&mut self.additional_context, later.additional_context);
        self.updated_input = later.updated_input.or(self.updated_input.take());
    }
}

fn append(text: &mut Option<String>, more: Option<String>) {
    let parts: Vec<String> = [text.take(), more].into_iter().flatten().filter(|part| !part.is_empty()).collect();
    *text = (!parts.is_empty()).then(|| parts.join("\n\n"));
}
