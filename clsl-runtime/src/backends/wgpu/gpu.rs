//! wgpu's device and queue, and how their failures become errors.
//!
//! An error that no scope catches goes to the device's handler, which panics unless the application
//! has set another. So every call that can fail is made inside [`Gpu::attempt`].

use crate::common::{Error, Result, Signal};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker};
use wgpu::ErrorFilter;

pub(super) struct Gpu {
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    /// Those that it came from, if clsl opened it.
    #[cfg(feature = "surface")]
    pub origin: Option<(&'static wgpu::Instance, wgpu::Adapter)>,
    pub health: Arc<Health>,
}

/// Whether the device's buffers still hold what they should.
pub(super) struct Health {
    pub name: String,
    failure: OnceLock<Error>,
}

impl Gpu {
    pub fn new(device: wgpu::Device, queue: wgpu::Queue) -> Gpu {
        let name = name_of(&device.adapter_info());
        let health = Arc::new(Health { name, failure: OnceLock::new() });
        Gpu {
            device,
            queue,
            #[cfg(feature = "surface")]
            origin: None,
            health,
        }
    }

    /// Makes calls to wgpu, and gives the first error that they meet. A browser answers only later,
    /// when other work may have counted on them, so there an error ends the device.
    pub fn attempt<T>(&self, subject: &str, calls: impl FnOnce(&wgpu::Device) -> T) -> Result<T> {
        self.health.check()?;
        let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
        let [validation, internal, memory] = filters.map(|it| self.device.push_error_scope(it));
        let made = calls(&self.device);
        // Lack of memory comes first, since it makes the calls after it invalid.
        let answers = [memory.pop(), internal.pop(), validation.pop()];
        let first_error = async {
            for answer in answers {
                if let Some(error) = answer.await {
                    return Some(error);
                }
            }
            None
        };
        self.hear(subject, first_error).map(|()| made)
    }

    pub fn buffer(
        &self,
        subject: &str,
        size: u64,
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer> {
        let mapped_at_creation = usage.contains(wgpu::BufferUsages::MAP_WRITE);
        let description = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation };
        self.attempt(subject, |device| device.create_buffer(&description))
    }

    /// Asks for the first `bytes` of a buffer, once the work submitted so far has done with it.
    pub fn map(&self, buffer: &wgpu::Buffer, bytes: u64) -> Result<Signal> {
        let (mapped, lost) = (Signal::default(), self.health.lost());
        let signal = mapped.clone();
        let tell = move |outcome: Result<(), _>| signal.set(outcome.map_err(|_| lost));
        self.attempt("a read", |_| buffer.map_async(wgpu::MapMode::Read, ..bytes, tell))?;
        Ok(mapped)
    }

    /// Looks at what [`map`](Self::map) asked for, after its signal, and unmaps it.
    pub fn look<T>(
        &self,
        buffer: &wgpu::Buffer,
        bytes: u64,
        look: impl FnOnce(&[u8]) -> T,
    ) -> Result<T> {
        let seen = look(&buffer.get_mapped_range(..bytes).map_err(|_| self.health.lost())?);
        self.attempt("a read", |_| buffer.unmap()).map(|()| seen)
    }
}

impl Health {
    pub fn check(&self) -> Result<()> {
        self.failure.get().cloned().map_or(Ok(()), Err)
    }

    /// Makes every later call fail, and gives the error that they will: the first.
    pub fn give_up(&self, error: Error) -> Error {
        self.failure.get_or_init(|| error).clone()
    }

    pub fn lost(&self) -> Error {
        Error::DeviceLost { device: self.name.clone() }
    }
}

pub(super) fn name_of(adapter: &wgpu::AdapterInfo) -> String {
    // A browser may keep the name to itself.
    let name = if adapter.name.is_empty() { "the browser's GPU" } else { &adapter.name };
    format!("{name} through wgpu")
}

/// The outcome of one of wgpu's futures, which outside a browser is ready from the start.
pub(super) fn at_once<T>(future: impl Future<Output = T>) -> Option<T> {
    match std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => Some(outcome),
        Poll::Pending => None,
    }
}

pub(super) fn explain(subject: &str, error: wgpu::Error) -> Error {
    let subject = subject.into();
    match error {
        wgpu::Error::OutOfMemory { .. } => Error::OutOfMemory { subject },
        error => Error::Driver { subject, reason: error.to_string().trim().into() },
    }
}
