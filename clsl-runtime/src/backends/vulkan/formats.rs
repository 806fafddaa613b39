//! Our formats as Vulkan's, and what the device can do with each.

use super::gpu::Gpu;
use crate::backends::contract::{FormatAbilities, ImageShape};
use clsl_ir::{Format, ImageKind};
use vulkano::format::{Format as Theirs, FormatFeatures};
use vulkano::image::{ImageFormatInfo, ImageUsage};

const COPIED: ImageUsage = ImageUsage::TRANSFER_SRC.union(ImageUsage::TRANSFER_DST);

pub(super) fn vulkano_format(format: Format) -> Theirs {
    match format {
        Format::R8 => Theirs::R8_UNORM,
        Format::Rg8 => Theirs::R8G8_UNORM,
        Format::Rgba8 => Theirs::R8G8B8A8_UNORM,
        Format::Rgba8Srgb => Theirs::R8G8B8A8_SRGB,
        Format::Bgra8 => Theirs::B8G8R8A8_UNORM,
        Format::Bgra8Srgb => Theirs::B8G8R8A8_SRGB,
        Format::R16f => Theirs::R16_SFLOAT,
        Format::Rg16f => Theirs::R16G16_SFLOAT,
        Format::Rgba16f => Theirs::R16G16B16A16_SFLOAT,
        Format::R32f => Theirs::R32_SFLOAT,
        Format::Rg32f => Theirs::R32G32_SFLOAT,
        Format::Rgba32f => Theirs::R32G32B32A32_SFLOAT,
        Format::R32ui => Theirs::R32_UINT,
        Format::R32i => Theirs::R32_SINT,
        Format::Depth => Theirs::D32_SFLOAT,
    }
}

fn features(gpu: &Gpu, format: Format) -> FormatFeatures {
    let properties = gpu.device().physical_device().format_properties(vulkano_format(format));
    properties.map_or(FormatFeatures::empty(), |it| it.optimal_tiling_features)
}

fn attachment(format: Format) -> ImageUsage {
    if format == Format::Depth {
        ImageUsage::DEPTH_STENCIL_ATTACHMENT
    } else {
        ImageUsage::COLOR_ATTACHMENT
    }
}

/// All that an image of this shape may be used for.
pub(super) fn usage(gpu: &Gpu, ImageShape { format, kind, samples, .. }: ImageShape) -> ImageUsage {
    if samples > 1 {
        return COPIED | attachment(format);
    }
    let mut usage = COPIED | ImageUsage::SAMPLED;
    if Format::STORED.contains(&format)
        && features(gpu, format).contains(FormatFeatures::STORAGE_IMAGE)
    {
        usage |= ImageUsage::STORAGE;
    }
    if kind == ImageKind::Volume { usage } else { usage | attachment(format) }
}

pub(super) fn abilities(gpu: &Gpu, format: Format) -> FormatAbilities {
    let has = |feature| features(gpu, format).contains(feature);
    let (filters, physical) =
        (has(FormatFeatures::SAMPLED_IMAGE_FILTER_LINEAR), gpu.device().physical_device());
    let drawn = ImageFormatInfo {
        format: vulkano_format(format),
        usage: COPIED | attachment(format),
        ..Default::default()
    };
    let counts = physical.image_format_properties(drawn).ok().flatten().map(|it| it.sample_counts);
    FormatAbilities {
        filters,
        // Vulkan asks no more of a format than that it can be compared.
        compares_filtered: true,
        makes_mipmaps: filters && has(FormatFeatures::BLIT_SRC | FormatFeatures::BLIT_DST),
        blends: has(FormatFeatures::COLOR_ATTACHMENT_BLEND),
        resolves: true,
        samples: counts.map_or(0, |counts| ash::vk::SampleCountFlags::from(counts).as_raw()) | 1,
    }
}
