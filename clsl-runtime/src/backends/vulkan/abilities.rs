//! What clsl asks of a Vulkan device, and what it makes of the answer.

use super::{batch::SMALL_BYTES, reported::Reported};
use crate::common::{DeviceInfo, DeviceKind, Error, Features, Limits, MatrixTypes, Result};
use clsl_ir::hidden::BINDING_ALIGNMENT;
use clsl_ir::passes::{Appetite, Instructions, Target};
use clsl_ir::{MatrixUnit, Scalar};
use vulkano::Version;
use vulkano::device::physical::{PhysicalDevice, PhysicalDeviceType, SubgroupFeatures};
use vulkano::device::{DeviceExtensions, DeviceFeatures, DeviceProperties, Queue, QueueFlags};
use vulkano::shader::ShaderStages;

/// Vulkan states no limit on local arrays. Software drivers keep them on a thread's stack, and a GPU
/// reserves them for every invocation that it could run at once: an H200 refuses 16,000 bytes.
const SOFTWARE_LOCAL_BYTES: u32 = 64 << 10;
const GPU_LOCAL_BYTES: u32 = 12 << 10;

/// Pairs each of our features with Vulkan's, and lists the others that are used where present.
macro_rules! features {
    ($($ours:ident: $theirs:ident,)* ; $($other:ident,)*) => {
        pub const WANTED_FEATURES: DeviceFeatures =
            DeviceFeatures { $($theirs: true,)* $($other: true,)* ..DeviceFeatures::empty() };

        fn paired_features(enabled: &DeviceFeatures) -> Features {
            let mut features = Features::empty();
            $(features.set(Features::$ours, enabled.$theirs);)*
            features
        }
    };
}

features! {
    INT8: shader_int8,
    INT16: shader_int16,
    INT64: shader_int64,
    FLOAT16: shader_float16,
    FLOAT64: shader_float64,
    STORAGE8: storage_buffer8_bit_access,
    STORAGE16: storage_buffer16_bit_access,
    BUFFER_INT64_ATOMICS: shader_buffer_int64_atomics,
    SHARED_INT64_ATOMICS: shader_shared_int64_atomics,
    BUFFER_FLOAT32_ATOMIC_ADD: shader_buffer_float32_atomic_add,
    SHARED_FLOAT32_ATOMIC_ADD: shader_shared_float32_atomic_add,
    BUFFER_FLOAT64_ATOMIC_ADD: shader_buffer_float64_atomic_add,
    SHARED_FLOAT64_ATOMIC_ADD: shader_shared_float64_atomic_add,
    BUFFER_FLOAT32_ATOMIC_MIN_MAX: shader_buffer_float32_atomic_min_max,
    SHARED_FLOAT32_ATOMIC_MIN_MAX: shader_shared_float32_atomic_min_max,
    BUFFER_FLOAT64_ATOMIC_MIN_MAX: shader_buffer_float64_atomic_min_max,
    SHARED_FLOAT64_ATOMIC_MIN_MAX: shader_shared_float64_atomic_min_max,
    SUBGROUP_EXTENDED_TYPES: shader_subgroup_extended_types,
    DISCARD: shader_demote_to_helper_invocation,
    FRAGMENT_STORES: fragment_stores_and_atomics,
    VERTEX_STORES: vertex_pipeline_stores_and_atomics,
    ;
    scalar_block_layout,
    full_draw_index_uint32,
    shader_buffer_float32_atomics,
    shader_shared_float32_atomics,
    shader_buffer_float64_atomics,
    shader_shared_float64_atomics,
    shader_integer_dot_product,
    subgroup_broadcast_dynamic_id,
    subgroup_size_control,
    compute_full_subgroups,
    shader_maximal_reconvergence,
    shader_subgroup_uniform_control_flow,
    pipeline_robustness,
    synchronization2,
    timeline_semaphore,
    cooperative_matrix,
    vulkan_memory_model,
    vulkan_memory_model_device_scope,
}

const WANTED_EXTENSIONS: DeviceExtensions = DeviceExtensions {
    ext_pipeline_robustness: true,
    ext_shader_atomic_float: true,
    ext_shader_atomic_float2: true,
    ext_shader_demote_to_helper_invocation: true,
    ext_subgroup_size_control: true,
    khr_cooperative_matrix: true,
    khr_push_descriptor: true,
    khr_shader_integer_dot_product: true,
    khr_shader_maximal_reconvergence: true,
    khr_shader_subgroup_uniform_control_flow: true,
    khr_synchronization2: true,
    ..DeviceExtensions::empty()
};

const SUBGROUP_OPERATIONS: [(Features, SubgroupFeatures); 7] = [
    (Features::SUBGROUP_BASIC, SubgroupFeatures::BASIC),
    (Features::SUBGROUP_VOTE, SubgroupFeatures::VOTE),
    (Features::SUBGROUP_ARITHMETIC, SubgroupFeatures::ARITHMETIC),
    (Features::SUBGROUP_BALLOT, SubgroupFeatures::BALLOT),
    (Features::SUBGROUP_SHUFFLE, SubgroupFeatures::SHUFFLE),
    (Features::SUBGROUP_SHUFFLE_RELATIVE, SubgroupFeatures::SHUFFLE_RELATIVE),
    (Features::SUBGROUP_QUAD, SubgroupFeatures::QUAD),
];

/// All that clsl can use of what the device offers.
pub fn wanted(physical: &PhysicalDevice) -> (DeviceExtensions, DeviceFeatures) {
    let extensions = physical.supported_extensions().intersection(&WANTED_EXTENSIONS);
    let mut features = physical.supported_features().intersection(&WANTED_FEATURES);
    // Only matrix units need Vulkan's memory model, and with it atomics need its scope of a device.
    let has_units = extensions.khr_cooperative_matrix && features.vulkan_memory_model_device_scope;
    features.cooperative_matrix &= has_units;
    (features.vulkan_memory_model, features.vulkan_memory_model_device_scope) =
        (has_units, has_units);
    (extensions, features)
}

pub fn check_usable(name: &str, version: Version, features: &DeviceFeatures) -> Result<()> {
    if version >= Version::V1_2 && features.scalar_block_layout {
        return Ok(());
    }
    let has = if features.scalar_block_layout { "with" } else { "without" };
    let reason = format!(
        "clsl needs Vulkan 1.2 with the feature `scalarBlockLayout`, and {name} has Vulkan \
         {version} {has} it"
    );
    Err(Error::NoDevice { reason })
}

pub fn uses_subgroups(features: Features) -> bool {
    SUBGROUP_OPERATIONS.iter().any(|&(operation, _)| features.contains(operation))
}

/// What must be done to a shader for this driver.
pub fn target(reported: &Reported, info: &DeviceInfo) -> Target {
    let mut instructions = Instructions::empty();
    instructions.set(Instructions::PACKED_DOT, reported.features.shader_integer_dot_product);
    Target {
        instructions,
        matrix_units: usable_units(reported, info.features),
        quirks: reported.quirks(),
        row_multiple: if reported.miscounts_subgroups() { info.subgroup_size } else { 1 },
        appetite: info.kind.is_gpu().then(|| Appetite::of_gpu(info.compute_units)),
        // A processor gains little, and lavapipe takes many seconds over a thousand copies of one store.
        most_unrolled_turns: if info.kind.is_gpu() { 1024 } else { 128 },
        ..Target::new(info.features)
    }
}

/// A unit is laid out for subgroups of one size, and for factors that the device can hold.
fn usable_units(reported: &Reported, features: Features) -> Vec<MatrixUnit> {
    let needs = |unit: &MatrixUnit| match unit.factor {
        Scalar::Half => Features::FLOAT16,
        Scalar::Int8 => Features::INT8,
        _ => Features::empty(),
    };
    let is_usable = |unit: &&MatrixUnit| features.contains(needs(unit) | Features::SUBGROUP_BASIC);
    reported.matrix_units.iter().filter(is_usable).copied().collect()
}

fn matrix_type(unit: &MatrixUnit) -> MatrixTypes {
    MatrixTypes::from_name(unit.factor.name()).unwrap_or_default()
}

pub fn kind_of(properties: &DeviceProperties) -> DeviceKind {
    match properties.device_type {
        PhysicalDeviceType::DiscreteGpu => DeviceKind::DiscreteGpu,
        PhysicalDeviceType::IntegratedGpu | PhysicalDeviceType::VirtualGpu => {
            DeviceKind::IntegratedGpu
        }
        _ => DeviceKind::Software,
    }
}

/// What can be done on `queue`, with the features that its device was opened with.
pub fn describe(queue: &Queue, reported: &Reported) -> Result<DeviceInfo> {
    let device = queue.device();
    let physical = device.physical_device();
    let Reported { properties, features: enabled, .. } = reported;
    let name = properties.device_name.clone();
    check_usable(&name, device.api_version(), enabled)?;
    let family = &physical.queue_family_properties()[queue.queue_family_index() as usize];
    if !family.queue_flags.contains(QueueFlags::COMPUTE) {
        return Err(Error::invalid(format!("this queue of {name} cannot run compute shaders")));
    }
    if enabled.vulkan_memory_model && !enabled.vulkan_memory_model_device_scope {
        return Err(Error::invalid(format!(
            "{name} was opened with the feature `vulkanMemoryModel`, under which clsl's atomics need \
             `vulkanMemoryModelDeviceScope` too"
        )));
    }
    let mut features = paired_features(enabled);
    if reported.keeps_its_subgroup_size() {
        features |= subgroup_features(properties, enabled);
    }
    features |= Features::MEMORY_ORDERING | Features::READ_WRITE_IMAGES;
    features.set(Features::SUBGROUP_BARRIER, features.contains(Features::SUBGROUP_BASIC));
    features.set(Features::GRAPHICS, family.queue_flags.contains(QueueFlags::GRAPHICS));
    features -= reported.false_claims();
    let kind = kind_of(properties);
    Ok(DeviceInfo {
        name,
        kind,
        subgroup_size: properties.subgroup_size.unwrap_or(1),
        // lavapipe would keep a workgroup running too, but ends a loop that waits for long.
        forward_progress: kind.is_gpu() && reported.has_forward_progress(),
        compute_units: compute_units(properties),
        limits: limits(properties, kind),
        matrix_types: usable_units(reported, features).iter().map(matrix_type).collect(),
        features,
    })
}

fn subgroup_features(properties: &DeviceProperties, enabled: &DeviceFeatures) -> Features {
    let stages = properties.subgroup_supported_stages.unwrap_or_default();
    let operations = properties.subgroup_supported_operations.unwrap_or_default();
    let mut features = Features::empty();
    for (ours, theirs) in SUBGROUP_OPERATIONS {
        features.set(ours, stages.contains(ShaderStages::COMPUTE) && operations.contains(theirs));
    }
    if !enabled.subgroup_broadcast_dynamic_id {
        features -= Features::SUBGROUP_BALLOT | Features::SUBGROUP_QUAD;
    }
    features
}

fn compute_units(properties: &DeviceProperties) -> Option<u32> {
    let amd = [
        properties.shader_engine_count,
        properties.shader_arrays_per_engine_count,
        properties.compute_units_per_shader_array,
    ];
    properties.shader_sm_count.or(amd.into_iter().product())
}

fn limits(properties: &DeviceProperties, kind: DeviceKind) -> Limits {
    let sizes = [properties.max_buffer_size, properties.max_memory_allocation_size];
    let alignment = properties.min_storage_buffer_offset_alignment.as_devicesize() as u32;
    // A draw's two stages share the limits on a whole pipeline.
    let each_stage = |in_a_stage: u32, in_a_pipeline: u32| in_a_stage.min(in_a_pipeline / 2);
    let images = [
        each_stage(
            properties.max_per_stage_descriptor_samplers,
            properties.max_descriptor_set_samplers,
        ),
        each_stage(
            properties.max_per_stage_descriptor_sampled_images,
            properties.max_descriptor_set_sampled_images,
        ),
        each_stage(
            properties.max_per_stage_descriptor_storage_images,
            properties.max_descriptor_set_storage_images,
        ),
    ];
    Limits {
        max_workgroup_size: properties.max_compute_work_group_size,
        max_workgroup_invocations: properties.max_compute_work_group_invocations,
        max_workgroup_count: properties.max_compute_work_group_count,
        max_shared_bytes: properties.max_compute_shared_memory_size,
        max_local_bytes: if kind.is_gpu() { GPU_LOCAL_BYTES } else { SOFTWARE_LOCAL_BYTES },
        max_uniform_bytes: properties.max_uniform_buffer_range.min(SMALL_BYTES as u32),
        // A buffer's memory is rounded up, and must then still be within the driver's limit.
        max_buffer_bytes: sizes.into_iter().flatten().fold(1 << 62, u64::min) & !0xffff,
        max_binding_bytes: properties.max_storage_buffer_range.into(),
        binding_alignment: alignment.max(BINDING_ALIGNMENT),
        max_buffers: each_stage(
            properties.max_per_stage_descriptor_storage_buffers,
            properties.max_descriptor_set_storage_buffers,
        ),
        max_images: images.into_iter().fold(u32::MAX, u32::min),
        max_image_size_2d: properties.max_image_dimension2_d,
        max_image_size_3d: properties.max_image_dimension3_d,
        max_resources: properties.max_per_stage_resources,
        max_fragment_outputs: properties.max_fragment_combined_output_resources,
    }
}
