//! Where the API's calls come in: each is recorded, or else waits its turn and runs.

use super::arguments::{RawArguments, Use};
use super::call::Call;
use super::dispatch::Request;
use super::engine::Engine;
use super::resources::{Allocation, RawSlice};
use crate::backends::contract::Backend;
use crate::common::Result;
use clsl_ir::Program;
use std::sync::Arc;

/// What a new buffer holds.
#[derive(Clone, Copy)]
pub(crate) enum Contents<'a> {
    Zeros,
    Bytes(&'a [u8]),
    Unspecified,
}

impl Engine {
    pub fn submit(&self, call: Call) -> Result<()> {
        self.check_not_gathering()?;
        self.accept(call)
    }

    /// Takes a call even while a pass is being gathered, and so puts it before that pass.
    pub(super) fn accept(&self, call: Call) -> Result<()> {
        if self.is_recording() {
            return self.note(call);
        }
        let _turn = self.turns.share();
        self.queue(call, false)
    }

    pub fn dispatch(
        &self,
        request: Request,
        program: &Arc<Program>,
        arguments: &RawArguments,
    ) -> Result<()> {
        self.submit(Call::Dispatch(request, Use { program, arguments }))
    }

    /// Makes a transfer that cannot be recorded, under the name that a profile gives it.
    pub fn transfer(
        &self,
        name: &str,
        bytes: u64,
        mut transfer: impl FnMut(&dyn Backend) -> Result<()>,
    ) -> Result<()> {
        let (_turn, backend) = (self.turns.share(), &*self.backend);
        self.profiler.observe(backend, || (name.into(), bytes), || transfer(backend))
    }

    /// In a recording, the buffer gets its contents at once, and again at each replay.
    pub fn create_buffer(
        self: &Arc<Self>,
        bytes: u64,
        contents: Contents,
    ) -> Result<Arc<Allocation>> {
        if self.is_recording() {
            let all = RawSlice::of_bytes(self.temporary(bytes)?, bytes);
            let call = match contents {
                Contents::Zeros if bytes != 0 => Call::Fill(&all, &[0]),
                Contents::Bytes(contents) if bytes != 0 => Call::Write(&all, contents),
                _ => return Ok(all.allocation),
            };
            self.queue(call, false)?;
            return self.note(call).map(|()| all.allocation);
        }
        let (name, contents) = match contents {
            Contents::Zeros => ("(zeros)", None),
            Contents::Bytes(contents) => ("(upload)", Some(contents)),
            Contents::Unspecified => return Ok(self.adopt(self.backend.create_scratch(bytes)?)),
        };
        let mut made = None;
        self.transfer(name, bytes, |backend| {
            backend.create_buffer(bytes, contents).map(|handle| made = Some(self.adopt(handle)))
        })?;
        Ok(made.expect("a transfer that succeeds has been made"))
    }
}

impl Allocation {
    /// Runs `read`, and gives the deferred error of any work that could write this memory.
    pub fn read_with(
        &self,
        bytes: u64,
        read: impl FnMut(&dyn Backend) -> Result<()>,
    ) -> Result<()> {
        let engine = &self.engine;
        engine.check_not_recording("a read")?;
        engine.check_not_varied(self)?;
        engine.reports.collect(&*engine.backend)?;
        engine.reports.take_for(&self.faults)?;
        engine.transfer("(read)", bytes, read)
    }
}
