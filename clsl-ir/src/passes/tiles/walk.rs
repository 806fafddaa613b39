//! Makes the function again, with each tile's operations spelt out.

use super::Fit;
use super::grid::Grid;
use super::held::{Element, Held};
use super::scratch::Scratch;
use super::stage::Staged;
use super::survey::Survey;
use super::window::Window;
use crate::build::{Build, Builder, Num};
use crate::code::*;
use crate::interface::Scalar;
use std::collections::BTreeMap;

/// Where a tile is.
#[derive(Clone, Copy)]
pub enum Tile {
    Held(Held),
    /// A factor that is still in its buffer.
    Unread(Window),
    /// A factor in shared memory.
    Staged(Staged),
    /// A left factor as an array of fragments: this worker's rows of them.
    Fragments(VariableId),
}

pub struct Lowerer<'a> {
    pub b: &'a mut Builder,
    pub survey: &'a Survey,
    pub fit: &'a Fit,
    pub grid: Grid,
    pub scratch: Scratch,
    /// The invocation's index in the workgroup, and the count of those.
    pub index: Num,
    pub volume: Num,
    /// Whether loops over a worker's own elements are written out, so that those stay in registers.
    pub unrolls: bool,
    pub tiles: BTreeMap<Id, Tile>,
    variables: BTreeMap<VariableId, Held>,
    /// What stands for each of the old values, and for each of the old labels.
    values: BTreeMap<Id, Id>,
    labels: BTreeMap<Label, Label>,
    /// Inside a map: its shape, and the element in hand.
    mapping: Option<([Num; 2], Element)>,
}

impl Build for Lowerer<'_> {
    fn builder(&mut self) -> &mut Builder {
        self.b
    }
}

/// Gives the scratch, and the length that it needs.
pub fn lower(
    b: &mut Builder,
    body: &[Node],
    survey: &Survey,
    fit: &Fit,
    workgroup_size: [Id; 3],
) -> (VariableId, Id) {
    let (index, volume) = (b.input(Op::LocalIndex), b.volume(workgroup_size));
    let is_counted = b.less(index, volume);
    b.assume(is_counted.id, true);
    let grid = Grid::new(b, survey, fit.unit, [index, volume]);
    let scratch = Scratch::new(b, fit.unit, grid);
    let (tiles, variables, values, labels) = Default::default();
    let (unrolls, mapping) = (false, None);
    let mut lowerer = Lowerer {
        b,
        survey,
        fit,
        grid,
        scratch,
        index,
        volume,
        unrolls,
        tiles,
        variables,
        values,
        labels,
        mapping,
    };
    lowerer.unrolls = survey.held().all(|ty| {
        let count = lowerer.elements_each(ty.shape.map(Num::word));
        lowerer.known(count).is_some_and(|count| count <= fit.most_unrolled)
    });
    lowerer.sequence(body);
    lowerer.scratch.finish(lowerer.b)
}

impl Lowerer<'_> {
    /// The new value that stands for an old one.
    pub fn value(&self, id: Id) -> Id {
        self.values.get(&id).copied().unwrap_or(id)
    }

    pub fn known(&self, number: Num) -> Option<u32> {
        self.b.known(number.id).map(|bits| bits as u32)
    }

    /// `first + count * step`.
    pub fn along(&mut self, first: Num, count: Num, step: Num) -> Num {
        let distance = self.b.multiply(count, step);
        self.b.add(first, distance)
    }

    /// Runs `body` on each number below `count`.
    pub fn repeat(&mut self, count: Num, body: &mut dyn FnMut(&mut Self, Num)) {
        let most = if self.unrolls { self.fit.most_unrolled } else { 1 };
        match self.known(count).filter(|count| *count <= most) {
            Some(count) => (0..count).for_each(|turn| {
                let turn = self.b.uint(turn);
                body(self, turn)
            }),
            None => {
                let range = [self.b.uint(0), count, self.b.uint(1)];
                self.count(range, false, body)
            }
        }
    }

    pub fn sequence(&mut self, nodes: &[Node]) {
        for node in nodes {
            if !self.b.has_left() {
                self.node(node);
            }
        }
    }

    fn node(&mut self, node: &Node) {
        match node {
            Node::Do(instruction) => {
                (self.b.site, self.b.precise) = (instruction.site, instruction.precise);
                self.instruction(instruction);
                self.b.precise = false;
            }
            Node::If { test, then, otherwise } => match self.survey.maps.get(test) {
                Some(shape) => self.map(shape.map(Num::word), then, otherwise),
                None => self.branch(self.value(*test), |this, truth| {
                    this.sequence(if truth { then } else { otherwise })
                }),
            },
            Node::Block { label, body } => self.block(|this, new| {
                this.labels.insert(*label, new);
                this.sequence(body);
            }),
            Node::Loop { label, body, unroll, site } => self.block(|this, new| {
                this.labels.insert(*label, new);
                this.b.site = *site;
                this.repetition(body, *unroll);
            }),
            Node::Exit(label) => self.b.exit(self.labels[label]),
            Node::Return => self.b.append(Node::Return),
        }
    }

    fn map(&mut self, shape: [Num; 2], body: &[Node], padding: &[Node]) {
        let mut is_placed = false;
        each_instruction(body, &mut |it| {
            is_placed |= matches!(it.op, Op::TileIndex(_) | Op::TileOwns)
        });
        self.each_element(shape, is_placed, &mut |this, element| {
            this.mapping = Some((shape, element));
            let is_inside = this.is_inside(element, shape);
            this.branch(is_inside.id, |this, truth| {
                this.sequence(if truth { body } else { padding })
            });
        });
    }

    fn instruction(&mut self, it: &Instruction) {
        let variable = it.target.map(|pointer| pointer.variable);
        let variable = variable.filter(|variable| self.survey.variables.contains_key(variable));
        let value = match (it.op, variable, self.mapping) {
            (Op::TileEach, ..) => return,
            (Op::TileElement, _, Some((_, element))) => {
                self.get(self.held(it.operands[0]), element).id
            }
            (Op::TileIndex(axis), _, Some((shape, element))) => {
                self.coordinate(element, shape, axis as usize).id
            }
            (Op::TileOwns, _, Some((shape, element))) => self.is_owner(element, shape, &[0, 1]).id,
            (Op::TileYield(scalar), Some(variable), Some((_, element))) => {
                let value = Num { id: self.value(it.operands[0]), scalar: scalar.held_as() };
                let tile = self.variable(variable);
                return self.set(tile, element, value);
            }
            (Op::Store, Some(variable), _) => {
                let tile = self.variable(variable);
                return self.copy(self.held(it.operands[0]), tile);
            }
            (Op::TileStore, ..) => {
                let tile = self.held(it.operands[6]);
                let window =
                    self.window(it, tile.scalar, tile.shape, &mut |this, id| this.value(id));
                return self.store_tile(window, tile);
            }
            _ => match it.result {
                Some(id) if self.b.ty(id) == Ty::TILE => {
                    let tile = self.tile(it, id, variable);
                    self.tiles.insert(id, tile);
                    return;
                }
                _ => {
                    let mut copy = it.clone();
                    copy.map_inputs(&mut |id| self.value(id));
                    let Some(value) = self.again(&copy) else { return };
                    value
                }
            },
        };
        if let Some(id) = it.result {
            self.values.insert(id, value);
            self.survey
                .value_names
                .get(&id)
                .into_iter()
                .for_each(|it| self.b.name_value(value, it));
        }
    }

    /// Adds `it`, whose inputs are new values already, and gives its new result.
    pub fn again(&mut self, it: &Instruction) -> Option<Id> {
        let Some(ty) = it.result.map(|id| self.b.ty(id)) else {
            self.b.effect(it.op, it.target, &it.operands);
            return None;
        };
        Some(match it.op.effect() {
            Effect::Pure => self.b.pure(it.op, ty, &it.operands),
            _ => self.b.query(it.op, ty, it.target, &it.operands),
        })
    }

    /// The result, `id`, of an instruction that gives a tile.
    fn tile(&mut self, it: &Instruction, id: Id, variable: Option<VariableId>) -> Tile {
        let ty = self.survey.tiles[&id];
        let shape = ty.shape.map(Num::word);
        Tile::Held(match (it.op, variable, self.tiles.get(&id)) {
            // Its loop has fetched it.
            (_, _, Some(staged @ Tile::Staged(_))) => return *staged,
            (Op::TileLoad(scalar), ..) => {
                let window = self.window(it, scalar, shape, &mut |this, id| this.value(id));
                match self.survey.factors.get(&id) {
                    Some(factor) => return self.factor(window, *factor),
                    None => self.load_tile(window),
                }
            }
            (Op::TileMultiply, ..) => {
                self.multiply([it.operands[0], it.operands[1]], self.held(it.operands[2]))
            }
            (Op::TileReduce(combiner, axis), ..) => {
                self.reduce(self.held(it.operands[0]), combiner, axis as usize)
            }
            (_, Some(variable), _) if self.survey.assigned.contains(&variable) => {
                let (kept, copy) = (self.variable(variable), self.hold(ty.scalar, shape));
                self.copy(kept, copy);
                copy
            }
            (_, Some(variable), _) => self.variable(variable),
            _ => self.transpose(self.held(it.operands[0])),
        })
    }

    fn variable(&mut self, variable: VariableId) -> Held {
        if let Some(tile) = self.variables.get(&variable) {
            return *tile;
        }
        let ty = self.survey.variables[&variable];
        let tile = self.hold(ty.scalar, ty.shape.map(Num::word));
        *self.variables.entry(variable).or_insert(tile)
    }

    fn held(&self, id: Id) -> Held {
        let Tile::Held(tile) = self.tiles[&id] else {
            unreachable!("only a factor is anywhere else")
        };
        tile
    }

    /// A new local array.
    pub fn array(&mut self, element: impl Into<Ty>, length: Num) -> VariableId {
        self.b.add_variable(Variable::new(Storage::Local, element.into(), Some(length.id), ""))
    }

    /// The type whose bits a fragment of sums has, whatever they stand for.
    pub fn carrier(&self) -> Option<Scalar> {
        self.fit.unit.map(|unit| unit.factor.widened())
    }
}
