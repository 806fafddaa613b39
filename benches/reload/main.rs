//! The time from saving a shader to reading what its new code made.
//!
//! Each save has a number that the driver has never compiled. The baseline is the same dispatch or
//! draw and read with no save.

#[path = "../../tests/hot_reload/copy.rs"]
mod copy;
mod shaders;

use clsl::{Covering, Device, R32ui, Result, Topology};
use shaders::{InRust, from_file};
use std::path::Path;
use std::time::{Duration, Instant};

const LISP: &str = "benches/reload/shaders.lisp";
const RUST: &str = "benches/reload/shaders.rs";
const SAVES: usize = 25;

fn main() -> Result<()> {
    let Some(folder) = copy::folder() else {
        let files = [(LISP, include_str!("shaders.lisp")), (RUST, include_str!("shaders.rs"))];
        assert!(copy::run_again(&[], &files));
        return Ok(());
    };
    clsl::hot_reload::set_sink(|report| assert!(report.kept.is_empty(), "{report}"));
    let device = Device::new()?;
    println!(
        "{}\n\n| Saved | Median | Worst | With no save |\n| --- | --- | --- | --- |",
        device.info().name
    );
    let (numbers, mut marks) = (device.upload(&Vec::from_iter(0..256))?, device.zeros(256)?);
    measure("A histogram in a `.rs` file", &folder.join(RUST), || {
        device.dispatch(Covering(256), InRust { numbers: &numbers, marks: &mut marks })?;
        Ok(marks.read()?[0])
    })?;
    measure("Layered noise in a `.lisp` file", &folder.join(LISP), || {
        device
            .dispatch(Covering(256), from_file::Weather { numbers: &numbers, marks: &mut marks })?;
        Ok(marks.read()?[0])
    })?;
    if device.supports::<from_file::Sky>() {
        let mut image = device.image::<R32ui>([16, 16])?;
        measure("The same noise, drawn", &folder.join(LISP), || {
            let strip = Topology::TriangleStrip.vertices(4);
            device.draw(strip, image.canvas(), from_file::Cover {}, from_file::Sky {})?;
            Ok(image.read()?[0])
        })?;
    }
    Ok(())
}

/// `frame` runs the shader, and gives the number that is written in its source.
fn measure(name: &str, file: &Path, mut frame: impl FnMut() -> Result<u32>) -> Result<()> {
    let (mut mark, mut saved, mut unsaved) = (frame()?, Vec::new(), Vec::new());
    for _ in 0..SAVES {
        let start = Instant::now();
        frame()?;
        unsaved.push(start.elapsed());
        let next = fastrand::u32(1_000_000..2_000_000);
        let text = copy::edited(file, &mark.to_string(), &next.to_string());
        let start = Instant::now();
        std::fs::write(file, text).expect("the copy can be written");
        while mark != next {
            assert!(start.elapsed() < Duration::from_secs(20), "the save was not seen");
            std::thread::sleep(Duration::from_millis(1));
            mark = frame()?;
        }
        saved.push(start.elapsed());
    }
    saved.sort();
    unsaved.sort();
    let [median, worst, baseline] = [saved[SAVES / 2], saved[SAVES - 1], unsaved[SAVES / 2]];
    println!("| {name} | {median:.1?} | {worst:.1?} | {baseline:.1?} |");
    Ok(())
}
