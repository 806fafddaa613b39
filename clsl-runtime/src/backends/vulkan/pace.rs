//! Foretells how long a batch will run, so that it can be closed well short of the system's watchdog.
//!
//! A batch is measured from its submission until it is seen to have ended, and each pipeline in it
//! is charged all of that time. That costs the device nothing, and errs only toward shorter batches.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// A batch is planned for this fraction of the watchdog's time, since work can grow.
const MARGIN: f32 = 4.0;

/// How long one use of a pipeline last took at the most, and at what size: two floats in one word.
pub(super) struct Cost(AtomicU64);

/// One dispatch or draw.
#[derive(Clone, Copy)]
pub(super) struct Work<'a> {
    pub cost: &'a Arc<Cost>,
    /// In any unit that its time grows with, and at least 1.
    pub size: f32,
}

/// The work in one batch.
#[derive(Default)]
pub(super) struct Load {
    /// Each pipeline, how often it is used, and the sum of the sizes.
    shares: Vec<(Arc<Cost>, f32, f32)>,
    seconds: f32,
    /// Tapes that end with the batch, and when each began, if that was before the batch.
    wholes: Vec<(Arc<Cost>, Option<Instant>)>,
}

impl Cost {
    /// Until it is measured, a pipeline's work has a batch to itself.
    pub fn unknown() -> Arc<Cost> {
        Arc::new(Cost(bytemuck::cast::<_, u64>([f32::INFINITY, 1.0]).into()))
    }

    /// Whether one use is known to be quick enough for one batch.
    pub fn fits(self: &Arc<Self>, watchdog: Duration) -> bool {
        MARGIN * Work { cost: self, size: 1.0 }.seconds() <= watchdog.as_secs_f32()
    }

    fn set(&self, seconds: f32, size: f32) {
        self.0.store(bytemuck::cast([seconds, size]), Relaxed);
    }
}

impl Work<'_> {
    /// Less work may take just as long, since a GPU runs it side by side.
    fn seconds(self) -> f32 {
        let [seconds, size]: [f32; 2] = bytemuck::cast(self.cost.0.load(Relaxed));
        seconds * (self.size / size).max(1.0)
    }
}

impl Load {
    pub fn has_room(&self, work: Work, watchdog: Duration) -> bool {
        self.shares.is_empty() || MARGIN * (self.seconds + work.seconds()) <= watchdog.as_secs_f32()
    }

    pub fn is_full(&self, watchdog: Duration) -> bool {
        MARGIN * self.seconds > watchdog.as_secs_f32()
    }

    pub fn add(&mut self, work: Work) {
        self.seconds += work.seconds();
        match self.shares.iter_mut().rfind(|(cost, ..)| Arc::ptr_eq(cost, work.cost)) {
            Some((_, uses, sizes)) => (*uses, *sizes) = (*uses + 1.0, *sizes + work.size),
            None => self.shares.push((work.cost.clone(), 1.0, work.size)),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.shares.is_empty()
    }

    pub fn add_whole(&mut self, cost: &Arc<Cost>, start: Option<Instant>) {
        self.wholes.push((cost.clone(), start));
    }

    /// Learns from a batch that has ended.
    pub fn learn(&self, submitted: Instant) {
        self.learn_shares(submitted.elapsed());
        for (cost, start) in &self.wholes {
            cost.set(start.unwrap_or(submitted).elapsed().as_secs_f32(), 1.0);
        }
    }

    fn learn_shares(&self, taken: Duration) {
        for (cost, uses, sizes) in &self.shares {
            cost.set(taken.as_secs_f32() / uses, sizes / uses);
        }
    }

    pub fn clear(&mut self) {
        self.shares.clear();
        self.wholes.clear();
        self.seconds = 0.0;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WATCHDOG: Duration = Duration::from_secs(2);

    /// The milliseconds of each batch, for dispatches given as a pipeline, a size and milliseconds.
    fn batches(dispatches: &[(usize, f32, u64)]) -> Vec<u64> {
        let (costs, mut load) = ([Cost::unknown(), Cost::unknown()], Load::default());
        let mut batches = vec![0];
        for &(pipeline, size, milliseconds) in dispatches {
            let work = Work { cost: &costs[pipeline], size };
            if load.is_full(WATCHDOG) || !load.has_room(work, WATCHDOG) {
                load.learn_shares(Duration::from_millis(*batches.last().unwrap()));
                load.clear();
                batches.push(0);
            }
            load.add(work);
            *batches.last_mut().unwrap() += milliseconds;
        }
        batches
    }

    #[test]
    fn quick_work_is_gathered_once_it_is_measured() {
        assert_eq!(batches(&[(0, 1.0, 1); 64]), [1, 63]);
    }

    #[test]
    fn slow_work_is_not() {
        assert_eq!(batches(&[(0, 1.0, 200); 7]), [200, 400, 400, 400]);
        assert_eq!(batches(&[(0, 1.0, 1500); 3]), [1500; 3]);
    }

    #[test]
    fn a_change_of_size_or_of_company_hides_no_slow_work() {
        let larger = [vec![(0, 1.0, 1)], vec![(0, 300.0, 300); 64]].concat();
        let smaller = [vec![(0, 1000.0, 300)], vec![(0, 1.0, 300); 64]].concat();
        let mixed = [(0, 1.0, 1), (1, 1.0, 100)].repeat(64);
        for dispatches in [larger, smaller, mixed] {
            assert!(batches(&dispatches).iter().all(|&taken| taken <= 500), "{dispatches:?}");
        }
    }
}
