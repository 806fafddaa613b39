//! Gives each buffer the one element type that WGSL allows it, and remakes every access in that type.
//!
//! The element is as wide as the widest access, where the narrower ones can be made of its components.
//! A buffer with an atomic is one of atomic scalars. So is one with a store of less than a scalar,
//! since the bytes beside those may be another invocation's.

use super::compare_loop::{outcome, update};
use crate::build::{Builder, Edit, Num};
use crate::code::*;
use crate::interface::{Resource, Scalar};
use crate::program::Program;
use std::collections::{BTreeMap, BTreeSet};

/// How one pipeline's buffers are bound.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Buffers {
    /// Pairs of a binding, and the one whose bound range it is accessed through.
    pub merged: Vec<(u32, u32)>,
    /// Whether the size of every bound range is a multiple of 16 bytes.
    pub is_padded: bool,
    /// Whether a store to a vector's component leaves the others alone.
    pub stores_components: bool,
}

/// How one binding is accessed.
#[derive(Default)]
struct Survey {
    name: String,
    types: BTreeSet<Ty>,
    atomic_types: BTreeSet<Ty>,
    /// The sizes of its stores, and of the elements of the Rust buffers behind it.
    store_bytes: BTreeSet<u32>,
    element_bytes: BTreeSet<u32>,
}

pub fn run(function: &mut Function, program: &Program, buffers: &Buffers) {
    let binding = |variable: &Variable| {
        let Storage::Buffer(number) = variable.storage else { return None };
        let onto = buffers.merged.iter().find(|(merged, _)| *merged == number);
        Some((number, onto.map_or(number, |(_, onto)| *onto)))
    };
    let mut surveys: BTreeMap<u32, Survey> = BTreeMap::new();
    each_instruction(&function.body, &mut |instruction| {
        let Some(variable) = instruction.target.map(|pointer| function.variable(pointer.variable))
        else {
            return;
        };
        let Some((own, onto)) = binding(variable) else { return };
        let survey = surveys.entry(onto).or_default();
        survey.name.clone_from(program.binding(onto).map_or(&variable.name, |found| &found.name));
        for binding in [own, onto].into_iter().filter_map(|number| program.binding(number)) {
            if let Resource::Buffer { element_size, .. } = binding.resource {
                survey.element_bytes.insert(element_size);
            }
        }
        survey.add(instruction.op, variable.element);
    });
    function.edit(&mut |b, instruction| {
        let Some(pointer) = instruction.target else { return Edit::Keep };
        let Some((_, onto)) = binding(b.variable(pointer.variable)) else { return Edit::Keep };
        let (survey, ty) = (&surveys[&onto], b.variable(pointer.variable).element);
        let element = survey.element(buffers);
        let variable = b.outside(Storage::Buffer(onto), element, &survey.name);
        if ty == element {
            instruction.target = Some(Pointer { variable, ..pointer });
            return Edit::Keep;
        }
        let view = View { variable, element };
        match pointer.element {
            Some(index) => view.access(b, instruction, ty, Num::word(index)),
            None => Edit::Replace(view.length(b, ty).id),
        }
    });
}

impl Survey {
    fn add(&mut self, op: Op, ty: Ty) {
        if op != Op::BoundLength {
            self.types.insert(ty);
        }
        if op.atomic_order().is_some() {
            self.atomic_types.insert(ty);
        } else if op == Op::Store {
            self.store_bytes.insert(ty.bytes());
        }
    }

    fn scalar(&self) -> Ty {
        let only = |types: BTreeSet<Ty>| types.first().copied().filter(|_| types.len() == 1);
        let common = only(self.types.iter().map(|ty| ty.with_width(1)).collect());
        if let Some(scalar) = common.filter(|ty| ty.kind == Kind::Float || ty.bits >= 32) {
            scalar
        } else if self.atomic_types.iter().any(|ty| ty.bits == 64) {
            Scalar::Uint64.into()
        } else if self.types.iter().all(|ty| ty.bits == 32) {
            only(self.atomic_types.clone()).unwrap_or(Ty::WORD)
        } else {
            Ty::WORD
        }
    }

    fn element(&self, buffers: &Buffers) -> Ty {
        let (scalar, least_store) = (self.scalar(), self.store_bytes.first().copied());
        if !self.atomic_types.is_empty() || least_store.is_some_and(|least| least < scalar.bytes())
        {
            return scalar;
        }
        let suits = |element: &Ty| {
            let bytes = element.bytes();
            self.types.iter().any(|ty| ty.bytes() >= bytes)
                && (buffers.is_padded || self.element_bytes.iter().all(|size| size % bytes == 0))
                && (buffers.stores_components || least_store.is_none_or(|least| least >= bytes))
        };
        [4, 2].map(|width| scalar.with_width(width)).into_iter().find(suits).unwrap_or(scalar)
    }
}

/// The view that a binding keeps. A unit is one scalar of it.
struct View {
    variable: VariableId,
    element: Ty,
}

fn unsigned(bits: u8) -> Scalar {
    [Scalar::Uint8, Scalar::Uint16, Scalar::Uint, Scalar::Uint64][(bits / 8).ilog2() as usize]
}

impl View {
    fn unit(&self) -> Scalar {
        unsigned(self.element.bits)
    }

    /// How many of `ty` the bound range holds.
    fn length(&self, b: &mut Builder, ty: Ty) -> Num {
        let length = Num::word(b.query(Op::BoundLength, Ty::WORD, Some(self.variable.into()), &[]));
        let (own, wanted) = (self.element.bytes(), ty.bytes());
        if own >= wanted {
            b.with(Builder::multiply, length, (own / wanted).into())
        } else {
            b.with(Builder::divide, length, (wanted / own).into())
        }
    }

    /// Does what `instruction` does to the `ty` at `index`.
    fn access(&self, b: &mut Builder, instruction: &Instruction, ty: Ty, index: Num) -> Edit {
        if ty.bytes() < self.unit().size() {
            return self.access_part(b, instruction, ty, index);
        }
        let pointers = self.pointers(b, index, ty.bytes());
        match instruction.op {
            Op::Load => {
                let load = |pointer: &Pointer| {
                    let loaded = b.load(*pointer);
                    b.unpack(loaded, self.unit())
                };
                let units = Vec::from_iter(pointers.iter().flat_map(load));
                Edit::Replace(join(b, &units, ty))
            }
            Op::Store => {
                let units = split(b, instruction.operands[0], self.unit());
                for (pointer, units) in
                    pointers.iter().zip(units.chunks(units.len() / pointers.len()))
                {
                    let value = b.pack(units, self.element);
                    b.store(*pointer, value);
                }
                Edit::Drop
            }
            // A float atomic that shares its buffer with atomics on integers.
            _ => {
                let old = update(b, pointers[0], |b, bits| {
                    let old = b.pure(Op::Bitcast, ty, &[bits]);
                    let new = outcome(b, instruction, old);
                    b.pure(Op::Bitcast, self.element, &[new])
                });
                Edit::Replace(b.pure(Op::Bitcast, ty, &[old]))
            }
        }
    }

    /// The whole elements, or the components of one, that hold the `bytes` at `index`.
    fn pointers(&self, b: &mut Builder, index: Num, bytes: u32) -> Vec<Pointer> {
        let run = |b: &mut Builder, index: Num, count: u32| {
            let first = b.with(Builder::multiply, index, count.into());
            Vec::from_iter((0..count).map(|next| b.with(Builder::add, first, next.into()).id))
        };
        if bytes >= self.element.bytes() {
            let elements = run(b, index, bytes / self.element.bytes());
            return elements.into_iter().map(|element| self.variable.at(element)).collect();
        }
        let share = i128::from(self.element.bytes() / bytes);
        let element = self.variable.at(b.with(Builder::divide, index, share).id);
        let within = b.with(Builder::and, index, share - 1);
        let components = run(b, within, bytes / self.unit().size());
        components.into_iter().map(|id| Pointer { component: Some(id), ..element }).collect()
    }

    /// As [`access`](Self::access), where `ty` is less than a unit.
    fn access_part(&self, b: &mut Builder, instruction: &Instruction, ty: Ty, index: Num) -> Edit {
        let (unit, part) = (self.unit(), unsigned(8 * ty.bytes() as u8));
        let share = i128::from(unit.size() / ty.bytes());
        let whole = b.with(Builder::divide, index, share);
        let pointer = self.pointers(b, whole, unit.size())[0];
        let within = b.with(Builder::and, index, share - 1);
        let shift = b.with(Builder::multiply, within, part.bits().into());
        let shift = b.resize(shift, unit);
        let take = |b: &mut Builder, id: Id| {
            let low = b.shift_right(Num { id, scalar: unit }, shift);
            let bits = b.resize(low, part);
            join(b, &[bits], ty)
        };
        // The value's bits in their place, and a mask of the other places.
        let place = |b: &mut Builder, value: Id| {
            let (bits, ones) = (split(b, value, part)[0], b.number(part, -1));
            let [bits, ones] = [bits, ones].map(|narrow| {
                let wide = b.resize(narrow, unit);
                b.shift_left(wide, shift)
            });
            (bits, b.not(ones))
        };
        match instruction.op {
            Op::Load | Op::AtomicLoad(_) => {
                let loaded = b.query(instruction.op, unit.into(), Some(pointer), &[]);
                Edit::Replace(take(b, loaded))
            }
            // Each step only moves bits toward the value, so stores of one value may overlap.
            Op::Store => {
                let (bits, others) = place(b, instruction.operands[0]);
                for (combiner, operand) in
                    [(Combiner::And, b.or(bits, others)), (Combiner::Or, bits)]
                {
                    let op = Op::Atomic(combiner, Order::Relaxed);
                    b.query(op, unit.into(), Some(pointer), &[operand.id]);
                }
                Edit::Drop
            }
            _ => {
                let old = update(b, pointer, |b, id| {
                    let old = take(b, id);
                    let new = outcome(b, instruction, old);
                    let (bits, others) = place(b, new);
                    let kept = b.and(Num { id, scalar: unit }, others);
                    b.or(kept, bits).id
                });
                Edit::Replace(take(b, old))
            }
        }
    }
}

/// The value of type `ty` whose bits are those of `pieces`.
fn join(b: &mut Builder, pieces: &[Num], ty: Ty) -> Id {
    let components = regroup(b, pieces, unsigned(ty.bits));
    b.pack(&components, ty)
}

/// The bits of `value`, as integers of type `piece`.
fn split(b: &mut Builder, value: Id, piece: Scalar) -> Vec<Num> {
    let components = b.unpack(value, unsigned(b.ty(value).bits));
    regroup(b, &components, piece)
}

/// The same bits as integers of type `to`, the lowest first.
fn regroup(b: &mut Builder, pieces: &[Num], to: Scalar) -> Vec<Num> {
    let (have, want) = (pieces[0].bits(), u32::from(to.bits()));
    let mut regrouped = Vec::new();
    if have >= want {
        for piece in pieces {
            for shift in (0..have).step_by(want as usize) {
                let low = b.with(Builder::shift_right, *piece, shift.into());
                regrouped.push(b.resize(low, to));
            }
        }
        return regrouped;
    }
    for group in pieces.chunks((want / have) as usize) {
        let mut all = b.number(to, 0);
        for (index, piece) in (0..).zip(group) {
            let wide = b.resize(*piece, to);
            let placed = b.with(Builder::shift_left, wide, (index * have).into());
            all = b.or(all, placed);
        }
        regrouped.push(all);
    }
    regrouped
}
