//! The arrays and structs that `defconstant` names, of which a module has one copy each.
//!
//! A local that only ever holds a copy of one, such as a function's parameter, stands for it.

use super::Lowerer;
use super::address::{Address, Position};
use super::variable::{Leaves, Store};
use crate::tree::{LocalId, Place, Root, Statement, Table, each_instruction};
use crate::types::{Leaf, Type};
use clsl_ir::{Storage, Ty, Variable, VariableId};
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Default)]
pub struct Tables {
    lowered: Vec<(Rc<Table>, Leaves)>,
    variables: Vec<VariableId>,
    /// How many statements write to each local.
    writes: BTreeMap<LocalId, u32>,
    /// The part of a table that each such local stands for.
    copies: BTreeMap<LocalId, Address>,
}

impl Lowerer<'_> {
    /// Must come before `statements` are lowered.
    pub(super) fn prepare_tables(&mut self, statements: &[Statement]) {
        if self.body.locals[self.first.locals..].iter().all(|local| local.table.is_none()) {
            return;
        }
        each_instruction(statements, &mut |instruction| {
            if let Some(Place { root: Root::Local(local), .. }) = instruction.op.written() {
                *self.tables.writes.entry(*local).or_default() += 1;
            }
        });
    }

    fn table_at(&self, root: Root) -> Option<&Rc<Table>> {
        if let Root::Local(local) = root { self.body.local(local).table.as_ref() } else { None }
    }

    /// The variables of `root`, if it is a table.
    pub(super) fn table_leaves(&mut self, root: Root) -> Option<Leaves> {
        let table = self.table_at(root)?.clone();
        let known = self.tables.lowered.iter().find(|(other, _)| Rc::ptr_eq(other, &table));
        if let Some((_, leaves)) = known {
            return Some(leaves.clone());
        }
        let (name, ty) = self.body.root(root);
        let store = |(leaf, contents): (&Leaf, &Vec<u64>)| {
            let (name, element) =
                (format!("{name}{}", leaf.path), self.body.types.scalar(leaf.scalar));
            let variable = self.table_variable(&name.to_lowercase(), element.into(), contents);
            Store { rows: leaf.shape.rows, variables: vec![variable] }
        };
        let leaves: Leaves = ty.leaves().iter().zip(&table.leaves).map(store).collect();
        self.tables.lowered.push((table, leaves.clone()));
        Some(leaves)
    }

    /// Types that differ only in their sign have the same bits, and so one variable.
    fn table_variable(&mut self, name: &str, element: Ty, contents: &[u64]) -> VariableId {
        let is_same = |id: &&VariableId| {
            let variable = self.b.variable(**id);
            variable.element == element && variable.contents == contents
        };
        if let Some(id) = self.tables.variables.iter().find(is_same) {
            return *id;
        }
        let length = self.b.uint(contents.len() as u32).id;
        let blank = Variable::new(Storage::Table, element, Some(length), name);
        let id = self.b.add_variable(Variable { contents: contents.to_vec(), ..blank });
        // Each number is an instruction in the module.
        self.b.size += contents.len();
        self.tables.variables.push(id);
        id
    }

    /// Lets `to` stand for `from` in place of a copy, if that is a fixed part of a table and `to`
    /// is given nothing else. Gives whether it does.
    pub(super) fn refer_to_table(&mut self, to: &Place, from: &Address) -> bool {
        let (
            Root::Local(local),
            [],
            Type::Array(_) | Type::Struct(_),
            Position::Leaf { vector, .. },
        ) = (to.root, &to.path[..], &to.ty, &from.position)
        else {
            return false;
        };
        let can_refer = self.table_at(from.root).is_some()
            && self.tables.writes.get(&local) == Some(&1)
            && self.b.is_specialized(vector.id)
            && self.b.is_specialized(from.is_in_range.id);
        if can_refer {
            self.tables.copies.insert(local, from.clone());
        }
        can_refer
    }

    /// The part of a table that `root` stands for.
    pub(super) fn referred_table(&self, root: Root) -> Option<Address> {
        if let Root::Local(local) = root { self.tables.copies.get(&local).cloned() } else { None }
    }
}
