//! Runs a test on every device, under every outside check that this machine has.
//!
//! A test that uses [`on_every_device`] or one of its kin also fails if the validation layer says
//! anything, or if `spirv-val` refuses a module of a shader that it used. What the machine lacks is
//! named once on standard error; with `CI` set, that fails the test.

mod devices;
mod kernel;
mod modules;
pub mod number;
mod tools;
#[cfg(feature = "wgpu")]
mod webgpu;
#[cfg(feature = "wgpu")]
mod wgsl;

pub use devices::{
    GREEDY, has_driver, on_devices, on_every_device, on_every_subgroup_size, on_new_devices,
    with_each_float_atomics, with_passes_off_and_on, with_target,
};
pub use kernel::{Kernel, Refusal};
pub use modules::{spirv_val, validate, validate_shader};
pub use tools::{Tool, announce, left_out, setting};
#[cfg(feature = "wgpu")]
pub use webgpu::open_plain_wgpu;
#[cfg(feature = "wgpu")]
pub use wgsl::{wgsl_folder, wgsl_target};

/// Asserts that two long sequences are equal, and shows only where they first differ.
#[track_caller]
pub fn assert_same<T: PartialEq + std::fmt::Debug>(actual: &[T], expected: &[T]) {
    assert_eq!(actual.len(), expected.len(), "the lengths differ");
    if let Some(i) = actual.iter().zip(expected).position(|(a, b)| a != b) {
        panic!("element {i} of {} is {:?}, not {:?}", actual.len(), actual[i], expected[i]);
    }
}

/// Fails with the first of `failures`, if there are any.
#[track_caller]
pub fn assert_no_failures(failures: &[String]) {
    let shown = failures[..failures.len().min(30)].join("\n");
    assert!(failures.is_empty(), "{} wrong:\n{shown}", failures.len());
}
