//! The faults of lavapipe and SwiftShader.

use super::case::{Case, words};
use super::faulty::Driver::{Lavapipe22, Lavapipe26, SwiftShader};
use super::faulty::except_on;
use crate::support::on_every_device;

#[test]
fn shared_variables_start_at_zero_whatever_was_left_there() {
    let case = Case::new("(prog1 (aref tile i) (setf (aref tile i) b))", |_| 0);
    on_every_device(|device| (0..8).try_for_each(|_| case.check(device)));
}

#[test]
fn a_float_over_a_constant_zero_is_infinite() {
    Case::new("(bitcast :uint (/ (- (float a) 15.5) 0.0))", |[a, ..]| {
        ((a as f32 - 15.5) / 0.0).to_bits()
    })
    .is_right_everywhere();
}

#[test]
fn a_float_over_a_zero_that_the_pipeline_gives_is_infinite() {
    clsl::define_shader! {
        divide (:compute :workgroup-size (1))
            (&uniform (number :float :storage :read-write) &constant (divisor :float))
          (setf number (/ number divisor))
    }
    let is_wrong = |device: &clsl::Device| {
        let mut number = device.upload(&[2.0])?;
        device.dispatch(clsl::Workgroups(1), Divide { number: &mut number, divisor: 0.0 })?;
        Ok(number.read()? != [f32::INFINITY])
    };
    let check = |device: &_| is_wrong(device).map(|is_wrong| assert!(!is_wrong));
    except_on(&[Lavapipe22], "the division by a `&constant` of 0", check, is_wrong);
}

#[test]
fn an_exponential_of_nan_is_nan() {
    let operands = vec![[f32::NAN.to_bits(); 3]];
    let body = "(if (and (nanp (exp (bitcast :float a))) (nanp (exp2 (bitcast :float b)))) 1 0)";
    Case::on(operands, body, |_| 1).is_right_except_on(&[SwiftShader], "the lost NaN");
}

#[test]
fn a_large_double_is_rounded_and_truncated() {
    let large = |a| f64::from(a) / 4.0 + 1e9;
    Case::new("(uint (fround (+ (/ (double a) 4) 1d9)))", |[a, ..]| {
        large(a).round_ties_even() as u32
    })
    .is_right_everywhere();
    Case::new("(uint (* 4 (ftruncate (+ (/ (double a) 4) 1d9))))", |[a, ..]| {
        (4.0 * large(a).trunc()) as u32
    })
    .is_right_everywhere();
}

#[test]
fn a_double_is_shuffled() {
    Case::new("(uint (subgroup-shuffle-xor (double b) 1))", |[a, ..]| words(a ^ 1)[1])
        .is_right_everywhere();
}

#[test]
fn a_loop_takes_more_than_65_535_turns() {
    Case::on(vec![words(0); 16], "(loop for k below (+ 66000 a) sum (logxor k b))", |[a, b, _]| {
        (0..66_000 + a).map(|k| k ^ b).sum()
    })
    .is_right_except_on(&[Lavapipe22], "the limit on turns");
}

#[test]
fn a_loop_that_is_skipped_takes_no_turn() {
    let body = "(loop for k below (+ 33000 a)
                      when (= b 1) do (dotimes (j c) (setf a (+ (* 3 a) j)))
                      sum (logxor k a))";
    Case::on(vec![words(0); 16], body, |[a, ..]| (0..33_000 + a).map(|k| k ^ a).sum())
        .is_right_except_on(&[Lavapipe22], "the charge for a skipped loop");
}

#[test]
fn the_absent_lanes_of_a_subgroup_take_no_turns() {
    let body = "(+ (loop for k below (- 32 i) sum (logxor k b))
                   (loop for k below c sum (logxor k b)))";
    let right = |[a, b, c]: [u32; 3]| (0..32 - a).chain(0..c).map(|k| k ^ b).sum();
    Case::on((0..33).map(words).collect(), body, right)
        .is_right_except_on(&[Lavapipe22], "the charge for absent lanes");
}

#[test]
fn subgroups_leave_a_loop_with_a_memory_barrier_at_different_turns() {
    Case::new("(dotimes (k (1+ a)) (memory-barrier) (incf b k)) b", |[a, b, _]| {
        b + (0..=a).sum::<u32>()
    })
    .is_right_except_on(&[Lavapipe22], "the early end at a memory barrier");
}

#[test]
fn subgroups_leave_a_loop_with_an_ordered_atomic_at_different_turns() {
    let body = "(dotimes (k (1+ a)) (atomic-incf (aref tile i) 1 :order :acq-rel))
                (atomic-load (aref tile i))";
    Case::new(body, |[a, ..]| a + 1)
        .is_right_except_on(&[Lavapipe22], "the early end at an ordered atomic");
}

#[test]
fn an_index_that_starts_a_later_loop_reads_its_own_element() {
    let body = "(let ((slots (make-array 4 :initial-element a)))
                  (dotimes (k 3)
                    (setf (aref slots (logand c 3)) b)
                    (when (= a 31) (return))
                    (incf b))
                  (+ (loop for k from (logand c 3) downto 0 sum b)
                     (aref slots (logand c 3))))";
    Case::new(body, |[a, b, c]| {
        let (stored, b) = if a == 31 { (b, b) } else { (b + 2, b + 3) };
        (c % 4 + 1) * b + stored
    })
    .is_right_except_on(&[Lavapipe22], "the wrong element after two loops");
}

#[test]
fn variables_are_swapped_in_the_test_of_a_loop() {
    let body = "(do ((k 0 (1+ k)) (other b a))
                    ((or (= k 3) (progn (rotatef a other) (oddp c))) other))";
    Case::new(body, |[a, b, c]| if c % 2 == 1 { a } else { b })
        .is_right_except_on(&[Lavapipe22], "the lost swap");
}

#[test]
fn leaving_a_loop_that_could_return_does_not_end_the_invocation() {
    let body = "(let ((slots (make-array 4 :element-type :uint)))
                  (loop repeat 3
                        do (dotimes (k 3) (unless (and (evenp b) t) (return-from fault)))
                        until (or (oddp a) (progn (setf (aref slots (logand i 1)) b) (oddp b))))
                  (1+ (aref slots 0)))";
    let right = |[a, b, _]: [u32; 3]| if a % 2 == 1 { 1 } else { 1 + b };
    Case::on((0..32).map(|i| [i, 2, 0]).collect(), body, right)
        .is_right_except_on(&[Lavapipe22], "the early end after a loop with several exits");
}

#[test]
fn what_a_loop_read_from_shared_memory_outlasts_it() {
    let body = "(setf (aref tile i) b)
                (barrier)
                (let ((seen (uint 0)))
                  (loop repeat 3 do (setf seen (aref tile 0)) until (oddp a))
                  seen)";
    Case::new(body, |_| words(0)[1])
        .is_right_except_on(&[SwiftShader, Lavapipe22], "the lost read of shared memory");
}

#[test]
fn the_low_31_bits_of_a_small_sum_are_not_zero() {
    let body = "(dotimes (k (logand c 3)) (incf b))
                (if (zerop (logand b #x7FFFFFFF)) 0 1)";
    Case::new(body, |_| 1).is_right_except_on(&[Lavapipe26], "the wrong test of 31 bits");
}

#[test]
fn a_negative_int16_shifted_right_indexes_a_local_array() {
    let body = "(let ((slots (make-array 4 :initial-element a)))
                  (setf (aref slots (logand (ash (int16 (* c 1000)) -15) 3)) b)
                  (aref slots 1))";
    Case::new(body, |[a, b, c]| if (c * 1000) as i16 >> 15 & 3 == 1 { b } else { a })
        .is_right_except_on(&[Lavapipe26], "the wrong index from an `:int16`");
}

#[test]
fn only_some_subgroups_come_to_a_subgroup_barrier() {
    Case::new("(dotimes (k (subgroup-id)) (dotimes (j 2) (subgroup-barrier))) b", |[_, b, _]| b)
        .is_right_except_on(&[Lavapipe26], "the early end at a subgroup barrier");
}
