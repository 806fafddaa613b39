//! Barriers that clsl accepts, and that WGSL would refuse if they were written as they stand.

use super::{assert_chromium_takes, kernel, standard};
use crate::support::{assert_same, on_every_device};

type Case = (&'static str, fn(u32) -> u32);

/// Each body runs with the input 1, 0, and adds to `sum`. `(turn)` gives the next invocation's index,
/// through two barriers. The function gives invocation `i`'s sum.
const CASES: &[Case] = &[
    // A component, a slot of a local array, and a variable that varies later.
    ("(let ((v (uvec2 i one))) (when (> (y (* v 2)) 0) (incf sum (turn))))", next),
    (
        "(let ((v one)) (loop repeat 2 do (incf v)) (when (> v 0) (incf sum (turn))) (when (> i 3) (setf v i)) (incf sum v))",
        |i| next(i) + if i > 3 { i } else { 3 },
    ),
    // A global id along an axis of size 1.
    ("(when (zerop (z (global-invocation-id))) (incf sum (turn)))", next),
    (
        "(when (zerop i) (setf (aref tile 7) 2)) (dotimes (k (workgroup-uniform-load (aref tile (+ one 6)))) (incf sum (turn)))",
        |i| 2 * next(i),
    ),
    // A long exit, and a return from a block that some leave early.
    (
        "(block all (dotimes (a 9) (dotimes (b 9) (when (= a one) (return-from all)) (incf sum (turn)))))",
        |i| 9 * next(i),
    ),
    (
        "(block b (dotimes (k 2) (when (= k (+ one 5)) (return-from s))) (dotimes (k 2) (when (< i 3) (return-from b))) (incf sum 100)) (incf sum (turn))",
        |i| next(i) + if i < 3 { 0 } else { 100 },
    ),
    // All leave a block that has barriers, by one way or another.
    (
        "(block b (incf sum (turn)) (when (< i 3) (return-from b)) (incf sum 100)) (incf sum (turn))",
        |i| 2 * next(i) + if i < 3 { 0 } else { 100 },
    ),
];

fn next(i: u32) -> u32 {
    (i + 1) % 64
}

#[test]
fn barriers_that_wgsl_cannot_see_to_be_uniform_compile_and_run() {
    let mut modules = Vec::new();
    for (body, expected) in CASES {
        let kernel = kernel(
            ":uint",
            "&shared (tile (:array :uint 64))",
            &format!(
                "(let ((sum (uint 0)) (one (aref input 0)))
                   (flet ((turn ()
                            (setf (aref tile i) i)
                            (barrier)
                            (let ((next (aref tile (mod (1+ i) 64)))) (barrier) next)))
                     {body})
                   (setf (aref output i) sum))"
            ),
        );
        on_every_device(|device| {
            println!("{body}");
            assert_same(
                &kernel.run(device, 1, &[1, 0], 64)?,
                &Vec::from_iter((0..64).map(expected)),
            );
            Ok(())
        });
        modules.push((body.to_string(), standard(&kernel)));
    }
    assert_chromium_takes(&modules);
}

#[test]
fn a_test_that_wgsl_sees_to_be_uniform_costs_nothing() {
    let body = "(dotimes (k (aref input (x (workgroup-id)))) (when (< i k) (setf (aref output i) k)) (barrier))";
    assert!(!standard(&kernel(":uint", "", body)).contains("workgroupUniformLoad"));
}
