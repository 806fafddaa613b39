//! Sharing a queue and buffers with vulkano.

use super::shaders::AddToEach;
use super::{assert_refused, counting};
use crate::support::*;
use clsl::vulkano::buffer::{Buffer, BufferCreateInfo, BufferUsage, Subbuffer};
use clsl::vulkano::command_buffer::allocator::StandardCommandBufferAllocator;
use clsl::vulkano::command_buffer::{
    AutoCommandBufferBuilder, CommandBufferUsage, CopyBufferInfo, PrimaryCommandBufferAbstract,
};
use clsl::vulkano::device::{self, DeviceCreateInfo, DeviceFeatures, Queue, QueueCreateInfo};
use clsl::vulkano::memory::allocator::{
    AllocationCreateInfo, MemoryTypeFilter, StandardMemoryAllocator,
};
use clsl::vulkano::sync::GpuFuture;
use clsl::{Covering, Device, Features, Result};
use std::sync::Arc;

const USAGE: BufferUsage =
    BufferUsage::STORAGE_BUFFER.union(BufferUsage::TRANSFER_SRC).union(BufferUsage::TRANSFER_DST);

/// Runs `test` with a queue of each Vulkan device.
fn with_queues(mut test: impl FnMut(Arc<Queue>) -> Result<()>) {
    on_devices(|info| info.kind.is_vulkan(), |device| test(device.vulkano_queue()?));
}

/// An application's own queue on the same card, with no extensions.
fn own_queue(like: &Queue, scalar_block_layout: bool) -> Arc<Queue> {
    own_queue_with(like, DeviceFeatures { scalar_block_layout, ..Default::default() })
}

fn own_queue_with(like: &Queue, enabled_features: DeviceFeatures) -> Arc<Queue> {
    let queue_family_index = like.queue_family_index();
    let create_info = DeviceCreateInfo {
        queue_create_infos: vec![QueueCreateInfo { queue_family_index, ..Default::default() }],
        enabled_features,
        ..Default::default()
    };
    let physical = like.device().physical_device().clone();
    device::Device::new(physical, create_info).unwrap().1.next().unwrap()
}

fn own_buffer(queue: &Queue, usage: BufferUsage, contents: Vec<u32>) -> Subbuffer<[u32]> {
    let allocator = Arc::new(StandardMemoryAllocator::new_default(queue.device().clone()));
    let memory_type_filter = MemoryTypeFilter::HOST_RANDOM_ACCESS;
    let memory = AllocationCreateInfo { memory_type_filter, ..Default::default() };
    let buffer = BufferCreateInfo { usage, ..Default::default() };
    Buffer::from_iter(allocator, buffer, memory, contents).unwrap()
}

/// Submits a copy, and gives what waits for it when dropped.
fn submit_copy(
    queue: &Arc<Queue>,
    from: Subbuffer<[u32]>,
    to: Subbuffer<[u32]>,
) -> impl Sized + use<> {
    let pools =
        Arc::new(StandardCommandBufferAllocator::new(queue.device().clone(), Default::default()));
    let (family, once) = (queue.queue_family_index(), CommandBufferUsage::OneTimeSubmit);
    let mut commands = AutoCommandBufferBuilder::primary(pools, family, once).unwrap();
    commands.copy_buffer(CopyBufferInfo::buffers(from, to)).unwrap();
    commands.build().unwrap().execute(queue.clone()).unwrap().then_signal_fence_and_flush().unwrap()
}

#[test]
fn shaders_run_on_an_applications_queue_and_buffer() {
    with_queues(|like| {
        let queue = own_queue(&like, true);
        let theirs = own_buffer(&queue, USAGE, counting(10));
        // SAFETY: nothing else uses the queue, and the host reads the buffer only after `finish`.
        let (device, mut ours) = unsafe {
            let device = Device::from_vulkano(queue)?;
            (device.clone(), device.buffer_from_vulkano(theirs.clone().slice(3..7))?)
        };
        assert!(!device.info().features.contains(Features::INT64), "it was not enabled");
        device.dispatch(Covering(4), AddToEach { numbers: &mut ours, amount: 100 })?;
        device.finish()?;
        assert_eq!(*theirs.read().unwrap(), [0, 1, 2, 103, 104, 105, 106, 7, 8, 9]);
        Ok(())
    });
}

#[test]
fn work_on_one_queue_is_ordered_both_ways() {
    with_queues(|queue| {
        // SAFETY: the queue is used only through vulkano and clsl.
        let device = unsafe { Device::from_vulkano(queue.clone())? };
        let (mut first, mut second) = (device.upload(&counting(1000))?, device.zeros(999)?);
        device.dispatch(Covering(1000), AddToEach { numbers: &mut first, amount: 10 })?;
        // SAFETY: the copy is submitted to the same queue, before clsl is given more.
        let (from, to) = unsafe { (first.slice(1..)?.to_vulkano()?, second.to_vulkano()?) };
        let _copy = submit_copy(&queue, from, to);
        device.dispatch(Covering(999), AddToEach { numbers: &mut second, amount: 100 })?;
        assert_same(&second.read()?, &counting(1110)[111..]);
        Ok(())
    });
}

#[test]
fn a_buffer_that_vulkano_holds_is_not_used_again() {
    with_queues(|queue| {
        // SAFETY: the queue is used only through vulkano and clsl.
        let device = unsafe { Device::from_vulkano(queue)? };
        // SAFETY: only clsl uses the memory, through one buffer at a time.
        let held = unsafe { device.upload(&[5u32; 64])?.to_vulkano()? };
        let _same_size = device.zeros::<u32>(64)?;
        // SAFETY: as above.
        assert_same(&unsafe { device.buffer_from_vulkano(held)? }.read()?, &[5; 64]);
        Ok(())
    });
}

#[test]
fn what_cannot_be_shared_is_refused() {
    with_queues(|like| {
        let queue = own_queue(&like, true);
        // SAFETY: no work is submitted.
        unsafe {
            assert_refused!(
                Device::from_vulkano(own_queue(&like, false)),
                NoDevice,
                "scalarBlockLayout"
            );
            let device = Device::from_vulkano(queue.clone())?;
            let import =
                |queue, usage| device.buffer_from_vulkano(own_buffer(queue, usage, counting(8)));
            assert_refused!(import(&like, USAGE), WrongDevice);
            assert_refused!(
                import(&queue, USAGE - BufferUsage::TRANSFER_SRC),
                Invalid,
                "TRANSFER_SRC"
            );
            let askew =
                own_buffer(&queue, USAGE, counting(8)).slice(1..5).reinterpret::<[[u32; 4]]>();
            assert_refused!(device.buffer_from_vulkano(askew), Cast, "alignment");
            assert_refused!(device.zeros::<u32>(0)?.to_vulkano(), Invalid, "empty");
            assert_refused!(Device::host()?.zeros::<u32>(1)?.to_vulkano(), Invalid, "not a Vulkan");
        }
        Ok(())
    });
}

#[test]
fn the_vulkan_memory_model_needs_its_device_scope() {
    with_queues(|like| {
        let offered = like.device().physical_device().supported_features();
        if !offered.vulkan_memory_model_device_scope {
            left_out("the Vulkan memory model, on a device that lacks it");
            return Ok(());
        }
        let open = |vulkan_memory_model_device_scope| {
            let features = DeviceFeatures {
                scalar_block_layout: true,
                vulkan_memory_model: true,
                vulkan_memory_model_device_scope,
                ..Default::default()
            };
            // SAFETY: nothing else uses the queue.
            unsafe { Device::from_vulkano(own_queue_with(&like, features)) }
        };
        assert_refused!(open(false), Invalid, "vulkanMemoryModelDeviceScope");
        open(true).map(drop)
    });
}

#[test]
fn an_applications_buffer_holds_indices_only_with_that_usage() {
    clsl::define_library! {
        dot
        (define-shader centre (:vertex) () (vec4 0.0 0 0 1))
        (define-shader one (:fragment) () 1.0)
    }
    with_queues(|queue| {
        // SAFETY: the queue is used only through clsl.
        let device = unsafe { Device::from_vulkano(queue.clone())? };
        let mut image = device.image::<clsl::R32f>([1, 1])?;
        let mut draw = |usage| {
            // SAFETY: nothing else has the buffer.
            let indices =
                unsafe { device.buffer_from_vulkano(own_buffer(&queue, usage, vec![0]))? };
            let point = clsl::Topology::Points.indexed(&indices);
            device.draw(point, image.canvas(), dot::Centre {}, dot::One {})?;
            image.read()
        };
        assert_eq!(draw(USAGE | BufferUsage::INDEX_BUFFER)?, [1.0]);
        assert_refused!(draw(USAGE), Invalid, "INDEX_BUFFER");
        Ok(())
    });
}
