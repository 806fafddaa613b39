//! Tells the user, once, that the host is slow because this crate was built with no optimisation.

use super::workload::Workload;
use crate::backends::opening::IS_IN_BROWSER;
use std::io::Write;
use std::sync::Once;
use std::time::{Duration, Instant};

/// The steps of all its invocations that make a dispatch large.
const MANY_STEPS: u64 = 1 << 21;
/// One whose size is in its loops is known only by its time.
const LONG_TIME: Duration = Duration::from_secs(1);

const NOTICE: &str = "\
clsl: this shader runs on the CPU, and clsl-runtime was built unoptimised, which makes that many times slower.
Add these lines to your workspace's Cargo.toml:

[profile.dev.package.clsl-runtime]
opt-level = 3
";

/// Calls `run`, with the notice if the dispatch deserves it.
pub(super) fn with_notice<T>(dispatch: &Workload, run: impl FnOnce() -> T) -> T {
    // A browser has no standard error, and asking it for the time would panic.
    if !cfg!(unoptimised) || IS_IN_BROWSER {
        return run();
    }
    let each = u64::from(dispatch.code.workgroup_invocations()) * dispatch.code.steps.len() as u64;
    if dispatch.workgroups().saturating_mul(each) >= MANY_STEPS {
        say_once();
    }
    let start = Instant::now();
    let outcome = run();
    if start.elapsed() >= LONG_TIME {
        say_once();
    }
    outcome
}

fn say_once() {
    static SAID: Once = Once::new();
    // Straight to the stream, so that a test's harness does not hide it.
    SAID.call_once(|| drop(writeln!(std::io::stderr(), "{NOTICE}")));
}
