//! Makes operations on tiles. To the rest of this module a tile is one number, which is a cell of its own.

use super::maker::Maker;
use super::node::Node;
use crate::tree::{Place, Reduction, TileOp, TreeOp, ValueId};
use crate::types::{Length, Type};
use clsl_ir::Scalar;

pub type TileShape = [Length; 2];

impl Maker<'_> {
    pub fn tile_shape(&self, value: ValueId) -> Option<TileShape> {
        let Type::Tile(tile) = self.ty(value) else { return None };
        Some(tile.shape.clone())
    }

    /// The shape of the map that a branch on `test` is, if it is one.
    pub fn map_shape(&self, test: ValueId) -> Option<TileShape> {
        match &self.definition(test)?.op {
            TreeOp::Tile { op: TileOp::Each(shape), .. } => Some(shape.clone()),
            _ => None,
        }
    }

    pub fn tile_value(&mut self, op: TileOp, operands: &[ValueId], ty: Type) -> ValueId {
        self.value(TreeOp::Tile { op, operands: operands.into(), place: None }, ty)
    }

    /// Inside a map. A scalar is its own element.
    pub fn element(&mut self, tile: ValueId) -> ValueId {
        match self.tile_shape(tile) {
            Some(_) => {
                self.tile_value(TileOp::Element, &[tile], Type::scalar(self.body.scalar(tile)))
            }
            None => tile,
        }
    }

    /// Inside a map: the element's row or column.
    pub fn tile_index(&mut self, axis: usize) -> ValueId {
        self.tile_value(TileOp::Index(axis), &[], Type::scalar(Scalar::Uint))
    }

    /// Inside a map: runs `code` in just one of the invocations that have the element.
    pub fn once(&mut self, code: Vec<Node>) {
        let owns = self.tile_value(TileOp::Owns, &[], Type::scalar(Scalar::Bool));
        self.branch(owns, code, Vec::new());
    }

    /// A map that runs `code`, and gives a tile for each of the `elements` that this makes.
    pub fn maps(
        &mut self,
        shape: &TileShape,
        mut code: Vec<Node>,
        elements: &[ValueId],
    ) -> Vec<ValueId> {
        let local =
            |it: &ValueId| self.local(Type::tile(self.body.scalar(*it).into(), shape.clone()));
        let (results, mut padding) = (Vec::from_iter(elements.iter().map(local)), Vec::new());
        for (result, element) in results.iter().zip(elements) {
            code.extend(self.apart(|m| m.give(result, vec![*element])));
            padding.extend(self.apart(|m| m.give(result, Vec::new())));
        }
        let each = self.tile_value(TileOp::Each(shape.clone()), &[], Type::scalar(Scalar::Bool));
        self.branch(each, code, padding);
        results.iter().map(|result| self.load(result)).collect()
    }

    fn give(&mut self, result: &Place, operands: Vec<ValueId>) {
        self.effect(TreeOp::Tile { op: TileOp::Yield, operands, place: Some(result.clone()) });
    }

    /// The tile of what `make` gives for the elements of `tiles`, of which the first has its shape.
    pub fn map<const N: usize>(
        &mut self,
        tiles: [ValueId; N],
        make: impl FnOnce(&mut Self, [ValueId; N]) -> ValueId,
    ) -> ValueId {
        let shape = self.tile_shape(tiles[0]).expect("a map starts with a tile");
        self.tabulate(&shape, |m| {
            let elements = tiles.map(|tile| m.element(tile));
            make(m, elements)
        })
    }

    pub fn tabulate(
        &mut self,
        shape: &TileShape,
        make: impl FnOnce(&mut Self) -> ValueId,
    ) -> ValueId {
        let outer = std::mem::take(&mut self.nodes);
        let element = make(self);
        let code = std::mem::replace(&mut self.nodes, outer);
        self.maps(shape, code, &[element])[0]
    }

    pub fn reduce(&mut self, reduction: Reduction, tile: ValueId, axis: usize) -> ValueId {
        let mut shape = self.tile_shape(tile).expect("only a tile is reduced");
        shape[axis] = Length::Fixed(1);
        self.tile_value(
            TileOp::Reduce(reduction, axis),
            &[tile],
            Type::tile(self.body.scalar(tile).into(), shape),
        )
    }

    pub fn transpose(&mut self, tile: ValueId) -> ValueId {
        let [rows, columns] = self.tile_shape(tile).expect("only a tile is turned here");
        self.tile_value(
            TileOp::Transpose,
            &[tile],
            Type::tile(self.body.scalar(tile).into(), [columns, rows]),
        )
    }
}
