//! The search for Vulkan's loader in a package manager's folders, which are a Mac's, tried on Linux.
#![cfg(target_os = "linux")]

use crate::support::on_devices;
use clsl::__private::load_vulkan_from;
use std::{fs, os::unix::fs::symlink, path::Path};

#[test]
fn the_loader_is_found_past_an_empty_folder_and_a_broken_file() {
    on_devices(
        |info| info.kind.is_vulkan(),
        |_| {
            let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("loader");
            let _ = fs::remove_dir_all(&root);
            let folders = ["empty", "broken", "brew"].map(|name| root.join(name));
            folders.iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
            let maps = fs::read_to_string("/proc/self/maps").unwrap();
            let loaded = maps.split_whitespace().find(|word| word.contains("/libvulkan.so"));
            symlink(loaded.unwrap(), folders[2].join("libvulkan.1.dylib")).unwrap();
            fs::write(folders[1].join("libvulkan.1.dylib"), "no library").unwrap();

            let folders = folders.each_ref().map(|folder| folder.to_str().unwrap());
            // SAFETY: the only library in the folders is the system's loader.
            let load = |folders| unsafe { load_vulkan_from(folders, "not on the path".into()) };
            assert!(load(&folders[..])?.api_version().minor >= 2);
            let refusal = load(&folders[..2]).err().unwrap().to_string();
            for phrase in ["not on the path", "broken/libvulkan.1.dylib: ", folders[0]] {
                assert!(refusal.contains(phrase), "{refusal}");
            }
            Ok(())
        },
    );
}
