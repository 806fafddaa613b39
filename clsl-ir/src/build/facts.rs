//! What is known at a point of the tree.
//!
//! Each fact names the scope that it was learnt in, and lapses when that scope closes. So leaving
//! an arm or a loop costs nothing, and a local written inside one is unknown after it.

use super::*;
use crate::analysis::ranges;

#[derive(Clone, Copy)]
struct Scoped<T> {
    scope: u32,
    fact: T,
}

#[derive(Default)]
struct ValueFacts {
    /// The greatest that it can be anywhere, read as unsigned.
    bound: u64,
    /// Tighter bounds under branches. A bool's is 0 where it is false and 1 where it is true.
    local_bounds: Vec<Scoped<u64>>,
    /// The pure operations whose newest operand it is.
    uses: Vec<Scoped<Id>>,
    /// A specialized divisor that it is the remainder by.
    modulus: Option<Num>,
}

pub struct Facts {
    values: Vec<ValueFacts>,
    contents: Vec<Option<Scoped<Id>>>,
    is_open: Vec<bool>,
    /// The open scopes inside scope 0, which never closes.
    stack: Vec<u32>,
    /// While the entry is built, the depth of the stack and the first scope that are not the body's.
    entry: Option<(usize, u32)>,
}

impl Default for Facts {
    fn default() -> Facts {
        // The function's body is scope 1, so that scope 0 holds only what stands before all of it.
        Facts {
            values: Vec::new(),
            contents: Vec::new(),
            is_open: vec![true; 2],
            stack: vec![1],
            entry: None,
        }
    }
}

impl Facts {
    /// Opens a scope, and gives what [`close`](Self::close) takes.
    pub fn open(&mut self) -> usize {
        self.stack.push(self.is_open.len() as u32);
        self.is_open.push(true);
        self.stack.len() - 1
    }

    /// Closes a scope, and any that were left open inside it.
    pub fn close(&mut self, depth: usize) {
        for scope in self.stack.drain(depth..) {
            self.is_open[scope as usize] = false;
        }
    }

    /// Hides the body's facts, unless they are hidden already.
    pub fn begin_entry(&mut self) -> bool {
        let begins = self.entry.is_none();
        self.entry.get_or_insert((self.stack.len(), self.is_open.len() as u32));
        begins
    }

    pub fn end_entry(&mut self) {
        if let Some((depth, _)) = self.entry.take() {
            self.close(depth);
        }
    }

    fn here<T>(&self, fact: T) -> Scoped<T> {
        let is_at_entry = self.entry.is_some_and(|(depth, _)| depth == self.stack.len());
        Scoped { scope: if is_at_entry { 0 } else { self.stack[self.stack.len() - 1] }, fact }
    }

    fn holds<T>(&self, Scoped { scope, .. }: &Scoped<T>) -> bool {
        *scope == 0
            || (self.is_open[*scope as usize]
                && self.entry.is_none_or(|(_, first)| *scope >= first))
    }

    pub fn add_value(&mut self, bound: u64) {
        self.values.push(ValueFacts { bound, ..ValueFacts::default() });
    }

    pub fn add_variable(&mut self) {
        self.contents.push(None);
    }

    pub fn contents(&self, variable: VariableId) -> Option<Id> {
        self.contents[variable.0 as usize]
            .filter(|scoped| self.holds(scoped))
            .map(|scoped| scoped.fact)
    }

    pub fn set_contents(&mut self, variable: VariableId, value: Option<Id>) {
        self.contents[variable.0 as usize] = value.map(|value| self.here(value));
    }

    pub fn add_use(&mut self, operand: Id, result: Id) {
        let scoped = self.here(result);
        self.values[operand.0 as usize].uses.push(scoped);
    }

    /// Records a use that is no instruction, and so is seen everywhere.
    pub fn add_lasting_use(&mut self, operand: Id, result: Id) {
        self.values[operand.0 as usize].uses.push(Scoped { scope: 0, fact: result });
    }

    /// Those of the `count` latest uses of `operand` that can be seen from here.
    pub fn uses(&self, operand: Id, count: usize) -> impl Iterator<Item = Id> {
        let uses = self.values[operand.0 as usize].uses.iter().rev().take(count);
        uses.filter(|scoped| self.holds(scoped)).map(|scoped| scoped.fact)
    }

    pub fn set_bound(&mut self, id: Id, bound: u64) {
        let known = &mut self.values[id.0 as usize].bound;
        *known = bound.min(*known);
    }

    fn local_bound(&self, id: Id) -> Option<u64> {
        let bounds = &self.values[id.0 as usize].local_bounds;
        if bounds.is_empty() {
            return None;
        }
        bounds.iter().rev().find(|scoped| self.holds(scoped)).map(|scoped| scoped.fact)
    }

    pub fn bound(&self, id: Id) -> u64 {
        self.local_bound(id).unwrap_or(self.values[id.0 as usize].bound)
    }

    pub fn truth(&self, id: Id) -> Option<bool> {
        self.local_bound(id).map(|truth| truth != 0)
    }

    fn learn(&mut self, id: Id, fact: u64) {
        let scoped = self.here(fact);
        let bounds = &mut self.values[id.0 as usize].local_bounds;
        while bounds.last().is_some_and(|last| !self.is_open[last.scope as usize]) {
            bounds.pop();
        }
        bounds.push(scoped);
    }
}

impl Builder {
    /// The greatest that the integer `id` can be here, read as unsigned.
    pub fn bound(&self, id: Id) -> u64 {
        self.facts.bound(id)
    }

    /// Whether the integer `id` has its sign bit clear here.
    pub fn is_non_negative(&self, id: Id) -> bool {
        self.bound(id) <= self.ty(id).mask() >> 1
    }

    /// States a bound that holds wherever `id` does.
    pub fn set_bound(&mut self, id: Id, bound: u64) {
        self.facts.set_bound(id, bound);
    }

    /// Learns that `test` is `truth` for the rest of the scope.
    pub fn assume(&mut self, test: Id, truth: bool) {
        let mut pending = vec![(test, truth)];
        while let Some((test, truth)) = pending.pop() {
            // A specialized value is computed whether or not the branch is taken.
            if self.is_specialized(test) || self.facts.truth(test).is_some() {
                continue;
            }
            self.facts.learn(test, truth.into());
            match (self.operation(test), truth) {
                (Some((Op::Not, &[a])), _) => pending.push((a, !truth)),
                (Some((Op::And, &[a, b])), true) | (Some((Op::Or, &[a, b])), false) => {
                    pending.extend([(a, truth), (b, truth)])
                }
                (Some((op, &[a, b])), _) => self.assume_comparison(op, a, b, truth),
                _ => {}
            }
        }
    }

    fn assume_comparison(&mut self, op: Op, a: Id, b: Id, truth: bool) {
        let (is_signed, is_strict) = match op {
            Op::ULess => (false, true),
            Op::UAtMost => (false, false),
            Op::SLess => (true, true),
            Op::SAtMost => (true, false),
            _ => return,
        };
        let (low, high, is_strict) = if truth { (a, b, is_strict) } else { (b, a, !is_strict) };
        if is_signed {
            if !self.is_non_negative(low) {
                return;
            }
            self.tighten(high, self.ty(high).mask() >> 1);
        }
        self.tighten(low, self.bound(high).saturating_sub(is_strict.into()));
        if is_strict && (is_signed || !truth) {
            // This is the form that a range check asks in.
            let unsigned = self.pure(Op::ULess, Ty::BOOL, &[low, high]);
            self.assume(unsigned, true);
        }
    }

    fn tighten(&mut self, id: Id, bound: u64) {
        if bound < self.bound(id) && !self.is_specialized(id) {
            self.facts.learn(id, bound);
        }
    }

    /// States that `remainder` is from 0 to below `divisor`, wherever that is above 0.
    pub fn set_modulus(&mut self, remainder: Num, divisor: Num) {
        let is_parameter = self.is_specialized(divisor.id) && self.known(divisor.id).is_none();
        if is_parameter && self.ty(divisor.id) == Ty::WORD {
            self.facts.values[remainder.id.0 as usize].modulus = Some(divisor);
        }
    }

    /// Whether the unsigned `index` is below `length`. Where `&constant`s settle that for a
    /// remainder, the test says so in a form that is folded when the pipeline is built.
    pub fn is_below(&mut self, index: Num, length: Num) -> Num {
        let modulus = self.facts.values[index.id.0 as usize].modulus;
        let Some(modulus) = modulus.filter(|_| self.is_specialized(length.id)) else {
            return self.less(index, length);
        };
        // No device runs a shader with a length of 0, or one that reads as negative.
        if modulus.id == length.id {
            return self.truth(true);
        }
        let (is_positive, fits) =
            (self.with(Builder::greater, modulus, 0), self.at_most(modulus.unsigned(), length));
        let (is_settled, is_below) = (self.and(is_positive, fits), self.less(index, length));
        self.or(is_settled, is_below)
    }

    /// The bound of an operation's result, from those of its operands.
    pub(super) fn derived_bound(&self, op: Op, ty: Ty, operands: &[Id]) -> u64 {
        let range =
            |id: Id| ranges::Range { most: self.bound(id), is_exact: self.known(id).is_some() };
        ranges::bound(op, ty, &|index| range(operands[index]))
    }
}
