//! One command buffer, with all that must live until it has run.

use super::barrier::Barrier;
use super::descriptors::Sets;
use super::gpu::{Gpu, Owned};
use super::names;
use crate::backends::contract::Handle;
use crate::common::{Labels, Result};
use ash::vk;
use vulkano::device::Queue;

pub(super) const SUBJECT: &str = "a batch of commands";

pub(super) struct Sheet {
    pub commands: vk::CommandBuffer,
    pub command_count: usize,
    pub barrier_count: u64,
    pub sets: Sets,
    /// The compute pipeline that is bound.
    pub pipeline: vk::Pipeline,
    pub held: Vec<Handle>,
    /// Those that are open.
    labels: Labels,
    pool: Owned<vk::CommandPool>,
}

impl Sheet {
    pub fn new(gpu: &Gpu, queue: &Queue) -> Result<Sheet> {
        let info =
            vk::CommandPoolCreateInfo::default().queue_family_index(queue.queue_family_index());
        // SAFETY: the family is one that the device has a queue of.
        let created = unsafe { gpu.raw.create_command_pool(&info, None) };
        let pool = gpu.own(created, gpu.raw.fp_v1_0().destroy_command_pool, SUBJECT)?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool.handle);
        // SAFETY: only this thread has the pool.
        let made = unsafe { gpu.raw.allocate_command_buffers(&info.command_buffer_count(1)) };
        Ok(Sheet {
            commands: gpu.check(made, SUBJECT)?[0],
            command_count: 0,
            barrier_count: 0,
            sets: Sets::default(),
            pipeline: vk::Pipeline::null(),
            held: Vec::new(),
            labels: Labels::default(),
            pool,
        })
    }

    /// Opens a sheet that is new or has run, to be submitted once.
    pub fn begin(&mut self, gpu: &Gpu) -> Result<()> {
        self.begin_for(gpu, vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT)
    }

    pub fn begin_for(&mut self, gpu: &Gpu, usage: vk::CommandBufferUsageFlags) -> Result<()> {
        (self.command_count, self.barrier_count, self.pipeline) = Default::default();
        self.sets.reset(gpu)?;
        let begin = vk::CommandBufferBeginInfo::default().flags(usage);
        // SAFETY: the device has finished with these objects, and no other thread has them.
        unsafe {
            gpu.check(gpu.raw.reset_command_pool(self.pool.handle, Default::default()), SUBJECT)?;
            gpu.check(gpu.raw.begin_command_buffer(self.commands, &begin), SUBJECT)?;
        }
        if gpu.reported.skips_a_first_barrier() {
            // SAFETY: the sheet is open, that driver's one queue can draw, and 1 is always a width.
            unsafe { gpu.raw.cmd_set_line_width(self.commands, 1.0) }
        }
        Ok(())
    }

    /// Closes an open sheet.
    pub fn end(&mut self, gpu: &Gpu) -> Result<()> {
        self.label(gpu, Labels::default());
        // SAFETY: the sheet is open, and outside any render pass.
        gpu.check(unsafe { gpu.raw.end_command_buffer(self.commands) }, SUBJECT)
    }

    /// Adds a barrier to an open sheet.
    pub fn barrier(&mut self, gpu: &Gpu, barrier: Barrier) {
        self.barrier_count += 1;
        // SAFETY: the sheet is open, and a barrier names only the stages of work on its own queue.
        unsafe { barrier.record(gpu, self.commands) }
    }

    /// Puts an open sheet's next commands under `labels`.
    pub fn label(&mut self, gpu: &Gpu, labels: Labels) {
        if labels != self.labels {
            let (leaves, enters) = self.labels.way_to(&labels);
            // SAFETY: the sheet is open, and has entered the labels that it leaves.
            unsafe { names::change_labels(gpu, self.commands, leaves, enters) };
            self.labels = labels;
        }
    }
}
