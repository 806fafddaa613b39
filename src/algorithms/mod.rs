//! Reductions, scans, histograms, selection, sorts, matrix products, attention, Fourier transforms and work on rows, for every device.
//!
//! ```
//! use clsl::algorithms::{Max, reduce, sort};
//!
//! let device = clsl::Device::new()?;
//! let mut numbers = device.upload(&[2.5f32, -1.0, 7.0])?;
//! assert_eq!(reduce(&numbers, Max)?, 7.0);
//! sort(&mut numbers)?;
//! assert_eq!(numbers.read()?, [-1.0, 2.5, 7.0]);
//! # Ok::<(), clsl::Error>(())
//! ```
//!
//! Each call queues its work like a dispatch, and only those that give a value wait for it. Your own
//! functions go in through [`define_operator!`], [`define_predicate!`], [`define_bin_function!`] and
//! [`define_epilogue!`].

mod attention;
pub(crate) mod backward;
mod bitonic;
mod check;
pub(crate) mod counting;
mod define;
mod epilogue;
mod fourier;
mod histogram;
pub(crate) mod kernels;
pub(crate) mod matmul;
mod number;
mod operator;
mod radix;
mod ranks;
pub(crate) mod reduce;
mod rows;
pub(crate) mod runs;
pub(crate) mod scan;
pub(crate) mod select;
mod sort;
pub(crate) mod tile_shapes;
pub(crate) mod tiling;

#[doc(no_inline)]
pub use crate::{define_bin_function, define_epilogue, define_operator, define_predicate};
pub use attention::{Attended, Mask, attention};
pub use bitonic::BitonicSort;
pub use counting::{BinFunction, CountingSort};
pub use fourier::{Real, fft, fft_2d, inverse_fft, inverse_fft_2d};
pub use histogram::histogram;
pub use matmul::{Epilogue, Factor, FactorOf, matmul, matmul_fused};
pub use number::Number;
pub use operator::{Max, Min, Operator, Sum};
pub use ranks::{Ranked, argmax, argmax_rows, argmin, argmin_rows, top_k};
pub use reduce::{reduce, reduce_into};
pub use rows::{Float, layer_norm, layer_norm_in_place, softmax, softmax_in_place};
pub use runs::{reduce_by_key, reduce_by_key_into, segmented_reduce};
pub use scan::{exclusive_scan, exclusive_scan_in_place, inclusive_scan, inclusive_scan_in_place};
pub use select::{Predicate, select, select_into};
pub use sort::{sort, sort_pairs};
