//! Scans: in one pass where a workgroup may wait for another, and else after a pass for the totals.

use super::kernels::look_back::LINE_WORDS;
use super::tiling::{Tiling, can_look_back};
use super::{Operator, check, reduce::ReducePass};
use crate::{Buffer, Device, Pod, Result, Slice};

/// Sets each element of `output` to the combination of those of `input` up to and with its own.
///
/// The two have one length. The operator need not commute. How it is grouped can depend on timing,
/// so a float sum's last bits can differ from run to run.
pub fn inclusive_scan<T: Pod>(
    input: &Slice<T>,
    output: &mut Slice<T>,
    operator: impl Operator<T>,
) -> Result<()> {
    check::alike("inclusive_scan", ("input", input), ("output", output))?;
    scan(Some(input), output, &operator, false)
}

/// Like [`inclusive_scan`], but each element leaves its own out, so the first is the identity.
pub fn exclusive_scan<T: Pod>(
    input: &Slice<T>,
    output: &mut Slice<T>,
    operator: impl Operator<T>,
) -> Result<()> {
    check::alike("exclusive_scan", ("input", input), ("output", output))?;
    scan(Some(input), output, &operator, true)
}

/// Replaces `elements` with their [`inclusive_scan`].
pub fn inclusive_scan_in_place<T: Pod>(
    elements: &mut Slice<T>,
    operator: impl Operator<T>,
) -> Result<()> {
    scan(None, elements, &operator, false)
}

/// Replaces `elements` with their [`exclusive_scan`].
pub fn exclusive_scan_in_place<T: Pod>(
    elements: &mut Slice<T>,
    operator: impl Operator<T>,
) -> Result<()> {
    scan(None, elements, &operator, true)
}

/// Scans `input`, or with none `output` itself.
fn scan<T: Pod>(
    input: Option<&Slice<T>>,
    output: &mut Slice<T>,
    operator: &impl Operator<T>,
    is_exclusive: bool,
) -> Result<()> {
    let device = output.device().clone();
    let tiling = Tiling::scan::<T>(device.info());
    let tiles = tiling.tiles(output.len())?;
    let looks_back = can_look_back(device.info()) && tiles > 1;
    let mut totals = device.scratch(if looks_back { 2 * tiles } else { tiles })?;
    if !looks_back && tiles > 1 {
        let input = input.unwrap_or(output);
        operator.__reduce(ReducePass { input, totals: &mut totals, tiling })?;
        scan(None, &mut totals, operator, false)?;
    }
    let (none, mut output) = output.split_at_mut(0)?;
    let mut states =
        if looks_back { look_back_states(&device, tiles)? } else { device.scratch(0)? };
    operator.__scan(ScanPass {
        input: input.unwrap_or(&none),
        output: &mut output,
        totals: &mut totals,
        states: &mut states,
        shape: ScanShape { tiling, tiles, is_exclusive, is_in_place: input.is_none(), looks_back },
    })
}

/// The `states` of a look-back over `tiles`: a line for each, and one to count them.
pub fn look_back_states(device: &Device, tiles: usize) -> Result<Buffer<u32>> {
    device.zeros((tiles + 1) * LINE_WORDS as usize)
}

/// One dispatch of `scan-kernel`.
#[allow(missing_docs)]
pub struct ScanPass<'a, T> {
    pub input: &'a Slice<T>,
    pub output: &'a mut Slice<T>,
    pub totals: &'a mut Slice<T>,
    pub states: &'a mut Slice<u32>,
    pub shape: ScanShape,
}

#[derive(Clone, Copy)]
pub struct ScanShape {
    pub tiling: Tiling,
    pub tiles: usize,
    pub is_exclusive: bool,
    pub is_in_place: bool,
    pub looks_back: bool,
}

impl<T: Pod> ScanPass<'_, T> {
    /// Calls `run` on the same pass, over the elements' bits as another type.
    pub(super) fn cast<U: Pod>(self, run: impl FnOnce(ScanPass<U>) -> Result<()>) -> Result<()> {
        let ScanPass { input, output, totals, states, shape } = self;
        let (input, mut output, mut totals) =
            (input.cast()?, output.cast_mut()?, totals.cast_mut()?);
        run(ScanPass { input: &input, output: &mut output, totals: &mut totals, states, shape })
    }
}
