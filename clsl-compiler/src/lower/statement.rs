//! Control flow, and what each kind of instruction becomes.

use super::{Lowerer, unroll::Turns};
use crate::builtins::{Lowering, Operand, Primitive, rounded_to_bfloat};
use crate::fault::Fault;
use crate::tree::{
    ExitKind, Literal, OriginId, Place, Root, Statement, TileOp, TreeInstruction, TreeOp, Unroll,
    ValueId, WriteSource, each_instruction,
};
use crate::types::{Shape, Type, integer_range};
use crate::{ErrorKind, limits};
use clsl_ir::Scalar;
use clsl_ir::{Build, Counter, Intent, Num, Scope};

impl Lowerer<'_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            if self.b.has_left() || self.passed_limit().is_some() {
                return;
            }
            self.statement(statement);
        }
    }

    /// The limit on instructions that the shader has gone past.
    pub(super) fn passed_limit(&self) -> Option<usize> {
        if self.b.size > limits::ALL_INSTRUCTIONS {
            return Some(limits::ALL_INSTRUCTIONS);
        }
        (self.b.size - self.uncounted > limits::INSTRUCTIONS).then_some(limits::INSTRUCTIONS)
    }

    /// What makes a float built-in exact does not count against the shader that calls it.
    fn discount(&mut self, operands: &[ValueId], results: &[ValueId], instructions: usize) {
        let (Some(operand), Some(result)) = (operands.last(), results.first()) else { return };
        let shape = self.body.number(*result).1;
        if self.body.scalar(*operand).is_float() && !self.body.number(*operand).1.is_matrix()
            || self.body.scalar(*result).is_float() && !shape.is_matrix()
        {
            self.uncounted += instructions.saturating_sub(shape.count() as usize);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        match statement {
            Statement::Do(instruction) => self.instruction(instruction),
            Statement::If { test, then, otherwise, .. } => {
                // A gradient's map adds to locals outside it, once for each element.
                let is_owns = |it: &Statement| {
                    matches!(
                        it,
                        Statement::Do(TreeInstruction {
                            op: TreeOp::Tile { op: TileOp::Owns, .. },
                            ..
                        })
                    )
                };
                if then.iter().any(is_owns) {
                    self.forget_written(then);
                }
                self.selection(self.scalar(*test), then, otherwise)
            }
            Statement::Block { label, body } => self.block(|this, lowered| {
                this.labels[label.0 as usize - this.first.labels] = lowered;
                this.statements(body);
            }),
            Statement::Loop { body, unroll, origin } => {
                self.repetition(body, unroll.as_ref(), *origin)
            }
            Statement::Exit { label, .. } => {
                self.b.exit(self.labels[label.0 as usize - self.first.labels])
            }
        }
    }

    fn selection(&mut self, test: Num, then: &[Statement], otherwise: &[Statement]) {
        let ends_loop = |arm: &[Statement]| {
            matches!(
                arm.last(),
                Some(Statement::Exit { kind: ExitKind::LoopEnd | ExitKind::Return, .. })
            )
        };
        self.has_static_exit |=
            self.b.is_static(test.id) && (ends_loop(then) || ends_loop(otherwise));
        if let Some(truth) = self.b.known(test.id) {
            return self.statements(if truth != 0 { then } else { otherwise });
        }
        self.branch(test.id, |this, truth| this.statements(if truth { then } else { otherwise }));
    }

    /// Ahead of a `body` that may run again.
    fn forget_written(&mut self, body: &[Statement]) {
        each_instruction(body, &mut |instruction| {
            if let Some(Root::Local(local)) = instruction.op.written().map(|place| place.root) {
                self.scalar_variables(local)
                    .into_iter()
                    .for_each(|variable| self.b.forget(variable));
            }
        });
    }

    fn repetition(&mut self, body: &[Statement], unroll: Option<&Unroll>, origin: OriginId) {
        let counters = unroll
            .iter()
            .flat_map(|unroll| &unroll.counters)
            .flat_map(|local| self.scalar_variables(*local));
        let with_static_start = |variable| {
            let first = self.b.contents(variable).filter(|id| self.b.is_static(*id));
            Some((variable, first?))
        };
        let counters: Vec<_> = counters.filter_map(with_static_start).collect();
        self.forget_written(body);
        let ranges = unroll.iter().flat_map(|unroll| &unroll.ranges);
        let ranges: Vec<_> = ranges.map(|range| range.map(|value| self.scalar(value))).collect();
        let turns = Turns::of(&mut self.b, &ranges);
        let outer_has_static_exit = std::mem::take(&mut self.has_static_exit);
        self.set_site(origin);
        let turn = |this: &mut Self| {
            let load = |(variable, first)| Counter {
                variable,
                first,
                current: this.b.load_static(variable),
            };
            let counters: Vec<_> = counters.into_iter().map(load).collect();
            this.statements(body);
            unroll.is_some()
                && this.check_static_exit(origin)
                && this.unroll(turns, &counters, origin)
        };
        self.counting_copies(|this| this.forever(turn));
        self.has_static_exit = outer_has_static_exit;
    }

    fn check_static_exit(&mut self, origin: OriginId) -> bool {
        let is_constant = self.has_static_exit || self.b.has_left();
        if !is_constant {
            let form = self.body.origin(origin).form.opening();
            let message = format!(
                "{form} is declared UNROLL, but its count of turns is not constant. Count with literals, constants and &CONSTANT parameters, or drop the declaration."
            );
            self.faults.push(Fault::new(ErrorKind::NotConstant, origin, message));
        }
        is_constant
    }

    fn set_site(&mut self, origin: OriginId) {
        self.b.site = Some(origin.0);
    }

    pub(super) fn parts(&self, value: ValueId) -> &[Num] {
        &self.values[value.0 as usize - self.first.values]
    }

    pub(super) fn scalar(&self, value: ValueId) -> Num {
        self.parts(value)[0]
    }

    fn instruction(&mut self, TreeInstruction { op, results, origin }: &TreeInstruction) {
        let is_outside =
            |place: &Place| !matches!(place.root, Root::Local(_)) || !place.path.is_empty();
        let has_site = matches!(op, TreeOp::Primitive { row, .. } if row.is_reported())
            || op.read().is_some_and(is_outside)
            || op.written().is_some_and(is_outside);
        if has_site {
            self.set_site(*origin);
        }
        let parts = match op {
            TreeOp::Literal(literal) => vec![self.literal(*literal, self.body.scalar(results[0]))],
            TreeOp::Constant(id) => {
                let scalar = self.held_as(results[0]);
                vec![Num { id: self.b.parameter(scalar.into(), *id), scalar }]
            }
            TreeOp::Length(length) => vec![self.length(length)],
            TreeOp::Input(location) => self.stage_input(*location),
            TreeOp::Output(values) => return self.stage_outputs(values),
            TreeOp::Primitive { row, operands, modes } => {
                (self.b.precise, self.may_stray) = (modes.precise, modes.allows_out_of_range);
                let before = self.b.size;
                self.primitive(row, operands, results);
                if self.b.size > before + 1 {
                    self.discount(operands, results, self.b.size - before);
                }
                self.b.precise = false;
                return;
            }
            TreeOp::Gather(components) => components
                .iter()
                .map(|(value, index)| self.parts(*value)[*index as usize])
                .collect(),
            TreeOp::Tile { op, operands, place } => {
                self.set_site(*origin);
                let operation = (op, &operands[..], place.as_ref());
                Vec::from_iter(self.tile_operation(operation, results.first().copied(), *origin))
            }
            TreeOp::Load { place: place @ Place { ty: Type::Tile(_), .. }, .. } => {
                vec![self.load_tile(place)]
            }
            TreeOp::Load { place, .. } => {
                let address = self.address(place, Intent::Read);
                self.read(&address)
            }
            TreeOp::Write { place, source, .. } => return self.assign(place, source),
            TreeOp::UniformCopy { to, from } => {
                self.context().barrier(Scope::Workgroup);
                self.assign(to, &WriteSource::Place(from.clone()));
                return self.context().barrier(Scope::Workgroup);
            }
            TreeOp::Atomic { kind, place, operands, order } => {
                self.atomic(*kind, place, operands, *order)
            }
            TreeOp::Report(message) => return self.report(*message),
            TreeOp::Assume(test) => return self.b.assume(self.scalar(*test).id, true),
        };
        if let Some(result) = results.first() {
            self.set(*result, parts);
        }
    }

    fn set(&mut self, value: ValueId, parts: Vec<Num>) {
        self.values[value.0 as usize - self.first.values] = parts;
    }

    fn literal(&mut self, literal: Literal, scalar: Scalar) -> Num {
        match literal {
            Literal::Bool(truth) => self.b.truth(truth),
            Literal::Integer(value) => self.b.number(scalar, value),
            Literal::Float(value) => self.b.float(
                scalar,
                if scalar.held_as() == Scalar::Float { value.single.into() } else { value.double },
            ),
            Literal::Least if scalar.is_float() => self.b.float(scalar, f64::NEG_INFINITY),
            Literal::Greatest if scalar.is_float() => self.b.float(scalar, f64::INFINITY),
            Literal::Least => self.b.number(scalar, integer_range(scalar).0),
            Literal::Greatest => self.b.number(scalar, integer_range(scalar).1),
        }
    }

    fn primitive(&mut self, row: &Primitive, operands: &[ValueId], results: &[ValueId]) {
        let count =
            results.first().map_or(0, |result| self.body.number(*result).1.count() as usize);
        // A scalar goes with each component of the others.
        let components = |this: &Self, index: usize| -> Vec<Num> {
            operands
                .iter()
                .map(|operand| this.parts(*operand))
                .map(|parts| parts[index % parts.len()])
                .collect()
        };
        let parts = match row.lowering {
            Lowering::Each(lower) | Lowering::Partial(lower) => {
                let scalar = self.held_as(results[0]);
                let component = |index| {
                    let operands = components(self, index);
                    lower(&mut self.b, &operands, scalar).read_as(scalar)
                };
                (0..count).map(component).collect()
            }
            Lowering::Pair(lower) => {
                let scalar = self.held_as(results[0]);
                let component = |index| {
                    let operands = components(self, index);
                    lower(&mut self.b, &operands, scalar)
                };
                let (first, second): (Vec<Num>, Vec<Num>) = (0..count).map(component).unzip();
                self.set(results[1], second);
                first
            }
            Lowering::Whole(lower) => {
                let operand = |value: &ValueId| match self.body.values[value.0 as usize] {
                    Type::Image(image) => Operand {
                        parts: Vec::new(),
                        shape: Shape::SCALAR,
                        scalar: Scalar::Uint,
                        image,
                    },
                    _ => Operand {
                        parts: self.parts(*value).to_vec(),
                        shape: self.body.number(*value).1,
                        scalar: self.body.scalar(*value),
                        image: 0,
                    },
                };
                let operands: Vec<Operand> = operands.iter().map(operand).collect();
                lower(&mut self.context(), &operands)
            }
        };
        if let Some(result) = results.first() {
            self.set(*result, parts);
        }
        for result in results {
            if self.body.scalar(*result) == Scalar::Bfloat16 && !row.only_moves() {
                let wide = self.parts(*result).to_vec();
                let parts =
                    wide.into_iter().map(|part| rounded_to_bfloat(&mut self.b, part)).collect();
                self.set(*result, parts);
            }
        }
    }
}
