//! `clsl::random`, against Philox's published vectors and the distributions' own moments.

use crate::support::on_every_device;
use clsl::random::RandomState;
use clsl::{Device, Invocations, Result, define_library};
use drawing::*;

const DRAWS: usize = 20_000;

define_library! {
    drawing (:use clsl::random)
    (define-shader encrypt (:compute)
        (&uniform (counters (:array :uvec4) :storage :read-write) (keys (:array :uvec2) :storage :read))
      (let ((i (x (global-invocation-id))))
        (setf (aref counters i) (philox (aref counters i) (aref keys i)))))

    (define-shader go-on (:compute :workgroup-size (1))
        (&uniform (state random-state :storage :read-write) (words (:array :uint) :storage :read-write))
      (dotimes (k (length words))
        (setf (aref words k) (random-bits state))))

    (define-shader draw-floats (:compute) (&uniform (seed :uint) (pairs (:array :vec2) :storage :read-write))
      (let* ((i (x (global-invocation-id))) (state (seed-random-state seed i)))
        (setf (aref pairs i) (vec2 (random-uniform state) (random-normal state)))))

    (define-shader draw-below (:compute :generic ((number :uint :int :uint64 :half :double)))
        (&uniform (limit number) (numbers (:array number) :storage :read-write))
      (let* ((i (x (global-invocation-id))) (state (seed-random-state 7 i)))
        (setf (aref numbers i) (random limit state))))
}

/// Counter, key and result, from the known answers that Random123 publishes for Philox4x32-10.
const KNOWN: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    ([0; 4], [0; 2], [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
    ([u32::MAX; 4], [u32::MAX; 2], [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]),
    (
        [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
        [0xa4093822, 0x299f31d0],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ),
];

#[test]
fn philox_gives_its_published_vectors_and_a_stream_goes_through_them() {
    on_every_device(|device| {
        let (mut counters, keys) =
            (device.upload(&KNOWN.map(|it| it.0))?, device.upload(&KNOWN.map(|it| it.1))?);
        device.dispatch(Invocations(3), Encrypt { counters: &mut counters, keys: &keys })?;
        assert_eq!(counters.read()?, KNOWN.map(|it| it.2));

        // The count of blocks wraps in 64 bits, and goes on between dispatches.
        let start = RandomState { counter: [u32::MAX, u32::MAX, 0, 0], ..Default::default() };
        let (mut state, mut words) = (device.upload(&[start])?, device.zeros(8)?);
        for part in [0..5, 5..8] {
            device.dispatch(
                Invocations(1),
                GoOn { state: &mut state, words: &mut words.slice_mut(part)? },
            )?;
        }
        assert_eq!(words.read()?[4..], KNOWN[0].2);
        Ok(())
    });
}

/// Asserts that the share of `numbers` below each bound is within five deviations of its chance.
#[track_caller]
fn assert_shares(numbers: &[f64], chances: &[(f64, f64)]) {
    for (bound, chance) in chances {
        let share = numbers.iter().filter(|number| *number < bound).count() as f64 / DRAWS as f64;
        let deviation = (chance * (1.0 - chance) / DRAWS as f64).sqrt();
        assert!(
            (share - chance).abs() <= 5.0 * deviation,
            "{share} are below {bound}, not {chance}"
        );
    }
}

#[test]
fn floats_are_uniform_or_normal() {
    let normal =
        [-7.0, -3.0, -1.0, 0.0, 0.5, 2.0, 7.0].map(|x| (x, libm::erfc(-x / 2f64.sqrt()) / 2.0));
    on_every_device(|device| {
        let mut pairs = device.zeros(DRAWS)?;
        device.dispatch(Invocations(DRAWS), DrawFloats { seed: 1, pairs: &mut pairs })?;
        let (uniforms, normals): (Vec<_>, Vec<_>) =
            pairs.read()?.iter().map(|&[a, b]| (f64::from(a), f64::from(b))).unzip();
        assert_shares(&uniforms, &[0.0, 0.01, 0.5, 0.9, 1.0].map(|x| (x, x)));
        assert_shares(&normals, &normal);
        Ok(())
    });
}

fn drawn<T: DrawBelowNumber>(
    device: &Device,
    limit: T,
    as_float: fn(T) -> f64,
) -> Result<Vec<f64>> {
    let mut numbers = device.zeros(DRAWS)?;
    device.dispatch(Invocations(DRAWS), DrawBelow { limit, numbers: &mut numbers })?;
    Ok(numbers.read()?.into_iter().map(as_float).collect())
}

#[test]
fn bounded_numbers_have_no_bias() {
    on_every_device(|device| {
        assert_shares(
            &drawn(device, 6, i32::into)?,
            &[(0.0, 0.0), (1.0, 1.0 / 6.0), (5.0, 5.0 / 6.0), (6.0, 1.0)],
        );
        assert_shares(&drawn(device, -6, i32::into)?, &[(0.0, 0.0), (1.0, 1.0)]);
        // Without a second draw, half of these would be multiples of 3. By a remainder, half would be low.
        let thirds = [(1.0, 1.0 / 3.0), (3.0, 1.0)];
        assert_shares(&drawn(device, 3u32 << 30, |it| (it % 3).into())?, &thirds);
        assert_shares(&drawn(device, 3u32 << 30, |it| (it >> 30).into())?, &thirds);
        assert_shares(&drawn(device, 3u64 << 62, |it| (it % 3) as f64)?, &thirds);
        assert_shares(&drawn(device, 3.0, |it| it)?, &thirds);
        assert_shares(&drawn(device, clsl::f16::from(3u8), f64::from)?, &thirds);
        Ok(())
    });
}
