//! Which device a program gets. The environment is a process's own, so each case has a process.

use super::output_of_test;
use crate::support::*;
use clsl::{Device, DeviceKind};

/// What `Device::new` gives under these variables: a kind and a name, or an error.
fn new_device(variables: &[(&str, &str)]) -> String {
    output_of_test(module_path!(), "all_ends_with_the_host", variables)
}

#[test]
fn all_ends_with_the_host() {
    let all = Device::all().unwrap();
    let (last, others) = all.split_last().unwrap();
    assert_eq!(last.info().kind, DeviceKind::Host);
    assert!(others.iter().all(|device| has_driver(device.info())));
    assert!(others.is_sorted_by_key(|device| device.info().kind.is_wgpu()));
    let has_wgpu = others.iter().any(|device| device.info().kind.is_wgpu());
    assert_eq!(has_wgpu, Device::wgpu().is_ok());
    assert!(all.iter().all(|device| device.why_no_gpu().is_none()));
    let new = Device::new();
    println!("new: {new:?}\nwhy: {:?}", new.as_ref().ok().and_then(Device::why_no_gpu));
}

#[test]
fn clsl_device_chooses() {
    assert!(new_device(&[("CLSL_DEVICE", "host")]).contains("kind: Host"));
    assert!(new_device(&[("CLSL_DEVICE", " Checked")]).contains("kind: Checked"));
    let unknown = new_device(&[("CLSL_DEVICE", "abacus")]);
    assert!(unknown.contains("CLSL_DEVICE is `abacus`") && unknown.contains("`host`"), "{unknown}");
    on_devices(has_driver, |device| {
        let name = &device.info().name;
        let chosen = new_device(&[("CLSL_DEVICE", &name[1..].to_uppercase())]);
        assert!(chosen.contains(&format!("name: {name:?}")), "{chosen}");
        let unasked = new_device(&[("CLSL_DEVICE", "")]);
        assert!(unasked.contains("Ok(") && !unasked.contains("Software }"), "{unasked}");
        let by_wgpu = new_device(&[("CLSL_DEVICE", "wgpu")]);
        assert_eq!(by_wgpu.contains("kind: Wgpu"), Device::wgpu().is_ok(), "{by_wgpu}");
        Ok(())
    });
}

#[test]
fn with_no_driver_the_host_serves_and_vulkan_says_what_to_install() {
    let hidden = |choice| {
        new_device(&[
            ("VK_DRIVER_FILES", "none"),
            ("VK_ICD_FILENAMES", "none"),
            ("CLSL_DEVICE", choice),
        ])
    };
    assert!(hidden("").contains("kind: Host"));
    let advice = if cfg!(feature = "vulkan") { "mesa-vulkan-drivers" } else { "`vulkan` feature" };
    assert!(hidden("vulkan").contains(advice));
    let advice = if cfg!(feature = "wgpu") { "Install a driver" } else { "`wgpu` feature" };
    assert!(hidden("wgpu").contains(advice));
}

#[test]
fn the_host_says_why_it_was_given() {
    assert!(new_device(&[("CLSL_DEVICE", "host")]).contains("why: None"));
    let unasked = new_device(&[("CLSL_DEVICE", "")]);
    if unasked.contains("kind: Host") {
        let all = Device::all().unwrap();
        for device in all.iter().filter(|device| device.info().kind == DeviceKind::Software) {
            let reason = format!("{} is a software driver", device.info().name);
            assert!(unasked.contains(&reason), "{unasked}");
        }
    } else {
        assert!(unasked.contains("why: None"), "{unasked}");
    }
    // Elsewhere wgpu finds the GPU with no Vulkan.
    if cfg!(target_os = "linux") {
        let hidden =
            [("VK_DRIVER_FILES", "none"), ("VK_ICD_FILENAMES", "none"), ("CLSL_DEVICE", "")];
        let driverless = new_device(&hidden);
        let (_, why) = driverless.split_once("why: Some").expect(&driverless);
        assert!(why.contains("Vulkan") && why.contains("wgpu"), "{why}");
    }
}
