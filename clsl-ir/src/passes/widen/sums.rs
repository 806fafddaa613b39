//! Indices as sums of multiples of other values, which wrap as words do.

use crate::build::{Builder, Num};
use crate::code::*;
use std::collections::{BTreeMap, BTreeSet};

/// Sums that nest deeper are taken as they stand.
const DEEPEST: u32 = 48;
const MOST_TERMS: usize = 8;

/// Each value's factor.
pub type Terms = BTreeMap<Id, u32>;

#[derive(Clone, Default)]
pub struct Sum {
    pub terms: Terms,
    pub offset: u32,
}

/// A plain load or store of one scalar of a buffer.
pub struct Access {
    pub view: VariableId,
    pub index: Sum,
    pub is_store: bool,
}

pub struct Sums<'a> {
    pub function: &'a Function,
    makers: Vec<Option<&'a Instruction>>,
    known: BTreeMap<Id, Sum>,
}

impl Sum {
    fn plus(mut self, other: &Sum, factor: u32) -> Sum {
        for (id, own) in &other.terms {
            let term = self.terms.entry(*id).or_default();
            *term = term.wrapping_add(own.wrapping_mul(factor));
        }
        self.terms.retain(|_, factor| *factor != 0);
        Sum { offset: self.offset.wrapping_add(other.offset.wrapping_mul(factor)), ..self }
    }

    pub fn build(&self, b: &mut Builder) -> Num {
        self.terms.iter().fold(b.uint(self.offset), |sum, (id, factor)| {
            let term = b.with(Builder::multiply, Num::word(*id), (*factor).into());
            b.add(sum, term)
        })
    }
}

impl<'a> Sums<'a> {
    pub fn of(function: &'a Function) -> Sums<'a> {
        let mut makers = vec![None; function.values.len()];
        each_instruction(&function.body, &mut |instruction| {
            instruction.result.into_iter().for_each(|id| makers[id.0 as usize] = Some(instruction));
        });
        Sums { function, makers, known: BTreeMap::new() }
    }

    pub fn sum(&mut self, id: Id) -> Sum {
        self.sum_within(id, DEEPEST)
    }

    fn sum_within(&mut self, id: Id, depth: u32) -> Sum {
        if let Some(known) = self.known.get(&id) {
            return known.clone();
        }
        let function = self.function;
        let maker =
            self.makers[id.0 as usize].filter(|_| depth > 0).map(|it| (it.op, &it.operands[..]));
        let mut part = |id| self.sum_within(id, depth - 1);
        let sum = match (function.constant(id), maker) {
            (Some(bits), _) => Some(Sum { offset: bits as u32, ..Sum::default() }),
            (_, Some((Op::IAdd, &[a, b]))) => Some(part(a).plus(&part(b), 1)),
            (_, Some((Op::ISub, &[a, b]))) => Some(part(a).plus(&part(b), u32::MAX)),
            (_, Some((op @ (Op::IMul | Op::ShiftLeft), &[a, b]))) => {
                function.constant(b).map(|bits| {
                    Sum::default()
                        .plus(&part(a), if op == Op::IMul { bits as u32 } else { 1 << (bits % 32) })
                })
            }
            _ => None,
        };
        let sum = sum.filter(|sum| sum.terms.len() <= MOST_TERMS);
        let sum = sum.unwrap_or_else(|| Sum { terms: [(id, 1)].into(), offset: 0 });
        self.known.entry(id).or_insert(sum).clone()
    }

    pub fn access(&mut self, instruction: &Instruction) -> Option<Access> {
        let Pointer { variable: view, element: Some(index), component: None } =
            instruction.target?
        else {
            return None;
        };
        let Variable { storage: Storage::Buffer(_), element, .. } =
            self.function.variables.get(view.0 as usize)?
        else {
            return None;
        };
        let is_plain = matches!(instruction.op, Op::Load | Op::Store) && element.width == 1;
        is_plain.then(|| Access {
            view,
            index: self.sum(index),
            is_store: instruction.op == Op::Store,
        })
    }

    /// The scalar local that `id` is loaded from.
    pub fn local_behind(&self, id: Id) -> Option<VariableId> {
        let load = self.makers[id.0 as usize].filter(|it| it.op == Op::Load)?;
        let pointer = load.target.filter(|pointer| pointer.element.is_none())?;
        (self.function.storage(load) == Some(Storage::Local)).then_some(pointer.variable)
    }

    /// Whether `terms` may well be a multiple of `count` in every invocation. They are not if an id is
    /// among them as it is, as in a blur: a test of alignment would then only part the lanes.
    pub fn could_align(&self, terms: &Terms, count: u32, counters: &BTreeSet<VariableId>) -> bool {
        terms.iter().all(|(id, factor)| {
            factor % count == 0
                || self.is_up_to_dispatch(*id, 4)
                || self.local_behind(*id).is_some_and(|local| counters.contains(&local))
        })
    }

    /// Whether `id` is a multiple of something that the dispatch gives all its invocations, as a row's start is.
    fn is_up_to_dispatch(&self, id: Id, depth: u32) -> bool {
        let Some(maker) = self.makers[id.0 as usize].filter(|_| depth > 0) else { return false };
        let is_given = |id: &Id| self.is_up_to_dispatch(*id, depth - 1);
        match maker.op {
            Op::BufferStart(_) | Op::BufferLength(_) => true,
            Op::Load => self.function.storage(maker) == Some(Storage::Uniforms),
            Op::IMul => maker.operands.iter().any(is_given),
            Op::UShiftRight | Op::UDiv => is_given(&maker.operands[0]),
            _ => false,
        }
    }
}
