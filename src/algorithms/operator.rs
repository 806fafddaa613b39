//! The operators of reductions and scans.

use super::backward::{Rule, of_choice, of_sum};
use super::kernels::number::{FLOAT, MAX, MIN, SUM};
use super::{Number, reduce::ReducePass, runs::RunsPass, scan::ScanPass};
use crate::{Pod, Result, define_operator};

/// An associative way to combine two `T`, with an identity: [`Sum`], [`Min`], [`Max`], or one that
/// [`define_operator!`] makes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an operator on `{T}`",
    note = "use `Sum`, `Min` or `Max` on 32- and 64-bit numbers, or write one with `define_operator!`"
)]
pub trait Operator<T: Pod> {
    #[doc(hidden)]
    fn __reduce(&self, pass: ReducePass<'_, T>) -> Result<()>;

    #[doc(hidden)]
    fn __scan(&self, pass: ScanPass<'_, T>) -> Result<()>;

    #[doc(hidden)]
    fn __runs(&self, pass: RunsPass<'_, T>) -> Result<()>;

    /// The way back through a reduction, if there is one.
    #[doc(hidden)]
    fn __backward(&self) -> Option<Rule> {
        None
    }
}

/// Addition, which wraps on integers. Its identity is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sum;

/// The lesser of two numbers, passing over a NaN. Its identity is the type's greatest, or infinity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Min;

/// The greater of two numbers, passing over a NaN. Its identity is the type's least, or -infinity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Max;

// Three sets of kernels serve the eighteen pairs of operator and type, which keeps builds short.
// Doubles have their own because a device may have either of the 64-bit kinds without the other.

define_operator! {
    struct OnWords { identity: u32, operation: u32, kind: u32 } for u32;
    (:use crate::algorithms::kernels::number)
    (:element :uint)
    (&uniform (identity :uint))
    (&constant (operation :uint) (kind :uint))
    (:identity identity)
    (lambda (a b)
      (cond ((= kind +float+) (operate-as :float :uint operation a b))
            ((= kind +signed+) (operate-as :int :uint operation a b))
            (t (operate operation a b))))
}

define_operator! {
    struct OnLongs { identity: u64, operation: u32, kind: u32 } for u64;
    (:use crate::algorithms::kernels::number)
    (:element :uint64)
    (&uniform (identity :uint64))
    (&constant (operation :uint) (kind :uint))
    (:identity identity)
    (lambda (a b)
      (if (= kind +signed+) (operate-as :int64 :uint64 operation a b) (operate operation a b)))
}

define_operator! {
    struct OnDoubles { identity: f64, operation: u32 } for f64;
    (:use crate::algorithms::kernels::number)
    (:element :double)
    (&uniform (identity :double))
    (&constant (operation :uint))
    (:identity identity)
    (lambda (a b) (operate operation a b))
}

/// Runs a pass over `T` by calling `$method` of the kernels that serve `T`.
macro_rules! forward {
    ($method:ident, $pass:ident, $operation:expr, $identity:expr) => {{
        let (operation, bits, kind): (u32, u64, u32) = ($operation, $identity, T::KIND);
        match (T::WORDS, kind) {
            (1, _) => {
                $pass.cast(|pass| OnWords { identity: bits as u32, operation, kind }.$method(pass))
            }
            (_, FLOAT) => $pass
                .cast(|pass| OnDoubles { identity: f64::from_bits(bits), operation }.$method(pass)),
            _ => $pass.cast(|pass| OnLongs { identity: bits, operation, kind }.$method(pass)),
        }
    }};
}

macro_rules! operators {
    ($($operator:ident: $operation:expr, $identity:expr, $singles:expr, $doubles:expr;)*) => {$(
        impl<T: Number> Operator<T> for $operator {
            fn __reduce(&self, pass: ReducePass<'_, T>) -> Result<()> {
                forward!(__reduce, pass, $operation, $identity)
            }

            fn __scan(&self, pass: ScanPass<'_, T>) -> Result<()> {
                forward!(__scan, pass, $operation, $identity)
            }

            fn __runs(&self, pass: RunsPass<'_, T>) -> Result<()> {
                forward!(__runs, pass, $operation, $identity)
            }

            fn __backward(&self) -> Option<Rule> {
                (T::KIND == FLOAT).then_some(if T::WORDS == 1 { $singles } else { $doubles })
            }
        }
    )*};
}

operators! {
    Sum: SUM, 0, of_sum::<f32>, of_sum::<f64>;
    Min: MIN, T::GREATEST, of_choice::<f32, Min>, of_choice::<f64, Min>;
    Max: MAX, T::LEAST, of_choice::<f32, Max>, of_choice::<f64, Max>;
}
