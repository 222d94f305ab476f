//! Reading a host back.

use napi::bindgen_prelude::AsyncTask;
use napi_derive::napi;
use serde::Deserialize;
use serde_json::Value;

use super::{Work, answer_later};
use crate::connector::Connector;
use crate::env::Scope;
use crate::host::{self};
use crate::ingest::{Reader, edits};
use crate::ops::{Options, Session, Survey, System};

#[derive(Deserialize)]
struct Request {
    system: System,
    options: Options,
    host: String,
    #[serde(default)]
    connector: Value,
}

#[napi]
pub fn ingest(request: String) -> AsyncTask<Work> {
    answer_later(request, |request: Request| {
        let session = Session::open(request.system, request.options)?;
        let (survey, trouble) = match Survey::take(&session.env) {
            Ok(survey) => (survey, None),
            // Only the user's ledger knows where secrets were filled in, so nothing is read without it.
            Err(refusal) if session.env.scope == Scope::User => return Err(refusal.into()),
            Err(refusal) => (Survey::without_ledger(&session.env), Some(refusal.detail)),
        };
        let mut reader = Reader::new(host::require(&request.host)?, &session.env, &survey.disk, &survey.ledger);
        reader.secrets = session.secrets.clone();
        reader.warnings.extend(trouble);
        Ok(reader.ingest())
    })
}

#[napi]
pub fn edits(request: String) -> AsyncTask<Work> {
    answer_later(request, |request: Request| {
        let session = Session::open(request.system, request.options)?;
        let (host, connector) = (host::require(&request.host)?, Connector::from_json(&request.connector)?);
        let survey = Survey::take(&session.env)?;
        let has_server = request.connector["server"].get("$bad").is_none() && request.connector.get("server").is_some();
        let reader = Reader::new(host, &session.env, &survey.disk, &survey.ledger);
        Ok(edits::compare(reader, &connector, has_server))
    })
}
