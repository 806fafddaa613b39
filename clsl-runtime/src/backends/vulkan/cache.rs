//! Keeps what the driver compiles between runs, each pipeline in an entry of its own.

use super::gpu::Gpu;
use crate::common::cache::Entry;
use ash::vk;

/// Tells a device and its driver from any other.
pub(super) fn identity(gpu: &Gpu) -> String {
    let it = &gpu.reported.properties;
    let driver = (it.driver_id, it.driver_version, &it.driver_info, it.pipeline_cache_uuid);
    let features = (gpu.info.features.bits(), gpu.queue.queue_family_index());
    format!("{:?}", (&it.device_name, it.vendor_id, it.device_id, driver, features))
}

/// Calls `create` with what an earlier run kept under `key`, or else keeps what it makes.
/// The driver judges for itself whether the contents suit the pipeline.
pub(super) fn cached(
    gpu: &Gpu,
    key: &impl std::hash::Hash,
    create: impl FnOnce(vk::PipelineCache) -> Result<vk::Pipeline, vk::Result>,
) -> Result<vk::Pipeline, vk::Result> {
    let Some(entry) = Entry::of("pipeline", &(identity(gpu), key)) else {
        return create(vk::PipelineCache::null());
    };
    let kept = entry.load().unwrap_or_default();
    let info = vk::PipelineCacheCreateInfo::default().initial_data(&kept);
    // SAFETY: the bytes are none, or as their digest shows, just what this driver gave.
    let created = unsafe { gpu.raw.create_pipeline_cache(&info, None) };
    let Ok(cache) = gpu.own(created, gpu.raw.fp_v1_0().destroy_pipeline_cache, "a cache") else {
        return create(vk::PipelineCache::null());
    };
    let pipeline = create(cache.handle)?;
    if kept.is_empty()
        // SAFETY: the cache is this device's.
        && let Ok(contents) = unsafe { gpu.raw.get_pipeline_cache_data(cache.handle) }
    {
        entry.store(&contents);
    }
    Ok(pipeline)
}
