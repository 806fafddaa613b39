//! The host against a software driver on the same SPIR-V, and the checked device against the host.

mod kernels;
pub mod narrow;

use crate::harness::{Bench, Outcome};
use clsl::{Device, DeviceKind, HostOptions};
use kernels::{CASES, Case};
use std::time::Duration;

/// The targets are for two cores.
const THREADS: usize = 2;
/// How much more work the larger run of each case does.
const SCALE: usize = 10;

pub fn run(bench: &Bench) -> Outcome {
    let driver =
        Device::all()?.into_iter().find(|device| device.info().kind == DeviceKind::Software);
    let name = driver.as_ref().map_or("a software driver", |driver| &driver.info().name);
    let host = |threads| Device::host_with(HostOptions::new().threads(threads));
    let (both, one, checked) = (host(THREADS)?, host(1)?, Device::checked()?);
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for Case { name: case, time } in CASES {
        let large = time(&both, SCALE)?;
        let driven = driver.as_ref().map(|driver| time(driver, SCALE)).transpose()?;
        bench.report(case, large, (name, driven, Some(5.0)));
        bench.report(case, large, ("one thread", Some(time(&one, SCALE)?), Some(1.0 / 1.7)));
        let (slow, case) = (time(&checked, SCALE)?, format!("{case}, checked"));
        bench.report(&case, slow, ("the host", Some(large), Some(20.0)));
        bench.report(
            &case,
            slow,
            ("ten times a tenth of the size", Some(time(&checked, 1)? * SCALE as u32), None),
        );
        ours.push(large);
        theirs.extend(driven);
    }
    let driven = driver.is_some().then(|| geometric_mean(&theirs));
    bench.report("geometric mean", geometric_mean(&ours), (name, driven, Some(1.5)));
    memory(&checked)
}

fn geometric_mean(times: &[Duration]) -> Duration {
    let logarithms: f64 = times.iter().map(|time| time.as_secs_f64().ln()).sum();
    Duration::from_secs_f64((logarithms / times.len() as f64).exp())
}

/// Prints how much the process grows while the checked device updates a buffer in place, which is
/// its worst common case: buffers that are only read cost it nothing.
fn memory(checked: &Device) -> Outcome {
    let kibibytes = |name| -> Option<f64> {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        status
            .lines()
            .find_map(|line| line.strip_prefix(name))?
            .split_whitespace()
            .next()?
            .parse()
            .ok()
    };
    println!();
    for count in [5 << 20, 50 << 20] {
        let mut words = checked.upload(&vec![1; count])?;
        // This resets the peak to the present size.
        let before =
            std::fs::write("/proc/self/clear_refs", "5").ok().and_then(|()| kibibytes("VmRSS:"));
        kernels::share_in_place(checked, &mut words)?;
        let buffer = (4 * count) as f64 / 1024.0;
        match before.zip(kibibytes("VmHWM:")) {
            Some((before, peak)) => println!(
                "Checking a buffer of {} MiB takes {:.2} times its size more; the target is 10.",
                buffer / 1024.0,
                (peak - before) / buffer
            ),
            None => println!("The checked device's memory is not measured on this system."),
        }
    }
    Ok(())
}
