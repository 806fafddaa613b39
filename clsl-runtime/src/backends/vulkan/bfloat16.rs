//! Opens a device with `VK_KHR_shader_bfloat16`, which is newer than vulkano and ash.

use super::drivers::NVIDIA;
use ash::vk;
use std::ffi::{CStr, CString, c_void};
use std::sync::Arc;
use vulkano::VulkanError;
use vulkano::device::physical::PhysicalDevice;
use vulkano::device::{Device, DeviceCreateInfo, DeviceFeatures, Queue};

const EXTENSION: &CStr = c"VK_KHR_shader_bfloat16";

/// `VkPhysicalDeviceShaderBfloat16FeaturesKHR`.
#[repr(C)]
struct Bfloat16Features {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    has_type: vk::Bool32,
    has_dot_product: vk::Bool32,
    has_cooperative_matrix: vk::Bool32,
}

// SAFETY: it has the layout of a structure that the extension lets extend this one.
unsafe impl vk::ExtendsDeviceCreateInfo for Bfloat16Features {}
// SAFETY: as above.
unsafe impl vk::ExtendsPhysicalDeviceFeatures2 for Bfloat16Features {}

impl Bfloat16Features {
    fn new(has_type: bool) -> Bfloat16Features {
        Bfloat16Features {
            s_type: vk::StructureType::from_raw(1_000_141_000),
            p_next: std::ptr::null_mut(),
            has_type: has_type.into(),
            has_dot_product: vk::FALSE,
            has_cooperative_matrix: vk::FALSE,
        }
    }
}

/// Lists the features that [`open`] can enable, by the structure that Vulkan keeps each in.
macro_rules! structures {
    ($($name:ident: $structure:ident { $($feature:ident)* })*) => {
        const KNOWN: DeviceFeatures =
            DeviceFeatures { $($($feature: true,)*)* ..DeviceFeatures::empty() };

        /// Calls `create` with `info` extended by the structures that have a feature to enable.
        fn with_features<T>(
            info: vk::DeviceCreateInfo,
            enabled: &DeviceFeatures,
            create: impl FnOnce(&vk::DeviceCreateInfo) -> T,
        ) -> T {
            $(let mut $name = vk::$structure::default()$(.$feature(enabled.$feature))*;)*
            let mut info = info;
            $(if [$(enabled.$feature),*].contains(&true) {
                info = Extension::extend(&mut $name, info);
            })*
            create(&info)
        }

        $(structures!(@extension $structure);)*
    };
    (@extension PhysicalDeviceFeatures) => {
        impl Extension for vk::PhysicalDeviceFeatures {
            fn extend<'a>(&'a mut self, info: vk::DeviceCreateInfo<'a>) -> vk::DeviceCreateInfo<'a> {
                info.enabled_features(self)
            }
        }
    };
    (@extension $structure:ident) => {
        impl Extension for vk::$structure<'_> {
            fn extend<'a>(&'a mut self, info: vk::DeviceCreateInfo<'a>) -> vk::DeviceCreateInfo<'a> {
                info.push_next(self)
            }
        }
    };
}

trait Extension {
    fn extend<'a>(&'a mut self, info: vk::DeviceCreateInfo<'a>) -> vk::DeviceCreateInfo<'a>;
}

structures! {
    core: PhysicalDeviceFeatures {
        shader_int16 shader_int64 shader_float64 fragment_stores_and_atomics
        vertex_pipeline_stores_and_atomics full_draw_index_uint32
    }
    first: PhysicalDeviceVulkan11Features { storage_buffer16_bit_access }
    second: PhysicalDeviceVulkan12Features {
        shader_int8 shader_float16 storage_buffer8_bit_access shader_buffer_int64_atomics
        shader_shared_int64_atomics shader_subgroup_extended_types scalar_block_layout
        subgroup_broadcast_dynamic_id timeline_semaphore
    }
    sums: PhysicalDeviceShaderAtomicFloatFeaturesEXT {
        shader_buffer_float32_atomics shader_buffer_float32_atomic_add
        shader_shared_float32_atomics shader_shared_float32_atomic_add
        shader_buffer_float64_atomics shader_buffer_float64_atomic_add
        shader_shared_float64_atomics shader_shared_float64_atomic_add
    }
    extremes: PhysicalDeviceShaderAtomicFloat2FeaturesEXT {
        shader_buffer_float32_atomic_min_max shader_shared_float32_atomic_min_max
        shader_buffer_float64_atomic_min_max shader_shared_float64_atomic_min_max
    }
    demotion: PhysicalDeviceShaderDemoteToHelperInvocationFeatures {
        shader_demote_to_helper_invocation
    }
    sizes: PhysicalDeviceSubgroupSizeControlFeatures { subgroup_size_control compute_full_subgroups }
    reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR {
        shader_maximal_reconvergence
    }
    uniformity: PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR {
        shader_subgroup_uniform_control_flow
    }
    robustness: PhysicalDevicePipelineRobustnessFeaturesEXT { pipeline_robustness }
    dots: PhysicalDeviceShaderIntegerDotProductFeatures { shader_integer_dot_product }
    barriers: PhysicalDeviceSynchronization2Features { synchronization2 }
}

/// Whether [`open`] can make this device. Vulkan lets a conversion round either way, so that is only
/// for a driver that the tests have seen round to the nearest.
pub fn can_open(physical: &PhysicalDevice, create_info: &DeviceCreateInfo) -> bool {
    debug_assert!(KNOWN.contains(&create_info.enabled_features), "a feature has no structure");
    let is_ours = |name: &String| name.as_bytes() == EXTENSION.to_bytes();
    if physical.properties().vendor_id != NVIDIA
        || !KNOWN.contains(&create_info.enabled_features)
        || !physical.extension_properties().iter().any(|it| is_ours(&it.extension_name))
    {
        return false;
    }
    let mut offered = Bfloat16Features::new(false);
    let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut offered);
    let query = physical.instance().fns().v1_1.get_physical_device_features2;
    // SAFETY: the device has Vulkan 1.2 and the extension, and both structures outlive the call.
    unsafe { query(vulkano::VulkanObject::handle(physical), &mut all) };
    offered.has_type == vk::TRUE
}

/// As `Device::new`, where [`can_open`] holds. It takes one queue of each family.
pub fn open(
    physical: Arc<PhysicalDevice>,
    create_info: DeviceCreateInfo,
) -> Result<Vec<Arc<Queue>>, VulkanError> {
    let queues = Vec::from_iter(create_info.queue_create_infos.iter().map(|queue| {
        let info = vk::DeviceQueueCreateInfo::default().queue_priorities(&queue.queues);
        info.queue_family_index(queue.queue_family_index)
    }));
    let known = Vec::<CString>::from(&create_info.enabled_extensions);
    let names = Vec::from_iter(known.iter().map(|name| name.as_ptr()).chain([EXTENSION.as_ptr()]));
    let (mut bfloat16, mut handle) = (Bfloat16Features::new(true), vk::Device::null());
    let info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&names)
        .push_next(&mut bfloat16);
    let create = physical.instance().fns().v1_0.create_device;
    let parent = vulkano::VulkanObject::handle(&physical);
    // SAFETY: the device offers each extension, feature and queue, and all that `info` points to is alive.
    with_features(info, &create_info.enabled_features, |info| unsafe {
        create(parent, info, std::ptr::null(), &mut handle).result()
    })?;
    // SAFETY: the handle is new, and was made with what `create_info` holds.
    Ok(unsafe { Device::from_handle(physical, handle, create_info) }.1.collect())
}
