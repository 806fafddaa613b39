use crate::api::buffer::Shaped;
use crate::api::device::Device;
use crate::api::shader::{BindingKind, LayoutEntry, Stages};
use crate::api::size::Sealed;
use crate::common::{Features, Result};
use clsl_ir::{Program, passes::Target};
use std::sync::Arc;

pub use crate::api::arguments::{Arguments, Constant, Flags};
pub use crate::api::choose::{Offer, device_named, offers};
pub use crate::api::draw::{ByName, Gives, Staged, Takes, vertex_input};
pub use crate::api::gradients::{Adds, Given, Journal, Part, taped};
pub use crate::api::graph::uniform;
pub use crate::api::reduced::{Reduction, dispatch_reduced};
pub use crate::api::shader::{Embedded, SHADER_OBSERVER, ShaderObserver};
pub use crate::api::size::Independent;
#[cfg(feature = "surface")]
pub use crate::api::surface::no_display;
pub use crate::api::untyped::Untyped;
#[cfg(all(feature = "vulkan", not(target_family = "wasm")))]
pub use crate::api::vulkan::{
    copy_as_a_gpu_does, disguised_vulkan, limit_vulkan_memory, validated_vulkan,
    vulkan_memory_in_use, vulkan_submitted,
};
#[cfg(feature = "wgpu")]
pub use crate::api::wgpu::wgpu_with_standard_wgsl;
#[cfg(all(feature = "vulkan", not(target_family = "wasm")))]
pub use crate::backends::vulkan::{Reported, Submitted, load_vulkan_from};
pub use crate::common::{cache::keep_no_default_cache, check_length};
pub use bytemuck;
#[cfg(all(feature = "vulkan", not(target_family = "wasm")))]
pub use vulkano;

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
    device.engine().kernels.retarget(change)
}

/// Has a new device, with no clone and no buffer, say that it lacks `features` and refuse them.
pub fn without_features(mut device: Device, features: Features) -> Device {
    retarget(&device, |target| target.features -= features);
    device.info_mut().expect("the device is new").features -= features;
    device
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
    device.engine().dispatch(size.request(), program, &arguments.raw)
}

/// How a view's elements lie, as a shader with tiles is told.
pub fn contiguity<T, const N: usize>(view: &Shaped<T, N>) -> clsl_ir::Contiguity {
    view.layout().contiguity(view.span().raw())
}
