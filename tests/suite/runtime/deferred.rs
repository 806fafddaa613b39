//! When a deferred error comes. What its text says is tested with `assert` itself.

use super::assert_refused;
use super::shaders::AddToEach;
use crate::support::*;
use clsl::{Device, Invocations, Result, Slice, define_shader};

define_shader! {
    copy-if-small (:compute :workgroup-size (1))
        (&uniform (from :uint :storage :read)
                  (to :uint :storage :read-write))
      (assert (< from 10) "~a is too large" from)
      (setf to from)
}

fn copy(device: &Device, value: u32, to: &mut Slice<u32>) -> Result<()> {
    device.dispatch(Invocations(1), CopyIfSmall { from: &device.upload(&[value])?, to })
}

#[test]
fn it_comes_once_from_a_buffer_that_the_dispatch_could_write() {
    on_every_device(|device| {
        let (from, mut to, mut other) = (device.upload(&[11])?, device.zeros(1)?, device.zeros(1)?);
        device.dispatch(Invocations(1), CopyIfSmall { from: &from, to: &mut to })?;
        device.dispatch(Invocations(1), AddToEach { numbers: &mut to, amount: 1 })?;
        copy(device, 3, &mut other)?;
        assert_eq!((from.read()?, other.read()?), (vec![11], vec![3]));
        assert_refused!(to.read(), Assertion, "11 is too large");
        assert_eq!(to.read()?, [12]);
        device.finish()
    });
}

#[test]
fn finish_gives_those_that_no_read_took_the_oldest_first() {
    on_every_device(|device| {
        let mut kept = device.zeros(1)?;
        copy(device, 21, &mut device.zeros(1)?)?;
        copy(device, 22, &mut kept)?;
        assert_eq!(device.zeros::<u32>(1)?.read()?, [0]);
        assert_refused!(device.finish(), Assertion, "21");
        assert_refused!(device.finish(), Assertion, "22");
        assert_eq!(kept.read()?, [22]);
        device.finish()
    });
}

#[test]
fn a_flood_of_failures_is_bounded_and_hides_no_buffers_error() {
    on_every_device(|device| {
        let (mut noisy, mut quiet) = (device.zeros(1)?, device.zeros(1)?);
        (100..5100).try_for_each(|value| copy(device, value, &mut noisy))?;
        copy(device, 77, &mut quiet)?;
        assert_refused!(quiet.read(), Assertion, "77 is");
        assert_refused!(noisy.read(), Assertion, "100 is");
        let kept = std::iter::from_fn(|| device.finish().err()).count();
        assert!(kept < 100, "{kept} errors were kept");
        assert_eq!(noisy.read()?, [5099]);
        Ok(())
    });
}
