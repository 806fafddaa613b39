//! Selection: in one pass where a workgroup may wait for another, and else after a pass that counts.

use super::scan::look_back_states;
use super::tiling::{Tiling, can_look_back};
use super::{Sum, check, inclusive_scan_in_place};
use crate::{Buffer, Error, Pod, Result, Slice};

/// A test of a `T`, which [`define_predicate!`](crate::define_predicate) makes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a predicate on `{T}`",
    note = "a predicate is written in clsl, with `define_predicate!`"
)]
pub trait Predicate<T: Pod> {
    #[doc(hidden)]
    fn __select(&self, pass: SelectPass<'_, T>) -> Result<()>;
}

/// Copies the elements of `input` that pass `predicate`, in order, to the start of `output`, and
/// waits for their count. The rest of `output` stays as it was.
///
/// `output` may be shorter than `input`, at the cost of a pass that counts first. If what passes
/// does not fit, that is an error and nothing is written.
pub fn select<T: Pod>(
    input: &Slice<T>,
    output: &mut Slice<T>,
    predicate: impl Predicate<T>,
) -> Result<usize> {
    check::same_device("select", ("input", input), ("output", output))?;
    let mut count = input.device().scratch(1)?;
    if output.len() >= input.len() {
        select_into(input, output, &mut count, predicate)?;
        return Ok(count.read()?[0] as usize);
    }
    let selection = Selection::new(input, &predicate)?;
    let mut counts = selection.count()?;
    let (kept, room) = (counts.slice(counts.len() - 1..)?.read()?[0] as usize, output.len());
    if kept > room {
        let reason = format!("`select` keeps {kept} elements, but `output` has length {room}");
        return Err(Error::invalid(reason));
    }
    selection.pass(Mode::Counted, output, &mut count, &mut counts)?;
    Ok(kept)
}

/// Does as [`select`] does, but without waiting: the count goes to the one element of `count`.
/// `output` must be at least as long as `input`.
pub fn select_into<T: Pod>(
    input: &Slice<T>,
    output: &mut Slice<T>,
    count: &mut Slice<u32>,
    predicate: impl Predicate<T>,
) -> Result<()> {
    check::same_device("select_into", ("input", input), ("output", output))?;
    check::same_device("select_into", ("input", input), ("count", count))?;
    check::length("select_into", ("count", count), 1, "for the one count")?;
    if output.len() < input.len() {
        check::length("select_into", ("output", output), input.len(), "or more, in case all pass")?;
    }
    let (selection, device) = (Selection::new(input, &predicate)?, input.device());
    let (mode, mut states) = match selection.tiles {
        1 => (Mode::Counted, device.scratch(0)?),
        tiles if can_look_back(device.info()) => {
            (Mode::LookingBack, look_back_states(device, tiles)?)
        }
        _ => (Mode::Counted, selection.count()?),
    };
    selection.pass(mode, output, count, &mut states)
}

struct Selection<'a, T> {
    input: &'a Slice<T>,
    predicate: &'a dyn Predicate<T>,
    tiling: Tiling,
    tiles: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    LookingBack,
    Counting,
    Counted,
}

impl<'a, T: Pod> Selection<'a, T> {
    fn new(input: &'a Slice<T>, predicate: &'a dyn Predicate<T>) -> Result<Self> {
        let tiling = Tiling::select::<T>(input.device().info());
        Ok(Selection { input, predicate, tiling, tiles: tiling.tiles(input.len())? })
    }

    /// For each tile, how many elements are kept up to its end.
    fn count(&self) -> Result<Buffer<u32>> {
        let device = self.input.device();
        let mut counts = device.scratch(self.tiles)?;
        let (mut no_output, mut no_count) = (device.scratch(0)?, device.scratch(0)?);
        self.pass(Mode::Counting, &mut no_output, &mut no_count, &mut counts)?;
        inclusive_scan_in_place(&mut counts, Sum)?;
        Ok(counts)
    }

    fn pass(
        &self,
        mode: Mode,
        output: &mut Slice<T>,
        count: &mut Slice<u32>,
        states: &mut Slice<u32>,
    ) -> Result<()> {
        let Selection { input, predicate, tiling, tiles } = *self;
        let (only_counts, looks_back) = (mode == Mode::Counting, mode == Mode::LookingBack);
        // An output far longer than the input need not fit a binding.
        let mut output = output.slice_mut(..input.len().min(output.len()))?;
        let output = &mut output;
        predicate.__select(SelectPass {
            input,
            output,
            count,
            states,
            tiling,
            tiles,
            only_counts,
            looks_back,
        })
    }
}

/// One dispatch of `select-kernel`.
#[allow(missing_docs)]
pub struct SelectPass<'a, T> {
    pub input: &'a Slice<T>,
    pub output: &'a mut Slice<T>,
    pub count: &'a mut Slice<u32>,
    pub states: &'a mut Slice<u32>,
    pub tiling: Tiling,
    pub tiles: usize,
    pub only_counts: bool,
    pub looks_back: bool,
}
