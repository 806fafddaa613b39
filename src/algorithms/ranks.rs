//! The greatest, the least and the greatest few of each row, with their places.

use super::kernels::ranks::{self, FindBest, FindRows, FindTop, MakeKeys, TakeSorted};
use super::tiling::Sweep;
use super::{check, sort_pairs};
use crate::{Error, Invocations, Result, Shaped, ShapedMut, Slice, Workgroups};

const PLAIN_WIDTH: u32 = 128;

/// Any [`Number`](super::Number), or [`f16`](crate::f16) or [`bf16`](crate::bf16).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `u32`, `i32`, `f32`, `u64`, `i64`, `f64`, `f16` or `bf16`"
)]
pub trait Ranked:
    ranks::FindBestElement + ranks::FindTopElement + ranks::MakeKeysElement + ranks::TakeSortedElement
{
}

macro_rules! ranked {
    ($($number:ty)*) => {$(impl Ranked for $number {})*};
}

ranked!(u32 i32 f32 u64 i64 f64 crate::f16 crate::bf16);

/// Waits for the index of the greatest element, or of the first of several. No elements give `None`.
///
/// As [`Max`](super::Max) does, it passes over a NaN. If all are NaNs, it gives 0.
pub fn argmax<T: Ranked>(input: &Slice<T>) -> Result<Option<usize>> {
    best_of_all(input, false)
}

/// As [`argmax`], for the least.
pub fn argmin<T: Ranked>(input: &Slice<T>) -> Result<Option<usize>> {
    best_of_all(input, true)
}

/// Sets each of `indices` to the [`argmax`] of a row of `input`, without waiting.
pub fn argmax_rows<T: Ranked>(input: Shaped<T, 2>, indices: &mut Slice<u32>) -> Result<()> {
    best_of_rows("argmax_rows", input, indices, false)
}

/// As [`argmax_rows`], for the least.
pub fn argmin_rows<T: Ranked>(input: Shaped<T, 2>, indices: &mut Slice<u32>) -> Result<()> {
    best_of_rows("argmin_rows", input, indices, true)
}

fn best_of_all<T: Ranked>(input: &Slice<T>, is_least: bool) -> Result<Option<usize>> {
    if input.is_empty() {
        return Ok(None);
    }
    let mut index = input.device().scratch(1)?;
    best_of_rows("argmax", input.shaped([1, input.len()])?, &mut index, is_least)?;
    Ok(Some(index.read()?[0] as usize))
}

fn best_of_rows<T: Ranked>(
    call: &str,
    input: Shaped<T, 2>,
    indices: &mut Slice<u32>,
    is_least: bool,
) -> Result<()> {
    let [rows, columns] = input.shape();
    check::devices(call, ("input", input.device()), ("indices", indices.device()))?;
    check::length(call, ("indices", indices), rows, "for the rows of `input`")?;
    if columns == 0 && rows > 0 {
        return Err(Error::invalid(format!(
            "`{call}` was given rows with no elements, which have no index to give"
        )));
    }
    let none = input.device().scratch(0)?;
    find_best(input, none.shaped([0; 2])?, indices, is_least)
}

fn find_best<T: Ranked>(
    input: Shaped<T, 2>,
    places: Shaped<u32, 2>,
    indices: &mut Slice<u32>,
    is_least: bool,
) -> Result<()> {
    let (device, [rows, columns]) = (input.device().clone(), input.shape());
    let sweep @ Sweep { width, held } = Sweep::of_tile::<T>(device.info(), columns);
    let tiles = sweep.tiles(columns)?;
    let (shape, mut best) = ([rows, tiles], device.scratch(rows * tiles)?);
    let round = |best: &mut Slice<T>, best_places: &mut Slice<u32>| {
        let (best, best_places) = (best.shaped_mut(shape)?, best_places.shaped_mut(shape)?);
        device.dispatch(
            Workgroups([tiles, rows]),
            FindBest { input, places, best, best_places, width, held, is_least },
        )
    };
    if tiles == 1 {
        return round(&mut best, indices);
    }
    let mut best_places = device.scratch(rows * tiles)?;
    round(&mut best, &mut best_places)?;
    find_best(best.shaped(shape)?, best_places.shaped(shape)?, indices, is_least)
}

/// Sets each row of `values` to the greatest of that row of `input`, the greatest first, and each of
/// `indices` to where they were.
///
/// `values` and `indices` have one shape, whose columns say how many are wanted. The order is the
/// opposite of [`sort`](super::sort)'s, and of equal elements the earlier comes first.
pub fn top_k<T: Ranked>(
    input: Shaped<T, 2>,
    values: ShapedMut<T, 2>,
    indices: ShapedMut<u32, 2>,
) -> Result<()> {
    check::same_shape("top_k", ("values", &values.as_shaped()), ("indices", &indices.as_shaped()))?;
    let ([rows, columns], [wanted_rows, k]) = (input.shape(), values.shape());
    check::devices("top_k", ("input", input.device()), ("values", values.device()))?;
    if wanted_rows != rows || k > columns {
        return Err(Error::invalid(format!(
            "`top_k` needs `values` to have as many rows as `input`, and no more columns, but their shapes are {:?} and {:?}",
            values.shape(),
            input.shape()
        )));
    }
    if rows == 0 || k == 0 {
        return Ok(());
    }
    let none = input.device().scratch(0)?;
    match Sweep::for_top::<T>(input.device().info(), columns, k) {
        Some(_) => find_top(input, none.shaped([0; 2])?, values, indices),
        None => top_by_sorting(input, values, indices),
    }
}

fn find_top<T: Ranked>(
    input: Shaped<T, 2>,
    places: Shaped<u32, 2>,
    values: ShapedMut<T, 2>,
    indices: ShapedMut<u32, 2>,
) -> Result<()> {
    let (device, [rows, columns], [_, k]) = (input.device().clone(), input.shape(), values.shape());
    let sweep =
        Sweep::for_top::<T>(device.info(), columns, k).expect("a shorter row needs no more room");
    let (Sweep { width, held }, tiles, room) =
        (sweep, sweep.tiles(columns)?, k.next_power_of_two() as u32);
    let round = |top: ShapedMut<T, 2>, top_places: ShapedMut<u32, 2>| {
        let kernel = FindTop { input, places, top, top_places, k: k as u32, width, held, room };
        device.dispatch(Workgroups([tiles, rows]), kernel)
    };
    if tiles == 1 {
        return round(values, indices);
    }
    let kept = (tiles - 1) * k + k.min(columns - (tiles - 1) * sweep.elements());
    let (shape, mut top, mut top_places) =
        ([rows, kept], device.scratch(rows * kept)?, device.scratch(rows * kept)?);
    round(top.shaped_mut(shape)?, top_places.shaped_mut(shape)?)?;
    find_top(top.shaped(shape)?, top_places.shaped(shape)?, values, indices)
}

fn top_by_sorting<T: Ranked>(
    input: Shaped<T, 2>,
    top: ShapedMut<T, 2>,
    top_places: ShapedMut<u32, 2>,
) -> Result<()> {
    let (device, shape @ [rows, columns], width) =
        (input.device().clone(), input.shape(), PLAIN_WIDTH);
    let (count, key_words) = (rows.saturating_mul(columns), size_of::<T>().div_ceil(4));
    let (mut keys, mut order) =
        (device.scratch(count.saturating_mul(key_words))?, device.scratch(count)?);
    device.dispatch(
        Invocations(count),
        MakeKeys { input: input.clone(), keys: &mut keys, order: &mut order, width },
    )?;
    match key_words {
        1 => sort_pairs(&mut keys, &mut order)?,
        _ => sort_pairs(&mut keys.cast_mut::<u64>()?, &mut order)?,
    }
    if rows > 1 {
        let rows = &mut *keys.slice_mut(..count)?;
        device.dispatch(
            Invocations(count),
            FindRows { order: &order, rows, columns: columns as u32, width },
        )?;
        sort_pairs(rows, &mut order)?;
    }
    let size = Invocations([top.shape()[1], rows]);
    device.dispatch(size, TakeSorted { input, order: order.shaped(shape)?, top, top_places, width })
}
