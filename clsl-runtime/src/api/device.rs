use crate::backends::contract::Backend;
use crate::backends::opening::Opened;
use crate::common::{DeviceInfo, Result};
use crate::plan::arrival::Arrival;
use crate::plan::engine::Engine;
use crate::plan::lifelong;
use crate::plan::resources::Allocation;
use std::sync::Arc;
use std::{fmt, time::Duration};

/// Something that holds buffers and runs shaders: a GPU, a software driver, or this machine's cores.
///
/// Work runs in the order of the calls, and each step sees all that the earlier ones wrote. Clones
/// are the same device, and threads may share it. It lives as long as any of its buffers, and
/// finishes its work before it goes.
#[derive(Clone)]
#[repr(transparent)]
pub struct Device {
    engine: Arc<Engine>,
}

impl Device {
    pub(crate) fn of(opened: Opened) -> Device {
        let engine = Arc::new(Engine::new(opened));
        lifelong::begin_if_asked(&engine);
        Device { engine }
    }

    /// The device that holds some memory.
    pub(crate) fn holding(allocation: &Allocation) -> &Device {
        Device::over(&allocation.engine)
    }

    pub(crate) fn over(engine: &Arc<Engine>) -> &Device {
        // SAFETY: a `Device` is transparently its `Arc<Engine>`.
        unsafe { &*std::ptr::from_ref::<Arc<Engine>>(engine).cast::<Device>() }
    }

    /// What the device is, and what it can do.
    pub fn info(&self) -> &DeviceInfo {
        &self.engine.info
    }

    /// Starts the queued work, and does not wait for it. Small steps are otherwise gathered until
    /// there are many, or something is read.
    pub fn flush(&self) -> Result<()> {
        self.backend().flush()
    }

    /// Waits for all queued work, and prints what it gave `format`. The error may be a deferred one
    /// that no `read` has given; each call gives one, the oldest first.
    pub fn finish(&self) -> Result<()> {
        self.engine.check_not_recording("`finish`")?;
        self.backend().finish()?;
        self.engine.reports.collect(self.backend())?;
        self.engine.reports.take_oldest()
    }

    /// Does as [`finish`](Self::finish) does for the work queued before this call, but blocks no
    /// thread. Any executor can run the future.
    pub fn finish_async(&self) -> impl Future<Output = Result<()>> + Send + use<> {
        let arrival = Arrival::of_all_work(&self.engine);
        async { arrival?.wait().await.map(drop) }
    }

    /// Calls `work`, waits for what it queued, and gives the time that the device spent on that.
    /// What other threads queue meanwhile counts too.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        self.engine.check_not_recording("`time`")?;
        let mut work = Some(work);
        self.backend().time(&mut || work.take().map_or(Ok(()), |work| work()))
    }

    /// Sends the text of shaders' `format`s to `sink`, and no longer to standard output.
    ///
    /// The text comes by the next `read` or [`finish`](Self::finish). Between two of those the
    /// device keeps 4 MiB of records, each 8 bytes and 4 for each 32-bit value; a last line counts
    /// the records that it had no room for.
    pub fn set_format_sink(&self, sink: impl Fn(&str) + Send + Sync + 'static) {
        self.engine.reports.set_sink(Arc::new(sink));
    }

    /// `None` once anything else holds the device.
    pub(crate) fn info_mut(&mut self) -> Option<&mut DeviceInfo> {
        Arc::get_mut(&mut self.engine).map(|engine| &mut engine.info)
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.engine.backend
    }

    pub(crate) fn engine(&self) -> &Arc<Engine> {
        &self.engine
    }
}

/// Two devices are equal if one is a clone of the other, and so can use the other's buffers.
impl PartialEq for Device {
    fn eq(&self, other: &Device) -> bool {
        Arc::ptr_eq(&self.engine, &other.engine)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let DeviceInfo { name, kind, .. } = self.info();
        formatter.debug_struct("Device").field("name", name).field("kind", kind).finish()
    }
}
