//! Programs that seeded generators write.
//!
//! `CLSL_TEST_PROGRAMS` is how many each test runs, and `CLSL_TEST_SEED` the seed of the first. A
//! program depends on its seed alone, so a failure's message says how to repeat it.

mod accesses;
mod arithmetic;
mod derivatives;
mod divergence;
mod indices;
mod judge;
mod near_misses;
mod proofs;
mod races;
mod soundness;

use crate::support::setting;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Calls `test` on all cores with each run of `batch` seeds, and stops soon after one fails.
fn for_each_batch(default_count: u64, batch: u64, test: impl Fn(Range<u64>) + Sync) {
    let first = setting("CLSL_TEST_SEED", 1);
    let end = first + setting("CLSL_TEST_PROGRAMS", default_count);
    let next = AtomicU64::new(first);
    let work = || {
        while let Some(start) = Some(next.fetch_add(batch, Relaxed)).filter(|&start| start < end) {
            let count = batch.min(end - start);
            if catch_unwind(AssertUnwindSafe(|| test(start..start + count))).is_err() {
                next.store(end, Relaxed);
                panic!("repeat this with CLSL_TEST_SEED={start} CLSL_TEST_PROGRAMS={count}");
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
}

fn pick<T: Clone>(random: &mut fastrand::Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

/// Replaces each `{hole}` in `template`, from left to right.
fn fill(template: &str, mut hole: impl FnMut(&str) -> String) -> String {
    let mut pieces = template.split('{');
    let start = pieces.next().unwrap().to_owned();
    pieces.fold(start, |text, piece| {
        let (name, rest) = piece.split_once('}').unwrap();
        text + &hole(name) + rest
    })
}
