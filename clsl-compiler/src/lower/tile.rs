//! Tiles, which stay whole in the IR until a pass lays them out.

use super::Lowerer;
use super::buffer::kept_as;
use crate::ErrorKind;
use crate::fault::Fault;
use crate::tree::{OriginId, Place, Reduction, Root, TileOp, ValueId, WriteSource};
use crate::types::{TileType, Type};
use clsl_ir::{
    Build, Builder, Combiner, Id, Intent, Memory, Num, Op, Order, Pointer, Scalar, Scope, Ty,
    by_type,
};
use std::rc::Rc;

impl Lowerer<'_> {
    fn tile_type(&self, value: ValueId) -> Rc<TileType> {
        let Type::Tile(ty) = &self.body.values[value.0 as usize] else {
            unreachable!("it is a tile")
        };
        ty.clone()
    }

    /// What stands for the result, if it has one.
    pub(super) fn tile_operation(
        &mut self,
        (op, operands, place): (&TileOp, &[ValueId], Option<&Place>),
        result: Option<ValueId>,
        origin: OriginId,
    ) -> Option<Num> {
        let ids = Vec::from_iter(operands.iter().map(|value| self.scalar(*value).id));
        let op = match (op, place, result) {
            (TileOp::Load, Some(place), Some(result)) => {
                let ty = self.tile_type(result);
                let (pointer, mut window) = self.window(place, operands, Intent::Read);
                window.extend(ty.shape.each_ref().map(|length| self.length(length).id));
                let op = Op::TileLoad(self.element_type(&ty, origin));
                return Some(Num::word(
                    self.in_order(place, |b| b.query(op, Ty::TILE, Some(pointer), &window)),
                ));
            }
            (TileOp::Store, Some(place), _) => {
                let (pointer, mut window) = self.window(place, operands, Intent::Write);
                window.push(ids[2]);
                self.in_order(place, |b| b.effect(Op::TileStore, Some(pointer), &window));
                return None;
            }
            (TileOp::Yield, Some(place @ Place { ty: Type::Tile(ty), .. }), _) => {
                let scalar = self.element_type(ty, origin);
                self.give_element(place, scalar, ids.first().copied());
                return None;
            }
            (TileOp::Each(shape), ..) => {
                let shape = shape.each_ref().map(|length| self.length(length).id);
                return Some(Num::bool(self.b.query(Op::TileEach, Ty::BOOL, None, &shape)));
            }
            (TileOp::Element, _, Some(result)) => {
                let scalar = self.held_as(result);
                return Some(Num {
                    id: self.b.query(Op::TileElement, scalar.into(), None, &ids),
                    scalar,
                });
            }
            (TileOp::Index(axis), ..) => return Some(self.b.given(Op::TileIndex(*axis as u32))),
            (TileOp::Owns, ..) => {
                return Some(Num::bool(self.b.query(Op::TileOwns, Ty::BOOL, None, &[])));
            }
            (TileOp::Reduce(reduction, axis), ..) => {
                let scalar = self.body.types.scalar(self.tile_type(operands[0]).scalar);
                Op::TileReduce(combiner(*reduction, scalar), *axis as u32)
            }
            (TileOp::Multiply, ..) => Op::TileMultiply,
            _ => Op::TileTranspose,
        };
        // Some layouts wait here and some do not, and no shader may be right only with the first kind.
        if self.usage.shows_barriers {
            self.context().barrier(Scope::Workgroup);
        }
        Some(Num::word(self.b.query(op, Ty::TILE, None, &ids)))
    }

    fn element_type(&mut self, ty: &TileType, origin: OriginId) -> Scalar {
        let scalar = self.body.types.scalar(ty.scalar);
        if scalar.size() > 4 && self.faults.is_empty() {
            let message = format!(
                "a tile holds numbers of at most 32 bits, and this one would hold :{}.",
                scalar.name()
            );
            self.faults.push(Fault::new(ErrorKind::Type, origin, message));
        }
        scalar
    }

    /// With no `value`, the element is zero.
    fn give_element(&mut self, place: &Place, scalar: Scalar, value: Option<Id>) {
        let (variable, value) =
            (self.tile_variable(place), value.unwrap_or_else(|| self.b.number(scalar, 0).id));
        self.b.effect(Op::TileYield(scalar), Some(variable.into()), &[value]);
        self.b.forget(variable);
    }

    pub(super) fn load_tile(&mut self, place: &Place) -> Num {
        let variable = self.tile_variable(place);
        Num::word(self.b.load(variable))
    }

    pub(super) fn assign_tile(&mut self, place: &Place, ty: &TileType, source: &WriteSource) {
        let tile = match source {
            WriteSource::Value(value) => self.scalar(*value),
            WriteSource::Place(from) => self.load_tile(from),
            WriteSource::Fill(_) => {
                let shape = ty.shape.each_ref().map(|length| self.length(length).id);
                let (each, scalar) = (
                    self.b.query(Op::TileEach, Ty::BOOL, None, &shape),
                    self.body.types.scalar(ty.scalar),
                );
                return self.branch(each, |this, _| this.give_element(place, scalar, None));
            }
        };
        let variable = self.tile_variable(place);
        self.b.store(variable, tile.id);
    }

    /// Makes an `access` to `place`, in order with the workgroup's others to that buffer.
    fn in_order<T>(&mut self, place: &Place, access: impl FnOnce(&mut Builder) -> T) -> T {
        let is_contended =
            matches!(place.root, Root::Buffer(binding) if self.usage.contended[binding as usize]);
        let wait = |this: &mut Self| {
            if is_contended {
                this.b.effect(
                    Op::Fence(Scope::Workgroup, Memory::BUFFERS, Order::AcqRel),
                    None,
                    &[],
                );
                this.context().barrier(Scope::Workgroup);
            }
        };
        wait(self);
        let result = access(&mut self.b);
        wait(self);
        result
    }

    /// The first element of the matrix at `place`; and the tile's offsets, the lengths and the strides.
    fn window(&mut self, place: &Place, offsets: &[ValueId], intent: Intent) -> (Pointer, Vec<Id>) {
        let (Root::Buffer(binding), Some(var)) = (place.root, place.ty.innermost_number()) else {
            unreachable!("a tile is in a buffer of numbers")
        };
        let (scalar, zero) = (self.body.types.scalar(var), self.b.uint(0));
        // An array of one axis is one row.
        let (mut address, mut axes) = (self.address(place, intent), vec![(self.b.uint(1), zero)]);
        while let Some((element, length)) = address.ty.element() {
            let (count, size) =
                self.stride(&address).unwrap_or_else(|| (self.b.uint(1), element.size() as u32));
            axes.push((
                self.length(&length),
                self.b.with(Builder::multiply, count, (size / scalar.size()).into()),
            ));
            address = self.element(address, zero, false);
        }
        let axes = &axes[axes.len() - 2..];
        let [rows, columns] = [0, 1].map(|axis| {
            let (offset, can_meet) = self.offset(offsets[axis], axes[axis].0);
            let is_there = self.b.and(address.is_in_range, can_meet);
            [offset, self.b.or_zero(is_there, axes[axis].0), axes[axis].1]
        });
        let operands = rows.into_iter().zip(columns).flat_map(|(row, column)| [row.id, column.id]);
        (self.buffer_pointer(binding, &address, 0, kept_as(scalar)), operands.collect())
    }

    /// An offset as a word, which wraps if it is negative; and false if no element from it on is below `length`.
    fn offset(&mut self, value: ValueId, length: Num) -> (Num, Num) {
        let offset = self.scalar(value);
        let offset = self.context().widened(offset);
        let can_meet = if offset.scalar.is_unsigned() {
            self.context().is_below(offset, length, None)
        } else {
            let word = self.b.resize(offset, Scalar::Int);
            let again = self.b.resize(word, offset.scalar);
            if again == offset { self.b.truth(true) } else { self.b.equal(again, offset) }
        };
        (self.b.resize(offset, Scalar::Uint), can_meet)
    }
}

fn combiner(reduction: Reduction, scalar: Scalar) -> Combiner {
    use Combiner::*;
    let by_kind = match reduction {
        Reduction::Sum => [FAdd, IAdd, IAdd],
        Reduction::Product => [FMul, IMul, IMul],
        Reduction::Max => [FMax, SMax, UMax],
        Reduction::Min => [FMin, SMin, UMin],
    };
    by_type(scalar, by_kind)
}
