//! What clsl asks of a wgpu device, and what it makes of the answer.

use super::gpu::Gpu;
use super::image;
use crate::backends::opening::IS_IN_BROWSER;
use crate::common::{DeviceInfo, DeviceKind, Error, Features, Limits, Result};
use clsl_ir::hidden::BINDING_ALIGNMENT;
use clsl_ir::passes::{self, Appetite, Quirks};
use clsl_ir::wgsl::{self, Dialect};
use wgpu::{AdapterInfo, Backend, Features as Theirs};

/// The WGSL that wgpu takes in this build.
pub(super) const OWN_DIALECT: Dialect =
    if IS_IN_BROWSER { Dialect::Standard } else { Dialect::Naga };
/// The width of the helpers' workgroups, which is also the least that WebGPU promises.
pub(super) const HELPER_WIDTH: u32 = 256;
/// With [`MOST_IMAGES`], this keeps binding numbers below those of the samplers.
pub(super) const MOST_BUFFERS: u32 = 256;
pub(super) const MOST_IMAGES: u32 = 128;
/// What WGSL promises. It zeroes each array by one store, which lavapipe takes minutes over at 64 KiB.
const LOCAL_BYTES: u32 = 8 << 10;
const NVIDIA: u32 = 0x10de;

const SUBGROUPS: Features = Features::SUBGROUP_BASIC
    .union(Features::SUBGROUP_VOTE)
    .union(Features::SUBGROUP_ARITHMETIC)
    .union(Features::SUBGROUP_BALLOT)
    .union(Features::SUBGROUP_SHUFFLE)
    .union(Features::SUBGROUP_SHUFFLE_RELATIVE)
    .union(Features::SUBGROUP_QUAD)
    .union(Features::SUBGROUP_EXTENDED_TYPES);

/// Each of wgpu's features that shaders use, and what it gives them.
const PAIRS: [(Theirs, Features); 7] = [
    (Theirs::SHADER_F16, Features::FLOAT16),
    (Theirs::SHADER_INT64, Features::INT64),
    (Theirs::SHADER_F64, Features::FLOAT64),
    (
        Theirs::SHADER_INT64_ATOMIC_ALL_OPS,
        Features::BUFFER_INT64_ATOMICS.union(Features::SHARED_INT64_ATOMICS),
    ),
    (Theirs::SHADER_FLOAT32_ATOMIC, Features::BUFFER_FLOAT32_ATOMIC_ADD),
    (Theirs::SUBGROUP, SUBGROUPS),
    (Theirs::VERTEX_WRITABLE_STORAGE, Features::VERTEX_STORES),
];

/// The others that are used where present.
const ALSO_WANTED: [Theirs; 7] = [
    Theirs::PIPELINE_CACHE,
    Theirs::SHADER_INT64_ATOMIC_MIN_MAX,
    Theirs::TIMESTAMP_QUERY,
    Theirs::TIMESTAMP_QUERY_INSIDE_ENCODERS,
    Theirs::FLOAT32_FILTERABLE,
    Theirs::FLOAT32_BLENDABLE,
    Theirs::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES,
];

/// What a device can do, and how its shaders must be written.
pub(super) struct Abilities {
    pub info: DeviceInfo,
    pub target: wgsl::Target,
    pub features: Theirs,
    /// Whether its compiler may delete the code after a loop that it cannot bound.
    pub assumes_loops_end: bool,
}

/// All that clsl can use of what the adapter offers.
pub(crate) fn requirements(adapter: &wgpu::Adapter) -> (Theirs, wgpu::Limits) {
    let wanted = PAIRS.iter().map(|&(theirs, _)| theirs).chain(ALSO_WANTED);
    (adapter.features() & wanted.fold(Theirs::empty(), Theirs::union), adapter.limits())
}

/// How to write a shader for an application's own pipeline, on a device with these features.
pub(crate) fn standalone_target(features: Theirs) -> wgsl::Target {
    let mut ours = paired_features(features);
    let has_formats = features.contains(Theirs::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES);
    ours.set(Features::READ_WRITE_IMAGES, has_formats);
    wgsl::Target::new(OWN_DIALECT, ours)
}

pub(super) fn kind_of(adapter: &AdapterInfo) -> DeviceKind {
    match adapter.device_type {
        wgpu::DeviceType::Cpu => DeviceKind::WgpuSoftware,
        _ => DeviceKind::WgpuGpu,
    }
}

impl Abilities {
    /// What can be done with the features and limits that the device was opened with.
    pub fn of(gpu: &Gpu, dialect: Dialect) -> Result<Abilities> {
        let (adapter, theirs) = (gpu.device.adapter_info(), gpu.device.features());
        let (name, kind) = (gpu.health.name.clone(), kind_of(&adapter));
        let limits = limits(&gpu.device.limits());
        check_usable(&name, adapter.backend, &limits)?;

        let (mut features, subgroup_size) = (paired_features(theirs), subgroup_size(&adapter));
        if subgroup_size.is_none() {
            features -= SUBGROUPS;
        }
        // naga writes a double's bits only for Vulkan.
        if adapter.backend != Backend::Vulkan {
            features -= Features::FLOAT64;
        }
        features.set(Features::READ_WRITE_IMAGES, image::can_read_and_write_all(gpu));
        let mut target = wgsl::Target::new(dialect, features);
        target.stores_components = matches!(adapter.backend, Backend::Vulkan | Backend::Dx12);
        if adapter.vendor == NVIDIA {
            target.device.quirks = Quirks::SUBGROUP_REDUCTIONS | Quirks::NARROW_INTEGERS;
        }
        // lavapipe miscounts its subgroups unless each row of a workgroup is whole ones.
        if adapter.driver == "llvmpipe" {
            target.device.row_multiple = subgroup_size.unwrap_or(1);
        }
        target.device.appetite = kind.is_gpu().then(|| Appetite::of_gpu(None));
        target.device.most_unrolled_turns = if kind.is_gpu() { 1024 } else { 128 };

        let info = DeviceInfo {
            name,
            kind,
            subgroup_size: subgroup_size.unwrap_or(adapter.subgroup_min_size.max(1)),
            forward_progress: false,
            compute_units: None,
            limits,
            features: target.offered(),
            matrix_types: Default::default(),
        };
        let assumes_loops_end = adapter.backend != Backend::Vulkan;
        Ok(Abilities { info, target, features: theirs, assumes_loops_end })
    }

    /// How shaders are written when `device` says what is done to them.
    pub fn retargeted(&self, device: &passes::Target) -> wgsl::Target {
        wgsl::Target { device: device.clone(), ..self.target.clone() }
    }
}

fn paired_features(theirs: Theirs) -> Features {
    let present = PAIRS.iter().filter(|&&(feature, _)| theirs.contains(feature));
    present.map(|&(_, ours)| ours).collect::<Features>()
        | Features::GRAPHICS
        | Features::FRAGMENT_STORES
}

/// The size of every pipeline's subgroups, if they have but one. wgpu cannot pin it.
fn subgroup_size(adapter: &AdapterInfo) -> Option<u32> {
    // Metal states no size, but all of Apple's own GPUs have this one.
    if adapter.backend == Backend::Metal && adapter.name.starts_with("Apple M") {
        return Some(32);
    }
    Some(adapter.subgroup_min_size).filter(|&size| size == adapter.subgroup_max_size && size != 0)
}

fn check_usable(name: &str, backend: Backend, limits: &Limits) -> Result<()> {
    if backend == Backend::Gl {
        let reason =
            format!("{name} runs on OpenGL, and clsl needs Vulkan, Metal, Direct3D 12 or WebGPU");
        return Err(Error::NoDevice { reason });
    }
    let width = limits.max_workgroup_invocations.min(limits.max_workgroup_size[0]);
    if width >= HELPER_WIDTH && limits.max_buffers >= 4 {
        return Ok(());
    }
    let reason = format!(
        "clsl needs workgroups of {HELPER_WIDTH} invocations and 4 storage buffers, and {name} \
         allows {width} and {}",
        limits.max_buffers
    );
    Err(Error::NoDevice { reason })
}

fn limits(theirs: &wgpu::Limits) -> Limits {
    // Buffers and bound ranges are rounded up, and must then still be within wgpu's limits.
    let rounded_down = |bytes: u64| bytes - bytes % u64::from(BINDING_ALIGNMENT);
    let images = [
        theirs.max_sampled_textures_per_shader_stage,
        theirs.max_samplers_per_shader_stage,
        theirs.max_storage_textures_per_shader_stage,
    ];
    Limits {
        max_workgroup_size: [
            theirs.max_compute_workgroup_size_x,
            theirs.max_compute_workgroup_size_y,
            theirs.max_compute_workgroup_size_z,
        ],
        max_workgroup_invocations: theirs.max_compute_invocations_per_workgroup,
        max_workgroup_count: [theirs.max_compute_workgroups_per_dimension; 3],
        max_shared_bytes: theirs.max_compute_workgroup_storage_size,
        max_local_bytes: LOCAL_BYTES,
        // A module may read 16 bytes of zeros after the block.
        max_uniform_bytes: rounded_down(theirs.max_uniform_buffer_binding_size.min(64 << 10) - 16)
            as u32,
        max_buffer_bytes: rounded_down(theirs.max_buffer_size),
        max_binding_bytes: rounded_down(
            theirs.max_storage_buffer_binding_size.min(u32::MAX.into()),
        ),
        binding_alignment: theirs.min_storage_buffer_offset_alignment.max(BINDING_ALIGNMENT),
        max_buffers: theirs.max_storage_buffers_per_shader_stage.min(MOST_BUFFERS),
        max_images: images.into_iter().fold(MOST_IMAGES, u32::min),
        max_image_size_2d: theirs.max_texture_dimension_2d,
        max_image_size_3d: theirs.max_texture_dimension_3d,
        max_resources: theirs.max_non_sampler_bindings,
        max_fragment_outputs: u32::MAX,
    }
}
