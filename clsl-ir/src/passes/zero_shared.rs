//! Zeroes shared variables, in parallel and before all else. Drivers' own zeroing has been wrong.
//!
//! A variable needs no zeros if all of it is written before any of it is read: another invocation's
//! read then comes after a barrier, or is a race. This pass sees that where one store does it.

use crate::build::{Build, Builder, Num};
use crate::code::*;

/// `overwritten` are further variables that are known to need no zeros.
pub fn run(function: &mut Function, overwritten: &[VariableId]) {
    let mut arrays = needing_zeros(function);
    arrays.retain(|array| !overwritten.contains(array));
    if arrays.is_empty() {
        return;
    }
    let size = function.workgroup_size;
    function.prepend(|b| {
        let (own, stride) = (b.given(Op::LocalIndex), b.volume(size));
        let is_inside = b.less(own, stride);
        b.assume(is_inside.id, true);
        arrays.into_iter().for_each(|array| zero_array(b, array, own, stride));
        b.effect(Op::Barrier(Scope::Workgroup), None, &[]);
    });
}

/// The shared variables that are used, and whose first use does not plainly overwrite them.
pub(super) fn needing_zeros(function: &Function) -> Vec<VariableId> {
    if !function.variables.iter().any(|variable| variable.storage == Storage::Shared) {
        return Vec::new();
    }
    let mut survey = Survey {
        function,
        indices: Vec::new(),
        firsts: Vec::new(),
        seen: Vec::new(),
        needing: Vec::new(),
    };
    survey.sequence(&function.body, Reach::All);
    survey.needing
}

/// Which of a workgroup's invocations surely run a point, once.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    All,
    First,
    Unknown,
}

struct Survey<'a> {
    function: &'a Function,
    /// The values that are the local index, and the tests that it is 0.
    indices: Vec<Id>,
    firsts: Vec<Id>,
    seen: Vec<VariableId>,
    needing: Vec<VariableId>,
}

impl Survey<'_> {
    /// Gives where control can leave `nodes` for: a label, or with none the function's end.
    fn sequence(&mut self, nodes: &[Node], mut reach: Reach) -> Vec<Option<Label>> {
        let mut exits = Vec::new();
        for node in nodes {
            match node {
                Node::Do(instruction) => self.instruction(instruction, reach),
                Node::If { test, then, otherwise } => {
                    let picks_first = reach == Reach::All && self.firsts.contains(test);
                    exits.extend(
                        self.sequence(
                            then,
                            if picks_first { Reach::First } else { Reach::Unknown },
                        ),
                    );
                    exits.extend(self.sequence(otherwise, Reach::Unknown));
                }
                Node::Block { label, body } | Node::Loop { label, body, .. } => {
                    let inside =
                        if matches!(node, Node::Block { .. }) { reach } else { Reach::Unknown };
                    let inner = self.sequence(body, inside);
                    exits.extend(inner.into_iter().filter(|exit| *exit != Some(*label)));
                }
                Node::Exit(label) => exits.push(Some(*label)),
                Node::Return => exits.push(None),
            }
            if !exits.is_empty() {
                reach = Reach::Unknown;
            }
        }
        exits
    }

    fn instruction(&mut self, instruction: &Instruction, reach: Reach) {
        match (instruction.op, &instruction.operands[..], instruction.target) {
            (Op::LocalIndex, ..) => self.indices.extend(instruction.result),
            (Op::IEqual, &[a, b], _)
                if self.function.constant(b) == Some(0) && self.indices.contains(&a) =>
            {
                self.firsts.extend(instruction.result)
            }
            (op, _, Some(pointer)) => {
                let variable = self.function.variable(pointer.variable);
                if matches!(variable.storage, Storage::Shared)
                    && !variable.name.is_empty()
                    && !self.seen.contains(&pointer.variable)
                {
                    self.seen.push(pointer.variable);
                    if op != Op::Store || !self.covers(pointer, variable, reach) {
                        self.needing.push(pointer.variable);
                    }
                }
            }
            _ => {}
        }
    }

    fn covers(&self, pointer: Pointer, variable: &Variable, reach: Reach) -> bool {
        let (Some(length), Some(index), None) =
            (variable.length, pointer.element, pointer.component)
        else {
            return false;
        };
        let is_alone = self.function.constant(length) == Some(1);
        match reach {
            Reach::All => is_alone || (self.indices.contains(&index) && self.is_volume(length)),
            Reach::First => is_alone,
            Reach::Unknown => false,
        }
    }

    /// Whether `length` is the count of a workgroup's invocations.
    fn is_volume(&self, length: Id) -> bool {
        let (function, size) = (self.function, self.function.workgroup_size);
        match size.map(|side| function.constant(side)) {
            [Some(x), Some(y), Some(z)] => {
                function.constant(length) == x.checked_mul(y).and_then(|area| area.checked_mul(z))
            }
            [None, Some(1), Some(1)] => length == size[0],
            _ => false,
        }
    }
}

fn zero_array(b: &mut Builder, array: VariableId, own: Num, stride: Num) {
    let Variable { element, length: Some(length), .. } = *b.variable(array) else { return };
    let length = Num::word(length);
    let zero_round = |b: &mut Builder, first: Num| {
        let index = b.add(first, own);
        let is_inside = b.less(index, length);
        b.when(is_inside.id, |b| {
            let zero = b.constant(element.with_width(1), 0);
            let zeros = b.construct(&vec![zero; element.width.into()]);
            b.store(array.at(index.id), zeros);
        });
    };
    let (start, one_round) = (b.uint(0), b.at_most(length, stride));
    if b.known(one_round.id) == Some(1) {
        zero_round(b, start)
    } else {
        b.count([start, length, stride], false, zero_round)
    }
}
