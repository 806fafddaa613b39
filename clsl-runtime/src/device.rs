use crate::backend::{Backend, Handle};
use crate::kernels::Kernels;
use crate::reports::{Faults, Reports};
use crate::shader::program_of;
use crate::{DeviceInfo, Error, Result, Shader};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, time::Duration};

/// Something that holds buffers and runs shaders: a GPU, a software driver, or this machine's cores.
///
/// Work runs in the order of the calls, and each step sees all that the earlier ones wrote. Clones
/// are the same device, and threads may share it. It lives as long as any of its buffers, and
/// finishes its work before it goes.
#[derive(Clone)]
pub struct Device {
    shared: Arc<Shared>,
}

struct Shared {
    info: DeviceInfo,
    kernels: Kernels,
    reports: Reports,
    // Last, so that it outlives the handles above.
    backend: Box<dyn Backend>,
}

/// The memory of a buffer or an image.
pub(crate) struct Allocation {
    pub handle: Handle,
    pub faults: Arc<Faults>,
    pub device: Device,
}

impl Device {
    pub(crate) fn from_backend(backend: impl Backend, info: DeviceInfo) -> Device {
        let (kernels, reports) = (Kernels::new(backend.target(&info)), Reports::default());
        Device { shared: Arc::new(Shared { info, kernels, reports, backend: Box::new(backend) }) }
    }

    /// What the device is, and what it can do.
    pub fn info(&self) -> &DeviceInfo {
        &self.shared.info
    }

    /// Whether the device has the features and the room that shader `S` needs. Sizes that depend on
    /// a `&constant` are known only at a dispatch, and are checked there.
    pub fn supports<S: Shader>(&self) -> bool {
        program_of::<S>().is_ok_and(|program| self.kernels().supports(self.info(), program))
    }

    /// Starts the queued work, and does not wait for it. Small steps are otherwise gathered until
    /// there are many, or something is read.
    pub fn flush(&self) -> Result<()> {
        self.backend().flush()
    }

    /// Waits for all queued work, and prints what it gave `format`. The error may be a deferred one
    /// that no `read` has given; each call gives one, the oldest first.
    pub fn finish(&self) -> Result<()> {
        self.backend().finish()?;
        self.reports().collect(self.backend())?;
        self.reports().take_oldest()
    }

    /// Calls `work`, waits for what it queued, and gives the time that the device spent on that.
    /// What other threads queue meanwhile counts too.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let mut work = Some(work);
        self.backend().time(&mut || work.take().map_or(Ok(()), |work| work()))
    }

    /// Sends the text of shaders' `format`s to `sink`, and no longer to standard output.
    ///
    /// The text comes by the next `read` or [`finish`](Self::finish). Between two of those the
    /// device keeps 4 MiB of records, each 8 bytes and 4 for each 32-bit value; a last line counts
    /// the records that it had no room for.
    pub fn set_format_sink(&self, sink: impl Fn(&str) + Send + Sync + 'static) {
        self.reports().set_sink(Arc::new(sink));
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.shared.backend
    }

    pub(crate) fn kernels(&self) -> &Kernels {
        &self.shared.kernels
    }

    pub(crate) fn reports(&self) -> &Reports {
        &self.shared.reports
    }

    pub(crate) fn adopt(&self, handle: Handle) -> Allocation {
        Allocation { handle, faults: Arc::default(), device: self.clone() }
    }

    pub(crate) fn check_owns(
        &self,
        allocation: &Allocation,
        subject: impl FnOnce() -> String,
    ) -> Result<()> {
        if allocation.device == *self {
            return Ok(());
        }
        Err(Error::WrongDevice { subject: subject() })
    }
}

impl Allocation {
    /// Runs `read`, and gives the deferred error of any work that could write this memory.
    pub fn read_with(&self, read: impl FnOnce(&dyn Backend) -> Result<()>) -> Result<()> {
        let (backend, reports) = (self.device.backend(), self.device.reports());
        reports.collect(backend)?;
        reports.take_for(&self.faults)?;
        read(backend)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.device.backend().release(&self.handle);
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // The last of the text is worth having, and nobody is left to hear of a failure. If this
        // thread is unwinding, a panic that came out of the sink would abort the process.
        let _ = catch_unwind(AssertUnwindSafe(|| self.reports.collect(&*self.backend)));
    }
}

/// Two devices are equal if one is a clone of the other, and so can use the other's buffers.
impl PartialEq for Device {
    fn eq(&self, other: &Device) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }
}

impl Eq for Device {}

impl fmt::Debug for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let DeviceInfo { name, kind, .. } = self.info();
        formatter.debug_struct("Device").field("name", name).field("kind", kind).finish()
    }
}

/// Locks a mutex, even after a panic on another thread: no user's code runs under these locks.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
