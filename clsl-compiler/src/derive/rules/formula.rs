//! The formulas in the rows of the built-ins, as code.

use crate::builtins::{self, Arity};
use crate::derive::code::{Maker, wide};
use crate::read::read_text;
use crate::tree::{Literal, TreeInstruction, TreeOp, ValueId};
use crate::types::{Shape, Type};
use crate::{Form, FormKind, LibraryId};
use clsl_ir::Scalar;
use std::rc::Rc;

/// What the names in a formula stand for.
#[derive(Clone)]
pub struct Names {
    values: Vec<(Rc<str>, ValueId)>,
    /// The type that it is worked in.
    pub scalar: Scalar,
}

impl Names {
    pub fn new(scalar: Scalar) -> Names {
        Names { values: Vec::new(), scalar }
    }

    pub fn of_operands(m: &mut Maker, instruction: &TreeInstruction) -> Names {
        let scalar = wide(m.body.scalar(instruction.results[instruction.results.len() - 1]));
        let names = Names::new(scalar);
        ["A", "B", "C"]
            .into_iter()
            .zip(instruction.op.operands())
            .fold(names, |names, (name, operand)| names.with(name, m.widen(operand)))
    }

    /// With the last result too.
    pub fn of(m: &mut Maker, instruction: &TreeInstruction) -> Names {
        Names::of_operands(m, instruction)
            .with("Y", m.widen(instruction.results[instruction.results.len() - 1]))
    }

    pub fn with(mut self, name: &str, value: ValueId) -> Names {
        self.values.push((name.into(), value));
        self
    }

    pub fn evaluate(&self, m: &mut Maker, text: &str) -> ValueId {
        let forms = read_text(text, LibraryId::PRELUDE, &mut |_| 0);
        self.value(m, &forms.expect("a row's formula is Lisp")[0], self.scalar)
    }

    /// A literal is a `scalar`.
    fn value(&self, m: &mut Maker, form: &Form, scalar: Scalar) -> ValueId {
        let (head, arguments) = match &form.kind {
            FormKind::Integer(number) => return m.integer(scalar, *number),
            FormKind::Float(number) => return m.float(scalar, *number),
            FormKind::List(parts) => (form.head().unwrap_or_default(), &parts[1..]),
            _ => return self.named(m, form.name().unwrap_or_default(), scalar),
        };
        match (head, arguments) {
            ("LET", [bindings, body]) => {
                let entries = bindings
                    .list()
                    .into_iter()
                    .flatten()
                    .filter_map(|entry| entry.head().zip(entry.list()));
                let names = entries.fold(self.clone(), |names, (name, parts)| {
                    names.with(name, self.value(m, &parts[1], scalar))
                });
                names.value(m, body, scalar)
            }
            ("LIKE", [number]) => {
                let number = self.value(m, number, scalar);
                m.convert(number, self.scalar)
            }
            ("SWIZZLE", [vector, indices @ ..]) => {
                let vector = self.value(m, vector, scalar);
                let index = |form: &Form| {
                    if let FormKind::Integer(index) = form.kind { index as u32 } else { 0 }
                };
                m.gather(
                    indices.iter().map(|it| (vector, index(it))).collect(),
                    Shape::vector(indices.len() as u32),
                )
            }
            _ => self.call(m, head, arguments),
        }
    }

    fn named(&self, m: &mut Maker, name: &str, scalar: Scalar) -> ValueId {
        match name {
            "LANE" => m.call("SUBGROUP-INVOCATION-ID", &[]),
            "INFINITY" => m.value(TreeOp::Literal(Literal::Greatest), Type::scalar(scalar)),
            _ => {
                self.values
                    .iter()
                    .rfind(|it| &*it.0 == name)
                    .expect("a formula names only what it has")
                    .1
            }
        }
    }

    fn call(&self, m: &mut Maker, name: &str, arguments: &[Form]) -> ValueId {
        let is_literal =
            |form: &Form| matches!(form.kind, FormKind::Integer(_) | FormKind::Float(_));
        let known = Vec::from_iter(
            arguments.iter().map(|it| (!is_literal(it)).then(|| self.value(m, it, self.scalar))),
        );
        let scalars = known.iter().flatten().map(|it| m.body.scalar(*it));
        let scalar = { scalars }.find(|it| *it != Scalar::Bool).unwrap_or(self.scalar);
        let operands = Vec::from_iter(
            known
                .into_iter()
                .zip(arguments)
                .map(|(known, form)| known.unwrap_or_else(|| self.value(m, form, scalar))),
        );
        let row = builtins::find(name).expect("a formula calls only rows");
        match (row.call, &operands[..]) {
            (Arity::Fold(_, shorter) | Arity::Or(shorter), [_]) => m.call(shorter, &operands),
            (Arity::Fold(..), [first, others @ ..]) => {
                others.iter().fold(*first, |all, next| m.call(name, &[all, *next]))
            }
            _ => m.call(name, &operands),
        }
    }
}
