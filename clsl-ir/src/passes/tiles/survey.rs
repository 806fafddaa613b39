//! What tiles a function has, and what becomes of each.

use super::Fit;
use crate::analysis::effects::{binding_of, written_bindings};
use crate::code::*;
use crate::interface::Scalar;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy)]
pub struct TileType {
    pub scalar: Scalar,
    /// Constant or specialized.
    pub shape: [Id; 2],
}

/// A load whose tile is only ever one factor of products, and so goes straight to shared memory.
#[derive(Clone, Copy)]
pub struct Factor {
    /// The axis that those products keep: 0 for a left factor, and 1 for a right one.
    pub side: usize,
    /// Whether one of them is in a loop that the load is not.
    pub is_reused: bool,
}

pub struct Survey {
    pub tiles: BTreeMap<Id, TileType>,
    pub variables: BTreeMap<VariableId, TileType>,
    /// The variables that are stored to, and not just the result of one map.
    pub assigned: BTreeSet<VariableId>,
    /// The shape of each map, by its test.
    pub maps: BTreeMap<Id, [Id; 2]>,
    pub factors: BTreeMap<Id, Factor>,
    /// The two factors of each product.
    pub products: Vec<[Id; 2]>,
    /// The axes along which a tile is reduced.
    pub reduces: [bool; 2],
    /// The tiles that go between registers and a buffer.
    pub transfers: Vec<Id>,
    /// For each value, how many of its lowest bits are surely zeros.
    pub low_zeros: Vec<u32>,
    pub value_names: BTreeMap<Id, String>,
}

impl Survey {
    pub fn of(function: &mut Function, fit: &Fit) -> Survey {
        let one = function.rebuild(|b, body| {
            body.into_iter().for_each(|node| b.append(node));
            b.uint(1).id
        });
        let survey = Survey {
            tiles: BTreeMap::new(),
            variables: BTreeMap::new(),
            assigned: BTreeSet::new(),
            maps: BTreeMap::new(),
            factors: BTreeMap::new(),
            products: Vec::new(),
            reduces: [false; 2],
            transfers: Vec::new(),
            low_zeros: super::multiples::low_zeros(function, fit),
            value_names: function.value_names.clone(),
        };
        let written = written_bindings(function, &function.body);
        let mut surveyor = Surveyor { function, survey, one, written, loads: BTreeMap::new() };
        surveyor.sequence(&function.body, 0, [one; 2]);
        let Surveyor { mut survey, loads, .. } = surveyor;
        for (id, load) in loads {
            match load.sides {
                [true, false] | [false, true] if !load.has_other_use => {
                    let (side, is_reused) = (usize::from(load.sides[1]), load.is_reused);
                    survey.factors.insert(id, Factor { side, is_reused });
                }
                _ => survey.transfers.push(id),
            }
        }
        survey
    }

    /// The tiles that the workers hold.
    pub fn held(&self) -> impl Iterator<Item = TileType> {
        self.tiles.iter().filter(|(id, _)| !self.factors.contains_key(id)).map(|(_, ty)| *ty)
    }
}

#[derive(Default)]
struct Load {
    /// How many loops it is in.
    depth: u32,
    sides: [bool; 2],
    has_other_use: bool,
    is_reused: bool,
}

struct Surveyor<'a> {
    function: &'a Function,
    survey: Survey,
    one: Id,
    written: BTreeSet<u32>,
    loads: BTreeMap<Id, Load>,
}

impl Surveyor<'_> {
    /// `map` is the shape of the map that they are in, if they are in one.
    fn sequence(&mut self, nodes: &[Node], depth: u32, map: [Id; 2]) {
        for node in nodes {
            match node {
                Node::Do(instruction) => self.instruction(instruction, depth, map),
                Node::If { test, then, otherwise } => {
                    let map = self.survey.maps.get(test).copied().unwrap_or(map);
                    self.sequence(then, depth, map);
                    self.sequence(otherwise, depth, map);
                }
                Node::Block { body, .. } => self.sequence(body, depth, map),
                Node::Loop { body, .. } => self.sequence(body, depth + 1, map),
                Node::Exit(_) | Node::Return => {}
            }
        }
    }

    fn instruction(&mut self, it: &Instruction, depth: u32, map: [Id; 2]) {
        // Only code that nothing reaches can load a tile that was never stored.
        if it
            .operands
            .iter()
            .any(|id| self.function.ty(*id) == Ty::TILE && !self.survey.tiles.contains_key(id))
        {
            return;
        }
        for (position, id) in it.operands.iter().enumerate() {
            let Some(load) = self.loads.get_mut(id) else { continue };
            match load.sides.get_mut(position).filter(|_| it.op == Op::TileMultiply) {
                Some(side) => *side = true,
                None => load.has_other_use = true,
            }
            load.is_reused |= depth > load.depth;
        }
        let (survey, operands) = (&mut self.survey, &it.operands[..]);
        let tile = |position: usize| survey.tiles[&operands[position]];
        let ty = match (it.op, it.target.map(|pointer| pointer.variable), it.result) {
            (Op::TileLoad(scalar), _, Some(id)) => {
                // It must be read where it stands, since a store may come before its product.
                let has_other_use =
                    binding_of(self.function, it).is_some_and(|n| self.written.contains(&n));
                self.loads.insert(id, Load { depth, has_other_use, ..Load::default() });
                TileType { scalar, shape: [operands[6], operands[7]] }
            }
            (Op::TileStore, ..) => return survey.transfers.push(operands[6]),
            (Op::TileMultiply, ..) => {
                let sums = tile(2);
                survey.products.push([operands[0], operands[1]]);
                sums
            }
            (Op::TileReduce(_, axis), ..) => {
                let mut ty = tile(0);
                (ty.shape[axis as usize], survey.reduces[axis as usize]) = (self.one, true);
                ty
            }
            (Op::TileTranspose, ..) => {
                let TileType { scalar, shape: [rows, columns] } = tile(0);
                TileType { scalar, shape: [columns, rows] }
            }
            (Op::TileEach, _, Some(test)) => {
                survey.maps.insert(test, [operands[0], operands[1]]);
                return;
            }
            (Op::TileYield(scalar), Some(variable), _) => {
                survey.variables.insert(variable, TileType { scalar, shape: map });
                return;
            }
            (Op::Store, Some(variable), _) if survey.tiles.contains_key(&operands[0]) => {
                let ty = tile(0);
                survey.variables.insert(variable, ty);
                survey.assigned.insert(variable);
                return;
            }
            (Op::Load, Some(variable), _) if survey.variables.contains_key(&variable) => {
                survey.variables[&variable]
            }
            _ => return,
        };
        survey.tiles.extend(it.result.map(|id| (id, ty)));
    }
}
