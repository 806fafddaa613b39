//! Which device to use.

use crate::api::device::Device;
use crate::backends::host::{self, HostOptions};
use crate::backends::opening::{
    Candidate, IS_IN_BROWSER, Purpose, cannot_block, no_vulkan, no_wgpu,
};
#[cfg(all(feature = "vulkan", not(target_family = "wasm")))]
use crate::backends::vulkan;
#[cfg(feature = "wgpu")]
use crate::backends::wgpu;
use crate::common::{Error, Result};

const VARIABLE: &str = "CLSL_DEVICE";

type BackEnd = (&'static str, fn() -> Result<Vec<Candidate>>);
const BACK_ENDS: [BackEnd; 2] = [("Vulkan", vulkan::candidates), ("wgpu", wgpu::candidates)];

impl Device {
    /// The best GPU that Vulkan has, or else the best that wgpu has, or else the [host](Self::host).
    /// [`why_no_gpu`](Self::why_no_gpu) explains that last.
    ///
    /// The environment variable `CLSL_DEVICE` overrides the choice. It is `vulkan`, `wgpu`, `host`,
    /// `checked`, or part of a device's name, in any case.
    pub fn new() -> Result<Device> {
        chosen(Purpose::Anything)
    }

    /// As [`new`](Self::new), and in a browser too, where it gives WebGPU's device or else the host.
    /// Elsewhere drivers open at once, so the future is ready when it is first polled.
    pub async fn new_async() -> Result<Device> {
        if !IS_IN_BROWSER {
            return Device::new();
        }
        Device::wgpu_async().await.or_else(|error| host_because(error.to_string()))
    }

    /// As [`new`](Self::new), but the device cannot [`draw`](Self::draw). NVIDIA's GPUs then
    /// have twice the shared memory, and so run more workgroups of a kernel such as the sort at once.
    pub fn without_graphics() -> Result<Device> {
        chosen(Purpose::Compute)
    }

    /// Why [`new`](Self::new) or its kin found no GPU, and so gave this device, the host. It has a line
    /// for each thing that was tried. `None` for a GPU, and for any device that was asked for.
    pub fn why_no_gpu(&self) -> Option<&str> {
        self.engine().why_no_gpu.get().map(String::as_str)
    }

    /// The best Vulkan device, even a software one, or an error that says what to install.
    pub fn vulkan() -> Result<Device> {
        best_vulkan(Purpose::Anything)
    }

    /// The best of wgpu's adapters, even a software one, or an error that says what is missing.
    ///
    /// It needs the cargo feature `wgpu`, except on Apple's systems and in a browser.
    pub fn wgpu() -> Result<Device> {
        check_can_block("`Device::wgpu()`", "`Device::wgpu_async()`")?;
        best_wgpu(Purpose::Anything)
    }

    /// As [`wgpu`](Self::wgpu), and in a browser too.
    pub async fn wgpu_async() -> Result<Device> {
        if !IS_IN_BROWSER {
            return Device::wgpu();
        }
        wgpu::open_in_browser().await.map(Device::of)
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

    /// Every usable Vulkan device, then each of wgpu's, and then the host. Each group has its best first.
    pub fn all() -> Result<Vec<Device>> {
        check_can_block("`Device::all()`", "`Device::new_async()`")?;
        let opened = candidates().filter_map(|candidate| open(candidate, Purpose::Anything).ok());
        Ok(opened.chain([Device::host()?]).collect())
    }
}

fn check_can_block(call: &str, twin: &str) -> Result<()> {
    if IS_IN_BROWSER { Err(cannot_block(call, twin)) } else { Ok(()) }
}

fn open(candidate: Candidate, purpose: Purpose) -> Result<Device> {
    (candidate.open)(purpose).map(Device::of)
}

fn chosen(purpose: Purpose) -> Result<Device> {
    check_can_block("`Device::new()`", "`Device::new_async()`")?;
    let choice = std::env::var_os(VARIABLE).unwrap_or_default();
    choose(VARIABLE, &choice.to_string_lossy(), purpose)
}

/// The device that `choice` would give as the value of `CLSL_DEVICE`. Errors call that `asker`.
pub fn device_named(asker: &str, choice: &str) -> Result<Device> {
    choose(asker, choice, Purpose::Anything)
}

/// What a back end has to offer.
pub struct Offer {
    /// `Vulkan` or `wgpu`.
    pub back_end: &'static str,
    /// The name of each of its devices, the best first, and what comes of opening it.
    pub devices: Result<Vec<(String, Result<Device>)>>,
}

/// Opens every device of each back end, in the order that [`Device::new`] tries them.
pub fn offers() -> Vec<Offer> {
    let try_it =
        |candidate: Candidate| (candidate.name.clone(), open(candidate, Purpose::Anything));
    let offer = |(back_end, candidates): BackEnd| Offer {
        back_end,
        devices: candidates().map(|found| found.into_iter().map(try_it).collect()),
    };
    BACK_ENDS.map(offer).into()
}

fn choose(asker: &str, choice: &str, purpose: Purpose) -> Result<Device> {
    match choice.trim().to_lowercase().as_str() {
        "" => best_gpu(purpose).or_else(host_because),
        "vulkan" => best_vulkan(purpose),
        "wgpu" => best_wgpu(purpose),
        "host" => Device::host(),
        "checked" => Device::checked(),
        part => named(asker, part, purpose),
    }
}

/// Vulkan's, and then wgpu's, which is not started unless they are asked for.
fn candidates() -> impl Iterator<Item = Candidate> {
    BACK_ENDS.into_iter().flat_map(|(_, candidates)| candidates().unwrap_or_default())
}

fn best_vulkan(purpose: Purpose) -> Result<Device> {
    let none = || Err(no_vulkan("no driver offers a device"));
    first_to_open(vulkan::candidates()?, purpose).unwrap_or_else(none)
}

fn best_wgpu(purpose: Purpose) -> Result<Device> {
    let none = || Err(no_wgpu("no driver offers an adapter"));
    first_to_open(wgpu::candidates()?, purpose).unwrap_or_else(none)
}

/// The first that opens, or else the first error.
fn first_to_open(candidates: Vec<Candidate>, purpose: Purpose) -> Option<Result<Device>> {
    let mut first_error = None;
    for candidate in candidates {
        match open(candidate, purpose) {
            Ok(device) => return Some(Ok(device)),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    first_error.map(Err)
}

/// Or else a line for each back end or device that was passed over.
fn best_gpu(purpose: Purpose) -> Result<Device, String> {
    let mut reasons = Vec::new();
    for (back_end, candidates) in BACK_ENDS {
        let candidates: Vec<Candidate> = match candidates() {
            Ok(candidates) => candidates,
            Err(error) => {
                reasons.push(error.to_string());
                continue;
            }
        };
        if candidates.is_empty() {
            reasons.push(format!("no driver offers {back_end} a device"));
        }
        for candidate in candidates {
            let name = candidate.name.clone();
            match candidate.is_gpu.then(|| open(candidate, purpose)) {
                Some(Ok(device)) => return Ok(device),
                Some(Err(error)) => reasons.push(format!("{name} did not open: {error}")),
                None => reasons.push(format!("{name} is a software driver, and no GPU")),
            }
        }
    }
    Err(reasons.join("\n"))
}

fn host_because(reason: String) -> Result<Device> {
    let device = Device::host()?;
    device.engine().why_no_gpu.get_or_init(|| reason);
    Ok(device)
}

fn named(asker: &str, part: &str, purpose: Purpose) -> Result<Device> {
    let mut choices = String::from("`vulkan`, `wgpu`, `host`, `checked`");
    for candidate in candidates() {
        if candidate.name.to_lowercase().contains(part) {
            return open(candidate, purpose);
        }
        choices += &format!(", or part of `{}`", candidate.name);
    }
    let reason = format!("{asker} is `{part}`, which names no device here: use {choices}");
    Err(Error::NoDevice { reason })
}

#[cfg(not(all(feature = "vulkan", not(target_family = "wasm"))))]
mod vulkan {
    use super::{Candidate, Error, Result};

    pub fn candidates() -> Result<Vec<Candidate>> {
        let cause = match cfg!(target_family = "wasm") {
            true => "WebAssembly has none",
            false => "clsl was built without its `vulkan` feature",
        };
        Err(Error::NoDevice { reason: format!("there is no Vulkan device: {cause}") })
    }
}

#[cfg(not(feature = "wgpu"))]
mod wgpu {
    use super::{Candidate, Error, Result};
    use crate::backends::opening::Opened;

    pub fn candidates() -> Result<Vec<Candidate>> {
        Err(not_built())
    }

    pub async fn open_in_browser() -> Result<Opened> {
        Err(not_built())
    }

    fn not_built() -> Error {
        let reason = "there is no wgpu device: clsl was built without its `wgpu` feature".into();
        Error::NoDevice { reason }
    }
}
