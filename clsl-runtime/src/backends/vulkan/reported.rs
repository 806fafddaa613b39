//! What a device says of itself. clsl's choices follow from this, so a test can have one driver pose
//! as another.

use super::{matrix_units::matrix_units, newer::Newer};
use clsl_ir::MatrixUnit;
use std::time::Duration;
use vulkano::device::{Device, DeviceFeatures, DeviceProperties};
use vulkano::memory::MemoryProperties;

/// Windows resets a GPU that has spent this long on one submission. Vulkan does not report it.
const WATCHDOG: Duration = Duration::from_secs(2);

/// What a Vulkan device says of itself.
pub struct Reported {
    /// Its maker, driver and limits.
    pub properties: DeviceProperties,
    /// Those that it was opened with.
    pub features: DeviceFeatures,
    /// Its heaps and types of memory.
    pub memory: MemoryProperties,
    /// How long one submission may run before the system resets the device.
    pub watchdog: Duration,
    /// The products of fragments that it has.
    pub matrix_units: Vec<MatrixUnit>,
    pub(super) newer: Newer,
}

impl Reported {
    pub(super) fn by(device: &Device, newer: Newer) -> Reported {
        let physical = device.physical_device();
        Reported {
            properties: physical.properties().clone(),
            features: *device.enabled_features(),
            memory: physical.memory_properties().clone(),
            watchdog: WATCHDOG,
            matrix_units: matrix_units(device, newer),
            newer,
        }
    }
}
