//! The element types that the algorithms know without being told.

use super::kernels::number::{FLOAT, SIGNED, UNSIGNED};
use crate::Pod;

/// `u32`, `i32`, `f32`, `u64`, `i64` or `f64`: a key to sort, or an element for [`Sum`](super::Sum),
/// [`Min`](super::Min) and [`Max`](super::Max).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not `u32`, `i32`, `f32`, `u64`, `i64` or `f64`",
    note = "for other elements, write an operator with `define_operator!`, or sort with `CountingSort`"
)]
pub trait Number: Pod + Sealed {}

pub trait Sealed: Sized {
    /// What the kernels' `kind` calls it.
    const KIND: u32;
    const WORDS: u32 = (size_of::<Self>() / size_of::<u32>()) as u32;
    /// The bits of its least value.
    const LEAST: u64;
    /// The bits of its greatest value.
    const GREATEST: u64;
}

macro_rules! numbers {
    ($($number:ty: $kind:expr, $least:expr, $greatest:expr;)*) => {$(
        impl Number for $number {}

        impl Sealed for $number {
            const KIND: u32 = $kind;
            const LEAST: u64 = $least as u64;
            const GREATEST: u64 = $greatest as u64;
        }
    )*};
}

numbers! {
    u32: UNSIGNED, u32::MIN, u32::MAX;
    u64: UNSIGNED, u64::MIN, u64::MAX;
    i32: SIGNED, i32::MIN, i32::MAX;
    i64: SIGNED, i64::MIN, i64::MAX;
    f32: FLOAT, f32::NEG_INFINITY.to_bits(), f32::INFINITY.to_bits();
    f64: FLOAT, f64::NEG_INFINITY.to_bits(), f64::INFINITY.to_bits();
}
