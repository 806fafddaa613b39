//! The buffers that shaders report through, which `clsl_ir::hidden` lays out.

use super::deferred::{Deferred, Faults, Written, watch};
use super::text;
use crate::backends::contract::{Backend, Handle, Span};
use crate::common::{AXES, Assertion, Error, Location, Result, check_limit, lock};
use clsl_ir::{Program, hidden};
use std::sync::{Arc, Mutex, MutexGuard};

/// The words of records that the log takes between two reads.
const LOG_CAPACITY: u32 = 1 << 20;
const LOG_WORDS: u32 = hidden::LOG_RECORDS + LOG_CAPACITY + hidden::MAX_RECORD_WORDS;
/// A slot is 256 bytes, the strictest alignment that a Vulkan device may ask of a binding.
const SLOT_WORDS: usize = hidden::MAX_RECORD_WORDS as usize;
const SLOTS: usize = 4096;
/// The most slots that one dispatch or draw takes.
const SLOTS_AT_ONCE: usize = 2;

pub(super) struct Buffers {
    log: Handle,
    slots: Handle,
}

/// The work that has been queued since the buffers were last read.
#[derive(Default)]
pub(super) struct Pending {
    /// The programs that may have written to the log, by their tags.
    loggers: Vec<Arc<Program>>,
    slots: Vec<ReportSlot>,
}

/// The words in which one dispatch may say that it failed.
struct ReportSlot {
    program: Arc<Program>,
    /// `None` for failed assertions; else the limit on the indirect counts that the slot receives.
    limit: Option<[u32; 3]>,
    written: Written,
}

/// The right to queue work that reports.
pub(crate) struct Channels<'a> {
    buffers: &'a Buffers,
    pending: MutexGuard<'a, Pending>,
}

/// Whether the program needs [`Channels`].
pub(crate) fn reports_anything(program: &Program) -> bool {
    program.log_binding.is_some() || program.failure_binding.is_some()
}

pub(crate) fn check_indirect_counts(
    program: &Program,
    counts: [u32; 3],
    limit: [u32; 3],
) -> Result<()> {
    (0..3).try_for_each(|axis| {
        check_limit(counts[axis].into(), limit[axis], "max_workgroup_count", || {
            let (axis, name) = (AXES[axis], &program.name);
            format!("the indirect number of workgroups along {axis} for shader `{name}`")
        })
    })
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
        limit: [u32; 3],
        written: &[&Arc<Faults>],
    ) -> Span<'a> {
        self.claim(program, Some(limit), written)
    }

    fn claim(
        &mut self,
        program: &Arc<Program>,
        limit: Option<[u32; 3]>,
        written: &[&Arc<Faults>],
    ) -> Span<'a> {
        let start = self.pending.slots.len() * SLOT_WORDS;
        self.pending.slots.push(ReportSlot {
            program: program.clone(),
            limit,
            written: watch(written),
        });
        words(&self.buffers.slots, start, SLOT_WORDS)
    }
}

impl Buffers {
    pub fn new(backend: &dyn Backend) -> Result<Buffers> {
        Ok(Buffers {
            log: backend.create_buffer(4 * u64::from(LOG_WORDS), None)?,
            slots: backend.create_buffer(4 * (SLOTS * SLOT_WORDS) as u64, None)?,
        })
    }
}

impl Pending {
    pub fn is_full(&self) -> bool {
        self.slots.len() + SLOTS_AT_ONCE > SLOTS
    }

    fn tag(&mut self, program: &Arc<Program>) -> u32 {
        let known = self.loggers.iter().position(|other| Arc::ptr_eq(other, program));
        known.unwrap_or_else(|| {
            self.loggers.push(program.clone());
            self.loggers.len() - 1
        }) as u32
    }

    pub fn collect_failures(
        &mut self,
        backend: &dyn Backend,
        buffers: &Buffers,
        deferred: &Mutex<Deferred>,
    ) -> Result<()> {
        if self.slots.is_empty() {
            return Ok(());
        }
        let used = words(&buffers.slots, 0, self.slots.len() * SLOT_WORDS);
        let contents = read_words(backend, used)?;
        backend.fill(used, &[0; 4])?;
        for (slot, contents) in self.slots.drain(..).zip(contents.chunks(SLOT_WORDS)) {
            if let Err(error) = slot.outcome(contents) {
                lock(deferred).add(error, slot.written);
            }
        }
        Ok(())
    }

    pub fn collect_log(&mut self, backend: &dyn Backend, buffers: &Buffers) -> Result<String> {
        if self.loggers.is_empty() {
            return Ok(String::new());
        }
        let start = hidden::LOG_RECORDS as usize;
        let header_span = words(&buffers.log, 0, start);
        let header = read_words(backend, header_span)?;
        let claimed = header[hidden::LOG_CURSOR as usize];
        let mut text = String::new();
        if claimed != 0 {
            let written = claimed.min(LOG_WORDS - hidden::LOG_RECORDS) as usize;
            let records = read_words(backend, words(&buffers.log, start, written))?;
            backend.fill(header_span, &[0; 4])?;
            text::append_records(&mut text, &records, LOG_CAPACITY as usize, &self.loggers);
            text::append_dropped(&mut text, header[hidden::LOG_DROPPED as usize]);
        }
        self.loggers.clear();
        Ok(text)
    }
}

impl ReportSlot {
    fn outcome(&self, contents: &[u32]) -> Result<()> {
        let program = &*self.program;
        let (header, values) = contents.split_at(hidden::FAILURE_HEADER_WORDS as usize);
        match (self.limit, header) {
            (Some(limit), &[x, y, z, ..]) => check_indirect_counts(program, [x, y, z], limit),
            (None, &[count, message, x, y, z]) if count != 0 => {
                let (mut text, mut location) = Default::default();
                if let Some(message) = program.messages.get(message as usize) {
                    text::append_message(&mut text, message, values);
                    location = program.sites.get(message.site as usize).map(Location::of);
                }
                let (shader, location) = (program.name.clone(), location.unwrap_or_default());
                let invocation = [x, y, z];
                let assertion = Assertion { shader, location, message: text, invocation, count };
                Err(Error::Assertion(Box::new(assertion)))
            }
            _ => Ok(()),
        }
    }
}

fn words(buffer: &Handle, start: usize, count: usize) -> Span<'_> {
    Span { buffer, offset: 4 * start as u64, bytes: 4 * count as u64 }
}

fn read_words(backend: &dyn Backend, span: Span) -> Result<Vec<u32>> {
    let mut words = vec![0; span.bytes as usize / 4];
    backend.read(span, bytemuck::cast_slice_mut(&mut words))?;
    Ok(words)
}
