//! Builds the pipelines of recorded steps before they run, on all the cores.

use super::engine::Engine;
use super::kernels::{Mode, Specialized};
use super::route::{Depth, Route};
use super::step::Step;
use crate::common::{Result, lock};
use std::collections::HashSet;
use std::sync::{Arc, Mutex};
use std::thread;

/// As much as a main thread has, since the passes and drivers' compilers recurse.
const STACK_BYTES: usize = 8 << 20;

impl Engine {
    /// Builds all that `steps` need.
    pub fn build(&self, steps: &[Step], is_for_tape: bool) -> Result<()> {
        self.build_side_by_side(steps, is_for_tape, &|_, _| ());
        // This finds any error again, and builds for the draws that differ only in their canvas.
        steps.iter().try_for_each(|step| self.build_step(step, is_for_tape))
    }

    /// Builds each kernel that is new, and lets failures pass. After each, `progress` is told how
    /// many are done, of how many.
    pub(super) fn build_side_by_side<'a>(
        &self,
        steps: impl IntoIterator<Item = &'a Step>,
        is_for_tape: bool,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) {
        let mut seen = HashSet::new();
        let mut is_new = |(kernel, mode): &(Arc<Specialized>, Mode)| {
            let mode = Mode { is_for_tape, ..*mode };
            !kernel.is_built(mode) && seen.insert((Arc::as_ptr(kernel), mode.index()))
        };
        let has_new = |step: &&Step| step.kernels.iter().filter(|it| is_new(it)).count() != 0;
        let jobs: Vec<&Step> = steps.into_iter().filter(has_new).collect();
        let (left, done) = (Mutex::new(jobs.iter()), Mutex::new(0));
        let next = || lock(&left).next();
        let work = || {
            while let Some(step) = next() {
                let _ = self.build_step(step, is_for_tape);
                let mut done = lock(&done);
                *done += 1;
                progress(*done, jobs.len());
            }
        };
        if jobs.len() <= 1 {
            return work();
        }
        // Not with rayon: this thread, while it waited, could take up a user's job and record that.
        thread::scope(|scope| {
            for _ in 1..thread::available_parallelism().map_or(1, usize::from).min(jobs.len()) {
                // If a thread cannot start, the others do its share.
                let _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
            }
            work();
        });
    }

    fn build_step(&self, step: &Step, is_for_tape: bool) -> Result<()> {
        let route = Route { depth: Depth::Build, reports: &self.reports, is_for_tape };
        step.call(|call| self.perform(call, route))
    }
}
