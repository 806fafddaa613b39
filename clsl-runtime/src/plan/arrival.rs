//! What the twins of `read` and `finish` wait for.

use super::engine::Engine;
use super::reports::{Faults, Mark};
use super::resources::Allocation;
use crate::backends::contract::{Fetch, Source};
use crate::common::{Result, Signal};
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
        allocation.engine.check_not_varied(allocation)?;
        Arrival::begin(&allocation.engine, source, Some(allocation.faults.clone()))
    }

    /// Begins to wait for only the reports of the work so far, as a read of `allocation` would.
    pub fn of_reports(
        allocation @ Allocation { engine, faults, .. }: &Allocation,
    ) -> Result<Arrival> {
        engine.check_not_varied(allocation)?;
        let (fetch, mark) =
            (Fetch::of_nothing(Signal::done()), engine.reports.mark(&*engine.backend)?);
        Ok(Arrival { fetch, mark, faults: Some(faults.clone()), engine: engine.clone() })
    }

    /// Begins to wait for all the work queued so far.
    pub fn of_all_work(engine: &Arc<Engine>) -> Result<Arrival> {
        Arrival::begin(engine, Source::Nothing, None)
    }

    fn begin(engine: &Arc<Engine>, source: Source, faults: Option<Arc<Faults>>) -> Result<Arrival> {
        engine.check_not_recording("`read_async` or `finish_async`")?;
        let (mark, mut fetch) = (engine.reports.mark(&*engine.backend)?, None);
        match source {
            Source::Nothing => fetch = Some(engine.backend.fetch(source)?),
            _ => engine.transfer("(read)", source.bytes(), |backend| {
                backend.fetch(source).map(|begun| fetch = Some(begun))
            })?,
        }
        let fetch = fetch.expect("a transfer that succeeds has been made");
        Ok(Arrival { fetch, mark, faults, engine: engine.clone() })
    }

    /// Waits, prints the work's text, and gives its deferred error if it has one.
    pub async fn wait(self) -> Result<Arrival> {
        self.reach().await?;
        self.block().map(|()| self)
    }

    /// Waits until [`block`](Self::block) would not.
    pub async fn reach(&self) -> Result<()> {
        for signal in self.signals() {
            signal.wait_async().await?;
        }
        Ok(())
    }

    /// Does as [`wait`](Self::wait) does, but blocks this thread.
    pub fn block(&self) -> Result<()> {
        if self.signals().any(|signal| signal.get().is_none()) {
            self.engine.backend.check_can_wait()?;
        }
        self.signals().try_for_each(Signal::wait)?;
        self.engine.reports.collect_arrived()?;
        self.engine.reports.take_until(&self.mark, self.faults.as_ref())
    }

    fn signals(&self) -> impl Iterator<Item = &Signal> + Send {
        std::iter::once(&self.fetch.signal).chain(&self.mark.signals)
    }

    /// Copies out the contents, after [`wait`](Self::wait).
    pub fn take(self, bytes: &mut [u8]) -> Result<()> {
        self.fetch.take(bytes)
    }
}
