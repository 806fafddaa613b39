//! The host's side of [`Backend`]. All work is done when its call returns.
//!
//! Buffers are plain memory. The public API takes `&mut` of whatever a call writes, so no call
//! overlaps another that writes the same bytes; the hidden buffers are under a lock.

use super::bytes::AlignedBytes;
use super::code::{Code, Region, Storage};
use super::image::HostImage;
use super::memory::{Memory, Sharing};
use super::unoptimised::with_notice;
use super::workload::{Failure, Workload};
use super::{HostOptions, check, lower::lower, parallel};
use crate::backends::contract::*;
use crate::backends::kept::kept;
use crate::backends::opening::IS_IN_BROWSER;
use crate::common::{DeviceInfo, Error, Result, Signal};
use clsl_ir::{Format, Resource, hidden, passes};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub(super) struct Host {
    pub options: HostOptions,
}

fn allocate(bytes: u64, what: &str) -> Result<AlignedBytes> {
    let subject = || format!("{what} of {bytes} bytes");
    AlignedBytes::zeroed(bytes).ok_or_else(|| Error::OutOfMemory { subject: subject() })
}

/// The first of `bytes` bytes of an allocation, from `offset` on.
fn address(allocation: &AlignedBytes, offset: u64, bytes: usize) -> *mut u8 {
    assert!(offset + bytes as u64 <= allocation.len() as u64, "a device checks each range");
    allocation.start().wrapping_add(offset as usize)
}

fn write(to: &AlignedBytes, offset: u64, bytes: &[u8]) -> Result<()> {
    // SAFETY: the range is in the allocation, and nothing else is using it.
    unsafe { address(to, offset, bytes.len()).copy_from(bytes.as_ptr(), bytes.len()) };
    Ok(())
}

fn read(from: &AlignedBytes, offset: u64, bytes: &mut [u8]) -> Result<()> {
    // SAFETY: the range is in the allocation, and nothing is writing it.
    unsafe { address(from, offset, bytes.len()).copy_to(bytes.as_mut_ptr(), bytes.len()) };
    Ok(())
}

/// An allocation, and the first byte in it of each row.
type Rows<'a, I> = (&'a AlignedBytes, I);

fn rows_of(texels: Texels<'_>) -> Rows<'_, impl Iterator<Item = u64>> {
    let image: &HostImage = downcast(texels.image);
    (&image.texels, image.rows(texels.part))
}

fn packed_rows(span: Span<'_>, row_bytes: usize) -> Rows<'_, impl Iterator<Item = u64>> {
    (downcast(span.buffer), (span.offset..span.offset + span.bytes).step_by(row_bytes))
}

fn copy_rows(
    (source, from): Rows<impl Iterator<Item = u64>>,
    (target, to): Rows<impl Iterator<Item = u64>>,
    bytes: usize,
) -> Result<()> {
    for (from, to) in from.zip(to) {
        // SAFETY: both ranges are in their allocations, and nothing else is writing either.
        unsafe { address(target, to, bytes).copy_from(address(source, from, bytes), bytes) };
    }
    Ok(())
}

impl Backend for Host {
    fn create_buffer(&self, bytes: u64, contents: Option<&[u8]>) -> Result<Handle> {
        let buffer = allocate(bytes, "a buffer")?;
        write(&buffer, 0, contents.unwrap_or_default())?;
        Ok(Arc::new(buffer))
    }

    fn write(&self, to: Span, bytes: &[u8]) -> Result<()> {
        write(downcast(to.buffer), to.offset, bytes)
    }

    fn read(&self, from: Span, bytes: &mut [u8]) -> Result<()> {
        read(downcast(from.buffer), from.offset, bytes)
    }

    fn fetch(&self, source: Source) -> Result<Fetch> {
        let subject = || format!("a copy of {} bytes to read", source.bytes());
        let mut copy = bytemuck::try_zeroed_vec(source.bytes() as usize)
            .map_err(|()| Error::OutOfMemory { subject: subject() })?;
        match source {
            Source::Nothing => {}
            Source::Buffer(span) => self.read(span, &mut copy)?,
            Source::Image(texels) => self.read_image(texels, &mut copy)?,
        }
        Ok(Fetch::new(Signal::done(), move |bytes| {
            bytes.copy_from_slice(&copy);
            Ok(())
        }))
    }

    fn fill(&self, to: Span, pattern: &[u8]) -> Result<()> {
        let run = pattern.repeat(4096usize.min(to.bytes as usize).div_ceil(pattern.len()));
        (0..to.bytes).step_by(run.len()).try_for_each(|done| {
            let length = run.len().min((to.bytes - done) as usize);
            write(downcast(to.buffer), to.offset + done, &run[..length])
        })
    }

    fn copy(&self, from: Span, to: Span) -> Result<()> {
        let start = |span: Span| address(downcast(span.buffer), span.offset, from.bytes as usize);
        // SAFETY: both ranges are in their allocations, and nothing else is writing either.
        unsafe { start(to).copy_from(start(from), from.bytes as usize) };
        Ok(())
    }

    fn create_image(&self, shape: ImageShape) -> Result<Handle> {
        Ok(Arc::new(HostImage::new(allocate(shape.bytes(), "an image")?, shape)))
    }

    fn format_abilities(&self, _: Format) -> FormatAbilities {
        FormatAbilities {
            filters: true,
            compares_filtered: true,
            makes_mipmaps: true,
            blends: true,
            resolves: false,
            samples: 1,
        }
    }

    fn write_image(&self, to: Texels, bytes: &[u8]) -> Result<()> {
        let image: &HostImage = downcast(to.image);
        let mut rows = image.rows(to.part).zip(bytes.chunks(to.row_bytes()));
        rows.try_for_each(|(offset, row)| write(&image.texels, offset, row))
    }

    fn read_image(&self, from: Texels, bytes: &mut [u8]) -> Result<()> {
        let image: &HostImage = downcast(from.image);
        let mut rows = image.rows(from.part).zip(bytes.chunks_mut(from.row_bytes()));
        rows.try_for_each(|(offset, row)| read(&image.texels, offset, row))
    }

    fn copy_image(&self, from: Texels, to: Texels) -> Result<()> {
        copy_rows(rows_of(from), rows_of(to), to.row_bytes())
    }

    fn copy_to_image(&self, from: Span, to: Texels) -> Result<()> {
        copy_rows(packed_rows(from, to.row_bytes()), rows_of(to), to.row_bytes())
    }

    fn copy_from_image(&self, from: Texels, to: Span) -> Result<()> {
        copy_rows(rows_of(from), packed_rows(to, from.row_bytes()), from.row_bytes())
    }

    fn stretch_image(&self, from: Texels, to: Texels) -> Result<()> {
        // SAFETY: the levels differ, and the public call takes `&mut` of the image.
        unsafe {
            downcast::<HostImage>(to.image).stretch(to.part, downcast(from.image), from.part)
        };
        Ok(())
    }

    fn target(&self, info: &DeviceInfo) -> passes::Target {
        // The checked device runs a shader as it is written.
        let optimizations = if self.options.is_checked {
            passes::Optimizations::empty()
        } else {
            passes::Optimizations::all()
        };
        passes::Target {
            specializes: false,
            optimizations,
            has_exact_functions: true,
            reads_range_marks: self.options.strict_ranges,
            names_locals: self.options.is_checked,
            ..passes::Target::new(info.features)
        }
    }

    fn build(&self, source: &KernelSource) -> Result<Handle> {
        let function = kept(source, "host", || source.function(&(source.passes)()))?;
        let options = &self.options;
        let code = lower(&function, source.program, options.subgroup_size, options.is_checked);
        Ok(Arc::new(Arc::new(code)))
    }

    fn dispatch(&self, launch: &Launch) -> Result<Option<Error>> {
        let dispatch = Arc::new(self.prepare(launch)?);
        // SAFETY: the launch keeps its buffers and images until this returns, and the dispatch its block.
        with_notice(&dispatch, || unsafe {
            if self.options.is_checked {
                return check::run(&dispatch, launch.program, self.options.seed);
            }
            match parallel::run(&dispatch, self.options.thread_count()) {
                Err(failure @ Failure::OutOfMemory) => {
                    Err(dispatch.report(launch.program, failure))
                }
                outcome => {
                    Ok(outcome.err().map(|failure| dispatch.report(launch.program, failure)))
                }
            }
        })
    }

    fn is_synchronous(&self) -> bool {
        true
    }

    fn finish(&self) -> Result<()> {
        Ok(())
    }

    fn identity(&self) -> String {
        format!("{:?} on {} threads", self.options, self.options.thread_count())
    }

    fn time(&self, work: &mut dyn FnMut() -> Result<()>) -> Result<Duration> {
        if IS_IN_BROWSER {
            return Err(Error::invalid("the host has no clock in a browser"));
        }
        let start = Instant::now();
        work().map(|()| start.elapsed())
    }
}

impl Host {
    fn prepare(&self, launch: &Launch) -> Result<Workload> {
        let Groups::Direct(counts) = launch.groups else {
            return Err(Error::invalid("the host reads indirect counts before it dispatches"));
        };
        let code = downcast::<Arc<Code>>(launch.kernel).clone();
        let mut block = launch.block.to_vec();
        // The host needs no aligned range, so each view is bound exactly, and its offset is 0.
        let mut offsets = block[hidden::HEADER_WORDS as usize..].iter_mut().step_by(2);
        let skips = launch.program.bindings.iter().map(|binding| match binding.resource {
            Resource::Buffer { .. } => offsets.next().map_or(0, std::mem::take),
            _ => 0,
        });
        let skips: Vec<u32> = skips.collect();
        let memory = |region: &Region| match region.storage {
            Storage::Shared { .. } => Memory::empty(),
            // SAFETY: the dispatch keeps the block's words where they are, and never changes them.
            Storage::Block => unsafe {
                Memory::new(block.as_ptr().cast_mut().cast(), 4 * block.len(), 0, Sharing::ReadOnly)
            },
            Storage::Table { index } => {
                let table: &[u8] = bytemuck::cast_slice(&code.tables[index as usize]);
                // SAFETY: the dispatch keeps the code, whose tables never change.
                unsafe { Memory::new(table.as_ptr().cast_mut(), table.len(), 0, Sharing::ReadOnly) }
            }
            Storage::Buffer { binding }
            | Storage::Hidden { binding }
            | Storage::Image { binding, .. }
            | Storage::Texture { binding } => {
                let skip = skips.get((binding as usize).wrapping_sub(1)).copied().unwrap_or(0);
                let bound = launch.bindings.iter().find(|bound| bound.binding == binding);
                bound.map_or(Memory::empty(), |bound| self.memory(bound, skip.into()))
            }
        };
        let memories = code.regions.iter().map(memory).collect();
        let texture = |region: &Region| match region.storage {
            Storage::Texture { binding } => match launch.bindings[binding as usize - 1].resource {
                Bindable::Texture(image, facet, sampler) => {
                    Some((downcast::<HostImage>(image).facet(facet).1, sampler))
                }
                _ => None,
            },
            _ => None,
        };
        let textures = code.regions.iter().map(texture).collect();
        let HostOptions { loop_budget, strict_ranges: is_strict, .. } = self.options;
        Ok(Workload { code, memories, textures, block, counts, loop_budget, is_strict })
    }

    /// The memory is valid for as long as `bound` is.
    fn memory(&self, bound: &Bound, skip: u64) -> Memory {
        let in_image = |image, facet| {
            let image: &HostImage = downcast(image);
            let (bytes, shape) = image.facet(facet);
            (&image.texels, bytes.start, bytes.end - bytes.start, shape.size)
        };
        let (allocation, offset, bytes, extent) = match bound.resource {
            Bindable::Buffer(span) => (
                downcast(span.buffer),
                span.offset + skip.min(span.bytes),
                span.bytes.saturating_sub(skip),
                [0; 3],
            ),
            Bindable::Image(image) => in_image(image, Facet::Level(0)),
            Bindable::Texture(image, facet, _) => in_image(image, facet),
        };
        let sharing = match bound.writable {
            false => Sharing::ReadOnly,
            true if self.options.is_checked => Sharing::Private,
            true => Sharing::Concurrent,
        };
        let start = address(allocation, offset, bytes as usize);
        // SAFETY: the range is in the allocation. The dispatch's borrows keep others from writing
        // it, or from using it at all if it is writable; and the checked device has one thread.
        let mut memory = unsafe { Memory::new(start, bytes as usize, 0, sharing) };
        memory.extent = extent;
        memory
    }
}
