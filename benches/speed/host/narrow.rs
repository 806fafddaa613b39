//! A matrix times a vector in narrow types, against the same in `:float`.

use crate::harness::{Bench, Outcome, check, random_words};
use clsl::{Covering, Device, HostOptions, Pod, Slice, define_library, f16};
use std::time::Duration;

/// Not a power of two, at which the rows of floats would fight for the same lines of the cache.
const SIDE: usize = 1984;
const RUNS: usize = 25;
const TARGET: Option<f64> = Some(1.5);

define_library! {
    shaders
    (defun multiply (matrix vector product strides convert)
      "Multiply MATRIX, whose rows and columns are STRIDES apart, by VECTOR, in CONVERT's type."
      (let ((row (x (global-invocation-id)))
            (sum (funcall convert 0)))
        (dotimes (column (length vector))
          (let ((at (+ (* row (x strides)) (* column (y strides)))))
            (incf sum (* (funcall convert (aref matrix at))
                         (funcall convert (aref vector column))))))
        (setf (aref product row) (float sum))))

    (define-shader floats (:compute)
        (&uniform (matrix (:array :float) :storage :read)
                  (vector (:array :float) :storage :read)
                  (product (:array :float) :storage :read-write)
                  (strides :uvec2))
      (multiply matrix vector product strides #'float))

    (define-shader halves (:compute)
        (&uniform (matrix (:array :half) :storage :read)
                  (vector (:array :half) :storage :read)
                  (product (:array :float) :storage :read-write)
                  (strides :uvec2))
      (multiply matrix vector product strides #'half))

    (define-shader halves-into-float (:compute)
        (&uniform (matrix (:array :half) :storage :read)
                  (vector (:array :half) :storage :read)
                  (product (:array :float) :storage :read-write)
                  (strides :uvec2))
      (multiply matrix vector product strides #'float))

    (define-shader bytes (:compute)
        (&uniform (matrix (:array :int8) :storage :read)
                  (vector (:array :int8) :storage :read)
                  (product (:array :float) :storage :read-write)
                  (strides :uvec2))
      (multiply matrix vector product strides #'int8))

    (define-shader bytes-into-int (:compute)
        (&uniform (matrix (:array :int8) :storage :read)
                  (vector (:array :int8) :storage :read)
                  (product (:array :float) :storage :read-write)
                  (strides :uvec2))
      (multiply matrix vector product strides #'int))
}

/// Runs one of the shaders once, and gives its time and its result.
type Product<'a> = Box<dyn Fn([u32; 2]) -> clsl::Result<(Duration, Vec<f32>)> + 'a>;

pub fn run(bench: &Bench) -> Outcome {
    let device = &Device::host_with(HostOptions::new().threads(1))?;
    // Their sums are exact in a `:half`.
    let numbers: Vec<i8> =
        random_words(SIDE * SIDE + SIDE).iter().map(|word| (word % 3) as i8 - 1).collect();
    macro_rules! product {
        ($shader:ident, $convert:expr) => {
            product(device, &numbers, $convert, |matrix, vector, product, strides| {
                device
                    .dispatch(Covering(SIDE), shaders::$shader { matrix, vector, product, strides })
            })?
        };
    }
    let cases = [
        ("`:float`", product!(Floats, f32::from)),
        ("`:half`", product!(Halves, f16::from)),
        ("`:half`, summed in `:float`", product!(HalvesIntoFloat, f16::from)),
        ("`:int8`", product!(Bytes, i8::from)),
        ("`:int8`, summed in `:int`", product!(BytesIntoInt, i8::from)),
    ];
    for (order, strides) in [("rows", [SIDE, 1]), ("columns", [1, SIDE])] {
        let expected = expected(&numbers, strides);
        // The cases take turns, and each keeps its least time, so that other work disturbs none.
        let mut times = cases.each_ref().map(|_| Duration::MAX);
        for _ in 0..RUNS {
            for ((name, product), least) in cases.iter().zip(&mut times) {
                let (time, actual) = product(strides.map(|stride| stride as u32))?;
                check(name, &actual, &expected)?;
                *least = time.min(*least);
            }
        }
        for ((name, _), &time) in cases.iter().zip(&times).skip(1) {
            let case = format!("matrix by {order} times vector, {name}");
            bench.report(&case, time, (cases[0].0, Some(times[0]), TARGET));
        }
    }
    Ok(())
}

fn product<'a, T: Pod>(
    device: &'a Device,
    numbers: &[i8],
    convert: fn(i8) -> T,
    dispatch: impl Fn(&Slice<T>, &Slice<T>, &mut Slice<f32>, [u32; 2]) -> clsl::Result<()> + 'a,
) -> clsl::Result<Product<'a>> {
    let numbers = device.upload(&numbers.iter().copied().map(convert).collect::<Vec<_>>())?;
    Ok(Box::new(move |strides| {
        let (matrix, vector) = (numbers.slice(..SIDE * SIDE)?, numbers.slice(SIDE * SIDE..)?);
        let mut product = device.zeros(SIDE)?;
        let time = device.time(|| dispatch(&matrix, &vector, &mut product, strides))?;
        Ok((time, product.read()?.iter().map(|&sum| f32::from(sum as i32 as i8)).collect()))
    }))
}

/// Each row's sum, wrapped to a byte as `:int8`'s is.
fn expected(numbers: &[i8], [down, across]: [usize; 2]) -> Vec<f32> {
    let (matrix, vector) = numbers.split_at(SIDE * SIDE);
    let term = |row: usize, column: usize| matrix[row * down + column * across] * vector[column];
    let sum = |row| (0..SIDE).fold(0i8, |sum, column| sum.wrapping_add(term(row, column)));
    (0..SIDE).map(|row| sum(row).into()).collect()
}
