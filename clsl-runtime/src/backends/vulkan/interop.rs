//! Sharing a queue and buffers with an application's own vulkano code.

use super::{Reported, Vulkan, abilities, memory::DeviceBuffer};
use crate::backends::contract::{Handle, Span, downcast};
use crate::backends::opening::Opened;
use crate::common::{Error, Result};
use std::sync::{Arc, atomic::Ordering::Relaxed};
use vulkano::buffer::{BufferUsage, Subbuffer};
use vulkano::device::physical::PhysicalDevice;
use vulkano::device::{DeviceExtensions, DeviceFeatures, DeviceOwned, Queue};

impl Vulkan {
    /// The extensions and features of `physical` that clsl can use.
    pub fn requirements(physical: &PhysicalDevice) -> (DeviceExtensions, DeviceFeatures) {
        abilities::wanted(physical)
    }

    pub fn on_foreign_queue(queue: Arc<Queue>) -> Result<Opened> {
        let reported = Reported::by(queue.device(), Default::default());
        abilities::describe(&queue, &reported).map(|info| Vulkan::on(queue, None, reported, info))
    }

    pub fn queue(&self) -> Arc<Queue> {
        self.gpu.queue.clone()
    }

    /// A handle on the whole of the application's buffer that `buffer` is part of.
    pub fn import(&self, buffer: &Subbuffer<[u8]>) -> Result<Handle> {
        let whole = buffer.buffer();
        if whole.device() != self.gpu.device() {
            return Err(Error::WrongDevice { subject: "the vulkano buffer".into() });
        }
        let needed =
            BufferUsage::STORAGE_BUFFER | BufferUsage::TRANSFER_SRC | BufferUsage::TRANSFER_DST;
        if !whole.usage().contains(needed) {
            let missing = needed - whole.usage();
            return Err(Error::invalid(format!("the vulkano buffer lacks the usage {missing:?}")));
        }
        self.stream.share()?;
        Ok(DeviceBuffer::handle(whole.clone(), None))
    }

    /// Gives the application a span that is not empty, and starts the work queued so far.
    pub fn export(&self, span: Span) -> Result<Subbuffer<[u8]>> {
        let buffer: &DeviceBuffer = downcast(span.buffer);
        buffer.is_shared.store(true, Relaxed);
        self.stream.share()?;
        self.stream.flush()?;
        Ok(Subbuffer::new(buffer.buffer.clone()).slice(span.offset..span.offset + span.bytes))
    }
}
