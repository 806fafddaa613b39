use nanoserde::{DeBin, DeBinErr, SerBin};

bitflags::bitflags! {
    /// Optional abilities that a shader needs, or that a device has.
    ///
    /// Each names the Vulkan feature to enable for a shader run in one's own pipeline. Every shader
    /// also needs Vulkan 1.2 and `scalarBlockLayout`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Features: u64 {
        /// `:int8` and `:uint8`: `shaderInt8`.
        const INT8 = 1 << 0;
        /// `:int16` and `:uint16`: `shaderInt16`.
        const INT16 = 1 << 1;
        /// `:int64` and `:uint64`: `shaderInt64`.
        const INT64 = 1 << 2;
        /// `:half`: `shaderFloat16`.
        const FLOAT16 = 1 << 3;
        /// `:double`: `shaderFloat64`.
        const FLOAT64 = 1 << 4;
        /// 8-bit numbers in buffers: `storageBuffer8BitAccess`.
        const STORAGE8 = 1 << 5;
        /// 16-bit numbers in buffers: `storageBuffer16BitAccess`.
        const STORAGE16 = 1 << 6;
        /// 64-bit atomics in buffers: `shaderBufferInt64Atomics`.
        const BUFFER_INT64_ATOMICS = 1 << 7;
        /// 64-bit atomics on shared variables: `shaderSharedInt64Atomics`.
        const SHARED_INT64_ATOMICS = 1 << 8;
        /// The device's own instruction: `shaderBufferFloat32AtomicAdd`.
        const BUFFER_FLOAT32_ATOMIC_ADD = 1 << 9;
        /// The device's own instruction: `shaderSharedFloat32AtomicAdd`.
        const SHARED_FLOAT32_ATOMIC_ADD = 1 << 10;
        /// The device's own instruction: `shaderBufferFloat64AtomicAdd`.
        const BUFFER_FLOAT64_ATOMIC_ADD = 1 << 11;
        /// The device's own instruction: `shaderSharedFloat64AtomicAdd`.
        const SHARED_FLOAT64_ATOMIC_ADD = 1 << 12;
        /// The device's own instructions: `shaderBufferFloat32AtomicMinMax`.
        const BUFFER_FLOAT32_ATOMIC_MIN_MAX = 1 << 13;
        /// The device's own instructions: `shaderSharedFloat32AtomicMinMax`.
        const SHARED_FLOAT32_ATOMIC_MIN_MAX = 1 << 14;
        /// The device's own instructions: `shaderBufferFloat64AtomicMinMax`.
        const BUFFER_FLOAT64_ATOMIC_MIN_MAX = 1 << 15;
        /// The device's own instructions: `shaderSharedFloat64AtomicMinMax`.
        const SHARED_FLOAT64_ATOMIC_MIN_MAX = 1 << 16;
        /// Subgroup ids, `subgroup-elect` and `subgroup-barrier`: the basic subgroup operations.
        const SUBGROUP_BASIC = 1 << 17;
        /// `subgroup-all`, `subgroup-any` and `subgroup-all-equal`: the vote operations.
        const SUBGROUP_VOTE = 1 << 18;
        /// Reductions and scans: the arithmetic operations.
        const SUBGROUP_ARITHMETIC = 1 << 19;
        /// Ballots and broadcasts: the ballot operations.
        const SUBGROUP_BALLOT = 1 << 20;
        /// `subgroup-shuffle` and `subgroup-shuffle-xor`: the shuffle operations.
        const SUBGROUP_SHUFFLE = 1 << 21;
        /// `subgroup-shuffle-up` and `subgroup-shuffle-down`: the relative shuffle operations.
        const SUBGROUP_SHUFFLE_RELATIVE = 1 << 22;
        /// The `quad-` functions: the quad operations.
        const SUBGROUP_QUAD = 1 << 23;
        /// Subgroup operations on 8-, 16- and 64-bit integers and `:half`: `shaderSubgroupExtendedTypes`.
        const SUBGROUP_EXTENDED_TYPES = 1 << 24;
        /// Vertex and fragment shaders: a graphics queue.
        const GRAPHICS = 1 << 25;
        /// `discard`: `shaderDemoteToHelperInvocation`.
        const DISCARD = 1 << 26;
        /// Writes from a fragment shader: `fragmentStoresAndAtomics`.
        const FRAGMENT_STORES = 1 << 27;
        /// `format` and `assert` in a vertex shader: `vertexPipelineStoresAndAtomics`.
        const VERTEX_STORES = 1 << 28;
        /// Ordered atomics, and memory barriers that hand data over through an atomic. This and the
        /// next two have no feature in Vulkan to enable, so `Shader::FEATURES` never names them.
        const MEMORY_ORDERING = 1 << 29;
        /// `subgroup-barrier`, where only a part of the workgroup may come to it.
        const SUBGROUP_BARRIER = 1 << 30;
        /// Loads and stores of one image in one shader, unless it is `:r32f`, `:r32ui` or `:r32i`.
        const READ_WRITE_IMAGES = 1 << 31;
        /// Storage images of `:r8`, `:rg8`, `:r16f`, `:rg16f` and `:rg32f`:
        /// `shaderStorageImageExtendedFormats`.
        const EXTENDED_IMAGE_FORMATS = 1 << 40;
        /// Indirect draws that say where they start: `drawIndirectFirstInstance`.
        const INDIRECT_FIRST_INSTANCE = 1 << 41;
    }
}

#[doc(hidden)]
impl SerBin for Features {
    fn ser_bin(&self, output: &mut Vec<u8>) {
        self.bits().ser_bin(output);
    }
}

#[doc(hidden)]
impl DeBin for Features {
    fn de_bin(offset: &mut usize, bytes: &[u8]) -> Result<Self, DeBinErr> {
        u64::de_bin(offset, bytes).map(Features::from_bits_retain)
    }
}
