//! The examples, live, under the validation layer.

use super::desktop::{Running, on_a_desktop};
use super::*;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A command for an example, which is built with this test's features.
fn example(name: &str) -> Command {
    let features = [
        ("window", true),
        ("wgpu", cfg!(feature = "wgpu")),
        ("hot-reload", cfg!(feature = "hot-reload")),
    ];
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR")).args([
        "build",
        "--quiet",
        "--workspace",
        "--example",
        name,
    ]);
    cargo.args(
        features.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| format!("--features={name}")),
    );
    assert!(
        cargo.args((!cfg!(debug_assertions)).then_some("--release")).status().unwrap().success()
    );
    let programs = std::env::current_exe().unwrap().parent().unwrap().with_file_name("examples");
    let mut command = Command::new(programs.join(name));
    let harmless =
        "VUID-VkPhysicalDeviceProperties2-pNext-pNext:WARNING-vkGetDeviceProcAddr-device";
    command
        .env("VK_LAYER_MESSAGE_ID_FILTER", harmless)
        .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    command.env("CLSL_CACHE", "off").stdout(Stdio::piped());
    command
}

#[track_caller]
fn assert_ends_cleanly(desktop: &Desktop, window: u32, mut program: Running) {
    desktop.close(window);
    let printed = std::io::read_to_string(program.0.stdout.take().unwrap()).unwrap();
    assert!(program.0.wait().unwrap().success() && printed.is_empty(), "it printed: {printed}");
}

#[test]
fn the_ripples_move_and_go_round_the_pointer() {
    on_a_desktop(|desktop| {
        let Some(_) = devices().pop() else { return };
        let program = Running(example("window").spawn().unwrap());
        let window = eventually("the window appeared", || desktop.find("Ripples"));
        desktop.resize(window, [300, 200]);
        let mut seen = std::collections::HashSet::new();
        eventually("three frames were alike on each side of the pointer", || {
            desktop.point_at([150, 100]);
            let [first, rest @ ..] =
                [[120, 100], [180, 100], [150, 70]].map(|it| desktop.screenshot(window, it));
            seen.extend(
                (rest == [first; 2] && desktop.screenshot(window, [150, 90]) != first)
                    .then_some(first),
            );
            (seen.len() == 3).then_some(())
        });
        assert_ends_cleanly(desktop, window, program);
    });
}

#[test]
fn the_fluid_is_stirred_by_the_mouse_and_takes_a_saved_change() {
    const LISP: &str = "examples/fluid/fluid.lisp";
    on_a_desktop(|desktop| {
        let Some(_) = devices().pop() else { return };
        let (built, copy) = (
            env!("CARGO_MANIFEST_DIR"),
            PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("live-fluid"),
        );
        let source = std::fs::read_to_string(Path::new(built).join(LISP)).unwrap();
        std::fs::create_dir_all(copy.join("examples/fluid")).unwrap();
        for file in ["Cargo.toml", "examples/fluid/main.rs", LISP] {
            std::fs::copy(Path::new(built).join(file), copy.join(file)).unwrap();
        }
        let program = Running(
            example("fluid")
                .env("CLSL_SOURCE", format!("{built}={}", copy.display()))
                .spawn()
                .unwrap(),
        );
        let window = eventually("the window appeared", || desktop.find("Fluid: drag to stir"));

        // Its own spoons never come so near a corner.
        let is_dark = |place| desktop.screenshot(window, place).iter().all(|it| *it < 30);
        eventually("the first frame came", || {
            (desktop.screenshot(window, [30, 30]) != [0; 3]).then_some(())
        });
        assert!(is_dark([30, 30]));
        desktop.point_at([30, 30]);
        desktop.set_button(1, true);
        eventually("the mouse left dye", || (!is_dark([30, 30])).then_some(()));
        desktop.set_button(1, false);

        if cfg!(feature = "hot-reload") {
            assert!(is_dark([1270, 710]));
            std::fs::write(
                copy.join(LISP),
                source.replace("(vec3 0.001 0.0015 0.005)", "(vec3 9 0 0)"),
            )
            .unwrap();
            eventually("the water turned red", || {
                (desktop.screenshot(window, [1270, 710])[0] > 250).then_some(())
            });
        }
        assert_ends_cleanly(desktop, window, program);
    });
}
