//! `loop`, as a macro's body runs it.

mod parse;

use super::binding::variable;
use super::eval::{Exit, Frame, Interpreter, NameKind, Outcome};
use super::numbers;
use super::value::{Datum, Object};
use crate::Form;
use parse::{Clause, Count, Gathering, Loop, LoopSource};

/// What a clause keeps from turn to turn.
enum State<'a> {
    Nothing,
    Turns(i128),
    List { rest: Object<'a>, by: Option<Object<'a>> },
    Count { to: Option<Object<'a>>, by: Object<'a> },
}

struct Total {
    binding: Frame,
    /// The last cons of a list being collected.
    last: Option<usize>,
}

struct Running<'m, 'a> {
    m: &'m mut Interpreter<'a>,
    block: Frame,
    scope: Frame,
    totals: Vec<Total>,
    is_first_turn: bool,
}

pub(super) fn run<'a>(m: &mut Interpreter<'a>, forms: &'a [Form], scope: Frame) -> Outcome<'a> {
    m.spend(forms.len() * (4 + forms.len() / 64))?;
    let parsed = parse::parse(forms)?;
    m.in_block(parsed.name.unwrap_or("NIL"), scope, |m, block| {
        Running { m, block, scope: block, totals: Vec::new(), is_first_turn: true }.run(&parsed)
    })
}

impl<'a> Running<'_, 'a> {
    fn run(mut self, parsed: &Loop<'a>) -> Outcome<'a> {
        let mut states = Vec::new();
        for clause in &parsed.clauses {
            states.push((self.start(clause)?, self.scope));
        }
        for &(name, accumulation) in &parsed.totals {
            let is_sum = matches!(accumulation, Gathering::Sum | Gathering::Count);
            let start = if is_sum { Object::integer(0) } else { Object::NIL };
            self.scope = self.m.bind(NameKind::Variable, name.unwrap_or(""), start, self.scope)?;
            self.totals.push(Total { binding: self.scope, last: None });
        }
        'turns: loop {
            self.m.spend(1)?;
            for (clause, (state, scope)) in parsed.clauses.iter().zip(&mut states) {
                if !self.turn(clause, state, *scope)? {
                    break 'turns;
                }
            }
            self.is_first_turn = false;
        }
        for forms in &parsed.finally {
            self.m.progn(forms, self.scope)?;
        }
        Ok(match parsed.totals.iter().position(|(name, _)| name.is_none()) {
            Some(total) => self.m.slot(self.totals[total].binding).clone(),
            None => Object::truth(parsed.clauses.iter().any(|c| matches!(c, Clause::Always(..)))),
        })
    }

    fn eval(&mut self, form: &'a Form) -> Outcome<'a> {
        self.m.eval(form, self.scope)
    }

    fn eval_or(&mut self, form: Option<&'a Form>, default: Object<'a>) -> Outcome<'a> {
        form.map_or(Ok(default), |form| self.eval(form))
    }

    /// Evaluates what a clause evaluates once, and binds its variables.
    fn start(&mut self, clause: &Clause<'a>) -> Outcome<'a, State<'a>> {
        let (pattern, value, state) = match *clause {
            Clause::Repeat(count) => {
                let count = self.eval(count)?;
                return Ok(State::Turns(self.m.integer(&count)?));
            }
            Clause::With(pattern, form) => {
                (pattern, self.eval_or(form, Object::NIL)?, State::Nothing)
            }
            Clause::For(pattern, LoopSource::Equals { .. }) => {
                (pattern, Object::NIL, State::Nothing)
            }
            Clause::For(pattern, LoopSource::In { sequence, by, .. }) => {
                let mut rest = self.eval(sequence)?;
                if let Datum::Vector(_) = rest.datum {
                    rest = self.m.elements(&rest).and_then(|elements| self.m.list(elements))?;
                }
                let by = by.map(|by| self.eval(by)).transpose()?;
                (pattern, Object::NIL, State::List { rest, by })
            }
            Clause::For(name, LoopSource::Count(Count { from, to, by, .. })) => {
                variable(name)?;
                let from = self.eval_or(from, Object::integer(0))?;
                let to = to.map(|to| self.eval(to)).transpose()?;
                (name, from, State::Count { to, by: self.eval_or(by, Object::integer(1))? })
            }
            _ => return Ok(State::Nothing),
        };
        self.destructure(pattern, value, None)?;
        Ok(state)
    }

    /// Sets the variables of `pattern` in `scope`, or with no scope, binds them.
    fn destructure(
        &mut self,
        pattern: &'a Form,
        mut value: Object<'a>,
        scope: Option<Frame>,
    ) -> Outcome<'a, ()> {
        if let Some(patterns) = pattern.list() {
            for pattern in patterns {
                let first = self.m.first(&value)?;
                self.destructure(pattern, first, scope)?;
                value = self.m.rest(&value)?;
            }
            return Ok(());
        }
        let name = variable(pattern)?;
        match self.m.find(NameKind::Variable, name, scope.unwrap_or(Frame::EMPTY))? {
            Some(binding) => *self.m.slot(binding) = value,
            None => self.scope = self.m.bind(NameKind::Variable, name, value, self.scope)?,
        }
        Ok(())
    }

    /// Runs a clause, whose variables head `scope`, and says whether the loop goes on.
    fn turn(
        &mut self,
        clause: &Clause<'a>,
        state: &mut State<'a>,
        scope: Frame,
    ) -> Outcome<'a, bool> {
        self.m.spend(2)?;
        match (clause, state) {
            (_, State::Turns(left)) => {
                *left = left.saturating_sub(1);
                return Ok(*left >= 0);
            }
            (Clause::For(pattern, source), state) => match self.next(source, state, scope)? {
                Some(value) => self.destructure(pattern, value, Some(scope))?,
                None => return Ok(false),
            },
            (&Clause::While(test, wanted), _) => return Ok(self.eval(test)?.is_nil() != wanted),
            (&Clause::Always(test, wanted), _) if self.eval(test)?.is_nil() == wanted => {
                return self.leave(Object::NIL);
            }
            (Clause::Thereis(form), _) => match self.eval(form)? {
                value if value.is_nil() => {}
                value => return self.leave(value),
            },
            (Clause::Return(form), _) => {
                return self.eval(form).and_then(|value| self.leave(value));
            }
            (Clause::Do(forms), _) => drop(self.m.progn(forms, self.scope)?),
            (&Clause::Accumulate(accumulation, form, total), _) => {
                let value = self.eval(form)?;
                self.accumulate(accumulation, value, total)?;
            }
            (Clause::If(test, then, otherwise), _) => {
                for action in if self.eval(test)?.is_nil() { otherwise } else { then } {
                    self.turn(action, &mut State::Nothing, scope)?;
                }
            }
            _ => {}
        }
        Ok(true)
    }

    fn leave(&mut self, value: Object<'a>) -> Outcome<'a, bool> {
        *self.m.slot(self.block) = value;
        Err(Exit::Return(self.block))
    }

    /// The value of a `for` clause in this turn, unless it has run out.
    fn next(
        &mut self,
        source: &LoopSource<'a>,
        state: &mut State<'a>,
        scope: Frame,
    ) -> Outcome<'a, Option<Object<'a>>> {
        match (source, state) {
            (&LoopSource::In { gives_tails, .. }, State::List { rest, by }) => {
                let Some((first, tail)) = self.m.split(rest)? else { return Ok(None) };
                let tail =
                    by.as_ref().map_or(Ok(tail), |by| self.m.call(by, vec![rest.clone()]))?;
                let list = std::mem::replace(rest, tail);
                Ok(Some(if gives_tails { list } else { first }))
            }
            (LoopSource::Count(count), State::Count { to, by }) => {
                let mut value = self.m.slot(scope).clone();
                if !self.is_first_turn {
                    let step = if count.is_down { numbers::subtract } else { numbers::add };
                    value = step(self.m, &value, by)?;
                    *self.m.slot(scope) = value.clone();
                }
                let Some(to) = to else { return Ok(Some(value)) };
                let order = numbers::compare(self.m, &value, to)?;
                let order = if count.is_down { order.reverse() } else { order };
                Ok((order.is_lt() || order.is_eq() && !count.is_exclusive).then_some(value))
            }
            (&LoopSource::Equals { first, then }, _) => {
                self.eval(then.filter(|_| !self.is_first_turn).unwrap_or(first)).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn accumulate(
        &mut self,
        accumulation: Gathering,
        value: Object<'a>,
        total: usize,
    ) -> Outcome<'a, ()> {
        let binding = self.totals[total].binding;
        let old = self.m.slot(binding).clone();
        *self.m.slot(binding) = match accumulation {
            Gathering::Collect => return self.collect(value, total),
            Gathering::Append => {
                let elements = self.m.elements(&value)?;
                return elements.into_iter().try_for_each(|element| self.collect(element, total));
            }
            Gathering::Sum => numbers::add(self.m, &old, &value)?,
            Gathering::Count => {
                numbers::add(self.m, &old, &Object::integer((!value.is_nil()).into()))?
            }
            _ if old.is_nil() => value,
            Gathering::Maximize => numbers::max(self.m, &old, &value)?,
            Gathering::Minimize => numbers::min(self.m, &old, &value)?,
        };
        Ok(())
    }

    fn collect(&mut self, value: Object<'a>, total: usize) -> Outcome<'a, ()> {
        let cons = self.m.cons(value, Object::NIL)?;
        let total = &mut self.totals[total];
        match total.last.replace(self.m.conses.len() - 1) {
            Some(last) => self.m.conses[last][1] = cons,
            None => *self.m.slot(total.binding) = cons,
        }
        Ok(())
    }
}
