//! The devices that run on this machine's cores.

use crate::{Device, Error, Result};

impl Device {
    /// Runs on this machine's cores, and needs no driver.
    pub fn host() -> Result<Device> {
        Err(Error::NoDevice { reason: "this build has no host device".into() })
    }

    /// The host, reporting races and other faults as errors.
    pub fn checked() -> Result<Device> {
        Device::host()
    }
}
