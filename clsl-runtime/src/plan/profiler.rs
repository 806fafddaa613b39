//! Times each step for the profiles that are being taken.

use crate::backends::contract::Backend;
use crate::common::{Labels, Profile, Result, Sample, Stopwatch, Tally, lock};
use std::collections::{BTreeMap, VecDeque};
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub(crate) struct Profiler {
    is_on: AtomicBool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    tallies: BTreeMap<u64, Tally>,
    last_number: u64,
    /// The steps whose times are yet to be known, the oldest first.
    running: VecDeque<(Sample, Stopwatch)>,
    /// The number of the profile that lasts as long as the device, and the place for its trace.
    lifelong: Option<(u64, PathBuf)>,
}

/// Ends a profile when dropped, as it is if the work fails.
struct Taking<'a>(&'a Profiler, u64);

impl Profiler {
    pub fn is_on(&self) -> bool {
        self.is_on.load(Relaxed)
    }

    /// Calls `step`. If a profile is being taken, `describe` gives the step's name and bytes.
    #[inline]
    pub fn observe(
        &self,
        backend: &dyn Backend,
        describe: impl FnOnce() -> (String, u64),
        mut step: impl FnMut() -> Result<()>,
    ) -> Result<()> {
        if self.is_on() { self.time(backend, describe(), &mut step) } else { step() }
    }

    #[cold]
    fn time(
        &self,
        backend: &dyn Backend,
        (name, bytes): (String, u64),
        step: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        let watch = Stopwatch::default();
        backend.clock(&watch, step)?;
        let (labels, thread) = (Labels::current(), std::thread::current().id());
        let mut state = lock(&self.state);
        state.running.push_back((Sample { labels, name, bytes, thread }, watch));
        while let Some(step) = state.running.pop_front_if(|(_, watch)| watch.has_stopped()) {
            state.count(&step);
        }
        Ok(())
    }

    /// Calls `work`, and waits for the times of all that is queued meanwhile.
    pub fn take(
        &self,
        backend: &dyn Backend,
        device: &str,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<Profile> {
        self.catch_up(backend)?;
        let taking = Taking(self, self.begin());
        work()?;
        self.catch_up(backend)?;
        Ok(self.end(taking.1).close(device))
    }

    /// Begins a profile that [`report`](Self::report) ends.
    pub fn begin_lifelong(&self, trace: PathBuf) {
        let number = self.begin();
        lock(&self.state).lifelong = Some((number, trace));
    }

    /// Prints the lifelong profile and writes its trace, if there is one and it has any work.
    pub fn report(&self, backend: &dyn Backend, device: &str) {
        static TRACES: AtomicU64 = AtomicU64::new(0);
        let Some((number, mut path)) = lock(&self.state).lifelong.take() else { return };
        // What a lost device did before is still worth seeing.
        let _ = self.catch_up(backend);
        let profile = self.end(number).close(device);
        if profile.rows().is_empty() {
            return;
        }
        if let earlier @ 1.. = TRACES.fetch_add(1, Relaxed) {
            path.set_extension(format!("{}.json", earlier + 1));
        }
        let outcome = match profile.write_trace(&path) {
            Ok(()) => format!("the trace is in {}, for ui.perfetto.dev", path.display()),
            Err(error) => error.to_string(),
        };
        let _ = writeln!(std::io::stderr(), "{profile}\nclsl: {outcome}");
    }

    fn begin(&self) -> u64 {
        let state = &mut *lock(&self.state);
        state.last_number += 1;
        state.tallies.insert(state.last_number, Tally::default());
        self.is_on.store(true, Relaxed);
        state.last_number
    }

    fn end(&self, number: u64) -> Tally {
        let mut state = lock(&self.state);
        let tally = state.tallies.remove(&number).unwrap_or_default();
        self.is_on.store(!state.tallies.is_empty(), Relaxed);
        tally
    }

    fn catch_up(&self, backend: &dyn Backend) -> Result<()> {
        backend.read_clocks()?;
        let mut state = lock(&self.state);
        for step in std::mem::take(&mut state.running) {
            if step.1.has_stopped() { state.count(&step) } else { state.running.push_back(step) }
        }
        Ok(())
    }
}

impl State {
    fn count(&mut self, (sample, watch): &(Sample, Stopwatch)) {
        if let Some(interval) = watch.read() {
            self.tallies.values_mut().for_each(|tally| tally.add(sample, interval));
        }
    }
}

impl Drop for Taking<'_> {
    fn drop(&mut self) {
        self.0.end(self.1);
    }
}
