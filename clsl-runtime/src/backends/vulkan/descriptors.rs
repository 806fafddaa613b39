//! Binds a shader's buffers and images: by push descriptors, or else by sets from a batch's pools.

use super::gpu::{Gpu, Owned};
use super::image::{DeviceImage, Samplers};
use super::memory::{DeviceBuffer, raw_buffer};
use super::recorder::{Recorder, whole};
use crate::backends::contract::{Bindable, Bound, Span, downcast};
use crate::common::Result;
use ash::vk::{self, DescriptorType as Type};
use clsl_ir::{Program, Resource, Stage, passes::SHORTS};

/// A pool holds this many sets, and this many descriptors of each type.
const POOL_SIZE: u32 = 1024;
const TYPES: [Type; 4] =
    [Type::UNIFORM_BUFFER, Type::STORAGE_BUFFER, Type::STORAGE_IMAGE, Type::COMBINED_IMAGE_SAMPLER];
const SUBJECT: &str = "a shader's descriptors";

/// The layout of one stage's set.
pub(super) struct SetLayout {
    pub raw: Owned<vk::DescriptorSetLayout>,
    is_pushed: bool,
}

/// Where a set goes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Slot {
    pub bind_point: vk::PipelineBindPoint,
    pub pipeline_layout: vk::PipelineLayout,
    pub set: u32,
}

/// What one binding is set to.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Descriptor {
    binding: u32,
    ty: Type,
    buffer: (vk::Buffer, u64, u64),
    image: (vk::ImageView, vk::Sampler),
}

/// A batch's descriptor sets.
#[derive(Default)]
pub(super) struct Sets {
    /// Pools, with how many descriptors each was made for and has given.
    pools: Vec<(Owned<vk::DescriptorPool>, u32, u32)>,
    /// What was bound last, which a run of like dispatches binds only once.
    last: Option<(Slot, Vec<Descriptor>)>,
}

impl SetLayout {
    pub fn empty(gpu: &Gpu) -> Result<SetLayout> {
        SetLayout::with_entries(gpu, &[], false)
    }

    /// Only one set of a pipeline may be pushed, so only one may be made with `may_push`.
    pub fn new(
        gpu: &Gpu,
        program: &Program,
        stages: vk::ShaderStageFlags,
        may_push: bool,
    ) -> Result<SetLayout> {
        let block = (!program.push_constants).then_some((0, Type::UNIFORM_BUFFER));
        let named = (1..).zip(program.bindings.iter().map(|binding| match binding.resource {
            Resource::Buffer { .. } => Type::STORAGE_BUFFER,
            Resource::Image { .. } => Type::STORAGE_IMAGE,
            Resource::Texture => Type::COMBINED_IMAGE_SAMPLER,
        }));
        let hidden = [program.log_binding, program.failure_binding].into_iter().flatten();
        let all = block.into_iter().chain(named).chain(hidden.map(|n| (n, Type::STORAGE_BUFFER)));
        let one = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(stages);
        let entries: Vec<_> = all.map(|(n, ty)| one.binding(n).descriptor_type(ty)).collect();
        let most = gpu.device().physical_device().properties().max_push_descriptors.unwrap_or(0);
        let can_push = gpu.device().enabled_extensions().khr_push_descriptor;
        SetLayout::with_entries(
            gpu,
            &entries,
            may_push && can_push && entries.len() <= most as usize,
        )
    }

    fn with_entries(
        gpu: &Gpu,
        entries: &[vk::DescriptorSetLayoutBinding],
        is_pushed: bool,
    ) -> Result<SetLayout> {
        let mut info = vk::DescriptorSetLayoutCreateInfo::default().bindings(entries);
        if is_pushed {
            info.flags = vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR;
        }
        // SAFETY: the bindings differ, and their number was checked against the device's limits.
        let created = unsafe { gpu.raw.create_descriptor_set_layout(&info, None) };
        let destroy = gpu.raw.fp_v1_0().destroy_descriptor_set_layout;
        Ok(SetLayout { raw: gpu.own(created, destroy, SUBJECT)?, is_pushed })
    }
}

impl Descriptor {
    pub fn new(gpu: &Gpu, samplers: &Samplers, bound: &Bound) -> Result<Descriptor> {
        let view = |image| downcast::<DeviceImage>(image).view.handle;
        let (mut buffer, mut image) = Default::default();
        let ty = match bound.resource {
            Bindable::Buffer(_) => {
                let mut span = span_of(bound);
                if !gpu.info.features.contains(SHORTS) {
                    // The shader reaches a last `:bfloat16` through its word.
                    let size = downcast::<DeviceBuffer>(span.buffer).buffer.size();
                    span.bytes = span.bytes.next_multiple_of(4).min(size - span.offset);
                }
                buffer = (raw_buffer(span.buffer), span.offset, span.bytes);
                Type::STORAGE_BUFFER
            }
            Bindable::Image(handle) => {
                image = (view(handle), vk::Sampler::null());
                Type::STORAGE_IMAGE
            }
            Bindable::Texture(handle, filter, wrap) => {
                image = (view(handle), samplers.get(gpu, downcast(handle), filter, wrap)?);
                Type::COMBINED_IMAGE_SAMPLER
            }
        };
        Ok(Descriptor { binding: bound.binding, ty, buffer, image })
    }
}

/// What a binding lets a shader reach.
pub(super) fn span_of<'a>(bound: &Bound<'a>) -> Span<'a> {
    match bound.resource {
        // Vulkan has no empty range. The block tells the shader that nothing is there.
        Bindable::Buffer(span) if span.bytes == 0 => {
            Span { bytes: downcast::<DeviceBuffer>(span.buffer).buffer.size().min(16), ..span }
        }
        Bindable::Buffer(span) => span,
        Bindable::Image(image) | Bindable::Texture(image, ..) => whole(image),
    }
}

impl Recorder<'_> {
    /// Stages a hidden block, for binding 0.
    pub fn stage_block(&mut self, stage: Stage, block: &[u32]) -> Descriptor {
        let (buffer, offset) = self.stage(bytemuck::cast_slice(block), Some(stage));
        let buffer = (buffer, offset, size_of_val(block) as u64);
        Descriptor { binding: 0, ty: Type::UNIFORM_BUFFER, buffer, image: Default::default() }
    }

    /// Binds a descriptor for each entry of `layout`, which is the layout of `slot`. The batch must
    /// hold the layouts and all that is bound.
    pub fn bind(&mut self, slot: Slot, layout: &SetLayout, all: Vec<Descriptor>) -> Result<()> {
        let (gpu, commands, sets) = (self.gpu, self.sheet.commands, &mut self.sheet.sets);
        if all.is_empty() || sets.last.as_ref().is_some_and(|last| last.0 == slot && last.1 == all)
        {
            return Ok(());
        }
        let set = match layout.is_pushed {
            true => vk::DescriptorSet::null(),
            false => sets.allocate(gpu, layout, all.len() as u32)?,
        };
        let infos: Vec<_> = all.iter().map(infos).collect();
        let writes = all.iter().zip(&infos).map(|(descriptor, (buffer, image))| {
            let write =
                vk::WriteDescriptorSet::default().dst_set(set).dst_binding(descriptor.binding);
            let write = write.descriptor_type(descriptor.ty);
            if descriptor.buffer.2 == 0 {
                write.image_info(image)
            } else {
                write.buffer_info(buffer)
            }
        });
        let writes: Vec<_> = writes.collect();
        let Slot { bind_point, pipeline_layout, set: index } = slot;
        // SAFETY: the sheet is open, the writes match the layout, and their ranges were checked.
        unsafe {
            if layout.is_pushed {
                let push = gpu.device().fns().khr_push_descriptor.cmd_push_descriptor_set_khr;
                push(
                    commands,
                    bind_point,
                    pipeline_layout,
                    index,
                    all.len() as u32,
                    writes.as_ptr(),
                );
            } else {
                gpu.raw.update_descriptor_sets(&writes, &[]);
                gpu.raw.cmd_bind_descriptor_sets(
                    commands,
                    bind_point,
                    pipeline_layout,
                    index,
                    &[set],
                    &[],
                );
            }
        }
        sets.last = Some((slot, all));
        Ok(())
    }
}

fn infos(descriptor: &Descriptor) -> ([vk::DescriptorBufferInfo; 1], [vk::DescriptorImageInfo; 1]) {
    let Descriptor { buffer: (buffer, offset, range), image: (image_view, sampler), .. } =
        *descriptor;
    (
        [vk::DescriptorBufferInfo { buffer, offset, range }],
        [vk::DescriptorImageInfo { sampler, image_view, image_layout: vk::ImageLayout::GENERAL }],
    )
}

impl Sets {
    /// Comes with each change of pipeline, after which some drivers need their sets again.
    pub fn forget_last(&mut self) {
        self.last = None;
    }

    /// Takes back every set of a batch that has run.
    pub fn reset(&mut self, gpu: &Gpu) -> Result<()> {
        self.last = None;
        for (pool, _, given) in &mut self.pools {
            // SAFETY: the batch that used these sets has run.
            let reset = unsafe { gpu.raw.reset_descriptor_pool(pool.handle, Default::default()) };
            gpu.check(reset, SUBJECT)?;
            *given = 0;
        }
        Ok(())
    }

    fn allocate(&mut self, gpu: &Gpu, layout: &SetLayout, count: u32) -> Result<vk::DescriptorSet> {
        let with_room = self.pools.iter().position(|(_, size, given)| given + count <= *size);
        let index = with_room.unwrap_or(self.pools.len());
        if with_room.is_none() {
            let size = POOL_SIZE.max(count);
            self.pools.push((create_pool(gpu, size)?, size, 0));
        }
        let (pool, _, given) = &mut self.pools[index];
        *given += count;
        let layouts = [layout.raw.handle];
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool.handle);
        // SAFETY: the pool has room, and only this thread has it.
        let sets = unsafe { gpu.raw.allocate_descriptor_sets(&info.set_layouts(&layouts)) };
        Ok(gpu.check(sets, SUBJECT)?[0])
    }
}

fn create_pool(gpu: &Gpu, size: u32) -> Result<Owned<vk::DescriptorPool>> {
    let sizes = TYPES.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count: size });
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(size).pool_sizes(&sizes);
    // SAFETY: the description is complete, and no count is 0.
    let created = unsafe { gpu.raw.create_descriptor_pool(&info, None) };
    gpu.own(created, gpu.raw.fp_v1_0().destroy_descriptor_pool, SUBJECT)
}
