//! Softmax and layer norm, against plain Rust in doubles.

use super::inputs::{on_every_path, random};
use crate::support::on_every_device;
use clsl::algorithms::{Float, layer_norm, layer_norm_in_place, softmax, softmax_in_place};
use clsl::{Device, Result, bf16, f16};

const ROWS: usize = 3;
const EPSILON: f32 = 1e-5;

fn numbers<T>(count: usize, mean: f64, narrow: fn(f64) -> T) -> Vec<T> {
    random::<i16>(count).into_iter().map(|it| narrow(mean + f64::from(it) / 8192.0)).collect()
}

fn wide<T: Float + Into<f64>>(numbers: &[T]) -> Vec<f64> {
    numbers.iter().map(|&number| number.into()).collect()
}

fn softmax_of(row: &[f64]) -> Vec<f64> {
    let top = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let sum: f64 = row.iter().map(|x| (x - top).exp()).sum();
    row.iter().map(|x| (x - top).exp() / sum).collect()
}

fn layer_norm_of(row: &[f64], gain: &[f64], bias: &[f64]) -> Vec<f64> {
    let mean = row.iter().sum::<f64>() / row.len() as f64;
    let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / row.len() as f64;
    let scale = (variance + f64::from(EPSILON)).sqrt().recip();
    (0..row.len()).map(|k| (row[k] - mean) * scale * gain[k] + bias[k]).collect()
}

#[track_caller]
fn assert_close(actual: &[f64], expected: &[f64], tolerance: f64) {
    let size = expected.iter().fold(0.0, |most, x| x.abs().max(most));
    assert_eq!(actual.len(), expected.len());
    for (index, (a, b)) in actual.iter().zip(expected).enumerate() {
        assert!(
            (a - b).abs() <= tolerance * size || (a.is_nan() && b.is_nan()),
            "element {index} is {a}, not {b}"
        );
    }
}

/// The numbers are far from 0, where a plain power would overflow and a plain variance would cancel.
fn check<T: Float + Into<f64>>(
    device: &Device,
    columns: usize,
    narrow: fn(f64) -> T,
    tolerance: f64,
) -> Result<()> {
    let (shape, given) = ([ROWS, columns], numbers(ROWS * columns, 100.0, narrow));
    let (gain, bias) = (numbers(columns, 1.0, narrow), numbers(columns + 1, 0.0, narrow));
    let each_row = |of: &dyn Fn(&[f64]) -> Vec<f64>| {
        Vec::from_iter(wide(&given).chunks(columns.max(1)).flat_map(of))
    };
    let (input, mut output) = (device.upload(&given)?, device.zeros(given.len())?);
    softmax(input.shaped(shape)?, output.shaped_mut(shape)?)?;
    assert_close(&wide(&output.read()?), &each_row(&softmax_of), tolerance);

    let expected = each_row(&|row| layer_norm_of(row, &wide(&gain), &wide(&bias[1..])));
    let (gain, bias) = (device.upload(&gain)?, device.upload(&bias[1..])?);
    layer_norm(input.shaped(shape)?, &gain, &bias, EPSILON, output.shaped_mut(shape)?)?;
    assert_close(&wide(&output.read()?), &expected, tolerance);
    Ok(())
}

#[test]
fn rows_that_are_held_and_rows_too_long_to_be() {
    on_every_path(|device| {
        let longest = if device.info().kind.is_gpu() { 70_001 } else { 1101 };
        [0, 1, 7, 500, longest]
            .into_iter()
            .try_for_each(|columns| check(device, columns, |x| x as f32, 2e-5))
    });
}

#[test]
fn every_float_type() {
    on_every_device(|device| check(device, 300, bf16::from_f64, 4e-3));
    on_every_device(|device| check(device, 300, f16::from_f64, 5e-4));
    on_every_device(|device| check(device, 300, |x| x, 1e-13));
}

#[test]
fn columns_in_place_with_masked_and_spoilt_ones() {
    let (low, nan) = (f32::NEG_INFINITY, f32::NAN);
    let given = [[1.0, low, 3.0], [low, low, nan], [0.5, 7.0, 1.0], [2.0, low, 2.0]];
    let columns = |of: &dyn Fn(&[f64]) -> Vec<f64>| {
        Vec::from_iter((0..3).flat_map(|k| of(&given.map(|row| row[k].into()))))
    };
    on_every_device(|device| {
        let mut matrix = device.upload(given.as_flattened())?;
        softmax_in_place(matrix.shaped_mut([4, 3])?.transposed())?;
        let actual = wide(&matrix.shaped([4, 3])?.transposed().read()?);
        // WGSL promises nothing of NaNs.
        let end = if device.info().kind.is_wgpu() { 8 } else { 12 };
        assert_close(&actual[..end], &columns(&softmax_of)[..end], 1e-6);

        let (mut row, gain, bias) = (
            device.upload(&[1f32, 3.0])?,
            device.upload(&[2.0, 2.0])?,
            device.upload(&[0.0, 1.0])?,
        );
        layer_norm_in_place(row.shaped_mut([1, 2])?, &gain, &bias, 0.0)?;
        assert_close(&wide(&row.read()?), &[-2.0, 3.0], 1e-6);
        Ok(())
    });
}
