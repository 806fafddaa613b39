//! The kinds of device. Each runs what it is given, by the terms of [`contract`].

#[cfg_attr(
    any(not(all(feature = "vulkan", feature = "wgpu")), target_family = "wasm"),
    allow(dead_code, reason = "parts serve only one back end")
)]
pub(crate) mod contract;
pub(crate) mod host;
mod kept;
pub(crate) mod opening;
#[cfg(all(feature = "vulkan", not(target_family = "wasm")))]
pub(crate) mod vulkan;
#[cfg(all(any(feature = "vulkan", feature = "wgpu"), not(target_family = "wasm")))]
mod waiter;
#[cfg(feature = "wgpu")]
pub(crate) mod wgpu;
