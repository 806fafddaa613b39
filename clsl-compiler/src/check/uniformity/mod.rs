//! Proves that each barrier, subgroup operation and derivative is reached by all that must reach it.
//!
//! It runs the shader on divergences in place of values, and each loop until nothing rises. Calls are
//! already expanded, so each is judged with its own arguments.
//!
//! A shader that fails so gets a closer look, which takes longer. That also follows [`arithmetic`] on
//! ids, and which shared variables nobody writes between two barriers.

mod arithmetic;
mod divergence;
mod message;
mod state;
mod variables;
mod writes_ahead;

use super::Usage;
use crate::builtins::{Gives, Needs, Primitive};
use crate::fault::Fault;
use crate::output::Uniformity;
use crate::tree::{
    AtomicKind, Body, Modes, OriginId, Place, Root, Statement, TreeInstruction, TreeOp, ValueId,
    WriteSource,
};
use crate::types::{Length, Type};
use arithmetic::{Arithmetic, Knowledge};
use clsl_ir::Stage;
use divergence::{Control, Divergence, Escapes, Level};
use message::{Demand, divergent_control, divergent_operand};
use state::{State, meet};
use std::collections::{BTreeMap, BTreeSet};
use variables::cell_count;
use writes_ahead::{WritesAhead, is_barrier, shared_variable};

pub fn check_uniformity(body: &Body, statements: &[Statement], usage: &Usage) -> Vec<Fault> {
    if !usage.needs_uniformity {
        return Vec::new();
    }
    let faults = analyse(body, statements, usage, false).into_faults();
    if faults.is_empty() || body.signature.stage != Some(Stage::Compute) {
        return faults;
    }
    analyse(body, statements, usage, true).into_faults()
}

/// How far each value differs, unless nothing reaches it.
pub fn uniformities(
    body: &Body,
    statements: &[Statement],
    usage: &Usage,
) -> Vec<Option<Uniformity>> {
    let analysis = analyse(body, statements, usage, body.signature.stage == Some(Stage::Compute));
    let uniformity = |components: &Vec<Divergence>| {
        Some(match components.iter().map(|divergence| divergence.level).max()? {
            Level::Uniform => Uniformity::Uniform,
            Level::PerSubgroup => Uniformity::PerSubgroup,
            Level::Varying => Uniformity::Varying,
        })
    };
    analysis.values.iter().map(uniformity).collect()
}

fn analyse<'a>(
    body: &'a Body,
    statements: &[Statement],
    usage: &'a Usage,
    looks_closer: bool,
) -> Analysis<'a> {
    // Only what is assigned to has a divergence that depends on the point reached.
    let mut counts = [0, 0];
    let allot = |local: &crate::tree::Local| {
        let count = &mut counts[usize::from(local.is_assigned)];
        std::mem::replace(count, *count + cell_count(&local.ty))
    };
    let first_cells = body.locals.iter().map(allot).collect();
    let closer = looks_closer.then(|| CloserLook {
        arithmetic: Arithmetic::new(body),
        settled: vec![None; counts[0]],
        writes_ahead: WritesAhead::new(statements),
    });
    let state = match looks_closer {
        // Before the first barrier, every shared variable counts as written.
        true => State::new(counts[1], counts[1], (0..body.signature.shared.len() as u32).collect()),
        false => State::new(counts[1], 0, BTreeSet::new()),
    };
    let mut analysis = Analysis {
        body,
        usage,
        values: vec![Vec::new(); body.values.len()],
        first_cells,
        settled: vec![Divergence::UNIFORM; counts[0]],
        state: Some(state),
        closer,
        branch: Control::UNIFORM,
        escapes: Escapes::default(),
        exits: vec![None; body.labels as usize],
        loop_heads: BTreeMap::new(),
        faults: BTreeMap::new(),
    };
    analysis.walk(statements);
    analysis
}

/// A form gets one error. If it leads to a barrier, that is the one, since the others' mend is no use.
fn without_lesser_faults(body: &Body, faults: Vec<(Demand, Fault)>) -> Vec<Fault> {
    let underlined = |fault: &Fault| {
        let mut spans =
            body.chain(fault.blamed.unwrap_or(fault.origin)).map(|id| body.origin(id).form.span);
        spans.find(|span| span.library == crate::LibraryId::ROOT)
    };
    let barriers = faults.iter().filter(|(demand, _)| demand.is_barrier());
    let barriers: BTreeSet<_> = barriers.map(|(_, fault)| underlined(fault)).collect();
    let is_kept = |(demand, fault): &(Demand, Fault)| {
        demand.is_barrier() || !barriers.contains(&underlined(fault))
    };
    faults.into_iter().filter(is_kept).map(|(_, fault)| fault).collect()
}

struct Analysis<'a> {
    body: &'a Body,
    usage: &'a Usage,
    /// A divergence for each component of each value.
    values: Vec<Vec<Divergence>>,
    first_cells: Vec<usize>,
    /// The cells of locals that keep their first value.
    settled: Vec<Divergence>,
    /// The cells of the others, or none where nothing runs.
    state: Option<State>,
    closer: Option<CloserLook<'a>>,
    /// The branches that this point stands in.
    branch: Control,
    escapes: Escapes,
    /// For each open block, the state at its exits.
    exits: Vec<Option<State>>,
    /// What each loop reached last time, so that an outer loop's turns do not start it afresh.
    loop_heads: BTreeMap<*const Statement, (State, Escapes)>,
    faults: BTreeMap<OriginId, (Demand, Fault)>,
}

struct CloserLook<'a> {
    arithmetic: Arithmetic<'a>,
    /// What is known of the cells of locals that keep their first value.
    settled: Vec<Knowledge>,
    writes_ahead: WritesAhead,
}

impl Analysis<'_> {
    fn into_faults(self) -> Vec<Fault> {
        without_lesser_faults(self.body, self.faults.into_values().collect())
    }

    fn control(&self) -> Control {
        self.branch.join(self.escapes.control())
    }

    fn walk(&mut self, statements: &[Statement]) {
        for statement in statements {
            if self.state.is_none() {
                return;
            }
            match statement {
                Statement::Do(instruction) => {
                    let is_quiet = self.follow_shared(statement, &instruction.op);
                    self.instruction(instruction, is_quiet)
                }
                Statement::If { test, then, otherwise, origin } => {
                    let control = Control::branch(self.whole(*test), *origin);
                    if control.test.level != Level::Uniform {
                        self.part_ways(statement);
                    }
                    self.selection(*test, control, then, otherwise)
                }
                Statement::Block { label, body } => {
                    self.walk(body);
                    meet(&mut self.state, self.exits[label.0 as usize].take());
                    self.escapes.close(*label);
                }
                Statement::Loop { body, .. } => self.repetition(statement, body),
                Statement::Exit { label, kind, origin } => {
                    let control = self.control();
                    self.escapes.add(
                        *label,
                        Control { exit: control.exit.or(Some((*kind, *origin))), ..control },
                    );
                    meet(&mut self.exits[label.0 as usize], self.state.take());
                }
            }
        }
    }

    /// Notes what `op` does to shared variables, and gives whether it reads one that nobody writes
    /// between the last barrier and the next.
    fn follow_shared(&mut self, statement: &Statement, op: &TreeOp) -> bool {
        let (Some(closer), Some(state)) = (&self.closer, &mut self.state) else { return false };
        if is_barrier(op) {
            state.written.clear();
        }
        state.written.extend(shared_variable(op.written()));
        shared_variable(op.read()).is_some_and(|variable| {
            !state.written.contains(&variable)
                && closer.writes_ahead.of(statement).is_some_and(|ahead| !ahead.contains(&variable))
        })
    }

    /// Those that take one way from `branch` may see all that is written on the other.
    fn part_ways(&mut self, branch: &Statement) {
        if let (Some(closer), Some(state)) = (&self.closer, &mut self.state) {
            state.written.extend(closer.writes_ahead.of(branch).into_iter().flatten());
        }
    }

    fn selection(
        &mut self,
        test: ValueId,
        control: Control,
        then: &[Statement],
        otherwise: &[Statement],
    ) {
        let arithmetic = self.closer.as_ref().map(|closer| &closer.arithmetic);
        let truth = arithmetic.and_then(|arithmetic| arithmetic.truth(test));
        let narrowings =
            arithmetic.map(|arithmetic| arithmetic.narrowings(test)).unwrap_or_default();
        let (outer, state, escapes) = (self.branch, self.state.clone(), self.escapes.clone());
        self.branch = outer.join(control);
        self.state.iter_mut().for_each(|state| state.narrow(&narrowings, true));
        self.walk(then);
        let (then_state, then_escapes) = (
            std::mem::replace(&mut self.state, state),
            std::mem::replace(&mut self.escapes, escapes),
        );
        self.state.iter_mut().for_each(|state| state.narrow(&narrowings, false));
        self.walk(otherwise);
        // What an arm that is never taken assigns does not count. What follows is checked all the same.
        match truth {
            Some(true) if then_state.is_some() => self.state = then_state,
            Some(false) if self.state.is_some() => {}
            _ => meet(&mut self.state, then_state),
        }
        self.escapes.join(&then_escapes, false);
        self.branch = outer;
    }

    fn repetition(&mut self, statement: &Statement, body: &[Statement]) {
        let Some(mut state) = self.state.take() else { return };
        let mut escapes = self.escapes.clone();
        if let Some((earlier_state, earlier_escapes)) =
            self.loop_heads.get(&std::ptr::from_ref(statement))
        {
            state.join(earlier_state, false);
            escapes.join(earlier_escapes, false);
        }
        loop {
            (self.state, self.escapes) = (Some(state.clone()), escapes.clone());
            self.closer.iter_mut().for_each(|closer| closer.arithmetic.forget_loads());
            self.walk(body);
            let Some(at_end) = self.state.take() else { break };
            if !(state.join(&at_end, true) | escapes.join(&self.escapes, true)) {
                break;
            }
        }
        self.loop_heads.insert(statement, (state, escapes));
    }

    fn whole(&self, value: ValueId) -> Divergence {
        self.values[value.0 as usize]
            .iter()
            .fold(Divergence::UNIFORM, |all, divergence| all.join(*divergence))
    }

    /// A scalar goes with each component.
    fn component(&self, value: ValueId, index: usize) -> Divergence {
        let divergences = &self.values[value.0 as usize];
        divergences.get(index % divergences.len().max(1)).copied().unwrap_or(Divergence::UNIFORM)
    }

    fn instruction(
        &mut self,
        TreeInstruction { op, results, origin }: &TreeInstruction,
        is_quiet: bool,
    ) {
        let count =
            results.first().map_or(0, |result| self.body.number(*result).1.count() as usize);
        let divergences = match op {
            TreeOp::Length(Length::Value(value)) => vec![self.whole(*value)],
            TreeOp::Literal(_)
            | TreeOp::Constant(_)
            | TreeOp::Length(_)
            | TreeOp::Output(_)
            | TreeOp::Report(_) => vec![Divergence::UNIFORM; count],
            TreeOp::Assume(test) => {
                if let (Some(closer), Some(state)) = (&self.closer, &mut self.state) {
                    state.narrow(&closer.arithmetic.narrowings(*test), true);
                }
                return;
            }
            TreeOp::Atomic { kind: AtomicKind::Load, place, .. } if is_quiet => {
                self.read(place, is_quiet, *origin)
            }
            TreeOp::Input(_) | TreeOp::Atomic { .. } => {
                vec![Divergence::new(Level::Varying, *origin); count]
            }
            TreeOp::Gather(components) => components
                .iter()
                .map(|(value, index)| self.component(*value, *index as usize))
                .collect(),
            TreeOp::Primitive { row, operands, modes } => {
                self.check_primitive(row, operands, *modes, *origin);
                (0..count).map(|index| self.result(row, operands, index, *origin)).collect()
            }
            // A map is judged as if all ran it on one element, since it has nothing that could tell.
            TreeOp::Tile { operands, place, .. } => {
                self.require_control(Demand::Tile, *origin);
                let indices =
                    place.as_ref().map_or(Divergence::UNIFORM, |place| self.indices(place));
                let all =
                    operands.iter().fold(indices, |all, operand| all.join(self.whole(*operand)));
                self.require_operand(Demand::Tile, all, *origin);
                vec![Divergence::UNIFORM; count]
            }
            TreeOp::Write { place: Place { ty: Type::Tile(_), .. }, initial, .. } => {
                if !initial {
                    self.require_control(Demand::Tile, *origin);
                }
                return;
            }
            TreeOp::Load { place, .. } => self.read(place, is_quiet, *origin),
            TreeOp::Write { place, source, initial } => {
                let divergences = match source {
                    WriteSource::Value(value) | WriteSource::Fill(Some(value)) => {
                        self.values[value.0 as usize].clone()
                    }
                    WriteSource::Place(from) => self.read(from, is_quiet, *origin),
                    WriteSource::Fill(None) => Vec::new(),
                };
                let knowledge = match (source, &self.closer) {
                    (WriteSource::Value(value), Some(closer)) => {
                        closer.arithmetic.of(*value).to_vec()
                    }
                    (WriteSource::Place(from), Some(_)) => self.recall(from, None),
                    _ => Vec::new(),
                };
                return self.write(place, (&divergences, &knowledge), *initial);
            }
            TreeOp::UniformCopy { to, from } => {
                self.require_control(Demand::Barrier, *origin);
                self.require_operand(Demand::Barrier, self.indices(from), *origin);
                return self.write(to, (&[], &[]), true);
            }
        };
        for (index, result) in results.iter().enumerate() {
            self.values[result.0 as usize] = divergences.clone();
            if self.closer.is_some() {
                self.compute(op, (index, *result));
            }
        }
    }

    /// Has arithmetic work out a result of `op`, and takes its word for what is uniform.
    fn compute(&mut self, op: &TreeOp, (index, value): (usize, ValueId)) {
        let held = match op {
            TreeOp::Load { place, .. } => self.recall(place, Some(value)),
            _ => Vec::new(),
        };
        let (Some(closer), divergences) = (&mut self.closer, &mut self.values[value.0 as usize])
        else {
            return;
        };
        let mut is_uniform =
            Vec::from_iter(divergences.iter().map(|each| each.level == Level::Uniform));
        closer.arithmetic.evaluate(op, (index, value), &held, &mut is_uniform);
        for (divergence, _) in divergences.iter_mut().zip(is_uniform).filter(|(_, is)| *is) {
            *divergence = Divergence::UNIFORM;
        }
    }

    fn check_primitive(
        &mut self,
        row: &Primitive,
        operands: &[ValueId],
        modes: Modes,
        origin: OriginId,
    ) {
        match row.behaviour.needs {
            Needs::Workgroup => self.require_control(Demand::Barrier, origin),
            Needs::Subgroup | Needs::SubgroupAndLane if !modes.allows_non_uniform => {
                let waits = row.results.is_empty();
                self.require_control(
                    if waits { Demand::SubgroupBarrier } else { Demand::Subgroup },
                    origin,
                )
            }
            Needs::Derivatives if !modes.allows_non_uniform => {
                self.require_control(Demand::Derivative, origin)
            }
            _ => {}
        }
        if row.behaviour.needs == Needs::SubgroupAndLane {
            self.require_operand(Demand::Subgroup, self.whole(operands[1]), origin);
        }
    }

    fn require_control(&mut self, demand: Demand, origin: OriginId) {
        let control = self.control();
        if control.test.level > demand.tolerates() {
            self.faults
                .entry(origin)
                .or_insert_with(|| (demand, divergent_control(self.body, demand, origin, control)));
        }
    }

    fn require_operand(&mut self, demand: Demand, divergence: Divergence, origin: OriginId) {
        if divergence.level > demand.tolerates() {
            self.faults.entry(origin).or_insert_with(|| {
                (demand, divergent_operand(self.body, demand, origin, divergence))
            });
        }
    }

    fn result(
        &self,
        row: &Primitive,
        operands: &[ValueId],
        index: usize,
        origin: OriginId,
    ) -> Divergence {
        let of_operand = |operand: &ValueId| {
            if row.is_by_component() {
                self.component(*operand, index)
            } else {
                self.whole(*operand)
            }
        };
        let of_operands =
            || operands.iter().map(of_operand).fold(Divergence::UNIFORM, Divergence::join);
        let level = match row.behaviour.gives {
            Gives::Operands => return of_operands(),
            Gives::Texel => match self.body.values[operands[0].0 as usize] {
                Type::Image(image) if self.usage.written[image as usize] => {
                    return self.changing(Root::Buffer(image), origin);
                }
                _ => return of_operands(),
            },
            Gives::VaryingByAxis
                if self.body.signature.workgroup_size.get(index) == Some(&Length::Fixed(1)) =>
            {
                Level::Uniform
            }
            Gives::Varying | Gives::VaryingByAxis => Level::Varying,
            Gives::PerSubgroup => Level::PerSubgroup,
            Gives::Collective => self.control().test.level.max(Level::PerSubgroup),
        };
        Divergence::new(level, origin)
    }
}
