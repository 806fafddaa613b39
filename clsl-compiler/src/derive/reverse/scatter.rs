//! Adds the gradient of a load to the place that it read.
//!
//! Other invocations may have read there too, so outside a local that takes an atomic. The runtime
//! makes plain sums of those that the race analysis shows to meet no other.

use super::Reversal;
use super::adjoints::{Parts, add_parts, assembled};
use crate::builtins::Gives;
use crate::derive::code::{Maker, is_pure, is_read_only};
use crate::tree::{AtomicKind, Modes, Order, Place, TreeOp, ValueId};
use crate::types::{Length, Shape};
use clsl_ir::Scalar;

/// The most common size of a GPU's subgroups.
pub const LANES: u32 = 32;

/// For the subgroup operations that only save atomics, which are right for any lanes that are there.
pub const ANY_LANES: Modes = Modes {
    precise: false,
    allows_non_uniform: true,
    allows_out_of_range: false,
    allows_lone_lanes: true,
};

impl Reversal<'_, '_> {
    /// `parts` is the gradient of `value`, which was loaded from `place`.
    pub(super) fn scatter(&mut self, place: &Place, value: ValueId, mut parts: Parts) {
        let (twin, m) = (self.twins.of(self.m, place), &mut *self.m);
        if let Some(local) = self.diverted.get(&value) {
            return assembled(m, &parts, m.shape(value))
                .into_iter()
                .for_each(|it| m.store(local, it));
        }
        if place.local().is_some() {
            return add_parts(m, &twin, parts);
        }
        let indices = Vec::from_iter(place.path.iter().flat_map(|step| step.values()));
        if !can_exchange(m, value) || !indices.iter().all(|index| is_likely_common(m, *index, 0)) {
            return add_atomically(m, &twin, &parts);
        }
        // Where a subgroup reads one place, one of its lanes adds for all.
        m.modes = ANY_LANES;
        let is_common = all_equal(m, &indices);
        let apart = m.apart(|m| add_atomically(m, &twin, &parts));
        let together = m.apart(|m| {
            for part in parts.iter_mut().flatten() {
                let own = m.component(*part);
                *part = (m.call("SUBGROUP-ADD", &[own]), 0);
            }
            let is_first = m.call("SUBGROUP-ELECT", &[]);
            m.when(is_first, |m| add_atomically(m, &twin, &parts));
        });
        m.branch(is_common, together, apart);
    }
}

/// Whether a subgroup can gain by pooling the gradients of `value`.
pub fn can_exchange(m: &Maker, value: ValueId) -> bool {
    m.body.scalar(value) != Scalar::Double
        && m.body.signature.workgroup_size.iter().any(|side| *side != Length::Fixed(1))
}

/// Whether each of these integers is the same in all the lanes that are here.
pub fn all_equal(m: &mut Maker, values: &[ValueId]) -> ValueId {
    values.iter().fold(m.integer(Scalar::Bool, 1), |all, value| {
        let is_equal = m.call("SUBGROUP-ALL-EQUAL", &[*value]);
        m.call("%AND", &[all, is_equal])
    })
}

pub fn add_atomically(m: &mut Maker, place: &Place, parts: &Parts) {
    let Some((_, shape)) = place.ty.number() else { return };
    for (index, part) in (0..).zip(parts) {
        let Some(part) = part.map(|part| m.component(part)) else { continue };
        let place = match shape {
            Shape::SCALAR => place.clone(),
            _ if shape.is_matrix() => {
                place.component(index / shape.rows).component(index % shape.rows)
            }
            _ => place.component(index),
        };
        m.value(
            TreeOp::Atomic {
                kind: AtomicKind::Add,
                place,
                operands: vec![part],
                order: Order::default(),
            },
            m.ty(part),
        );
    }
}

/// A guess at whether a small integer is the same in a whole subgroup. The shader then makes sure.
pub fn is_likely_common(m: &Maker, value: ValueId, depth: usize) -> bool {
    const DEEPEST: usize = 12;
    let Some(definition) = m.definition(value) else { return true };
    let all = || {
        depth < DEEPEST
            && definition.op.operands().into_iter().all(|it| is_likely_common(m, it, depth + 1))
    };
    m.body.scalar(value).size() <= 4
        && match &definition.op {
            TreeOp::Gather(parts) => parts.iter().all(|(whole, axis)| match m.call_of(*whole) {
                Some(("GLOBAL-INVOCATION-ID" | "LOCAL-INVOCATION-ID", _)) => {
                    !lanes_run_along(m, *axis)
                }
                _ => depth < DEEPEST && is_likely_common(m, *whole, depth + 1),
            }),
            TreeOp::Load { place, .. } => is_read_only(m.body, place.root) && all(),
            op @ TreeOp::Primitive { row, .. } => {
                is_pure(op)
                    && matches!(row.behaviour.gives, Gives::Operands | Gives::PerSubgroup)
                    && all()
            }
            op => is_pure(op) && all(),
        }
}

/// Whether the lanes of a subgroup are likely to differ along this axis.
fn lanes_run_along(m: &Maker, axis: u32) -> bool {
    let size = &m.body.signature.workgroup_size;
    let side = |length: &Length| if let Length::Fixed(side) = length { *side } else { LANES };
    size[axis as usize] != Length::Fixed(1)
        && size[..axis as usize].iter().map(side).fold(1, u32::saturating_mul) < LANES
}
