//! Which device to use.

use crate::api::device::Device;
use crate::backends::host::{self, HostOptions};
use crate::backends::opening::{Candidate, Purpose, no_vulkan};
#[cfg(feature = "vulkan")]
use crate::backends::vulkan::candidates;
use crate::common::{Error, Result};

const VARIABLE: &str = "CLSL_DEVICE";

impl Device {
    /// The best GPU, or the [host](Self::host) if there is none.
    ///
    /// The environment variable `CLSL_DEVICE` overrides the choice. It is `vulkan`, `host`,
    /// `checked`, or part of a Vulkan device's name, in any case.
    pub fn new() -> Result<Device> {
        chosen(Purpose::Anything)
    }

    /// As [`new`](Self::new), but the device cannot [`draw`](Self::draw). NVIDIA's GPUs then
    /// have twice the shared memory, and so run more workgroups of a kernel such as the sort at once.
    pub fn without_graphics() -> Result<Device> {
        chosen(Purpose::Compute)
    }

    /// The best Vulkan device, even a software one, or an error that says what to install.
    pub fn vulkan() -> Result<Device> {
        best_vulkan(Purpose::Anything)
    }

    /// Runs on this machine's cores, and needs no driver.
    pub fn host() -> Result<Device> {
        Device::host_with(HostOptions::new())
    }

    /// The host, reporting races and other faults as errors.
    pub fn checked() -> Result<Device> {
        Device::host_with(HostOptions::checked())
    }

    /// The host or the checked device, with another subgroup size, seed or the like.
    pub fn host_with(options: HostOptions) -> Result<Device> {
        host::open(options).map(Device::of)
    }

    /// Every usable Vulkan device, the best first, and then the host.
    pub fn all() -> Result<Vec<Device>> {
        let candidates = candidates().unwrap_or_default().into_iter();
        let vulkan = candidates.filter_map(|candidate| open(candidate, Purpose::Anything).ok());
        Ok(vulkan.chain([Device::host()?]).collect())
    }
}

fn open(candidate: Candidate, purpose: Purpose) -> Result<Device> {
    (candidate.open)(purpose).map(Device::of)
}

fn chosen(purpose: Purpose) -> Result<Device> {
    let choice = std::env::var_os(VARIABLE).unwrap_or_default();
    match choice.to_string_lossy().trim().to_lowercase().as_str() {
        "" => best_gpu(purpose).map_or_else(Device::host, Ok),
        "vulkan" => best_vulkan(purpose),
        "host" => Device::host(),
        "checked" => Device::checked(),
        part => named(part, purpose),
    }
}

fn best_vulkan(purpose: Purpose) -> Result<Device> {
    let mut first_error = None;
    for candidate in candidates()? {
        match open(candidate, purpose) {
            Ok(device) => return Ok(device),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or_else(|| no_vulkan("no driver offers a device")))
}

fn best_gpu(purpose: Purpose) -> Option<Device> {
    let gpus = candidates().ok()?.into_iter().filter(|candidate| candidate.is_gpu);
    gpus.into_iter().find_map(|candidate| open(candidate, purpose).ok())
}

fn named(part: &str, purpose: Purpose) -> Result<Device> {
    let mut choices = String::from("`vulkan`, `host`, `checked`");
    for candidate in candidates().unwrap_or_default() {
        if candidate.name.to_lowercase().contains(part) {
            return open(candidate, purpose);
        }
        choices += &format!(", or part of `{}`", candidate.name);
    }
    let reason = format!("{VARIABLE} is `{part}`, which names no device here: use {choices}");
    Err(Error::NoDevice { reason })
}

#[cfg(not(feature = "vulkan"))]
fn candidates() -> Result<Vec<Candidate>> {
    let reason = "there is no Vulkan device: clsl was built without its `vulkan` feature".into();
    Err(Error::NoDevice { reason })
}
