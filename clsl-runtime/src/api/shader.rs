use crate::api::arguments::Arguments;
use crate::api::device::Device;
use crate::common::{Error, Features, Result};
use crate::plan::{arguments::RawArguments, shapes};
use clsl_ir::{Program, passes::Pass};
use std::sync::{Arc, Mutex, Once, OnceLock};

/// A shader, with the values and buffers that it is to run on.
///
/// `define_shader!` and `define_library!` implement this for each shader's struct. Its constants
/// are enough to run the shader in one's own Vulkan pipeline, with the entry point `main`.
///
/// # Safety
/// A device trusts the shader's code to stay within its buffers. Only clsl's macros may implement
/// this trait.
pub unsafe trait Shader {
    /// The shader's name, in lower case.
    const NAME: &'static str;
    /// The module for one's own pipeline. There `length` is the bound range's, `invocation-count` is
    /// whole workgroups, and `format` and `assert` only evaluate their arguments.
    const SPIRV: &'static [u32];
    /// What [`SPIRV`](Self::SPIRV) needs of a device.
    const FEATURES: Features;
    /// The entries of each descriptor set.
    const LAYOUT: &'static [&'static [LayoutEntry]];

    /// The contents of binding 0: the plain uniforms, with the lengths and strides of shaped views.
    /// It is empty if there are none.
    fn uniform_bytes(&self) -> Vec<u8> {
        let RawArguments { uniforms: mut bytes, layouts, .. } = arguments_of(self);
        let Some(program) = Self::__program().get() else { return Vec::new() };
        bytes.resize(program.uniform_bytes as usize, 0);
        shapes::write(program, &layouts, &mut bytes);
        bytes
    }

    #[doc(hidden)]
    fn __program() -> &'static Embedded;

    #[doc(hidden)]
    fn __bind<'a>(&'a self, arguments: &mut Arguments<'a>);
}

/// One binding of a descriptor set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LayoutEntry {
    /// Its number within the set.
    pub binding: u32,
    /// The name of the parameter that it holds.
    pub name: &'static str,
    /// What is bound there.
    pub kind: BindingKind,
    /// The stages that use it.
    pub visibility: Stages,
}

/// What a [`LayoutEntry`] binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BindingKind {
    /// A uniform buffer that holds [`Shader::uniform_bytes`].
    UniformBuffer,
    /// A storage buffer declared `:read`.
    ReadOnlyStorageBuffer,
    /// A storage buffer declared `:read-write`.
    StorageBuffer,
    /// A storage image declared `:read`.
    ReadOnlyStorageImage,
    /// A storage image declared `:write`.
    WriteOnlyStorageImage,
    /// A storage image declared `:read-write`.
    StorageImage,
    /// A texture or a shadow: an image and its sampler, as one combined descriptor.
    Texture,
}

bitflags::bitflags! {
    /// A set of shader stages.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Stages: u32 {
        /// Compute shaders.
        const COMPUTE = 1 << 0;
        /// Vertex shaders.
        const VERTEX = 1 << 1;
        /// Fragment shaders.
        const FRAGMENT = 1 << 2;
    }
}

/// Hears of each use of a shader, so that clsl's tests can validate every module that they make.
/// Only debug builds call it, since it keeps `Shader::SPIRV` in a binary that has no other use for it.
pub static SHADER_OBSERVER: OnceLock<ShaderObserver> = OnceLock::new();

/// Takes a shader's standalone module, its program, and `Device::supports` for it.
pub type ShaderObserver = fn(&'static [u32], &'static Program, fn(&Device) -> bool);

/// The code that a reloaded shader had before, for a device that cannot run the new.
pub(crate) struct Replaced {
    pub earlier: &'static Embedded,
    pub tell: fn(&Program, &Error),
    pub told: Once,
}

/// A shader's encoded [`Program`], decoded when it is first used.
pub struct Embedded {
    pub(crate) bytes: &'static [u8],
    pub(crate) program: OnceLock<Option<Arc<Program>>>,
    /// What each list of passes has made of it, for devices that lack something.
    pub(crate) reduced: Mutex<Vec<(Vec<Pass>, Arc<Program>)>>,
    /// Set if hot reload has put it in the place of another.
    pub(crate) replaces: Option<Replaced>,
}

impl Embedded {
    /// Wraps the bytes of [`Program::encode`].
    pub const fn new(bytes: &'static [u8]) -> Embedded {
        Embedded {
            bytes,
            program: OnceLock::new(),
            reduced: Mutex::new(Vec::new()),
            replaces: None,
        }
    }

    /// The program, unless the shader was refused.
    pub fn get(&self) -> Option<&Arc<Program>> {
        self.program.get_or_init(|| Program::decode(self.bytes).map(Arc::new)).as_ref()
    }
}

impl Device {
    /// Whether the device has the features and the room that shader `S` needs. Sizes that depend on
    /// a `&constant` are known only at a dispatch, and are checked there.
    pub fn supports<S: Shader>(&self) -> bool {
        program_of::<S>().is_ok_and(|program| {
            self.engine().kernels.supports(self.backend(), self.info(), program)
        })
    }
}

pub(crate) fn arguments_of<S: Shader + ?Sized>(shader: &S) -> RawArguments<'_> {
    let mut arguments = Arguments::of_struct_at(std::ptr::from_ref(shader).addr());
    shader.__bind(&mut arguments);
    arguments.finish(identity_of::<S>)
}

/// Tells one shader from any other, whatever its lifetime, and however often it has been reloaded.
pub(crate) fn identity_of<S: Shader + ?Sized>() -> usize {
    let mut first = S::__program();
    while let Some(replaced) = &first.replaces {
        first = replaced.earlier;
    }
    std::ptr::from_ref(first).addr()
}

/// What clsl's own devices run for `S`.
pub(crate) fn program_of<S: Shader>() -> Result<&'static Arc<Program>> {
    program_in::<S>(S::__program())
}

pub(crate) fn program_in<S: Shader>(embedded: &'static Embedded) -> Result<&'static Arc<Program>> {
    let refused = || Error::invalid(format!("shader `{}` did not compile", S::NAME));
    let program = embedded.get().ok_or_else(refused)?;
    #[cfg(debug_assertions)]
    if let Some(observe) = SHADER_OBSERVER.get() {
        observe(S::SPIRV, program, Device::supports::<S>);
    }
    Ok(program)
}
