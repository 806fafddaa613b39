//! Atomics, and `workgroup-uniform-load`: the forms that take a place that invocations share.

use super::typer::{DestinationKind, base_form};
use super::{Argument, Call, Elaborator, Meaning, Values};
use crate::advice::did_you_mean;
use crate::tree::{AtomicKind, Order, Place, Root, TreeOp, ValueId};
use crate::types::{Shape, Type};
use crate::{ErrorKind, Form};
use clsl_ir::{Scalar, Stage};

const ORDERS: [(&str, Order); 4] = [
    ("RELAXED", Order { acquires: false, releases: false }),
    ("ACQUIRE", Order { acquires: true, releases: false }),
    ("RELEASE", Order { acquires: false, releases: true }),
    ("ACQ-REL", Order { acquires: true, releases: true }),
];

impl Elaborator<'_, '_> {
    pub(super) fn atomic_form(&mut self, call: Call, kind: AtomicKind) -> Values {
        let counts = match kind {
            AtomicKind::Load => (1, 1),
            AtomicKind::Add | AtomicKind::Subtract => (1, 2),
            AtomicKind::CompareAndSwap => (3, 3),
            _ => (2, 2),
        };
        let (forms, order) = self.atomic_arguments(call, kind, counts)?;
        let place = self.atomic_place(call, kind);
        let mut arguments: Vec<Argument> =
            forms[1..].iter().map(|form| self.argument(form, call.env)).collect();
        if forms.len() < counts.1 {
            arguments.push(self.delta(call, None));
        }
        let place = place?;
        let operands = arguments
            .iter()
            .map(|argument| self.atomic_operand(argument, &place, call))
            .collect::<Option<_>>()?;
        let types = if kind == AtomicKind::Store { Vec::new() } else { vec![place.ty.clone()] };
        Some(
            self.draft
                .emit(TreeOp::Atomic { kind, place, operands, order: order? }, types, call.form)
                .into_iter()
                .map(Meaning::Value)
                .collect(),
        )
    }

    /// The forms before a last `:order` pair, and that order unless it was refused.
    fn atomic_arguments<'f>(
        &mut self,
        call: Call<'f>,
        kind: AtomicKind,
        counts: (usize, usize),
    ) -> Option<(&'f [Form], Option<Order>)> {
        let (forms, order) = match call.arguments {
            [forms @ .., key, order] if key.keyword() == Some("ORDER") => {
                (forms, self.order(order, kind))
            }
            forms => (forms, Some(Order::default())),
        };
        self.typer().check_count(
            call.form,
            call.name(),
            super::special::find(call.name())?.arguments,
            counts,
            forms.len(),
        )?;
        Some((forms, order))
    }

    fn order(&mut self, form: &Form, kind: AtomicKind) -> Option<Order> {
        let name = form.keyword().unwrap_or("");
        let message = match (ORDERS.iter().find(|(known, _)| *known == name), kind) {
            (Some((_, order)), AtomicKind::Load) if order.releases => "a load writes nothing, so it cannot release. Use :ACQUIRE, or :RELAXED.".into(),
            (Some((_, order)), AtomicKind::Store) if order.acquires => "a store reads nothing, so it cannot acquire. Use :RELEASE, or :RELAXED.".into(),
            (Some((_, order)), _) => return Some(*order),
            (None, _) if name == "SEQ-CST" => "Vulkan has no :SEQ-CST order. Use :RELEASE to hand data over and :ACQUIRE to take it, or :ACQ-REL for both.".into(),
            (None, _) => format!("an order is :RELAXED, :ACQUIRE, :RELEASE or :ACQ-REL, and {} is none.{}", form.brief(), did_you_mean(name, ":", ORDERS.map(|(name, _)| name))),
        };
        self.error(ErrorKind::Atomic, form, message)
    }

    fn atomic_operand(
        &mut self,
        argument: &Argument,
        place: &Place,
        call: Call,
    ) -> Option<ValueId> {
        self.typer().expect(argument, &place.ty, |ty| {
            format!("{} holds {ty}", call.arguments[0].brief())
        })?;
        if let Meaning::Value(value) = argument.meaning { Some(value) } else { None }
    }

    fn atomic_place(&mut self, call: Call, kind: AtomicKind) -> Option<Place> {
        let (name, form) = (call.name(), &call.arguments[0]);
        let DestinationKind::Place(place) = self.target(form, call.env)?.kind else {
            return self.error(ErrorKind::Atomic, form, format!("{name} works on one whole number, and {} is not one. Name an element, slot or component.", form.brief()));
        };
        if let Root::Local(_) | Root::Uniform(_) = place.root {
            let what = if matches!(place.root, Root::Local(_)) {
                "a variable of this invocation's own"
            } else {
                "a plain uniform"
            };
            let message = format!(
                "{name} works on a place that invocations share, and {} is {what}. Make it a &SHARED variable or a buffer of :STORAGE :READ-WRITE, or use SETF or INCF.",
                base_form(form).brief()
            );
            return self.error(ErrorKind::Atomic, call.form, message);
        }
        self.typer().check_writable(&place, form)?;
        let signature = self.draft.signature();
        let is_bitwise = matches!(kind, AtomicKind::And | AtomicKind::Or | AtomicKind::Xor);
        let why = match place
            .ty
            .number()
            .map(|(scalar, shape)| (self.draft.types().scalar(scalar), shape == Shape::SCALAR))
        {
            Some((Scalar::Int | Scalar::Uint, true)) => return Some(place),
            Some((Scalar::Int64 | Scalar::Uint64, true)) if signature.int64_atomics => {
                return Some(place);
            }
            Some((Scalar::Int64 | Scalar::Uint64, true)) => {
                "Not every device has 64-bit atomics: to use them, give the shader the option :ENABLE (:INT64-ATOMICS)."
            }
            Some((Scalar::Float | Scalar::Double, true)) if is_bitwise => {
                "A float has no bit operations: keep its bits in a :UINT, with BITCAST."
            }
            Some((Scalar::Float | Scalar::Double, true)) if signature.float_atomics => {
                return Some(place);
            }
            Some((Scalar::Float | Scalar::Double, true)) => {
                "A float sum rounds differently with each order of arrival. Use an integer, or accept that with the shader option :ENABLE (:FLOAT-ATOMICS)."
            }
            Some((_, true)) => "Keep it in 32 bits.",
            _ => "Name one element, slot or component of it.",
        };
        self.error(
            ErrorKind::Atomic,
            call.form,
            format!(
                "{name} works on an :INT or a :UINT, and {} is {}. {why}",
                form.brief(),
                self.draft.types().describe(&place.ty)
            ),
        )
    }

    /// Out of range, the load and the swap both give 0, so the loop ends at once.
    pub(super) fn atomic_update_form(&mut self, call: Call) -> Values {
        let (forms, order) = self.atomic_arguments(call, AtomicKind::CompareAndSwap, (2, 2))?;
        let (place, function) = (
            self.atomic_place(call, AtomicKind::CompareAndSwap),
            self.argument(&forms[1], call.env),
        );
        let (place, order) = (place?, order?);
        let atomic = |this: &mut Self, kind, operands, order| {
            this.draft.value(
                TreeOp::Atomic { kind, place: place.clone(), operands, order },
                place.ty.clone(),
                call.form,
            )
        };
        let first = atomic(self, AtomicKind::Load, Vec::new(), Order { releases: false, ..order });
        let old = self.draft.in_temporary(&Meaning::Value(first), place.ty.clone(), call.form);
        let mut outcome = None;
        self.labelled(|this, done| {
            this.forever(None, call.form, |this| {
                let expected = this.draft.load(&old, false, call.form);
                let argument = Argument {
                    form: forms[0].clone(),
                    env: call.env,
                    meaning: Meaning::Value(expected),
                };
                let new =
                    this.call_value(&function, Call { want: 1, ..call }, vec![argument]).and_then(
                        |values| values.into_iter().next().or_else(|| this.no_value(&forms[1])),
                    );
                let new = Argument {
                    meaning: new.map_or(Meaning::Unknown, |new| this.draft.settle(new, call.form)),
                    ..function.clone()
                };
                outcome = this.atomic_operand(&new, &place, call).map(|new| {
                    atomic(this, AtomicKind::CompareAndSwap, vec![expected, new], order)
                });
                let has_won = outcome
                    .and_then(|seen| this.typer().primitive("EQL", &[seen, expected], call.form));
                this.end_loop_if(has_won, true, done, call.form);
                this.draft.write(
                    &old,
                    &outcome.map_or(Meaning::Unknown, Meaning::Value),
                    false,
                    call.form,
                );
            });
        });
        outcome.map(|_| vec![Meaning::Place(old)])
    }

    pub(super) fn workgroup_uniform_load_form(&mut self, call: Call) -> Values {
        self.typer().check_stage(call.name(), &[Stage::Compute], call.form)?;
        let form = &call.arguments[0];
        let Meaning::Place(from @ Place { root: Root::Shared(_), .. }) =
            self.single(form, call.env)?
        else {
            return self.error(ErrorKind::Access, form, format!("WORKGROUP-UNIFORM-LOAD reads a &SHARED variable or a part of one, and {} is neither.", form.brief()));
        };
        let ty: Type = from.ty.clone();
        let to = self.draft.temporary(ty);
        self.draft.emit(TreeOp::UniformCopy { to: to.clone(), from }, Vec::new(), call.form);
        Some(vec![Meaning::Place(to)])
    }
}
