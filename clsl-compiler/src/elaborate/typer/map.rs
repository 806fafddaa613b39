//! Maps: code that runs for each element of some tiles, and gives the elements of another.
//!
//! A map is a branch on [`TileOp::Each`]. Any invocation may run it for any element, and several for
//! one, so it may do nothing but compute.

use super::Typer;
use crate::builtins::{Effect, Needs};
use crate::elaborate::draft::Enclosing;
use crate::elaborate::meaning::{Argument, Env, Meaning};
use crate::fault::Fault;
use crate::folding::Marks;
use crate::tree::{Body, OriginId, Statement, TileOp, TreeOp, ValueId};
use crate::types::{Length, Shape, Type};
use crate::{ErrorKind, Form, LibraryId};
use clsl_ir::Scalar;

/// A map whose code is being made.
#[must_use]
pub struct Map {
    shape: [Length; 2],
    test: ValueId,
    enclosing: Enclosing,
    /// How many statements of its arm take the elements.
    taken: usize,
    /// Where its own locals and labels start.
    first: Marks,
}

impl Typer<'_, '_> {
    /// Begins a map over `operands`, and gives them with an element in place of each tile. Its shape is
    /// `stated`, or else the least that they all broadcast to.
    pub fn begin_map(
        &mut self,
        form: &Form,
        operands: &[Argument],
        stated: Option<[Length; 2]>,
    ) -> Option<(Map, Vec<Argument>)> {
        self.check_tile_stage(form)?;
        let shape = self.common_shape(form, operands, stated)?;
        let is_tile =
            |this: &Self, operand: &Argument| this.draft.tile_of(&operand.meaning).is_some();
        let tiles = Vec::from_iter(
            operands.iter().map(|it| is_tile(self, it).then(|| self.tile(it, form)).flatten()),
        );
        let each =
            TreeOp::Tile { op: TileOp::Each(shape.clone()), operands: Vec::new(), place: None };
        let test = self.draft.value(each, Type::scalar(Scalar::Bool), form);
        let (enclosing, first) = (self.draft.begin(), Marks::of(self.draft.body()));
        let mut elements = operands.to_vec();
        for (element, tile) in elements.iter_mut().zip(tiles) {
            let Some((tile, ty)) = tile else { continue };
            let op = TreeOp::Tile { op: TileOp::Element, operands: vec![tile], place: None };
            element.meaning =
                Meaning::Value(self.draft.value(op, Type::Number(ty.scalar, Shape::SCALAR), form));
        }
        let taken = self.draft.statements().len();
        Some((Map { shape, test, enclosing, taken, first }, elements))
    }

    fn common_shape(
        &mut self,
        form: &Form,
        operands: &[Argument],
        stated: Option<[Length; 2]>,
    ) -> Option<[Length; 2]> {
        const ONE: Length = Length::Fixed(1);
        let is_stated = stated.is_some();
        let mut shape = stated.unwrap_or([ONE; 2]);
        for operand in operands {
            let Some(ty) = self.draft.tile_of(&operand.meaning) else { continue };
            let before = self.draft.types().spell_shape(&shape);
            for (common, own) in shape.iter_mut().zip(&ty.shape) {
                if *common == ONE && !is_stated {
                    *common = own.clone();
                } else if *own != ONE && own != common {
                    let need = format!("{} works on tiles of the shape {before}", form.opening());
                    let advice = " Along each axis, the lengths must be the same or 1.";
                    return self.wrong_type(operand, &need, advice);
                }
            }
        }
        Some(shape)
    }

    /// The row or the column of the element in hand.
    pub fn tile_index(&mut self, axis: usize, form: &Form) -> ValueId {
        let op = TreeOp::Tile { op: TileOp::Index(axis), operands: Vec::new(), place: None };
        self.draft.value(op, Type::scalar(Scalar::Uint), form)
    }

    /// Gives the tile of the elements that `value` stands for, unless that was refused.
    pub fn end_map(&mut self, map: Map, value: Option<Meaning>, form: &Form) -> Option<Meaning> {
        let mut faults = Vec::new();
        let code = self.draft.statements().get(map.taken..).unwrap_or_default();
        find_effects(self.draft.body(), code, map.first, &mut faults);
        let is_refused = !faults.is_empty();
        self.reporter.report_all(self.draft.body(), faults);
        let value =
            value.filter(|value| !is_refused && !matches!(value, Meaning::Unknown)).map(|value| {
                let meaning = self.draft.settle(value, form);
                Argument { form: form.clone(), env: Env::global(LibraryId::PRELUDE), meaning }
            });
        let ty = value.as_ref().and_then(|value| self.mapped_type(value, map.shape));
        let (Some(ty), Some(Meaning::Value(value))) = (ty, value.map(|value| value.meaning)) else {
            if !self.draft.is_reachable() && !is_refused {
                self.error::<()>(
                    ErrorKind::NoValue,
                    form,
                    "the function of this map never gives a value.",
                );
            }
            self.draft.end(map.enclosing);
            return None;
        };
        let result = self.draft.temporary(ty);
        let give =
            |operands| TreeOp::Tile { op: TileOp::Yield, operands, place: Some(result.clone()) };
        self.draft.emit(give(vec![value]), Vec::new(), form);
        let arms = self.draft.begin_second_arm(map.enclosing);
        self.draft.emit(give(Vec::new()), Vec::new(), form);
        self.draft.end_if(arms, map.test, form);
        Some(Meaning::Place(result))
    }
}

/// Adds a fault for each thing among `statements` that does more than compute.
fn find_effects(body: &Body, statements: &[Statement], first: Marks, faults: &mut Vec<Fault>) {
    for statement in statements {
        match statement {
            Statement::Do(it) => faults
                .extend(effect(body, &it.op, first).map(|deed| refusal(body, it.origin, &deed))),
            Statement::If { then, otherwise, .. } => {
                [then, otherwise].into_iter().for_each(|arm| find_effects(body, arm, first, faults))
            }
            Statement::Block { body: inner, .. } | Statement::Loop { body: inner, .. } => {
                find_effects(body, inner, first, faults)
            }
            Statement::Exit { label, origin, .. } if (label.0 as usize) < first.labels => {
                faults.push(refusal(body, *origin, "leaves it"))
            }
            Statement::Exit { .. } => {}
        }
    }
    faults.truncate(1);
}

fn effect(body: &Body, op: &TreeOp, first: Marks) -> Option<String> {
    let is_tile = |place: &&crate::tree::Place| matches!(place.ty, Type::Tile(_));
    Some(match op {
        TreeOp::Tile { op: TileOp::Index(_), .. } => return None,
        TreeOp::Tile { .. } => "works on a whole tile".into(),
        _ if op.read().filter(is_tile).is_some() => {
            "is a whole tile. Pass it to TILE-MAP too, to be given its element".into()
        }
        TreeOp::Atomic { .. } => "is an atomic".into(),
        TreeOp::Report(_) => "reports to the host".into(),
        TreeOp::UniformCopy { .. } => "works with other invocations".into(),
        TreeOp::Primitive { row, .. } if row.behaviour.needs != Needs::Nothing => {
            "works with other invocations".into()
        }
        TreeOp::Primitive { row, .. } if row.behaviour.effect != Effect::None => {
            "has an effect".into()
        }
        _ => {
            let place = op
                .written()
                .filter(|it| it.local().is_none_or(|id| (id.0 as usize) < first.locals))?;
            format!("writes to {}, which is outside it", body.root(place.root).0)
        }
    })
}

fn refusal(body: &Body, origin: OriginId, deed: &str) -> Fault {
    let message = format!(
        "a function that is mapped over a tile may only compute, since any invocation may run it for any element. {} {deed}.",
        body.origin(body.written(origin)).form.brief()
    );
    Fault::new(ErrorKind::Uniformity, origin, message)
}
