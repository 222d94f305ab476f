//! The operations of the main entry point.

use napi::bindgen_prelude::AsyncTask;
use napi_derive::napi;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Work, answer, answer_later};
use crate::connector::Connector;
use crate::error::{Error, Result};
use crate::host;
use crate::ops::doctor::Patient;
use crate::ops::{self, Options, Session, Survey, System};

#[derive(Deserialize)]
pub(super) struct Request {
    pub system: System,
    #[serde(default)]
    pub options: Options,
    /// A definition, an id, or nothing.
    #[serde(default)]
    pub connector: Value,
}

impl Request {
    pub fn session(&self) -> Result<Session> {
        Session::open(self.system.clone(), self.options.clone())
    }

    fn connector_id(&self) -> Result<&str> {
        let id = self.connector.as_str().or(self.connector["id"].as_str());
        id.ok_or_else(|| Error::call("invalid-option", "Pass a connector or its id."))
    }
}

#[napi]
pub fn install(request: String) -> AsyncTask<Work> {
    answer_later(request, |request: Request| {
        ops::install::install(&Connector::from_json(&request.connector)?, &request.session()?)
    })
}

#[napi]
pub fn uninstall(request: String) -> AsyncTask<Work> {
    answer_later(request, |request: Request| ops::uninstall::uninstall(request.connector_id()?, &request.session()?))
}

#[napi]
pub fn prune(request: String) -> AsyncTask<Work> {
    answer_later(request, |request: Request| ops::orphans::prune(&request.session()?))
}

#[napi]
pub fn doctor(request: String) -> AsyncTask<Work> {
    answer_later(request, |request: Request| {
        let examine = |patient: Patient| ops::doctor::doctor(patient, request.options.probe, &request.session()?);
        match &request.connector {
            Value::Null => examine(Patient::Everyone),
            Value::String(id) => examine(Patient::Id(id)),
            definition => examine(Patient::Connector(&Connector::from_json(definition)?)),
        }
    })
}

#[napi]
pub fn status(request: String) -> AsyncTask<Work> {
    answer_later(request, |request: Request| {
        let session = request.session()?;
        Survey::take(&session.env)?.status(&session)
    })
}

#[napi]
pub fn detect(request: String) -> AsyncTask<Work> {
    answer_later(request, |request: Request| {
        let session = request.session()?;
        Ok(Survey::take(&session.env).unwrap_or_else(|_| Survey::without_ledger(&session.env)).detect())
    })
}

#[napi]
pub fn history(request: String) -> AsyncTask<Work> {
    answer_later(request, |request: Request| Ok(ops::history::history(&request.session()?)))
}

#[napi]
pub fn revert(request: String) -> AsyncTask<Work> {
    answer_later(request, |request: Request| ops::history::revert(request.options.id.as_deref(), &request.session()?))
}

#[napi]
pub fn explain(request: String) -> String {
    answer(&request, |request: Request| {
        Ok(ops::install::explain(&Connector::from_json(&request.connector)?, &request.session()?))
    })
}

#[napi]
pub fn hosts(request: String) -> String {
    answer(&request, |_: IgnoredAny| Ok(host::infos()))
}
