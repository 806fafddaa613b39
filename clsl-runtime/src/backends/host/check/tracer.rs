//! Follows unspecified values from where they arise, since only to use one is a fault.

use super::watch::Grid;
use crate::backends::host::code::{
    Action, Addressing, Code, Collective, Kind, Register, Step, Storage, Value, ZERO,
};
use crate::backends::host::machine::{Machine, subgroups};
use crate::backends::host::mask::ones;
use clsl_ir::{Op, Operation, truncate};

/// The step that gave an unspecified value, plus 1; or [`CLEAN`].
type Origin = u32;
const CLEAN: Origin = 0;
/// The origin in a cell that nothing has written. The step that reads it takes its place.
const UNWRITTEN: Origin = Origin::MAX;

/// The use of an unspecified value by the next step.
pub(super) struct Use {
    pub lane: usize,
    pub usage: &'static str,
    pub origin: u32,
}

#[derive(Default)]
struct Cells {
    origins: Vec<Origin>,
    /// How many are not clean.
    unclean: usize,
}

pub(super) struct Tracer {
    /// For each register, each lane's origin; or nothing, if all are clean.
    registers: Vec<Vec<Origin>>,
    has_unclean_register: bool,
    /// For each region. Only shared variables have any.
    regions: Vec<Cells>,
    lanes: usize,
}

/// Why the step at an origin gave an unspecified value.
pub(super) fn cause(origin: &Step) -> &'static str {
    match origin.kind {
        Kind::Subgroup(_) => "a lane that is absent from the subgroup, or inactive",
        Kind::Load(_) | Kind::Atomic(..) => "a shared variable that nothing has written",
        _ => "a function of an argument outside its domain",
    }
}

impl Tracer {
    pub fn new(code: &Code, lanes: usize) -> Tracer {
        let regions = code.regions.iter().map(|_| Cells::default()).collect();
        Tracer {
            registers: vec![Vec::new(); code.registers as usize],
            has_unclean_register: false,
            regions,
            lanes,
        }
    }

    /// Starts a batch, whose shared variables have so many cells.
    pub fn start(&mut self, cells: impl Iterator<Item = usize>) {
        if std::mem::take(&mut self.has_unclean_register) {
            self.registers.iter_mut().for_each(Vec::clear);
        }
        for (region, count) in self.regions.iter_mut().zip(cells) {
            region.origins.clear();
            region.origins.resize(count, UNWRITTEN);
            region.unclean = count;
        }
    }

    /// Whether a step that cannot give an unspecified value needs following.
    #[inline(always)]
    pub fn is_active(&self) -> bool {
        self.has_unclean_register
    }

    /// Follows the next step, whose indices are in range. `grid` is that of its shared variable.
    pub fn follow(&mut self, machine: &Machine, grid: Option<Grid>) -> Result<(), Use> {
        let step = machine.step();
        match (step.kind, grid) {
            (Kind::Branch(..), _) => return self.forbid(machine, step.operands[0], "branches on"),
            (Kind::Subgroup(collective), _) => self.collective(machine, collective),
            (Kind::LoadLocal(array), _) if self.is_active() => {
                let first = machine.code.arrays[array as usize].first;
                self.assign(machine, |tracer, lane| {
                    tracer.register(first + machine.registers.get(step.operands[0][0], lane), lane)
                });
            }
            (Kind::StoreLocal(array), _) if self.is_active() => self.store_local(machine, array),
            (Kind::Load(place), Some(grid)) if self.regions[place.region as usize].unclean > 0 => {
                self.assign(machine, |tracer, lane| tracer.read(machine, place, grid, lane));
            }
            (Kind::Store(place), Some(grid)) => self.store_shared(machine, place, grid),
            (Kind::Store(place) | Kind::Atomic(place, _), _) => self.write(machine, place, grid)?,
            (
                Kind::Scalar(operation) | Kind::Vector(operation, _) | Kind::Wide(operation, _),
                _,
            ) => self.compute(machine, operation),
            (Kind::Texture(_), _) if step.operands.iter().any(|it| self.is_unspecified(*it)) => {
                self.assign(machine, |tracer, lane| {
                    step.operands.iter().map(|it| tracer.value(*it, lane)).fold(CLEAN, Origin::max)
                });
            }
            (Kind::Copy, _) if self.is_unspecified(step.operands[0]) => {
                self.assign(machine, |tracer, lane| tracer.value(step.operands[0], lane));
            }
            _ => self.cleanse(machine),
        }
        Ok(())
    }

    /// Refuses an unspecified `value` in any active lane.
    pub fn forbid(&self, machine: &Machine, value: Value, usage: &'static str) -> Result<(), Use> {
        if !self.is_unspecified(value) {
            return Ok(());
        }
        refuse(machine, usage, |lane| self.value(value, lane))
    }

    fn is_unspecified(&self, value: Value) -> bool {
        value.iter().any(|&register| !self.registers[register as usize].is_empty())
    }

    fn register(&self, register: Register, lane: usize) -> Origin {
        self.registers[register as usize].get(lane).copied().unwrap_or(CLEAN)
    }

    fn value(&self, [low, high]: Value, lane: usize) -> Origin {
        self.register(low, lane).max(self.register(high, lane))
    }

    fn set(&mut self, register: Register, lane: usize, origin: Origin) {
        let origins = &mut self.registers[register as usize];
        if origins.is_empty() && origin != CLEAN && register != ZERO {
            origins.resize(self.lanes, CLEAN);
            self.has_unclean_register = true;
        }
        if let Some(own) = origins.get_mut(lane) {
            *own = origin;
        }
    }

    /// Gives the next step's result an origin in each active lane.
    fn assign(&mut self, machine: &Machine, origin: impl Fn(&Tracer, usize) -> Origin) {
        let lanes = machine.flow.active.mask.lanes();
        let unclean: Vec<_> = lanes
            .map(|lane| (lane, origin(self, lane)))
            .filter(|&(_, origin)| origin != CLEAN)
            .collect();
        self.cleanse(machine);
        for (lane, origin) in unclean {
            machine.step().writes().for_each(|register| self.set(register, lane, origin));
        }
    }

    fn cleanse(&mut self, machine: &Machine) {
        for register in machine.step().writes() {
            let origins = &mut self.registers[register as usize];
            if !origins.is_empty() && machine.flow.must_preserve(machine.step()) {
                machine.flow.active.mask.lanes().for_each(|lane| origins[lane] = CLEAN);
            } else {
                origins.clear();
            }
        }
    }

    fn compute(&mut self, machine: &Machine, operation: Operation) {
        let step = machine.step();
        let may_arise =
            operation.has_domain() && !super::domain::is_surely_inside(machine, operation);
        if !may_arise && !step.operands.iter().any(|&operand| self.is_unspecified(operand)) {
            return self.cleanse(machine);
        }
        self.assign(machine, |tracer, lane| {
            let values = step.operands.map(|operand| machine.registers.value(operand, lane));
            let origins = step.operands.map(|operand| tracer.value(operand, lane));
            let is_surely = |bits| (0..2).any(|at| origins[at] == CLEAN && values[at] == bits);
            match (operation.op, origins) {
                (Op::Select, [CLEAN, then, otherwise]) => {
                    if values[0] != 0 {
                        then
                    } else {
                        otherwise
                    }
                }
                (Op::Freeze, _) => CLEAN,
                (Op::And | Op::IMul, _) if is_surely(0) => CLEAN,
                (Op::Or, _) if is_surely(truncate(u64::MAX, operation.to)) => CLEAN,
                (_, [CLEAN, CLEAN, CLEAN]) if operation.is_unspecified(values) => {
                    machine.flow.at + 1
                }
                (_, [a, b, c]) => a.max(b).max(c),
            }
        });
    }

    fn collective(&mut self, machine: &Machine, collective: Collective) {
        let [value, source, _] = machine.step().operands;
        if !matches!(collective, Collective::Shuffle) && !self.is_unspecified(value) {
            return self.cleanse(machine);
        }
        let mut origins = vec![CLEAN; self.lanes];
        for (first, members) in
            subgroups(machine.flow.active.mask, machine.code.subgroup_size as usize)
        {
            let origin = |lane| self.value(value, first + lane);
            let culprit = ones(members).find(|&lane| origin(lane) != CLEAN).unwrap_or(usize::MAX);
            for lane in ones(members) {
                origins[first + lane] = match collective {
                    Collective::Shuffle => match machine.registers.value(source, first + lane) {
                        from if from < 64 && members >> from & 1 != 0 => {
                            origin(from as usize).max(self.value(source, first + lane))
                        }
                        _ => machine.flow.at + 1,
                    },
                    Collective::First => origin(members.trailing_zeros() as usize),
                    Collective::Inclusive(_) if lane < culprit => CLEAN,
                    Collective::Exclusive(_) if lane <= culprit => CLEAN,
                    _ if culprit == usize::MAX => CLEAN,
                    _ => origin(culprit),
                };
            }
        }
        self.assign(machine, |_, lane| origins[lane]);
    }

    fn store_local(&mut self, machine: &Machine, array: u32) {
        let ([index, value, _], first) =
            (machine.step().operands, machine.code.arrays[array as usize].first);
        for lane in machine.flow.active.mask.lanes() {
            self.set(first + machine.registers.get(index[0], lane), lane, self.value(value, lane));
        }
    }

    fn read(&self, machine: &Machine, place: Addressing, grid: Grid, lane: usize) -> Origin {
        match self.regions[place.region as usize].origins[cell(machine, place, grid, lane)] {
            UNWRITTEN => machine.flow.at + 1,
            origin => origin,
        }
    }

    fn store_shared(&mut self, machine: &Machine, place: Addressing, grid: Grid) {
        let [[index, _], value, _] = machine.step().operands;
        if !self.is_unspecified(value) && self.regions[place.region as usize].unclean == 0 {
            return;
        }
        let Cells { mut origins, mut unclean } =
            std::mem::take(&mut self.regions[place.region as usize]);
        let (indices, is_unspecified) =
            (machine.registers.words(index), self.is_unspecified(value));
        for (slot, lanes) in machine.flow.active.mask.runs(grid.pitch) {
            for lane in lanes {
                let new = if is_unspecified { self.value(value, lane) } else { CLEAN };
                let index = *indices.get(lane).unwrap_or(&indices[0]);
                let old = std::mem::replace(&mut origins[grid.cell(place, slot, index)], new);
                unclean = unclean + usize::from(new != CLEAN) - usize::from(old != CLEAN);
            }
        }
        self.regions[place.region as usize] = Cells { origins, unclean };
    }

    /// An atomic, or a store that outlasts the workgroup. `format` may print anything.
    fn write(
        &mut self,
        machine: &Machine,
        place: Addressing,
        grid: Option<Grid>,
    ) -> Result<(), Use> {
        let Step { kind, operands: [_, value, expected], .. } = *machine.step();
        if !matches!(machine.code.storage(place), Storage::Hidden { .. }) {
            self.forbid(machine, value, "stores")?;
            self.forbid(machine, expected, "compares and swaps on")?;
        }
        match (kind, grid.filter(|_| self.regions[place.region as usize].unclean > 0)) {
            (Kind::Atomic(_, atomic), Some(grid)) if atomic.action == Action::Store => {
                self.store_shared(machine, place, grid);
            }
            (_, Some(grid)) => refuse(machine, "applies an atomic to", |lane| {
                self.read(machine, place, grid, lane)
            })?,
            _ => {}
        }
        self.cleanse(machine);
        Ok(())
    }
}

fn refuse(
    machine: &Machine,
    usage: &'static str,
    origin: impl Fn(usize) -> Origin,
) -> Result<(), Use> {
    let found = machine.flow.active.mask.lanes().find(|&lane| origin(lane) != CLEAN);
    found.map_or(Ok(()), |lane| Err(Use { lane, usage, origin: origin(lane) - 1 }))
}

#[inline(always)]
fn cell(machine: &Machine, place: Addressing, grid: Grid, lane: usize) -> usize {
    let index = machine.registers.get(machine.step().operands[0][0], lane);
    grid.cell(place, machine.slots()[lane] as usize, index)
}
