//! The commands that copy, shrink and resolve parts of images.

use super::barrier::Phase;
use super::image::{DeviceImage, GENERAL, aspect};
use super::memory::raw_buffer;
use super::recorder::{Recorder, whole};
use super::transfer::Direction;
use crate::backends::contract::{Handle, Part, Span, Texels, downcast};
use ash::vk;
use clsl_ir::ImageKind;
use std::ops::Range;

/// A part of an image, as Vulkan names it: with a volume's slices in the box, and layers apart from it.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub image: vk::Image,
    pub layers: vk::ImageSubresourceLayers,
    offset: vk::Offset3D,
    extent: vk::Extent3D,
}

impl Place {
    pub fn of(handle: &Handle, Part { level, origin: [x, y, z], size }: Part) -> Place {
        let (image, [width, height, depth]) = (downcast::<DeviceImage>(handle), size);
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(aspect(image.shape.format));
        let (layers, z, depth) = match image.shape.kind {
            ImageKind::Volume => (layers.layer_count(1), z, depth),
            _ => (layers.base_array_layer(z).layer_count(depth), 0, 1),
        };
        let offset = vk::Offset3D { x: x as i32, y: y as i32, z: z as i32 };
        Place {
            image: image.raw(),
            layers: layers.mip_level(level),
            offset,
            extent: vk::Extent3D { width, height, depth },
        }
    }

    /// The two corners of a box that starts at the origin.
    pub fn corners(&self) -> [vk::Offset3D; 2] {
        let vk::Extent3D { width, height, depth } = self.extent;
        [
            vk::Offset3D::default(),
            vk::Offset3D { x: width as i32, y: height as i32, z: depth as i32 },
        ]
    }
}

impl Recorder<'_> {
    pub fn copy_image(&mut self, from: Texels, to: Texels) {
        self.touch_images(from.image, to.image);
        let (source, target) = (Place::of(from.image, from.part), Place::of(to.image, to.part));
        let region = [vk::ImageCopy {
            src_subresource: source.layers,
            src_offset: source.offset,
            dst_subresource: target.layers,
            dst_offset: target.offset,
            // Between a volume and layers, it is the volume's.
            extent: vk::Extent3D {
                depth: source.extent.depth.max(target.extent.depth),
                ..target.extent
            },
        }];
        let (raw, commands) = (&self.gpu.raw, self.sheet.commands);
        // SAFETY: the sheet is open and holds the images, and the parts are within them and apart.
        unsafe {
            raw.cmd_copy_image(commands, source.image, GENERAL, target.image, GENERAL, &region)
        }
    }

    /// Copies between `texels` and a buffer of the device's.
    pub fn copy_texels(&mut self, direction: Direction, texels: Texels, span: Span) {
        let to_image = direction == Direction::ToDevice;
        self.touch(
            [(whole(texels.image), Phase::Transfer, to_image), (span, Phase::Transfer, !to_image)]
                .into_iter(),
        );
        self.copy_rows(
            direction,
            texels,
            0..span.bytes as usize,
            (raw_buffer(span.buffer), span.offset),
        );
    }

    /// Copies between whole rows, given as `bytes` of the packed texels, and a buffer's bytes from an
    /// offset on. Both have been touched.
    pub fn copy_rows(
        &mut self,
        direction: Direction,
        texels: Texels,
        bytes: Range<usize>,
        (buffer, offset): (vk::Buffer, u64),
    ) {
        let (Part { level, origin: [x, y, z], size: [width, height, _] }, row_bytes) =
            (texels.part, texels.row_bytes());
        let (first, end, rows) = (bytes.start / row_bytes, bytes.end / row_bytes, height as usize);
        let region = |layer: usize| {
            let (top, bottom) = (first.max(layer * rows), end.min((layer + 1) * rows));
            let (origin, size) =
                ([x, y + (top % rows) as u32, z + layer as u32], [width, (bottom - top) as u32, 1]);
            let place = Place::of(texels.image, Part { level, origin, size });
            vk::BufferImageCopy::default()
                .buffer_offset(offset + ((top - first) * row_bytes) as u64)
                .image_subresource(place.layers)
                .image_offset(place.offset)
                .image_extent(place.extent)
        };
        let regions: Vec<_> = (first / rows..end.div_ceil(rows)).map(region).collect();
        let (raw, commands, image) =
            (&self.gpu.raw, self.sheet.commands, downcast::<DeviceImage>(texels.image).raw());
        // SAFETY: the sheet is open and holds both ends, and the regions lie within them.
        unsafe {
            match direction {
                Direction::ToDevice => {
                    raw.cmd_copy_buffer_to_image(commands, buffer, image, GENERAL, &regions)
                }
                Direction::ToHost => {
                    raw.cmd_copy_image_to_buffer(commands, image, GENERAL, buffer, &regions)
                }
            }
        }
    }

    pub fn stretch_image(&mut self, from: Texels, to: Texels) {
        self.touch_images(from.image, to.image);
        let [from, to] = [from, to].map(|it| Place::of(it.image, it.part));
        let regions = [vk::ImageBlit {
            src_subresource: from.layers,
            src_offsets: from.corners(),
            dst_subresource: to.layers,
            dst_offsets: to.corners(),
        }];
        let (raw, commands, filter) = (&self.gpu.raw, self.sheet.commands, vk::Filter::LINEAR);
        // SAFETY: the sheet is open and holds the images, whose format can be filtered in a blit.
        unsafe {
            raw.cmd_blit_image(commands, from.image, GENERAL, to.image, GENERAL, &regions, filter)
        }
    }

    /// Puts the mean of each pixel's samples in `part` of `to`, which is of the same format and size.
    pub fn resolve(&mut self, from: &Handle, to: &Handle, part: Part) {
        self.touch_images(from, to);
        let source = Place::of(from, downcast::<DeviceImage>(from).shape.level(0));
        let target = Place::of(to, part);
        let region = vk::ImageResolve::default().src_subresource(source.layers);
        let region = [region.dst_subresource(target.layers).extent(target.extent)];
        let (raw, commands) = (&self.gpu.raw, self.sheet.commands);
        // SAFETY: the sheet is open and holds the images, of which only the first has several samples.
        unsafe {
            raw.cmd_resolve_image(commands, source.image, GENERAL, target.image, GENERAL, &region)
        }
    }

    fn touch_images(&mut self, from: &Handle, to: &Handle) {
        self.touch(
            [(whole(from), Phase::Transfer, false), (whole(to), Phase::Transfer, true)].into_iter(),
        );
    }
}
