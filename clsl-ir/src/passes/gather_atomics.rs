//! Gathers each invocation's [tallies](crate::analysis::Tallies) in a local, and makes one atomic of
//! them at the end. Where the whole workgroup names one place, it makes one for the workgroup.
//!
//! The function must have no return.

use crate::analysis::Tallies;
use crate::build::{Build, Builder, Edit, Num};
use crate::code::*;
use crate::interface::Scalar;
use std::collections::BTreeMap;

/// The tallies of one kind at one place.
struct Total {
    combiner: Combiner,
    place: Pointer,
    /// Whether every invocation of a workgroup has the same place.
    is_common: bool,
    local: VariableId,
}

pub fn run(function: &mut Function) {
    let original = function.clone();
    let tallies = Tallies::of(&original);
    function.rebuild(|b, body| {
        let mut indices =
            Indices { tallies: &tallies, made: BTreeMap::new(), given: BTreeMap::new() };
        let (mut totals, mut locals) = (Vec::<Total>::new(), BTreeMap::new());
        for atomic in &tallies.atomics {
            let (Op::Atomic(combiner, _), Some(mut place)) = (atomic.op, atomic.target) else {
                continue;
            };
            let Some((index, is_common)) = place.element.map(|index| indices.compute(b, index))
            else {
                continue;
            };
            place.element = Some(index);
            let known =
                totals.iter().find(|total| (total.combiner, total.place) == (combiner, place));
            let local = known.map(|total| total.local).unwrap_or_else(|| {
                let (local, nothing) = (b.local(b.pointee(place)), identity(b, combiner, place));
                b.store(local, nothing.id);
                totals.push(Total { combiner, place, is_common, local });
                local
            });
            locals.insert(atomic.result, local);
        }
        b.edit(
            body,
            &mut |b, instruction| match (instruction.op, locals.get(&instruction.result)) {
                (Op::Atomic(combiner, _), Some(&local)) => {
                    let so_far = b.load(local);
                    let more = b.pure(
                        combiner.of_operands().into(),
                        b.ty(so_far),
                        &[so_far, instruction.operands[0]],
                    );
                    b.store(local, more);
                    Edit::Drop
                }
                _ => Edit::Keep,
            },
        );
        totals.iter().for_each(|total| total.flush(b));
    });
}

/// An operation with no operands, and the variable and index that it asks about.
type Query = (Op, Option<(VariableId, Option<Id>)>);

/// Computes places' indices anew at the function's start, so that they are in scope at its end.
struct Indices<'a> {
    tallies: &'a Tallies<'a>,
    made: BTreeMap<Id, (Id, bool)>,
    given: BTreeMap<Query, Id>,
}

impl Indices<'_> {
    /// The copy of `id`, and whether it is the same in a whole workgroup.
    fn compute(&mut self, b: &mut Builder, id: Id) -> (Id, bool) {
        let Some(&instruction) = self.tallies.fixed.get(&id) else { return (id, true) };
        if let Some(made) = self.made.get(&id) {
            return *made;
        }
        let (op, ty) = (instruction.op, b.ty(id));
        let made = if op.effect() == Effect::Pure {
            let operands =
                Vec::from_iter(instruction.operands.iter().map(|id| self.compute(b, *id)));
            let ids = Vec::from_iter(operands.iter().map(|(id, _)| *id));
            (b.pure(op, ty, &ids), operands.iter().all(|(_, is_common)| *is_common))
        } else {
            let key = (op, instruction.target.map(|pointer| (pointer.variable, pointer.element)));
            let value =
                *self.given.entry(key).or_insert_with(|| b.query(op, ty, instruction.target, &[]));
            use Op::{GlobalId, Lane, LaunchGlobalId, LocalId, LocalIndex, SubgroupId};
            (
                value,
                !matches!(
                    op,
                    GlobalId(_) | LaunchGlobalId(_) | LocalId(_) | LocalIndex | Lane | SubgroupId
                ),
            )
        };
        self.made.insert(id, made);
        made
    }
}

impl Total {
    fn flush(&self, b: &mut Builder) {
        let own = b.load(self.local);
        // A device may have 64-bit atomics on buffers and not on shared variables.
        if !self.is_common || b.ty(own) != Ty::WORD {
            return add_if_any(b, self.combiner, self.place, own);
        }
        let (zero, one, index) = (b.uint(0), b.uint(1), b.given(Op::LocalIndex));
        let cell = b
            .add_variable(Variable::new(Storage::Shared, Ty::WORD, Some(one.id), "total"))
            .at(zero.id);
        let (is_first, nothing) = (b.equal(index, zero), identity(b, self.combiner, cell));
        b.when(is_first.id, |b| b.store(cell, nothing.id));
        b.effect(Op::Barrier(Scope::Workgroup), None, &[]);
        add_if_any(b, self.combiner.of_operands(), cell, own);
        b.effect(Op::Barrier(Scope::Workgroup), None, &[]);
        b.when(is_first.id, |b| {
            let all = b.load(cell);
            add_if_any(b, self.combiner, self.place, all);
        });
    }
}

fn identity(b: &mut Builder, combiner: Combiner, place: Pointer) -> Num {
    let ty = b.pointee(place);
    let scalar = if ty.bits == 64 { Scalar::Uint64 } else { Scalar::Uint };
    Num { id: b.constant(ty, combiner.identity(ty.bits)), scalar }
}

/// A total that is not the identity comes of a tally that ran, so its place is in range.
fn add_if_any(b: &mut Builder, combiner: Combiner, place: Pointer, total: Id) {
    let nothing = identity(b, combiner, place);
    let is_any = b.unequal(Num { id: total, ..nothing }, nothing);
    b.when(is_any.id, |b| {
        b.query(Op::Atomic(combiner, Order::Relaxed), b.ty(total), Some(place), &[total]);
    });
}
