//! Tells the faulty drivers from the rest, and reports on them without failing the run.

use crate::support::{announce, on_every_device};
use clsl::{Device, Result};
use std::process::Command;

/// Set in a process that tries a fault which can end it.
const TRIAL: &str = "CLSL_TEST_TRIAL";

#[derive(Clone, Copy)]
pub enum Driver {
    Nvidia,
    SwiftShader,
    /// And its later versions before 26, which have not been tried.
    Lavapipe22,
    /// And every other version after 22.
    Lavapipe26,
}

impl Driver {
    fn runs(self, device: &Device) -> bool {
        let is_named = |part| device.info().name.contains(part);
        match self {
            Driver::Nvidia => is_named("NVIDIA"),
            Driver::SwiftShader => is_named("SwiftShader"),
            Driver::Lavapipe22 => is_named("llvmpipe") && mesa(device).is_none_or(|n| n < 26),
            Driver::Lavapipe26 => is_named("llvmpipe") && mesa(device).is_none_or(|n| n > 22),
        }
    }
}

/// Runs `check` on every device but those of `drivers`, and says whether the fault `shows` on those.
pub fn except_on(
    drivers: &[Driver],
    fault: &str,
    check: impl Fn(&Device) -> Result<()>,
    shows: impl Fn(&Device) -> Result<bool>,
) {
    on_every_device(|device| {
        if !drivers.iter().any(|driver| driver.runs(device)) {
            return check(device);
        }
        let verdict = if shows(device)? { "is still there" } else { "does not show" };
        announce(&format!("driver fault: on {}, {fault} {verdict}", device.info().name));
        Ok(())
    });
}

/// For a fault that can crash `driver`, which therefore runs the calling `test` in another process.
pub fn crashes_only(driver: Driver, test: &str, check: impl Fn(&Device) -> Result<()>) {
    if std::env::var_os(TRIAL).is_some() {
        return on_every_device(check);
    }
    except_on(&[driver], &format!("the fault in `{test}`"), check, |device| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", test]).env(TRIAL, "1").env("CLSL_DEVICE", &device.info().name);
        let output = command.output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(printed.contains("running 1 test"), "there is no test `{test}`");
        Ok(!output.status.success())
    });
}

/// The major version of Mesa, which only a device of the Vulkan back end tells.
#[cfg(feature = "vulkan")]
fn mesa(device: &Device) -> Option<u32> {
    let queue = device.vulkano_queue().ok()?;
    let text = queue.device().physical_device().properties().driver_info.as_ref()?;
    text.strip_prefix("Mesa ")?.split('.').next()?.parse().ok()
}

#[cfg(not(feature = "vulkan"))]
fn mesa(_: &Device) -> Option<u32> {
    None
}
