//! Reductions, scans, histograms, selection and sorts, for every device.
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
//! functions go in through [`define_operator!`], [`define_predicate!`] and [`define_bin_function!`].

mod bitonic;
mod check;
pub(crate) mod counting;
mod define;
mod histogram;
pub(crate) mod kernels;
mod number;
mod operator;
mod radix;
pub(crate) mod reduce;
pub(crate) mod scan;
pub(crate) mod select;
mod sort;
pub(crate) mod tiling;

#[doc(no_inline)]
pub use crate::{define_bin_function, define_operator, define_predicate};
pub use bitonic::BitonicSort;
pub use counting::{BinFunction, CountingSort};
pub use histogram::histogram;
pub use number::Number;
pub use operator::{Max, Min, Operator, Sum};
pub use reduce::{reduce, reduce_into};
pub use scan::{exclusive_scan, exclusive_scan_in_place, inclusive_scan, inclusive_scan_in_place};
pub use select::{Predicate, select, select_into};
pub use sort::{sort, sort_pairs};
