//! `dotimes`, `do` and the simple `loop`.

use super::binding::{declares_unroll, split_declarations};
use super::meaning::Env;
use super::scope::Referent;
use super::{Call, Elaborator, Meaning, Values};
use crate::tree::{Literal, LocalId, Place, Unroll, ValueId};
use crate::{ErrorKind, Form};

impl Elaborator<'_, '_> {
    pub(super) fn forever(
        &mut self,
        unroll: Option<Unroll>,
        form: &Form,
        body: impl FnOnce(&mut Self),
    ) {
        let enclosing = self.draft.begin();
        body(self);
        self.draft.end_loop(enclosing, unroll, form);
    }

    /// Runs `body` on a counter that goes from 0 below the integer `count`, and gives the counter.
    pub(super) fn count_up(
        &mut self,
        name: &Form,
        count: ValueId,
        unroll: bool,
        form: &Form,
        body: impl FnOnce(&mut Self, &Place),
    ) -> Option<Place> {
        let ty = self.draft.type_of(count);
        let [zero, one] = [0, 1]
            .map(|number| self.typer().typed_literal(Literal::Integer(number), ty.clone(), form));
        let counter = self.draft.counter(name, zero);
        let unroll = unroll.then(|| Unroll {
            counters: counter.local().into_iter().collect(),
            ranges: vec![[zero, count, one]],
        });
        self.labelled(|this, done| {
            this.forever(unroll, form, |this| {
                let current = this.draft.load(&counter, false, form);
                this.typer().assume("<=", [zero, current], form);
                let goes_on = this.typer().primitive("<", &[current, count], form);
                this.end_loop_if(goes_on, false, done, form);
                body(this, &counter);
                let next = this.typer().primitive("+", &[current, one], form);
                this.draft.write(
                    &counter,
                    &next.map_or(Meaning::Unknown, Meaning::Value),
                    false,
                    form,
                );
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
            let count = given.unwrap_or_else(|| this.typer().literal(Literal::Integer(1), count));
            let bind = |this: &mut Self, counter: &Place| {
                let meaning = given.map_or(Meaning::Unknown, |_| Meaning::Place(counter.clone()));
                this.with_variable(env, name, Referent::Meaning(meaning))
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
            this.limit_turns(declarations, env);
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
            let first_local = this.draft.body().locals.len() as u32;
            let env = this.bind_all(&entries, env, in_turn);
            let counters =
                (first_local..this.draft.body().locals.len() as u32).map(LocalId).collect();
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
                this.limit_turns(declarations, env);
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
                self.typer().store_all(std::mem::take(&mut assignments), form);
            }
        }
        self.typer().store_all(assignments, form);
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
                this.limit_turns(declarations, env);
                None
            })
        })
    }
}
