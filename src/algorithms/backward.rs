//! The way back through each algorithm, for a [`Tape`](crate::Tape).
//!
//! Each works out its inputs' gradients in new memory, clears its output's, and only then adds. So an
//! input may be the output, or another input, or be broadcast.

use super::kernels::gradients::{
    self as kernels, Accumulate, AddAt, FindFirst, PullNorm, PullSoftmax, Widen,
};
use super::tiling::Sweep;
use super::{Float, Mask, Number, Operator, matmul, reduce_into};
use crate::__private::Given;
use crate::{Buffer, Device, Invocations, Pod, Result, Shaped, ShapedMut, Workgroups, bf16, f16};

/// The most scores that attention's way back keeps at once.
const MOST_SCORES: usize = 1 << 24;
/// The rows that one invocation adds up, in the first of two passes.
const ROWS_AT_ONCE: usize = 64;

pub type Rule = fn(&mut Given) -> Result<()>;

/// `f32` or `f64`.
pub trait Wide:
    Number
    + Into<f64>
    + kernels::AccumulateElement
    + kernels::FindFirstElement
    + kernels::AddAtElement
    + kernels::PullSoftmaxElement
    + kernels::PullNormElement
{
    const EPSILON: f64;

    fn nearest(number: f64) -> Self;
}

impl Wide for f32 {
    const EPSILON: f64 = f32::EPSILON as f64;

    fn nearest(number: f64) -> f32 {
        number as f32
    }
}

impl Wide for f64 {
    const EPSILON: f64 = f64::EPSILON;

    fn nearest(number: f64) -> f64 {
        number
    }
}

/// A float whose gradient is a `G`.
pub trait Widens<G>: Pod {
    /// `view` as `G`s, in `copy` if it must be.
    fn widened<'a>(
        view: Shaped<'a, Self, 4>,
        copy: &'a mut Option<Buffer<G>>,
    ) -> Result<Shaped<'a, G, 4>>;
}

impl<G: Wide> Widens<G> for G {
    fn widened<'a>(
        view: Shaped<'a, G, 4>,
        _: &'a mut Option<Buffer<G>>,
    ) -> Result<Shaped<'a, G, 4>> {
        Ok(view)
    }
}

macro_rules! narrow_floats {
    ($($narrow:ty),*) => {$(
        impl Widens<f32> for $narrow {
            fn widened<'a>(view: Shaped<'a, Self, 4>, copy: &'a mut Option<Buffer<f32>>) -> Result<Shaped<'a, f32, 4>> {
                widened_copy(view, copy)
            }
        }
    )*};
}

narrow_floats!(f16, bf16);

fn widened_copy<'a, T: kernels::WidenElement>(
    view: Shaped<'a, T, 4>,
    copy: &'a mut Option<Buffer<f32>>,
) -> Result<Shaped<'a, f32, 4>> {
    let (device, whole, strides) = (view.device().clone(), view.shape(), view.strides());
    let shape =
        std::array::from_fn(
            |axis| if strides[axis] == 0 { whole[axis].min(1) } else { whole[axis] },
        );
    let (input, output) =
        (view.window(shape.map(|length| 0..length))?, copy.insert(device.scratch(count(shape))?));
    device.dispatch(Invocations(output.len()), Widen { input, output })?;
    output.shaped(shape)?.broadcast(whole)
}

fn count<const N: usize>(shape: [usize; N]) -> usize {
    shape.iter().fold(1, |all, length| all.saturating_mul(*length))
}

/// A new array, by rows.
struct Dense<G> {
    buffer: Buffer<G>,
    shape: [usize; 4],
}

impl<G: Wide> Dense<G> {
    fn scratch(device: &Device, shape: [usize; 4]) -> Result<Dense<G>> {
        Ok(Dense { buffer: device.scratch(count(shape))?, shape })
    }

    /// The sums of `terms` along the axes on which `shape` is not theirs.
    fn sums(terms: Shaped<G, 4>, shape: [usize; 4]) -> Result<Dense<G>> {
        let mut sums = Dense::scratch(terms.device(), shape)?;
        accumulate(terms, sums.view_mut()?, false).map(|()| sums)
    }

    fn view(&self) -> Result<Shaped<'_, G, 4>> {
        self.buffer.shaped(self.shape)
    }

    fn view_mut(&mut self) -> Result<ShapedMut<'_, G, 4>> {
        self.buffer.shaped_mut(self.shape)
    }
}

impl Dense<f32> {
    fn product(a: Shaped<f32, 4>, b: Shaped<f32, 4>) -> Result<Dense<f32>> {
        let [outers, inners, rows, _] = a.shape();
        let mut product = Dense::scratch(a.device(), [outers, inners, rows, b.shape()[3]])?;
        matmul(a, b, product.view_mut()?).map(|()| product)
    }
}

pub fn accumulate<G: Wide>(terms: Shaped<G, 4>, sums: ShapedMut<G, 4>, keeps: bool) -> Result<()> {
    sums.device()
        .clone()
        .dispatch(Invocations(count(sums.shape())), Accumulate { terms, sums, keeps })
}

/// Clears the output's gradient, and adds each of `terms` to that of the input with its number.
fn hand_back<G: Wide>(given: &mut Given, terms: &[Option<Shaped<G, 4>>]) -> Result<()> {
    if let Some(mut output) = given.gradient::<G>(terms.len()) {
        let none = output.device().scratch(0)?;
        match output.as_slice_mut() {
            Some(all) => all.fill(G::nearest(0.0))?,
            None => accumulate(none.shaped([0; 4])?, output, false)?,
        }
    }
    for (input, terms) in terms.iter().enumerate() {
        if let Some((terms, sums)) = terms.clone().zip(given.gradient(input)) {
            accumulate(terms, sums, true)?;
        }
    }
    Ok(())
}

fn views<G: Wide, const N: usize>(
    all: &[Option<Dense<G>>; N],
) -> Result<Vec<Option<Shaped<'_, G, 4>>>> {
    all.iter().map(|dense| dense.as_ref().map(Dense::view).transpose()).collect()
}

pub fn of_sum<G: Wide>(given: &mut Given) -> Result<()> {
    let (term, shape) = (Dense::<G>::sums(given.incoming(), [1; 4])?, given.value::<G>(0).shape());
    hand_back(given, &[Some(term.view()?.broadcast(shape)?)])
}

/// Of `Min` or `Max`. Of several elements that are equal, the first takes all.
pub fn of_choice<G: Wide, O: Operator<G> + Default>(given: &mut Given) -> Result<()> {
    let (term, input) = (Dense::<G>::sums(given.incoming(), [1; 4])?, given.value::<G>(0));
    let device = input.device().clone();
    let (mut wanted, mut first) = (device.scratch(1)?, device.upload(&[u32::MAX])?);
    if let Some(input) = input.as_slice() {
        reduce_into(input, &mut wanted, O::default())?;
        device.dispatch(
            Invocations(input.len()),
            FindFirst { input, wanted: &wanted, first: &mut first },
        )?;
    }
    hand_back::<G>(given, &[None])?;
    let Some(mut gradient) = given.gradient::<G>(0) else { return Ok(()) };
    let Some(sums) = gradient.as_slice_mut() else { return Ok(()) };
    device.dispatch(Invocations(1), AddAt { term: &term.buffer, index: &first, sums })
}

/// Leaves the weights in `scores`, and the scores' gradients in `gradients`.
fn pull_softmax<G: Wide>(
    scores: &mut Dense<G>,
    gradients: &mut Dense<G>,
    scale: f64,
    first_seen: usize,
) -> Result<()> {
    let ([outers, inners, rows, columns], device) = (scores.shape, scores.buffer.device().clone());
    let (shape, width) =
        ([outers * inners, rows, columns], Sweep::of_tile::<G>(device.info(), columns).width);
    let (scores, gradients) =
        (scores.buffer.shaped_mut(shape)?, gradients.buffer.shaped_mut(shape)?);
    let kernel = PullSoftmax {
        scores,
        gradients,
        scale: G::nearest(scale),
        first_seen: first_seen as u32,
        width,
    };
    device.dispatch(Workgroups(shape[0] * rows), kernel)
}

pub fn of_softmax<T: Float>(given: &mut Given) -> Result<()> {
    let (mut copy, incoming) = (None, given.incoming::<T::Gradient>());
    let shape = incoming.shape();
    let mut scores = Dense::sums(T::widened(given.value(0), &mut copy)?, shape)?;
    let mut gradients = Dense::sums(incoming, shape)?;
    pull_softmax(&mut scores, &mut gradients, 1.0, shape[3])?;
    hand_back(given, &[Some(gradients.view()?)])
}

/// Its parts are the input, the gain, the bias and the output.
pub fn of_layer_norm<T: Float>(given: &mut Given, epsilon: f32) -> Result<()> {
    let ([mut input, mut gain], incoming) = ([None, None], given.incoming::<T::Gradient>());
    let (device, shape @ [_, _, rows, columns]) = (incoming.device().clone(), incoming.shape());
    let (mut of_input, groups) = (Dense::scratch(&device, shape)?, rows.div_ceil(ROWS_AT_ONCE));
    let mut terms = device.zeros(count([groups, ROWS_AT_ONCE, 2, columns]))?;
    let kernel = PullNorm {
        input: T::widened(given.value(0), &mut input)?,
        gain: T::widened(given.value(1), &mut gain)?,
        incoming,
        of_input: of_input.buffer.shaped_mut([rows, columns])?,
        of_gain_and_bias: terms.shaped_mut([groups * ROWS_AT_ONCE, 2, columns])?,
        epsilon,
        width: Sweep::of_tile::<T::Gradient>(device.info(), columns).width,
    };
    device.dispatch(Workgroups(rows), kernel)?;
    let sums =
        Dense::sums(terms.shaped([groups, ROWS_AT_ONCE, 2, columns])?, [groups, 1, 2, columns])?;
    let [of_gain, of_bias] =
        [0, 1].map(|at| sums.view()?.window([0..groups, 0..1, at..at + 1, 0..columns]));
    hand_back(given, &[Some(of_input.view()?), Some(of_gain?), Some(of_bias?)])
}

/// A gradient may be too large or too small for 16 bits, so these products are made in 32.
pub fn of_matmul<T: Widens<f32>>(given: &mut Given) -> Result<()> {
    let mut gradients = [None, None];
    for (side, gradient) in gradients.iter_mut().enumerate().filter(|it| given.wants(it.0)) {
        let mut copy = None;
        let (incoming, other) =
            (given.incoming(), T::widened(given.value(1 - side), &mut copy)?.transposed());
        *gradient = Some(if side == 0 {
            Dense::product(incoming, other)
        } else {
            Dense::product(other, incoming)
        }?);
    }
    hand_back(given, &views(&gradients)?)
}

/// It works the scores out again, for some of the queries at a time.
pub fn of_attention<T: Widens<f32>>(given: &mut Given, mask: Mask) -> Result<()> {
    let [mut queries, mut keys, mut values] = [None, None, None];
    let (queries, keys) =
        (T::widened(given.value(0), &mut queries)?, T::widened(given.value(1), &mut keys)?);
    let (values, incoming) = (T::widened(given.value(2), &mut values)?, given.incoming::<f32>());
    let ([batches, heads, all, depth], length) = (queries.shape(), keys.shape()[2]);
    let mut totals = [None, None, None];
    for (input, shape) in [&queries, &keys, &values]
        .map(Shaped::shape)
        .into_iter()
        .enumerate()
        .filter(|it| given.wants(it.0))
    {
        totals[input] = Some(Dense { buffer: incoming.device().zeros(count(shape))?, shape });
    }
    let step = (MOST_SCORES / count([batches, heads, length]).max(1)).max(1);
    for first in (0..all).step_by(step) {
        let rows = first..all.min(first + step);
        let [first_seen, seen] = [first + 1, rows.end].map(|own| {
            if mask == Mask::Causal { (length + own).saturating_sub(all) } else { length }
        });
        let ranges = |rows, columns| [0..batches, 0..heads, rows, 0..columns];
        let [queries, incoming] =
            [&queries, &incoming].map(|it| it.clone().window(ranges(rows.clone(), it.shape()[3])));
        let [keys, values] =
            [&keys, &values].map(|it| it.clone().window(ranges(0..seen, it.shape()[3])));
        let (queries, incoming, keys, values) = (queries?, incoming?, keys?, values?);
        let mut weights = Dense::product(queries.clone(), keys.clone().transposed())?;
        let mut slopes = Dense::product(incoming.clone(), values.transposed())?;
        pull_softmax(&mut weights, &mut slopes, (depth as f64).sqrt().recip(), first_seen)?;
        let terms = [
            (slopes.view()?, keys, rows),
            (slopes.view()?.transposed(), queries, 0..seen),
            (weights.view()?.transposed(), incoming, 0..seen),
        ];
        for ((a, b, rows), total) in terms.into_iter().zip(&mut totals) {
            let Some(total) = total else { continue };
            let part = ranges(rows, total.shape[3]);
            accumulate(Dense::product(a, b)?.view()?, total.view_mut()?.window(part)?, true)?;
        }
    }
    hand_back(given, &views(&totals)?)
}
