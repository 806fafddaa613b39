//! Fourier transforms of any length, in place.

use super::kernels::fourier::{self, Modulate, Transform};
use crate::{Device, DeviceInfo, Error, Invocations, Result, Shaped, ShapedMut, Workgroups};

/// A length with any other factor goes by a convolution.
const PRIMES: [usize; 6] = [2, 3, 5, 7, 11, 13];
/// Twice this, the chirp's modulus, can be doubled in a `:uint`.
const LONGEST_CONVOLVED: usize = 1 << 30;

/// `f32` or `f64`: the parts of a complex number, which is `[real, imaginary]`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not `f32` or `f64`")]
pub trait Real: Sealed {}

pub trait Sealed: fourier::TransformReal + fourier::ModulateReal {
    fn nearest(value: f64) -> Self;
}

impl Real for f32 {}
impl Real for f64 {}

impl Sealed for f32 {
    fn nearest(value: f64) -> f32 {
        value as f32
    }
}

impl Sealed for f64 {
    fn nearest(value: f64) -> f64 {
        value
    }
}

/// Replaces each line along the last axis with its discrete Fourier transform, as NumPy's `fft` would.
///
/// `data` has up to three axes, of any lengths. To transform columns, give the transposed view.
pub fn fft<T: Real, const N: usize>(data: ShapedMut<[T; 2], N>) -> Result<()> {
    along_last(data.with_axes(), Direction::Forward)
}

/// Undoes [`fft`], and so divides by the length.
pub fn inverse_fft<T: Real, const N: usize>(data: ShapedMut<[T; 2], N>) -> Result<()> {
    along_last(data.with_axes(), Direction::Inverse)
}

/// As [`fft`], over the last two axes: of a matrix, or of each in a batch.
pub fn fft_2d<T: Real, const N: usize>(data: ShapedMut<[T; 2], N>) -> Result<()> {
    along_last_two(data.with_axes(), Direction::Forward)
}

/// Undoes [`fft_2d`].
pub fn inverse_fft_2d<T: Real, const N: usize>(data: ShapedMut<[T; 2], N>) -> Result<()> {
    along_last_two(data.with_axes(), Direction::Inverse)
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Inverse,
}

impl Direction {
    /// The kernels' `sign`, and what a transform of `length` is multiplied by.
    fn sign_and_scale<T: Real>(self, length: usize) -> (T, T) {
        match self {
            Direction::Forward => (T::nearest(1.0), T::nearest(1.0)),
            Direction::Inverse => (T::nearest(-1.0), T::nearest(1.0 / length as f64)),
        }
    }
}

type Lines<'a, T> = ShapedMut<'a, [T; 2], 3>;

/// One dispatch.
#[derive(Clone, Copy)]
struct Step {
    points: usize,
    /// How many of them an invocation has.
    each: usize,
}

fn along_last_two<T: Real>(mut data: Lines<T>, direction: Direction) -> Result<()> {
    let [outer, rows, columns] = data.shape();
    // So that the rows are not transformed unless the columns can be.
    check_room::<T>(data.device(), [outer, columns, rows])?;
    along_last(data.reborrow(), direction)?;
    along_last(data.transposed(), direction)
}

/// Refuses a shape whose scratch memory could not be bound.
fn check_room<T>(device: &Device, shape @ [outer, inner, length]: [usize; 3]) -> Result<()> {
    let padded = if steps(device.info(), length, size_of::<[T; 2]>(), 1).is_some() {
        length
    } else {
        padded(length)
    };
    let bytes =
        [outer, inner, padded, size_of::<[T; 2]>()].map(|n| n as u128).iter().product::<u128>();
    let allowed = device.info().limits.max_binding_bytes;
    if bytes <= allowed.into() && (padded == length || length <= LONGEST_CONVOLVED) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "a Fourier transform of the shape {shape:?} works in {bytes} bytes, past the limit of {allowed} \
         (max_binding_bytes). Transform fewer lines at a time, or a length with no prime factor past 13"
    )))
}

fn padded(length: usize) -> usize {
    (2 * length - 1).next_power_of_two()
}

fn along_last<T: Real>(mut data: Lines<T>, direction: Direction) -> Result<()> {
    let (device, shape @ [outer, inner, length]) = (data.device().clone(), data.shape());
    if shape.contains(&0) || length == 1 {
        return Ok(());
    }
    check_room::<T>(&device, shape)?;
    let [_, across, along] = data.as_shaped().strides();
    let is_by_columns = inner > 1 && across < along;
    let Some(steps) =
        steps(device.info(), length, size_of::<[T; 2]>(), if is_by_columns { inner } else { 1 })
    else {
        return convolve(data, direction);
    };
    let (sign, scale) = direction.sign_and_scale(length);
    let mut done = 1;
    let mut take = |step: Step, input: Option<Shaped<[T; 2], 3>>, output: Lines<T>| {
        let (Step { points, each }, is_whole, none) =
            (step, step.points == length, device.scratch(0)?);
        let side =
            side_by_side(device.info(), step, size_of::<[T; 2]>(), is_by_columns || !is_whole);
        let kernel = Transform {
            is_in_place: input.is_none(),
            input: input.map_or_else(|| none.shaped([0; 3]), Ok)?,
            output,
            done: done as u32,
            sign,
            scale: if done * points == length { scale } else { T::nearest(1.0) },
            width: (side * points / each) as u32,
            points: points as u32,
            each: each as u32,
            steps: (points - 1).ilog(each) + 1,
            is_first: done == 1,
            is_whole,
            is_by_columns,
        };
        done *= points;
        device.dispatch(Workgroups((outer * inner * (length / points)).div_ceil(side)), kernel)
    };
    let [first, later @ ..] = &steps[..] else { return Ok(()) };
    if later.is_empty() {
        return take(*first, None, data);
    }
    let mut scratch = device.scratch(outer * inner * length)?;
    let mut other = match is_by_columns {
        true => scratch.shaped_mut([outer, length, inner])?.transposed(),
        false => scratch.shaped_mut(shape)?,
    };
    let (pairs, odd) = steps.as_chunks();
    for [there, back] in pairs {
        take(*there, Some(data.as_shaped()), other.reborrow())?;
        take(*back, Some(other.as_shaped()), data.reborrow())?;
    }
    // The last step writes just the places that it reads.
    odd.iter().try_for_each(|last| take(*last, None, data.reborrow()))
}

/// The dispatches for lines of `length` numbers of so many `bytes`, unless it has a large factor.
/// If `columns` lines are side by side in memory, and that is over 1, a line's own numbers are not.
fn steps(info: &DeviceInfo, length: usize, bytes: usize, columns: usize) -> Option<Vec<Step>> {
    let (mut steps, mut rest) = (Vec::new(), length.max(1));
    for prime in PRIMES {
        let mut exponent = 0u32;
        while rest.is_multiple_of(prime) {
            (rest, exponent) = (rest / prime, exponent + 1);
        }
        let each = |points: usize| {
            if prime == 2 { points.min(if info.kind.is_gpu() { 16 } else { 4 }) } else { prime }
        };
        let step = |exponent| Step { points: prime.pow(exponent), each: each(prime.pow(exponent)) };
        let least_side = if prime.pow(exponent) == length { columns.min(4) } else { 4 };
        let fits = |exponent: u32, side| room(info, step(exponent), bytes) >= side;
        let is_one = exponent > 0 && fits(exponent, least_side);
        let most = (2..exponent).rev().find(|&it| fits(it, 16)).unwrap_or(1);
        let count = if is_one { 1 } else { exponent.div_ceil(most) };
        steps.extend((0..count).map(|index| step((exponent + index) / count)));
    }
    (rest == 1).then_some(steps)
}

/// How many of a step's small transforms one workgroup has room for.
fn room(info: &DeviceInfo, Step { points, each }: Step, bytes: usize) -> usize {
    let limits = &info.limits;
    let invocations = limits.max_workgroup_invocations.min(limits.max_workgroup_size[0]).min(512);
    // One part of each number is exchanged at a time.
    let numbers = limits.max_shared_bytes as usize / (bytes / 2) / 32 * 32;
    (invocations as usize / (points / each)).min(numbers / points)
}

/// How many it is given. Those that are `across` each other in memory share their cache lines.
fn side_by_side(info: &DeviceInfo, step: Step, bytes: usize, is_across: bool) -> usize {
    let usual = if info.kind.is_gpu() { 128 } else { 32 } / (step.points / step.each);
    let side = usual.max(if is_across { 32 } else { 1 }).min(room(info, step, bytes));
    1 << side.max(1).ilog2()
}

fn convolve<T: Real>(data: Lines<T>, direction: Direction) -> Result<()> {
    let (device, [outer, inner, length]) = (data.device().clone(), data.shape());
    let (shape, (sign, scale), one) =
        ([outer, inner, padded(length)], direction.sign_and_scale(length), T::nearest(1.0));
    let modulate = |mode, input: Shaped<[T; 2], 3>, output: Lines<T>, scale| {
        let count = Invocations(output.shape().iter().product::<usize>());
        device.dispatch(count, Modulate { input, output, points: length as u32, sign, scale, mode })
    };
    let (mut filter, mut lines) =
        (device.scratch(shape[2])?, device.scratch(shape.iter().product())?);
    let (mut filter, mut lines) = (filter.shaped_mut([1, 1, shape[2]])?, lines.shaped_mut(shape)?);
    modulate(fourier::MAKE_FILTER, data.as_shaped(), filter.reborrow(), one)?;
    along_last(filter.reborrow(), Direction::Forward)?;
    modulate(fourier::CHIRP, data.as_shaped(), lines.reborrow(), one)?;
    along_last(lines.reborrow(), Direction::Forward)?;
    modulate(fourier::FILTER, filter.as_shaped(), lines.reborrow(), one)?;
    along_last(lines.reborrow(), Direction::Inverse)?;
    modulate(fourier::CHIRP, lines.as_shaped(), data, scale)
}
