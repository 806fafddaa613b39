//! Tiles, backward. A map is like a loop whose turns hand nothing on: each element is worked out
//! again, and reversed at once.

use super::Reversal;
use super::adjoints::{Adjoints, Parts, parts_of};
use super::scatter::add_atomically;
use super::sequence::Sweeps;
use crate::derive::code::{
    Cell, Cells, Loop, Maker, Node, TileShape, Wanted, each_instruction, prune,
};
use crate::derive::prepare::Variance;
use crate::derive::rules;
use crate::tree::{Place, Reduction, Root, TileOp, TreeInstruction, TreeOp, ValueId};
use crate::types::{Length, Type};
use clsl_ir::Scalar;

impl Reversal<'_, '_> {
    /// The way back through the map that has this `test` and first `arm`. It gives each tile that the map
    /// takes, with what is to be added to its gradient.
    pub(super) fn pull_map(
        &mut self,
        test: ValueId,
        arm: &[Node],
        needed: &mut Cells,
    ) -> Vec<(ValueId, ValueId)> {
        let (Some(shape), Some(Node::Do(last))) = (self.m.map_shape(test), arm.last()) else {
            return Vec::new();
        };
        let Some(result) = last.op.written().filter(|_| self.is_active(arm)) else {
            return Vec::new();
        };
        let mut taken = Vec::new();
        each_instruction(arm, &mut |instruction| {
            if let TreeOp::Tile { op: TileOp::Element, operands, .. } = &instruction.op
                && self.activity.has(instruction.results[0])
            {
                let own = self.m.local(self.m.widened(&self.m.ty(instruction.results[0])));
                self.gradients.insert(own.root);
                self.diverted.insert(instruction.results[0], own.clone());
                taken.push((operands[0], own));
            }
        });
        self.m.follow(last);
        let twin = self.twins.of(self.m, result);
        self.yielded = Some(self.m.load(&twin));
        self.m.clear(&twin);
        let mut code = self.m.apart(|m| taken.iter().for_each(|(_, own)| m.start(own)));
        let (turn, reads) = self.turn(arm, Some(test), Vec::new(), Cells::new());
        code.extend(turn);
        needed.extend(reads);
        self.yielded = None;
        self.m.follow(last);

        // Several invocations may have an element. All need its gradient, but just one may add to any other.
        let mut for_all = self.rerun(&code);
        let wanted = taken.iter().map(|(_, own)| Cell::of(self.m.body, own)).collect();
        prune(
            self.m.body,
            &mut for_all,
            wanted,
            Wanted { is_output: &|_| false, all_barriers: false },
        );
        let is_output = |root: Root| {
            let mut outer = self
                .twins
                .variables
                .iter()
                .filter(|(cell, _)| !self.homes.is_within(cell.root, Some(test)));
            self.elsewhere.values().any(|it| it.root == root)
                || outer.any(|(_, it)| it.root == root)
        };
        prune(
            self.m.body,
            &mut code,
            Cells::new(),
            Wanted { is_output: &is_output, all_barriers: false },
        );
        let mut elements = Vec::new();
        for_all.extend(self.m.apart(|m| {
            elements.extend(taken.iter().map(|(_, own)| m.load(own)));
            m.once(code);
        }));
        let gradients = self.m.maps(&shape, for_all, &elements);
        taken
            .iter()
            .zip(gradients)
            .map(|((tile, _), it)| (*tile, unbroadcast(self.m, it, *tile, &shape)))
            .collect()
    }

    /// What `reverse` makes of a loop. A tile that every turn loads alike has its gradients summed in a
    /// local, and added to its buffer once.
    pub(super) fn pooling_tiles(
        &mut self,
        repeat: &Loop,
        reverse: impl FnOnce(&mut Self) -> Sweeps,
    ) -> Sweeps {
        let (variance, mut loads) = (Variance::of(self.m, repeat, false), Vec::new());
        each_instruction(&repeat.body, &mut |instruction| {
            if matches!(instruction.op, TreeOp::Tile { op: TileOp::Load, .. }) {
                loads.extend(instruction.results.iter().filter(|it| {
                    self.activity.has(**it)
                        && !variance.varies(**it)
                        && !self.diverted.contains_key(it)
                }));
            }
        });
        let (mut before, mut starts, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        for load in loads {
            let (mut hoisted, sum) = (load, self.m.local(self.m.widened(&self.m.ty(load))));
            before.extend(self.m.apart(|m| hoisted = variance.hoist(m, load)));
            let Some(TreeOp::Tile { operands, place: Some(place), .. }) =
                self.m.definition(hoisted).map(|it| it.op.clone())
            else {
                continue;
            };
            starts.extend(self.m.apart(|m| m.start(&sum)));
            ends.extend(self.m.apart(|m| {
                let total = m.load(&sum);
                add_tile(m, &self.twins.of(m, &place).straying(), &operands, total);
            }));
            self.gradients.insert(sum.root);
            self.diverted.insert(load, sum);
        }
        let Sweeps { forward, backward } = reverse(self);
        Sweeps { forward: [before, forward].concat(), backward: [starts, backward, ends].concat() }
    }

    /// `parts` is the gradient of the result, if there is one.
    pub(super) fn pull_tile(
        &mut self,
        instruction: &TreeInstruction,
        parts: Parts,
        adjoints: &mut Adjoints,
    ) {
        let TreeOp::Tile { op, operands, place } = &instruction.op else { return };
        let m = &mut *self.m;
        match (op, place, parts.first().copied().flatten().map(|part| m.component(part))) {
            (TileOp::Yield, ..) => {
                let Some((value, tile)) = operands.first().zip(self.yielded) else { return };
                let gradient = m.element(tile);
                self.contribute(*value, parts_of(self.m, gradient), adjoints);
            }
            (TileOp::Store, Some(place), _) => {
                let (place, ty) = (Some(self.twins.of(m, place)), m.widened(&m.ty(operands[2])));
                let gradient = m.value(
                    TreeOp::Tile {
                        op: TileOp::Load,
                        operands: operands[..2].into(),
                        place: place.clone(),
                    },
                    ty.clone(),
                );
                let zeros = m.zero(&ty);
                m.effect(TreeOp::Tile {
                    op: TileOp::Store,
                    operands: vec![operands[0], operands[1], zeros],
                    place,
                });
                self.contribute(operands[2], parts_of(self.m, gradient), adjoints);
            }
            (_, _, None) => {}
            (TileOp::Element, _, Some(gradient)) => {
                m.store(&self.diverted[&instruction.results[0]], gradient)
            }
            (TileOp::Load, _, Some(gradient))
                if let Some(sum) = self.diverted.get(&instruction.results[0]) =>
            {
                m.add_to(sum, gradient)
            }
            (TileOp::Load, Some(place), Some(gradient)) => {
                add_tile(m, &self.twins.of(m, place).straying(), operands, gradient)
            }
            (_, _, Some(gradient)) => {
                for (index, operand) in
                    operands.iter().enumerate().filter(|it| self.activity.has(*it.1))
                {
                    let term = rules::pull_tile(self.m, instruction, gradient, index, &|it| {
                        self.guards.forward(it)
                    });
                    self.contribute(*operand, parts_of(self.m, term), adjoints);
                }
            }
        }
    }
}

/// Sums a `gradient` of this `shape` along the axes on which `tile` was repeated.
fn unbroadcast(m: &mut Maker, gradient: ValueId, tile: ValueId, shape: &TileShape) -> ValueId {
    let own = m.tile_shape(tile).unwrap_or_else(|| shape.clone());
    let repeated =
        (0..2).filter(|axis| own[*axis] == Length::Fixed(1) && shape[*axis] != own[*axis]);
    repeated.fold(gradient, |sum, axis| m.reduce(Reduction::Sum, sum, axis))
}

/// Adds `tile` to the part of `matrix` that starts at `offsets`, as far as the matrix goes.
fn add_tile(m: &mut Maker, matrix: &Place, offsets: &[ValueId], tile: ValueId) {
    let Some(shape) = m.tile_shape(tile) else { return };
    let add = m.apart(|m| {
        let (mut place, mut is_inside) = (matrix.clone(), m.integer(Scalar::Bool, 1));
        for (axis, offset) in offsets.iter().enumerate() {
            let scalar = m.body.scalar(*offset).widened();
            let (offset, step) = (m.convert(*offset, scalar), m.tile_index(axis));
            let step = m.convert(step, scalar);
            let index = m.call("+", &[offset, step]);
            let mut tests = vec![m.call(">=", &[index, offset])];
            // An array of one axis is one row.
            if axis == 0 && matches!(matrix.ty.element(), Some((Type::Number(..), _))) {
                tests.push(m.with("=", index, 0));
            } else {
                place = place.at(index);
            }
            is_inside = tests.into_iter().fold(is_inside, |all, test| m.call("%AND", &[all, test]));
        }
        let element = m.element(tile);
        m.when(is_inside, |m| add_atomically(m, &place, &parts_of(m, element)));
    });
    let code = m.apart(|m| m.once(add));
    m.maps(&shape, code, &[]);
}
