//! Moves bytes between the host and the device.
//!
//! A small write goes with its batch. Everything else goes in pieces, each through a mapped buffer,
//! so that the host copies one piece while the device copies another.

use super::commands::{Bytes, Command, Region, Rows};
use super::gpu::Gpu;
use super::memory::region;
use super::{Wgpu, image};
use crate::backends::contract::{Backend, Fetch, Source, Texels};
use crate::common::{Result, Signal, lock};
use clsl_ir::Format;
use std::collections::VecDeque;
use std::sync::Mutex;
use wgpu::{Buffer, BufferUsages as Usages};

const SMALL_BYTES: usize = 64 << 10;
pub(super) const PIECE_BYTES: u64 = 16 << 20;
/// The pieces of a blocking read that are under way at once, and the buffers kept for later reads.
const PIECES_AT_ONCE: usize = 4;
const SUBJECT: &str = "a staging buffer";

/// Idle buffers that the host can read, the last used first.
#[derive(Default)]
pub(super) struct Readers(Mutex<VecDeque<Buffer>>);

/// A part of what is read.
enum Piece {
    Bytes(Region),
    /// With the size of each row on the host.
    Rows(Rows, usize),
}

/// A piece on its way to the host. Its buffer holds `rows` runs of `row_bytes`, from `lead` on.
struct Arriving {
    buffer: Buffer,
    mapped: Signal,
    lead: usize,
    rows: usize,
    row_bytes: usize,
    stride: usize,
}

impl Wgpu {
    pub(super) fn upload(&self, to: Region, bytes: &[u8]) -> Result<()> {
        let head = (to.offset.next_multiple_of(4) - to.offset).min(to.bytes) as usize;
        let tail = bytes.len() - (bytes.len() - head) % 4;
        let part = |start: usize, bytes: &[u8]| to.part(start as u64, bytes.len() as u64);
        let mut commands = Vec::new();
        for (start, odd) in [(0, &bytes[..head]), (tail, &bytes[tail..])] {
            if !odd.is_empty() {
                commands.extend(self.filling(&part(start, odd), odd)?);
            }
        }
        let starts = (head..).step_by(PIECE_BYTES as usize);
        for (start, words) in starts.zip(bytes[head..tail].chunks(PIECE_BYTES as usize)) {
            let to = part(start, words);
            if words.len() <= SMALL_BYTES {
                commands.push(Command::Copy { from: Bytes::Staged(words.into()), to });
                continue;
            }
            let from =
                Bytes::In(Region::whole(self.stage_rows(words, words.len(), words.len())?));
            self.stream.start(vec![Command::Copy { from, to }])?;
        }
        self.stream.add(commands)
    }

    pub(super) fn upload_image(&self, to: Texels, mut bytes: &[u8]) -> Result<()> {
        if to.format == Format::Depth {
            let depths = self.temporary(to.bytes())?;
            self.upload(depths.clone(), bytes)?;
            return self.stream.add(self.copying_to_image(&depths, to)?);
        }
        let image = image::of(to.image);
        image.check_usage(wgpu::TextureUsages::COPY_DST)?;
        for rows in image.pieces(to.part, PIECE_BYTES) {
            let (piece, rest) = bytes.split_at(rows.count() as usize * to.row_bytes());
            let staged = self.stage_rows(piece, to.row_bytes(), rows.stride as usize)?;
            self.stream.start(vec![Command::ToTexture(staged, 0, rows)])?;
            bytes = rest;
        }
        Ok(())
    }

    pub(super) fn download(&self, source: Source, mut bytes: &mut [u8]) -> Result<()> {
        self.check_can_wait()?;
        let (mut pieces, mut arriving) = (self.pieces(source)?.into_iter(), VecDeque::new());
        loop {
            for piece in pieces.by_ref().take(PIECES_AT_ONCE - arriving.len()) {
                arriving.push_back(self.send_for(piece)?);
            }
            let Some(next) = arriving.pop_front() else { return Ok(()) };
            self.gpu.wait(&next.mapped)?;
            bytes = next.unpack(&self.gpu, &self.readers, bytes)?;
        }
    }

    pub(super) fn start_fetch(&self, source: Source) -> Result<Fetch> {
        if let Source::Nothing = source {
            let ended = self.stream.start(Vec::new())?;
            return self.announcer.after(vec![ended]).map(Fetch::of_nothing);
        }
        let arriving = self.pieces(source)?.into_iter().map(|piece| self.send_for(piece));
        let arriving = arriving.collect::<Result<Vec<_>>>()?;
        let signal = self.announcer.after(arriving.iter().map(|it| it.mapped.clone()).collect())?;
        let (gpu, readers) = (self.gpu.clone(), self.readers.clone());
        Ok(Fetch::new(signal, move |bytes| {
            let unpack = |rest, piece: Arriving| piece.unpack(&gpu, &readers, rest);
            arriving.into_iter().try_fold(bytes, unpack).map(drop)
        }))
    }

    /// A buffer to copy from, which holds each `row_bytes` of `bytes` at a multiple of `stride`.
    fn stage_rows(&self, bytes: &[u8], row_bytes: usize, stride: usize) -> Result<Buffer> {
        let (gpu, size) = (&self.gpu, (bytes.len() / row_bytes * stride) as u64);
        let usage = Usages::MAP_WRITE | Usages::COPY_SRC;
        let buffer = self.with_room(|| gpu.buffer(SUBJECT, size, usage))?;
        let mut mapped = buffer.get_mapped_range_mut(..).map_err(|_| gpu.health.lost())?;
        for (start, row) in (0..).step_by(stride).zip(bytes.chunks(row_bytes)) {
            mapped.slice(start..start + row_bytes).copy_from_slice(row);
        }
        drop(mapped);
        gpu.attempt(SUBJECT, |_| buffer.unmap()).map(|()| buffer)
    }

    fn send_for(&self, piece: Piece) -> Result<Arriving> {
        let (lead, rows, row_bytes, stride) = match &piece {
            Piece::Bytes(from) => (
                from.offset as usize % 4,
                1,
                from.bytes as usize,
                from.widened(4, 4).bytes as usize,
            ),
            Piece::Rows(rows, row_bytes) => {
                (0, rows.count() as usize, *row_bytes, rows.stride as usize)
            }
        };
        let bytes = rows as u64 * stride as u64;
        let buffer = self.reader(bytes)?;
        self.stream.start(vec![match piece {
            Piece::Bytes(from) => {
                let to = Region { buffer: buffer.clone(), offset: 0, bytes };
                Command::Copy { from: Bytes::In(from.widened(4, 4)), to }
            }
            Piece::Rows(rows, _) => Command::FromTexture(rows, buffer.clone(), 0),
        }])?;
        Ok(Arriving {
            mapped: self.gpu.map(&buffer, bytes)?,
            buffer,
            lead,
            rows,
            row_bytes,
            stride,
        })
    }

    fn reader(&self, bytes: u64) -> Result<Buffer> {
        // With few sizes, an idle one more often fits.
        let size = if bytes > PIECE_BYTES { bytes } else { bytes.next_power_of_two().max(256) };
        let mut idle = lock(&self.readers.0);
        let found = idle.iter().position(|it| it.size() == size).and_then(|at| idle.remove(at));
        drop(idle);
        let create = || self.gpu.buffer(SUBJECT, size, Usages::MAP_READ | Usages::COPY_DST);
        found.map_or_else(|| self.with_room(create), Ok)
    }

    fn pieces(&self, source: Source) -> Result<Vec<Piece>> {
        let whole = match source {
            Source::Nothing => return Ok(Vec::new()),
            Source::Buffer(span) => region(span),
            Source::Image(depths) if depths.format == Format::Depth => {
                let packed = self.temporary(depths.bytes())?;
                self.stream.add(self.copying_from_image(depths, &packed)?)?;
                packed
            }
            Source::Image(texels) => {
                let (image, piece) =
                    (image::of(texels.image), |rows| Piece::Rows(rows, texels.row_bytes()));
                image.check_usage(wgpu::TextureUsages::COPY_SRC)?;
                return Ok(image.pieces(texels.part, PIECE_BYTES).into_iter().map(piece).collect());
            }
        };
        // Widened to whole words, a piece is still within its size.
        let step = PIECE_BYTES - 8;
        let piece = |start| Piece::Bytes(whole.part(start, step.min(whole.bytes - start)));
        Ok((0..whole.bytes).step_by(step as usize).map(piece).collect())
    }
}

impl Arriving {
    /// Copies it to the start of `bytes`, once it is mapped, and gives the rest of them.
    fn unpack<'a>(self, gpu: &Gpu, readers: &Readers, bytes: &'a mut [u8]) -> Result<&'a mut [u8]> {
        let Arriving { buffer, lead, rows, row_bytes, stride, .. } = self;
        let (ours, rest) = bytes.split_at_mut(rows * row_bytes);
        gpu.look(&buffer, rows as u64 * stride as u64, |mapped| {
            for (to, from) in ours.chunks_mut(row_bytes).zip(mapped.chunks(stride)) {
                to.copy_from_slice(&from[lead..][..row_bytes]);
            }
        })?;
        if buffer.size() <= PIECE_BYTES {
            let mut idle = lock(&readers.0);
            idle.truncate(PIECES_AT_ONCE - 1);
            idle.push_front(buffer);
        }
        Ok(rest)
    }
}
