//! How a dispatch or a draw claims its place in the buffers that shaders report through.

use super::deferred::{Faults, watch};
use super::pending::{Buffers, CountLimit, LOG_WORDS, Pending, ReportSlot, SLOT_WORDS, words};
use crate::backends::contract::Span;
use clsl_ir::Program;
use std::sync::{Arc, MutexGuard};

/// The right to queue work that reports.
pub(crate) struct Channels<'a> {
    buffers: &'a Buffers,
    pending: MutexGuard<'a, Pending>,
}

/// Whether the program needs [`Channels`].
pub(crate) fn reports_anything(program: &Program) -> bool {
    program.log_binding.is_some() || program.failure_binding.is_some()
}

impl<'a> Channels<'a> {
    pub(super) fn new(buffers: &'a Buffers, pending: MutexGuard<'a, Pending>) -> Self {
        Channels { buffers, pending }
    }

    /// Gives the log, and the tag of the program's records in it.
    pub fn log(&mut self, program: &Arc<Program>) -> (Span<'a>, u32) {
        (words(&self.buffers.log, 0, LOG_WORDS as usize), self.pending.tag(program))
    }

    /// Gives the place for one dispatch's or draw's failed assertions.
    pub fn watch_assertions(
        &mut self,
        program: &Arc<Program>,
        written: &[&Arc<Faults>],
    ) -> Span<'a> {
        self.claim(program, None, written)
    }

    /// Gives the report of an indirect dispatch.
    pub fn watch_indirect(
        &mut self,
        program: &Arc<Program>,
        limit: [CountLimit; 3],
        written: &[&Arc<Faults>],
    ) -> Span<'a> {
        self.claim(program, Some(limit), written)
    }

    fn claim(
        &mut self,
        program: &Arc<Program>,
        limit: Option<[CountLimit; 3]>,
        written: &[&Arc<Faults>],
    ) -> Span<'a> {
        let slot = ReportSlot { program: program.clone(), limit, written: watch(written) };
        let start = self.pending.add_slot(slot) * SLOT_WORDS;
        words(&self.buffers.slots, start, SLOT_WORDS)
    }
}
