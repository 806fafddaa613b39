//! The faults of NVIDIA's driver 580.

use super::case::{Case, words};
use super::faulty::{Driver::Nvidia, crashes_only};
use crate::support::on_every_device;
use clsl::Device;

#[test]
fn a_subgroup_reduction_under_a_branch_is_run() {
    let body = "(when (oddp (aref input 2)) (setf b (subgroup-add b))) b";
    on_every_device(|device| {
        let size = device.info().subgroup_size;
        let neighbours = |i: u32| (0..32).filter(move |other| other / size == i / size);
        Case::new(body, |[a, ..]| neighbours(a).map(|other| words(other)[1]).sum()).check(device)
    });
}

#[test]
fn a_negative_int16_has_no_more_than_16_bits_to_count() {
    Case::new("(uint (logcount (int16 (* c 1000))))", |[.., c]| {
        let number = (c * 1000) as i16;
        if number < 0 { number.count_zeros() } else { number.count_ones() }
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
fn a_short_loop_with_an_early_exit_is_unrolled() {
    let body = "(let ((n (aref input 0)))
                  (dotimes (k 2)
                    (declare (unroll))
                    (when (plusp n) (return-from fault)))
                  (when (and (oddp n) (/= n n)) (barrier))
                  b)";
    let case = Case::new(body, |[_, b, _]| b);
    let test = "drivers::nvidia::a_short_loop_with_an_early_exit_is_unrolled";
    crashes_only(Nvidia, test, |device| case.check(device));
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
