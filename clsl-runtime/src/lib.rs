//! The devices that run clsl's shaders. Use the crate `clsl`, which re-exports all of this.

mod arguments;
#[cfg_attr(not(feature = "vulkan"), allow(dead_code, reason = "parts serve only Vulkan"))]
mod backend;
mod buffer;
mod choose;
mod device;
mod dispatch;
mod draw;
mod error;
mod findings;
mod host;
mod image;
#[cfg(feature = "image")]
mod image_crate;
mod info;
mod kernels;
mod private;
mod reports;
mod shader;
mod size;
mod texture;
#[cfg(feature = "vulkan")]
mod vulkan;

pub use buffer::{Buffer, Slice, View, ViewMut};
pub use bytemuck::Pod;
pub use clsl_ir::Features;
pub use device::Device;
pub use draw::{Blend, Canvas, DepthImage, Geometry, Topology};
pub use draw::{Component, FragmentShader, VertexInput, VertexShader};
pub use error::{Error, Result};
pub use findings::{Assertion, Location};
pub use half::f16;
pub use host::HostOptions;
pub use host::report::{
    Access, AccessKind, Invocation, OutOfRange, Race, Stuck, Undefined, Unspecified,
};
pub use image::{Image, Image3d, ImageFormat, R32f, R32i, R32ui, Rgba8, Rgba16f, Rgba32f};
pub use info::{DeviceInfo, DeviceKind, Limits};
pub use shader::{BindingKind, LayoutEntry, Shader, Stages};
pub use size::{Covering, DispatchSize, Extent, Indirect, Invocations, Workgroups};
pub use texture::{Filter, Texture, Wrap};

/// What generated code and clsl's own tests call. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::private::*;
    #[cfg(feature = "vulkan")]
    pub use crate::vulkan::{
        copy_as_a_gpu_does, limit_vulkan_memory, validated_vulkan, vulkan_memory_in_use,
    };
    #[cfg(feature = "vulkan")]
    pub use vulkano;
}
