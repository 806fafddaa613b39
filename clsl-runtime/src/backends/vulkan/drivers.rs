//! What is known of each maker's driver, beyond what it reports. `docs/drivers.md` tells users.

use super::reported::Reported;
use crate::common::Features;
use clsl_ir::passes::Quirks;
use vulkano::device::physical::DriverId;
use vulkano::shader::ShaderStages;

pub const NVIDIA: u32 = 0x10de;
const AMD: u32 = 0x1002;
const INTEL: u32 = 0x8086;
const APPLE: u32 = 0x106b;

/// Metal has float atomics in buffers alone, and every one of its atomics is relaxed.
const LACKING_IN_METAL: Features = Features::SHARED_FLOAT32_ATOMIC_ADD
    .union(Features::SHARED_FLOAT64_ATOMIC_ADD)
    .union(Features::SHARED_FLOAT32_ATOMIC_MIN_MAX)
    .union(Features::SHARED_FLOAT64_ATOMIC_MIN_MAX)
    .union(Features::MEMORY_ORDERING);

impl Reported {
    fn is_moltenvk(&self) -> bool {
        self.properties.driver_id == Some(DriverId::MoltenVK)
    }

    fn is_lavapipe(&self) -> bool {
        self.properties.driver_id == Some(DriverId::MesaLLVMpipe)
    }

    pub(super) fn quirks(&self) -> Quirks {
        if self.is_moltenvk() {
            // From version 1.3 a length may be a constant, but still not one computed from constants.
            Quirks::SPECIALIZED_LENGTHS | Quirks::ENDLESS_LOOPS
        } else if self.properties.vendor_id == NVIDIA {
            Quirks::SUBGROUP_REDUCTIONS | Quirks::NARROW_INTEGERS
        } else {
            Quirks::empty()
        }
    }

    /// Whether its subgroups' ids and number can be wrong, unless each row of a workgroup is whole ones.
    pub(super) fn miscounts_subgroups(&self) -> bool {
        self.is_lavapipe()
    }

    /// Whether it drops a barrier that comes first among its commands, though a draw may still run.
    pub(super) fn skips_a_first_barrier(&self) -> bool {
        self.is_lavapipe()
    }

    /// What it offers, and does not do.
    pub(super) fn false_claims(&self) -> Features {
        if self.is_moltenvk() { LACKING_IN_METAL } else { Features::empty() }
    }

    /// Whether, if it is a GPU, it keeps running a workgroup that has started. Metal does not say so
    /// of any maker's.
    pub(super) fn has_forward_progress(&self) -> bool {
        [NVIDIA, AMD, INTEL].contains(&self.properties.vendor_id) && !self.is_moltenvk()
    }

    /// Whether a compute pipeline can ask for a subgroup size.
    pub(super) fn can_pin_subgroups(&self) -> bool {
        let stages = self.properties.required_subgroup_size_stages.unwrap_or_default();
        self.features.subgroup_size_control && stages.contains(ShaderStages::COMPUTE)
    }

    /// Whether every compute shader runs with subgroups of the size that it reports. A driver that
    /// picks a smaller size still tells the shader the reported one, and leaves the other lanes out.
    pub(super) fn keeps_its_subgroup_size(&self) -> bool {
        let (vendor, properties) = (self.properties.vendor_id, &self.properties);
        if self.is_moltenvk() {
            // Its range of sizes is a guess from a table. Apple's own GPUs always have 32 lanes.
            return vendor == APPLE;
        }
        let has_one_size = match (properties.min_subgroup_size, properties.max_subgroup_size) {
            (Some(least), Some(most)) => least == most,
            _ => vendor != INTEL,
        };
        // AMD's drivers change the size only for a pipeline that lets them.
        has_one_size || vendor == AMD || self.can_pin_subgroups()
    }
}
