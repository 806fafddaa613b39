//! The buffers that shaders report through, which `clsl_ir::hidden` lays out, and how they are read.

use super::deferred::{Deferred, Epoch, Written};
use super::text;
use crate::backends::contract::{Backend, Fetch, Handle, Source, Span};
use crate::common::{AXES, Assertion, Error, Location, Result, Signal, check_limit, lock};
use clsl_ir::{Program, hidden};
use std::collections::VecDeque;
use std::mem::take;
use std::sync::{Arc, Mutex};

/// The words of records that the log takes between two reads.
const LOG_CAPACITY: u32 = 1 << 20;
pub(super) const LOG_WORDS: u32 = hidden::LOG_RECORDS + LOG_CAPACITY + hidden::MAX_RECORD_WORDS;
/// A slot is 256 bytes, the strictest alignment that a Vulkan device may ask of a binding.
pub(super) const SLOT_WORDS: usize = hidden::MAX_RECORD_WORDS as usize;
const SLOTS: usize = 4096;
/// The most slots that one dispatch or draw takes.
const SLOTS_AT_ONCE: usize = 2;

pub(super) struct Buffers {
    pub log: Handle,
    pub slots: Handle,
    slot_count: usize,
}

/// The slots of a tape, which every play uses until they are read.
pub(crate) struct Bank {
    buffer: Handle,
    slots: Vec<ReportSlot>,
}

/// The work that has been queued since the buffers were last read.
#[derive(Default)]
pub(super) struct Pending {
    /// The programs that may have written to the log, by their tags.
    loggers: Vec<Arc<Program>>,
    slots: Vec<ReportSlot>,
    /// Those of the tapes that have been played.
    banks: Vec<Arc<Bank>>,
    /// Older work, whose reports are on their way to the host. The oldest is first.
    fetched: VecDeque<Fetched>,
    /// What has arrived and is yet to be printed.
    pub text: String,
}

/// A copy of one of the buffers, with what is needed to read it.
struct Fetched {
    fetch: Fetch,
    contents: Contents,
}

enum Contents {
    Slots(Vec<ReportSlot>, Epoch),
    Bank(Arc<Bank>, Epoch),
    Log(Vec<Arc<Program>>),
}

/// The most workgroups along one axis of an indirect dispatch.
#[derive(Clone, Copy)]
pub(crate) struct CountLimit {
    pub most: u32,
    /// What sets it, as an error names that.
    pub name: &'static str,
}

/// The words in which one dispatch may say that it failed.
pub(super) struct ReportSlot {
    pub program: Arc<Program>,
    /// `None` for failed assertions; else the limit on the indirect counts that the slot receives.
    pub limit: Option<[CountLimit; 3]>,
    pub written: Written,
}

pub(crate) fn check_indirect_counts(
    program: &Program,
    counts: [u32; 3],
    limit: [CountLimit; 3],
) -> Result<()> {
    (0..3).try_for_each(|axis| {
        check_limit(counts[axis].into(), limit[axis].most, limit[axis].name, || {
            let (axis, name) = (AXES[axis], &program.name);
            format!("the indirect number of workgroups along {axis} for shader `{name}`")
        })
    })
}

impl Buffers {
    pub fn new(backend: &dyn Backend) -> Result<Buffers> {
        Ok(Buffers {
            log: backend.create_buffer(4 * u64::from(LOG_WORDS), None)?,
            slots: backend.create_buffer(4 * (SLOTS * SLOT_WORDS) as u64, None)?,
            slot_count: SLOTS,
        })
    }

    /// They never fill, and their log is never bound.
    pub fn for_tape(backend: &dyn Backend, slots: usize) -> Result<Buffers> {
        let buffer = backend.create_buffer(4 * (slots * SLOT_WORDS) as u64, None)?;
        Ok(Buffers { log: buffer.clone(), slots: buffer, slot_count: usize::MAX })
    }
}

impl Pending {
    pub fn is_full(&self, buffers: &Buffers) -> bool {
        self.slots.len() + SLOTS_AT_ONCE > buffers.slot_count
    }

    pub fn take_bank(&mut self, from: &Buffers) -> Bank {
        Bank { buffer: from.slots.clone(), slots: take(&mut self.slots) }
    }

    pub fn add_bank(&mut self, bank: &Arc<Bank>) {
        if !self.banks.iter().any(|other| Arc::ptr_eq(other, bank)) {
            self.banks.push(bank.clone());
        }
    }

    /// Empties the banks, without waiting for what they hold.
    pub fn fetch_banks(&mut self, backend: &dyn Backend, epoch: Epoch) -> Result<()> {
        for bank in take(&mut self.banks) {
            let fetch = backend.fetch(Source::Buffer(bank.span()))?;
            backend.fill(bank.span(), &[0; 4])?;
            self.fetched.push_back(Fetched { fetch, contents: Contents::Bank(bank, epoch) });
        }
        Ok(())
    }

    pub fn bank_count(&self) -> usize {
        self.banks.len()
    }

    pub fn tag(&mut self, program: &Arc<Program>) -> u32 {
        let known = self.loggers.iter().position(|other| Arc::ptr_eq(other, program));
        known.unwrap_or_else(|| {
            self.loggers.push(program.clone());
            self.loggers.len() - 1
        }) as u32
    }

    /// Gives the slot's index.
    pub fn add_slot(&mut self, slot: ReportSlot) -> usize {
        self.slots.push(slot);
        self.slots.len() - 1
    }

    /// Empties the slots, without waiting for what they hold.
    pub fn fetch_slots(
        &mut self,
        backend: &dyn Backend,
        from: &Buffers,
        epoch: Epoch,
    ) -> Result<()> {
        if self.slots.is_empty() {
            return Ok(());
        }
        let used = words(&from.slots, 0, self.slots.len() * SLOT_WORDS);
        let fetch = backend.fetch(Source::Buffer(used))?;
        backend.fill(used, &[0; 4])?;
        let contents = Contents::Slots(take(&mut self.slots), epoch);
        self.fetched.push_back(Fetched { fetch, contents });
        Ok(())
    }

    /// Empties the log, without waiting. All of it is copied, since its length is not yet known.
    pub fn fetch_log(&mut self, backend: &dyn Backend, from: &Buffers) -> Result<()> {
        if self.loggers.is_empty() {
            return Ok(());
        }
        let fetch = backend.fetch(Source::Buffer(words(&from.log, 0, LOG_WORDS as usize)))?;
        backend.fill(words(&from.log, 0, hidden::LOG_RECORDS as usize), &[0; 4])?;
        self.fetched.push_back(Fetched { fetch, contents: Contents::Log(take(&mut self.loggers)) });
        Ok(())
    }

    /// The signal of each copy that is on its way.
    pub fn signals(&self) -> Vec<Signal> {
        self.fetched.iter().map(|fetched| fetched.fetch.signal.clone()).collect()
    }

    /// Takes in the copies that have arrived, in order.
    pub fn settle(&mut self, deferred: &Mutex<Deferred>) -> Result<()> {
        let has_arrived = |fetched: &mut Fetched| fetched.fetch.signal.get().is_some();
        while let Some(Fetched { fetch, contents }) = self.fetched.pop_front_if(has_arrived) {
            let take_words = |count| {
                let mut words = vec![0u32; count];
                fetch.take(bytemuck::cast_slice_mut(&mut words)).map(|()| words)
            };
            match contents {
                Contents::Slots(slots, epoch) => {
                    let contents = take_words(slots.len() * SLOT_WORDS)?;
                    note_failures(&slots, &contents, deferred, epoch);
                }
                Contents::Bank(bank, epoch) => {
                    let contents = take_words(bank.slots.len() * SLOT_WORDS)?;
                    note_failures(&bank.slots, &contents, deferred, epoch);
                }
                Contents::Log(loggers) => {
                    let log = take_words(LOG_WORDS as usize)?;
                    let (header, records) = log.split_at(hidden::LOG_RECORDS as usize);
                    self.append_log(header, &records[..words_written(header)], &loggers);
                }
            }
        }
        Ok(())
    }

    /// Waits for all that the work has to report, and takes it in.
    pub fn collect(
        &mut self,
        backend: &dyn Backend,
        from: Option<&Buffers>,
        deferred: &Mutex<Deferred>,
        epoch: Epoch,
    ) -> Result<()> {
        self.signals().iter().try_for_each(Signal::wait)?;
        self.settle(deferred)?;
        if let Some(from) = from.filter(|_| !self.slots.is_empty()) {
            self.take_bank(from).collect(backend, deferred, epoch)?;
        }
        take(&mut self.banks).iter().try_for_each(|bank| bank.collect(backend, deferred, epoch))?;
        from.map_or(Ok(()), |from| self.collect_log(backend, from))
    }

    fn collect_log(&mut self, backend: &dyn Backend, from: &Buffers) -> Result<()> {
        if self.loggers.is_empty() {
            return Ok(());
        }
        let start = hidden::LOG_RECORDS as usize;
        let header_span = words(&from.log, 0, start);
        let header = read_words(backend, header_span)?;
        let written = words_written(&header);
        let mut records = Vec::new();
        if written != 0 {
            records = read_words(backend, words(&from.log, start, written))?;
            backend.fill(header_span, &[0; 4])?;
        }
        let loggers = take(&mut self.loggers);
        self.append_log(&header, &records, &loggers);
        Ok(())
    }

    fn append_log(&mut self, header: &[u32], records: &[u32], loggers: &[Arc<Program>]) {
        text::append_records(&mut self.text, records, LOG_CAPACITY as usize, loggers);
        text::append_dropped(&mut self.text, header[hidden::LOG_DROPPED as usize]);
    }
}

impl Bank {
    pub(super) fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    fn span(&self) -> Span<'_> {
        words(&self.buffer, 0, self.slots.len() * SLOT_WORDS)
    }

    fn collect(&self, backend: &dyn Backend, to: &Mutex<Deferred>, epoch: Epoch) -> Result<()> {
        let contents = read_words(backend, self.span())?;
        backend.fill(self.span(), &[0; 4])?;
        note_failures(&self.slots, &contents, to, epoch);
        Ok(())
    }
}

fn words_written(log_header: &[u32]) -> usize {
    log_header[hidden::LOG_CURSOR as usize].min(LOG_WORDS - hidden::LOG_RECORDS) as usize
}

fn note_failures(slots: &[ReportSlot], contents: &[u32], to: &Mutex<Deferred>, epoch: Epoch) {
    for (slot, contents) in slots.iter().zip(contents.chunks(SLOT_WORDS)) {
        if let Err(error) = slot.outcome(contents) {
            lock(to).add(error, slot.written.clone(), epoch);
        }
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

pub(super) fn words(buffer: &Handle, start: usize, count: usize) -> Span<'_> {
    Span { buffer, offset: 4 * start as u64, bytes: 4 * count as u64 }
}

fn read_words(backend: &dyn Backend, span: Span) -> Result<Vec<u32>> {
    let mut words = vec![0; span.bytes as usize / 4];
    backend.read(span, bytemuck::cast_slice_mut(&mut words))?;
    Ok(words)
}
