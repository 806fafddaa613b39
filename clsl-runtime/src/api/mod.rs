//! What users call: the device, and typed buffers, images, shaders and sizes.

mod arguments;
pub(crate) mod buffer;
mod choose;
pub(crate) mod device;
mod dispatch;
pub(crate) mod draw;
pub(crate) mod gradients;
pub(crate) mod graph;
pub(crate) mod image;
#[cfg(feature = "image")]
mod image_crate;
mod measure;
#[cfg(feature = "ndarray")]
mod ndarray_crate;
pub(crate) mod private;
mod reduced;
mod replaced;
pub(crate) mod shader;
pub(crate) mod size;
pub(crate) mod staging;
#[cfg(feature = "surface")]
pub(crate) mod surface;
mod untyped;
#[cfg(all(feature = "vulkan", not(target_family = "wasm")))]
mod vulkan;
#[cfg(feature = "wgpu")]
mod wgpu;
#[cfg(feature = "wgpu")]
pub(crate) mod wgsl;
