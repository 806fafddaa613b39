//! Reductions of segments and by key.

use super::inputs::*;
use super::scan::{ThenPacked, then_packed};
use crate::support::*;
use clsl::__private::algorithms::Tiling;
use clsl::algorithms::{Max, Sum, reduce_by_key, reduce_by_key_into, segmented_reduce};
use clsl::{Device, Error};

/// Lengths of runs: short, about a stretch, across many tiles, and ending just at one's end.
fn run_lengths(device: &Device) -> [Vec<usize>; 5] {
    let tile = Tiling::runs::<u32>(device.info()).elements();
    let uneven =
        |count, most| random::<u16>(count).into_iter().map(|it| usize::from(it) % most).collect();
    [
        vec![],
        vec![0, 0],
        uneven(tile, 4),
        uneven(tile / 8, 40),
        vec![3, 0, 3 * tile - 3, 0, 0, tile, 1, 2 * tile + 5, 0],
    ]
}

fn totals(values: &[u32], lengths: &[usize]) -> Vec<u32> {
    let mut values = values.iter().copied();
    lengths.iter().map(|&length| values.by_ref().take(length).fold(0x10000, then_packed)).collect()
}

/// Odd scales, so that no product comes to 0 and hides the order.
fn maps(count: usize) -> Vec<u32> {
    random::<u32>(count).into_iter().map(|value| value | 0x10000).collect()
}

#[test]
fn segments_of_any_lengths_with_an_operator_that_does_not_commute() {
    on_every_path(|device| {
        for (lengths, margin) in run_lengths(device).into_iter().zip([0, 0, 0, 5, 0]) {
            let ends = lengths.iter().scan(margin, |end, length| {
                *end += length;
                Some(*end)
            });
            let offsets = Vec::from_iter([margin].into_iter().chain(ends).map(|it| it as u32));
            let values = maps(offsets[lengths.len()] as usize + margin);
            let (input, offsets) = (device.upload(&values)?, device.upload(&offsets)?);
            let output = in_unaligned_view(device, &random(lengths.len()), |output| {
                segmented_reduce(&input, &offsets, output, ThenPacked)
            })?;
            assert_same(&output, &totals(&values[margin..], &lengths));
        }
        Ok(())
    });
}

#[test]
fn runs_of_equal_keys() {
    on_every_path(|device| {
        for mut lengths in run_lengths(device) {
            lengths.retain(|length| *length > 0);
            // The last key is 0, as what is past the end reads.
            let unique = Vec::from_iter((0..lengths.len() as u32).rev().map(|run| run % 3));
            let keys = Vec::from_iter(
                unique.iter().zip(&lengths).flat_map(|(key, length)| vec![*key; *length]),
            );
            let (values, before) = (maps(keys.len()), random::<u32>(unique.len() + 2));
            let (mut unique_keys, mut output) = (device.upload(&before)?, device.upload(&before)?);
            let count = reduce_by_key(
                &device.upload(&keys)?,
                &device.upload(&values)?,
                &mut unique_keys,
                &mut output,
                ThenPacked,
            )?;
            assert_same(&unique_keys.read()?, &[&unique, &before[count..]].concat());
            assert_same(&output.read()?, &[&totals(&values, &lengths), &before[count..]].concat());
        }
        Ok(())
    });
}

#[test]
fn carries_that_take_more_than_a_tile_themselves() {
    on_devices(
        |info| info.kind != clsl::DeviceKind::Checked,
        |device| {
            let tile = Tiling::runs::<u32>(device.info()).elements();
            let (count, mut output) = (tile * (tile + 9), device.zeros(2)?);
            let mut ones = device.scratch(count)?;
            ones.fill(1u32)?;
            segmented_reduce(&ones, &device.upload(&[0, 7, count as u32])?, &mut output, Sum)?;
            assert_eq!(output.read()?, [7, count as u32 - 7]);
            Ok(())
        },
    );
}

#[test]
fn wide_keys_and_doubles_without_waiting() {
    on_every_device(|device| {
        let keys = device.upload(&[[1u32, 2, 3], [1, 2, 3], [1, 2, 4], [0, 2, 4]])?;
        let (mut unique, mut totals, mut count) =
            (device.zeros(4)?, device.zeros(4)?, device.zeros(1)?);
        reduce_by_key_into(
            &keys,
            &device.upload(&[-2.5, -1.5, -7.0, 1e300])?,
            &mut unique,
            &mut totals,
            &mut count,
            Max,
        )?;
        assert_eq!((count.read()?, totals.read()?), (vec![3], vec![-1.5, -7.0, 1e300, 0.0]));
        assert_eq!(unique.read()?, [[1, 2, 3], [1, 2, 4], [0, 2, 4], [0; 3]]);
        Ok(())
    });
}

#[test]
fn unsound_offsets_and_too_little_room_change_nothing() {
    on_every_device(|device| {
        let (input, mut output, mut other) =
            (device.upload(&[1u32, 2, 3])?, device.upload(&[7; 2])?, device.upload(&[7; 3])?);
        for (offsets, words) in
            [([0, 2, 1], "offset 2 is 1 after 2"), ([0, 1, 4], "length, 3, but offset 2 is 4")]
        {
            segmented_reduce(&input, &device.upload(&offsets)?, &mut output, Sum)?;
            assert!(
                matches!(output.read(), Err(error @ Error::Assertion(_)) if error.to_string().contains(words))
            );
        }
        let refusal = reduce_by_key(&input, &input, &mut other, &mut output, Sum).unwrap_err();
        assert_eq!(refusal.to_string(), "`reduce_by_key` finds 3 runs, but `totals` has length 2");
        assert_eq!((output.read()?, other.read()?), (vec![7; 2], vec![7; 3]));
        Ok(())
    });
}
