//! Runs a dispatch across the cores.
//!
//! Workgroups start in rising order, and one that has started keeps its thread. So a workgroup may
//! wait for an earlier one.

use super::bytes::AlignedBytes;
use super::code::{Action, Addressing, Storage};
use super::machine::{Event, Machine, Stray};
use super::memory::{Memory, Sharing};
use super::workload::{Failure, Workload};
use crate::common::lock;
use clsl_ir::{Op, Operation};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, OnceLock};

/// The most batches that a thread claims at once.
const MAX_CLAIM: u64 = 64;
/// The largest buffer of which each thread may keep a tally of its own.
const MAX_TALLY_BYTES: usize = 1 << 20;
/// How often a waiting thread spins before it lets another have its core.
const SPINS: u32 = 16;

struct Job {
    dispatch: Arc<Workload>,
    threads: usize,
    batch_size: usize,
    next_workgroup: AtomicU64,
    failure: OnceLock<Failure>,
    /// Of each batch's first index out of range, the lowest invocation's. The job goes on after one.
    stray: Mutex<Option<Stray>>,
    crew: Mutex<Crew>,
    idle: Condvar,
}

#[derive(Default)]
struct Crew {
    helpers: usize,
    is_closed: bool,
}

/// Runs it all on up to `threads` threads, of which the caller's is one.
///
/// # Safety
/// The dispatch's memories must be valid until this returns.
pub(super) unsafe fn run(dispatch: &Arc<Workload>, threads: usize) -> Result<(), Failure> {
    let batch_size = dispatch.batch_size(threads);
    let threads = dispatch.workgroups().div_ceil(batch_size as u64).min(threads as u64) as usize;
    let (next_workgroup, failure, stray, crew, idle) = Default::default();
    let job = Job {
        dispatch: dispatch.clone(),
        threads,
        batch_size,
        next_workgroup,
        failure,
        stray,
        crew,
        idle,
    };
    let job = Arc::new(job);
    {
        // The caller waits only for helpers that have begun, since the pool may be full of the
        // user's own work, and that may be waiting for this device.
        let _closing = Closing(&job);
        for _ in 1..threads {
            let job = job.clone();
            rayon::spawn(move || job.help());
        }
        // SAFETY: by this function's terms.
        unsafe { job.work() };
    }
    if job.next_workgroup.load(Relaxed) == 0 {
        return Err(Failure::OutOfMemory);
    }
    let stray = lock(&job.stray).map(Failure::OutOfRange);
    stray.or(job.failure.get().copied()).map_or(Ok(()), Err)
}

/// Waits for a job's helpers when it is dropped, and lets no more begin.
struct Closing<'a>(&'a Job);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        let mut crew = lock(&self.0.crew);
        crew.is_closed = true;
        drop(self.0.idle.wait_while(crew, |crew| crew.helpers > 0));
    }
}

impl Job {
    fn help(&self) {
        match &mut *lock(&self.crew) {
            Crew { is_closed: true, .. } => return,
            Crew { helpers, .. } => *helpers += 1,
        }
        // SAFETY: `run` does not return while there are helpers.
        unsafe { self.work() };
        lock(&self.crew).helpers -= 1;
        self.idle.notify_one();
    }

    /// # Safety
    /// The dispatch's memories must be valid until this returns.
    unsafe fn work(&self) {
        let mut memories = self.dispatch.memories.clone();
        let tallies: Vec<Tally> =
            (0..memories.len()).filter_map(|region| self.tally(region)).collect();
        tallies.iter().for_each(|tally| memories[tally.region] = tally.memory);
        // SAFETY: the tallies outlive it too.
        let machine = unsafe { Machine::new(&self.dispatch, &memories, self.batch_size) };
        // A thread with no memory for a machine leaves the work to the others.
        if let Some(Err(failure)) = machine.map(|machine| self.run_batches(machine)) {
            self.failure.get_or_init(|| failure);
        }
        for tally in tallies {
            // SAFETY: by this function's terms.
            unsafe { tally.merge_into(&self.dispatch.memories[tally.region]) };
        }
    }

    fn run_batches(&self, mut machine: Machine) -> Result<(), Failure> {
        let (total, batch) = (self.dispatch.workgroups(), self.batch_size as u64);
        // One that is claimed and not started would hold up the later ones that wait for it.
        let most = if self.dispatch.code.depends_on_schedule { 1 } else { MAX_CLAIM };
        let claim = batch * (total / (32 * batch * self.threads as u64)).clamp(1, most);
        while self.failure.get().is_none() {
            let first = self.next_workgroup.fetch_add(claim, Relaxed);
            if first >= total {
                break;
            }
            let end = total.min(first + claim);
            for start in (first..end).step_by(self.batch_size) {
                machine.start(start..end.min(start + batch));
                self.run_batch(&mut machine)?;
            }
        }
        Ok(())
    }

    fn run_batch(&self, machine: &mut Machine) -> Result<(), Failure> {
        let (mut waits, mut is_watching) = (0u32, self.dispatch.is_strict);
        loop {
            let mut stray = None;
            let event = if is_watching { machine.run_strictly(&mut stray) } else { machine.run() };
            if stray.is_some() {
                let mut first = lock(&self.stray);
                *first = first.into_iter().chain(stray).min_by_key(|stray| stray.invocation);
                is_watching = false;
            }
            match event {
                Event::Finished => return Ok(()),
                Event::Stuck => return Err(machine.stuck()),
                Event::Stepped | Event::Waiting => waits = waits.wrapping_add(1),
            }
            if let Some(&failure) = self.failure.get() {
                return Err(failure);
            }
            if waits.is_multiple_of(SPINS) && self.threads > 1 {
                std::thread::yield_now();
            }
        }
    }

    /// A copy of zeros for this thread, of a buffer that the shader only adds to or the like.
    /// Threads would otherwise take its cache lines from each other at every atomic.
    fn tally(&self, region: usize) -> Option<Tally> {
        use Op::{IAdd, ISub, Or, UMax, Xor};
        let (code, bytes) = (&self.dispatch.code, self.dispatch.memories[region].bytes());
        let mut operation = code.tallies[region]?;
        let invocations = self.dispatch.workgroups().saturating_mul(code.pitch.into());
        let is_worthwhile =
            bytes <= MAX_TALLY_BYTES && (bytes * self.threads) as u64 <= invocations;
        let is_buffer = matches!(code.regions[region].storage, Storage::Buffer { .. });
        match operation.op {
            _ if !(is_worthwhile && is_buffer) => return None,
            IAdd | ISub => operation.op = IAdd,
            Or | Xor | UMax => {}
            _ => return None,
        }
        let allocation = AlignedBytes::zeroed(bytes as u64)?;
        // SAFETY: the tally keeps the allocation, and stays on this thread.
        let memory = unsafe { Memory::new(allocation.start(), bytes, 0, Sharing::Private) };
        Some(Tally { region, operation, memory, _allocation: allocation })
    }
}

struct Tally {
    region: usize,
    operation: Operation,
    memory: Memory,
    _allocation: AlignedBytes,
}

impl Tally {
    /// # Safety
    /// `buffer` must be valid.
    unsafe fn merge_into(&self, buffer: &Memory) {
        let size = u32::from(self.operation.to / 8);
        let place = Addressing { size, stride: size, ..Addressing::default() };
        let (own, common) = (self.memory.window(place, false), buffer.window(place, true));
        for index in 0..own.count {
            // SAFETY: both are valid, and have the one copy.
            let cells = unsafe { (own.cell(0, index), common.cell(0, index)) };
            if let (Some(own), Some(common)) = cells
                && own.load() != 0
            {
                common.update(Action::Combine(self.operation), own.load(), 0);
            }
        }
    }
}
