//! `dotimes`, `do` and the simple `loop`.

use super::binding::{declares_unroll, split_declarations};
use super::scope::{Binding, Env};
use super::{Call, Elaborator, Meaning, Values};
use crate::tree::{Literal, LocalId, Op, Place, Root, Statement, Unroll, Value};
use crate::{ErrorKind, Form};

pub fn local_id(place: &Place) -> Option<LocalId> {
    if let Root::Local(local) = place.root { Some(local) } else { None }
}

impl Elaborator<'_, '_> {
    pub(super) fn forever(
        &mut self,
        unroll: Option<Unroll>,
        form: &Form,
        body: impl FnOnce(&mut Self),
    ) {
        let was_reachable = self.is_reachable;
        let body = self.nested(body);
        self.is_reachable = was_reachable;
        let origin = self.origin(form);
        self.push(Statement::Loop { body, unroll, origin });
        self.is_reachable = false;
    }

    /// A variable that only its loop may change, so that its range is known.
    pub(super) fn counter(&mut self, name: &Form, start: Value) -> Place {
        let place = self.named_local(name, &Meaning::Value(start), self.type_of(start));
        if let Some(local) = self.local_of(&place) {
            (local.frozen, local.is_assigned) = (
                Some("is stepped by its loop, and cannot be written. Copy it with LET, or use DO"),
                true,
            );
        }
        place
    }

    pub(super) fn assume(
        &mut self,
        comparison: &str,
        operands: [Value; 2],
        form: &Form,
    ) -> Option<()> {
        let holds = self.primitive(comparison, &operands, form)?;
        self.emit(Op::Assume(holds), Vec::new(), form);
        Some(())
    }

    /// Runs `body` on a counter that goes from 0 below the integer `count`, and gives the counter.
    pub(super) fn count_up(
        &mut self,
        name: &Form,
        count: Value,
        unroll: bool,
        form: &Form,
        body: impl FnOnce(&mut Self, &Place),
    ) -> Option<Place> {
        let [zero, one] = [0, 1]
            .map(|number| self.typed_literal(Literal::Integer(number), self.type_of(count), form));
        let counter = self.counter(name, zero);
        let unroll = unroll.then(|| Unroll {
            counters: local_id(&counter).into_iter().collect(),
            ranges: vec![[zero, count, one]],
        });
        self.labelled(|this, done| {
            this.forever(unroll, form, |this| {
                let current = this.load(&counter, false, form);
                this.assume("<=", [zero, current], form);
                let goes_on = this.primitive("<", &[current, count], form);
                this.end_loop_if(goes_on, false, done, form);
                body(this, &counter);
                let next = this.primitive("+", &[current, one], form);
                this.write(&counter, &next.map_or(Meaning::Unknown, Meaning::Value), false, form);
            });
        });
        Some(counter)
    }

    pub(super) fn dotimes_form(&mut self, call: Call) -> Values {
        let Some([name, count, result @ ..]) =
            call.arguments[0].list().filter(|parts| parts.len() <= 3)
        else {
            return self.error(
                ErrorKind::Syntax,
                &call.arguments[0],
                "DOTIMES starts with (NAME COUNT [RESULT]).",
            );
        };
        let (name, (declarations, body)) =
            (self.binder(name)?, split_declarations(&call.arguments[1..]));
        self.named_block(None, call, |this, env| {
            let given = this.integer(count, env, "DOTIMES counts by an integer");
            let count = given.unwrap_or_else(|| this.literal(Literal::Integer(1), count));
            let bind = |this: &mut Self, counter: &Place| {
                let meaning = given.map_or(Meaning::Unknown, |_| Meaning::Place(counter.clone()));
                this.with_variable(env, name, Binding::Meaning(meaning))
            };
            let counter = this.count_up(
                name,
                count,
                declares_unroll(declarations),
                call.form,
                |this, counter| {
                    let env = bind(this, counter);
                    this.declared(declarations, env, true, |this, env| {
                        this.run(body, env);
                        None
                    });
                },
            )?;
            let env = bind(this, &counter);
            this.progn(result, env, call.want)
        })
    }

    /// `do`, or `do*` if the variables are bound and stepped `in_turn`.
    pub(super) fn do_form(&mut self, call: Call, in_turn: bool) -> Values {
        let entries = self.entries(&call.arguments[0], (0, 2), "(NAME FIRST [NEXT])")?;
        let Some([test, results @ ..]) = call.arguments[1].list() else {
            return self.error(
                ErrorKind::Syntax,
                &call.arguments[1],
                format!("after its variables, {} takes (END-TEST RESULT ...).", call.name()),
            );
        };
        let (declarations, body) = split_declarations(&call.arguments[2..]);
        self.named_block(None, call, |this, env| {
            let first_local = this.body.locals.len() as u32;
            let env = this.bind_all(&entries, env, in_turn);
            let counters = (first_local..this.body.locals.len() as u32).map(LocalId).collect();
            let unroll =
                declares_unroll(declarations).then(|| Unroll { counters, ranges: Vec::new() });
            this.declared(declarations, env, true, |this, env| {
                this.labelled(|this, done| {
                    this.forever(unroll, call.form, |this| {
                        let ends = this.test(test, env);
                        this.end_loop_if(ends, true, done, call.form);
                        this.run(body, env);
                        this.step_variables(&entries, env, in_turn, call.form);
                    });
                });
                this.progn(results, env, call.want)
            })
        })
    }

    fn step_variables(
        &mut self,
        entries: &[(&Form, &[Form])],
        env: Env,
        in_turn: bool,
        form: &Form,
    ) {
        let mut assignments = Vec::new();
        for (name, rest) in entries {
            assignments.extend(rest.get(1).map(|next| self.assignment(name, next, env)));
            if in_turn {
                self.store_all(std::mem::take(&mut assignments), form);
            }
        }
        self.store_all(assignments, form);
    }

    pub(super) fn loop_form(&mut self, call: Call) -> Values {
        let (declarations, body) = split_declarations(call.arguments);
        if body.first().is_some_and(|first| first.list().is_none()) {
            return self.extended_loop(declarations, body, call);
        }
        let unroll = declares_unroll(declarations).then(Unroll::default);
        self.named_block(None, call, |this, env| {
            this.declared(declarations, env, true, |this, env| {
                this.forever(unroll, call.form, |this| this.run(body, env));
                None
            })
        })
    }
}
