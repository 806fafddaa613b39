pub use crate::__embedded as embedded;
#[cfg(all(feature = "hot-reload", not(target_family = "wasm")))]
pub use crate::hot_reload::live::{Live, Written};
pub use clsl_macros::expand;
pub use clsl_runtime::__private::*;

/// The kernels that users' operators, predicates and bin functions are compiled into.
pub mod algorithms {
    pub use crate::algorithms::kernels::{matmul, operator, runs, select};
    pub use crate::algorithms::{counting::BinPass, reduce::ReducePass, scan::ScanPass};
    pub use crate::algorithms::{matmul::MatmulPass, tile_shapes::ProductShape};
    pub use crate::algorithms::{
        runs::RunsPass, select::SelectPass, tiling::Tiling, tiling::dispatch_tiles,
    };
}

/// The name and the source of each library that ships with clsl, for the tools that have no rustc.
pub const LIBRARIES: &[(&str, &str)] = &[
    ("math", include_str!("libraries/math.lisp")),
    ("random", include_str!("libraries/random.lisp")),
    ("workgroup", include_str!("libraries/workgroup.lisp")),
];

/// The pages of the manual that `clsl explain` quotes.
pub mod manual {
    pub const ERRORS: &str = include_str!("../docs/errors.md");
    pub const LANGUAGE: &str = include_str!("../docs/language.md");
    pub const TYPES: &str = include_str!("../docs/types.md");
    pub const WARNINGS: &str = include_str!("../docs/warnings.md");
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

/// The value that has each of `scalars`, given as its first byte, its size and its bits.
pub const fn assemble<T: bytemuck::Pod>(mut scalars: &[(usize, usize, u64)]) -> T {
    let mut value = std::mem::MaybeUninit::<T>::zeroed();
    while let [(offset, size, bits), rest @ ..] = scalars {
        assert!(*size <= 8 && *size <= size_of::<T>() && *offset <= size_of::<T>() - *size);
        let skipped = if cfg!(target_endian = "big") { 8 - *size } else { 0 };
        let bytes = bits.to_ne_bytes();
        // SAFETY: the assertion keeps the copy within `bytes` and within `value`.
        unsafe {
            value
                .as_mut_ptr()
                .cast::<u8>()
                .add(*offset)
                .copy_from(bytes.as_ptr().add(skipped), *size);
        }
        scalars = rest;
    }
    // SAFETY: every byte is set, and any bytes are a `Pod`.
    unsafe { value.assume_init() }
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
