pub use clsl_macros::expand;
pub use clsl_runtime::__private::*;

/// The kernels that users' operators, predicates and bin functions are compiled into.
pub mod algorithms {
    pub use crate::algorithms::kernels::{operator, select};
    pub use crate::algorithms::{counting::BinPass, reduce::ReducePass, scan::ScanPass};
    pub use crate::algorithms::{select::SelectPass, tiling::Tiling};
}

/// The bytes between two slots of a struct, which no comparison sees.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Padding<const N: usize>([u8; N]);

/// How a library's module names a struct of a library that it imports.
pub trait Import {
    /// The struct.
    type Struct;
}

impl<const N: usize> Padding<N> {
    /// The padding of a new struct.
    pub const ZERO: Self = Padding([0; N]);
}

impl<const N: usize> PartialEq for Padding<N> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
