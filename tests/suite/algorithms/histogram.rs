use super::inputs::*;
use crate::support::*;
use clsl::__private::algorithms::Tiling;
use clsl::algorithms::histogram;
use clsl::{Device, Result};

fn counts(keys: &[u32], bins: usize) -> Vec<u32> {
    let mut counts = vec![0; bins];
    keys.iter().filter(|&&key| (key as usize) < bins).for_each(|&key| counts[key as usize] += 1);
    counts
}

fn check(device: &Device, keys: &[u32], bins: usize) -> Result<()> {
    let mut output = device.upload(&vec![77; bins])?;
    histogram(&device.upload(keys)?, &mut output)?;
    assert_same(&output.read()?, &counts(keys, bins));
    Ok(())
}

/// Keys of which some are just past the last bin, and some would wrap back into it if scaled.
fn keys_for(len: usize, bins: usize) -> Vec<u32> {
    let key = |x: u32| {
        if x.is_multiple_of(11) { x & 0xF800_0001 } else { (x >> 8) % (bins + bins / 4 + 1) as u32 }
    };
    random(len).into_iter().map(key).collect()
}

#[test]
fn counts_at_lengths_around_a_tile() {
    on_every_path(|device| {
        let lengths = lengths_around(Tiling::histogram(device.info()));
        lengths.into_iter().try_for_each(|len| check(device, &keys_for(len, 16), 16))
    });
}

#[test]
fn counts_into_any_number_of_bins() {
    on_every_device(|device| {
        let bins = [0, 1, 17, 256, 4096, 4097, 8192, 8193, 40_000];
        bins.into_iter().try_for_each(|bins| check(device, &keys_for(30_000, bins), bins))
    });
}

#[test]
fn counts_equal_keys_and_runs_of_keys() {
    on_every_device(|device| {
        check(device, &[5; 20_000], 16)?;
        check(device, &[30_000; 20_000], 40_000)?;
        check(device, &Vec::from_iter((0..50_000).map(|i| i / 3 * 3)), 40_000)
    });
}

#[test]
fn counts_between_unaligned_views() {
    on_every_device(|device| {
        let keys = keys_for(20_000, 100);
        let input = device.upload(&keys)?;
        let bins =
            in_unaligned_view(device, &[1; 100], |bins| histogram(&input.slice(1..)?, bins))?;
        assert_same(&bins, &counts(&keys[1..], 100));
        Ok(())
    });
}
