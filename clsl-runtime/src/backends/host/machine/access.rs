//! The steps that reach memory or a local array.

use super::{Machine, subgroups};
use crate::backends::host::code::{Action, Addressing, Kind, NOTHING, Step, ZERO};
use crate::backends::host::mask::{CHUNK, ones};
use crate::backends::host::memory::{Cell, Memory, Sharing, Window};
use crate::backends::host::simd::Store;
use clsl_ir::Op;

pub(super) fn window(step: &Step, memories: &[Memory]) -> Window {
    let only_reads = match step.kind {
        Kind::Atomic(_, atomic) => atomic.action == Action::Load,
        kind => matches!(kind, Kind::Load(_)),
    };
    match step.kind.place() {
        Some(place) => memories[place.region as usize].window(place, !only_reads),
        None => Memory::empty()
            .window(Addressing { size: 1, stride: 1, ..Addressing::default() }, false),
    }
}

impl Machine<'_> {
    /// The memory that the next step reaches.
    #[inline(always)]
    pub fn window(&self) -> &Window {
        self.window_at(self.flow.at)
    }

    #[inline(always)]
    pub fn window_at(&self, step: u32) -> &Window {
        &self.windows[step as usize]
    }

    #[inline(always)]
    pub fn cell_at(&self, step: u32, index: u32, lane: usize) -> Option<Cell> {
        // SAFETY: a slot is within the machine's capacity, and its memories are valid.
        unsafe { self.window_at(step).cell(self.registers.get(self.slots, lane), index) }
    }

    #[inline(always)]
    fn cell(&self, index: u32, lane: usize) -> Option<Cell> {
        self.cell_at(self.flow.at, index, lane)
    }

    #[inline(always)]
    pub(super) fn load(&mut self, step: &Step) {
        let (index, window) = (step.operands[0][0], &self.windows[self.flow.at as usize]);
        match (self.registers.uniform(index), self.loops.load(window)) {
            (Some(index), _) if window.pitch == 0 => {
                self.broadcast(step, self.cell(index, 0).map_or(0, Cell::load));
            }
            (_, Some(load)) if step.result[0] != ZERO => {
                let (slots, index) =
                    (self.registers.source(self.slots), self.registers.source(index));
                let active = &self.flow.active;
                self.registers.produce(
                    step.result[0],
                    active,
                    self.flow.must_preserve(step),
                    |to| {
                        // SAFETY: these are whole registers, and the loop is for the window, which is valid.
                        unsafe { load(to, window, slots.first, index, active) };
                    },
                );
            }
            _ => self.load_each(step),
        }
    }

    fn load_each(&mut self, step: &Step) {
        self.access_each(step, |cell, _, _| cell.load());
    }

    pub(super) fn store(&mut self, step: &Step) {
        if let Some(store) = self.loops.store(self.window()) {
            return self.write(step, store);
        }
        self.access_each(step, |cell, value, _| {
            cell.store(value);
            0
        });
    }

    fn write(&mut self, step: &Step, write: Store) {
        let [slots, index, value] = [self.slots, step.operands[0][0], step.operands[1][0]]
            .map(|register| self.registers.source(register));
        // SAFETY: these are whole registers, and the loop is for the window, which may be written.
        // Callers add only to private memory.
        unsafe { write(self.window(), slots.first, index, value, &self.flow.active) };
    }

    pub(super) fn atomic(&mut self, step: &Step, action: Action) {
        let Window { size, sharing, .. } = *self.window();
        let adds = matches!(action, Action::Combine(operation) if operation.op == Op::IAdd);
        if adds && step.result == NOTHING && size == 4 && sharing == Sharing::Private {
            return self.write(step, self.loops.add);
        }
        self.access_each(step, |cell, value, expected| cell.update(action, value, expected));
    }

    /// Calls `access` with each active lane's cell and its two values, for its result.
    #[inline(always)]
    fn access_each(&mut self, step: &Step, access: impl Fn(Cell, u64, u64) -> u64) {
        let (window, [index, value, expected]) = (*self.window(), step.operands);
        let mut operands = [[0; CHUNK]; 4];
        for (first, members) in subgroups(self.flow.active.mask, CHUNK) {
            for (from, to) in
                [[self.slots, ZERO], index, value, expected].into_iter().zip(&mut operands)
            {
                self.registers.read(from, first, to);
            }
            let [slots, indices, values, expected] = &mut operands;
            for lane in ones(members).map(|lane| lane % CHUNK) {
                // SAFETY: a slot is within the machine's capacity, and its memories are valid.
                let cell = unsafe { window.cell(slots[lane] as u32, indices[lane] as u32) };
                values[lane] = cell.map_or(0, |cell| access(cell, values[lane], expected[lane]));
            }
            self.registers.write(step.result, first, members, values);
        }
    }

    /// Does one lane's part in the next step, and says whether it wrote.
    #[inline(always)]
    pub fn atomic_for(&mut self, lane: usize, step: &Step, action: Action) -> bool {
        let [index, value, expected] = step.operands;
        let (value, expected) =
            (self.registers.value(value, lane), self.registers.value(expected, lane));
        let cell = self.cell(self.registers.get(index[0], lane), lane);
        let old = cell.map_or(0, |cell| cell.update(action, value, expected));
        self.registers.set(step.result, lane, old);
        action != Action::Load && (action != Action::CompareExchange || old == expected)
    }

    #[inline(always)]
    pub(super) fn load_local(&mut self, step: &Step, array: u32) {
        let (array, index) = (&self.code.arrays[array as usize], step.operands[0][0]);
        let element = |index| if index < array.length { array.first + index } else { ZERO };
        if let Some(index) = self.registers.uniform(index) {
            let (from, preserve) =
                (self.registers.source(element(index)), self.flow.must_preserve(step));
            return self.registers.copy(step.result[0], from, &self.flow.active, preserve);
        }
        for lane in self.flow.active.mask.lanes() {
            let word = self.registers.get(element(self.registers.get(index, lane)), lane);
            self.registers.set(step.result, lane, word.into());
        }
    }

    #[inline(always)]
    pub(super) fn store_local(&mut self, step: &Step, array: u32) {
        let (array, [[index, _], [value, _], _]) =
            (&self.code.arrays[array as usize], step.operands);
        let element = |index| (index < array.length).then(|| array.first + index);
        if let Some(Some(to)) = self.registers.uniform(index).map(element) {
            let (from, preserve) = (self.registers.source(value), self.flow.must_preserve(step));
            return self.registers.copy(to, from, &self.flow.active, preserve);
        }
        for lane in self.flow.active.mask.lanes() {
            if let Some(to) = element(self.registers.get(index, lane)) {
                let word = self.registers.get(value, lane);
                self.registers.words_mut(to)[lane] = word;
            }
        }
    }
}
