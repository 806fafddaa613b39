//! Cells: the parts of memory that the analyses tell apart.

use super::node::{Node, each_instruction};
use crate::builtins::Effect;
use crate::tree::{Body, Place, Root, Step, TreeOp, ValueId};
use crate::types::{Leaf, Shape, Type};
use clsl_ir::Access;
use std::collections::BTreeSet;

/// One [leaf](Type::leaves) of a variable: a slot, in all the elements of any arrays around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    pub root: Root,
    pub leaf: u32,
}

pub type Cells = BTreeSet<Cell>;

impl Cell {
    /// The first that `place` lies in, which for a number is the only one.
    pub fn of(body: &Body, place: &Place) -> Cell {
        let (mut ty, mut leaf) = (body.root(place.root).1, 0);
        for step in &place.path {
            match (step, ty) {
                (Step::Field(index), Type::Struct(definition)) => {
                    let field = &definition.fields[*index as usize];
                    (ty, leaf) = (&field.ty, leaf + field.first_leaf);
                }
                (Step::Index { .. } | Step::Fixed(_), Type::Array(array)) => ty = &array.element,
                _ => {}
            }
        }
        Cell { root: place.root, leaf }
    }

    /// The one that stands for an image, if `op` takes one.
    pub fn of_image(body: &Body, op: &TreeOp) -> Option<Cell> {
        let TreeOp::Primitive { operands, .. } = op else { return None };
        let Type::Image(binding) = body.values[operands.first()?.0 as usize] else { return None };
        Some(Cell { root: Root::Buffer(binding), leaf: 0 })
    }

    pub fn is_local(self) -> bool {
        matches!(self.root, Root::Local(_))
    }

    pub fn is_tile(self, body: &Body) -> bool {
        matches!(body.root(self.root).1, Type::Tile(_))
    }

    pub fn is_shared(self) -> bool {
        matches!(self.root, Root::Shared(_))
    }
}

/// All that `place` lies in.
pub fn cells(body: &Body, place: &Place) -> impl Iterator<Item = Cell> + use<> {
    let Cell { root, leaf } = Cell::of(body, place);
    let count = if matches!(place.ty, Type::Tile(_)) { 1 } else { place.ty.leaf_count() };
    (leaf..leaf + count).map(move |leaf| Cell { root, leaf })
}

pub fn leaf_of(body: &Body, cell: Cell) -> Leaf {
    let leaves = match body.root(cell.root).1 {
        Type::Tile(tile) => Type::Number(tile.scalar, Shape::SCALAR).leaves(),
        ty => ty.leaves(),
    };
    { leaves }.swap_remove(cell.leaf as usize)
}

pub fn whole(body: &Body, root: Root) -> Place {
    Place { root, path: Vec::new(), ty: body.root(root).1.clone() }
}

/// The place of `cell` at `indices`, one for each array on the way. It stops where they run out.
pub fn leaf_place(body: &Body, cell: Cell, indices: &[ValueId]) -> Place {
    let (mut place, mut leaf, mut indices) = (whole(body, cell.root), cell.leaf, indices.iter());
    loop {
        place = match place.ty.clone() {
            Type::Struct(definition) => {
                let index = definition.fields.partition_point(|it| it.first_leaf <= leaf) - 1;
                leaf -= definition.fields[index].first_leaf;
                place.step(Step::Field(index as u32), definition.fields[index].ty.clone())
            }
            Type::Array(_) if let Some(index) = indices.next() => place.at(*index),
            _ => return place,
        };
    }
}

impl Place {
    /// An element, at an index that code made here knows to be in range or does not mind.
    pub fn at(&self, index: ValueId) -> Place {
        let element = self.ty.element().map_or(self.ty.clone(), |(element, _)| element);
        self.step(Step::Index { index, checked: true, may_stray: true }, element)
    }

    /// The same place, with every index checked and none reported.
    pub fn straying(mut self) -> Place {
        for step in &mut self.path {
            if let Step::Index { checked, may_stray, .. }
            | Step::Window { checked, may_stray, .. } = step
            {
                (*checked, *may_stray) = (true, true);
            }
        }
        self
    }

    /// Whether a write to it replaces all that its cells hold.
    pub fn is_whole_cells(&self) -> bool {
        self.path.iter().all(|step| matches!(step, Step::Field(_)))
    }
}

pub fn is_same_path(first: &[Step], second: &[Step]) -> bool {
    let is_same = |(a, b): (&Step, &Step)| match (*a, *b) {
        (Step::Field(a), Step::Field(b)) | (Step::Fixed(a), Step::Fixed(b)) => a == b,
        (Step::Window { index: a, width: m, .. }, Step::Window { index: b, width: n, .. }) => {
            (a, m) == (b, n)
        }
        (Step::Index { .. }, Step::Index { .. }) | (Step::Part { .. }, Step::Part { .. }) => {
            a.values().eq(b.values())
        }
        _ => false,
    };
    first.len() == second.len() && first.iter().zip(second).all(is_same)
}

pub fn is_float(body: &Body, value: ValueId) -> bool {
    body.scalar(value).is_float()
}

/// Whether nothing can change it while the shader runs.
pub fn is_read_only(body: &Body, root: Root) -> bool {
    match root {
        Root::Uniform(_) => true,
        Root::Buffer(binding) => body.signature.bindings[binding as usize].access == Access::Read,
        Root::Local(local) => body.local(local).table.is_some(),
        Root::Shared(_) => false,
    }
}

/// All that `nodes` may change.
pub fn written_cells(body: &Body, nodes: &[Node]) -> Cells {
    let mut written = Cells::new();
    each_instruction(nodes, &mut |instruction| match &instruction.op {
        op @ TreeOp::Primitive { row, .. } if row.behaviour.effect == Effect::WritesImage => {
            written.extend(Cell::of_image(body, op))
        }
        op => written.extend(op.written().into_iter().flat_map(|place| cells(body, place))),
    });
    written
}
