//! Where each register's value is needed, and the sharing of registers that this allows.

use crate::backends::host::code::{Code, Kind, Register, Step, ZERO};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The first and last steps at which a register is written or may still be read.
#[derive(Clone, Copy)]
pub(super) struct Life {
    pub first: u32,
    pub last: u32,
}

/// The steps that write and that read each register, rising.
pub(super) struct Uses {
    pub writes: Vec<Vec<u32>>,
    pub reads: Vec<Vec<u32>>,
}

impl Uses {
    pub fn of(code: &Code) -> Uses {
        let none = vec![Vec::new(); code.registers as usize];
        let mut uses = Uses { writes: none.clone(), reads: none };
        for (at, step) in (0..).zip(&code.steps) {
            step.reads().for_each(|register| uses.reads[register as usize].push(at));
            step.writes().for_each(|register| uses.writes[register as usize].push(at));
        }
        uses
    }
}

/// Whether any of the rising `steps` is in `first..end`.
pub(super) fn any_within(steps: &[u32], first: u32, end: u32) -> bool {
    steps.get(steps.partition_point(|&step| step < first)).is_some_and(|&step| step < end)
}

/// The first step of each step's block.
pub(super) fn block_starts(steps: &[Step]) -> Vec<u32> {
    let mut start = 0;
    let start_of = |(at, step): (u32, &Step)| {
        let own = start;
        if step.kind.ends_block() {
            start = at + 1;
        }
        own
    };
    (0..).zip(steps).map(start_of).collect()
}

/// The steps that lead to each step, other than by falling through.
fn predecessors(steps: &[Step]) -> Vec<Vec<u32>> {
    let mut predecessors = vec![Vec::new(); steps.len()];
    for (at, mut step) in (0..).zip(steps.iter().copied()) {
        step.kind.targets().for_each(|target| predecessors[*target as usize].push(at));
    }
    predecessors
}

/// The life of each register that some step writes, found by walking back from each read.
pub(super) fn lives(code: &Code, uses: &Uses) -> Vec<Option<Life>> {
    let (starts, predecessors) = (block_starts(&code.steps), predecessors(&code.steps));
    let mut visitor = vec![usize::MAX; code.steps.len()];
    let life = |(register, (writes, reads)): (usize, (&Vec<u32>, &Vec<u32>))| {
        let mut life = Life { first: *writes.first()?, last: *writes.last()? };
        let mut needed = reads.clone();
        while let Some(at) = needed.pop() {
            life.last = life.last.max(at);
            let start = starts[at as usize];
            if !any_within(writes, start, at) && visitor[start as usize] != register {
                visitor[start as usize] = register;
                life.first = life.first.min(start);
                needed.extend(&predecessors[start as usize]);
            }
        }
        Some(life)
    };
    uses.writes.iter().zip(&uses.reads).enumerate().map(life).collect()
}

/// Renumbers the registers so that few are in use, and sets each step's `live_until`.
pub(super) fn allocate(code: &mut Code) {
    let uses = Uses::of(code);
    let mut lives = lives(code, &uses);
    cover_loops(&code.steps, &mut lives);
    let (mut numbers, mut count) = share(&lives);
    code.inputs.retain(|&(register, _)| !uses.reads[register as usize].is_empty());
    for (register, _) in &mut code.inputs {
        numbers[*register as usize] = count;
        *register = count;
        count += 1;
    }
    for array in &mut code.arrays {
        array.first = count;
        count += array.length;
    }
    for step in &mut code.steps {
        let lasts =
            step.writes().filter_map(|register| lives[register as usize]).map(|life| life.last);
        let is_array = matches!(step.kind, Kind::StoreLocal(_));
        step.live_until = if is_array { u32::MAX - 1 } else { lasts.max().unwrap_or(0) };
        for register in step.operands.iter_mut().flatten().chain(&mut step.result) {
            *register = numbers[*register as usize];
        }
    }
    code.registers = count;
}

/// Lanes that have left a loop keep their values while others go round it again.
fn cover_loops(steps: &[Step], lives: &mut [Option<Life>]) {
    let mut enclosing = vec![Vec::new(); steps.len()];
    for (end, step) in (0..).zip(steps) {
        if let Kind::Repeat(repeat) = step.kind {
            (repeat.start..end).for_each(|at| enclosing[at as usize].push((repeat.start, end)));
        }
    }
    for life in lives.iter_mut().flatten() {
        let left = enclosing[life.first as usize].iter().filter(|&&(_, end)| end < life.last);
        life.first = left.fold(life.first, |first, &(start, _)| first.min(start));
    }
}

/// Gives one number to registers whose lives do not overlap, and the count of numbers.
fn share(lives: &[Option<Life>]) -> (Vec<Register>, u32) {
    let born = |(register, life): (usize, &Option<Life>)| {
        life.map(|life| (life.first, life.last, register))
    };
    let mut order: Vec<_> = lives.iter().enumerate().filter_map(born).collect();
    order.sort_unstable();
    let (mut numbers, mut count) = (vec![ZERO; lives.len()], ZERO + 1);
    // The number freed last is taken first, since it is the likeliest to be in the cache.
    let (mut taken, mut free) = (BinaryHeap::new(), Vec::new());
    for (first, last, register) in order {
        while let Some(&Reverse((end, number))) = taken.peek()
            && end < first
        {
            taken.pop();
            free.push(number);
        }
        numbers[register] = free.pop().unwrap_or_else(|| {
            count += 1;
            count - 1
        });
        taken.push(Reverse((last, numbers[register])));
    }
    (numbers, count)
}
