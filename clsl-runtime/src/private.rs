use crate::size::{Request, Sealed};
use crate::{BindingKind, Device, LayoutEntry, Result, Stages};
use clsl_ir::{Program, passes::Target};
use std::sync::{Arc, OnceLock};

pub use crate::arguments::{Arguments, Constant, Flags};
pub use crate::draw::{Staged, vertex_input};
pub use crate::error::check_length;
pub use bytemuck;

/// Hears of each use of a shader, so that clsl's tests can validate every module that they make.
/// Only debug builds call it, since it keeps `Shader::SPIRV` in a binary that has no other use for it.
pub static SHADER_OBSERVER: OnceLock<ShaderObserver> = OnceLock::new();

/// Takes a shader's standalone module, its program, and `Device::supports` for it.
pub type ShaderObserver = fn(&'static [u32], &'static Program, fn(&Device) -> bool);

/// A shader's encoded [`Program`], decoded when it is first used.
pub struct Embedded {
    bytes: &'static [u8],
    program: OnceLock<Option<Arc<Program>>>,
}

/// A shader whose invocations never meet, so that some of a workgroup's may be left out.
#[diagnostic::on_unimplemented(
    message = "`Invocations` cannot dispatch `{Self}`, whose invocations work together",
    label = "use `Covering` here",
    note = "the shader has a barrier, a shared variable or a subgroup operation, so every \
            invocation of a workgroup must run",
    note = "dispatch it with `Covering(n)`, and test ids against `(invocation-count)` in the shader"
)]
pub trait Independent {}

impl Embedded {
    /// Wraps the bytes of [`Program::encode`].
    pub const fn new(bytes: &'static [u8]) -> Embedded {
        Embedded { bytes, program: OnceLock::new() }
    }

    /// The program, unless the shader was refused.
    pub fn get(&self) -> Option<&Arc<Program>> {
        self.program.get_or_init(|| Program::decode(self.bytes).map(Arc::new)).as_ref()
    }
}

/// The words that `bytes` holds in little-endian order.
pub const fn words<const N: usize>(bytes: &[u8]) -> [u32; N] {
    assert!(bytes.len() == 4 * N);
    // SAFETY: `bytes` is as long as the array, and any bits are a `u32`.
    let mut words = unsafe { bytes.as_ptr().cast::<[u32; N]>().read_unaligned() };
    let mut index = 0;
    while cfg!(target_endian = "big") && index < N {
        words[index] = words[index].swap_bytes();
        index += 1;
    }
    words
}

/// One entry of `Shader::LAYOUT`.
pub const fn entry(
    binding: u32,
    name: &'static str,
    kind: BindingKind,
    visibility: Stages,
) -> LayoutEntry {
    LayoutEntry { binding, name, kind, visibility }
}

/// Changes what `device` does to the shaders that it builds from now on, and gives what it did before.
pub fn retarget(device: &Device, change: impl FnOnce(&mut Target)) -> Target {
    device.kernels().retarget(change)
}

/// Dispatches a program that was compiled at run time. Its pipelines last as long as its `Arc`.
///
/// # Safety
/// The program must be as clsl's compiler makes them, and any buffer or image that it writes must
/// be given for no other binding and be in use by no other thread.
pub unsafe fn dispatch_program(
    device: &Device,
    size: impl Sealed,
    program: &Arc<Program>,
    arguments: &Arguments,
) -> Result<()> {
    let request: Request = size.request();
    device.dispatch_program(request, program, arguments)
}
