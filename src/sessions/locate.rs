//! Finds the logs of the hosts whose rows say where they are.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::Arc;

use walkdir::WalkDir;

use super::log::{Log, Source};
use crate::env::Env;
use crate::error::Diagnostic;
use crate::fs::disk::Disk;
use crate::host::{Host, LogDialect};

/// Returns the logs in the order of their paths.
pub fn logs(env: &Env, hosts: &[&'static Host], warnings: &mut Vec<Diagnostic>) -> Vec<Log> {
    let (disk, mut logs) = (Disk::default(), Vec::new());
    for &host in hosts {
        let Some(row) = &host.store.sessions else { continue };
        let resolve = |rule| host.resolve(rule, env, &disk);
        let (database, index) = (row.database.as_ref().and_then(resolve), row.index.as_ref().and_then(resolve));
        let source = Arc::new(Source::new(host, row.dialect, database, index.as_deref()));
        for folder in row.folders.iter().filter_map(resolve).filter(|folder| folder.exists()) {
            logs.extend(logs_in(&folder, &source, warnings));
        }
    }
    logs
}

fn logs_in(folder: &Path, source: &Arc<Source>, warnings: &mut Vec<Diagnostic>) -> Vec<Log> {
    let mut logs = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).max_depth(depth(source.dialect)).sort_by_file_name() {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_log(source.dialect, entry.path(), entry.depth()) => {
                let bytes = entry.metadata().map_or(0, |metadata| metadata.len());
                logs.push(Log { source: source.clone(), path: entry.into_path(), bytes });
            }
            Ok(_) => {}
            Err(error) => {
                let cause = error.io_error().map_or_else(|| "its links form a loop".to_owned(), ToString::to_string);
                warnings.push(Diagnostic::skipped(error.path().unwrap_or(folder), &cause));
            }
        }
    }
    logs
}

/// Returns how far below the row's folder a log lies. Subagents' logs lie deeper.
fn depth(dialect: LogDialect) -> usize {
    match dialect {
        LogDialect::ContentBlocks | LogDialect::EventStream => 2,
        LogDialect::Replayed => 3,
        LogDialect::ResponseItems => 4,
    }
}

fn is_log(dialect: LogDialect, path: &Path, found_at: usize) -> bool {
    let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
    let lines = name.ends_with(".jsonl");
    let at_depth = found_at == depth(dialect);
    match dialect {
        LogDialect::ContentBlocks => at_depth && lines && !name.starts_with("agent-"),
        // While a log is being compressed, both forms are there.
        LogDialect::ResponseItems => {
            name.starts_with("rollout-") && (lines || name.ends_with(".jsonl.zst") && !path.with_extension("").exists())
        }
        LogDialect::EventStream => at_depth && name == "events.jsonl",
        LogDialect::Replayed => {
            // Resuming an old session writes a line-based log beside it.
            let current = || lines || (name.ends_with(".json") && !path.with_extension("jsonl").exists());
            at_depth
                && name.starts_with("session-")
                && path.parent().is_some_and(|it| it.ends_with("chats"))
                && current()
        }
    }
}
