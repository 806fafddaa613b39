//! A thread that waits for a driver, so that tasks need not, whatever their executor.

use crate::common::{Error, Result, Signal, lock};
use std::sync::Mutex;
use std::sync::mpsc::{Sender, channel};
use std::thread::{self, JoinHandle};

type Job = (Box<dyn FnOnce() -> Result<()> + Send>, Signal);

/// Its thread starts with the first wait.
#[derive(Default)]
pub(crate) struct Waiter(Mutex<Option<(Sender<Job>, JoinHandle<()>)>>);

impl Waiter {
    /// Calls `wait` after those given before, and signals its outcome.
    pub fn signal(&self, wait: impl FnOnce() -> Result<()> + Send + 'static) -> Result<Signal> {
        let mut running = lock(&self.0);
        let (jobs, _) = match &mut *running {
            Some(running) => running,
            None => running.insert(start()?),
        };
        let signal = Signal::default();
        jobs.send((Box::new(wait), signal.clone())).map_err(|_| failure("it has ended"))?;
        Ok(signal)
    }
}

fn start() -> Result<(Sender<Job>, JoinHandle<()>)> {
    let (sender, jobs) = channel::<Job>();
    let work = || {
        for (wait, signal) in jobs {
            // A waker is the user's code. Its panic must not leave the later tasks waiting.
            let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| signal.set(wait())));
        }
    };
    let thread = thread::Builder::new().name("clsl waiter".into()).spawn(work);
    Ok((sender, thread.map_err(failure)?))
}

fn failure(reason: impl ToString) -> Error {
    Error::Driver { subject: "the thread that waits for it".into(), reason: reason.to_string() }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        let Some((jobs, thread)) = lock(&self.0).take() else { return };
        drop(jobs);
        // A waker may drop the last of a device, on that very thread.
        if thread.thread().id() != thread::current().id() {
            let _ = thread.join();
        }
    }
}
