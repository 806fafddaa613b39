//! The devices, lengths and elements that the algorithms' tests share.

use crate::support::*;
use clsl::__private::algorithms::Tiling;
use clsl::algorithms::Number;
use clsl::{Device, DeviceKind, Features, Pod, Result, Slice};
use std::{cmp::Ordering, fmt::Debug};

/// Runs `test` on every device, and on checked ones with other subgroup sizes, with and without
/// forward progress, and with neither subgroups nor ordered atomics.
#[track_caller]
pub fn on_every_path(mut test: impl FnMut(&Device) -> Result<()>) {
    on_every_device(|device| {
        // A device may lack an element's type, but nothing that the kernels themselves use.
        let types = Features::INT64 | Features::FLOAT64 | Features::FLOAT16;
        match test(device) {
            Err(clsl::Error::MissingFeature { missing, .. }) if !types.contains(missing) => {
                panic!("an algorithm needs {missing:?}")
            }
            outcome => outcome?,
        }
        if device.info().kind != DeviceKind::Checked {
            return Ok(());
        }
        for (subgroup_size, forward_progress) in [(4, true), (64, true), (16, false)] {
            println!("with subgroups of {subgroup_size}, and forward progress {forward_progress}");
            let options = clsl::HostOptions::checked().subgroup_size(subgroup_size);
            let other = Device::host_with(options.forward_progress(forward_progress))?;
            test(&other).and_then(|()| other.finish())?;
        }
        println!("with no subgroups");
        let subgroups =
            Features::all().iter_names().filter(|(name, _)| name.starts_with("SUBGROUP"));
        let lacks = Features::from_iter(subgroups.map(|(_, it)| it)) | Features::MEMORY_ORDERING;
        let plain = clsl::__private::without_features(Device::checked()?, lacks);
        clsl::__private::retarget(&plain, |target| target.is_verified = true);
        test(&plain).and_then(|()| plain.finish())
    });
}

/// The shortest lengths, and those around one tile and around a few.
pub fn lengths_around(tiling: Tiling) -> [usize; 9] {
    let tile = tiling.elements();
    [0, 1, 2, 37, tile - 1, tile, tile + 1, 2 * tile, 5 * tile - 3]
}

/// Elements of any bits, the same at each call.
pub fn random<T: Pod>(len: usize) -> Vec<T> {
    let mut elements = vec![T::zeroed(); len];
    fastrand::Rng::with_seed(len as u64).fill(bytemuck::cast_slice_mut(&mut elements));
    elements
}

/// Calls `run` on a view of `elements` that is not aligned, and gives what the view then holds.
/// The elements on both sides of it must be left alone.
pub fn in_unaligned_view<T: Pod>(
    device: &Device,
    elements: &[T],
    run: impl FnOnce(&mut Slice<T>) -> Result<()>,
) -> Result<Vec<T>> {
    let margin: Vec<T> = random(3);
    let mut buffer = device.upload(&[&margin, elements, &margin].concat())?;
    run(&mut *buffer.slice_mut(3..3 + elements.len())?)?;
    let all = buffer.read()?;
    let (before, rest) = all.split_at(3);
    let (inside, after) = rest.split_at(elements.len());
    assert_same_bits(&[before, after].concat(), &margin.repeat(2));
    Ok(inside.to_vec())
}

/// Tells NaNs apart, and -0.0 from 0.0.
#[track_caller]
pub fn assert_same_bits<T: Pod>(actual: &[T], expected: &[T]) {
    assert_same::<u8>(bytemuck::cast_slice(actual), bytemuck::cast_slice(expected));
}

/// A type that the sorts take, with Rust's own order and the values that are hard to get right.
pub trait Key: Number + Debug {
    const AWKWARD: &[Self];

    fn order(&self, other: &Self) -> Ordering;

    /// Random keys, with the awkward ones among them several times.
    fn mixed(len: usize) -> Vec<Self> {
        let mut keys = random(len);
        keys.iter_mut()
            .step_by(7)
            .zip(Self::AWKWARD.iter().cycle())
            .for_each(|(key, new)| *key = *new);
        keys
    }

    fn sorted(keys: &[Self]) -> Vec<Self> {
        let mut sorted = keys.to_vec();
        sorted.sort_by(Self::order);
        sorted
    }
}

macro_rules! keys {
    ($order:ident, $awkward:expr, $($key:ty),*) => {$(
        impl Key for $key {
            const AWKWARD: &[Self] = &$awkward;

            fn order(&self, other: &Self) -> Ordering {
                self.$order(other)
            }
        }
    )*};
}

keys!(cmp, [Self::MAX, Self::MIN, 0, 1, !0, Self::MAX / 2, Self::MAX / 2 + 1], u32, i32, u64, i64);
keys!(
    total_cmp,
    [
        Self::NAN,
        -Self::NAN,
        0.0,
        -0.0,
        Self::INFINITY,
        Self::NEG_INFINITY,
        Self::MIN_POSITIVE / 2.0
    ],
    f32,
    f64
);

/// Keys that crowd into few digits, in the ways that real data does.
pub fn crowded_keys(len: usize) -> [Vec<u32>; 7] {
    let changed = |change: fn(u32) -> u32| random(len).into_iter().map(change).collect();
    [
        vec![0x0102_0304; len],
        vec![u32::MAX; len],
        (0..len as u32).collect(),
        (0..len as u32).rev().collect(),
        changed(|key| key >> (key % 32)),
        changed(|key| key & 0x0101_0101),
        changed(|key| key | 0xFEFF_FEFF),
    ]
}
