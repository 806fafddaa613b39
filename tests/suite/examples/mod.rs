//! Runs the programs in `examples/` as a user does, and checks what they print and write.

mod blur_on_cpu;
mod galaxy;
mod gpt2;
mod histogram;
mod numbers;
mod pictures;

use crate::support::{left_out, on_devices};
use clsl::{Device, DeviceInfo};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;

/// The folder of the examples' programs, freshly built. `None` where there is no cargo to do it.
static PROGRAMS: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR")).args(["build", "--workspace", "--examples"]);
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    cargo.args(cfg!(feature = "wgpu").then_some("--features=wgpu"));
    let output = cargo.output().ok()?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(std::env::current_exe().ok()?.parent()?.with_file_name("examples"))
});

/// An empty folder, in which examples run on one device.
struct Shell<'a> {
    programs: &'a Path,
    folder: &'a Path,
    device: &'a Device,
}

fn in_every_shell(test: impl Fn(&Shell)) {
    in_shells(|_| true, test);
}

/// For what does not depend on the device.
fn in_host_shell(test: impl Fn(&Shell)) {
    in_shells(|info| info.kind == clsl::DeviceKind::Host, test);
}

fn in_shells(wanted: fn(&DeviceInfo) -> bool, test: impl Fn(&Shell)) {
    on_devices(wanted, |device| {
        let Some(programs) = PROGRAMS.as_deref() else {
            left_out("the examples, for want of cargo");
            return Ok(());
        };
        let thread = std::thread::current().id();
        let name = format!("example-{}-{thread:?}", std::process::id());
        let folder = &Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        std::fs::create_dir_all(folder).unwrap();
        test(&Shell { programs, folder, device });
        std::fs::remove_dir_all(folder).unwrap();
        Ok(())
    });
}

impl Shell<'_> {
    /// What a command line prints. It must succeed, and the validation layer must say nothing.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.output(line);
        let [printed, complaint] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(status.success(), "`{line}` ended with {status}:\n{printed}{complaint}");
        assert!(!printed.contains("Validation"), "`{line}` printed:\n{printed}");
        printed
    }

    /// Asserts that a command line fails, without a panic, and says `reason`.
    #[track_caller]
    fn refuses(&self, line: &str, reason: &str) {
        let output = self.output(line);
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(1), "`{line}` said: {complaint}");
        assert!(complaint.contains(reason), "`{line}` said: {complaint}");
    }

    fn output(&self, line: &str) -> Output {
        let mut words = line.split(' ');
        let mut command = Command::new(self.programs.join(words.next().unwrap()));
        command.args(words).current_dir(self.folder).env("CLSL_DEVICE", &self.device.info().name);
        // The layer says these of vulkano: that it asks about extensions newer than the layer, and
        // that it loads one function in the wrong way. Older layers split the list only at colons.
        let harmless =
            "VUID-VkPhysicalDeviceProperties2-pNext-pNext:WARNING-vkGetDeviceProcAddr-device";
        command.env("VK_LAYER_MESSAGE_ID_FILTER", harmless).env("CLSL_CACHE", "off");
        command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation").output().unwrap()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.folder.join(name), contents).unwrap();
    }

    fn picture(&self, name: &str) -> image::RgbaImage {
        image::open(self.folder.join(name)).unwrap().into_rgba8()
    }
}
