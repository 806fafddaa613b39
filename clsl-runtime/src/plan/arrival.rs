//! What the twins of `read` and `finish` wait for.

use super::engine::Engine;
use super::reports::{Faults, Mark};
use super::resources::Allocation;
use crate::backends::contract::{Fetch, Source};
use crate::common::Result;
use std::sync::Arc;

/// A read that has begun. It holds the contents and the reports as they were then.
pub(crate) struct Arrival {
    fetch: Fetch,
    mark: Mark,
    /// Those of the buffer or image that is read, or `None` for those of all work.
    faults: Option<Arc<Faults>>,
    // Last, so that it outlives the fetch.
    engine: Arc<Engine>,
}

impl Arrival {
    /// Begins to read `source`, which is in `allocation`.
    pub fn of(allocation: &Allocation, source: Source) -> Result<Arrival> {
        Arrival::begin(&allocation.engine, source, Some(allocation.faults.clone()))
    }

    /// Begins to wait for all the work queued so far.
    pub fn of_all_work(engine: &Arc<Engine>) -> Result<Arrival> {
        Arrival::begin(engine, Source::Nothing, None)
    }

    fn begin(engine: &Arc<Engine>, source: Source, faults: Option<Arc<Faults>>) -> Result<Arrival> {
        let mark = engine.reports.mark(&*engine.backend)?;
        Ok(Arrival { fetch: engine.backend.fetch(source)?, mark, faults, engine: engine.clone() })
    }

    /// Waits, prints the work's text, and gives its deferred error if it has one.
    pub async fn wait(self) -> Result<Arrival> {
        self.fetch.signal.wait_async().await?;
        let reports = &self.engine.reports;
        reports.collect_until(&self.mark).await?;
        reports.take_until(&self.mark, self.faults.as_ref())?;
        Ok(self)
    }

    /// Copies out the contents, after [`wait`](Self::wait).
    pub fn take(self, bytes: &mut [u8]) -> Result<()> {
        self.fetch.take(bytes)
    }
}
