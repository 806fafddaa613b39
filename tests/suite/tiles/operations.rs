use super::kernels::{Exercise, ExerciseElement, ShiftedCopy};
use super::{Element, Matrix, on_every_layout, values};
use crate::support::*;
use clsl::{Workgroups, f16};

/// Each result of `exercise` starts a square of this side, the rest of which keeps this number.
const SIDE: usize = 34;
const UNTOUCHED: f64 = 0.5;
const SHIFT: i32 = -3;

fn reduced(x: &Matrix, axis: usize, combine: fn(f64, f64) -> f64) -> Matrix {
    if axis == 0 {
        return reduced(&x.transposed(), 1, combine).transposed();
    }
    let row = |row, _| (0..x.shape[1]).map(|column| x.at(row, column)).reduce(combine).unwrap();
    Matrix::new([x.shape[0], 1], row)
}

fn collatz_steps(start: f64) -> f64 {
    let next = |&number: &i32| {
        (number > 1).then(|| if number % 2 == 0 { number / 2 } else { 3 * number + 1 })
    };
    std::iter::successors(Some(start as i32), next).count() as f64 - 1.0
}

fn expected(a: &Matrix, b: &Matrix, line: &Matrix) -> Vec<Matrix> {
    let (x, add) = (a.times(b), |a, b| a + b);
    let (sums, small) = (reduced(&x, 1, add), x.map(|x| x.rem_euclid(4.0)));
    let total = reduced(&reduced(&x, 0, f64::max), 1, add).at(0, 0);
    let shifted = |at: usize| at.wrapping_add_signed(SHIFT as isize);
    vec![
        Matrix::new(x.shape, |row, column| {
            x.at(row, column) + 1000.0 * row as f64 + line.at(0, column)
        }),
        x.map(|x| if x > 0.0 { -x } else { x.max(-3.0) }),
        x.map(|x| collatz_steps(x.rem_euclid(9.0))),
        reduced(&x, 0, add),
        reduced(&x, 1, f64::max),
        reduced(&x, 0, f64::min),
        reduced(&x.map(|x| if x < 0.0 { -1.0 } else { 1.0 }), 1, |a, b| a * b),
        x.map(|_| total),
        Matrix::new(x.shape, |row, column| {
            x.at(row, column) - sums.at(row, 0) * line.at(0, column)
        }),
        x.transposed().map(|x| x + 1.0),
        reduced(&x, 1, f64::min).transposed(),
        Matrix::new(x.shape, |row, column| a.at(shifted(row), shifted(column))),
        small.times(&b.transposed()),
        a.transposed().times(&small),
    ]
}

fn exercise<T: Element + ExerciseElement>([invocations, height, width, depth]: [u32; 4]) {
    let [rows, columns, terms] = [height, width, depth].map(|length| length as usize);
    let (left, right) = (Matrix::random([rows, terms], 1), Matrix::random([terms, columns], 2));
    let line = Matrix::random([1, columns - 1], 3);
    let expected = expected(&left, &right, &line);
    on_every_layout(|device| {
        let (a, b, line) =
            (left.upload::<T>(device)?, right.upload(device)?, &line.upload(device)?);
        let mut results = device.upload(&vec![UNTOUCHED as f32; expected.len() * SIDE * SIDE])?;
        let kernel = Exercise {
            a: a.shaped(left.shape)?,
            b: b.shaped(right.shape)?,
            line,
            results: results.shaped_mut([expected.len(), SIDE, SIDE])?,
            shift: SHIFT,
            invocations,
            height,
            width,
            depth,
        };
        device.dispatch(Workgroups(1), kernel)?;
        for (index, (actual, tile)) in
            values(&results)?.chunks(SIDE * SIDE).zip(&expected).enumerate()
        {
            let is_stored = |row, column| row < tile.shape[0] && column < tile.shape[1];
            let square = Matrix::new([SIDE; 2], |row, column| {
                if is_stored(row, column) { tile.at(row, column) } else { UNTOUCHED }
            });
            // A GPU's quotient may be an ulp out.
            let snapped = |(&actual, &expected): (&f64, &f64)| {
                if (actual - expected).abs() < 1e-3 { expected } else { actual }
            };
            println!("result {index}");
            assert_same(
                &Vec::from_iter(actual.iter().zip(&square.numbers).map(snapped)),
                &square.numbers,
            );
        }
        Ok(())
    });
}

#[test]
fn every_operation_on_tiles_that_fragments_can_hold() {
    exercise::<f16>([64, 32, 16, 16]);
}

#[test]
fn every_operation_on_sums_of_integers() {
    exercise::<i8>([128, 32, 32, 32]);
}

#[test]
fn every_operation_on_tiles_that_do_not_share_out_evenly() {
    exercise::<f16>([13, 7, 10, 5]);
}

#[test]
fn past_any_edge_a_load_gives_zeros_and_a_store_writes_nothing() {
    let source = Matrix::new([10, 12], |row, column| (100 * row + column) as f64);
    on_every_layout(|device| {
        let input = device.upload(&Vec::from_iter(source.numbers.iter().map(|&x| x as u32)))?;
        let far = u32::MAX - 2;
        for (from, to) in [
            ([-2, -5], [0, 0]),
            ([5, 9], [6, 7]),
            ([i32::MIN, 0], [1, 1]),
            ([0, 0], [far, 0]),
            ([0, 0], [0, far]),
        ] {
            let mut output = device.zeros(120)?;
            let kernel = ShiftedCopy {
                input: input.shaped([10, 12])?,
                output: output.shaped_mut([10, 12])?,
                from,
                to,
            };
            device.dispatch(Workgroups(1), kernel)?;
            let expected = Matrix::new([10, 12], |row, column| {
                let within = [row as i64 - i64::from(to[0]), column as i64 - i64::from(to[1])];
                let [row, column] =
                    [0, 1].map(|axis| (within[axis] + i64::from(from[axis])) as usize);
                if within.iter().all(|at| (0..8).contains(at)) {
                    source.at(row, column) + 1.0
                } else {
                    0.0
                }
            });
            assert_same(
                &Vec::from_iter(output.read()?.into_iter().map(f64::from)),
                &expected.numbers,
            );
        }
        Ok(())
    });
}
