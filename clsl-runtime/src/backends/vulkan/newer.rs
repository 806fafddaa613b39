//! Opens a device with the extensions for matrix units that are newer than vulkano and ash.

use super::abilities::WANTED_FEATURES;
use ash::vk;
use std::ffi::{CStr, CString, c_void};
use std::sync::Arc;
use vulkano::device::physical::PhysicalDevice;
use vulkano::device::{Device, DeviceCreateInfo, DeviceFeatures, Queue};
use vulkano::{VulkanError, VulkanObject};

/// Which of them a device has.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Newer {
    /// `VK_KHR_shader_bfloat16`, for fragments.
    pub has_bfloat16: bool,
    /// `VK_NV_cooperative_matrix2`'s reductions, conversions and operations on each element.
    pub rearranges: bool,
}

/// An extension's structure of `N` features.
#[repr(C)]
struct Switches<const N: usize> {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    features: [vk::Bool32; N],
}

// SAFETY: each is made with the type and the layout of a structure that may extend this one.
unsafe impl<const N: usize> vk::ExtendsDeviceCreateInfo for Switches<N> {}
// SAFETY: as above.
unsafe impl<const N: usize> vk::ExtendsPhysicalDeviceFeatures2 for Switches<N> {}

/// An extension, the type of its structure, and which of the features there are wanted.
struct Wanted<const N: usize>(&'static CStr, i32, [bool; N]);

const BFLOAT16: Wanted<3> = Wanted(c"VK_KHR_shader_bfloat16", 1_000_141_000, [true, false, true]);
const MATRIX_2: Wanted<7> = Wanted(
    c"VK_NV_cooperative_matrix2",
    1_000_593_000,
    [false, false, true, true, true, false, false],
);

impl<const N: usize> Wanted<N> {
    fn switches(&self) -> Switches<N> {
        let (s_type, features) =
            (vk::StructureType::from_raw(self.1), self.2.map(vk::Bool32::from));
        Switches { s_type, p_next: std::ptr::null_mut(), features }
    }

    fn is_offered(&self, physical: &PhysicalDevice) -> bool {
        let is_ours = |name: &String| name.as_bytes() == self.0.to_bytes();
        if !physical.extension_properties().iter().any(|it| is_ours(&it.extension_name)) {
            return false;
        }
        let mut offered = Switches { features: [vk::FALSE; N], ..self.switches() };
        let mut all = vk::PhysicalDeviceFeatures2::default().push_next(&mut offered);
        let query = physical.instance().fns().v1_1.get_physical_device_features2;
        // SAFETY: the device has Vulkan 1.2 and the extension, and both structures outlive the call.
        unsafe { query(physical.handle(), &mut all) };
        self.2.iter().zip(offered.features).all(|(is_wanted, has)| !is_wanted || has == vk::TRUE)
    }
}

/// Lists the features that [`Newer::open`] can enable, by the structure that Vulkan keeps each in.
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
        subgroup_broadcast_dynamic_id timeline_semaphore vulkan_memory_model
        vulkan_memory_model_device_scope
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
    matrices: PhysicalDeviceCooperativeMatrixFeaturesKHR { cooperative_matrix }
    barriers: PhysicalDeviceSynchronization2Features { synchronization2 }
}

const _: () = assert!(KNOWN.contains(&WANTED_FEATURES), "a feature has no structure");

impl Newer {
    /// Those that `physical` offers, and that are of use with the `enabled` features.
    pub fn of(physical: &PhysicalDevice, enabled: &DeviceFeatures) -> Newer {
        Newer {
            has_bfloat16: enabled.cooperative_matrix && BFLOAT16.is_offered(physical),
            rearranges: enabled.cooperative_matrix && MATRIX_2.is_offered(physical),
        }
    }

    /// As `Device::new`, with these too. It takes one queue of each family.
    pub fn open(
        self,
        physical: Arc<PhysicalDevice>,
        create_info: DeviceCreateInfo,
    ) -> Result<Vec<Arc<Queue>>, VulkanError> {
        let queues = Vec::from_iter(create_info.queue_create_infos.iter().map(|queue| {
            let info = vk::DeviceQueueCreateInfo::default().queue_priorities(&queue.queues);
            info.queue_family_index(queue.queue_family_index)
        }));
        let known = Vec::<CString>::from(&create_info.enabled_extensions);
        let mut names = Vec::from_iter(known.iter().map(|name| name.as_ptr()));
        let (mut bfloat16, mut matrix_2) = (BFLOAT16.switches(), MATRIX_2.switches());
        let mut info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        if self.has_bfloat16 {
            names.push(BFLOAT16.0.as_ptr());
            info = info.push_next(&mut bfloat16);
        }
        if self.rearranges {
            names.push(MATRIX_2.0.as_ptr());
            info = info.push_next(&mut matrix_2);
        }
        let (create, mut handle) =
            (physical.instance().fns().v1_0.create_device, vk::Device::null());
        with_features(
            info.enabled_extension_names(&names),
            &create_info.enabled_features,
            // SAFETY: the device offers each extension, feature and queue, and all that `info` points to is alive.
            |info| unsafe {
                create(physical.handle(), info, std::ptr::null(), &mut handle).result()
            },
        )?;
        // SAFETY: the handle is new, and was made with what `create_info` holds.
        Ok(unsafe { Device::from_handle(physical, handle, create_info) }.1.collect())
    }
}
