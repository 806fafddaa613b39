//! Expressions of literals and `&constant`s, so that one can be told to be a workgroup's size.
//!
//! They are folded as lengths are, and two are the same if they are made by the same steps.

use super::known::{Known, Sum};
use super::polynomial::{Name, Polynomial};
use crate::builtins::{self, Lowering, Primitive};
use crate::limits;
use crate::signature::Signature;
use crate::types::Length;
use clsl_ir::{Builder, Id, Meaning, Num, Op, Scalar, Ty};
use std::collections::BTreeMap;

#[derive(Default)]
pub struct Constants {
    b: Builder,
    /// For each of the builder's values so far, its number. Those that are made alike have one number.
    numbers: Vec<usize>,
    steps: BTreeMap<(Ty, Step), usize>,
    /// For each number.
    polynomials: Vec<Polynomial>,
    /// The numbers of the workgroup's sizes.
    sizes: Vec<usize>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Constant(u64),
    Parameter(u32),
    Operation(Op, Vec<usize>),
    Computed(Id),
}

impl Constants {
    pub fn new(signature: &Signature) -> Constants {
        let mut constants = Constants::default();
        for size in &signature.workgroup_size {
            if let Length::Specialized(formula) = size {
                let id = constants.b.evaluate(formula);
                let number = constants.number(id);
                constants.sizes.push(number);
            }
        }
        constants
    }

    fn number(&mut self, id: Id) -> usize {
        for next in (self.numbers.len() as u32..=id.0).map(Id) {
            let step = match &self.b.value(next).meaning {
                Meaning::Constant(bits) => Step::Constant(*bits),
                Meaning::Parameter(parameter) => Step::Parameter(*parameter),
                Meaning::Specialized(op, operands) => {
                    let numbers = operands.iter().map(|operand| self.numbers[operand.0 as usize]);
                    Step::Operation(*op, numbers.collect())
                }
                Meaning::Computed => Step::Computed(next),
            };
            let fresh = self.numbers.len();
            self.numbers.push(*self.steps.entry((self.b.ty(next), step)).or_insert(fresh));
        }
        self.numbers[id.0 as usize]
    }

    /// The value `id`, modulo its type's size.
    fn polynomial(&mut self, id: Id) -> Polynomial {
        let wanted = self.number(id);
        while self.polynomials.len() <= wanted {
            let next = self.polynomials.len();
            let ty = self.b.ty(Id(next as u32));
            let polynomial = match self.sizes.contains(&next) {
                true => Polynomial::atom(Name::Specialized(next), 1, limits::WORKGROUP),
                false => self.expanded(Id(next as u32)).map_or_else(
                    || Polynomial::atom(Name::Specialized(next), 0, ty.mask()),
                    |sum| sum.wrapped(ty.bits.into()),
                ),
            };
            self.polynomials.push(polynomial);
        }
        self.polynomials[wanted].clone()
    }

    /// In terms of its operands, if it is a sum or a product of them.
    fn expanded(&self, id: Id) -> Option<Polynomial> {
        let (op, operands) = match &self.b.value(id).meaning {
            Meaning::Constant(bits) => return Some(i128::from(*bits).into()),
            Meaning::Specialized(op, operands) => (op, operands),
            Meaning::Parameter(_) | Meaning::Computed => return None,
        };
        let operand = |index: usize| &self.polynomials[self.numbers[operands[index].0 as usize]];
        match op {
            Op::IAdd => operand(0).plus(1, operand(1)),
            Op::ISub => operand(0).plus(-1, operand(1)),
            Op::IMul => operand(0).times(operand(1)),
            Op::INeg => Polynomial::from(0).plus(-1, operand(0)),
            Op::Not => Polynomial::from(-1).plus(-1, operand(0)),
            Op::ShiftLeft => {
                let count = self.b.known(operands[1]).filter(|count| *count < 64)?;
                operand(0).times(&(1 << count).into())
            }
            _ => None,
        }
    }

    /// `known`, and what else follows from its being `value`.
    fn identify(&mut self, known: Known, value: Num) -> Known {
        let value = value.read_as(known.scalar);
        match self.b.value(value.id).meaning {
            Meaning::Computed => known,
            Meaning::Constant(bits) => {
                Known::number(known.scalar, self.b.integer(value).unwrap_or(bits.into()))
            }
            _ => {
                let sum = Some(Sum::exactly(self.polynomial(value.id)));
                Known { sum, specialized: Some(value), ..known }.completed()
            }
        }
    }

    pub fn parameter(&mut self, scalar: Scalar, id: u32) -> Known {
        let id = self.b.parameter(scalar.into(), id);
        self.identify(Known::any(scalar), Num { id, scalar })
    }

    pub fn length(&mut self, length: &Length) -> Known {
        match length {
            Length::Fixed(length) => Known::number(Scalar::Uint, (*length).into()),
            Length::Specialized(formula) => {
                let id = self.b.evaluate(formula);
                self.identify(Known::any(Scalar::Uint), Num::word(id))
            }
            _ => Known::any(Scalar::Uint),
        }
    }

    /// `known`, which is of result `index` of `row`, and what else follows if its operands fold.
    pub fn fold(
        &mut self,
        row: &Primitive,
        operands: &[&Known],
        index: usize,
        known: Known,
    ) -> Known {
        let mut value = |known: &&Known| match known.constant() {
            Some(number) => {
                let id = self.b.constant(known.scalar.into(), number as u64);
                Some(Num { id, scalar: known.scalar })
            }
            None => known.specialized,
        };
        let Some(values) = operands.iter().map(&mut value).collect::<Option<Vec<Num>>>() else {
            return known;
        };
        let result = match row.lowering {
            Lowering::Each(lower) => lower(&mut self.b, &values, known.scalar),
            Lowering::Pair(lower) => {
                <[Num; 2]>::from(lower(&mut self.b, &values, known.scalar))[index]
            }
            Lowering::Partial(_) | Lowering::Whole(_) => return known,
        };
        self.identify(known, result)
    }

    /// The `&constant` that `size` is 1 shifted left by, if it is made so.
    pub fn logarithm(&mut self, signature: &Signature, size: &Known) -> Option<Polynomial> {
        let (size, shift) = (self.number(size.specialized?.id), builtins::find("ASH")?);
        let words = (0..).zip(&signature.constants);
        let words =
            words.filter(|(_, constant)| matches!(constant.scalar, Scalar::Int | Scalar::Uint));
        for (id, constant) in words {
            let count = self.parameter(constant.scalar, id);
            for scalar in [Scalar::Int, Scalar::Uint] {
                let power =
                    self.fold(shift, &[&Known::number(scalar, 1), &count], 0, Known::any(scalar));
                if power.specialized.is_some_and(|power| self.number(power.id) == size) {
                    return count.terms().cloned();
                }
            }
        }
        None
    }
}
