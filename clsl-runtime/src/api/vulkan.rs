//! What only a Vulkan device does: sharing with an application's vulkano code, and the tests' hooks.

use crate::api::buffer::{Buffer, Slice};
use crate::api::device::Device;
use crate::backends::vulkan::{Reported, Submitted, Vulkan, open_validated};
use crate::common::{Error, Result};
use bytemuck::Pod;
use std::{any::Any, sync::Arc};
use vulkano::buffer::Subbuffer;
use vulkano::device::physical::PhysicalDevice;
use vulkano::device::{DeviceExtensions, DeviceFeatures, Queue};

impl Device {
    /// The extensions and features of `physical` that clsl can use. Add them to those that you open
    /// it with, before [`from_vulkano`](Self::from_vulkano).
    pub fn vulkano_requirements(physical: &PhysicalDevice) -> (DeviceExtensions, DeviceFeatures) {
        Vulkan::requirements(physical)
    }

    /// Makes a device that submits its work to an application's own compute queue.
    ///
    /// The queue's device needs Vulkan 1.2 and the feature `scalar_block_layout`. Shaders can use
    /// only the other features that it was opened with. With `vulkan_memory_model`, it needs
    /// `vulkan_memory_model_device_scope` too.
    ///
    /// # Safety
    /// Every other use of the queue must be made under vulkano's lock, [`Queue::with`], as all of
    /// vulkano's own are, and the queue must not be a protected one.
    pub unsafe fn from_vulkano(queue: Arc<Queue>) -> Result<Device> {
        Vulkan::on_foreign_queue(queue).map(Device::of)
    }

    /// The queue that a Vulkan device submits to, and through it vulkano's device.
    pub fn vulkano_queue(&self) -> Result<Arc<Queue>> {
        vulkan_of(self).map(Vulkan::queue)
    }

    /// Makes a buffer over the memory of one of vulkano's, with no copy.
    ///
    /// It must be on this device, with the usages `STORAGE_BUFFER`, `TRANSFER_SRC` and
    /// `TRANSFER_DST`, and start where a [`cast`](Slice::cast) to `T` could. To hold a draw's
    /// indices it needs `INDEX_BUFFER` too.
    ///
    /// # Safety
    /// As for [`Slice::to_vulkano`]. No other of clsl's buffers may hold any of the same bytes, and
    /// this device's queue family must own them.
    pub unsafe fn buffer_from_vulkano<T: Pod>(&self, buffer: Subbuffer<[T]>) -> Result<Buffer<T>> {
        let allocation = self.engine().adopt(vulkan_of(self)?.import(buffer.as_bytes())?);
        let bytes = Buffer::<u8>::over(allocation, buffer.offset(), buffer.size() as usize);
        bytes.into_cast()
    }
}

impl<T: Pod + Send + Sync> Slice<T> {
    /// Gives vulkano's handle on the same memory, with no copy, and starts the work queued so far.
    ///
    /// The buffer can be used for storage, transfers, vertices, indices and indirect commands.
    /// Vulkano has no empty buffers, so an empty slice is refused.
    ///
    /// # Safety
    /// Neither side sees the other's work. Work on [the device's queue](Device::vulkano_queue) is
    /// ordered with clsl's by the order of submission, so call [`Device::flush`] before you submit,
    /// and submit before you give clsl more. Any other access, the host's too, must come after
    /// [`Device::finish`], and must end before clsl next uses the buffer.
    pub unsafe fn to_vulkano(&self) -> Result<Subbuffer<[T]>> {
        let (vulkan, span) = (vulkan_of(self.device())?, self.raw().span());
        if span.bytes == 0 {
            return Err(Error::invalid("vulkano has no empty buffers"));
        }
        if align_of::<T>() > 64 || !span.offset.is_multiple_of(align_of::<T>() as u64) {
            let reason = "vulkano cannot give them their alignment".into();
            return Err(Error::Cast { to: std::any::type_name::<T>(), reason });
        }
        Ok(vulkan.export(span)?.reinterpret())
    }
}

fn vulkan_of(device: &Device) -> Result<&Vulkan> {
    let backend: &dyn Any = device.backend();
    let other = || Error::invalid(format!("{} is not a Vulkan device", device.info().name));
    backend.downcast_ref().ok_or_else(other)
}

/// Opens every Vulkan device under the validation layer with its synchronisation checks.
/// `on_message` gets each of the layer's warnings and errors.
///
/// # Safety
/// `on_message` must not call Vulkan.
pub unsafe fn validated_vulkan(
    on_message: impl Fn(&str) + Send + Sync + 'static,
) -> Result<Vec<Device>> {
    // SAFETY: the caller's promise is passed on.
    Ok(unsafe { open_validated(on_message) }?.into_iter().map(Device::of).collect())
}

/// Another device on a Vulkan device's queue, which says of itself what `disguise` has it say.
///
/// # Safety
/// It must not claim a feature, a limit or a type of memory that clsl would use and the driver lacks.
pub unsafe fn disguised_vulkan(
    device: &Device,
    disguise: impl FnOnce(&mut Reported),
) -> Result<Device> {
    vulkan_of(device)?.disguised(disguise).map(Device::of)
}

/// What a Vulkan device has submitted.
pub fn vulkan_submitted(device: &Device) -> Result<Submitted> {
    vulkan_of(device).map(Vulkan::submitted)
}

/// Lets a Vulkan device's buffers and images take only `bytes` in all, as if its memory were that
/// small.
pub fn limit_vulkan_memory(device: &Device, bytes: u64) -> Result<()> {
    vulkan_of(device).map(|vulkan| vulkan.limit_memory(bytes))
}

/// Has a software driver make large copies and small reads by a kernel, and large transfers by a
/// second queue, as a GPU does.
pub fn copy_as_a_gpu_does(device: &Device) -> Result<()> {
    vulkan_of(device).map(Vulkan::copy_as_a_gpu_does)
}

/// The bytes of every heap that this process has on a Vulkan device, if its driver counts them.
pub fn vulkan_memory_in_use(device: &Device) -> Option<u64> {
    vulkan_of(device).ok()?.memory_in_use()
}
