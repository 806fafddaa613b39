//! The warning `:unused-value`: a statement that only gives a value, and a fragment's second value.
//!
//! A function may give a value that only some callers want. So what it ends with is never judged,
//! and the call is judged as a whole. A macro's call is judged likewise.

use super::scope::{Callee, Env};
use super::special::Handler;
use super::{Argument, Call, Elaborator, Meaning, Values};
use crate::builtins::{Effect, Primitive};
use crate::check::Fault;
use crate::tree::{Literal, Op, OriginId, Place, Root, Source, Statement, Value, each_instruction};
use crate::{Form, FormKind, Warning};
use clsl_ir::Stage;
use std::collections::{BTreeMap, BTreeSet};

/// What is known of the innermost form whose value is not wanted.
#[derive(Default)]
pub struct Unused {
    position: Position,
    role: Role,
    /// The form that gave the value in which it ended.
    dropped: Option<Form>,
    /// In a fragment shader, the first value of each `values` that gave only that, and its second form.
    first_values: BTreeMap<Value, Option<OriginId>>,
}

/// Why a form's value is not wanted.
#[derive(Clone, Copy, Default, PartialEq)]
enum Position {
    /// Its place in the source drops it.
    Statement,
    /// It ends the expansion of a macro's call that is a statement.
    Expansion,
    /// It is a result, which this caller happens not to want.
    #[default]
    Result,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Role {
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

/// How things stood before a form whose value is not wanted.
pub struct Watch {
    position: Position,
    role: Role,
    dropped: Option<Form>,
    statements: usize,
    locals: u32,
    labels: u32,
}

fn only_computes(row: &Primitive) -> bool {
    !row.results.is_empty() && matches!(row.behaviour.effect, Effect::None | Effect::Cooperates)
}

fn role(callee: &Callee, call: Call) -> Role {
    match callee {
        Callee::Primitive(row) if only_computes(row) => Role::Computation,
        Callee::Primitive(_) => Role::Other,
        Callee::Closure(_) | Callee::Supplied(_) | Callee::Macro(..) => Role::Call,
        Callee::Constructor(_) | Callee::Accessor(..) => Role::Data,
        Callee::Special(row) => match (row.name, row.handler, call.arguments) {
            // This states a variable's type.
            ("THE", _, [_, variable]) if variable.symbol().is_some() => Role::Other,
            ("FUNCALL", ..) => Role::Funcall,
            ("AND" | "OR", ..) => Role::ShortCircuit,
            ("BITCAST" | "MAKE-ARRAY" | "VALUES" | "LAMBDA" | "FUNCTION" | "LOOP", ..) => {
                Role::Data
            }
            (_, Handler::Form(_), _) => Role::Other,
            _ => Role::Data,
        },
    }
}

fn advice(form: &Form, role: Role) -> String {
    let is_place = |form: &Form| matches!(form.kind, FormKind::Symbol(_) | FormKind::List(_));
    let instead = |head: &str, parts: &[Form]| {
        let parts: Vec<String> = parts.iter().map(Form::brief).collect();
        format!("To change {}, write ({head} {}).", parts[0], parts.join(" "))
    };
    match (role, form.head(), form.list().unwrap_or_default()) {
        (Role::Computation, Some(head), [_, parts @ ..]) if parts.first().is_some_and(is_place) => {
            match (head, parts.len()) {
                ("=" | "EQL", 2) => instead("SETF", parts),
                ("+", 2) | ("1+", 1) => instead("INCF", parts),
                ("-", 2) | ("1-", 1) => instead("DECF", parts),
                _ => "It changes none of its arguments: store the value with SETF.".into(),
            }
        }
        (Role::Call, ..) => "It changes none of its arguments: store the value with SETF.".into(),
        _ => "Store it, return it, or remove the form.".into(),
    }
}

impl Elaborator<'_, '_> {
    /// Each form in turn, for its effects alone.
    pub(super) fn run(&mut self, forms: &[Form], env: Env) {
        let unused = &mut self.findings.unused;
        let outer =
            (std::mem::replace(&mut unused.position, Position::Statement), unused.dropped.take());
        for form in forms {
            self.eval(form, env, 0);
        }
        (self.findings.unused.position, self.findings.unused.dropped) = outer;
    }

    /// For the body of a compute shader, whose last form is a statement too.
    pub(super) fn end_in_statement(&mut self) {
        self.findings.unused.position = Position::Statement;
    }

    /// What `return` is given, which is a result wherever the `return` stands.
    pub(super) fn returned(&mut self, form: &Form, env: Env, want: usize) -> Values {
        let outer = std::mem::take(&mut self.findings.unused.position);
        let values = self.eval(form, env, want);
        self.findings.unused.position = outer;
        values
    }

    /// Before `form`, whose value is not wanted.
    pub(super) fn watch(&mut self, form: &Form) -> Watch {
        let unused = &mut self.findings.unused;
        let watch = Watch {
            position: unused.position,
            role: std::mem::take(&mut unused.role),
            dropped: unused.dropped.take(),
            statements: self.statements.len(),
            locals: self.body.locals.len() as u32,
            labels: self.body.labels,
        };
        // A symbol macro is judged by its name, and not again by what it stands for.
        if form.symbol().is_some() {
            unused.position = Position::Result;
        }
        watch
    }

    /// Once the form being watched is known to call `callee`.
    pub(super) fn watch_callee(&mut self, callee: &Callee, call: Call) {
        let unused = &mut self.findings.unused;
        unused.role = role(callee, call);
        unused.position = match (callee, unused.role, unused.position) {
            (Callee::Macro(..), _, Position::Statement | Position::Expansion) => {
                Position::Expansion
            }
            (_, Role::Call | Role::Funcall | Role::ShortCircuit, _) => Position::Result,
            (.., position) => position,
        };
    }

    /// After the form being watched, which gave `values`.
    pub(super) fn judge(&mut self, watch: Watch, form: &Form, values: &Values) {
        let role = std::mem::replace(&mut self.findings.unused.role, watch.role);
        // `nil` and `t` fill the arms that have nothing to do.
        let is_filler = |meaning: &Meaning| matches!(meaning, Meaning::Value(value) if matches!(self.notes(*value).literal, Some(Literal::Bool(_))));
        let gives = role != Role::ShortCircuit
            && values.iter().flatten().any(|meaning| !is_filler(meaning));
        let inner = self.findings.unused.dropped.take();
        let dropped = if gives || role == Role::Computation { Some(form.clone()) } else { inner };
        let culprit = match (watch.position, role, &dropped) {
            (Position::Statement, Role::Computation, _) => Some(form),
            (Position::Expansion, Role::Computation, _) if form.made_by.is_none() => Some(form),
            (Position::Statement, _, Some(dropped)) => {
                self.culprit(form, role, dropped).filter(|_| self.is_idle(&watch))
            }
            _ => None,
        };
        let is_told = culprit.is_some();
        if let Some(culprit) = culprit.filter(|_| self.is_reachable) {
            let role =
                if matches!(role, Role::Call | Role::Data) { role } else { Role::Computation };
            let message = format!(
                "{} only gives a value, and nothing uses it. {}",
                culprit.brief(),
                advice(culprit, role)
            );
            let origin = self.origin(culprit);
            self.report(Fault::new(Warning::UnusedValue, origin, message));
        }
        self.findings.unused.position = watch.position;
        self.findings.unused.dropped = dropped.filter(|_| !is_told).or(watch.dropped);
    }

    /// The form to name, if the statement `form`, which ended in `dropped`, turns out to do nothing.
    fn culprit<'f>(&self, form: &'f Form, role: Role, dropped: &'f Form) -> Option<&'f Form> {
        // A function that gives a bare number stands in for one that does something.
        let is_stub = matches!(dropped.kind, FormKind::Integer(_) | FormKind::Float(_));
        match role {
            Role::Data => Some(form),
            // A sketch leaves calls out, and their effects with them.
            Role::Call if !self.is_sketch && !is_stub => Some(form),
            Role::Funcall | Role::ShortCircuit if !self.is_sketch && dropped.list().is_some() => {
                Some(dropped)
            }
            _ => None,
        }
    }

    /// Whether nothing since `watch` has an effect that lasts.
    fn is_idle(&self, watch: &Watch) -> bool {
        !has_effect(self.statements.get(watch.statements..).unwrap_or_default(), watch)
    }

    /// For a `values` form, of which a fragment shader's colour may be the first.
    pub(super) fn note_values(&mut self, arguments: &[Argument], want: usize) {
        if let [Argument { meaning: Meaning::Value(first), .. }, others @ ..] = arguments
            && want == 1
            && self.body.signature.stage == Some(Stage::Fragment)
        {
            let second = others.first().map(|second| self.origin(&second.form));
            self.findings.unused.first_values.insert(*first, second);
        }
    }

    /// Finds each `values` whose first value became `colour`, directly or as an arm of a branch.
    pub(super) fn find_second_colours(&mut self, colour: Value) {
        let first_values = std::mem::take(&mut self.findings.unused.first_values);
        if first_values.is_empty() {
            return;
        }
        let mut instructions = Vec::new();
        each_instruction(&self.statements, &mut |instruction| instructions.push(instruction));
        let (mut values, mut joins) = (BTreeSet::from([colour]), BTreeSet::new());
        for instruction in instructions.into_iter().rev() {
            let is_followed =
                |value: &Value| values.contains(value) && !first_values.contains_key(value);
            match &instruction.op {
                Op::Load { place: Place { root: Root::Local(local), path, .. }, .. }
                    if instruction.results.iter().any(is_followed)
                        && path.is_empty()
                        && self.body.local(*local).name.is_empty() =>
                {
                    joins.insert(Root::Local(*local));
                }
                Op::Write { place, source: Source::Value(value), .. }
                    if joins.contains(&place.root) =>
                {
                    values.insert(*value);
                }
                _ => {}
            }
        }
        for second in values.iter().filter_map(|value| *first_values.get(value)?) {
            let message = format!(
                "{} is dropped, because a fragment shader draws into one image and only its first \
                 value is the colour. Draw a second time for a second image.",
                self.body.origin(second).form.brief()
            );
            self.report(Fault::new(Warning::UnusedValue, second, message));
        }
    }
}

/// From the end, where an effect mostly is.
fn has_effect(statements: &[Statement], since: &Watch) -> bool {
    statements.iter().rev().any(|statement| match statement {
        Statement::Do(instruction) => match &instruction.op {
            Op::Primitive { row, .. } => !only_computes(row),
            Op::Write { place, .. } => {
                !matches!(place.root, Root::Local(local) if local.0 >= since.locals)
            }
            Op::Atomic { .. } | Op::UniformCopy { .. } | Op::Report(_) | Op::Output(_) => true,
            _ => false,
        },
        Statement::If { then, otherwise, .. } => {
            has_effect(then, since) || has_effect(otherwise, since)
        }
        Statement::Block { body, .. } | Statement::Loop { body, .. } => has_effect(body, since),
        Statement::Exit { label, .. } => label.0 < since.labels,
    })
}
