//! The devices that run clsl's shaders. Use the crate `clsl`, which re-exports all of this.

// The layers, from the top. Each imports only from those below it.
mod api;

mod plan;

mod backends;

mod common;

pub use api::buffer::{Buffer, Shaped, ShapedMut, Slice, View, ViewMut};
pub use api::device::Device;
pub use api::draw::{Canvas, DepthImage, FragmentShader, Geometry, VertexShader};
pub use api::gradients::Gradients;
pub use api::graph::{Graph, Uniform};
pub use api::image::{Image, Image3d, ImageFormat, R32f, R32i, R32ui, Rgba8, Rgba16f, Rgba32f};
pub use api::shader::{BindingKind, LayoutEntry, Shader, Stages};
pub use api::size::{Covering, DispatchSize, Extent, Indirect, Invocations, Workgroups};
pub use api::staging::Staging;
pub use api::texture::Texture;
#[cfg(feature = "wgpu")]
pub use api::wgsl::Wgsl;
pub use backends::host::HostOptions;
pub use bytemuck::Pod;
pub use common::{Access, AccessKind, Invocation, OutOfRange, Race, Stuck, Undefined, Unspecified};
pub use common::{
    Assertion, DeviceInfo, DeviceKind, Error, Features, Limits, Location, MatrixTypes, Result,
};
pub use common::{Blend, Component, Filter, Topology, VertexInput, Wrap};
pub use common::{Profile, ProfileRow};
pub use half::{bf16, f16};

/// What generated code and clsl's own tests call. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::api::private::*;
}
