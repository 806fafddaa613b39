//! The one line of batches that all of a device's work goes through.

use super::clock::Clock;
use super::commands::{Command, Encoding};
use super::gpu::Gpu;
use crate::backends::opening::IS_IN_BROWSER;
use crate::common::{Labels, Result, Signal, Stopwatch, lock};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use wgpu::BufferUsages as Usages;

/// A batch is submitted once it has this many commands, or stages this many bytes.
const BATCH_COMMANDS: usize = 64;
pub(super) const BATCH_BYTES: u64 = 256 << 10;
/// With this many batches on the device, a submission waits. That bounds the memory of queued work.
const MAX_RUNNING: usize = 16;
const SUBJECT: &str = "a batch of commands";

pub(super) struct Stream {
    state: Mutex<State>,
    /// Each batch's staged bytes are written here just before it runs.
    stage: wgpu::Buffer,
    /// So are its draws' hidden blocks. No call adds more of those than fill a batch, so they all fit.
    pub blocks: wgpu::Buffer,
    clock: Option<Clock>,
    gpu: Arc<Gpu>,
}

#[derive(Default)]
struct State {
    open: Vec<Command>,
    staged_bytes: u64,
    /// Those that the open batch ends inside.
    labels: Labels,
    /// Set if the open batch is one step of a profile's.
    watch: Option<Stopwatch>,
    /// Submitted batches, the oldest first.
    running: VecDeque<Running>,
    /// The calls of `time` under way.
    timers: u32,
    /// The time that all timed batches have taken.
    busy: Duration,
}

struct Running {
    ended: Signal,
    /// Where its timestamps will be, if it is timed.
    stamps: Option<wgpu::Buffer>,
    watch: Option<Stopwatch>,
}

/// Stops the timing of batches when dropped, as it is if the timed work panics.
struct Timer<'a>(&'a Stream);

impl Stream {
    pub fn new(gpu: Arc<Gpu>) -> Result<Stream> {
        let (stage, clock) = (create_stage(&gpu, 2 * BATCH_BYTES)?, Clock::new(&gpu)?);
        let blocks = gpu.buffer(SUBJECT, 2 * BATCH_BYTES, Usages::UNIFORM | Usages::COPY_DST)?;
        Ok(Stream { state: Mutex::default(), stage, blocks, clock, gpu })
    }

    /// Queues commands, which no other thread's will come between.
    pub fn add(&self, commands: Vec<Command>) -> Result<()> {
        let state = &mut *lock(&self.state);
        self.gpu.health.check()?;
        self.push(state, commands)?;
        let is_full = state.open.len() >= BATCH_COMMANDS || state.staged_bytes >= BATCH_BYTES;
        if is_full || state.watch.is_some() {
            self.submit(state)?;
        }
        Ok(())
    }

    /// Starts `commands` and all before them, and gives a signal of their end. The batch is
    /// submitted even if it is empty, since that is how a lost device shows.
    pub fn start(&self, commands: Vec<Command>) -> Result<Signal> {
        let state = &mut *lock(&self.state);
        self.push(state, commands)?;
        self.submit(state)
    }

    pub fn has_clock(&self) -> bool {
        self.clock.is_some()
    }

    /// Starts all that has been queued.
    pub fn flush(&self) -> Result<()> {
        let state = &mut *lock(&self.state);
        if state.open.is_empty() { self.gpu.health.check() } else { self.submit(state).map(drop) }
    }

    /// Starts all that has been queued, unless it is being timed: one batch is timed more exactly.
    pub fn hurry(&self) -> Result<()> {
        let is_timed = lock(&self.state).timers != 0;
        if is_timed { Ok(()) } else { self.flush() }
    }

    pub fn finish(&self) -> Result<()> {
        self.gpu.wait(&self.start(Vec::new())?)
    }

    /// Sums the times of the batches, so that the device's waits for the host are left out. On a
    /// device with no clock they count.
    pub fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
        if self.clock.is_none() {
            self.finish()?;
            let start = Instant::now();
            return work().and_then(|()| self.finish()).map(|()| start.elapsed());
        }
        self.flush()?;
        lock(&self.state).timers += 1;
        let _timer = Timer(self);
        let start = self.busy()?;
        work()?;
        Ok(self.busy()? - start)
    }

    /// Waits for all work, and gives the time of all timed batches.
    pub fn busy(&self) -> Result<Duration> {
        self.flush()?;
        let state = &mut *lock(&self.state);
        while !state.running.is_empty() {
            self.retire_oldest(state)?;
        }
        Ok(state.busy)
    }

    /// Adds commands to the open batch. Those that a profile times begin one.
    fn push(&self, state: &mut State, commands: Vec<Command>) -> Result<()> {
        if commands.is_empty() {
            return Ok(());
        }
        let watch = Stopwatch::current();
        if watch.is_some() && !state.open.is_empty() {
            self.submit(state)?;
        }
        state.watch = watch;
        state.label(Labels::current());
        state.staged_bytes += commands.iter().map(Command::staged_bytes).sum::<u64>();
        state.open.extend(commands);
        Ok(())
    }

    fn submit(&self, state: &mut State) -> Result<Signal> {
        // Without the batch's work, the buffers would no longer hold what they should.
        let running = self.send(state).map_err(|error| self.gpu.health.give_up(error))?;
        let ended = running.ended.clone();
        state.running.push_back(running);
        // A browser cannot wait, and looks after its own queue.
        let most = if IS_IN_BROWSER { usize::MAX } else { MAX_RUNNING };
        while let Some(oldest) = state.running.front()
            && (state.running.len() > most || oldest.ended.get().is_some())
        {
            self.retire_oldest(state)?;
        }
        Ok(ended)
    }

    fn send(&self, state: &mut State) -> Result<Running> {
        state.label(Labels::default());
        let (gpu, commands) = (&*self.gpu, std::mem::take(&mut state.open));
        let watch = state.watch.take();
        let stage = &match std::mem::take(&mut state.staged_bytes) {
            bytes if bytes > self.stage.size() => create_stage(gpu, bytes)?,
            _ => self.stage.clone(),
        };
        let is_timed = watch.is_some() || (state.timers != 0 && !commands.is_empty());
        let clock = self.clock.as_ref().filter(|_| is_timed);
        let (submission, stamps) = gpu.attempt(SUBJECT, |device| {
            let mut encoder = device.create_command_encoder(&Default::default());
            let mut encoding = Encoding { device, stage, staged: Vec::new(), blocks: Vec::new() };
            clock.inspect(|clock| clock.start(&mut encoder));
            encoding.encode(&mut encoder, &commands);
            let stamps = clock.map(|clock| clock.stop(device, &mut encoder));
            for (buffer, bytes) in [(stage, &encoding.staged), (&self.blocks, &encoding.blocks)] {
                if !bytes.is_empty() {
                    gpu.queue.write_buffer(buffer, 0, bytes);
                }
            }
            (gpu.queue.submit([encoder.finish()]), stamps)
        })?;
        // A lost device refuses work with no error. A browser never says that it took any.
        if submission.is_none() && !IS_IN_BROWSER {
            return Err(gpu.health.lost());
        }
        if let Some(stamps) = stamps {
            let ended = gpu.map(&stamps, stamps.size())?;
            return Ok(Running { ended, stamps: Some(stamps), watch });
        }
        let ended = Signal::default();
        let signal = ended.clone();
        gpu.queue.on_submitted_work_done(move || signal.set(Ok(())));
        Ok(Running { ended, stamps: None, watch })
    }

    fn retire_oldest(&self, state: &mut State) -> Result<()> {
        let Some(Running { ended, stamps, watch }) = state.running.pop_front() else {
            return Ok(());
        };
        self.gpu.wait(&ended)?;
        if let Some(stamps) = stamps {
            let interval = Clock::interval(&self.gpu, &stamps)?;
            state.busy += Duration::from_nanos(interval.length);
            watch.inspect(|watch| watch.add(interval));
        }
        Ok(())
    }
}

impl State {
    /// Puts the open batch's next commands under `labels`.
    fn label(&mut self, labels: Labels) {
        if labels != self.labels {
            let (leaves, enters) = self.labels.way_to(&labels);
            self.open.push(Command::Labels(leaves, enters.into()));
            self.labels = labels;
        }
    }
}

fn create_stage(gpu: &Gpu, bytes: u64) -> Result<wgpu::Buffer> {
    let usage = Usages::UNIFORM | Usages::STORAGE | Usages::COPY_SRC | Usages::COPY_DST;
    gpu.buffer(SUBJECT, bytes, usage)
}

impl Drop for Stream {
    fn drop(&mut self) {
        // In a browser this starts the work, and fails to wait for it.
        let _ = self.finish();
    }
}

impl Drop for Timer<'_> {
    fn drop(&mut self) {
        lock(&self.0.state).timers -= 1;
    }
}
