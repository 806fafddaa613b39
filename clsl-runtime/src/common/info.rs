use clsl_ir::Features;

/// What a [`Device`](crate::Device) is, and what it can do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The name that its driver gives it.
    pub name: String,
    /// What runs its shaders.
    pub kind: DeviceKind,
    /// The invocations in a subgroup of a compute shader.
    pub subgroup_size: u32,
    /// Whether a workgroup may wait for one that has started.
    pub forward_progress: bool,
    /// How many workgroups run side by side at the least: a GPU's multiprocessors or the host's
    /// threads. `None` if the driver does not say.
    pub compute_units: Option<u32>,
    /// The most that it can hold and run.
    pub limits: Limits,
    /// Its optional abilities.
    pub features: Features,
    /// The types whose tiles its matrix units multiply. Tiles of any other use plain arithmetic.
    pub matrix_types: MatrixTypes,
}

bitflags::bitflags! {
    /// Types of the factors of `tile-multiply`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct MatrixTypes: u8 {
        /// `:half`.
        const HALF = 1 << 0;
        /// `:bfloat16`.
        const BFLOAT16 = 1 << 1;
        /// `:int8`.
        const INT8 = 1 << 2;
    }
}

/// What runs a device's shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU with memory of its own, through Vulkan.
    DiscreteGpu,
    /// A GPU that shares the processor's memory, or a virtual one, through Vulkan.
    IntegratedGpu,
    /// A Vulkan driver that runs on the processor, such as lavapipe or SwiftShader.
    Software,
    /// This machine's cores, with no driver.
    Host,
    /// The host, reporting races and other faults.
    Checked,
    /// A GPU through wgpu: by Metal, Direct3D, Vulkan, or a browser's WebGPU.
    WgpuGpu,
    /// A driver that runs on the processor, through wgpu.
    WgpuSoftware,
}

/// The most that a device can hold and run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// A workgroup's size along each axis.
    pub max_workgroup_size: [u32; 3],
    /// The invocations in a workgroup.
    pub max_workgroup_invocations: u32,
    /// The workgroups along each axis of an [`Indirect`](crate::Indirect) dispatch. Any other
    /// dispatch is split to fit.
    pub max_workgroup_count: [u32; 3],
    /// The bytes of a shader's shared variables, each padded to a multiple of their largest element.
    pub max_shared_bytes: u32,
    /// The bytes of one invocation's local arrays. Those that are never alive together share space.
    pub max_local_bytes: u32,
    /// The bytes of a shader's plain uniforms, with 40 more and 8 for each buffer.
    pub max_uniform_bytes: u32,
    /// The bytes of one buffer.
    pub max_buffer_bytes: u64,
    /// The bytes of a buffer or view that a shader is given, counted from the last multiple of
    /// `binding_alignment` at or before its start.
    pub max_binding_bytes: u64,
    /// A view that starts at a multiple of this many bytes runs the same code as a whole buffer.
    /// It is a power of two from 16 to 256.
    pub binding_alignment: u32,
    /// The buffers that a shader names. `format` and `assert` each count as one.
    pub max_buffers: u32,
    /// The images that a shader names.
    pub max_images: u32,
    /// Each side of a 2-D image.
    pub max_image_size_2d: u32,
    /// Each side of a 3-D image.
    pub max_image_size_3d: u32,
    /// A shader's buffers and images together, with its block of uniforms and its colour.
    pub(crate) max_resources: u32,
    /// A fragment shader's buffers and storage images together, with its colour.
    pub(crate) max_fragment_outputs: u32,
}

impl DeviceKind {
    /// Whether it is a GPU.
    pub fn is_gpu(self) -> bool {
        matches!(self, DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu | DeviceKind::WgpuGpu)
    }

    /// Whether clsl calls its Vulkan driver directly, and so can share it with vulkano.
    pub fn is_vulkan(self) -> bool {
        matches!(self, DeviceKind::DiscreteGpu | DeviceKind::IntegratedGpu | DeviceKind::Software)
    }

    /// Whether it runs through wgpu.
    pub fn is_wgpu(self) -> bool {
        matches!(self, DeviceKind::WgpuGpu | DeviceKind::WgpuSoftware)
    }
}
