//! The faults of NVIDIA's driver 580.

use super::case::Case;
use super::faulty::{Driver::Nvidia, crashes_only};
use crate::support::{Kernel, assert_same, on_every_device};
use clsl::Device;

/// With any less round the reduction, the driver compiles it rightly.
#[test]
fn a_subgroup_reduction_among_local_arrays_is_run() {
    let kernel = Kernel::new(
        "(defstruct pair (left :uint) (right :uint))
         (defun count-lanes (value) (assert (= (subgroup-add 1) (subgroup-size))))
         (define-shader fault (:compute :workgroup-size (64 1))
             (&uniform (input (:array :uint) :storage :read) (output (:array :uint) :storage :read-write))
           (let ((own (+ 2 (* (x (workgroup-id)) 64) (local-invocation-index)))
                 (a (aref input 0)) (b (aref input 1)) (v (uvec2 0)) (p (make-pair))
                 (z (make-array 2 :element-type :uint)) (vs (make-array 4 :element-type :uvec2)))
             (dotimes (k 3)
               (setf p (make-pair :left (y (aref vs 1)) :right (aref vs 1 (logand (y (aref vs 1)) 1))))
               (subgroup-barrier)
               (count-lanes 0)
               (rotatef v (aref vs (local-invocation-index)))
               (dotimes (j 3)
                 (rotatef (aref vs (logand (local-invocation-index) 1)))
                 (setf (y (aref vs 1)) (local-invocation-index))))
             (setf (vref z (local-invocation-index) 2) v)
             (setf (aref output own) (+ a b (pair-left p) (pair-right p) (aref z 0)))))",
    );
    let expected = Vec::from_iter((0..64).map(|i| 2 + 3 + i + i % 2 * i));
    on_every_device(|device| {
        assert_same(&kernel.run(device, 1, &[2u32, 3], 66)?[2..], &expected);
        Ok(())
    });
}

#[test]
fn a_negative_int16_has_no_more_than_16_bits_to_count() {
    Case::wide("(int64 (ceiling (uint64 a) (uint64 (logcount (int16 b)))))", |[a, b, _]| {
        let count = if (b as i16) < 0 { (b as i16).count_zeros() } else { (b as i16).count_ones() };
        if count == 0 { 0 } else { (a as u64).div_ceil(count.into()) as i64 }
    })
    .is_right_everywhere();
}

#[test]
fn the_negation_of_the_least_int16_wraps() {
    Case::new("(uint (int (- (int16 (* 8192 a)))))", |[a, ..]| {
        ((8192 * a) as i16).wrapping_neg() as u32
    })
    .is_right_everywhere();
}

#[test]
fn the_lowest_bit_of_a_64_bit_remainder_is_tested() {
    Case::wide("(if (oddp (mod b 3)) a b)", |[a, b, _]| if b.rem_euclid(3) == 1 { a } else { b })
        .is_right_except_on(&[Nvidia], "the wrong lowest bit of a 64-bit `mod`");
}

#[test]
fn two_64_bit_divisions_keep_their_own_results() {
    Case::wide("(setf b (rem b b)) (logxor (ceiling a -1) (- b))", |[a, ..]| -a)
        .is_right_except_on(&[Nvidia], "the mixing of two 64-bit quotients");
}

#[test]
fn short_loops_with_early_exits_follow_an_unrolled_one() {
    let kernel = Kernel::new(
        "(define-shader fault (:compute :workgroup-size (16))
             (&uniform (input (:array :uint) :storage :read) (output (:array :uint) :storage :read-write))
           (dotimes (k 0) (declare (unroll)))
           (when (zerop (local-invocation-index))
             (let ((n (uint 1)) (m (uint 0)))
               (dotimes (j 3)
                 (dotimes (k 3)
                   (setf m k)
                   (incf n)
                   (when (logtest m k) (return)))
                 (when (plusp m) (return)))
               (setf (aref output 0) (- n m)))))",
    );
    let m = (0..3u32).find(|k| *k != 0).unwrap();
    let n = 1 + (0..=m).count() as u32;
    let test = "drivers::nvidia::short_loops_with_early_exits_follow_an_unrolled_one";
    crashes_only(Nvidia, test, |device| {
        assert_eq!(kernel.run(device, 1, &[0u32], 1)?, [n - m]);
        Ok(())
    });
}

#[test]
fn a_process_holds_64_devices() {
    crashes_only(Nvidia, "drivers::nvidia::a_process_holds_64_devices", |device| {
        if device.info().kind.is_vulkan() {
            let devices = (0..64).map(|_| Device::vulkan()).collect::<clsl::Result<Vec<_>>>()?;
            assert_eq!(devices[63].upload(&[7u32])?.read()?, [7]);
        }
        Ok(())
    });
}
