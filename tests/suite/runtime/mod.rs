//! The Rust API: buffers, images, dispatch and errors, apart from what shaders compute.

mod buffers;
mod choice;
mod deferred;
mod futures;
mod images;
mod indirect;
#[cfg(feature = "vulkan")]
mod interop;
mod limits;
mod load;
mod panics;
mod queue;
pub mod shaders;
mod sizes;
mod staging;
#[cfg(feature = "wgpu")]
mod through_wgpu;
mod views;

/// Asserts that a call failed with that variant of `Error`, whose text holds each of the phrases.
macro_rules! assert_refused {
    ($outcome:expr, $variant:ident $(, $phrase:expr)*) => {{
        let Err(error) = $outcome else { panic!("{} succeeded", stringify!($outcome)) };
        assert!(matches!(error, clsl::Error::$variant { .. }), "the wrong kind of error: {error}");
        $(assert!(error.to_string().contains($phrase), "no {:?} in: {error}", $phrase);)*
    }};
}
pub(crate) use assert_refused;

/// The numbers from 0 up to `count`.
pub fn counting(count: usize) -> Vec<u32> {
    (0..count as u32).collect()
}

/// Runs one test of this binary in a process of its own, and gives what it printed.
pub fn output_of_test(module_path: &str, test: &str, variables: &[(&str, &str)]) -> String {
    let (_, module) = module_path.split_once("::").unwrap();
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", &format!("{module}::{test}"), "--nocapture"]);
    let output = command.envs(variables.iter().copied()).output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && text.contains("1 passed"), "{text}");
    text
}
