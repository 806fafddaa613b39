use super::shaders::{AddToEach, FollowNeighbour};
use super::{assert_refused, counting};
use crate::support::*;
use clsl::{Covering, Device, Invocations, Result, define_shader};

/// Large enough for a GPU's second queue.
const LEN: usize = 300_000;

/// As `on_new_devices`, and a software driver takes a GPU's ways across the bus.
fn on_devices_with_a_bus(mut test: impl FnMut(&Device) -> Result<()>) {
    on_new_devices(|device| {
        #[cfg(feature = "vulkan")]
        if device.info().kind.is_vulkan() {
            clsl::__private::copy_as_a_gpu_does(&device)?;
        }
        test(&device).and_then(|()| device.finish())
    });
}

#[test]
fn elements_are_filled_and_read_in_place() {
    on_devices_with_a_bus(|device| {
        for len in [0, 1, 1001, LEN] {
            let (mut staging, mut numbers) = (device.staging::<u32>(len)?, device.zeros(len)?);
            assert_same(staging.elements()?, &vec![0; len]);
            staging.elements()?.copy_from_slice(&counting(len));
            staging.copy_to(&mut numbers)?;
            // This waits for the copy, and so cannot spoil it.
            staging.elements()?.fill(0);
            device.dispatch(Covering(len), AddToEach { numbers: &mut numbers, amount: 5 })?;
            staging.copy_from(&numbers)?;
            numbers.fill(0)?;
            assert_same(pollster::block_on(staging.elements_async())?, &counting(len + 5)[5..]);
        }
        Ok(())
    });
}

#[test]
fn a_shorter_buffer_has_the_first_elements_and_a_longer_is_refused() {
    on_devices_with_a_bus(|device| {
        let (mut staging, mut bytes) =
            (device.staging::<u8>(5)?, device.upload(&[1u8, 2, 3, 4, 5, 6])?);
        staging.copy_from(&bytes.slice(1..)?)?;
        staging.copy_from(&bytes.slice(5..)?)?;
        staging.copy_to(&mut bytes.slice_mut(1..4)?)?;
        assert_refused!(staging.copy_to(&mut bytes), Length, "`copy_to` has length 5");
        assert_refused!(staging.copy_from(&bytes), Length, "length 6 is needed");
        assert_refused!(staging.copy_from(&Device::host()?.zeros(1)?), WrongDevice);
        assert_refused!(device.staging::<u32>(usize::MAX), Limit);
        assert_eq!(staging.elements()?, [6, 3, 4, 5, 6]);
        assert_eq!(bytes.read()?, [1, 6, 3, 4, 5, 6]);
        Ok(())
    });
}

#[test]
fn a_deferred_error_comes_before_the_elements() {
    define_shader! {
        complain (:compute) (&uniform (out :uint :storage :read-write))
          (assert (/= out 0) "OUT is zero")
          (setf out 7)
    }
    on_devices_with_a_bus(|device| {
        let (mut staging, mut out) = (device.staging(1)?, device.zeros(1)?);
        device.dispatch(Invocations(1), Complain { out: &mut out })?;
        staging.copy_from(&out)?;
        assert_refused!(staging.elements(), Assertion, "OUT is zero");
        assert_eq!(staging.elements()?, [7]);
        Ok(())
    });
}

#[test]
fn uploads_keep_their_order_with_kernels_and_replays() {
    on_devices_with_a_bus(|device| {
        let mut inputs = [device.zeros(LEN)?, device.zeros(LEN)?];
        let (mut staging, mut last) = (device.staging(LEN)?, device.zeros(1)?);
        let mut results = device.zeros(24)?;
        let follow = |before: &clsl::Slice<u32>, after: &mut clsl::Slice<u32>| {
            device.dispatch(
                Invocations(1),
                FollowNeighbour { before: &before.slice(LEN - 4..)?, after },
            )
        };
        let mut record = |input: &clsl::Slice<u32>| device.record(|| follow(input, &mut last));
        let mut graphs = [record(&inputs[0])?, record(&inputs[1])?];
        graphs.iter_mut().try_for_each(|graph| graph.replay().and(device.finish()))?;
        for turn in 0..24 {
            let (input, number) = (&mut inputs[turn % 2], turn as u32);
            match turn / 4 % 3 {
                0 => input.write(&vec![number; LEN])?,
                1 => staging.elements().map(|it| it.fill(number)).and(staging.copy_to(input))?,
                _ => input.copy_from(&device.upload(&vec![number; LEN])?)?,
            }
            if turn < 12 {
                follow(input, &mut last)?
            } else {
                graphs[turn % 2].replay()?
            }
            results.slice_mut(turn..=turn)?.copy_from(&last)?;
        }
        assert_eq!(results.read()?, counting(25)[1..]);
        #[cfg(feature = "vulkan")]
        if device.info().kind == clsl::DeviceKind::Software {
            assert_eq!(clsl::__private::vulkan_submitted(device)?.lane_copies, 24);
        }
        Ok(())
    });
}

#[test]
fn small_reads_give_every_bit() {
    on_devices_with_a_bus(|device| {
        let mut random = fastrand::Rng::with_seed(5);
        let mut words = device.zeros(300)?;
        for len in [1, 2, 16, 63, 64, 65, 256, 257] {
            let mut word = |i: usize| [0, u32::MAX, 1 << 16, random.u32(..)][(i + len) % 4];
            let expected = Vec::from_iter((0..300).map(&mut word));
            words.write(&expected)?;
            assert_same(&words.slice(len % 7..len % 7 + len)?.read()?, &expected[len % 7..][..len]);
        }
        Ok(())
    });
}
