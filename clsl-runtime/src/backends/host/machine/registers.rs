//! The registers of a batch. One whose lanes are all alike is kept as a single chunk, so that a
//! step on such values costs the same however many lanes there are.

use crate::backends::host::bytes::AlignedBytes;
use crate::backends::host::code::{Register, Step, Value, ZERO};
use crate::backends::host::mask::{CHUNK, ones};
use crate::backends::host::simd::{Active, Chunk, Loops, Source, VectorLoop, WideLoop};

pub(in crate::backends::host) struct Registers {
    /// Each register's single chunk, then each register's lanes.
    memory: AlignedBytes,
    sources: Vec<Source>,
    /// The chunks in each register.
    chunks: usize,
    loops: &'static Loops,
}

impl Registers {
    /// All zero.
    pub fn new(count: u32, lanes: usize, loops: &'static Loops) -> Option<Registers> {
        let chunks = lanes.next_multiple_of(64) / CHUNK;
        // Two more registers are for results that must be blended.
        let count = count as usize + 2;
        let memory = AlignedBytes::zeroed((count * (chunks + 2) * size_of::<Chunk>()) as u64)?;
        let first = memory.start().cast::<Chunk>();
        let sources =
            (0..count).map(|at| Source { first: first.wrapping_add(at), step: 0 }).collect();
        Some(Registers { memory, sources, chunks, loops })
    }

    #[inline(always)]
    pub fn source(&self, register: Register) -> Source {
        self.sources[register as usize]
    }

    #[inline(always)]
    pub fn get(&self, register: Register, lane: usize) -> u32 {
        assert!(lane < self.chunks * CHUNK);
        // SAFETY: the lane is in the register.
        unsafe { (*self.source(register).skip(lane / CHUNK).first).0[lane % CHUNK] }
    }

    #[inline(always)]
    pub fn value(&self, [low, high]: Value, lane: usize) -> u64 {
        let high = if high == ZERO { 0 } else { self.get(high, lane) };
        u64::from(self.get(low, lane)) | u64::from(high) << 32
    }

    /// The register's word, if it is known to be the same in every lane.
    #[inline(always)]
    pub fn uniform(&self, register: Register) -> Option<u32> {
        self.source(register).is_uniform().then(|| self.get(register, 0))
    }

    /// Every lane's word, or one chunk of them if they are all alike.
    #[inline(always)]
    pub fn words(&self, register: Register) -> &[u32] {
        let source = self.source(register);
        let chunks = if source.is_uniform() { 1 } else { self.chunks };
        // SAFETY: the register has so many chunks, which nothing writes while `self` is borrowed.
        unsafe { std::slice::from_raw_parts(source.first.cast(), chunks * CHUNK) }
    }

    /// The register's greatest word in the active chunks, after `less` is taken from each.
    #[inline(always)]
    pub fn greatest(&self, register: Register, less: u32, active: &Active) -> u32 {
        if let Some(word) = self.uniform(register) {
            return word.wrapping_sub(less);
        }
        let words = &self.words(register)[active.chunks.start * CHUNK..active.chunks.end * CHUNK];
        // SAFETY: the loops are for this processor.
        unsafe { (self.loops.greatest)(words, less) }
    }

    /// The register's lanes, to change one by one.
    #[inline(always)]
    pub fn words_mut(&mut self, register: Register) -> &mut [u32] {
        // SAFETY: the register has so many chunks, and `self` is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.spread(register).cast(), self.chunks * CHUNK) }
    }

    #[inline(always)]
    pub fn set(&mut self, [low, high]: Value, lane: usize, bits: u64) {
        for (register, word) in [(low, bits as u32), (high, (bits >> 32) as u32)] {
            if register != ZERO {
                self.words_mut(register)[lane] = word;
            }
        }
    }

    /// The values of the lanes from `first` on.
    #[inline(always)]
    pub fn read(&self, [low, high]: Value, first: usize, values: &mut [u64]) {
        values.fill(0);
        for (register, shift) in [(low, 0), (high, 32)] {
            match self.uniform(register) {
                Some(0) => {}
                Some(word) => {
                    values.iter_mut().for_each(|value| *value |= u64::from(word) << shift)
                }
                None => {
                    let words = values.iter_mut().zip(&self.words(register)[first..]);
                    words.for_each(|(value, &word)| *value |= u64::from(word) << shift);
                }
            }
        }
    }

    /// Sets those of the lanes from `first` on that have a bit in `members`.
    #[inline(always)]
    pub fn write(&mut self, [low, high]: Value, first: usize, members: u64, values: &[u64]) {
        for (register, shift) in [(low, 0), (high, 32)] {
            if register != ZERO {
                let words = &mut self.words_mut(register)[first..];
                ones(members).for_each(|lane| words[lane] = (values[lane] >> shift) as u32);
            }
        }
    }

    /// Gives every lane one word.
    #[inline(always)]
    pub fn fill(&mut self, register: Register, word: u32) {
        // SAFETY: the chunk is in the allocation.
        unsafe { *self.make_uniform(register) = Chunk([word; CHUNK]) };
    }

    /// Gives the active lanes one word. With `preserve`, the others keep theirs.
    #[inline(always)]
    pub fn broadcast(&mut self, to: Register, word: u32, active: &Active, preserve: bool) {
        if !preserve {
            return self.fill(to, word);
        }
        let chunk = Chunk([word; CHUNK]);
        self.copy(to, Source { first: &chunk, step: 0 }, active, true);
    }

    /// `from` is a source of these registers, or one chunk.
    #[inline(always)]
    pub fn copy(&mut self, to: Register, from: Source, active: &Active, preserve: bool) {
        if preserve && !active.is_dense {
            // SAFETY: both have every chunk.
            unsafe { (self.loops.blend)(self.spread(to), from, active) };
        } else {
            self.compute(self.loops.copy, to, [from; 3], active, preserve);
        }
    }

    /// Runs a loop on sources of these registers.
    #[inline(always)]
    pub fn compute(
        &mut self,
        vector_loop: VectorLoop,
        to: Register,
        from: [Source; 3],
        active: &Active,
        preserve: bool,
    ) {
        let [a, b, c] = from;
        if a.step | b.step | c.step == 0 && !preserve {
            // SAFETY: each has one chunk, and the loop is for this processor.
            return unsafe { vector_loop(self.make_uniform(to), 1, a, b, c) };
        }
        let (first, count) = (active.chunks.start, active.chunks.len());
        self.produce(to, active, preserve, |lanes| {
            // SAFETY: each has the active chunks, and the loop is for this processor.
            unsafe {
                vector_loop(lanes.add(first), count, a.skip(first), b.skip(first), c.skip(first))
            };
        });
    }

    /// Calls `write` with a register's lanes, to fill the whole of each active chunk. Sources taken
    /// earlier hold their old values until it writes.
    #[inline(always)]
    pub fn produce(
        &mut self,
        to: Register,
        active: &Active,
        preserve: bool,
        write: impl FnOnce(*mut Chunk),
    ) {
        write(self.open(to, 0, active, preserve));
        self.close(to, 0, active, preserve);
    }

    pub fn compute_wide(
        &mut self,
        vector_loop: WideLoop,
        step: &Step,
        active: &Active,
        preserve: bool,
    ) {
        let is_uniform =
            !preserve && step.reads().all(|register| self.source(register).is_uniform());
        let chunks = if is_uniform { 0..1 } else { active.chunks.clone() };
        let from = step
            .operands
            .map(|value| value.map(|register| self.source(register).skip(chunks.start)));
        let to = [0, 1].map(|word| match step.result[word] {
            ZERO => self.scratch(word),
            register if is_uniform => self.make_uniform(register),
            register => self.open(register, word, active, preserve).wrapping_add(chunks.start),
        });
        // SAFETY: each has those chunks.
        unsafe { vector_loop(to, chunks.len(), &from) };
        (0..)
            .zip(step.writes())
            .for_each(|(word, register)| self.close(register, word, active, preserve));
    }

    /// The lanes in which to write the whole of each active chunk of a result's `word`.
    #[inline(always)]
    fn open(&mut self, to: Register, word: usize, active: &Active, preserve: bool) -> *mut Chunk {
        match (preserve, active.is_dense) {
            (false, _) => self.make_varying(to),
            (true, true) => self.spread(to),
            (true, false) => self.scratch(word),
        }
    }

    #[inline(always)]
    fn close(&mut self, to: Register, word: usize, active: &Active, preserve: bool) {
        if preserve && !active.is_dense {
            let scratch = Source { first: self.scratch(word), step: size_of::<Chunk>() };
            // SAFETY: both have every chunk.
            unsafe { (self.loops.blend)(self.spread(to), scratch, active) };
        }
    }

    #[inline(always)]
    fn scratch(&self, word: usize) -> *mut Chunk {
        self.lanes((self.sources.len() - 1 - word) as Register)
    }

    #[inline(always)]
    fn chunk(&self, at: usize) -> *mut Chunk {
        self.memory.start().cast::<Chunk>().wrapping_add(at)
    }

    /// A spare chunk after each register keeps them from all falling in the same sets of the cache.
    #[inline(always)]
    fn lanes(&self, register: Register) -> *mut Chunk {
        self.chunk(self.sources.len() + register as usize * (self.chunks + 1))
    }

    #[inline(always)]
    fn make_uniform(&mut self, register: Register) -> *mut Chunk {
        let first = self.chunk(register as usize);
        self.sources[register as usize] = Source { first, step: 0 };
        first
    }

    #[inline(always)]
    fn make_varying(&mut self, register: Register) -> *mut Chunk {
        let first = self.lanes(register);
        self.sources[register as usize] = Source { first, step: size_of::<Chunk>() };
        first
    }

    /// Gives the register's lanes, each with its value.
    #[inline(always)]
    fn spread(&mut self, register: Register) -> *mut Chunk {
        let old = self.source(register);
        if !old.is_uniform() {
            return old.first.cast_mut();
        }
        let lanes = self.make_varying(register);
        // SAFETY: the lanes have so many chunks, and the source's one is read each time.
        unsafe { (self.loops.copy)(lanes, self.chunks, old, old, old) };
        lanes
    }
}
