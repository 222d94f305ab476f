//! These are the calls that read a folder or fetch a repository.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use ts_rs::TS;

use super::options::Options;
use super::tally::BriefReport;
use crate::destination::Scope;
use crate::engine::{CallContext, System};
use crate::error::Result;
use crate::ops::add::{self, Preview, Previewed, Seen};
use crate::ops::load::{self, LoadedConnector};
use crate::report::Report;
use crate::source::OnFetch;

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields = nullable)]
pub struct SourceRequest {
    system: System,
    options: Options,
    /// A call has a source to add, or else the id of a connector to update.
    source: Option<String>,
    id: Option<String>,
    seen: Option<Seen>,
    is_list: Option<bool>,
}

impl SourceRequest {
    fn context(&self) -> Result<CallContext> {
        CallContext::new(self.system.clone(), self.options.context(Scope::default())?)
    }

    fn seen(&self) -> Seen {
        self.seen.clone().unwrap_or_default()
    }
}

pub fn add(request: SourceRequest, on_fetch: OnFetch) -> Result<Report> {
    let source = request.source.as_deref().unwrap_or_default();
    add::add_as_seen(&request.context()?, source, &request.options.add()?, &request.seen(), on_fetch)
}

pub fn update(request: SourceRequest, on_fetch: OnFetch) -> Result<Report> {
    add::update_as_seen(
        &request.context()?,
        request.id.as_deref(),
        &request.options.update()?,
        &request.seen(),
        on_fetch,
    )
}

pub fn add_briefly(request: SourceRequest, on_fetch: OnFetch) -> Result<BriefReport> {
    add(request, on_fetch).map(BriefReport::of)
}

pub fn update_briefly(request: SourceRequest, on_fetch: OnFetch) -> Result<BriefReport> {
    update(request, on_fetch).map(BriefReport::of)
}

pub fn preview(request: SourceRequest, on_fetch: OnFetch) -> Result<Preview> {
    let (to_add, to_update) = (request.options.add()?, request.options.update()?);
    let about = match &request.source {
        Some(source) => Previewed::Add(source, &to_add),
        None => Previewed::Update(request.id.as_deref().unwrap_or_default(), &to_update),
    };
    add::preview(&request.context()?, about, &request.seen(), request.is_list == Some(true), on_fetch)
}

pub fn project_definition(request: SourceRequest) -> Result<Option<LoadedConnector>> {
    load::project_definition(&request.context()?, request.source.as_deref().map(Path::new))
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct LoadRequest {
    folder: PathBuf,
    plugin: Option<String>,
    without_skill_files: bool,
}

pub fn load_connector(LoadRequest { folder, plugin, without_skill_files }: LoadRequest) -> Result<LoadedConnector> {
    load::load_connector(&folder, plugin.as_deref(), !without_skill_files)
}
