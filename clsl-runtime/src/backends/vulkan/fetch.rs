//! Reads that do not wait: each has a staging buffer of its own, which keeps the contents.

use super::Vulkan;
use super::memory::HostBuffer;
use super::transfer::{Direction, Endpoint};
use crate::backends::contract::{Fetch, Source};
use crate::common::{Result, Signal};

impl Vulkan {
    pub(super) fn start_fetch(&self, source: Source) -> Result<Fetch> {
        let from = match source {
            Source::Nothing => return self.signal_queued_work().map(Fetch::of_nothing),
            Source::Buffer(span) => Endpoint::Buffer(span),
            Source::Image(texels) => Endpoint::Image(texels),
        };
        let size = source.bytes() as usize;
        let mut staging = HostBuffer::new(&self.gpu, size)?;
        self.transfer(Direction::ToHost, from, 0..size, &staging)?;
        Ok(Fetch::new(self.signal_queued_work()?, move |bytes| {
            // SAFETY: a fetch is taken only after its signal, so the one batch to use this has run.
            bytes.copy_from_slice(&unsafe { staging.bytes() }[..size]);
            Ok(())
        }))
    }

    fn signal_queued_work(&self) -> Result<Signal> {
        self.waiter.signal(self.stream.start_all()?)
    }
}
