//! A *trial* runs a function's index arithmetic for every invocation of one workgroup, in step.
//!
//! Whatever depends on data is unknown. An invocation whose way depends on it *skims* the code that
//! it may or may not run: the locals stored there become unknown, and the accesses there are only
//! possible. It goes on from the first point that it is sure to reach. So an access that a trial
//! calls sure is made whatever the data, provided that loops end.

mod plan;
mod registers;
mod slice;

pub use plan::{Access, Plan, Signal};
pub use registers::{Registers, UNKNOWN};
pub use slice::{Graph, Sources};

use super::Constants;
use crate::code::{Memory, Op, Scope};
use plan::Step;
use registers::Register;

/// What a step costs before its lanes are counted, in steps of one lane.
const OVERHEAD: usize = 4;
/// One turn against the next takes two, and the test that ends the loop is in a third.
const LEAST_TURNS: usize = 3;

/// What a trial asks of the world, and tells it.
pub trait Observer {
    /// An input that is the same in the whole workgroup. An image has one size along all its axes.
    fn given(&mut self, op: Op) -> u64;
    /// A word of the plain uniforms.
    fn uniform(&mut self, word: u64) -> u64;
    /// Each of `lanes` surely makes the plan's access with this number. Gives the steps it took.
    fn access(&mut self, access: usize, lanes: &[usize], registers: &Registers) -> usize;
    /// Some lanes may make that access, any number of times and at any index.
    fn may_access(&mut self, access: usize);
    /// Some lanes do this, or may. If it `is_whole`, all surely do.
    fn signal(&mut self, signal: Signal, is_whole: bool);
    /// Whether it has seen enough.
    fn is_done(&self) -> bool;
}

/// How much work a trial may do.
#[derive(Clone, Copy)]
pub struct Budget {
    /// The steps that are left, where a step is about one operation in one lane.
    pub steps: usize,
    /// A loop is skimmed once it has spent one part in this many of what was left at its start.
    pub loop_share: usize,
    /// Or once it has made this many turns.
    pub turns: usize,
}

pub struct Trial<'a> {
    plan: &'a Plan<'a>,
    size: [u64; 3],
    registers: Registers,
    /// The function, and the blocks and loops that the running step is in.
    frames: Vec<Frame<'a>>,
    pub budget: Budget,
}

struct Frame<'a> {
    body: &'a [Step],
    /// The lanes that have left it.
    waiting: Vec<usize>,
}

/// What skimmed steps may do.
struct Skimmed {
    /// The outermost frame that they leave.
    exit: usize,
    released: Memory,
    signals: Vec<Signal>,
}

impl<'a> Trial<'a> {
    /// `size` is the workgroup's, which the caller has checked to be within reason.
    pub fn new(plan: &'a Plan, constants: &Constants, size: [u32; 3], budget: Budget) -> Self {
        let size = size.map(u64::from);
        let mut registers = Registers::new(plan.registers, size.iter().product::<u64>() as usize);
        for (register, id) in &plan.statics {
            registers.set_uniform(*register, constants.get(*id));
        }
        Trial { plan, size, registers, frames: Vec::new(), budget }
    }

    /// Runs one workgroup, and gives whether it came to its end.
    pub fn run(&mut self, observer: &mut dyn Observer) -> bool {
        let lanes = Vec::from_iter(0..self.registers.width);
        self.frames = vec![Frame { body: &self.plan.steps, waiting: Vec::new() }];
        self.sequence(&self.plan.steps, lanes, observer);
        !self.has_stopped(observer)
    }

    fn has_stopped(&self, observer: &dyn Observer) -> bool {
        self.budget.steps == 0 || observer.is_done()
    }

    fn spend(&mut self, steps: usize) {
        self.budget.steps = self.budget.steps.saturating_sub(OVERHEAD + steps);
    }

    /// Gives the lanes that come out at the end.
    fn sequence(
        &mut self,
        steps: &'a [Step],
        mut lanes: Vec<usize>,
        observer: &mut dyn Observer,
    ) -> Vec<usize> {
        for step in steps {
            if lanes.is_empty() || self.has_stopped(observer) {
                return Vec::new();
            }
            match step {
                Step::If { test, then, otherwise } => {
                    lanes = self.branch(*test, [then, otherwise], lanes, observer)
                }
                Step::Block(body) => {
                    self.frames.push(Frame { body, waiting: Vec::new() });
                    lanes = self.sequence(body, lanes, observer);
                    lanes.append(&mut self.leave());
                }
                Step::Loop(body) => lanes = self.repeat(body, lanes, observer),
                Step::Exit(frame) => self.frames[*frame].waiting.append(&mut lanes),
                _ => {
                    let steps = self.step(step, &lanes, observer);
                    self.spend(steps);
                }
            }
        }
        lanes
    }

    fn leave(&mut self) -> Vec<usize> {
        self.frames.pop().map_or(Vec::new(), |frame| frame.waiting)
    }

    /// Gives the steps that it took.
    fn step(&mut self, step: &Step, lanes: &[usize], observer: &mut dyn Observer) -> usize {
        let registers = &mut self.registers;
        match *step {
            Step::Compute { operation, result, operands } => {
                registers.compute(operation, result, operands, lanes)
            }
            Step::Load { result, local, index } => registers.load(result, local, index, lanes),
            Step::Store { local, index, value } => registers.store(local, index, value, lanes),
            Step::Access(access) => observer.access(access, lanes, registers),
            Step::Given { op, result } => self.given(op, result, lanes, observer),
            Step::Uniform { result, word } => {
                registers.look_up(result, word, lanes, &mut |word| observer.uniform(word))
            }
            Step::Table { result, table, index } => {
                let table = &self.plan.function.variable(table).contents;
                let mut find = |index| {
                    let found = usize::try_from(index).ok().and_then(|index| table.get(index));
                    found.copied().unwrap_or(UNKNOWN)
                };
                registers.look_up(result, index, lanes, &mut find)
            }
            Step::Signal(signal) => {
                observer.signal(signal, lanes.len() == registers.width);
                0
            }
            Step::If { .. } | Step::Block(_) | Step::Loop(_) | Step::Exit(_) => 0,
        }
    }

    fn given(
        &mut self,
        op: Op,
        result: Register,
        lanes: &[usize],
        observer: &mut dyn Observer,
    ) -> usize {
        let (size, registers) = (self.size, &mut self.registers);
        let width = registers.width as u64;
        // Each id is `first + lane / stride % count`.
        let along = |axis: u32| (size[..axis as usize].iter().product(), size[axis as usize]);
        let (first, (stride, count)) = match op {
            Op::LocalIndex => (0, (1, width)),
            Op::LocalId(axis) => (0, along(axis)),
            Op::GlobalId(axis) => match observer.given(Op::WorkgroupId(axis)) {
                UNKNOWN => (UNKNOWN, (1, 1)),
                workgroup => (workgroup * size[axis as usize], along(axis)),
            },
            Op::Lane | Op::SubgroupId | Op::SubgroupCount | Op::Elect => {
                match (op, observer.given(Op::SubgroupSize)) {
                    (_, UNKNOWN) => (UNKNOWN, (1, 1)),
                    (Op::Lane, subgroup) => (0, (1, subgroup)),
                    (Op::SubgroupId, subgroup) => (0, (subgroup, width)),
                    (Op::SubgroupCount, subgroup) => (width.div_ceil(subgroup), (1, 1)),
                    (_, subgroup) => {
                        // Another lane is elected only where the first is absent.
                        let other = if lanes.len() as u64 == width { 0 } else { UNKNOWN };
                        let is_elected = |lane| if lane % subgroup == 0 { 1 } else { other };
                        registers.set_each(result, lanes, &is_elected);
                        return lanes.len() / 2;
                    }
                }
            }
            _ => (observer.given(op), (1, 1)),
        };
        if count == 1 {
            registers.set_uniform(result, first);
            return 0;
        }
        registers.set_each(result, lanes, &|lane| first + lane / stride % count);
        lanes.len() / 2
    }

    fn branch(
        &mut self,
        test: Register,
        [then, otherwise]: [&'a [Step]; 2],
        lanes: Vec<usize>,
        observer: &mut dyn Observer,
    ) -> Vec<usize> {
        self.spend(0);
        let [yes, no, unsure] = match self.registers.uniform(test) {
            Some(UNKNOWN) => [Vec::new(), Vec::new(), lanes],
            Some(0) => return self.sequence(otherwise, lanes, observer),
            Some(_) => return self.sequence(then, lanes, observer),
            None => {
                self.spend(OVERHEAD + lanes.len() / 3);
                self.registers.partition(test, &lanes)
            }
        };
        // These go first, since they may be at any point of an arm when the others are.
        let mut lanes = Vec::new();
        if !unsure.is_empty() {
            match self.skim(&[then, otherwise], &unsure, observer) {
                frame if frame < self.frames.len() => self.abandon(frame, unsure, observer),
                _ => lanes = unsure,
            }
        }
        lanes.append(&mut self.sequence(then, yes, observer));
        lanes.append(&mut self.sequence(otherwise, no, observer));
        lanes
    }

    fn repeat(
        &mut self,
        body: &'a [Step],
        mut lanes: Vec<usize>,
        observer: &mut dyn Observer,
    ) -> Vec<usize> {
        self.frames.push(Frame { body, waiting: Vec::new() });
        let Budget { steps, loop_share, turns: most_turns } = self.budget;
        let (reserve, mut turns) = (steps - steps / loop_share, 0);
        while !lanes.is_empty() && !self.has_stopped(observer) {
            if turns >= most_turns || (turns >= LEAST_TURNS && self.budget.steps < reserve) {
                self.abandon(self.frames.len() - 1, lanes, observer);
                break;
            }
            self.spend(0);
            lanes = self.sequence(body, lanes, observer);
            turns += 1;
        }
        self.leave()
    }

    /// Has `lanes` skim the whole of a frame, and of any that they may leave from there.
    fn abandon(&mut self, mut frame: usize, mut lanes: Vec<usize>, observer: &mut dyn Observer) {
        loop {
            let exit = self.skim(&[self.frames[frame].body], &lanes, observer);
            if exit >= frame {
                return self.frames[frame].waiting.append(&mut lanes);
            }
            frame = exit;
        }
    }

    /// Gives the outermost frame that `lanes` may leave.
    fn skim(&mut self, arms: &[&[Step]], lanes: &[usize], observer: &mut dyn Observer) -> usize {
        let mut skimmed =
            Skimmed { exit: usize::MAX, released: Memory::empty(), signals: Vec::new() };
        for arm in arms {
            self.skim_steps(arm, lanes, &mut skimmed, observer);
        }
        // In a loop, a fence comes before even the barriers that are written above it.
        if !skimmed.released.is_empty() {
            observer.signal(Signal::Release(skimmed.released), false);
        }
        for signal in skimmed.signals {
            observer.signal(signal, false);
        }
        skimmed.exit
    }

    fn skim_steps(
        &mut self,
        steps: &[Step],
        lanes: &[usize],
        skimmed: &mut Skimmed,
        observer: &mut dyn Observer,
    ) {
        self.spend(steps.len());
        for step in steps {
            match step {
                _ if self.budget.steps == 0 => return,
                Step::Store { local, .. } => {
                    let steps = self.registers.forget(*local, lanes);
                    self.spend(steps);
                }
                Step::Access(access) => observer.may_access(*access),
                Step::Signal(Signal::Release(memory)) => skimmed.released |= *memory,
                Step::Signal(signal) => skimmed.signals.push(*signal),
                Step::If { then, otherwise, .. } => {
                    self.skim_steps(then, lanes, skimmed, observer);
                    self.skim_steps(otherwise, lanes, skimmed, observer);
                }
                Step::Block(body) | Step::Loop(body) => {
                    self.skim_steps(body, lanes, skimmed, observer)
                }
                Step::Exit(frame) => skimmed.exit = skimmed.exit.min(*frame),
                _ => {}
            }
        }
    }
}

/// Whether all of a workgroup surely meet here, so that what any had heard before is of no account
/// to shared variables.
pub fn is_fresh_start(signal: Signal, is_whole: bool) -> bool {
    is_whole && signal == Signal::Barrier(Scope::Workgroup)
}
