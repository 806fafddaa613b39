//! The greatest and the greatest few, against Rust's own sorts.

use super::inputs::*;
use crate::support::*;
use clsl::algorithms::{Ranked, argmax, argmax_rows, argmin, argmin_rows, top_k};
use clsl::{Device, Result, bf16, f16};
use std::cmp::Ordering;

fn check_top<T: Ranked>(
    device: &Device,
    all: &[T],
    [rows, k]: [usize; 2],
    order: fn(&T, &T) -> Ordering,
) -> Result<()> {
    let columns = all.len() / rows;
    let (mut values, mut indices) = (device.zeros(rows * k)?, device.zeros(rows * k)?);
    top_k(
        device.upload(all)?.shaped([rows, columns])?,
        values.shaped_mut([rows, k])?,
        indices.shaped_mut([rows, k])?,
    )?;
    let (mut expected_values, mut expected_indices) = (Vec::new(), Vec::new());
    for row in all.chunks(columns) {
        let mut sorted = Vec::from_iter((0u32..).zip(row.iter().copied()));
        sorted.sort_by(|a, b| order(&b.1, &a.1));
        expected_indices.extend(sorted[..k].iter().map(|it| it.0));
        expected_values.extend(sorted[..k].iter().map(|it| it.1));
    }
    assert_same(&indices.read()?, &expected_indices);
    assert_same_bits(&values.read()?, &expected_values);
    Ok(())
}

/// More than this many take several tiles.
fn tile(device: &Device) -> usize {
    if device.info().kind.is_gpu() { 4096 } else { 512 }
}

#[test]
fn top_k_in_one_round_or_several_or_by_sorting() {
    on_every_path(|device| {
        let long = 2 * tile(device) + 3;
        for (columns, k) in [(5, 5), (5, 0), (long, 7), (long, tile(device) / 4), (long, long - 1)]
        {
            check_top(device, &f32::mixed(2 * columns), [2, k], f32::total_cmp)?;
        }
        Ok(())
    });
}

#[test]
fn top_k_takes_the_earliest_of_ties() {
    on_every_device(|device| {
        let mut crowds = crowded_keys(2 * tile(device) + 3).into_iter().chain([vec![0; 40]]);
        crowds.try_for_each(|keys| check_top(device, &keys, [1, 7], u32::cmp))
    });
}

fn check_best<T: Ranked + PartialOrd>(device: &Device, all: &[T]) -> Result<()> {
    let first = |is_better: fn(&T, &T) -> bool| {
        let numbers = (0..all.len()).filter(|&k| all[k].partial_cmp(&all[k]).is_some());
        numbers
            .reduce(|best, k| if is_better(&all[k], &all[best]) { k } else { best })
            .or((!all.is_empty()).then_some(0))
    };
    let input = device.upload(all)?;
    assert_eq!([argmax(&input)?, argmin(&input)?], [first(T::gt), first(T::lt)]);
    Ok(())
}

#[test]
fn argmax_gives_the_first_and_passes_over_nans() {
    on_every_path(|device| {
        let (long, nan) = (3 * tile(device) + 1, f32::NAN);
        check_best(device, &f32::mixed(long))?;
        check_best(device, &random::<f32>(long))?;
        let short =
            [&[][..], &[nan, nan], &[nan, f32::NEG_INFINITY], &[-0.0, 0.0], &[-3.0, -1.0, -2.0]];
        short.into_iter().try_for_each(|all| check_best(device, all))
    });
}

#[test]
fn argmax_of_rows_and_of_columns() {
    on_every_device(|device| {
        let (input, mut indices) = (device.upload(&[4, 9, 9, 7, -2, 8])?, device.zeros(5)?);
        argmax_rows(input.shaped([2, 3])?, &mut indices.slice_mut(..2)?)?;
        argmin_rows(input.shaped([2, 3])?.transposed(), &mut indices.slice_mut(2..)?)?;
        assert_eq!(indices.read()?, [1, 2, 0, 1, 1]);
        Ok(())
    });
}

fn check_type<T: Ranked + PartialOrd>(all: &[T], order: fn(&T, &T) -> Ordering) {
    on_every_device(|device| {
        check_best(device, all)?;
        check_top(device, all, [1, 7], order)
    });
}

#[test]
fn every_other_type() {
    let finite = Vec::from_iter(random::<i16>(100).into_iter().map(|it| f32::from(it) / 64.0));
    check_type(&i32::mixed(100), i32::cmp);
    check_type(&u64::mixed(100), u64::cmp);
    check_type(&i64::mixed(100), i64::cmp);
    check_type(&f64::mixed(100), f64::total_cmp);
    check_type(&Vec::from_iter(finite.iter().copied().map(f16::from_f32)), f16::total_cmp);
    check_type(&Vec::from_iter(finite.iter().copied().map(bf16::from_f32)), bf16::total_cmp);
    on_every_device(|device| {
        check_top(device, &i64::mixed(2 * tile(device)), [1, tile(device)], i64::cmp)
    });
}
