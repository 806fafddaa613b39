//! Many threads, much work and little memory.

use super::shaders::{AddToEach, FollowNeighbour};
use super::{assert_refused, counting};
use crate::support::*;
use clsl::{Covering, Device, Indirect, Invocations, Result, define_shader};

define_shader! {
    expect (:compute :workgroup-size (1))
        (&uniform (numbers (:array :uint) :storage :read-write)
                  (first :uint))
      (assert (= (aref numbers 0) first) "not ~a" first)
}

fn one_threads_work(device: &Device, thread: u32, shared: &clsl::Slice<u32>) -> Result<()> {
    let one_workgroup = device.upload(&[[1, 1, 1]])?;
    for turn in 0..40 {
        // Some of these go through the staging ring.
        let len = if turn % 8 == thread { 20_000 } else { 64 };
        let amount = 1000 * thread + turn;
        let mut numbers = device.upload(&vec![amount; len])?;
        device.dispatch(Covering(len), AddToEach { numbers: &mut numbers, amount: 1 })?;
        device.dispatch(
            Indirect(&one_workgroup),
            FollowNeighbour { before: shared, after: &mut numbers },
        )?;
        device.dispatch(Covering(len), AddToEach { numbers: &mut numbers, amount })?;
        match turn % 4 {
            0 => continue,
            1 => {
                device.dispatch(Invocations(1), Expect { numbers: &mut numbers, first: amount })?;
                assert_refused!(numbers.read(), Assertion, &format!("not {amount}"));
            }
            _ => {}
        }
        let expected = |i| amount + if i < 64 { i as u32 + 2 } else { amount + 1 };
        assert_same(&numbers.read()?, &(0..len).map(expected).collect::<Vec<_>>());
    }
    Ok(())
}

#[test]
fn eight_threads_share_one_device() {
    on_every_device(|device| {
        let shared = &device.upload(&counting(100))?;
        std::thread::scope(|scope| {
            let spawn = |thread| scope.spawn(move || one_threads_work(device, thread, shared));
            let threads: Vec<_> = (0..8).map(spawn).collect();
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })
    });
}

#[test]
fn a_device_is_dropped_with_work_queued_and_a_buffer_outlives_it() {
    let queue_work = |device: Device| {
        let mut numbers = device.zeros(10_000)?;
        for _ in 0..100 {
            device.dispatch(Covering(10_000), AddToEach { numbers: &mut numbers, amount: 1 })?;
        }
        Ok(numbers)
    };
    on_new_devices(|device| queue_work(device).map(drop));
    on_new_devices(|device| {
        assert_same(&queue_work(device)?.read()?, &[100; 10_000]);
        Ok(())
    });
}

#[cfg(feature = "vulkan")]
#[test]
fn running_out_of_memory_is_an_error_that_loses_nothing() {
    const LEN: usize = 1 << 20;
    on_new_devices(|device| {
        if clsl::__private::limit_vulkan_memory(&device, 20 * 4 * LEN as u64).is_err() {
            return Ok(());
        }
        let mut buffers = Vec::new();
        while let Ok(mut buffer) = device.zeros(LEN) {
            buffer.fill(buffers.len() as u32)?;
            buffers.push(buffer);
            assert!(buffers.len() <= 20);
        }
        assert_refused!(device.zeros::<u32>(LEN), OutOfMemory, "4194304 bytes");
        assert_refused!(device.image::<clsl::Rgba8>([64, 64]), OutOfMemory, "image");
        // Both the buffer that is kept for reuse and the one with work queued must give way.
        buffers[18].fill(0)?;
        buffers.truncate(18);
        buffers.push(device.upload(&vec![18; 2 * LEN])?);
        for (index, numbers) in (0..).zip(&mut buffers) {
            device.dispatch(Invocations(1), AddToEach { numbers, amount: 100 })?;
            assert_eq!(numbers.slice(..2)?.read()?, [index + 100, index]);
        }
        Ok(())
    });
}

/// The process's memory is what counts, a driver's with it, so the test runs in one of its own.
#[cfg(target_os = "linux")]
#[test]
fn memory_stays_flat_under_a_million_dispatches_and_many_buffers() {
    const ALONE: &str = "CLSL_TEST_ALONE";
    if setting(ALONE, 0) == 0 {
        let name = "memory_stays_flat_under_a_million_dispatches_and_many_buffers";
        return print!("{}", super::output_of_test(module_path!(), name, &[(ALONE, "1")]));
    }
    // The validation layer would take minutes, and has seen these calls in the tests above.
    let chosen = std::env::var_os("CLSL_DEVICE").map(|_| Device::new().map(|device| vec![device]));
    let is_repeat = chosen.is_some();
    for device in chosen.unwrap_or_else(Device::all).unwrap() {
        let mut numbers = device.zeros(1).unwrap();
        // CI repeats the suite on several software drivers, each of which would take a minute.
        let is_slow = is_repeat && device.info().kind == clsl::DeviceKind::Software;
        // wgpu is not optimised in a debug build.
        let is_slow = is_slow || device.info().kind.is_wgpu();
        let turns = if is_slow { 100_000 } else { 1_000_000 };
        assert_flat(&device, turns, |_| {
            device.dispatch(Invocations(1), AddToEach { numbers: &mut numbers, amount: 1 })
        });
        assert_eq!(numbers.read().unwrap(), [turns as u32]);
        assert_flat(&device, 100_000, |turn| device.zeros::<u8>(turn * 7919 % 20_000).map(drop));
    }
}

/// Asserts that the last nine tenths of the turns take no more memory than the first tenth did.
#[cfg(target_os = "linux")]
fn assert_flat(device: &Device, turns: usize, mut work: impl FnMut(usize) -> Result<()>) {
    let peak_kib = || {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
        line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap()
    };
    (0..turns / 10).try_for_each(&mut work).unwrap();
    let early = peak_kib();
    (turns / 10..turns).try_for_each(&mut work).unwrap();
    device.finish().unwrap();
    let late = peak_kib();
    println!("{device:?}: {early} KiB after a tenth of {turns} turns, and {late} after all");
    assert!(late - early < 6 << 10);
}
