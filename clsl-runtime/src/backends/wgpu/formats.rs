//! Our formats as wgpu's, and what the device can do with each.

use super::gpu::Gpu;
use crate::backends::contract::FormatAbilities;
use crate::backends::opening::IS_IN_BROWSER;
use clsl_ir::{Format, Scalar};
use wgpu::{Features, StorageTextureAccess, TextureFormat, TextureUsages as Usages};

pub(super) fn format(format: Format) -> TextureFormat {
    match format {
        Format::R8 => TextureFormat::R8Unorm,
        Format::Rg8 => TextureFormat::Rg8Unorm,
        Format::Rgba8 => TextureFormat::Rgba8Unorm,
        Format::Rgba8Srgb => TextureFormat::Rgba8UnormSrgb,
        Format::Bgra8 => TextureFormat::Bgra8Unorm,
        Format::Bgra8Srgb => TextureFormat::Bgra8UnormSrgb,
        Format::R16f => TextureFormat::R16Float,
        Format::Rg16f => TextureFormat::Rg16Float,
        Format::Rgba16f => TextureFormat::Rgba16Float,
        Format::R32f => TextureFormat::R32Float,
        Format::Rg32f => TextureFormat::Rg32Float,
        Format::Rgba32f => TextureFormat::Rgba32Float,
        Format::R32ui => TextureFormat::R32Uint,
        Format::R32i => TextureFormat::R32Sint,
        Format::Depth => TextureFormat::Depth32Float,
    }
}

/// The formats that WebGPU stores to only as an option.
pub(super) const SELDOM_STORED: [Format; 4] =
    [Format::R8, Format::Rg8, Format::R16f, Format::Rg16f];

/// Only the adapter says what more a format allows than WebGPU promises, and an application gives
/// only its device. So each is tried to see, except in a browser, where a failure ends the device.
fn allows<T>(gpu: &Gpu, trial: impl FnOnce(&wgpu::Device) -> T) -> bool {
    let needed = Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES;
    !IS_IN_BROWSER
        && gpu.device.features().contains(needed)
        && gpu.attempt("a trial", trial).is_ok()
}

fn speck(
    device: &wgpu::Device,
    ours: Format,
    sample_count: u32,
    usage: Usages,
) -> wgpu::TextureView {
    let description = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d::default(),
        mip_level_count: 1,
        sample_count,
        dimension: wgpu::TextureDimension::D2,
        format: format(ours),
        usage,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    device.create_texture(&description).create_view(&Default::default())
}

/// Whether one shader may both load and store an image of each of `formats`.
pub(super) fn can_read_and_write(gpu: &Gpu, formats: &[Format]) -> bool {
    let bind = |device: &wgpu::Device, ours| {
        let (access, view_dimension) =
            (StorageTextureAccess::ReadWrite, wgpu::TextureViewDimension::D2);
        let ty = wgpu::BindingType::StorageTexture { access, format: format(ours), view_dimension };
        let visibility = wgpu::ShaderStages::COMPUTE;
        let entries = &[wgpu::BindGroupLayoutEntry { binding: 0, visibility, ty, count: None }];
        let layout = &device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let view = speck(device, ours, 1, Usages::STORAGE_BINDING);
        let entries = &[wgpu::BindGroupEntry {
            binding: 0,
            resource: wgpu::BindingResource::TextureView(&view),
        }];
        let _ =
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
    };
    allows(gpu, |device| formats.iter().for_each(|&format| bind(device, format)))
}

pub(super) fn abilities(gpu: &Gpu, ours: Format) -> FormatAbilities {
    let features = gpu.device.features();
    let is_narrow = matches!(ours.layout().0, Scalar::Uint8 | Scalar::Half);
    let is_wide = ours.layout().0 == Scalar::Float;
    let promised = format(ours).guaranteed_format_features(features).flags;
    let has = |count: &u32| {
        promised.sample_count_supported(*count)
            || allows(gpu, |device| speck(device, ours, *count, Usages::RENDER_ATTACHMENT))
    };
    FormatAbilities {
        filters: is_narrow || (is_wide && features.contains(Features::FLOAT32_FILTERABLE)),
        compares_filtered: true,
        makes_mipmaps: true,
        blends: is_narrow || (is_wide && features.contains(Features::FLOAT32_BLENDABLE)),
        resolves: is_narrow,
        samples: [1, 2, 4, 8, 16].into_iter().filter(has).sum(),
    }
}
