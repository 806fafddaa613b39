//! Buffers and shared arrays as places: through functions, by `vref`, and out of range.

use crate::support::{assert_same, on_every_device};
use clsl::{Covering, Invocations, Workgroups, define_library, define_shader};

define_library! {
    shaders

    (defun copy-element (to from index function)
      (setf (aref to index) (funcall function (aref from index))))

    (defun sum-of (array)
      (loop for element across array sum element))

    (define-shader through-functions (:compute :workgroup-size (8))
        (&uniform (numbers (:array :int) :storage :read-write)
                  (sums (:array :int 8) :storage :read-write)
         &shared (tile (:array :int 8)))
      (let ((i (local-invocation-index)))
        (copy-element tile numbers i (lambda (n) (* n n)))
        (barrier)
        (copy-element numbers tile i (function -))
        (setf (aref sums i) (sum-of tile))))

    (define-shader move-vectors (:compute :workgroup-size (1))
        (&uniform (from (:array :uint) :storage :read)
                  (to (:array :uint) :storage :read-write)
                  (at :uint)
         &shared (tile (:array :uint 12)))
      (setf (vref tile at 4) (1+ (vref from at 4)))
      (incf (vref tile at 2) 100)
      (setf (vref to at 4) (vref tile at 4)))

    (define-shader store-index (:compute)
        (&uniform (numbers (:array :uint) :storage :read-write))
      (let ((i (x (global-invocation-id))))
        (setf (aref numbers i) i)))

    (define-shader store-length (:compute :workgroup-size (1))
        (&uniform (numbers (:array :vec3) :storage :read)
                  (seen :uvec2 :storage :read-write))
      (setf seen (uvec2 (length numbers) (uint (x (aref numbers 0))))))

    (define-shader reread (:compute :workgroup-size (1))
        (&uniform (numbers (:array :uint) :storage :read-write) (a :uint) (b :uint))
      "Read what may just have been written, under another index."
      (let ((before (aref numbers a)))
        (incf (aref numbers b) 10)
        (setf (aref numbers 2) (aref numbers a)
              (aref numbers 3) before)
        (when (= a b)
          (return-from reread))
        (setf (aref numbers 4) 1)))
}

define_shader! {
    unsafe unchecked-double (:compute)
        (&uniform (numbers (:array :float) :storage :read-write))
      (declare (optimize (safety 0)))
      (let ((i (* 4 (x (global-invocation-id)))))
        (setf (vref numbers i 4) (* 2 (vref numbers i 4))))
}

#[test]
fn a_function_fills_its_callers_buffer_or_shared_array() {
    on_every_device(|device| {
        let (mut numbers, mut sums) = (device.upload(&[1, 2, 3, 4, 5])?, device.zeros(8)?);
        let shader = shaders::ThroughFunctions { numbers: &mut numbers, sums: &mut sums };
        device.dispatch(Workgroups(1), shader)?;
        assert_eq!(numbers.read()?, [-1, -4, -9, -16, -25]);
        assert_eq!(sums.read()?, [55; 8]);
        Ok(())
    });
}

#[test]
fn vref_checks_each_scalar_at_any_alignment() {
    let numbers = Vec::from_iter(10..22);
    on_every_device(|device| {
        for (start, at) in
            (0..3).flat_map(|start| [0, 1, 2, 4, 6, 8, 9, u32::MAX - 3].map(|at| (start, at)))
        {
            let (from, mut to) = (device.upload(&numbers)?, device.zeros(12)?);
            let view = &mut to.slice_mut(start..start + 9)?;
            let shader =
                shaders::MoveVectors { from: &from.slice(start..start + 7)?, to: view, at };
            device.dispatch(Workgroups(1), shader)?;
            let mut expected = [0; 12];
            for (n, index) in (at as usize..9).take(4).enumerate() {
                let read = if index < 7 { numbers[start + index] } else { 0 };
                expected[start + index] = read + if n < 2 { 101 } else { 1 };
            }
            assert_eq!(to.read()?, expected, "at {at} of a view from {start}");
        }
        Ok(())
    });
}

#[test]
fn stores_past_the_end_are_dropped() {
    on_every_device(|device| {
        let mut numbers = device.zeros(70)?;
        device.dispatch(Covering(128), shaders::StoreIndex { numbers: &mut numbers })?;
        assert_eq!(numbers.read()?, Vec::from_iter(0..70));
        Ok(())
    });
}

#[test]
fn an_empty_buffer_has_length_zero() {
    on_every_device(|device| {
        let (numbers, mut seen) = (device.zeros(0)?, device.upload(&[[9, 9]])?);
        device
            .dispatch(Workgroups(1), shaders::StoreLength { numbers: &numbers, seen: &mut seen })?;
        assert_eq!(seen.read()?, [[0, 0]]);
        Ok(())
    });
}

#[test]
fn a_read_sees_the_invocations_own_writes() {
    on_every_device(|device| {
        for (b, expected) in [(0, [11, 2, 11, 1, 0]), (1, [1, 12, 1, 1, 1])] {
            let mut numbers = device.upload(&[1, 2, 0, 0, 0])?;
            device.dispatch(Workgroups(1), shaders::Reread { numbers: &mut numbers, a: 0, b })?;
            assert_eq!(numbers.read()?, expected);
        }
        Ok(())
    });
}

#[test]
fn an_unsafe_shader_that_stays_in_range_gives_the_same_results() {
    on_every_device(|device| {
        let mut numbers = device.upload(&Vec::from_iter((0..400u16).map(f32::from)))?;
        device.dispatch(Invocations(100), UncheckedDouble { numbers: &mut numbers })?;
        assert_same(&numbers.read()?, &Vec::from_iter((0..800u16).step_by(2).map(f32::from)));
        Ok(())
    });
}
