//! The host device and the checked device.

/// Declares a shader `case` with workgroups of 64 and some memory to play with, and gives a
/// closure that dispatches so many workgroups of it on a device and reads `words`.
///
/// In the body `i` is the global id, `lane` the local one and `group` the workgroup's. It may race.
macro_rules! shader {
    ($($body:tt)*) => {{
        clsl::define_shader! {
            case (:compute :workgroup-size (64))
                (&uniform (words (:array :uint) :storage :read-write)
                          (flags (:array :uint) :storage :read-write)
                 &shared (tile (:array :uint 64))
                         (flag :uint))
              (declare (allow :race))
              (let ((i (x (global-invocation-id)))
                    (lane (local-invocation-index))
                    (group (x (workgroup-id))))
                $($body)*)
        }
        |device: &clsl::Device, workgroups: usize| -> clsl::Result<Vec<u32>> {
            let (mut words, mut flags) = (device.zeros(64 * workgroups)?, device.zeros(64 * workgroups)?);
            device.dispatch(clsl::Workgroups(workgroups), Case { words: &mut words, flags: &mut flags })?;
            words.read()
        }
    }};
}

mod debugging;
mod devices;
mod faults;
mod idioms;
mod progress;
mod races;
mod ranges;
mod schedules;
mod stuck;

use crate::support::on_devices;
use clsl::{Device, DeviceKind, HostOptions, Result};

#[track_caller]
fn on_checked(test: impl FnMut(&Device) -> Result<()>) {
    on_devices(|info| info.kind == DeviceKind::Checked, test);
}

/// Runs `test` on checked devices with a few seeds.
#[track_caller]
fn on_each_seed(mut test: impl FnMut(&Device) -> Result<()>) {
    on_checked(|_| {
        (0..4).try_for_each(|seed| test(&Device::host_with(HostOptions::checked().seed(seed))?))
    });
}

/// Runs `test` on the host with one thread and with all, and on checked devices.
#[track_caller]
fn on_each_host(mut test: impl FnMut(&Device) -> Result<()>) {
    on_devices(
        |info| info.kind == DeviceKind::Host,
        |device| {
            test(device).and_then(|()| test(&Device::host_with(HostOptions::new().threads(1))?))
        },
    );
    on_each_seed(test);
}

/// `f` of each number below `count`.
fn tabulate(count: u32, f: impl FnMut(u32) -> u32) -> Vec<u32> {
    (0..count).map(f).collect()
}
