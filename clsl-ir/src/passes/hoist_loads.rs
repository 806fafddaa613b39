//! Starts the loads from buffers before all else, under the same tests as before.
//!
//! Alone it gains little. But when several workgroups then run side by side, all their loads are in
//! flight together, and none waits behind another's barrier, store or atomic.

use crate::analysis::effects::{is_timeless, orders_storage, written_bindings};
use crate::build::{Builder, Edit, Renaming};
use crate::code::*;
use std::collections::{BTreeMap, BTreeSet};

pub fn run(function: &mut Function) {
    if orders_storage(function) {
        return;
    }
    let original = function.clone();
    let mut hoister = Hoister {
        function: &original,
        renaming: Renaming::default(),
        written: BTreeSet::new(),
        may_have_left: false,
        homes: BTreeMap::new(),
    };
    function.rebuild(|b, body| {
        for node in hoister.sequence(b, &body) {
            b.append(node);
        }
        b.edit(body, &mut |b, instruction| match instruction
            .result
            .and_then(|id| hoister.homes.get(&id))
        {
            Some(homes) => {
                let parts = Vec::from_iter(homes.iter().map(|home| b.load(*home)));
                Edit::Replace(b.construct(&parts))
            }
            None => Edit::Keep,
        });
    });
}

/// Copies the loads that can be made first, with the tests and the arithmetic that lead to them.
struct Hoister<'a> {
    function: &'a Function,
    renaming: Renaming,
    /// The bindings that the invocation may have changed so far.
    written: BTreeSet<u32>,
    /// Whether an exit has been passed, after which the tests around a load are not all that it needs.
    may_have_left: bool,
    /// The local that holds each component of each hoisted load.
    homes: BTreeMap<Id, Vec<VariableId>>,
}

impl Hoister<'_> {
    fn sequence(&mut self, b: &mut Builder, nodes: &[Node]) -> Vec<Node> {
        let mut copies = Vec::new();
        for node in nodes {
            match node {
                _ if self.may_have_left => break,
                Node::Do(instruction) if self.can_hoist(instruction) => {
                    self.hoist(b, instruction, &mut copies)
                }
                Node::If { test, then, otherwise } if self.has(*test) => copies.push(Node::If {
                    test: self.renaming.value(*test),
                    then: self.sequence(b, then),
                    otherwise: self.sequence(b, otherwise),
                }),
                _ => self.pass_over(node),
            }
        }
        copies
    }

    fn has(&self, id: Id) -> bool {
        self.function.value(id).meaning != Meaning::Computed
            || self.renaming.values.contains_key(&id)
    }

    fn can_hoist(&self, instruction: &Instruction) -> bool {
        let mut can = match (instruction.op, self.function.storage(instruction)) {
            (Op::Load, Some(Storage::Buffer(binding))) => !self.written.contains(&binding),
            _ => is_timeless(self.function, instruction),
        };
        instruction.each_input(&mut |id| can &= self.has(id));
        can
    }

    fn hoist(&mut self, b: &mut Builder, instruction: &Instruction, copies: &mut Vec<Node>) {
        copies.push(Node::Do(self.renaming.instruction(b, instruction)));
        let Some(result) = instruction.result.filter(|_| !is_timeless(self.function, instruction))
        else {
            return;
        };
        let (loaded, ty) = (self.renaming.value(result), b.ty(result));
        let homes = Vec::from_iter((0..ty.width).map(|_| b.local(ty.with_width(1))));
        copies.extend(b.apart(|b| {
            for (index, home) in (0..).zip(&homes) {
                let part = b.extract(loaded, index);
                b.store(*home, part);
            }
        }));
        self.homes.insert(result, homes);
    }

    fn pass_over(&mut self, node: &Node) {
        let nodes = std::slice::from_ref(node);
        self.written.extend(written_bindings(self.function, nodes));
        // A loop that never ends is as good as an exit, but a load that is in range does no harm.
        let mut inner = Vec::new();
        each_node(nodes, &mut |node| match node {
            Node::Block { label, .. } | Node::Loop { label, .. } => inner.push(*label),
            Node::Exit(label) => self.may_have_left |= !inner.contains(label),
            Node::Return => self.may_have_left = true,
            Node::Do(_) | Node::If { .. } => {}
        });
    }
}
