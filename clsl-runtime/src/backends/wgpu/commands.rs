//! The steps of work that wait in a batch, and how they are encoded.
//!
//! They are kept as data until the batch is submitted. So one call's steps stay together, a row of
//! dispatches shares one pass, and all that wgpu can refuse happens inside one error scope.

use super::render::RenderPass;
use crate::backends::contract::Part;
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
    /// Each of these two has the byte of its buffer at which the rows start.
    ToTexture(Buffer, u64, Rows),
    FromTexture(Rows, Buffer, u64),
    BetweenTextures(Rows, Rows),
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

/// A box of a texture's texels, whose rows lie `stride` bytes apart in a buffer.
#[derive(Clone)]
pub(super) struct Rows {
    pub texture: wgpu::Texture,
    pub part: Part,
    pub stride: u32,
}

/// Encodes one batch.
pub(super) struct Encoding<'a> {
    pub device: &'a wgpu::Device,
    /// Where the [staged](Bytes::Staged) bytes will be when the batch runs.
    pub stage: &'a Buffer,
    pub staged: Vec<u8>,
    /// The render passes' hidden blocks, which have a buffer of their own.
    pub blocks: Vec<u8>,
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
            Command::Render(pass) => pass.blocks.len() as u64,
            Command::Labels(..) | Command::BetweenTextures(..) => 0,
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

impl From<RenderPass> for Command {
    fn from(pass: RenderPass) -> Command {
        Command::Render(Box::new(pass))
    }
}

impl Rows {
    pub fn count(&self) -> u64 {
        u64::from(self.part.size[1]) * u64::from(self.part.size[2])
    }

    /// Their size in a buffer.
    pub fn bytes(&self) -> u64 {
        self.count() * u64::from(self.stride)
    }

    fn size(&self) -> wgpu::Extent3d {
        let [width, height, depth_or_array_layers] = self.part.size;
        wgpu::Extent3d { width, height, depth_or_array_layers }
    }

    fn in_texture(&self) -> wgpu::TexelCopyTextureInfo<'_> {
        let Part { level: mip_level, origin: [x, y, z], .. } = self.part;
        wgpu::TexelCopyTextureInfo {
            mip_level,
            origin: wgpu::Origin3d { x, y, z },
            ..self.texture.as_image_copy()
        }
    }

    fn in_buffer<'a>(&self, buffer: &'a Buffer, offset: u64) -> wgpu::TexelCopyBufferInfo<'a> {
        let (bytes_per_row, rows_per_image) = (Some(self.stride), Some(self.part.size[1]));
        let layout = wgpu::TexelCopyBufferLayout { offset, bytes_per_row, rows_per_image };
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
                Command::ToTexture(from, offset, to) => {
                    encoder.copy_buffer_to_texture(
                        to.in_buffer(from, *offset),
                        to.in_texture(),
                        to.size(),
                    );
                }
                Command::FromTexture(from, to, offset) => {
                    encoder.copy_texture_to_buffer(
                        from.in_texture(),
                        from.in_buffer(to, *offset),
                        from.size(),
                    );
                }
                Command::BetweenTextures(from, to) => {
                    encoder.copy_texture_to_texture(from.in_texture(), to.in_texture(), to.size());
                }
                Command::Render(pass) => {
                    pass.encode(encoder, self.blocks.len() as u32);
                    self.blocks.extend_from_slice(&pass.blocks);
                }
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
