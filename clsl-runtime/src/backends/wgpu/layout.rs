//! A module's slots, as a bind group's layout.

use super::{formats, image::view_dimension};
use clsl_ir::wgsl::{Slot, SlotKind};
use clsl_ir::{Access, Stage};
use std::num::NonZeroU64;
use wgpu::{BindGroupLayoutEntry, BindingType, BufferBindingType};

/// `is_filtered` says whether the texture at a binding has a linear sampler.
pub(crate) fn layout_entries(
    slots: &[Slot],
    stage: Stage,
    is_filtered: impl Fn(u32) -> bool,
) -> Vec<BindGroupLayoutEntry> {
    let visibility = match stage {
        Stage::Compute => wgpu::ShaderStages::COMPUTE,
        Stage::Vertex => wgpu::ShaderStages::VERTEX,
        Stage::Fragment => wgpu::ShaderStages::FRAGMENT,
    };
    let entry = |slot: &Slot| {
        let ty = binding_type(slot, &is_filtered);
        BindGroupLayoutEntry { binding: slot.binding, visibility, ty, count: None }
    };
    slots.iter().map(entry).collect()
}

fn binding_type(slot: &Slot, is_filtered: impl Fn(u32) -> bool) -> BindingType {
    let buffer = |ty, least_bytes: u32| {
        let min_binding_size = NonZeroU64::new(least_bytes.into());
        BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size }
    };
    match slot.kind {
        SlotKind::Uniforms { bytes } => buffer(BufferBindingType::Uniform, bytes),
        SlotKind::Buffer { is_written, stride } => {
            buffer(BufferBindingType::Storage { read_only: !is_written }, stride)
        }
        SlotKind::Image { kind, format, access } => BindingType::StorageTexture {
            access: match access {
                Access::Read => wgpu::StorageTextureAccess::ReadOnly,
                Access::Write => wgpu::StorageTextureAccess::WriteOnly,
                Access::ReadWrite => wgpu::StorageTextureAccess::ReadWrite,
            },
            format: formats::format(format),
            view_dimension: view_dimension(kind),
        },
        SlotKind::Texture { kind, compares } => BindingType::Texture {
            sample_type: match compares {
                true => wgpu::TextureSampleType::Depth,
                false => wgpu::TextureSampleType::Float { filterable: is_filtered(slot.binding) },
            },
            view_dimension: view_dimension(kind),
            multisampled: false,
        },
        SlotKind::Sampler { texture, compares } => {
            BindingType::Sampler(match is_filtered(texture) {
                _ if compares => wgpu::SamplerBindingType::Comparison,
                true => wgpu::SamplerBindingType::Filtering,
                false => wgpu::SamplerBindingType::NonFiltering,
            })
        }
    }
}
