//! Runs one job for each log on all cores, and reports the progress.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use serde::Serialize;
use ts_rs::TS;

use super::log::Log;
use crate::parallel;

/// Each thread holds a line and its parsed form, so their number bounds the memory.
const MAX_THREADS: usize = 8;
const REPORT_EVERY: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ScanProgress")]
pub struct Progress {
    /// `scan` goes through every log; `read` parses those that may match.
    #[ts(type = r#""scan" | "read""#)]
    pub phase: &'static str,
    pub done: usize,
    pub total: usize,
    pub done_bytes: u64,
    pub total_bytes: u64,
}

pub type OnProgress<'a> = &'a (dyn Fn(Progress) + Sync);

/// Returns the results for the first logs, in their order: for all of them, unless `enough` comes true first.
pub fn each<T: Send>(
    logs: &[Log],
    phase: &'static str,
    on_progress: OnProgress,
    enough: impl Fn() -> bool + Sync,
    job: impl Fn(&Log) -> T + Sync,
) -> Vec<T> {
    let total_bytes = logs.iter().map(|log| log.bytes).sum();
    let start = Progress { phase, done: 0, total: logs.len(), done_bytes: 0, total_bytes };
    on_progress(start);
    let reported = Mutex::new((start, Instant::now()));
    let advance = |log: &Log| {
        let Ok(mut guard) = reported.lock() else { return };
        let (progress, last) = &mut *guard;
        progress.done += 1;
        progress.done_bytes += log.bytes;
        if last.elapsed() >= REPORT_EVERY || progress.done == progress.total {
            *last = Instant::now();
            on_progress(*progress);
        }
    };

    parallel::map_until(logs, MAX_THREADS, enough, |log| {
        let result = job(log);
        advance(log);
        result
    })
}
