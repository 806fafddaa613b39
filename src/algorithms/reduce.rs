//! Reduction: each tile's total, then the totals of those, until one is left.

use super::{Operator, check, tiling::Tiling};
use crate::__private::{Part, taped};
use crate::{Pod, Result, Slice};

/// Combines the elements of `input` in order, and waits for the result. No elements give the identity.
///
/// The grouping depends only on the length and the device, so a float sum is the same in every run.
pub fn reduce<T: Pod>(input: &Slice<T>, operator: impl Operator<T>) -> Result<T> {
    let mut output = input.device().scratch(1)?;
    reduce_into(input, &mut output, operator)?;
    Ok(output.read()?[0])
}

/// Does as [`reduce`] does, but without waiting: the result goes to the one element of `output`.
pub fn reduce_into<T: Pod>(
    input: &Slice<T>,
    output: &mut Slice<T>,
    operator: impl Operator<T>,
) -> Result<()> {
    check::same_device("reduce_into", ("input", input), ("output", output))?;
    check::length("reduce_into", ("output", output), 1, "for the one result")?;
    let Some(backward) = operator.__backward() else { return in_passes(input, output, operator) };
    let parts = [
        Part::new("input", &input.shaped([input.len()])?),
        Part::new("output", &output.shaped([1])?),
    ];
    taped("reduce", &parts, backward, || in_passes(input, output, operator))
}

fn in_passes<T: Pod>(
    input: &Slice<T>,
    output: &mut Slice<T>,
    operator: impl Operator<T>,
) -> Result<()> {
    let tiling = Tiling::reduce::<T>(input.device().info());
    let tiles = tiling.tiles(input.len())?;
    if tiles == 1 {
        return operator.__reduce(ReducePass { input, totals: output, tiling });
    }
    let mut totals = input.device().scratch(tiles)?;
    operator.__reduce(ReducePass { input, totals: &mut totals, tiling })?;
    in_passes(&totals, output, operator)
}

/// One dispatch of `reduce-kernel`, with a workgroup for each of `totals`.
#[allow(missing_docs)]
pub struct ReducePass<'a, T> {
    pub input: &'a Slice<T>,
    pub totals: &'a mut Slice<T>,
    pub tiling: Tiling,
}

impl<T: Pod> ReducePass<'_, T> {
    /// Calls `run` on the same pass, over the elements' bits as another type.
    pub(super) fn cast<U: Pod>(self, run: impl FnOnce(ReducePass<U>) -> Result<()>) -> Result<()> {
        let (input, mut totals) = (self.input.cast()?, self.totals.cast_mut()?);
        run(ReducePass { input: &input, totals: &mut totals, tiling: self.tiling })
    }
}
