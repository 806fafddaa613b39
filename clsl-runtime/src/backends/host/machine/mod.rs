//! Runs a batch of neighbouring workgroups, a step at a time.

mod access;
mod flow;
mod inputs;
mod ranges;
mod registers;
mod subgroup;
mod texture;
mod turns;

use super::bytes::AlignedBytes;
use super::code::{Code, Kind, Register, Step, Storage, ZERO};
use super::mask::{MAX_LANES, Mask};
use super::memory::{Memory, Sharing, Window};
use super::simd::{Isa, Loops};
use super::workload::Workload;
use clsl_ir::Operation;
use std::ops::Range;
use std::sync::atomic;

pub(super) use flow::{Event, Flow};
pub(super) use ranges::Stray;
pub(super) use registers::Registers;
pub(super) use subgroup::{apply_collective, subgroups};

pub(super) struct Machine<'a> {
    pub code: &'a Code,
    pub dispatch: &'a Workload,
    pub registers: Registers,
    pub flow: Flow,
    /// The batch's workgroups, numbered with x running fastest.
    pub workgroups: Range<u64>,
    /// The lanes that are invocations.
    pub present: Mask,
    /// The register that gives each lane's workgroup in the batch, which is its *slot*.
    slots: Register,
    /// For each step, the memory that it reaches.
    windows: Vec<Window>,
    /// The last two channels of the latest lookup in a texture, for each lane that was active.
    second_halves: Vec<u64>,
    /// Holds the shared variables.
    _shared: Vec<AlignedBytes>,
    loops: &'static Loops,
}

impl<'a> Machine<'a> {
    /// A machine for batches of up to `capacity` workgroups, unless memory runs out.
    ///
    /// # Safety
    /// `memories`, which are the dispatch's or stand in for them, must be valid while it lives.
    pub unsafe fn new(
        dispatch: &'a Workload,
        memories: &[Memory],
        capacity: usize,
    ) -> Option<Self> {
        let (code, loops) = (&*dispatch.code, Isa::best().loops());
        let lanes = capacity * code.pitch as usize;
        assert!(lanes <= MAX_LANES);
        let (mut memories, mut shared) = (memories.to_vec(), Vec::new());
        for (memory, region) in memories.iter_mut().zip(&code.regions) {
            if let Storage::Shared { bytes } = region.storage {
                let pitch = (bytes as usize).next_multiple_of(8);
                let copies = AlignedBytes::zeroed((capacity * pitch) as u64)?;
                let pitch = if capacity > 1 { pitch } else { 0 };
                // SAFETY: the machine keeps the allocation, which has a copy for each workgroup.
                *memory =
                    unsafe { Memory::new(copies.start(), bytes as usize, pitch, Sharing::Private) };
                shared.push(copies);
            }
        }
        let mut machine = Machine {
            code,
            dispatch,
            registers: Registers::new(code.registers + 1, lanes, loops)?,
            flow: Flow::new(dispatch.loop_budget),
            workgroups: 0..0,
            present: Mask::default(),
            slots: code.registers,
            windows: code.steps.iter().map(|step| access::window(step, &memories)).collect(),
            second_halves: Vec::new(),
            _shared: shared,
            loops,
        };
        machine.set_lasting_inputs(capacity);
        Some(machine)
    }

    /// Starts a batch, which must be within the machine's capacity.
    pub fn start(&mut self, workgroups: Range<u64>) {
        let count = |range: &Range<u64>| (range.end - range.start) as usize;
        if count(&workgroups) != count(&self.workgroups) {
            let (pitch, size) =
                (self.code.pitch as usize, self.code.workgroup_invocations() as usize);
            assert!(count(&workgroups) * pitch <= self.registers.words(self.slots).len());
            self.present = Mask::default();
            (0..count(&workgroups))
                .for_each(|slot| self.present.add(slot * pitch..slot * pitch + size));
        }
        self.workgroups = workgroups;
        self.set_workgroup_ids();
        self.flow.start(&self.present);
    }

    /// Runs until something other than [`Event::Stepped`] happens.
    pub fn run(&mut self) -> Event {
        loop {
            match self.advance() {
                Event::Stepped => {}
                event => return event,
            }
        }
    }

    /// As [`run`](Self::run), but it also stops after a step with an index out of range, which it puts
    /// in `stray`.
    pub fn run_strictly(&mut self, stray: &mut Option<Stray>) -> Event {
        while stray.is_none() {
            *stray = self.stray();
            match self.advance() {
                Event::Stepped => {}
                event => return event,
            }
        }
        Event::Stepped
    }

    /// The step that runs next.
    #[inline(always)]
    pub fn step(&self) -> &'a Step {
        &self.code.steps[self.flow.at as usize]
    }

    pub fn slots(&self) -> &[u32] {
        self.registers.words(self.slots)
    }

    #[inline(always)]
    pub fn advance(&mut self) -> Event {
        let step = self.step();
        let (preserve, active) = (self.flow.must_preserve(step), &self.flow.active);
        let source = |operand: usize| self.registers.source(step.operands[operand][0]);
        match step.kind {
            Kind::Vector(_, vector_loop) if step.result[0] != ZERO => {
                let sources = [source(0), source(1), source(2)];
                self.registers.compute(vector_loop, step.result[0], sources, active, preserve);
            }
            Kind::Copy => self.registers.copy(step.result[0], source(0), active, preserve),
            Kind::Wide(_, vector_loop) => {
                self.registers.compute_wide(vector_loop, step, active, preserve)
            }
            Kind::Scalar(operation) => self.scalar(step, operation),
            Kind::Load(_) => self.load(step),
            Kind::Store(_) => self.store(step),
            Kind::Atomic(_, atomic) => self.atomic(step, atomic.action),
            Kind::LoadLocal(array) => self.load_local(step, array),
            Kind::StoreLocal(array) => self.store_local(step, array),
            Kind::Texture(lookup) => self.look_up(step, lookup),
            Kind::Subgroup(collective) => self.collective(step, collective),
            Kind::Fence(_) => atomic::fence(atomic::Ordering::AcqRel),
            Kind::Vector(..) | Kind::Barrier(..) | Kind::RangeMark(..) | Kind::Nothing => {}
            Kind::Converge(scope) => return self.flow.converge(self.code.width(scope)),
            Kind::Jump(target) => return self.flow.jump(target),
            Kind::Branch(then, otherwise) => return self.branch(step, then, otherwise),
            Kind::Repeat(repeat) => return self.flow.repeat(repeat, self.code),
            Kind::Return => return self.flow.resume(),
        }
        self.flow.at += 1;
        Event::Stepped
    }

    #[inline(always)]
    fn branch(&mut self, step: &Step, then: u32, otherwise: u32) -> Event {
        let test = step.operands[0][0];
        if let Some(test) = self.registers.uniform(test) {
            return self.flow.jump(if test != 0 { then } else { otherwise });
        }
        let mut taken = Mask::default();
        match self.split(test, &mut taken) {
            (true, true) => self.flow.diverge(&taken, then, otherwise),
            (is_taken, _) => self.flow.jump(if is_taken { then } else { otherwise }),
        }
    }

    /// Finds the active lanes in which `test` holds, and says whether it holds in any and fails in any.
    #[inline(always)]
    fn split(&self, test: Register, taken: &mut Mask) -> (bool, bool) {
        // SAFETY: the source is a whole register, and the loops are for this processor.
        unsafe { (self.loops.split)(self.registers.source(test), &self.flow.active, taken) }
    }

    /// The lanes that take the first arm of the next step, a branch, if some take the second.
    pub fn divergence(&self) -> Option<Mask> {
        let (test, mut taken) = (self.step().operands[0][0], Mask::default());
        let is_varying = self.registers.uniform(test).is_none();
        (is_varying && self.split(test, &mut taken) == (true, true)).then_some(taken)
    }

    fn scalar(&mut self, step: &Step, operation: Operation) {
        let operands =
            |registers: &Registers, lane| step.operands.map(|value| registers.value(value, lane));
        if step.reads().all(|register| self.registers.source(register).is_uniform()) {
            return self.broadcast(step, operation.apply(operands(&self.registers, 0)));
        }
        for lane in self.flow.active.mask.lanes() {
            let result = operation.apply(operands(&self.registers, lane));
            self.registers.set(step.result, lane, result);
        }
    }

    /// Gives each active lane the same result.
    #[inline(always)]
    fn broadcast(&mut self, step: &Step, bits: u64) {
        let preserve = self.flow.must_preserve(step);
        for (register, word) in
            [(step.result[0], bits as u32), (step.result[1], (bits >> 32) as u32)]
        {
            if register != ZERO {
                self.registers.broadcast(register, word, &self.flow.active, preserve);
            }
        }
    }
}
