//! Names and labels, as RenderDoc and Nsight show them.

use super::gpu::Gpu;
use super::{Vulkan, image::DeviceImage, memory::DeviceBuffer};
use crate::backends::contract::{Handle, downcast};
use ash::vk;
use std::ffi::CString;
use std::sync::{Arc, atomic::Ordering::Relaxed};
use vulkano::VulkanObject;

impl Vulkan {
    pub(super) fn name_resource(&self, handle: &Handle, name: &str) {
        // Vulkan lets no other thread use an object while it is named.
        self.stream.exclusively(|| match handle.downcast_ref::<DeviceBuffer>() {
            Some(buffer) => {
                buffer.is_named.store(!name.is_empty(), Relaxed);
                set_name(&self.gpu, buffer.raw(), name);
            }
            None => set_name(&self.gpu, downcast::<DeviceImage>(handle).image.handle(), name),
        });
    }

    /// Takes a dropped buffer's name away, since it may serve as another.
    pub(super) fn forget_name(&self, handle: &Handle) {
        if handle.downcast_ref().is_some_and(|it: &DeviceBuffer| it.is_named.load(Relaxed)) {
            self.name_resource(handle, "");
        }
    }
}

/// Names one of the device's objects, which no other thread is using.
pub(super) fn set_name(gpu: &Gpu, object: impl vk::Handle, name: &str) {
    let Some(functions) = &gpu.debug_utils else { return };
    let name = c_string(name);
    let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object).object_name(&name);
    // SAFETY: the extension is on, and the object is the device's. A failure costs only the name.
    let _ = unsafe { (functions.set_debug_utils_object_name_ext)(gpu.raw.handle(), &info) };
}

/// # Safety
/// `commands` must be open, and inside at least `leaves` labels.
pub(super) unsafe fn change_labels(
    gpu: &Gpu,
    commands: vk::CommandBuffer,
    leaves: usize,
    enters: &[Arc<str>],
) {
    let Some(functions) = &gpu.debug_utils else { return };
    for _ in 0..leaves {
        // SAFETY: by this function's terms.
        unsafe { (functions.cmd_end_debug_utils_label_ext)(commands) };
    }
    for name in enters.iter().map(|name| c_string(name)) {
        let label = vk::DebugUtilsLabelEXT::default().label_name(&name);
        // SAFETY: by this function's terms.
        unsafe { (functions.cmd_begin_debug_utils_label_ext)(commands, &label) };
    }
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}
