//! The steps of work that wait in a batch, and how they are encoded.
//!
//! They are kept as data until the batch is submitted. So one call's steps stay together, a row of
//! dispatches shares one pass, and all that wgpu can refuse happens inside one error scope.

use std::{num::NonZeroU64, sync::Arc};
use wgpu::{Buffer, CommandEncoder, TextureView};

/// No device asks more of a binding's offset.
pub(super) const STRICTEST_ALIGNMENT: u64 = 256;

pub(super) enum Command {
    /// Of whole words, between two buffers.
    Copy {
        from: Bytes,
        to: Region,
    },
    /// Of whole words.
    Clear(Region),
    Dispatch {
        pipeline: wgpu::ComputePipeline,
        group: Group,
        counts: Counts,
    },
    ToTexture(Buffer, Rows),
    FromTexture(Rows, Buffer),
    Render(Box<RenderPass>),
    /// Leaves that many of the user's labels, and enters these.
    Labels(usize, Vec<Arc<str>>),
}

/// Some bytes of a buffer.
#[derive(Clone)]
pub(super) struct Region {
    pub buffer: Buffer,
    pub offset: u64,
    pub bytes: u64,
}

pub(super) enum Bytes {
    /// Whole words, which go to the device with the batch and can only be read.
    Staged(Vec<u8>),
    In(Region),
}

pub(super) enum Counts {
    Here([u32; 3]),
    In(Buffer),
}

/// What a bind group is made of.
pub(super) struct Group {
    pub layout: wgpu::BindGroupLayout,
    pub entries: Vec<(u32, Resource)>,
}

pub(super) enum Resource {
    Bytes(Bytes),
    View(TextureView),
    Sampler(wgpu::Sampler),
}

/// A box of a texture's whole rows, which lie `stride` bytes apart in a buffer.
#[derive(Clone)]
pub(super) struct Rows {
    pub texture: wgpu::Texture,
    pub origin: wgpu::Origin3d,
    pub size: wgpu::Extent3d,
    pub stride: u32,
}

pub(super) struct RenderPass {
    pub color: Option<(TextureView, wgpu::LoadOp<wgpu::Color>)>,
    pub depth: Option<(TextureView, wgpu::LoadOp<f32>)>,
    pub shapes: Option<Shapes>,
}

pub(super) struct Shapes {
    pub pipeline: wgpu::RenderPipeline,
    pub groups: [Group; 2],
    pub indices: Option<(Region, wgpu::IndexFormat)>,
    pub vertices: u32,
    pub instances: u32,
}

/// Encodes one batch.
pub(super) struct Encoding<'a> {
    pub device: &'a wgpu::Device,
    /// Where the [staged](Bytes::Staged) bytes will be when the batch runs.
    pub stage: &'a Buffer,
    pub staged: Vec<u8>,
}

impl Region {
    pub fn whole(buffer: Buffer) -> Region {
        Region { offset: 0, bytes: buffer.size(), buffer }
    }

    pub fn end(&self) -> u64 {
        self.offset + self.bytes
    }

    /// The `bytes` bytes that start `offset` bytes into this region.
    pub fn part(&self, offset: u64, bytes: u64) -> Region {
        Region { buffer: self.buffer.clone(), offset: self.offset + offset, bytes }
    }

    /// The least region around this one that starts and ends at multiples of these.
    pub fn widened(&self, start: u64, end: u64) -> Region {
        let offset = self.offset - self.offset % start;
        let bytes = self.end().next_multiple_of(end) - offset;
        Region { buffer: self.buffer.clone(), offset, bytes }
    }

    pub fn is_aligned(&self, alignment: u64) -> bool {
        (self.offset | self.bytes).is_multiple_of(alignment)
    }
}

impl Command {
    /// The room that it needs for what it stages.
    pub fn staged_bytes(&self) -> u64 {
        match self {
            Command::Copy { from, .. } => from.staged_bytes(),
            Command::Dispatch { group, .. } => group.staged_bytes(),
            Command::Render(pass) => {
                pass.shapes.iter().flat_map(|it| &it.groups).map(Group::staged_bytes).sum()
            }
            Command::Labels(..) => 0,
            Command::Clear(_) | Command::ToTexture(..) | Command::FromTexture(..) => 0,
        }
    }
}

impl Bytes {
    fn staged_bytes(&self) -> u64 {
        let Bytes::Staged(bytes) = self else { return 0 };
        (bytes.len() as u64).next_multiple_of(STRICTEST_ALIGNMENT)
    }
}

impl Group {
    fn staged_bytes(&self) -> u64 {
        let of = |(_, resource): &(u32, Resource)| match resource {
            Resource::Bytes(bytes) => bytes.staged_bytes(),
            _ => 0,
        };
        self.entries.iter().map(of).sum()
    }
}

impl Rows {
    pub fn count(&self) -> u64 {
        u64::from(self.size.height) * u64::from(self.size.depth_or_array_layers)
    }

    /// Their size in a buffer.
    pub fn bytes(&self) -> u64 {
        self.count() * u64::from(self.stride)
    }

    fn in_texture(&self) -> wgpu::TexelCopyTextureInfo<'_> {
        wgpu::TexelCopyTextureInfo { origin: self.origin, ..self.texture.as_image_copy() }
    }

    fn in_buffer<'a>(&self, buffer: &'a Buffer) -> wgpu::TexelCopyBufferInfo<'a> {
        let (bytes_per_row, rows_per_image) = (Some(self.stride), Some(self.size.height));
        let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image };
        wgpu::TexelCopyBufferInfo { buffer, layout }
    }
}

impl<'a> Encoding<'a> {
    pub fn encode(&mut self, encoder: &mut CommandEncoder, commands: &'a [Command]) {
        let is_dispatch = |command: &Command| matches!(command, Command::Dispatch { .. });
        for run in commands.chunk_by(|first, next| is_dispatch(first) && is_dispatch(next)) {
            match &run[0] {
                Command::Dispatch { .. } => self.compute(encoder, run),
                Command::Copy { from, to } => {
                    let wgpu::BufferBinding { buffer, offset, .. } = self.place(from);
                    encoder.copy_buffer_to_buffer(buffer, offset, &to.buffer, to.offset, to.bytes);
                }
                Command::Clear(to) => encoder.clear_buffer(&to.buffer, to.offset, Some(to.bytes)),
                Command::ToTexture(from, to) => {
                    encoder.copy_buffer_to_texture(to.in_buffer(from), to.in_texture(), to.size);
                }
                Command::FromTexture(from, to) => {
                    encoder.copy_texture_to_buffer(
                        from.in_texture(),
                        from.in_buffer(to),
                        from.size,
                    );
                }
                Command::Render(pass) => self.render(encoder, pass),
                Command::Labels(leaves, enters) => {
                    (0..*leaves).for_each(|_| encoder.pop_debug_group());
                    enters.iter().for_each(|name| encoder.push_debug_group(name));
                }
            }
        }
    }

    fn compute(&mut self, encoder: &mut CommandEncoder, dispatches: &'a [Command]) {
        let mut pass = encoder.begin_compute_pass(&Default::default());
        for dispatch in dispatches {
            let Command::Dispatch { pipeline, group, counts } = dispatch else { continue };
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, &self.bind_group(group), &[]);
            match counts {
                &Counts::Here([x, y, z]) => pass.dispatch_workgroups(x, y, z),
                Counts::In(buffer) => pass.dispatch_workgroups_indirect(buffer, 0),
            }
        }
    }

    fn render(&mut self, encoder: &mut CommandEncoder, description: &'a RenderPass) {
        let (RenderPass { color, depth, shapes }, store) = (description, wgpu::StoreOp::Store);
        let color = color.as_ref().map(|&(ref view, load)| wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load, store },
        });
        let depth =
            depth.as_ref().map(|&(ref view, load)| wgpu::RenderPassDepthStencilAttachment {
                view,
                depth_ops: Some(wgpu::Operations { load, store }),
                stencil_ops: None,
            });
        let colors: Vec<_> = color.into_iter().map(Some).collect();
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &colors,
            depth_stencil_attachment: depth,
            ..Default::default()
        });
        let Some(Shapes { pipeline, groups, indices, vertices, instances }) = shapes else {
            return;
        };
        pass.set_pipeline(pipeline);
        for (index, group) in (0..).zip(groups) {
            pass.set_bind_group(index, &self.bind_group(group), &[]);
        }
        let Some((indices, format)) = indices else {
            return pass.draw(0..*vertices, 0..*instances);
        };
        pass.set_index_buffer(indices.buffer.slice(indices.offset..indices.end()), *format);
        pass.draw_indexed(0..*vertices, 0, 0..*instances);
    }

    fn bind_group(&mut self, Group { layout, entries }: &'a Group) -> wgpu::BindGroup {
        let entry = |&(binding, ref resource): &'a (u32, Resource)| {
            let resource = match resource {
                Resource::Bytes(bytes) => wgpu::BindingResource::Buffer(self.place(bytes)),
                Resource::View(view) => wgpu::BindingResource::TextureView(view),
                Resource::Sampler(sampler) => wgpu::BindingResource::Sampler(sampler),
            };
            wgpu::BindGroupEntry { binding, resource }
        };
        let entries: &Vec<_> = &entries.iter().map(entry).collect();
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries })
    }

    fn place(&mut self, bytes: &'a Bytes) -> wgpu::BufferBinding<'a> {
        let (buffer, offset, size) = match bytes {
            Bytes::In(region) => (&region.buffer, region.offset, region.bytes),
            Bytes::Staged(bytes) => {
                let offset = self.staged.len().next_multiple_of(STRICTEST_ALIGNMENT as usize);
                self.staged.resize(offset, 0);
                self.staged.extend(bytes);
                (self.stage, offset as u64, bytes.len() as u64)
            }
        };
        wgpu::BufferBinding { buffer, offset, size: NonZeroU64::new(size) }
    }
}
