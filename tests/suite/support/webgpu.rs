//! wgpu's devices as an application opens them, with no optional feature.

use pollster::block_on;
use std::sync::LazyLock;

/// Kept for good, since some drivers fail if unloaded while in use.
static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
    let usual = wgpu::InstanceDescriptor::new_without_display_handle();
    let flags = wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
    wgpu::Instance::new(wgpu::InstanceDescriptor { flags, ..usual })
});

/// Opens the best adapter with these limits.
pub fn open_plain_wgpu(required_limits: wgpu::Limits) -> (wgpu::Device, wgpu::Queue) {
    let power_preference = wgpu::PowerPreference::HighPerformance;
    let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
    let adapter = block_on(INSTANCE.request_adapter(&options)).unwrap();
    let description = wgpu::DeviceDescriptor { required_limits, ..Default::default() };
    block_on(adapter.request_device(&description)).unwrap()
}

/// A device with only what every browser has: WebGPU's default limits, and its WGSL.
pub fn open_as_a_browser() -> clsl::Result<clsl::Device> {
    let (device, queue) = open_plain_wgpu(wgpu::Limits::defaults());
    clsl::__private::wgpu_with_standard_wgsl(device, queue)
}
