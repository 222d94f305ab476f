//! Text for the CLI.

use napi::bindgen_prelude::AsyncTask;
use napi_derive::napi;
use serde::{Deserialize, Serialize};

use super::operations::Request;
use super::{Work, answer, answer_later};
use crate::connector::Connector;
use crate::report::{Change, Report};
use crate::screen::Screen;
use crate::{ops, parallel};

#[derive(Deserialize)]
struct On<T> {
    screen: Screen,
    what: T,
}

/// All that the CLI needs of a report.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Shown {
    text: String,
    ok: bool,
    writes: bool,
    has_no_hosts: bool,
}

fn shown(screen: &Screen, report: Report) -> Shown {
    let shown = Shown {
        text: screen.report(&report),
        ok: report.ok,
        writes: report.changes.iter().any(Change::writes),
        has_no_hosts: report.changes.iter().any(|change| change.code == "no-hosts"),
    };
    parallel::discard(report);
    shown
}

#[napi]
pub fn show_report(request: String) -> String {
    answer(&request, |On { screen, what }| Ok(shown(&screen, what)))
}

/// Spares the report the way to JavaScript and back.
#[napi]
pub fn show_install(request: String) -> AsyncTask<Work> {
    answer_later(request, |On { screen, what }: On<Request>| {
        Ok(shown(&screen, ops::install::install(&Connector::from_json(&what.connector)?, &what.session()?)?))
    })
}

#[napi]
pub fn show_notes(request: String) -> String {
    answer(&request, |On { screen, what }: On<Vec<Change>>| Ok(screen.notes(&what)))
}

#[napi]
pub fn shorten(request: String) -> String {
    answer(&request, |On { screen, what }: On<String>| Ok(screen.shorten(&what)))
}
