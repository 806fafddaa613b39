//! Where the workers stand.
//!
//! One grid serves every tile, so tiles of one shape line up. Along each axis a tile is cut into
//! *pieces*, which are dealt to the workers in turn. Where a tile's length is 1, every worker along
//! that axis has a copy, so a broadcast costs nothing. Workers past the grid repeat the first ones'
//! work, and store nothing.

use super::survey::{Survey, TileType};
use crate::build::{Builder, Num};
use crate::code::{Id, Op};
use crate::interface::MatrixUnit;

/// The bytes that memory gives at once. Workers that reach fewer side by side waste the rest.
const LINE_BYTES: u32 = 128;
/// For a grid whose size is not yet known.
const USUAL_COLUMNS: i128 = 8;

#[derive(Clone, Copy)]
pub struct Grid {
    /// The elements along each axis of a piece.
    pub piece: [u32; 2],
    /// The workers along each axis.
    pub workers: [Num; 2],
    /// This worker's row and column.
    pub own: [Num; 2],
    /// Whether it is within the grid.
    pub is_active: Num,
}

#[derive(Clone, Copy)]
struct Plan {
    piece: [u32; 2],
    workers: [u32; 2],
}

impl Grid {
    /// `index` is the invocation's, among `volume`.
    pub fn new(
        b: &mut Builder,
        survey: &Survey,
        unit: Option<MatrixUnit>,
        [index, volume]: [Num; 2],
    ) -> Grid {
        let count = b.with(Builder::divide, volume, unit.map_or(1, |unit| unit.lanes).into());
        let (piece, workers) =
            match Planner::new(b, survey, unit).and_then(|it| it.best(b.known(count.id)? as u32)) {
                Some(Plan { piece, workers }) => (piece, workers.map(|count| b.uint(count))),
                None => {
                    let (is_few, usual) =
                        (b.with(Builder::less, count, USUAL_COLUMNS), b.uint(USUAL_COLUMNS as u32));
                    let columns = b.select(is_few, count, usual);
                    ([1; 2], [b.divide(count, columns), columns])
                }
            };
        let worker = if unit.is_some() { b.given(Op::SubgroupId) } else { index };
        let is_counted = b.less(worker, count);
        b.assume(is_counted.id, true);
        let size = b.multiply(workers[0], workers[1]);
        let (is_active, worker) = (b.less(worker, size), b.binary(Op::URem, worker, size));
        let are_even = workers.iter().all(|count| b.known(count.id).is_some_and(|n| n % 2 == 0));
        let own = if unit.is_none() && are_even && !survey.products.is_empty() {
            in_squares(b, worker, workers[1])
        } else {
            [b.divide(worker, workers[1]), b.binary(Op::URem, worker, workers[1])]
        };
        Grid { piece, workers, own, is_active }
    }
}

/// Four neighbours take a square, so that each of their reads of a factor serves two of them.
fn in_squares(b: &mut Builder, worker: Num, columns: Num) -> [Num; 2] {
    let (square, across) =
        (b.with(Builder::divide, worker, 4), b.with(Builder::divide, columns, 2));
    let squares = [b.divide(square, across), b.binary(Op::URem, square, across)];
    let corners = [b.with(Builder::divide, worker, 2), worker];
    [0, 1].map(|axis| {
        let (first, corner) =
            (b.with(Builder::multiply, squares[axis], 2), b.with(Builder::and, corners[axis], 1));
        b.add(first, corner)
    })
}

/// Chooses a grid, once every length is known.
struct Planner {
    unit: Option<MatrixUnit>,
    held: Vec<[u32; 2]>,
    /// The shape of each product's sums, and its depth.
    products: Vec<([u32; 2], u32)>,
    /// The shape of each tile that is loaded or stored, and the bytes of an element.
    transfers: Vec<([u32; 2], u32)>,
    /// Whether workers along each axis would have to hear from each other.
    gathers: [bool; 2],
}

impl Planner {
    fn new(b: &Builder, survey: &Survey, unit: Option<MatrixUnit>) -> Option<Planner> {
        let shape =
            |ty: TileType| Some([b.known(ty.shape[0])? as u32, b.known(ty.shape[1])? as u32]);
        let product = |factors: &[Id; 2]| {
            let [left, right] = factors.map(|id| shape(survey.tiles[&id]));
            Some(([left?[0], right?[1]], left?[1]))
        };
        let transfer = |id: &Id| Some((shape(survey.tiles[id])?, survey.tiles[id].scalar.size()));
        let has_computed_left =
            survey.products.iter().any(|it| !survey.factors.contains_key(&it[0]));
        Some(Planner {
            unit,
            held: survey.held().map(shape).collect::<Option<_>>()?,
            products: survey.products.iter().map(product).collect::<Option<_>>()?,
            transfers: survey.transfers.iter().map(transfer).collect::<Option<_>>()?,
            gathers: [survey.reduces[0], survey.reduces[1] || has_computed_left],
        })
    }

    fn best(&self, count: u32) -> Option<Plan> {
        let pieces = match self.unit {
            Some(unit) => vec![unit.shape],
            None if self.products.is_empty() => [16, 8, 4, 2, 1].map(|width| [1, width]).into(),
            None => vec![[4, 4], [1, 4], [4, 1], [1, 1]],
        };
        let sides =
            || (1..=count).filter(|side| side.is_power_of_two() || count.is_multiple_of(*side));
        let grids = sides().flat_map(|rows| {
            sides()
                .filter(move |columns| rows * columns <= count)
                .map(move |columns| [rows, columns])
        });
        let plans =
            grids.flat_map(|workers| pieces.iter().map(move |&piece| Plan { piece, workers }));
        plans.filter(|plan| self.allows(*plan)).min_by_key(|plan| self.cost(*plan))
    }

    /// No piece may be cut short, and with fragments no worker may lack one.
    fn allows(&self, Plan { piece, workers }: Plan) -> bool {
        (0..2).all(|axis| {
            let step = piece[axis] * if self.unit.is_some() { workers[axis] } else { 1 };
            self.held.iter().all(|shape| shape[axis] == 1 || shape[axis].is_multiple_of(step))
                && self.products.iter().all(|(shape, _)| shape[axis].is_multiple_of(step))
        })
    }

    /// Roughly, the instructions that one worker runs.
    fn cost(&self, Plan { piece, workers }: Plan) -> u64 {
        let pieces = |shape: [u32; 2]| {
            [0, 1].map(|axis| u64::from(shape[axis].div_ceil(piece[axis] * workers[axis])))
        };
        let area = if self.unit.is_some() { 1 } else { u64::from(piece[0] * piece[1]) };
        let held = self.held.iter().map(|shape| area * pieces(*shape)[0] * pieces(*shape)[1]);
        let products = self.products.iter().map(|(shape, depth)| {
            let [down, across] = pieces(*shape);
            u64::from(*depth) * (area * down * across + area.min(4) * (down + across))
        });
        let transfers =
            self.transfers.iter().filter(|_| self.products.is_empty()).map(|(shape, size)| {
                let [down, across] = pieces(*shape);
                let waste = (LINE_BYTES / (size * piece[1] * workers[1])).max(1);
                8 * down * across * u64::from(waste * (size * piece[1]).div_ceil(16))
            });
        let work = held.chain(products).chain(transfers).sum::<u64>();
        let crossed = (0..2).filter(|axis| self.gathers[*axis] && workers[*axis] > 1);
        crossed.fold(work, |cost, axis| match self.unit {
            Some(_) => cost + cost / 2,
            None => cost + u64::from(workers[axis]),
        })
    }
}
