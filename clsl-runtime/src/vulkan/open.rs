//! Finds Vulkan devices, and opens them.

use super::abilities::{check_usable, kind_of, wanted};
use super::{Vulkan, gpu::explain, queues::Queues};
use crate::choose::{Candidate, no_vulkan};
use crate::device::lock;
use crate::{Device, DeviceKind, Error, Result};
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};
use vulkano::VulkanLibrary;
use vulkano::device::physical::PhysicalDevice;
use vulkano::device::{DeviceCreateInfo, QueueCreateInfo};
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
pub unsafe fn validated_vulkan(
    on_message: impl Fn(&str) + Send + Sync + 'static,
) -> Result<Vec<Device>> {
    let on_message = AssertUnwindSafe(on_message);
    let forward = move |_, _, data: DebugUtilsMessengerCallbackData| {
        let id = data.message_id_name.unwrap_or_default();
        if !(LAYER_IS_OLDER.contains(&id) && data.message.contains("unknown VkStructureType")) {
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
    let opened = candidates_of(&instance)?.into_iter().map(|candidate| (candidate.open)());
    opened.filter(|opened| !matches!(opened, Err(Error::NoDevice { .. }))).collect()
}

fn create_instance(create_info: InstanceCreateInfo) -> Result<Arc<Instance>> {
    let library = VulkanLibrary::new().map_err(|error| {
        no_vulkan(format!("the Vulkan loader is missing ({})", explain(&error)))
    })?;
    // Vulkano panics on a layer that is not there.
    for name in &create_info.enabled_layers {
        let mut installed = library.layer_properties().into_iter().flatten();
        if !installed.any(|layer| layer.name() == name) {
            return Err(Error::NoDevice { reason: format!("the layer {name} is not installed") });
        }
    }
    let flags = InstanceCreateFlags::ENUMERATE_PORTABILITY;
    let create_info = InstanceCreateInfo { flags, engine_name: Some("clsl".into()), ..create_info };
    Instance::new(library, create_info).map_err(|error| no_vulkan(explain(&error)))
}

fn candidates_of(instance: &Arc<Instance>) -> Result<Vec<Candidate>> {
    let found = instance.enumerate_physical_devices();
    let mut found: Vec<_> = found.map_err(|error| no_vulkan(explain(&error)))?.collect();
    found.sort_by_key(|physical| match kind_of(physical) {
        DeviceKind::DiscreteGpu => 0,
        DeviceKind::IntegratedGpu => 1,
        _ => 2,
    });
    let candidate = |physical: Arc<PhysicalDevice>| Candidate {
        name: physical.properties().device_name.clone(),
        is_gpu: kind_of(&physical).is_gpu(),
        open: Box::new(|| open(physical)),
    };
    Ok(found.into_iter().map(candidate).collect())
}

fn open(physical: Arc<PhysicalDevice>) -> Result<Device> {
    let name = physical.properties().device_name.clone();
    check_usable(&name, physical.api_version(), physical.supported_features())?;
    let families = Queues::families(&physical);
    if families.is_empty() {
        return Err(no_vulkan(format!("{name} has no compute queue")));
    }
    let queue = |queue_family_index| QueueCreateInfo { queue_family_index, ..Default::default() };
    let (enabled_extensions, enabled_features) = wanted(&physical);
    let create_info = DeviceCreateInfo {
        queue_create_infos: families.into_iter().map(queue).collect(),
        enabled_extensions,
        enabled_features,
        ..Default::default()
    };
    let refuse = |reason| Error::Driver { subject: format!("opening {name}"), reason };
    let opened = vulkano::device::Device::new(physical, create_info);
    let (_, mut queues) = opened.map_err(|error| refuse(explain(&error)))?;
    let general = queues.next().ok_or_else(|| refuse("it gave no queue".into()))?;
    Vulkan::device_on(Queues::new(general, queues.next()))
}
