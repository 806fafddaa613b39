//! Follows integers through a compute shader, to find those that are uniform though they are made of
//! ids that are not: the global id less the local id, say, or a range test that always holds.
//!
//! It works on the typed tree, so what it finds does not depend on what is optimised.

mod constants;
mod grid;
mod known;
mod polynomial;
mod rules;

pub use known::Known;

use crate::builtins::{PURE, Primitive};
use crate::tree::{Body, Literal, Place, Root, Step, TreeOp, ValueId};
use clsl_ir::{Scalar, Ty, signed_value};
use constants::Constants;
use grid::Grid;
use known::full_range;
use polynomial::{Name, Polynomial, Range};
use std::collections::BTreeMap;
use std::rc::Rc;

/// What is known of one component, if anything is.
pub type Knowledge = Option<Rc<Known>>;

/// A variable's cell, and the range that it is in where a test is false and where it is true.
pub type Narrowing = (usize, [Range; 2]);

pub struct Arithmetic<'a> {
    body: &'a Body,
    constants: Constants,
    grid: Grid,
    /// For each component of each value.
    values: Vec<Vec<Knowledge>>,
    /// The cell that each of these values was loaded from, and which still holds it.
    loaded: BTreeMap<ValueId, usize>,
    /// What each comparison of such values tells of their cells.
    narrowings: BTreeMap<ValueId, Vec<Narrowing>>,
}

impl<'a> Arithmetic<'a> {
    pub fn new(body: &'a Body) -> Arithmetic<'a> {
        let mut constants = Constants::new(&body.signature);
        Arithmetic {
            body,
            grid: Grid::new(&body.signature, &mut constants),
            constants,
            values: vec![Vec::new(); body.values.len()],
            loaded: BTreeMap::new(),
            narrowings: BTreeMap::new(),
        }
    }

    pub fn of(&self, value: ValueId) -> &[Knowledge] {
        &self.values[value.0 as usize]
    }

    /// A scalar goes with each component.
    fn component(&self, value: ValueId, index: usize) -> Knowledge {
        let all = self.of(value);
        all.get(index % all.len().max(1))?.clone()
    }

    /// The answer that `test` always has.
    pub fn truth(&self, test: ValueId) -> Option<bool> {
        Some(self.component(test, 0)?.constant()? == 1)
    }

    pub fn narrowings(&self, test: ValueId) -> Vec<Narrowing> {
        self.narrowings.get(&test).cloned().unwrap_or_default()
    }

    pub fn note_load(&mut self, value: ValueId, cell: usize) {
        self.loaded.insert(value, cell);
    }

    /// At a point where a variable may have changed.
    pub fn forget_loads(&mut self) {
        self.loaded.clear();
        self.narrowings.clear();
    }

    /// Works out result `index` of `op`. `held` is what is known of the variable that it loads, and
    /// `is_uniform` has, for each component, whether it is known to be so. This adds to that.
    pub fn evaluate(
        &mut self,
        op: &TreeOp,
        (index, value): (usize, ValueId),
        held: &[Knowledge],
        is_uniform: &mut [bool],
    ) {
        let scalar = self.body.scalar(value);
        if scalar.is_float() {
            return;
        }
        let mut all = Vec::new();
        for (component, is_uniform) in is_uniform.iter_mut().enumerate() {
            let known = match op {
                TreeOp::Literal(literal) => literal_value(*literal, scalar),
                TreeOp::Constant(id) => Some(self.constants.parameter(scalar, *id)),
                TreeOp::Length(length) => Some(self.constants.length(length)),
                TreeOp::Gather(parts) => {
                    let (source, part) = parts[component];
                    self.component(source, part as usize).as_deref().cloned()
                }
                TreeOp::Load { place, .. } => match held.get(component) {
                    Some(Some(known)) => Some(Known::clone(known)),
                    _ => self.given(place, scalar),
                },
                TreeOp::Primitive { row, operands, .. } => {
                    self.result(row, operands, component, (index, value))
                }
                _ => None,
            };
            let mut known = known.unwrap_or_else(|| Known::any(scalar));
            if *is_uniform {
                known.differing = 0;
            }
            let known = known.completed();
            *is_uniform = known.is_uniform();
            all.push(Some(Rc::new(known)));
        }
        self.values[value.0 as usize] = all;
    }

    /// Of a scalar that never changes: a plain uniform, or an element of a `defconstant`.
    fn given(&self, place: &Place, scalar: Scalar) -> Option<Known> {
        let ty = Ty::from(scalar);
        place.ty.element().is_none().then_some(())?;
        match (place.root, &place.path[..]) {
            (Root::Uniform(index), []) => {
                Some(Known::of(scalar, Some(Polynomial::atom(Name::Uniform(index), 0, ty.mask()))))
            }
            (Root::Local(local), [Step::Fixed(index)]) => {
                let bits = self.body.local(local).table.as_ref()?.leaves[0][*index as usize];
                let signed = signed_value(bits, ty.bits).into();
                Some(Known::number(scalar, if scalar.is_signed() { signed } else { bits.into() }))
            }
            _ => None,
        }
    }

    fn result(
        &mut self,
        row: &Primitive,
        operands: &[ValueId],
        component: usize,
        (index, value): (usize, ValueId),
    ) -> Option<Known> {
        if !row.is_by_component() {
            return self.grid.input(row.name, component);
        }
        (row.behaviour == PURE).then_some(())?;
        let knowns = operands.iter().map(|operand| self.component(*operand, component));
        let knowns = knowns.collect::<Option<Vec<_>>>()?;
        let (knowns, scalar) =
            (Vec::from_iter(knowns.iter().map(Rc::as_ref)), self.body.scalar(value));
        if self.body.number(value).1.count() == 1 {
            self.note_comparison(row.name, operands, &knowns, value);
        }
        let known = rules::result(&self.grid, row.name, &knowns, index, scalar);
        Some(self.constants.fold(row, &knowns, index, known.unwrap_or_else(|| Known::any(scalar))))
    }

    /// This is how a loop's counter is known to stay below its limit.
    fn note_comparison(
        &mut self,
        name: &str,
        operands: &[ValueId],
        knowns: &[&Known],
        test: ValueId,
    ) {
        let (low, gap, high) = match name {
            "<" => (0, 1, 1),
            "<=" => (0, 0, 1),
            ">" => (1, 1, 0),
            ">=" => (1, 0, 0),
            _ => return,
        };
        let (a, b) = (knowns[low].range, knowns[high].range);
        let sides = [
            (operands[low], [(b.0 - gap + 1, a.1), (a.0, b.1 - gap)]),
            (operands[high], [(b.0, a.1 + gap - 1), (a.0 + gap, b.1)]),
        ];
        let in_cell = |(operand, ranges)| Some((*self.loaded.get(&operand)?, ranges));
        self.narrowings.insert(test, sides.into_iter().filter_map(in_cell).collect());
    }
}

fn literal_value(literal: Literal, scalar: Scalar) -> Option<Known> {
    let number = match literal {
        Literal::Bool(truth) => truth.into(),
        Literal::Integer(number) => number,
        Literal::Least => full_range(scalar).0,
        Literal::Greatest => full_range(scalar).1,
        Literal::Float(_) => return None,
    };
    Some(Known::number(scalar, number))
}
