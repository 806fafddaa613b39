//! What is known at a point of the tree.
//!
//! Each fact names the scope that it was learnt in, and lapses when that scope closes. So leaving
//! an arm or a loop costs nothing, and a local written inside one is unknown after it.

use super::*;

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
        self.values.push(ValueFacts { bound, local_bounds: Vec::new(), uses: Vec::new() });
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
                (Some((Opcode::Core(Op::LogicalNot), &[a])), _) => pending.push((a, !truth)),
                (Some((Opcode::Core(Op::LogicalAnd), &[a, b])), true)
                | (Some((Opcode::Core(Op::LogicalOr), &[a, b])), false) => {
                    pending.extend([(a, truth), (b, truth)])
                }
                (Some((Opcode::Core(op), &[a, b])), _) => self.assume_comparison(op, a, b, truth),
                _ => {}
            }
        }
    }

    fn assume_comparison(&mut self, op: Op, a: Id, b: Id, truth: bool) {
        let (is_signed, is_strict) = match op {
            Op::ULessThan => (false, true),
            Op::ULessThanEqual => (false, false),
            Op::SLessThan => (true, true),
            Op::SLessThanEqual => (true, false),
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
            let unsigned = self.pure(Opcode::Core(Op::ULessThan), Ty::BOOL, &[low, high]);
            self.assume(unsigned, true);
        }
    }

    fn tighten(&mut self, id: Id, bound: u64) {
        if bound < self.bound(id) && !self.is_specialized(id) {
            self.facts.learn(id, bound);
        }
    }

    /// The bound of an operation's result, from those of its operands.
    pub(super) fn derived_bound(&self, opcode: Opcode, ty: Ty, operands: &[Id]) -> u64 {
        use {GlslStd450Op as Glsl, Opcode::*};
        let all = ty.mask();
        if ty.kind != Kind::Int || ty.width != 1 {
            return all;
        }
        let bound = |index: usize| self.bound(operands[index]);
        let known = |index: usize| self.known(operands[index]);
        let derived = match opcode {
            Core(Op::IAdd) => bound(0).checked_add(bound(1)),
            Core(Op::IMul) => bound(0).checked_mul(bound(1)),
            Core(Op::UDiv) => Some(bound(0) / known(1).unwrap_or(1).max(1)),
            Core(Op::UMod) => Some(bound(0).min(bound(1).saturating_sub(1))),
            Core(Op::BitwiseAnd) | Glsl(Glsl::UMin) => Some(bound(0).min(bound(1))),
            Core(Op::BitwiseOr | Op::BitwiseXor) => {
                u64::MAX.checked_shr((bound(0) | bound(1)).leading_zeros())
            }
            Core(Op::ShiftRightLogical) => bound(0).checked_shr(known(1).unwrap_or(0) as u32),
            Core(Op::ShiftLeftLogical) if bound(1) < 64 => bound(0).checked_mul(1 << bound(1)),
            Core(Op::Select) => Some(bound(1).max(bound(2))),
            Glsl(Glsl::UMax) => Some(bound(0).max(bound(1))),
            Glsl(Glsl::SMax) if operands.iter().any(|id| self.is_non_negative(*id)) => {
                Some(all >> 1)
            }
            Core(Op::UConvert) => Some(bound(0)),
            Core(Op::BitCount) => Some(32),
            _ => None,
        };
        derived.map_or(all, |derived| derived.min(all))
    }
}
