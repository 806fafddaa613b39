use crate::{Features, Message, Scalar, Site, hidden};
use nanoserde::{DeBin, SerBin};

/// A compiled shader, as clsl's own devices run it.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Program {
    /// The shader's name, in lower case.
    pub name: String,
    /// Where in a pipeline it runs.
    pub stage: Stage,
    /// Its buffers and images in the order written, then its vertex inputs. The first is binding 1.
    pub bindings: Vec<Binding>,
    /// Its `&constant` entries. The first has id 0.
    pub constants: Vec<Constant>,
    /// The size of its plain uniforms, a multiple of 4.
    pub uniform_bytes: u32,
    /// Whether the [block](hidden) is push constants, and not a uniform buffer at binding 0.
    pub push_constants: bool,
    /// Whether it has a barrier, a shared variable or a subgroup operation.
    pub cooperative: bool,
    /// The binding of the [log](hidden), if the shader has a `format`.
    pub log_binding: Option<u32>,
    /// The binding of the [failure](hidden), if the shader has an `assert`.
    pub failure_binding: Option<u32>,
    /// The texts of its `format`s and `assert`s.
    pub messages: Vec<Message>,
    /// The forms that its instructions came from. An `OpLine`'s line is an index into this.
    pub sites: Vec<Site>,
    /// Its modules, best first. A device runs the first one whose features it has.
    pub variants: Vec<Variant>,
}

/// One module of a [`Program`].
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Variant {
    /// What it needs of a device.
    pub features: Features,
    /// The module, with the [`hidden`] inputs.
    pub spirv: Vec<u32>,
}

/// Where in a pipeline a shader runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
pub enum Stage {
    /// In a dispatch.
    Compute,
    /// For each vertex of a draw.
    Vertex,
    /// For each pixel that a draw covers.
    Fragment,
}

/// A buffer or image that a shader names.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Binding {
    /// The parameter's name, in lower case.
    pub name: String,
    /// What is bound.
    pub resource: Resource,
    /// What the parameter allows.
    pub access: Access,
}

/// What a [`Binding`] holds.
#[derive(Clone, Copy, Debug, PartialEq, SerBin, DeBin)]
pub enum Resource {
    /// A storage buffer.
    Buffer {
        /// The size of the Rust buffer's element.
        element_size: u32,
        /// The count of elements that the shader needs, if its type states one.
        length: Option<u32>,
        /// For a vertex input, what indexes it. A variant reads it as a storage buffer, so that an
        /// index out of range gives zero.
        rate: Option<Rate>,
    },
    /// A storage image.
    Image {
        /// 2 or 3.
        dimensions: u32,
        /// The format of its texels.
        format: Format,
    },
    /// A 2-D image of floats with a sampler, as one combined descriptor.
    Texture,
}

/// What a shader may do with a buffer or image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Access {
    /// `:read`.
    Read,
    /// `:write`, for images alone.
    Write,
    /// `:read-write`.
    ReadWrite,
}

/// How often a vertex input advances.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Rate {
    /// With each vertex.
    Vertex,
    /// With each instance.
    Instance,
}

/// The format of a storage image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerBin, DeBin)]
#[allow(missing_docs, reason = "each is the clsl format of the same name")]
pub enum Format {
    Rgba8,
    Rgba16f,
    Rgba32f,
    R32f,
    R32ui,
    R32i,
}

/// A specialization constant.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Constant {
    /// The parameter's name, in lower case.
    pub name: String,
    /// Its type. The value given to Vulkan has that type's size.
    pub scalar: Scalar,
}

impl Stage {
    /// The descriptor set that holds this stage's bindings.
    pub fn set(self) -> u32 {
        if self == Stage::Fragment { 2 } else { 1 }
    }
}

impl Program {
    /// A compute shader that clsl's compiler did not make, with a pushed block and no parameters.
    pub fn foreign(name: &str, variant: Variant) -> Program {
        Program {
            name: name.into(),
            stage: Stage::Compute,
            bindings: Vec::new(),
            constants: Vec::new(),
            uniform_bytes: 0,
            push_constants: true,
            cooperative: true,
            log_binding: None,
            failure_binding: None,
            messages: Vec::new(),
            sites: Vec::new(),
            variants: vec![variant],
        }
    }

    /// The bytes that a macro embeds.
    pub fn encode(&self) -> Vec<u8> {
        self.serialize_bin()
    }

    /// The program that [`encode`](Self::encode) made `bytes` of.
    pub fn decode(bytes: &[u8]) -> Option<Program> {
        Program::deserialize_bin(bytes).ok()
    }

    /// The size of the [block](hidden) in bytes.
    pub fn block_bytes(&self) -> u32 {
        let is_buffer = |binding: &&Binding| matches!(binding.resource, Resource::Buffer { .. });
        let buffers = self.bindings.iter().filter(is_buffer).count() as u32;
        4 * (hidden::HEADER_WORDS + 2 * buffers) + self.uniform_bytes
    }
}
