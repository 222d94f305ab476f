//! These are the calls that work in a home and a project.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use ts_rs::TS;

use super::definition::Json;
use super::options::Options;
use super::tally::BriefReport;
use crate::apply::progress;
use crate::code::Code;
use crate::connector::Connector;
use crate::connector::inputs::Input;
use crate::destination::Scope;
use crate::engine::{CallContext, ContextOptions, System};
use crate::error::{Error, Result};
use crate::host::{self, Detected, HostInfo};
use crate::ops;
use crate::ops::doctor::{DoctorOptions, DoctorTarget};
use crate::ops::edits::Edits;
use crate::ops::lifecycle::LifecycleResult;
use crate::ops::sandbox::InstallSign;
use crate::ops::status::Installation;
use crate::ops::switches::DisableOptions;
use crate::ops::team::TeamStart;
use crate::read::Ingested;
use crate::report::{Change, Diagnosis, Report};
use crate::sessions::OnProgress;
use crate::state::history::Summary;
use crate::store::StoreOptions;
use crate::store::call::{self, StoreCall};

#[derive(Deserialize, TS)]
pub struct Request {
    system: System,
    options: Options,
    /// This is a definition, an id, or nothing.
    #[serde(default)]
    #[ts(optional = nullable, type = "unknown")]
    connector: Value,
    /// Only the calls that read one host name it.
    #[ts(optional)]
    host: Option<String>,
}

impl Request {
    fn context(&self) -> Result<CallContext> {
        CallContext::new(self.system.clone(), self.context_options()?)
    }

    fn context_options(&self) -> Result<ContextOptions> {
        self.options.context(Scope::deserialize(&self.connector["scope"]).unwrap_or_default())
    }

    fn connector(&self) -> Result<Connector> {
        Connector::from_json(&self.connector)
    }

    fn connector_id(&self) -> Result<&str> {
        let id = self.connector.as_str().or(self.connector["id"].as_str());
        id.ok_or_else(|| Error::call(Code::InvalidOption, "Pass a connector or its id."))
    }

    fn host(&self) -> Result<&str> {
        self.host.as_deref().ok_or_else(|| Error::call(Code::InvalidOption, "Pass the id of a host."))
    }
}

pub fn install(request: Request) -> Result<Report> {
    let connector = request.connector()?;
    ops::install::install(&request.context()?, &connector, &request.options.install()?)
}

pub fn install_briefly(request: Request) -> Result<BriefReport> {
    install(request).map(BriefReport::of)
}

pub fn uninstall(request: Request) -> Result<Report> {
    let id = request.connector_id()?;
    ops::uninstall::uninstall(&request.context()?, id, &request.options.uninstall()?)
}

pub fn uninstall_briefly(request: Request) -> Result<BriefReport> {
    uninstall(request).map(BriefReport::of)
}

pub fn bundle(request: Request) -> Result<Report> {
    let (connector, options) = (request.connector()?, &request.options);
    let missing = || Error::call(Code::InvalidOption, "Pass outDir, the folder for the bundle.");
    let out_dir = options.out_dir.as_ref().ok_or_else(missing)?;
    ops::bundle::bundle(request.system.clone(), request.context_options()?, out_dir, &connector, &options.bundle()?)
}

pub fn prune(request: Request) -> Result<Report> {
    ops::prune::prune(&request.context()?, &request.options.uninstall()?)
}

#[derive(Deserialize, TS)]
pub struct SwitchRequest {
    call: Request,
    items: Vec<String>,
}

pub fn disable(SwitchRequest { call, items }: SwitchRequest) -> Result<Report> {
    let options = DisableOptions { write: call.options.write()?, everywhere: call.options.everywhere == Some(true) };
    ops::switches::disable(&call.context()?, &items, &options)
}

pub fn enable(SwitchRequest { call, items }: SwitchRequest) -> Result<Report> {
    ops::switches::enable(&call.context()?, &items, &call.options.write()?)
}

pub fn init_team(request: Request) -> Result<TeamStart> {
    ops::team::init(&request.context()?, &request.options.write()?)
}

pub fn has_agent_files(request: Request) -> Result<bool> {
    Ok(ops::team::has_agent_files(&request.context()?))
}

pub fn doctor(request: Request) -> Result<Diagnosis> {
    let options = DoctorOptions { probe: request.options.probe == Some(true), install: request.options.install()? };
    let examine = |target: DoctorTarget| ops::doctor::doctor(&request.context()?, target, &options);
    match &request.connector {
        Value::Null => examine(DoctorTarget::All),
        Value::String(id) => examine(DoctorTarget::Id(id)),
        _ => examine(DoctorTarget::Connector(&request.connector()?)),
    }
}

pub fn status(request: Request) -> Result<Vec<Installation>> {
    ops::status::status(&request.context()?)
}

pub fn detect(request: Request) -> Result<Vec<Detected>> {
    Ok(ops::status::detect(&request.context()?))
}

pub fn history(request: Request) -> Result<Vec<Summary>> {
    Ok(ops::history::history(&request.context()?))
}

pub fn revert(request: Request) -> Result<Report> {
    ops::history::revert(&request.context()?, &request.options.revert()?)
}

pub fn explain(request: Request) -> Result<Vec<Change>> {
    let connector = request.connector()?;
    ops::install::explain(&request.context()?, &connector, &request.options.install()?)
}

pub fn questions(request: Request) -> Result<Vec<Input>> {
    let connector = request.connector()?;
    ops::install::questions(&request.context()?, &connector, &request.options.install()?)
}

pub fn hosts((): ()) -> Result<Vec<HostInfo>> {
    Ok(host::hosts())
}

/// Parses the rows of these hosts, or else of all, ahead of the call that needs them. That call reports a wrong name.
pub fn parse_rows(names: Option<Vec<String>>) -> Result<()> {
    match names {
        Some(names) => names.iter().for_each(|name| _ = host::find(name)),
        None => host::all().for_each(drop),
    }
    Ok(())
}

pub fn percent_written((): ()) -> Result<Option<usize>> {
    Ok(progress::percent_written())
}

pub fn ingest(request: Request) -> Result<Ingested> {
    ops::ingest::ingest(
        &request.context()?,
        request.host()?,
        request.options.secrets()?,
        request.options.surfaces.as_deref(),
    )
}

pub fn edits(request: Request) -> Result<Option<Edits>> {
    let has_server = request.connector.get("server").is_some_and(|server| server.get("$bad").is_none());
    ops::edits::edits(&request.context()?, request.host()?, &request.connector()?, has_server)
}

pub fn run_lifecycle(request: Request) -> Result<LifecycleResult> {
    let (connector, options) = (request.connector()?, &request.options);
    ops::lifecycle::run(&connector, request.system.clone(), request.context_options()?, &options.install()?)
}

pub fn sandbox_signs(request: Request) -> Result<Vec<Option<InstallSign>>> {
    let context = request.context()?;
    Ok(context.targets.iter().flatten().map(|host| ops::sandbox::sign(host, &context.env)).collect())
}

pub fn installed_module(request: Request) -> Result<Option<PathBuf>> {
    ops::handlers::installed_module(request.connector_id()?, &request.context()?)
}

#[derive(Deserialize, TS)]
pub struct StoreRequest {
    system: System,
    options: Options,
    call: StoreCall,
}

pub fn store(StoreRequest { system, options, call }: StoreRequest, on_progress: OnProgress) -> Result<Json> {
    let store_options =
        StoreOptions { write: options.write()?, link: options.link, surfaces: options.surfaces.clone() };
    call::run(&call, &system, &options.context(Scope::User)?, &store_options, on_progress).map(Json)
}
