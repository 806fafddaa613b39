//! Works each thing out once, and puts a variable's value in place of a load wherever that is known.

use super::Region;
use super::counting::count_turns;
use crate::derive::code::{
    Cell, Cells, Loop, Maker, Node, cells, is_float, is_pure, is_read_only, is_same_path,
    map_values, whole, written_cells,
};
use crate::tree::{Literal, Place, Root, Step, TreeInstruction, TreeOp, ValueId, WriteSource};
use crate::types::{Length, Type};
use clsl_ir::Scalar;
use std::collections::BTreeMap;

/// With a `region`, it also finds the counts of loops.
pub fn simplify(m: &mut Maker, nodes: Vec<Node>, region: Option<Region>) -> Vec<Node> {
    let (replaced, contents, computed, loaded) = Default::default();
    Simplifier { m, region, replaced, contents, computed, loaded, is_open: vec![true], scope: 0 }
        .sequence(nodes)
}

/// What one place of a cell is known to hold, while a scope is open.
struct Contents {
    scope: usize,
    path: Vec<Step>,
    value: ValueId,
    /// If so, and the place is out of range, it holds zero after all.
    was_stored: bool,
}

struct Simplifier<'m, 'a> {
    m: &'m mut Maker<'a>,
    region: Option<Region<'m>>,
    replaced: BTreeMap<ValueId, ValueId>,
    contents: BTreeMap<Cell, Contents>,
    /// The results of each operation so far, with their scope.
    computed: BTreeMap<Vec<u64>, (usize, Vec<ValueId>)>,
    /// The cells that have had to be loaded. What is added to one of those stays a sum in its place.
    loaded: Cells,
    is_open: Vec<bool>,
    scope: usize,
}

impl Simplifier<'_, '_> {
    fn value(&self, mut value: ValueId) -> ValueId {
        while let Some(other) = self.replaced.get(&value) {
            value = *other;
        }
        value
    }

    fn sequence(&mut self, nodes: Vec<Node>) -> Vec<Node> {
        let outer = (std::mem::take(&mut self.m.nodes), self.scope);
        self.scope = self.is_open.len();
        self.is_open.push(true);
        nodes.into_iter().for_each(|node| self.node(node));
        self.is_open[self.scope] = false;
        self.scope = outer.1;
        std::mem::replace(&mut self.m.nodes, outer.0)
    }

    fn node(&mut self, mut node: Node) {
        match node {
            Node::Do(instruction) => return self.instruction(instruction),
            Node::Loop(repeat) => return self.repetition(repeat),
            Node::If { ref mut test, .. } => *test = self.value(*test),
            Node::Block { .. } | Node::Exit(..) => {}
        }
        for list in node.inside_mut() {
            *list = self.sequence(std::mem::take(list));
        }
        self.m.nodes.push(node);
    }

    fn repetition(&mut self, mut repeat: Loop) {
        [repeat.count, repeat.stride] =
            [repeat.count, repeat.stride].map(|it| Some(self.value(it?)));
        let mut starts = BTreeMap::new();
        for cell in written_cells(self.m.body, &repeat.body) {
            let known = self
                .contents
                .remove(&cell)
                .filter(|it| self.is_open[it.scope] && it.path.is_empty());
            starts.extend(known.map(|it| (cell.root, it.value)));
        }
        self.contents.retain(|cell, _| cell.is_local());
        repeat.body = self.sequence(std::mem::take(&mut repeat.body));
        let Some(region) = self.region.take() else { return self.m.nodes.push(Node::Loop(repeat)) };
        let (end, hoisted) = count_turns(self.m, &mut repeat, &starts, region);
        self.replaced.extend(hoisted);
        repeat.body = self.sequence(std::mem::take(&mut repeat.body));
        self.region = Some(region);
        self.m.nodes.extend([Node::Loop(repeat)].into_iter().chain(end));
    }

    fn instruction(&mut self, mut instruction: TreeInstruction) {
        if instruction.results.first().is_some_and(|it| self.replaced.contains_key(it)) {
            return;
        }
        let replaced = &self.replaced;
        let latest = |value| {
            std::iter::successors(Some(value), |it| replaced.get(it).copied())
                .last()
                .unwrap_or(value)
        };
        map_values(self.m.body, &mut instruction.op, &mut { latest });
        self.m.follow(&instruction);
        let known = match &instruction.op {
            TreeOp::Primitive { row, operands, .. } if row.name == "%NUMBER" => {
                Some(vec![operands[0]])
            }
            TreeOp::Primitive { row, operands, .. }
                if let Some(same) = self.m.unchanged(row.name, operands) =>
            {
                Some(vec![same])
            }
            TreeOp::Load { place, .. } if !is_read_only(self.m.body, place.root) => {
                self.recall(place, instruction.results[0]).map(|value| vec![value])
            }
            _ => self.reuse(&instruction),
        };
        if let Some(values) = known {
            return self.replaced.extend(instruction.results.into_iter().zip(values));
        }
        // After a barrier, a fence or an atomic, a buffer may show what others have written.
        if !is_pure(&instruction.op)
            && !matches!(instruction.op, TreeOp::Load { .. } | TreeOp::Write { .. })
        {
            self.contents.retain(|cell, _| cell.is_local());
        }
        if let Some(place) = instruction.op.written() {
            cells(self.m.body, place).for_each(|cell| _ = self.contents.remove(&cell));
        }
        if let TreeOp::Write { place, source: WriteSource::Value(value), .. } = &instruction.op {
            let cell = Cell::of(self.m.body, place);
            if !(cell.is_local() && is_float(self.m.body, *value) && self.loaded.contains(&cell)) {
                self.note(place, *value, true);
            }
        }
        self.m.push(instruction);
    }

    fn note(&mut self, place: &Place, value: ValueId, was_stored: bool) {
        let is_followed = match place.root {
            Root::Local(_) => place.path.iter().all(|step| step.values().next().is_none()),
            Root::Buffer(_) => true,
            Root::Shared(_) | Root::Uniform(_) => false,
        };
        if is_followed {
            let contents =
                Contents { scope: self.scope, path: place.path.clone(), value, was_stored };
            self.contents.insert(Cell::of(self.m.body, place), contents);
        }
    }

    /// What a load of `place` gives, if that is known. Otherwise it is `result` from now on.
    fn recall(&mut self, place: &Place, result: ValueId) -> Option<ValueId> {
        let cell = Cell::of(self.m.body, place);
        let known = self.known(cell, place);
        if known.is_none() {
            self.loaded.insert(cell);
            self.note(place, result, false);
        }
        known
    }

    fn known(&mut self, cell: Cell, place: &Place) -> Option<ValueId> {
        let contents = self.contents.get(&cell).filter(|it| self.is_open[it.scope])?;
        let (own, inner) = place.path.split_at_checked(contents.path.len())?;
        let is_window = own.iter().any(|step| matches!(step, Step::Window { .. }));
        if !is_same_path(own, &contents.path) || (is_window && contents.was_stored) {
            return None;
        }
        let (mut value, may_be_dropped) = (contents.value, contents.was_stored && !cell.is_local());
        for step in inner {
            let (Step::Fixed(index), Some((Type::Number(_, shape), _))) =
                (step, self.m.ty(value).element())
            else {
                return None;
            };
            let first = index * shape.count();
            value = self
                .m
                .gather((first..first + shape.count()).map(|it| (value, it)).collect(), shape);
        }
        if may_be_dropped {
            for test in self.range_tests(place.root, own)? {
                let zero = self.m.zero(&self.m.ty(value));
                value = self.m.call("SELECT", &[test, value, zero]);
            }
        }
        Some(value)
    }

    /// Whether each index on a `path` is in range.
    fn range_tests(&mut self, root: Root, path: &[Step]) -> Option<Vec<ValueId>> {
        let (mut ty, mut part, mut tests) = (whole(self.m.body, root).ty, None, Vec::new());
        for step in path {
            match (*step, ty.clone()) {
                (Step::Field(index), Type::Struct(definition)) => {
                    ty = definition.fields[index as usize].ty.clone()
                }
                (Step::Part { length, .. }, _) => part = Some(length),
                _ => {
                    let (element, length) = ty.element()?;
                    if let Step::Index { index, .. } = *step {
                        let length = part.take().unwrap_or_else(|| self.m.length(&length));
                        let scalar = if self.m.body.scalar(index).size() == 8 {
                            Scalar::Uint64
                        } else {
                            Scalar::Uint
                        };
                        let both = [index, length].map(|it| self.m.convert(it, scalar));
                        tests.push(self.m.call("<", &both));
                    }
                    ty = element;
                }
            }
        }
        Some(tests)
    }

    /// The results of an earlier instruction that does the same.
    fn reuse(&mut self, instruction: &TreeInstruction) -> Option<Vec<ValueId>> {
        let key = self.key(instruction)?;
        match self.computed.get(&key) {
            Some((scope, results)) if self.is_open[*scope] => Some(results.clone()),
            _ => self.computed.insert(key, (self.scope, instruction.results.clone())).and(None),
        }
    }

    /// All that decides what an instruction gives, if its operands do.
    fn key(&self, TreeInstruction { op, results, .. }: &TreeInstruction) -> Option<Vec<u64>> {
        let (var, shape) = self.m.ty(*results.first()?).number()?;
        let mut key =
            vec![self.m.body.types.scalar(var) as u64, shape.columns.into(), shape.rows.into()];
        match op {
            TreeOp::Literal(Literal::Integer(number)) => {
                key.extend([0, *number as u64, (*number >> 64) as u64])
            }
            TreeOp::Literal(Literal::Float(number)) => {
                key.extend([1, number.double.to_bits(), number.single.to_bits().into()])
            }
            TreeOp::Constant(id) => key.extend([2, (*id).into()]),
            TreeOp::Length(Length::Bound(binding)) => key.extend([3, (*binding).into()]),
            TreeOp::Length(Length::Uniform(index)) => key.extend([4, (*index).into()]),
            TreeOp::Gather(parts) => {
                key.extend([5].into_iter().chain(parts.iter().map(|it| it.1.into())))
            }
            TreeOp::Primitive { row, modes, .. } if is_pure(op) => key.extend(
                [6, modes.precise.into()].into_iter().chain(row.name.bytes().map(u64::from)),
            ),
            TreeOp::Load { place, .. } => {
                key.extend(match place.root {
                    Root::Buffer(index) => [7, index.into()],
                    Root::Uniform(index) => [8, index.into()],
                    Root::Local(_) | Root::Shared(_) => return None,
                });
                key.extend(place.path.iter().flat_map(|step| match *step {
                    Step::Field(index) => [0, index.into()],
                    Step::Fixed(index) => [1, index.into()],
                    Step::Index { checked, .. } => [2, checked.into()],
                    Step::Window { checked, .. } => [3, checked.into()],
                    Step::Part { .. } => [4, 0],
                }));
            }
            _ => return None,
        }
        key.push(u64::MAX);
        key.extend(op.operands().into_iter().map(|operand| u64::from(operand.0)));
        Some(key)
    }
}
