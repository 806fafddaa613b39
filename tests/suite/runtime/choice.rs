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
    println!("new: {:?}", Device::new());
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
