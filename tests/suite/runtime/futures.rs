//! The twins of the calls that wait, under an executor that knows nothing of clsl.

use super::shaders::AddToEach;
use super::{assert_refused, counting};
use crate::support::*;
use clsl::{Device, Features, Invocations, R32ui, Result, Slice, define_shader};
use pollster::block_on;
use std::sync::{Arc, Mutex};

define_shader! {
    announce (:compute :workgroup-size (1))
        (&uniform (to :uint :storage :read-write)
                  (value :uint))
      (format t "~a;" value)
      (assert (< value 10) "~a is too large" value)
      (setf to value)
}

fn store(value: u32, to: &mut Slice<u32>) -> Result<()> {
    to.device().clone().dispatch(Invocations(1), Announce { to, value })
}

#[test]
fn a_read_gives_the_contents_as_of_its_call() {
    on_every_device(|device| {
        let mut numbers = device.upload(&counting(1000))?;
        let mut reads = Vec::new();
        for _ in 0..40 {
            reads.push(numbers.read_async());
            device.dispatch(Invocations(1000), AddToEach { numbers: &mut numbers, amount: 1 })?;
        }
        drop(numbers);
        for (turn, read) in reads.into_iter().enumerate().rev() {
            assert_same(&block_on(read)?, &counting(1000 + turn)[turn..]);
        }
        Ok(())
    });
}

#[test]
fn any_view_can_be_read_however_small_or_large() {
    let bytes: Vec<u8> = bytemuck::cast_slice(&counting(9 << 20)).into();
    on_every_device(|device| {
        let buffer = device.upload(&bytes)?;
        for range in [0..0, 5..6, 3..70_002, 1..bytes.len() - 2] {
            let read = buffer.slice(range.clone())?.read_async();
            assert!(block_on(read)? == bytes[range.clone()], "{range:?}");
        }
        assert_eq!(block_on(device.zeros::<()>(3)?.read_async())?, [(); 3]);
        Ok(())
    });
}

#[test]
fn images_are_read_as_of_the_call_too() {
    on_every_device(|device| {
        let (mut flat, mut deep) =
            (device.image::<R32ui>([7, 3])?, device.image_3d::<R32ui>([3, 2, 5])?);
        flat.write(&counting(21))?;
        deep.write(&counting(30))?;
        let reads = (flat.read_async(), deep.read_async());
        flat.write(&[9; 21])?;
        deep.write(&[9; 30])?;
        assert_eq!((block_on(reads.0)?, block_on(reads.1)?), (counting(21), counting(30)));
        if device.info().features.contains(Features::GRAPHICS) {
            assert_eq!(block_on(device.depth_image([3, 2])?.read_async())?, [1.0; 6]);
        }
        Ok(())
    });
}

#[test]
fn a_future_gives_only_the_errors_of_the_work_before_it() {
    on_new_devices(|device| {
        device.set_format_sink(|_| {});
        let mut number = device.zeros(1)?;
        store(1, &mut number)?;
        let (sound, finished) = (number.read_async(), device.finish_async());
        store(11, &mut number)?;
        let (spoilt, again) = (number.read_async(), number.read_async());
        store(12, &mut device.zeros(1)?)?;
        // This takes in all the reports, before any future is polled.
        device.zeros::<u32>(1)?.read()?;
        assert_eq!(block_on(sound)?, [1]);
        block_on(finished)?;
        assert_refused!(block_on(spoilt), Assertion, "11 is too large");
        assert_eq!(block_on(again)?, [11]);
        assert_refused!(block_on(device.finish_async()), Assertion, "12 is too large");
        block_on(device.finish_async())
    });
}

#[test]
fn a_dropped_future_loses_no_error_and_no_text() {
    on_new_devices(|device| {
        let text = Arc::new(Mutex::new(String::new()));
        let sink = text.clone();
        device.set_format_sink(move |more| sink.lock().unwrap().push_str(more));
        let mut number = device.zeros(1)?;
        store(1, &mut number)?;
        block_on(device.finish_async())?;
        assert_eq!(*text.lock().unwrap(), "1;");
        store(22, &mut number)?;
        drop(number.read_async());
        store(3, &mut number)?;
        assert_refused!(number.read(), Assertion, "22 is too large");
        assert_eq!(*text.lock().unwrap(), "1;22;3;");
        Ok(())
    });
}

#[test]
fn a_future_may_outlive_its_device_and_move_to_another_thread() {
    on_new_devices(|device| {
        let read = device.upload(&counting(5))?.read_async();
        let finished = device.finish_async();
        drop(device);
        let waiting = std::thread::spawn(|| block_on(finished).and(block_on(read)));
        assert_eq!(waiting.join().unwrap()?, counting(5));
        Ok(())
    });
}

#[test]
fn opening_a_device_gives_what_the_blocking_call_does() {
    fn name(opening: impl Future<Output = Result<Device>> + Send) -> String {
        format!("{:?}", block_on(opening))
    }
    assert_eq!(name(Device::new_async()), format!("{:?}", Device::new()));
    assert_eq!(name(Device::wgpu_async()), format!("{:?}", Device::wgpu()));
}
