//! Serves the page as a user would, and reads it in headless Chromium.

mod chromium;
mod picture;

use chromium::{Chromium, PATIENCE};
use picture::Picture;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const SERVE: &str = env!("CARGO_BIN_EXE_serve");

/// The first two give WebGPU a software GPU. The others put the compositor on it, to show the canvas.
const WEBGPU: &[&str] = &[
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    "--use-angle=swiftshader",
];

/// The two browsers share a test, since an unoptimised server is slow to start.
#[test]
fn the_page_works_with_webgpu_and_computes_without() {
    let mut server = Server(Command::new(SERVE).arg("0").stdout(Stdio::piped()).spawn().unwrap());
    let address = BufReader::new(server.0.stdout.take().unwrap()).lines().next();
    let address = address.expect("the server should print its address").unwrap();
    assert!(address.starts_with("http://127.0.0.1:"), "{address}");
    with_webgpu(&mut Chromium::open(&address, WEBGPU));
    without_webgpu(&mut Chromium::open(&address, &["--disable-gpu"]));
}

#[test]
fn the_server_refuses_bad_arguments_and_a_port_that_is_taken() {
    let refusal = |arguments: &[&str]| {
        let output = Command::new(SERVE).args(arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    };
    for arguments in [&["http"][..], &["65536"], &["1", "2"]] {
        assert!(refusal(arguments).contains("usage: serve [PORT]"));
    }
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = listener.local_addr().unwrap().port().to_string();
    assert!(refusal(&[&taken]).contains(&format!("cannot listen on port {taken}")));
}

fn with_webgpu(page: &mut Chromium) {
    wait_for_frames(page, 2);
    assert!(page.text("device").ends_with("through wgpu"), "{}", page.text("device"));
    assert_results(page);
    assert_blocking_calls(page, ["`read_async`", "`finish_async`", "cannot"]);

    let before = galaxy(page, "before.png");
    wait_for_frames(page, 4);
    let changed = before.share_changed(&galaxy(page, "after.png"));
    assert!(changed > 0.02, "only {changed} of the picture has moved");
    assert!(page.complaints.is_empty(), "{:#?}", page.complaints);
}

fn without_webgpu(page: &mut Chromium) {
    wait_until(page, |page| !page.text("error").is_empty());
    let error = page.text("error");
    assert!(error.contains("Use a browser that has WebGPU"), "{error}");
    assert!(page.text("device").contains("host"), "{}", page.text("device"));
    assert_results(page);
    assert_blocking_calls(page, ["works", "works", "no clock"]);
}

/// The page checks its results itself. This does not take its word.
fn assert_results(page: &mut Chromium) {
    let chart = page.text("histogram");
    let counts = chart.lines().take(16).map(|line| line.split_whitespace().nth(1).unwrap());
    let counts = Vec::from_iter(counts.map(|count| count.parse::<usize>().unwrap()));
    let count = |ones| (0..20_000u32).filter(|n| n.count_ones() == ones).count();
    assert_eq!(counts, Vec::from_iter((0..16).map(count)));
    assert!(chart.ends_with("Plain Rust agrees."), "{chart}");

    let mut keys = Vec::from_iter((0..20_000u32).map(|n| n.wrapping_mul(2_654_435_761)));
    keys.sort();
    let ends = format!("{:?} … {:?}", &keys[..3], &keys[19_997..]);
    assert_eq!(page.text("sort"), format!("{ends}\nSorted 20000 keys. Plain Rust agrees."));
}

/// Opening a device never works. What `read`, `finish` and `time` do depends on the device.
fn assert_blocking_calls(page: &mut Chromium, on_device: [&str; 3]) {
    let opening = ["`Device::new_async()`", "`Device::wgpu_async()`", "`Device::new_async()`"];
    let text = page.text("blocking");
    assert_eq!(text.lines().count(), 6, "{text}");
    for (line, expected) in text.lines().zip(opening.into_iter().chain(on_device)) {
        assert!(line.contains(expected), "{line}");
    }
}

/// Asserts that the canvas shows a warm core, blue arms and a dark sky, and keeps the screenshot.
fn galaxy(page: &mut Chromium, name: &str) -> Picture {
    let (file, path) =
        (page.screenshot("galaxy"), Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
    std::fs::write(&path, &file).unwrap();
    let picture = Picture::decode(&file);
    let (core, sky) = (picture.patch(455, 230), picture.patch(10, 10));
    let arms = picture.share(|[red, _, blue]| blue > 60.0 && blue > red + 20.0);
    assert!(core[0] > 220.0 && core[0] > core[2] + 10.0, "the core is {core:?} in {path:?}");
    assert!(arms > 0.05, "the arms cover {arms} of {path:?}");
    assert!(sky.iter().all(|&channel| channel < 20.0), "the sky is {sky:?} in {path:?}");
    picture
}

/// Waits for this many more frames, and half a second at the least, in which the stars move visibly.
fn wait_for_frames(page: &mut Chromium, more: u64) {
    let frames = |page: &mut Chromium| page.text("frames").parse().unwrap_or(0);
    let goal = more + frames(page);
    wait_until(page, |page| {
        assert_eq!(page.text("error"), "", "{:#?}", page.complaints);
        frames(page) >= goal
    });
}

fn wait_until(page: &mut Chromium, is_done: impl Fn(&mut Chromium) -> bool) {
    let start = Instant::now();
    loop {
        std::thread::sleep(Duration::from_millis(500));
        if is_done(page) {
            return;
        }
        assert!(start.elapsed() < PATIENCE, "the page is stuck: {:#?}", page.complaints);
    }
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
