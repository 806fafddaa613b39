//! Finds wgpu's adapters, and opens them.

use super::Wgpu;
use super::abilities::{Abilities, OWN_DIALECT, kind_of, requirements};
use super::gpu::{Gpu, at_once, name_of};
use crate::backends::opening::{Candidate, Opened, Purpose, no_wgpu};
use crate::common::{Error, Features, Result};
use std::sync::OnceLock;
use wgpu::{Adapter, Backends, DeviceType, Instance};

/// The adapters, the best first. Not for a browser.
pub(crate) fn candidates() -> Result<Vec<Candidate>> {
    let mut adapters = at_once(instance()?.enumerate_adapters(Backends::all())).unwrap_or_default();
    if adapters.is_empty() && Backends::from_env().is_some() {
        return Err(no_wgpu("`WGPU_BACKEND` is set, and names no back end that has an adapter"));
    }
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::Cpu => 2,
        _ => 1,
    });
    let candidate = |adapter: Adapter| Candidate {
        name: name_of(&adapter.get_info()),
        is_gpu: kind_of(&adapter.get_info()).is_gpu(),
        open: Box::new(move |purpose| {
            at_once(open(&adapter, purpose)).unwrap_or_else(|| Err(no_wgpu("it did not answer")))
        }),
    };
    Ok(adapters.into_iter().map(candidate).collect())
}

/// A browser lists no adapters, but chooses one.
pub(crate) async fn open_in_browser() -> Result<Opened> {
    let power_preference = wgpu::PowerPreference::HighPerformance;
    let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
    let adapter = instance()?.request_adapter(&options).await.map_err(no_wgpu)?;
    open(&adapter, Purpose::Anything).await
}

fn instance() -> Result<&'static Instance> {
    /// Kept for good: an instance is slow to make, and some drivers fail if unloaded while in use.
    static INSTANCE: OnceLock<Instance> = OnceLock::new();
    if Instance::enabled_backend_features().is_empty() {
        return Err(no_wgpu("wgpu has no back end for this system"));
    }
    // Without this, wgpu would load the drivers' validation layers into every debug build.
    let flags = wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
    let usual = wgpu::InstanceDescriptor::new_without_display_handle();
    let description = wgpu::InstanceDescriptor { flags, backends: Backends::PRIMARY, ..usual };
    Ok(INSTANCE.get_or_init(|| Instance::new(description.with_env())))
}

async fn open(adapter: &Adapter, purpose: Purpose) -> Result<Opened> {
    let (required_features, required_limits) = requirements(adapter);
    let description = wgpu::DeviceDescriptor {
        label: Some("clsl"),
        required_features,
        required_limits,
        ..Default::default()
    };
    let (device, queue) = adapter.request_device(&description).await.map_err(|error| {
        let subject = format!("opening {}", name_of(&adapter.get_info()));
        Error::Driver { subject, reason: error.to_string() }
    })?;
    let gpu = Gpu::new(device, queue);
    #[cfg(feature = "surface")]
    let gpu = Gpu { origin: Some((instance()?, adapter.clone())), ..gpu };
    let health = gpu.health.clone();
    gpu.device.set_device_lost_callback(move |_, _| drop(health.give_up(health.lost())));
    let mut abilities = Abilities::of(&gpu, OWN_DIALECT)?;
    if purpose == Purpose::Compute {
        abilities.info.features -= Features::GRAPHICS;
        abilities.target.device.features -= Features::GRAPHICS;
    }
    Wgpu::on(gpu, abilities)
}
