//! Statements to nodes. Copies of structs and arrays are spelt out, and so are the rules of
//! `with-derivative` and of the built-ins that change as some formula does.

use super::Region;
use super::linear::check_rule;
use crate::derive::code::{
    Cell, Cells, Loop, Maker, Node, cells, is_float, is_read_only, leaf_of, whole,
};
use crate::derive::rules::stand_in;
use crate::tree::{
    BlockId, Derivation, Literal, LocalId, PassId, Place, Root, Statement, Step, TileOp,
    TreeInstruction, TreeOp, ValueId, WriteSource,
};
use crate::types::{Leaf, Type};
use clsl_ir::Scalar;

pub fn import(m: &mut Maker, statements: &[Statement], region: Region) -> Vec<Node> {
    Importer { m, region, rules: Vec::new(), begun: Cells::new() }.sequence(statements)
}

struct Importer<'m, 'a> {
    m: &'m mut Maker<'a>,
    region: Region<'m>,
    /// The rules around this point: the block of each, its derivative, and its changes.
    rules: Vec<(BlockId, PassId, Vec<LocalId>)>,
    /// The cells that have been written.
    begun: Cells,
}

impl Importer<'_, '_> {
    fn sequence(&mut self, statements: &[Statement]) -> Vec<Node> {
        let outer = std::mem::take(&mut self.m.nodes);
        statements.iter().for_each(|statement| self.statement(statement));
        std::mem::replace(&mut self.m.nodes, outer)
    }

    fn statement(&mut self, statement: &Statement) {
        let node = match statement {
            Statement::Do(instruction) => return self.instruction(instruction.clone()),
            Statement::If { test, then, otherwise, origin } => Node::If {
                test: *test,
                then: self.sequence(then),
                otherwise: self.sequence(otherwise),
                origin: *origin,
            },
            Statement::Block { label, body } => {
                let found = self.m.body.derivations.iter().find(|it| it.0 == *label).cloned();
                if let Some((_, origin, Derivation::Rule { pass, changes })) = found {
                    check_rule(self.m, body, &changes, origin, &|root| {
                        self.region.survey.precedes(root, *label)
                    });
                    self.rules.push((*label, pass, changes));
                    body.iter().for_each(|statement| self.statement(statement));
                    self.rules.pop();
                    return;
                }
                Node::Block { label: *label, body: self.sequence(body) }
            }
            Statement::Loop { body, unroll, origin } => {
                let turn = self.m.new_value(Type::scalar(Scalar::Uint));
                Node::Loop(Loop::new(turn, None, unroll.is_some(), self.sequence(body), *origin))
            }
            Statement::Exit { label, origin, .. } => Node::Exit(*label, *origin),
        };
        self.m.nodes.push(node);
    }

    fn instruction(&mut self, instruction: TreeInstruction) {
        self.m.follow(&instruction);
        match &instruction.op {
            // A loop's count says as much.
            TreeOp::Assume(_) => {}
            TreeOp::UniformCopy { to, from } => {
                self.m.effect(self.m.op("BARRIER", &[]));
                self.copy(to, from, true);
                self.m.effect(self.m.op("BARRIER", &[]));
            }
            TreeOp::Write { place, source, initial } => {
                self.begin(place, *initial);
                match source {
                    WriteSource::Place(from) => self.copy(place, from, *initial),
                    WriteSource::Fill(Some(value))
                        if is_float(self.m.body, *value) && self.m.literal_of(*value).is_none() =>
                    {
                        self.m.write(place, WriteSource::Fill(None), *initial);
                        self.each_number(place, place, &mut |this, to, _| {
                            this.m.write(to, WriteSource::Value(*value), *initial)
                        });
                    }
                    _ => self.m.push(instruction),
                }
            }
            TreeOp::Load { place, .. } => {
                let (place, result) = (place.clone(), instruction.results[0]);
                self.load(&place, result);
            }
            TreeOp::Primitive { row, operands, .. } if matches!(row.name, "%HELD" | "%GUIDED") => {
                let pass = operands.last().and_then(|it| self.m.literal_of(*it));
                let Some(Literal::Integer(pass)) = pass else {
                    unreachable!("a pass is a literal")
                };
                self.mark(
                    row.name,
                    &operands[..operands.len() - 1],
                    pass as PassId,
                    instruction.results[0],
                );
            }
            TreeOp::Tile { .. } => self.with_barriers(instruction),
            _ => self.with_stand_in(instruction),
        }
    }

    /// A local that gets its first value bit by bit is first given all of one, so that it is plain
    /// that it keeps nothing from before.
    fn begin(&mut self, place: &Place, initial: bool) {
        if !self.begun.insert(Cell::of(self.m.body, place)) || !initial || place.is_whole_cells() {
            return;
        }
        let mut start = whole(self.m.body, place.root);
        for step in &place.path {
            let (Step::Field(index), Type::Struct(definition)) = (step, start.ty.clone()) else {
                break;
            };
            start = start.step(*step, definition.fields[*index as usize].ty.clone());
        }
        self.begun.extend(cells(self.m.body, &start));
        self.m.start(&start);
    }

    /// In a rule, all that comes from outside is a constant, but for the changes.
    fn load(&mut self, place: &Place, result: ValueId) {
        let is_held = |(label, _, changes): &&(BlockId, PassId, Vec<LocalId>)| {
            self.region.survey.precedes(place.root, *label)
                && !place.local().is_some_and(|it| changes.contains(&it))
        };
        let passes = Vec::from_iter(self.rules.iter().filter(is_held).map(|rule| rule.1));
        let mut results = Vec::from_iter(passes.iter().map(|_| self.m.new_value(place.ty.clone())));
        results.push(result);
        self.define(results[0], TreeOp::Load { place: place.clone(), for_update: false });
        for (pass, pair) in passes.into_iter().zip(results.windows(2)) {
            self.mark("%HELD", &pair[..1], pass, pair[1]);
        }
    }

    /// `%held` or `%guided`: for this derivative, for one around it, or for one that is done.
    fn mark(&mut self, name: &str, operands: &[ValueId], pass: PassId, result: ValueId) {
        let op = if self.region.passes.last() == Some(&pass) {
            self.m.op(if name == "%HELD" { "%HOLD" } else { "%GUIDE" }, operands)
        } else if self.region.passes.contains(&pass) {
            let pass = self.m.uint(pass);
            self.m.op(name, &[operands, &[pass]].concat())
        } else {
            self.m.op("%NUMBER", &operands[..1])
        };
        self.define(result, op);
    }

    fn define(&mut self, result: ValueId, op: TreeOp) {
        self.m.push(TreeInstruction { op, results: vec![result], origin: self.m.origin });
    }

    /// Spells out the barriers that an operation on tiles is, so that the way back has them too.
    fn with_barriers(&mut self, instruction: TreeInstruction) {
        let (survey, m) = (self.region.survey, &mut *self.m);
        let (before, after): (&[&str], &[&str]) = match &instruction.op {
            TreeOp::Tile {
                op: TileOp::Multiply | TileOp::Reduce(..) | TileOp::Transpose, ..
            } if survey.counts_on_barriers => (&["BARRIER"], &[]),
            // The way back from a store is a load and a store, which wait by themselves.
            TreeOp::Tile { op, place: Some(Place { root: Root::Buffer(binding), .. }), .. }
                if survey.contended[*binding as usize]
                    && (survey.counts_on_barriers || matches!(op, TileOp::Load)) =>
            {
                (&["MEMORY-BARRIER-BUFFER", "BARRIER"], &["MEMORY-BARRIER-BUFFER", "BARRIER"])
            }
            _ => (&[], &[]),
        };
        before.iter().for_each(|name| m.effect(m.op(name, &[])));
        m.push(instruction);
        after.iter().for_each(|name| m.effect(m.op(name, &[])));
    }

    fn with_stand_in(&mut self, mut instruction: TreeInstruction) {
        let Some(guide) = stand_in(self.m, &instruction) else { return self.m.push(instruction) };
        let own = self.m.new_value(self.m.ty(instruction.results[0]));
        let result = std::mem::replace(&mut instruction.results[0], own);
        self.m.push(instruction);
        self.define(result, self.m.op("%GUIDE", &[own, guide]));
    }

    fn copy(&mut self, to: &Place, from: &Place, initial: bool) {
        let body = &*self.m.body;
        let has_floats =
            cells(body, to).any(|cell| body.types.scalar(leaf_of(body, cell).scalar).is_float());
        let is_inert = from.local().is_some() && (is_read_only(body, from.root) || !has_floats);
        if to.local().is_some() && is_inert && to.ty.number().is_none() {
            return self.m.write(to, WriteSource::Place(from.clone()), initial);
        }
        let is_array = |leaf: &Leaf| !leaf.axes.is_empty();
        if to.local().is_some()
            && to.root != from.root
            && to.is_whole_cells()
            && to.ty.leaves().iter().any(is_array)
        {
            self.m.write(to, WriteSource::Fill(None), initial);
        }
        self.each_number(to, from, &mut |this, to, from| {
            let value = this.m.new_value(from.ty.clone());
            this.load(from, value);
            this.m.write(to, WriteSource::Value(value), initial);
        });
    }

    /// Visits the numbers inside two places of one type, side by side.
    fn each_number(
        &mut self,
        to: &Place,
        from: &Place,
        visit: &mut dyn FnMut(&mut Self, &Place, &Place),
    ) {
        match &to.ty {
            Type::Struct(definition) => {
                for (index, field) in (0..).zip(&definition.fields) {
                    let [to, from] =
                        [to, from].map(|it| it.step(Step::Field(index), field.ty.clone()));
                    self.each_number(&to, &from, visit);
                }
            }
            Type::Array(array) => {
                let (count, turn) =
                    (self.m.length(&array.length), self.m.new_value(Type::scalar(Scalar::Uint)));
                let (outer, origin) =
                    (std::mem::take(&mut self.m.nodes), self.m.copy_origin(self.m.origin));
                self.each_number(&to.at(turn), &from.at(turn), visit);
                let body = std::mem::replace(&mut self.m.nodes, outer);
                let is_unrolled = Maker::is_small(to.ty.scalar_count());
                self.m.nodes.push(Node::Loop(Loop::new(
                    turn,
                    Some(count),
                    is_unrolled,
                    body,
                    origin,
                )));
            }
            _ => visit(self, to, from),
        }
    }
}
