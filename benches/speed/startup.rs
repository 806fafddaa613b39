//! The time that a program spends on its pipelines: with no cache, built ahead, and at a second start.
//!
//! Each start is a process of its own, in which the driver's own cache is off.

use crate::harness::{Bench, Outcome, elapsed, output_of};
use crate::matmul::multiply;
use crate::tuning::{blur, blur_sizes, matmul_shapes};
use clsl::algorithms::{Max, Sum, inclusive_scan_in_place, reduce_into, sort};
use clsl::{Buffer, Device, Pod};
use std::ffi::OsStr;
use std::process::Command;
use std::time::Duration;

/// Has this section make one start: `ahead`, or `in turn`.
const START: &str = "CLSL_BENCH_START";
const MARK: &str = "seconds on pipelines: ";
const LEN: usize = 1 << 20;

type Job<'a> = Box<dyn Fn() -> clsl::Result<()> + 'a>;

pub fn run(bench: &Bench) -> Outcome {
    if let Ok(way) = std::env::var(START) {
        let time = build_all(&bench.device, way == "ahead")?;
        println!("{MARK}{}", time.as_secs_f64());
        return Ok(());
    }
    let folder = std::env::temp_dir().join(format!("clsl-startup-{}", std::process::id()));
    let (off, on) = (OsStr::new("off"), folder.as_os_str());
    let none = Some(start(off, "in turn")?);
    let [ahead, second] = [start(on, "ahead")?, start(on, "in turn")?];
    let names = std::fs::read_dir(&folder).into_iter().flatten().flatten().map(|it| it.file_name());
    let count = names.filter(|name| name.to_string_lossy().starts_with("pipeline")).count();
    std::fs::remove_dir_all(&folder).ok();
    let case = |which| format!("{count} pipelines, {which}");
    bench.report(&case("a first start that builds ahead"), ahead, ("no cache", none, None));
    bench.report(&case("a second start"), second, ("no cache", none, Some(0.1)));
    Ok(())
}

fn start(cache: &OsStr, way: &str) -> Outcome<Duration> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("startup").env(START, way).env("CLSL_CACHE", cache);
    command.env("__GL_SHADER_DISK_CACHE", "0").env("MESA_SHADER_CACHE_DISABLE", "true");
    let printed = output_of(&mut command)?;
    let seconds = printed.lines().find_map(|line| line.strip_prefix(MARK)).ok_or("no time")?;
    Ok(Duration::try_from_secs_f64(seconds.parse()?)?)
}

/// Ten shapes of the product, ten of the blur, and the algorithms. Their buffers are made beforehand.
fn build_all(device: &Device, is_ahead: bool) -> clsl::Result<Duration> {
    use std::cell::RefCell;
    let (factor, product) = (&device.zeros(64 * 16)?, &RefCell::new(device.zeros(64 * 16)?));
    let (picture, blurred) = (&device.image([64; 2])?, &RefCell::new(device.image([64; 2])?));
    let mut jobs: Vec<Job> = Vec::new();
    for shape in matmul_shapes().into_iter().take(10) {
        jobs.push(Box::new(move || multiply(64, [factor; 2], &mut product.borrow_mut(), shape)));
    }
    for size in blur_sizes().into_iter().filter(|[width, _]| *width >= 16).take(10) {
        jobs.push(Box::new(move || {
            blur(device, picture, &mut blurred.borrow_mut(), size, [12, 0])
        }));
    }
    macro_rules! algorithms {
        ($($number:ty),*) => {$(
            let pair = RefCell::new(buffers::<$number>(device)?);
            jobs.push(Box::new(move || {
                let (numbers, total) = &mut *pair.borrow_mut();
                reduce_into(numbers, total, Max)?;
                inclusive_scan_in_place(numbers, Sum)?;
                sort(numbers)
            }));
        )*};
    }
    algorithms!(u32, i32, f32);
    let all = || jobs.iter().try_for_each(|job| job());
    elapsed(|| if is_ahead { device.build_ahead(all) } else { all() })
}

fn buffers<T: Pod>(device: &Device) -> clsl::Result<(Buffer<T>, Buffer<T>)> {
    Ok((device.zeros(LEN)?, device.zeros(1)?))
}
