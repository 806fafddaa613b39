//! The typed tree while it is being built. It builds what it is told to, and refuses nothing.

mod control;
mod locals;
mod origins;
mod values;

pub use control::{Enclosing, Point};
pub use origins::Surroundings;

use super::meaning::Argument;
use crate::Form;
use crate::folding::Marks;
use crate::infer::{Class, Inference, Var};
use crate::signature::Signature;
use crate::tree::{Body, Statement, Tree, TreeInstruction, TreeOp, ValueId};
use crate::types::{Shape, Type};
use crate::warning::Warnings;
use clsl_ir::Scalar;
use std::rc::Rc;
use values::Notes;

#[derive(Default)]
pub struct Draft {
    body: Body,
    /// The innermost block so far.
    statements: Vec<Statement>,
    /// What makes the constants that are used, which stands before all else.
    prologue: Vec<Statement>,
    /// Whether anything comes to this point. What is made where nothing does is dropped.
    is_reachable: bool,
    /// For each label, whether anything exits by it.
    is_exited: Vec<bool>,
    /// Where the constant expression in hand began.
    constant_start: Option<Marks>,
    surroundings: Surroundings,
    /// What the declarations at the head of the innermost form allow.
    allowed: Warnings,
    /// For each value.
    notes: Vec<Notes>,
    /// For each local.
    holdings: Vec<Holding>,
    instructions: usize,
}

/// Who holds a local.
enum Holding {
    /// Nobody but whoever is given it, who may keep it in place of a copy.
    Unclaimed,
    /// It has a name, or a second reference.
    Claimed,
    /// It is a use of a `defconstant` that is an array or a struct.
    Table,
    /// It is a variable that holds a number, and started as this.
    Variable(Rc<Argument>),
    /// It names the length of a parameter's axis.
    Axis(Form, crate::types::Length),
}

impl Draft {
    /// Origin 0 is the definition's `name`, for what is wrong with the whole of it.
    pub fn new(name: &Form) -> Draft {
        let mut draft = Draft { is_reachable: true, ..Draft::default() };
        draft.origin(name);
        draft
    }

    pub fn finish(mut self) -> Tree {
        self.close_outermost_allow_scope();
        self.prologue.append(&mut self.statements);
        Tree { body: self.body, statements: self.prologue }
    }

    pub fn body(&self) -> &Body {
        &self.body
    }

    pub fn signature(&self) -> &Signature {
        &self.body.signature
    }

    pub fn signature_mut(&mut self) -> &mut Signature {
        &mut self.body.signature
    }

    /// How many have been made, reachable or not.
    pub fn instructions(&self) -> usize {
        self.instructions
    }

    /// Adds an instruction for `form`, with a result of each of `types`.
    pub fn emit(&mut self, op: TreeOp, types: Vec<Type>, form: &Form) -> Vec<ValueId> {
        self.instructions += 1;
        let mut results = Vec::with_capacity(types.len());
        for ty in types {
            results.push(self.new_value(ty));
        }
        let origin = self.origin(form);
        self.push(Statement::Do(TreeInstruction { op, results: results.clone(), origin }));
        results
    }

    /// As [`emit`](Self::emit), with one result.
    pub fn value(&mut self, op: TreeOp, ty: Type, form: &Form) -> ValueId {
        self.instructions += 1;
        let (value, origin) = (self.new_value(ty), self.origin(form));
        self.push(Statement::Do(TreeInstruction { op, results: vec![value], origin }));
        value
    }

    fn new_value(&mut self, ty: Type) -> ValueId {
        self.body.values.push(ty);
        self.notes.push(Notes::NONE);
        ValueId(self.notes.len() as u32 - 1)
    }

    fn push(&mut self, statement: Statement) {
        if self.is_reachable {
            self.statements.push(statement);
        }
    }

    pub fn type_of(&self, value: ValueId) -> Type {
        self.body.values[value.0 as usize].clone()
    }

    pub fn number(&self, value: ValueId) -> (Var, Shape) {
        self.body.number(value)
    }

    pub fn scalar(&self, value: ValueId) -> Scalar {
        self.body.scalar(value)
    }

    pub fn types(&self) -> &Inference {
        &self.body.types
    }

    /// Whether only one scalar type is left for `value`.
    pub fn is_settled(&self, value: ValueId) -> bool {
        self.body.types.class(self.body.number(value).0).is_single()
    }

    pub fn fresh(&mut self, class: Class) -> Var {
        self.body.types.fresh(class)
    }

    pub fn restrict(&mut self, var: Var, class: Class) -> bool {
        self.body.types.restrict(var, class)
    }

    /// Makes an open integer type an `:int64`, which nobody asked for.
    pub fn widen(&mut self, var: Var) {
        let is_open = !self.body.types.class(var).is_single();
        if is_open && self.restrict(var, Class::of(&[Scalar::Int64])) {
            self.body.widened.push(var);
        }
    }

    pub fn unify(&mut self, first: Var, second: Var) -> bool {
        self.body.types.unify(first, second)
    }

    pub fn unify_types(&mut self, first: &Type, second: &Type) -> bool {
        self.body.types.unify_types(first, second)
    }
}
