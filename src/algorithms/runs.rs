//! Reductions of many runs at once, which offsets or keys mark out.

use super::kernels::runs::{BY_MARKS, BY_NUMBERS, BY_OFFSETS, FindBounds, GatherKeys, MarkRuns};
use super::tiling::{Tiling, dispatch_tiles};
use super::{Operator, Sum, check, inclusive_scan_in_place};
use crate::{Buffer, Error, Invocations, Pod, Result, Slice, Workgroups};

/// An invocation holds a stretch of keys, and the next one.
const MOST_KEY_BYTES: usize = 32;

/// Sets element `i` of `output` to the [`reduce`](super::reduce) of `input` from `offsets[i]` to
/// before `offsets[i + 1]`. An empty segment gives the identity.
///
/// There is one more offset than there are segments. If they fall, or pass the end of `input`, then
/// `output` is left as it was, and its next read gives that error.
pub fn segmented_reduce<T: Pod>(
    input: &Slice<T>,
    offsets: &Slice<u32>,
    output: &mut Slice<T>,
    operator: impl Operator<T>,
) -> Result<()> {
    let call = "segmented_reduce";
    check::same_device(call, ("input", input), ("offsets", offsets))?;
    check::same_device(call, ("input", input), ("output", output))?;
    check::length(call, ("offsets", offsets), output.len() + 1, "one more than `output`")?;
    let (device, tiling) = (input.device(), Tiling::runs::<T>(input.device().info()));
    let mut bounds = device.zeros(tiling.tiles(input.len())? + 2)?;
    let size = Invocations(offsets.len().max(bounds.len()));
    let (tile_length, count) = (tiling.elements() as u32, input.len() as u32);
    let kernel = FindBounds {
        offsets,
        bounds: &mut bounds,
        output: &mut output.cast_mut()?,
        tile_length,
        count,
    };
    device.dispatch(size, kernel)?;
    reduce_runs(input, (BY_OFFSETS, offsets, &bounds), output, &operator)
}

/// Reduces the `values` of each run of equal neighbours in `keys`, and waits for the count of runs.
///
/// Each run's key goes to the start of `unique_keys`, and its total to that of `totals`. If they do
/// not fit, that is an error and nothing is written. Keys are equal if their bytes are, of which they
/// have a multiple of 4, up to 32. Sort the pairs first to get one total for each key.
pub fn reduce_by_key<K: Pod, T: Pod>(
    keys: &Slice<K>,
    values: &Slice<T>,
    unique_keys: &mut Slice<K>,
    totals: &mut Slice<T>,
    operator: impl Operator<T>,
) -> Result<usize> {
    let marked = Marked::new("reduce_by_key", keys, values, unique_keys, totals)?;
    let count = marked.count()?.read()?[0] as usize;
    for (name, room) in [("unique_keys", unique_keys.len()), ("totals", totals.len())] {
        if count > room {
            return Err(Error::invalid(format!(
                "`reduce_by_key` finds {count} runs, but `{name}` has length {room}"
            )));
        }
    }
    marked.reduce(unique_keys, totals, &operator).map(|()| count)
}

/// Does as [`reduce_by_key`] does, but without waiting: the count goes to the one element of `count`.
/// `unique_keys` and `totals` must be at least as long as `keys`.
pub fn reduce_by_key_into<K: Pod, T: Pod>(
    keys: &Slice<K>,
    values: &Slice<T>,
    unique_keys: &mut Slice<K>,
    totals: &mut Slice<T>,
    count: &mut Slice<u32>,
    operator: impl Operator<T>,
) -> Result<()> {
    let (call, why) = ("reduce_by_key_into", "or more, in case all keys differ");
    check::same_device(call, ("keys", keys), ("count", count))?;
    check::length(call, ("count", count), 1, "for the one count")?;
    check::length(call, ("unique_keys", unique_keys), keys.len().max(unique_keys.len()), why)?;
    check::length(call, ("totals", totals), keys.len().max(totals.len()), why)?;
    let marked = Marked::new(call, keys, values, unique_keys, totals)?;
    count.copy_from(&*marked.count()?)?;
    marked.reduce(unique_keys, totals, &operator)
}

/// Pairs whose runs have been found.
struct Marked<'a, K, T> {
    keys: &'a Slice<K>,
    values: &'a Slice<T>,
    marks: Buffer<u32>,
    /// For each tile, how many runs end in it or before it.
    bounds: Buffer<u32>,
}

impl<'a, K: Pod, T: Pod> Marked<'a, K, T> {
    const KEY_WORDS: u32 = (size_of::<K>() / size_of::<u32>()) as u32;

    fn new(
        call: &str,
        keys: &'a Slice<K>,
        values: &'a Slice<T>,
        unique_keys: &Slice<K>,
        totals: &Slice<T>,
    ) -> Result<Self> {
        check::alike(call, ("keys", keys), ("values", values))?;
        check::same_device(call, ("keys", keys), ("unique_keys", unique_keys))?;
        check::same_device(call, ("keys", keys), ("totals", totals))?;
        let (name, bytes) = (std::any::type_name::<K>(), size_of::<K>());
        if !bytes.is_multiple_of(size_of::<u32>()) || !(1..=MOST_KEY_BYTES).contains(&bytes) {
            return Err(Error::invalid(format!(
                "`{call}` compares keys by whole 4-byte words, up to {MOST_KEY_BYTES} bytes, but a `{name}` has size {bytes}"
            )));
        }
        let (device, tiling) = (keys.device(), Tiling::runs::<T>(keys.device().info()));
        let (tiles, Tiling { width, rows, .. }) = (tiling.tiles(keys.len())?, tiling);
        let (mut marks, mut counts) =
            (device.scratch(tiles * width as usize)?, device.scratch(tiles)?);
        let kernel = MarkRuns {
            keys: &keys.cast()?,
            marks: &mut marks,
            counts: &mut counts,
            width,
            rows,
            key_words: Self::KEY_WORDS,
        };
        dispatch_tiles(device, [tiles, 1], kernel)?;
        inclusive_scan_in_place(&mut counts, Sum)?;
        Ok(Marked { keys, values, marks, bounds: counts })
    }

    fn count(&self) -> Result<crate::View<'_, u32>> {
        self.bounds.slice(self.bounds.len() - 1..)
    }

    fn reduce(
        &self,
        unique_keys: &mut Slice<K>,
        totals: &mut Slice<T>,
        operator: &impl Operator<T>,
    ) -> Result<()> {
        let Marked { keys, values, marks, bounds } = self;
        // Outputs far longer than the input need not fit a binding.
        let mut unique_keys = unique_keys.slice_mut(..keys.len().min(unique_keys.len()))?;
        let mut totals = totals.slice_mut(..keys.len().min(totals.len()))?;
        reduce_runs(values, (BY_MARKS, marks, bounds), &mut totals, operator)?;
        let Tiling { width, rows, .. } = Tiling::runs::<T>(keys.device().info());
        let (keys, unique) = (&*keys.cast()?, &mut *unique_keys.cast_mut()?);
        let kernel =
            GatherKeys { keys, marks, bounds, unique, width, rows, key_words: Self::KEY_WORDS };
        keys.device().dispatch(Workgroups(bounds.len()), kernel)
    }
}

/// Reduces the runs in each tile, and then what they carry over.
fn reduce_runs<T: Pod>(
    input: &Slice<T>,
    (mode, ends, bounds): (u32, &Slice<u32>, &Slice<u32>),
    output: &mut Slice<T>,
    operator: &impl Operator<T>,
) -> Result<()> {
    let (device, tiling) = (input.device(), Tiling::runs::<T>(input.device().info()));
    let tiles = tiling.tiles(input.len())?;
    // The last tile carries nothing over.
    let (mut carries, mut numbers) = (device.scratch(tiles - 1)?, device.scratch(tiles - 1)?);
    let noted = if mode == BY_OFFSETS { 2 * tiling.width + 1 } else { 1 };
    let shape = RunsShape { tiling, tiles, mode, noted };
    operator.__runs(RunsPass {
        input,
        ends,
        bounds,
        output,
        carries: &mut carries,
        numbers: &mut numbers,
        shape,
    })?;
    if tiles == 1 {
        return Ok(());
    }
    reduce_runs(&carries, (BY_NUMBERS, &numbers, bounds), output, operator)
}

/// One dispatch of `runs-kernel`.
#[allow(missing_docs)]
pub struct RunsPass<'a, T> {
    pub input: &'a Slice<T>,
    pub ends: &'a Slice<u32>,
    pub bounds: &'a Slice<u32>,
    pub output: &'a mut Slice<T>,
    pub carries: &'a mut Slice<T>,
    pub numbers: &'a mut Slice<u32>,
    pub shape: RunsShape,
}

#[derive(Clone, Copy)]
pub struct RunsShape {
    pub tiling: Tiling,
    pub tiles: usize,
    pub mode: u32,
    /// The words of shared memory that note where runs end.
    pub noted: u32,
}

impl<T: Pod> RunsPass<'_, T> {
    /// Calls `run` on the same pass, over the elements' bits as another type.
    pub(super) fn cast<U: Pod>(self, run: impl FnOnce(RunsPass<U>) -> Result<()>) -> Result<()> {
        let RunsPass { input, ends, bounds, output, carries, numbers, shape } = self;
        let (input, mut output, mut carries) =
            (input.cast()?, output.cast_mut()?, carries.cast_mut()?);
        run(RunsPass {
            input: &input,
            ends,
            bounds,
            output: &mut output,
            carries: &mut carries,
            numbers,
            shape,
        })
    }
}
