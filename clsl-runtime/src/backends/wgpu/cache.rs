//! Keeps what the driver compiles between runs, where wgpu can give it. That is on Vulkan: Metal,
//! Direct3D and the browsers keep caches of their own.

use super::gpu::Gpu;
use crate::common::cache::Entry;
use std::hash::Hash;

impl Gpu {
    /// Tells a device and its driver from any other.
    pub fn identity(&self) -> String {
        let it = self.device.adapter_info();
        let driver = (it.backend, it.driver, it.driver_info, self.device.features());
        format!("wgpu {:?}", (it.name, it.vendor, it.device, driver))
    }

    /// Calls `create` with what an earlier run kept under `key`, or else keeps what it makes.
    pub fn cached<T>(
        &self,
        key: &impl Hash,
        create: impl FnOnce(Option<&wgpu::PipelineCache>) -> T,
    ) -> T {
        let can_keep = self.device.features().contains(wgpu::Features::PIPELINE_CACHE);
        let Some(entry) =
            can_keep.then(|| Entry::of("pipeline", &(self.identity(), key))).flatten()
        else {
            return create(None);
        };
        let kept = entry.load();
        let description =
            wgpu::PipelineCacheDescriptor { label: None, data: kept.as_deref(), fallback: true };
        // SAFETY: the bytes are none, or as their digest shows, just what `get_data` gave.
        let cache = unsafe { self.device.create_pipeline_cache(&description) };
        let pipeline = create(Some(&cache));
        if kept.is_none()
            && let Some(contents) = cache.get_data()
        {
            entry.store(&contents);
        }
        pipeline
    }
}
