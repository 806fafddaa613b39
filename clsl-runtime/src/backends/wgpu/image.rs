//! Images, as wgpu's textures, and their samplers.

use super::Wgpu;
use super::commands::{Command, RenderPass, Rows};
use super::gpu::Gpu;
use crate::backends::contract::{Handle, ImageShape, downcast};
use crate::backends::opening::IS_IN_BROWSER;
use crate::common::{Error, Filter, Result, Wrap, flag_names, lock};
use clsl_ir::Format;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};
use wgpu::{Texture, TextureFormat, TextureUsages as Usages, TextureView};

pub(super) const DEPTH: TextureFormat = TextureFormat::Depth32Float;

/// What an image's [`Handle`] holds.
pub(super) struct DeviceImage {
    pub texture: Texture,
    pub view: TextureView,
    pub shape: ImageShape,
    /// WebGPU cannot filter depths, so they are copied through this buffer to this image of floats.
    filterable: OnceLock<(wgpu::Buffer, Box<DeviceImage>)>,
}

#[derive(Default)]
pub(super) struct Samplers(Mutex<HashMap<(Filter, Wrap), wgpu::Sampler>>);

pub(super) fn of(handle: &Handle) -> &DeviceImage {
    downcast(handle)
}

pub(super) fn format(format: Format) -> TextureFormat {
    match format {
        Format::Rgba8 => TextureFormat::Rgba8Unorm,
        Format::Rgba16f => TextureFormat::Rgba16Float,
        Format::Rgba32f => TextureFormat::Rgba32Float,
        Format::R32f => TextureFormat::R32Float,
        Format::R32ui => TextureFormat::R32Uint,
        Format::R32i => TextureFormat::R32Sint,
    }
}

/// Whether the format's floats are too wide for every device to filter and to blend.
pub(super) fn is_wide(format: Format) -> bool {
    matches!(format, Format::R32f | Format::Rgba32f)
}

impl DeviceImage {
    pub fn over(texture: Texture, shape: ImageShape) -> DeviceImage {
        let first_level =
            wgpu::TextureViewDescriptor { mip_level_count: Some(1), ..Default::default() };
        let view = texture.create_view(&first_level);
        DeviceImage { texture, view, shape, filterable: OnceLock::new() }
    }

    fn new(device: &wgpu::Device, shape: ImageShape, format: TextureFormat) -> DeviceImage {
        let mut usage = Usages::COPY_SRC | Usages::TEXTURE_BINDING;
        usage.set(Usages::STORAGE_BINDING | Usages::COPY_DST, format != DEPTH);
        usage.set(Usages::RENDER_ATTACHMENT, shape.dimensions == 2);
        let [width, height, depth_or_array_layers] = shape.size;
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers },
            mip_level_count: 1,
            sample_count: 1,
            dimension: dimension(shape.dimensions),
            format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        DeviceImage::over(texture, shape)
    }

    /// Only a texture that an application made can lack one.
    pub fn check_usage(&self, needed: Usages) -> Result<()> {
        if self.texture.usage().contains(needed) {
            return Ok(());
        }
        let names = flag_names(needed.iter_names());
        Err(Error::invalid(format!("the wgpu texture lacks the usage {names}")))
    }

    pub fn row_bytes(&self) -> usize {
        self.shape.size[0] as usize * self.shape.texel_bytes() as usize
    }

    /// All its rows, in order, in boxes of about `bytes` bytes. Depths can only be copied whole.
    pub fn pieces(&self, bytes: u64) -> Vec<Rows> {
        let (whole, [_, height, depth]) = (self.all_rows(), self.shape.size);
        if self.texture.format() == DEPTH {
            return vec![whole];
        }
        let rows = (bytes / u64::from(whole.stride)).max(1) as u32;
        let (rows, layers) = (rows.min(height), (rows / height).max(1));
        let piece = |y: u32, z: u32| {
            let (height, depth_or_array_layers) = (rows.min(height - y), layers.min(depth - z));
            let size = wgpu::Extent3d { height, depth_or_array_layers, ..whole.size };
            Rows { origin: wgpu::Origin3d { x: 0, y, z }, size, ..whole.clone() }
        };
        let layer = |z| (0..height).step_by(rows as usize).map(move |y| piece(y, z));
        (0..depth).step_by(layers as usize).flat_map(layer).collect()
    }

    fn all_rows(&self) -> Rows {
        let stride = (self.row_bytes() as u32).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let (texture, size) = (self.texture.clone(), self.texture.size());
        Rows { texture, origin: wgpu::Origin3d::ZERO, size, stride }
    }
}

pub(super) fn dimension(dimensions: u32) -> wgpu::TextureDimension {
    if dimensions == 3 { wgpu::TextureDimension::D3 } else { wgpu::TextureDimension::D2 }
}

impl Wgpu {
    pub(super) fn allocate_image(
        &self,
        shape: ImageShape,
        format: TextureFormat,
    ) -> Result<DeviceImage> {
        let subject = format!("an image of {} bytes", shape.bytes());
        self.with_room(|| self.gpu.attempt(&subject, |it| DeviceImage::new(it, shape, format)))
    }

    pub(super) fn make_depth_image(&self, shape: ImageShape) -> Result<Handle> {
        let image = self.allocate_image(shape, DEPTH)?;
        let depth = Some((image.view.clone(), wgpu::LoadOp::Clear(1.0)));
        let pass = RenderPass { color: None, depth, shapes: None };
        self.stream.add(vec![Command::Render(Box::new(pass))])?;
        Ok(Arc::new(image))
    }

    /// The view through which a shader samples `image`, after any commands that this adds.
    pub(super) fn sampled_view(
        &self,
        image: &DeviceImage,
        filter: Filter,
        commands: &mut Vec<Command>,
    ) -> Result<TextureView> {
        image.check_usage(Usages::TEXTURE_BINDING)?;
        let format = image.shape.format;
        let filters_wide = self.abilities.features.contains(wgpu::Features::FLOAT32_FILTERABLE);
        if filter == Filter::Linear && is_wide(format) && !filters_wide {
            let device = &self.abilities.info.name;
            return Err(Error::invalid(format!(
                "{device} has no `Filter::Linear` for {format:?} images"
            )));
        }
        if filter == Filter::Nearest || image.texture.format() != DEPTH {
            return Ok(image.view.clone());
        }
        let (between, floats) = match image.filterable.get() {
            Some(made) => made,
            None => {
                let between = self.temporary(image.all_rows().bytes())?.buffer;
                let floats = self.allocate_image(image.shape, TextureFormat::R32Float)?;
                image.filterable.get_or_init(|| (between, Box::new(floats)))
            }
        };
        commands.push(Command::FromTexture(image.all_rows(), between.clone()));
        commands.push(Command::ToTexture(between.clone(), floats.all_rows()));
        Ok(floats.view.clone())
    }

    pub(super) fn sampler(&self, filter: Filter, wrap: Wrap) -> Result<wgpu::Sampler> {
        let mut samplers = lock(&self.samplers.0);
        if let Some(sampler) = samplers.get(&(filter, wrap)) {
            return Ok(sampler.clone());
        }
        let between = match filter {
            Filter::Nearest => wgpu::FilterMode::Nearest,
            Filter::Linear => wgpu::FilterMode::Linear,
        };
        let outside = match wrap {
            Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
            Wrap::Repeat => wgpu::AddressMode::Repeat,
            Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        };
        let description = wgpu::SamplerDescriptor {
            address_mode_u: outside,
            address_mode_v: outside,
            mag_filter: between,
            min_filter: between,
            ..Default::default()
        };
        let sampler =
            self.gpu.attempt("a sampler", |device| device.create_sampler(&description))?;
        Ok(samplers.entry((filter, wrap)).or_insert(sampler).clone())
    }
}

/// Whether one shader may both load and store an image of any format. Only the adapter says so, and
/// an application gives only its device, so this binds one of each to see.
pub(super) fn can_read_and_write_all(gpu: &Gpu) -> bool {
    let needed = wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES;
    if IS_IN_BROWSER || !gpu.device.features().contains(needed) {
        return false;
    }
    let bind = |device: &wgpu::Device, ours| {
        let shape = ImageShape { format: ours, dimensions: 2, size: [1; 3] };
        let image = DeviceImage::new(device, shape, format(ours));
        let ty = wgpu::BindingType::StorageTexture {
            access: wgpu::StorageTextureAccess::ReadWrite,
            format: format(ours),
            view_dimension: wgpu::TextureViewDimension::D2,
        };
        let visibility = wgpu::ShaderStages::COMPUTE;
        let entries = &[wgpu::BindGroupLayoutEntry { binding: 0, visibility, ty, count: None }];
        let layout = &device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let resource = wgpu::BindingResource::TextureView(&image.view);
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource }];
        device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    };
    let formats = [Format::Rgba8, Format::Rgba16f, Format::Rgba32f];
    gpu.attempt("a trial", |device| formats.map(|format| bind(device, format))).is_ok()
}
