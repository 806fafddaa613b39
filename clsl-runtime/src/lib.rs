//! The devices that run clsl's shaders. Use the crate `clsl`, which re-exports all of this.

// The layers, from the top. Each imports only from those below it.
mod api;

mod plan;

mod backends;

mod common;

pub use api::buffer::{Buffer, Shaped, ShapedMut, Slice, View, ViewMut};
pub use api::device::Device;
pub use api::draw::{Canvas, FragmentShader, Geometry, Multisampled, Pass, Targets, VertexShader};
pub use api::gradients::Gradients;
pub use api::graph::{Graph, Uniform};
pub use api::image::{Bgra8, Bgra8Srgb, Depth, ImageFormat, R8, R16f, R32f, R32i, R32ui, Rg8};
pub use api::image::{DepthImage, Face, Image, Image3d, ImageArray, ImageCube, Region, RegionMut};
pub use api::image::{Rg16f, Rg32f, Rgba8, Rgba8Srgb, Rgba16f, Rgba32f};
pub use api::image::{
    Shadow, ShadowArray, ShadowCube, Texture, Texture3d, TextureArray, TextureCube,
};
pub use api::shader::{BindingKind, LayoutEntry, Shader, Stages};
pub use api::size::{Covering, DispatchSize, Extent, Indirect, Invocations, Workgroups};
pub use api::staging::Staging;
#[cfg(feature = "surface")]
pub use api::surface::Surface;
#[cfg(feature = "wgpu")]
pub use api::wgsl::Wgsl;
pub use backends::host::HostOptions;
pub use bytemuck::Pod;
pub use common::{Access, AccessKind, Invocation, OutOfRange, Race, Stuck, Undefined, Unspecified};
pub use common::{
    Assertion, DeviceInfo, DeviceKind, Error, Features, Limits, Location, MatrixTypes, Result,
};
pub use common::{Blend, Compare, Component, Filter, Topology, VertexInput, Wrap};
pub use common::{Profile, ProfileRow};
pub use half::{bf16, f16};

/// What generated code and clsl's own tests call. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::api::private::*;
}
