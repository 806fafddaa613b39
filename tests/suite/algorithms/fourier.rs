//! Fourier transforms, against their definition in doubles.

use super::inputs::random;
use crate::support::on_every_device;
use clsl::algorithms::{Real, fft, fft_2d, inverse_fft, inverse_fft_2d};
use clsl::{Device, Result};
use ndarray::{Array3, ArrayViewMut3, Axis, s};
use std::f64::consts::TAU;

type Complex = [f64; 2];

fn signal(shape: [usize; 3]) -> Array3<Complex> {
    let parts = random::<[i16; 2]>(shape.iter().product());
    Array3::from_shape_vec(shape, parts)
        .unwrap()
        .map(|pair| pair.map(|part| f64::from(part) / 32768.0))
}

fn transform(mut data: ArrayViewMut3<Complex>, axis: usize) {
    let length = data.shape()[axis];
    let roots = Vec::from_iter((0..length).map(|k| (-TAU * k as f64 / length as f64).sin_cos()));
    for mut lane in data.lanes_mut(Axis(axis)) {
        let given = lane.to_vec();
        for (k, sum) in lane.iter_mut().enumerate() {
            *sum = [0.0; 2];
            for (j, [x, y]) in given.iter().enumerate() {
                let (sin, cos) = roots[j * k % length];
                *sum = [sum[0] + x * cos - y * sin, sum[1] + x * sin + y * cos];
            }
        }
    }
}

/// The root of the mean square error, over that of the values, is within eight of the type's `epsilon`.
#[track_caller]
fn assert_close<T: Real + Into<f64>>(actual: &[[T; 2]], expected: &Array3<Complex>) {
    let epsilon = if size_of::<T>() == 4 { f32::EPSILON.into() } else { f64::EPSILON * 8.0 };
    let pairs = actual.as_flattened().iter().zip(expected.iter().flatten());
    let (errors, values) = pairs.fold((0.0, 0.0), |(errors, values), (&a, b)| {
        (errors + (a.into() - b).powi(2), values + b * b)
    });
    assert!(
        errors <= values * (8.0 * epsilon).powi(2),
        "{:?}: the error is {:e}",
        expected.shape(),
        f64::sqrt(errors / values)
    );
}

fn check_lines<T: Real + Into<f64>>(lengths: &[usize], narrow: fn(f64) -> T) {
    for &length in lengths {
        let shape = [1, if length < 1000 { 5 } else { 1 }, length];
        let (given, mut expected) = (signal(shape), signal(shape));
        transform(expected.view_mut(), 2);
        on_every_device(|device| {
            let mut data = device.upload_array(&given.map(|pair| pair.map(narrow)))?;
            fft(data.shaped_mut([shape[1], length])?)?;
            assert_close(&data.read()?, &expected);
            inverse_fft(data.shaped_mut(shape)?)?;
            assert_close(&data.read()?, &given);
            Ok(())
        });
    }
}

#[test]
fn powers_of_two_in_one_dispatch_or_several() {
    check_lines(&[0, 1, 2, 32, 4096], |x| x as f32);
}

#[test]
fn products_of_small_primes_and_a_large_prime() {
    check_lines(&[2 * 9 * 5, 7 * 13, 17], |x| x as f32);
}

#[test]
fn doubles() {
    check_lines(&[64 * 3, 19], |x| x);
}

#[test]
fn both_axes_of_a_window_in_each_of_a_batch() {
    let (given, mut expected) = (signal([2, 15, 11]), signal([2, 15, 11]));
    [1, 2].into_iter().for_each(|axis| transform(expected.slice_mut(s![.., 2..14, 1..9]), axis));
    on_every_device(|device| {
        let mut data = device.upload_array(&given.map(|pair| pair.map(|x| x as f32)))?;
        fft_2d(data.shaped_mut([2, 15, 11])?.window([0..2, 2..14, 1..9])?)?;
        assert_close(&data.read()?, &expected);
        inverse_fft_2d(data.shaped_mut([2, 15, 11])?.window([0..2, 2..14, 1..9])?)?;
        assert_close(&data.read()?, &given);
        Ok(())
    });
}

/// Too long for the definition, so it takes a few waves, each of which is one spike.
fn check_waves(device: &Device, [rows, columns]: [usize; 2]) -> Result<()> {
    let waves =
        [(1, 5), (rows / 3, columns - 1), (rows - 1, columns / 7)].map(|(a, b)| (a % rows, b));
    let wave = |row: usize, column: usize, (a, b): (usize, usize)| {
        let (sin, cos) = (TAU
            * ((row * a % rows) as f64 / rows as f64
                + (column * b % columns) as f64 / columns as f64))
            .sin_cos();
        [cos, sin]
    };
    let at = |(_, row, column)| {
        waves
            .iter()
            .map(|it| wave(row, column, *it))
            .fold([0f64; 2], |a, b| [a[0] + b[0], a[1] + b[1]])
    };
    let mut data = device.upload_array(&Array3::from_shape_fn([1, rows, columns], |index| {
        at(index).map(|x| x as f32)
    }))?;
    fft_2d(data.shaped_mut([rows, columns])?)?;
    let mut expected = Array3::from_elem([1, rows, columns], [0.0; 2]);
    waves
        .iter()
        .for_each(|&(row, column)| expected[[0, row, column]][0] += (rows * columns) as f64);
    assert_close(&data.read()?, &expected);
    Ok(())
}

#[test]
fn long_lines_and_columns() {
    on_every_device(|device| match device.info().kind.is_gpu() {
        true => [[1, 1 << 21], [4096, 512], [1080, 1920], [3, 100_003]]
            .into_iter()
            .try_for_each(|shape| check_waves(device, shape)),
        false => check_waves(device, [2048, 8]),
    });
}
