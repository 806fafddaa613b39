//! The open Vulkan device, its raw objects and its errors.

use super::reported::Reported;
use crate::common::{DeviceInfo, Error, Result};
use ash::vk;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use vulkano::device::{Device, Queue};
use vulkano::memory::MemoryPropertyFlags;
use vulkano::memory::allocator::{GenericMemoryAllocatorCreateInfo, StandardMemoryAllocator};
use vulkano::{ValidationError, VulkanError, VulkanObject};

/// Vulkano never frees a block, so they are small. Anything over half of one has its own memory.
const BLOCK_BYTES: u64 = 8 << 20;
/// The rule that an allocation is no larger than its heap.
const PAST_THE_HEAP: &str = "VUID-vkAllocateMemory-pAllocateInfo-01713";

pub(super) struct Gpu {
    pub raw: ash::Device,
    pub reported: Reported,
    pub info: DeviceInfo,
    pub allocator: Arc<StandardMemoryAllocator>,
    pub queue: Arc<Queue>,
    /// A queue that only copies, if the device has one and clsl opened it.
    pub lane_queue: Option<Arc<Queue>>,
    /// The barrier of `synchronization2`, which can name storage apart from a shader's other reads.
    pub narrow_barrier: Option<vk::PFN_vkCmdPipelineBarrier2>,
    pub debug_utils: Option<ash::ext::debug_utils::DeviceFn>,
    is_lost: AtomicBool,
}

type Destroy<H> = unsafe extern "system" fn(vk::Device, H, *const vk::AllocationCallbacks<'_>);

/// A raw object that is destroyed when dropped. Whatever work uses it must keep it until it ends.
pub(super) struct Owned<H: Copy> {
    pub handle: H,
    destroy: Destroy<H>,
    device: Arc<Device>,
}

impl Gpu {
    pub fn new(
        queue: Arc<Queue>,
        lane_queue: Option<Arc<Queue>>,
        reported: Reported,
        info: DeviceInfo,
    ) -> Gpu {
        let device = queue.device();
        let fns = device.fns();
        let (v0, v1, v2) = (fns.v1_0.clone(), fns.v1_1.clone(), fns.v1_2.clone());
        let raw = ash::Device::from_parts_1_3(device.handle(), v0, v1, v2, fns.v1_3.clone());
        let allocator = Arc::new(allocator(device));
        let narrow_barrier = reported.features.synchronization2.then(|| {
            match device.enabled_extensions().khr_synchronization2 {
                true => fns.khr_synchronization2.cmd_pipeline_barrier2_khr,
                false => fns.v1_3.cmd_pipeline_barrier2,
            }
        });
        let can_name = device.instance().enabled_extensions().ext_debug_utils;
        let debug_utils = can_name.then(|| fns.ext_debug_utils.clone());
        Gpu {
            raw,
            reported,
            info,
            allocator,
            queue,
            lane_queue,
            narrow_barrier,
            debug_utils,
            is_lost: false.into(),
        }
    }

    pub fn device(&self) -> &Arc<Device> {
        self.queue.device()
    }

    /// Takes charge of what a creating call gave. `destroy` must be this device's function for it.
    pub fn own<H: Copy>(
        &self,
        created: Result<H, vk::Result>,
        destroy: Destroy<H>,
        subject: &str,
    ) -> Result<Owned<H>> {
        Ok(Owned { handle: self.check(created, subject)?, destroy, device: self.device().clone() })
    }

    pub fn check<T>(&self, result: Result<T, vk::Result>, subject: &str) -> Result<T> {
        result.map_err(|code| self.error(&VulkanError::from(code), subject))
    }

    /// Our error for one of vulkano's, which wraps the driver's code in several layers.
    pub fn error(&self, error: &(dyn std::error::Error + 'static), subject: &str) -> Error {
        let subject = subject.to_owned();
        if causes(error).any(means_no_memory) {
            Error::OutOfMemory { subject }
        } else if causes(error).any(|cause| cause.downcast_ref() == Some(&VulkanError::DeviceLost))
        {
            self.give_up()
        } else {
            Error::Driver { subject, reason: explain(error) }
        }
    }

    /// Makes all later work fail. A lost device's waits may succeed, over memory that holds anything.
    pub fn give_up(&self) -> Error {
        self.is_lost.store(true, Relaxed);
        Error::DeviceLost { device: self.info.name.clone() }
    }

    pub fn check_alive(&self) -> Result<()> {
        if self.is_lost.load(Relaxed) { Err(self.give_up()) } else { Ok(()) }
    }
}

impl<H: Copy> Drop for Owned<H> {
    fn drop(&mut self) {
        // SAFETY: the device made the object and is still open, and no work is using the object.
        unsafe { (self.destroy)(self.device.handle(), self.handle, std::ptr::null()) }
    }
}

/// An error's text, with those of its causes.
pub(super) fn explain(error: &(dyn std::error::Error + 'static)) -> String {
    causes(error).map(|cause| cause.to_string()).collect::<Vec<_>>().join(": ")
}

fn causes<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn std::error::Error + 'static)> {
    std::iter::successors(Some(error), |error| error.source())
}

/// Vulkano tries each type of memory and gives the last one's error. Many cards' last is in a small
/// heap, so a large buffer is refused as too large for that, before the driver is asked.
fn means_no_memory(cause: &(dyn std::error::Error + 'static)) -> bool {
    use VulkanError::{MemoryMapFailed, OutOfDeviceMemory, OutOfHostMemory, TooManyObjects};
    let refusal = cause.downcast_ref::<Box<ValidationError>>();
    refusal.is_some_and(|refusal| refusal.vuids.contains(&PAST_THE_HEAP))
        || matches!(
            cause.downcast_ref(),
            Some(OutOfHostMemory | OutOfDeviceMemory | TooManyObjects | MemoryMapFailed)
        )
}

fn allocator(device: &Arc<Device>) -> StandardMemoryAllocator {
    let special = MemoryPropertyFlags::LAZILY_ALLOCATED
        | MemoryPropertyFlags::PROTECTED
        | MemoryPropertyFlags::DEVICE_COHERENT
        | MemoryPropertyFlags::RDMA_CAPABLE;
    let types = &device.physical_device().memory_properties().memory_types;
    let ordinary = (0..).zip(types).filter(|(_, ty)| !ty.property_flags.intersects(special));
    let create_info = GenericMemoryAllocatorCreateInfo {
        block_sizes: &vec![BLOCK_BYTES; types.len()],
        memory_type_bits: ordinary.map(|(index, _)| 1u32 << index).sum(),
        ..Default::default()
    };
    StandardMemoryAllocator::new(device.clone(), create_info)
}

#[cfg(test)]
mod tests {
    use super::*;
    use vulkano::Validated;
    use vulkano::buffer::AllocateBufferError;
    use vulkano::memory::allocator::MemoryAllocatorError;

    #[test]
    fn a_heap_too_small_is_memory_run_out_and_another_refusal_is_not() {
        let is_out_of_memory = |inner| {
            let allocator = MemoryAllocatorError::AllocateDeviceMemory(inner);
            let error = Validated::Error(AllocateBufferError::AllocateMemory(allocator));
            causes(&error).any(means_no_memory)
        };
        let refusal = |vuids| Box::new(ValidationError { vuids, ..Default::default() }).into();
        assert!(is_out_of_memory(Validated::Error(VulkanError::OutOfDeviceMemory)));
        assert!(is_out_of_memory(refusal(&["VUID-vkAllocateMemory-pAllocateInfo-01713"])));
        assert!(!is_out_of_memory(refusal(&["VUID-vkAllocateMemory-pAllocateInfo-01714"])));
    }
}
