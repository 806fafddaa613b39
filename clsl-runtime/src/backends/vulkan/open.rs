//! Finds Vulkan devices, and opens them.

use super::abilities::{check_usable, describe, kind_of, wanted};
use super::{Reported, Vulkan, drivers::NVIDIA, gpu::explain, loader, newer::Newer};
use crate::backends::opening::{Candidate, Opened, Purpose, no_vulkan};
use crate::common::{DeviceKind, Error, Features, Result, lock};
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};
use vulkano::device::physical::PhysicalDevice;
use vulkano::device::{DeviceCreateInfo, QueueCreateInfo, QueueFlags};
use vulkano::instance::debug::{
    DebugUtilsMessageType, DebugUtilsMessenger, DebugUtilsMessengerCallback,
    DebugUtilsMessengerCallbackData, DebugUtilsMessengerCreateInfo, ValidationFeatureEnable,
};
use vulkano::instance::{Instance, InstanceCreateFlags, InstanceCreateInfo, InstanceExtensions};

/// Kept for good: an instance is slow to make, and some drivers fail if unloaded while in use.
static INSTANCE: Mutex<Option<Arc<Instance>>> = Mutex::new(None);

/// What the validation layer says when vulkano asks a driver about extensions newer than the layer.
const LAYER_IS_OLDER: [&str; 2] =
    ["VUID-VkPhysicalDeviceProperties2-pNext-pNext", "VUID-VkPhysicalDeviceFeatures2-pNext-pNext"];
/// What it says when vulkano loads one function of an NVIDIA device, which nothing then calls.
const LOADED_BY_VULKANO: &str = "WARNING-vkGetDeviceProcAddr-device";

/// The Vulkan devices, the best first.
pub(crate) fn candidates() -> Result<Vec<Candidate>> {
    let mut instance = lock(&INSTANCE);
    match &*instance {
        Some(instance) => candidates_of(instance),
        None => candidates_of(instance.insert(create_instance(InstanceCreateInfo::default())?)),
    }
}

/// Opens every Vulkan device under the validation layer with its synchronisation checks.
/// `on_message` gets each of the layer's warnings and errors.
///
/// # Safety
/// `on_message` must not call Vulkan.
pub(crate) unsafe fn open_validated(
    on_message: impl Fn(&str) + Send + Sync + 'static,
) -> Result<Vec<Opened>> {
    let on_message = AssertUnwindSafe(on_message);
    let forward = move |_, _, data: DebugUtilsMessengerCallbackData| {
        let id = data.message_id_name.unwrap_or_default();
        let is_older =
            LAYER_IS_OLDER.contains(&id) && data.message.contains("unknown VkStructureType");
        if !is_older && id != LOADED_BY_VULKANO {
            (*on_message)(&format!("{id}: {}", data.message));
        }
    };
    // SAFETY: by this function's terms, the callback makes no Vulkan call.
    let callback = unsafe { DebugUtilsMessengerCallback::new(forward) };
    let messenger = DebugUtilsMessengerCreateInfo {
        message_type: DebugUtilsMessageType::VALIDATION,
        ..DebugUtilsMessengerCreateInfo::user_callback(callback)
    };
    let _one_at_a_time = lock(&INSTANCE);
    let instance = create_instance(InstanceCreateInfo {
        enabled_layers: vec!["VK_LAYER_KHRONOS_validation".into()],
        enabled_extensions: InstanceExtensions {
            ext_debug_utils: true,
            ext_validation_features: true,
            ..Default::default()
        },
        enabled_validation_features: vec![ValidationFeatureEnable::SynchronizationValidation],
        ..Default::default()
    })?;
    let messenger = DebugUtilsMessenger::new(instance.clone(), messenger);
    // Kept for good, so that it also hears of what is wrong when a device closes.
    std::mem::forget(messenger.map_err(|error| no_vulkan(explain(&error)))?);
    let opened =
        candidates_of(&instance)?.into_iter().map(|candidate| (candidate.open)(Purpose::Anything));
    opened.filter(|opened| !matches!(opened, Err(Error::NoDevice { .. }))).collect()
}

fn create_instance(create_info: InstanceCreateInfo) -> Result<Arc<Instance>> {
    let library = loader::load()?;
    // Vulkano panics on a layer that is not there.
    for name in &create_info.enabled_layers {
        let mut installed = library.layer_properties().into_iter().flatten();
        if !installed.any(|layer| layer.name() == name) {
            return Err(Error::NoDevice { reason: format!("the layer {name} is not installed") });
        }
    }
    let flags = InstanceCreateFlags::ENUMERATE_PORTABILITY;
    let mut create_info =
        InstanceCreateInfo { flags, engine_name: Some("clsl".into()), ..create_info };
    create_info.enabled_extensions.ext_debug_utils |=
        library.supported_extensions().ext_debug_utils;
    Instance::new(library, create_info).map_err(|error| no_vulkan(explain(&error)))
}

fn candidates_of(instance: &Arc<Instance>) -> Result<Vec<Candidate>> {
    let found = instance.enumerate_physical_devices();
    let mut found: Vec<_> = found.map_err(|error| no_vulkan(explain(&error)))?.collect();
    found.sort_by_key(|physical| match kind_of(physical.properties()) {
        DeviceKind::DiscreteGpu => 0,
        DeviceKind::IntegratedGpu => 1,
        _ => 2,
    });
    let candidate = |physical: Arc<PhysicalDevice>| Candidate {
        name: physical.properties().device_name.clone(),
        is_gpu: kind_of(physical.properties()).is_gpu(),
        open: Box::new(|purpose| open(physical, purpose)),
    };
    Ok(found.into_iter().map(candidate).collect())
}

/// A device that has a queue for graphics, even an unused one, gets half the shared memory in each
/// of NVIDIA's multiprocessors. Half as many workgroups that need much then run at once.
fn queue_family(physical: &PhysicalDevice, purpose: Purpose) -> Option<usize> {
    let (families, both) =
        (physical.queue_family_properties(), QueueFlags::COMPUTE | QueueFlags::GRAPHICS);
    let [general, compute] = [both, QueueFlags::COMPUTE]
        .map(|flags| families.iter().position(|family| family.queue_flags & both == flags));
    if purpose == Purpose::Compute && physical.properties().vendor_id == NVIDIA {
        compute.or(general)
    } else {
        general.or(compute)
    }
}

/// A family that only copies, and so has an engine apart from the one that runs shaders.
fn lane_family(physical: &PhysicalDevice) -> Option<usize> {
    let mut flags = physical.queue_family_properties().iter().map(|family| family.queue_flags);
    flags
        .position(|flags| flags - QueueFlags::SPARSE_BINDING == QueueFlags::TRANSFER)
        .filter(|_| physical.supported_features().timeline_semaphore)
}

fn open(physical: Arc<PhysicalDevice>, purpose: Purpose) -> Result<Opened> {
    let name = physical.properties().device_name.clone();
    check_usable(&name, physical.api_version(), physical.supported_features())?;
    let family = queue_family(&physical, purpose);
    let family = family.ok_or_else(|| no_vulkan(format!("{name} has no compute queue")))?;
    let queue =
        |family| QueueCreateInfo { queue_family_index: family as u32, ..Default::default() };
    let (enabled_extensions, enabled_features) = wanted(&physical);
    let create_info = DeviceCreateInfo {
        queue_create_infos: [family].into_iter().chain(lane_family(&physical)).map(queue).collect(),
        enabled_extensions,
        enabled_features,
        ..Default::default()
    };
    let refuse = |reason| Error::Driver { subject: format!("opening {name}"), reason };
    let newer = Newer::of(&physical, &enabled_features);
    let opened = match newer == Newer::default() {
        true => vulkano::device::Device::new(physical, create_info).map(|it| it.1.collect()),
        false => newer.open(physical, create_info).map_err(Into::into),
    };
    let mut queues = opened.map_err(|error| refuse(explain(&error)))?.into_iter();
    let queue = queues.next().ok_or_else(|| refuse("it gave no queue".into()))?;
    let reported = Reported::by(queue.device(), newer);
    let mut info = describe(&queue, &reported)?;
    if purpose == Purpose::Compute {
        info.features -= Features::GRAPHICS;
    }
    Ok(Vulkan::on(queue, queues.next(), reported, info))
}
