//! Spreads work on more than one core. A panic in a helper thread goes on in the caller's.

use std::panic::resume_unwind;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;

static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// Runs `there` on a thread of its own, and `here` on this one.
pub fn join<A, B: Send>(here: impl FnOnce() -> A, there: impl FnOnce() -> B + Send) -> (A, B) {
    thread::scope(|scope| {
        let helper = scope.spawn(there);
        (here(), helper.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

/// Returns the result for each item, in their order.
pub fn map<T: Sync, R: Send>(items: &[T], most_threads: usize, job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    map_until(items, most_threads, || false, job)
}

/// Starts no further item once one has failed. Those that were under way still give their results.
pub fn try_each<T: Sync, E: Send>(
    items: &[T],
    threads: usize,
    job: impl Fn(&T) -> Result<(), E> + Sync,
) -> Vec<Result<(), E>> {
    let has_failed = AtomicBool::new(false);
    let noting_failure = |item: &T| job(item).inspect_err(|_| has_failed.store(true, Ordering::Relaxed));
    on_threads(items, threads, || has_failed.load(Ordering::Relaxed), noting_failure)
}

/// Returns the results for the first items, in their order: for all of them, unless `enough` comes true first.
pub fn map_until<T: Sync, R: Send>(
    items: &[T],
    most_threads: usize,
    enough: impl Fn() -> bool + Sync,
    job: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    on_threads(items, within_cores(most_threads.min(items.len())), enough, job)
}

/// To count the cores takes time, so this does it only for more than one thread.
fn within_cores(threads: usize) -> usize {
    if threads > 1 { CORES.min(threads) } else { 1 }
}

fn on_threads<T: Sync, R: Send>(
    items: &[T],
    threads: usize,
    enough: impl Fn() -> bool + Sync,
    job: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut results = Vec::new();
        while !enough() {
            let at = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(at) else { break };
            results.push((at, job(item)));
        }
        results
    };
    let mut results = thread::scope(|scope| {
        let helpers: Vec<_> = (1..threads.min(items.len())).map(|_| scope.spawn(work)).collect();
        let mut results = work();
        results
            .extend(helpers.into_iter().flat_map(|helper| helper.join().unwrap_or_else(|panic| resume_unwind(panic))));
        results
    });
    results.sort_unstable_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
