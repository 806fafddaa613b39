//! News that comes once, for threads and tasks to wait for.

use super::{Result, lock};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::{Poll, Waker};

/// Says that some work has ended, and how. Clones are the same signal.
#[derive(Clone, Default)]
pub(crate) struct Signal(Arc<(Mutex<State>, Condvar)>);

#[derive(Default)]
struct State {
    outcome: Option<Result<()>>,
    wakers: Vec<Waker>,
}

impl Signal {
    /// The signal of work that is done already.
    pub fn done() -> Signal {
        let signal = Signal::default();
        signal.set(Ok(()));
        signal
    }

    /// Gives the outcome, and wakes all who wait.
    pub fn set(&self, outcome: Result<()>) {
        let (state, changed) = &*self.0;
        let mut state = lock(state);
        state.outcome = Some(outcome);
        let wakers = std::mem::take(&mut state.wakers);
        drop(state);
        changed.notify_all();
        wakers.into_iter().for_each(Waker::wake);
    }

    /// The outcome, if it has come.
    pub fn get(&self) -> Option<Result<()>> {
        lock(&self.0.0).outcome.clone()
    }

    /// Blocks this thread until the outcome comes.
    pub fn wait(&self) -> Result<()> {
        let (state, changed) = &*self.0;
        let mut state = lock(state);
        loop {
            match &state.outcome {
                Some(outcome) => return outcome.clone(),
                None => state = changed.wait(state).unwrap_or_else(PoisonError::into_inner),
            }
        }
    }

    /// Suspends this task until the outcome comes.
    pub async fn wait_async(&self) -> Result<()> {
        std::future::poll_fn(|context| {
            let mut state = lock(&self.0.0);
            if let Some(outcome) = &state.outcome {
                return Poll::Ready(outcome.clone());
            }
            if !state.wakers.iter().any(|waker| waker.will_wake(context.waker())) {
                state.wakers.push(context.waker().clone());
            }
            Poll::Pending
        })
        .await
    }
}
