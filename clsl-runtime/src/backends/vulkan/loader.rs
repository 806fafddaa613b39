//! Finds the Vulkan loader, also where a package manager has put it out of the system's sight.

use super::gpu::explain;
use crate::backends::opening::no_vulkan;
use crate::common::Result;
use std::path::Path;
use std::sync::Arc;
use vulkano::VulkanLibrary;
use vulkano::library::DynamicLibraryLoader;

/// Homebrew's on Apple's processors and on Intel's, and MacPorts'.
const FOLDERS: &[&str] = match cfg!(target_os = "macos") {
    true => &["/opt/homebrew/lib", "/usr/local/lib", "/opt/local/lib"],
    false => &[],
};
/// The loader, and else MoltenVK, which can be used with none.
const NAMES: [&str; 2] = ["libvulkan.1.dylib", "libMoltenVK.dylib"];

pub(super) fn load() -> Result<Arc<VulkanLibrary>> {
    // SAFETY: in those folders, a library of one of those names is Vulkan's.
    VulkanLibrary::new().or_else(|error| unsafe { load_from(FOLDERS, explain(&error)) })
}

/// Looks in `folders`, after the system's own search has failed because of `cause`.
///
/// # Safety
/// Whatever library in them has one of Vulkan's names must be Vulkan's.
pub unsafe fn load_from(folders: &[&str], mut cause: String) -> Result<Arc<VulkanLibrary>> {
    let in_each = |name| folders.iter().map(move |folder| Path::new(folder).join(name));
    for path in NAMES.into_iter().flat_map(in_each).filter(|path| path.exists()) {
        // SAFETY: by this function's terms, it implements Vulkan.
        match unsafe { DynamicLibraryLoader::new(&path) }.and_then(VulkanLibrary::with_loader) {
            Ok(library) => return Ok(library),
            Err(error) => cause += &format!("; {}: {}", path.display(), explain(&error)),
        }
    }
    if !folders.is_empty() {
        cause += &format!("; also looked in {}", folders.join(", "));
    }
    Err(no_vulkan(format!("the Vulkan loader is missing ({cause})")))
}
