//! Sends one thread's commands to a tape, and plays tapes.

use super::Stream;
use crate::backends::vulkan::pace::Cost;
use crate::backends::vulkan::tape::{Draft, Tape};
use crate::common::{Labels, Result, lock};
use std::sync::Arc;
use std::thread;
use std::time::Instant;

/// Ends this thread's draft when dropped, as it is if a step fails.
struct Diversion<'a>(&'a Stream);

impl Stream {
    /// Calls `step` with each number below `steps`, while this thread's commands go to `draft`.
    pub fn divert(
        &self,
        draft: Draft,
        steps: usize,
        step: &mut dyn FnMut(usize) -> Result<()>,
    ) -> Result<Draft> {
        lock(&self.state).drafts.push((thread::current().id(), draft));
        let diversion = Diversion(self);
        for number in 0..steps {
            if let Some(draft) = lock(&self.state).own_draft() {
                draft.notes.step = number;
            }
            step(number)?;
        }
        Ok(diversion.end().expect("only this thread ends its draft"))
    }

    /// Whether this thread's commands go to a tape.
    pub fn is_diverted(&self) -> bool {
        lock(&self.state).own_draft().is_some()
    }

    /// Starts a tape, after all that has been recorded.
    pub fn play(&self, tape: Arc<Tape>) -> Result<()> {
        let (gpu, state) = (&*self.gpu, &mut *lock(&self.state));
        gpu.check_alive()?;
        let copy = state.lane.as_ref().map_or(0, |lane| lane.last_copy_for(&tape));
        // A shader's work goes first by itself, so that each is measured alone.
        if state.open.as_ref().is_some_and(|batch| !batch.load.is_empty()) {
            state.submit(gpu)?;
        }
        state.counts.tapes += 1;
        state.counts.barriers += tape.barrier_count();
        let (batch, hazards) = state.open_batch(gpu)?;
        batch.sheet.label(gpu, Labels::default());
        if let Some(barrier) = hazards.next_tape(tape.phases) {
            batch.sheet.barrier(gpu, barrier);
        }
        batch.awaited_copy = batch.awaited_copy.max(copy);
        batch.load.add_whole(&tape.cost, None);
        batch.tape = Some(tape);
        state.submit(gpu)
    }

    /// Starts all that has been recorded, and has `cost` learn the time from `start` to its end.
    pub fn measure(&self, cost: &Arc<Cost>, start: Instant) -> Result<()> {
        let (gpu, state) = (&*self.gpu, &mut *lock(&self.state));
        state.open_batch(gpu)?.0.load.add_whole(cost, Some(start));
        state.submit(gpu)
    }
}

impl Diversion<'_> {
    fn end(&self) -> Option<Draft> {
        let drafts = &mut lock(&self.0.state).drafts;
        let index = drafts.iter().position(|(thread, _)| *thread == thread::current().id())?;
        Some(drafts.swap_remove(index).1)
    }
}

impl Drop for Diversion<'_> {
    fn drop(&mut self) {
        self.end();
    }
}
