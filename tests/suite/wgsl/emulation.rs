//! What WGSL lacks and the passes make, where the rest of the suite does not reach it.

use super::kernel;
use crate::support::{Kernel, assert_same, on_every_device};

#[test]
fn bytes_that_neighbours_write_are_all_kept() {
    let body = "(let ((i (x (global-invocation-id))))
                  (unless (= 2 (mod i 5)) (setf (aref output i) (- 0 (aref input i)))))";
    let (kernel, input) = (kernel(":uint8", "", body), Vec::from_iter((0..4001).map(|i| i as u8)));
    let expected = |(i, byte): (usize, &u8)| if i % 5 == 2 { 0xa5 } else { byte.wrapping_neg() };
    on_every_device(|device| {
        let output = kernel.run_on(device, 63, &input, &[0xa5; 4001])?;
        assert_same(&output, &Vec::from_iter(input.iter().enumerate().map(expected)));
        Ok(())
    });
}

#[test]
fn a_constant_index_may_be_negative() {
    let body =
        "(setf (aref output i) (loop (declare (unroll)) for k from -1 to 1 sum (aref input k)))
                (dotimes (k 2) (declare (unroll)) (setf (aref output (- -1 k)) 9))";
    let kernel = kernel(":uint", "", body);
    on_every_device(|device| {
        assert_same(&kernel.run(device, 1, &[1u32, 2, 4], 64)?, &[3; 64]);
        Ok(())
    });
}

#[test]
fn components_that_neighbours_write_are_all_kept() {
    let body = "(setf (aref (aref tile (floor i 4)) (mod i 4)) (* 3 i))
                (barrier)
                (when (< i 16) (setf (vref output (* 4 i) 4) (aref tile i)))";
    let kernel = kernel(":uint", "&shared (tile (:array :uvec4 16))", body);
    on_every_device(|device| {
        assert_same(&kernel.run(device, 1, &[0], 64)?, &Vec::from_iter((0..64u32).map(|i| 3 * i)));
        Ok(())
    });
}

/// Runs 256 invocations on one struct with these slots, and gives its words.
fn assert_tallies(slots: &str, body: &str, expected: &[u32]) {
    let kernel = Kernel::new(&format!(
        "(defstruct tally {slots})
         (define-shader s (:compute :workgroup-size (64) :enable (:float-atomics :int64-atomics))
             (&uniform (input tally :storage :read) (output tally :storage :read-write))
           (let ((i (x (global-invocation-id))))
             {body}))"
    ));
    on_every_device(|device| {
        let output: Vec<[u32; 4]> = kernel.run(device, 4, &[[0; 4]], 1)?;
        assert_eq!(output[0], expected);
        Ok(())
    });
}

#[test]
fn one_buffer_takes_signed_unsigned_and_float_atomics() {
    assert_tallies(
        "(low :int) (high :uint) (sum :float) (low-byte :uint8) (high-byte :uint8) (short :int16)",
        "(atomic-min (tally-low output) (- 100 (int i)))
         (atomic-max (tally-high output) (ash i 24))
         (atomic-incf (tally-sum output) 0.5)
         (case i (7 (setf (tally-high-byte output) 9)) (70 (setf (tally-short output) -2)))",
        &[-155i32 as u32, 255 << 24, 128f32.to_bits(), 0xfffe_0900],
    );
}

#[test]
fn one_buffer_takes_atomics_of_both_widths() {
    assert_tallies(
        "(long :uint64) (low :int) (count :uint)",
        "(atomic-incf (tally-long output) #x80000001)
         (atomic-min (tally-low output) (- 100 (int i)))
         (atomic-incf (tally-count output) 3)",
        &[256, 128, -155i32 as u32, 768],
    );
}

#[test]
fn a_scan_passes_over_absent_lanes() {
    let body = "(let ((lane (subgroup-invocation-id)))
                  (declare (allow :non-uniform))
                  (setf (aref output (+ 64 i)) lane)
                  (unless (= 1 (mod lane 3))
                    (setf (aref output i) (subgroup-exclusive-logxor (aref input lane)))))";
    let kernel = kernel(":uint", "", body);
    let input = Vec::from_iter((1..=128u32).map(|n| n.wrapping_mul(0x9e37_79b9)));
    let expected = |lane: &u32| match lane % 3 {
        1 => 0,
        _ => (0..*lane as usize)
            .filter(|lower| lower % 3 != 1)
            .fold(0, |all, lower| all ^ input[lower]),
    };
    on_every_device(|device| {
        let output = kernel.run(device, 1, &input, 128)?;
        assert_same(&output[..64], &Vec::from_iter(output[64..].iter().map(expected)));
        Ok(())
    });
}
