//! Scaled dot-product attention.

use super::backward::{Widens, of_attention};
use super::check;
use super::kernels::attention::{Attend, AttendElement, AttendOnce, AttendOnceElement};
use super::matmul::{Factor, with_four_axes};
use super::tile_shapes::AttentionShape;
use crate::__private::{Part, taped};
use crate::{Error, Result, Shaped, ShapedMut, Workgroups};

/// `f32`, [`f16`](crate::f16) or [`bf16`](crate::bf16): the elements that [`attention`] takes.
#[diagnostic::on_unimplemented(message = "`{Self}` is not `f32`, `f16` or `bf16`")]
pub trait Attended: Factor + AttendElement + AttendOnceElement + Widens<f32> {}

impl Attended for f32 {}
impl Attended for crate::f16 {}
impl Attended for crate::bf16 {}

/// Which keys a query sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mask {
    /// All of them.
    None,
    /// Its own and those before. The last query is the last key's, so earlier keys may be a cache.
    Causal,
}

/// Sets each row of `output` to the mean of `values`' rows, weighted by the softmax of that query's
/// scores. A score is the dot product of a query and a key, over the root of their length.
///
/// The last two axes are `[queries, depth]`, `[keys, depth]`, `[keys, breadth]` and `[queries, breadth]`.
/// Up to two axes before those, such as batches and heads, are the same in all four. The scores are
/// never stored.
pub fn attention<T: Attended, const N: usize>(
    queries: Shaped<T, N>,
    keys: Shaped<T, N>,
    values: Shaped<T, N>,
    output: ShapedMut<T, N>,
    mask: Mask,
) -> Result<()> {
    let views = [
        ("queries", &queries),
        ("keys", &keys),
        ("values", &values),
        ("output", &output.as_shaped()),
    ];
    let parts = views.map(|(name, view)| Part::new(name, view));
    let backward = move |given: &mut _| of_attention::<T>(given, mask);
    taped("attention", &parts, backward, || attend([queries, keys, values], output, mask))
}

fn attend<T: Attended, const N: usize>(
    [queries, keys, values]: [Shaped<T, N>; 3],
    output: ShapedMut<T, N>,
    mask: Mask,
) -> Result<()> {
    const { assert!(2 <= N && N <= 4, "attention takes views of 2 to 4 axes") };
    let device = output.device().clone();
    for (name, input) in [("queries", &queries), ("keys", &keys), ("values", &values)] {
        check::devices("attention", ("output", &device), (name, input.device()))?;
    }
    check_shapes([&queries.shape(), &keys.shape(), &values.shape(), &output.shape()], mask)?;
    let (all_queries, all_keys, all_values) =
        (with_four_axes(queries)?, with_four_axes(keys)?, with_four_axes(values)?);
    let output = output.with_axes::<4>();
    let ([batches, heads, count, breadth], depth) = (output.shape(), all_keys.shape()[3]);
    let AttentionShape { invocations, height, step, deep, broad } = AttentionShape::new(
        device.info(),
        T::UNIT,
        [batches.saturating_mul(heads), count, depth, breadth],
    );
    let workgroups = [
        batches.saturating_mul(heads),
        count.div_ceil(height as usize),
        breadth.div_ceil(broad as usize),
    ];
    if height == 1 {
        let kernel = AttendOnce {
            all_queries,
            all_keys,
            all_values,
            output,
            invocations,
            step,
            deep,
            broad,
        };
        return device.dispatch(Workgroups(workgroups), kernel);
    }
    let (is_causal, is_deeper) = (mask == Mask::Causal, depth > deep as usize);
    let kernel = Attend {
        all_queries,
        all_keys,
        all_values,
        output,
        invocations,
        height,
        step,
        deep,
        broad,
        is_causal,
        is_deeper,
    };
    device.dispatch(Workgroups(workgroups), kernel)
}

fn check_shapes([queries, keys, values, output]: [&[usize]; 4], mask: Mask) -> Result<()> {
    let (rows, columns) = (queries.len() - 2, queries.len() - 1);
    let needed = [&queries[..columns], &values[columns..]].concat();
    let why = if queries[..rows] != keys[..rows] || keys[..rows] != values[..rows] {
        "their batches to have one shape. `broadcast` shares keys and values among heads".into()
    } else if queries[columns] != keys[columns] {
        "queries and keys of one depth".into()
    } else if keys[rows] != values[rows] {
        "a value for each key".into()
    } else if output != needed {
        format!("`output` to have the shape {needed:?}, but it has the shape {output:?}")
    } else if keys[rows..].contains(&0) && !output.contains(&0) {
        "a key, and keys that are not empty".into()
    } else if mask == Mask::Causal && keys[rows] < queries[rows] {
        "a key for each query, since it is causal".into()
    } else {
        return Ok(());
    };
    Err(Error::invalid(format!(
        "`attention` was given queries, keys and values of the shapes {queries:?}, {keys:?} and {values:?}, and needs {why}"
    )))
}
