//! Ordering items by a bin that the user's function gives each.

use super::radix::{Columns, RadixSort};
use super::{check, kernels::number::UNSIGNED};
use crate::{Error, Pod, Result, Slice};

/// A function from a `T` to its bin, which [`define_bin_function!`](crate::define_bin_function) makes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a bin function on `{T}`",
    note = "a bin function is written in clsl, with `define_bin_function!`"
)]
pub trait BinFunction<T: Pod> {
    #[doc(hidden)]
    fn __bin(&self, pass: BinPass<'_, T>) -> Result<()>;
}

/// Finds the order of some items by their bins, and leaves the items where they are.
///
/// It counts and moves by one byte of the bins at a time, so 256 bins take one pass and 65,536 two.
#[derive(Clone, Copy, Debug)]
pub struct CountingSort<F> {
    bin_function: F,
    bins: usize,
}

impl<F> CountingSort<F> {
    /// A sort into 4096 bins.
    pub fn new(bin_function: F) -> Self {
        CountingSort { bin_function, bins: 4096 }
    }

    /// Sets the number of bins, from 1 to 2^32. An item past the last bin goes into the last.
    #[must_use]
    pub fn bins(self, bins: usize) -> Self {
        CountingSort { bins, ..self }
    }

    /// Fills `order` with the indices of `items`: those of bin 0 first, and rising within each bin.
    /// The two have one length.
    pub fn run<T: Pod>(&self, items: &Slice<T>, order: &mut Slice<u32>) -> Result<()>
    where
        F: BinFunction<T>,
    {
        check::alike("CountingSort::run", ("items", items), ("order", order))?;
        let Some(last_bin) = self.bins.checked_sub(1).and_then(|last| u32::try_from(last).ok())
        else {
            let reason = format!("a `CountingSort` has 1 to 2^32 bins, not {}", self.bins);
            return Err(Error::invalid(reason));
        };
        if items.is_empty() {
            return Ok(());
        }
        let scratch = || items.device().scratch(items.len());
        let (mut bins, mut other_bins, mut other_order) = (scratch()?, scratch()?, scratch()?);
        let mut from = Columns { keys: &mut bins, payload: order };
        let mut to = Columns { keys: &mut other_bins, payload: &mut other_order };
        let places = last_bin.max(1).ilog2() as usize / 8 + 1;
        if places % 2 == 1 {
            std::mem::swap(&mut from, &mut to);
        }
        self.bin_function.__bin(BinPass {
            items,
            bins: from.keys,
            order: from.payload,
            last_bin,
        })?;
        RadixSort { kind: UNSIGNED, key_words: 1, payload_words: 1, places }.run(from, to)
    }
}

/// One dispatch that gives each item its bin, and its own index in `order`.
#[allow(missing_docs)]
pub struct BinPass<'a, T> {
    pub items: &'a Slice<T>,
    pub bins: &'a mut Slice<u32>,
    pub order: &'a mut Slice<u32>,
    pub last_bin: u32,
}
