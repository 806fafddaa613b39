//! No shader that the compiler accepts may diverge at a barrier or a subgroup operation.
//!
//! The checked device reports a divergent barrier, and each shader asserts that its subgroups are
//! whole. Every other device must then give the host's results.

use super::divergence::{Shader, TOTALS};
use crate::support::{Kernel, assert_same, on_devices, with_passes_off_and_on};
use clsl::{Device, HostOptions};
use clsl_compiler::ErrorKind;
use fastrand::Rng;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// When they are coarsened, three run side by side and one is left over.
const WORKGROUPS: usize = 4;
/// Each shader runs on this many inputs, so that it takes more of its branches.
const INPUTS: usize = 3;

#[test]
fn no_accepted_shader_diverges() {
    // Two subgroups to a row, so that what is uniform in a subgroup need not be in the workgroup.
    let mut width = 16;
    on_devices(crate::support::has_driver, |device| {
        width = width.max(2 * device.info().subgroup_size as usize);
        Ok(())
    });
    let (accepted, refused) = (AtomicU64::new(0), AtomicU64::new(0));
    super::for_each_batch(150, 1, |seeds| {
        let mut random = Rng::with_seed(seeds.start);
        let (shader, kernel) = first_accepted(&mut random, width, &refused);
        let _shown = ShowOnPanic(&shader.text);
        check(&shader, &kernel, &mut random);
        accepted.fetch_add(1, Relaxed);
    });
    let (accepted, refused) = (accepted.into_inner(), refused.into_inner());
    println!("{accepted} shaders were accepted and run, and {refused} were refused");
    assert!(accepted < 100 || refused > accepted / 10, "the shaders do not test the analysis");
}

fn first_accepted(random: &mut Rng, width: usize, refused: &AtomicU64) -> (Shader, Kernel) {
    for _ in 0..100 {
        let shader = Shader::new(random, width);
        let compiled = {
            let _shown = ShowOnPanic(&shader.text);
            Kernel::try_new(&shader.text)
        };
        match compiled {
            Ok(kernel) => return (shader, kernel),
            Err(refusal) => {
                let is_divergence = refusal.kinds.iter().all(|&kind| kind == ErrorKind::Uniformity);
                assert!(is_divergence, "{refusal}{}", shader.text);
                refused.fetch_add(1, Relaxed);
            }
        }
    }
    panic!("the compiler refused 100 shaders in a row");
}

fn check(shader: &Shader, kernel: &Kernel, random: &mut Rng) {
    let inputs = [(); INPUTS].map(|()| [(); 8].map(|()| random.u32(..4)));
    let run = |device: &Device| {
        let outputs = TOTALS + WORKGROUPS * shader.invocations;
        let each = inputs.iter().map(|input| kernel.run(device, WORKGROUPS, input, outputs));
        each.collect::<clsl::Result<Vec<_>>>().map(|outputs| outputs.concat())
    };
    let compare = |device: &Device| {
        let on_host = || run(&host(false, device.info().subgroup_size));
        let expected = shader.is_deterministic.then(on_host).transpose()?;
        with_passes_off_and_on(device, || {
            let actual = run(device)?;
            expected.iter().for_each(|expected| assert_same(&actual, expected));
            Ok(())
        })
    };
    // This goes first, since a driver could hang on a divergent barrier.
    compare(&host(true, super::pick(random, &[4, 8]))).unwrap();
    on_devices(crate::support::has_driver, compare);
}

/// This thread's host or checked device. Making one for each shader would take most of the time.
pub fn host(is_checked: bool, subgroup_size: u32) -> Device {
    thread_local!(static DEVICES: RefCell<BTreeMap<(bool, u32), Device>> = RefCell::default());
    let options = if is_checked { HostOptions::checked() } else { HostOptions::new().threads(1) };
    let open = || Device::host_with(options.subgroup_size(subgroup_size)).unwrap();
    DEVICES
        .with_borrow_mut(|all| all.entry((is_checked, subgroup_size)).or_insert_with(open).clone())
}

pub struct ShowOnPanic<'a>(pub &'a str);

impl Drop for ShowOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            println!("{}", self.0);
        }
    }
}
