//! Watches the trials of one dispatch for accesses that conflict, by the checked device's rules.

use super::settings::Setting;
use super::shadow::{Floors, Kind, Record, Shadow};
use super::{Cause, Place};
use crate::analysis::Constants;
use crate::analysis::trial::{self, Observer, Plan, Registers, Signal, Trial, UNKNOWN};
use crate::code::{Memory, Op, Scope, Storage};
use crate::interface::Resource;
use crate::program::Program;

const MOST_CONFLICTS: usize = 8;
/// The steps that one cell's access costs.
const CELL_STEPS: usize = 2;
/// The classes of memory, which are ordered apart.
const BUFFER: usize = 0;
const IMAGE: usize = 1;
const SHARED: usize = 2;

#[derive(Clone, Copy)]
pub struct Conflict {
    pub records: [Record; 2],
    pub workgroups: [[u32; 3]; 2],
    pub place: Place,
    /// Never [`Cause::LocalId`] or [`Cause::Stride`], which take a look at the code.
    pub cause: Cause,
}

/// How an access's indices become cells.
#[derive(Clone, Copy)]
struct Target {
    /// The key of its variable's first cell, or 0 for the record of failed assertions.
    first: u64,
    class: usize,
    kind: Kind,
    /// What each index is below, and the cells from one of its values to the next.
    limits: [u64; 3],
    strides: [u64; 3],
    /// The cells that it reaches.
    width: u64,
    /// The bytes in a buffer's cell.
    unit: u64,
}

/// By class, when a workgroup last did what orders accesses, as a least record.
#[derive(Clone, Copy, Default)]
struct Times {
    start: u64,
    released: [u64; 3],
    workgroup: [u64; 3],
    subgroup: [u64; 3],
    /// Whether a flag may order it after others, so that its accesses prove nothing.
    has_heard: [bool; 3],
}

pub struct Watch<'a> {
    plan: &'a Plan<'a>,
    program: &'a Program,
    setting: &'a Setting,
    /// By access.
    targets: Vec<Target>,
    shadow: Shadow,
    /// Those that have run. The last is running.
    workgroups: Vec<[u32; 3]>,
    now: u64,
    times: Times,
    conflicts: Vec<Conflict>,
    has_failed: bool,
    has_read_workgroup: bool,
}

impl<'a> Watch<'a> {
    pub fn new(
        plan: &'a Plan,
        program: &'a Program,
        constants: &Constants,
        setting: &'a Setting,
    ) -> Self {
        // A buffer's cell is the least that any of its views reaches.
        let mut units = vec![u64::MAX; program.bindings.len() + 3];
        for access in &plan.accesses {
            let variable = plan.function.variable(access.variable);
            if let Storage::Buffer(number) = variable.storage {
                let unit = &mut units[number as usize];
                *unit = (*unit).min(1 << variable.element.bytes().trailing_zeros());
            }
        }
        let mut watch = Watch {
            plan,
            program,
            setting,
            targets: Vec::new(),
            shadow: Shadow::new(),
            workgroups: Vec::new(),
            now: 0,
            times: Times::default(),
            conflicts: Vec::new(),
            has_failed: false,
            has_read_workgroup: false,
        };
        let target = |access| watch.target(access, constants, &units);
        watch.targets = plan.accesses.iter().map(target).collect();
        watch
    }

    fn target(&self, access: &trial::Access, constants: &Constants, units: &[u64]) -> Target {
        let variable = self.plan.function.variable(access.variable);
        let kind = match access.instruction.op {
            Op::Load | Op::ImageLoad => Kind::Read,
            Op::Store | Op::ImageStore => Kind::Write,
            // Whether a compare-and-swap writes depends on data.
            Op::AtomicLoad(_) | Op::CompareAndSwap(_) => Kind::AtomicRead,
            _ => Kind::AtomicWrite,
        };
        let has_component =
            access.instruction.target.is_some_and(|pointer| pointer.component.is_some());
        let components = u64::from(variable.element.width);
        let (region, class, length, cells, unit) = match variable.storage {
            Storage::Image(number) => {
                let side = u64::from(self.setting.dispatch.image_size);
                let (limits, strides) = ([side; 3], [1, side, side * side]);
                let first = u64::from(number) << 40;
                return Target { first, class: IMAGE, kind, limits, strides, width: 1, unit: 1 };
            }
            Storage::Buffer(number) => {
                let (unit, bytes) = (units[number as usize], u64::from(variable.element.bytes()));
                match self.buffer_size(number) {
                    Some((length, size)) => {
                        (number.into(), BUFFER, length * size / bytes, bytes / unit, unit)
                    }
                    None => (0, BUFFER, 0, 1, 1),
                }
            }
            _ => {
                let length = variable.length.map_or(1, |length| constants.get(length));
                (units.len() as u64 + u64::from(access.variable.0), SHARED, length, components, 1)
            }
        };
        let (limits, strides) = ([length, components, 1], [cells, cells / components, 0]);
        let width = if has_component { cells / components } else { cells };
        Target { first: region << 40, class, kind, limits, strides, width, unit }
    }

    /// The count and the size of a buffer's elements, unless it is hidden.
    fn buffer_size(&self, number: u32) -> Option<(u64, u64)> {
        let Resource::Buffer { element_size, length, .. } = self.program.binding(number)?.resource
        else {
            return None;
        };
        Some((length.unwrap_or(self.setting.dispatch.buffer_length).into(), element_size.into()))
    }

    /// Runs the workgroups, those nearest the first before the rest, and gives their conflicts.
    pub fn run(&mut self, trial: &mut Trial) -> Vec<Conflict> {
        let [x, y, z] = self.setting.dispatch.workgroups;
        let mut workgroups =
            Vec::from_iter((0..x * y * z).map(|n| [n % x, n / x % y, n / (x * y)]));
        workgroups.sort_by_key(|workgroup| workgroup.iter().sum::<u32>());
        let is_between = |target: &Target| target.first != 0 && target.class != SHARED;
        let can_meet = self.targets.iter().any(is_between);
        for workgroup in workgroups {
            let known = self.conflicts.len();
            self.workgroups.push(workgroup);
            self.times = Times { start: self.tick(), ..Times::default() };
            let has_ended = trial.run(self);
            // An assertion says which dispatches the shader is meant for.
            if self.has_failed {
                self.conflicts.truncate(known);
            }
            if !has_ended || !(can_meet || self.has_read_workgroup) {
                break;
            }
        }
        std::mem::take(&mut self.conflicts)
    }

    /// The least record of what happens from now on.
    fn tick(&mut self) -> u64 {
        self.now += 1;
        Record::new(self.now, 0, 0).0
    }

    /// `is_crowded` if another lane of the later access reaches the same cell.
    fn report(&mut self, records: [Record; 2], target: Target, cell: u64, is_crowded: bool) {
        let [old, new] = records;
        let is_known =
            |known: &Conflict| known.records.map(Record::access) == records.map(Record::access);
        if self.conflicts.iter().any(is_known) {
            return;
        }
        let cause = if old.workgroup() != new.workgroup() {
            Cause::Workgroups
        } else if is_crowded && target.kind == Kind::Write {
            Cause::Crowd
        } else if old.0 < self.times.workgroup[SHARED] {
            Cause::NoFence
        } else if old.0 < self.times.subgroup[target.class] {
            Cause::Subgroups
        } else if new.access() <= old.access() && new.time() > old.time() {
            Cause::NextTurn
        } else {
            Cause::NoBarrier
        };
        let place = match target.class {
            BUFFER => Place::Byte(cell * target.unit),
            IMAGE => Place::Texel(
                [0, 1, 2].map(|axis| cell / target.strides[axis] % target.limits[axis]),
            ),
            _ => {
                let cells = target.strides[0];
                let is_part = target.width.min(self.targets[old.access()].width) < cells;
                Place::Element(cell / cells, is_part.then_some(cell % cells))
            }
        };
        let workgroups = records.map(|record| self.workgroups[record.workgroup()]);
        self.conflicts.push(Conflict { records, workgroups, place, cause });
    }
}

impl Observer for Watch<'_> {
    fn given(&mut self, op: Op) -> u64 {
        let (dispatch, size) = (&self.setting.dispatch, self.setting.workgroup_size);
        let value = match op {
            Op::WorkgroupId(axis) => {
                self.has_read_workgroup = true;
                self.workgroups[self.workgroups.len() - 1][axis as usize]
            }
            Op::WorkgroupCount(axis) => dispatch.workgroups[axis as usize],
            Op::InvocationCount(axis) => dispatch.workgroups[axis as usize] * size[axis as usize],
            Op::BufferLength(number) => {
                return self.buffer_size(number).map_or(UNKNOWN, |(length, _)| length);
            }
            Op::BufferStart(_) => 0,
            Op::HasReader => 1,
            Op::ImageSize => dispatch.image_size,
            Op::SubgroupSize => dispatch.subgroup_size,
            _ => return UNKNOWN,
        };
        value.into()
    }

    fn uniform(&mut self, word: u64) -> u64 {
        let found = usize::try_from(word).ok().and_then(|word| self.setting.words.get(word));
        found.copied().unwrap_or(UNKNOWN)
    }

    fn access(&mut self, access: usize, lanes: &[usize], registers: &Registers) -> usize {
        let target = self.targets[access];
        let Target { first, class, kind, limits, strides, width, .. } = target;
        self.has_failed |= first == 0;
        if first == 0 || self.times.has_heard[class] {
            return 0;
        }
        self.now += 1;
        let record = Record::new(self.now, access, self.workgroups.len() - 1).0;
        let Times { start, workgroup, subgroup, .. } = self.times;
        let floors = Floors {
            device: if class == SHARED { start } else { 1 },
            workgroup: workgroup[class],
            subgroup: subgroup[class],
            subgroup_size: self.setting.dispatch.subgroup_size.into(),
        };
        let (indices, columns) = (self.plan.accesses[access].indices, &registers.columns);
        let (a, b, c) = (columns[indices[0]], columns[indices[1]], columns[indices[2]]);
        let cells = &registers.cells[..];
        // An unknown index is out of range too.
        let cell_of = |lane: usize| {
            let x = cells[a.start + (lane & a.mask)];
            let y = cells[b.start + (lane & b.mask)];
            let z = cells[c.start + (lane & c.mask)];
            let is_inside = x < limits[0] && y < limits[1] && z < limits[2];
            if is_inside { x * strides[0] + y * strides[1] + z * strides[2] } else { UNKNOWN }
        };
        // Where all reach one cell, three stand for the rest.
        let (count, few) =
            (lanes.len(), [lanes[0], lanes[1 % lanes.len()], lanes[lanes.len() - 1]]);
        let lanes = if a.mask | b.mask | c.mask == 0 && count > 3 { &few[..] } else { lanes };
        let (mut rest, steps) = (lanes, lanes.len() * CELL_STEPS * width as usize);
        while let [lane, others @ ..] = rest {
            let (cell, own, mut part) = (cell_of(*lane), record + *lane as u64, 0);
            while cell != UNKNOWN && part < width {
                let old = self.shadow.note(first + cell + part, kind, own, &floors);
                if old != 0 {
                    let is_crowded =
                        lanes.iter().any(|other| other != lane && cell_of(*other) == cell);
                    self.report([Record(old), Record(own)], target, cell + part, is_crowded);
                    return steps;
                }
                part += 1;
            }
            rest = others;
        }
        steps
    }

    fn may_access(&mut self, _: usize) {}

    /// What any lane may do is taken to order all of them.
    fn signal(&mut self, signal: Signal, is_whole: bool) {
        let now = self.tick();
        let times = &mut self.times;
        times.released[SHARED] = now;
        match signal {
            Signal::Release(memory) => {
                for (class, named) in [(BUFFER, Memory::BUFFERS), (IMAGE, Memory::IMAGES)] {
                    if memory.contains(named) {
                        times.released[class] = now;
                    }
                }
            }
            Signal::Barrier(Scope::Subgroup) => times.subgroup = times.released,
            Signal::Barrier(_) => times.workgroup = times.released,
            Signal::Hear => times.has_heard = [true; 3],
        }
        if trial::is_fresh_start(signal, is_whole) {
            times.has_heard[SHARED] = false;
        }
    }

    fn is_done(&self) -> bool {
        self.has_failed || self.conflicts.len() >= MOST_CONFLICTS
    }
}
