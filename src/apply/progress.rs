//! Counts how far the transaction under way has come. The command line runs one at a time, and asks while it waits.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

static DONE: AtomicUsize = AtomicUsize::new(0);
static TOTAL: AtomicUsize = AtomicUsize::new(0);

pub(super) fn start(total: usize) {
    DONE.store(0, Relaxed);
    TOTAL.store(total, Relaxed);
}

pub(super) fn advance() {
    DONE.fetch_add(1, Relaxed);
}

pub(super) fn stop() {
    TOTAL.store(0, Relaxed);
}

/// Returns `None` while nothing is being written.
pub fn percent_written() -> Option<usize> {
    (100 * DONE.load(Relaxed)).checked_div(TOTAL.load(Relaxed)).filter(|percent| *percent < 100)
}
