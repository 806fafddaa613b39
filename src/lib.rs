//! GPU shaders written in Lisp, compiled and checked while your crate builds.
//!
//! [`define_shader!`] makes a struct of a shader, and a [`Device`] runs it on [`Buffer`]s.
//! [`algorithms`] has sums, scans and sorts ready made. The manual, with the shader language, is in
//! the repository's `docs` folder.

pub mod algorithms;
mod gradients;
#[cfg(all(feature = "hot-reload", not(target_family = "wasm")))]
pub mod hot_reload;
mod libraries;
mod macros;
#[cfg(all(feature = "window", not(target_family = "wasm")))]
mod window;

/// What generated code needs. It is no part of the API.
#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;

pub use clsl_runtime::*;
pub use gradients::{Tape, check_gradient};
pub use libraries::{math, random, workgroup};
#[cfg(all(feature = "window", not(target_family = "wasm")))]
pub use window::{Input, Key, Window};
// Through the glob, rustdoc would show all of vulkano's items as clsl's.
#[cfg(all(feature = "vulkan", not(target_family = "wasm")))]
#[doc(no_inline)]
pub use clsl_runtime::__private::vulkano;

/// Makes a doctest of each Rust example in these pages.
macro_rules! manual {
    ($($name:ident $page:literal)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!($page)]
        mod $name {}
    )*};
}

manual! {
    readme "../README.md"
    algorithms_page "../docs/algorithms.md"
    api "../docs/api.md"
    cooperation "../docs/cooperation.md"
    drivers "../docs/drivers.md"
    generics "../docs/generics.md"
    gradients_page "../docs/gradients.md"
    graphics "../docs/graphics.md"
    graphs "../docs/graphs.md"
    language "../docs/language.md"
    libraries_page "../docs/libraries.md"
    live "../docs/live.md"
    numbers "../docs/numbers.md"
    profiling "../docs/profiling.md"
    races "../docs/races.md"
    shapes "../docs/shapes.md"
    standard_library "../docs/standard-library.md"
    testing "../docs/testing.md"
    textures "../docs/textures.md"
    tiles "../docs/tiles.md"
    tuning "../docs/tuning.md"
    tutorial "../docs/tutorial.md"
    types "../docs/types.md"
    warnings "../docs/warnings.md"
}

#[cfg(feature = "wgpu")]
manual! {
    wgpu_page "../docs/wgpu.md"
}

#[cfg(feature = "window")]
manual! {
    window_page "../docs/window.md"
}
