//! A `defconstant` that is an array or a struct: worked out once for each scalar type that it is
//! used at, however often it is used.
//!
//! Its first use reads its definition to learn its type. Each use is then only a local of that
//! type, with a scalar of its own to be inferred. Once that is known, the local is given its numbers.

use super::solve::TableUse;
use super::underflow::vanishes;
use super::{Elaborator, Meaning};
use crate::Form;
use crate::infer::{Class, Var};
use crate::names::ItemId;
use crate::tree::{Body, Literal, Place, Statement, Table, TreeOp, each_instruction};
use crate::types::{Array, Shape, Type};
use clsl_ir::Scalar;
use std::collections::BTreeMap;
use std::rc::Rc;

/// The tables that one definition has used.
#[derive(Default)]
pub struct Tables {
    outlines: BTreeMap<ItemId, Rc<Outline>>,
    /// By the index of the scalar type, which a table of structs does not have.
    contents: BTreeMap<(ItemId, Option<usize>), Rc<Table>>,
}

/// What every use of a table has in common.
struct Outline {
    ty: Type,
    /// The types that its numbers may have, unless they are in structs.
    class: Option<Class>,
    /// One of each kind of literal that matters to a use, whatever the type's numbers turn out to be.
    telling: Vec<(Literal, Form)>,
}

/// A literal that is past a narrower type can decide a type, and one that vanishes is warned of.
const TELLING: [fn(Literal) -> bool; 5] = [
    |literal| is_between(literal, i32::MAX.into(), u32::MAX.into()),
    |literal| is_between(literal, u32::MAX.into(), i64::MAX.into()),
    |literal| is_between(literal, i64::MAX.into(), i128::MAX),
    |literal| vanishes(literal, Scalar::Half),
    |literal| vanishes(literal, Scalar::Float),
];

fn is_between(literal: Literal, above: i128, most: i128) -> bool {
    matches!(literal, Literal::Integer(number) if above < number && number <= most)
}

impl Outline {
    /// Of a table of type `ty`, which `statements` make.
    fn new(body: &Body, ty: &Type, statements: &[Statement]) -> Outline {
        let scalar = ty.innermost_number();
        let mut telling = [const { None }; TELLING.len()];
        each_instruction(statements, &mut |instruction| {
            let TreeOp::Literal(literal) = instruction.op else { return };
            let own = body.number(instruction.results[0]).0;
            for (found, tells) in telling.iter_mut().zip(TELLING) {
                if found.is_none()
                    && tells(literal)
                    && scalar.is_some_and(|scalar| body.types.are_one(scalar, own))
                {
                    *found = Some((literal, body.origin(instruction.origin).form.clone()));
                }
            }
        });
        Outline {
            ty: ty.clone(),
            class: scalar.map(|scalar| body.types.class(scalar)),
            telling: telling.into_iter().flatten().collect(),
        }
    }
}

impl Elaborator<'_, '_> {
    /// What the constant `item` means where `name` names it.
    pub(super) fn constant_or_table(&mut self, item: ItemId, name: &Form) -> Option<Meaning> {
        if !self.tables.outlines.contains_key(&item) {
            let (outer, errors) = (std::mem::take(&mut self.pending), self.reporter.errors());
            let (start, tiny) = (self.draft.position(), self.tiny_literals.count());
            let made = match self.read_constant(item, name) {
                Some(Meaning::Place(made)) if self.reporter.errors() == errors => made,
                other => {
                    self.pending.put_after(outer);
                    return other;
                }
            };
            let faults =
                std::mem::replace(&mut self.pending, outer).settle_constraints(&mut self.draft);
            self.report_all(faults);
            self.tiny_literals.truncate(tiny);
            let statements = self.draft.take_since(start);
            let outline = Outline::new(self.draft.body(), &made.ty, &statements);
            self.tables.outlines.insert(item, Rc::new(outline));
        }
        Some(Meaning::Place(self.use_table(item, name)))
    }

    fn use_table(&mut self, item: ItemId, name: &Form) -> Place {
        let outline = self.tables.outlines[&item].clone();
        let mut ty = outline.ty.clone();
        if let Some(class) = outline.class.filter(|class| !class.is_single()) {
            let scalar = self.draft.fresh(class);
            ty = with_scalar(&ty, scalar);
            for (literal, form) in &outline.telling {
                self.typer().typed_literal(*literal, Type::Number(scalar, Shape::SCALAR), form);
            }
        }
        let (place, surroundings) = (self.draft.table_local(ty), self.draft.surroundings());
        let used = TableUse { item, name: name.clone(), place: place.clone(), surroundings };
        self.pending.tables.push(used);
        place
    }

    /// Gives a use its numbers, now that its type is as settled as it will be.
    pub(super) fn fill_table(&mut self, used: &TableUse) {
        let scalar = used.place.ty.innermost_number();
        let key = (used.item, scalar.map(|scalar| self.draft.types().scalar(scalar) as usize));
        let table = self.tables.contents.get(&key).cloned().or_else(|| {
            // Its first use was charged for it, so it is charged again only if this must be repeated.
            let budget = self.budget.set_aside(self.draft.instructions());
            let table = self.work_out_table(used);
            self.budget.resume(budget, self.draft.instructions(), table.is_none());
            table
        });
        self.tables.contents.extend(table.clone().map(|table| (key, table)));
        self.draft.give_table(&used.place, table);
    }

    /// Reads the definition at the type of a use. None if it has a mistake, or does not fold.
    fn work_out_table(&mut self, used: &TableUse) -> Option<Rc<Table>> {
        let TableUse { item, name, place, surroundings } = used;
        let (outer, errors) = (self.draft.surroundings(), self.reporter.errors());
        let (outer_pending, tiny) = (std::mem::take(&mut self.pending), self.tiny_literals.count());
        self.draft.restore(surroundings.clone());
        let enclosing = self.draft.begin_constant();
        let made = match self.read_constant(*item, name) {
            Some(Meaning::Place(made)) if self.draft.unify_types(&made.ty, &place.ty) => Some(made),
            _ => None,
        };
        let (statements, start) = self.draft.end_constant(enclosing);
        // The tables that it uses are worked out from here, so they count as lying deeper.
        self.deeper(name, |this| {
            this.solve();
            Some(())
        });
        self.tiny_literals.truncate(tiny);
        self.pending = outer_pending;
        self.draft.restore(outer);
        let made =
            made.filter(|_| self.reporter.errors() == errors && !self.reporter.has_given_up())?;
        let bits = (self.fold)(self.draft.body(), start, &statements, &made).and_then(|folded| {
            let known = folded.scalars.iter().map(|number| folded.builder.known(number.id));
            known.collect::<Option<Vec<u64>>>()
        });
        if bits.is_none() {
            // It folds at the type that Rust is given, but not at this one. So the shader computes it.
            self.draft.add_to_prologue(statements);
            let enclosing = self.draft.begin_reachable();
            self.draft.write(place, &Meaning::Place(made), true, name);
            self.draft.end_in_prologue(enclosing);
        }
        Some(Rc::new(Table::new(&place.ty, &bits?)))
    }
}

/// An array like `ty`, whose numbers are of `scalar`.
fn with_scalar(ty: &Type, scalar: Var) -> Type {
    match ty {
        Type::Number(_, shape) => Type::Number(scalar, *shape),
        Type::Array(array) => Type::Array(Rc::new(Array {
            element: with_scalar(&array.element, scalar),
            length: array.length.clone(),
            rank: array.rank,
        })),
        Type::Struct(_) | Type::Image(_) | Type::Tile(_) => ty.clone(),
    }
}
