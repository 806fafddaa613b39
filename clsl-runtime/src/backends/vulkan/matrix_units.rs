//! Which products of fragments a device has.

use super::newer::Newer;
use ash::vk::{self, ComponentTypeKHR as Component};
use clsl_ir::{MatrixUnit, Scalar};
use vulkano::VulkanObject;
use vulkano::device::Device;
use vulkano::shader::ShaderStages;

const BFLOAT16: Component = Component::from_raw(1_000_141_000);

/// Those that `device` was opened to use, the largest first.
pub fn matrix_units(device: &Device, newer: Newer) -> Vec<MatrixUnit> {
    let (enabled, properties) = (device.enabled_features(), device.physical_device().properties());
    let stages = properties.cooperative_matrix_supported_stages.unwrap_or_default();
    let can_use = device.enabled_extensions().khr_cooperative_matrix
        && enabled.cooperative_matrix
        && enabled.vulkan_memory_model
        && enabled.compute_full_subgroups
        && stages.contains(ShaderStages::COMPUTE);
    let Some(lanes) = properties.subgroup_size.filter(|_| can_use) else { return Vec::new() };
    let mut offers = offers(device);
    offers
        .retain(|it| it.scope == vk::ScopeKHR::SUBGROUP && it.saturating_accumulation == vk::FALSE);
    let unit = |offer: &vk::CooperativeMatrixPropertiesKHR| {
        let factor = match [offer.a_type, offer.b_type, offer.c_type, offer.result_type] {
            [Component::FLOAT16, Component::FLOAT16, Component::FLOAT32, Component::FLOAT32] => {
                Scalar::Half
            }
            [BFLOAT16, BFLOAT16, Component::FLOAT32, Component::FLOAT32] if newer.has_bfloat16 => {
                Scalar::Bfloat16
            }
            [Component::SINT8, Component::SINT8, Component::SINT32, Component::SINT32] => {
                Scalar::Int8
            }
            _ => return None,
        };
        let (shape, depth) = ([offer.m_size, offer.n_size], offer.k_size);
        let has_narrow_sums =
            offers.iter().any(|it| [it.m_size, it.n_size] == shape && it.c_type == offer.a_type);
        // Each line of a fragment must be whole words, and as many as a vector can have.
        let is_regular =
            [shape[0], shape[1], depth].iter().all(|it| it.is_power_of_two() && *it >= 8);
        is_regular.then_some(MatrixUnit {
            factor,
            shape,
            depth,
            lanes,
            has_narrow_sums,
            rearranges: newer.rearranges,
        })
    };
    let mut units = Vec::from_iter(offers.iter().filter_map(unit));
    units.sort_by_key(|unit| std::cmp::Reverse(unit.shape[0] * unit.shape[1] * unit.depth));
    units
}

/// A driver that fails to list them is taken to have none.
fn offers(device: &Device) -> Vec<vk::CooperativeMatrixPropertiesKHR<'static>> {
    let (physical, mut count) = (device.physical_device().handle(), 0);
    let list = device
        .instance()
        .fns()
        .khr_cooperative_matrix
        .get_physical_device_cooperative_matrix_properties_khr;
    // SAFETY: the device has the extension, and with no array the call writes only the count.
    let counted = unsafe { list(physical, &mut count, std::ptr::null_mut()) };
    let mut offers = vec![vk::CooperativeMatrixPropertiesKHR::default(); count as usize];
    // SAFETY: the array has room for that count.
    let listed = unsafe { list(physical, &mut count, offers.as_mut_ptr()) };
    offers.truncate(if counted.result().and(listed.result()).is_ok() { count as usize } else { 0 });
    offers
}
