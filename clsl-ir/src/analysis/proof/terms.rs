//! Each integer of one invocation, as an expression over its ids and over what it cannot know.
//!
//! A term has a value whether or not its instruction runs: that which [`Operation::evaluate`] gives.

use super::lanes::Lanes;
use crate::code::{Op, Operation, VariableId, truncate};
use std::collections::BTreeMap;

/// A deeper term is left unknown, which bounds the stack of all that follows terms.
const DEEPEST: u32 = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term(pub u32);

/// Counts the loops in the order that they are met, so one inside another has the greater number.
pub type LoopId = usize;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shape {
    Constant(u64),
    /// An id, a count or a length.
    Given(Op),
    /// A word of the plain uniforms.
    Uniform(u32),
    /// A pure operation on integers.
    Apply(Op, Vec<Term>),
    /// What an operation gives of a variable that nothing writes.
    Read(Op, VariableId, Vec<Term>),
    /// Any value, which each invocation may have its own of.
    Opaque,
    /// How many turns a loop has finished. After the loop, that is before its last one.
    Turn(LoopId),
    /// What one of a loop's variables held when that turn began.
    Carried(LoopId, usize),
}

pub struct Entry {
    pub shape: Shape,
    /// 0 for a vector.
    pub bits: u8,
    /// Whether the local id alone decides it.
    pub is_local: bool,
    /// The last made of the opaque values, turns and carried values in it.
    pub newest: Term,
    depth: u32,
}

/// That a term which is no `not` is true, or that it is false.
pub type Literal = (Term, bool);

pub struct Terms {
    pub entries: Vec<Entry>,
    known: BTreeMap<(u8, Shape), Term>,
    pub lanes: Lanes,
}

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);
}

impl std::ops::Index<Term> for Terms {
    type Output = Entry;

    fn index(&self, term: Term) -> &Entry {
        &self.entries[term.0 as usize]
    }
}

impl Terms {
    pub fn new(lanes: Lanes) -> Terms {
        let mut terms = Terms { entries: Vec::new(), known: BTreeMap::new(), lanes };
        terms.constant(0, 1);
        terms.constant(1, 1);
        terms
    }

    /// A term that is like no other.
    pub fn atom(&mut self, shape: Shape, bits: u8) -> Term {
        let term = Term(self.entries.len() as u32);
        self.entries.push(Entry { shape, bits, is_local: false, newest: term, depth: 0 });
        term
    }

    pub fn intern(&mut self, shape: Shape, bits: u8) -> Term {
        let key = (bits, shape);
        if let Some(term) = self.known.get(&key) {
            return *term;
        }
        let (operands, mut is_local) = match &key.1 {
            Shape::Apply(op, operands) => {
                let on_words = Operation { op: *op, from: 32, to: 32 };
                (&operands[..], bits != 0 && on_words.evaluate([0; 3]).is_some())
            }
            Shape::Read(_, variable, index) => (&index[..], self.lanes.is_table(*variable)),
            Shape::Constant(_) | Shape::Given(Op::LocalId(_) | Op::LocalIndex) => (&[][..], true),
            _ => (&[][..], false),
        };
        let (mut newest, mut depth) = (0, 0);
        for operand in operands {
            let entry = &self[*operand];
            is_local &= entry.is_local;
            (newest, depth) = (newest.max(entry.newest.0), depth.max(entry.depth + 1));
        }
        if depth > DEEPEST {
            return self.atom(Shape::Opaque, bits);
        }
        let term = Term(self.entries.len() as u32);
        self.entries.push(Entry {
            shape: key.1.clone(),
            bits,
            is_local,
            newest: Term(newest),
            depth,
        });
        self.known.insert(key, term);
        term
    }

    pub fn constant(&mut self, value: u64, bits: u8) -> Term {
        self.intern(Shape::Constant(truncate(value, bits)), bits)
    }

    pub fn given(&mut self, op: Op) -> Term {
        self.intern(Shape::Given(op), if op == Op::HasReader { 1 } else { 32 })
    }

    pub fn value(&self, term: Term) -> Option<u64> {
        if let Shape::Constant(value) = self[term].shape { Some(value) } else { None }
    }

    /// The operands of `term`, if it applies `op`.
    pub fn operands<const N: usize>(&self, term: Term, op: Op) -> Option<[Term; N]> {
        match &self[term].shape {
            Shape::Apply(applied, operands) if *applied == op => operands[..].try_into().ok(),
            _ => None,
        }
    }

    /// A pure operation on integers. The only comparisons that it leaves are "less" and "equal".
    pub fn apply(&mut self, op: Op, operands: &[Term], bits: u8) -> Term {
        if let Some(term) = self.fold(op, operands, bits).or_else(|| self.simplify(op, operands)) {
            return term;
        }
        self.intern(Shape::Apply(op, operands.to_vec()), bits)
    }

    fn fold(&mut self, op: Op, operands: &[Term], to: u8) -> Option<Term> {
        let mut values = [0; 3];
        for (value, operand) in values.iter_mut().zip(operands) {
            *value = self.value(*operand)?;
        }
        let from = self[*operands.first().filter(|_| to != 0)?].bits;
        Some(self.constant(Operation { op, from, to }.evaluate(values)?, to))
    }

    fn simplify(&mut self, op: Op, operands: &[Term]) -> Option<Term> {
        let opposite = |terms: &mut Terms, op, operands: [Term; 2]| {
            let holds = terms.apply(op, &operands, 1);
            terms.not(holds)
        };
        let is_bool = self[*operands.last()?].bits == 1;
        Some(match (op, operands) {
            (Op::UAtMost, &[a, b]) => opposite(self, Op::ULess, [b, a]),
            (Op::SAtMost, &[a, b]) => opposite(self, Op::SLess, [b, a]),
            (Op::IUnequal, &[a, b]) => opposite(self, Op::IEqual, [a, b]),
            (Op::IMulAdd, &[a, b, c]) => {
                let product = self.binary(Op::IMul, a, b);
                self.binary(Op::IAdd, product, c)
            }
            (Op::Freeze, &[a]) => a,
            (Op::And | Op::Or | Op::Xor | Op::URem | Op::UDiv | Op::UShiftRight, &[id, b])
                if !is_bool =>
            {
                self.on_global_id(op, id, b)?
            }
            (Op::Not, &[a]) => self.operands::<1>(a, Op::Not)?[0],
            (Op::Extract(at), &[vector]) => match &self[vector].shape {
                Shape::Apply(Op::Construct, parts) => parts[at as usize],
                _ => return None,
            },
            (Op::And, &[Term::TRUE, a] | &[a, Term::TRUE]) => a,
            (Op::Or, &[Term::FALSE, a] | &[a, Term::FALSE]) => a,
            (Op::And, &[Term::FALSE, _] | &[_, Term::FALSE]) => Term::FALSE,
            (Op::Or, &[Term::TRUE, _] | &[_, Term::TRUE]) => Term::TRUE,
            (Op::Or, &[a, b]) if is_bool && self.not(a) == b => Term::TRUE,
            (Op::Select, &[Term::TRUE, a, _] | &[Term::FALSE, _, a]) => a,
            (Op::Select, &[_, a, b]) if a == b => a,
            (Op::Select, &[test, a, b]) if b == test || b == Term::FALSE => self.and(test, a),
            (Op::Select, &[test, a, b]) if a == test || a == Term::TRUE => self.or(test, b),
            (Op::Select, &[test, Term::FALSE, b]) => {
                let fails = self.not(test);
                self.and(fails, b)
            }
            _ => return None,
        })
    }

    /// An operation on a global id and a constant, as one on the local id. That can be done where the
    /// workgroup's first id is a multiple of the divisor, or has none of the bits that change. No
    /// global id wraps.
    fn on_global_id(&mut self, op: Op, id: Term, constant: Term) -> Option<Term> {
        let [first, local] = self.operands(id, Op::IAdd)?;
        let [workgroup, size] = self.operands(first, Op::IMul)?;
        let Shape::Given(Op::WorkgroupId(axis)) = self[workgroup].shape else { return None };
        let (side, value) = (u64::from(self.lanes.size[axis as usize]), self.value(constant)?);
        if self.value(size) != Some(side) || self[local].shape != Shape::Given(Op::LocalId(axis)) {
            return None;
        }
        let is_low = |bits: u64| truncate(bits, 32) < 1 << side.trailing_zeros();
        let divisor = if op == Op::UShiftRight { 1 << (value % 32) } else { value };
        let scale = match op {
            Op::And if is_low(value) => 0,
            Op::And if is_low(!value) => side,
            Op::Or | Op::Xor if is_low(value) => side,
            Op::URem if side.is_multiple_of(divisor) => 0,
            Op::UDiv | Op::UShiftRight if side.is_multiple_of(divisor) => side / divisor,
            _ => return None,
        };
        let (first, local) =
            (self.with(Op::IMul, workgroup, scale), self.binary(op, local, constant));
        Some(if scale == 0 { local } else { self.binary(Op::IAdd, first, local) })
    }

    /// An operation whose result is as wide as its operands.
    pub fn binary(&mut self, op: Op, a: Term, b: Term) -> Term {
        self.apply(op, &[a, b], self[a].bits)
    }

    /// The same, with a constant second operand.
    pub fn with(&mut self, op: Op, a: Term, b: u64) -> Term {
        let b = self.constant(b, self[a].bits);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, a: Term) -> Term {
        self.apply(Op::Not, &[a], 1)
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::And, a, b)
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        self.binary(Op::Or, a, b)
    }

    pub fn all(&mut self, tests: &[Term]) -> Term {
        tests.iter().fold(Term::TRUE, |all, test| self.and(all, *test))
    }

    pub fn select(&mut self, test: Term, then: Term, otherwise: Term) -> Term {
        self.apply(Op::Select, &[test, then, otherwise], self[then].bits)
    }

    /// What follows at once from all of `tests` being true.
    pub fn literals(&self, tests: &[Term]) -> Vec<Literal> {
        let mut pending = Vec::from_iter(tests.iter().rev().map(|test| (*test, true)));
        let (mut seen, mut literals) = (vec![(Term::TRUE, true)], Vec::new());
        while let Some(literal @ (term, truth)) = pending.pop() {
            if seen.contains(&literal) {
                continue;
            }
            seen.push(literal);
            match (&self[term].shape, truth) {
                (Shape::Apply(Op::Not, parts), _) => pending.push((parts[0], !truth)),
                (Shape::Apply(Op::And, parts), true) | (Shape::Apply(Op::Or, parts), false) => {
                    pending.extend([(parts[1], truth), (parts[0], truth)])
                }
                _ => literals.push(literal),
            }
        }
        literals
    }
}
