//! The extended `loop`. Its bounds run first; then each variable's first test; then turns that each
//! end by stepping. A counter is tested before it is stepped, so it never wraps.

use super::binding::declares_unroll;

use super::loop_clauses::{Action, Clauses, CountRange, LoopVariable, RangePart, parse};
use super::meaning::Env;
use super::scope::{Accumulator, Referent};
use super::{Argument, Call, Elaborator, Meaning, Values};
use crate::infer::Class;
use crate::tree::{BlockId, Literal, Place, Unroll, ValueId};
use crate::types::{Shape, Type};
use crate::{ErrorKind, Form};

/// A variable that counts from `start` to `last`, if there is any turn at all.
struct LoopCounter {
    place: Place,
    start: ValueId,
    last: ValueId,
    step: ValueId,
    falls: bool,
    has_turns: ValueId,
    /// The limit as written, if the counter stays below it.
    ceiling: Option<ValueId>,
}

/// What steps one variable.
enum Stepper<'f> {
    Count(LoopCounter),
    Assign {
        name: &'f Form,
        first: &'f Form,
        next: Option<&'f Form>,
    },
    Across {
        name: &'f Form,
        array: Argument,
        index: LoopCounter,
    },
    /// After a mistake in a clause that would have ended the loop.
    Refused,
}

/// What the clauses of one loop share.
#[derive(Clone, Copy)]
struct LoopState<'f> {
    form: &'f Form,
    end: BlockId,
    block: &'f str,
    accumulators: &'f [Accumulator],
}

impl Stepper<'_> {
    fn counter(&self) -> Option<&LoopCounter> {
        if let Stepper::Count(counter) | Stepper::Across { index: counter, .. } = self {
            Some(counter)
        } else {
            None
        }
    }
}

/// Whether to bind each variable at the start of a turn is the same as to step it at the end of the last.
fn can_bind_afresh(steppers: &[Stepper]) -> bool {
    fn mentions(form: &Form, name: &Form) -> bool {
        form.symbol().is_some_and(|it| name.symbol() == Some(it))
            || form.list().unwrap_or_default().iter().any(|part| mentions(part, name))
    }
    steppers.iter().enumerate().all(|(index, stepper)| {
        let Stepper::Assign { first, next, .. } = stepper else { return true };
        let is_apart = |later: &Stepper| {
            matches!(later, Stepper::Assign { name, .. } if !mentions(first, name))
        };
        next.is_none() && steppers[index..].iter().all(is_apart)
    })
}

impl Elaborator<'_, '_> {
    pub(super) fn extended_loop(
        &mut self,
        declarations: &[Form],
        forms: &[Form],
        call: Call,
    ) -> Values {
        let clauses = match parse(call.form, forms) {
            Ok(clauses) => clauses,
            Err((form, message)) => return self.error(ErrorKind::Syntax, form, message),
        };
        let accumulators: Vec<Accumulator> =
            clauses.accumulators.iter().map(|_| Accumulator::default()).collect();
        let block = clauses.name.and_then(Form::name).unwrap_or("NIL");
        self.named_block(clauses.name, call, |this, mut env| {
            let start = this.draft.position();
            for (name, slot) in clauses.accumulators.iter().zip(&accumulators) {
                if let Some(name) = name.and_then(|name| this.binder(name)) {
                    env = this.with_variable(env, name, Referent::Accumulator(slot.clone()));
                }
            }
            let (steppers, env, final_env) = this.bind_loop_variables(&clauses, env, call.form);

            this.labelled(|this, end| {
                let turn = LoopState { form: call.form, end, block, accumulators: &accumulators };
                this.run_turns(&clauses, &steppers, declarations, env, turn);
            });
            for form in &clauses.finally {
                this.run(std::slice::from_ref(form), final_env);
            }
            this.start_accumulators(&clauses, &accumulators, start, call.form);
            let result = clauses
                .accumulators
                .iter()
                .position(Option::is_none)
                .map(|index| accumulators[index].get().cloned());
            // It runs out only where a counter would wrap, and must give something there too.
            if result.is_none() && clauses.is_endless() {
                return this.scopes.find_block(env, block)?.zeros(&mut this.draft, call.form);
            }
            result.into_iter().map(|place| place.map(Meaning::Place)).collect()
        })
    }

    /// The steppers, the scope of the turns, and the scope of `finally`.
    fn bind_loop_variables<'f>(
        &mut self,
        clauses: &Clauses<'f>,
        mut env: Env,
        form: &Form,
    ) -> (Vec<Stepper<'f>>, Env, Env) {
        let (mut steppers, mut stepped) = (Vec::new(), Vec::new());
        for variable in &clauses.variables {
            let (name, stepper) = match variable {
                LoopVariable::With(name, value) => {
                    env = self.binder(name).map_or(env, |name| {
                        self.bind_all(&[(name, value.map_or(&[], std::slice::from_ref))], env, true)
                    });
                    continue;
                }
                LoopVariable::Count(name, range) => {
                    let counter = self.counter_over(name, range, env, form);
                    env = self.with_variable(
                        env,
                        name,
                        Referent::Meaning(counter.as_ref().map_or(Meaning::Unknown, |counter| {
                            Meaning::Place(counter.place.clone())
                        })),
                    );
                    (Some(*name), counter.map(Stepper::Count))
                }
                LoopVariable::Assign { name, first, next } => {
                    (Some(*name), Some(Stepper::Assign { name, first, next: *next }))
                }
                LoopVariable::Across(name, array) => {
                    let array = self.argument(array, env);
                    let stepper = self.across(name, array, form);
                    if stepper.is_none() {
                        env = self.with_variable(env, name, Referent::Meaning(Meaning::Unknown));
                    }
                    (Some(*name), stepper)
                }
                LoopVariable::Repeat(count) => (
                    None,
                    self.integer(count, env, "REPEAT counts by an integer")
                        .and_then(|count| self.counter_below(count, form))
                        .map(Stepper::Count),
                ),
            };
            stepped.extend(name.and_then(|name| self.binder(name)));
            steppers.push(stepper.unwrap_or(Stepper::Refused));
        }
        stepped.extend(clauses.actions.iter().filter_map(|action| {
            if let Action::Bind(name, _) = action { Some(*name) } else { None }
        }));
        let with = clauses.variables.iter().filter_map(|variable| {
            if let LoopVariable::With(name, _) = variable { Some(*name) } else { None }
        });
        self.check_distinct(
            stepped
                .iter()
                .copied()
                .chain(with)
                .chain(clauses.accumulators.iter().flatten().copied()),
        );
        (
            steppers,
            env,
            stepped
                .into_iter()
                .fold(env, |env, name| self.with_variable(env, name, Referent::Stepped)),
        )
    }

    fn across<'f>(&mut self, name: &'f Form, array: Argument, form: &Form) -> Option<Stepper<'f>> {
        let Some((_, length)) = self.draft.data_type(&array.meaning).and_then(|ty| ty.element())
        else {
            return self.typer().wrong_type(
                &array,
                "ACROSS goes through an array, a vector or a matrix",
                "",
            );
        };
        self.alias(array.meaning.clone());
        let count = self.draft.length_value(&length, form);
        Some(Stepper::Across { name, array, index: self.counter_below(count, form)? })
    }

    fn counter_below(&mut self, count: ValueId, form: &Form) -> Option<LoopCounter> {
        self.counter_of(
            form,
            [None, Some(count), None],
            &CountRange { excludes_limit: true, ..CountRange::default() },
            self.draft.type_of(count),
            form,
        )
    }

    fn counter_over(
        &mut self,
        name: &Form,
        range: &CountRange,
        env: Env,
        form: &Form,
    ) -> Option<LoopCounter> {
        let (ty, mut values, mut is_sound) =
            (Type::Number(self.draft.fresh(Class::INTEGERS), Shape::SCALAR), [None; 3], true);
        for (part, written) in &range.parts {
            let argument = self.argument(written, env);
            if matches!(argument.meaning, Meaning::Value(value) if self.draft.scalar(value).is_float())
            {
                let advice =
                    " Count the steps, and work the float out from the counter; or use DO.";
                return self.typer().wrong_type(&argument, "FOR counts by integers", advice);
            }
            values[*part as usize] = self
                .typer()
                .scalar(&argument, Class::INTEGERS, "FOR counts by integers")
                .filter(|_| {
                    self.typer().expect(&argument, &ty, |ty| format!("{name} is {ty}")).is_some()
                });
            is_sound &= values[*part as usize].is_some();
            if *part == RangePart::Step
                && values[2].is_some_and(|step| {
                    matches!(self.draft.notes(step).literal, Some(Literal::Integer(..=0)))
                })
            {
                return self.error(
                    ErrorKind::Literal,
                    written,
                    "BY takes a step above 0. To count down, use DOWNTO or ABOVE.",
                );
            }
        }
        self.counter_of(name, is_sound.then_some(values)?, range, ty, form)
    }

    fn counter_of(
        &mut self,
        name: &Form,
        [start, limit, step]: [Option<ValueId>; 3],
        range: &CountRange,
        ty: Type,
        form: &Form,
    ) -> Option<LoopCounter> {
        let mut or_literal = |value: Option<ValueId>, literal| {
            value.unwrap_or_else(|| self.typer().typed_literal(literal, ty.clone(), form))
        };
        let (start, step) =
            (or_literal(start, Literal::Integer(0)), or_literal(step, Literal::Integer(1)));
        let limit = or_literal(limit, if range.falls { Literal::Least } else { Literal::Greatest });
        let (has_turns, last) = match (range.falls, range.excludes_limit) {
            (false, true) => (
                self.typer().primitive("<", &[start, limit], form)?,
                self.typer().primitive("1-", &[limit], form)?,
            ),
            (true, true) => (
                self.typer().primitive(">", &[start, limit], form)?,
                self.typer().primitive("1+", &[limit], form)?,
            ),
            (falls, false) => (
                self.typer().primitive(if falls { ">=" } else { "<=" }, &[start, limit], form)?,
                limit,
            ),
        };
        let ceiling = (range.excludes_limit && !range.falls).then_some(limit);
        Some(LoopCounter {
            place: self.draft.counter(name, start),
            start,
            last,
            step,
            falls: range.falls,
            has_turns,
            ceiling,
        })
    }

    fn run_turns(
        &mut self,
        clauses: &Clauses,
        steppers: &[Stepper],
        declarations: &[Form],
        mut env: Env,
        turn: LoopState,
    ) {
        let first_local = self.draft.body().locals.len() as u32;
        // A derivative must keep whatever one turn hands to the next, so that is as little as can be.
        let binds_afresh = !self.passes.is_empty() && can_bind_afresh(steppers);
        for stepper in steppers {
            self.end_without_turns(stepper, turn);
            if !binds_afresh {
                env = self.begin(stepper, env);
            }
        }
        let counters = || steppers.iter().filter_map(Stepper::counter);
        let assigned =
            (first_local..self.draft.body().locals.len() as u32).map(crate::tree::LocalId);
        let unroll = declares_unroll(declarations).then(|| Unroll {
            counters: counters()
                .filter_map(|counter| counter.place.local())
                .chain(assigned)
                .collect(),
            ranges: counters().map(|counter| [counter.start, counter.last, counter.step]).collect(),
        });
        self.declared(declarations, env, true, |this, outer| {
            this.forever(unroll, turn.form, |this| {
                counters().for_each(|counter| this.assume_in_range(counter, turn.form));
                let afresh = steppers.iter().filter(|_| binds_afresh);
                let env = afresh.fold(outer, |env, stepper| this.begin(stepper, env));
                let env = this.act(&clauses.actions, env, turn);
                for stepper in steppers {
                    this.step_counter(stepper, turn);
                    if !binds_afresh {
                        this.assign_next(stepper, env, turn);
                    }
                }
            });
            this.limit_turns(declarations, outer);
            None
        });
    }

    fn assume_in_range(&mut self, counter: &LoopCounter, form: &Form) {
        let current = self.draft.load(&counter.place, false, form);
        let (low, high) = if counter.falls {
            (counter.last, counter.start)
        } else {
            (counter.start, counter.last)
        };
        self.typer().assume("<=", [low, current], form);
        self.typer().assume(
            if counter.ceiling.is_some() { "<" } else { "<=" },
            [current, counter.ceiling.unwrap_or(high)],
            form,
        );
    }

    /// Ends the loop if a variable has no first value.
    fn end_without_turns(&mut self, stepper: &Stepper, turn: LoopState) {
        if !matches!(stepper, Stepper::Assign { .. }) {
            self.end_loop_if(
                stepper.counter().map(|counter| counter.has_turns),
                false,
                turn.end,
                turn.form,
            );
        }
    }

    /// Binds a variable that is no counter to its first value.
    fn begin(&mut self, stepper: &Stepper, env: Env) -> Env {
        let (name, first) = match stepper {
            Stepper::Assign { name, first, .. } => (name, self.argument(first, env)),
            Stepper::Across { name, array, index } => {
                (name, self.element_across(array, index, env))
            }
            Stepper::Count(_) | Stepper::Refused => return env,
        };
        let binding = Referent::Meaning(self.new_variable(name, &first, false));
        self.with_variable(env, name, binding)
    }

    fn element_across(&mut self, array: &Argument, index: &LoopCounter, env: Env) -> Argument {
        let at = Argument {
            form: array.form.clone(),
            env,
            meaning: Meaning::Value(self.draft.load(&index.place, false, &array.form)),
        };
        let element = self
            .typer()
            .aref(&array.form, &[array.clone(), at.clone()])
            .unwrap_or(Meaning::Unknown);
        Argument { meaning: self.draft.settle(element, &array.form), ..at }
    }

    fn step_counter(&mut self, stepper: &Stepper, turn: LoopState) {
        if let Some(counter) = stepper.counter() {
            let current = self.draft.load(&counter.place, false, turn.form);
            let (ending, stepping) =
                if counter.falls { ("%FALLEN-P", "-") } else { ("%RISEN-P", "+") };
            let is_last = self.typer().primitive(
                ending,
                &[current, counter.start, counter.last, counter.step],
                turn.form,
            );
            self.end_loop_if(is_last, true, turn.end, turn.form);
            let next = self.typer().primitive(stepping, &[current, counter.step], turn.form);
            self.draft.write(
                &counter.place,
                &next.map_or(Meaning::Unknown, Meaning::Value),
                false,
                turn.form,
            );
        }
    }

    fn assign_next(&mut self, stepper: &Stepper, env: Env, turn: LoopState) {
        let assignment = match stepper {
            Stepper::Assign { name, first, next } => {
                self.assignment(name, next.unwrap_or(first), env)
            }
            Stepper::Across { name, array, index } => {
                (self.target(name, env), self.element_across(array, index, env))
            }
            Stepper::Count(_) | Stepper::Refused => return,
        };
        self.typer().store_all(vec![assignment], turn.form);
    }

    /// Gives the scope with what the actions bound.
    fn act(&mut self, actions: &[Action], mut env: Env, turn: LoopState) -> Env {
        for action in actions {
            match action {
                Action::Do(forms) => self.run(forms, env),
                Action::End { test, ends_if } => {
                    let test = self.test(test, env);
                    self.end_loop_if(test, *ends_if, turn.end, turn.form);
                }
                Action::Return(value) => drop(self.return_from(
                    turn.block,
                    Some(value),
                    Call { form: turn.form, arguments: &[], env, want: 0 },
                )),
                Action::Bind(name, value) => {
                    env = self.binder(name).map_or(env, |name| {
                        self.bind_all(&[(name, std::slice::from_ref(value))], env, true)
                    })
                }
                Action::Accumulate { kind, value, into } => {
                    self.accumulate(*kind, value, &turn.accumulators[*into], env, turn.form);
                }
                Action::If { test, arms } => {
                    let test = self.test(test, env);
                    self.branch(test, turn.form, |this, truth| {
                        this.deeper(turn.form, |this| {
                            Some(this.act(&arms[usize::from(!truth)], env, turn))
                        });
                    });
                }
            }
        }
        env
    }
}
