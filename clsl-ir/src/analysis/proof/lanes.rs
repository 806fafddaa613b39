//! Works out, for every invocation of a workgroup, the terms that the local id alone decides.
//!
//! That is exact for any operation, so masks, `logxor` and bit reversal need no rule of their own.

use super::terms::{Shape, Term, Terms};
use crate::analysis::affine::Budget;
use crate::code::{Function, Op, Operation, Storage, VariableId};
use std::collections::BTreeMap;
use std::rc::Rc;

/// A value for each local index.
pub type Column = Rc<[u64]>;

pub struct Lanes {
    pub size: [u32; 3],
    tables: BTreeMap<VariableId, Column>,
    columns: BTreeMap<Term, Column>,
}

/// Which invocations have which key, in the order of the keys.
pub struct Claims(Vec<(u64, usize)>);

impl Lanes {
    pub fn new(function: &Function, size: [u32; 3]) -> Lanes {
        let numbered = (0..).map(VariableId).zip(&function.variables);
        let tables = numbered.filter(|(_, variable)| variable.storage == Storage::Table);
        let tables = tables.map(|(id, table)| (id, table.contents[..].into())).collect();
        Lanes { size, tables, columns: BTreeMap::new() }
    }

    pub fn count(&self) -> usize {
        self.size.iter().product::<u32>() as usize
    }

    pub fn is_table(&self, variable: VariableId) -> bool {
        self.tables.contains_key(&variable)
    }
}

impl Terms {
    /// The values of a term that is local.
    pub fn column(&mut self, term: Term, budget: &Budget) -> Column {
        if let Some(column) = self.lanes.columns.get(&term) {
            return column.clone();
        }
        let (lanes, size) = (0..self.lanes.count(), self.lanes.size.map(u64::from));
        budget.spend(lanes.len() / 4);
        let column: Column = match self[term].shape.clone() {
            Shape::Constant(value) => vec![value; lanes.len()].into(),
            Shape::Given(Op::LocalIndex) => lanes.map(|lane| lane as u64).collect(),
            Shape::Given(Op::LocalId(axis)) => {
                let pitch: u64 = size[..axis as usize].iter().product();
                lanes.map(|lane| lane as u64 / pitch % size[axis as usize]).collect()
            }
            Shape::Read(_, variable, index) => {
                let index = self.column(index[0], budget);
                let table = &self.lanes.tables[&variable];
                index.iter().map(|at| table.get(*at as usize).copied().unwrap_or(0)).collect()
            }
            Shape::Apply(op, operands) => {
                let operation = Operation { op, from: self[operands[0]].bits, to: self[term].bits };
                let operand = |at: usize| self.column(operands[at.min(operands.len() - 1)], budget);
                let [a, b, c] = [0, 1, 2].map(operand);
                let (a, b, c) = (&a[..], &b[..], &c[..]);
                lanes.map(|lane| operation.apply([a[lane], b[lane], c[lane]])).collect()
            }
            shape => unreachable!("{shape:?} is not local"),
        };
        self.lanes.columns.insert(term, column.clone());
        column
    }

    /// Drops from `lanes` those in which some of `tests` is surely false.
    pub fn keep_lanes(&mut self, lanes: &mut Vec<usize>, tests: &[Term], budget: &Budget) {
        for (term, truth) in self.literals(tests) {
            if self[term].is_local {
                let column = self.column(term, budget);
                budget.spend(lanes.len() / 16);
                lanes.retain(|lane| (column[*lane] != 0) == truth);
            }
        }
    }
}

impl Claims {
    /// Each lane's key is a hash of its values in `columns`. Equal values give equal keys, so a
    /// clash of hashes can only fail a proof.
    pub fn new(lanes: &[usize], columns: &[Column], budget: &Budget) -> Claims {
        budget.spend(lanes.len());
        let mix =
            |key: u64, value: u64| key.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(value);
        let key = |lane: usize| columns.iter().fold(0, |key, column| mix(key, column[lane]));
        let mut claims = Vec::from_iter(lanes.iter().map(|lane| (key(*lane), *lane)));
        claims.sort_by_key(|claim| claim.0);
        Claims(claims)
    }

    /// Whether one invocation has a key here that another has in `other`.
    pub fn meet(&self, other: &Claims, budget: &Budget) -> bool {
        let (left, right) = (&self.0[..], &other.0[..]);
        budget.spend((left.len() + right.len()) / 32);
        let (mut i, mut j) = (0, 0);
        while i < left.len() && j < right.len() {
            let (key, lane) = left[i];
            if right[j].0 < key {
                j += 1;
                continue;
            }
            // No lane is there twice, so a second with this key is another invocation.
            let is_repeated = j + 1 < right.len() && right[j + 1].0 == key;
            if right[j].0 == key && (right[j].1 != lane || is_repeated) {
                return true;
            }
            i += 1;
        }
        false
    }
}
