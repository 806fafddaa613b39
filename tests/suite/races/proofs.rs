//! `:prove (:race-free)`: the prover's cases on the checked device, and what the runtime checks.

#[path = "../../../clsl-compiler/tests/compiler/proof/cases.rs"]
mod cases;

use super::subject::subjects;
use crate::runtime::assert_refused;
use crate::support::*;
use clsl::{Covering, Indirect, Invocations, Workgroups, define_shader};

/// Values of the uniforms `n`, `m` and `k`.
const UNIFORMS: [[u32; 3]; 8] =
    [[5, 3, 5], [2, 2, 2], [1, 1, 1], [0, 0, 0], [32, 9, 40], [3, 5, 3], [8, 6, 8], [130, 4, 1]];

/// The compiler's tests ask that just the sound cases are proved. This shows that those are they.
#[test]
fn the_checked_device_agrees_with_each_case_of_the_prover() {
    let is_wrong = |case: &cases::Case| {
        let subject = subjects(&case.text).remove(0);
        let mut random = fastrand::Rng::with_seed(1);
        let races = |[n, m, k]: [u32; 3]| {
            let workgroups = subject.workgroups().map(|count| if count > 1 { 4 } else { 1 });
            let dispatch = subject.dispatch(workgroups, 8192, &[("n", n), ("m", m), ("k", k)]);
            subject.race(&dispatch, &mut |to| (to.name == "src").then(|| random.u32(..8))).is_some()
        };
        UNIFORMS.into_iter().any(races) != case.is_racy
    };
    let all = cases::FILES.into_iter().flat_map(cases::cases);
    let shown = all.filter(|case| case.is_shown || !case.is_racy);
    let wrong = Vec::from_iter(shown.filter(is_wrong).map(|case| case.name));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

define_shader! {
    number-runs (:compute :workgroup-size (4) :prove (:race-free))
        (&uniform (spare (:array :uint) :storage :read)
                  (numbers (:array :uint) :storage :read-write)
                  (first :uint) (pitch :uint))
      (dotimes (k (min pitch 2))
        (when (< k pitch)
          (setf (aref numbers (+ (* pitch (x (global-invocation-id))) k)) (+ first k (aref spare 0)))))
}

#[test]
fn an_axis_that_the_shader_does_not_read_has_one_workgroup() {
    on_every_device(|device| {
        let (spare, mut numbers) = (&device.zeros(1)?, device.zeros(8)?);
        for (counts, axis) in [([1, 2, 1], "along y"), ([1, 1, 3], "along z")] {
            let shader = NumberRuns { spare, numbers: &mut numbers, first: 7, pitch: 2 };
            assert_refused!(device.dispatch(Workgroups(counts), shader), Limit, "prove", axis);
            let counts = device.upload(&[counts.map(|count| count as u32)])?;
            let shader = NumberRuns { spare, numbers: &mut numbers, first: 7, pitch: 2 };
            device.dispatch(Indirect(&counts), shader)?;
            assert_refused!(numbers.read(), Limit, "prove", axis);
        }
        assert_eq!(numbers.read()?, [0; 8]);
        let shader = NumberRuns { spare, numbers: &mut numbers, first: 7, pitch: 2 };
        device.dispatch(Invocations(3), shader)?;
        assert_eq!(numbers.read()?, [7, 8, 7, 8, 7, 8, 0, 0]);
        Ok(())
    });
}

#[test]
fn a_dispatch_in_which_an_index_could_wrap_is_refused() {
    on_every_device(|device| {
        let (spare, mut numbers) = (&device.zeros(1)?, device.zeros(2)?);
        // Invocation 16 would come round to invocation 0's elements.
        let pitch = 1 << 28;
        let shader = NumberRuns { spare, numbers: &mut numbers, first: 1, pitch };
        assert_refused!(
            device.dispatch(Workgroups(5), shader),
            Limit,
            "wraps",
            "(SETF (AREF NUMBERS"
        );
        let counts = device.upload(&[[5, 1, 1], [3, 1, 1]])?;
        let shader = NumberRuns { spare, numbers: &mut numbers, first: 1, pitch };
        device.dispatch(Indirect(&counts.slice(..1)?), shader)?;
        assert_refused!(numbers.read(), Limit, "wraps", "along x");
        let shader = NumberRuns { spare, numbers: &mut numbers, first: 1, pitch: 1 << 31 };
        let refused = device.dispatch(Indirect(&counts.slice(1..)?), shader);
        assert_refused!(refused, Limit, "wraps", "negative or past 2^31");
        assert_eq!(numbers.read()?, [0, 0]);
        let shader = NumberRuns { spare, numbers: &mut numbers, first: 1, pitch };
        device.dispatch(Indirect(&counts.slice(1..)?), shader)?;
        assert_eq!(numbers.read()?, [1, 2]);
        Ok(())
    });
}

#[test]
fn a_dispatch_that_is_split_is_checked_as_a_whole() {
    on_every_device(|device| {
        let (spare, mut numbers) = (&device.zeros(1)?, device.zeros(2)?);
        let shader = NumberRuns { spare, numbers: &mut numbers, first: 1, pitch: 2 };
        assert_refused!(device.dispatch(Workgroups((1 << 29) + 1), shader), Limit, "wraps");
        Ok(())
    });
}

#[test]
fn a_buffers_length_can_be_part_of_an_assumption() {
    define_shader! {
        spread (:compute :workgroup-size (1) :prove (:race-free))
            (&uniform (numbers (:array :uint) :storage :read-write) (row (:array :uint) :storage :read))
          (dotimes (k (length row))
            (setf (aref numbers (+ (* (length row) (x (workgroup-id))) k)) (aref row k)))
    }
    on_every_device(|device| {
        let (mut numbers, row) = (device.zeros(5)?, device.upload(&[1, 2, 3, 4])?);
        let shader = Spread { numbers: &mut numbers, row: &row };
        assert_refused!(device.dispatch(Workgroups((1 << 30) + 1), shader), Limit, "wraps");
        device.dispatch(Workgroups(2), Spread { numbers: &mut numbers, row: &row })?;
        assert_eq!(numbers.read()?, [1, 2, 3, 4, 1]);
        Ok(())
    });
}

#[test]
fn a_stride_of_the_count_asked_for_allows_no_invocation_past_it() {
    define_shader! {
        add-one (:compute :workgroup-size (4) :prove (:race-free))
            (&uniform (numbers (:array :uint) :storage :read-write))
          (loop for i from (x (global-invocation-id)) below (length numbers) by (x (invocation-count))
                do (incf (aref numbers i)))
    }
    on_every_device(|device| {
        let mut numbers = device.zeros(20)?;
        let refused = device.dispatch(Covering(6), AddOne { numbers: &mut numbers });
        assert_refused!(refused, Invalid, "prove", "INVOCATION-COUNT");
        device.dispatch(Covering(8), AddOne { numbers: &mut numbers })?;
        device.dispatch(Invocations(6), AddOne { numbers: &mut numbers })?;
        device.dispatch(Workgroups(3), AddOne { numbers: &mut numbers })?;
        assert_eq!(numbers.read()?, [3; 20]);
        Ok(())
    });
}

#[test]
fn a_butterfly_is_proved_at_any_distance() {
    define_shader! {
        butterfly (:compute :workgroup-size (4) :prove (:race-free))
            (&uniform (numbers (:array :uint) :storage :read-write) &constant (distance :uint))
          (multiple-value-bind (group offset) (floor (x (global-invocation-id)) distance)
            (let ((i (+ (* 2 distance group) offset)))
              (rotatef (aref numbers i) (aref numbers (+ i distance)))))
    }
    on_every_device(|device| {
        for distance in [2, 3, 1 << 19, 3 << 20, 1 << 29] {
            let mut expected = Vec::from_iter(1..=8);
            let mut numbers = device.upload(&expected)?;
            device.dispatch(Workgroups(1), Butterfly { numbers: &mut numbers, distance })?;
            let distance = distance as usize;
            for i in (0..4).map(|id| id / distance * 2 * distance + id % distance) {
                let own = expected[i];
                expected[i] =
                    expected.get_mut(i + distance).map_or(0, |it| std::mem::replace(it, own));
            }
            assert_eq!(numbers.read()?, expected);
        }
        Ok(())
    });
}

#[test]
fn the_proof_is_made_again_for_the_constants_in_use() {
    define_shader! {
        mirror (:compute :workgroup-size (width) :prove (:race-free))
            (&uniform (numbers (:array :uint) :storage :read-write)
             &constant (width :uint)
             &shared (tile (:array :uint width)))
          (let ((me (local-invocation-index)) (i (x (global-invocation-id))))
            (setf (aref tile (logand (lognot me) (1- width))) (aref numbers i))
            (barrier)
            (setf (aref numbers i) (aref tile me)))
    }
    on_every_device(|device| {
        let mut numbers = device.upload(&[1, 2, 3, 4])?;
        let refused = device.dispatch(Workgroups(1), Mirror { numbers: &mut numbers, width: 3 });
        assert_refused!(refused, Constants, "prove", "(SETF (AREF TILE");
        let refused =
            device.dispatch(Workgroups([1, 2]), Mirror { numbers: &mut numbers, width: 2 });
        assert_refused!(refused, Limit, "along y");
        device.dispatch(Workgroups(2), Mirror { numbers: &mut numbers, width: 2 })?;
        assert_eq!(numbers.read()?, [2, 1, 4, 3]);
        Ok(())
    });
}
