use super::Vulkan;
use ash::vk;
use vulkano::VulkanObject;

impl Vulkan {
    /// The bytes of every heap that this process has on the device, if its driver counts them.
    pub fn memory_in_use(&self) -> Option<u64> {
        let physical = self.gpu.device().physical_device();
        physical.supported_extensions().ext_memory_budget.then(|| {
            let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
            let mut properties =
                vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut budget);
            let query = physical.instance().fns().v1_1.get_physical_device_memory_properties2;
            // SAFETY: the device has Vulkan 1.2, and the extension that the chained struct belongs to.
            unsafe { query(physical.handle(), &mut properties) };
            budget.heap_usage.iter().sum()
        })
    }
}
