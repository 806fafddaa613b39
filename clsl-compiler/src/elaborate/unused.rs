//! The warning `:unused-value`: a statement that only gives a value, and a fragment's second value.
//!
//! A function may give a value that only some callers want. So what it ends with is never judged,
//! and the call is judged as a whole. A macro's call is judged likewise.

use super::draft::{Draft, Point};
use super::meaning::{Argument, Call, Callee, Meaning, Values};
use super::special::Handler;
use crate::builtins::{Effect, Primitive};
use crate::fault::Fault;
use crate::tree::{
    Literal, OriginId, Place, Root, Statement, TreeOp, ValueId, WriteSource, each_instruction,
};
use crate::{Form, FormKind, Warning};
use clsl_ir::{Access, Stage};
use std::collections::{BTreeMap, BTreeSet};

/// What is known of the innermost form whose value is not wanted.
#[derive(Default)]
pub struct Unused {
    disuse: Disuse,
    role: FormRole,
    /// The form that gave the value in which it ended.
    dropped: Option<Form>,
    /// In a fragment shader, the first value of each `values` that gave only that, and its second form.
    first_values: BTreeMap<ValueId, Option<OriginId>>,
}

/// Why a form's value is not wanted.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Disuse {
    /// Its place in the source drops it.
    Statement,
    /// It ends the expansion of a macro's call that is a statement.
    Expansion,
    /// It is a result, which this caller happens not to want.
    #[default]
    Result,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum FormRole {
    /// A primitive that only computes. It is idle even if its arguments have effects.
    Computation,
    /// An atom, or a form that reads or builds data.
    #[default]
    Data,
    /// A call of a function or a macro.
    Call,
    /// A `funcall`, which is right for other functions than this one.
    Funcall,
    /// `and` or `or`, whose last form may be a test only to fit in.
    ShortCircuit,
    /// A form that has effects, or that passes on what its last form gives.
    Other,
}

/// How things stood before a run of statements.
pub struct Outer {
    disuse: Disuse,
    dropped: Option<Form>,
}

/// How things stood before a form whose value is not wanted.
pub struct Watch {
    disuse: Disuse,
    role: FormRole,
    dropped: Option<Form>,
    start: Point,
    locals: u32,
    labels: u32,
}

fn only_computes(row: &Primitive) -> bool {
    !row.results.is_empty() && matches!(row.behaviour.effect, Effect::None | Effect::Cooperates)
}

fn role(callee: &Callee, call: Call) -> FormRole {
    match callee {
        Callee::Primitive(row) if only_computes(row) => FormRole::Computation,
        Callee::Primitive(_) => FormRole::Other,
        Callee::Closure(_) | Callee::Supplied(_) | Callee::Macro(..) => FormRole::Call,
        Callee::Constructor(_) | Callee::Accessor(..) => FormRole::Data,
        Callee::Special(row) => match (row.name, row.handler, call.arguments) {
            // This states a variable's type.
            ("THE", _, [_, variable]) if variable.symbol().is_some() => FormRole::Other,
            ("FUNCALL", ..) => FormRole::Funcall,
            ("AND" | "OR", ..) => FormRole::ShortCircuit,
            ("BITCAST" | "MAKE-ARRAY" | "VALUES" | "LAMBDA" | "FUNCTION" | "LOOP", ..)
            | ("GRADIENT" | "DERIVATIVE", ..) => FormRole::Data,
            (_, Handler::Form(_), _) => FormRole::Other,
            _ => FormRole::Data,
        },
    }
}

/// Whether `statements` read `form` from a place that the shader may write.
fn is_writable(draft: &Draft, statements: &[Statement], form: &Form) -> bool {
    let (body, mut found) = (draft.body(), false);
    each_instruction(statements, &mut |instruction| {
        if let TreeOp::Load { place, .. } = &instruction.op
            && body.origin(instruction.origin).form.span == form.span
        {
            found = match place.root {
                Root::Local(id) => {
                    body.local(id).frozen.is_none() && !body.local(id).name.is_empty()
                }
                Root::Buffer(index) => {
                    body.signature.bindings[index as usize].access != Access::Read
                }
                Root::Shared(_) => true,
                Root::Uniform(_) => false,
            };
        }
    });
    found
}

fn advice(form: &Form, role: FormRole, is_place: impl Fn(&Form) -> bool) -> String {
    let instead = |head: &str, parts: &[Form]| {
        let parts: Vec<String> = parts.iter().map(Form::brief).collect();
        format!("To change {}, write ({head} {}).", parts[0], parts.join(" "))
    };
    match (role, form.head(), form.list().unwrap_or_default()) {
        (FormRole::Computation, Some(head), [_, parts @ ..])
            if parts.first().is_some_and(is_place) =>
        {
            match (head, parts.len()) {
                ("=" | "EQL", 2) => instead("SETF", parts),
                ("+", 2) | ("1+", 1) => instead("INCF", parts),
                ("-", 2) | ("1-", 1) => instead("DECF", parts),
                _ => "It changes none of its arguments: store the value with SETF.".into(),
            }
        }
        (FormRole::Call, ..) => {
            "It changes none of its arguments: store the value with SETF.".into()
        }
        _ => "Store it, return it, or remove the form.".into(),
    }
}

impl Unused {
    /// Before forms that are run for their effects alone.
    pub fn begin_statements(&mut self) -> Outer {
        Outer {
            disuse: std::mem::replace(&mut self.disuse, Disuse::Statement),
            dropped: self.dropped.take(),
        }
    }

    pub fn end_statements(&mut self, outer: Outer) {
        (self.disuse, self.dropped) = (outer.disuse, outer.dropped);
    }

    /// For the body of a compute shader, whose last form is a statement too.
    pub fn end_in_statement(&mut self) {
        self.disuse = Disuse::Statement;
    }

    /// Before what `return` is given, which is a result wherever the `return` stands.
    pub fn begin_result(&mut self) -> Disuse {
        std::mem::take(&mut self.disuse)
    }

    pub fn end_result(&mut self, outer: Disuse) {
        self.disuse = outer;
    }

    /// Before `form`, whose value is not wanted.
    pub fn watch(&mut self, draft: &Draft, form: &Form) -> Watch {
        let watch = Watch {
            disuse: self.disuse,
            role: std::mem::take(&mut self.role),
            dropped: self.dropped.take(),
            start: draft.position(),
            locals: draft.body().locals.len() as u32,
            labels: draft.body().labels,
        };
        // A symbol macro is judged by its name, and not again by what it stands for.
        if form.symbol().is_some() {
            self.disuse = Disuse::Result;
        }
        watch
    }

    /// Once the form being watched is known to call `callee`.
    pub fn watch_callee(&mut self, callee: &Callee, call: Call) {
        self.role = role(callee, call);
        self.disuse = match (callee, self.role, self.disuse) {
            (Callee::Macro(..), _, Disuse::Statement | Disuse::Expansion) => Disuse::Expansion,
            (_, FormRole::Call | FormRole::Funcall | FormRole::ShortCircuit, _) => Disuse::Result,
            (.., disuse) => disuse,
        };
    }

    /// After the form being watched, which gave `values`.
    pub fn judge(
        &mut self,
        draft: &mut Draft,
        watch: Watch,
        form: &Form,
        values: &Values,
        is_sketch: bool,
    ) -> Option<Fault> {
        let role = std::mem::replace(&mut self.role, watch.role);
        // `nil` and `t` fill the arms that have nothing to do.
        let is_filler = |meaning: &Meaning| matches!(meaning, Meaning::Value(value) if matches!(draft.notes(*value).literal, Some(Literal::Bool(_))));
        let gives = role != FormRole::ShortCircuit
            && values.iter().flatten().any(|meaning| !is_filler(meaning));
        let inner = self.dropped.take();
        let dropped =
            if gives || role == FormRole::Computation { Some(form.clone()) } else { inner };
        let culprit = match (watch.disuse, role, &dropped) {
            (Disuse::Statement, FormRole::Computation, _) => Some(form),
            (Disuse::Expansion, FormRole::Computation, _) if form.made_by.is_none() => Some(form),
            (Disuse::Statement, _, Some(dropped)) => culprit(form, role, dropped, is_sketch)
                .filter(|_| !has_effect(draft.since(watch.start), &watch)),
            _ => None,
        };
        let is_told = culprit.is_some();
        let fault = culprit.filter(|_| draft.is_reachable()).map(|culprit| {
            let role = if matches!(role, FormRole::Call | FormRole::Data) {
                role
            } else {
                FormRole::Computation
            };
            let message = format!(
                "{} only gives a value, and nothing uses it. {}",
                culprit.brief(),
                advice(culprit, role, |part| is_writable(draft, draft.since(watch.start), part))
            );
            Fault::new(Warning::UnusedValue, draft.origin(culprit), message)
        });
        self.disuse = watch.disuse;
        self.dropped = dropped.filter(|_| !is_told).or(watch.dropped);
        fault
    }

    /// For a `values` form, of which a fragment shader's colour may be the first.
    pub fn note_values(&mut self, draft: &mut Draft, arguments: &[Argument], want: usize) {
        if let [Argument { meaning: Meaning::Value(first), .. }, others @ ..] = arguments
            && want == 1
            && draft.signature_mut().stage == Some(Stage::Fragment)
        {
            let second = others.first().map(|second| draft.origin(&second.form));
            self.first_values.insert(*first, second);
        }
    }

    /// Finds each `values` whose first value became `colour`, directly or as an arm of a branch.
    pub fn second_colours(&mut self, draft: &Draft, colour: ValueId) -> Vec<Fault> {
        let first_values = std::mem::take(&mut self.first_values);
        if first_values.is_empty() {
            return Vec::new();
        }
        let mut instructions = Vec::new();
        each_instruction(draft.statements(), &mut |instruction| instructions.push(instruction));
        let (mut values, mut joins) = (BTreeSet::from([colour]), BTreeSet::new());
        for instruction in instructions.into_iter().rev() {
            let is_followed =
                |value: &ValueId| values.contains(value) && !first_values.contains_key(value);
            match &instruction.op {
                TreeOp::Load { place: Place { root: Root::Local(local), path, .. }, .. }
                    if instruction.results.iter().any(is_followed)
                        && path.is_empty()
                        && draft.body().local(*local).name.is_empty() =>
                {
                    joins.insert(Root::Local(*local));
                }
                TreeOp::Write { place, source: WriteSource::Value(value), .. }
                    if joins.contains(&place.root) =>
                {
                    values.insert(*value);
                }
                _ => {}
            }
        }
        let warn = |second: OriginId| {
            let message = format!(
                "{} is dropped, because a fragment shader draws into one image unless its options \
                 say more. Write :COLORS 2 for a second image, or :DEPTH T for a depth.",
                draft.body().origin(second).form.brief()
            );
            Fault::new(Warning::UnusedValue, second, message)
        };
        values.iter().filter_map(|value| *first_values.get(value)?).map(warn).collect()
    }
}

/// The form to name, if the statement `form`, which ended in `dropped`, turns out to do nothing.
fn culprit<'f>(
    form: &'f Form,
    role: FormRole,
    dropped: &'f Form,
    is_sketch: bool,
) -> Option<&'f Form> {
    // A function that gives a bare number stands in for one that does something.
    let is_stub = matches!(dropped.kind, FormKind::Integer(_) | FormKind::Float(_));
    match role {
        FormRole::Data => Some(form),
        // A sketch leaves calls out, and their effects with them.
        FormRole::Call if !is_sketch && !is_stub => Some(form),
        FormRole::Funcall | FormRole::ShortCircuit if !is_sketch && dropped.list().is_some() => {
            Some(dropped)
        }
        _ => None,
    }
}

/// Whether any of them has an effect that lasts. It looks from the end, where an effect mostly is.
fn has_effect(statements: &[Statement], since: &Watch) -> bool {
    statements.iter().rev().any(|statement| match statement {
        Statement::Do(instruction) => match &instruction.op {
            TreeOp::Primitive { row, .. } => !only_computes(row),
            TreeOp::Write { place, .. } => {
                !matches!(place.root, Root::Local(local) if local.0 >= since.locals)
            }
            TreeOp::Atomic { .. }
            | TreeOp::UniformCopy { .. }
            | TreeOp::Report(_)
            | TreeOp::Output(_) => true,
            _ => false,
        },
        Statement::If { then, otherwise, .. } => {
            has_effect(then, since) || has_effect(otherwise, since)
        }
        Statement::Block { body, .. } | Statement::Loop { body, .. } => has_effect(body, since),
        Statement::Exit { label, .. } => label.0 < since.labels,
    })
}
