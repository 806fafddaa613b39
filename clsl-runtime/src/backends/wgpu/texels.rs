//! Copies to, from and between images.
//!
//! WebGPU wants each row at a multiple of 256 bytes in a buffer, so a kernel packs and unpacks them. It
//! copies depths only as whole layers, and into none from a buffer, so those are drawn.

use super::commands::{Bytes, Command, Region};
use super::helper::Helper;
use super::transfer::PIECE_BYTES;
use super::{Wgpu, abilities::HELPER_WIDTH, image};
use crate::backends::contract::{Part, Texels};
use crate::common::Result;
use clsl_ir::Format;
use wgpu::TextureUsages as Usages;

/// Rows that start at a region's first byte, and the bytes from one to the next.
type Strided<'a> = (&'a Region, u32);

impl Wgpu {
    pub(super) fn copying_image(&self, from: Texels, to: Texels) -> Result<Vec<Command>> {
        let (source, target) = (image::of(from.image), image::of(to.image));
        source.check_usage(Usages::COPY_SRC)?;
        target.check_usage(Usages::COPY_DST)?;
        // An application may have made two images of one texture.
        let may_overlap = source.texture == target.texture && from.part.level == to.part.level;
        let is_whole = |it: Texels| {
            it.part.size[..2] == image::of(it.image).shape.level(it.part.level).size[..2]
        };
        // wgpu does not match the slices of a 3-D texture with the layers of another.
        let are_alike = source.texture.dimension() == target.texture.dimension();
        if are_alike
            && !may_overlap
            && (from.format != Format::Depth || (is_whole(from) && is_whole(to)))
        {
            return Ok(vec![Command::BetweenTextures(
                source.rows(from.part),
                target.rows(to.part),
            )]);
        }
        let packed = self.temporary(from.bytes())?;
        let mut commands = self.copying_from_image(from, &packed)?;
        commands.extend(self.copying_to_image(&packed, to)?);
        Ok(commands)
    }

    pub(super) fn copying_to_image(&self, from: &Region, to: Texels) -> Result<Vec<Command>> {
        if to.format == Format::Depth {
            return self.drawing_depths(from, to);
        }
        let (image, row_bytes) = (image::of(to.image), to.row_bytes() as u32);
        image.check_usage(Usages::COPY_DST)?;
        if is_spaced(from, row_bytes) {
            return Ok(vec![Command::ToTexture(
                from.buffer.clone(),
                from.offset,
                image.rows(to.part),
            )]);
        }
        let (pieces, mut commands, mut done) = (image.pieces(to.part, PIECE_BYTES), Vec::new(), 0);
        let spaced = self.temporary(pieces[0].bytes())?;
        for rows in pieces {
            let packed = from.part(done, rows.part.bytes(to.format));
            commands.extend(self.restriding(
                (&packed, row_bytes),
                (&spaced, rows.stride),
                row_bytes,
                rows.count(),
            )?);
            commands.push(Command::ToTexture(spaced.buffer.clone(), 0, rows));
            done += packed.bytes;
        }
        Ok(commands)
    }

    pub(super) fn copying_from_image(&self, from: Texels, to: &Region) -> Result<Vec<Command>> {
        let (image, row_bytes) = (image::of(from.image), from.row_bytes() as u32);
        image.check_usage(Usages::COPY_SRC)?;
        let (Part { level, origin: [x, y, front], size }, is_depth) =
            (from.part, from.format == Format::Depth);
        if is_spaced(to, row_bytes) && !is_depth {
            return Ok(vec![Command::FromTexture(
                image.rows(from.part),
                to.buffer.clone(),
                to.offset,
            )]);
        }
        let [width, height, _] = image.shape.level(level).size;
        let layer = |z| image.rows(Part { level, origin: [0, 0, z], size: [width, height, 1] });
        let pieces = if is_depth {
            (front..front + size[2]).map(layer).collect()
        } else {
            image.pieces(from.part, PIECE_BYTES)
        };
        let (spaced, mut commands, mut done) = (self.temporary(pieces[0].bytes())?, Vec::new(), 0);
        for rows in pieces {
            let (stride, count) =
                (rows.stride, if is_depth { size[1].into() } else { rows.count() });
            let skipped =
                if is_depth { u64::from(y) * u64::from(stride) + 4 * u64::from(x) } else { 0 };
            let (wanted, packed) = (
                spaced.part(skipped, spaced.bytes - skipped),
                to.part(done, count * u64::from(row_bytes)),
            );
            commands.push(Command::FromTexture(rows, spaced.buffer.clone(), 0));
            commands.extend(self.restriding(
                (&wanted, stride),
                (&packed, row_bytes),
                row_bytes,
                count,
            )?);
            done += packed.bytes;
        }
        Ok(commands)
    }

    /// The commands that copy `count` rows of `row_bytes` each.
    fn restriding(
        &self,
        from: Strided,
        to: Strided,
        row_bytes: u32,
        count: u64,
    ) -> Result<Vec<Command>> {
        let most = (PIECE_BYTES / u64::from(from.1.max(to.1))).max(1);
        let copy = |first: u64| {
            let count = most.min(count - first);
            let [(input, input_start), (output, output_start)] =
                [from, to].map(|(region, stride)| {
                    let stride = u64::from(stride);
                    self.bindable(
                        &region.part(first * stride, (count - 1) * stride + u64::from(row_bytes)),
                    )
                });
            let rows = [input_start, from.1, output_start, to.1, row_bytes, count as u32];
            let workgroups = (output.bytes / 4).div_ceil(HELPER_WIDTH.into()) as u32;
            self.dispatch_helper(
                Helper::Restride,
                workgroups,
                bytemuck::bytes_of(&rows),
                [input, output].map(Bytes::In),
            )
        };
        (0..count).step_by(most as usize).map(copy).collect()
    }
}

/// Whether packed rows are already as WebGPU wants them.
fn is_spaced(region: &Region, row_bytes: u32) -> bool {
    row_bytes.is_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT) && region.offset.is_multiple_of(16)
}
