//! Copies of cells, in an invocation's own memory.
//!
//! The workgroup copies a shared variable together, between two barriers, and each keeps a share.

use crate::derive::code::{Cell, Cells, Maker, leaf_of, leaf_place};
use crate::tree::{Place, ValueId, WriteSource};
use crate::types::{Length, Type};
use clsl_ir::{Builder, Num};

/// The bytes of each invocation that one loop may keep unasked. Every device allows four times as many.
pub const ROOM: u64 = 2048;
/// What a length that `&constant`s give is taken for, where a size must be guessed.
const GUESS: u64 = 16;
/// No array holds tiles, so each slot for one is a variable, and takes registers.
const TILE_SLOTS: u64 = 4;

pub struct Stash {
    copies: Vec<Copy>,
}

struct Copy {
    cell: Cell,
    /// An array of slots, if there are several.
    local: Place,
    /// If the cell is copied number by number: its axes, and how many numbers each invocation takes.
    elements: Option<(Vec<Length>, Length)>,
    /// If `local` is just one of the slots, which.
    slot: Option<u32>,
}

fn product(b: &mut Builder, numbers: &[Num]) -> Num {
    numbers.iter().fold(b.uint(1), |product, number| b.multiply(product, *number))
}

/// How many of the numbers in `cell` one invocation keeps.
fn share(m: &Maker, cell: Cell) -> Length {
    let is_tile = cell.is_tile(m.body);
    let sides = if cell.is_shared() || is_tile {
        m.body.signature.workgroup_size.clone()
    } else {
        Vec::new()
    };
    let axes =
        if is_tile { m.body.root(cell.root).1.lengths() } else { leaf_of(m.body, cell).axes };
    m.derived_length(&[sides.clone(), axes].concat(), |b, lengths| {
        let (sides, axes) = lengths.split_at(sides.len());
        let (invocations, count) = (product(b, sides), product(b, axes));
        let last = b.with(Builder::subtract, count, 1);
        let rounds = b.divide(last, invocations);
        b.with(Builder::add, rounds, 1)
    })
}

/// About how many there are.
pub fn guess(length: &Length) -> u64 {
    if let Length::Fixed(length) = length { (*length).into() } else { GUESS }
}

impl Stash {
    /// About how many bytes of each invocation one copy of `cells` takes.
    pub fn bytes(m: &Maker, cells: &Cells) -> u64 {
        let bytes = |cell: &Cell| {
            let leaf = leaf_of(m.body, *cell);
            guess(&share(m, *cell))
                * u64::from(leaf.shape.count() * m.body.types.scalar(leaf.scalar).held_as().size())
        };
        cells.iter().map(bytes).sum()
    }

    /// The most slots that there can be for `cells`, if there is such a limit.
    pub fn most_slots(m: &Maker, cells: &Cells) -> Option<u64> {
        cells.iter().any(|cell| cell.is_tile(m.body)).then_some(TILE_SLOTS)
    }

    pub fn new(m: &mut Maker, cells: &Cells, slots: Option<&Length>) -> Stash {
        let copy = |cell: &Cell| {
            let (leaf, outermost) = (leaf_of(m.body, *cell), leaf_place(m.body, *cell, &[]));
            let is_whole = cell.is_local() && outermost.ty.innermost_number().is_some();
            let elements = (!is_whole).then(|| (leaf.axes, share(m, *cell)));
            let ty = match &elements {
                Some((_, share)) => {
                    Type::array(Type::Number(leaf.scalar, leaf.shape), vec![share.clone()])
                }
                None => outermost.ty,
            };
            if let (Type::Tile(_), Some(slots)) = (&ty, slots) {
                let copy = |slot| Copy {
                    cell: *cell,
                    local: m.local(ty.clone()),
                    elements: None,
                    slot: Some(slot),
                };
                return (0..slots.least() as u32).map(copy).collect();
            }
            let local = m.local(Type::array(ty, slots.into_iter().cloned().collect()));
            vec![Copy { cell: *cell, local, elements, slot: None }]
        };
        Stash { copies: cells.iter().flat_map(copy).collect() }
    }

    pub fn locals(&self) -> impl Iterator<Item = &Place> {
        self.copies.iter().map(|copy| &copy.local)
    }

    pub fn save(&self, m: &mut Maker, slot: Option<ValueId>) {
        self.transfer(m, slot, false);
    }

    pub fn restore(&self, m: &mut Maker, slot: Option<ValueId>) {
        self.transfer(m, slot, true);
    }

    fn transfer(&self, m: &mut Maker, slot: Option<ValueId>, restores: bool) {
        self.wait(m);
        for Copy { cell, local, elements, slot: own } in &self.copies {
            let copy = |m: &mut Maker, kept: Place, own: Place| {
                let (to, from) = if restores { (own, kept) } else { (kept, own) };
                m.write(&to, WriteSource::Place(from), false);
            };
            if let Some((wanted, own)) = slot.zip(*own) {
                let copy = |m: &mut Maker| copy(m, local.clone(), leaf_place(m.body, *cell, &[]));
                let is_wanted = m.with("=", wanted, own.into());
                // With no test on the first, it is plain that nothing is left of what the tile held.
                if restores && own == 0 {
                    copy(m)
                } else {
                    m.when(is_wanted, copy)
                }
                continue;
            }
            let kept = slot.map_or(local.clone(), |slot| local.at(slot));
            let Some((axes, share)) = elements else {
                copy(m, kept, leaf_place(m.body, *cell, &[]));
                continue;
            };
            let count = m.length(share);
            m.repeat(count, Maker::is_small(share.least()), |m, round| {
                let mut rest = round;
                if cell.is_shared() {
                    let invocations = m.derived_length(&m.body.signature.workgroup_size, product);
                    let (invocations, own) =
                        (m.length(&invocations), m.call("LOCAL-INVOCATION-INDEX", &[]));
                    let before = m.call("*", &[round, invocations]);
                    rest = m.call("+", &[before, own]);
                }
                let mut indices = Vec::new();
                for axis in axes.iter().rev() {
                    let length = m.length(axis);
                    indices.insert(0, m.call("MOD", &[rest, length]));
                    rest = m.call("FLOOR", &[rest, length]);
                }
                let is_in_range = m.with("=", rest, 0);
                m.when(is_in_range, |m| {
                    copy(m, kept.at(round), leaf_place(m.body, *cell, &indices))
                });
            });
        }
        self.wait(m);
    }

    fn wait(&self, m: &mut Maker) {
        let Some(copy) = self.copies.iter().find(|copy| copy.cell.is_shared()) else { return };
        let (name, outer) = (m.body.root(copy.cell.root).0, m.origin);
        let message = format!(
            "{} changes {name}, and the gradient needs what was there. The workgroup must keep and restore that together, \
             but not all of it comes here alike. Write to another shared variable, or have every invocation run this for as many turns.",
            m.body.origin(m.body.written(outer)).form.opening()
        );
        m.origin = m.copy_origin(outer);
        m.own_barriers.push((m.origin, message));
        m.effect(m.op("BARRIER", &[]));
        m.origin = outer;
    }
}
