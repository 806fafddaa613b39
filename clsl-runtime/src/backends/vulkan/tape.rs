//! A graph's commands, recorded once and submitted again at each replay.
//!
//! Push constants would be fixed in the commands. So every hidden block is in a *page* of the
//! device's memory, where a copy can change it between plays. That is also quicker on NVIDIA's cards.

use super::Vulkan;
use super::barrier::{Phase, Phases};
use super::batch::{SCRATCH_BYTES, SMALL_BYTES};
use super::gpu::Gpu;
use super::hazards::{Hazards, History};
use super::memory::{create_page, raw_buffer};
use super::pace::Cost;
use super::recorder::{Owner, Recorder, address};
use super::sheet::Sheet;
use crate::backends::contract::{Backend, Handle, Span, Tapes, downcast};
use crate::common::{Labels, Result, lock};
use ash::vk;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Instant;

/// What a tape's [`Handle`] holds.
pub(super) struct Tape {
    sheet: Sheet,
    pub phases: Phases,
    pub cost: Arc<Cost>,
    /// The addresses of the buffers and images that it touches.
    touched: HashSet<usize>,
    blocks: Vec<Block>,
    pages: Mutex<Vec<Page>>,
}

/// A tape that is being recorded.
pub(super) struct Draft {
    sheet: Sheet,
    hazards: Hazards,
    pub notes: Notes,
}

#[derive(Default)]
pub(super) struct Notes {
    /// The step whose commands come next.
    pub step: usize,
    /// By address. They are the tape's own, since it may run after any work.
    pub histories: HashMap<usize, History>,
    /// In the order of the steps, and of their shaders.
    blocks: Vec<Block>,
    pages: Vec<Page>,
}

/// Where a hidden block is.
struct Block {
    step: usize,
    shader: usize,
    page: usize,
    offset: usize,
}

struct Page {
    buffer: Handle,
    bytes: Vec<u8>,
    /// Those that the device does not have yet.
    changed: Option<Range<usize>>,
}

impl Tapes for Vulkan {
    fn capture(&self, steps: usize, step: &mut dyn FnMut(usize) -> Result<()>) -> Result<Handle> {
        let mut sheet = Sheet::new(&self.gpu, &self.gpu.queue)?;
        sheet.begin_for(&self.gpu, vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)?;
        let draft = Draft { sheet, hazards: Hazards::default(), notes: Notes::default() };
        let Draft { mut sheet, hazards, notes } = self.stream.divert(draft, steps, step)?;
        sheet.end(&self.gpu)?;
        let mut phases = hazards.phases();
        // A dispatch with no bindings touches nothing, and each reads its block.
        (phases[Phase::Compute as usize], phases[Phase::Lookup as usize]) = (true, true);
        let Notes { histories, blocks, pages, .. } = notes;
        let (touched, pages) = (histories.into_keys().collect(), pages.into());
        Ok(Arc::new(Tape { sheet, phases, cost: Cost::unknown(), touched, blocks, pages }))
    }

    fn patch(&self, tape: &Handle, step: usize, shader: usize, offset: usize, bytes: &[u8]) {
        let Tape { blocks, pages, .. } = downcast(tape);
        let place = |block: &Block| (block.step, block.shader);
        let (later, mut pages) =
            (&blocks[blocks.partition_point(|it| place(it) < (step, shader))..], lock(pages));
        for block in later.iter().take_while(|it| place(it) == (step, shader)) {
            pages[block.page].write(block.offset + offset, bytes);
        }
    }

    fn play(&self, tape: &Handle) -> Result<bool> {
        let tape = tape.clone().downcast::<Tape>().expect("a graph's tape is its device's");
        if !tape.cost.fits(self.gpu.reported.watchdog) {
            return Ok(false);
        }
        for Page { buffer, bytes, changed } in lock(&tape.pages).iter_mut() {
            let Some(range) = changed.clone() else { continue };
            let starts = range.clone().step_by(SMALL_BYTES);
            for (start, piece) in starts.zip(bytes[range].chunks(SMALL_BYTES)) {
                self.write(
                    Span { buffer, offset: start as u64, bytes: piece.len() as u64 },
                    piece,
                )?;
            }
            *changed = None;
        }
        self.stream.play(tape).map(|()| true)
    }

    fn measure(&self, tape: &Handle, steps: &mut dyn FnMut() -> Result<()>) -> Result<()> {
        let start = Instant::now();
        steps()?;
        self.stream.measure(&downcast::<Tape>(tape).cost, start)
    }
}

impl Tape {
    pub fn commands(&self) -> vk::CommandBuffer {
        self.sheet.commands
    }

    pub fn barrier_count(&self) -> u64 {
        self.sheet.barrier_count
    }

    pub fn touches(&self, handle: &Handle) -> bool {
        self.touched.contains(&address(handle))
    }
}

impl Draft {
    /// Makes room for commands that stage `staged_bytes`.
    pub fn recorder<'a>(&'a mut self, gpu: &'a Gpu, staged_bytes: usize) -> Result<Recorder<'a>> {
        let Draft { sheet, hazards, notes } = self;
        let is_full = |page: &Page| page.bytes.len() + staged_bytes > SCRATCH_BYTES;
        if staged_bytes != 0 && notes.pages.last().is_none_or(is_full) {
            let buffer = create_page(gpu, SCRATCH_BYTES)?;
            notes.pages.push(Page { buffer, bytes: Vec::new(), changed: None });
        }
        sheet.label(gpu, Labels::current());
        Ok(Recorder { gpu, sheet, hazards, owner: Owner::Tape(notes) })
    }
}

impl Notes {
    pub fn stage(&mut self, gpu: &Gpu, bytes: &[u8], block_of: Option<usize>) -> (vk::Buffer, u64) {
        let properties = gpu.device().physical_device().properties();
        // A copy to an image starts at a whole texel.
        let alignment = properties.min_uniform_buffer_offset_alignment.as_devicesize().max(16);
        let (step, index) = (self.step, self.pages.len() - 1);
        let page = &mut self.pages[index];
        let offset = page.bytes.len();
        page.bytes.resize((offset + bytes.len()).next_multiple_of(alignment as usize), 0);
        page.write(offset, bytes);
        self.blocks.extend(block_of.map(|shader| Block { step, shader, page: index, offset }));
        (raw_buffer(&page.buffer), offset as u64)
    }
}

impl Page {
    fn write(&mut self, start: usize, bytes: &[u8]) {
        let end = start + bytes.len();
        self.bytes[start..end].copy_from_slice(bytes);
        let changed = self.changed.get_or_insert(start..end);
        *changed = changed.start.min(start)..changed.end.max(end);
    }
}
