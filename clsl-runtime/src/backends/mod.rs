//! The kinds of device. Each runs what it is given, by the terms of [`contract`].

#[cfg_attr(not(feature = "vulkan"), allow(dead_code, reason = "parts serve only Vulkan"))]
pub(crate) mod contract;
pub(crate) mod host;
pub(crate) mod opening;
#[cfg(feature = "vulkan")]
pub(crate) mod vulkan;
