//! The devices that tests run on.

use super::modules::{LAST_SHADER, watch_shaders};
use super::tools::{announce, left_out, variable};
use clsl::__private::retarget;
use clsl::{Device, DeviceInfo, DeviceKind, Error, Features, HostOptions, Result};
use clsl_ir::passes::{Appetite, Optimizations, Quirks, Target};
use std::sync::{Arc, Mutex};

/// One of each device, which one test uses at a time, so that it hears only its own errors.
struct Bench {
    devices: Vec<Device>,
    messages: Messages,
}

/// What the validation layer has said.
#[derive(Clone, Default)]
struct Messages(Arc<Mutex<Vec<String>>>);

/// Opening a Vulkan device takes longer than most tests do.
static IDLE: Mutex<Vec<Bench>> = Mutex::new(Vec::new());
/// NVIDIA's driver can crash a process that ends with dozens of devices open.
const MOST_IDLE: usize = 16;

/// Runs `test` on each Vulkan device, wgpu's, the host and the checked device, or on those that
/// `CLSL_DEVICE` names.
///
/// Any error fails it, a deferred one that it never asked for too. The exception is
/// [`Error::MissingFeature`] from a device that does lack the feature, and whose `supports` says so.
#[track_caller]
pub fn on_every_device(test: impl FnMut(&Device) -> Result<()>) {
    on_devices(|_| true, test);
}

/// As [`on_every_device`], on those that are `wanted`.
#[track_caller]
pub fn on_devices(
    wanted: impl Fn(&DeviceInfo) -> bool,
    mut test: impl FnMut(&Device) -> Result<()>,
) {
    let idle = IDLE.lock().unwrap().pop();
    let bench = idle.unwrap_or_else(Bench::open);
    for device in bench.devices.iter().filter(|device| wanted(device.info())) {
        run(device, &mut test);
        bench.messages.assert_none();
    }
    let mut idle = IDLE.lock().unwrap();
    if idle.len() < MOST_IDLE {
        idle.push(bench);
    }
}

/// As [`on_every_device`], and then on the host and the checked device at each subgroup size.
#[track_caller]
pub fn on_every_subgroup_size(mut test: impl FnMut(&Device) -> Result<()>) {
    on_devices(has_driver, &mut test);
    for size in [4, 8, 16, 32, 64] {
        for options in [HostOptions::new(), HostOptions::checked()] {
            let device = Device::host_with(options.subgroup_size(size)).unwrap();
            assert_eq!(device.info().subgroup_size, size);
            if is_chosen(device.info()) {
                prepare(&device);
                run(&device, &mut test);
            }
        }
    }
}

/// As [`on_every_device`], for a test that needs devices with no past, or drops them itself.
#[track_caller]
pub fn on_new_devices(mut test: impl FnMut(Device) -> Result<()>) {
    let Bench { devices, messages } = Bench::open();
    for device in devices {
        let name = device.info().name.clone();
        println!("on {name}");
        if let Err(error) = test(device) {
            panic!("on {name}: {error}");
        }
        messages.assert_none();
    }
}

/// Coarsens whatever can be, gain or not: three side by side, and two real workgroups of 64 where there
/// are tallies, so that small dispatches have several turns and some workgroups left over.
pub const GREEDY: Appetite = Appetite {
    least_invocations: 0,
    most_instructions: u32::MAX,
    bytes_in_flight: u32::MAX,
    most_copies: 3,
    shared_bytes: u32::MAX,
    gathering_invocations: 128,
};

/// Whether it runs through Vulkan or wgpu, and is not the host.
pub fn has_driver(info: &DeviceInfo) -> bool {
    info.kind.is_vulkan() || info.kind.is_wgpu()
}

/// Has the verifier run after each pass.
fn prepare(device: &Device) {
    retarget(device, |target| {
        target.is_verified = true;
        if variable("CLSL_TEST_WORKAROUNDS").is_some() {
            target.quirks = Quirks::all();
            // A loop that counts its turns is never stuck, as the checked device sees it.
            target.quirks.set(Quirks::ENDLESS_LOOPS, device.info().kind != DeviceKind::Checked);
        }
    });
}

/// Runs `test` with `change` made to what the device does to its shaders.
pub fn with_target<T>(
    device: &Device,
    change: impl FnOnce(&mut Target),
    test: impl FnOnce() -> T,
) -> T {
    let usual = retarget(device, change);
    let outcome = test();
    retarget(device, |target| *target = usual);
    outcome
}

/// Runs `test` with none of the passes that a device can do without, and then with all of them.
pub fn with_passes_off_and_on(device: &Device, mut test: impl FnMut() -> Result<()>) -> Result<()> {
    let off = |target: &mut Target| {
        (target.optimizations, target.appetite) = (Optimizations::empty(), None)
    };
    with_target(device, off, &mut test)?;
    println!("with every pass on");
    let on = |target: &mut Target| {
        (target.optimizations, target.appetite, target.quirks) =
            (Optimizations::all(), Some(GREEDY), Quirks::all())
    };
    with_target(device, on, test)
}

/// Runs `test` with all the device's own float atomics, with only its sums, and with none.
pub fn with_each_float_atomics(
    device: &Device,
    mut test: impl FnMut() -> Result<()>,
) -> Result<()> {
    let named = |part| Features::all().iter_names().filter(move |(name, _)| name.contains(part));
    let [extremes, sums] = ["ATOMIC_MIN_MAX", "ATOMIC_ADD"]
        .map(|part| Features::from_iter(named(part).map(|(_, feature)| feature)));
    let mut lacks = [Features::empty(), extremes, extremes | sums]
        .map(|lack| lack & device.info().features)
        .to_vec();
    lacks.dedup();
    lacks.into_iter().try_for_each(|lack| {
        println!("without {lack:?}");
        with_target(device, |target| target.features -= lack, &mut test)
    })
}

#[track_caller]
fn run(device: &Device, test: &mut dyn FnMut(&Device) -> Result<()>) {
    let info = device.info();
    // The runner shows this only if the test fails, just before the panic's message.
    println!("on {}, with subgroups of {}", info.name, info.subgroup_size);
    let outcome = match test(device) {
        Err(Error::MissingFeature { shader, missing, .. }) => {
            assert_foretold(device, &shader, missing);
            Ok(())
        }
        // WebGPU blends 32-bit floats only with an optional feature.
        Err(Error::Invalid { reason, .. })
            if reason.contains("cannot blend") && variable("CLSL_TEST_WEBGPU").is_some() =>
        {
            announce(&format!("left out: the draws for which {reason}"));
            Ok(())
        }
        outcome => outcome,
    };
    if let Err(error) = outcome.and_then(|()| device.finish()) {
        panic!("on {}: {error}", info.name);
    }
}

#[track_caller]
fn assert_foretold(device: &Device, shader: &str, missing: Features) {
    let DeviceInfo { name, features, .. } = device.info();
    let refusal = format!("{name} refuses `{shader}` for want of {missing:?}");
    assert!(!missing.is_empty() && !features.intersects(missing), "{refusal}, which it has");
    let is_drawn = missing.contains(Features::GRAPHICS);
    assert!(
        has_driver(device.info()) || is_drawn,
        "{refusal}, but it must run every compute shader"
    );
    if let Some((_, supports)) = LAST_SHADER.get().filter(|(last, _)| *last == shader) {
        assert!(!supports(device), "{refusal}, but `supports` said that it would run");
    }
    announce(&format!("left out: on {name}, the shaders that need {missing:?}"));
}

impl Bench {
    fn open() -> Bench {
        watch_shaders();
        // What an earlier run chose must not change what this one does.
        clsl::__private::keep_no_default_cache();
        let messages = Messages::default();
        let mut devices = Vec::new();
        if !matches!(choice().as_deref(), Some("wgpu" | "host" | "checked")) {
            devices = open_vulkan(&messages);
        }
        if !matches!(choice().as_deref(), Some("vulkan" | "host" | "checked")) {
            devices.extend(open_wgpu());
        }
        devices.extend([Device::host().unwrap(), Device::checked().unwrap()]);
        devices.retain(|device| is_chosen(device.info()));
        devices.iter().for_each(prepare);
        assert!(!devices.is_empty(), "CLSL_DEVICE names no device of this machine");
        Bench { devices, messages }
    }
}

impl Messages {
    #[track_caller]
    fn assert_none(&self) {
        let messages = std::mem::take(&mut *self.0.lock().unwrap());
        assert!(messages.is_empty(), "the validation layer says:\n{}", messages.join("\n\n"));
    }
}

fn choice() -> Option<String> {
    variable("CLSL_DEVICE").map(|choice| choice.trim().to_lowercase())
}

fn is_chosen(info: &DeviceInfo) -> bool {
    match choice().as_deref() {
        None => true,
        Some("vulkan") => info.kind.is_vulkan(),
        Some("wgpu") => info.kind.is_wgpu(),
        Some("host") => info.kind == DeviceKind::Host,
        Some("checked") => info.kind == DeviceKind::Checked,
        Some(part) => has_driver(info) && info.name.to_lowercase().contains(part),
    }
}

/// `CLSL_TEST_WEBGPU` holds it to what every browser has.
fn open_wgpu() -> Option<Device> {
    #[cfg(feature = "wgpu")]
    if variable("CLSL_TEST_WEBGPU").is_some() {
        return Some(super::webgpu::open_as_a_browser().unwrap());
    }
    let outcome = Device::wgpu();
    if let Err(error) = &outcome
        && cfg!(feature = "wgpu")
    {
        left_out(&format!("every test's run on wgpu, since {error}"));
    }
    outcome.ok()
}

fn open_vulkan(messages: &Messages) -> Vec<Device> {
    if let Some(devices) = open_validated(messages.clone()) {
        return devices;
    }
    let mut devices = Device::all().unwrap();
    devices.retain(|device| device.info().kind.is_vulkan());
    match Device::vulkan() {
        Ok(_) => left_out("the Vulkan validation layer, which is not installed"),
        Err(error) => left_out(&format!("every test's run on Vulkan, since {error}")),
    }
    devices
}

#[cfg(feature = "vulkan")]
fn open_validated(messages: Messages) -> Option<Vec<Device>> {
    let note = move |message: &str| messages.0.lock().unwrap().push(message.into());
    // SAFETY: `note` makes no Vulkan call.
    unsafe { clsl::__private::validated_vulkan(note) }.ok().filter(|devices| !devices.is_empty())
}

#[cfg(not(feature = "vulkan"))]
fn open_validated(_: Messages) -> Option<Vec<Device>> {
    None
}
