//! Images, as wgpu's textures, with their views and samplers.

use super::Wgpu;
use super::commands::{Command, Rows};
use super::formats::{SELDOM_STORED, format};
use super::render::{ColorTarget, RenderPass};
use crate::backends::contract::{Facet, Handle, ImageShape, Part, Sampler, downcast};
use crate::common::{Compare, Error, Features, Filter, Result, Wrap, flag_names, lock};
use clsl_ir::{Format, ImageKind};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use wgpu::{Texture, TextureUsages as Usages, TextureView, TextureViewDimension};

/// What an image's [`Handle`] holds.
pub(super) struct DeviceImage {
    pub texture: Texture,
    pub shape: ImageShape,
    whole: TextureView,
    /// The other views that have been used.
    views: Mutex<HashMap<Facet, TextureView>>,
    /// WebGPU cannot filter depths, so they are copied through this buffer to this image of floats.
    filterable: OnceLock<(wgpu::Buffer, Box<DeviceImage>)>,
}

#[derive(Default)]
pub(super) struct Samplers(Mutex<HashMap<Sampler, wgpu::Sampler>>);

pub(super) fn of(handle: &Handle) -> &DeviceImage {
    downcast(handle)
}

pub(super) fn dimension(kind: ImageKind) -> wgpu::TextureDimension {
    if kind == ImageKind::Volume { wgpu::TextureDimension::D3 } else { wgpu::TextureDimension::D2 }
}

pub(super) fn view_dimension(kind: ImageKind) -> TextureViewDimension {
    match kind {
        ImageKind::Flat => TextureViewDimension::D2,
        ImageKind::Volume => TextureViewDimension::D3,
        ImageKind::Array => TextureViewDimension::D2Array,
        ImageKind::Cube => TextureViewDimension::Cube,
    }
}

fn create_view(texture: &Texture, shape: ImageShape, facet: Facet) -> TextureView {
    let (kind, levels, layer) = match (facet, shape.kind) {
        (Facet::Whole, kind) => (kind, 0..shape.levels, None),
        (Facet::Level(level), ImageKind::Cube) => (ImageKind::Array, level..level + 1, None),
        (Facet::Level(level), kind) => (kind, level..level + 1, None),
        (Facet::Layer { level, layer }, _) => (ImageKind::Flat, level..level + 1, Some(layer)),
    };
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(view_dimension(kind)),
        base_mip_level: levels.start,
        mip_level_count: Some(levels.len() as u32),
        base_array_layer: layer.unwrap_or(0),
        array_layer_count: layer.map(|_| 1),
        ..Default::default()
    })
}

impl DeviceImage {
    pub fn over(texture: Texture, shape: ImageShape) -> DeviceImage {
        let (whole, (views, filterable)) =
            (create_view(&texture, shape, Facet::Whole), Default::default());
        DeviceImage { texture, shape, whole, views, filterable }
    }

    /// Only a texture that an application made can lack one.
    pub fn check_usage(&self, needed: Usages) -> Result<()> {
        if self.texture.usage().contains(needed) {
            return Ok(());
        }
        let names = flag_names(needed.iter_names());
        Err(Error::invalid(format!("the wgpu texture lacks the usage {names}")))
    }

    pub fn rows(&self, part: Part) -> Rows {
        let row_bytes = part.size[0] * self.shape.format.bytes();
        let stride = row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        Rows { texture: self.texture.clone(), part, stride }
    }

    /// All the rows of `part`, in order, in boxes of about `bytes` bytes.
    pub fn pieces(&self, part: Part, bytes: u64) -> Vec<Rows> {
        let (whole, [x, top, front], [width, height, depth]) =
            (self.rows(part), part.origin, part.size);
        let rows = (bytes / u64::from(whole.stride)).max(1) as u32;
        let (rows, layers) = (rows.min(height), (rows / height).max(1));
        let piece = |y: u32, z: u32| {
            let size = [width, rows.min(height - y), layers.min(depth - z)];
            Rows { part: Part { origin: [x, top + y, front + z], size, ..part }, ..whole.clone() }
        };
        let layer = |z| (0..height).step_by(rows as usize).map(move |y| piece(y, z));
        (0..depth).step_by(layers as usize).flat_map(layer).collect()
    }
}

impl Wgpu {
    pub(super) fn make_image(&self, shape: ImageShape) -> Result<Handle> {
        let image = self.allocate_image(shape)?;
        if shape.format == Format::Depth {
            let layers = (0..shape.levels).flat_map(|level| {
                (0..shape.layers()).map(move |layer| Facet::Layer { level, layer })
            });
            let clear = |facet| {
                let depth = Some((self.view(&image, facet)?, wgpu::LoadOp::Clear(1.0)));
                Ok(RenderPass { depth, ..RenderPass::default() }.into())
            };
            self.stream.add(layers.map(clear).collect::<Result<_>>()?)?;
        }
        Ok(Arc::new(image))
    }

    fn allocate_image(&self, shape: ImageShape) -> Result<DeviceImage> {
        let mut usage = Usages::RENDER_ATTACHMENT;
        usage
            .set(Usages::COPY_SRC | Usages::COPY_DST | Usages::TEXTURE_BINDING, shape.samples == 1);
        let has_all = self.abilities.info.features.contains(Features::EXTENDED_IMAGE_FORMATS);
        let is_stored = Format::STORED.contains(&shape.format)
            && (has_all || !SELDOM_STORED.contains(&shape.format));
        usage.set(Usages::STORAGE_BINDING, is_stored && shape.samples == 1);
        // Only its mipmaps are drawn.
        if shape.kind == ImageKind::Volume && shape.levels == 1 {
            usage -= Usages::RENDER_ATTACHMENT;
        }
        let [width, height, depth_or_array_layers] = shape.size;
        let description = wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers },
            mip_level_count: shape.levels,
            sample_count: shape.samples,
            dimension: dimension(shape.kind),
            format: format(shape.format),
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        let subject = format!("an image of {} bytes", shape.bytes());
        let create =
            |device: &wgpu::Device| DeviceImage::over(device.create_texture(&description), shape);
        self.with_room(|| self.gpu.attempt(&subject, create))
    }

    pub(super) fn view(&self, image: &DeviceImage, facet: Facet) -> Result<TextureView> {
        if image.shape.is_whole(facet) {
            return Ok(image.whole.clone());
        }
        let mut views = lock(&image.views);
        if let Some(view) = views.get(&facet) {
            return Ok(view.clone());
        }
        let view = self
            .gpu
            .attempt("a view of an image", |_| create_view(&image.texture, image.shape, facet))?;
        Ok(views.entry(facet).or_insert(view).clone())
    }

    /// One layer or slice of one level, to be drawn all over.
    pub(super) fn layer_target(
        &self,
        image: &DeviceImage,
        level: u32,
        layer: u32,
    ) -> Result<ColorTarget> {
        let is_volume = image.shape.kind == ImageKind::Volume;
        let view = self.view(
            image,
            if is_volume { Facet::Level(level) } else { Facet::Layer { level, layer } },
        )?;
        Ok(ColorTarget { slice: is_volume.then_some(layer), ..ColorTarget::cleared(view) })
    }

    /// The view through which a shader samples `image`, after any commands that this adds.
    pub(super) fn sampled_view(
        &self,
        image: &DeviceImage,
        (facet, sampler): (Facet, Sampler),
        commands: &mut Vec<Command>,
    ) -> Result<TextureView> {
        image.check_usage(Usages::TEXTURE_BINDING)?;
        let shape = image.shape;
        if shape.format != Format::Depth || !sampler.blends() || sampler.compare.is_some() {
            return self.view(image, facet);
        }
        let (between, floats) = match image.filterable.get() {
            Some(made) => made,
            None => {
                let between = self.temporary(image.rows(shape.level(0)).bytes())?.buffer;
                let floats = self.allocate_image(ImageShape { format: Format::R32f, ..shape })?;
                image.filterable.get_or_init(|| (between, Box::new(floats)))
            }
        };
        let levels = match facet {
            Facet::Whole => 0..shape.levels,
            Facet::Level(level) | Facet::Layer { level, .. } => level..level + 1,
        };
        for part in levels.map(|level| shape.level(level)) {
            commands.push(Command::FromTexture(image.rows(part), between.clone(), 0));
            commands.push(Command::ToTexture(between.clone(), 0, floats.rows(part)));
        }
        self.view(floats, facet)
    }

    pub(super) fn sampler(&self, ours: Sampler) -> Result<wgpu::Sampler> {
        let mut samplers = lock(&self.samplers.0);
        if let Some(sampler) = samplers.get(&ours) {
            return Ok(sampler.clone());
        }
        let between = match ours.filter {
            Filter::Nearest => wgpu::FilterMode::Nearest,
            Filter::Linear => wgpu::FilterMode::Linear,
        };
        let [across, down] = ours.wraps.map(|wrap| match wrap {
            Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
            Wrap::Repeat => wgpu::AddressMode::Repeat,
            Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        });
        let description = wgpu::SamplerDescriptor {
            address_mode_u: across,
            address_mode_v: down,
            address_mode_w: across,
            mag_filter: between,
            min_filter: between,
            mipmap_filter: match ours.level_filter {
                Filter::Nearest => wgpu::MipmapFilterMode::Nearest,
                Filter::Linear => wgpu::MipmapFilterMode::Linear,
            },
            compare: ours.compare.map(compare_function),
            anisotropy_clamp: ours.taps().into(),
            ..Default::default()
        };
        let sampler =
            self.gpu.attempt("a sampler", |device| device.create_sampler(&description))?;
        Ok(samplers.entry(ours).or_insert(sampler).clone())
    }
}

pub(super) fn compare_function(compare: Compare) -> wgpu::CompareFunction {
    match compare {
        Compare::Never => wgpu::CompareFunction::Never,
        Compare::Less => wgpu::CompareFunction::Less,
        Compare::Equal => wgpu::CompareFunction::Equal,
        Compare::LessOrEqual => wgpu::CompareFunction::LessEqual,
        Compare::Greater => wgpu::CompareFunction::Greater,
        Compare::NotEqual => wgpu::CompareFunction::NotEqual,
        Compare::GreaterOrEqual => wgpu::CompareFunction::GreaterEqual,
        Compare::Always => wgpu::CompareFunction::Always,
    }
}
