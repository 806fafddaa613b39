//! How a back end offers its devices.

use crate::backends::contract::Backend;
use crate::common::{DeviceInfo, Error, Result};

/// Whether this is a build for a browser, which has one thread, no clock, and never blocks.
pub(crate) const IS_IN_BROWSER: bool = cfg!(all(target_family = "wasm", target_os = "unknown"));

/// A device that is ready for work.
pub(crate) struct Opened {
    pub backend: Box<dyn Backend>,
    pub info: DeviceInfo,
}

/// A device of Vulkan's or of wgpu's that can be opened.
pub(crate) struct Candidate {
    pub name: String,
    pub is_gpu: bool,
    pub open: Box<dyn FnOnce(Purpose) -> Result<Opened>>,
}

/// What a device is opened for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Anything,
    Compute,
}

pub(crate) fn no_vulkan(cause: impl std::fmt::Display) -> Error {
    let reason = format!(
        "there is no usable Vulkan device: {cause}. Install your GPU's Vulkan driver, or a software \
         one (on Debian and Ubuntu, the packages `libvulkan1` and `mesa-vulkan-drivers`), or use \
         `Device::host()`, which needs none"
    );
    Error::NoDevice { reason }
}

pub(crate) fn no_wgpu(cause: impl std::fmt::Display) -> Error {
    let remedy = match IS_IN_BROWSER {
        true => "Use a browser that has WebGPU, and serve the page by HTTPS or from localhost",
        false => "Install a driver for Metal, Direct3D 12 or Vulkan",
    };
    let reason = format!(
        "there is no usable wgpu device: {cause}. {remedy}, or use `Device::host()`, which needs none"
    );
    Error::NoDevice { reason }
}

/// The refusal of `call`, which would block, in a browser.
pub(crate) fn cannot_block(call: &str, twin: &str) -> Error {
    Error::invalid(format!("a browser cannot block, as {call} would: await {twin}"))
}
