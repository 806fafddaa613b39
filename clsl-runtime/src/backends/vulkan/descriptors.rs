//! Binds a shader's buffers and images: by push descriptors, or else by sets from a batch's pools.

use super::gpu::{Gpu, Owned};
use super::image::{DeviceImage, GENERAL};
use super::memory::{DeviceBuffer, raw_buffer};
use super::recorder::{Recorder, whole};
use super::samplers::Samplers;
use crate::backends::contract::{Bindable, Bound, Facet, Span, downcast};
use crate::common::Result;
use ash::vk::{self, DescriptorType as Type};
use clsl_ir::{Program, Resource, Stage, passes::SHORTS};

/// A pool holds this many sets, and this many descriptors of each type.
const POOL_SIZE: u32 = 1024;
const TYPES: [Type; 5] = [
    Type::UNIFORM_BUFFER,
    Type::UNIFORM_BUFFER_DYNAMIC,
    Type::STORAGE_BUFFER,
    Type::STORAGE_IMAGE,
    Type::COMBINED_IMAGE_SAMPLER,
];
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
#[derive(Clone, Copy)]
pub(super) struct Descriptor {
    binding: u32,
    ty: Type,
    buffer: vk::DescriptorBufferInfo,
    image: vk::DescriptorImageInfo,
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
        let is_drawn = program.stage != Stage::Compute;
        let block = if is_drawn { Type::UNIFORM_BUFFER_DYNAMIC } else { Type::UNIFORM_BUFFER };
        let block = (!program.push_constants).then_some((0, block));
        let named = (1..).zip(program.bindings.iter().map(|binding| match binding.resource {
            Resource::Buffer { .. } => Type::STORAGE_BUFFER,
            Resource::Image { .. } => Type::STORAGE_IMAGE,
            Resource::Texture { .. } => Type::COMBINED_IMAGE_SAMPLER,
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
        let view = |image, facet, sampler| {
            let image_view = downcast::<DeviceImage>(image).view(gpu, facet)?;
            Ok(vk::DescriptorImageInfo { sampler, image_view, image_layout: GENERAL })
        };
        let (mut buffer, mut image) = Default::default();
        let ty = match bound.resource {
            Bindable::Buffer(_) => {
                let mut span = span_of(bound);
                if !gpu.info.features.contains(SHORTS) {
                    // The shader reaches a last `:bfloat16` through its word.
                    let size = downcast::<DeviceBuffer>(span.buffer).buffer.size();
                    span.bytes = span.bytes.next_multiple_of(4).min(size - span.offset);
                }
                let (offset, range) = (span.offset, span.bytes);
                buffer =
                    vk::DescriptorBufferInfo { buffer: raw_buffer(span.buffer), offset, range };
                Type::STORAGE_BUFFER
            }
            Bindable::Image(handle) => {
                image = view(handle, Facet::Level(0), vk::Sampler::null())?;
                Type::STORAGE_IMAGE
            }
            Bindable::Texture(handle, facet, sampler) => {
                image = view(handle, facet, samplers.get(gpu, sampler)?)?;
                Type::COMBINED_IMAGE_SAMPLER
            }
        };
        Ok(Descriptor { binding: bound.binding, ty, buffer, image })
    }

    /// For a drawn shader's hidden block, which is staged in `buffer` at an offset given with its set.
    pub fn of_movable_block(buffer: vk::Buffer, block: &[u32]) -> Descriptor {
        Descriptor { ty: Type::UNIFORM_BUFFER_DYNAMIC, ..Descriptor::of_block((buffer, 0), block) }
    }

    fn of_block((buffer, offset): (vk::Buffer, u64), block: &[u32]) -> Descriptor {
        let buffer = vk::DescriptorBufferInfo { buffer, offset, range: size_of_val(block) as u64 };
        Descriptor { binding: 0, ty: Type::UNIFORM_BUFFER, buffer, image: Default::default() }
    }

    fn write(&self, set: vk::DescriptorSet) -> vk::WriteDescriptorSet<'_> {
        let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(self.binding);
        match self.buffer.range {
            0 => write.descriptor_type(self.ty).image_info(std::slice::from_ref(&self.image)),
            _ => write.descriptor_type(self.ty).buffer_info(std::slice::from_ref(&self.buffer)),
        }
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
    /// Stages a compute shader's hidden block, for binding 0.
    pub fn stage_block(&mut self, block: &[u32]) -> Descriptor {
        Descriptor::of_block(self.stage(bytemuck::cast_slice(block), Some(0)), block)
    }

    /// Binds a descriptor for each entry of `layout`, which is the layout of `slot`. The batch must
    /// hold the layouts and all that is bound.
    pub fn bind(&mut self, slot: Slot, layout: &SetLayout, all: Vec<Descriptor>) -> Result<()> {
        let (gpu, commands, sets) = (self.gpu, self.sheet.commands, &self.sheet.sets);
        if all.is_empty() || sets.last.as_ref().is_some_and(|last| last.0 == slot && last.1 == all)
        {
            return Ok(());
        }
        let Slot { bind_point, pipeline_layout, set: index } = slot;
        if layout.is_pushed {
            let push = gpu.device().fns().khr_push_descriptor.cmd_push_descriptor_set_khr;
            let writes = Vec::from_iter(all.iter().map(|it| it.write(vk::DescriptorSet::null())));
            // SAFETY: the sheet is open, the writes match the layout, and their ranges were checked.
            unsafe {
                push(
                    commands,
                    bind_point,
                    pipeline_layout,
                    index,
                    all.len() as u32,
                    writes.as_ptr(),
                )
            };
        } else {
            let set = self.new_set(layout, all.iter())?;
            // SAFETY: the sheet is open, and the set has the layout.
            unsafe {
                gpu.raw.cmd_bind_descriptor_sets(
                    commands,
                    bind_point,
                    pipeline_layout,
                    index,
                    &[set],
                    &[],
                )
            };
        }
        self.sheet.sets.last = Some((slot, all));
        Ok(())
    }

    /// A set that lasts as long as the sheet's commands, with a descriptor for each entry of `layout`.
    pub fn new_set<'d>(
        &mut self,
        layout: &SetLayout,
        descriptors: impl Iterator<Item = &'d Descriptor> + Clone,
    ) -> Result<vk::DescriptorSet> {
        let set = self.sheet.sets.allocate(self.gpu, layout, descriptors.clone().count() as u32)?;
        let writes = Vec::from_iter(descriptors.map(|it| it.write(set)));
        // SAFETY: the set is new, the writes match its layout, and their ranges were checked.
        unsafe { self.gpu.raw.update_descriptor_sets(&writes, &[]) };
        Ok(set)
    }
}

impl PartialEq for Descriptor {
    fn eq(&self, other: &Descriptor) -> bool {
        let key = |Descriptor { binding, ty, buffer, image }: &Descriptor| {
            (
                *binding,
                *ty,
                buffer.buffer,
                buffer.offset,
                buffer.range,
                image.image_view,
                image.sampler,
            )
        };
        key(self) == key(other)
    }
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
