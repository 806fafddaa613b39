//! Proves that each barrier, subgroup operation and derivative is reached by all that must reach it.
//!
//! It runs the shader on divergences in place of values, and each loop until nothing rises. Calls are
//! already expanded, so each is judged with its own arguments.

use super::Usage;
use super::divergence::{Cells, Control, Divergence, Escapes, Level, meet};
use super::uniformity_message::{Demand, divergent_control, divergent_operand};
use crate::builtins::{Gives, Needs, Primitive};
use crate::fault::Fault;
use crate::tree::{
    Body, Modes, OriginId, Place, Root, Statement, Step, TreeInstruction, TreeOp, ValueId,
    WriteSource,
};
use crate::types::{Length, Type};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

pub fn check_uniformity(body: &Body, statements: &[Statement], usage: &Usage) -> Vec<Fault> {
    if !usage.needs_uniformity {
        return Vec::new();
    }
    // Only what is assigned to has a divergence that depends on the point reached.
    let mut counts = [0, 0];
    let allot = |local: &crate::tree::Local| {
        let count = &mut counts[usize::from(local.is_assigned)];
        std::mem::replace(count, *count + cell_count(&local.ty))
    };
    let first_cells = body.locals.iter().map(allot).collect();
    let mut analysis = Analysis {
        body,
        usage,
        values: vec![Vec::new(); body.values.len()],
        first_cells,
        settled: vec![Divergence::UNIFORM; counts[0]],
        cells: Some(Cells::new(counts[1])),
        branch: Control::UNIFORM,
        escapes: Escapes::default(),
        exits: vec![None; body.labels as usize],
        loop_heads: BTreeMap::new(),
        faults: BTreeMap::new(),
    };
    analysis.walk(statements);
    without_lesser_faults(body, analysis.faults.into_values().collect())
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

/// One cell for each component of each field; all the elements of an array share theirs.
fn cell_count(ty: &Type) -> usize {
    match ty {
        Type::Number(_, shape) => shape.count() as usize,
        Type::Array(array) => cell_count(&array.element),
        Type::Struct(definition) => {
            definition.fields.iter().map(|field| cell_count(&field.ty)).sum()
        }
        Type::Image(_) => 0,
    }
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
    cells: Option<Cells>,
    /// The branches that this point stands in.
    branch: Control,
    escapes: Escapes,
    /// For each open block, the cells at its exits.
    exits: Vec<Option<Cells>>,
    /// What each loop reached last time, so that an outer loop's turns do not start it afresh.
    loop_heads: BTreeMap<*const Statement, (Cells, Escapes)>,
    faults: BTreeMap<OriginId, (Demand, Fault)>,
}

/// The cells of a local that a place may be in.
struct Extent {
    cells: Range<usize>,
    /// The place is any one of the equal runs of this many cells in that range.
    width: usize,
    /// Whether the place is all that those cells stand for, so that a write replaces them.
    is_whole: bool,
}

impl Analysis<'_> {
    fn control(&self) -> Control {
        self.branch.join(self.escapes.control())
    }

    fn walk(&mut self, statements: &[Statement]) {
        for statement in statements {
            if self.cells.is_none() {
                return;
            }
            match statement {
                Statement::Do(instruction) => self.instruction(instruction),
                Statement::If { test, then, otherwise, origin } => {
                    self.selection(Control::branch(self.whole(*test), *origin), then, otherwise)
                }
                Statement::Block { label, body } => {
                    self.walk(body);
                    meet(&mut self.cells, self.exits[label.0 as usize].take());
                    self.escapes.close(*label);
                }
                Statement::Loop { body, .. } => self.repetition(statement, body),
                Statement::Exit { label, kind, origin } => {
                    let control = self.control();
                    self.escapes.add(
                        *label,
                        Control { exit: control.exit.or(Some((*kind, *origin))), ..control },
                    );
                    meet(&mut self.exits[label.0 as usize], self.cells.take());
                }
            }
        }
    }

    fn selection(&mut self, test: Control, then: &[Statement], otherwise: &[Statement]) {
        let (outer, cells, escapes) = (self.branch, self.cells.clone(), self.escapes.clone());
        self.branch = outer.join(test);
        self.walk(then);
        let (then_cells, then_escapes) = (
            std::mem::replace(&mut self.cells, cells),
            std::mem::replace(&mut self.escapes, escapes),
        );
        self.walk(otherwise);
        meet(&mut self.cells, then_cells);
        self.escapes.join(&then_escapes, false);
        self.branch = outer;
    }

    fn repetition(&mut self, statement: &Statement, body: &[Statement]) {
        let Some(mut cells) = self.cells.take() else { return };
        let mut escapes = self.escapes.clone();
        if let Some((earlier_cells, earlier_escapes)) =
            self.loop_heads.get(&std::ptr::from_ref(statement))
        {
            cells.join(earlier_cells);
            escapes.join(earlier_escapes, false);
        }
        loop {
            (self.cells, self.escapes) = (Some(cells.clone()), escapes.clone());
            self.walk(body);
            let Some(at_end) = self.cells.take() else { break };
            if !(cells.join(&at_end) | escapes.join(&self.escapes, true)) {
                break;
            }
        }
        self.loop_heads.insert(statement, (cells, escapes));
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

    fn instruction(&mut self, TreeInstruction { op, results, origin }: &TreeInstruction) {
        let count =
            results.first().map_or(0, |result| self.body.number(*result).1.count() as usize);
        let divergences = match op {
            TreeOp::Literal(_)
            | TreeOp::Constant(_)
            | TreeOp::Length(_)
            | TreeOp::Output(_)
            | TreeOp::Report(_)
            | TreeOp::Assume(_) => vec![Divergence::UNIFORM; count],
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
            TreeOp::Load { place, .. } => self.read(place, *origin),
            TreeOp::Write { place, source, initial } => {
                let divergences = match source {
                    WriteSource::Value(value) | WriteSource::Fill(Some(value)) => {
                        self.values[value.0 as usize].clone()
                    }
                    WriteSource::Place(from) => self.read(from, *origin),
                    WriteSource::Fill(None) => Vec::new(),
                };
                return self.write(place, &divergences, *initial);
            }
            TreeOp::UniformCopy { to, from } => {
                self.require_control(Demand::Barrier, *origin);
                self.require_operand(Demand::Barrier, self.indices(from), *origin);
                return self.write(to, &[], true);
            }
        };
        for result in results {
            self.values[result.0 as usize] = divergences.clone();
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

    /// What is read from memory that another invocation may be changing.
    fn changing(&self, root: Root, origin: OriginId) -> Divergence {
        Divergence { memory: Some(root), ..Divergence::new(Level::Varying, origin) }
    }

    fn indices(&self, place: &Place) -> Divergence {
        place.path.iter().fold(Divergence::UNIFORM, |all, step| match step {
            Step::Index { index, .. } | Step::Window { index, .. } => all.join(self.whole(*index)),
            Step::Field(_) | Step::Fixed(_) => all,
        })
    }

    fn extent(&self, first: usize, place: &Place) -> Extent {
        let mut ty = self.body.root(place.root).1.clone();
        let (mut cells, mut is_whole, mut is_exact) = (first..first + cell_count(&ty), true, true);
        for step in &place.path {
            let (inner, skipped) = match (step, &ty) {
                (Step::Field(index), Type::Struct(definition)) => {
                    let (before, rest) = definition.fields.split_at(*index as usize);
                    (
                        rest[0].ty.clone(),
                        Some(before.iter().map(|field| cell_count(&field.ty)).sum()),
                    )
                }
                (_, Type::Array(array)) => {
                    is_whole = false;
                    is_exact &= !matches!(step, Step::Window { .. });
                    (array.element.clone(), Some(0))
                }
                _ => {
                    let inner = ty.element().map_or(ty.clone(), |(inner, _)| inner);
                    let skipped = if let Step::Fixed(index) = step {
                        Some(*index as usize * cell_count(&inner))
                    } else {
                        None
                    };
                    (inner, skipped)
                }
            };
            is_exact &= skipped.is_some();
            if let (true, Some(skipped)) = (is_exact, skipped) {
                cells = cells.start + skipped..cells.start + skipped + cell_count(&inner);
            }
            ty = inner;
        }
        let width = if is_exact { cells.len() } else { 1 };
        Extent { cells, width, is_whole: is_whole && is_exact }
    }

    fn read(&self, place: &Place, origin: OriginId) -> Vec<Divergence> {
        let (indices, count) = (self.indices(place), cell_count(&place.ty));
        let local = match place.root {
            Root::Local(local) => local,
            Root::Shared(_) => return vec![indices.join(self.changing(place.root, origin)); count],
            Root::Buffer(binding) if self.usage.written[binding as usize] => {
                return vec![indices.join(self.changing(place.root, origin)); count];
            }
            Root::Buffer(_) | Root::Uniform(_) => return vec![indices; count],
        };
        let Extent { cells, width, .. } = self.extent(self.first_cells[local.0 as usize], place);
        let cell = |index| match (&self.cells, self.body.local(local).is_assigned) {
            (Some(assigned), true) => assigned.get(index),
            (None, true) => Divergence::UNIFORM,
            (_, false) => self.settled[index],
        };
        (0..count)
            .map(|part| {
                cells
                    .clone()
                    .skip(part % width)
                    .step_by(width)
                    .map(cell)
                    .fold(indices, Divergence::join)
            })
            .collect()
    }

    /// A first value is seen only by those that stored it. Any other write under a branch parts the
    /// invocations that took it from those that did not.
    fn write(&mut self, place: &Place, divergences: &[Divergence], initial: bool) {
        let Root::Local(local) = place.root else { return };
        let (control, mut added) = (self.control(), self.indices(place));
        if !initial {
            added = added
                .join(Divergence { assignment: Some((local, control.branch)), ..control.test });
        }
        let Extent { cells, width, is_whole } =
            self.extent(self.first_cells[local.0 as usize], place);
        for (part, index) in cells.enumerate() {
            let divergence = divergences
                .iter()
                .skip(part % width)
                .step_by(width)
                .fold(Divergence::UNIFORM, |all, divergence| all.join(*divergence))
                .join(added);
            match (&mut self.cells, self.body.local(local).is_assigned) {
                (Some(cells), true) => cells.set(
                    index,
                    if is_whole { divergence } else { cells.get(index).join(divergence) },
                ),
                (None, true) => {}
                (_, false) => self.settled[index] = self.settled[index].join(divergence),
            }
        }
    }
}
