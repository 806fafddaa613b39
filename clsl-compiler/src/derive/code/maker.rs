//! Makes nodes whose types are all known, and remembers how each value was made.

use super::node::{Loop, Node, map_values};
use crate::builtins::{self, Slot};
use crate::fault::Fault;
use crate::tree::{
    self, BlockId, Body, Literal, Modes, OriginId, Place, Statement, TreeInstruction, TreeOp,
    ValueId, WriteSource,
};
use crate::types::{Length, Shape, Type};
use crate::{ErrorKind, Float};
use clsl_ir::{Builder, Num, Scalar};
use std::collections::BTreeMap;
use std::rc::Rc;

/// A value, and which of its scalars.
pub type Component = (ValueId, u32);

pub struct Maker<'a> {
    pub body: &'a mut Body,
    /// The innermost sequence so far.
    pub nodes: Vec<Node>,
    /// What new instructions come from, and the declarations over them.
    pub origin: OriginId,
    pub modes: Modes,
    pub faults: Vec<Fault>,
    /// The barriers that were added for a purpose, each with what to say if not all reach it.
    pub own_barriers: Vec<(OriginId, String)>,
    definitions: Vec<Option<Rc<TreeInstruction>>>,
}

/// The type that the derivatives of a `scalar` are worked in.
pub fn wide(scalar: Scalar) -> Scalar {
    if scalar.is_float() && scalar.size() < 4 { Scalar::Float } else { scalar }
}

impl<'a> Maker<'a> {
    pub fn new(body: &'a mut Body, statements: &[Statement]) -> Maker<'a> {
        let (nodes, modes, faults, own_barriers, definitions) = Default::default();
        let mut maker =
            Maker { body, nodes, origin: OriginId(0), modes, faults, own_barriers, definitions };
        tree::each_instruction(statements, &mut |instruction| maker.define(instruction));
        maker
    }

    pub fn define(&mut self, instruction: &TreeInstruction) {
        self.definitions.resize(self.body.values.len(), None);
        for result in &instruction.results {
            self.definitions[result.0 as usize] = Some(Rc::new(instruction.clone()));
        }
    }

    /// What gives `value`, unless that is a loop.
    pub fn definition(&self, value: ValueId) -> Option<Rc<TreeInstruction>> {
        self.definitions.get(value.0 as usize)?.clone()
    }

    /// The name and the operands of the primitive that gives `value`.
    pub fn call_of(&self, value: ValueId) -> Option<(&'static str, &[ValueId])> {
        let instruction = self.definitions.get(value.0 as usize)?.as_ref()?;
        let TreeOp::Primitive { row, operands, .. } = &instruction.op else { return None };
        (instruction.results[0] == value).then_some((row.name, operands))
    }

    pub fn literal_of(&self, value: ValueId) -> Option<Literal> {
        if let TreeOp::Literal(literal) = self.definition(value)?.op { Some(literal) } else { None }
    }

    /// The length that `value` is, if that is known once the pipeline is built.
    pub fn known_length(&self, value: ValueId) -> Option<Length> {
        match &self.definition(value)?.op {
            TreeOp::Length(length @ (Length::Fixed(_) | Length::Specialized(_))) => {
                Some(length.clone())
            }
            _ => None,
        }
    }

    pub fn is_integer(&self, value: ValueId, number: i128) -> bool {
        matches!(self.literal_of(value), Some(Literal::Integer(own)) if own == number)
    }

    pub fn refuse(&mut self, origin: OriginId, message: String) {
        self.faults.push(Fault::new(ErrorKind::Gradient, origin, message));
    }

    /// The form that a message names for `origin`.
    pub fn form(&self, origin: OriginId) -> String {
        self.body.origin(self.body.written(origin)).form.brief()
    }

    /// Another origin for the same form, which no table knows of.
    pub fn copy_origin(&mut self, origin: OriginId) -> OriginId {
        self.body.origins.push(self.body.origin(origin).clone());
        OriginId(self.body.origins.len() as u32 - 1)
    }

    /// What follows comes of `instruction`.
    pub fn follow(&mut self, instruction: &TreeInstruction) {
        self.origin = instruction.origin;
        self.modes = if let TreeOp::Primitive { modes, .. } = instruction.op {
            modes
        } else {
            Modes::default()
        };
    }

    /// The nodes that `make` makes, for the caller to place.
    pub fn apart(&mut self, make: impl FnOnce(&mut Self)) -> Vec<Node> {
        let outer = std::mem::take(&mut self.nodes);
        make(self);
        std::mem::replace(&mut self.nodes, outer)
    }

    pub fn push(&mut self, instruction: TreeInstruction) {
        self.define(&instruction);
        self.nodes.push(Node::Do(instruction));
    }

    pub fn new_value(&mut self, ty: Type) -> ValueId {
        self.body.values.push(ty);
        ValueId(self.body.values.len() as u32 - 1)
    }

    pub fn label(&mut self) -> BlockId {
        self.body.labels += 1;
        BlockId(self.body.labels - 1)
    }

    pub fn local(&mut self, ty: Type) -> Place {
        self.body.add_local(ty)
    }

    pub fn ty(&self, value: ValueId) -> Type {
        self.body.values[value.0 as usize].clone()
    }

    pub fn shape(&self, value: ValueId) -> Shape {
        self.ty(value).number().map_or(Shape::SCALAR, |(_, shape)| shape)
    }

    /// The type of the derivative of a `ty` that holds no struct.
    pub fn widened(&self, ty: &Type) -> Type {
        ty.with_scalar(|var| wide(self.body.types.scalar(var)).into())
    }

    pub fn effect(&mut self, op: TreeOp) {
        self.push(TreeInstruction { op, results: Vec::new(), origin: self.origin });
    }

    pub fn value(&mut self, op: TreeOp, ty: Type) -> ValueId {
        let value = self.new_value(ty);
        self.push(TreeInstruction { op, results: vec![value], origin: self.origin });
        value
    }

    /// The row `name` as an operation, with the declarations in force.
    pub fn op(&self, name: &str, operands: &[ValueId]) -> TreeOp {
        let row = builtins::find(name).unwrap_or_else(|| unreachable!("{name} is a row"));
        TreeOp::Primitive { row, operands: operands.into(), modes: self.modes }
    }

    /// The first result of the row `name`. A matrix goes by components, as a vector and a tile do.
    pub fn call(&mut self, name: &str, operands: &[ValueId]) -> ValueId {
        if let Some(same) = self.unchanged(name, operands) {
            return same;
        }
        if let Some(shape) = operands.first().and_then(|it| self.tile_shape(*it)) {
            return self.tabulate(&shape, |m| {
                let elements = Vec::from_iter(operands.iter().map(|it| m.element(*it)));
                m.call(name, &elements)
            });
        }
        let op = self.op(name, operands);
        let TreeOp::Primitive { row, .. } = op else { unreachable!("it is a row") };
        let is_own =
            |slot: &Slot| matches!(slot, Slot::BroadOf(_) | Slot::OneOf(_) | Slot::ShiftCount);
        let model = row.parameters.iter().zip(operands).find(|(slot, _)| !is_own(slot));
        let scalar = model.map_or(row.class.preferred(), |(_, operand)| self.body.scalar(*operand));
        let shapes = operands.iter().map(|operand| self.shape(*operand));
        let broad = shapes.max_by_key(|shape| shape.count()).unwrap_or(Shape::SCALAR);
        let ty = |slot: &Slot| match *slot {
            Slot::BroadOf(class) => Type::Number(class.preferred().into(), broad),
            Slot::Exactly(scalar, width) => Type::vector(scalar, width),
            Slot::One => Type::scalar(scalar),
            _ => Type::Number(scalar.into(), broad),
        };
        let results = Vec::from_iter(row.results.iter().map(|slot| self.new_value(ty(slot))));
        let first = results[0];
        self.push(TreeInstruction { op, results, origin: self.origin });
        first
    }

    /// The operand that an operation on integers would give back.
    pub fn unchanged(&self, name: &str, operands: &[ValueId]) -> Option<ValueId> {
        let &[a, b] = operands else { return None };
        let scalar = self.body.scalar(a);
        match name {
            _ if scalar.is_float() || self.shape(a) != self.shape(b) => None,
            "+" if self.is_integer(a, 0) => Some(b),
            "+" | "-" if self.is_integer(b, 0) => Some(a),
            "MAX" if scalar.is_unsigned() && self.is_integer(b, 0) => Some(a),
            "*" if self.is_integer(a, 0) || self.is_integer(b, 1) => Some(a),
            "*" if self.is_integer(b, 0) || self.is_integer(a, 1) => Some(b),
            _ => None,
        }
    }

    /// `call` with a literal of the first operand's scalar type as the second.
    pub fn with(&mut self, name: &str, a: ValueId, b: i128) -> ValueId {
        let b = self.integer(self.body.scalar(a), b);
        self.call(name, &[a, b])
    }

    pub fn integer(&mut self, scalar: Scalar, number: i128) -> ValueId {
        let literal = if scalar == Scalar::Bool {
            Literal::Bool(number != 0)
        } else {
            Literal::Integer(number)
        };
        self.value(TreeOp::Literal(literal), Type::scalar(scalar))
    }

    pub fn uint(&mut self, number: u32) -> ValueId {
        self.integer(Scalar::Uint, number.into())
    }

    pub fn float(&mut self, scalar: Scalar, number: Float) -> ValueId {
        self.value(TreeOp::Literal(Literal::Float(number)), Type::scalar(scalar))
    }

    pub fn length(&mut self, length: &Length) -> ValueId {
        self.value(TreeOp::Length(length.clone()), Type::scalar(Scalar::Uint))
    }

    /// The length that `work` makes of `lengths`, which are known once the pipeline is built.
    pub fn derived_length(
        &self,
        lengths: &[Length],
        work: impl FnOnce(&mut Builder, &[Num]) -> Num,
    ) -> Length {
        let mut b = Builder::default();
        let numbers = Vec::from_iter(lengths.iter().map(|length| match length {
            Length::Specialized(formula) => Num::word(b.evaluate(formula)),
            fixed => b.uint(fixed.least() as u32),
        }));
        let result = work(&mut b, &numbers);
        match (b.known(result.id), b.formula(result.id, "what a gradient keeps".into())) {
            (None, Some(formula)) => Length::Specialized(Rc::new(formula)),
            (known, _) => Length::Fixed(known.unwrap_or(1) as u32),
        }
    }

    pub fn convert(&mut self, value: ValueId, to: Scalar) -> ValueId {
        if self.body.scalar(value) == to { value } else { self.call(to.name(), &[value]) }
    }

    pub fn widen(&mut self, value: ValueId) -> ValueId {
        self.convert(value, wide(self.body.scalar(value)))
    }

    pub fn components(&self, value: ValueId) -> Vec<Component> {
        (0..self.shape(value).count()).map(|index| (value, index)).collect()
    }

    pub fn gather(&mut self, parts: Vec<Component>, shape: Shape) -> ValueId {
        let first = parts[0].0;
        if self.shape(first) == shape && parts == self.components(first) {
            return first;
        }
        self.value(TreeOp::Gather(parts), Type::Number(self.body.number(first).0, shape))
    }

    pub fn component(&mut self, part: Component) -> ValueId {
        self.gather(vec![part], Shape::SCALAR)
    }

    /// `value` in `shape`: a scalar repeated, or all summed to one.
    pub fn fit(&mut self, value: ValueId, shape: Shape) -> ValueId {
        match self.shape(value) {
            own if own == shape => value,
            Shape::SCALAR => self.gather(vec![(value, 0); shape.count() as usize], shape),
            own => (1..own.count()).fold(self.component((value, 0)), |sum, index| {
                let part = self.component((value, index));
                self.call("+", &[sum, part])
            }),
        }
    }

    /// Of a type of numbers, or of a tile.
    pub fn zero(&mut self, ty: &Type) -> ValueId {
        if let Type::Tile(tile) = ty {
            return self
                .tabulate(&tile.shape, |m| m.zero(&Type::Number(tile.scalar, Shape::SCALAR)));
        }
        let Some((var, shape)) = ty.number() else { unreachable!("only numbers are values") };
        let zero = self.integer(self.body.types.scalar(var), 0);
        self.fit(zero, shape)
    }

    pub fn load(&mut self, place: &Place) -> ValueId {
        self.value(TreeOp::Load { place: place.clone(), for_update: false }, place.ty.clone())
    }

    pub fn write(&mut self, place: &Place, source: WriteSource, initial: bool) {
        self.effect(TreeOp::Write { place: place.clone(), source, initial });
    }

    pub fn store(&mut self, place: &Place, value: ValueId) {
        self.write(place, WriteSource::Value(value), false);
    }

    /// Gives a local its first value, of zeros.
    pub fn start(&mut self, place: &Place) {
        self.write(place, WriteSource::Fill(None), true);
    }

    pub fn clear(&mut self, place: &Place) {
        self.write(place, WriteSource::Fill(None), false);
    }

    pub fn add_to(&mut self, place: &Place, value: ValueId) {
        let old = self.load(place);
        let sum = self.call("+", &[old, value]);
        self.store(place, sum);
    }

    pub fn branch(&mut self, test: ValueId, then: Vec<Node>, otherwise: Vec<Node>) {
        if !then.is_empty() || !otherwise.is_empty() {
            self.nodes.push(Node::If { test, then, otherwise, origin: self.origin });
        }
    }

    pub fn when(&mut self, test: ValueId, then: impl FnOnce(&mut Self)) {
        let then = self.apart(then);
        self.branch(test, then, Vec::new());
    }

    /// Runs `body` on each `:uint` below `count`.
    pub fn repeat(
        &mut self,
        count: ValueId,
        is_unrolled: bool,
        body: impl FnOnce(&mut Self, ValueId),
    ) {
        let (turn, origin) =
            (self.new_value(Type::scalar(Scalar::Uint)), self.copy_origin(self.origin));
        let body = self.apart(|m| body(m, turn));
        self.nodes.push(Node::Loop(Loop::new(turn, Some(count), is_unrolled, body, origin)));
    }

    /// Runs `body` on the indices of each element of an array with these `axes`.
    pub fn each_element(&mut self, axes: &[Length], body: &mut dyn FnMut(&mut Self, &[ValueId])) {
        let count = axes.iter().fold(1, |all: u64, axis| all.saturating_mul(axis.least()));
        self.elements_after(&[], axes, Maker::is_small(count), body);
    }

    /// Whether registers could hold so many scalars, as they do only if every loop over them is unrolled.
    pub fn is_small(scalars: u64) -> bool {
        scalars <= 256
    }

    fn elements_after(
        &mut self,
        outer: &[ValueId],
        axes: &[Length],
        is_small: bool,
        body: &mut dyn FnMut(&mut Self, &[ValueId]),
    ) {
        let Some((axis, inner)) = axes.split_first() else { return body(self, outer) };
        let count = self.length(axis);
        self.repeat(count, is_small, |m, index| {
            m.elements_after(&[outer, &[index]].concat(), inner, is_small, body)
        });
    }

    /// Works `value` out again, from new copies of those of its ingredients that are `inside`.
    /// `copies` may start with values that are to stand for others.
    pub fn recompute(
        &mut self,
        value: ValueId,
        inside: &dyn Fn(ValueId) -> bool,
        copies: &mut BTreeMap<ValueId, ValueId>,
    ) -> ValueId {
        if let Some(copy) = copies.get(&value) {
            return *copy;
        }
        let Some(definition) = self.definition(value).filter(|_| inside(value)) else {
            return value;
        };
        for operand in definition.op.operands() {
            self.recompute(operand, inside, copies);
        }
        let mut instruction = TreeInstruction::clone(&definition);
        map_values(self.body, &mut instruction.op, &mut |it| {
            copies.get(&it).copied().unwrap_or(it)
        });
        if let TreeOp::Load { place, .. } = &mut instruction.op {
            *place = place.clone().straying();
        }
        for result in &mut instruction.results {
            let copy = self.new_value(self.ty(*result));
            copies.insert(std::mem::replace(result, copy), copy);
        }
        self.push(instruction);
        copies[&value]
    }
}
