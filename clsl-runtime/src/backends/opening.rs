//! How a back end offers its devices.

use crate::backends::contract::Backend;
use crate::common::{DeviceInfo, Error, Result};

/// A device that is ready for work.
pub(crate) struct Opened {
    pub backend: Box<dyn Backend>,
    pub info: DeviceInfo,
}

/// A Vulkan device that can be opened. There are none without the `vulkan` feature.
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
