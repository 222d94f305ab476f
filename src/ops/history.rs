//! Lists the operations that changed files, and undoes one.

use serde::de::IgnoredAny;

use crate::code::Code;
use crate::engine::{self, CallContext, PlanRequest, Snapshot, WriteOptions};
use crate::error::{Error, Result};
use crate::report::{Change, ChangeKind, Report, Subject};
use crate::state::history::{History, Summary};

/// Lists the operations that changed files at this scope, newest first.
pub fn history(context: &CallContext) -> Vec<Summary> {
    let history = History::of(&context.env, &Snapshot::without_ledger(&context.env).state);
    history.ids().iter().filter_map(|id| history.read::<IgnoredAny>(id)).map(|entry| entry.summary).collect()
}

/// Undoes the history entry with this id, or else the newest. An entry is undone whole, whatever the targets.
pub fn revert(context: &CallContext, id: Option<&str>, options: &WriteOptions) -> Result<Report> {
    engine::run(context, options, "revert", None, |snapshot| {
        let history = History::of(&context.env, &snapshot.state);
        let ids = history.ids();
        let Some(chosen) = id.or(ids.first().map(String::as_str)) else {
            let note = Change::new(
                ChangeKind::Skip,
                Code::NoHistory,
                Subject::default(),
                "There is nothing to revert at this scope.",
            );
            return Ok(PlanRequest { notes: vec![note], ..PlanRequest::default() });
        };
        let entry =
            ids.iter().any(|known| known == chosen).then(|| history.read(chosen)).flatten().ok_or_else(|| {
                Error::call(
                    Code::UnknownEntry,
                    format!("There is no history entry {chosen:?} that this release can read; `history` lists them."),
                )
            })?;
        Ok(PlanRequest { revert: Some(entry), ..PlanRequest::default() })
    })
}
