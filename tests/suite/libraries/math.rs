//! `clsl::math`, against `libm` and plain Rust.

use crate::support::{assert_no_failures, on_every_device};
use clsl::{DeviceKind, Invocations, define_library, f16};
use maths::*;

define_library! {
    maths (:use clsl::math)
    (define-shader special (:compute :generic ((real :float :double :half)))
        (&uniform (input (:array real) :storage :read) (output (:array (:array real 4)) :storage :read-write))
      (let* ((i (x (global-invocation-id))) (x (aref input i)))
        (setf (aref output i)
              #((y (erf (vec x x))) (expm1 x) (log1p (max x -1)) (x (hypot (vec x x) (* x 0.75)))))))

    (define-shader elementary (:compute)
        (&uniform (input (:array :double) :storage :read) (output (:array (:vec :double 4)) :storage :read-write))
      (let* ((i (x (global-invocation-id))) (x (aref input i)))
        (setf (aref output i) (vec (exp x) (log x) (sin x) (y (cos (vec x x)))))))

    (define-shader turns (:compute :workgroup-size (1))
        (&uniform (a :vec2) (b :vec2) (axis :vec3) (output (:array :vec4) :storage :read-write))
      (let ((p (quaternion axis 2)) (q (quaternion (vec3 0 0 1) (/ pi 2))))
        (setf (aref output 0) (vec4 (complex* a b) (complex/ (* a 1e30) (* b 1e30)))
              (aref output 1) (vec4 (complex-exp a) (complex-log b))
              (aref output 2) (vec4 (complex-sqrt b) (complex (imagpart (conjugate a)) (log (realpart a) 2)))
              (aref output 3) (vec4 (quaternion-rotate (quaternion* q p) (vec3 1 2 3)) 0)
              (aref output 4) (vec4 (* (quaternion-matrix p) (vec3 1 2 3)) 0)
              (aref output 5) (quaternion* (quaternion-inverse (* 2 p)) p)
              (aref output 6) (slerp (quaternion axis 1) (- p) 0.25)
              (aref output 7) (slerp p p 0.25))))

    (define-shader add-up (:compute :workgroup-size (1))
        (&uniform (input (:array :float) :storage :read) (sum :float :storage :read-write))
      (setf sum (compensated-sum input)))
}

/// Of every size up to 2 to this power, and most of them near 1.
fn operands(exponent: i32) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(3);
    let mut all = vec![
        0.0,
        0.5,
        -0.5,
        1.0,
        -1.0,
        6.0,
        1.0 + 1e-9,
        f64::NAN,
        f64::INFINITY,
        f64::NEG_INFINITY,
    ];
    for most in [1, 3, 10.min(exponent), exponent] {
        all.extend(
            (0..300).map(|_| (random.f64() * 2.0 - 1.0) * 2f64.powi(random.i32(-most..=most))),
        );
    }
    all
}

type Function = (&'static str, fn(f64) -> f64);

/// Each result must be within so many units of `epsilon`. One too small or large for its type is left out.
#[track_caller]
fn assert_close(
    operands: &[f64],
    results: &[[f64; 4]],
    functions: [Function; 4],
    [units, epsilon, least, most]: [f64; 4],
) {
    let mut failures = Vec::new();
    for (&x, results) in operands.iter().zip(results) {
        for ((name, function), &actual) in functions.iter().zip(results) {
            let expected = function(x);
            // Vulkan lets a device's own `exp` be off by this much more.
            let growth = if *name == "expm1" && epsilon > 1e-10 && x > 0.0 { 2.0 * x } else { 0.0 };
            let is_right = actual == expected
                || (actual.is_nan() && expected.is_nan())
                || (expected.abs() > most && actual == expected * f64::INFINITY)
                || (actual - expected).abs()
                    <= ((units + growth) * epsilon * expected.abs()).max(least);
            if !is_right {
                failures.push(format!("{name} of {x:e} is {actual:e}, not {expected:e}"));
            }
        }
    }
    assert_no_failures(&failures);
}

fn check_special<T: SpecialReal + Into<f64>>(
    narrow: fn(f64) -> T,
    exponent: i32,
    bounds: [f64; 4],
) {
    let functions: [Function; 4] = [
        ("erf", libm::erf),
        ("expm1", f64::exp_m1),
        ("log1p", |x| x.max(-1.0).ln_1p()),
        ("hypot", |x| 1.25 * x.abs()),
    ];
    on_every_device(|device| {
        let mut input = Vec::from_iter(operands(exponent).into_iter().map(narrow));
        // WGSL promises nothing of infinities and NaNs.
        input.retain(|&x| !device.info().kind.is_wgpu() || (-1.0 < x.into() && x.into() < 10.0));
        let (buffer, mut output) = (device.upload(&input)?, device.zeros(input.len())?);
        device
            .dispatch(Invocations(input.len()), Special { input: &buffer, output: &mut output })?;
        let results = Vec::from_iter(output.read()?.into_iter().map(|all| all.map(T::into)));
        assert_close(&Vec::from_iter(input.into_iter().map(T::into)), &results, functions, bounds);
        Ok(())
    });
}

#[test]
fn special_functions_keep_their_digits() {
    check_special(
        |x| x as f32,
        120,
        [6.0, f32::EPSILON.into(), f32::MIN_POSITIVE.into(), f32::MAX.into()],
    );
    check_special(
        f16::from_f64,
        13,
        [1.0, f16::EPSILON.into(), f16::MIN_POSITIVE.into(), f16::MAX.into()],
    );
    check_special(|x| x, 1000, [3.0, f64::EPSILON, f64::MIN_POSITIVE, f64::MAX]);
}

#[test]
fn doubles_have_exponentials_logarithms_sines_and_cosines() {
    let functions: [Function; 4] =
        [("exp", libm::exp), ("log", libm::log), ("sin", libm::sin), ("cos", libm::cos)];
    // The last is the double that is nearest to a multiple of a quarter turn.
    let awkward = [
        709.7,
        -740.0,
        5e-324,
        355.0,
        524_287.5,
        524_288.5,
        f64::MAX,
        6381956970095103.0 * 2f64.powi(797),
    ];
    on_every_device(|device| {
        let mut input = [&operands(1023), &awkward[..]].concat();
        input.retain(|x| device.info().kind != DeviceKind::WgpuGpu || (1e-300..700.0).contains(x));
        let (buffer, mut output) = (device.upload(&input)?, device.zeros(input.len())?);
        device.dispatch(
            Invocations(input.len()),
            Elementary { input: &buffer, output: &mut output },
        )?;
        assert_close(
            &input,
            &output.read()?,
            functions,
            [2.0, f64::EPSILON, f64::MIN_POSITIVE, f64::MAX],
        );
        Ok(())
    });
}

#[test]
fn complex_numbers_and_quaternions() {
    let (axis, point) = ([2.0 / 7.0, 3.0 / 7.0, 6.0 / 7.0], [1.0f32, 2.0, 3.0]);
    // Rodrigues' formula.
    let along: f32 = axis.iter().zip(point).map(|(a, b)| a * b).sum();
    let [x, y, z] = [0, 1, 2].map(|k| {
        let across =
            axis[(k + 1) % 3] * point[(k + 2) % 3] - axis[(k + 2) % 3] * point[(k + 1) % 3];
        point[k] * 2f32.cos() + across * 2f32.sin() + axis[k] * along * (1.0 - 2f32.cos())
    });
    let turn = |radians: f32| {
        [axis[0], axis[1], axis[2]]
            .map(|it| it * (radians / 2.0).sin())
            .into_iter()
            .chain([(radians / 2.0).cos()])
    };
    let expected = [
        [-2.0, -11.0, -0.4, 0.2],
        [2f32.exp() * 1f32.cos(), 2f32.exp() * 1f32.sin(), 5f32.ln(), (-4f32).atan2(-3.0)],
        [1.0, -2.0, -1.0, 1.0],
        [-y, x, z, 0.0],
        [x, y, z, 0.0],
        [0.0, 0.0, 0.0, 0.5],
    ];
    let expected =
        Vec::from_iter(expected.into_iter().flatten().chain(turn(1.25)).chain(turn(2.0)));
    on_every_device(|device| {
        let mut output = device.zeros(8)?;
        device.dispatch(
            Invocations(1),
            Turns { a: [2.0, 1.0], b: [-3.0, -4.0], axis, output: &mut output },
        )?;
        for (index, (actual, expected)) in
            output.read()?.as_flattened().iter().zip(&expected).enumerate()
        {
            assert!((actual - expected).abs() < 5e-3, "number {index} is {actual}, not {expected}");
        }
        Ok(())
    });
}

#[test]
fn a_compensated_sum_loses_nothing() {
    let many = Vec::from_iter([1e8].into_iter().chain([0.1; 20_000]).chain([-1e8]));
    on_every_device(|device| {
        for (input, expected) in [(&many[..], 2000.0), (&[1.0, 1e30, 1.0, -1e30], 2.0), (&[], 0.0)]
        {
            let mut sum = device.zeros(1)?;
            device
                .dispatch(Invocations(1), AddUp { input: &device.upload(input)?, sum: &mut sum })?;
            assert!(
                (sum.read()?[0] - expected).abs() <= expected * 1e-5,
                "{:?} is not {expected}",
                sum.read()?
            );
        }
        Ok(())
    });
}
